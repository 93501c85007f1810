//! Wall tiles, kept as one word for each square of 8 x 8 cells.

use bevy::math::{IRect, IVec2};

/// Cells along the side of a square.
pub const SIDE: i32 = 8;

/// A cell's bit in the word of its square.
pub fn bit(cell: IVec2) -> u64 {
    1 << (cell.y % SIDE * SIDE + cell.x % SIDE)
}

/// The bits of a square's first so many columns and rows, of which there is at least one.
pub fn first(count: IVec2) -> u64 {
    let count = count.min(IVec2::splat(SIDE));
    (((1 << count.x) - 1) * (u64::MAX / 0xFF)) >> (SIDE * (SIDE - count.y))
}

/// Covers the walls of the square whose first cell is `origin` with a few rectangles.
pub fn rectangles(mut walls: u64, origin: IVec2) -> impl Iterator<Item = IRect> {
    std::iter::from_fn(move || {
        if walls == 0 {
            return None;
        }
        let first = walls.trailing_zeros() as i32;
        let min = IVec2::new(first % SIDE, first / SIDE);
        let width = ((walls >> first).trailing_ones() as i32).min(SIDE - min.x);
        let mut run = ((1 << width) - 1) << first;
        let mut height = 0;
        while run != 0 && walls & run == run {
            walls &= !run;
            run <<= SIDE;
            height += 1;
        }
        Some(IRect {
            min: origin + min,
            max: origin + min + IVec2::new(width, height),
        })
    })
}
