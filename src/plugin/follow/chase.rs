//! The component that hunts an entity from cell to cell.

use bevy::prelude::*;

use super::FollowerState;
use crate::error::PathError;
use crate::path::{NavPath, PathStatus};
use crate::plugin::grid::{NavGrid, Pursuit};
use crate::plugin::poses::Poses;
use crate::plugin::request::PathRequest;

/// A line-of-sight chase for tile games. Put it beside a [`PathFollower`](crate::PathFollower), in
/// place of a [`PathRequest`], which would override it.
///
/// It keeps a [`NavPath`] with a waypoint at the centre of every cell on the way. That is the
/// [`bresenham`](crate::bresenham) line to the target's cell while the line is open, and the
/// shortest path on the grid while it is not. When the target changes cell, the pursuer finishes
/// its step and takes a new line. A diagonal step needs both of the cells beside it to be free.
#[derive(Component, Clone, Debug, Reflect)]
#[type_path = "bevy_navgrid::ecs::follow::chase"]
#[reflect(Component)]
#[require(Transform, NavPath)]
pub struct Chase {
    /// The entity to catch.
    #[entities]
    pub target: Entity,
    /// The distance to keep from obstacles. `None` means that of the entity's own collider, or 0.
    pub radius: Option<f32>,
    is_in_sight: bool,
    #[reflect(ignore)]
    plan: Option<Plan>,
}

/// What the path was made for.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Plan {
    target: Entity,
    target_cell: IVec2,
    radius: f32,
}

impl Chase {
    /// Chases an entity.
    pub fn new(target: Entity) -> Self {
        Self {
            target,
            radius: None,
            is_in_sight: false,
            plan: None,
        }
    }

    /// Keeps this far from every obstacle.
    pub fn with_radius(mut self, radius: f32) -> Self {
        self.radius = Some(radius);
        self
    }

    /// Whether the pursuer is on a straight line to its target.
    pub fn is_in_sight(&self) -> bool {
        self.is_in_sight
    }
}

pub fn plan_chases(
    grid: Res<NavGrid>,
    poses: Poses,
    mut chases: Query<
        (Entity, &mut Chase, &mut NavPath, Option<&mut FollowerState>),
        Without<PathRequest>,
    >,
) {
    chases
        .par_iter_mut()
        .for_each(|(entity, mut chase, mut path, mut state)| {
            let locate = |entity: Entity| Some(poses.transform(entity)?.translation().xy());
            let Some((position, target)) = locate(entity).zip(locate(chase.target)) else {
                (chase.plan, chase.is_in_sight) = (None, false);
                path.set_if_neq(NavPath::failed(PathError::TargetMissing(chase.target)));
                return;
            };
            let radius = chase
                .radius
                .or_else(|| poses.radius(entity, &grid))
                .unwrap_or(0.);
            let ahead = state.as_ref().and_then(|state| state.ahead(path.points()));
            let ahead = ahead.unwrap_or(path.points());
            // A pursuer on the centre of a cell has no step to finish, and one that is moved far has lost it.
            let cell = grid.world_to_cell(position);
            let is_between = cell.and_then(|cell| grid.cell_to_world(cell)) != Some(position);
            let next = ahead.first().copied().unwrap_or(position);
            let is_near = next.distance(position) < 2. * grid.cell_size();
            let pursuit = Pursuit {
                position,
                bound_for: if is_between && is_near && state.is_some() {
                    next
                } else {
                    position
                },
                target,
                radius,
            };

            let plan = Some(Plan {
                target: chase.target,
                target_cell: grid.layout().to_grid(target).floor().as_ivec2(),
                radius,
            });
            let has_strayed =
                (state.as_mut()).is_some_and(|state| std::mem::take(&mut state.walker.wants_path));
            let is_good = || match chase.is_in_sight {
                true if grid.is_changed() => {
                    let cells = ahead.iter().filter_map(|&point| grid.world_to_cell(point));
                    let behind = path.points().iter().rev().nth(ahead.len());
                    let behind = behind.and_then(|&point| grid.world_to_cell(point));
                    grid.can_walk(behind.into_iter().chain(cells), radius)
                }
                true => true,
                false => !grid.is_changed() && !grid.sees(pursuit.bound_for, target, radius),
            };
            let is_pending = matches!(path.status(), PathStatus::Pending);
            if chase.plan == plan && !is_pending && is_near && !has_strayed && is_good() {
                return;
            }
            let (fresh, is_in_sight) = grid.pursue(&pursuit).unwrap_or_else(|error| match error {
                PathError::NotBuilt => default(),
                error => (NavPath::failed(error), false),
            });
            (chase.plan, chase.is_in_sight) = (plan, is_in_sight);
            path.set_if_neq(fresh);
        });
}

pub fn clean_up(removed: On<Remove, Chase>, mut commands: Commands) {
    commands
        .entity(removed.entity)
        .queue_silenced(|mut entity: EntityWorldMut| {
            if !entity.contains::<PathRequest>() && !entity.contains::<Chase>() {
                entity.remove::<NavPath>();
            }
        });
}
