//! Where entities are, and what they are under.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use smallvec::SmallVec;

use super::grids::PathError;

/// The most ancestors that are looked at, which ends the walk up a hierarchy that has a loop.
pub const MAX_DEPTH: usize = 4096;

#[derive(QueryData)]
pub struct Relative {
    pub entity: Entity,
    pub parent: Option<&'static ChildOf>,
    pub local: Option<&'static Transform>,
    pub propagated: Option<&'static GlobalTransform>,
    pub is_disabled: Has<Disabled>,
}

/// Which global transforms to go by.
#[derive(Clone, Copy)]
pub enum Source {
    /// Those of the last propagation, as physics does.
    Propagated,
    /// Those that the local transforms give now, which are right in any schedule.
    Computed,
}

/// An entity and its ancestors, nearest first.
#[derive(Deref)]
pub struct Lineage<'a> {
    #[deref]
    relatives: SmallVec<[RelativeItem<'a, 'a>; 4]>,
    source: Source,
    /// Whether it has no root, so that nothing places it any more.
    pub is_looped: bool,
}

impl Lineage<'_> {
    pub fn entity(&self) -> Entity {
        self[0].entity
    }

    /// The local transform of the relative at some depth.
    #[cfg(any(feature = "rapier", feature = "avian"))]
    pub fn local(&self, depth: usize) -> Transform {
        self[depth].local.copied().unwrap_or_default()
    }

    /// The global transform of the relative at some depth.
    pub fn global(&self, depth: usize) -> Option<GlobalTransform> {
        let computed = || {
            let mut locals = self[depth..].iter().rev().map(|relative| relative.local);
            let root = GlobalTransform::from(*locals.next()??);
            locals.try_fold(root, |parent, local| Some(parent * *local?))
        };
        match self.source {
            Source::Computed => computed().or(self[depth].propagated.copied()),
            Source::Propagated => self[depth].propagated.copied(),
        }
    }
}

#[derive(SystemParam)]
pub struct Hierarchy<'w, 's> {
    relatives: Query<'w, 's, Relative>,
}

impl Hierarchy<'_, '_> {
    /// `None` if the entity is gone.
    pub fn lineage(&self, entity: Entity, source: Source) -> Option<Lineage<'_>> {
        let parent = |child: &RelativeItem| self.relatives.get(child.parent?.parent()).ok();
        let relatives = std::iter::successors(Some(self.relatives.get(entity).ok()?), parent);
        let mut relatives: SmallVec<_> = relatives.take(MAX_DEPTH).collect();
        let is_looped = relatives.len() == MAX_DEPTH;
        if is_looped {
            let mut seen = EntityHashSet::new();
            relatives.retain(|relative: &mut RelativeItem| seen.insert(relative.entity));
        }
        let source = if is_looped {
            Source::Propagated
        } else {
            source
        };
        Some(Lineage {
            relatives,
            source,
            is_looped,
        })
    }

    /// The lineage and the position, as of now, of an entity that a path starts or ends at.
    pub fn locate(&self, entity: Entity) -> Result<(Lineage<'_>, Vec2), PathError> {
        let missing = PathError::TargetMissing(entity);
        let lineage = self.lineage(entity, Source::Computed).ok_or(missing)?;
        if lineage.is_looped {
            return Err(PathError::ParentLoop(entity));
        }
        let global = lineage.global(0).filter(|_| !lineage[0].is_disabled);
        let position = global.ok_or(missing)?.translation().xy();
        Ok((lineage, position))
    }

    pub fn position(&self, entity: Entity) -> Result<Vec2, PathError> {
        match self.relatives.get(entity) {
            Ok(RelativeItem {
                parent: None,
                local: Some(local),
                is_disabled: false,
                ..
            }) => Ok(local.translation.xy()),
            _ => self.locate(entity).map(|(_, position)| position),
        }
    }
}
