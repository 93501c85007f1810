//! Every pathfinder behind one interface.

mod astar;
mod jump_points;
mod navgrid;
mod navmesh;
mod northstar;
mod outline;
mod weighted;

use bevy::math::{IVec2, Vec2};

pub use self::{
    astar::AStar,
    jump_points::JumpPoints,
    navgrid::{CellSearch, SmoothPath, collider_grid, tile_grid, wall_colliders},
    navmesh::Polyanya,
    northstar::{Northstar, NorthstarAnyAngle},
    weighted::Weighted,
};
use crate::check::Promise;

pub trait Solver: Send + Sync {
    /// The pathfinder's own form of a path.
    type Path;

    const PROMISE: Promise;

    /// Finds a path between the centres of two cells. This is the part that is timed.
    fn solve(&self, start: IVec2, goal: IVec2) -> Option<Self::Path>;

    /// The path in world units, with both ends.
    fn points(&self, start: IVec2, path: &Self::Path) -> Vec<Vec2>;
}
