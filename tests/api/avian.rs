//! The grid has each of Avian's shapes where Avian has it, and followers drive Avian's bodies.

use std::time::Duration;

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::parry::math::Pose;

use crate::support::app::{TestApp, at, plugin, watch, xy};
use crate::support::backend::Backend;
use crate::support::backend::avian::{Avian, every_shape, walls};
use crate::support::judge::assert_within;
use crate::support::placing::{AREA, CELL, SCALES, assert_matches, pose};

/// The grid must match in the very first frame, before Avian has scaled or placed everything.
fn check_every_shape(spawn: impl Fn(&mut App, Collider, Vec2) -> Entity) {
    let mut app = Avian::app(PathfindingPlugin::new(AREA, CELL), true);
    for (name, collider) in every_shape(30.) {
        for scale in SCALES {
            let root = spawn(&mut app, collider.clone(), scale);
            app.world_mut().resource_mut::<Time<Virtual>>().pause();
            app.update();
            let first = app.world_mut().remove_resource::<NavGrid>().unwrap();
            app.insert_resource(NavGrid::new(AREA, CELL).unwrap());
            app.world_mut().resource_mut::<Time<Virtual>>().unpause();
            app.run_frames(3);
            let mut simulated = app.world_mut().query::<(&Collider, &Position, &Rotation)>();
            let (collider, position, rotation) = simulated.single(app.world()).unwrap();
            let walls = walls(
                &**collider.shape_scaled(),
                Pose::new(position.0, rotation.as_radians()),
            );
            assert_matches(&first, &walls, 0.3, &format!("new {name} at scale {scale}"));
            assert_matches(app.grid(), &walls, 0.3, &format!("{name} at scale {scale}"));
            app.edit(root).despawn();
        }
    }
}

#[test]
fn every_shape_turned_and_scaled() {
    check_every_shape(|app, shape, scale| app.spawn((Obstacle, shape, pose(9., -14., 0.7, scale))));
}

#[test]
fn every_shape_two_levels_under_a_scaled_body_with_a_scaled_parent() {
    check_every_shape(|app, shape, scale| {
        let joint = (
            pose(-8., 3., 1., vec2(1., 0.8)),
            children![(shape, pose(12., 7., 0.4, scale))],
        );
        let body = (
            RigidBody::Static,
            pose(9., -14., 0.7, vec2(1.2, 0.9)),
            children![joint],
        );
        app.spawn((
            Obstacle,
            pose(0., 0., 0., Vec2::splat(1.25)),
            children![body],
        ))
    });
}

#[test]
fn a_collider_is_taken_by_direct_calls_and_from_a_constructor() {
    let mut app = Avian::app(plugin(), true);
    app.spawn((Obstacle, ColliderConstructor::Circle { radius: 20. }));
    app.update();
    let fence = Collider::rectangle(5., 600.);
    assert_eq!(
        app.grid()
            .would_cut(&fence, xy(50., 0.), &[Vec2::X * 99.], Vec2::Y * 99., 0.),
        Ok(true)
    );
    app.grid_mut().add_obstacle(&fence, xy(102.5, 0.)).unwrap();
    assert!(app.is_blocked(10., 0.) && app.is_blocked(102.5, 0.) && !app.is_blocked(50., 0.));
}

const BODIES: [Option<RigidBody>; 4] = [
    None,
    Some(RigidBody::Static),
    Some(RigidBody::Dynamic),
    Some(RigidBody::Kinematic),
];

/// A ball of radius 10 that goes at speed 100.
fn walker(app: &mut App, body: Option<RigidBody>, start: Vec2, goal: Vec2) -> Entity {
    let follower = PathFollower::new(100.).with_facing(Dir2::X, 20.);
    let agent = app.spawn((
        at(start),
        Collider::circle(10.),
        PathRequest::to(goal),
        follower,
    ));
    if let Some(body) = body {
        app.edit(agent).insert(body);
    }
    agent
}

fn position(app: &App, agent: Entity) -> Vec2 {
    app.world().get::<Position>(agent).unwrap().0
}

#[test]
fn every_body_walks_round_a_corner_at_any_frame_rate() {
    let ways = [(true, false), (true, true), (false, false)];
    for (body, (is_fixed, is_eased)) in BODIES
        .into_iter()
        .flat_map(|body| ways.map(|way| (body, way)))
    {
        for rate in [15_u16, 60, 144] {
            let context = format!("{body:?} at {rate}, fixed {is_fixed}, eased {is_eased}");
            let mut app = Avian::app(plugin(), is_fixed);
            app.insert_resource(TimeUpdateStrategy::ManualDuration(
                Duration::from_secs(1) / rate.into(),
            ));
            let block = Collider::rectangle(100., 100.);
            app.spawn((Obstacle, RigidBody::Static, block.clone()));
            let agent = walker(&mut app, body, vec2(-70., 0.), vec2(0., 70.));
            if is_eased {
                app.edit(agent).insert(TransformInterpolation);
            }
            let (arrivals, stuck) = (watch::<Arrived>(&mut app), watch::<Stuck>(&mut app));
            for _ in 0..rate * 8 / 5 {
                app.update();
                let gap = block.distance_to_point(Vec2::ZERO, 0., position(&app, agent), true);
                assert!(
                    gap > 9.9 && position(&app, agent).x < 0.01,
                    "{context}: {gap}"
                );
            }
            assert!(
                position(&app, agent).distance(vec2(0., 70.)) < 0.5,
                "{context}"
            );
            let facing = app.world().get::<Rotation>(agent).unwrap().as_radians();
            assert!((0.1..0.3).contains(&facing), "{context}: {facing}");
            assert_eq!((arrivals().len(), stuck().len()), (1, 0), "{context}");
        }
    }
}

#[test]
fn bodies_keep_the_time_of_physics_and_stop_when_told() {
    for body in BODIES.into_iter().flatten() {
        let mut app = Avian::app(plugin(), true);
        let stuck = watch::<Stuck>(&mut app);
        let agent = walker(&mut app, Some(body), vec2(-200., 0.), vec2(200., 0.));
        let mut distance_after = |edit: &dyn Fn(&mut App), frames: u32| {
            edit(&mut app);
            let before = position(&app, agent);
            app.run_frames(frames);
            position(&app, agent).distance(before)
        };
        let physics = |edit: fn(&mut Time<Physics>)| {
            move |app: &mut App| edit(&mut app.world_mut().resource_mut())
        };
        assert_within(distance_after(&|_| {}, 61), 100., 2.);
        assert_within(
            distance_after(&physics(|time| time.set_relative_speed(0.25)), 60),
            25.,
            1.,
        );
        // Avian takes one more step.
        assert!(distance_after(&physics(|time| time.pause()), 180) < 0.4);
        assert_within(distance_after(&physics(|time| time.unpause()), 60), 25., 1.);
        assert_eq!(
            distance_after(&|app| _ = app.edit(agent).remove::<PathFollower>(), 30),
            0.
        );
        assert!(stuck().is_empty(), "{body:?}");
    }
}

#[test]
fn a_body_that_has_fallen_asleep_sets_off_again() {
    let mut app = Avian::app(plugin(), true);
    let agent = walker(
        &mut app,
        Some(RigidBody::Dynamic),
        Vec2::ZERO,
        Vec2::X * 20.,
    );
    app.run_frames(120);
    assert!(app.edit(agent).contains::<Sleeping>());
    app.edit(agent).insert(PathRequest::to(Vec2::X * -30.));
    app.run_frames(40);
    assert_within(position(&app, agent).x, -30., 0.5);
}

#[test]
fn an_eased_body_rides_a_ship_that_physics_moves() {
    let mut app = Avian::app(plugin(), true);
    let motion = (
        RigidBody::Kinematic,
        LinearVelocity(vec2(300., 0.)),
        AngularVelocity(0.5),
        TransformInterpolation,
    );
    let ship = app.spawn((
        LocalGrid::new(Rect::new(-100., -50., 100., 50.), 4.),
        motion,
    ));
    let body = (
        RigidBody::Dynamic,
        Collider::circle(6.),
        GravityScale(0.),
        TransformInterpolation,
    );
    let hand = app.spawn((
        xy(-80., 0.),
        body,
        OnGrid(ship),
        PathRequest::to(vec2(80., 0.)),
        PathFollower::new(100.),
    ));
    app.run_frames(105);
    for _ in 0..100 {
        app.update();
        assert_within(
            app.ask(|all| all.locate(hand))
                .unwrap()
                .point
                .distance(vec2(80., 0.)),
            0.,
            0.5,
        );
    }
}
