//! Terrain: what areas and tiles cost, who may cross them, and how paths follow their changes.

use std::sync::{Arc, Mutex};

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::{Collider, ColliderDisabled, Sensor};
use fastrand::Rng;

use crate::support::app::{TestApp, app_with, at};
use crate::support::random;
use crate::support::reference::{assert_near, integrate};

const WATER: Terrain = Terrain(1);
const DOOR: Terrain = Terrain(2);

/// An open grid whose digits are costs.
fn priced(rows: &[&str]) -> NavGrid {
    let size = UVec2::new(rows[0].len() as u32, rows.len() as u32);
    let mut grid = NavGrid::from_tiles(Vec2::splat(-0.5), size, 1., |_| false).unwrap();
    let digit =
        |cell: IVec2| char::from(rows[cell.y as usize].as_bytes()[cell.x as usize]).to_digit(10);
    grid.set_costs(|cell| digit(cell).unwrap_or(1) as f32)
        .unwrap();
    grid
}

fn app() -> App {
    app_with(PathfindingPlugin::new(
        Rect::new(-250., -250., 250., 250.),
        5.,
    ))
}

fn cost_at(app: &App, x: f32, y: f32) -> Option<f32> {
    app.grid()
        .cost(app.grid().world_to_cell(Vec2::new(x, y)).unwrap(), 0.)
}

fn crossing(app: &mut App, rules: TerrainRules) -> Entity {
    let request = PathRequest::to(Vec2::new(100., 0.)).with_terrain(rules);
    app.spawn((at(Vec2::new(-100., 0.)), request))
}

#[test]
fn smoothing_does_not_cross_costly_ground() {
    let grid = priced(&[".......", "S.999.G", "..999.."]);
    let cells = grid
        .find_cell_path(IVec2::new(0, 1), IVec2::new(6, 1), 0.)
        .unwrap();
    assert_near(cells.cost(), 6.828, "grid");
    let path = grid
        .find_path(Vec2::new(0., 1.), Vec2::new(6., 1.), 0.)
        .unwrap();
    assert!(integrate(&grid, path.points(), &default()) <= 6.829 && path.cost() <= 6.829);
}

#[test]
fn jump_points_heed_weights() {
    // Alone the strip is searched cell by cell, and on a wide plain by jumps.
    let plain = ["S555G"]
        .into_iter()
        .chain(["....."; 40])
        .collect::<Vec<_>>();
    for rows in [&plain[..2], &plain] {
        let grid = priced(rows);
        assert_near(
            grid.find_cell_path(IVec2::ZERO, IVec2::new(4, 0), 0.)
                .unwrap()
                .cost(),
            4.828,
            "search",
        );
        let field = grid.flow_field(&[Vec2::new(4., 0.)], 0.).unwrap();
        assert_near(field.cost(IVec2::ZERO).unwrap(), 4.828, "field");
        assert!(
            grid.find_path(Vec2::ZERO, Vec2::new(4., 0.), 0.)
                .unwrap()
                .cost()
                <= 4.829
        );
    }
}

#[test]
fn smoothing_keeps_a_detour_to_a_road() {
    let mut grid = NavGrid::from_tiles(Vec2::ZERO, UVec2::new(60, 10), 1., |_| false).unwrap();
    grid.set_costs(|cell| if cell.y == 6 { 0.25 } else { 1. })
        .unwrap();
    let path = grid
        .find_path(Vec2::new(0.5, 1.5), Vec2::new(59.5, 1.5), 0.)
        .unwrap();
    assert!(path.cost() < 25. && path.length() > 60., "{path:?}");
}

#[test]
fn smoothed_paths_are_never_dearer_and_know_their_cost() {
    let mut complete = 0;
    for seed in 0..80 {
        let rng = &mut Rng::with_seed(seed);
        let mut grid = random::tiles(rng);
        random::add_terrain(rng, &mut grid);
        let options = random::options(rng);
        for _ in 0..10 {
            let [start, goal] = [(); 2].map(|()| random::point_in(rng, grid.bounds()));
            if grid.closest_walkable(start, &options) != Some(start) {
                continue;
            }
            let path = grid.find_path(start, goal, &options).unwrap();
            let unsmoothed = grid
                .find_path(
                    start,
                    goal,
                    PathOptions {
                        smooth: false,
                        ..options.clone()
                    },
                )
                .unwrap();
            let sampled = integrate(&grid, path.points(), &options);
            assert!(
                (path.cost() - sampled).abs() <= 0.1 + 0.005 * sampled,
                "seed {seed}: {sampled} {path:?}"
            );
            if unsmoothed.status() == path.status() {
                assert!(
                    path.cost() <= unsmoothed.cost() + 1e-3,
                    "seed {seed}: {path:?} {unsmoothed:?}"
                );
            }
            complete += usize::from(path.status() == PathStatus::Complete);
        }
    }
    assert!(complete > 200, "{complete}");
}

#[test]
fn areas_move_change_and_vanish() {
    let mut app = app();
    let parent = app.spawn(CostArea::new(9.));
    let mud = app.spawn((
        Sensor,
        Collider::ball(40.),
        Transform::IDENTITY,
        ChildOf(parent),
    ));
    let agent = crossing(&mut app, default());
    let after_a_tick = |app: &mut App| {
        (0..61).for_each(|_| app.update());
        (app.path(agent).length(), app.path(agent).cost())
    };
    let (length, cost) = after_a_tick(&mut app);
    assert!(length > 210. && cost < 230., "{length} {cost}");

    app.world_mut().get_mut::<CostArea>(parent).unwrap().cost = Some(0.5);
    let (length, cost) = after_a_tick(&mut app);
    assert!(length < 202. && (cost - 160.).abs() < 4., "{length} {cost}");

    app.world_mut()
        .entity_mut(parent)
        .insert(at(Vec2::new(0., 200.)));
    assert_eq!(after_a_tick(&mut app), (200., 200.));
    assert_eq!(
        (cost_at(&app, 0., 0.), cost_at(&app, 0., 200.)),
        (Some(1.), Some(0.5))
    );

    app.world_mut().entity_mut(mud).insert(ColliderDisabled);
    app.update();
    assert_eq!(cost_at(&app, 0., 200.), Some(1.));

    app.world_mut().entity_mut(mud).remove::<ColliderDisabled>();
    app.update();
    app.world_mut()
        .resource_mut::<NavGrid>()
        .set_layout(Rect::new(-300., -300., 300., 300.), 4.)
        .unwrap();
    assert_eq!(cost_at(&app, 0., 200.), Some(0.5));

    app.world_mut().despawn(parent);
    app.update();
    assert_eq!(cost_at(&app, 0., 200.), Some(1.));
}

#[test]
fn priority_decides_an_overlap_and_then_dearness() {
    let mut app = app();
    let strip = |x: f32| (Sensor, Collider::cuboid(30., 30.), at(Vec2::new(x, 0.)));
    app.spawn((CostArea::new(6.), strip(0.)));
    app.spawn((CostArea::new(2.), strip(40.)));
    app.spawn((CostArea::restricted(WATER), strip(80.)));
    app.spawn((CostArea::new(0.5).with_priority(1), strip(120.)));
    app.update();
    let cell = app.grid().world_to_cell(Vec2::new(40., 0.)).unwrap();
    app.world_mut()
        .resource_mut::<NavGrid>()
        .set_cost(cell, 20.)
        .unwrap();
    let costs = [20., 40., 60., 100.].map(|x| cost_at(&app, x, 0.));
    assert_eq!(costs, [Some(6.), Some(2.), None, Some(0.5)]);
}

#[test]
fn a_bad_cost_is_reported_once_with_its_entity() {
    for cost in [0., -1., f32::NAN, f32::INFINITY] {
        let mut app = app();
        let reports = Arc::new(Mutex::new(Vec::new()));
        let log = reports.clone();
        app.add_observer(move |warning: On<ObstacleWarning>| log.lock().unwrap().push(*warning));
        let area = app.spawn((CostArea::new(cost), Sensor, Collider::ball(40.)));
        let agent = crossing(&mut app, default());
        let fussy = crossing(&mut app, TerrainRules::default().cost(WATER, cost));
        for x in 0..5 {
            app.world_mut()
                .entity_mut(area)
                .insert(at(Vec2::new(x as f32, 0.)));
            app.update();
        }
        let reports = reports.lock().unwrap();
        assert_eq!((reports.len(), reports[0].entity), (1, area));
        let message = format!("a cost must be from 0.01 to 50000, but is {cost}");
        assert_eq!(reports[0].error.to_string(), message);
        assert_eq!(app.path(agent).cost(), 200.);
        assert!(app.path(fussy).status().to_string().ends_with(&message));

        let mut grid = priced(&["2."]);
        let error = grid
            .set_costs(|cell| if cell.x == 1 { cost } else { 3. })
            .unwrap_err();
        assert_eq!(error.to_string(), format!("cell [1, 0]: {message}"));
        assert_eq!(grid.cost(IVec2::ZERO, 0.), Some(2.));
    }
    let error = priced(&["."]).set_cost(IVec2::ZERO, CostArea::restricted(Terrain(64)));
    assert_eq!(
        error,
        Err(GridError::InvalidCost(
            IVec2::ZERO,
            CostError::InvalidKind(64)
        ))
    );
}

#[test]
fn a_walker_a_wader_and_a_boat_share_a_river() {
    let mut app = app();
    app.spawn((
        CostArea::restricted(WATER),
        Sensor,
        Collider::cuboid(20., 300.),
    ));
    let walker = crossing(&mut app, default());
    let wader = crossing(&mut app, TerrainRules::default().cost(WATER, 3.));
    let afloat = TerrainRules::default()
        .cost(WATER, 1.)
        .forbid(Terrain::GROUND);
    let boat = app.spawn((
        at(Vec2::new(0., -200.)),
        PathRequest::to(Vec2::new(100., 202.)).with_terrain(afloat.clone()),
    ));
    let beached = crossing(&mut app, afloat);
    app.update();
    assert_eq!(
        app.path(walker).status(),
        PathStatus::Partial(PartialReason::SealedOff)
    );
    assert_eq!(app.path(wader).status(), PathStatus::Complete);
    assert_near(app.path(wader).cost(), 280., "wader");
    assert_eq!(
        app.path(boat).status(),
        PathStatus::Partial(PartialReason::GoalBlocked)
    );
    assert_eq!(
        app.path(boat).points().last(),
        Some(&Vec2::new(17.5, 202.5))
    );
    assert_eq!(app.path(beached).points()[1].x, -17.5);

    let bridge = (Sensor, Collider::cuboid(30., 10.), at(Vec2::new(0., 100.)));
    app.spawn((CostArea::new(1.).with_priority(1), bridge));
    (0..61).for_each(|_| app.update());
    assert_eq!(app.path(walker).status(), PathStatus::Complete);
    assert!(integrate(app.grid(), app.path(walker).points(), &default()) < 300.);
    assert_eq!(app.path(boat).points().last(), Some(&Vec2::new(17.5, 87.5)));
}

#[test]
fn a_thin_door_stops_those_without_its_key_at_once() {
    for angle in [0., 0.3, std::f32::consts::FRAC_PI_4] {
        let mut app = app();
        let locked_out = crossing(&mut app, default());
        let keyholder = crossing(&mut app, TerrainRules::default().cost(DOOR, 1.));
        app.update();
        let across = Transform::from_xyz(1., 0., 0.).with_rotation(Quat::from_rotation_z(angle));
        app.spawn((
            CostArea::restricted(DOOR),
            Sensor,
            Collider::cuboid(0.1, 400.),
            across,
        ));
        app.update();
        assert_eq!(
            app.path(locked_out).status(),
            PathStatus::Partial(PartialReason::SealedOff)
        );
        assert_eq!(app.path(keyholder).points().len(), 2);
    }
}

#[test]
fn rules_for_plain_ground_hold_on_a_grid_with_no_terrain() {
    let grid = NavGrid::default();
    let path = |terrain: TerrainRules| {
        grid.find_path(
            Vec2::ZERO,
            Vec2::X * 100.,
            PathOptions {
                terrain,
                ..default()
            },
        )
    };
    assert_near(
        path(TerrainRules::default().cost(Terrain::GROUND, 2.))
            .unwrap()
            .cost(),
        200.,
        "slow",
    );
    assert_eq!(
        path(TerrainRules::default().forbid(Terrain::GROUND)),
        Err(PathError::StartEnclosed)
    );
    assert_eq!(path(default()).unwrap().cost(), 100.);
}

#[test]
fn an_agent_takes_no_area_from_its_parent() {
    let mut app = app();
    let swamp = app.spawn(CostArea::restricted(WATER));
    let agent = crossing(&mut app, default());
    app.world_mut()
        .entity_mut(agent)
        .insert((Collider::ball(10.), ChildOf(swamp)));
    app.update();
    assert_eq!(cost_at(&app, -100., 0.), Some(1.));
}

#[test]
fn a_step_off_closed_ground_is_redone_when_that_ground_opens() {
    let mut app = app();
    let water = |x: f32, half: f32| {
        (
            CostArea::restricted(WATER),
            Collider::cuboid(half, 300.),
            at(Vec2::X * x),
        )
    };
    let drained = app.spawn(water(-160., 100.));
    app.spawn(water(-50., 10.));
    let agent = crossing(&mut app, default());
    app.update();
    assert_eq!(app.path(agent).status(), PathStatus::Complete);
    app.world_mut().despawn(drained);
    app.update();
    assert_eq!(
        app.path(agent).status(),
        PathStatus::Partial(PartialReason::SealedOff)
    );
}

#[test]
fn an_agent_leaves_a_lake_on_the_side_that_no_wall_shuts() {
    for (width, angle) in [(120., 0.), (400., 0.), (120., 2.)] {
        let (mut grid, turned) = (
            NavGrid::default(),
            Transform::from_rotation(Quat::from_rotation_z(angle)),
        );
        let lake = turned * at(Vec2::X * width / 2.);
        grid.add_cost_area(
            &Collider::cuboid(width / 2., 2000.),
            lake,
            CostArea::restricted(WATER),
        )
        .unwrap();
        grid.add_obstacle(&Collider::cuboid(0.5, 2000.), turned)
            .unwrap();
        let [start, goal] = [20., 600.].map(|x| Vec2::from_angle(angle) * x);
        let path = grid.find_path(start, goal, 4.).unwrap();
        assert!(
            path.status() == PathStatus::Complete && path.length() < 590.,
            "{path:?}"
        );
    }
}
