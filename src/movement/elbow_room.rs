//! A disc of ground that is known to be free, which spares an agent in the open most of its casts.

use bevy::math::Vec2;

use super::{Gait, Surroundings};

/// How far, in radii, an agent looks round, and how far it goes before it looks again at the soonest.
const RANGE: f32 = 5.;
const INTERVAL: f32 = 0.5;

#[derive(Clone, Copy, Debug, Default)]
pub struct ElbowRoom(Option<(Vec2, f32)>);

impl ElbowRoom {
    /// How far an agent can surely go from a point, in any direction.
    pub fn at(self, point: Vec2) -> f32 {
        self.0
            .map_or(0., |(center, room)| room - center.distance(point))
    }

    /// Looks round again, unless what is known will do for a step of some length.
    pub fn renew(&mut self, point: Vec2, step: f32, gait: &Gait, world: &dyn Surroundings) {
        let radius = gait.clearance.radius;
        let will_do = |(center, room): (Vec2, f32)| {
            center.distance(point) < (room - step).max(INTERVAL * radius)
        };
        if !self.0.is_some_and(will_do) {
            let (range, mut walls) = (
                RANGE * radius * f32::from(world.contains(point)),
                Vec::new(),
            );
            world.walls_near(point, &gait.clearance, range, &mut walls);
            self.0 = Some((
                point,
                walls.iter().map(|wall| wall.gap).fold(range, f32::min),
            ));
        }
    }
}
