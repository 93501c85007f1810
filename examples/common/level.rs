//! A level as plain data: two ends, and the obstacles between them.

use bevy::prelude::*;
use bevy_rapier2d::prelude::*;

/// Everything that makes up one scene.
#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    pub start: Vec2,
    pub end: Vec2,
    pub obstacles: Vec<Piece>,
}

/// One obstacle and its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub at: Vec2,
    /// Counterclockwise, in degrees.
    pub angle: f32,
    pub shape: Shape,
}

/// An obstacle's outline, relative to its place.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Box {
        size: Vec2,
    },
    Circle {
        radius: f32,
    },
    /// A line with round ends through two or more points.
    Wall {
        points: Vec<Vec2>,
        thickness: f32,
    },
    /// The convex hull of points that enclose some area.
    Hull {
        points: Vec<Vec2>,
    },
}

impl Piece {
    /// A piece that is not turned.
    pub fn new(at: Vec2, shape: Shape) -> Self {
        Self {
            at,
            angle: 0.,
            shape,
        }
    }

    /// A wall through two or more points of the arena.
    pub fn wall(points: Vec<Vec2>, thickness: f32) -> Self {
        Self::new(Vec2::ZERO, Shape::Wall { points, thickness })
    }

    pub fn transform(&self) -> Transform {
        Transform::from_translation(self.at.extend(0.))
            .with_rotation(Quat::from_rotation_z(self.angle.to_radians()))
    }

    pub fn collider(&self) -> Collider {
        match &self.shape {
            Shape::Box { size } => Collider::cuboid(size.x / 2., size.y / 2.),
            Shape::Circle { radius } => Collider::ball(*radius),
            Shape::Wall { points, thickness } => Collider::compound(
                points
                    .array_windows()
                    .map(|&[from, to]| Collider::capsule(from, to, thickness / 2.))
                    .map(|stretch| (Vec2::ZERO, 0., stretch))
                    .collect(),
            ),
            Shape::Hull { points } => {
                Collider::convex_hull(points).expect("a hull's points enclose some area")
            }
        }
    }
}
