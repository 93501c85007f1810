//! Finds the cells that a shape covers, by casting rays along the lines of cell centres.
//!
//! Rays of a given width run along each row and column. The centres inside a hit are covered; a hit
//! between two centres covers the nearer; and a shape that no ray meets covers the cell it is in. So
//! the line between two uncovered neighbours is clear, and so is the square between four, however
//! thin the shape is, and yet a corridor one cell wide stays open.

use bevy::math::{DVec2, IRect, IVec2};

use super::{Aabb, Convex, Silhouette};

/// Visits the cells within `clip` that rays of half width `reach` find covered, as rectangles that
/// may overlap or be empty.
#[inline]
pub fn cover(shape: &Convex, reach: f64, clip: IRect, mut visit: impl FnMut(IRect)) {
    let Aabb { min, max } = shape.bounds().grow(reach);
    let mut mark = |min: IVec2, max: IVec2| visit(IRect { min, max }.intersect(clip));
    let (columns, rows) = (centers(min.x, max.x), centers(min.y, max.y));
    if columns.0 >= columns.1 && rows.0 >= rows.1 {
        let cell = IVec2::new(nearest(min.x, max.x), nearest(min.y, max.y));
        return mark(cell, cell + 1);
    }

    let silhouette = Silhouette::new(shape, reach, |point| point);
    for y in rows.0.max(clip.min.y)..rows.1.min(clip.max.y) {
        if let Some((enter, exit)) = silhouette.span(f64::from(y) + 0.5) {
            let (from, to) = match centers(enter, exit) {
                (from, to) if from < to => (from, to),
                _ => (nearest(enter, exit), nearest(enter, exit) + 1),
            };
            mark(IVec2::new(from, y), IVec2::new(to, y + 1));
        }
    }

    // The rows have dealt with every centre inside the shape, which leaves the hits between two.
    let silhouette = Silhouette::new(shape, reach, |point| DVec2::new(point.y, -point.x));
    for x in columns.0.max(clip.min.x)..columns.1.min(clip.max.x) {
        if let Some((enter, exit)) = silhouette.span(-f64::from(x) - 0.5)
            && exit - enter < 1.
        {
            let cell = IVec2::new(x, nearest(enter, exit));
            mark(cell, cell + 1);
        }
    }
}

/// The cells of a line whose centres are between two positions, the second exclusive.
pub fn centers(from: f64, to: f64) -> (i32, i32) {
    (floor(from + 0.5), floor(to + 0.5))
}

/// The cell whose centre is nearest to a stretch shorter than a cell.
fn nearest(from: f64, to: f64) -> i32 {
    floor(from.midpoint(to))
}

/// Rounds down, giving -2 for anything further left. `f64::floor` is a slow call on plain x86-64.
fn floor(position: f64) -> i32 {
    ((position + 2.) as i32).max(0) - 2
}
