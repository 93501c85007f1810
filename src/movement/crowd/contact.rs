//! Two agents that may touch within a step.

use bevy::math::Vec2;

use super::member::Firmness;
use super::{Member, Stride, TOUCHING};

/// The overlap, as a share of their two radii, that two agents at rest put up with.
const RESTING_OVERLAP: f32 = 0.03;
/// The overlap, in the same measure, at which the one with the right of way stops pushing.
const SQUEEZE: f32 = 0.1;
/// The share of an overlap that is undone by the one that gives way.
const GIVE: f32 = 0.8;
/// Two that have wedged each other for this many seconds begin to shrink, by this share a second
/// and down to half their size, until they slip past.
const PATIENCE: f32 = 6.;
const SHRINK: f32 = 0.1;

pub struct Contact {
    pub yielder: usize,
    pub leader: usize,
    /// From the yielder to the leader, before either moves.
    offset: Vec2,
    /// The distance at which they touch, and that below which they are pushed apart.
    span: f32,
    limit: f32,
    /// The yielder's share of that push.
    share: f32,
    /// The overlap at which the leader stops pushing.
    squeeze: f32,
}

impl Contact {
    pub fn new(members: &[Member], a: usize, b: usize) -> Option<Self> {
        let (first, second) = (&members[a], &members[b]);
        let mut span = first.radius + second.radius;
        let range = span * (1. + TOUCHING) + first.max_step + second.max_step;
        if first.position.distance_squared(second.position) > range * range {
            return None;
        }
        let overdue = first.stalled.min(second.stalled) - PATIENCE;
        if overdue > 0. && !first.goes_with(second) {
            span *= (1. - overdue * SHRINK).max(0.5);
        }
        let firmness = (first.firmness_to(second), second.firmness_to(first));
        let is_first_yielder = match (first.is_walking(), second.is_walking()) {
            _ if firmness.0 != firmness.1 => firmness.0 < firmness.1,
            _ if firmness.0 == Firmness::Immovable => return None,
            (true, _) => first.gives_way_to(second),
            (false, true) => !second.gives_way_to(first),
            (false, false) => true,
        };
        let (yielder, leader) = if is_first_yielder { (a, b) } else { (b, a) };
        let are_friends = first.manners.team == second.manners.team;
        let are_still = !first.is_walking() && !second.is_walking();
        let share = match firmness.0 == firmness.1 {
            false => 1.,
            true if are_still || !are_friends => 0.5,
            true => GIVE,
        };
        let squeeze = match members[leader].avoids(&members[yielder]) {
            true if are_friends || firmness.0 != firmness.1 => SQUEEZE,
            true => 0.,
            false => f32::INFINITY,
        };
        Some(Self {
            yielder,
            leader,
            offset: members[leader].position - members[yielder].position,
            span,
            limit: span * (1. - RESTING_OVERLAP * f32::from(are_still)),
            squeeze,
            share,
        })
    }

    /// The parts that the step must be cut into for the two to close by half a radius each at most.
    pub fn parts(&self, strides: &[Stride]) -> f32 {
        2. * strides[self.yielder]
            .wanted
            .distance(strides[self.leader].wanted)
            / self.span
    }

    fn offset(&self, strides: &[Stride]) -> Vec2 {
        self.offset + strides[self.leader].moved - strides[self.yielder].moved
    }

    /// Takes from the yielder's step whatever would push the leader, and from the leader's whatever
    /// would crush the yielder.
    pub fn give_way(&self, strides: &mut [Stride], members: &[Member], parts: f32) {
        let (toward, distance) = self.offset(strides).normalize_and_length();
        for (own, other, toward, nearest) in [
            (self.yielder, self.leader, toward, self.span),
            (
                self.leader,
                self.yielder,
                -toward,
                self.span * (1. - self.squeeze),
            ),
        ] {
            let retreat = members[other].last_step.dot(toward).max(0.) / parts;
            let excess = strides[own].part.dot(toward) - (distance - nearest).max(0.) - retreat;
            if excess > 0. && members[own].is_walking() {
                strides[own].part -= toward * excess;
                strides[own].is_changed = true;
            }
        }
    }

    /// Returns whether they overlapped.
    pub fn push_apart(&self, strides: &mut [Stride]) -> bool {
        let offset = self.offset(strides);
        if offset.length_squared() >= self.limit * self.limit {
            return false;
        }
        // Agents on the very same spot each leave in a direction of their own.
        let own_way = || Vec2::from_angle(self.yielder as f32 * 2.4);
        let push = offset.try_normalize().unwrap_or_else(own_way) * (self.span - offset.length());
        for (index, share) in [(self.yielder, -self.share), (self.leader, 1. - self.share)] {
            strides[index].moved += push * share;
            strides[index].is_changed |= share != 0.;
            strides[index].is_pushed = true;
        }
        true
    }
}
