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
use bevy::prelude::*;

pub use bodies::{Body, Engine, Engines, Rates, Timing};
pub use nav_shape::NavShape;
pub use shapes::{AsShape, EntityShapes, ShapeStructure};

/// The system sets of one physics crate's step.
struct StepSets {
    first: InternedSystemSet,
    last: InternedSystemSet,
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

/// The schedule in which physics steps, if it does.
pub fn step_schedule(schedules: &Schedules) -> Option<InternedScheduleLabel> {
    steps().find_map(|step| {
        let mut all = schedules.iter().map(|(_, schedule)| schedule);
        all.find(|it| it.graph().system_sets.contains(step.proof))
            .map(Schedule::label)
    })
}
