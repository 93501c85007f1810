//! The cost of each cell from some sources, kept for the stretches of row that may have been reached.

use std::ops::Range;

use bevy::math::{IRect, IVec2};

use super::CellPath;
use super::flood::{Flooded, step_back};

/// Some cells of a row, and where the figures of the first are kept.
#[derive(Clone, Copy)]
pub struct Span {
    pub first: i32,
    pub end: i32,
    pub offset: u32,
}

impl Span {
    /// Where the figures of some of its cells are kept.
    #[inline(always)]
    pub fn slots(&self, first: i32, end: i32) -> Range<usize> {
        let start = self.offset as usize + (first - self.first) as usize;
        start..start + (end - first) as usize
    }
}

#[derive(Clone, Default)]
pub struct Field {
    pub(super) window: IRect,
    /// Where the spans of each row of the window start, and where the last end.
    pub(super) rows: Vec<u32>,
    pub(super) spans: Vec<Span>,
    /// In cells. Infinite where it has not been reached.
    pub(super) costs: Vec<f32>,
    pub(super) arrivals: Vec<u8>,
}

impl Field {
    /// `unit` is the flood's cost for one cell of plain ground.
    pub(super) fn new(flooded: &Flooded, unit: u64) -> Self {
        let Some(window) = flooded.window() else {
            return Self::default();
        };
        let count = window.size().element_product() as usize;
        let (mut costs, mut arrivals) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let (scale, mut spans) = ((unit as f64).recip(), Vec::new());
        for y in window.min.y..window.max.y {
            spans.push(Span {
                first: window.min.x,
                end: window.max.x,
                offset: costs.len() as u32,
            });
            let (row, steps) = flooded.row(IVec2::new(window.min.x, y), window.width() as usize);
            costs.extend(row.map(|cost| {
                cost.map_or(f32::INFINITY, |cost| (cost as i64 as f64 * scale) as f32)
            }));
            arrivals.extend_from_slice(steps);
        }
        Self {
            window,
            rows: (0..=window.height() as u32).collect(),
            spans,
            costs,
            arrivals,
        }
    }

    fn row(&self, y: i32) -> &[Span] {
        let row = self.rows.get(y.wrapping_sub(self.window.min.y) as usize..);
        match row {
            Some(&[first, end, ..]) => &self.spans[first as usize..end as usize],
            _ => &[],
        }
    }

    /// Where the figures of a cell that has been reached are kept.
    fn slot(&self, cell: IVec2) -> Option<usize> {
        let row = self.row(cell.y);
        let span = row.get(row.partition_point(|span| span.end <= cell.x))?;
        let slot = (span.first <= cell.x).then(|| span.slots(cell.x, cell.x).start);
        slot.filter(|&slot| self.costs[slot].is_finite())
    }

    /// A rectangle that holds the cells reached: the least, if the field had a limit. Its maximum is exclusive.
    pub fn window(&self) -> IRect {
        self.window
    }

    pub fn cost(&self, cell: IVec2) -> Option<f32> {
        Some(self.costs[self.slot(cell)?])
    }

    /// Each cell reached with its cost, row by row.
    pub fn cells(&self) -> impl Iterator<Item = (IVec2, f32)> {
        let all = (self.window.min.y..self.window.max.y).flat_map(move |y| {
            (self.row(y).iter())
                .flat_map(move |span| (span.first..span.end).map(move |x| IVec2::new(x, y)))
        });
        all.zip(self.costs.iter().copied())
            .filter(|(_, cost)| cost.is_finite())
    }

    /// The neighbour that is a step nearer to a source. A source has none.
    pub fn next(&self, cell: IVec2) -> Option<IVec2> {
        step_back(cell, self.arrivals[self.slot(cell)?])
    }

    /// The path from a cell to its nearest source.
    pub fn path(&self, cell: IVec2) -> Option<CellPath> {
        let cells = std::iter::successors(Some(cell), |&cell| self.next(cell));
        Some(CellPath::through(cells, self.cost(cell)?))
    }
}
