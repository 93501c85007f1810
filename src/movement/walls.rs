//! Keeps a step from crossing straight walls.

use bevy::math::Vec2;

/// A straight limit on a step. Whatever it stands for lies wholly behind it.
#[derive(Clone, Copy, Debug)]
pub struct Wall {
    /// Points to the free side.
    pub normal: Vec2,
    /// How far a step may go against the normal. Never negative, so standing still is allowed.
    pub gap: f32,
}

impl Wall {
    /// Two walls that hold a short step inside a circle which this one touches.
    pub fn curved(self) -> [Self; 2] {
        [-0.15, 0.15].map(|angle| Self {
            normal: self.normal.rotate(Vec2::from_angle(angle)),
            ..self
        })
    }

    fn spare(&self, step: Vec2) -> f32 {
        step.dot(self.normal) + self.gap
    }
}

/// A shift that would put `margin` between an agent and the walls, or share out what room there is.
pub fn keep_off(walls: &[Wall], margin: f32) -> Vec2 {
    let shifts = walls.iter().map(|wall| wall.normal * (margin - wall.gap));
    shifts.sum::<Vec2>() / walls.len().max(1) as f32
}

/// The step nearest to `wanted` that crosses none of the walls. It is never the longer of the two.
pub fn slide(wanted: Vec2, walls: &[Wall]) -> Vec2 {
    let mut step = wanted;
    for (index, wall) in walls.iter().enumerate() {
        if wall.spare(step) >= 0. {
            continue;
        }
        // The best step now ends on this wall, on the stretch that the earlier ones leave free.
        let (foot, along) = (wall.normal * -wall.gap, wall.normal.perp());
        let (mut low, mut high) = (f32::NEG_INFINITY, f32::INFINITY);
        for earlier in &walls[..index] {
            let rate = along.dot(earlier.normal);
            if rate > 1e-5 {
                low = low.max(-earlier.spare(foot) / rate);
            } else if rate < -1e-5 {
                high = high.min(-earlier.spare(foot) / rate);
            }
        }
        if low > high {
            return Vec2::ZERO;
        }
        step = foot + along * wanted.dot(along).max(low).min(high);
    }
    step
}
