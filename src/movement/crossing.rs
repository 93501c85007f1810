//! Takes agents across a link in single file, and lets each off only where there is room for it.

use std::f32::consts::TAU;

use bevy::math::Vec2;

use super::Surroundings;
use crate::map::Clearance;

/// How far apart two agents keep on a link and as they land, in radii.
const HEADWAY: f32 = 2.1;
/// How many rings of places round an exit that is taken are looked at.
const RINGS: u8 = 12;
/// The seconds after which an agent takes no notice of one other that is in its way.
const PATIENCE: f32 = 3.;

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
    queued: f32,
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

    /// Gives up its place at the far end.
    pub fn look_again(&mut self) {
        self.landing = (self.radius == 0.).then_some(Vec2::ZERO);
    }

    /// Its place in the file. The greatest goes first.
    pub fn rank(&self) -> f32 {
        if self.share > 0. || self.landing.is_some() {
            self.share
        } else {
            -1. / (1. + self.queued)
        }
    }

    /// Whether it is still in the way of those at the entry.
    pub fn is_at_entry(&self) -> bool {
        self.share < self.headway
    }

    /// Whether a stride would begin the last stretch, for which it must have a place to land.
    pub fn needs_landing(&self, stride: f32) -> bool {
        self.landing.is_none()
            && stride > 0.
            && self.share + stride / self.cost >= 1. - self.headway
    }

    /// Takes a stride of so many seconds, as far as the one ahead lets it. `look` is to find it a place
    /// that will be free in the seconds that it is given. Returns whether it has moved.
    pub fn advance(
        &mut self,
        (stride, seconds): (f32, f32),
        ahead: Option<f32>,
        look: impl FnOnce(&mut Self, f32),
    ) -> bool {
        self.queued += seconds;
        if ahead.is_none() && self.needs_landing(stride) {
            look(self, (1. - self.share) * self.cost / stride * seconds);
            self.waited += seconds;
        }
        let limit = if self.landing.is_some() {
            1.
        } else {
            ahead.unwrap_or(1.) - self.headway
        };
        let moves = stride > 0. && limit > self.share;
        if moves {
            self.share = (self.share + stride / self.cost).min(limit);
        }
        moves
    }

    /// How far it has swerved from the straight line, towards its place.
    pub fn swerve(&self) -> Vec2 {
        let share = if self.headway > 0. {
            1. - (1. - self.share) / self.headway
        } else {
            0.
        };
        self.landing.unwrap_or_default() * share.max(0.)
    }

    /// How far from an exit others can matter to [`find_landing`](Self::find_landing), beyond their own radii.
    pub fn sight(radius: f32) -> f32 {
        (f32::from(RINGS) + 1.) * HEADWAY * radius
    }

    /// Takes the exit if that will be free in so many seconds. It waits for those who are leaving, and lands beside those who are not.
    pub fn find_landing(
        &mut self,
        exit: Vec2,
        clearance: &Clearance,
        others: &[Bystander],
        seconds: f32,
        world: &dyn Surroundings,
    ) {
        let radius = self.radius;
        let in_the_way = |point: Vec2| {
            others.iter().filter(move |it| {
                let then = it.position + it.velocity.unwrap_or_default() * seconds;
                then.distance_squared(point) < (radius + it.radius).powi(2)
            })
        };
        let is_late = self.waited > PATIENCE;
        let is_clearing = !is_late && in_the_way(exit).all(|it| it.velocity.is_some());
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
            .filter(|&it| in_the_way(exit + it).next().is_none())
            .find(is_open);
        self.landing =
            free.or_else(|| (is_late && in_the_way(exit).count() == 1).then_some(Vec2::ZERO));
    }
}
