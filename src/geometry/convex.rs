//! The one shape that all obstacles are made of.

use bevy::math::DVec2;
use smallvec::SmallVec;

use super::{Aabb, Ray, Silhouette, project};

/// All points within `rounding` of a convex polygon. One vertex makes a disc and two a capsule.
#[derive(Clone, Debug, PartialEq)]
pub struct Convex {
    /// Counter-clockwise, and never empty.
    pub vertices: SmallVec<[DVec2; 4]>,
    pub rounding: f64,
}

/// A line from a point that grazes a shape.
#[derive(Clone, Copy, Debug)]
pub struct Tangent {
    /// From the point to where the line touches.
    pub ray: Ray,
    /// The centre of the arc that it touches.
    pub pivot: DVec2,
    /// The radius of that arc.
    pub radius: f64,
}

impl Tangent {
    /// The line from `from` that passes a circle on the left if `side` is 1, or the right if -1.
    pub fn new(from: DVec2, pivot: DVec2, radius: f64, side: f64) -> Self {
        let offset = pivot - from;
        let squared = offset.length_squared();
        let (length, direction) = if squared > radius * radius {
            let length = (squared - radius * radius).sqrt();
            let turned = offset * length + offset.perp() * (side * radius);
            (length, turned / squared)
        } else {
            (0., offset.perp().normalize_or_zero() * side)
        };
        let ray = Ray {
            from,
            direction,
            length,
        };
        Self { ray, pivot, radius }
    }
}

impl Convex {
    /// Takes vertices in either winding.
    pub fn new(vertices: impl IntoIterator<Item = DVec2>, rounding: f64) -> Self {
        let mut vertices: SmallVec<[DVec2; 4]> = vertices.into_iter().collect();
        vertices.dedup();
        if vertices.len() > 1 && vertices.first() == vertices.last() {
            vertices.pop();
        }
        let fan = vertices.windows(2).skip(1);
        let area: f64 = fan
            .map(|edge| (edge[0] - vertices[0]).perp_dot(edge[1] - vertices[0]))
            .sum();
        if area < 0. {
            vertices.reverse();
        }
        Self { vertices, rounding }
    }

    pub fn rectangle(Aabb { min, max }: Aabb) -> Self {
        let corners = [min, min.with_x(max.x), max, min.with_y(max.y)];
        Self {
            vertices: SmallVec::from_buf(corners),
            rounding: 0.,
        }
    }

    /// The corners of the ground that this polygon covers as it is moved over all of another.
    pub fn swept_by(&self, other: &Self) -> Vec<DVec2> {
        let lowest = |it: &Self| {
            it.vertices
                .iter()
                .copied()
                .min_by(|a, b| (a.y + 0.).total_cmp(&(b.y + 0.)).then(a.x.total_cmp(&b.x)))
        };
        let mut edges = Vec::from_iter(
            self.edges()
                .chain(other.edges())
                .map(|(from, to)| to - from),
        );
        edges.retain(|&edge| edge != DVec2::ZERO);
        let angle = |edge: &DVec2| (*edge + 0.).to_angle().rem_euclid(std::f64::consts::TAU);
        edges.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
        let first = lowest(self).unwrap_or_default() + lowest(other).unwrap_or_default();
        let corners = edges
            .into_iter()
            .scan(first, |at, edge| Some(std::mem::replace(at, *at + edge)));
        corners.collect()
    }

    pub fn shift(&mut self, by: DVec2) {
        self.vertices.iter_mut().for_each(|vertex| *vertex += by);
    }

    pub fn bounds(&self) -> Aabb {
        let points = self.vertices.iter().map(|&vertex| Aabb::point(vertex));
        points.fold(Aabb::EMPTY, Aabb::union).grow(self.rounding)
    }

    pub fn edges(&self) -> impl Iterator<Item = (DVec2, DVec2)> {
        let last = self.vertices[self.vertices.len() - 1];
        self.vertices
            .iter()
            .scan(last, |from, &to| Some((std::mem::replace(from, to), to)))
    }

    /// How far `point` is from the outline (negative inside), and the direction that leads away.
    pub fn separation(&self, point: DVec2) -> (f64, DVec2) {
        let mut inside = self.vertices.len() > 2;
        let mut nearest = (f64::INFINITY, DVec2::ZERO, DVec2::ZERO);
        for (a, b) in self.edges() {
            inside &= (b - a).perp_dot(point - a) > 0.;
            let offset = point - project(point, a, b);
            if offset.length_squared() < nearest.0 {
                nearest = (offset.length_squared(), offset, b - a);
            }
        }
        let (squared, offset, edge) = nearest;
        let distance = if inside {
            -squared.sqrt()
        } else {
            squared.sqrt()
        };
        let away = if distance > 1e-9 {
            offset / distance
        } else {
            (-edge.perp()).normalize_or(DVec2::X)
        };
        (distance - self.rounding, away)
    }

    pub fn distance(&self, point: DVec2) -> f64 {
        self.separation(point).0
    }

    /// Whether any point of the ray is nearer than `reach`.
    pub fn hits(&self, ray: &Ray, reach: f64) -> bool {
        let reach = reach + self.rounding;
        let (mut min, mut max) = (DVec2::INFINITY, DVec2::NEG_INFINITY);
        for &vertex in &self.vertices {
            let local = ray.local(vertex);
            min = DVec2::select(local.cmplt(min), local, min);
            max = DVec2::select(local.cmpgt(max), local, max);
        }
        if min.y >= reach || max.y <= -reach || min.x >= ray.length + reach || max.x <= -reach {
            return false;
        }
        (min.x >= 0. && max.x <= ray.length) || self.hits_near_ends(ray, reach)
    }

    /// The full test, for a polygon that straddles an end of the ray.
    fn hits_near_ends(&self, ray: &Ray, reach: f64) -> bool {
        let end = DVec2::new(ray.length, 0.);
        let near = |a: DVec2, b: DVec2| a.distance_squared(b) < reach * reach;
        let (mut enter, mut exit) = (f64::INFINITY, f64::NEG_INFINITY);
        for (a, b) in self.edges() {
            let (a, b) = (ray.local(a), ray.local(b));
            if a.y.min(b.y) >= reach || a.y.max(b.y) <= -reach {
                continue;
            }
            if near(b, DVec2::new(b.x.max(0.).min(ray.length), 0.))
                || near(DVec2::ZERO, project(DVec2::ZERO, a, b))
                || near(end, project(end, a, b))
            {
                return true;
            }
            if (a.y > 0.) != (b.y > 0.) {
                let crossing = a.x + (b.x - a.x) * (a.y / (a.y - b.y));
                (enter, exit) = (enter.min(crossing), exit.max(crossing));
            }
        }
        enter <= ray.length && exit >= 0.
    }

    /// The distances at which the ray's endless line comes within `reach`, and leaves again.
    pub fn span(&self, ray: &Ray, reach: f64) -> Option<(f64, f64)> {
        Silhouette::new(self, reach, |vertex| ray.local(vertex)).span(0.)
    }

    /// Turns a ray that hits the shape until it passes at `reach`: to the left if `side` is 1, to
    /// the right if it is -1.
    pub fn tangent(&self, ray: &Ray, side: f64, reach: f64) -> Option<Tangent> {
        let radius = reach + self.rounding;
        let mut widest: Option<Tangent> = None;
        let mut least_cosine = f64::INFINITY;
        for &pivot in &self.vertices {
            if ray.local(pivot).y * side <= -radius {
                continue;
            }
            let tangent = Tangent::new(ray.from, pivot, radius, side);
            let turned = tangent.ray.direction;
            let cosine = ray.direction.dot(turned);
            if cosine < least_cosine && ray.direction.perp_dot(turned) * side > 0. {
                (widest, least_cosine) = (Some(tangent), cosine);
            }
        }
        widest
    }
}
