//! Bounds, cells and limits, and the questions that a grid answers on the spot.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_navgrid::{MAX_CELLS, MAX_RADIUS, MAX_SIDE};
use bevy_rapier2d::prelude::*;

use crate::support::app::*;
use crate::support::judge::{Wall, assert_clear, cells};

/// Off centre, negative, not square, not a whole number of cells, tiny and far away.
fn odd_layouts() -> [(Rect, f32, UVec2); 6] {
    [
        (Rect::new(100., 300., 420., 500.), 10., (32, 20)),
        (Rect::new(-900., -700., -500., -100.), 20., (20, 30)),
        (Rect::new(-33., -71., 170., 96.), 10., (21, 17)),
        (Rect::new(0., 0., 2.1, 3.3), 0.1, (21, 33)),
        (Rect::new(-0.01, -0.01, 0.01, 0.01), 0.001, (20, 20)),
        (Rect::new(1e5, -1e5, 1e5 + 300., -1e5 + 300.), 8., (38, 38)),
    ]
    .map(|(bounds, cell, size)| (bounds, cell, size.into()))
}

#[test]
fn cells_and_positions_convert_both_ways() {
    for (bounds, cell_size, size) in odd_layouts() {
        let grid = NavGrid::new(bounds, cell_size).unwrap();
        assert_eq!(grid.size(), size);
        for cell in cells(&grid) {
            let center = grid.cell_to_world(cell).unwrap();
            let expected = bounds.min + (cell.as_vec2() + 0.5) * cell_size;
            assert!(center.distance(expected) < 0.01 * cell_size);
            let is_inside = bounds.contains(center);
            assert_eq!(grid.world_to_cell(center), is_inside.then_some(cell));
            assert_eq!(grid.is_walkable(cell, 0.), is_inside);
        }
        assert_eq!(grid.world_to_cell(bounds.min), Some(IVec2::ZERO));
        assert_eq!(grid.world_to_cell(bounds.max), Some(size.as_ivec2() - 1));
        assert_eq!(grid.world_to_cell(bounds.max + cell_size / 10.), None);
    }
}

#[test]
fn paths_run_from_corner_to_corner_of_any_bounds() {
    for (bounds, cell_size, _) in odd_layouts() {
        let mut app = app_with(PathfindingPlugin::new(bounds, cell_size));
        let Vec2 { x, y } = bounds.center();
        let wall = Wall::new(Collider::ball(4. * cell_size), x, y);
        app.spawn((Obstacle, wall.collider.clone(), wall.transform()));
        let agent = app.spawn((
            at(bounds.min),
            PathRequest::to(bounds.max).with_radius(cell_size),
        ));
        app.update();
        let path = app.path(agent);
        assert_eq!((path.points()[0], end_of(path)), (bounds.min, bounds.max));
        assert!(path.points().iter().all(|&point| bounds.contains(point)));
        assert_clear(&[wall], path.points(), cell_size, &format!("{bounds:?}"));
    }
}

#[test]
fn line_of_sight_goes_by_real_shapes_and_the_radius() {
    let mut app = app();
    app.spawn((Obstacle, Collider::ball(0.5), xy(0., 4.)));
    app.update();
    let (grid, from, to) = (app.grid(), Vec2::X * -100., Vec2::X * 100.);
    let sees = |radius: f32| grid.line_of_sight(from, to, radius);
    assert_eq!(
        [0., 3.4, 3.6, -1., f32::NAN].map(sees),
        [true, true, false, false, false]
    );
    assert!(!grid.line_of_sight(from, Vec2::NAN, 0.));
}

#[test]
fn settings_that_make_no_grid_fail_every_request_with_the_cause() {
    let rect = |max: Vec2| Rect {
        min: Vec2::ZERO,
        max,
    };
    for (bounds, cell_size, cause) in [
        (rect(Vec2::new(9., 0.)), 1., "[0, 0] to [9, 0] are empty"),
        (rect(Vec2::NEG_ONE), 1., "are empty"),
        (rect(Vec2::NAN), 1., "not finite"),
        (rect(Vec2::INFINITY), 1., "not finite"),
        (
            BOUNDS,
            0.,
            "cell size must be positive and finite, but is 0",
        ),
        (BOUNDS, -2., "but is -2"),
        (BOUNDS, f32::NAN, "but is NaN"),
        (BOUNDS, 2000., "more than twice the width or height"),
        (
            rect(Vec2::splat(1e4)),
            1.,
            "10000 x 10000 is too many cells",
        ),
        (BOUNDS, f32::MIN_POSITIVE, "too many cells"),
        (
            Rect::new(1e7, 0., 1e7 + 64., 64.),
            1.,
            "too far from the origin",
        ),
    ] {
        let error = NavGrid::new(bounds, cell_size).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");

        let mut app = app_with(PathfindingPlugin::new(bounds, cell_size));
        app.spawn(barrier(-50., 50.));
        let agent = app.spawn(crossing());
        app.update();
        let status = app.path(agent).status();
        assert!(matches!(
            status,
            PathStatus::Failed(PathError::InvalidGrid(_))
        ));
        assert!(status.to_string().contains(cause), "{status}");

        app.grid_mut().set_layout(BOUNDS, 5.).unwrap();
        assert!(app.grid_mut().set_layout(bounds, cell_size).is_err());
        app.update();
        assert_eq!(app.path(agent).status(), PathStatus::Complete);
        assert!(app.is_blocked(0., 0.));
    }
}

#[test]
fn the_limits_themselves_are_allowed() {
    let grid =
        |columns: u32, rows: u32| NavGrid::new(Rect::new(0., 0., columns as f32, rows as f32), 1.);
    assert!(grid(MAX_SIDE, MAX_CELLS / MAX_SIDE).is_ok());
    assert!(grid(MAX_SIDE, MAX_CELLS / MAX_SIDE + 1).is_err());
    assert!(grid(MAX_SIDE + 1, 1).is_err());

    let long = grid(MAX_SIDE, 2).unwrap();
    let far = IVec2::new(MAX_SIDE as i32 - 1, 0);
    assert_eq!(
        long.find_cell_path(IVec2::ZERO, far, 0.).unwrap().length(),
        far.x as f32
    );

    let small = grid(8, 8).unwrap();
    let find = |radius: f32| {
        small
            .find_path(Vec2::ZERO, Vec2::ONE, radius)
            .map(|p| p.status())
    };
    assert_eq!(find(MAX_RADIUS), Ok(PathStatus::Complete));
    assert_eq!(
        find(MAX_RADIUS + 1.),
        Err(PathError::InvalidRadius(MAX_RADIUS + 1.))
    );
}

#[test]
fn queries_are_refused_until_the_grid_has_seen_the_colliders() {
    fn ask(grid: &NavGrid) -> Result<bool, PathError> {
        let path = grid.find_path(Vec2::X * -100., Vec2::X * 100., 0.);
        assert_eq!(grid.fits(Vec2::X * 100., 0.), path.is_ok());
        assert_eq!(grid.is_walkable(IVec2::ZERO, 0.), path.is_ok());
        Ok(path?.length() > 200.)
    }
    #[derive(Resource, Default)]
    struct Answers(Vec<Result<bool, PathError>>);
    let record = |grid: Res<NavGrid>, mut answers: ResMut<Answers>| answers.0.push(ask(&grid));

    let mut app = app();
    app.spawn(barrier(-50., 50.));
    app.init_resource::<Answers>()
        .add_systems(Startup, record)
        .add_systems(PostStartup, record.after(PathfindingSystems::Obstacles))
        .add_systems(Update, record)
        .update();
    app.insert_resource(NavGrid::new(BOUNDS, 10.).unwrap());
    app.run_frames(2);
    let (refused, detour) = (Err(PathError::NotBuilt), Ok(true));
    assert_eq!(
        app.world().resource::<Answers>().0,
        [refused, detour, detour, detour, detour]
    );
}

#[test]
fn the_default_plugin_covers_2048_units_round_the_origin() {
    let app = app_with(PathfindingPlugin::default());
    assert_eq!(app.grid().bounds(), Rect::new(-1024., -1024., 1024., 1024.));
    assert_eq!(app.grid().cell_size(), 8.);
}
