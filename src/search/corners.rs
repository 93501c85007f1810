//! The graph of free cells that lie diagonally off a convex corner of a wall.
//!
//! Shortest paths turn only at such cells, so distances on this small graph are those on the grid.

use bevy::math::{IRect, IVec2, Vec2Swizzles};

use super::landmarks::Pace;
use super::{DIAGONAL, STRAIGHT};
use crate::bits::{Bits, each_in, runs, scan};

pub struct Corners {
    /// Cells that are blocked or corners, by row and by column.
    stops: [Bits; 2],
    /// For each word of a row: its corners, and how many come before it.
    ranks: Vec<(u64, u32)>,
}

impl Corners {
    /// Finds the corners among the free cells, and lists them in the order of their numbers.
    pub async fn new(open: Bits, pace: &mut Pace) -> (Self, Vec<IVec2>) {
        let (mut rows, mut columns) = (Bits::new(open.size, !0), Bits::new(open.size.yx(), !0));
        let mut ranks = vec![(0, 0); open.words.len()];
        let mut cells = Vec::new();
        let words = &open.words;
        let left = |index: usize| words[index] << 1 | words[index - 1] >> 63;
        let right = |index: usize| words[index] >> 1 | words[index + 1] << 63;
        for y in 0..open.size.y {
            for column in 0..open.blocks().x {
                let index = open.word_index(column, y);
                let beside = |side: usize| {
                    words[side] & (left(index) & !left(side) | right(index) & !right(side))
                };
                let found =
                    words[index] & (beside(index - open.stride) | beside(index + open.stride));
                rows.words[index] = !words[index] | found;
                ranks[index] = (found, cells.len() as u32);
                let xs = runs(found).flat_map(|run| run.trailing_zeros()..=run.ilog2());
                cells.extend(xs.map(|x| IVec2::new(column * 64 + x as i32, y)));
            }
            pace.work(open.stride as u32).await;
        }
        for block in each_in(IRect::from_corners(IVec2::ZERO, open.blocks())) {
            rows.transpose_block(block, &mut columns);
            pace.work(32).await;
        }
        // Transposing fills the padding of the last blocks with free cells.
        for x in 0..open.size.x {
            let index = columns.index(IVec2::new(open.size.y, x));
            columns.words[index / 64] |= !0 << (index % 64);
        }
        let stops = [rows, columns];
        (Self { stops, ranks }, cells)
    }

    /// The number of the corner at a cell, if there is one.
    #[inline(always)]
    pub fn number(&self, cell: IVec2) -> Option<usize> {
        let index = self.stops[0].index(cell);
        let (corners, before) = self.ranks[index / 64];
        let up_to = corners << (63 - index % 64);
        (up_to >> 63 != 0).then(|| (before + up_to.count_ones() - 1) as usize)
    }

    /// Visits the corners that a free cell reaches directly, with no other corner on the way, and
    /// the cost of each. Returns the steps of work.
    pub fn neighbors(&self, from: IVec2, mut visit: impl FnMut(usize, u64)) -> u32 {
        // Runs along an axis, and returns how many plain cells there are before the stop.
        let mut run = |cell: IVec2, cost: u64, axis: usize, sign: i32, limit: i32| {
            let stops = &self.stops[axis];
            let steps = scan(
                |word| stops.words[word],
                stops.index([cell, cell.yx()][axis]),
                sign,
            );
            if steps <= limit
                && let Some(corner) = self.number(cell + IVec2::AXES[axis] * (steps * sign))
            {
                visit(corner, cost + steps as u64 * STRAIGHT);
            }
            limit.min(steps - 1)
        };
        let clear = [-1, 1].map(|sign| [0, 1].map(|axis| run(from, 0, axis, sign, i32::MAX)));
        let is_open = |cell: IVec2| !self.stops[0].get(cell) || self.number(cell).is_some();
        let mut ends = [None; 4];
        let mut work = 4;
        for (end, (x, y)) in ends.iter_mut().zip([(0, 0), (0, 1), (1, 0), (1, 1)]) {
            let step = IVec2::new(x as i32, y as i32) * 2 - 1;
            // Past what an earlier run met, a corner is reached by way of another.
            let mut limits = [clear[x][0], clear[y][1]];
            let (mut cell, mut cost) = (from, 0);
            while is_open(cell + step.with_x(0)) && is_open(cell + step.with_y(0)) {
                (cell, cost, work) = (cell + step, cost + DIAGONAL, work + 1);
                if self.stops[0].get(cell) {
                    *end = self.number(cell).map(|corner| (corner, cost));
                    break;
                }
                for (axis, limit) in limits.iter_mut().enumerate() {
                    if *limit > 0 {
                        *limit = run(cell, cost, axis, step[axis], *limit);
                    }
                }
            }
        }
        for (corner, cost) in ends.into_iter().flatten() {
            visit(corner, cost);
        }
        work
    }
}
