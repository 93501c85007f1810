//! The outcome of a flood, kept for the rectangle that it reached.

use bevy::math::{IRect, IVec2};

use super::CellPath;
use super::flood::{Flooded, step_back};
use crate::geometry::bits::each_in;

#[derive(Clone, Default)]
pub struct Field {
    window: IRect,
    /// In cells. Infinite where the flood did not reach.
    costs: Vec<f32>,
    arrivals: Vec<u8>,
}

impl Field {
    /// `unit` is the flood's cost for one cell of plain ground.
    pub(super) fn new(flooded: &Flooded, unit: u64) -> Self {
        let Some(window) = flooded.window() else {
            return Self::default();
        };
        let count = window.size().element_product() as usize;
        let (mut costs, mut arrivals) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let scale = (unit as f64).recip();
        for y in window.min.y..window.max.y {
            let (row, steps) = flooded.row(IVec2::new(window.min.x, y), window.width() as usize);
            costs.extend(row.map(|cost| {
                cost.map_or(f32::INFINITY, |cost| (cost as i64 as f64 * scale) as f32)
            }));
            arrivals.extend_from_slice(steps);
        }
        Self {
            window,
            costs,
            arrivals,
        }
    }

    fn index(&self, cell: IVec2) -> usize {
        let offset = cell - self.window.min;
        (offset.y * self.window.width() + offset.x) as usize
    }

    /// The rectangle round the cells reached. Its maximum is exclusive.
    pub fn window(&self) -> IRect {
        self.window
    }

    pub fn cost(&self, cell: IVec2) -> Option<f32> {
        let is_inside = cell.cmpge(self.window.min).all() && cell.cmplt(self.window.max).all();
        is_inside
            .then(|| self.costs[self.index(cell)])
            .filter(|cost| cost.is_finite())
    }

    /// Each cell reached with its cost, row by row.
    pub fn cells(&self) -> impl Iterator<Item = (IVec2, f32)> {
        let all = each_in(self.window).zip(self.costs.iter().copied());
        all.filter(|(_, cost)| cost.is_finite())
    }

    /// The neighbour that is a step nearer to a source. A source has none.
    pub fn next(&self, cell: IVec2) -> Option<IVec2> {
        self.cost(cell)?;
        step_back(cell, self.arrivals[self.index(cell)])
    }

    /// The path from a cell to its nearest source.
    pub fn path(&self, cell: IVec2) -> Option<CellPath> {
        let cells = std::iter::successors(Some(cell), |&cell| self.next(cell));
        Some(CellPath::through(cells, self.cost(cell)?))
    }
}
