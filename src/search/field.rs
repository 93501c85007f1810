//! The outcome of a flood, kept for the rectangle that it reached.

use bevy::math::{IRect, IVec2};

use super::CellPath;
use super::flood::{Flooded, STEPS};
use crate::bits::each_in;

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
        let Some(bounds) = (flooded.cells().map(|(cell, _)| IRect {
            min: cell,
            max: cell + 1,
        }))
        .reduce(|a, b| a.union(b)) else {
            return Self::default();
        };
        let count = bounds.size().element_product() as usize;
        let mut field = Self {
            window: bounds,
            costs: vec![f32::INFINITY; count],
            arrivals: vec![0; count],
        };
        let scale = (unit as f64).recip();
        for (cell, cost) in flooded.cells() {
            let index = field.index(cell);
            field.costs[index] = (cost as f64 * scale) as f32;
            field.arrivals[index] = flooded.arrival(cell);
        }
        field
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
        Some(cell - STEPS.get(usize::from(self.arrivals[self.index(cell)]))?)
    }

    /// The path from a cell to its nearest source.
    pub fn path(&self, cell: IVec2) -> Option<CellPath> {
        let cells = std::iter::successors(Some(cell), |&cell| self.next(cell));
        Some(CellPath::through(cells, self.cost(cell)?))
    }
}
