//! A goal as it is now: a region, which may have moved since the path to it was found.

use bevy::math::Vec2;

use super::{Gait, Surroundings};
use crate::route::Goal;

/// The seconds over which a target's velocity is averaged, and in which a pursuer makes up a gap.
const SMOOTHING: f32 = 0.1;
/// A pursuer keeps inside its range by as far as its target goes in this time, and two steps.
const INSET: f32 = 0.05;
/// A target that is slower than this share of its pursuer's speed counts as standing.
const STANDING: f32 = 0.02;

#[derive(Clone, Copy)]
pub struct Quarry<'a> {
    pub goal: &'a Goal,
    /// Where the target is now.
    pub at: Vec2,
}

/// How an agent stands with its goal.
#[derive(Clone, Copy)]
pub struct Approach {
    pub toward: Vec2,
    /// How far it is from being in range. Negative once it is.
    pub gap: f32,
    /// How far inside the range it could go before it touches the target.
    pub depth: f32,
    /// Whether it is in range, and has a clear line if it needs one.
    pub is_in_reach: bool,
}

/// A step straight after a target.
pub struct Homing {
    pub toward: Vec2,
    /// The distance to the place that the pursuer wants to keep, which is negative beyond it.
    pub distance: f32,
    /// How fast the target is getting away, unless it stands.
    pub flight: Option<f32>,
}

impl Homing {
    /// The speed that matches the target's and makes up the distance.
    pub fn speed(&self, gait: &Gait, seconds: f32) -> f32 {
        let matched = |flight: f32| flight + self.distance / SMOOTHING.max(seconds);
        self.flight
            .map_or(gait.speed, |flight| matched(flight).clamp(0., gait.speed))
    }
}

/// What has been seen of a target's movement.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tracker {
    last: Option<Vec2>,
    velocity: Vec2,
}

impl Tracker {
    pub fn observe(&mut self, at: Option<Vec2>, gait: &Gait, seconds: f32) {
        let moved = at
            .zip(std::mem::replace(&mut self.last, at))
            .map(|(now, before)| now - before);
        // A jump far beyond the pursuer's own speed says nothing of where the target goes next.
        let velocity = moved
            .map(|moved| moved / seconds)
            .filter(|it| it.length() < 8. * gait.speed);
        let share = seconds / (seconds + SMOOTHING);
        self.velocity = velocity.map_or(Vec2::ZERO, |now| self.velocity.lerp(now, share));
    }

    pub fn is_moving(&self, gait: &Gait) -> bool {
        self.velocity.length() > STANDING * gait.speed
    }

    /// The way straight to a target, if that is open.
    pub fn home(
        &self,
        approach: Approach,
        position: Vec2,
        gait: &Gait,
        world: &dyn Surroundings,
        seconds: f32,
    ) -> Option<Homing> {
        let flight = self
            .is_moving(gait)
            .then(|| self.velocity.dot(approach.toward));
        let inset = flight
            .map_or(0., |flight| flight * (INSET + 2. * seconds))
            .max(world.drift());
        let distance = approach.gap + inset.min(0.75 * approach.depth) - gait.stopping_distance;
        let end = position + approach.toward * distance.max(0.);
        // In range and out of sight, going straight is no use.
        let is_open = (approach.gap > 0. || approach.is_in_reach)
            && world.is_clear(position, end, &gait.clearance);
        (is_open && world.contains(end)).then_some(Homing {
            toward: approach.toward,
            distance,
            flight,
        })
    }
}
