//! Hierarchical search from `bevy_northstar`.

use std::{iter::once, sync::LazyLock};

use bevy::math::{IVec2, UVec3, Vec2};
use bevy_northstar::prelude::{GridSettingsBuilder, Nav, OrdinalGrid, Path, PathfindArgs, filter};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Solver;
use crate::{
    check::Promise,
    map::{Map, center},
};

/// Holds northstar's parallel build to one thread, like everything else that is measured.
static ONE_THREAD: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .expect("the system should start a thread")
});

/// In its refined mode.
pub struct Northstar(OrdinalGrid);

impl Northstar {
    /// The chunk sizes worth trying. Which is faster depends on the map.
    pub const CHUNK_SIZES: [u32; 2] = [16, 32];

    /// Pads the map with walls to a whole number of chunks.
    pub fn new(map: &Map, chunk_size: u32) -> Self {
        let size = map
            .size()
            .as_uvec2()
            .map(|side| side.next_multiple_of(chunk_size));
        let settings = GridSettingsBuilder::new_2d(size.x, size.y)
            .chunk_size(chunk_size)
            .default_impassable()
            .add_neighbor_filter(filter::NoCornerCutting)
            .build();
        let mut northstar = Self(OrdinalGrid::new(&settings));
        northstar.edit(map.free_cells().map(|cell| (cell, false)));
        northstar
    }

    /// Makes each cell a wall or not, and rebuilds the chunks that this touches.
    pub fn edit(&mut self, walls: impl IntoIterator<Item = (IVec2, bool)>) {
        for (cell, wall) in walls {
            self.0.set_nav(
                position(cell),
                if wall {
                    Nav::Impassable
                } else {
                    Nav::Passable(1)
                },
            );
        }
        ONE_THREAD.install(|| self.0.build());
    }
}

fn position(cell: IVec2) -> UVec3 {
    cell.as_uvec2().extend(0)
}

impl Solver for Northstar {
    type Path = Path;

    const PROMISE: Promise = Promise::Grazing;

    fn solve(&self, start: IVec2, goal: IVec2) -> Option<Path> {
        self.0
            .pathfind(&mut PathfindArgs::new(position(start), position(goal)).refined())
    }

    fn points(&self, start: IVec2, path: &Path) -> Vec<Vec2> {
        let mut path = path.clone();
        let cells =
            std::iter::from_fn(|| path.pop()).map(|position| position.truncate().as_ivec2());
        once(start).chain(cells).map(center).collect()
    }
}

/// The same in its mode of any-angle waypoints.
pub struct NorthstarAnyAngle(pub Northstar);

impl Solver for NorthstarAnyAngle {
    type Path = Path;

    const PROMISE: Promise = Promise::Grazing;

    fn solve(&self, start: IVec2, goal: IVec2) -> Option<Path> {
        (self.0.0).pathfind(&mut PathfindArgs::new(position(start), position(goal)).waypoints())
    }

    fn points(&self, start: IVec2, path: &Path) -> Vec<Vec2> {
        self.0.points(start, path)
    }
}
