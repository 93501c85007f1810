//! The plugin, its settings and the order of its systems.

use std::time::Duration;

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;
use bevy_rapier2d::plugin::PhysicsSet;

use super::cuts::{Watched, cut_paths, stop_watching};
use super::obstacle::{self, Obstacle, sync_obstacles};
use super::request::{PathRequest, announce_statuses, clean_up, wake_up};
use super::solve::{Queue, queue_requests, solve_requests};
use super::stats::{self, PathfindingStats};
use crate::map::terrain::CostArea;
use crate::path::NavPath;
use crate::plugin::grid::{DEFAULT_BOUNDS, DEFAULT_CELL_SIZE, NavGrid};

/// Builds a [`NavGrid`] from the colliders tagged [`Obstacle`], and answers each [`PathRequest`].
///
/// It needs `MinimalPlugins` and `TransformPlugin`, and draws paths if the app has gizmos. It reads
/// Rapier's components itself, so Rapier's plugin is needed only for simulating.
///
/// Settings that make no grid are logged as an error, and every request then fails with that error.
#[derive(Clone, Debug)]
pub struct PathfindingPlugin {
    bounds: Rect,
    cell_size: f32,
    repath_interval: Option<Duration>,
    schedule: InternedScheduleLabel,
}

impl Default for PathfindingPlugin {
    /// Covers (-1024, -1024) to (1024, 1024) with cells of size 8.
    fn default() -> Self {
        Self::new(DEFAULT_BOUNDS, DEFAULT_CELL_SIZE)
    }
}

impl PathfindingPlugin {
    /// Covers `bounds` with square cells. A passage three cells wider than the agent is always found.
    pub fn new(bounds: Rect, cell_size: f32) -> Self {
        Self {
            bounds,
            cell_size,
            repath_interval: None,
            schedule: PostUpdate.intern(),
        }
    }

    /// Sets [`PathfindingSettings::repath_interval`].
    pub fn with_repath_interval(mut self, interval: Duration) -> Self {
        self.repath_interval = Some(interval);
        self
    }

    /// Runs [`PathfindingSystems::Solve`] in this schedule, in place of `PostUpdate`.
    pub fn in_schedule(mut self, schedule: impl ScheduleLabel) -> Self {
        self.schedule = schedule.intern();
        self
    }
}

/// Settings that can be changed while the app runs.
#[derive(Resource, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::ecs::plugin"]
#[reflect(Resource, Default)]
pub struct PathfindingSettings {
    /// How often a path is brought up to date with a moved start or target, or a new shortcut.
    /// Default one second. Zero means every frame.
    pub repath_interval: Duration,
    /// The work after which the remaining requests wait for the next frame. A step is a cell queued
    /// by a search, or a cast: about 0.1 µs on one thread of a desktop machine. Default 100,000.
    pub steps_per_frame: u64,
}

impl Default for PathfindingSettings {
    fn default() -> Self {
        Self {
            repath_interval: Duration::from_secs(1),
            steps_per_frame: 100_000,
        }
    }
}

/// The plugin's stages, to order your own systems against.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PathfindingSystems {
    /// Runs in `PostStartup` and `PostUpdate`, after physics and transform propagation. After it,
    /// the [`NavGrid`] matches the colliders, and each path that they cut is `Pending`.
    Obstacles,
    /// Runs in `PostUpdate` after `Obstacles`, or in the schedule given to
    /// [`PathfindingPlugin::in_schedule`]. After it, each [`NavPath`] is answered, as far as the
    /// frame's budget goes.
    Solve,
    /// Runs just before Rapier's step, in whichever schedule that is, and so before the other two.
    /// In an app without Rapier's plugin it runs in the schedule of `Solve`. After it, each
    /// [`PathFollower`](crate::PathFollower) has moved, or has told physics how to move it.
    Follow,
}

impl Plugin for PathfindingPlugin {
    fn build(&self, app: &mut App) {
        use PathfindingSystems::{Obstacles, Solve};

        let grid = app.world_mut().remove_resource::<NavGrid>().map(Ok);
        let grid = grid.unwrap_or_else(|| NavGrid::new(self.bounds, self.cell_size));
        let grid = grid.unwrap_or_else(|error| {
            error!("PathfindingPlugin has no grid: {error}");
            NavGrid::invalid(error)
        });
        let mut settings = app
            .world_mut()
            .get_resource_or_init::<PathfindingSettings>();
        settings.repath_interval = self.repath_interval.unwrap_or(settings.repath_interval);

        app.register_type::<NavGrid>()
            .register_type::<CostArea>()
            .register_type::<NavPath>()
            .register_type::<Obstacle>()
            .register_type::<PathRequest>()
            .register_type::<PathfindingSettings>()
            .register_type::<PathfindingStats>()
            .add_plugins((obstacle::plugin, stats::plugin))
            .add_observer(clean_up)
            .add_observer(wake_up)
            .add_observer(stop_watching)
            .insert_resource(Watched::new(&grid))
            .init_resource::<Queue>()
            .insert_resource(grid);

        let has_grid = resource_exists::<NavGrid>;
        for schedule in [PostStartup.intern(), PostUpdate.intern()] {
            let after_moves = Obstacles
                .after(TransformSystems::Propagate)
                .after(PhysicsSet::Writeback);
            app.configure_sets(schedule, after_moves.run_if(has_grid))
                .add_systems(
                    schedule,
                    (sync_obstacles, cut_paths).chain().in_set(Obstacles),
                );
        }
        let solve = (
            queue_requests,
            solve_requests,
            announce_statuses,
            stats::measure,
        )
            .chain();
        app.configure_sets(
            self.schedule,
            Solve
                .after(Obstacles)
                .after(PhysicsSet::Writeback)
                .run_if(has_grid),
        )
        .add_systems(self.schedule, solve.in_set(Solve));
        if self.schedule != PostUpdate.intern() {
            // Tiles may be edited before the solver runs, and paths cut after it has.
            app.add_systems(
                self.schedule,
                cut_paths.before(queue_requests).in_set(Solve),
            )
            .add_systems(
                PostUpdate,
                announce_statuses.after(cut_paths).in_set(Obstacles),
            );
        }

        super::follow::plugin(app, self.schedule);
        #[cfg(feature = "gizmos")]
        super::gizmos::register(app);
    }

    /// Bevy's gizmo plugin may have been added after this one.
    #[cfg(feature = "gizmos")]
    fn finish(&self, app: &mut App) {
        super::gizmos::register(app);
    }
}
