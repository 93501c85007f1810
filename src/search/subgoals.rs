//! The simple subgoal graph. Its subgoals, or corners, are the cells at which a cheapest path may have
//! to turn: those diagonally off a convex corner of a wall and, with terrain, those that border on
//! other ground. Its edges join the corners that are directly reachable from each other.
//!
//! Distances on this small graph are the same as those on the grid.

use bevy::math::{IRect, IVec2, U16Vec2, Vec2Swizzles};
use bevy::platform::collections::HashMap;
use smallvec::SmallVec;

use super::pace::Pace;
use super::{DIAGONAL, STRAIGHT};
use crate::geometry::bits::{Bits, each_in, ones, scan};

/// Subgoals by their positions in the rows, each with the length of the way to it.
pub type Neighborhood = SmallVec<[(usize, u64); 96]>;

/// The corners that a word of a row had at first, and how many come before it.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct Rank(u64, u32);

#[derive(Clone)]
pub struct Subgoals {
    open: Bits,
    /// Cells that are blocked or corners, by row and by column.
    stops: [Bits; 2],

    ranks: Vec<Rank>,
    /// The numbers of the corners that have come since, by position.
    added: HashMap<usize, u32>,
    cells: Vec<U16Vec2>,
}

/// The corners in one word of the free cells.
fn corners_in(open: &Bits, rough: Option<&Bits>, index: usize) -> u64 {
    let words = &open.words;
    let left = |index: usize| words[index] << 1 | words[index - 1] >> 63;
    let right = |index: usize| words[index] >> 1 | words[index + 1] << 63;
    let beside =
        |side: usize| words[side] & (left(index) & !left(side) | right(index) & !right(side));
    let borders = rough.map_or(0, |rough| rough.words[index]);
    words[index] & (beside(index - open.stride) | beside(index + open.stride) | borders)
}

impl Subgoals {
    /// Finds the corners among the free cells, counting the `rough` ones in. Gives up if there are
    /// more than `most`.
    pub async fn new(
        open: Bits,
        rough: Option<&Bits>,
        most: usize,
        pace: &mut Pace,
    ) -> Option<Self> {
        let bytes = size_of_val(&open.words[..]);
        let mut rows = Bits::new(open.size, !0);
        pace.touch(bytes).await;
        let mut columns = Bits::new(open.size.yx(), !0);
        pace.touch(bytes).await;
        let mut ranks = pace.filled(Rank::default(), open.words.len()).await;
        let mut cells = Vec::new();
        for y in 0..open.size.y {
            for column in 0..open.blocks().x {
                let index = open.word_index(column, y);
                let found = corners_in(&open, rough, index);
                rows.words[index] = !open.words[index] | found;
                ranks[index] = Rank(found, cells.len() as u32);
                cells.extend(
                    ones(found).map(|x| IVec2::new(column * 64 + x as i32, y).as_u16vec2()),
                );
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
        cells.shrink_to_fit();
        Some(Self {
            open,
            stops: [rows, columns],
            ranks,
            added: HashMap::new(),
            cells,
        })
    }

    /// Frees some cells, and returns the free ones that they touch. No corner goes or changes its number.
    pub fn free(&mut self, freed: &[IVec2], rough: Option<&Bits>) -> Vec<IVec2> {
        for &cell in freed {
            self.open.set(cell, true);
            self.set_stop(cell, false);
        }
        let around = freed
            .iter()
            .flat_map(|&cell| each_in(IRect::from_corners(cell - 1, cell + 2)));
        let mut touched: Vec<IVec2> = around.filter(|&cell| self.open.get(cell)).collect();
        touched.sort_unstable_by_key(|cell| (cell.y, cell.x));
        touched.dedup();
        for &cell in &touched {
            let index = self.index(cell);
            let is_corner = corners_in(&self.open, rough, index / 64) >> (index % 64) & 1 != 0;
            if is_corner && !self.stops[0].at(index) {
                self.set_stop(cell, true);
                self.added.insert(index, self.cells.len() as u32);
                self.cells.push(cell.as_u16vec2());
            }
        }
        touched
    }

    fn set_stop(&mut self, cell: IVec2, is_stop: bool) {
        self.stops[0].set(cell, is_stop);
        self.stops[1].set(cell.yx(), is_stop);
    }

    pub fn open(&self) -> &Bits {
        &self.open
    }

    pub fn count(&self) -> usize {
        self.cells.len()
    }

    #[inline(always)]
    pub fn cell(&self, number: usize) -> IVec2 {
        self.cells[number].as_ivec2()
    }

    #[inline(always)]
    pub fn index(&self, cell: IVec2) -> usize {
        self.open.index(cell)
    }

    /// The number of the corner at a position in the rows, if there is one.
    #[inline(always)]
    pub fn number(&self, index: usize) -> Option<usize> {
        let Rank(corners, before) = self.ranks[index / 64];
        let up_to = corners << (63 - index % 64);
        match up_to >> 63 != 0 {
            true => Some((before + up_to.count_ones() - 1) as usize),
            false => self.added.get(&index).map(|&number| number as usize),
        }
    }

    /// Lists the corner at a free cell, or else its [`neighbors`](Self::neighbors).
    pub fn entrances(&self, cell: IVec2) -> Neighborhood {
        let mut found = Neighborhood::new();
        match self.is_stop(cell) {
            true => found.push((self.index(cell), 0)),
            false => _ = self.neighbors(cell, &mut found),
        }
        found
    }

    /// Whether a cell is blocked or a corner.
    #[inline(always)]
    pub fn is_stop(&self, cell: IVec2) -> bool {
        self.stops[0].get(cell)
    }

    pub fn stops(&self) -> &[Bits; 2] {
        &self.stops
    }

    #[inline(always)]
    pub fn can_step(&self, from: IVec2, diagonal: IVec2) -> bool {
        self.open.has_square(self.index(from.min(from + diagonal)))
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
