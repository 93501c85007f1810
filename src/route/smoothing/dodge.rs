//! Swings a path wide of obstacles that are moving towards it, or have moved onto it.

use std::ops::ControlFlow;

use bevy::math::DVec2;

use super::{Bend, Smoother};
use crate::geometry::{Convex, Ray, length};

/// The longest detour, in cells, that is made round an obstacle that asks for little room.
const MAX_DETOUR: f64 = 4.;

#[derive(Default)]
pub struct Dodged {
    pub changed: bool,
    /// Whether an obstacle is still on the path.
    pub is_cut: bool,
}

impl Smoother<'_> {
    pub(super) fn dodge(&mut self, path: &mut Vec<Bend>) -> Dodged {
        let (start, goal) = (path[0].at, path[path.len() - 1].at);
        // A path that has been rounded to `f32` and back may have lost a little of its skin.
        let reach = self.reach - self.scene.layout.skin / 2.;
        let (mut index, mut dodged) = (0, Dodged::default());
        while index + 1 < path.len() && !dodged.is_cut {
            let leg = Ray::new(path[index].at, path[index + 1].at);
            self.casts += 1;
            self.courtesy = 1.;
            let crowding = self.scene.along(&leg, reach, |part| {
                let room = self.room(part, start, goal);
                match part.shape.hits(&leg, reach + room / 2.) {
                    true => ControlFlow::Break((part.shape.clone(), room)),
                    false => ControlFlow::Continue(()),
                }
            });
            match crowding.map(|(shape, room)| self.swing_round(path, index, &shape, room)) {
                Some(Some(end)) => (index, dodged.changed) = (end, true),
                Some(None) => {
                    (index, dodged.is_cut) =
                        (index + 1, !self.scene.is_clear(leg.from, leg.end(), reach))
                }
                None => index += 1,
            }
        }
        dodged
    }

    /// Replaces the stretch of path, from the leg at `index`, that comes within `room` of a shape.
    /// Returns where the new stretch ends.
    fn swing_round(
        &mut self,
        path: &mut Vec<Bend>,
        index: usize,
        shape: &Convex,
        room: f64,
    ) -> Option<usize> {
        let (leg, roomy) = (
            Ray::new(path[index].at, path[index + 1].at),
            self.reach + room,
        );
        let is_outside = |&i: &usize| shape.distance(path[i].at) >= roomy;
        let first = (0..=index).rfind(is_outside).unwrap_or(0);
        let last = (index + 1..path.len())
            .find(is_outside)
            .unwrap_or(path.len() - 1);
        let (enter, exit) = shape.span(&leg, roomy)?;
        let (_, away) = shape.separation(leg.at(enter.midpoint(exit).clamp(0., leg.length)));
        let side = 1_f64.copysign(leg.direction.perp_dot(away));
        let stretch: Vec<DVec2> = path[first..=last].iter().map(|bend| bend.at).collect();
        let (chord, old) = (Ray::new(path[first].at, path[last].at), length(&stretch));
        for courtesy in [1., 0.4] {
            self.courtesy = courtesy;
            let limit = old + MAX_DETOUR.max(4. * room * courtesy);
            if self.go_round(chord, side, 1., limit).is_some()
                && self.is_no_dearer(&stretch, limit / old)
            {
                path.splice(first + 1..last, self.found.iter().copied());
                return Some(first + self.found.len() + 1);
            }
        }
        None
    }
}
