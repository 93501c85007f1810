//! Where each of a group that is sent to one point should go, and how fast, to arrive as it set out.

use bevy::math::Vec2;

use super::Surroundings;
use super::halving::furthest;
use crate::map::Clearance;

/// A group whose members mostly stand more than this many radii apart is drawn together. That is judged from a few.
const SPACING: f32 = 4.;
const SAMPLES: usize = 32;
/// One that is further from the centre than this many times the usual distance is drawn in.
const STRAGGLING: f32 = 2.5;

/// Nobody is slowed to less than this share of the slowest's speed, so that one that is stuck stops no other.
const LEAST_PACE: f32 = 0.5;

fn middle(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    values.sort_by(f32::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.)
}

/// A place round `goal` for each agent, given where it is. Every place is in a straight line from the goal.
pub fn places(agents: &[(Vec2, Clearance)], goal: Vec2, world: &dyn Surroundings) -> Vec<Vec2> {
    let center = Vec2::from([0, 1].map(|axis| middle(agents.iter().map(|it| it.0[axis]))));
    let spread = STRAGGLING * middle(agents.iter().map(|it| it.0.distance(center)));
    let samples = agents
        .iter()
        .enumerate()
        .step_by(agents.len() / SAMPLES + 1);
    let spacing = middle(samples.map(|(index, (position, clearance))| {
        let others = agents.iter().enumerate().filter(|it| it.0 != index);
        let nearest = others
            .map(|(_, it)| it.0.distance(*position))
            .fold(f32::MAX, f32::min);
        nearest / clearance.radius.max(world.cell_size() / 2.)
    }));
    let offset =
        |position: Vec2| (position - center).clamp_length_max(spread) * (SPACING / spacing).min(1.);
    let mean = agents.iter().map(|it| offset(it.0)).sum::<Vec2>() / agents.len() as f32;
    let place = |(position, clearance): &(Vec2, Clearance)| {
        let offset = offset(*position) - mean;
        let is_open = |share: f32| {
            let place = goal + offset * share;
            world.contains(place) && world.is_clear(goal, place, clearance)
        };
        goal + offset
            * if is_open(1.) {
                1.
            } else {
                furthest(0., 1., is_open)
            }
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
