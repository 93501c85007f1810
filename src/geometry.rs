//! Plane geometry in grid space. Every shape is reduced to rounded convex polygons.

pub mod bits;
mod buckets;
mod cluster;
mod convex;
mod cover;
mod layout;
mod line;
mod parts;
mod shape;
mod silhouette;
mod skew;
mod sleeve;
pub mod tolerance;

use bevy::math::{DVec2, IRect, IVec2};

pub use buckets::{Buckets, Entry, Tiling};
pub use cluster::Cluster;
pub use convex::{Convex, Tangent};
pub use cover::{centers, cover};
pub use layout::{FAR_OUTSIDE, Layout, Spot, center};
pub use line::bresenham;
pub use parts::{Parts, rectangle};
pub use shape::{Footprint, Placed, Pose};
pub use silhouette::Silhouette;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    pub min: DVec2,
    pub max: DVec2,
}

impl Aabb {
    pub const EMPTY: Self = Self {
        min: DVec2::INFINITY,
        max: DVec2::NEG_INFINITY,
    };

    pub fn point(point: DVec2) -> Self {
        Self {
            min: point,
            max: point,
        }
    }

    /// The ground covered by the cells from `cells.min` up to but not including `cells.max`.
    pub fn of_cells(cells: IRect) -> Self {
        Self {
            min: cells.min.as_dvec2(),
            max: cells.max.as_dvec2(),
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    /// The boxes to redo when something goes from one place to another: one, if the two overlap.
    pub fn merged(before: Option<Self>, after: Option<Self>) -> impl Iterator<Item = Self> {
        let boxes = match (before, after) {
            (Some(before), Some(after)) if before.overlaps(after) => {
                [Some(before.union(after)), None]
            }
            _ => [before, after],
        };
        boxes.into_iter().flatten()
    }

    pub fn grow(self, margin: f64) -> Self {
        Self {
            min: self.min - margin,
            max: self.max + margin,
        }
    }

    pub fn shifted(self, by: DVec2) -> Self {
        Self {
            min: self.min + by,
            max: self.max + by,
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    pub fn distance(self, point: DVec2) -> f64 {
        point.distance(point.max(self.min).min(self.max))
    }

    /// The cells that the box touches, in a grid of the given size.
    pub fn cells(self, size: IVec2) -> IRect {
        IRect {
            min: self.min.as_ivec2().clamp(IVec2::ZERO, size),
            max: (self.max + 1.).as_ivec2().clamp(IVec2::ZERO, size),
        }
    }
}

/// A directed line segment. One of no length points along x.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub from: DVec2,
    pub direction: DVec2,
    pub length: f64,
}

impl Ray {
    pub fn new(from: DVec2, to: DVec2) -> Self {
        let length = from.distance(to);
        let direction = if length > 1e-12 {
            (to - from) * length.recip()
        } else {
            DVec2::X
        };
        Self {
            from,
            direction,
            length,
        }
    }

    pub fn at(&self, distance: f64) -> DVec2 {
        self.from + self.direction * distance
    }

    pub fn end(&self) -> DVec2 {
        self.at(self.length)
    }

    /// A point as its distance along the ray and its distance to the left.
    pub fn local(&self, point: DVec2) -> DVec2 {
        let offset = point - self.from;
        DVec2::new(self.direction.dot(offset), self.direction.perp_dot(offset))
    }

    pub fn bounds(&self) -> Aabb {
        Aabb::point(self.from).union(Aabb::point(self.end()))
    }
}

/// The point of the segment from `a` to `b` that is nearest to `point`.
pub fn project(point: DVec2, a: DVec2, b: DVec2) -> DVec2 {
    let edge = b - a;
    let along = (point - a).dot(edge);
    if along <= 0. {
        a
    } else if along >= edge.length_squared() {
        b
    } else {
        a + edge * (along / edge.length_squared())
    }
}

/// The length of a polyline.
pub fn length<P: Copy + Into<DVec2>>(points: &[P]) -> f64 {
    let segments = points
        .windows(2)
        .map(|ends| ends[0].into().distance(ends[1].into()));
    // An empty sum would be negative zero.
    segments.fold(0., |sum, segment| sum + segment)
}
