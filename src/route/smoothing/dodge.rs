//! Swings a path wide of obstacles that are moving towards it, or have moved onto it.

use std::ops::ControlFlow;

use bevy::math::DVec2;

use super::{Bend, Smoother};
use crate::geometry::{Convex, Ray, length};

/// The longest detour, in cells, that is made round an obstacle that asks for little room.
const MAX_DETOUR: f64 = 4.;

/// How many cells before an obstacle's room a detour begins.
const RUN_UP: f64 = 1.;

#[derive(Default)]
pub struct Dodged {
    pub changed: bool,
    /// Whether an obstacle is still on the path.
    pub is_cut: bool,
}

impl Smoother<'_> {
    pub(super) fn dodge(&mut self, path: &mut Vec<Bend>) -> Dodged {
        let (start, goal) = (path[0].at, path[path.len() - 1].at);
        let reach = self.lenient_reach();
        let (mut index, mut dodged) = (0, Dodged::default());
        while index + 1 < path.len() && !dodged.is_cut {
            let segment = Ray::new(path[index].at, path[index + 1].at);
            self.casts += 1;
            self.courtesy = f64::from(self.casts < self.courteous_until);
            let crowding = self.caster.along(&segment, reach, |part| {
                let room = self.room(part, start, goal);
                match part.shape.hits(&segment, reach + room / 2.) {
                    true => ControlFlow::Break((part.shape.clone(), room)),
                    false => ControlFlow::Continue(()),
                }
            });
            match crowding.map(|(shape, room)| self.swing_round(path, index, &shape, room)) {
                Some(Some(end)) => (index, dodged.changed) = (end, true),
                Some(None) => {
                    (index, dodged.is_cut) = (
                        index + 1,
                        !self.caster.is_clear(segment.from, segment.end(), reach),
                    )
                }
                None => index += 1,
            }
        }
        dodged
    }

    /// Replaces the stretch of path, from the segment at `index`, that comes within `room` of a shape.
    /// Returns where the new stretch ends.
    fn swing_round(
        &mut self,
        path: &mut Vec<Bend>,
        index: usize,
        shape: &Convex,
        room: f64,
    ) -> Option<usize> {
        let roomy = self.reach + room;
        let is_outside = |&i: &usize| shape.distance(path[i].at) >= roomy;
        let first = (0..=index).rfind(is_outside).unwrap_or(0);
        let last = (index + 1..path.len())
            .find(is_outside)
            .unwrap_or(path.len() - 1);
        let segment = Ray::new(path[index].at, path[index + 1].at);
        let (enter, exit) = shape.span(&segment, roomy)?;
        let (_, away) =
            shape.separation(segment.at(enter.midpoint(exit).clamp(0., segment.length)));
        let side = 1_f64.copysign(segment.direction.perp_dot(away));

        // The detour leaves the path close by. One from further off would have to pass on its own side
        // things that the path passes on the other.
        let parting = |from: usize, to: usize| {
            let segment = Ray::new(path[from].at, path[to].at);
            let enter = shape
                .span(&segment, roomy)
                .map_or(segment.length, |(enter, _)| enter);
            segment.at((enter - RUN_UP).clamp(0., segment.length))
        };
        let (leave, rejoin) = (parting(first, first + 1), parting(last, last - 1));
        if leave != path[first].at
            && !self
                .caster
                .is_clear(path[first].at, leave, self.lenient_reach())
        {
            return None;
        }
        let passed = path[first + 1..last].iter().map(|bend| bend.at);
        let stretch: Vec<DVec2> = [leave].into_iter().chain(passed).chain([rejoin]).collect();
        let old = length(&stretch);
        for (courtesy, side) in [(1., side), (0.4, side), (0.4, -side), (0., side)] {
            self.courtesy = courtesy;
            let limit = old + MAX_DETOUR.max(4. * room * courtesy);
            if self
                .go_round(Ray::new(leave, rejoin), side, 1., limit)
                .is_some()
                && self.is_no_dearer(&stretch, limit / old)
            {
                let [leave, rejoin] = [(leave, first), (rejoin, last)]
                    .map(|(at, end)| (at != path[end].at).then_some(Bend::loose(at)));
                let end = first + usize::from(leave.is_some()) + self.found.len() + 1;
                path.splice(
                    first + 1..last,
                    leave
                        .into_iter()
                        .chain(self.found.iter().copied())
                        .chain(rejoin),
                );
                return Some(end);
            }
        }
        None
    }

    /// A path that has been rounded to `f32` and back may have lost a little of its margin.
    fn lenient_reach(&self) -> f64 {
        self.reach - self.caster.layout.margins.drift()
    }
}
