//! A* over jump points.
//!
//! Of the many equally short ways between two cells, only the one that *sweeps* first and then runs
//! straight is followed. A sweep is diagonal with eight neighbours and vertical with four. Cells are
//! queued only where a straight run passes the end of a wall, and the runs scan whole words.

use bevy::math::{IVec2, Vec2Swizzles};

use super::frontier::{Frontier, Node};
use super::landmarks::{Bearing, Landmarks};
use super::{CellPath, DIAGONAL, Goals, Neighbors, STRAIGHT};
use crate::layer::Layer;

/// Finds the cheapest path from a free cell to any of the goals, and counts the steps of work.
pub fn search(
    layer: &Layer,
    landmarks: Option<&Landmarks>,
    neighbors: Neighbors,
    start: IVec2,
    goals: &Goals,
) -> (Option<CellPath>, u64) {
    Frontier::with(layer.rows.open.size, |frontier| {
        let mut search = Search {
            layer,
            goals,
            neighbors,
            bearing: landmarks.and_then(|landmarks| landmarks.bearing(goals)),
            frontier,
        };
        let path = search.run(start).map(|goal| search.retrace(goal));
        (path, search.frontier.nodes().len() as u64)
    })
}

struct Search<'a> {
    layer: &'a Layer,
    goals: &'a Goals,
    neighbors: Neighbors,
    bearing: Option<Bearing<'a>>,
    frontier: &'a mut Frontier,
}

/// The node being expanded.
struct Origin {
    number: u32,
    cost: u64,
    estimate: u64,
}

impl Search<'_> {
    fn run(&mut self, start: IVec2) -> Option<u32> {
        self.frontier.reach(start, 0, 0, IVec2::ZERO, || 0);
        while let Some((number, node)) = self.frontier.pop() {
            if self.goals.contains(node.cell) {
                return Some(number);
            }
            self.expand(number, &node);
        }
        None
    }

    #[inline(always)]
    fn expand(&mut self, number: u32, node: &Node) {
        let origin = Origin {
            number,
            cost: node.cost,
            estimate: node.estimate,
        };
        let (cell, heading) = (node.cell, node.heading.as_ivec2());
        match (heading.x, heading.y) {
            (0, 0) => {
                for sign in [-1, 1] {
                    self.run_along::<0>(&origin, cell, 0, sign);
                    self.turn::<0>(&origin, cell, -1, sign);
                    if self.neighbors == Neighbors::Eight {
                        self.sweep(&origin, cell, IVec2::new(1, sign));
                    }
                }
            }
            (sign, 0) => self.pass_corner::<0>(&origin, cell, sign),
            (_, sign) => self.pass_corner::<1>(&origin, cell, sign),
        }
    }

    /// Goes on from a jump point that was reached along `AXIS`, and round the walls that end there.
    #[inline(always)]
    fn pass_corner<const AXIS: usize>(&mut self, origin: &Origin, cell: IVec2, sign: i32) {
        self.run_along::<AXIS>(origin, cell, 0, sign);
        for side in [-1, 1] {
            let beside = cell + IVec2::AXES[1 - AXIS] * side;
            let behind = beside - IVec2::AXES[AXIS] * sign;
            if self.layer.is_open(beside) & !self.layer.is_open(behind) {
                self.turn::<AXIS>(origin, cell, sign, side);
            }
        }
    }

    /// Leaves a line of travel along `AXIS` towards `side`.
    #[inline(always)]
    fn turn<const AXIS: usize>(&mut self, origin: &Origin, cell: IVec2, sign: i32, side: i32) {
        if self.neighbors == Neighbors::Four {
            self.sweep_column(origin, cell, side);
        } else if AXIS == 0 {
            self.run_along::<1>(origin, cell, 0, side);
            self.sweep(origin, cell, IVec2::new(sign, side));
        } else {
            self.run_along::<0>(origin, cell, 0, side);
            self.sweep(origin, cell, IVec2::new(side, sign));
        }
    }

    /// Steps diagonally for as long as it can, running along both axes from each cell.
    fn sweep(&mut self, origin: &Origin, mut cell: IVec2, step: IVec2) {
        let open = &self.layer.rows.open;
        let (across, up) = (step.x as isize, step.y as isize * open.stride as isize * 64);
        let (mut index, mut cost) = (open.index(cell), 0);
        let is_open = |index: usize, offset: isize| open.at(index.wrapping_add_signed(offset));
        while is_open(index, across) & is_open(index, up) & is_open(index, across + up) {
            index = index.wrapping_add_signed(across + up);
            cell += step;
            cost += DIAGONAL;
            if self.goals.contains(cell) {
                return self.reach(origin, cell, cost, step);
            }
            self.run_along::<0>(origin, cell, cost, step.x);
            self.run_along::<1>(origin, cell, cost, step.y);
        }
    }

    /// Steps vertically for as long as it can, running left and right from each cell.
    fn sweep_column(&mut self, origin: &Origin, mut cell: IVec2, sign: i32) {
        let (step, mut cost) = (IVec2::new(0, sign), 0);
        while self.layer.is_open(cell + step) {
            cell += step;
            cost += STRAIGHT;
            if self.goals.contains(cell) {
                return self.reach(origin, cell, cost, step);
            }
            self.run_along::<0>(origin, cell, cost, -1);
            self.run_along::<0>(origin, cell, cost, 1);
        }
    }

    /// Runs straight from a cell that is `cost` past the origin, to a jump point or a goal if one
    /// comes before a wall.
    #[inline(always)]
    fn run_along<const AXIS: usize>(&mut self, origin: &Origin, cell: IVec2, cost: u64, sign: i32) {
        let (lanes, position) = match AXIS {
            0 => (&self.layer.rows, cell),
            _ => (&self.layer.columns, cell.yx()),
        };
        let index = lanes.open.index(position);
        let mut steps = lanes.stops(sign).scan(index, sign);
        if let Some(to_goal) = self.goals.ahead(cell, AXIS, sign) {
            steps = steps.min(to_goal);
        }
        if lanes
            .open
            .at(index.wrapping_add_signed((steps * sign) as isize))
        {
            let heading = IVec2::AXES[AXIS] * sign;
            let cost = cost + steps as u64 * STRAIGHT;
            self.reach(origin, cell + heading * steps, cost, heading);
        }
    }

    fn reach(&mut self, origin: &Origin, cell: IVec2, cost: u64, heading: IVec2) {
        let estimate = || {
            let direct = self.goals.distance(cell, self.neighbors);
            let guided = self.bearing.as_ref().and_then(|b| b.distance(cell));
            // A corner made since the landmarks were built inherits what its parent knew.
            direct.max(guided.unwrap_or(origin.estimate.saturating_sub(cost)))
        };
        (self.frontier).reach(cell, origin.cost + cost, origin.number, heading, estimate);
    }

    fn retrace(&self, mut number: u32) -> CellPath {
        let nodes = self.frontier.nodes();
        let mut corners = Vec::with_capacity(32);
        corners.push(nodes[number as usize].cell);
        let mut heading = IVec2::ZERO;
        let mut add = |cell: IVec2| {
            let step = (cell - corners[corners.len() - 1]).signum();
            if step != IVec2::ZERO {
                if std::mem::replace(&mut heading, step) == step {
                    corners.pop();
                }
                corners.push(cell);
            }
        };
        while number != 0 {
            let node = &nodes[number as usize];
            let parent = nodes[node.parent as usize].cell;
            let offset = node.cell - parent;
            let swept = match self.neighbors {
                Neighbors::Four => offset.with_x(0),
                Neighbors::Eight => offset.signum() * offset.abs().min_element(),
            };
            add(parent + swept);
            add(parent);
            number = node.parent;
        }
        corners.reverse();
        CellPath { corners }
    }
}
