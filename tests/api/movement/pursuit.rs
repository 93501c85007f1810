//! Agents that catch, surround and shoot.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;

use super::field::{Field, RADIUS, attack, ranks, to};
use super::stage::steps;
use crate::support::app::TestApp;
use crate::support::judge::{Wall, clearance};

#[test]
fn a_chaser_catches_a_runner_and_keeps_pace() {
    for (speed, acceleration) in [40., 70., 90.]
        .into_iter()
        .flat_map(|it| [(it, None), (it, Some(400.))])
    {
        let mut field = Field::new();
        let run = Waypoints::once([vec2(-400., 0.) + vec2(0.8, 0.4) * 2000.]);
        let runner = field.unit(
            vec2(-400., 0.),
            (
                run,
                PathFollower::new(speed),
                Avoidance::default().with_radius(RADIUS),
            ),
        );
        let chaser = field.unit(vec2(-450., -15.), attack(runner, 24.));
        field.edit::<PathFollower>(chaser).acceleration = acceleration;
        field.until(5., |it| !it.arrivals(chaser).is_empty());
        let first = field.trail(chaser).len();
        field.play(4.);
        let (own, theirs) = (&field.trail(chaser)[first..], &field.trail(runner)[first..]);
        let out_of_range = own
            .iter()
            .zip(theirs)
            .filter(|(a, b)| a.distance(**b) > 24.)
            .count();
        assert!(
            out_of_range * 20 < own.len(),
            "{out_of_range} frames at {speed}, {acceleration:?}"
        );
        assert!(steps(own).iter().all(|step| step * 60. > 0.95 * speed));
        assert!(
            steps(own)[120..]
                .iter()
                .all(|step| step * 60. < 1.05 * speed)
        );
        assert_eq!(field.arrivals(chaser), [None]);
    }
}

#[test]
fn attackers_surround_a_target() {
    for (collider, count, least) in [
        (Collider::cuboid(32., 32.), 12, 12),
        (Collider::ball(16.), 6, 6),
        (Collider::cuboid(64., 64.), 30, 27),
    ] {
        let mut field = Field::new();
        let building = field.add_wall(Wall {
            collider,
            position: Vec2::ZERO,
            angle: 0.,
        });
        let attackers = field.units(ranks(count, 3, vec2(-250., 0.), 20.), |_| {
            attack(building, 12.)
        });
        field.play(15.);
        let is_in_reach =
            |&it: &Entity| clearance(&field.walls, field.position(it), field.position(it)) < 12.01;
        let (near, far): (Vec<Entity>, Vec<Entity>) = attackers.into_iter().partition(is_in_reach);
        assert!(near.len() >= least, "{} of {count}", near.len());
        assert!(
            near.iter()
                .all(|&it| field.arrivals(it).last() == Some(&None))
        );
        assert!(far.iter().all(|&it| !field.arrivals(it).contains(&None)));
        field.rest(5.);
    }
}

#[test]
fn a_mob_closes_in_when_its_front_rank_dies() {
    for range in [None, Some(0.), Some(20.)] {
        let mut field = Field::new();
        let victim = field.stander(Vec2::ZERO, RADIUS);
        let mut order = attack(victim, 0.).with_radius(7.);
        order.range = range;
        let mut mob = field.units(ranks(100, 10, vec2(-200., 0.), 18.), |_| order.clone());
        field.rest(15.);
        assert!(field.have_arrived(&mob), "{range:?}");
        for _ in 0..5 * 60 {
            mob.retain(|&it| {
                field.position(it).length() > 40. || !field.app.world_mut().despawn(it)
            });
            field.frame();
        }
        mob.sort_by_key(|&it| field.position(it).length() as u32);
        assert!(
            mob.is_empty(),
            "{} {:.1?} {:.1?}",
            field.position(mob[0]),
            field.get::<NavPath>(mob[0]),
            field.get::<FollowerState>(mob[0])
        );
    }
}

#[test]
fn an_archer_stops_where_it_has_a_clear_shot() {
    let mut field = Field::new();
    let wall = field.cuboid(Vec2::ZERO, 4., 60.);
    let (start, mark) = (vec2(-250., 0.), vec2(24., 0.));
    let target = field.track(mark, ());
    let orders = [
        attack(target, 120.),
        attack(target, 120.).through_walls(),
        attack(wall, 120.),
        to(Vec2::ZERO).within(120.),
    ];
    let [archer, mortar, ram, aimer] =
        orders.map(|order| field.track(start, (order, PathFollower::new(100.))));
    field.rest(4.);
    let post = field.position(archer);
    assert!(
        post.distance(mark) <= 120. && field.app.grid().line_of_sight(post, mark, 0.),
        "{post}"
    );
    for (agent, x) in [(mortar, -96.), (ram, -124.), (aimer, -120.)] {
        assert!(
            field.position(agent).distance(vec2(x, 0.)) < 2.,
            "{}",
            field.position(agent)
        );
    }
    assert!(
        [archer, mortar, ram, aimer]
            .iter()
            .all(|&it| field.arrivals(it) == [None])
    );
}

#[test]
fn archers_move_up_until_all_are_in_range() {
    let mut field = Field::new();
    let target = field.stander(Vec2::ZERO, RADIUS);
    let archers = field.units(ranks(40, 5, vec2(-300., 0.), 20.), |_| attack(target, 120.));
    field.rest(10.);
    for archer in archers {
        assert!(
            field.position(archer).length() < 120.5,
            "{:.1?}",
            field.get::<FollowerState>(archer)
        );
    }
}

#[test]
fn a_soldier_whose_target_is_gone_still_takes_up_room() {
    let mut field = Field::new();
    let target = field.stander(vec2(60., 0.), RADIUS);
    let soldier = field.unit(Vec2::ZERO, attack(target, 20.));
    field.rest(1.);
    field.app.edit(target).despawn();
    let post = field.position(soldier);
    field.cuboid(post, 20., 20.);
    field.rest(1.);
    field.assert_clear(&[field.position(soldier)], RADIUS);
}

#[test]
fn a_square_target_that_is_avoided_can_be_touched() {
    let mut field = Field::new();
    let target = field.track(
        Vec2::ZERO,
        (Collider::cuboid(16., 16.), Avoidance::default()),
    );
    let soldier = field.unit(vec2(-100., 0.), attack(target, 0.));
    field.until(2., |it| it.arrivals(soldier) == [None]);
}
