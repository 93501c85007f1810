//! Runs one library on one scene, and judges it by the agents' transforms alone.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;

use crate::scene::{RADIUS, Scene};

const RATE: u32 = 60;
/// Only the first seconds are timed, because in those every agent is still on its way.
const TIMED_FRAMES: u32 = 3 * RATE;

pub type SetUp = fn(&mut App, &Scene) -> Result<Vec<Entity>>;

#[derive(Default)]
pub struct Figures {
    /// The mean time of a whole `App::update`, the first included.
    pub frame: Duration,
    /// The share of agents that came within their own width of their goal.
    pub arrived: f32,
    /// The most that two agents overlapped, as a share of their width.
    pub overlap: f32,
    /// The most that an agent sank into a wall, as a share of its width.
    pub in_wall: f32,
}

pub fn run(scene: &Scene, set_up: SetUp) -> Result<Figures> {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(
            Duration::from_secs(1) / RATE,
        ));
    let agents = set_up(&mut app, scene)?;
    app.finish();

    let (mut figures, mut has_arrived) = (Figures::default(), vec![false; agents.len()]);
    for frame in 0..scene.seconds * RATE {
        let began = Instant::now();
        app.update();
        if frame < TIMED_FRAMES {
            figures.frame += began.elapsed() / TIMED_FRAMES;
        }
        let position =
            |&agent: &Entity| Some(app.world().get::<Transform>(agent)?.translation.xy());
        let mut positions: Vec<Vec2> = agents.iter().filter_map(position).collect();
        for ((has_arrived, at), (_, goal)) in
            has_arrived.iter_mut().zip(&positions).zip(&scene.trips)
        {
            *has_arrived |= at.distance(*goal) < 2. * RADIUS;
        }
        positions.sort_unstable_by(|a, b| a.x.total_cmp(&b.x));
        figures.overlap = figures.overlap.max(overlap(&positions));
        figures.in_wall = figures.in_wall.max(in_wall(&positions, &scene.walls));
    }
    figures.arrived = has_arrived.iter().filter(|&&it| it).count() as f32 / agents.len() as f32;
    Ok(figures)
}

/// The stretch of positions, which are sorted by x, between two values of x.
fn between(positions: &[Vec2], left: f32, right: f32) -> impl Iterator<Item = &Vec2> {
    let first = positions.partition_point(|at| at.x < left);
    positions[first..]
        .iter()
        .take_while(move |at| at.x <= right)
}

fn overlap(positions: &[Vec2]) -> f32 {
    let gaps = positions.iter().enumerate().flat_map(|(index, a)| {
        between(&positions[index + 1..], a.x, a.x + 2. * RADIUS).map(|b| a.distance(*b))
    });
    1. - gaps.fold(2. * RADIUS, f32::min) / (2. * RADIUS)
}

fn in_wall(positions: &[Vec2], walls: &[Rect]) -> f32 {
    let gaps = walls.iter().flat_map(|wall| {
        let near = between(positions, wall.min.x - RADIUS, wall.max.x + RADIUS);
        near.map(|at| at.distance(at.clamp(wall.min, wall.max)))
    });
    (RADIUS - gaps.fold(RADIUS, f32::min)) / (2. * RADIUS)
}
