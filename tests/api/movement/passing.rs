//! Agents that get past each other, and past doors and walls that come and go.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::{Collider, ColliderDisabled};
use fastrand::Rng;

use super::field::{EDGE, Field, RADIUS, ranks, to};
use super::stage::steps;
use crate::support::app::{TestApp, at};
use crate::support::random;

fn furthest_from_start(field: &Field, agent: Entity) -> f32 {
    let trail = field.trail(agent);
    trail
        .iter()
        .map(|it| it.distance(trail[0]))
        .fold(0., f32::max)
}

#[test]
fn those_with_a_key_pass_those_without() {
    const GATE: Terrain = Terrain(1);
    let mut field = Field::new();
    field.wall_with_gaps(&[[-30., 30.]]);
    field.app.spawn((
        CostArea::new(1.).with_kind(GATE),
        Collider::cuboid(10., 30.),
        at(Vec2::ZERO),
    ));
    let goal = vec2(340., 0.);
    field.units(ranks(20, 5, vec2(-100., 0.), 20.), |_| {
        to(goal).with_terrain(TerrainRules::default().forbid(GATE))
    });
    let admitted = field.units(ranks(20, 5, vec2(-250., 0.), 20.), |_| to(goal));
    field.rest(25.);
    for agent in admitted {
        assert!(
            field.position(agent).distance(goal) < 90.,
            "{}",
            field.position(agent)
        );
    }
}

#[test]
fn a_walker_goes_round_a_row_of_standers_with_no_stop() {
    for count in [1, 2, 3, 6, 9] {
        let mut field = Field::new();
        let row = ranks(count, count, Vec2::ZERO, 21.);
        for &place in &row {
            field.stander(place, 10.);
        }
        let walker = field.unit(vec2(-150., 4.), to(vec2(150., 4.)));
        field.until(5., |it| it.have_arrived(&[walker]));
        let (trail, steps) = (field.trail(walker), steps(field.trail(walker)));
        assert!(
            steps[3..steps.len() - 1].iter().all(|&step| step > 0.8),
            "{count}: {steps:?}"
        );
        assert!(
            trail
                .iter()
                .all(|point| row.iter().all(|it| it.distance(*point) > 17.9))
        );
    }
}

#[test]
fn walkers_take_another_gap_when_one_is_held() {
    let enemy = (
        PathFollower::new(100.),
        Avoidance::default().with_radius(10.).with_team(1),
    );
    for are_followers in [false, true] {
        let mut field = Field::new();
        field.wall_with_gaps(&[[-32., 32.], [128., 192.]]);
        let guards = [-21., 0., 21.].map(|y| field.stander(vec2(0., y), 10.));
        for guard in guards.into_iter().filter(|_| are_followers) {
            field.insert(guard, enemy.clone());
        }
        let walkers = field.units(ranks(12, 3, vec2(-150., 0.), 20.), |start| {
            to(start + vec2(300., 0.))
        });
        field.rest(12.);
        assert!(walkers.iter().all(|&it| field.position(it).x > 100.));
        assert!(
            guards
                .iter()
                .all(|&it| furthest_from_start(&field, it) == 0.)
        );
    }
}

#[test]
fn walkers_stand_still_at_the_only_gap_and_go_on_when_it_clears() {
    let mut field = Field::new();
    field.wall_with_gaps(&[[-32., 32.]]);
    let guards = [-21., 0., 21.].map(|y| field.stander(vec2(0., y), 10.));
    let walkers = field.units(ranks(12, 3, vec2(-150., 0.), 20.), |start| {
        to(start + vec2(300., 0.))
    });
    field.rest(6.);
    field.play(1.);
    assert!(
        walkers
            .iter()
            .all(|&it| field.status(it) == FollowerStatus::Stuck)
    );
    for &guard in &guards[1..] {
        field.app.edit(guard).despawn();
    }
    field.until(12., |it| it.have_arrived(&walkers));
    assert!(walkers.iter().all(|&it| field.position(it).x > 100.));
}

#[test]
fn agents_with_near_goals_come_to_rest() {
    for (seed, speed) in [(0, 100.), (1, 200.), (2, 240.), (3, 600.)] {
        let (mut field, mut rng) = (Field::new(), Rng::with_seed(seed));
        let mut trips = vec![(Vec2::ZERO, Vec2::ZERO), (vec2(-100., 0.), vec2(10., 4.))];
        let ground = Rect::new(0., 100., 120., 220.);
        trips.extend(
            ranks(30, 6, vec2(-150., 160.), 20.)
                .into_iter()
                .map(|it| (it, random::point_in(&mut rng, ground))),
        );
        let agents: Vec<Entity> = trips
            .iter()
            .map(|&(start, goal)| field.unit(start, (to(goal), PathFollower::new(speed))))
            .collect();
        field.rest(10.);
        for (&agent, (_, goal)) in agents.iter().zip(trips) {
            assert_eq!(field.arrivals(agent).len(), 1);
            assert!(
                field.position(agent).distance(goal) < 7. * RADIUS,
                "{} for {goal}",
                field.position(agent)
            );
        }
    }
}

#[test]
fn facing_is_steady_in_a_crush() {
    let mut field = Field::new();
    field.wall_with_gaps(&[[-32., 32.]]);
    let follower = PathFollower::new(100.).with_facing(Dir2::X, 12.);
    let agents = field.units(ranks(60, 10, vec2(-150., 0.), 22.), |start| {
        (to(start + vec2(400., 0.)).with_radius(9.), follower.clone())
    });
    let mut turns = vec![(Vec2::X, 0.); agents.len()];
    for _ in 0..15 * 60 {
        field.frame();
        for (&agent, (last, sum)) in agents.iter().zip(&mut turns) {
            let facing = field.get::<Transform>(agent).right().xy();
            *sum += std::mem::replace(last, facing)
                .angle_to(facing)
                .abs()
                .to_degrees();
            assert!(
                facing.x > -0.5 || !field.arrivals(agent).is_empty(),
                "{facing} at {}",
                field.position(agent)
            );
        }
    }
    let mean = turns.iter().map(|it| it.1).sum::<f32>() / 60.;
    println!("{mean} degrees each");
    assert!(field.have_arrived(&agents) && mean < 200., "{mean}");
}

#[test]
fn opposed_streams_flow_round_a_corner() {
    let [alone, avoiding] = [false, true].map(|avoids| {
        let mut field = Field::new();
        field.cuboid(vec2(0., -EDGE), 5., EDGE);
        let starts = [-200., 200.]
            .map(|x| ranks(140, 14, vec2(x, -250.), 22.))
            .concat();
        let agents = field.units(starts, |start| {
            to(start - vec2(400_f32.copysign(start.x), 0.))
        });
        for &agent in agents.iter().filter(|_| !avoids) {
            field.app.edit(agent).remove::<Avoidance>();
        }
        field.until(60., |it| it.log().arrivals.len() == agents.len())
    });
    assert!(avoiding < 2. * alone, "{avoiding} s against {alone} s");
}

#[test]
fn a_door_that_opens_and_shuts_traps_nobody() {
    let mut field = Field::new();
    for side in [-1., 1.] {
        field.cuboid(vec2(0., side * 230.), 5., 200.);
    }
    let door = field
        .app
        .spawn((Obstacle, Collider::cuboid(5., 30.), at(Vec2::ZERO)));
    let spawn = |start: Vec2| field.track(start, (to(vec2(300., 0.)), PathFollower::new(120.)));
    let agents: Vec<Entity> = ranks(100, 10, vec2(-280., 0.), 40.)
        .into_iter()
        .map(spawn)
        .collect();
    for _ in 0..12 {
        field.app.edit(door).insert(ColliderDisabled);
        field.play(1.);
        field.app.edit(door).remove::<ColliderDisabled>();
        field.play(1.);
    }
    assert!(field.have_arrived(&agents));
}

#[test]
fn one_who_waits_at_a_door_goes_as_it_opens() {
    for wait in [2., 2.3, 2.6] {
        let mut field = Field::new();
        field.wall_with_gaps(&[[-30., 30.]]);
        let door = field
            .app
            .spawn((Obstacle, Collider::cuboid(5., 30.), at(Vec2::ZERO)));
        let agent = field.unit(vec2(-100., 0.), to(vec2(100., 0.)));
        field.play(wait);
        let post = field.position(agent);
        field.app.edit(door).despawn();
        field.until(0.04, |it| it.position(agent) != post);
    }
}

#[test]
fn a_fast_agent_stops_at_a_wall_that_is_new() {
    for as_tiles in [false, true] {
        let mut field = Field::new();
        let agent = field.unit(
            vec2(-200., 0.),
            (to(vec2(200., 0.)).with_radius(4.), PathFollower::new(600.)),
        );
        field.play(0.2);
        let x = field.position(agent).x + 6.5;
        if as_tiles {
            let mut grid = field.app.grid_mut();
            let column = grid
                .world_to_cell(vec2(x + grid.cell_size(), 0.))
                .unwrap()
                .x;
            for row in 0..grid.size().y as i32 {
                grid.set_wall(ivec2(column, row), true).unwrap();
            }
        } else {
            field.cuboid(vec2(x, 0.), 2., EDGE);
        }
        field.play(1.);
        assert!(
            field
                .trail(agent)
                .iter()
                .all(|it| it.x < x + 10. * f32::from(as_tiles) - 2.)
        );
    }
}

#[test]
fn idle_agents_walk_out_of_what_is_built_on_them() {
    let mut field = Field::new();
    let agents = field.units(ranks(25, 5, Vec2::ZERO, 20.), |_| {
        Avoidance::default().with_radius(RADIUS)
    });
    field.play(0.5);
    field.cuboid(Vec2::ZERO, 56., 56.);
    field.rest(3.);
    field.assert_clear(
        &agents
            .iter()
            .map(|&it| field.position(it))
            .collect::<Vec<_>>(),
        RADIUS,
    );
    assert!(field.log().arrivals.is_empty());
}

#[test]
fn the_larger_or_the_higher_in_priority_is_not_shoved() {
    for (radius, priority, is_shoved) in [(15., 0, false), (5., 1, false), (15., -1, true)] {
        let mut field = Field::new();
        let manners = Avoidance::default()
            .with_radius(radius)
            .with_priority(priority);
        let tanks = field.units(ranks(9, 3, Vec2::ZERO, 2.2 * radius), |_| manners);
        let scout = field.unit(vec2(-150., 3.), to(vec2(150., 3.)).with_radius(5.));
        field.until(6., |it| it.have_arrived(&[scout]));
        assert_eq!(
            tanks.iter().any(|&it| furthest_from_start(&field, it) > 0.),
            is_shoved
        );
    }
}

#[test]
fn a_large_friend_lets_a_small_one_through_the_only_door() {
    let mut field = Field::new();
    field.wall_with_gaps(&[[-20., 20.]]);
    field.unit(Vec2::ZERO, to(Vec2::ZERO).with_radius(14.));
    let scout = field.unit(vec2(-150., 3.), to(vec2(150., 3.)).with_radius(5.));
    field.until(6., |it| it.have_arrived(&[scout]));
    field.assert_at(scout, vec2(150., 3.));
}

#[test]
fn agents_avoid_only_the_groups_that_they_heed() {
    let flyer = Avoidance::default().in_group(1);
    for (first, second, swerves) in [
        (flyer, flyer, [true, true]),
        (flyer, default(), [false, false]),
        (flyer.also_avoiding(0), default(), [true, false]),
    ] {
        let mut field = Field::new();
        let pair = [(-100., first), (100., second)]
            .map(|(x, it)| field.unit(vec2(x, 0.), (to(vec2(-x, 0.)), it)));
        field.rest(3.);
        assert_eq!(
            pair.map(|it| field.trail(it).iter().any(|point| point.y.abs() > 1.)),
            swerves
        );
    }
}

#[test]
fn creeps_follow_a_field_as_fast_in_any_direction() {
    let [axis, diagonal] = [Vec2::X, Vec2::ONE.normalize()].map(|way| {
        let mut field = Field::new();
        field.frame();
        let flow = Arc::new(field.app.grid().flow_field(&[way * 250.], RADIUS).unwrap());
        let creeps = field.units(ranks(49, 7, way * -250., 20.), |_| {
            FollowField(flow.clone())
        });
        let seconds = field.until(12., |it| it.have_arrived(&creeps));
        assert!(
            creeps
                .iter()
                .all(|&it| field.position(it).distance(way * 250.) < 100.)
        );
        seconds
    });
    assert!(
        (axis / diagonal - 1.).abs() < 0.15,
        "{axis} s and {diagonal} s"
    );
}
