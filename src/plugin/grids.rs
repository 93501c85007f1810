//! The grid's place in an app: taking up a new one, and giving it its frames.

mod binding;
mod cost_area;
mod edits;
mod error;
mod field;
mod grid;
mod options;
mod path;
mod queries;
mod stats;

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel, SingleThreadedExecutor};
use bevy::platform::time::Instant;
use bevy::prelude::*;

pub use binding::{Host, Phase, Token, Tracked};
pub use cost_area::CostArea;
pub use edits::ObstacleId;
pub use error::PathError;
pub use field::DistanceField;
pub use grid::{DEFAULT_BOUNDS, DEFAULT_CELL_SIZE, NavGrid};
pub(super) use options::with_path_options;
pub use options::{ObstacleKind, PathOptions};
pub use path::{NavPath, PathStatus};
pub use stats::PathfindingStats;

use super::clock::Clock;
use super::group::PathfindingSystems::Obstacles;
use super::physics::after_step;
use super::triggers::OnInsert;

/// The steps within [`Obstacles`], and within [`CatchUp`]. They run only while there is a grid.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GridStep {
    Adopt,
    Read,
    Commit,
    Cut,
}

/// Gives a grid that has just come into a running app its obstacles, so that it need not refuse queries
/// until `PostUpdate`. It runs again for each obstacle that comes or goes in the rest of that frame.
/// It also runs before followers step, so that none walks through a wall that is new.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CatchUp;

pub fn catch_up(world: &mut World) {
    world.run_schedule(CatchUp);
}

/// The schedules that [`Obstacles`] runs in.
pub fn upkeep_schedules() -> [InternedScheduleLabel; 2] {
    [PostStartup.intern(), PostUpdate.intern()]
}

pub struct GridPlugin {
    pub bounds: Rect,
    pub cell_size: f32,
}

impl Plugin for GridPlugin {
    fn build(&self, app: &mut App) {
        use GridStep::{Adopt, Commit, Cut, Read};

        let grid = app.world_mut().remove_resource::<NavGrid>().map(Ok);
        let grid = grid.unwrap_or_else(|| NavGrid::new(self.bounds, self.cell_size));
        let grid = grid.unwrap_or_else(|error| {
            error!("PathfindingPlugin has no grid: {error}");
            NavGrid::invalid(error)
        });
        let is_replaced = |grid: Option<Res<NavGrid>>, host: Res<Host>| {
            grid.is_some_and(|grid| host.has_started && !host.holds(&grid))
        };
        app.register_type::<NavGrid>()
            .register_type::<NavPath>()
            .register_type::<PathfindingStats>()
            .add_plugins(stats::plugin)
            .init_resource::<Host>()
            .add_observer(receive)
            .insert_resource(grid)
            // A grid that is assigned through `ResMut` triggers nothing, so it has to be looked for.
            .add_systems(
                RunFixedMainLoop,
                (catch_up.run_if(is_replaced).ambiguous_with_all())
                    .in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
            );

        let has_grid = resource_exists::<NavGrid>;
        app.configure_sets(CatchUp, (Adopt, Read, Cut).chain().run_if(has_grid))
            .add_systems(CatchUp, adopt.in_set(Adopt))
            .edit_schedule(CatchUp, |it| {
                _ = it.set_executor(SingleThreadedExecutor::new())
            });
        for schedule in upkeep_schedules() {
            app.configure_sets(
                schedule,
                after_step(Obstacles).after(TransformSystems::Propagate),
            )
            .configure_sets(
                schedule,
                (Read, Commit, Cut)
                    .chain()
                    .after(Adopt)
                    .in_set(Obstacles)
                    .run_if(has_grid),
            )
            .add_systems(
                schedule,
                (
                    begin_frame.in_set(Adopt).in_set(Obstacles),
                    end_frame.in_set(Commit),
                ),
            );
        }
    }
}

/// `resource_scope` puts a resource back by inserting it, so this also sees grids that are neither new nor changed.
fn receive(
    _: OnInsert<NavGrid>,
    mut grid: ResMut<NavGrid>,
    host: Res<Host>,
    mut commands: Commands,
) {
    if !host.has_started {
        grid.bypass_change_detection().binding.phase = Phase::Waiting;
    } else if !host.holds(&grid) {
        commands.queue(catch_up);
    } else if let Some((revision, tick)) = host.last_change
        && revision == grid.map().changes.revision
        && grid.binding.phase == Phase::Live
    {
        grid.set_last_changed(tick);
    }
}

/// Has the grid and the paths brought up to date with whatever has been built since the last upkeep.
pub fn catch_up_if_behind(grid: Res<NavGrid>, host: Res<Host>, mut commands: Commands) {
    if host.is_behind || !host.holds(&grid) || grid.map().changes.has_areas() {
        commands.queue(catch_up);
    }
}

fn adopt(mut grid: ResMut<NavGrid>, mut host: ResMut<Host>) {
    host.is_behind = false;
    if !host.holds(&grid) {
        host.adopt(&mut grid);
    }
}

fn begin_frame(
    grid: Option<ResMut<NavGrid>>,
    mut host: ResMut<Host>,
    mut stats: ResMut<PathfindingStats>,
    clock: Clock,
) {
    host.has_started = true;
    stats.repair_time = default();
    match grid {
        Some(mut grid) => {
            grid.bypass_change_detection()
                .atlas
                .map
                .begin_frame(clock.delta());
            adopt(grid, host);
        }
        None => host.let_go(),
    }
}

fn end_frame(
    mut grid: ResMut<NavGrid>,
    mut host: ResMut<Host>,
    mut stats: ResMut<PathfindingStats>,
) {
    tend(&mut grid, &mut stats, |grid| {
        grid.binding.phase = Phase::Live;
        grid.atlas.end_frame();
    });
    host.last_change = Some((grid.map().changes.revision, grid.last_changed()));
}

/// Does some upkeep and times it. The resource counts as changed only if the map has changed.
pub fn tend(
    resource: &mut ResMut<NavGrid>,
    stats: &mut PathfindingStats,
    work: impl FnOnce(&mut NavGrid),
) {
    let (began, grid) = (Instant::now(), resource.bypass_change_detection());
    let revision = grid.map().changes.revision;
    work(grid);
    if grid.map().changes.revision != revision {
        resource.set_changed();
    }
    stats.repair_time += began.elapsed();
}
