//! The landmark tables are built, and used. They change no answer, so only the counted work shows them.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::app::*;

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
    let agent = app.spawn((
        xy(0.5, 0.5),
        PathRequest::to(vec2(127.5, 127.5)).with_smoothing(false),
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
fn the_plugin_builds_them_and_builds_them_again_after_ground_is_freed_or_repriced() {
    let mut app = app_of(plugin());
    app.insert_resource(maze());
    let edits: [fn(&mut NavGrid); 3] = [
        |_| {},
        |grid| {
            [true, false]
                .into_iter()
                .for_each(|is_wall| grid.set_wall(IVec2::X, is_wall).unwrap())
        },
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
