//! The cells at which a search may end.

use bevy::math::{IRect, IVec2, Vec2Swizzles};
use smallvec::SmallVec;

use super::Neighbors;

/// Up to this many goals are each aimed at; more are aimed at as one box.
pub const FEW: usize = 8;

pub struct Goals {
    /// The cells in row order, and with x and y swapped in column order.
    sorted: [SmallVec<[IVec2; 2]>; 2],
    min: IVec2,
    max: IVec2,
}

fn order(cell: &IVec2) -> (i32, i32) {
    (cell.y, cell.x)
}

impl Goals {
    pub fn new(cells: &[IVec2]) -> Self {
        let mut sorted: [SmallVec<_>; 2] = [cells.into(), cells.iter().map(|c| c.yx()).collect()];
        for cells in &mut sorted {
            cells.sort_unstable_by_key(order);
        }
        Self {
            sorted,
            min: cells.iter().copied().fold(IVec2::MAX, IVec2::min),
            max: cells.iter().copied().fold(IVec2::MIN, IVec2::max),
        }
    }

    /// A rectangle to lean towards, whose maximum is exclusive. It has no cells to end at.
    pub fn within(cells: IRect) -> Self {
        Self {
            sorted: Default::default(),
            min: cells.min,
            max: cells.max - 1,
        }
    }

    pub fn cells(&self) -> &[IVec2] {
        &self.sorted[0]
    }

    #[inline(always)]
    pub fn contains(&self, cell: IVec2) -> bool {
        cell.cmpge(self.min).all()
            && cell.cmple(self.max).all()
            && self.sorted[0]
                .binary_search_by_key(&order(&cell), order)
                .is_ok()
    }

    /// The steps from `cell` to the next goal along an axis, in the direction of `sign`.
    #[inline(always)]
    pub fn ahead(&self, cell: IVec2, axis: usize, sign: i32) -> Option<i32> {
        let lane = cell[1 - axis];
        if lane < self.min[1 - axis] || lane > self.max[1 - axis] {
            return None;
        }
        self.ahead_in_lane(axis, lane, cell[axis], sign)
    }

    #[cold]
    fn ahead_in_lane(&self, axis: usize, lane: i32, from: i32, sign: i32) -> Option<i32> {
        let sorted = &self.sorted[axis];
        let split = sorted.partition_point(|goal| order(goal) < (lane, from + sign.max(0)));
        let goal = sorted.get(split.checked_add_signed(sign.min(0) as isize)?)?;
        (goal.y == lane).then_some((goal.x - from) * sign)
    }

    /// A lower bound on the cost from a cell to the nearest goal.
    #[inline(always)]
    pub fn distance(&self, cell: IVec2, neighbors: Neighbors) -> u64 {
        if (2..=FEW).contains(&self.cells().len()) {
            let each = self
                .cells()
                .iter()
                .map(|&goal| neighbors.distance(goal - cell));
            return each.fold(u64::MAX, u64::min);
        }
        neighbors.distance(cell - cell.max(self.min).min(self.max))
    }
}
