//! Where the cells lie in the world.
//!
//! Everything behind the public API works in *grid space*: `f64` coordinates in which a cell is
//! one unit wide and the bounds' minimum corner is the origin.

use bevy::math::{DVec2, IVec2, Rect, Vec2};

use super::tolerance::{HAIR, Margins};
use super::{Aabb, Convex, Ray};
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
    /// The minimum corner before any scrolling, and the cells that it has scrolled by since.
    home: Vec2,
    pub scrolled: IVec2,
    /// The minimum corner now. `bounds` has it rounded.
    origin: DVec2,
    /// Whether the bounds are only a window on ground that goes on.
    pub is_endless: bool,
}

/// A finite point, as it was given and in grid space.
#[derive(Clone, Copy)]
pub struct Spot {
    pub exact: Vec2,
    pub at: DVec2,
}

/// Grid space moves as a grid scrolls.
impl PartialEq for Spot {
    fn eq(&self, other: &Self) -> bool {
        self.exact == other.exact
    }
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
            home: bounds.min,
            scrolled: IVec2::ZERO,
            origin: bounds.min.as_dvec2(),
            is_endless: false,
        })
    }

    /// The same cells, with the bounds moved along them.
    pub fn scroll(mut self, by: IVec2) -> Result<Self, GridError> {
        let cell = f64::from(self.cell_size);
        self.scrolled = self.scrolled.saturating_add(by);
        self.origin = self.home.as_dvec2() + self.scrolled.as_dvec2() * cell;
        self.bounds = Rect {
            min: self.to_world(DVec2::ZERO),
            max: self.to_world(self.extent),
        };
        let offset = (self.origin / cell)
            .abs()
            .max((self.origin / cell + self.extent).abs());
        if offset.max_element() > MAX_OFFSET {
            return Err(GridError::TooFarFromOrigin(self.cell_size));
        }
        // Every layer is drawn afresh when the margins change, so they grow in a few large steps.
        let rounding = offset.max_element() * f64::from(f32::EPSILON);
        if rounding > self.margins.path {
            self.margins =
                Margins::new(2. * rounding.min(MAX_OFFSET * f64::from(f32::EPSILON) / 2.));
        }
        Ok(self)
    }

    /// How far this has scrolled from another layout, if they have the same cells.
    pub fn scrolled_from(&self, other: &Self) -> Option<IVec2> {
        let cells = |it: &Self| (it.home, it.cell_size, it.extent);
        (cells(self) == cells(other)).then(|| self.scrolled - other.scrolled)
    }

    pub fn area(&self) -> Aabb {
        Aabb {
            min: DVec2::ZERO,
            max: self.extent,
        }
    }

    /// The part of a segment that is within the bounds.
    pub fn clip(&self, from: DVec2, to: DVec2) -> Option<[DVec2; 2]> {
        if self.contains(from) && self.contains(to) {
            return Some([from, to]);
        }
        let ray = Ray::new(from, to);
        let (enter, exit) = Convex::rectangle(self.area()).span(&ray, HAIR)?;
        let ends = [enter.max(0.), exit.min(ray.length)];
        (ends[0] <= ends[1]).then(|| ends.map(|it| ray.at(it).clamp(DVec2::ZERO, self.extent)))
    }

    /// A point of grid space, which is within the bounds.
    pub fn spot(&self, at: DVec2) -> Spot {
        let exact = self.to_world_within(at);
        Spot { exact, at }
    }

    pub fn to_grid(self, point: Vec2) -> DVec2 {
        (point.as_dvec2() - self.origin) / f64::from(self.cell_size)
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
        (point * f64::from(self.cell_size) + self.origin).as_vec2()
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

    /// Whether a point is more than a cell past the edge, if there is one.
    pub fn is_off_the_edge(&self, point: DVec2) -> bool {
        !self.is_endless && self.area().distance(point) > 1.
    }

    /// Whether any of some world points is outside the bounds of a map that has no edge.
    pub fn is_left_by(&self, points: &[Vec2]) -> bool {
        self.is_endless && !points.iter().all(|&it| self.bounds.contains(it))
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
