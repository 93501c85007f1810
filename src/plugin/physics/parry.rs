//! Reads a collider as convex parts, the way its physics sees it.
//!
//! Rapier and Avian use different versions of parry, so each backend compiles this file as a module
//! of its own, and supplies the few things that differ.

use std::any::Any;
use std::sync::Arc;

use bevy::math::{Affine3A, DAffine2, Vec2, Vec3Swizzles};

use super::parry::shape::{Shape, TypedShape};
use super::{Collider, angle_of, applied_scale, scaled_shape, trace_custom};
use crate::error::ObstacleError;
use crate::geometry::{Footprint, Parts, Pose, rectangle};

/// Both crates' default for the sides of the polygon that stands in for an unevenly scaled curve.
const SUBDIVISIONS: u32 = 10;

impl Footprint for Collider {
    fn pose(&self, transform: &Affine3A) -> Result<Pose, ObstacleError> {
        let (x, y) = (transform.x_axis.xy(), transform.y_axis.xy());
        let is_flat = transform.matrix3.determinant() == 0.;
        if is_flat && x.perp_dot(y) == 0. {
            return Err(ObstacleError::ZeroScale);
        }
        let (scale, rotation, translation) = transform.to_scale_rotation_translation();
        // With a z scale of zero the rotation is NaN, and physics makes of that what it will.
        let angle = Some(angle_of(rotation)).filter(|angle| angle.is_finite());
        Ok(Pose {
            translation: translation.xy(),
            angle: angle.unwrap_or(x.to_angle()),
            scale: scale.xy(),
            shear: 0.,
        })
    }

    fn trace(&self, pose: &Pose, parts: &mut Parts) -> Result<(), ObstacleError> {
        if applied_scale(self.scale()) == applied_scale(pose.scale) {
            return trace(&**scaled_shape(self), parts);
        }
        // Physics applies a scale only once its schedule has run, and the last may have been NaN.
        let mut collider = self.clone();
        collider.set_scale(Vec2::ONE, SUBDIVISIONS);
        // Reading the unscaled shape finds the ones that would cause a panic on being scaled.
        trace(&**scaled_shape(&collider), &mut Parts::default())?;
        collider.set_scale(pose.scale, SUBDIVISIONS);
        trace(&**scaled_shape(&collider), parts)
    }

    /// Editing a collider gives it a new allocation while this copy holds on to the old one.
    fn is_same(&self, other: &dyn Any) -> bool {
        let other = other.downcast_ref::<Self>();
        other.is_some_and(|other| Arc::ptr_eq(&scaled_shape(self).0, &scaled_shape(other).0))
    }
}

fn trace(shape: &dyn Shape, parts: &mut Parts) -> Result<(), ObstacleError> {
    let mut add = |points: &[Vec2], rounding: f32| parts.rounded(points, rounding);
    match shape.as_typed_shape() {
        TypedShape::Ball(ball) => add(&[Vec2::ZERO], ball.radius),
        TypedShape::Cuboid(cuboid) => add(&rectangle(cuboid.half_extents), 0.),
        TypedShape::RoundCuboid(round) => add(
            &rectangle(round.inner_shape.half_extents),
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
        TypedShape::Polyline(line) => parts.segments(line.segments().map(|s| [s.a, s.b])),
        TypedShape::HeightField(field) => parts.segments(field.segments().map(|s| [s.a, s.b])),
        TypedShape::TriMesh(mesh) => mesh.triangles().try_for_each(|t| add(t.vertices(), 0.)),
        TypedShape::Voxels(voxels) => {
            // Listing voxels goes through their bounds, which a mirroring scale turns inside out.
            let mirror = voxels.voxel_size().signum();
            let upright = voxels.clone().scaled(mirror);
            let filled = upright.voxels().filter(|voxel| !voxel.state.is_empty());
            let squares = filled.map(|it| (it.grid_coords.to_array().into(), it.center * mirror));
            parts.squares(upright.voxel_size() / 2., squares)
        }
        TypedShape::HalfSpace(half) => parts.half_plane(half.normal),
        TypedShape::Compound(compound) => compound.shapes().iter().try_for_each(|(pose, part)| {
            let local = DAffine2::from_angle_translation(
                pose.rotation.angle().into(),
                pose.translation.into(),
            );
            parts.within(local, |parts| trace(&**part, parts))
        }),
        TypedShape::Custom(custom) => trace_custom(custom, parts),
    }
}
