//! A* from the `pathfinding` crate, on integer nodes and costs, with no allocation for each node.

use bevy::math::{IVec2, Vec2};
use pathfinding::prelude::astar;

use super::Solver;
use crate::{
    check::{self, Promise, Scenario},
    map::{Map, center},
};

/// `DIAGONAL / STRAIGHT` is the square root of two to eight digits.
pub const STRAIGHT: u32 = 5741;
pub const DIAGONAL: u32 = 8119;

pub struct AStar {
    stride: i32,
    /// Has a border of walls, so that no step needs a range test of its own.
    free: Vec<bool>,
}

impl AStar {
    pub fn new(map: &Map) -> Self {
        let bordered = Map::new(map.size() + 2, |cell| map.is_wall(cell - 1));
        let free = bordered
            .cells()
            .map(|cell| !bordered.is_wall(cell))
            .collect();
        Self {
            stride: bordered.size().x,
            free,
        }
    }

    /// The scenario between two cells, if a path joins them.
    pub fn scenario(&self, start: IVec2, goal: IVec2) -> Option<Scenario> {
        let optimal = check::length(&self.points(start, &self.solve(start, goal)?));
        Some(Scenario {
            start,
            goal,
            optimal,
        })
    }

    /// `cell` must be on the map.
    pub fn set_wall(&mut self, cell: IVec2, wall: bool) {
        let node = self.node(cell);
        self.free[node as usize] = !wall;
    }

    fn node(&self, cell: IVec2) -> i32 {
        (cell.y + 1) * self.stride + cell.x + 1
    }

    fn cell(&self, node: i32) -> IVec2 {
        IVec2::new(node % self.stride, node / self.stride) - 1
    }

    fn steps(&self, node: i32) -> impl Iterator<Item = (i32, u32)> + use<> {
        let free = |offset: i32| self.free[(node + offset) as usize];
        let straight = |offset: i32| free(offset).then_some((node + offset, STRAIGHT));
        let diagonal = |x: i32, y: i32| {
            (free(x) && free(y) && free(x + y)).then_some((node + x + y, DIAGONAL))
        };
        let up = self.stride;
        [
            straight(1),
            straight(-1),
            straight(up),
            straight(-up),
            diagonal(1, up),
            diagonal(1, -up),
            diagonal(-1, up),
            diagonal(-1, -up),
        ]
        .into_iter()
        .flatten()
    }
}

impl Solver for AStar {
    type Path = Vec<i32>;

    const PROMISE: Promise = Promise::OptimalOnGrid;

    fn solve(&self, start: IVec2, goal: IVec2) -> Option<Self::Path> {
        let octile = |&node: &i32| {
            let gap = (self.cell(node) - goal).abs().as_uvec2();
            gap.max_element() * STRAIGHT + gap.min_element() * (DIAGONAL - STRAIGHT)
        };
        let goal = self.node(goal);
        let (nodes, _) = astar(
            &self.node(start),
            |&node| self.steps(node),
            octile,
            |&node| node == goal,
        )?;
        Some(nodes)
    }

    fn points(&self, _: IVec2, path: &Self::Path) -> Vec<Vec2> {
        path.iter().map(|&node| center(self.cell(node))).collect()
    }
}
