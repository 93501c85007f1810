//! Tells how long an agent has been getting no nearer to where it is going.

use bevy::math::Vec2;

/// The share of its intended steps that an agent must make good to count as moving.
const PROGRESS: f32 = 0.1;
/// The seconds over which its pace is averaged.
const SMOOTHING: f32 = 0.25;

#[derive(Clone, Copy, Debug, Default)]
pub struct Stall {
    /// The distance by which the agent is behind that share. Jitter on the spot does not pay it off.
    arrears: f32,
    /// A place that it has stayed near, and how far it has meant to go since. New paths do not pay this off.
    post: (Vec2, f32),
    pub seconds: f32,
    /// The share of its intended steps that it has lately lost.
    pub drag: f32,
}

impl Stall {
    /// Records a step. `limit` caps the arrears, so that a knock backwards is soon forgotten.
    pub fn record(&mut self, position: Vec2, intended: f32, gained: f32, limit: f32, seconds: f32) {
        let lost = if intended > 0. {
            (1. - gained / intended).clamp(0., 1.)
        } else {
            0.
        };
        self.drag += (lost - self.drag) * seconds / (seconds + SMOOTHING);
        self.arrears = (self.arrears + PROGRESS * intended - gained).min(limit);
        self.seconds += seconds;
        self.post =
            match intended > 0. && self.drag > PROGRESS && position.distance(self.post.0) < limit {
                true => (self.post.0, self.post.1 + intended),
                false => (position, 0.),
            };
        if self.arrears <= 0. {
            self.arrears = 0.;
            self.seconds *= f32::from(PROGRESS * self.post.1 > limit);
        }
    }
}
