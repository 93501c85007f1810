//! Systems that most games never need.

use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;

/// Has a system apply its commands at once. Otherwise its schedule would stop for them in every frame, even when a
/// run condition skips it.
pub fn at_once<M: 'static>(
    system: impl IntoSystem<(), (), M> + Copy + Send + Sync + 'static,
) -> ScheduleConfigs<ScheduleSystem> {
    (move |world: &mut World| -> Result { Ok(world.run_system_cached(system)?) })
        .ambiguous_with_all()
}
