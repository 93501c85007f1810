//! A path from cell to cell.

use bevy::math::IVec2;

use crate::geometry::length;

/// A path from cell to cell, as found by [`NavGrid::find_cell_path`](crate::NavGrid::find_cell_path).
#[derive(Clone, Debug, PartialEq)]
pub struct CellPath {
    corners: Vec<IVec2>,
    cost: f32,
}

impl CellPath {
    /// The path through some cells, each of which is in line with the one before. There must be one.
    pub(crate) fn through(cells: impl Iterator<Item = IVec2>, cost: f32) -> Self {
        let mut corners: Vec<IVec2> = Vec::with_capacity(32);
        let mut heading = IVec2::ZERO;
        for cell in cells {
            if let Some(&last) = corners.last() {
                let step = (cell - last).signum();
                if step == IVec2::ZERO {
                    continue;
                }
                if std::mem::replace(&mut heading, step) == step {
                    corners.pop();
                }
            }
            corners.push(cell);
        }
        Self { corners, cost }
    }

    /// The same path, from its end to its start.
    pub fn reversed(mut self) -> Self {
        self.corners.reverse();
        self
    }

    /// The start, each cell at which the path turns, and the end.
    pub fn corners(&self) -> &[IVec2] {
        &self.corners
    }

    /// The last cell.
    pub fn end(&self) -> IVec2 {
        self.corners[self.corners.len() - 1]
    }

    /// Every cell of the path in order, both ends included.
    pub fn cells(&self) -> impl Iterator<Item = IVec2> {
        let segments = self.corners.windows(2).flat_map(|segment| {
            let offset = segment[1] - segment[0];
            (1..=offset.abs().max_element()).map(move |step| segment[0] + offset.signum() * step)
        });
        self.corners.first().copied().into_iter().chain(segments)
    }

    /// The length in cells: 1 for a straight step and √2 for a diagonal one.
    pub fn length(&self) -> f32 {
        length(&self.corners) as f32
    }

    /// The length in cells, with each step multiplied by the mean cost of its two cells.
    pub fn cost(&self) -> f32 {
        self.cost
    }
}
