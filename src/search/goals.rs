//! The cells at which a search may end.

use bevy::math::{IRect, IVec2, Vec2Swizzles};
use smallvec::SmallVec;

use super::{Neighbors, STRAIGHT};

/// Up to this many goals are measured against the tables.
const FEW: usize = 8;
/// Up to this many are each aimed at, and more as one shape.
const SEVERAL: usize = 32;

/// A search to goals that are this many cells away is worth preparing for.
const FAR_OFF: u64 = 128;

pub struct Goals {
    /// The cells in row order, and with x and y swapped in column order.
    sorted: [SmallVec<[IVec2; 2]>; 2],
    min: IVec2,
    max: IVec2,
    /// The greatest of the cells' `heights`.
    hull: [i64; 8],
    neighbors: Neighbors,
}

fn order(cell: &IVec2) -> (i32, i32) {
    (cell.y, cell.x)
}

impl Goals {
    pub fn new(cells: &[IVec2], neighbors: Neighbors) -> Self {
        let mut sorted: [SmallVec<_>; 2] = [cells.into(), cells.iter().map(|c| c.yx()).collect()];
        for cells in &mut sorted {
            cells.sort_unstable_by_key(order);
        }
        Self {
            sorted,
            neighbors,
            hull: cells
                .iter()
                .map(|&cell| heights(cell, neighbors))
                .fold([i64::MIN; 8], |a, b| {
                    std::array::from_fn(|i| a[i].max(b[i]))
                }),
            min: cells.iter().copied().fold(IVec2::MAX, IVec2::min),
            max: cells.iter().copied().fold(IVec2::MIN, IVec2::max),
        }
    }

    /// A rectangle to lean towards, whose maximum is exclusive. It has no cells to end at.
    pub fn within(cells: IRect, neighbors: Neighbors) -> Self {
        Self {
            min: cells.min,
            max: cells.max - 1,
            ..Self::new(&[], neighbors)
        }
    }

    pub fn are_few(&self) -> bool {
        self.cells().len() <= FEW
    }

    pub fn are_far_from(&self, cell: IVec2) -> bool {
        self.distance(cell) >= FAR_OFF * STRAIGHT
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

    /// A lower bound on the cost from a cell to the nearest goal: the octile or Manhattan distance.
    #[inline(always)]
    pub fn distance(&self, cell: IVec2) -> u64 {
        let to_box = self
            .neighbors
            .distance(cell - cell.max(self.min).min(self.max));
        match self.min == self.max {
            true => to_box,
            false => to_box.max(self.distance_to_several(cell)),
        }
    }

    /// The same from any cell of a rectangle whose maximum is included.
    pub fn distance_from(&self, cells: IRect) -> u64 {
        self.neighbors.distance(
            (cells.min - self.max)
                .max(self.min - cells.max)
                .max(IVec2::ZERO),
        )
    }

    fn distance_to_several(&self, cell: IVec2) -> u64 {
        if self.cells().len() <= SEVERAL {
            let each = self
                .cells()
                .iter()
                .map(|&goal| self.neighbors.distance(goal - cell));
            return each.min().unwrap_or(0);
        }
        let gaps = heights(cell, self.neighbors).into_iter().zip(self.hull);
        gaps.map(|(own, highest)| own - highest).fold(0, i64::max) as u64
    }
}

/// How far a cell is in each of eight directions. The cost between two cells on open ground is the
/// greatest of the differences, so the goals' highest values make an octagon to aim at.
fn heights(cell: IVec2, neighbors: Neighbors) -> [i64; 8] {
    let (long, short) = (
        cell.as_i64vec2() * STRAIGHT as i64,
        cell.as_i64vec2() * neighbors.sideways() as i64,
    );
    let [a, b, c, d] = [
        long.x + short.y,
        long.x - short.y,
        long.y + short.x,
        long.y - short.x,
    ];
    [a, b, c, d, -a, -b, -c, -d]
}
