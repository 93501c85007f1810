//! Answers each entity that asks for a path, and keeps the answer true.

mod agents;
mod asker;
mod chase;
mod cuts;
mod queueing;
mod request;
mod solve;

use std::time::Duration;

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;

pub use agents::{Agents, Orders};
pub use asker::{Asker, PathStatusChanged};
pub use chase::Chase;
pub use request::{PathRequest, PathTarget};

use super::grids::{CatchUp, GridStep, NavGrid, upkeep_schedules};
use super::group::PathfindingSystems::{Obstacles, Solve};
use super::physics::{after_step, before_step};
use asker::announce_statuses;
use cuts::cut_paths;
use queueing::queue_requests;
use solve::{report_sight, solve_requests};

/// Settings that can be changed while the app runs.
#[derive(Resource, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::ecs::plugin"]
#[reflect(Resource, Default)]
pub struct PathfindingSettings {
    /// How often a path is brought up to date with a moved start or target, or a new shortcut.
    /// Default one second. Zero means every frame.
    pub repath_interval: Duration,
    /// The work after which the remaining requests wait for the next frame. A step is a cell queued
    /// by a search, or a cast: about 0.1 µs on one thread of a desktop machine. Default 40,000.
    pub steps_per_frame: u64,
}

impl Default for PathfindingSettings {
    fn default() -> Self {
        Self {
            repath_interval: Duration::from_secs(1),
            steps_per_frame: 40_000,
        }
    }
}

/// The part of [`PathfindingPlugin`](crate::PathfindingPlugin) that answers each [`PathRequest`] and
/// [`Chase`]. A game that only calls the [`NavGrid`] directly can do without it.
#[derive(Debug)]
pub struct PathRequestPlugin {
    pub(super) repath_interval: Option<Duration>,
    pub(super) schedule: InternedScheduleLabel,
}

impl Plugin for PathRequestPlugin {
    fn build(&self, app: &mut App) {
        let mut settings = app
            .world_mut()
            .get_resource_or_init::<PathfindingSettings>();
        settings.repath_interval = self.repath_interval.unwrap_or(settings.repath_interval);
        app.register_type::<Chase>()
            .register_type::<PathRequest>()
            .register_type::<PathfindingSettings>()
            .add_plugins((asker::plugin, cuts::plugin))
            .init_resource::<solve::Solver>();

        for schedule in upkeep_schedules().into_iter().chain([CatchUp.intern()]) {
            app.add_systems(schedule, cut_paths.in_set(GridStep::Cut));
        }
        let solve = (
            queue_requests,
            solve_requests,
            report_sight,
            announce_statuses,
        )
            .chain();
        // In a schedule of the game's choice, its own steering comes between solving and physics.
        let set = match self.schedule == PostUpdate.intern() {
            true => after_step(Solve).after(Obstacles),
            false => before_step(Solve),
        };
        app.configure_sets(self.schedule, set.run_if(resource_exists::<NavGrid>))
            .add_systems(self.schedule, solve.in_set(Solve));
        if self.schedule != PostUpdate.intern() {
            // Tiles may be edited before the solver runs, and paths cut after it has.
            app.add_systems(
                self.schedule,
                cut_paths.before(queue_requests).in_set(Solve),
            )
            .add_systems(
                PostUpdate,
                announce_statuses.after(cut_paths).in_set(GridStep::Cut),
            );
        }
    }
}
