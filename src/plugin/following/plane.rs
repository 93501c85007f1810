//! How the grid that a follower is on lies in the space of its `Transform`, and in the world.

use bevy::math::{Affine2, Affine3A, Vec3A};
use bevy::prelude::*;

use crate::plugin::grids::GridId;

#[derive(Clone, Copy, Debug, Default)]
pub struct Plane {
    pub grid: GridId,
    /// From the two axes of the `Transform` that are walked along to the grid.
    pub parent: Affine2,
    /// Whether the second of those is z.
    pub is_xz: bool,
    /// From the grid to the two axes of the world that it lies along.
    pub world: Affine2,
}

/// The two coordinates that are walked along.
fn flat(point: Vec3A, is_xz: bool) -> Vec2 {
    if is_xz { point.xz() } else { point.xy() }
}

impl Plane {
    /// `frame` leads from the grid to the world, and `parent` from the space of a transform to the grid.
    pub fn new((grid, frame): (GridId, Affine3A), parent: Affine3A, at: Vec3) -> Self {
        let area = |axis: Vec3A| parent.x_axis.xy().perp_dot(axis.xy()).abs();
        let is_xz = grid != GridId::Main && area(parent.z_axis) > area(parent.y_axis);
        let (second, height) = if is_xz {
            (parent.z_axis, Vec3::Y)
        } else {
            (parent.y_axis, Vec3::Z)
        };
        let Affine3A {
            matrix3: axes,
            translation,
        } = frame;
        let is_ground = axes.z_axis.y.abs() > axes.z_axis.z.abs();
        let [x, y, origin] = [axes.x_axis, axes.y_axis, translation].map(|it| flat(it, is_ground));
        Self {
            grid,
            parent: Affine2::from_cols(
                parent.x_axis.xy(),
                second.xy(),
                parent.transform_point3(at * height).xy(),
            ),
            is_xz,
            world: Affine2::from_cols(x, y, origin),
        }
    }

    /// Where on the grid a transform is.
    pub fn locate(&self, transform: &Transform) -> Vec2 {
        self.parent
            .transform_point2(flat(transform.translation.into(), self.is_xz))
    }

    /// Puts a transform on a point of the grid, if that can be done.
    pub fn place(&self, transform: &mut Transform, point: Vec2) -> bool {
        let (local, old) = (
            self.parent.inverse().transform_point2(point),
            transform.translation,
        );
        if local.is_finite() {
            transform.translation = if self.is_xz {
                vec3(local.x, old.y, local.y)
            } else {
                local.extend(old.z)
            };
        }
        local.is_finite()
    }

    /// The angle that would turn one of an entity's own axes to a heading on the grid. On the ground, that axis's y is its z.
    pub fn angle(&self, rotation: Quat, axis: Dir2, heading: Vec2) -> f32 {
        let axis = if self.is_xz {
            vec3(axis.x, 0., axis.y)
        } else {
            axis.extend(0.)
        };
        let (axis, heading) = (
            flat((rotation * axis).into(), self.is_xz),
            self.parent.matrix2.inverse() * heading,
        );
        axis.perp_dot(heading).atan2(axis.dot(heading))
    }

    pub fn rotation(&self, angle: f32) -> Quat {
        if self.is_xz {
            Quat::from_rotation_y(-angle)
        } else {
            Quat::from_rotation_z(angle)
        }
    }
}
