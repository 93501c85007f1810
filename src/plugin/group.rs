//! [`PathfindingPlugin`]: the small plugins that it is made of, and the order of their systems.

use std::time::Duration;

use bevy::app::PluginGroupBuilder;
use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;

use super::following::PathFollowerPlugin;
use super::grids::{DEFAULT_BOUNDS, DEFAULT_CELL_SIZE, GridPlugin};
use super::obstacles::NavObstaclePlugin;
use super::requests::PathRequestPlugin;

/// Builds a [`NavGrid`](crate::NavGrid) from the shapes tagged [`Obstacle`](crate::Obstacle), answers
/// each [`PathRequest`](crate::PathRequest) and moves each [`PathFollower`](crate::PathFollower).
///
/// It needs `MinimalPlugins` and `TransformPlugin`, and draws paths if the app has gizmos. It reads
/// colliders itself, so the physics plugin is needed only for simulating. To leave out a part of
/// it, see [`group`](Self::group).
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

/// Names the group of small plugins.
struct PathfindingPlugins(PathfindingPlugin);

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

    /// Sets [`PathfindingSettings::repath_interval`](crate::PathfindingSettings::repath_interval).
    pub fn with_repath_interval(mut self, interval: Duration) -> Self {
        self.repath_interval = Some(interval);
        self
    }

    /// Runs [`PathfindingSystems::Solve`] in this schedule, in place of `PostUpdate`.
    pub fn in_schedule(mut self, schedule: impl ScheduleLabel) -> Self {
        self.schedule = schedule.intern();
        self
    }

    /// The small plugins that this one is made of, to add in its place. Any of [`NavObstaclePlugin`],
    /// [`PathRequestPlugin`], [`PathFollowerPlugin`] and `PathGizmosPlugin` can be disabled.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_navgrid::prelude::*;
    /// App::new().add_plugins(PathfindingPlugin::default().group().disable::<PathFollowerPlugin>());
    /// ```
    pub fn group(self) -> PluginGroupBuilder {
        PathfindingPlugins(self).build()
    }
}

impl PluginGroup for PathfindingPlugins {
    fn build(self) -> PluginGroupBuilder {
        let PathfindingPlugin {
            bounds,
            cell_size,
            repath_interval,
            schedule,
        } = self.0;
        let group = PluginGroupBuilder::start::<Self>()
            .add(GridPlugin { bounds, cell_size })
            .add(NavObstaclePlugin)
            .add(PathRequestPlugin {
                repath_interval,
                schedule,
            })
            .add(PathFollowerPlugin { schedule });
        #[cfg(feature = "gizmos")]
        let group = group.add(super::debug::PathGizmosPlugin);
        group
    }
}

impl Plugin for PathfindingPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(self.clone().group());
    }
}

/// The plugin's stages, to order your own systems against.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PathfindingSystems {
    /// Runs in `PostStartup` and `PostUpdate`, after physics and transform propagation. After it,
    /// the [`NavGrid`](crate::NavGrid) matches the obstacles, and each path that they cut is `Pending`.
    Obstacles,
    /// Runs in `PostUpdate` after `Obstacles`, or in the schedule given to
    /// [`PathfindingPlugin::in_schedule`]. After it, each [`NavPath`](crate::NavPath) is answered,
    /// as far as the frame's budget goes.
    Solve,
    /// Runs just before the physics step, in whichever schedule that is, and so before the other two.
    /// In an app that simulates no physics it runs in the schedule of `Solve`. After it, each
    /// [`PathFollower`](crate::PathFollower) has moved, or has told physics how to move it.
    Follow,
}
