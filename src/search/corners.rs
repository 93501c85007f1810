//! The graph of the cells at which a cheapest path may have to turn: those that lie diagonally off a
//! convex corner of a wall and, with terrain, those that border on other ground.
//!
//! Distances on this small graph are the same as those on the grid.

use bevy::math::{IRect, IVec2, Vec2Swizzles};

use super::landmarks::Pace;
use super::{DIAGONAL, STRAIGHT};
use crate::bits::{Bits, each_in, runs, scan};

pub struct Corners {
    open: Bits,
    /// Cells that are blocked or corners, by row and by column.
    stops: [Bits; 2],
    /// For each word of a row, how many corners come before it.
    ranks: Vec<u32>,
}

impl Corners {
    /// Finds the corners among the free cells, counting the `rough` ones in, and lists them in the
    /// order of their numbers. Gives up if there are more than `most`.
    pub async fn new(
        open: Bits,
        rough: Option<Bits>,
        most: usize,
        pace: &mut Pace,
    ) -> Option<(Self, Vec<IVec2>)> {
        let (mut rows, mut columns) = (Bits::new(open.size, !0), Bits::new(open.size.yx(), !0));
        let mut ranks = vec![0; open.words.len()];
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
                let borders = rough.as_ref().map_or(0, |rough| rough.words[index]);
                let found = words[index]
                    & (beside(index - open.stride) | beside(index + open.stride) | borders);
                rows.words[index] = !words[index] | found;
                ranks[index] = cells.len() as u32;
                let xs = runs(found).flat_map(|run| run.trailing_zeros()..=run.ilog2());
                cells.extend(xs.map(|x| IVec2::new(column * 64 + x as i32, y)));
            }
            if cells.len() > most {
                return None;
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
        Some((Self { open, stops, ranks }, cells))
    }

    pub fn index(&self, cell: IVec2) -> usize {
        self.open.index(cell)
    }

    /// The number of the corner at a position in the rows, if there is one.
    #[inline(always)]
    pub fn number(&self, index: usize) -> Option<usize> {
        let word = index / 64;
        let up_to = (self.open.words[word] & self.stops[0].words[word]) << (63 - index % 64);
        (up_to >> 63 != 0).then(|| (self.ranks[word] + up_to.count_ones() - 1) as usize)
    }

    /// Visits the position of each corner that a free cell reaches directly, with no other corner on
    /// the way, and the length of that way. Returns the steps of work.
    #[inline(always)]
    pub fn neighbors(&self, from: IVec2, mut visit: impl FnMut(usize, u64)) -> u32 {
        let (open, [rows, columns]) = (&self.open, &self.stops);
        let start = [open.index(from), columns.index(from.yx())];
        // Runs along an axis, and returns how many plain cells there are before the stop.
        let mut run = |at: [usize; 2], length: u64, axis: usize, sign: i32, limit: i32| {
            let steps = scan(|word| self.stops[axis].words[word], at[axis], sign);
            let end = at[0].wrapping_add_signed(open.offset(IVec2::AXES[axis] * (steps * sign)));
            if (steps <= limit) & open.at(end) {
                visit(end, length + steps as u64 * STRAIGHT);
            }
            limit.min(steps - 1)
        };
        let clear = [-1, 1].map(|sign| {
            [
                run(start, 0, 0, sign, i32::MAX),
                run(start, 0, 1, sign, i32::MAX),
            ]
        });
        let (mut ends, mut work) = ([None; 4], 4);
        for (end, (x, y)) in ends.iter_mut().zip([(0, 0), (0, 1), (1, 0), (1, 1)]) {
            let step = IVec2::new(x as i32, y as i32) * 2 - 1;
            let moves = [open.offset(step), columns.offset(step.yx())];
            let sides = [open.offset(step.with_y(0)), open.offset(step.with_x(0))];
            // Past what an earlier run met, a corner is reached by way of another.
            let (mut across, mut up) = (clear[x][0], clear[y][1]);
            let (mut at, mut length) = (start, 0);
            while open.at(at[0].wrapping_add_signed(sides[0]))
                & open.at(at[0].wrapping_add_signed(sides[1]))
            {
                at = [0, 1].map(|axis| at[axis].wrapping_add_signed(moves[axis]));
                (length, work) = (length + DIAGONAL, work + 1);
                if rows.at(at[0]) {
                    *end = open.at(at[0]).then_some((at[0], length));
                    break;
                }
                across = run(at, length, 0, step.x, across);
                up = run(at, length, 1, step.y, up);
            }
        }
        for (corner, length) in ends.into_iter().flatten() {
            visit(corner, length);
        }
        work
    }
}
