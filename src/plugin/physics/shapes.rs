//! The shapes of entities, from every source that is compiled in.

use std::ops::Deref;
use std::sync::Arc;

use bevy::ecs::query::QueryFilter;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::NavShape;
use crate::error::ObstacleError;
use crate::geometry::{Footprint, Layout, Placed};
use crate::plugin::grids::CostArea;
use crate::plugin::hierarchy::Lineage;
use crate::plugin::requests::Asker;

/// A shape that a [`NavGrid`](crate::NavGrid) can read: a [`NavShape`], a `Collider` of an enabled
/// physics crate, or anything that dereferences to one. `Marker` is always inferred.
pub trait AsShape<Marker> {
    #[doc(hidden)]
    fn place(&self, transform: Transform) -> Result<Placed, ObstacleError>;
}

impl<T: Footprint + Clone> AsShape<()> for T {
    fn place(&self, transform: Transform) -> Result<Placed, ObstacleError> {
        Placed::new(Arc::new(self.clone()), transform.compute_affine())
    }
}

impl<T: Deref<Target: AsShape<M>>, M> AsShape<(M,)> for T {
    fn place(&self, transform: Transform) -> Result<Placed, ObstacleError> {
        (**self).place(transform)
    }
}

/// The room that a character controller needs.
#[derive(Clone, Copy)]
pub struct Controller {
    /// That of a shape which it has in place of its entity's.
    pub radius: Option<f32>,
    /// The gap that it keeps from all else: so far, plus so many times its radius.
    pub gap: f32,
    pub relative_gap: f32,
}

/// Reads one sort of shape from entities.
pub trait ShapeReader: Sync {
    /// Lists the entities that have a shape: all, or those whose shape or pose may have changed.
    fn list(&self, only_changed: bool, entities: &mut Vec<Entity>);

    /// Whether the entity's shape has changed since the system last ran. `None` if it has none.
    fn is_changed(&self, entity: Entity) -> Option<bool>;

    /// The entity's shape, where physics has it.
    fn place(&self, lineage: &Lineage) -> Option<Result<Placed, ObstacleError>>;

    fn is_sensor(&self, _: Entity) -> bool {
        false
    }

    fn is_body(&self, _: Entity) -> bool {
        false
    }

    fn controller(&self, _: Entity, _: &Layout) -> Option<Controller> {
        None
    }

    /// Whether the entity's collider, or the body that it belongs to, is turned off.
    fn is_disabled(&self, _: &Lineage) -> bool {
        false
    }
}

/// The entities with a shape `S` that may have moved or changed. `Also` is any other change that counts.
/// A shape with no transform follows its body, and so is looked at in every frame.
#[derive(SystemParam)]
pub struct Listing<'w, 's, S: Component, Also: QueryFilter + 'static = Changed<S>> {
    all: Query<'w, 's, (Entity, Ref<'static, S>)>,
    changed: Query<
        'w,
        's,
        Entity,
        (
            With<S>,
            Or<(Without<Asker>, With<CostArea>)>,
            Or<(
                Changed<S>,
                Changed<GlobalTransform>,
                Without<GlobalTransform>,
                Also,
            )>,
        ),
    >,
}

impl<S: Component, Also: QueryFilter> Listing<'_, '_, S, Also> {
    pub fn list(&self, only_changed: bool, entities: &mut Vec<Entity>) {
        match only_changed {
            true => entities.extend(&self.changed),
            false => entities.extend(self.all.iter().map(|(entity, _)| entity)),
        }
    }

    pub fn get(&self, entity: Entity) -> Option<Ref<'_, S>> {
        self.all.get(entity).ok().map(|(_, shape)| shape)
    }
}

/// The shapes of entities. A [`NavShape`] stands in for a collider on the same entity.
#[derive(SystemParam)]
pub struct EntityShapes<'w, 's> {
    own: super::nav_shape::NavShapes<'w, 's>,
    #[cfg(feature = "rapier")]
    rapier: super::colliders::Colliders<'w, 's, super::rapier::Rapier>,
    #[cfg(feature = "avian")]
    avian: super::colliders::Colliders<'w, 's, super::avian::Avian>,
}

impl EntityShapes<'_, '_> {
    fn readers(&self) -> impl Iterator<Item = &dyn ShapeReader> {
        let readers: [&dyn ShapeReader; _] = [
            &self.own,
            #[cfg(feature = "rapier")]
            &self.rapier,
            #[cfg(feature = "avian")]
            &self.avian,
        ];
        readers.into_iter()
    }

    pub fn list(&self, only_changed: bool, entities: &mut Vec<Entity>) {
        (self.readers()).for_each(|reader| reader.list(only_changed, entities));
    }

    /// Whether the entity's shape has changed since the system last ran. `None` if it has none.
    pub fn is_changed(&self, entity: Entity) -> Option<bool> {
        self.readers().find_map(|reader| reader.is_changed(entity))
    }

    pub fn place(&self, lineage: &Lineage) -> Option<Result<Placed, ObstacleError>> {
        let placed = self.readers().find_map(|reader| reader.place(lineage))?;
        Some(placed.map(|it| lineage.skewed(it)))
    }

    pub fn is_sensor(&self, entity: Entity) -> bool {
        self.readers().any(|reader| reader.is_sensor(entity))
    }

    pub fn is_body(&self, entity: Entity) -> bool {
        self.readers().any(|reader| reader.is_body(entity))
    }

    pub fn controller(&self, entity: Entity, layout: &Layout) -> Option<Controller> {
        self.readers()
            .find_map(|reader| reader.controller(entity, layout))
    }

    /// Whether the shapes under an entity are its own: if it has none, or is a body with no `NavShape`.
    pub fn takes_in_children(&self, entity: Entity) -> bool {
        self.is_changed(entity).is_none() || self.is_body(entity) && self.own.get(entity).is_none()
    }

    /// Whether physics has the entity's collider, or the body that it belongs to, turned off.
    pub fn is_disabled(&self, lineage: &Lineage) -> bool {
        self.readers().any(|reader| reader.is_disabled(lineage))
    }
}

/// The components whose coming or going can change whether and how the shapes on and under them block.
pub type ShapeStructure = (NavShape, RapierStructure, AvianStructure);
#[cfg(feature = "rapier")]
use super::rapier::RapierStructure;
#[cfg(not(feature = "rapier"))]
type RapierStructure = ();
#[cfg(feature = "avian")]
use super::avian::AvianStructure;
#[cfg(not(feature = "avian"))]
type AvianStructure = ();
