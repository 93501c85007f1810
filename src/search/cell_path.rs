//! A path from cell to cell.

use bevy::math::IVec2;

use crate::geometry::length;
use crate::map::Layer;

/// A path from cell to cell, as found by [`NavGrid::find_cell_path`](crate::NavGrid::find_cell_path).
#[derive(Clone, Debug, PartialEq)]
pub struct CellPath {
    corners: Vec<IVec2>,
    cost: f32,
    /// The corners from which a link leads to the next.
    links: Vec<usize>,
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
        Self {
            corners,
            cost,
            links: Vec::new(),
        }
    }

    /// Some walks end to end, with a link from each to the next. There must be one.
    pub(crate) fn linked(walks: impl IntoIterator<Item = Self>, cost: f32) -> Self {
        let (mut corners, mut links) = (Vec::new(), Vec::new());
        for walk in walks {
            links.extend(corners.len().checked_sub(1));
            corners.extend(walk.corners);
        }
        Self {
            corners,
            cost,
            links,
        }
    }

    /// Each stretch between two corners, and whether it is a link.
    fn stretches(&self) -> impl Iterator<Item = (IVec2, IVec2, bool)> {
        (self.corners.windows(2).enumerate())
            .map(|(first, ends)| (ends[0], ends[1], self.links.binary_search(&first).is_ok()))
    }

    /// The cells from which and to which it takes a [`NavLink`](crate::NavLink), in order.
    pub fn links(&self) -> impl Iterator<Item = (IVec2, IVec2)> {
        self.links
            .iter()
            .map(|&first| (self.corners[first], self.corners[first + 1]))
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
        self.links = Vec::from_iter(
            self.links
                .iter()
                .rev()
                .map(|first| self.corners.len() - 2 - first),
        );
        self
    }

    /// The start, each cell at which the path turns, both ends of each link, and the end.
    pub fn corners(&self) -> &[IVec2] {
        &self.corners
    }

    /// The last cell.
    pub fn end(&self) -> IVec2 {
        self.corners[self.corners.len() - 1]
    }

    /// Every cell of the path in order, both ends included.
    pub fn cells(&self) -> impl Iterator<Item = IVec2> {
        let segments = self.stretches().flat_map(|(from, to, is_link)| {
            let steps = if is_link {
                1
            } else {
                (to - from).abs().max_element()
            };
            (0..steps)
                .rev()
                .map(move |left| to - (to - from).signum() * left)
        });
        self.corners.first().copied().into_iter().chain(segments)
    }

    /// The length in cells: 1 for a straight step and √2 for a diagonal one. Links don't count.
    pub fn length(&self) -> f32 {
        let walked = self
            .stretches()
            .filter(|it| !it.2)
            .map(|(from, to, _)| length(&[from, to]));
        walked.fold(0., |sum, stretch| sum + stretch) as f32
    }

    /// The length in cells, with each step multiplied by the mean cost of its two cells, plus the links' costs in cells.
    pub fn cost(&self) -> f32 {
        self.cost
    }
}
