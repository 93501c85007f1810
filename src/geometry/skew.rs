//! A shape as it lies on a grid whose axes are stretched or slanted.

use std::any::Any;
use std::sync::Arc;

use bevy::math::{Affine3A, DAffine2, Mat2, Vec2};

use super::{Footprint, Parts, Placed, Pose};
use crate::error::ObstacleError;

/// A collider has no shear of its own, so the skew is put on its parts.
#[derive(PartialEq)]
struct Skewed {
    /// At the origin.
    placed: Placed,
    skew: Mat2,
}

impl Footprint for Skewed {
    fn pose(&self, transform: &Affine3A) -> Result<Pose, ObstacleError> {
        self.placed.shape.pose(transform)
    }

    fn trace(&self, pose: &Pose, parts: &mut Parts) -> Result<(), ObstacleError> {
        let turn = DAffine2::from_angle(self.placed.pose.angle.into());
        let frame = DAffine2::from_mat2(self.skew.as_dmat2()) * turn;
        parts.within(frame, |parts| self.placed.shape.trace(pose, parts))
    }

    fn is_same(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

impl Placed {
    /// The shape, with the whole plane put through a linear map.
    pub fn skewed(mut self, skew: Mat2) -> Self {
        if skew == Mat2::IDENTITY {
            return self;
        }
        let pose = Pose {
            translation: skew * std::mem::replace(&mut self.pose.translation, Vec2::ZERO),
            angle: 0.,
            ..self.pose
        };
        let shape = Arc::new(Skewed { placed: self, skew });
        Self { shape, pose }
    }
}
