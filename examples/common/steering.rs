//! Moves a player who has no physics.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

/// Moves along each axis in turn, which slides the player along the walls.
pub fn slide(player: &mut Transform, step: Vec2, radius: f32, grid: &NavGrid) {
    for axis in Vec2::AXES {
        let from = player.translation.xy();
        let to = (from + step * axis).clamp(grid.bounds().min + radius, grid.bounds().max - radius);
        if grid.line_of_sight(from, to, radius) {
            player.translation = to.extend(player.translation.z);
        }
    }
}
