//! A follower's options, its events, and input that makes no sense.

use std::f32::consts::{FRAC_PI_2, PI};

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;

use super::stage::{BODIES, Body, Stage, each_way, steps};
use crate::support::app::{TestApp, at};

const GOAL: Vec2 = vec2(100., 0.);

fn send(stage: &mut Stage, body: Body, follower: PathFollower) -> Entity {
    stage.agent(body, Vec2::ZERO, 5., follower, PathRequest::to(GOAL))
}

#[test]
fn acceleration_limits_speeding_up_and_braking() {
    each_way(|mut stage, body| {
        let agent = send(
            &mut stage,
            body,
            PathFollower::new(100.).with_acceleration(200.),
        );
        let mut trail = stage.finish(agent, 1.7);
        trail.push(stage.step(agent));
        let speeds: Vec<f32> = steps(&trail).iter().map(|step| step * stage.rate).collect();
        for pair in speeds.windows(2) {
            assert!((pair[1] - pair[0]).abs() * stage.rate < 230., "{pair:?}");
        }
        assert!(speeds.iter().any(|speed| (speed - 100.).abs() < 0.1));
        stage.assert_at(agent, GOAL);
    });
}

#[test]
fn it_stops_at_the_stopping_distance() {
    each_way(|mut stage, body| {
        let agent = send(
            &mut stage,
            body,
            PathFollower::new(200.).with_stopping_distance(30.),
        );
        stage.run(agent, 1.3);
        stage.assert_at(agent, vec2(70., 0.));
        assert_eq!(stage.log().arrivals.len(), 1);
    });
}

#[test]
fn it_turns_to_face_the_way_it_goes() {
    each_way(|mut stage, body| {
        if body == Body::Manual {
            return;
        }
        let agent = send(
            &mut stage,
            body,
            PathFollower::new(100.).with_facing(Dir2::Y, PI),
        );
        let angle = |stage: &Stage| stage.get::<Transform>(agent).rotation.to_scaled_axis().z;
        stage.run(agent, 0.3);
        assert!((-1. ..-0.7).contains(&angle(&stage)), "{}", angle(&stage));
        stage.run(agent, 1.);
        assert!(
            (angle(&stage) + FRAC_PI_2).abs() < 0.01,
            "{}",
            angle(&stage)
        );
    });
}

#[test]
fn pausing_or_removing_the_follower_stops_the_entity() {
    each_way(|mut stage, body| {
        let agent = send(&mut stage, body, PathFollower::new(100.));
        stage.run(agent, 0.2);
        let position = stage.position(agent);
        stage.edit::<PathFollower>(agent).paused = true;
        stage.run(agent, 0.2);
        stage.assert_at(agent, position);
        assert_eq!(stage.status(agent), FollowerStatus::Idle);

        stage.edit::<PathFollower>(agent).paused = false;
        stage.run(agent, 0.2);
        stage.assert_at(
            agent,
            position + vec2(100., 0.) * (0.2 * stage.rate).ceil() / stage.rate,
        );
        let position = stage.position(agent);
        stage
            .app
            .world_mut()
            .entity_mut(agent)
            .remove::<PathFollower>();
        stage.run(agent, 0.2);
        stage.assert_at(agent, position);
    });
}

#[test]
fn a_patrol_goes_round_and_never_arrives() {
    each_way(|mut stage, body| {
        let square = [(0., 0.), (20., 0.), (20., 20.), (0., 20.)].map(Vec2::from);
        let agent = stage.agent(
            body,
            Vec2::ZERO,
            5.,
            PathFollower::new(170.),
            Waypoints::patrol(square),
        );
        stage.app.update();
        stage.run(agent, 1.);
        stage.assert_at(agent, vec2(10., 0.));
        assert!(stage.log().arrivals.is_empty() && stage.log().stuck.is_empty());
    });
}

#[test]
fn waypoints_stand_in_for_the_path_until_they_are_removed() {
    let mut stage = Stage::new(60.);
    let agent = send(&mut stage, Body::Plain, PathFollower::new(200.));
    stage.insert(agent, Waypoints::once([vec2(0., 50.)]));
    stage.finish(agent, 1.);
    assert_eq!(stage.position(agent), vec2(0., 50.));
    stage
        .app
        .world_mut()
        .entity_mut(agent)
        .remove::<Waypoints>();
    stage.finish(agent, 1.);
    assert_eq!(stage.position(agent), GOAL);
}

#[test]
fn a_path_from_a_direct_call_can_be_walked() {
    let mut stage = Stage::new(60.);
    stage.cuboid(vec2(50., 0.), 5., 30.);
    stage.app.update();
    let path = stage.app.grid().find_path(Vec2::ZERO, GOAL, 5.).unwrap();
    let agent = stage.agent(Body::Dynamic, Vec2::ZERO, 5., PathFollower::new(200.), path);
    let trail = stage.finish(agent, 1.);
    stage.assert_clear(&trail, 5.);
    stage.assert_at(agent, GOAL);
}

#[test]
fn each_new_goal_and_each_return_is_one_arrival() {
    let mut stage = Stage::new(60.);
    let agent = send(&mut stage, Body::Plain, PathFollower::new(400.));
    let count = |stage: &mut Stage| {
        stage.run(agent, 2.5);
        stage.log().arrivals.len()
    };
    assert_eq!(count(&mut stage), 1);
    stage.insert(agent, PathRequest::to(GOAL));
    assert_eq!(count(&mut stage), 1);
    stage.insert(agent, PathRequest::to(GOAL).within(20.));
    assert_eq!(count(&mut stage), 2);
    stage.insert(agent, at(-GOAL));
    assert_eq!(count(&mut stage), 3);
    stage.assert_at(agent, vec2(80., 0.));
}

#[test]
fn reaching_the_place_that_a_target_has_left_is_no_arrival() {
    let mut stage = Stage::new(60.);
    let target = stage.app.spawn(at(vec2(30., 0.)));
    let agent = stage.agent(
        Body::Plain,
        Vec2::ZERO,
        5.,
        PathFollower::new(200.),
        PathRequest::to_entity(target),
    );
    stage.app.update();
    stage.insert(target, at(GOAL));
    stage.finish(agent, 0.6);
    assert_eq!(stage.position(agent), GOAL);
}

#[test]
fn a_goal_that_changes_in_every_frame_is_still_walked_to() {
    let mut stage = Stage::new(60.);
    let agent = send(&mut stage, Body::Plain, PathFollower::new(100.));
    for frame in 0..30_u8 {
        stage.insert(agent, PathRequest::to(GOAL.with_y(frame.into())));
        stage.app.update();
    }
    assert!(stage.position(agent).x > 45.);
}

#[test]
fn a_child_of_a_turned_and_scaled_parent_walks_in_world_space() {
    let mut stage = Stage::new(60.);
    let turned = at(vec2(-50., 20.)).with_rotation(Quat::from_rotation_z(1.));
    let parent = stage.app.spawn(turned.with_scale(Vec3::splat(2.)));
    let agent = send(&mut stage, Body::Plain, PathFollower::new(200.));
    stage.insert(agent, ChildOf(parent));
    stage.finish(agent, 0.8);
    let position = stage.get::<GlobalTransform>(agent).translation();
    assert!(position.distance(GOAL.extend(14.)) < 1e-3, "{position}");
}

#[test]
fn a_body_under_gravity_and_damping_arrives() {
    let mut stage = Stage::new(60.);
    let agent = send(&mut stage, Body::Dynamic, PathFollower::new(100.));
    stage.insert(
        agent,
        (
            GravityScale(1.),
            Damping {
                linear_damping: 5.,
                angular_damping: 0.,
            },
        ),
    );
    stage.finish(agent, 1.5);
    assert!(stage.position(agent).distance(GOAL) < 1.);
}

#[test]
fn a_paused_clock_moves_nothing_and_is_not_being_stuck() {
    for body in BODIES {
        let mut stage = Stage::new(15.);
        let agent = send(&mut stage, body, PathFollower::new(100.));
        stage.run(agent, 0.3);
        let position = stage.position(agent);
        stage
            .app
            .world_mut()
            .resource_mut::<Time<Virtual>>()
            .pause();
        stage.run(agent, 3.);
        stage.assert_at(agent, position);
        stage
            .app
            .world_mut()
            .resource_mut::<Time<Virtual>>()
            .unpause();
        stage.finish(agent, 1.);
        assert!(stage.log().stuck.is_empty());
    }
}

#[test]
fn figures_that_make_no_sense_move_nothing() {
    let mut stage = Stage::new(60.);
    let mut agents = Vec::new();
    for bad in [f32::NAN, -1., f32::NEG_INFINITY] {
        let good = || PathFollower::new(100.);
        for follower in [
            PathFollower::new(bad),
            good().with_acceleration(bad),
            good().with_stopping_distance(bad),
            good().with_facing(Dir2::X, bad),
        ] {
            agents.push(send(&mut stage, Body::Plain, follower));
        }
    }
    for points in [
        vec![],
        vec![GOAL, Vec2::NAN],
        vec![Vec2::INFINITY],
        vec![Vec2::ZERO; 3],
    ] {
        agents.push(
            stage
                .app
                .spawn((PathFollower::new(100.), Waypoints::patrol(points))),
        );
    }
    stage.run(agents[0], 0.2);
    for agent in agents {
        assert_eq!(stage.position(agent), Vec2::ZERO);
    }
    assert!(stage.log().arrivals.is_empty());
}

#[test]
fn extreme_figures_leave_every_transform_finite() {
    let figures = [0., 1e-30, 1., 1e30, f32::MAX, f32::INFINITY, f32::NAN];
    let (mut stage, mut rng) = (Stage::new(60.), fastrand::Rng::with_seed(1));
    stage.cuboid(vec2(50., 0.), 5., 30.);
    let mut agents = vec![stage.app.spawn(at(GOAL))];
    for index in 0..600 {
        let mut figure = || figures[rng.usize(..figures.len())];
        let mut follower = PathFollower::new(figure()).with_facing(Dir2::X, figure());
        follower.acceleration = Some(figure()).filter(|_| index % 2 == 0);
        follower.stopping_distance = if index % 5 == 0 { figure() } else { 0. };
        let agent = stage
            .app
            .spawn((follower, Avoidance::default().with_radius(figure())));
        match index % 3 {
            0 => stage.insert(agent, PathRequest::to(GOAL.with_y(figure()))),
            1 => stage.insert(agent, Waypoints::patrol([GOAL, vec2(figure(), -figure())])),
            _ => stage.insert(agent, Chase::new(agents[index / 2]).with_radius(figure())),
        }
        agents.push(agent);
    }
    stage.run(agents[0], 0.3);
    for agent in agents {
        assert!(stage.get::<Transform>(agent).is_finite());
    }
}
