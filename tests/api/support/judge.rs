//! Measures clearance with parry, and with none of the library's own geometry.

use bevy::prelude::*;
use bevy_rapier2d::parry::math::Pose;
use bevy_rapier2d::parry::query;
use bevy_rapier2d::parry::shape::Segment;
use bevy_rapier2d::prelude::Collider;

/// A collider at a position and an angle.
#[derive(Clone)]
pub struct Wall {
    pub collider: Collider,
    pub position: Vec2,
    pub angle: f32,
}

impl Wall {
    pub fn transform(&self) -> Transform {
        Transform::from_translation(self.position.extend(0.))
            .with_rotation(Quat::from_rotation_z(self.angle))
    }

    /// The distance from a segment, which is 0 if the segment touches or crosses the wall.
    pub fn distance(&self, a: Vec2, b: Vec2) -> f32 {
        if a.distance(b) < 1e-3 {
            return (self.collider).distance_to_point(self.position, self.angle, a, true);
        }
        let (pose, shape) = (Pose::new(self.position, self.angle), &*self.collider.raw);
        query::distance(&Pose::IDENTITY, &Segment::new(a, b), &pose, shape).unwrap()
    }
}

/// The distance from a segment to the nearest wall.
pub fn clearance(walls: &[Wall], a: Vec2, b: Vec2) -> f32 {
    let each = walls.iter().map(|wall| wall.distance(a, b));
    each.fold(f32::INFINITY, f32::min)
}

#[track_caller]
pub fn assert_clear(walls: &[Wall], points: &[Vec2], radius: f32, context: &str) {
    for leg in points.windows(2) {
        let gap = clearance(walls, leg[0], leg[1]);
        assert!(
            gap > 0. && gap >= radius,
            "{context}: {leg:?} is {gap} from a wall, radius {radius}"
        );
    }
}
