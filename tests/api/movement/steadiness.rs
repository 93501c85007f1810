//! Agents that are hindered, jostled or carried still move as a player expects.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::field::{Field, RADIUS, attack, ranks, to};
use crate::support::app::{TestApp, app_with};

fn field_at(rate: f32) -> Field {
    Field::on(app_with(PathfindingPlugin::default()), rate)
}

/// The angle between each step of a trail and the next, but for those below `least`.
fn turns(trail: &[Vec2], least: f32) -> impl Iterator<Item = f32> {
    let steps = trail.windows(3).map(|it| [it[1] - it[0], it[2] - it[1]]);
    (steps.filter(move |steps| steps.iter().all(|it| it.length() > least)))
        .map(|[first, second]| first.angle_to(second).abs())
}

/// Has each agent turn back at one of two goals, and returns how many have got to one in 30 s.
fn deliveries(field: &mut Field, agents: &[Entity], orders: [PathRequest; 2]) -> usize {
    for (index, &agent) in agents.iter().enumerate() {
        field.insert(agent, orders[index % 2].clone());
    }
    let turn_back = move |on: On<Arrived>, mut requests: Query<&mut PathRequest>| {
        let mut request = requests.get_mut(on.entity).unwrap();
        if on.partial.is_none() {
            *request = orders[usize::from(*request == orders[0])].clone();
        }
    };
    field.app.add_observer(turn_back);
    field.play(30.);
    let arrivals = field.log().arrivals.iter();
    arrivals.filter(|it| it.partial.is_none()).count()
}

#[test]
fn haulers_keep_their_rate() {
    for is_by_points in [false, true] {
        let [alone, avoiding] = [false, true].map(|avoids| {
            let mut field = Field::new();
            let orders = [-200., 200.].map(|x| match is_by_points {
                true => to(vec2(x, 0.)),
                false => attack(field.cuboid(vec2(x, 0.), 32., 32.), 12.),
            });
            let agents = field.units(ranks(20, 2, Vec2::ZERO, 30.), |_| ());
            for &agent in agents.iter().filter(|_| !avoids) {
                field.app.edit(agent).remove::<Avoidance>();
            }
            deliveries(&mut field, &agents, orders)
        });
        assert!(10 * avoiding >= 9 * alone, "{avoiding} against {alone}");
    }
}

#[test]
fn one_that_was_crowded_out_of_a_point_says_when_it_gets_there() {
    let mut field = Field::new();
    let [first, second] = [-100., -160.].map(|x| field.unit(vec2(x, 0.), to(Vec2::ZERO)));
    field.rest(5.);
    field.insert(first, to(vec2(200., 0.)));
    field.rest(5.);
    assert_eq!(field.arrivals(second), [Some(PartialReason::Crowded), None]);
}

#[test]
fn blocks_that_meet_in_the_open_pass_through_each_other() {
    let mut field = Field::new();
    let starts = [-250., 250.].map(|x| ranks(100, 10, vec2(x, x / 100.), 22.));
    let agents = field.units(starts.concat(), |start| {
        to(start - Vec2::X * 500_f32.copysign(start.x))
    });
    field.until(11., |it| it.log().arrivals.len() == agents.len());
}

#[test]
fn archers_at_a_slit_come_to_rest() {
    for (rate, count) in [(60., 3), (60., 6), (30., 8), (144., 16)] {
        let mut field = field_at(rate);
        field.wall_with_gaps(&[[-5., 5.]]);
        let target = field.stander(vec2(70., 0.), 10.);
        let archers = field.units(ranks(count, 3, vec2(-300., 40.), 21.), |_| {
            attack(target, 140.)
        });
        field.until(20., |it| it.have_arrived(&archers));
        field.rest(20.);
        for archer in archers {
            let is_in_sight =
                (field.app.grid()).line_of_sight(field.position(archer), vec2(70., 0.), 0.);
            let last = field.arrivals(archer).pop().unwrap();
            assert!(is_in_sight || last == Some(PartialReason::Crowded));
        }
    }
}

#[test]
fn walkers_at_a_plugged_door_do_not_shake() {
    for rate in [30., 60., 144.] {
        let mut field = field_at(rate);
        field.wall_with_gaps(&[[-24., 24.]]);
        for y in [-12., 12.] {
            field.stander(vec2(0., y), 10.);
        }
        let agents = field.units(ranks(8, 4, vec2(-200., 0.), 22.), |_| to(vec2(200., 0.)));
        field.rest(6.);
        for agent in agents {
            let reversals = turns(field.trail(agent), 15. / rate)
                .filter(|&it| it > 2.1)
                .count();
            assert!(reversals < 15, "{reversals} at {rate}");
        }
    }
}

#[test]
fn a_walker_goes_round_a_post_and_through_the_friends_beside_it() {
    let mut field = Field::new();
    field.wall_with_gaps(&[[-20., 44.]]);
    let post = field.stander(vec2(0., -2.), 10.);
    field.unit(vec2(0., 26.), attack(post, 30.));
    field.play(0.5);
    let walker = field.unit(vec2(-100., -14.), to(vec2(100., -14.)));
    field.until(10., |it| it.have_arrived(&[walker]));
    assert_eq!(field.arrivals(walker), [None]);
}

#[test]
fn a_mob_does_not_sweep_a_walking_enemy_along() {
    let mut field = Field::new();
    let parts = (
        to(vec2(-200., 0.)),
        PathFollower::new(20.),
        Avoidance::default().with_team(1),
    );
    let enemy = field.unit(Vec2::ZERO, parts);
    field.units(ranks(64, 8, vec2(-120., 0.), 17.), |start| {
        to(start + Vec2::X * 400.)
    });
    field.play(6.);
    let furthest = field.trail(enemy).iter().map(|it| it.x).fold(0., f32::max);
    assert!(furthest < RADIUS, "{furthest}");
}

#[test]
fn an_agent_arrives_once_in_a_current_and_stands_against_it() {
    let plain = PathFollower::new(100.);
    for follower in [plain.clone(), plain.with_acceleration(300.)] {
        for current in [2., 30.] {
            let mut field = Field::new();
            let parts = (
                to(Vec2::ZERO),
                follower.clone(),
                OutsideVelocity(Vec2::Y * current),
            );
            let agent = field.track(vec2(-200., 0.), parts);
            field.rest(5.);
            assert_eq!(field.arrivals(agent), [None]);
            assert!(field.position(agent).length() < 2.);
            field.insert(agent, OutsideVelocity(Vec2::Y * 300.));
            field.play(0.2);
            assert!(field.position(agent).y > 30.);
        }
    }
}

#[test]
fn a_packed_crowd_makes_way_against_a_current() {
    let mut field = Field::new();
    let agents = field.units(ranks(16, 4, vec2(-200., 0.), 16.), |start| {
        (
            to(start + Vec2::X * 300.),
            OutsideVelocity(Vec2::NEG_X * 50.),
        )
    });
    field.until(8., |it| it.log().arrivals.len() == agents.len());
}

#[test]
fn a_short_patrol_is_not_stuck() {
    let mut field = Field::new();
    field.track(
        Vec2::ZERO,
        (
            Waypoints::patrol([Vec2::ZERO, vec2(7., 0.)]),
            to(Vec2::ZERO),
            PathFollower::new(30.),
        ),
    );
    field.play(8.);
    assert_eq!(field.log().stuck, []);
}

#[test]
fn an_avoidance_radius_is_kept_from_walls_if_there_is_no_other() {
    let mut field = Field::new();
    field.cuboid(Vec2::ZERO, 20., 100.);
    let parts = (
        PathRequest::to(vec2(200., 0.)),
        Avoidance::default().with_radius(10.),
    );
    let agent = field.unit(vec2(-200., 0.), parts);
    field.rest(8.);
    field.assert_at(agent, vec2(200., 0.));
    field.assert_clear(field.trail(agent), 10.);
}

#[test]
fn a_follower_with_no_speed_says_so_and_is_walked_round() {
    let mut field = Field::new();
    let rooted = field.unit(Vec2::ZERO, (to(vec2(0., 100.)), PathFollower::new(0.)));
    let walker = field.unit(vec2(-100., 0.), to(vec2(100., 0.)));
    field.play(3.);
    assert_eq!(field.status(rooted), FollowerStatus::Stuck);
    assert_eq!(field.position(rooted), Vec2::ZERO);
    field.assert_at(walker, vec2(100., 0.));
}

#[test]
fn one_that_waits_goes_on_when_it_stops_avoiding() {
    let mut field = Field::new();
    field.wall_with_gaps(&[[-16., 16.]]);
    field.stander(Vec2::ZERO, 12.);
    let agent = field.unit(vec2(-100., 0.), to(vec2(100., 0.)));
    field.rest(5.);
    field.app.edit(agent).remove::<Avoidance>();
    field.until(2., |it| it.have_arrived(&[agent]));
}

#[test]
fn a_patrol_is_not_held_to_the_pace_of_its_old_group() {
    let mut field = Field::new();
    let [fast, slow] = [(0., 100.), (40., 20.)]
        .map(|(y, speed)| field.unit(vec2(0., y), (to(Vec2::ZERO), PathFollower::new(speed))));
    field
        .app
        .world_mut()
        .commands()
        .move_group([fast, slow], vec2(500., 0.));
    field.play(0.5);
    field.insert(fast, Waypoints::patrol([vec2(0., -500.), vec2(0., -600.)]));
    field.play(1.);
    assert!(field.position(fast).y < -90.);
}

#[test]
fn a_walk_down_a_field_does_not_zigzag() {
    let mut field = Field::new();
    field.cuboid(vec2(0., -100.), 10., 200.);
    field.frame();
    let flow = field
        .app
        .grid()
        .flow_field(&[vec2(200., -150.)], RADIUS)
        .unwrap();
    let parts = (FollowField(Arc::new(flow)), PathFollower::new(100.));
    let agent = field.track(vec2(-400., -60.), parts);
    field.rest(10.);
    field.assert_at(agent, vec2(200., -150.));
    let turned: f32 = turns(field.trail(agent), 0.5).sum();
    assert!(turned.to_degrees() < 400., "{}", turned.to_degrees());
}
