//! Agents that avoid each other.

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;

use super::stage::{BOUNDS, Body, Stage, each_way};
use crate::support::app::{TestApp, at};
use crate::support::random;

const RADIUS: f32 = 4.;

struct Crowd {
    stage: Stage,
    agents: Vec<Entity>,
    /// The most that two agents have overlapped, as a share of their width.
    worst_overlap: f32,
}

impl Crowd {
    fn new(mut stage: Stage, trips: impl IntoIterator<Item = (Vec2, Vec2)>) -> Self {
        let spawn = |(start, goal): (Vec2, Vec2)| {
            let request = PathRequest::to(goal).with_radius(RADIUS);
            stage.app.spawn((
                at(start),
                request,
                PathFollower::new(60.),
                Avoidance::default(),
            ))
        };
        let agents = trips.into_iter().map(spawn).collect();
        Self {
            stage,
            agents,
            worst_overlap: 0.,
        }
    }

    fn positions(&self) -> Vec<Vec2> {
        self.agents
            .iter()
            .map(|&agent| self.stage.position(agent))
            .collect()
    }

    fn overlap(&self) -> f32 {
        let positions = self.positions();
        let pairs = (1..positions.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let least = pairs
            .map(|(a, b)| positions[a].distance(positions[b]))
            .fold(f32::MAX, f32::min);
        1. - least / (2. * RADIUS)
    }

    /// Runs until nobody has moved for over a repath period, checking that nobody enters a wall.
    #[track_caller]
    fn settle(&mut self, seconds: f32) {
        let (mut still, mut frames) = (0., 0.);
        while still < 1.2 * self.stage.rate {
            let before = self.positions();
            self.stage.app.update();
            let moved = self
                .positions()
                .into_iter()
                .zip(before)
                .filter(|(a, b)| a != b);
            let (now, before): (Vec<Vec2>, Vec<Vec2>) = moved.unzip();
            self.stage.assert_clear(&now, RADIUS);
            let limit = 60. / self.stage.rate + 1e-3;
            assert!(
                now.iter()
                    .zip(before)
                    .all(|(a, b)| a.distance(b) < limit && BOUNDS.contains(*a))
            );
            self.worst_overlap = self.worst_overlap.max(self.overlap());
            (still, frames) = (if now.is_empty() { still + 1. } else { 0. }, frames + 1.);
            assert!(
                frames - still < seconds * self.stage.rate,
                "still moving: {now:?}"
            );
        }
        let seconds = (frames - still) / self.stage.rate;
        println!(
            "at rest after {seconds} s, worst overlap {}",
            self.worst_overlap
        );
    }

    #[track_caller]
    fn assert_each_arrived_once(&self) {
        let arrivals = &self.stage.log().arrivals;
        let arrived: EntityHashSet = arrivals.iter().map(|it| it.entity).collect();
        assert_eq!(
            (arrived.len(), arrivals.len()),
            (self.agents.len(), self.agents.len())
        );
    }
}

/// A hundred points in a loose block round a centre, in a random order.
fn block(rng: &mut Rng, center: Vec2) -> Vec<Vec2> {
    let place = |index: u8| {
        vec2((index % 10).into(), (index / 10).into()) - 4.5 + vec2(rng.f32(), rng.f32()) * 0.2
    };
    let mut points: Vec<Vec2> = (0..100)
        .map(place)
        .map(|point| center + point * 16.)
        .collect();
    rng.shuffle(&mut points);
    points
}

/// A wall down the middle, with a doorway that is `width` agents wide.
fn partition(rate: f32, width: f32) -> Stage {
    let mut stage = Stage::new(rate);
    for side in [-1., 1.] {
        stage.cuboid(vec2(0., 2.5 + side * (150. + width * RADIUS)), 5., 150.);
    }
    stage
}

/// Two hundred agents that swap sides through a doorway.
fn doorway(seed: u64, rate: f32, width: f32) -> (Crowd, Vec<Vec2>) {
    let (stage, mut rng) = (partition(rate, width), Rng::with_seed(seed));
    let mut both = |x: f32| [block(&mut rng, vec2(x, 0.)), block(&mut rng, vec2(-x, 0.))].concat();
    let (starts, goals) = (both(-110.), both(160.));
    (
        Crowd::new(stage, starts.into_iter().zip(goals.clone())),
        goals,
    )
}

#[test]
fn two_pass_head_on_in_a_corridor() {
    each_way(|mut stage, body| {
        for side in [-1., 1.] {
            stage.cuboid(vec2(0., side * (150. + 22.)), 300., 150.);
        }
        let ends = [vec2(-80., 0.), vec2(80., 0.)];
        let [a, b] = ends.map(|end| stage.walker(body, end, -end));
        for agent in [a, b] {
            stage.insert(agent, Avoidance::default());
        }
        for _ in 0..(2.2 * stage.rate) as u32 {
            let positions = [stage.step(a), stage.position(b)];
            stage.assert_clear(&positions, 9.9);
            assert!(positions[0].distance(positions[1]) > 19., "{positions:?}");
        }
        stage.assert_at(a, ends[1]);
        stage.assert_at(b, ends[0]);
    });
}

#[test]
fn two_hundred_cross_through_one_doorway() {
    for (seed, rate, width) in [
        (0, 15., 3.),
        (1, 60., 3.),
        (2, 240., 3.),
        (3, 30., 2.2),
        (4, 30., 1.5),
    ] {
        let (mut crowd, goals) = doorway(seed, rate, width);
        crowd.settle(90.);
        crowd.assert_each_arrived_once();
        let gaps = crowd
            .positions()
            .into_iter()
            .zip(goals)
            .map(|(at, goal)| at.distance(goal));
        let home = gaps.filter(|&gap| gap < 2. * RADIUS).count();
        assert!(home >= 198, "seed {seed}: {home}");
        assert!(
            crowd.worst_overlap < 0.11,
            "seed {seed}: {}",
            crowd.worst_overlap
        );
    }
}

#[test]
fn a_crowd_files_through_a_doorway_that_takes_one() {
    for (seed, width) in [(0, 1.3), (1, 1.5), (2, 1.7), (3, 1.9)] {
        let starts = block(&mut Rng::with_seed(seed), vec2(-110., 0.));
        let trips = starts.into_iter().map(|start| (start, vec2(150., 0.)));
        let mut crowd = Crowd::new(partition(30., width), trips);
        crowd.settle(50.);
        assert!(crowd.positions().iter().all(|position| position.x > 80.));
    }
}

#[test]
fn a_crowd_sent_to_one_point_settles_round_it() {
    for rate in [15., 60., 240.] {
        let (starts, goal) = (
            block(&mut Rng::with_seed(0), vec2(-150., 0.)),
            vec2(50., 0.),
        );
        let mut crowd = Crowd::new(
            Stage::new(rate),
            starts.into_iter().map(|start| (start, goal)),
        );
        crowd.settle(15.);
        crowd.assert_each_arrived_once();
        // Packed as tightly as can be, a hundred would reach about 10.5 radii from the goal.
        let furthest = crowd
            .positions()
            .iter()
            .map(|at| at.distance(goal))
            .fold(0., f32::max);
        println!("furthest {}", furthest / RADIUS);
        assert!(furthest < 15. * RADIUS, "{furthest}");
        assert!(crowd.overlap() < 0.05, "{}", crowd.overlap());
    }
}

#[test]
fn a_crowd_among_random_obstacles_stays_out_of_them_and_comes_to_rest() {
    for seed in 0..6 {
        let (mut stage, mut rng) = (Stage::new(30.), Rng::with_seed(seed));
        for _ in 0..30 {
            stage.add_wall(random::wall(&mut rng, BOUNDS, 40.));
        }
        stage.app.update();
        let mut starts = block(&mut rng, vec2(-150., 0.));
        starts.retain(|&start| stage.app.grid().fits(start, RADIUS + 0.1));
        let goals = [(); 3].map(|()| random::point_in(&mut rng, BOUNDS));
        let mut crowd = Crowd::new(stage, starts.into_iter().zip(goals.into_iter().cycle()));
        crowd.settle(30.);
        crowd.assert_each_arrived_once();
    }
}

#[test]
fn nobody_is_shoved_off_a_bridge() {
    const WATER: Terrain = Terrain(1);
    let mut stage = Stage::new(30.);
    let rivers = [-1., 1.].map(|side| Rect::new(-30., side * 10., 30., side * 250.));
    for river in rivers {
        let shape = Collider::cuboid(river.half_size().x, river.half_size().y);
        stage.app.spawn((
            CostArea::new(1.).with_kind(WATER),
            shape,
            at(river.center()),
        ));
    }
    let starts = block(&mut Rng::with_seed(0), vec2(-130., 0.));
    let sides = starts[..80].iter().zip([1., -1.].into_iter().cycle());
    let mut crowd = Crowd::new(
        stage,
        sides.map(|(&start, side)| (start * side, -start * side * 1.1)),
    );
    for &agent in &crowd.agents {
        crowd.stage.edit::<PathRequest>(agent).terrain = TerrainRules::default().forbid(WATER);
    }
    for _ in 0..30 * 25 {
        crowd.stage.app.update();
        for position in crowd.positions() {
            assert!(
                !rivers.iter().any(|river| river.contains(position)),
                "{position}"
            );
        }
    }
    crowd.assert_each_arrived_once();
}

#[test]
fn agents_on_one_spot_spread_out() {
    let mut crowd = Crowd::new(Stage::new(60.), [(Vec2::ZERO, Vec2::ZERO); 60]);
    crowd.settle(10.);
    assert!(crowd.overlap() < 0.05, "{}", crowd.overlap());
}

#[test]
fn one_who_stands_in_a_doorway_makes_room_and_goes_back() {
    let stage = partition(60., 2.);
    let (post, goal) = (vec2(0., 2.5), vec2(60., 2.5));
    let mut crowd = Crowd::new(stage, [(post, post), (goal.with_x(-60.), goal)]);
    crowd.settle(5.);
    crowd.assert_each_arrived_once();
    assert!(crowd.positions()[0].distance(post) < 1.1 * RADIUS);
    crowd.stage.assert_at(crowd.agents[1], goal);
}

#[test]
fn an_entity_with_no_follower_is_walked_round_and_gathered_at() {
    let mut stage = Stage::new(60.);
    let player = stage
        .app
        .spawn((at(Vec2::ZERO), Avoidance::default().with_radius(20.)));
    let trips = [(vec2(-80., 0.), vec2(80., 0.)), (vec2(0., 80.), Vec2::ZERO)];
    let mut crowd = Crowd::new(stage, trips);
    let trail = crowd.stage.finish(crowd.agents[0], 4.);
    assert!(trail.iter().all(|point| point.length() > 23.9));
    crowd.settle(5.);
    crowd.assert_each_arrived_once();
    assert!((23. ..27.).contains(&crowd.positions()[1].length()));
    assert_eq!(crowd.stage.position(player), Vec2::ZERO);
}

#[test]
fn dynamic_bodies_gather_too() {
    let mut stage = Stage::new(60.);
    let starts = block(&mut Rng::with_seed(0), vec2(-100., 0.));
    let orders = || (PathRequest::to(Vec2::ZERO), Avoidance::default());
    let spawn = |&start: &Vec2| {
        stage.agent(
            Body::Dynamic,
            start,
            RADIUS,
            PathFollower::new(60.),
            orders(),
        )
    };
    let agents = starts[..30].iter().map(spawn).collect();
    let mut crowd = Crowd {
        stage,
        agents,
        worst_overlap: 0.,
    };
    crowd.stage.run(crowd.agents[0], 8.);
    crowd.assert_each_arrived_once();
    let before = crowd.positions();
    crowd.stage.run(crowd.agents[0], 1.);
    assert!(
        crowd
            .positions()
            .iter()
            .zip(before)
            .all(|(a, b)| a.distance(b) < 0.1)
    );
}

#[test]
fn a_crowd_repeats_exactly() {
    let [first, second] = [(); 2].map(|()| {
        let (mut crowd, _) = doorway(0, 30., 3.);
        crowd.stage.run(crowd.agents[0], 5.);
        crowd.positions()
    });
    assert_eq!(first, second);
}
