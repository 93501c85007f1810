//! Two agents that may touch within a step.

use bevy::math::Vec2;

use super::member::{CORNERED, Firmness};
use super::{KEEP_RIGHT, Member, Stance, Stride, TOUCHING};

/// The overlap, as a share of their two radii, that two agents at rest put up with.
const RESTING_OVERLAP: f32 = 0.03;
/// The overlap, in the same measure, that no step may bring about.
const SQUEEZE: f32 = 0.095;

/// A stream is a queue behind one that loses more than this share of its steps.
const QUEUING: f32 = 0.9;
/// How much further to the side than ahead a walker pushes one that it passes.
const SHOULDER: f32 = 3.;
/// The share of an overlap that is undone by the one that gives way.
const GIVE: f32 = 0.8;
/// The seconds after which two that are wedged begin to shrink, until they slip past: if both walk,
/// which gives each its turn at the right of way, and if one stands and has no room to give.
const PATIENCE: [f32; 2] = [15., 4.];
/// They shrink by this share a second, and down to half their size.
const SHRINK: f32 = 0.1;

pub struct Contact {
    yielder: usize,
    leader: usize,
    /// From the yielder to the leader, before either moves.
    offset: Vec2,
    /// The distance at which they touch, and that below which they are pushed apart.
    span: f32,
    limit: f32,
    /// The distance below which no step may bring them.
    least: f32,
    /// The yielder's share of that push. With none, each undoes what it has done.
    share: Option<f32>,
    /// What is added to the direction of that push.
    aside: Vec2,
    /// The overlaps at which the yielder and the leader stop pushing.
    squeezes: [f32; 2],
    /// Whether the yielder stops altogether, since sliding has got neither anywhere.
    is_deadlocked: bool,
}

/// The terms on which two meet, of which the first gives way.
#[derive(Clone, Copy, PartialEq)]
enum Terms {
    /// The second won't be moved, or is about to reach the goal that both want.
    Firm,
    /// Neither moves the other.
    Enemies,
    /// Both go one way, and share every push.
    Flow,
    /// Both stand.
    Still,
    /// The second shoulders the first out of its way.
    Pass,
    Queue,
}

impl Terms {
    fn of(behind: &Member, ahead: &Member, are_peers: bool) -> Self {
        let has_first_claim = || {
            ahead.remaining < ahead.radius + behind.radius
                && ahead.is_walking()
                && behind.shares_aim(ahead)
        };
        match (behind.stance, ahead.stance) {
            _ if !are_peers => Self::Firm,
            _ if behind.manners.team != ahead.manners.team => Self::Enemies,
            _ if has_first_claim() => Self::Firm,
            (Stance::Walking, Stance::Walking) if behind.goes_with(ahead) => {
                match ahead.drag < QUEUING {
                    true => Self::Flow,
                    false => Self::Queue,
                }
            }
            (_, Stance::Walking) => Self::Pass,
            _ if !behind.is_walking() && !ahead.is_walking() => Self::Still,
            _ => Self::Queue,
        }
    }
}

/// The seconds for which two have both walked and got nowhere.
fn wedged(behind: &Member, ahead: &Member) -> f32 {
    ahead.stalled.min(behind.stalled) * f32::from(ahead.is_walking() && behind.is_walking())
}

/// The distance at which two touch.
fn span(behind: &Member, ahead: &Member) -> f32 {
    let overdue = match ahead.is_walking() && !ahead.has_arrived && behind.is_settled() {
        true if ahead.outlook.knows_of_opposition() => ahead.stalled - PATIENCE[0],
        true => ahead.stalled - PATIENCE[1],
        false => (wedged(behind, ahead) - PATIENCE[0]) * f32::from(!behind.goes_with(ahead)),
    };
    (behind.radius + ahead.radius) * (1. - overdue * SHRINK).clamp(0.5, 1.)
}

impl Contact {
    pub fn new(members: &[Member], a: usize, b: usize) -> Option<Self> {
        let (first, second) = (&members[a], &members[b]);
        let range =
            (first.radius + second.radius) * (1. + TOUCHING) + first.max_step + second.max_step;
        if first.position.distance_squared(second.position) > range * range {
            return None;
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
        let (behind, ahead) = (&members[yielder], &members[leader]);
        let (terms, span) = (
            Terms::of(behind, ahead, firmness.0 == firmness.1),
            span(behind, ahead),
        );
        let offset = ahead.position - behind.position;
        // A push straight ahead would sweep the other along, which is of use only in a jam.
        let passing = ahead.heading - behind.heading * f32::from(behind.is_walking());
        let across = passing.normalize_or_zero().perp()
            * f32::from(terms == Terms::Pass && ahead.stalled < CORNERED / 3.);
        // Steps of more than a radius need more play, or a stream would brake itself to a stand.
        let play = (first.max_step.min(second.max_step) - span / 2.).clamp(0., span / 3.) / 2.;
        let are_at_rest = [first, second]
            .iter()
            .all(|it| !it.is_walking() && !it.is_shoved());
        Some(Self {
            yielder,
            leader,
            offset,
            span,
            limit: span * (1. - RESTING_OVERLAP * f32::from(are_at_rest)),
            least: span * (1. - SQUEEZE) - play,
            share: match terms {
                Terms::Firm => Some(1.),
                Terms::Enemies => None,
                Terms::Flow | Terms::Still => Some(0.5),
                Terms::Pass | Terms::Queue => Some(GIVE),
            },
            aside: across * SHOULDER.copysign(across.dot(offset) - KEEP_RIGHT * span),
            squeezes: match terms {
                _ if !ahead.avoids(behind) => [0., f32::INFINITY],
                Terms::Enemies => [0., 0.],
                Terms::Flow => [SQUEEZE, SQUEEZE],
                _ => [0., SQUEEZE],
            },
            is_deadlocked: wedged(behind, ahead) > 2. * CORNERED
                && terms != Terms::Enemies
                && offset.length_squared() < span * span * (1. + TOUCHING),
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

    pub fn ends(&self) -> [usize; 2] {
        [self.yielder, self.leader]
    }

    /// Each of the two, with the other and the direction to it.
    fn sides(&self, toward: Vec2) -> [(usize, usize, Vec2); 2] {
        [
            (self.yielder, self.leader, toward),
            (self.leader, self.yielder, -toward),
        ]
    }

    /// Takes from each one's part of a step whatever would press too hard on the other.
    pub fn give_way(&self, strides: &mut [Stride], members: &[Member], parts: f32) {
        if self.is_deadlocked {
            (strides[self.yielder].part, strides[self.yielder].is_changed) = (Vec2::ZERO, true);
        }
        let (toward, distance) = self.offset(strides).normalize_and_length();
        for ((own, other, toward), squeeze) in self.sides(toward).into_iter().zip(self.squeezes) {
            let room = (distance - self.span * (1. - squeeze)).max(0.);
            let retreat = members[other].last_step.dot(toward).max(0.) / parts;
            let excess = strides[own].part.dot(toward) - room - retreat;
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
        let normal = offset.try_normalize().unwrap_or_else(own_way);
        let way = normal + self.aside;
        let push = way * ((self.span - offset.length()) / way.dot(normal).max(1.));
        let share = self.share.unwrap_or_else(|| {
            let [own, theirs] = self
                .sides(normal)
                .map(|(own, _, toward)| strides[own].moved.dot(toward).max(f32::EPSILON));
            own / (own + theirs)
        });
        strides[self.yielder].push(push * -share);
        strides[self.leader].push(push * (1. - share));
        true
    }

    /// If the two would crush each other, halves what each does to bring that about, and keeps only
    /// a share of the rest. Two that are in a heap already are left to find their way out.
    pub fn brake(&self, strides: &mut [Stride], members: &[Member], kept: f32) -> bool {
        let (least, before) = (self.least, self.offset.length_squared());
        if self.offset(strides).length_squared() >= before.min(least * least)
            || before < (least * (1. - SQUEEZE)).powi(2)
            || self.squeezes[1].is_infinite()
        {
            return false;
        }
        let mut has_braked = false;
        for (own, _, toward) in self.sides(self.offset.normalize()) {
            let (moved, closing) = (strides[own].moved, strides[own].moved.dot(toward));
            if closing > 0. && members[own].stance != Stance::Fixed {
                strides[own].push((moved - toward * closing / 2.) * kept - moved);
                has_braked = true;
            }
        }
        has_braked
    }
}
