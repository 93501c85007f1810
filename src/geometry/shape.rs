//! Reads a Rapier collider as convex parts, the way the physics sees it.

use std::sync::Arc;

use bevy::math::{DAffine2, DVec2};
use bevy::prelude::*;
use bevy_rapier2d::geometry::{Collider, get_snapped_scale};
use bevy_rapier2d::parry::shape::{Shape, TypedShape};

use super::{Aabb, Convex};
use crate::error::ObstacleError;
use crate::geometry::Layout;

/// Rapier's default for the sides of the polygon that stands in for an unevenly scaled ball.
const SUBDIVISIONS: u32 = 10;
/// Past this many cells from the grid, `f64` no longer resolves the skin.
const MAX_REACH: f64 = 1e12;
/// The half width, in cells, of the box that stands in for a half-space.
const HALF_SPACE: f64 = 1e8;
/// Rapier rounds a scale below this to zero.
const MIN_SCALE: f32 = 0.5e-4;

/// The part of a transform that Rapier uses in two dimensions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    pub translation: Vec2,
    pub angle: f32,
    pub scale: Vec2,
}

impl Pose {
    pub fn new(transform: &GlobalTransform) -> Result<Self, ObstacleError> {
        if !transform.affine().is_finite() {
            return Err(ObstacleError::InvalidPose);
        }
        if transform.affine().matrix3.determinant() == 0. {
            return Err(ObstacleError::ZeroScale);
        }
        let (scale, rotation, translation) = transform.to_scale_rotation_translation();
        Ok(Self {
            translation: translation.xy(),
            angle: rotation.to_scaled_axis().z,
            scale: scale.xy(),
        })
    }
}

/// A collider at a pose.
#[derive(Clone)]
pub struct Placed {
    pub collider: Collider,
    pub pose: Pose,
}

impl PartialEq for Placed {
    /// Editing a collider gives it a new allocation while this copy holds on to the old one.
    fn eq(&self, other: &Self) -> bool {
        self.pose == other.pose && Arc::ptr_eq(&self.collider.raw.0, &other.collider.raw.0)
    }
}

impl Placed {
    pub fn new(collider: Collider, transform: Transform) -> Result<Self, ObstacleError> {
        Pose::new(&transform.into()).map(|pose| Self { collider, pose })
    }

    /// The shape as convex parts, in grid space.
    pub fn parts(&self, layout: &Layout) -> Result<Vec<Convex>, ObstacleError> {
        let Pose {
            translation,
            angle,
            scale,
        } = self.pose;
        if !(scale.is_finite() && angle.is_finite()) {
            return Err(ObstacleError::InvalidPose);
        }
        if scale.abs().min_element() < MIN_SCALE {
            return Err(ObstacleError::ZeroScale);
        }
        let frame = DAffine2::from_scale_angle_translation(
            DVec2::splat(layout.cells(1.)),
            angle.into(),
            layout.to_grid(translation),
        );
        let read = |collider: &Collider| {
            let mut parts = Vec::new();
            decompose(&*collider.raw, frame, &mut parts).map(|()| parts)
        };
        let parts = if self.collider.scale() == get_snapped_scale(scale) {
            read(&self.collider)?
        } else {
            // Rapier applies the scale only once its schedule has run, and the last may have been NaN.
            let mut collider = self.collider.clone();
            collider.set_scale(Vec2::ONE, SUBDIVISIONS);
            // Reading the unscaled shape finds the ones that Rapier would panic on scaling.
            read(&collider)?;
            collider.set_scale(scale, SUBDIVISIONS);
            read(&collider)?
        };
        let beyond = |part: &Convex| {
            let Aabb { min, max } = part.bounds();
            min.min_element() < -MAX_REACH || max.max_element() > MAX_REACH
        };
        if parts.iter().any(beyond) {
            return Err(ObstacleError::TooLarge);
        }
        Ok(parts)
    }

    /// The radius, in world units, of the circle round the shape's origin that holds it.
    pub fn radius(mut self, layout: &Layout) -> Option<f32> {
        // Only the scale matters, so that the radius does not jitter as the shape turns.
        (self.pose.translation, self.pose.angle) = (layout.bounds.min, 0.);
        let reach = |part: &Convex| {
            let furthest = part.vertices.iter().map(|v| v.length()).fold(0., f64::max);
            furthest + part.rounding
        };
        let parts = self.parts(layout).ok()?;
        Some(layout.units(parts.iter().map(reach).fold(0., f64::max)))
    }

    /// Whether the shape has no end by design.
    pub fn is_endless(&self) -> bool {
        self.collider.raw.as_halfspace().is_some()
    }
}

fn decompose(
    shape: &dyn Shape,
    frame: DAffine2,
    parts: &mut Vec<Convex>,
) -> Result<(), ObstacleError> {
    let scale = frame.matrix2.x_axis.length();
    let mut add = |points: &[Vec2], rounding: f32| {
        if !(rounding.is_finite() && points.iter().all(|point| point.is_finite())) {
            return Err(ObstacleError::InvalidShape);
        }
        let vertices = points.iter().map(|p| frame.transform_point2(p.as_dvec2()));
        parts.push(Convex::new(vertices, f64::from(rounding.abs()) * scale));
        Ok(())
    };
    let corners = |half: Vec2| [-half, half.with_y(-half.y), half, half.with_x(-half.x)];
    match shape.as_typed_shape() {
        TypedShape::Ball(ball) => add(&[Vec2::ZERO], ball.radius),
        TypedShape::Cuboid(cuboid) => add(&corners(cuboid.half_extents), 0.),
        TypedShape::RoundCuboid(round) => add(
            &corners(round.inner_shape.half_extents),
            round.border_radius,
        ),
        TypedShape::Capsule(capsule) => {
            add(&[capsule.segment.a, capsule.segment.b], capsule.radius)
        }
        TypedShape::Segment(segment) => add(&[segment.a, segment.b], 0.),
        TypedShape::Triangle(triangle) => add(triangle.vertices(), 0.),
        TypedShape::RoundTriangle(round) => add(round.inner_shape.vertices(), round.border_radius),
        TypedShape::ConvexPolygon(polygon) => add(polygon.points(), 0.),
        TypedShape::RoundConvexPolygon(round) => {
            add(round.inner_shape.points(), round.border_radius)
        }
        TypedShape::Polyline(line) => line.segments().try_for_each(|s| add(&[s.a, s.b], 0.)),
        TypedShape::HeightField(field) => field.segments().try_for_each(|s| add(&[s.a, s.b], 0.)),
        TypedShape::TriMesh(mesh) => mesh.triangles().try_for_each(|t| add(t.vertices(), 0.)),
        TypedShape::Voxels(voxels) => {
            // Listing voxels goes through their bounds, which a mirroring scale turns inside out.
            let mirror = voxels.voxel_size().signum();
            let upright = voxels.clone().scaled(mirror);
            let square = corners(upright.voxel_size() / 2.);
            let mut filled = upright.voxels().filter(|voxel| !voxel.state.is_empty());
            filled.try_for_each(|voxel| add(&square.map(|c| (voxel.center + c) * mirror), 0.))
        }
        TypedShape::HalfSpace(half) => {
            let normal = frame.transform_vector2(half.normal.as_dvec2());
            let normal = normal.try_normalize().ok_or(ObstacleError::InvalidShape)?;
            let surface = normal * normal.dot(frame.translation);
            let (along, deep) = (normal.perp() * HALF_SPACE, normal * -HALF_SPACE);
            let deep = deep - normal * normal.dot(surface).max(0.);
            let quad = [along, along + deep, deep - along, -along];
            parts.push(Convex::new(quad.map(|corner| surface + corner), 0.));
            Ok(())
        }
        TypedShape::Compound(compound) => compound.shapes().iter().try_for_each(|(pose, part)| {
            let angle = pose.rotation.angle();
            if !(angle.is_finite() && pose.translation.is_finite()) {
                return Err(ObstacleError::InvalidShape);
            }
            let local = DAffine2::from_angle_translation(angle.into(), pose.translation.as_dvec2());
            decompose(&**part, frame * local, parts)
        }),
        TypedShape::Custom(_) => Err(ObstacleError::UnsupportedShape),
    }
}
