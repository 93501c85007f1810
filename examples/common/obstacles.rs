//! Turns the pieces of a level into entities.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::{
    level::{Piece, Shape},
    paint::Paint,
    palette::{self, layer},
};

/// A collider that blocks paths, painted in a tone that goes with its shape.
pub fn obstacle(piece: &Piece) -> impl Bundle + use<> {
    // Each tone has a height of its own, so that overlapping obstacles don't flicker.
    let (color, height) = match piece.shape {
        Shape::Box { .. } => (palette::SLATE, 0.1),
        Shape::Hull { .. } => (palette::HEATHER, 0.2),
        Shape::Circle { .. } => (palette::SAND, 0.3),
        Shape::Wall { .. } => (palette::STEEL, 0.4),
    };
    let mut transform = piece.transform();
    transform.translation.z = layer::OBSTACLES + height;
    (Obstacle, piece.collider(), transform, Paint(color))
}
