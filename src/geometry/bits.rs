//! A bit for each cell, in rows that can be scanned 64 cells at a time.

use std::ops::Range;

use bevy::math::{IRect, IVec2};

/// Cells along the side of a block: one word wide and as many rows high.
pub const BLOCK: i32 = 64;

/// Rows of bits end to end, with a border of padding that is at least one cell wide all round.
#[derive(Clone, PartialEq)]
pub struct Bits {
    pub words: Vec<u64>,
    /// Words in a row.
    pub stride: usize,
    pub size: IVec2,
}

impl Bits {
    /// Every word, the padding included, starts as `word`.
    pub fn new(size: IVec2, word: u64) -> Self {
        let stride = (size.x / BLOCK + 1) as usize;
        Self {
            words: vec![word; (size.y as usize + 2) * stride + 3],
            stride,
            size,
        }
    }

    /// The position of a cell's bit. The cell may be one step outside the grid.
    #[inline(always)]
    pub fn index(&self, cell: IVec2) -> usize {
        (((cell.y + 1) as usize * self.stride + 1) * 64).wrapping_add_signed(cell.x as isize)
    }

    /// The cell at a position.
    pub fn cell(&self, index: usize) -> IVec2 {
        let (index, row) = (index as u32 - 64, self.stride as u32 * 64);
        IVec2::new((index % row) as i32, (index / row) as i32 - 1)
    }

    /// How far apart the positions of two cells are, given how far apart the cells are.
    #[inline(always)]
    pub fn offset(&self, step: IVec2) -> isize {
        step.x as isize + step.y as isize * self.stride as isize * 64
    }

    /// The number of positions, the padding included.
    pub fn positions(&self) -> usize {
        self.words.len() * 64
    }

    /// The position of the word for row `y` of a column of blocks.
    #[inline(always)]
    pub fn word_index(&self, column: i32, y: i32) -> usize {
        (y + 1) as usize * self.stride + 1 + column as usize
    }

    #[inline(always)]
    pub fn word(&self, column: i32, y: i32) -> u64 {
        self.words[self.word_index(column, y)]
    }

    #[inline(always)]
    pub fn at(&self, index: usize) -> bool {
        self.words[index / 64] >> (index % 64) & 1 != 0
    }

    #[inline(always)]
    pub fn get(&self, cell: IVec2) -> bool {
        self.at(self.index(cell))
    }

    /// The bit at a position and those on either side of it, in the lowest three bits.
    #[inline(always)]
    pub fn three(&self, index: usize) -> u64 {
        window(&self.words, index - 1)
    }

    /// Whether the square of four cells whose least is at a position are all set.
    #[inline(always)]
    pub fn has_square(&self, index: usize) -> bool {
        window(&self.words, index) & window(&self.words, index + self.stride * 64) & 3 == 3
    }

    /// Whether so many cells of a row, from `first` on, are all set.
    #[inline(always)]
    pub fn is_run(&self, first: IVec2, count: i32) -> bool {
        (0..count).step_by(64).all(|done| {
            let bits = window(&self.words, self.index(first) + done as usize);
            bits.trailing_ones() as i32 >= (count - done).min(64)
        })
    }

    pub fn set(&mut self, cell: IVec2, value: bool) {
        let index = self.index(cell);
        let word = &mut self.words[index / 64];
        *word = *word & !(1 << (index % 64)) | u64::from(value) << (index % 64);
    }

    /// Sets or clears the cells of a rectangle, whose maximum is exclusive.
    #[inline]
    pub fn fill(&mut self, cells: IRect, value: bool) {
        if cells.is_empty() {
            return;
        }
        for column in cells.min.x / BLOCK..(cells.max.x - 1) / BLOCK + 1 {
            let from = (cells.min.x - column * BLOCK).max(0);
            let to = (cells.max.x - column * BLOCK).min(BLOCK);
            let mask = !0 >> (BLOCK - (to - from)) << from;
            for y in cells.min.y..cells.max.y {
                let index = self.word_index(column, y);
                let word = &mut self.words[index];
                *word = if value { *word | mask } else { *word & !mask };
            }
        }
    }

    /// A rectangle of cells, each taken from the cell that is `by` further on. All others are clear.
    pub fn shifted(&self, by: IVec2, cells: IRect) -> Self {
        let mut new = Self::new(self.size, 0);
        new.fill(cells, true);
        for y in (cells.min.y..cells.max.y).filter(|_| !cells.is_empty()) {
            for column in cells.min.x / BLOCK..(cells.max.x - 1) / BLOCK + 1 {
                let from = self.index(IVec2::new(column * BLOCK, y) + by);
                new.words[self.word_index(column, y)] &= window(&self.words, from);
            }
        }
        new
    }

    /// Blocks along each axis.
    pub fn blocks(&self) -> IVec2 {
        (self.size + BLOCK - 1) / BLOCK
    }

    /// The rows of a block that are in the grid.
    pub fn rows(&self, block: IVec2) -> Range<i32> {
        block.y * BLOCK..((block.y + 1) * BLOCK).min(self.size.y)
    }

    /// Copies a block into `other`, in which rows and columns have changed places.
    pub fn transpose_block(&self, block: IVec2, other: &mut Self) {
        let mut square = [0; 64];
        for (word, y) in square.iter_mut().zip(self.rows(block)) {
            *word = self.word(block.x, y);
        }
        if square != [0; 64] && square != [!0; 64] {
            transpose(&mut square);
        }
        for (word, x) in square.into_iter().zip(other.rows(IVec2::new(0, block.x))) {
            let index = other.word_index(block.y, x);
            other.words[index] = word;
        }
    }
}

/// Transposes a square of bits by swapping ever smaller off-diagonal quarters.
fn transpose(square: &mut [u64; 64]) {
    let mut mask = !0 >> 32;
    for width in [32, 16, 8, 4, 2, 1] {
        for group in square.chunks_exact_mut(2 * width) {
            let (low, high) = group.split_at_mut(width);
            for (low, high) in low.iter_mut().zip(high) {
                let swapped = (*low >> width ^ *high) & mask;
                *low ^= swapped << width;
                *high ^= swapped;
            }
        }
        mask ^= mask << (width / 2);
    }
}

/// The 64 bits from `index` on. There must be a word after the one that it is in.
#[inline(always)]
pub fn window(words: &[u64], index: usize) -> u64 {
    splice(words[index / 64], words[index / 64 + 1], index % 64)
}

/// The 64 bits from `bit` on, of two words end to end.
#[inline(always)]
pub fn splice(low: u64, high: u64, bit: usize) -> u64 {
    ((u128::from(high) << 64 | u128::from(low)) >> bit) as u64
}

/// The value at a position and those on either side of it.
#[inline(always)]
pub fn three<T: Copy>(values: &[T], index: usize) -> [T; 3] {
    let values = &values[index - 1..][..3];
    [values[0], values[1], values[2]]
}

/// Each run of set bits in a word, as a mask.
pub fn runs(mut word: u64) -> impl Iterator<Item = u64> {
    std::iter::from_fn(move || {
        let run = word & !word.wrapping_add(word & word.wrapping_neg());
        word ^= run;
        (run != 0).then_some(run)
    })
}

/// The place of each set bit in a word.
pub fn ones(mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros());
        word &= word.wrapping_sub(1);
        place
    })
}

/// The points of a rectangle whose maximum is exclusive, row by row.
pub fn each_in(rect: IRect) -> impl Iterator<Item = IVec2> {
    (rect.min.y..rect.max.y)
        .flat_map(move |y| (rect.min.x..rect.max.x).map(move |x| IVec2::new(x, y)))
}

/// The cells of a grid that it also had before it scrolled, less a margin on the sides that have moved.
pub fn overlap(size: IVec2, by: IVec2, margin: i32) -> IRect {
    let margin = by.signum().abs() * margin;
    let min = ((-by).max(IVec2::ZERO) + margin).min(size);
    let max = (size - by.max(IVec2::ZERO) - margin).max(min);
    IRect { min, max }
}

/// The rest of a grid, round a rectangle that is within it.
pub fn all_but(size: IVec2, IRect { min, max }: IRect) -> impl Iterator<Item = IRect> {
    let sides = [
        IRect::new(0, 0, size.x, min.y),
        IRect::new(0, max.y, size.x, size.y),
        IRect::new(0, min.y, min.x, max.y),
        IRect::new(max.x, min.y, size.x, max.y),
    ];
    sides.into_iter().filter(|side| !side.is_empty())
}

/// The blocks that a rectangle of cells, which must not be empty, touches.
pub fn blocks_under(cells: IRect) -> impl Iterator<Item = IVec2> {
    each_in(IRect {
        min: cells.min / BLOCK,
        max: (cells.max - 1) / BLOCK + 1,
    })
}

/// How many steps from bit `index` the next set bit is, going up if `sign` is 1 and down if -1.
/// There must be one.
#[inline(always)]
pub fn scan(words: impl Fn(usize) -> u64, index: usize, sign: i32) -> i32 {
    let (mut word, bit) = (index / 64, index % 64);
    // Most runs end within 64 cells, wherever they start: taking those at once saves a branch that
    // can't be predicted.
    if sign > 0 {
        let next = words(word + 1);
        let ahead = splice(words(word), next, bit) >> 1;
        if ahead != 0 {
            return ahead.trailing_zeros() as i32 + 1;
        }
        word += 1;
        let mut bits = next;
        while bits == 0 {
            word += 1;
            bits = words(word);
        }
        (word * 64 + bits.trailing_zeros() as usize - index) as i32
    } else {
        let next = words(word - 1);
        let behind = splice(next, words(word), bit);
        if behind != 0 {
            return behind.leading_zeros() as i32 + 1;
        }
        word -= 1;
        let mut bits = next;
        while bits == 0 {
            word -= 1;
            bits = words(word);
        }
        (index - word * 64 - bits.ilog2() as usize) as i32
    }
}

/// The rectangles to redo in a grid of the given size: those that are not empty, or the whole grid
/// once if that is less.
pub fn dirty_cells(each: impl Iterator<Item = IRect>, size: IVec2) -> Vec<IRect> {
    let area = |cells: &IRect| i64::from(cells.width()) * i64::from(cells.height());
    let whole = IRect::from_corners(IVec2::ZERO, size);
    let dirty: Vec<IRect> = each.filter(|cells| !cells.is_empty()).collect();
    match dirty.iter().map(area).sum::<i64>() > area(&whole) {
        true => vec![whole],
        false => dirty,
    }
}
