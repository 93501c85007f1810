//! What the plugin needs of a physics crate. Each backend holds only what sets its crate apart, and
//! any number of them can be compiled in.

#[cfg(feature = "avian")]
mod avian;
mod bodies;
#[cfg(any(feature = "rapier", feature = "avian"))]
mod colliders;
mod nav_shape;
#[cfg(feature = "rapier")]
mod rapier;
mod shapes;

use bevy::ecs::schedule::{InternedScheduleLabel, InternedSystemSet, ScheduleConfigs};
use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;

pub use bodies::{Body, Engine, Engines, Rates};
pub use nav_shape::NavShape;
pub use shapes::{AsShape, EntityShapes, ShapeStructure};

/// The system sets of one physics crate's step.
struct StepSets {
    first: InternedSystemSet,
    last: InternedSystemSet,
    stepping: InternedSystemSet,
    /// Adds a system that sees the velocities as the solver leaves them, before the game can.
    add_after_solver: fn(&mut Schedules, InternedScheduleLabel, ScheduleConfigs<ScheduleSystem>),
    /// A set that only the schedule in which the crate steps has.
    proof: InternedSystemSet,
}

fn steps() -> impl Iterator<Item = StepSets> {
    let steps: [StepSets; _] = [
        #[cfg(feature = "rapier")]
        rapier::step_sets(),
        #[cfg(feature = "avian")]
        avian::step_sets(),
    ];
    steps.into_iter()
}

/// Orders a set ahead of the physics step, if that is in the same schedule.
pub fn before_step(set: impl SystemSet) -> ScheduleConfigs<InternedSystemSet> {
    steps().fold(set.into_configs(), |set, step| set.before(step.first))
}

pub fn after_step(set: impl SystemSet) -> ScheduleConfigs<InternedSystemSet> {
    steps().fold(set.into_configs(), |set, step| set.after(step.last))
}

/// Finds the schedule in which physics steps, if it does. Adds one system that runs only if it is let
/// step, and one that runs just after its solver.
pub fn join_step(
    schedules: &mut Schedules,
    on_step: ScheduleConfigs<ScheduleSystem>,
    after_solver: ScheduleConfigs<ScheduleSystem>,
) -> Option<InternedScheduleLabel> {
    let (step, label) = steps().find_map(|step| {
        let mut all = schedules.iter().map(|(_, schedule)| schedule);
        let label = all
            .find(|it| it.graph().system_sets.contains(step.proof))?
            .label();
        Some((step, label))
    })?;
    schedules.add_systems(label, on_step.in_set(step.stepping));
    (step.add_after_solver)(schedules, label, after_solver.ambiguous_with_all());
    Some(label)
}
