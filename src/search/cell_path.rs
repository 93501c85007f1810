//! A path from cell to cell.

use bevy::math::IVec2;

use crate::geometry::length;
use crate::map::Layer;

/// A path from cell to cell, as found by [`NavGrid::find_cell_path`](crate::NavGrid::find_cell_path).
#[derive(Clone, Debug, PartialEq)]
pub struct CellPath {
    corners: Vec<IVec2>,
    cost: f32,
}

impl CellPath {
    /// The path through some cells, each of which is in line with the one before. There must be one.
    pub(crate) fn through(cells: impl Iterator<Item = IVec2>, cost: f32) -> Self {
        let mut corners: Vec<IVec2> = cells.collect();
        let (mut last, mut at, mut heading) = (0, corners[0], IVec2::ZERO);
        // Where a path turns can't be predicted, so this has no branches.
        for index in 1..corners.len() {
            let step = (corners[index] - std::mem::replace(&mut at, corners[index])).signum();
            let moves = (step.x | step.y) != 0;
            last += usize::from(moves & ((step.x != heading.x) | (step.y != heading.y)));
            heading = step + heading * i32::from(!moves);
            corners[last] = at;
        }
        corners.truncate(last + 1);
        Self { corners, cost }
    }

    /// The path if it is open. On plain ground, a blocked stretch may change places with the one before or
    /// after it, which keeps the cost.
    pub(crate) fn if_open(mut self, layer: &Layer, is_plain: bool) -> Option<Self> {
        let (corners, mut is_changed) = (&mut self.corners, false);
        for end in 1..corners.len() {
            if !layer.has_line(corners[end - 1], corners[end]) {
                let swapped = |bend: usize| {
                    let (from, to) = (corners[bend.checked_sub(1)?], *corners.get(bend + 1)?);
                    let other = from + to - corners[bend];
                    let is_between = other.clamp(from.min(to), from.max(to)) == other;
                    (is_between && layer.has_line(from, other) && layer.has_line(other, to))
                        .then_some((bend, other))
                };
                let (bend, other) = swapped(end - 1)
                    .or_else(|| swapped(end))
                    .filter(|_| is_plain)?;
                (corners[bend], is_changed) = (other, true);
            }
        }
        Some(if is_changed {
            Self::through(self.corners.into_iter(), self.cost)
        } else {
            self
        })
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
