//! Where each of a group that is sent to one point should go, and how fast, to arrive as it set out.

use bevy::math::Vec2;

use super::Surroundings;
use crate::map::Clearance;

/// A group that covers less than this share of the disc round it is drawn together.
const COVER: f32 = 0.15;
/// The halvings that find how far out a place can be.
const HALVINGS: u32 = 6;
/// Nobody is slowed to less than this share of the slowest's speed, so that one that is stuck stops no other.
const LEAST_PACE: f32 = 0.5;

/// A place round `goal` for each agent, given where it is. Every place is in a straight line from the goal.
pub fn places(agents: &[(Vec2, Clearance)], goal: Vec2, world: &dyn Surroundings) -> Vec<Vec2> {
    let center = agents.iter().map(|it| it.0).sum::<Vec2>() / agents.len() as f32;
    let spread = agents
        .iter()
        .map(|it| it.0.distance(center))
        .fold(0., f32::max);
    let area: f32 = agents
        .iter()
        .map(|it| it.1.radius.max(world.cell_size() / 2.).powi(2))
        .sum();
    let scale = ((area / COVER).sqrt() / spread).min(1.);
    let place = |(position, clearance): &(Vec2, Clearance)| {
        let offset = (*position - center) * scale;
        let is_open = |share: f32| {
            let place = goal + offset * share;
            world.contains(place) && world.is_clear(goal, place, clearance)
        };
        let (mut open, mut shut) = (if is_open(1.) { 1. } else { 0_f32 }, 1.);
        for _ in 0..HALVINGS {
            let middle = open.midpoint(shut);
            *(if is_open(middle) {
                &mut open
            } else {
                &mut shut
            }) = middle;
        }
        goal + offset * open
    };
    agents.iter().map(place).collect()
}

/// The time that a group needs, and its lowest top speed.
#[derive(Clone, Copy)]
pub struct Tempo {
    seconds: f32,
    slowest: f32,
}

impl Default for Tempo {
    fn default() -> Self {
        Self {
            seconds: 0.,
            slowest: f32::INFINITY,
        }
    }
}

impl Tempo {
    pub fn include(&mut self, remaining: f32, speed: f32) {
        (self.seconds, self.slowest) =
            (self.seconds.max(remaining / speed), self.slowest.min(speed));
    }

    /// The speed at which one with this far to go arrives with the last.
    pub fn pace(&self, remaining: f32) -> f32 {
        (remaining / self.seconds).max(LEAST_PACE * self.slowest)
    }
}
