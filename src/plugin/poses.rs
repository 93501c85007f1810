//! Where entities and their colliders are.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::transform::helper::TransformHelper;
use bevy_rapier2d::geometry::{Collider, ColliderScale};

use crate::error::ObstacleError;
use crate::geometry::{Placed, Pose};
use crate::plugin::grid::NavGrid;

/// A collider as Rapier places it under a global transform.
pub fn place(
    collider: &Collider,
    scale: Option<&ColliderScale>,
    transform: &GlobalTransform,
) -> Result<Placed, ObstacleError> {
    let mut pose = Pose::new(transform)?;
    pose.scale = match scale {
        Some(ColliderScale::Absolute(scale)) => *scale,
        Some(ColliderScale::Relative(scale)) => *scale * pose.scale,
        None => pose.scale,
    };
    let collider = collider.clone();
    Ok(Placed { collider, pose })
}

/// Puts a collider at an offset from the body above it, as Rapier does. That is not where its global
/// transform is if the body is mirrored or unevenly scaled, or has a scaled parent.
pub fn attach(
    mut placed: Placed,
    body: &GlobalTransform,
    offset: Transform,
) -> Result<Placed, ObstacleError> {
    let body = Pose::new(body)?;
    let turned = Vec2::from_angle(body.angle).rotate(offset.translation.xy());
    placed.pose.translation = body.translation + turned;
    placed.pose.angle = body.angle + offset.rotation.to_scaled_axis().z;
    Ok(placed)
}

/// Reads poses from `Transform`s, so that they are current in any schedule.
#[derive(SystemParam)]
pub struct Poses<'w, 's> {
    helper: TransformHelper<'w, 's>,
    entities: Query<
        'w,
        's,
        (
            &'static GlobalTransform,
            Option<&'static Collider>,
            Option<&'static ColliderScale>,
        ),
    >,
}

impl Poses<'_, '_> {
    pub fn contains(&self, entity: Entity) -> bool {
        self.entities.contains(entity)
    }

    pub fn transform(&self, entity: Entity) -> Option<GlobalTransform> {
        let (propagated, ..) = self.entities.get(entity).ok()?;
        Some(
            self.helper
                .compute_global_transform(entity)
                .unwrap_or(*propagated),
        )
    }

    /// The radius of the circle round the entity's origin that holds its own collider.
    pub fn radius(&self, entity: Entity, grid: &NavGrid) -> Option<f32> {
        (self.collider(entity, &self.transform(entity)?)?).radius(grid.layout())
    }

    /// The entity's own collider, if it has one that is valid.
    pub fn collider(&self, entity: Entity, transform: &GlobalTransform) -> Option<Placed> {
        let (_, collider, scale) = self.entities.get(entity).ok()?;
        place(collider?, scale, transform).ok()
    }
}
