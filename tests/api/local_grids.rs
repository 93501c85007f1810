//! Further grids: what is on which, and paths on those that move, turn, lie askew or go.

use std::time::Duration;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;

use crate::support::app::*;
use crate::support::backend::{Backend, for_each_backend};
use crate::support::judge::{Wall, assert_clear, assert_within};
use crate::support::linked::walks;

for_each_backend!(
    a_ship_sails_and_turns_and_its_crew_solves_nothing_again,
    a_shape_is_on_one_grid_and_follows_a_change_of_grid
);

fn mast() -> Wall {
    Wall::new(Collider::cuboid(10., 40.), 0., 0.)
}

fn slab(width: f32, height: f32) -> (Obstacle, NavShape) {
    (Obstacle, Rectangle::new(width, height).into())
}

fn a_ship_sails_and_turns_and_its_crew_solves_nothing_again<B: Backend>() {
    let mut app = B::app(plugin(), false);
    let ship = app.spawn((LocalGrid::new(DECK, 4.), xy(30., 40.)));
    for shape in B::shapes(&mast()) {
        app.spawn((Obstacle, shape, ChildOf(ship)));
    }
    let helm = app.spawn((xy(100., 0.), ChildOf(ship)));
    let crew = [
        PathRequest::to(vec2(100., 0.)),
        PathRequest::to_entity(helm),
    ]
    .map(|it| app.spawn((xy(-100., 0.), it.with_radius(6.), ChildOf(ship))));
    app.run_frames(5);
    let paths = crew.map(|it| app.path(it).clone());
    assert_eq!(
        (paths[0].grid(), paths[0].status(), &paths[0]),
        (ship.into(), PathStatus::Complete, &paths[1])
    );
    assert_clear(&[mast()], paths[0].points(), 6., "on deck");
    let changed = |app: &App| {
        app.world()
            .entity(ship)
            .get_ref::<LocalGrid>()
            .unwrap()
            .last_changed()
    };
    let before = changed(&app);
    for _ in 0..200 {
        let mut transform = app.transform_mut(ship);
        transform.translation += vec3(37., -11., 0.);
        transform.rotate_z(0.05);
        assert_eq!(app.run_frames(1), (0, 0));
    }
    assert_eq!(
        (crew.map(|it| app.path(it).clone()), changed(&app)),
        (paths, before)
    );
    assert!(app.grid().fits(vec2(30., 40.), 0.));
    let (world, ship) = (
        app.world()
            .get::<GlobalTransform>(helm)
            .unwrap()
            .translation(),
        app.local(ship),
    );
    assert!(
        ship.to_world(vec2(100., 0.)).distance(world) < 0.01
            && ship.to_local(world).distance(vec2(100., 0.)) < 0.01
    );
}

fn a_shape_is_on_one_grid_and_follows_a_change_of_grid<B: Backend>() {
    let mut app = B::app(plugin(), false);
    let [first, second] = [0., 50.].map(|x| app.spawn((LocalGrid::new(DECK, 4.), xy(x, 0.))));
    let holder = app.spawn((Obstacle, Transform::default(), OnGrid(first)));
    for shape in B::shapes(&mast()) {
        app.spawn((shape, ChildOf(holder)));
    }
    let blocked = |app: &mut App| {
        app.update();
        [
            app.grid().fits(Vec2::ZERO, 0.),
            app.local(first).fits(Vec2::ZERO, 0.),
            app.local(second).fits(vec2(-50., 0.), 0.),
        ]
        .map(|it| !it)
    };
    assert_eq!(blocked(&mut app), [false, true, false]);
    app.edit(holder).insert(OnGrid(second));
    assert_eq!(blocked(&mut app), [false, false, true]);
    app.transform_mut(second).translation.x = 100.;
    assert_eq!(blocked(&mut app), [false; 3]);
    assert!(!app.local(second).fits(vec2(-100., 0.), 0.));
    app.edit(holder).remove::<OnGrid>();
    assert_eq!(blocked(&mut app), [true, false, false]);
    app.edit(holder).insert(ChildOf(first));
    assert_eq!(blocked(&mut app), [false, true, false]);
    app.edit(holder).despawn();
    assert_eq!(blocked(&mut app), [false; 3]);
}

/// Two floors over the resource, stairs from each to the next, and an agent that wants to the top.
fn tower() -> (App, [Entity; 2], Entity) {
    let mut app = app_of(plugin().with_repath_interval(Duration::MAX));
    let floors = [3., 8.].map(|size| app.spawn(LocalGrid::new(DECK, size)));
    app.spawn(NavLink::two_way(vec2(100., 100.), (floors[0], vec2(100., 100.))).with_cost(10.));
    let [foot, head] = floors.map(|it| app.spawn((xy(-100., 100.), OnGrid(it))));
    app.spawn(NavLink::between(foot, head));
    let agent = app.spawn((
        xy(100., 0.),
        PathRequest::to(vec2(-100., 0.))
            .on_grid(floors[1])
            .with_radius(5.),
    ));
    app.update();
    (app, floors, agent)
}

#[test]
fn one_request_leads_across_floors_of_different_cell_sizes() {
    let (mut app, floors, agent) = tower();
    assert_eq!(
        Vec::from_iter(walks(app.path(agent)).map(|it| it.0)),
        [GridId::Main, floors[0].into(), floors[1].into()]
    );
    assert_within(app.path(agent).cost(), 410., 1e-3);
    app.spawn((slab(20., 100.), xy(0., 100.), OnGrid(floors[1])));
    assert_eq!(app.run_frames(1).0, 0);
    app.spawn((slab(20., 100.), xy(0., 100.), OnGrid(floors[0])));
    assert_eq!(app.run_frames(1).0, 1);
    assert!(app.path(agent).cost() > 430.);
}

#[test]
fn a_path_follows_its_agent_and_its_target_from_grid_to_grid_at_once() {
    let (mut app, floors, agent) = tower();
    let target = app.spawn(xy(0., 0.));
    app.edit(agent).insert(PathRequest::to_entity(target));
    let links = |app: &mut App| {
        app.update();
        app.path(agent).links().len()
    };
    assert_eq!(links(&mut app), 0);
    app.edit(target).insert(OnGrid(floors[1]));
    assert_eq!(links(&mut app), 2);
    app.edit(agent).insert(ChildOf(floors[0]));
    assert_eq!(links(&mut app), 1);
}

#[test]
fn a_grid_that_goes_takes_its_paths_with_it_and_one_that_comes_back_has_them_again() {
    let (mut app, floors, agent) = tower();
    let local = app.spawn(crossing());
    app.update();
    app.edit(floors[0]).insert(Disabled);
    assert_eq!(app.run_frames(1).0, 1);
    assert_eq!(
        app.path(agent).status(),
        PathStatus::Partial(PartialReason::SealedOff)
    );
    app.edit(floors[0]).remove::<Disabled>();
    app.update();
    assert_eq!(app.path(agent).status(), PathStatus::Complete);
    app.edit(floors[1]).insert(LocalGrid::new(DECK, 2.));
    app.update();
    assert_eq!(
        (app.path(agent).status(), app.path(agent).links().len()),
        (PathStatus::Complete, 2)
    );
    app.edit(floors[1]).despawn();
    app.update();
    assert_eq!(
        [agent, local].map(|it| app.path(it).status()),
        [
            PathStatus::Failed(PathError::GridMissing(floors[1])),
            PathStatus::Complete
        ]
    );
}

#[test]
fn what_is_put_on_no_grid_or_a_faulty_one_says_so() {
    let mut app = app_of(plugin());
    let warnings = watch::<ObstacleWarning>(&mut app);
    let (none, faulty) = (
        app.spawn(Transform::default()),
        app.spawn(LocalGrid::new(DECK, -1.)),
    );
    let wall = app.spawn((slab(20., 20.), OnGrid(none)));
    let agents = [none, faulty].map(|it| {
        app.spawn((
            crossing(),
            PathFollower::new(50.),
            Avoidance::default().with_radius(3.),
            OnGrid(it),
        ))
    });
    app.run_frames(5);
    assert_eq!(
        Vec::from_iter(warnings().iter().map(|it| it.entity)),
        [wall]
    );
    assert_eq!(
        app.path(agents[0]).status(),
        PathStatus::Failed(PathError::GridMissing(none))
    );
    assert!(matches!(
        app.path(agents[1]).status(),
        PathStatus::Failed(PathError::InvalidGrid(_))
    ));
    app.edit(none).insert(LocalGrid::new(DECK, 4.));
    app.run_frames(2);
    assert_eq!(
        (
            app.path(agents[0]).status(),
            app.local(none).fits(Vec2::ZERO, 0.)
        ),
        (PathStatus::Complete, false)
    );
}

#[test]
fn a_diamond_on_an_isometric_grid_covers_one_cell() {
    let mut app = app_of(plugin());
    let map = app.spawn((
        LocalGrid::new(Rect::new(0., 0., 8., 8.), 1.),
        GridPlane::isometric(vec2(64., 32.), 1.),
        xy(10., 20.),
    ));
    app.spawn((
        Obstacle,
        NavShape::from(Rhombus::new(60., 30.)),
        xy(10. + 64., 20. + 112.),
        OnGrid(map),
    ));
    app.update();
    let grid = app.local(map);
    assert!(grid.to_world(vec2(4.5, 2.5)).distance(vec3(74., 132., 0.)) < 1e-3);
    assert_eq!(
        Vec::from_iter(crate::support::judge::cells(grid).filter(|&it| !grid.is_walkable(it, 0.4))),
        [ivec2(4, 2)]
    );
}

#[test]
fn shapes_on_the_ground_of_a_3d_game_lie_flat() {
    let mut app = app_of(plugin());
    let ground = app.spawn((LocalGrid::new(DECK, 4.), GridPlane::XZ));
    let transform = Transform::from_xyz(50., 7., -30.)
        .with_rotation(Quat::from_rotation_y(std::f32::consts::FRAC_PI_4));
    app.spawn((slab(100., 4.), transform, OnGrid(ground)));
    app.update();
    let end = transform.transform_point(vec3(45., 0., 0.)).xz();
    assert_eq!(
        [end, vec2(50., -30.), end.with_y(-60. - end.y)].map(|it| app.local(ground).fits(it, 0.)),
        [false, false, true]
    );
}
