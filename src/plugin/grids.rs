//! The grids' place in an app: taking up new ones, and giving them their frames.

mod all;
mod anchor;
mod answers;
mod binding;
mod cost_area;
mod edits;
mod error;
mod field;
mod grid;
mod id;
mod local;
mod options;
mod path;
mod queries;
mod stats;

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel, SingleThreadedExecutor};
use bevy::platform::time::Instant;
use bevy::prelude::*;

pub use all::{GridsMut, NavGrids};
pub use anchor::{GridAnchor, GridScrolled};
pub use answers::GridSet;
pub use binding::{Host, Phase, Tracked};
pub use cost_area::CostArea;
pub use edits::ObstacleId;
pub use error::PathError;
pub use field::DistanceField;
pub use grid::{DEFAULT_BOUNDS, DEFAULT_CELL_SIZE, NavGrid};
pub use id::{GridId, GridPoint};
pub use local::{GridPlane, LocalGrid, OnGrid, place_grids};
pub(super) use options::with_path_options;
pub use options::{ObstacleKind, PathOptions};
pub use path::{NavPath, PathLeg, PathLink, PathStatus};
pub use stats::PathfindingStats;

use super::clock::Clock;
use super::group::PathfindingSystems::Obstacles;
use super::physics::after_step;
use super::seldom::at_once;
use super::triggers::OnInsert;
use crate::search::Slices;

/// The steps within [`Obstacles`], and within [`CatchUp`]. They run only while there is a grid.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GridStep {
    Adopt,
    Read,
    Link,
    Commit,
    Cut,
}

/// Notes where the local grids are, in `PostUpdate` between physics and transform propagation.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlaceGrids;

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
        use GridStep::{Adopt, Commit, Cut, Link, Read};

        let grid = app.world_mut().remove_resource::<NavGrid>().map(Ok);
        let grid = grid.unwrap_or_else(|| NavGrid::new(self.bounds, self.cell_size));
        let grid = grid.unwrap_or_else(|error| {
            error!("PathfindingPlugin has no grid: {error}");
            NavGrid::invalid(error)
        });
        let is_replaced = |grid: Option<Res<NavGrid>>, host: Res<Host>| {
            grid.is_some_and(|grid| host.has_started && !host.holds(GridId::Main, &grid))
        };
        app.register_type::<NavGrid>()
            .register_type::<GridAnchor>()
            .register_type::<GridPlane>()
            .register_type::<OnGrid>()
            .register_type::<NavPath>()
            .register_type::<PathfindingStats>()
            .add_plugins((stats::plugin, super::links::plugin))
            .init_resource::<Host>()
            .add_observer(receive)
            .add_observer(local::receive)
            .insert_resource(grid)
            // A grid that is assigned through `ResMut` triggers nothing, so it has to be looked for.
            .add_systems(
                RunFixedMainLoop,
                (catch_up.run_if(is_replaced).ambiguous_with_all())
                    .in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
            );

        let has_grid = resource_exists::<NavGrid>;
        app.configure_sets(CatchUp, (Adopt, Read, Link, Cut).chain().run_if(has_grid))
            .add_systems(CatchUp, (place_grids, adopt).chain().in_set(Adopt))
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
                (Read, Link, Commit, Cut)
                    .chain()
                    .after(Adopt)
                    .in_set(Obstacles)
                    .run_if(has_grid),
            )
            .configure_sets(
                schedule,
                after_step(PlaceGrids)
                    .before(TransformSystems::Propagate)
                    .before(Obstacles)
                    .run_if(any_with_component::<LocalGrid>),
            )
            .add_systems(
                schedule,
                (
                    place_grids.in_set(PlaceGrids),
                    (
                        let_go.run_if(not(has_grid)),
                        (
                            begin_frame,
                            at_once(anchor::scroll_grids).run_if(any_with_component::<GridAnchor>),
                        )
                            .chain()
                            .run_if(has_grid),
                    )
                        .chain()
                        .in_set(Adopt)
                        .in_set(Obstacles),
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
    } else if !host.holds(GridId::Main, &grid) {
        commands.queue(catch_up);
    } else if let Some((revision, tick)) = host.last_change
        && revision == grid.map().changes.revision
        && grid.binding.phase == Phase::Live
    {
        grid.set_last_changed(tick);
    }
}

/// Has the grids and the paths brought up to date with whatever has been built since the last upkeep.
pub fn catch_up_if_behind(
    main: Res<NavGrid>,
    locals: Query<(Entity, &LocalGrid), Changed<LocalGrid>>,
    host: Res<Host>,
    mut commands: Commands,
) {
    let is_behind =
        |id: GridId, grid: &NavGrid| !host.holds(id, grid) || grid.map().changes.has_areas();
    if host.is_behind
        || is_behind(GridId::Main, &main)
        || locals
            .iter()
            .any(|(entity, it)| is_behind(entity.into(), it))
    {
        commands.queue(catch_up);
    }
}

fn adopt(mut grids: GridsMut, mut host: ResMut<Host>) {
    host.is_behind = false;
    let mut count = 0;
    for (id, mut grid) in grids.iter_mut() {
        count += 1;
        if !host.holds(id, &grid) {
            host.adopt(id, &mut grid);
        }
    }
    host.drop_lost(count, |id| grids.get(id).is_some());
}

fn let_go(mut host: ResMut<Host>, mut stats: ResMut<PathfindingStats>) {
    (host.has_started, stats.repair_time) = (true, default());
    host.let_go();
}

fn begin_frame(
    mut grids: GridsMut,
    mut host: ResMut<Host>,
    mut stats: ResMut<PathfindingStats>,
    clock: Clock,
) {
    (host.has_started, stats.repair_time) = (true, default());
    let delta = clock.delta();
    if host.has_grid() {
        // Only an app with no requests has any left.
        host.renewed.clear();
    }
    for (_, mut grid) in grids.iter_mut() {
        grid.bypass_change_detection().atlas.map.begin_frame(delta);
    }
    adopt(grids, host);
}

fn end_frame(
    mut grids: GridsMut,
    mut host: ResMut<Host>,
    mut stats: ResMut<PathfindingStats>,
    mut turn: Local<usize>,
) {
    let (began, mut slices) = (Instant::now(), Slices::after(stats.steps));
    // A grid that never stops building must not keep the rest from it.
    let mut all = Vec::from_iter(grids.iter_mut().map(|it| it.1));
    let first = *turn % all.len();
    all.rotate_left(first);
    *turn = first + 1;
    for mut grid in all {
        tend(&mut grid, |grid| {
            grid.binding.phase = Phase::Live;
            grid.atlas.end_frame(&mut slices);
        });
    }
    host.slices = slices;
    host.last_change = Some((grids.main.map().changes.revision, grids.main.last_changed()));
    stats.repair_time += began.elapsed();
}

/// Does some upkeep. The grid counts as changed only if its map or its links have changed.
#[inline]
pub fn tend<R>(grid: &mut Mut<NavGrid>, work: impl FnOnce(&mut NavGrid) -> R) -> R {
    let revisions = |grid: &NavGrid| (grid.map().changes.revision, grid.links.revision);
    let before = revisions(grid);
    let result = work(grid.bypass_change_detection());
    if revisions(grid) != before {
        grid.set_changed();
    }
    result
}
