//! One line that stays close to a chain of shorter ones.

use bevy::math::DVec2;

pub struct Sleeve {
    pub ends: [DVec2; 2],
    /// Whether it is still only its first segment.
    pub is_exact: bool,
    width: f64,
    /// The direction of the first segment, and the slopes from that between which a line passes close to each point.
    axis: DVec2,
    slopes: (f64, f64),
}

impl Sleeve {
    pub fn new(from: DVec2, to: DVec2, width: f64) -> Self {
        Self {
            ends: [from, to],
            is_exact: true,
            width,
            axis: (to - from).normalize_or_zero(),
            slopes: (-1., 1.),
        }
    }

    /// Takes in a segment, if it carries on from the last and no point would be further than the width from the line.
    pub fn extend(&mut self, from: DVec2, to: DVec2) -> bool {
        let local = |point: DVec2| {
            let offset = point - self.ends[0];
            DVec2::new(self.axis.dot(offset), self.axis.perp_dot(offset))
        };
        let (last, next) = (local(from), local(to));
        let low = self.slopes.0.max((last.y - self.width) / last.x);
        let high = self.slopes.1.min((last.y + self.width) / last.x);
        let fits = from == self.ends[1]
            && next.x > last.x
            && (low * next.x..=high * next.x).contains(&next.y);
        if fits {
            (self.ends[1], self.slopes, self.is_exact) = (to, (low, high), false);
        }
        fits
    }
}
