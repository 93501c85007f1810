//! The simple subgoal graph. Its subgoals, or corners, are the cells at which a cheapest path may have
//! to turn: those diagonally off a convex corner of a wall and, with terrain, those that border on
//! other ground. Its edges join the corners that are directly reachable from each other.
//!
//! Distances on this small graph are the same as those on the grid.

use bevy::math::{IRect, IVec2, Vec2Swizzles};
use smallvec::SmallVec;

use super::landmarks::Pace;
use super::{DIAGONAL, STRAIGHT};
use crate::geometry::bits::{Bits, each_in, runs, scan};

/// Subgoals by their positions in the rows, each with the length of the way to it.
pub type Neighborhood = SmallVec<[(usize, u64); 96]>;

pub struct Subgoals {
    open: Bits,
    /// Cells that are blocked or corners, by row and by column.
    stops: [Bits; 2],
    /// For each word of a row, how many corners come before it.
    ranks: Vec<u32>,
}

impl Subgoals {
    /// Finds the corners among the free cells, counting the `rough` ones in, and lists them in the
    /// order of their numbers. Gives up if there are more than `most`.
    pub async fn new(
        open: Bits,
        rough: Option<Bits>,
        most: usize,
        pace: &mut Pace,
    ) -> Option<(Self, Vec<IVec2>)> {
        // On a large grid even filling fresh memory is a frame's work, and so was copying `open`.
        let filling = open.words.len() as u32 / 2;
        pace.work(filling).await;
        let mut rows = Bits::new(open.size, !0);
        pace.work(filling).await;
        let mut columns = Bits::new(open.size.yx(), !0);
        pace.work(filling).await;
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

    /// Lists the position of each corner that a free cell reaches directly, with no other corner on
    /// the way, and the length of that way. Returns the steps of work.
    pub fn neighbors(&self, from: IVec2, found: &mut Neighborhood) -> u32 {
        found.clear();
        let start = [self.open.index(from), self.stops[1].index(from.yx())];
        let [left, right] = [-1, 1].map(|sign| self.run::<0>(start, 0, sign, i32::MAX, found));
        let [down, up] = [-1, 1].map(|sign| self.run::<1>(start, 0, sign, i32::MAX, found));
        self.sweep::<-1, -1>(start, [left, down], found)
            + self.sweep::<-1, 1>(start, [left, up], found)
            + self.sweep::<1, -1>(start, [right, down], found)
            + self.sweep::<1, 1>(start, [right, up], found)
    }

    /// Steps diagonally from a cell, given by its position in the rows and the columns, and runs along
    /// both axes from each. Past what an earlier run met, a corner is reached by way of another.
    fn sweep<const X: i32, const Y: i32>(
        &self,
        mut at: [usize; 2],
        [mut across, mut up]: [i32; 2],
        found: &mut Neighborhood,
    ) -> u32 {
        let (open, step) = (&self.open, IVec2::new(X, Y));
        let moves = [open.offset(step), self.stops[1].offset(step.yx())];
        let is_open =
            |index: usize, side: IVec2| open.at(index.wrapping_add_signed(open.offset(side)));
        let mut steps = 0;
        while is_open(at[0], step.with_y(0)) & is_open(at[0], step.with_x(0)) {
            at = [
                at[0].wrapping_add_signed(moves[0]),
                at[1].wrapping_add_signed(moves[1]),
            ];
            steps += 1;
            let length = u64::from(steps) * DIAGONAL;
            if self.stops[0].at(at[0]) {
                found.extend(open.at(at[0]).then_some((at[0], length)));
                break;
            }
            across = self.run::<0>(at, length, X, across, found);
            up = self.run::<1>(at, length, Y, up, found);
        }
        steps + 1
    }

    /// Runs along an axis, and returns how many plain cells there are before the stop, up to `limit`.
    #[inline(always)]
    fn run<const AXIS: usize>(
        &self,
        at: [usize; 2],
        length: u64,
        sign: i32,
        limit: i32,
        found: &mut Neighborhood,
    ) -> i32 {
        let steps = scan(|word| self.stops[AXIS].words[word], at[AXIS], sign);
        let end = at[0].wrapping_add_signed(self.open.offset(IVec2::AXES[AXIS] * (steps * sign)));
        if (steps <= limit) & self.open.at(end) {
            found.push((end, length + steps as u64 * STRAIGHT));
        }
        limit.min(steps - 1)
    }
}
