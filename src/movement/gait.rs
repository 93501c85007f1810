//! How an agent moves.

use super::Surroundings;
use crate::map::Clearance;

/// Every figure is zero or more.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gait {
    pub speed: f32,
    pub acceleration: Option<f32>,
    /// How fast its heading may change, in radians a second.
    pub turn_rate: Option<f32>,
    pub stopping_distance: f32,
    /// The gap that it would like to leave to obstacles, beyond its radius.
    pub wall_distance: f32,
    pub clearance: Clearance,
    /// Whether it travels each step in a straight line, where a plain transform just appears.
    pub sweeps: bool,
    /// Whether physics stops it at what it touches.
    pub is_solid: bool,
    /// Whether other agents may shove it.
    pub avoids: bool,
}

impl Gait {
    pub fn can_move(&self) -> bool {
        self.speed > 0. && self.acceleration != Some(0.)
    }

    /// How near to a point counts as on it, for a body that physics never places exactly.
    pub fn tolerance(&self, world: &dyn Surroundings) -> f32 {
        0.05 * (world.cell_size() + self.clearance.radius)
    }

    /// The gap that it leaves to obstacles where there is room. Physics slows a body that grazes one.
    pub fn berth(&self) -> f32 {
        self.wall_distance
            .max(0.06 * self.clearance.radius * f32::from(self.is_solid))
    }

    /// How far outside a bend it likes to pass, to keep its distance or to have room for its arc.
    pub fn least_lane(&self) -> f32 {
        let arc = self.turn_rate.map_or(0., |rate| {
            (self.speed / rate / 2.).min(4. * self.clearance.radius)
        });
        self.wall_distance.max(arc)
    }

    /// How far the agent or its goal must be moved for that to matter.
    pub fn slack(&self, world: &dyn Surroundings) -> f32 {
        self.clearance.radius.max(world.cell_size() / 2.)
    }

    /// The speed for a step, from `speed` and towards `wanted`, with `room` left in which to brake to `base`.
    pub fn next_speed(
        &self,
        speed: f32,
        wanted: f32,
        (room, base): (f32, f32),
        seconds: f32,
    ) -> f32 {
        let Some(acceleration) = self.acceleration else {
            return wanted;
        };
        // The speed from which steps that each lose `change` add up to the room.
        let change = acceleration * seconds;
        let braking = (change * change / 4. + 2. * acceleration * room).sqrt() - change / 2.;
        (wanted.max(speed - change).min(speed + change)).min(base + braking.max(change))
    }
}
