//! Faults that other pathfinders have had, each cut down to a small scene.

use std::f32::consts::FRAC_PI_4;
use std::time::Duration;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;

use crate::support::app::*;
use crate::support::judge::{Wall, assert_clear, assert_same_cells, assert_within, tile_walls};

/// A grid of unit tiles in which `#` is a wall. The first row is row 0.
fn picture(rows: &[&str]) -> NavGrid {
    let size = UVec2::new(rows[0].len() as u32, rows.len() as u32);
    let is_wall = |cell: IVec2| rows[cell.y as usize].as_bytes()[cell.x as usize] == b'#';
    NavGrid::from_tiles(Vec2::ZERO, size, 1., is_wall).unwrap()
}

fn open(columns: u32, rows: u32) -> NavGrid {
    NavGrid::from_tiles(Vec2::ZERO, UVec2::new(columns, rows), 1., |_| false).unwrap()
}

fn center(x: i32, y: i32) -> Vec2 {
    IVec2::new(x, y).as_vec2() + 0.5
}

fn app_on(grid: NavGrid) -> App {
    let mut app = app();
    app.insert_resource(grid);
    app
}

fn unsmoothed() -> PathOptions {
    PathOptions {
        smooth: false,
        ..default()
    }
}

#[test]
fn diagonal_leak() {
    for smooth in [false, true] {
        let mut app = app_on(picture(&["S.#", ".#.", "#.G"]));
        let request = PathRequest::to(center(2, 2)).with_smoothing(smooth);
        let agent = app.spawn((
            at(center(0, 0)),
            request.with_repath_interval(Duration::ZERO),
        ));
        for _ in 0..100 {
            app.update();
            let path = app.path(agent);
            assert_eq!(path.status(), PathStatus::Partial(PartialReason::SealedOff));
            assert!(path.points().iter().all(|point| point.element_sum() <= 2.));
            *app.transform_mut(agent) = at(end_of(path));
        }
    }
}

#[test]
fn smoothing_cuts_the_last_corner() {
    let grid = picture(&["S..", ".#G"]);
    let cells = grid
        .find_cell_path(IVec2::ZERO, IVec2::new(2, 1), 0.)
        .unwrap();
    let expected = [(0, 0), (1, 0), (2, 0), (2, 1)].map(IVec2::from);
    assert_eq!(cells.cells().collect::<Vec<_>>(), expected);
    assert_eq!(cells.length(), 3.);
    let path = grid.find_path(center(0, 0), center(2, 1), 0.).unwrap();
    assert_eq!(end_of(&path), center(2, 1));
    assert_clear(&tile_walls(&grid), path.points(), 0., "smoothed");
}

#[test]
fn thin_fence() {
    let segment = Collider::segment(Vec2::new(0., -300.), Vec2::new(0., 300.));
    for fence in [Collider::cuboid(0.5, 300.), segment] {
        for x in [2., 0., 5.] {
            let mut app = app_with(PathfindingPlugin::new(BOUNDS, 10.));
            app.spawn((Obstacle, fence.clone(), xy(x, 0.)));
            let agent = app.spawn((xy(-50., 0.), PathRequest::to(Vec2::new(50., 0.))));
            app.update();
            let path = app.path(agent);
            assert_eq!(path.status(), PathStatus::Partial(PartialReason::SealedOff));
            assert!(end_of(path).x < x);
        }
    }
}

#[test]
fn start_inside_a_wall() {
    let mut app = app_on(picture(&["#...G"]));
    let agent = app.spawn((at(center(0, 0)), PathRequest::to(center(4, 0))));
    app.update();
    let path = app.path(agent);
    assert_eq!(path.status(), PathStatus::Complete);
    assert_eq!(app.grid().world_to_cell(path.points()[1]), Some(IVec2::X));
    assert_within(path.length(), 4., 1e-3);
    assert_eq!(
        app.grid()
            .find_path(center(0, 0), center(4, 0), 0.)
            .as_ref(),
        Ok(path)
    );
}

#[test]
fn goal_inside_a_wall() {
    let path = picture(&["S..###"])
        .find_path(center(0, 0), center(4, 0), 0.)
        .unwrap();
    assert_eq!(
        path.status(),
        PathStatus::Partial(PartialReason::GoalBlocked)
    );
    assert_eq!((end_of(&path), path.length()), (center(2, 0), 2.));
}

#[test]
fn goal_inside_the_radius_margin() {
    let mut app = app();
    app.spawn((Obstacle, Collider::cuboid(50., 50.)));
    let agent = app.spawn((
        xy(200., 0.),
        PathRequest::to(Vec2::new(55., 0.)).with_radius(10.),
    ));
    app.update();
    let path = app.path(agent);
    assert_eq!(
        path.status(),
        PathStatus::Partial(PartialReason::GoalBlocked)
    );
    assert!(
        Rect::new(60., -5., 70., 5.).contains(end_of(path)),
        "{path:?}"
    );
}

/// Work is measured as the least budget that answers all the agents in one frame, while an obstacle
/// moves. A flood of the map would take 260,000 steps for each.
#[test]
fn unreachable_goal_stalls() {
    let is_ring = |cell: IVec2| (cell - 400).abs().max_element() == 1;
    let mut app = app_on(NavGrid::from_tiles(Vec2::ZERO, UVec2::splat(512), 1., is_ring).unwrap());
    let mover = app.spawn((Obstacle, Collider::ball(3.), xy(20., 500.)));
    let mut least_budget = |goal: Vec2, status: PathStatus| {
        let request = PathRequest::to(goal).with_smoothing(false);
        let mut budgets = (1..100).map(|thousands| thousands * 1000);
        let suffices = |&budget: &u64| {
            app.settings_mut().steps_per_frame = budget;
            let agents: Vec<Entity> = (0..200)
                .map(|i| app.spawn((at(center(i, 200 - i)), request.clone())))
                .collect();
            app.transform_mut(mover).translation.x += 1.;
            app.update();
            let are_answered = agents
                .iter()
                .all(|&agent| app.path(agent).status() == status);
            agents
                .into_iter()
                .for_each(|agent| app.edit(agent).despawn());
            are_answered
        };
        budgets.find(suffices).unwrap()
    };
    let sealed = least_budget(
        center(400, 400),
        PathStatus::Partial(PartialReason::SealedOff),
    );
    let beside = least_budget(center(402, 400), PathStatus::Complete);
    println!("steps for 200 agents: {sealed} sealed off, {beside} beside the ring");
    // Showing that the goal is shut in takes a cast, of two steps, to each of the 48 cells round it.
    assert!(sealed <= beside + 200 * 48 * 2);
}

#[test]
fn negative_coordinates() {
    let grid = NavGrid::new(Rect::new(-40., -40., 40., 40.), 10.).unwrap();
    let column = |x: f32| grid.world_to_cell(Vec2::new(x, 0.)).map(|cell| cell.x);
    assert_eq!([-0.1, 0.1, -40.1].map(column), [Some(3), Some(4), None]);
    for options in [default(), unsmoothed()] {
        let path = grid
            .find_path(Vec2::splat(-35.), Vec2::splat(35.), options)
            .unwrap();
        assert_within(path.length(), 98.995, 1e-3);
    }
}

#[test]
fn non_square_grid_loses_rows() {
    for ((columns, rows), start, goal, cost) in [
        ((64, 36), (32, 35), (32, 18), 17.),
        ((64, 36), (0, 0), (63, 35), 77.497),
        ((1, 1), (0, 0), (0, 0), 0.),
        ((1, 65), (0, 0), (0, 64), 64.),
        ((65, 1), (64, 0), (0, 0), 64.),
    ] {
        let grid = open(columns, rows);
        let cells = grid.find_cell_path(start.into(), goal.into(), 0.).unwrap();
        assert_within(cells.length(), cost, 1e-3);
        let (start, goal) = (center(start.0, start.1), center(goal.0, goal.1));
        assert_within(
            grid.find_path(start, goal, unsmoothed()).unwrap().length(),
            cost,
            1e-3,
        );
    }
}

#[test]
fn crash_on_a_point_lookup() {
    let mut grid = open(8, 8);
    for cell in [IVec2::new(8, 0), IVec2::NEG_ONE, IVec2::MAX, IVec2::MIN] {
        assert!(!grid.is_walkable(cell, 0.) && !grid.is_wall(cell));
        assert_eq!(grid.cell_to_world(cell), None);
        assert_eq!(grid.set_wall(cell, true), Err(GridError::CellOutside(cell)));
        assert_eq!(
            grid.find_cell_path(IVec2::ZERO, cell, 0.),
            Err(PathError::CellOutside(cell))
        );
    }
    for goal in [f32::NAN, f32::INFINITY].map(|x| Vec2::new(x, 0.)) {
        assert_eq!(grid.world_to_cell(goal), None);
        assert!(matches!(
            grid.find_path(Vec2::ONE, goal, 0.),
            Err(PathError::InvalidGoal(_))
        ));
    }
    for x in [20., 1e30, f32::MAX] {
        let path = grid.find_path(Vec2::ONE, Vec2::new(x, 3.), 0.).unwrap();
        assert_eq!(
            path.status(),
            PathStatus::Partial(PartialReason::GoalOutside)
        );
        assert_eq!(end_of(&path).x, 7.5);
    }
}

#[test]
fn flipped_or_unrotated_obstacles() {
    let mut app = app();
    let turned = xy(0., 50.).with_rotation(Quat::from_rotation_z(FRAC_PI_4));
    app.spawn((Obstacle, Collider::cuboid(40., 5.), turned));
    app.update();
    assert!(app.is_blocked(20., 70.));
    assert!(!app.is_blocked(-20., 70.) && !app.is_blocked(30., 50.) && !app.is_blocked(20., -70.));
}

#[test]
fn scale_arrives_late_or_is_negative() {
    for (x, is_absolute) in [(4., false), (-4., false), (4., true)] {
        for physics in [physics(), physics().in_fixed_schedule()] {
            let mut app = app_of((plugin(), physics));
            let scaled = Transform::from_scale(Vec3::new(x, 1., 1.));
            let obstacle = app.spawn((Obstacle, Collider::cuboid(10., 10.), scaled));
            if is_absolute {
                app.edit(obstacle)
                    .insert(ColliderScale::Absolute(Vec2::ONE));
            }
            app.add_systems(Update, move |grid: Res<NavGrid>| {
                assert_eq!(grid.fits(Vec2::new(35., 0.), 0.), is_absolute);
            });
            for _ in 0..5 {
                app.update();
                assert_eq!(app.is_blocked(35., 0.), !is_absolute);
                assert!(app.is_blocked(0., 0.) && !app.is_blocked(60., 0.));
            }
        }
    }
}

#[test]
fn removing_an_obstacle_damages_its_neighbors() {
    let square = Collider::cuboid(20., 20.);
    let mut fresh = NavGrid::new(BOUNDS, 5.).unwrap();
    fresh.add_obstacle(&square, xy(20., 0.)).unwrap();
    let removals: [fn(EntityWorldMut); 3] = [
        |entity| entity.despawn(),
        |mut entity| _ = entity.remove::<Obstacle>(),
        |mut entity| _ = entity.remove::<Collider>(),
    ];
    for remove in removals {
        let mut app = app();
        app.spawn((CostArea::new(5.), Sensor, Collider::cuboid(100., 100.)));
        let [first, _] = [0., 20.].map(|x| app.spawn((Obstacle, square.clone(), xy(x, 0.))));
        app.update();
        assert!(app.is_blocked(-15., 0.) && !app.grid().is_walkable(IVec2::splat(50), 8.));
        remove(app.edit(first));
        app.update();
        assert!(!app.is_blocked(-15., 0.) && app.is_blocked(10., 0.));
        let uncovered = app.grid().world_to_cell(vec2(-15., 0.)).unwrap();
        assert_eq!(app.grid().cost(uncovered, 0.), Some(5.));
        assert_same_cells(app.grid(), &fresh, &[0., 8.], "after the removal");
    }
}

#[test]
fn stale_path() {
    let mut app = app_on(picture(&["S..d..G", ".#####.", "......."]));
    app.settings_mut().repath_interval = Duration::from_secs(10);
    let agent = app.spawn((
        at(center(0, 0)),
        PathRequest::to(center(6, 0)).with_smoothing(false),
    ));
    app.update();
    assert_eq!(app.path(agent).length(), 6.);
    app.grid_mut().set_wall(IVec2::new(3, 0), true).unwrap();
    app.update();
    assert_eq!(app.path(agent).length(), 10.);
    app.grid_mut().set_wall(IVec2::new(3, 0), false).unwrap();
    app.run_frames(598);
    assert_eq!(app.path(agent).length(), 10.);
    app.update();
    assert_eq!(app.path(agent).length(), 6.);
}

#[test]
fn several_agent_sizes() {
    let mut app = app();
    for (bottom, top) in [(-300., -15.), (15., 100.), (180., 300.)] {
        let wall = app.spawn(barrier(bottom, top));
        app.transform_mut(wall).scale.x = 0.5;
    }
    let (start, request) = crossing();
    let agents =
        [8., 25., 45.].map(|radius| app.spawn((start, request.clone().with_radius(radius))));
    app.update();
    let [small, medium, large] = agents.map(|agent| app.path(agent));
    assert_eq!(
        (small.status(), small.length()),
        (PathStatus::Complete, 200.)
    );
    assert_eq!(medium.status(), PathStatus::Complete);
    assert!((330.95..335.).contains(&medium.length()), "{medium:?}");
    assert_eq!(
        large.status(),
        PathStatus::Partial(PartialReason::SealedOff)
    );
}

#[test]
fn stuck_on_corners() {
    let mut app = app();
    let wall = Wall::new(Collider::cuboid(50., 50.), 0., 0.);
    app.spawn((Obstacle, wall.collider.clone()));
    let agent = app.spawn((
        xy(-70., 0.),
        Collider::ball(10.),
        PathRequest::to(Vec2::new(0., 70.)),
    ));
    app.update();
    let path = app.path(agent);
    assert_clear(&[wall], path.points(), 10., "round the corner");
    assert!((117.66..119.).contains(&path.length()), "{path:?}");
}

#[test]
fn first_frame_query_fails() {
    let mut app = app();
    let events = watch::<PathStatusChanged>(&mut app);
    app.add_systems(Startup, |mut commands: Commands| {
        commands.spawn((Obstacle, Collider::cuboid(10., 50.), xy(30., 0.)));
        commands.spawn(crossing());
    });
    app.add_systems(Update, |path: Single<&NavPath>| {
        assert_eq!(
            (path.status(), path.points()),
            (PathStatus::Pending, &[][..])
        );
    });
    app.update();
    let [event] = events()[..] else {
        panic!("the status should change once");
    };
    assert_eq!(
        (event.previous, event.status),
        (PathStatus::Pending, PathStatus::Complete)
    );
    let wall = Wall::new(Collider::cuboid(10., 50.), 30., 0.);
    assert_clear(&[wall], app.path(event.entity).points(), 0., "first path");
}
