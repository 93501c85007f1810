//! The ground on which every example plays.

use bevy::prelude::*;

/// The walkable area. It fills a 1280 x 720 window but for a bar of text above and below.
pub const ARENA: Rect = Rect {
    min: Vec2::new(-616., -308.),
    max: Vec2::new(616., 308.),
};

/// The side of one grid cell.
pub const CELL_SIZE: f32 = 8.;
