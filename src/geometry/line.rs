//! Straight lines of cells.

use bevy::math::IVec2;
use clipline::LineB;

/// The cells of the Bresenham line from one cell to another, both included.
///
/// Each cell is one of the eight neighbours of the one before, and is within half a cell of the true
/// line. It allocates nothing, and takes any two cells that an `IVec2` can hold.
///
/// ```
/// # use bevy::math::ivec2;
/// # use bevy_navgrid::prelude::*;
/// let cells: Vec<_> = bresenham(ivec2(0, 0), ivec2(-1, 3)).collect();
/// assert_eq!(cells, [ivec2(0, 0), ivec2(0, 1), ivec2(-1, 2), ivec2(-1, 3)]);
/// ```
pub fn bresenham(from: IVec2, to: IVec2) -> impl Iterator<Item = IVec2> + Clone {
    let all_but_last = LineB::<i32>::new(from.x, from.y, to.x, to.y);
    all_but_last.map(IVec2::from).chain([to])
}
