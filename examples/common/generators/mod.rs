//! Levels made from a seed, with passages about 48 wide or more from the start to the end.

mod doors;
mod dungeon;
mod lightning;
mod voronoi;

use super::level::Level;

/// Makes the same level whenever it is given the same seed.
pub type Generator = fn(u64) -> Level;

/// Every kind of generated level, by name.
pub const GENERATORS: [(&str, Generator); 3] = [
    ("dungeon", dungeon::generate),
    ("voronoi", voronoi::generate),
    ("lightning", lightning::generate),
];
