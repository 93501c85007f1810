//! Shapes from any source, at a pose.

use std::any::Any;
use std::sync::Arc;

use bevy::math::{Affine3A, DAffine2, DMat2, DVec2, Vec2};

use super::{Aabb, Convex, Layout, Parts};
use crate::error::ObstacleError;

/// Past this many cells from the grid, `f64` no longer resolves the skin.
const MAX_REACH: f64 = 1e12;
/// A scale below this counts as zero.
const MIN_SCALE: f32 = 0.5e-4;

/// A shape that can be traced as rounded convex parts.
pub trait Footprint: Any + Send + Sync {
    /// The pose that a finite transform gives this sort of shape.
    fn pose(&self, transform: &Affine3A) -> Result<Pose, ObstacleError>;

    /// Adds the parts of the shape, stretched as the pose says. `parts` shifts and turns them.
    fn trace(&self, pose: &Pose, parts: &mut Parts) -> Result<(), ObstacleError>;

    /// Whether the other is known to be the same shape.
    fn is_same(&self, other: &dyn Any) -> bool;
}

/// A transform in the plane: a stretch, then a turn, then a shift.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    pub translation: Vec2,
    pub angle: f32,
    pub scale: Vec2,
    /// How far along x the stretch takes the tip of the y axis.
    pub shear: f32,
}

impl Pose {
    pub fn stretch(&self) -> DAffine2 {
        let (x_axis, y_axis) = (self.scale.with_y(0.), self.scale.with_x(self.shear));
        DAffine2::from_mat2(DMat2::from_cols(x_axis.into(), y_axis.into()))
    }

    /// Puts the pose at an offset and an angle from another, whose scale plays no part.
    pub fn attach(&mut self, to: Self, offset: Vec2, angle: f32) {
        self.translation = to.translation + Vec2::from_angle(to.angle).rotate(offset);
        self.angle = to.angle + angle;
    }
}

/// A shape at a pose.
#[derive(Clone)]
pub struct Placed {
    pub shape: Arc<dyn Footprint>,
    pub pose: Pose,
}

impl PartialEq for Placed {
    fn eq(&self, other: &Self) -> bool {
        self.pose == other.pose && self.shape.is_same(&*other.shape)
    }
}

impl Placed {
    pub fn new(shape: Arc<dyn Footprint>, transform: Affine3A) -> Result<Self, ObstacleError> {
        if !transform.is_finite() {
            return Err(ObstacleError::InvalidPose);
        }
        shape.pose(&transform).map(|pose| Self { shape, pose })
    }

    /// The shape as convex parts, in grid space.
    pub fn parts(&self, layout: &Layout) -> Result<Parts, ObstacleError> {
        let pose = &self.pose;
        if !(pose.stretch().is_finite() && pose.angle.is_finite() && pose.translation.is_finite()) {
            return Err(ObstacleError::InvalidPose);
        }
        if pose.scale.abs().min_element() < MIN_SCALE {
            return Err(ObstacleError::ZeroScale);
        }
        let mut parts = Parts::new(DAffine2::from_scale_angle_translation(
            DVec2::splat(layout.cells(1.)),
            pose.angle.into(),
            layout.to_grid(pose.translation),
        ));
        self.shape.trace(pose, &mut parts)?;
        let beyond = |part: &Convex| {
            let Aabb { min, max } = part.bounds();
            min.min_element() < -MAX_REACH || max.max_element() > MAX_REACH
        };
        match parts.convex.iter().any(beyond) {
            true => Err(ObstacleError::TooLarge),
            false => Ok(parts),
        }
    }

    /// The radius, in world units, of the circle round the shape's origin that holds it.
    pub fn radius(mut self, layout: &Layout) -> Option<f32> {
        // Only the stretch matters, so that the radius does not jitter as the shape turns.
        (self.pose.translation, self.pose.angle) = (layout.bounds.min, 0.);
        self.reach_from(layout.bounds.min, layout)
    }

    /// The radius of the largest circle round a point that lies within one of the shape's parts.
    pub fn depth_at(&self, point: Vec2, layout: &Layout) -> Option<f32> {
        let (at, parts) = (layout.to_grid(point), self.parts(layout).ok()?.convex);
        Some(
            layout.units(
                parts
                    .iter()
                    .map(|part| -part.separation(at).0)
                    .fold(0., f64::max),
            ),
        )
    }

    /// The radius of the circle round any point that holds the shape.
    pub fn reach_from(&self, point: Vec2, layout: &Layout) -> Option<f32> {
        let center = layout.to_grid(point);
        let reach = |part: &Convex| {
            let furthest = part
                .vertices
                .iter()
                .map(|v| v.distance(center))
                .fold(0., f64::max);
            furthest + part.rounding
        };
        let parts = self.parts(layout).ok()?.convex;
        Some(layout.units(parts.iter().map(reach).fold(0., f64::max)))
    }
}
