//! Jump point search from the `grid_pathfinding` crate. It always cuts corners.

use bevy::math::{IVec2, Vec2};
use grid_pathfinding::{PathingGrid, waypoints_to_path};
use grid_util::{Point, ValueGrid};

use super::Solver;
use crate::{
    check::Promise,
    map::{Map, center},
};

pub struct JumpPoints(PathingGrid);

impl JumpPoints {
    pub fn new(map: &Map, improved_pruning: bool) -> Self {
        let mut grid = PathingGrid::new(map.size().x as usize, map.size().y as usize, true);
        grid.improved_pruning = improved_pruning;
        map.free_cells()
            .for_each(|cell| grid.grid.set(cell.x, cell.y, false));
        grid.initialize();
        grid.generate_components();
        Self(grid)
    }
}

impl Solver for JumpPoints {
    type Path = Vec<Point>;

    const PROMISE: Promise = Promise::Grazing;

    fn solve(&self, start: IVec2, goal: IVec2) -> Option<Self::Path> {
        self.0.get_waypoints_single_goal(
            Point::new(start.x, start.y),
            Point::new(goal.x, goal.y),
            false,
        )
    }

    fn points(&self, _: IVec2, path: &Self::Path) -> Vec<Vec2> {
        waypoints_to_path(path.clone())
            .into_iter()
            .map(|point| center(IVec2::new(point.x, point.y)))
            .collect()
    }
}
