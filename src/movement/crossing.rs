//! Takes agents across a link in single file, and lets each off only where there is room for it.

use std::f32::consts::TAU;

use bevy::math::Vec2;

use super::Surroundings;
use crate::map::Clearance;

/// How far apart two agents keep on a link and as they land, in radii.
const HEADWAY: f32 = 2.1;
/// How many rings of places round an exit that is taken are looked at.
const RINGS: u8 = 12;
/// The share of its radius that must be free of others for it to land.
const SQUEEZE: f32 = 0.8;
/// The seconds after which an agent takes no notice of one other that is in its way.
const PATIENCE: f32 = 3.;

/// Within this many radii of an entry, an agent falls in behind those who are nearer to it.
const QUEUE: f32 = 24.;
/// Each second in a queue, up to so many, counts as being this many radii nearer.
const SENIORITY: (f32, f32) = (5., 0.1);

/// An agent near the exit of a link.
#[derive(Clone, Copy)]
pub struct Bystander {
    pub position: Vec2,
    pub radius: f32,
    /// `None` unless it is on its way.
    pub velocity: Option<Vec2>,
}

/// An agent's way across one link.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traverse {
    /// How much of it is done, from 0 to 1.
    pub share: f32,
    /// How far from the exit it is to land, once it has a place.
    pub landing: Option<Vec2>,
    /// The room that it takes up. 0 if it avoids nobody.
    pub radius: f32,
    cost: f32,
    /// The share of the link that it keeps behind the one ahead.
    headway: f32,
    /// The seconds for which it has been in the file, and has looked for a place.
    pub queued: f32,
    waited: f32,
}

impl Traverse {
    /// `span` is how far the link takes it, if that is on one grid.
    pub fn new(radius: f32, cost: f32, span: Option<f32>, is_one_at_a_time: bool) -> Self {
        let headway = match is_one_at_a_time {
            _ if radius == 0. => 0.,
            true => 1.,
            false => (HEADWAY * radius / span.map_or(cost, |it| it.min(cost))).min(1.),
        };
        let mut traverse = Self {
            radius,
            cost,
            headway,
            ..Self::default()
        };
        traverse.look_again();
        traverse
    }

    /// Goes on with the wait that was begun for a link as that was before.
    pub fn take_over(&mut self, earlier: &Self) {
        (self.queued, self.waited) = (earlier.queued, earlier.waited);
    }

    /// Gives up its place at the far end.
    pub fn look_again(&mut self) {
        self.landing = (self.radius == 0.).then_some(Vec2::ZERO);
    }

    /// Whether an agent of some radius that is so far from an entry is in its queue.
    pub fn is_in_queue(radius: f32, gap: f32) -> bool {
        gap < QUEUE * radius
    }

    /// Its place in the file, given how far it is from the entry unless it has entered. The least goes first.
    pub fn rank(&self, gap: Option<f32>) -> f32 {
        gap.map_or(-self.share, |gap| {
            1. + gap + (SENIORITY.0 - self.queued).max(0.) * SENIORITY.1 * self.radius
        })
    }

    /// Whether it is still in the way of those at the entry.
    pub fn is_at_entry(&self) -> bool {
        self.share < self.headway
    }

    /// Whether it must see who is at the far end before a stride: to find a place for the last stretch, or to land on that.
    pub fn has_to_look(&self, stride: f32) -> bool {
        let end = if self.landing.is_some() {
            1.
        } else {
            1. - self.headway
        };
        self.radius > 0. && stride > 0. && self.share + stride / self.cost >= end
    }

    /// Takes a stride of so many seconds, as far as the one ahead and those at the far end let it. Returns whether it has moved.
    pub fn advance(
        &mut self,
        (stride, seconds): (f32, f32),
        ahead: Option<f32>,
        shore: &Shore,
    ) -> bool {
        let mut limit = if self.landing.is_some() {
            1.
        } else {
            ahead.unwrap_or(1.) - self.headway
        };
        if ahead.is_none() && self.has_to_look(stride) {
            let is_late = self.waited > PATIENCE;
            self.waited += seconds;
            match self.landing {
                // Its claim is pushing them off.
                Some(place)
                    if !is_late
                        && shore
                            .in_the_way(place, SQUEEZE * self.radius, 0.)
                            .next()
                            .is_some() =>
                {
                    return false;
                }
                Some(_) => {}
                None => {
                    self.landing = shore.find_landing(
                        self.radius,
                        (1. - self.share) * self.cost / stride * seconds,
                        is_late,
                    );
                    if self.landing.is_some() {
                        (limit, self.waited) = (1., 0.);
                    }
                }
            }
        }
        let moves = stride > 0. && limit > self.share;
        if moves {
            self.share = (self.share + stride / self.cost).min(limit);
        }
        moves
    }

    /// Ends it at once, on the best place that there is.
    pub fn finish(&mut self, shore: &Shore) {
        (self.share, self.landing) = (
            1.,
            shore
                .find_landing(self.radius, 0., true)
                .or(Some(Vec2::ZERO)),
        );
    }

    /// How far it has swerved from the straight line, towards its place.
    pub fn swerve(&self) -> Vec2 {
        self.landing.unwrap_or_default() * self.last_stretch()
    }

    /// Its place at the far end with the radius that it holds of that. At the exit itself this grows as the one before it leaves.
    pub fn claim(&self) -> Option<(Vec2, f32)> {
        let place = self.landing?;
        let share = if place == Vec2::ZERO {
            2. * self.last_stretch() - 1.
        } else {
            self.last_stretch().ceil()
        };
        (share > 0.).then_some((place, self.radius * share))
    }

    /// How much of the last stretch is done.
    fn last_stretch(&self) -> f32 {
        if self.headway > 0. {
            (1. - (1. - self.share) / self.headway).max(0.)
        } else {
            0.
        }
    }

    /// How far from an exit others can matter, beyond their own radii.
    pub fn sight(radius: f32) -> f32 {
        (f32::from(RINGS) + 1.) * HEADWAY * radius
    }
}

/// The far end of a link, as one agent finds it.
#[derive(Clone, Copy)]
pub struct Shore<'a> {
    pub exit: Vec2,
    pub others: &'a [Bystander],
    pub clearance: &'a Clearance,
    pub world: &'a dyn Surroundings,
}

impl Shore<'_> {
    /// Those who will be on a place so many seconds from now. Places are measured from the exit.
    fn in_the_way(
        &self,
        place: Vec2,
        radius: f32,
        seconds: f32,
    ) -> impl Iterator<Item = &Bystander> {
        self.others.iter().filter(move |it| {
            let then = it.position + it.velocity.unwrap_or_default() * seconds;
            then.distance_squared(self.exit + place) < (radius + it.radius).powi(2)
        })
    }

    /// The exit, if that will be free in so many seconds. It waits for those who are leaving, and lands beside those who are not.
    fn find_landing(&self, radius: f32, seconds: f32, is_late: bool) -> Option<Vec2> {
        let (
            Self {
                exit,
                clearance,
                world,
                ..
            },
            in_the_way,
        ) = (*self, |place: Vec2| self.in_the_way(place, radius, seconds));
        let is_clearing = !is_late && in_the_way(Vec2::ZERO).all(|it| it.velocity.is_some());
        let ring = |ring: u8| {
            let angles = (0..12 * u16::from(ring))
                .map(move |it| f32::from(it) * TAU / f32::from(12 * u16::from(ring)));
            angles.map(move |angle| Vec2::from_angle(angle) * f32::from(ring) * HEADWAY * radius)
        };
        let places = [Vec2::ZERO]
            .into_iter()
            .chain((1..=RINGS).filter(|_| !is_clearing).flat_map(ring));
        let is_open = |&it: &Vec2| {
            it == Vec2::ZERO
                || world.contains(exit + it) && world.is_clear(exit, exit + it, clearance)
        };
        let free = places
            .filter(|&it| in_the_way(it).next().is_none())
            .find(is_open);
        free.or_else(|| (is_late && in_the_way(Vec2::ZERO).count() == 1).then_some(Vec2::ZERO))
    }
}

/// Those who go before the rest at one entry.
#[derive(Default)]
pub struct Queuers {
    /// Each with its radius and its distance from the entry, in their order.
    ahead: Vec<(Vec2, f32, f32)>,
    widest: f32,
}

impl Queuers {
    pub fn is_empty(&self) -> bool {
        self.ahead.is_empty()
    }

    /// Adds one who is `gap` from the entry, and returns the share of its step that keeps it behind all before it.
    pub fn join(&mut self, (position, radius, gap): (Vec2, f32, f32), step: Vec2) -> f32 {
        self.widest = self.widest.max(radius);
        let (way, length) = step.normalize_and_length();
        let reach = (HEADWAY + SENIORITY.0 * SENIORITY.1) * self.widest + length;
        let near = self.ahead.iter().rev().take_while(|it| gap - it.2 < reach);
        let rooms = near.filter_map(|&(other, size, _)| {
            let (along, across) = (way.dot(other - position), way.perp_dot(other - position));
            let depth = ((radius + size) * HEADWAY / 2.).powi(2) - across * across;
            (along > 0. && depth > 0.).then(|| along - depth.sqrt())
        });
        let share = if length > 0. {
            (rooms.fold(length, f32::min) / length).max(0.)
        } else {
            1.
        };
        self.ahead.push((position + step * share, radius, gap));
        share
    }
}
