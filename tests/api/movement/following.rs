//! A lone follower, for each way of moving and at each frame rate.

use std::time::Duration;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;
use fastrand::Rng;

use super::stage::{BODIES, BOUNDS, Body, Stage, each_way, steps};
use crate::support::app::{TestApp, at};
use crate::support::random;

const WEST: Vec2 = vec2(-100., 0.);
const EAST: Vec2 = vec2(100., 0.);

fn corner() -> Waypoints {
    Waypoints::once([Vec2::ZERO, vec2(100., 0.), vec2(100., 100.)])
}

#[test]
fn a_step_carries_on_round_a_waypoint() {
    for body in BODIES {
        let mut stage = Stage::new(10.);
        let agent = stage.agent(body, Vec2::ZERO, 1., PathFollower::new(550.), corner());
        // The first frame takes no time.
        stage.app.update();
        for expected in [
            (55., 0.),
            (100., 10.),
            (100., 65.),
            (100., 100.),
            (100., 100.),
        ] {
            let position = stage.step(agent);
            assert!(
                position.distance(expected.into()) < 1e-3,
                "{body:?} at {position}"
            );
        }
        assert_eq!(steps(&stage.run(agent, 1.)), [0.; 9], "{body:?}");
        assert_eq!(stage.log().arrivals.len(), 1, "{body:?}");
    }
}

#[test]
fn no_speed_overshoots() {
    for speed in [550., 20_000.] {
        each_way(|mut stage, body| {
            let agent = stage.agent(body, Vec2::ZERO, 1., PathFollower::new(speed), corner());
            for point in stage.run(agent, 0.8) {
                let off = point.y.abs().min((point.x - 100.).abs());
                assert!(off < 0.01 && point.max_element() < 100.01, "{point}");
            }
            stage.assert_at(agent, vec2(100., 100.));
            assert_eq!(stage.log().arrivals.len(), 1);
            assert_eq!(stage.get::<Transform>(agent).translation.z, 7.);
        });
    }
}

#[test]
fn a_ball_does_not_snag_on_a_corner() {
    each_way(|mut stage, body| {
        stage.cuboid(Vec2::ZERO, 50., 50.);
        let agent = stage.walker(body, vec2(-70., 0.), vec2(0., 70.));
        let trail = stage.finish(agent, 1.6);
        stage.assert_clear(&trail, 10.);
        stage.assert_at(agent, vec2(0., 70.));
        assert!(steps(&trail).iter().sum::<f32>() >= 117.);
        assert_eq!(stage.log().arrivals[0].partial, None);
    });
}

#[test]
fn a_diagonal_wall_is_never_crossed() {
    each_way(|mut stage, body| {
        let is_wall = |cell: IVec2| cell.x + cell.y == 2;
        let grid = NavGrid::from_tiles(Vec2::ZERO, UVec2::splat(3), 20., is_wall).unwrap();
        stage.app.insert_resource(grid);
        let request = PathRequest::to(vec2(50., 50.))
            .with_radius(0.)
            .with_repath_interval(Duration::ZERO);
        let agent = stage.agent(body, vec2(10., 10.), 1., PathFollower::new(100.), request);
        for _ in 0..150 {
            assert!(stage.step(agent).element_sum() < 60.);
        }
        let partials: Vec<_> = stage.log().arrivals.iter().map(|it| it.partial).collect();
        assert_eq!(partials, [Some(PartialReason::SealedOff)]);
    });
}

#[test]
fn solving_again_causes_no_stutter() {
    each_way(|mut stage, body| {
        stage.cuboid(Vec2::ZERO, 20., 30.);
        let agent = stage.walker(body, WEST, EAST);
        stage.edit::<PathRequest>(agent).repath_interval = Some(Duration::ZERO);
        let trail = stage.finish(agent, 2.6);
        assert!(trail.is_sorted_by(|a, b| a.x <= b.x + 1e-3));
        let steps = steps(&trail);
        // Rapier brakes a dynamic body a little as it comes up to a corner.
        let least = if body == Body::Dynamic { 65. } else { 90. } / stage.rate;
        for (frame, step) in steps[..steps.len() - 2].iter().enumerate() {
            assert!(*step > least, "step {frame} is {step}");
        }
    });
}

#[test]
fn an_agent_pushed_behind_a_wall_recovers_without_the_timer() {
    each_way(|mut stage, body| {
        stage.cuboid(vec2(30., 100.), 5., 70.);
        let agent = stage.walker(body, WEST, EAST);
        stage.edit::<PathRequest>(agent).repath_interval = Some(Duration::MAX);
        stage.run(agent, 0.3);
        stage.insert(agent, at(vec2(10., 100.)));
        let trail = stage.finish(agent, 2.5);
        stage.assert_clear(&trail, 9.9);
        stage.assert_at(agent, EAST);
    });
}

#[test]
fn an_agent_whose_path_is_cut_stops_short_of_the_wall() {
    each_way(|mut stage, body| {
        let agent = stage.walker(body, WEST, EAST);
        stage.run(agent, 0.7);
        stage.cuboid(Vec2::ZERO, 1., 300.);
        let trail = stage.run(agent, 1.5);
        stage.assert_clear(&trail, 9.9);
        assert!(stage.position(agent).x < 0.);
        assert_eq!(stage.log().arrivals.len(), 1);
        assert!(stage.log().arrivals[0].partial.is_some());
    });
}

#[test]
fn a_cut_path_that_waits_its_turn_is_walked_neither_on_nor_back() {
    for wall in [-80., 0.] {
        let mut stage = Stage::new(60.);
        let agent = stage.walker(Body::Plain, WEST, EAST);
        let is_early = |time: Res<Time>| time.elapsed_secs() < 0.5;
        stage
            .app
            .configure_sets(PostUpdate, PathfindingSystems::Solve.run_if(is_early));
        stage.run(agent, 0.7);
        stage.cuboid(vec2(wall, 0.), 1., 50.);
        let trail = stage.run(agent, 1.);
        stage.assert_clear(&trail, 10.);
        assert!(trail.is_sorted_by(|a, b| a.x <= b.x) && stage.position(agent).x < 0.);
        assert_eq!(stage.status(agent), FollowerStatus::Idle);
        assert!(stage.log().arrivals.is_empty());
    }
}

#[test]
fn an_agent_walks_out_of_a_wall() {
    let mut stage = Stage::new(60.);
    stage.cuboid(WEST, 30., 20.);
    let agent = stage.walker(Body::Plain, WEST, EAST);
    stage.finish(agent, 3.);
    assert_eq!(stage.position(agent), EAST);
}

#[test]
fn a_body_held_by_a_collider_that_is_no_obstacle_is_stuck_once() {
    for body in [Body::Dynamic, Body::Controller] {
        for rate in [15., 60., 240.] {
            println!("{body:?} at {rate}");
            let mut stage = Stage::new(rate);
            let door = stage
                .app
                .spawn((at(vec2(-50., 0.)), Collider::cuboid(10., 80.)));
            let agent = stage.walker(body, WEST, EAST);
            stage.edit::<PathFollower>(agent).stuck_after = Duration::from_millis(500);
            stage.run(agent, 2.5);
            assert_eq!(stage.log().stuck, [agent]);
            assert_eq!(stage.status(agent), FollowerStatus::Stuck);
            stage.app.world_mut().despawn(door);
            stage.finish(agent, 2.);
            assert_eq!(stage.log().stuck, [agent]);
        }
    }
}

#[test]
fn every_lone_agent_with_a_complete_path_arrives() {
    let mut walked = 0;
    for seed in 0..108 {
        let (body, rate) = (BODIES[seed % 6], [15., 60., 240.][seed / 6 % 3]);
        println!("seed {seed}: {body:?} at {rate}");
        let (mut stage, mut rng) = (Stage::new(rate), Rng::with_seed(seed as u64));
        for _ in 0..30 {
            stage.add_wall(random::wall(&mut rng, BOUNDS, 40.));
        }
        stage.app.update();
        let radius = random::between(&mut rng, 2., 10.);
        let points = std::iter::repeat_with(|| random::point_in(&mut rng, BOUNDS));
        let ends: Vec<Vec2> = points
            .filter(|&end| stage.app.grid().fits(end, radius + 1.))
            .take(2)
            .collect();
        let follower = PathFollower::new(random::between(&mut rng, 200., 600.));
        let speed = follower.speed;
        let agent = stage.agent(body, ends[0], radius, follower, PathRequest::to(ends[1]));
        stage.app.update();
        if stage.app.path(agent).status() == PathStatus::Complete {
            let seconds = 1.3 * stage.app.path(agent).length() / speed + 0.5;
            let trail = stage.finish(agent, seconds);
            // Rapier lets a body sink a little into what it touches.
            let is_solid = matches!(body, Body::Dynamic | Body::Controller);
            stage.assert_clear(&trail, radius - if is_solid { 0.2 } else { 0. });
            stage.assert_at(agent, ends[1]);
            walked += 1;
        }
    }
    assert!(walked > 90, "{walked}");
}
