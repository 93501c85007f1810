//! What the model does and expects under each backend.

#[cfg(feature = "avian")]
mod avian;
mod nav_shape;
#[cfg(feature = "rapier")]
mod rapier;

use bevy::prelude::*;
use fastrand::Rng;

use super::changes::Changes;
use crate::support::backend::Backend;
use crate::support::judge::Wall;

/// In each method, `line` is an entity and its ancestors, nearest first.
pub trait Physics: Backend {
    /// What gives an entity its shape.
    type Outfit: Bundle + Clone;
    /// The changes that only this backend has.
    const CHANGES: Changes<Self>;
    /// How far, in cells, the grid's shapes may reach beyond the judge's.
    const SLACK: f32;

    fn every_shape(size: f32) -> Vec<(&'static str, Self::Outfit)>;

    /// The entity's shape as the judge measures it. `None` if physics leaves it out.
    fn walls(line: &[EntityRef]) -> Option<Vec<Wall>>;

    fn prepare(_: &mut App) {}

    /// Gives a new entity what else it needs, and perhaps a body.
    fn equip(_: EntityWorldMut, _: &mut Rng) {}

    fn set_paused(_: &mut App, _: bool) {}

    fn is_sensor(_: EntityRef) -> bool {
        false
    }

    fn is_body(_: EntityRef) -> bool {
        false
    }

    /// Copies what, beside transforms, decides the pose of the shapes on and under an entity.
    fn copy_pose(_: EntityRef, _: &mut EntityWorldMut) {}
}

pub fn copy_component<C: Component + Clone>(from: EntityRef, to: &mut EntityWorldMut) {
    if let Some(component) = from.get::<C>() {
        to.insert(component.clone());
    }
}

/// The entity's global transform, if it neither is NaN nor flattens space.
fn sound_transform(entity: EntityRef<'_>) -> Option<&GlobalTransform> {
    let is_sound =
        |it: &&GlobalTransform| it.affine().is_finite() && it.affine().matrix3.determinant() != 0.;
    entity.get().filter(is_sound)
}
