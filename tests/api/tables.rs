//! The tables are built, used and mended. They change no cost, so only the counted work shows them.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::app::*;
use crate::support::process::number_from_env;
use crate::support::reference::{self, assert_near};

/// Rows of wall with one gap each, which mislead a search that goes by the straight line, among pillars.
fn maze() -> NavGrid {
    let rng = &mut Rng::with_seed(0);
    let gaps = [(); 8].map(|()| rng.i32(0..128));
    let is_wall = |cell: IVec2| match cell.y % 16 {
        8 => cell.x != gaps[cell.y as usize / 16],
        2 | 4 | 12 | 14 => rng.f32() < 0.1,
        _ => false,
    };
    NavGrid::from_tiles(Vec2::ZERO, UVec2::splat(128), 1., is_wall).unwrap()
}

/// The steps that a new request across the maze takes.
fn steps(app: &mut App) -> u64 {
    steps_with(app, default())
}

fn steps_with(app: &mut App, rules: TerrainRules) -> u64 {
    let agent = app.spawn((
        xy(0.5, 0.5),
        PathRequest::to(vec2(127.5, 127.5))
            .with_smoothing(false)
            .with_terrain(rules),
    ));
    app.update();
    assert_eq!(app.path(agent).status(), PathStatus::Complete);
    app.edit(agent).despawn();
    app.stats().steps
}

#[track_caller]
fn assert_guided(guided: u64, unguided: u64) {
    assert!(
        3 * guided < 2 * unguided,
        "{guided} steps, and {unguided} with no tables"
    );
}

#[test]
fn the_plugin_builds_them_and_builds_them_again_after_ground_is_repriced() {
    let mut app = app_of(plugin());
    app.insert_resource(maze());
    let edits: [fn(&mut NavGrid); 2] = [
        |_| {},
        // Tables by length know nothing of this.
        |grid| {
            grid.set_costs(|cell| if cell.y > 0 { 8. } else { 1. })
                .unwrap()
        },
    ];
    for edit in edits {
        edit(&mut app.grid_mut());
        let unguided = steps(&mut app);
        app.run_frames(60);
        assert_guided(steps(&mut app), unguided);
    }
}

#[test]
fn they_are_built_again_after_more_ground_is_freed_than_a_repair_takes_in() {
    let (mut app, mut grid) = (app_of(plugin()), maze());
    let band = (40..88).flat_map(|y| (0..128).map(move |x| ivec2(x, y)));
    let band = Vec::from_iter(band.filter(|&cell| !grid.is_wall(cell)));
    for &cell in &band {
        grid.set_wall(cell, true).unwrap();
    }
    grid.precompute(0.);
    app.insert_resource(grid).run_frames(60);
    for &cell in &band {
        app.grid_mut().set_wall(cell, false).unwrap();
    }
    let unguided = steps(&mut app);
    app.run_frames(60);
    assert_guided(steps(&mut app), unguided);
}

#[test]
fn precompute_builds_them_at_once() {
    let [unguided, guided] = [false, true].map(|precomputes| {
        let (mut app, mut grid) = (app_of(plugin()), maze());
        if precomputes {
            grid.precompute(0.);
        }
        steps(app.insert_resource(grid))
    });
    assert_guided(guided, unguided);
}

#[test]
fn they_outlast_an_obstacle_that_never_came_to_rest() {
    let mut app = app_of(plugin());
    app.insert_resource(maze());
    let unguided = steps(&mut app);
    let pebble = app.spawn((Obstacle, NavShape::from(Circle::new(0.3)), xy(60., 64.)));
    for _ in 0..60 {
        app.transform_mut(pebble).translation.x += 0.1;
        app.update();
    }
    app.edit(pebble).despawn();
    assert_guided(steps(&mut app), unguided);
}

#[test]
fn they_outlast_digging_and_building() {
    let (mut app, mut rng) = (app_of(plugin()), Rng::with_seed(1));
    app.insert_resource(maze());
    let unguided = steps(&mut app);
    app.run_frames(60);
    for _ in 0..30 {
        let walls = std::iter::repeat_with(|| ivec2(rng.i32(0..128), rng.i32(0..128)));
        let dug = walls
            .take(10_000)
            .find(|&cell| app.grid().is_wall(cell))
            .unwrap();
        app.grid_mut().set_wall(dug, false).unwrap();
        app.grid_mut()
            .set_wall(ivec2(rng.i32(1..127), 16 * rng.i32(1..8)), true)
            .unwrap();
        app.run_frames(9);
        assert_guided(steps(&mut app), unguided);
    }
}

#[test]
fn an_agent_with_costs_of_its_own_gets_tables_for_them() {
    let (mut app, mut grid) = (app_of(plugin()), maze());
    grid.set_costs(|cell| CostArea::new(1.).with_kind(Terrain((cell.y > 0).into())))
        .unwrap();
    app.insert_resource(grid).run_frames(60);
    let rules = || TerrainRules::default().cost(Terrain(1), 8.);
    let unguided = steps_with(&mut app, rules());
    app.run_frames(60);
    assert_guided(3 * steps_with(&mut app, rules()), unguided);
}

/// Blocks and single walls, with patches of terrain unless the seed is even. Some agents have costs of their own.
fn level(seed: u64, rng: &mut Rng) -> (NavGrid, PathOptions) {
    let size = ivec2(rng.i32(8..90), rng.i32(8..70));
    let mut patches = |count: i32| {
        let patch = |_| {
            IRect::from_center_size(
                ivec2(rng.i32(0..size.x), rng.i32(0..size.y)),
                ivec2(rng.i32(0..14), rng.i32(0..14)),
            )
        };
        Vec::from_iter((0..count).map(patch))
    };
    let (blocks, grounds) = (patches(size.element_product() / 300), patches(6));
    let noise = 0.15 * rng.f32().powi(2);
    let is_wall =
        |cell: IVec2| blocks.iter().any(|block| block.contains(cell)) || rng.f32() < noise;
    let mut grid = NavGrid::from_tiles(Vec2::ZERO, size.as_uvec2(), 1., is_wall).unwrap();
    let mut options = PathOptions::from([0., 0., 0.7][seed as usize % 3]);
    if seed % 2 == 1 {
        let costs = [
            1.,
            3.,
            0.5,
            6.,
            1.25,
            2.,
            if seed.is_multiple_of(5) { 1.2345 } else { 10. },
        ];
        let kind = |cell: IVec2| {
            grounds
                .iter()
                .position(|it| it.contains(cell))
                .map_or(0, |it| it + 1)
        };
        grid.set_costs(|cell| {
            CostArea::new(costs[kind(cell)]).with_kind(Terrain(kind(cell) as u8))
        })
        .unwrap();
    }
    if seed % 4 == 3 {
        options.terrain = TerrainRules::default()
            .cost(Terrain(1), 0.3)
            .forbid(Terrain(2));
    }
    if seed.is_multiple_of(7) {
        options.neighbors = Neighbors::Four;
    }
    (grid, options)
}

/// Checks paths and a field against Dijkstra, and returns how many cells were compared.
fn compare(grid: &NavGrid, options: &PathOptions, rng: &mut Rng, context: &str) -> usize {
    let size = grid.size().as_ivec2();
    let cells = std::iter::repeat_with(|| ivec2(rng.i32(0..size.x), rng.i32(0..size.y)));
    let cells = Vec::from_iter(
        cells
            .take(60)
            .filter(|&cell| grid.is_walkable(cell, options)),
    );
    let Some(&goal) = cells.first() else {
        return 0;
    };
    let best = reference::costs(grid, &[goal], options);
    let field = grid.flow_field(&[goal.as_vec2() + 0.5], options).unwrap();
    assert_eq!(field.cells().count(), best.len(), "{context}");
    let reached = cells
        .iter()
        .filter_map(|cell| Some((*cell, *best.get(cell)?)));
    let check = |&(cell, cost): &(IVec2, f32)| {
        let context = format!("{context}, between {cell} and {goal}");
        let [there, back] = [(cell, goal), (goal, cell)]
            .map(|(from, to)| grid.find_cell_path(from, to, options).expect(&context));
        for path in [
            there,
            back.reversed(),
            field.cell_path(cell).expect(&context),
        ] {
            assert_eq!((path.corners()[0], path.end()), (cell, goal), "{context}");
            assert_near(path.cost(), cost, &context);
            assert_near(reference::walk(grid, &path, options), cost, &context);
        }
    };
    let reached = Vec::from_iter(reached);
    reached.iter().for_each(check);

    // Any of several goals may be the nearest.
    let others = Vec::from_iter(reached.iter().skip(1).take(4));
    let points = Vec::from_iter(others.iter().map(|it| it.0.as_vec2() + 0.5));
    let options = PathOptions {
        smooth: false,
        ..options.clone()
    };
    if let Some(least) = others.iter().map(|it| it.1).reduce(f32::min) {
        let (number, _) = grid
            .find_nearest(goal.as_vec2() + 0.5, &points, options)
            .expect(context);
        assert_near(others[number].1, least, context);
    }
    reached.len()
}

/// `NAVGRID_STEPS` sets the number of levels.
#[test]
fn paths_and_fields_are_optimal_while_walls_are_dug_and_built() {
    let (levels, mut compared) = (number_from_env("NAVGRID_STEPS").unwrap_or(60), 0);
    for seed in 0..levels {
        let rng = &mut Rng::with_seed(seed);
        let (mut grid, options) = level(seed, rng);
        grid.precompute(&options);
        for round in 0..5 {
            compared += compare(&grid, &options, rng, &format!("seed {seed}, round {round}"));
            let size = grid.size().as_ivec2();
            for is_wall in [false, false, false, true] {
                let corner = ivec2(rng.i32(0..size.x), rng.i32(0..size.y));
                let side = ivec2(rng.i32(1..6), rng.i32(1..3));
                for cell in
                    (0..side.element_product()).map(|it| corner + ivec2(it % side.x, it / side.x))
                {
                    grid.set_wall(cell.min(size - 1), is_wall).unwrap();
                }
            }
            // Frames mend the tables, and leave them for a long time before they build new ones.
            let mut app = app_of(plugin());
            app.insert_resource(grid).run_frames(6);
            grid = app.world_mut().remove_resource().unwrap();
        }
    }
    assert!(compared as u64 > 100 * levels, "{compared}");
}

#[test]
fn long_searches_on_a_grid_with_no_tables_are_optimal() {
    let rng = &mut Rng::with_seed(0);
    let is_wall = |cell: IVec2| cell.x % 40 == 20 && cell.y % 97 > 3 || rng.f32() < 0.1;
    let mut grid = NavGrid::from_tiles(Vec2::ZERO, uvec2(320, 96), 1., is_wall).unwrap();
    for is_wall in [true, false] {
        assert!(compare(&grid, &default(), rng, "a sketch") > 30);
        (50..90).for_each(|y| {
            grid.set_wall(ivec2(140 + i32::from(is_wall), y), is_wall)
                .unwrap()
        });
        assert!(compare(&grid, &default(), rng, "after edits") > 30);
    }
}

#[test]
fn ground_with_no_corners_has_its_own_cost() {
    for cost in [0.3, 1.25] {
        let mut grid = NavGrid::new(Rect::new(0., 0., 20., 20.), 1.).unwrap();
        grid.set_costs(|_| cost).unwrap();
        grid.precompute(0.);
        assert!(compare(&grid, &default(), &mut Rng::with_seed(0), "even ground") > 50);
    }
}

#[test]
fn they_outlast_many_edits_in_one_frame() {
    let mut app = app_of(plugin());
    app.insert_resource(maze());
    let unguided = steps(&mut app);
    app.run_frames(60);
    for index in 0..400 {
        app.grid_mut()
            .set_wall(ivec2(100, 0), index % 2 == 0)
            .unwrap();
    }
    app.run_frames(2);
    steps(&mut app);
    assert_guided(steps(&mut app), unguided);
}

#[test]
fn the_far_end_of_the_widest_grid_has_taut_paths() {
    let is_wall = |cell: IVec2| cell.x % 10 == 0 && (cell.y < 6) == (cell.x % 20 == 0);
    let is_wall = |cell: IVec2| is_wall(cell) && !(5..7).contains(&cell.y);
    let grid = NavGrid::from_tiles(Vec2::ZERO, uvec2(65_536, 12), 1., is_wall).unwrap();
    let [near, far] = [0., 65_000.].map(|x| {
        grid.find_path(vec2(x + 2.5, 0.5), vec2(x + 95.5, 11.5), 0.)
            .unwrap()
    });
    assert!((near.length() - far.length()).abs() < 0.1 && far.points().len() > 2);
}
