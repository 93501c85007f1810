//! Casts many parallel, wide rays through one shape.

use bevy::math::DVec2;
use smallvec::SmallVec;

use super::Convex;

/// The outline of a shape grown by a ray's half width, in a frame where the rays run along x.
pub struct Silhouette {
    radius: f64,
    arcs: SmallVec<[DVec2; 8]>,
    sides: SmallVec<[Side; 8]>,
}

struct Side {
    bottom: DVec2,
    top: f64,
    slope: f64,
}

impl Silhouette {
    /// `frame` must be a rotation and a shift, so that it keeps the shape's winding.
    pub fn new(shape: &Convex, reach: f64, frame: impl Fn(DVec2) -> DVec2) -> Self {
        let radius = reach + shape.rounding;
        let (mut arcs, mut sides) = (SmallVec::new(), SmallVec::new());
        for (a, b) in shape.edges() {
            let (a, b) = (frame(a), frame(b));
            arcs.push(b);
            if a.y != b.y {
                let edge = b - a;
                let out = edge.perp() * (-radius / edge.length());
                let (bottom, top) = if a.y < b.y { (a, b) } else { (b, a) };
                sides.push(Side {
                    bottom: bottom + out,
                    top: top.y + out.y,
                    slope: edge.x / edge.y,
                });
            }
        }
        Self {
            radius,
            arcs,
            sides,
        }
    }

    /// Where the ray at height `y` enters and leaves.
    pub fn span(&self, y: f64) -> Option<(f64, f64)> {
        let (mut enter, mut exit) = (f64::INFINITY, f64::NEG_INFINITY);
        let mut include = |low: f64, high: f64| {
            enter = if low < enter { low } else { enter };
            exit = if high > exit { high } else { exit };
        };
        for side in &self.sides {
            if side.bottom.y <= y && y <= side.top {
                let x = side.bottom.x + (y - side.bottom.y) * side.slope;
                include(x, x);
            }
        }
        for arc in &self.arcs {
            let height = (y - arc.y).abs();
            if height < self.radius {
                let half = ((self.radius - height) * (self.radius + height)).sqrt();
                include(arc.x - half, arc.x + half);
            }
        }
        (enter <= exit).then_some((enter, exit))
    }
}
