//! Where the cells lie in the world.
//!
//! Everything behind the public API works in *grid space*: `f64` coordinates in which a cell is
//! one unit wide and the bounds' minimum corner is the origin.

use bevy::math::{DVec2, IVec2, Rect, Vec2};

use super::tolerance::Margins;
use crate::error::{GridError, MAX_CELLS, MAX_SIDE};

/// A point further than this many cells outside is treated as if it were this far.
pub const FAR_OUTSIDE: f64 = 1e6;
/// The most cells between the world's origin and the bounds. `f32` steps are an eighth of a cell here.
const MAX_OFFSET: f64 = (1 << 20) as f64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub bounds: Rect,
    pub cell_size: f32,
    /// Columns and rows. The last of each may stick out of the bounds.
    pub size: IVec2,
    /// The columns and rows whose centres are within the bounds.
    pub usable: IVec2,
    /// The bounds' maximum corner, in grid space.
    pub extent: DVec2,
    pub margins: Margins,
}

/// A finite point, as it was given and in grid space.
#[derive(Clone, Copy, PartialEq)]
pub struct Spot {
    pub exact: Vec2,
    pub at: DVec2,
}

impl Layout {
    pub fn new(bounds: Rect, cell_size: f32) -> Result<Self, GridError> {
        if !(cell_size > 0. && cell_size.is_finite()) {
            return Err(GridError::InvalidCellSize(cell_size));
        }
        if !bounds.min.is_finite() || !bounds.max.is_finite() || bounds.is_empty() {
            return Err(GridError::InvalidBounds(bounds));
        }
        let cell = f64::from(cell_size);
        let extent = (bounds.max.as_dvec2() - bounds.min.as_dvec2()) / cell;
        let offset = f64::from(bounds.min.abs().max(bounds.max.abs()).max_element()) / cell;
        let rounding = offset * f64::from(f32::EPSILON);
        // Bounds meant as a whole number of cells must not gain a column from rounding.
        let size = (extent - (2. * rounding).min(0.25)).ceil();
        if size.max_element() > f64::from(MAX_SIDE) || size.x * size.y > f64::from(MAX_CELLS) {
            let (columns, rows) = (size.x as u64, size.y as u64);
            return Err(GridError::TooManyCells { columns, rows });
        }
        if extent.min_element() < 0.5 {
            return Err(GridError::CellTooLarge(cell_size));
        }
        if offset > MAX_OFFSET {
            return Err(GridError::TooFarFromOrigin(cell_size));
        }
        Ok(Self {
            bounds,
            cell_size,
            size: size.as_ivec2(),
            usable: (extent + 0.5).min(size).as_ivec2(),
            extent,
            margins: Margins::new(rounding),
        })
    }

    pub fn to_grid(self, point: Vec2) -> DVec2 {
        (point.as_dvec2() - self.bounds.min.as_dvec2()) / f64::from(self.cell_size)
    }

    /// A point in grid space, brought in to a distance at which arithmetic still works. `None` if
    /// it is not finite.
    pub fn locate(&self, exact: Vec2) -> Option<Spot> {
        let located = self.to_grid(exact);
        let inside = located.max(DVec2::ZERO).min(self.extent);
        let at = match located == inside {
            true => located,
            false => inside + (located - inside).clamp_length_max(FAR_OUTSIDE),
        };
        exact.is_finite().then_some(Spot { exact, at })
    }

    pub fn to_world(self, point: DVec2) -> Vec2 {
        (point * f64::from(self.cell_size) + self.bounds.min.as_dvec2()).as_vec2()
    }

    /// The same for a point within the bounds, which rounding must not take outside.
    pub fn to_world_within(self, point: DVec2) -> Vec2 {
        self.to_world(point).clamp(self.bounds.min, self.bounds.max)
    }

    /// A world length, in cells.
    pub fn cells(&self, length: f32) -> f64 {
        f64::from(length) / f64::from(self.cell_size)
    }

    /// A length in cells, in world units.
    pub fn units(&self, cells: f64) -> f32 {
        (cells * f64::from(self.cell_size)) as f32
    }

    pub fn contains(&self, point: DVec2) -> bool {
        point.cmpge(DVec2::ZERO).all() && point.cmple(self.extent).all()
    }

    /// Cells go on outside the bounds for this.
    pub fn are_in_one_cell(&self, a: Vec2, b: Vec2) -> bool {
        // `floor` is a slow call, and the offset makes cutting off the fraction do the same.
        let cell = |point: Vec2| (self.to_grid(point) + FAR_OUTSIDE).as_i64vec2();
        cell(a) == cell(b)
    }

    pub fn has_cell(&self, cell: IVec2) -> bool {
        cell.cmpge(IVec2::ZERO).all() && cell.cmplt(self.size).all()
    }

    /// The cell that holds a grid-space point, or `None` outside the bounds.
    pub fn cell_within(&self, point: DVec2) -> Option<IVec2> {
        self.contains(point).then(|| self.cell_at(point))
    }

    /// The cell that holds a grid-space point, or the nearest one.
    pub fn cell_at(&self, point: DVec2) -> IVec2 {
        point.as_ivec2().clamp(IVec2::ZERO, self.size - 1)
    }
}

/// The centre of a cell, in grid space.
pub fn center(cell: IVec2) -> DVec2 {
    cell.as_dvec2() + 0.5
}
