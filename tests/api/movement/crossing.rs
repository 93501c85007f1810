//! Followers on links: alone, in the game's hands and in crowds.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::field::{Field, RADIUS, ranks, to};
use super::stage::{Body, Stage, each_way, steps};
use crate::support::app::{TestApp, at, watch};
use crate::support::judge::assert_within;

const START: Vec2 = vec2(-150., 0.);
const GOAL: Vec2 = vec2(150., 0.);

fn vault() -> NavLink {
    NavLink::one_way(vec2(-50., 0.), vec2(50., 0.))
}

fn walled(stage: &mut Stage, link: NavLink) -> Entity {
    stage.cuboid(Vec2::ZERO, 10., 1200.);
    stage.app.spawn(link)
}

fn until_on_link(stage: &mut Stage, agent: Entity) {
    assert!((0..600).any(
        |_| stage.step(agent).is_finite() && stage.app.world().get::<Crossing>(agent).is_some()
    ));
}

#[test]
fn a_follower_crosses_in_the_time_that_the_cost_would_take_to_walk() {
    for cost in [0., 100., 250.] {
        each_way(|mut stage, body| {
            let link = walled(&mut stage, vault().with_cost(cost));
            let (entered, exited) = (
                watch::<LinkEntered>(&mut stage.app),
                watch::<LinkExited>(&mut stage.app),
            );
            let agent = stage.walker(body, START, GOAL);
            let trail = stage.finish(agent, 8.);
            stage.assert_at(agent, GOAL);
            assert_within(
                trail.len() as f32 / stage.rate,
                2. + cost / 100.,
                0.1 + 6. / stage.rate,
            );
            assert!(trail.iter().all(|it| it.y.abs() < 0.5) && stage.log().stuck.is_empty());
            assert_eq!(
                Vec::from_iter(entered().iter().map(|it| (it.entity, it.link.entity))),
                [(agent, Some(link))]
            );
            assert_eq!(
                Vec::from_iter(exited().iter().map(|it| it.has_crossed)),
                [true]
            );
            assert!(
                stage.app.world().get::<Crossing>(agent).is_none()
                    && stage.get::<Transform>(agent).translation.z == 7.
            );
        });
    }
}

#[test]
fn it_does_not_brake_for_a_link_and_knows_how_far_it_has_to_go() {
    let mut stage = Stage::new(60.);
    walled(&mut stage, vault());
    let agent = stage.agent(
        Body::Plain,
        START,
        10.,
        PathFollower::new(100.).with_acceleration(200.),
        PathRequest::to(GOAL),
    );
    stage.run(agent, 0.7);
    let trail = Vec::from_iter((0..120).map(|_| {
        let (before, position) = (stage.position(agent), stage.step(agent));
        assert_within(
            stage.get::<FollowerState>(agent).remaining_distance(),
            GOAL.x - before.x,
            4.,
        );
        position
    }));
    assert!(trail[119].x > 70. && steps(&trail).iter().filter(|&&it| it < 1.6).count() <= 2);
}

#[test]
fn the_game_takes_over_until_it_says_what_is_to_be() {
    type Order = fn(&mut Crossing);
    let orders: [(Order, f32); 2] = [(Crossing::proceed, 2.), (Crossing::finish, 1.)];
    for (order, seconds) in orders {
        each_way(|mut stage, body| {
            walled(&mut stage, vault().manual());
            let agent = stage.walker(body, START, GOAL);
            until_on_link(&mut stage, agent);
            stage.run(agent, 3.);
            stage.assert_at(agent, vec2(-50., 0.));
            assert_within(stage.get::<Crossing>(agent).elapsed_secs(), 3., 0.1);
            order(&mut stage.edit(agent));
            assert_within(
                stage.finish(agent, 3.).len() as f32 / stage.rate,
                seconds,
                0.1 + 4. / stage.rate,
            );
            assert!(stage.log().stuck.is_empty());
        });
    }
}

#[test]
fn a_crossing_that_is_cancelled_or_moved_away_ends_where_the_follower_is() {
    for is_moved in [false, true] {
        let mut stage = Stage::new(60.);
        let link = walled(&mut stage, vault());
        let (exited, agent) = (
            watch::<LinkExited>(&mut stage.app),
            stage.walker(Body::Plain, START, GOAL),
        );
        until_on_link(&mut stage, agent);
        stage.app.edit(link).despawn();
        match is_moved {
            true => stage.insert(agent, at(vec2(-200., 100.))),
            false => stage.edit::<Crossing>(agent).cancel(),
        }
        assert!(stage.finish(agent, 4.).iter().all(|it| it.x < 0.));
        assert_eq!(
            Vec::from_iter(exited().iter().map(|it| it.has_crossed)),
            [false]
        );
    }
}

#[test]
fn a_follower_that_is_on_a_link_finishes_it_whatever_else_changes() {
    let mut stage = Stage::new(60.);
    let link = walled(&mut stage, vault());
    let agent = stage.walker(Body::Plain, START, GOAL);
    until_on_link(&mut stage, agent);
    stage.run(agent, 0.5);
    stage.app.edit(link).despawn();
    stage.insert(agent, PathRequest::to(vec2(50., 100.)));
    stage.edit::<PathFollower>(agent).paused = true;
    let held = stage.run(agent, 1.);
    assert!(held[0] == held[59] && held[0].x.abs() < 5.);
    stage.edit::<PathFollower>(agent).paused = false;
    assert_within(stage.finish(agent, 3.).len() as f32, 90., 3.);
    stage.assert_at(agent, vec2(50., 100.));
}

#[test]
fn a_field_a_chase_and_a_given_path_lead_over_links() {
    let mut stage = Stage::new(60.);
    walled(&mut stage, vault());
    stage.app.update();
    let (grid, target) = (stage.app.grid(), at(GOAL));
    let (field, path) = (
        grid.flow_field(&[GOAL], 10.).unwrap(),
        grid.find_path(START, GOAL, 10.).unwrap(),
    );
    let (target, follower) = (stage.app.spawn(target), PathFollower::new(100.));
    let agents = [
        stage.agent(
            Body::Plain,
            START,
            10.,
            follower.clone(),
            FollowField(Arc::new(field)),
        ),
        stage.agent(Body::Plain, START, 10., follower.clone(), path),
        stage.agent(Body::Plain, START, 10., follower, Chase::new(target)),
    ];
    stage.run(agents[0], 3.4);
    assert_eq!(stage.log().arrivals.len(), 3);
    assert!(
        agents
            .iter()
            .all(|&it| stage.position(it).distance(GOAL) < 5.)
    );
}

/// Plays until all have arrived. No two who are off the link may overlap much, and none may mill about.
#[track_caller]
fn play_out(field: &mut Field, agents: &[Entity], limit: f32, longest: f32) {
    field.until(limit, |field| {
        let on_foot = agents
            .iter()
            .filter(|&&it| field.app.world().get::<Crossing>(it).is_none());
        let points = Vec::from_iter(on_foot.map(|&it| field.position(it)));
        for (number, point) in points.iter().enumerate() {
            let other = points[..number]
                .iter()
                .find(|it| it.distance(*point) < 1.7 * RADIUS);
            assert_eq!(other, None, "at {point}");
        }
        field.have_arrived(agents)
    });
    let walked = agents
        .iter()
        .map(|&it| steps(field.trail(it)).iter().sum::<f32>())
        .sum::<f32>()
        / agents.len() as f32;
    assert!(walked < longest, "each has walked {walked}");
    assert!(
        agents
            .iter()
            .all(|&it| field.position(it).x * field.trail(it)[0].x < 0.)
    );
}

#[test]
fn a_crowd_queues_at_a_link_and_does_not_pile_up_beyond_it() {
    for (cost, goal, limit) in [
        (0., 300., 15.),
        (100., 300., 16.),
        (100., 50., 16.),
        (0., 50., 16.),
    ] {
        println!("cost {cost}, goal {goal}");
        let mut field = Field::new();
        walled(&mut field, vault().with_cost(cost));
        let agents = field.units(ranks(40, 8, vec2(-200., 0.), 20.), |_| to(vec2(goal, 0.)));
        play_out(&mut field, &agents, limit, goal + 310.);
    }
}

#[test]
fn two_crowds_pass_each_other_on_one_link() {
    for cost in [0., 100.] {
        let mut field = Field::new();
        walled(
            &mut field,
            NavLink::two_way(vec2(-50., 0.), vec2(50., 0.)).with_cost(cost),
        );
        let starts = [-200., 200.]
            .map(|x| ranks(20, 5, vec2(x, 0.), 20.))
            .concat();
        let agents = field.units(starts, |start| to(vec2(-300. * start.x.signum(), 0.)));
        play_out(&mut field, &agents, 22., 600.);
    }
}

#[test]
fn a_door_lets_a_crowd_through_one_at_a_time() {
    let mut field = Field::new();
    walled(
        &mut field,
        NavLink::one_way(vec2(-20., 0.), vec2(20., 0.)).manual(),
    );
    field
        .app
        .add_systems(Update, |mut crossings: Query<&mut Crossing>| {
            assert!(crossings.count() <= 1);
            crossings
                .iter_mut()
                .filter(|it| it.elapsed_secs() > 0.3)
                .for_each(|mut it| it.proceed());
        });
    let agents = field.units(ranks(12, 4, vec2(-100., 0.), 20.), |_| to(vec2(200., 0.)));
    play_out(&mut field, &agents, 13., 340.);
}

#[test]
fn a_crossing_is_finished_while_time_stands_still_and_ends_with_its_follower() {
    let mut stage = Stage::new(60.);
    walled(&mut stage, vault().manual());
    let (exited, [first, second]) = (
        watch::<LinkExited>(&mut stage.app),
        [(); 2].map(|()| stage.walker(Body::Plain, START, GOAL)),
    );
    until_on_link(&mut stage, first);
    stage
        .app
        .world_mut()
        .resource_mut::<Time<Virtual>>()
        .pause();
    stage.step(first);
    stage.edit::<Crossing>(first).finish();
    stage.app.edit(second).despawn();
    assert_eq!(stage.step(first), vec2(50., 0.));
    assert_eq!(
        Vec::from_iter(exited().iter().map(|it| (it.entity, it.has_crossed))),
        [(second, false), (first, true)]
    );
}

#[test]
fn one_that_is_held_up_on_a_link_says_so() {
    let mut field = Field::new();
    walled(&mut field, vault());
    let agents = field.units(vec![vec2(-60., 0.), vec2(-90., 0.)], |_| to(GOAL));
    field.play(0.8);
    field.edit::<PathFollower>(agents[0]).paused = true;
    field.play(2.5);
    assert_eq!(field.log().stuck, [agents[1]]);
    field.edit::<PathFollower>(agents[0]).paused = false;
    field.until(3., |it| it.have_arrived(&agents));
}

#[test]
fn two_one_way_links_on_the_same_pads_keep_nobody_waiting() {
    let mut field = Field::new();
    walled(&mut field, vault().with_cost(0.));
    field
        .app
        .spawn(NavLink::one_way(vec2(50., 0.), vec2(-50., 0.)).with_cost(0.));
    let agents = field.units(
        [-200., 200.]
            .map(|x| ranks(6, 3, vec2(x, 0.), 20.))
            .concat(),
        |start| to(vec2(-300. * start.x.signum(), 0.)),
    );
    play_out(&mut field, &agents, 7., 600.);
}

#[test]
fn the_follower_of_a_field_stops_at_a_link_that_no_longer_leads_there() {
    for changed in [
        NavLink::one_way(vec2(50., 0.), vec2(-50., 0.)),
        NavLink::one_way(vec2(-50., 0.), vec2(-50., 90.)),
    ] {
        let mut stage = Stage::new(60.);
        let link = walled(&mut stage, vault());
        stage.app.update();
        let field = FollowField(Arc::new(stage.app.grid().flow_field(&[GOAL], 10.).unwrap()));
        let agent = stage.agent(Body::Plain, START, 10., PathFollower::new(100.), field);
        stage.insert(link, changed);
        stage.run(agent, 4.);
        stage.assert_at(agent, vec2(-50., 0.));
        assert_eq!(stage.status(agent), FollowerStatus::Stuck);
    }
}

#[test]
fn a_link_that_changes_in_every_frame_is_taken_all_the_same() {
    let changes: [fn(f32) -> NavLink; 2] = [
        |frame| vault().with_cost(80. + frame / 100.),
        |frame| NavLink::one_way(vec2(-50., frame), vec2(50., 0.)),
    ];
    for change in changes {
        let mut stage = Stage::new(60.);
        let (link, agent) = (
            walled(&mut stage, vault()),
            stage.walker(Body::Plain, START, GOAL),
        );
        for frame in 0..250_u8 {
            stage.insert(link, change(frame.into()));
            stage.step(agent);
        }
        stage.assert_at(agent, GOAL);
    }
}

#[test]
fn a_solid_body_goes_through_the_wall_at_an_even_pace() {
    let mut stage = Stage::new(60.);
    walled(&mut stage, vault());
    let agent = stage.walker(Body::Dynamic, START, GOAL);
    assert!(steps(&stage.finish(agent, 4.)).iter().all(|&it| it < 1.9));
}

#[test]
fn one_that_the_game_puts_across_lands_beside_whoever_has_come_meanwhile() {
    let mut field = Field::new();
    walled(&mut field, vault().manual());
    let agent = field.unit(START, to(GOAL));
    until_on_link(&mut field, agent);
    field.stander(vec2(50., 0.), RADIUS);
    field.edit::<Crossing>(agent).finish();
    assert_within(field.step(agent).distance(vec2(50., 0.)), 2.1 * RADIUS, 0.1);
}

#[test]
fn a_queue_that_moves_is_not_stuck() {
    let mut field = Field::new();
    walled(&mut field, vault());
    let agents = field.units(ranks(30, 6, vec2(-130., 0.), 20.), |start| {
        to(start + vec2(600., 0.))
    });
    field.until(7., |field| {
        agents.iter().all(|&it| field.position(it).x > 50.)
    });
    assert_eq!(field.log().stuck, []);
}
