//! Keeps the grid's obstacles in step with the tagged colliders.

use std::mem::discriminant;

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::platform::time::Instant;
use bevy::prelude::*;
use bevy_rapier2d::prelude::{
    Collider, ColliderDisabled, ColliderScale, RigidBody, RigidBodyDisabled, Sensor,
};

use super::Chase;
use super::cuts::Watched;
use super::poses::{attach, place};
use super::request::{PathRequest, Ticket};
use super::stats::PathfindingStats;
use crate::error::ObstacleError;
use crate::geometry::Placed;
use crate::map::terrain::CostArea;
use crate::path::NavPath;
use crate::plugin::grid::{NavGrid, Tracked};

/// Makes paths go round the entity's [`Collider`], and those of its descendants.
///
/// A [`Sensor`] blocks only if the tag is on the sensor itself. Nothing blocks that is disabled, or
/// that is on or under an entity with a [`PathRequest`] or a [`Chase`].
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[type_path = "bevy_navgrid::ecs::obstacle"]
#[reflect(Component, Default)]
#[require(Transform)]
pub struct Obstacle;

/// Triggered, and logged, once for an obstacle or a cost area that is faulty.
#[derive(EntityEvent, Clone, Copy, Debug, Reflect)]
#[type_path = "bevy_navgrid::ecs::obstacle"]
pub struct ObstacleWarning {
    /// The entity that has the collider.
    pub entity: Entity,
    /// What is wrong with it.
    pub error: ObstacleError,
}

/// The most ancestors that are looked at, which ends the walk up a hierarchy that has a loop.
const MAX_DEPTH: usize = 4096;

/// The components whose coming or going can change whether and how the colliders below them block.
type Structure = (
    Obstacle,
    CostArea,
    PathRequest,
    Chase,
    ChildOf,
    Disabled,
    RigidBody,
    RigidBodyDisabled,
    Collider,
    ColliderDisabled,
    ColliderScale,
    Sensor,
);

/// Entities whose [`Structure`] has changed since the last sync.
#[derive(Resource, Default)]
pub struct Restructured(Vec<Entity>);

pub fn plugin(app: &mut App) {
    app.init_resource::<Restructured>()
        .add_observer(note_restructured::<Insert>)
        .add_observer(note_restructured::<Remove>)
        .add_observer(|_: On<Insert, NavGrid>, mut grid: ResMut<NavGrid>| grid.await_colliders());
}

/// While there is no grid nothing would empty the list, and the next grid looks at every collider.
fn note_restructured<E: EntityEvent>(
    event: On<E, Structure>,
    grid: Option<Res<NavGrid>>,
    mut list: ResMut<Restructured>,
) {
    list.0.extend(grid.map(|_| event.event_target()));
}

#[derive(QueryData)]
struct Relative {
    parent: Option<&'static ChildOf>,
    children: Option<&'static Children>,
    local: Option<&'static Transform>,
    transform: Option<&'static GlobalTransform>,
    collider: Option<&'static Collider>,
    scale: Option<&'static ColliderScale>,
    area: Option<&'static CostArea>,
    is_tagged: Has<Obstacle>,
    has_request: Has<PathRequest>,
    is_chasing: Has<Chase>,
    is_sensor: Has<Sensor>,
    is_body: Has<RigidBody>,
    is_disabled: Has<Disabled>,
    collider_is_disabled: Has<ColliderDisabled>,
    body_is_disabled: Has<RigidBodyDisabled>,
}

#[derive(SystemParam)]
pub struct Physics<'w, 's> {
    members: Query<'w, 's, Relative>,
    all: Query<'w, 's, Entity, With<Collider>>,
    repriced: Query<'w, 's, Entity, Changed<CostArea>>,
    /// A collider with no transform follows its body, and so is looked at in every frame.
    changed: Query<
        'w,
        's,
        Entity,
        (
            With<Collider>,
            Or<(Without<PathRequest>, With<CostArea>)>,
            Or<(
                Changed<Collider>,
                Changed<GlobalTransform>,
                Changed<ColliderScale>,
                Without<GlobalTransform>,
            )>,
        ),
    >,
}

/// What a collider is to the grid: a cost area, or else an obstacle.
struct Role {
    placed: Result<Placed, ObstacleError>,
    area: Option<CostArea>,
}

impl Physics<'_, '_> {
    /// The entity's collider, if it blocks paths or sets their cost. The nearest marker decides which.
    fn role(&self, entity: Entity) -> Option<Role> {
        let own = self.members.get(entity).ok()?;
        let collider = own.collider.filter(|_| !own.collider_is_disabled)?;
        let (mut area, mut body) = (own.is_tagged.then_some(None), None);
        let mut is_agent = false;
        let (mut next, mut offset) = (Some(entity), Transform::IDENTITY);
        for _ in 0..MAX_DEPTH {
            let Some(member) = next.and_then(|entity| self.members.get(entity).ok()) else {
                break;
            };
            if member.is_disabled {
                return None;
            }
            // An agent takes nothing from what it rides on.
            if !is_agent {
                let blocks = member.is_tagged && !own.is_sensor;
                area = area
                    .or(blocks.then_some(None))
                    .or(member.area.map(|area| Some(*area)));
            }
            is_agent |= member.has_request || member.is_chasing;
            next = member.parent.map(ChildOf::parent);
            if body.is_none() {
                let local = member.local.copied().unwrap_or_default();
                offset = match member.is_body {
                    true => Transform::from_scale(local.scale) * offset,
                    false => local * offset,
                };
                body = member.is_body.then_some(member);
            }
        }
        let area = area?;
        if is_agent && area.is_none() || body.as_ref().is_some_and(|body| body.body_is_disabled) {
            return None;
        }
        let placed = match own.transform {
            Some(transform) => place(collider, own.scale, transform),
            None => {
                let scale = ColliderScale::Absolute(collider.scale());
                place(collider, Some(&scale), &GlobalTransform::IDENTITY)
            }
        };
        let placed = match body.and_then(|body| body.transform) {
            Some(body) if !own.is_body => placed.and_then(|placed| attach(placed, body, offset)),
            _ => placed,
        };
        Some(Role { placed, area })
    }

    /// The given entities and all their descendants, once each.
    fn subtrees(&self, mut pending: Vec<Entity>) -> EntityHashSet {
        let mut seen = EntityHashSet::new();
        while let Some(entity) = pending.pop() {
            if seen.insert(entity)
                && let Ok(member) = self.members.get(entity)
            {
                pending.extend(member.children.into_iter().flatten());
            }
        }
        seen
    }
}

pub fn sync_obstacles(
    mut resource: ResMut<NavGrid>,
    mut restructured: ResMut<Restructured>,
    mut stats: ResMut<PathfindingStats>,
    mut watched: ResMut<Watched>,
    physics: Physics,
    mut requests: Query<(&mut Ticket, &mut NavPath), Allow<Disabled>>,
    mut commands: Commands,
) {
    let began = Instant::now();
    let grid = resource.bypass_change_detection();
    let (was_live, revision) = (grid.is_live(), grid.revision());
    let mut entities: Vec<Entity> = physics.changed.iter().collect();
    restructured.0.extend(&physics.repriced);
    entities.extend(physics.subtrees(std::mem::take(&mut restructured.0)));
    if !was_live {
        entities.extend(physics.all.iter().chain(grid.colliders.keys().copied()));
        *watched = Watched::new(grid);
        for (mut ticket, mut path) in &mut requests {
            ticket.forget();
            path.set_if_neq(default());
        }
    }
    entities.sort_unstable();
    entities.dedup();
    for entity in entities {
        if let Some(error) = track(grid, entity, physics.role(entity)) {
            warn!("collider of {entity}: {error}");
            commands.trigger(ObstacleWarning { entity, error });
        }
    }
    grid.finish_frame();
    if !was_live || grid.revision() != revision {
        resource.set_changed();
    }
    stats.repair_time = began.elapsed();
}

/// Updates one collider in the grid. Returns a fault that has not been reported yet.
fn track(grid: &mut NavGrid, entity: Entity, role: Option<Role>) -> Option<ObstacleError> {
    let Tracked { id: old, reported } = grid.colliders.remove(&entity).unwrap_or_default();
    let outcome = role.map(|role| grid.put(old, role.placed?, role.area));
    let id = outcome.and_then(Result::ok);
    if let Some(old) = old.filter(|&old| Some(old) != id) {
        grid.delete(old);
    }
    let fault = match outcome? {
        Ok(id) => grid.is_oversized(id).then_some(ObstacleError::Oversized),
        Err(error) => Some(error),
    };
    let tracked = Tracked {
        id,
        reported: fault.or(reported),
    };
    grid.colliders.insert(entity, tracked);
    // A fault that holds a NaN is not equal to itself.
    fault.filter(|fault| reported.is_none_or(|known| discriminant(&known) != discriminant(fault)))
}
