//! Keeps the grids' obstacles and cost areas in step with the tagged shapes.

mod members;
mod roles;

use bevy::ecs::entity::{Entities, EntityHashMap};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::platform::time::Instant;
use bevy::prelude::*;

use super::grids::{
    CatchUp, CostArea, GridId, GridStep, GridsMut, Host, LocalGrid, NavGrid, ObstacleKind, OnGrid,
    PathfindingStats, Phase, Tracked, catch_up, tend, upkeep_schedules,
};
use super::hierarchy::Source;
use super::physics::{NavShape, ShapeStructure};
use super::reports::is_news;
use super::requests::{Chase, PathRequest};
use super::triggers::{OnInsert, OnRemove};
use crate::error::ObstacleError;
use members::{Members, with_descendants};
use roles::{Reading, Roles};

/// Makes paths go round the entity's collider or [`NavShape`], and those of its descendants.
///
/// A sensor blocks only if the tag is on the sensor itself. Nothing blocks that is disabled, or
/// that is on or under an entity with a [`PathRequest`] or a [`Chase`]. Neither the tag nor those reach into
/// the descendants of a [`LocalGrid`].
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[type_path = "bevy_navgrid::ecs::obstacle"]
#[reflect(Component, Default)]
#[require(Transform)]
pub struct Obstacle;

/// Triggered, and logged, once for an obstacle or a cost area that is faulty.
#[derive(EntityEvent, Clone, Copy, Debug, Reflect)]
#[type_path = "bevy_navgrid::ecs::obstacle"]
pub struct ObstacleWarning {
    /// The entity that has the shape.
    pub entity: Entity,
    /// What is wrong with it.
    pub error: ObstacleError,
}

/// The part of [`PathfindingPlugin`](crate::PathfindingPlugin) that puts each [`Obstacle`] and
/// [`CostArea`] on the grid. A game that has only tiles can do without it.
#[derive(Debug)]
#[non_exhaustive]
pub struct NavObstaclePlugin;

impl Plugin for NavObstaclePlugin {
    fn build(&self, app: &mut App) {
        app.register_type::<CostArea>()
            .register_type::<NavShape>()
            .register_type::<Obstacle>()
            .register_type::<ObstacleKind>()
            .init_resource::<Restructured>()
            .add_observer(|on: OnInsert<Structure>, mut notes: Notes| notes.add(on.entity))
            .add_observer(|on: OnRemove<Structure>, mut notes: Notes| notes.add(on.entity))
            .add_observer(|on: OnInsert<Transform>, mut notes: Notes| {
                _ = notes.add_if_loading(on.entity)
            })
            .add_systems(CatchUp, read_shapes::<true>.in_set(GridStep::Read));
        for schedule in upkeep_schedules() {
            app.add_systems(schedule, read_shapes::<false>.in_set(GridStep::Read));
        }
    }
}

/// The components whose coming or going can change whether and how the shapes below them block.
type Structure = (
    Obstacle,
    ObstacleKind,
    CostArea,
    PathRequest,
    Chase,
    ChildOf,
    Disabled,
    OnGrid,
    LocalGrid,
    ShapeStructure,
);

/// Entities whose [`Structure`] has changed since the shapes were last read.
#[derive(Resource, Default)]
struct Restructured {
    unread: Vec<Entity>,
    /// Those that have been read out of turn.
    early: Vec<Entity>,
    /// Despawned entities whose shapes were outside the bounds, when there were too many for one frame.
    backlog: Vec<Entity>,
    /// The shapes that are on local grids, and whether each is a descendant of its grid.
    locals: EntityHashMap<(GridId, bool)>,
}

/// How many of those are dealt with in a frame.
const BACKLOG_A_FRAME: usize = 4096;

impl Restructured {
    fn put_off_outsiders(&mut self, roots: &mut Vec<Entity>, grid: &NavGrid, entities: &Entities) {
        let known = self.backlog.len();
        if roots.len() > BACKLOG_A_FRAME && !grid.layout().is_endless {
            let can_wait = |entity: &mut Entity| {
                !entities.contains_spawned(*entity)
                    && grid
                        .binding
                        .entities
                        .get(entity)
                        .is_some_and(|it| it.is_outside)
            };
            self.backlog.extend(roots.extract_if(.., can_wait));
        }
        if self.backlog.len() == known {
            roots.extend(self.backlog.drain(known.saturating_sub(BACKLOG_A_FRAME)..));
        }
    }
}

#[derive(SystemParam)]
struct Notes<'w, 's> {
    host: ResMut<'w, Host>,
    grid: Option<Res<'w, NavGrid>>,
    list: ResMut<'w, Restructured>,
    commands: Commands<'w, 's>,
}

impl Notes<'_, '_> {
    fn add(&mut self, entity: Entity) {
        // With no grid nothing would empty the list, and the next grid looks at every shape.
        if !self.add_if_loading(entity) && self.host.has_grid() {
            self.list.unread.push(entity);
            self.host.is_behind = true;
        }
    }

    fn add_if_loading(&mut self, entity: Entity) -> bool {
        let is_loading =
            (self.grid.as_ref()).is_some_and(|grid| grid.binding.phase == Phase::Loading);
        if is_loading {
            if self.list.unread.is_empty() {
                self.commands.queue(catch_up);
            }
            self.list.unread.push(entity);
        }
        is_loading
    }
}

/// Out of turn, transforms have not been propagated and an entity may be only half built. So faults
/// are left for the reading in turn, which looks at all of a new level again.
fn read_shapes<const OUT_OF_TURN: bool>(
    mut grids: GridsMut,
    mut restructured: ResMut<Restructured>,
    mut stats: ResMut<PathfindingStats>,
    (roles, members, alive): (Roles, Members, &Entities),
    edited: Query<Entity, Or<(Changed<CostArea>, Changed<ObstacleKind>, Changed<OnGrid>)>>,
    mut commands: Commands,
) {
    let began = Instant::now();
    let (mut entities, mut roots) = (Vec::new(), std::mem::take(&mut restructured.unread));
    match OUT_OF_TURN {
        true => restructured.early.extend(&roots),
        false => roots.append(&mut restructured.early),
    }
    restructured.put_off_outsiders(&mut roots, &grids.main, alive);
    if !OUT_OF_TURN {
        roles.shapes.list(true, &mut entities);
        if !restructured.locals.is_empty() {
            entities.retain(|&it| {
                !(restructured.locals.get(&it).is_some_and(|it| it.1)
                    && members.is_only_carried(it, &roles.shapes))
            });
        }
        roots.extend(&edited);
    }
    let (mut loading, mut touched) = (Vec::new(), Vec::new());
    for (id, mut grid) in grids.iter_mut() {
        let binding = &mut grid.bypass_change_detection().binding;
        if binding.phase == Phase::Adopted || binding.phase == Phase::Loading && !OUT_OF_TURN {
            binding.phase = Phase::Loading;
            entities.extend(binding.entities.keys());
            // A grid that comes from another app, or from another place in this one, may hold shapes that are not its own.
            touched.extend(binding.entities.keys().map(|&entity| (id, entity)));
            loading.extend(id.entity());
            if id == GridId::Main {
                roles.shapes.list(false, &mut entities);
            }
        }
    }
    members.list_unsettled(loading, !OUT_OF_TURN, &mut roots);
    entities.extend(with_descendants(roots, &members.children));
    entities.sort_unstable();
    entities.dedup();

    let (source, mut changed) = (
        if OUT_OF_TURN {
            Source::Computed
        } else {
            Source::Propagated
        },
        Vec::new(),
    );
    let mut put = |id: GridId, entity: Entity, reading: Option<Reading>| {
        let Some(mut grid) = grids.get_mut(id) else {
            return;
        };
        changed.extend((changed.last() != Some(&id)).then_some(id));
        if let Some((error, reported)) = track(grid.bypass_change_detection(), entity, reading)
            && !OUT_OF_TURN
            && is_news(reported, error)
        {
            warn!("the shape of {entity}: {error}");
            commands.trigger(ObstacleWarning { entity, error });
        }
    };
    let locals = &mut restructured.locals;
    let holder = |locals: &EntityHashMap<(GridId, bool)>, entity: Entity| {
        locals.get(&entity).map_or(GridId::Main, |it| it.0)
    };
    for entity in entities {
        let (reading, old) = (roles.read(entity, source), holder(locals, entity));
        let (new, is_aboard) = reading
            .as_ref()
            .map_or((GridId::Main, false), |it| (it.grid, it.is_aboard));
        if old != new {
            put(old, entity, None);
            locals.remove(&entity);
        }
        locals.extend((new != GridId::Main).then_some((entity, (new, is_aboard))));
        put(new, entity, reading);
    }
    for (id, entity) in touched
        .into_iter()
        .filter(|&(id, entity)| holder(locals, entity) != id)
    {
        put(id, entity, None);
    }
    for id in changed {
        if let Some(mut grid) = grids.get_mut(id) {
            tend(&mut grid, |grid| grid.atlas.map.commit());
        }
    }
    stats.repair_time += began.elapsed();
}

/// Updates one entity's shape on the grid. Returns its fault, with the last that was reported of it.
fn track(
    grid: &mut NavGrid,
    entity: Entity,
    reading: Option<Reading>,
) -> Option<(ObstacleError, &mut Option<ObstacleError>)> {
    let (map, binding) = (&mut grid.atlas.map, &mut grid.binding);
    let Tracked {
        key: old, reported, ..
    } = binding.entities.remove(&entity).unwrap_or_default();
    let at_rest = binding.phase != Phase::Live;
    let outcome = reading.map(|reading| {
        let Reading {
            placed, role, flaw, ..
        } = reading;
        let key = match old {
            Some(key) => map.replace(key, placed?, role?, at_rest).map(|()| key),
            None => map.insert(placed?, role?, at_rest),
        }?;
        Ok((
            key,
            flaw.or(map.is_oversized(key).then_some(ObstacleError::Oversized)),
        ))
    });
    let key = outcome.and_then(Result::ok).map(|(key, _)| key);
    if let Some(old) = old.filter(|_| key.is_none()) {
        map.remove(old);
    }
    let fault = outcome?.map_or_else(Some, |(_, flaw)| flaw);
    let tracked = binding.entities.entry(entity).or_insert(Tracked {
        key,
        reported,
        is_outside: key.is_some_and(|key| map.is_outside(key)),
    });
    Some((fault?, &mut tracked.reported))
}
