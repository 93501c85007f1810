//! Finds the shapes that have to be read again because of what they are under, or of the grid that they are on.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::plugin::grids::{GridPlane, LocalGrid, OnGrid};
use crate::plugin::hierarchy::MAX_DEPTH;
use crate::plugin::physics::EntityShapes;
use crate::plugin::requests::Asker;

#[derive(SystemParam)]
pub struct Members<'w, 's> {
    pub children: Query<'w, 's, &'static Children, Allow<Disabled>>,
    kin: Query<'w, 's, (Option<Ref<'static, Transform>>, &'static ChildOf)>,
    tagged: Query<'w, 's, (Entity, &'static OnGrid, Has<Asker>)>,
    grids: Query<'w, 's, (), With<LocalGrid>>,
    moved: Query<
        'w,
        's,
        (Entity, Ref<'static, GridPlane>),
        (
            With<LocalGrid>,
            Or<(Changed<GlobalTransform>, Changed<GridPlane>)>,
        ),
    >,
}

impl Members<'_, '_> {
    /// Whether nothing has changed about a descendant of a grid but where that grid is.
    pub fn is_only_carried(&self, mut entity: Entity, shapes: &EntityShapes) -> bool {
        if shapes.is_changed(entity) != Some(false) {
            return false;
        }
        for _ in 0..MAX_DEPTH {
            match self.kin.get(entity) {
                Ok((Some(local), parent))
                    if !local.is_changed() && !self.tagged.contains(entity) =>
                {
                    entity = parent.parent()
                }
                _ => return false,
            }
            if self.grids.contains(entity) {
                return true;
            }
        }
        false
    }

    /// Lists all that is on some new grids. `in_turn`, it adds all that a grid has moved under.
    pub fn list_unsettled(&self, mut new: Vec<Entity>, in_turn: bool, roots: &mut Vec<Entity>) {
        let moved = || self.moved.iter().filter(|_| in_turn);
        new.extend(moved().filter(|it| it.1.is_changed()).map(|it| it.0));
        roots.extend(&new);
        let new = EntityHashSet::from_iter(new);
        if !new.is_empty() || moved().next().is_some() {
            let is_unsettled = |&(_, on, is_agent): &(Entity, &OnGrid, bool)| {
                new.contains(&on.0) || in_turn && !is_agent && self.moved.contains(on.0)
            };
            roots.extend(self.tagged.iter().filter(is_unsettled).map(|it| it.0));
        }
    }
}

pub fn with_descendants(
    mut pending: Vec<Entity>,
    children: &Query<&Children, Allow<Disabled>>,
) -> EntityHashSet {
    let mut seen = EntityHashSet::new();
    while let Some(entity) = pending.pop() {
        if seen.insert(entity) {
            pending.extend(children.get(entity).into_iter().flatten());
        }
    }
    seen
}
