//! The `pathfinding` crate on integers, with a step costing the mean of its two cells.

use bevy::math::{IRect, IVec2};
use pathfinding::prelude::{astar, dijkstra_all};

use super::astar::{DIAGONAL, STRAIGHT};
use crate::map::{Map, cells_in};

const SCALE: f32 = 57_600.;

pub struct Weighted {
    stride: i32,
    /// Each cell's cost in units of `1 / SCALE`, or 0 for a wall. It has a border of walls.
    weights: Vec<u32>,
    cheapest: u64,
}

fn in_cells(cost: u64) -> f64 {
    cost as f64 / (2. * f64::from(STRAIGHT) * f64::from(SCALE))
}

impl Weighted {
    pub fn new(map: &Map, cost: impl Fn(IVec2) -> Option<f32>) -> Self {
        let weight = |cell: IVec2| {
            let cost = Some(cell)
                .filter(|&cell| !map.is_wall(cell))
                .and_then(&cost);
            cost.map_or(0, |cost| (cost * SCALE).round() as u32)
        };
        let bordered = IRect::from_corners(IVec2::NEG_ONE, map.size() + 1);
        let weights: Vec<u32> = cells_in(bordered).map(weight).collect();
        let free = weights.iter().copied().filter(|&weight| weight > 0);
        Self {
            stride: bordered.width(),
            cheapest: free.fold(u32::MAX, u32::min).into(),
            weights,
        }
    }

    fn node(&self, cell: IVec2) -> i32 {
        (cell.y + 1) * self.stride + cell.x + 1
    }

    fn steps(&self, node: i32) -> impl Iterator<Item = (i32, u64)> + use<> {
        let weight = |offset: i32| u64::from(self.weights[(node + offset) as usize]);
        // A straight step has an `x` or a `y` of 0, so that the same three tests serve both kinds.
        let step = |x: i32, y: i32, length: u32| {
            (weight(x) > 0 && weight(y) > 0 && weight(x + y) > 0).then(|| {
                (
                    node + x + y,
                    u64::from(length) * (weight(0) + weight(x + y)),
                )
            })
        };
        let up = self.stride;
        let straight = [1, -1, up, -up].map(|x| step(x, 0, STRAIGHT));
        let diagonal = [(1, up), (1, -up), (-1, up), (-1, -up)].map(|(x, y)| step(x, y, DIAGONAL));
        straight.into_iter().chain(diagonal).flatten()
    }

    /// By A*.
    pub fn cost(&self, start: IVec2, goal: IVec2) -> Option<f64> {
        let estimate = |&node: &i32| {
            let cell = IVec2::new(node % self.stride, node / self.stride) - 1;
            let gap = (cell - goal).abs().as_u64vec2();
            let extra = gap.min_element() * u64::from(DIAGONAL - STRAIGHT);
            2 * self.cheapest * (gap.max_element() * u64::from(STRAIGHT) + extra)
        };
        let [from, to] = [start, goal].map(|cell| self.node(cell));
        let (_, cost) = astar(&from, |&node| self.steps(node), estimate, |&it| it == to)?;
        Some(in_cells(cost))
    }

    /// The cost from each of some cells to a goal, by `dijkstra_all`. It is 0 where there is no way.
    pub fn costs(&self, starts: &[IVec2], goal: IVec2) -> Vec<f64> {
        let all = dijkstra_all(&self.node(goal), |&node| self.steps(node));
        let cost = |&start: &IVec2| all.get(&self.node(start)).map_or(0., |it| in_cells(it.1));
        starts.iter().map(cost).collect()
    }
}
