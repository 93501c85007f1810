//! The ways in which a follower's walk can be shaped.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;

use super::field::{EDGE, Field, RADIUS, ranks, to};
use super::stage::steps;
use crate::support::app::{TestApp, at, end_of};
use crate::support::judge::clearance;

#[test]
fn terrain_slows_only_those_who_ask_for_it() {
    let mut field = Field::new();
    field.app.spawn((
        CostArea::new(4.),
        Collider::cuboid(50., EDGE),
        at(Vec2::ZERO),
    ));
    let followers = [
        PathFollower::new(100.),
        PathFollower::new(100.).slowed_by_terrain(),
    ];
    let [quick, slow] = followers.map(|it| field.track(vec2(-100., 0.), (to(vec2(100., 0.)), it)));
    assert!((field.until(3., |it| it.have_arrived(&[quick])) - 2.).abs() < 0.1);
    assert!((field.until(4., |it| it.have_arrived(&[slow])) - 3.).abs() < 0.4);
}

#[test]
fn an_outside_velocity_adds_to_the_walk_and_stops_at_walls() {
    let mut field = Field::new();
    field.cuboid(vec2(0., 60.), 300., 2.);
    let agent = field.unit(vec2(-150., 0.), to(vec2(150., 0.)));
    field.play(0.5);
    let before = field.position(agent);
    field.insert(agent, OutsideVelocity(vec2(0., 900.)));
    field.play(0.5);
    let shift = field.position(agent) - before;
    assert!(shift.x > 45. && shift.y > 49., "{shift}");
    field.insert(agent, OutsideVelocity::default());
    field.rest(3.);
    field.assert_at(agent, vec2(150., 0.));
    field.assert_clear(field.trail(agent), RADIUS);
}

#[test]
fn a_turn_rate_rounds_corners_and_touches_no_wall() {
    for rate in [1., 3., 10.] {
        let mut field = Field::new();
        field.cuboid(vec2(0., -300.), 5., 300.);
        field.cuboid(vec2(80., 200.), 5., 300.);
        let agent = field.unit(
            vec2(-60., -150.),
            (
                to(vec2(150., 0.)),
                PathFollower::new(100.).with_turn_rate(rate),
            ),
        );
        field.until(20., |it| it.have_arrived(&[agent]));
        field.assert_at(agent, vec2(150., 0.));
        field.assert_clear(field.trail(agent), RADIUS);
        for points in field.trail(agent).windows(3) {
            let [before, after] = [0, 1].map(|it| points[it + 1] - points[it]);
            let is_sharp =
                before.perp_dot(after).atan2(before.dot(after)).abs() * 60. > 1.1 * rate + 0.2;
            let slides = clearance(&field.walls, points[1], points[2]) < RADIUS + 0.2;
            assert!(!is_sharp || slides, "{points:?} with a rate of {rate}");
        }
    }
}

#[test]
fn a_wall_distance_is_kept_where_there_is_room() {
    let mut field = Field::new();
    field.cuboid(vec2(-150., -300.), 30., 300.);
    field.wall_with_gaps(&[[-15., 15.]]);
    let agent = field.unit(
        vec2(-260., -100.),
        (
            to(vec2(100., 0.)),
            PathFollower::new(100.).with_wall_distance(15.),
        ),
    );
    field.until(6., |it| it.have_arrived(&[agent]));
    field.assert_clear(field.trail(agent), RADIUS);
    let least = field
        .trail(agent)
        .iter()
        .map(|&it| clearance(&field.walls[..1], it, it))
        .fold(f32::MAX, f32::min);
    assert!(least > RADIUS + 10., "{least}");
}

#[test]
fn a_field_leads_round_walls_to_the_nearest_source() {
    for speed in [100., 1500.] {
        let mut field = Field::new();
        field.wall_with_gaps(&[[100., 140.]]);
        field.frame();
        let sources = [vec2(100., -3.), vec2(-480., -480.)];
        let flow = FollowField(Arc::new(
            field.app.grid().flow_field(&sources, RADIUS).unwrap(),
        ));
        let follower = PathFollower::new(speed).with_acceleration(20. * speed);
        let agents = [vec2(-100., 0.), vec2(-400., -300.)]
            .map(|start| field.track(start, (flow.clone(), follower.clone())));
        field.rest(5.);
        for (agent, source) in agents.into_iter().zip(sources) {
            field.assert_at(agent, source);
            field.assert_clear(field.trail(agent), RADIUS);
            assert_eq!(field.arrivals(agent), [None]);
            assert!(
                steps(field.trail(agent))
                    .iter()
                    .all(|step| step * 60. < speed + 1.)
            );
        }
    }
}

#[test]
fn a_group_arrives_together_as_it_stood() {
    let mut field = Field::new();
    field.cuboid(Vec2::ZERO, 20., 30.);
    let (starts, goal) = (ranks(12, 4, vec2(-250., 0.), 26.), vec2(250., 60.));
    let group = field.units(starts.clone(), |start| {
        (
            to(start),
            PathFollower::new(if start.y > 0. { 160. } else { 80. }),
        )
    });
    field.play(0.2);
    field
        .app
        .world_mut()
        .commands()
        .move_group(group.clone(), goal);
    field.play(0.2);
    field.until(9., |it| {
        group.iter().any(|&agent| it.have_arrived(&[agent]))
    });
    field.until(0.5, |it| it.have_arrived(&group));
    for (&agent, start) in group.iter().zip(starts) {
        assert!(
            field
                .position(agent)
                .distance(goal + start - vec2(-250., 0.))
                < RADIUS
        );
    }
    // Alone again, it has its own speed back.
    field.insert(group[3], to(vec2(250., 420.)));
    field.until(2.5, |it| it.position(group[3]).y > 419.);
}

#[test]
fn a_group_that_is_sent_to_a_wall_stays_on_one_side() {
    let mut field = Field::new();
    field.cuboid(Vec2::ZERO, 5., 200.);
    let group = field.units(ranks(16, 4, vec2(-250., 0.), 90.), to);
    field.play(0.2);
    field.app.world_mut().commands().move_group(
        group.iter().copied().chain([Entity::PLACEHOLDER]),
        vec2(-30., 0.),
    );
    field.rest(8.);
    assert!(
        group
            .iter()
            .all(|&it| field.position(it).x < 0. && field.position(it).length() < 130.)
    );
}

#[test]
fn a_group_keeps_its_spacing_in_a_line_and_with_a_straggler() {
    let mut field = Field::new();
    let starts = [ranks(20, 20, vec2(-250., 0.), 20.), vec![vec2(-900., 900.)]].concat();
    let group = field.units(starts, to);
    field.frame();
    field
        .app
        .world_mut()
        .commands()
        .move_group(group.clone(), vec2(250., 0.));
    field.frame();
    let places: Vec<Vec2> = group.iter().map(|&it| end_of(field.app.path(it))).collect();
    assert!(
        steps(&places[..20])
            .iter()
            .all(|gap| (gap - 20.).abs() < 0.1),
        "{places:?}"
    );
    assert!(places[20].distance(vec2(250., 0.)) < 300.);
}

#[test]
fn a_follower_arrives_in_a_steady_current() {
    let mut field = Field::new();
    let agent = field.unit(
        Vec2::ZERO,
        (
            to(vec2(100., 0.)),
            PathFollower::new(200.),
            OutsideVelocity(vec2(0., 60.)),
        ),
    );
    field.until(1., |it| it.arrivals(agent) == [None]);
}
