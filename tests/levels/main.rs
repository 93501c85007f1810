//! Tests of the examples' levels: the files, the generators, and the paths found in them.

#[path = "../../examples/common"]
mod common {
    pub mod arena;
    pub mod generators;
    pub mod level;
    pub mod level_file;
    pub mod playlist;
}

mod files;
mod judge;
mod playlist;
mod promises;
