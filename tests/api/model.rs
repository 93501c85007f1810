//! Applies random changes to a world, one a frame. After each, the grid must equal a fresh build, and
//! every path that is not pending must be clear of every shape and of closed ground.
//!
//! `NAVGRID_STEPS` sets the number of changes. Each run of 500 has a world and a seed of its own, and
//! `NAVGRID_SEED` sets the first seed.

mod changes;
mod expected;
mod floors;
mod physics;

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::app::TestApp;
use crate::support::backend::for_each_backend;
use crate::support::judge::{Wall, assert_clear, assert_same_cells, cells, clearance};
use crate::support::process::number_from_env;
use crate::support::random::cell_in;
use crate::support::reference::integrate;
use changes::Model;
use expected::{Builder, roles, walls};
use physics::Physics;

const STEPS_PER_WORLD: u64 = 500;

for_each_backend!(the_grid_and_the_paths_follow_any_sequence_of_changes);

/// The agents for which the cells are compared.
fn agents() -> [PathOptions; 3] {
    let [point, small, large] = [0., 4., 13.].map(PathOptions::from);
    [point, small.ignoring(ObstacleKind(1)), large]
}

fn the_grid_and_the_paths_follow_any_sequence_of_changes<P: Physics>() {
    let worlds = (number_from_env("NAVGRID_STEPS").unwrap_or(4000)).div_ceil(STEPS_PER_WORLD);
    let first = number_from_env("NAVGRID_SEED").unwrap_or(0);
    let (mut builder, mut detours) = (Builder::new(), 0);
    for seed in first..first + worlds {
        let mut model = Model::<P>::new(app_for::<P>(seed), Rng::with_seed(seed));
        for step in 0..STEPS_PER_WORLD {
            let change = model.change();
            model.app.update();

            let context = format!("seed {seed}, step {step}, after {change}");
            let (world, grid) = (model.app.world(), model.app.grid());
            let roles = roles::<P>(world, &model.things);
            let fresh = builder.build::<P>(world, &roles, &model.tiles);
            assert_same_cells(grid, fresh, &agents(), &context);
            let same_cost = |cell: IVec2| grid.cost(cell, 0.) == fresh.cost(cell, 0.);
            assert!(cells(grid).all(same_cost), "{context}");
            assert_same_search(grid, fresh, &mut model.rng, &context);
            for (agent, options) in &model.agents {
                let (path, walls) = (model.app.path(*agent), walls(grid, &roles, options));
                assert_path_is_clear::<P>(path, options.radius, &walls, grid, &context);
                detours += u64::from(path.points().len() > 2);
            }
        }
    }
    println!(
        "{} steps, {detours} paths with bends",
        worlds * STEPS_PER_WORLD
    );
    assert!(detours > worlds * STEPS_PER_WORLD / 4);
}

/// Takes the schedules for physics and for solving in turn.
fn app_for<P: Physics>(seed: u64) -> App {
    let plugin = PathfindingPlugin::default();
    let plugin = match seed % 4 {
        0 | 1 => plugin,
        2 => plugin.in_schedule(Update),
        _ => plugin.in_schedule(FixedUpdate),
    };
    let mut app = P::app(plugin, seed % 2 == 1);
    run_on_this_thread(&mut app);
    app
}

/// Handing systems to other threads would be most of the cost of a frame this small.
pub fn run_on_this_thread(app: &mut App) {
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
}

/// Stale regions or landmarks leave the cells right, and show only in a search.
fn assert_same_search(grid: &NavGrid, fresh: &NavGrid, rng: &mut Rng, context: &str) {
    let (start, goal) = (cell_in(rng, grid), cell_in(rng, grid));
    let agent = rng.choice(agents()).unwrap();
    let cost = |grid: &NavGrid| grid.find_cell_path(start, goal, &agent).map(|p| p.cost());
    match (cost(grid), cost(fresh)) {
        (Ok(kept), Ok(new)) => assert!((kept - new).abs() < 1e-3, "{context}: {kept}, not {new}"),
        (kept, new) => assert_eq!(kept, new, "{context}"),
    }
}

fn assert_path_is_clear<P: Physics>(
    path: &NavPath,
    radius: f32,
    walls: &[Wall],
    grid: &NavGrid,
    context: &str,
) {
    if matches!(path.status(), PathStatus::Pending | PathStatus::Failed(_)) {
        return;
    }
    let (points, skin) = (path.points(), P::SLACK * grid.cell_size());
    let gap = clearance(walls, points[0], points[0]);
    let is_on_open_ground = grid
        .world_to_cell(points[0])
        .is_some_and(|cell| grid.cost(cell, 0.).is_some());
    let steps_out = gap <= radius + skin || !is_on_open_ground;
    let on_free_ground = &points[usize::from(steps_out)..];
    assert_clear(walls, on_free_ground, radius, context);
    assert!(
        on_free_ground.iter().all(|&p| grid.bounds().contains(p)),
        "{context}"
    );
    assert!(
        cells(grid).all(|cell| grid.cost(cell, 0.).is_some())
            || integrate(grid, on_free_ground, &default()).is_finite(),
        "{context}: {path:?} enters closed ground"
    );
    if steps_out && gap > skin {
        // A step out may graze a corner, so it counts as crossing only if lines beside it do too.
        let aside = (points[1] - points[0]).normalize_or_zero().perp() * skin / 10.;
        let crosses = |wall: &&Wall| {
            let hits = |shift: Vec2| wall.distance(points[0] + shift, points[1] + shift) < 1e-4;
            hits(aside) && hits(-aside)
        };
        let crossed = walls.iter().find(crosses);
        assert!(crossed.is_none(), "{context}: {path:?} crosses {crossed:?}");
    }
}
