//! Puts the followers' systems just ahead of the physics step.

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;

use super::{
    Avoidance, FollowerState, OutsideVelocity, PathFollower, Waypoints, avoid, berth, cross, drive,
    landing, march, steer,
};
use crate::plugin::grids::{LocalGrid, NavGrid, PlaceGrids, catch_up_if_behind, place_grids};
use crate::plugin::group::PathfindingSystems::{Follow, Obstacles, Solve};
use crate::plugin::physics::{after_step, before_step, join_step};
use crate::plugin::seldom::at_once;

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
            .register_type::<OutsideVelocity>()
            .register_type::<PathFollower>()
            .register_type::<Waypoints>()
            .init_resource::<PhysicsGate>()
            .init_resource::<cross::Traffic>()
            .add_observer(berth::receive)
            .add_observer(berth::discharge)
            .add_systems(
                PostUpdate,
                berth::carry_riders::<false>
                    .run_if(any_with_component::<berth::Berth>)
                    .after(PlaceGrids)
                    .before(TransformSystems::Propagate)
                    .before(Obstacles),
            )
            .add_observer(drive::let_go)
            .add_observer(drive::put_away)
            // By then the physics plugin is in, whichever of the two was added first.
            .add_systems(
                PreStartup,
                move |mut schedules: ResMut<Schedules>, mut gate: ResMut<PhysicsGate>| {
                    gate.is_watched = add_systems(&mut schedules, otherwise);
                },
            );
    }
}

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct AfterStep;

/// Tells whether a run condition of the game's keeps physics from stepping.
#[derive(Resource, Default)]
pub struct PhysicsGate {
    is_watched: bool,
    is_step_owed: bool,
}

impl PhysicsGate {
    /// Whether physics has stepped since this was last asked.
    pub fn was_open(&mut self) -> bool {
        !std::mem::replace(&mut self.is_step_owed, self.is_watched)
    }
}

/// A velocity lands a body on a waypoint only if exactly one physics step follows it. Returns whether
/// there is such a step.
fn add_systems(schedules: &mut Schedules, otherwise: InternedScheduleLabel) -> bool {
    let note_step = |mut gate: ResMut<PhysicsGate>| gate.is_step_owed = false;
    let stepping = join_step(
        schedules,
        note_step.into_configs(),
        drive::note_velocities.into_configs(),
    );
    let (label, set) = (stepping.unwrap_or(otherwise), before_step(Follow));
    let set = match label == PostUpdate.intern() {
        true => set
            .before(TransformSystems::Propagate)
            .before(PlaceGrids)
            .before(Obstacles)
            .before(Solve),
        false => set.after(Solve),
    };
    // A grid may have moved since the last `PostUpdate`, and its riders must have before anyone asks where they are.
    let is_fixed = stepping.is_some_and(|it| it != PostUpdate.intern());
    let riders = |in_step: bool| {
        if in_step {
            berth::carry_riders::<true>.into_configs()
        } else {
            berth::carry_riders::<false>.into_configs()
        }
    };
    let carry = |in_step: bool| {
        (place_grids, riders(in_step))
            .chain()
            .run_if(any_with_component::<LocalGrid>)
    };
    if otherwise != PostUpdate.intern() {
        schedules.add_systems(otherwise, carry(false).before(Solve));
    }
    if stepping.is_some() {
        let set = after_step(AfterStep)
            .after(Follow)
            .before(PlaceGrids)
            .before(TransformSystems::Propagate);
        schedules.configure_sets(label, set).add_systems(
            label,
            drive::hold_on_links
                .run_if(cross::has_traffic)
                .in_set(AfterStep),
        );
    }
    if is_fixed {
        schedules.add_systems(
            label,
            carry(true).after(drive::hold_on_links).in_set(AfterStep),
        );
    }
    let systems = (
        catch_up_if_behind,
        carry(is_fixed),
        march::keep_pace,
        steer::steer,
        cross::cross_links.run_if(cross::has_traffic),
        avoid::avoid_each_other,
        drive::add_outside_velocities,
        drive::drive,
        // The second notes where those are who have just come aboard.
        (at_once(landing::report_crossings), riders(is_fixed))
            .chain()
            .run_if(cross::has_traffic),
    );
    schedules
        .configure_sets(label, set.run_if(resource_exists::<NavGrid>))
        .add_systems(label, systems.chain().in_set(Follow));
    stepping.is_some()
}
