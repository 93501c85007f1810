//! Reads the colliders of any physics crate.

use std::sync::Arc;

use bevy::ecs::query::QueryFilter;
use bevy::ecs::system::{ReadOnlySystemParam, StaticSystemParam, SystemParam, SystemParamItem};
use bevy::prelude::*;

use super::shapes::{Controller, Listing, ShapeReader};
use crate::error::ObstacleError;
use crate::geometry::{Footprint, Layout, Placed};
use crate::plugin::hierarchy::Lineage;

/// A physics crate's components, and its rules for where a collider is.
pub trait Backend: 'static {
    type Collider: Component + Footprint + Clone;
    type Sensor: Component;
    type ColliderDisabled: Component;
    type RigidBody: Component;
    type RigidBodyDisabled: Component;
    /// What else the methods look at, and the changes to that which move a collider.
    type Extras: ReadOnlySystemParam;
    type Rescaled: QueryFilter;

    /// The scale of a collider whose global transform has the scale `global`.
    fn scale(
        extras: &SystemParamItem<Self::Extras>,
        collider: &Self::Collider,
        lineage: &Lineage,
        global: Vec2,
    ) -> Vec2;

    /// How far a collider is from the body that is `depth` above it, and how it is turned. That is
    /// not where its global transform is if the body is mirrored or unevenly scaled.
    fn offset(lineage: &Lineage, depth: usize) -> (Vec2, f32);

    fn controller(_: &SystemParamItem<Self::Extras>, _: Entity, _: &Layout) -> Option<Controller> {
        None
    }
}

#[derive(SystemParam)]
pub struct Colliders<'w, 's, B: Backend> {
    listing: Listing<'w, 's, <B as Backend>::Collider, <B as Backend>::Rescaled>,
    extras: StaticSystemParam<'w, 's, <B as Backend>::Extras>,
    flags: Query<
        'w,
        's,
        (
            Has<<B as Backend>::Sensor>,
            Has<<B as Backend>::ColliderDisabled>,
        ),
    >,
    bodies: Query<'w, 's, Has<<B as Backend>::RigidBodyDisabled>, With<<B as Backend>::RigidBody>>,
}

impl<B: Backend> Colliders<'_, '_, B> {
    /// How far above an entity its body is, and whether that is disabled.
    fn body(&self, lineage: &Lineage) -> Option<(usize, bool)> {
        (0..lineage.len())
            .find_map(|depth| Some((depth, self.bodies.get(lineage[depth].entity).ok()?)))
    }

    fn place_collider(
        &self,
        collider: &B::Collider,
        lineage: &Lineage,
    ) -> Result<Placed, ObstacleError> {
        let global = lineage.global(0).unwrap_or_default();
        let mut placed = Placed::new(Arc::new(collider.clone()), global.affine())?;
        placed.pose.scale = B::scale(&self.extras, collider, lineage, placed.pose.scale);
        if let Some((depth @ 1.., _)) = self.body(lineage)
            && let Some(body) = lineage.global(depth)
        {
            let (offset, angle) = B::offset(lineage, depth);
            placed
                .pose
                .attach(collider.pose(&body.affine())?, offset, angle);
        }
        Ok(placed)
    }
}

impl<B: Backend> ShapeReader for Colliders<'_, '_, B>
where
    Self: Sync,
{
    fn list(&self, only_changed: bool, entities: &mut Vec<Entity>) {
        self.listing.list(only_changed, entities);
    }

    fn is_changed(&self, entity: Entity) -> Option<bool> {
        Some(self.listing.get(entity)?.is_changed())
    }

    fn place(&self, lineage: &Lineage) -> Option<Result<Placed, ObstacleError>> {
        Some(self.place_collider(&*self.listing.get(lineage.entity())?, lineage))
    }

    fn is_body(&self, entity: Entity) -> bool {
        self.bodies.contains(entity)
    }

    fn controller(&self, entity: Entity, layout: &Layout) -> Option<Controller> {
        B::controller(&self.extras, entity, layout)
    }

    fn is_sensor(&self, entity: Entity) -> bool {
        self.flags.get(entity).is_ok_and(|(is_sensor, _)| is_sensor)
    }

    fn is_disabled(&self, lineage: &Lineage) -> bool {
        self.flags
            .get(lineage.entity())
            .is_ok_and(|(_, is_disabled)| is_disabled)
            || self
                .body(lineage)
                .is_some_and(|(_, is_disabled)| is_disabled)
    }
}
