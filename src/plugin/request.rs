//! The component that asks for a path, and the event that tells how it went.

use std::mem::discriminant;
use std::time::Duration;

use bevy::ecs::entity::MapEntities;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use super::poses::Poses;
use crate::error::PathError;
use crate::map::terrain::TerrainRules;
use crate::path::{NavPath, PathOptions, PathStatus};
use crate::plugin::grid::{NavGrid, Question, Record, WatchKey};
use crate::search::Neighbors;

/// Where a [`PathRequest`] leads.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[type_path = "bevy_navgrid::ecs::request"]
#[reflect(PartialEq)]
pub enum PathTarget {
    /// A point in world space.
    Point(Vec2),
    /// Wherever an entity is.
    Entity(#[entities] Entity),
}

/// Asks for a path from the entity's position, and keeps its [`NavPath`] up to date.
///
/// A new or changed request is solved in the same frame, and so is one whose path an obstacle cuts.
/// A moved start or target, or a new shortcut, is taken up at the next tick of the repath timer.
/// Removing the request removes the path.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::ecs::request"]
#[reflect(Component, PartialEq)]
#[require(Transform, NavPath, Ticket)]
#[non_exhaustive]
pub struct PathRequest {
    /// Where to go.
    #[entities]
    pub target: PathTarget,
    /// The distance to keep from obstacles. `None` means the radius of the circle round the entity's
    /// origin that holds its own collider, or 0 if it has none.
    pub radius: Option<f32>,
    /// How near to the target is near enough. See [`within`](Self::within).
    pub range: Option<f32>,
    /// The steps that the grid search takes.
    pub neighbors: Neighbors,
    /// Whether to pull the path taut round the obstacles.
    pub smooth: bool,
    /// The kinds of terrain that cost this agent something else, or that it may not enter.
    pub terrain: TerrainRules,
    /// The period of the repath timer. `None` means that of
    /// [`PathfindingSettings`](crate::PathfindingSettings).
    pub repath_interval: Option<Duration>,
}

impl PathRequest {
    /// Asks for a smoothed path to a point.
    pub fn to(goal: Vec2) -> Self {
        Self {
            target: PathTarget::Point(goal),
            radius: None,
            range: None,
            neighbors: Neighbors::Eight,
            smooth: true,
            terrain: default(),
            repath_interval: None,
        }
    }

    /// Asks for a smoothed path to an entity, following it as it moves.
    pub fn to_entity(target: Entity) -> Self {
        Self {
            target: PathTarget::Entity(target),
            ..Self::to(Vec2::ZERO)
        }
    }

    /// Keeps the path this far from every obstacle.
    pub fn with_radius(mut self, radius: f32) -> Self {
        self.radius = Some(radius);
        self
    }

    /// Ends the path once the agent's centre is within `range` of the goal, in a straight line and
    /// whatever lies between. If the target is an entity with a collider, the range is measured to
    /// that, and touching it is always near enough: `within(0.)` walks up to a building.
    pub fn within(mut self, range: f32) -> Self {
        self.range = Some(range);
        self
    }

    /// Searches with four or eight neighbours. Turn smoothing off to keep the path on those steps.
    pub fn with_neighbors(mut self, neighbors: Neighbors) -> Self {
        self.neighbors = neighbors;
        self
    }

    /// Turns smoothing on or off. Without it, the path runs through cell centres.
    pub fn with_smoothing(mut self, smooth: bool) -> Self {
        self.smooth = smooth;
        self
    }

    /// Sets the agent's own rules for kinds of terrain.
    pub fn with_terrain(mut self, rules: TerrainRules) -> Self {
        self.terrain = rules;
        self
    }

    /// Gives this request a repath timer of its own. Zero means every frame.
    pub fn with_repath_interval(mut self, interval: Duration) -> Self {
        self.repath_interval = Some(interval);
        self
    }

    /// Looks up in the world all that the request leaves open.
    pub(super) fn question(
        &self,
        agent: Entity,
        poses: &Poses,
        grid: &NavGrid,
    ) -> Result<Question, PathError> {
        let transform = poses.transform(agent).unwrap_or_default();
        let (goal, target) = match self.target {
            PathTarget::Point(goal) => (goal, None),
            PathTarget::Entity(entity) => {
                let at = poses
                    .transform(entity)
                    .ok_or(PathError::TargetMissing(entity))?;
                let collider = self.range.and_then(|_| poses.collider(entity, &at));
                (at.translation().xy(), collider)
            }
        };
        let own_radius = || poses.radius(agent, grid);
        Ok(Question {
            start: transform.translation().xy(),
            goal,
            target,
            options: PathOptions {
                radius: self.radius.or_else(own_radius).unwrap_or(0.),
                neighbors: self.neighbors,
                smooth: self.smooth,
                range: self.range,
                terrain: self.terrain.clone(),
            },
        })
    }
}

/// Triggered on an entity with a [`PathRequest`] when the status of its [`NavPath`] changes. A path that is cut and solved
/// again within one frame does not pass through `Pending`.
#[derive(EntityEvent, Clone, Copy, Debug, Reflect)]
#[type_path = "bevy_navgrid::ecs::request"]
pub struct PathStatusChanged {
    /// The entity that has the request.
    pub entity: Entity,
    /// The status before.
    pub previous: PathStatus,
    /// The status now.
    pub status: PathStatus,
}

/// A request's place in the queue, and what is remembered of its last answer.
#[derive(Component, Default)]
pub struct Ticket {
    /// The time, in seconds, of the last tick of its timer. `None` until it is first solved.
    pub ticked_at: Option<f64>,
    /// The run of the solver in which it joined the queue.
    pub waiting_since: Option<u64>,
    /// The request that was last answered.
    pub answered: Option<Box<PathRequest>>,
    pub record: Option<Box<Record>>,
    /// Whether it can't wait for the timer.
    pub is_urgent: bool,
    pub watch: WatchKey,
    announced: PathStatus,
}

impl Ticket {
    /// Drops what was learnt on a grid that is gone.
    pub fn forget(&mut self) {
        (self.answered, self.record, self.watch) = default();
    }
}

pub fn announce_statuses(
    mut paths: Query<(Entity, &NavPath, &mut Ticket), Changed<NavPath>>,
    mut commands: Commands,
) {
    for (entity, path, mut ticket) in &mut paths {
        let (previous, status) = (ticket.announced, path.status);
        // An error that holds a NaN is not equal to itself.
        let is_new = match (previous, status) {
            (PathStatus::Failed(old), PathStatus::Failed(new)) => {
                discriminant(&old) != discriminant(&new)
            }
            _ => previous != status,
        };
        if is_new {
            ticket.announced = status;
            if let PathStatus::Failed(error) = status
                && !matches!(
                    error,
                    PathError::TargetMissing(_)
                        | PathError::StartEnclosed
                        | PathError::InvalidGrid(_)
                )
            {
                warn!("path request of {entity}: {error}");
            }
            commands.trigger(PathStatusChanged {
                entity,
                previous,
                status,
            });
        }
    }
}

/// What was done to a request while its entity was disabled no longer shows as a change.
pub fn wake_up(enabled: On<Remove, Disabled>, mut tickets: Query<&mut Ticket, Allow<Disabled>>) {
    if let Ok(mut ticket) = tickets.get_mut(enabled.entity) {
        ticket.is_urgent = true;
    }
}

pub fn clean_up(removed: On<Remove, PathRequest>, mut commands: Commands) {
    commands
        .entity(removed.entity)
        .queue_silenced(|mut entity: EntityWorldMut| {
            if entity.contains::<super::Chase>() && !entity.contains::<PathRequest>() {
                entity.remove::<Ticket>().insert(NavPath::default());
            } else if !entity.contains::<PathRequest>() {
                entity.remove::<(NavPath, Ticket)>();
            }
        });
}
