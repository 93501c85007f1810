//! Lets a guide go on serving a map whose bounds have moved.
//!
//! Its figures hold for every way that stays on the cells that it shares with the map. Any other way is at
//! least as long as it is to the edge of those and back.

use bevy::math::{IRect, IVec2};
use smallvec::SmallVec;

use super::guide::Bearing;
use super::{CellPath, Neighbors, StepCosts};
use crate::geometry::bits::overlap;

#[derive(Clone, Copy)]
pub struct Drift {
    /// From a cell of the map to the same cell of the guide.
    pub by: IVec2,
    /// The cells that have been in the map all along. The maximum is exclusive.
    kept: IRect,
    size: IVec2,
}

impl Drift {
    /// What has come of an earlier drift, or of none, once a map has scrolled. `None` if no cell is left.
    pub fn after(earlier: Option<Self>, size: IVec2, by: IVec2, margin: i32) -> Option<Self> {
        let mut kept = overlap(size, by, margin);
        if let Some(Self { kept: old, .. }) = earlier {
            kept = kept.intersect(IRect {
                min: old.min - by,
                max: old.max - by,
            });
        }
        let by = by + earlier.map_or(IVec2::ZERO, |it| it.by);
        (!kept.is_empty()).then_some(Self { by, kept, size })
    }

    pub fn has(&self, cell: IVec2) -> bool {
        cell.cmpge(self.kept.min).all() && cell.cmplt(self.kept.max).all()
    }

    /// The least length of a way between two kept cells that passes over another.
    fn detour(&self, from: IVec2, to: IVec2) -> Option<u64> {
        let edges =
            (0..2).flat_map(|axis| [(axis, self.kept.min[axis] - 1), (axis, self.kept.max[axis])]);
        let by_way_of = |(axis, line): (usize, i32)| {
            let mut mirrored = to;
            mirrored[axis] = 2 * line - to[axis];
            (0..self.size[axis])
                .contains(&line)
                .then(|| Neighbors::Eight.distance(mirrored - from))
        };
        edges.filter_map(by_way_of).min()
    }
}

pub struct DriftedBearing<'a> {
    pub bearing: Bearing<'a>,
    pub drift: Drift,
    pub goals: SmallVec<[IVec2; 2]>,
}

impl DriftedBearing<'_> {
    fn least_detour<'a>(&self, cell: IVec2, ground: impl StepCosts<'a>) -> u64 {
        let lengths = self
            .goals
            .iter()
            .filter_map(|&goal| self.drift.detour(cell, goal));
        lengths
            .min()
            .map_or(u64::MAX, |length| ground.least(cell, length))
    }

    #[inline(never)]
    pub fn distance<'a>(&self, cell: IVec2, ground: impl StepCosts<'a>) -> Option<u64> {
        let there = self.drift.has(cell).then_some(cell + self.drift.by)?;
        Some(
            self.bearing
                .look_up(there, cell, ground)?
                .min(self.least_detour(cell, ground)),
        )
    }

    #[inline(never)]
    pub fn path<'a, G: StepCosts<'a>>(&self, start: IVec2, ground: G) -> Option<CellPath> {
        let there = self.drift.has(start).then_some(start + self.drift.by)?;
        let (way, cost) = self.bearing.way(there, ground)?;
        let way = way.into_iter().map(|cell| cell - self.drift.by);
        (cost <= self.least_detour(start, ground) && way.clone().all(|cell| self.drift.has(cell)))
            .then(|| CellPath::through(way, super::in_cells::<G>(cost)))
    }
}
