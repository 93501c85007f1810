//! What is kept on an entity while it asks for a path, and the event that tells how that is going.

use std::mem::discriminant;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use super::agents::Order;
use super::{Chase, PathRequest, PathTarget};
use crate::planning::{Cause, Record, Ticket};
use crate::plugin::grids::{GridId, GridPoint, NavPath, PathError, PathStatus};
use crate::plugin::triggers::OnRemove;
use crate::route::Floor;

/// Triggered on an entity with a [`PathRequest`] or a [`Chase`] when the status of its [`NavPath`]
/// changes. A path that is cut and solved again within one frame does not pass through `Pending`.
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

#[derive(Component, Default)]
pub struct Asker {
    pub ticket: Ticket,
    /// The order that was last answered.
    pub answered: Option<Order<'static>>,
    /// The waypoint that a pursuer's follower is walking to.
    pub heading_for: Option<Vec2>,
    /// The avoidance groups whose standers it has found in its way.
    pub goes_round: u16,
    /// The far end of the link that its follower is on. New paths start there.
    pub crossing_to: Option<GridPoint>,
    /// Whether it has taken a link since its last question was put.
    pub(super) has_jumped: bool,
    /// The target point that it has taken a link for, which stays on its grid, and the grid that links have brought it to.
    pinned: Option<(GridPoint, GridId)>,
    announced: PathStatus,
}

impl Asker {
    pub fn record(&self) -> Option<&Record> {
        self.ticket.record()
    }

    /// Notes that its follower has set out across a link.
    pub fn cross_to(&mut self, exit: GridPoint) {
        (
            self.crossing_to,
            self.has_jumped,
            self.heading_for,
            self.goes_round,
        ) = (Some(exit), true, None, 0);
        self.ticket.raise(Cause::Strayed);
        if let Some((order, gist)) = self.answered.as_ref().zip(self.ticket.gist()) {
            self.pin(order.request.target, gist.floors[1]);
        }
    }

    /// Keeps a target point on its grid, if its follower is on a link.
    pub(super) fn pin(&mut self, target: PathTarget, floor: Floor) {
        if let (PathTarget::Point(point), Some(exit)) = (target, self.crossing_to) {
            self.pinned = Some((GridPoint::of((floor, point)), exit.grid));
        }
    }

    /// Notes that its follower is across, or has stayed on a grid.
    pub fn leave_link(&mut self, stayed_on: Option<GridId>) {
        if self.crossing_to.take().is_none() {
            return;
        }
        // On another grid its shape may give it another radius.
        self.ticket
            .raise(stayed_on.map_or(Cause::Due, |_| Cause::Strayed));
        if let Some(grid) = stayed_on {
            (self.has_jumped, self.pinned) = (true, self.pinned.map(|it| (it.0, grid)));
        }
    }

    /// The grid of a target point, for an agent that is on `own`.
    pub(super) fn grid_of(&self, point: Vec2, request: &PathRequest, own: GridId) -> GridId {
        let bound_for = self.crossing_to.map_or(own, |it| it.grid);
        let pinned = self
            .pinned
            .filter(|it| it.0.point == point && it.1 == bound_for);
        request.grid.or(pinned.map(|it| it.0.grid)).unwrap_or(own)
    }

    pub(super) fn has_answered(&self, order: &Order) -> bool {
        self.answered.as_ref() == Some(order)
    }

    /// Leaves the queue, with an answer to this order.
    pub(super) fn close(&mut self, order: Order) {
        self.ticket.leave_queue();
        if !self.has_answered(&order) {
            self.pinned
                .take_if(|it| order.request.target != PathTarget::Point(it.0.point));
            self.answered = Some(order.into_owned());
        }
    }

    /// Drops what was learnt on a grid that is gone.
    pub(super) fn forget(&mut self) {
        (self.answered, self.ticket.watch) = default();
        self.ticket.keep(None);
    }
}

pub fn plugin(app: &mut App) {
    app.add_observer(wake_up).add_observer(clean_up);
}

pub fn announce_statuses(
    mut paths: Query<(Entity, &NavPath, &mut Asker), Changed<NavPath>>,
    mut commands: Commands,
) {
    for (entity, path, mut asker) in &mut paths {
        let (previous, status) = (asker.announced, path.status);
        // An error that holds a NaN is not equal to itself.
        let is_new = match (previous, status) {
            (PathStatus::Failed(old), PathStatus::Failed(new)) => {
                discriminant(&old) != discriminant(&new)
            }
            _ => previous != status,
        };
        if is_new {
            asker.announced = status;
            if let PathStatus::Failed(error) = status
                && !matches!(
                    error,
                    PathError::TargetMissing(_)
                        | PathError::GridMissing(_)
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
fn wake_up(enabled: OnRemove<Disabled>, mut askers: Query<&mut Asker, Allow<Disabled>>) {
    if let Ok(mut asker) = askers.get_mut(enabled.entity) {
        asker.ticket.raise(Cause::Due);
    }
}

fn clean_up(removed: OnRemove<(PathRequest, Chase)>, mut commands: Commands) {
    commands
        .entity(removed.entity)
        .queue_silenced(|mut entity: EntityWorldMut| {
            if entity.contains::<PathRequest>() {
                return;
            }
            match entity.contains::<Chase>() {
                true => entity.insert((NavPath::default(), Asker::default())),
                false => entity.remove::<(NavPath, Asker)>(),
            };
        });
}
