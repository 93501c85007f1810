//! What is on a grid, and the free cells that follow from it.

pub mod layer;
pub mod solids;
pub mod terrain;
