//! Random battles, in which nobody enters a wall, all who have a way arrive, and then all are still.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;

use super::field::Field;
use crate::support::app::{TestApp, app_with, at};
use crate::support::process::{child_argument, number_from_env, run_child};
use crate::support::random;
use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};

const GROUND: Rect = Rect {
    min: Vec2::splat(-220.),
    max: Vec2::splat(220.),
};

fn free_point(field: &Field, rng: &mut Rng) -> Vec2 {
    let mut points = std::iter::repeat_with(|| random::point_in(rng, GROUND));
    let is_free = |&it: &Vec2| it.x.abs() > 40. && field.app.grid().fits(it, 16.);
    points.find(is_free).unwrap()
}

/// Plays a battle to its end, and returns where everyone is.
fn battle(seed: u64) -> Vec<Vec2> {
    let mut rng = Rng::with_seed(seed);
    let mut field = Field::on(
        app_with(PathfindingPlugin::default()),
        [20., 60.][rng.usize(..2)],
    );
    field.wall_with_gaps(&[[-160., -90.], [70., 150.]]);
    for _ in 0..8 {
        field.cuboid(
            random::point_in(&mut rng, GROUND),
            3. + 20. * rng.f32(),
            3. + 20. * rng.f32(),
        );
    }
    field.frame();
    let (mut targets, mut posts) = (Vec::new(), Vec::new());
    for _ in 0..3 {
        let [post, start, goal] = [(); 3].map(|()| free_point(&field, &mut rng));
        let radius = 5. + 7. * rng.f32();
        targets.push(field.stander(post, radius));
        posts.push((Obstacle, Collider::ball(radius), at(post)));
        targets.push(field.unit(
            start,
            (
                PathRequest::to(goal).with_radius(8.),
                PathFollower::new(50.),
            ),
        ));
    }
    let (rally, mut agents) = (free_point(&field, &mut rng), Vec::new());
    for _ in 0..40 {
        let (radius, speed) = (4. + 8. * rng.f32(), 50. * 20_f32.powf(rng.f32()));
        let order = match rng.u8(..3) {
            0 => PathRequest::to(free_point(&field, &mut rng)),
            1 => PathRequest::to(rally),
            _ => PathRequest::to_entity(targets[rng.usize(..targets.len())])
                .within(80. * rng.f32().powi(2)),
        };
        let start = free_point(&field, &mut rng);
        agents.push((
            field.unit(start, (order.with_radius(radius), PathFollower::new(speed))),
            radius,
        ));
    }
    field.play(rng.f32());
    let door = field
        .app
        .spawn((Obstacle, Collider::cuboid(5., 40.), at(vec2(0., 110.))));
    field.play(2. * rng.f32());
    field.app.edit(door).despawn();
    field.rest(60.);
    // One that is wedged stands for a while before it slips past.
    let all: Vec<Entity> = agents.iter().map(|it| it.0).collect();
    for _ in 0..25 {
        if !field.have_arrived(&all) {
            field.play(1.);
        }
    }
    field.rest(10.);
    // Only those that never move can leave an agent with no way.
    let places: Vec<Vec2> = agents.iter().map(|it| field.position(it.0)).collect();
    let mut judge = app_with(PathfindingPlugin::default());
    for wall in &field.walls {
        judge.spawn((Obstacle, wall.transform(), wall.collider.clone()));
    }
    judge.world_mut().spawn_batch(posts);
    judge.update();
    for (&(agent, radius), &place) in agents.iter().zip(&places) {
        field.assert_clear(field.trail(agent), radius);
        let request = field.get::<PathRequest>(agent);
        let goal = match request.target {
            PathTarget::Point(goal) => goal,
            PathTarget::Entity(target) => field.position(target),
        };
        if field.status(agent) != FollowerStatus::Arrived {
            let way = judge.grid().find_path(place, goal, radius).unwrap();
            assert!(
                way.points().last().unwrap().distance(goal) > 40.,
                "{place} has a way to {request:?}"
            );
            assert_eq!(field.status(agent), FollowerStatus::Stuck);
            continue;
        }
        let gap = place.distance(goal) - request.range.unwrap_or(0.);
        assert!(gap < 130., "{place} is {gap} from {request:?}");
    }
    places
}

#[test]
fn all_arrive_and_come_to_rest() {
    let count = number_from_env("NAVGRID_BATTLES").unwrap_or(8);
    let failed: Vec<u64> = (0..count)
        .filter(|&seed| std::panic::catch_unwind(|| battle(seed)).is_err())
        .collect();
    assert!(failed.is_empty(), "seeds {failed:?}");
}

#[test]
fn movement_is_the_same_on_any_number_of_threads() {
    if let Some(threads) = child_argument() {
        ComputeTaskPool::get_or_init(|| {
            TaskPoolBuilder::new()
                .num_threads(threads.parse().unwrap())
                .build()
        });
        return println!("places: {:?}", battle(0));
    }
    let [one, four] = ["1", "4"].map(|threads| {
        let printed = run_child(
            "movement::battles::movement_is_the_same_on_any_number_of_threads",
            threads,
        );
        printed
            .lines()
            .find(|line| line.contains("places: "))
            .unwrap()
            .to_owned()
    });
    assert_eq!(one, four);
}
