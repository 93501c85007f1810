//! Maps, pathfinders and measuring tools shared by the `peers` and `scenes` benchmarks.

pub mod changing;
pub mod check;
pub mod course;
pub mod generate;
pub mod map;
pub mod measure;
pub mod solvers;
pub mod trial;
pub mod world;
