//! Reduces shapes to rounded convex parts. A curve that has to become a polygon lies within it.

use std::f64::consts::{PI, TAU};

use bevy::math::{DAffine2, DVec2, IVec2, Vec2};
use earcut::Earcut;

use super::Convex;
use super::sleeve::Sleeve;
use super::tolerance::SLEEVE;
use crate::error::ObstacleError;

/// The half width, in cells, of the box that stands in for a half-plane.
const HALF_PLANE: f64 = 1e8;
/// How far, in cells, the polygon round an oval may stand off from it, as far as its sides allow.
const OVAL_ERROR: f64 = 0.02;
const OVAL_SIDES: (f64, f64) = (16., 512.);

/// The parts of a shape, in grid space.
#[derive(Default)]
pub struct Parts {
    pub convex: Vec<Convex>,
    /// Whether the shape has no end by design.
    pub is_endless: bool,
    /// From the space that shapes are given in to grid space.
    frame: DAffine2,
}

/// The corners of a rectangle round the origin.
pub fn rectangle(half: Vec2) -> [Vec2; 4] {
    [-half, half.with_y(-half.y), half, half.with_x(-half.x)]
}

fn check(points: &[Vec2], radius: f32) -> Result<(), ObstacleError> {
    let is_finite = radius.is_finite() && points.iter().all(|point| point.is_finite());
    is_finite.then_some(()).ok_or(ObstacleError::InvalidShape)
}

impl Parts {
    pub fn new(frame: DAffine2) -> Self {
        Self {
            frame,
            ..Self::default()
        }
    }

    /// Adds shapes that are given in a space of their own.
    pub fn within(
        &mut self,
        local: DAffine2,
        add: impl FnOnce(&mut Self) -> Result<(), ObstacleError>,
    ) -> Result<(), ObstacleError> {
        if !local.is_finite() {
            return Err(ObstacleError::InvalidShape);
        }
        let outer = self.frame;
        self.frame = outer * local;
        let outcome = add(self);
        self.frame = outer;
        outcome
    }

    fn push(&mut self, vertices: impl Iterator<Item = DVec2>, rounding: f64) {
        let vertices = vertices.map(|vertex| self.frame.transform_point2(vertex));
        self.convex.push(Convex::new(vertices, rounding));
    }

    /// Adds all within `rounding` of a convex polygon.
    pub fn rounded(&mut self, points: &[Vec2], rounding: f32) -> Result<(), ObstacleError> {
        check(points, rounding)?;
        let (points, radius) = (
            points.iter().map(|point| point.as_dvec2()),
            f64::from(rounding.abs()),
        );
        let [x, y] = [self.frame.matrix2.x_axis, self.frame.matrix2.y_axis];
        if radius == 0. || x.perp().distance(y).min(x.perp().distance(-y)) < 1e-6 * x.length() {
            self.push(points, radius * x.length());
            return Ok(());
        }
        // The frame makes ovals of circles.
        let widest = radius * x.length().hypot(y.length());
        let sides = (PI * (widest / (2. * OVAL_ERROR)).sqrt()).clamp(OVAL_SIDES.0, OVAL_SIDES.1);
        // With a multiple of four sides, the polygon touches the oval at the ends of both axes.
        let sides = (sides as u32).next_multiple_of(4);
        let step = TAU / f64::from(sides);
        let corners = (0..sides).map(|index| DVec2::from_angle((f64::from(index) + 0.5) * step));
        let oval = Convex::new(corners.map(|way| way * (radius / (step / 2.).cos())), 0.);
        self.push(Convex::new(points, 0.).swept_by(&oval).into_iter(), 0.);
        Ok(())
    }

    /// Adds a capsule that lies along y. One of no length is a disc.
    pub fn capsule(&mut self, half_length: f32, radius: f32) -> Result<(), ObstacleError> {
        let tip = Vec2::new(0., half_length.abs());
        self.rounded(&[-tip, tip], radius)
    }

    pub fn ellipse(&mut self, half_size: Vec2) -> Result<(), ObstacleError> {
        self.within(DAffine2::from_scale(half_size.into()), |parts| {
            parts.capsule(0., 1.)
        })
    }

    /// Adds the lines from each point to the next, or the one point.
    pub fn polyline(&mut self, points: &[Vec2]) -> Result<(), ObstacleError> {
        match points {
            [_] => self.rounded(points, 0.),
            _ => self.segments(points.windows(2).map(|ends| [ends[0], ends[1]])),
        }
    }

    /// Adds lines. Short ones that carry on from each other almost straight become one, which is a hair thicker.
    pub fn segments(
        &mut self,
        segments: impl Iterator<Item = [Vec2; 2]>,
    ) -> Result<(), ObstacleError> {
        let cells = self
            .frame
            .matrix2
            .x_axis
            .length()
            .hypot(self.frame.matrix2.y_axis.length());
        let mut sleeve = None::<Sleeve>;
        for ends in segments {
            check(&ends, 0.)?;
            let [from, to] = ends.map(|end| end.as_dvec2());
            let is_short = from.distance_squared(to) * cells * cells < 1.;
            if !(is_short && sleeve.as_mut().is_some_and(|it| it.extend(from, to))) {
                let done = sleeve.replace(Sleeve::new(from, to, SLEEVE / cells));
                done.into_iter().for_each(|done| self.push_sleeve(done));
            }
        }
        sleeve.into_iter().for_each(|done| self.push_sleeve(done));
        Ok(())
    }

    fn push_sleeve(&mut self, sleeve: Sleeve) {
        self.push(
            sleeve.ends.into_iter(),
            if sleeve.is_exact { 0. } else { SLEEVE },
        );
    }

    /// Adds squares of one size, given their centres and their places in a lattice. Those that come in a row become one.
    pub fn squares(
        &mut self,
        half: Vec2,
        squares: impl Iterator<Item = (IVec2, Vec2)>,
    ) -> Result<(), ObstacleError> {
        let mut squares = squares.peekable();
        while let Some((mut place, first)) = squares.next() {
            let step = squares
                .peek()
                .map(|next| next.0 - place)
                .filter(|step| step.abs().element_sum() == 1);
            let mut last = first;
            while let Some(next) = squares.next_if(|next| Some(next.0 - place) == step) {
                (place, last) = next;
            }
            let (min, max) = (first.min(last) - half, first.max(last) + half);
            self.rounded(&[min, min.with_x(max.x), max, min.with_y(max.y)], 0.)?;
        }
        Ok(())
    }

    /// Adds the inside of a polygon that may be concave, and may be wound either way.
    pub fn polygon(&mut self, points: &[Vec2]) -> Result<(), ObstacleError> {
        check(points, 0.)?;
        let corners: Vec<DVec2> = points.iter().map(|point| point.as_dvec2()).collect();
        if is_convex(&corners) {
            return self.rounded(points, 0.);
        }
        let flat = || corners.iter().map(DVec2::to_array);
        let mut indices: Vec<u32> = Vec::new();
        Earcut::new().earcut(flat(), &[], &mut indices);
        if earcut::deviation(flat(), &[], &indices) > 1e-6 {
            return Err(ObstacleError::SelfCrossing);
        }
        for triangle in indices.chunks_exact(3) {
            self.push(triangle.iter().map(|&index| corners[index as usize]), 0.);
        }
        // Triangles leave out whatever has no area, as a spike has.
        let mut is_used = vec![false; points.len()];
        (indices.iter()).for_each(|&index| is_used[index as usize] = true);
        for (from, to) in (0..points.len()).map(|index| (index, (index + 1) % points.len())) {
            if !(is_used[from] && is_used[to]) {
                self.rounded(&[points[from], points[to]], 0.)?;
            }
        }
        Ok(())
    }

    /// Adds all that lies behind the line through the origin that has this normal.
    pub fn half_plane(&mut self, normal: Vec2) -> Result<(), ObstacleError> {
        let along = self.frame.transform_vector2(normal.perp().into());
        let along = along.try_normalize().ok_or(ObstacleError::InvalidShape)?;
        let normal = -along.perp() * self.frame.matrix2.determinant().signum();
        let surface = normal * normal.dot(self.frame.translation);
        let deep = normal * -(HALF_PLANE + normal.dot(surface).max(0.));
        let along = along * HALF_PLANE;
        let quad = [along, along + deep, deep - along, -along];
        (self.convex).push(Convex::new(quad.map(|corner| surface + corner), 0.));
        self.is_endless = true;
        Ok(())
    }
}

/// Whether a polygon turns the same way at every corner, and goes round once.
fn is_convex(corners: &[DVec2]) -> bool {
    let edge = |index: usize| corners[(index + 1) % corners.len()] - corners[index % corners.len()];
    let turns = || (0..corners.len()).map(|index| (edge(index), edge(index + 1)));
    let all_turn = |side: f64| turns().all(|(a, b)| a.perp_dot(b) * side > 0.);
    let whole_turn = || turns().map(|(a, b)| a.angle_to(b).abs()).sum::<f64>();
    corners.len() > 2 && (all_turn(1.) || all_turn(-1.)) && whole_turn() < 1.5 * TAU
}
