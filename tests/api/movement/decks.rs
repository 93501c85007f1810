//! Followers on further grids, and outside the bounds of one that has no edge.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::field::{Field, RADIUS, attack, ranks, to};
use super::stage::{Body, Stage, each_way, steps};
use crate::support::app::{DECK, TestApp, at, xy};
use crate::support::judge::assert_within;

fn global(stage: &Stage, entity: Entity) -> Vec3 {
    stage.get::<GlobalTransform>(entity).translation()
}

fn place(stage: &mut Stage, entity: Entity) -> GridPoint {
    stage.app.ask(|all| all.locate(entity)).unwrap()
}

/// Two floors of a 3D game, one this far above the other.
fn storeys(stage: &mut Stage, height: f32) -> [Entity; 2] {
    [0., height].map(|y| {
        stage.app.spawn((
            LocalGrid::new(DECK, 4.),
            GridPlane::XZ,
            Transform::from_xyz(0., y, 0.),
        ))
    })
}

#[test]
fn a_follower_changes_grid_at_each_link() {
    each_way(|mut stage, body| {
        let turned = xy(400., 0.).with_rotation(Quat::from_rotation_z(1.));
        let upstairs = stage.app.spawn((LocalGrid::new(DECK, 4.), turned));
        stage.cuboid(Vec2::ZERO, 10., 300.);
        stage.app.spawn((
            Obstacle,
            NavShape::from(Circle::new(30.)),
            ChildOf(upstairs),
        ));
        for x in [-100., 100.] {
            stage
                .app
                .spawn(NavLink::two_way(vec2(x, 0.), (upstairs, vec2(x, 0.))).with_cost(20.));
        }
        let agent = stage.walker(body, vec2(-100., 100.), vec2(100., 100.));
        let mut grids = Vec::from_iter((0..(5.2 * stage.rate) as u32).map(|_| {
            stage.step(agent);
            let GridPoint { grid, point } = place(&mut stage, agent);
            assert!(grid == GridId::Main || point.length() > 39.9, "{point}");
            stage.app.world().get::<OnGrid>(agent).copied()
        }));
        grids.dedup();
        assert_eq!(grids, [None, Some(OnGrid(upstairs)), None]);
        stage.assert_at(agent, vec2(100., 100.));
        assert_eq!(stage.log().arrivals.len(), 1);
    });
}

#[test]
fn a_crew_walks_a_deck_that_sails_and_turns_and_stays_where_it_stops() {
    let bodies = [
        Body::Plain,
        Body::Dynamic,
        Body::KinematicPosition,
        Body::Controller,
    ];
    for (body, is_child) in bodies.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        println!("{body:?}, {is_child}");
        let mut stage = Stage::new(60.);
        let ship = stage.app.spawn(LocalGrid::new(DECK, 4.));
        stage
            .app
            .spawn((Obstacle, NavShape::from(Circle::new(30.)), ChildOf(ship)));
        let agent = stage.walker(body, vec2(-100., 0.), vec2(100., 0.));
        if is_child {
            stage.insert(agent, ChildOf(ship))
        } else {
            stage.insert(agent, OnGrid(ship))
        };
        stage.step(agent);
        let mut solves = 0;
        let trail = Vec::from_iter((0..500).map(|frame| {
            let mut transform = stage.app.transform_mut(ship);
            transform.translation += vec3(5., 1., 0.);
            // Rapier misplaces a body whose parent is turned.
            transform.rotate_z(if is_child && body != Body::Plain {
                0.
            } else {
                0.01
            });
            solves += stage.app.run_frames(1).0 * u32::from(frame > 200);
            place(&mut stage, agent).point
        }));
        assert!(
            trail.iter().all(|it| it.length() > 39.9) && steps(&trail).iter().all(|&it| it < 1.7)
        );
        assert!(
            trail[140..]
                .iter()
                .all(|it| it.distance(vec2(100., 0.)) < 0.5)
        );
        assert_eq!((stage.log().arrivals.len(), solves), (1, 0));
    }
}

#[test]
fn one_of_a_crew_who_goes_ashore_is_left_behind_and_one_who_boards_is_not() {
    let mut stage = Stage::new(60.);
    let ship = stage.app.spawn((
        LocalGrid::new(DECK, 4.),
        xy(400., 0.).with_rotation(Quat::from_rotation_z(2.)),
    ));
    stage
        .app
        .spawn(NavLink::two_way(vec2(240., 0.), (ship, vec2(40., 100.))));
    let follower = PathFollower::new(100.);
    let leaver = stage.agent(
        Body::Plain,
        Vec2::ZERO,
        5.,
        follower.clone(),
        (
            ChildOf(ship),
            PathRequest::to(vec2(200., 0.)).on_grid(GridId::Main),
        ),
    );
    let boarder = stage.agent(
        Body::Plain,
        vec2(200., 0.),
        5.,
        follower,
        PathRequest::to(Vec2::ZERO).on_grid(ship),
    );
    let trail = Vec::from_iter((0..200).map(|_| {
        stage.step(leaver);
        global(&stage, leaver).xy()
    }));
    assert!(steps(&trail).iter().all(|&it| it < 1.7));
    stage.app.transform_mut(ship).translation.y = 500.;
    stage.step(leaver);
    assert!(
        global(&stage, leaver).distance(vec3(200., 0., 7.)) < 0.01
            && global(&stage, boarder).distance(vec3(400., 500., 7.)) < 0.01
    );
}

#[test]
fn agents_avoid_only_those_on_their_own_grid() {
    for is_apart in [true, false] {
        let mut field = Field::new();
        let floors = [(); 2].map(|()| field.app.spawn(LocalGrid::new(DECK, 4.)));
        let agents =
            [(-1., floors[0]), (1., floors[usize::from(is_apart)])].map(|(side, floor)| {
                field.unit(
                    vec2(100. * side, 0.),
                    (to(vec2(-100. * side, 0.)), OnGrid(floor)),
                )
            });
        field.stander(Vec2::ZERO, 30.);
        field.until(3., |it| it.have_arrived(&agents));
        let swerve = field
            .trail(agents[0])
            .iter()
            .map(|it| it.y.abs())
            .fold(0., f32::max);
        assert!(
            if is_apart {
                swerve == 0.
            } else {
                (0.5 * RADIUS..2. * RADIUS).contains(&swerve)
            },
            "{swerve}"
        );
    }
}

#[test]
fn a_follower_in_a_3d_game_walks_along_x_and_z_and_climbs_to_the_next_floor() {
    let mut stage = Stage::new(60.);
    let floors = storeys(&mut stage, 30.);
    stage.app.spawn(NavLink::two_way(
        (floors[0], Vec2::ZERO),
        (floors[1], vec2(40., 0.)),
    ));
    let orders = (
        PathRequest::to(vec2(40., -100.))
            .on_grid(floors[1])
            .with_radius(5.),
        PathFollower::new(100.).with_facing(Dir2::NEG_Y, 20.),
    );
    let agent = stage.app.spawn((
        Transform::from_xyz(-100., 2., 0.),
        orders,
        ChildOf(floors[0]),
    ));
    stage.run(agent, 1.25);
    assert!(
        global(&stage, agent).distance(vec3(20., 17., 0.)) < 4.
            && stage.get::<Transform>(agent).forward().distance(Vec3::X) < 1e-3
    );
    assert_within(stage.finish(agent, 2.).len() as f32, 75., 4.);
    assert!(
        global(&stage, agent).distance(vec3(40., 32., -100.)) < 1e-3
            && stage
                .get::<Transform>(agent)
                .forward()
                .distance(Vec3::NEG_Z)
                < 1e-3
    );
}

#[test]
fn a_follower_on_diamond_tiles_takes_as_long_over_each() {
    for goal in [vec2(6.5, 0.5), vec2(0.5, 6.5)] {
        let mut stage = Stage::new(60.);
        let map = stage.app.spawn((
            LocalGrid::new(Rect::new(0., 0., 8., 8.), 1.),
            GridPlane::isometric(vec2(64., 32.), 1.),
        ));
        let agent = stage.app.spawn((
            xy(0., 16.),
            OnGrid(map),
            PathRequest::to(goal).with_radius(0.3),
            PathFollower::new(3.),
        ));
        assert_within(stage.finish(agent, 3.).len() as f32, 121., 2.);
        stage.assert_at(agent, vec2(32. * (goal.x - goal.y), 112.));
    }
}

#[test]
fn a_group_marches_to_another_floor() {
    let mut field = Field::new();
    let upstairs = field.app.spawn(LocalGrid::new(DECK, 4.));
    field
        .app
        .spawn(NavLink::one_way(vec2(100., 0.), (upstairs, vec2(100., 0.))).with_cost(30.));
    let agents = field.units(ranks(9, 3, Vec2::ZERO, 24.), to);
    field
        .app
        .world_mut()
        .commands()
        .move_group_to(agents.clone(), (upstairs, vec2(-50., 0.)));
    field.rest(12.);

    assert!(agents.iter().all(|&it| {
        field.get::<OnGrid>(it).0 == upstairs
            && field
                .position(it)
                .distance(field.trail(it)[0] - vec2(50., 0.))
                < RADIUS
    }));
}

#[test]
fn a_horde_that_is_left_outside_keeps_apart_and_catches_up() {
    let mut field = Field::on(crate::support::app::app(), 60.);
    let player = field.app.spawn((at(Vec2::ZERO), GridAnchor));
    field.cuboid(vec2(300., 0.), 20., 120.);
    let agents = field.units(ranks(30, 6, vec2(-100., 0.), 20.), |_| attack(player, 60.));
    field.play(0.2);
    field.app.transform_mut(player).translation.x = 1100.;
    field.until(17., |it| it.have_arrived(&agents));
    for (number, &agent) in agents.iter().enumerate() {
        field.assert_clear(field.trail(agent), RADIUS);
        assert!(field.position(agent).distance(vec2(1100., 0.)) < 110.);
        let gaps = agents[..number]
            .iter()
            .flat_map(|&it| field.trail(it).iter().zip(field.trail(agent)));
        assert!(gaps.into_iter().all(|(a, b)| a.distance(*b) > 1.4 * RADIUS));
    }
}

#[test]
fn one_who_boards_again_is_not_moved_by_the_voyage_that_it_missed() {
    let mut stage = Stage::new(60.);
    let ship = stage.app.spawn(LocalGrid::new(DECK, 4.));
    let agent = stage
        .app
        .spawn((Transform::default(), PathFollower::new(100.), OnGrid(ship)));
    stage.step(agent);
    stage.app.edit(agent).remove::<OnGrid>();
    stage.app.transform_mut(ship).translation.x = 80.;
    stage.step(agent);
    stage.insert(agent, OnGrid(ship));
    assert_eq!(stage.run(agent, 0.1)[5], Vec2::ZERO);
}

#[test]
fn a_bare_point_is_on_the_grid_that_the_agent_was_on_when_it_was_sent() {
    let mut stage = Stage::new(60.);
    let [upstairs, cellar] = [(); 2].map(|()| stage.app.spawn(LocalGrid::new(DECK, 4.)));
    stage
        .app
        .spawn(NavLink::two_way(Vec2::ZERO, (upstairs, Vec2::ZERO)).with_cost(100.));
    let agent = stage.agent(
        Body::Plain,
        Vec2::ZERO,
        5.,
        PathFollower::new(100.),
        PathRequest::to(vec2(0., 50.)).on_grid(upstairs),
    );
    stage.run(agent, 0.5);
    stage.insert(agent, PathRequest::to(vec2(50., 0.)));
    stage.finish(agent, 3.);
    assert_eq!(place(&mut stage, agent), vec2(50., 0.).into());
    stage.insert(agent, (xy(0., 0.), OnGrid(cellar)));
    stage.run(agent, 1.);
    assert_eq!(place(&mut stage, agent), (cellar, vec2(50., 0.)).into());
}

#[test]
fn a_follower_gets_across_when_the_grid_behind_it_is_unloaded() {
    let mut stage = Stage::new(60.);
    let levels = [0., 800.].map(|x| stage.app.spawn((LocalGrid::new(DECK, 4.), xy(x, 0.))));
    stage
        .app
        .spawn(NavLink::one_way((levels[0], Vec2::ZERO), (levels[1], Vec2::ZERO)).with_cost(100.));
    let agent = stage.agent(
        Body::Plain,
        Vec2::ZERO,
        5.,
        PathFollower::new(100.),
        (
            OnGrid(levels[0]),
            PathRequest::to(vec2(50., 0.)).on_grid(levels[1]),
        ),
    );
    stage.run(agent, 0.5);
    stage.app.edit(levels[0]).despawn();
    stage.finish(agent, 1.);
    assert_eq!(place(&mut stage, agent), (levels[1], vec2(50., 0.)).into());
}

#[test]
fn a_climb_that_is_cancelled_leaves_no_height_behind() {
    let mut stage = Stage::new(60.);
    let floors = storeys(&mut stage, 4.);
    stage
        .app
        .spawn(NavLink::one_way((floors[0], Vec2::ZERO), (floors[1], Vec2::ZERO)).manual());
    let agent = stage.app.spawn((
        OnGrid(floors[0]),
        PathRequest::to(vec2(9., 0.)).on_grid(floors[1]),
        PathFollower::new(100.),
    ));
    for order in [Crossing::cancel, Crossing::finish] {
        stage.run(agent, 0.2);
        stage.app.transform_mut(agent).translation.y = 2.;
        order(&mut stage.edit(agent));
    }
    stage.finish(agent, 1.);
    assert_eq!(global(&stage, agent), vec3(9., 4., 0.));
}

#[test]
fn an_anchor_walks_to_a_door_beyond_the_bounds_and_leaves_the_room_in_place() {
    let mut stage = Stage::new(60.);
    let room = stage.app.spawn((LocalGrid::new(DECK, 4.), xy(5000., 0.)));
    stage
        .app
        .spawn(NavLink::two_way(vec2(800., 0.), (room, vec2(-100., -100.))).with_cost(0.));
    let agent = stage.agent(
        Body::Plain,
        Vec2::ZERO,
        5.,
        PathFollower::new(200.),
        (GridAnchor, PathRequest::to(vec2(100., 100.)).on_grid(room)),
    );
    stage.finish(agent, 5.6);
    assert_eq!(
        (place(&mut stage, agent), stage.app.local(room).bounds()),
        ((room, vec2(100., 100.)).into(), DECK)
    );
    stage.insert(agent, GridAnchor);
    stage.step(agent);
    assert_ne!(stage.app.local(room).bounds(), DECK);
}

#[test]
fn the_follower_of_a_field_that_is_scrolled_away_from_arrives_and_only_once() {
    let mut stage = Stage::new(60.);
    let anchor = stage.app.spawn(GridAnchor);
    stage.cuboid(vec2(-100., 0.), 10., 60.);
    stage.app.update();
    let field = |stage: &Stage| {
        FollowField(
            stage
                .app
                .grid()
                .flow_field(&[Vec2::ZERO], 5.)
                .unwrap()
                .into(),
        )
    };
    let agent = stage.agent(
        Body::Plain,
        vec2(-200., 0.),
        5.,
        PathFollower::new(100.),
        field(&stage),
    );
    *stage.app.transform_mut(anchor) = xy(0., 900.);
    let trail = stage.finish(agent, 3.);
    stage.assert_clear(&trail, 5.);
    stage.assert_at(agent, Vec2::ZERO);
    *stage.app.transform_mut(anchor) = xy(0., 0.);
    stage.step(agent);
    stage.insert(agent, field(&stage));
    stage.run(agent, 0.5);
    assert_eq!(stage.log().arrivals.len(), 1);
}
