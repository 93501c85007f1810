//! Decides which cells the obstacles block, by casting rays along the lines of cell centres.
//!
//! Rays as wide as the agent run along each row and column. The centres inside a hit are blocked;
//! a hit between two centres blocks the nearer; and a part that no ray meets blocks the cell it is
//! in. So the line between two free neighbours is clear, and so is the square between four, however
//! thin the obstacles are, and yet a corridor one cell wide stays open.

use bevy::math::{DVec2, IRect, IVec2};

use super::bits::Bits;
use crate::geometry::{Aabb, Convex, Profile};
use crate::scene::{Part, Scene, Solid};

/// The cells that something within `bounds` could block.
pub fn affected(scene: &Scene, bounds: Aabb, reach: f64) -> IRect {
    bounds.grow(reach).cells(scene.layout.usable)
}

/// Works out the given cells afresh, counting the wall tiles and the parts that pass `counts`.
pub fn redraw(
    open: &mut Bits,
    scene: &Scene,
    cells: IRect,
    reach: f64,
    counts: impl Fn(&Part) -> bool,
) {
    open.fill(cells, true);
    scene.solids(Aabb::of_cells(cells).grow(reach), |solid| match solid {
        // Tiles line up with the cells, so a narrow agent is kept out of the tiles alone.
        Solid::Tiles(tiles) if reach < 0.5 => {
            let (min, max) = (tiles.min.as_ivec2(), tiles.max.as_ivec2());
            open.fill(IRect { min, max }.intersect(cells), false);
        }
        Solid::Tiles(tiles) => block(open, &Convex::rectangle(tiles), cells, reach),
        Solid::Part(part) if counts(part) => block(open, &part.shape, cells, reach),
        Solid::Part(_) => {}
    });
}

fn block(open: &mut Bits, shape: &Convex, clip: IRect, reach: f64) {
    let Aabb { min, max } = shape.bounds().grow(reach);
    let mut clear = |min: IVec2, max: IVec2| open.fill(IRect { min, max }.intersect(clip), false);
    let (columns, rows) = (centers(min.x, max.x), centers(min.y, max.y));
    if columns.0 >= columns.1 && rows.0 >= rows.1 {
        let cell = IVec2::new(nearest(min.x, max.x), nearest(min.y, max.y));
        return clear(cell, cell + 1);
    }

    let profile = Profile::new(shape, reach, |point| point);
    for y in rows.0.max(clip.min.y)..rows.1.min(clip.max.y) {
        if let Some((enter, exit)) = profile.span(f64::from(y) + 0.5) {
            let (from, to) = match centers(enter, exit) {
                (from, to) if from < to => (from, to),
                _ => (nearest(enter, exit), nearest(enter, exit) + 1),
            };
            clear(IVec2::new(from, y), IVec2::new(to, y + 1));
        }
    }

    // The rows have dealt with every centre inside the shape, which leaves the hits between two.
    let profile = Profile::new(shape, reach, |point| DVec2::new(point.y, -point.x));
    for x in columns.0.max(clip.min.x)..columns.1.min(clip.max.x) {
        if let Some((enter, exit)) = profile.span(-f64::from(x) - 0.5)
            && exit - enter < 1.
        {
            let cell = IVec2::new(x, nearest(enter, exit));
            clear(cell, cell + 1);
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
