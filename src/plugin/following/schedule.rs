//! Puts the followers' systems just ahead of the physics step.

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;

use super::{Avoidance, FollowerState, PathFollower, Waypoints, avoid, drive, steer};
use crate::plugin::grids::NavGrid;
use crate::plugin::group::PathfindingSystems::{Follow, Obstacles, Solve};
use crate::plugin::physics::{before_step, step_schedule};

/// The part of [`PathfindingPlugin`](crate::PathfindingPlugin) that moves each [`PathFollower`], with
/// its [`Avoidance`]. A game that moves its agents itself can do without it.
#[derive(Debug)]
pub struct PathFollowerPlugin {
    /// For an app in which no physics steps.
    pub(crate) schedule: InternedScheduleLabel,
}

impl Plugin for PathFollowerPlugin {
    fn build(&self, app: &mut App) {
        let otherwise = self.schedule;
        app.register_type::<Avoidance>()
            .register_type::<FollowerState>()
            .register_type::<PathFollower>()
            .register_type::<Waypoints>()
            .add_observer(drive::let_go)
            // By then the physics plugin is in, whichever of the two was added first.
            .add_systems(PreStartup, move |schedules: ResMut<Schedules>| {
                add_systems(schedules.into_inner(), otherwise);
            });
    }
}

/// A velocity lands a body on a waypoint only if exactly one physics step follows it.
fn add_systems(schedules: &mut Schedules, otherwise: InternedScheduleLabel) {
    let label = step_schedule(schedules).unwrap_or(otherwise);
    let set = before_step(Follow)
        .before(TransformSystems::Propagate)
        .before(Obstacles)
        .before(Solve);
    let systems = (
        steer::steer,
        avoid::avoid_each_other,
        drive::drive,
        drive::announce,
    );
    schedules
        .configure_sets(label, set.run_if(resource_exists::<NavGrid>))
        .add_systems(label, systems.chain().in_set(Follow));
}
