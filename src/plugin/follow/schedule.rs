//! Puts the followers' systems just ahead of the physics step.

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;
use bevy_rapier2d::plugin::PhysicsSet;
use bevy_rapier2d::plugin::systems::writeback_rigid_bodies;

use super::{Avoidance, Chase, FollowerState, PathFollower, Waypoints, avoid, chase, drive, steer};
use crate::plugin::PathfindingSystems::{Follow, Obstacles, Solve};
use crate::plugin::grid::NavGrid;

/// `schedule` is for an app in which Rapier does not step.
pub fn plugin(app: &mut App, schedule: InternedScheduleLabel) {
    app.register_type::<Avoidance>()
        .register_type::<Chase>()
        .register_type::<FollowerState>()
        .register_type::<PathFollower>()
        .register_type::<Waypoints>()
        .add_observer(drive::let_go)
        .add_observer(chase::clean_up)
        // By then Rapier's plugin is in, whichever of the two was added first.
        .add_systems(PreStartup, move |schedules: ResMut<Schedules>| {
            add_systems(schedules.into_inner(), schedule);
        });
}

/// A velocity lands a body on a waypoint only if exactly one physics step follows it.
fn add_systems(schedules: &mut Schedules, otherwise: InternedScheduleLabel) {
    let physics = writeback_rigid_bodies.into_system_set();
    let with_physics = (schedules.iter().map(|(_, schedule)| schedule))
        .find(|schedule| schedule.graph().system_sets.contains(physics));
    let label = with_physics.map_or(otherwise, Schedule::label);
    let set = Follow
        .before(PhysicsSet::SyncBackend)
        .before(TransformSystems::Propagate)
        .before(Obstacles)
        .before(Solve);
    let systems = (
        chase::plan_chases,
        steer::steer,
        avoid::avoid_each_other,
        drive::drive,
        drive::announce,
    );
    schedules
        .configure_sets(label, set.run_if(resource_exists::<NavGrid>))
        .add_systems(label, systems.chain().in_set(Follow));
}
