//! Local avoidance: changes the steps of agents so that they pass each other.
//!
//! 1. Agents on a collision course veer apart.
//! 2. Of two that meet, one gives way. It slides along the other and never pushes it, so a queue
//!    builds up no pressure, and the stream with the right of way can shoulder through a jam.
//! 3. What overlap remains is pushed apart, within each agent's speed and the walls round it.
//! 4. One that can't move those ahead asks for a path round them. If it gets no further it stands,
//!    until there is room.
//!
//! This does not use `dodgy_2d`. That crate parts agents on the same spot with a thread-local random
//! number, so runs would not repeat, and its `getrandom` needs extra setup on the web. Its method,
//! ORCA, also has no right of way to clear a doorway with.

mod contact;
mod member;
mod outlook;
mod pairs;

use std::ops::Range;

use bevy::math::Vec2;

pub use member::{Detour, MOMENT, Manners, Member, Stance};
pub use outlook::{Outlook, standers};

use super::{Surroundings, Verdict, Wall, slide};
use contact::Contact;

/// The gap that agents try to pass at, and within which they touch, as a share of their two radii.
pub const TOUCHING: f32 = 0.1;
/// How far off centre, in the same measure, an oncoming agent is still passed by keeping right.
const KEEP_RIGHT: f32 = 0.1;
/// The most parts that a long step is cut into.
const MAX_PARTS: f32 = 4.;
/// The most times that overlaps are pushed apart in each part.
const PASSES: u32 = 8;

/// What the crowd makes of a member's step.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    /// The step to take, if it is not the one that was wanted.
    pub step: Option<Vec2>,
    pub verdict: Option<Verdict>,
    pub outlook: Outlook,
}

/// A member's step while it is worked out.
#[derive(Clone, Default)]
struct Stride {
    wanted: Vec2,
    /// The part of the step that is being added, and the sum so far.
    part: Vec2,
    moved: Vec2,
    is_changed: bool,
    walls: Option<Range<usize>>,
}

/// Works out a step for every member, at a time of the game's clock. No step that it changes leads
/// into an obstacle.
pub fn avoid(members: &mut [Member], world: &dyn Surroundings, seconds: f64) -> Vec<Outcome> {
    member::rank(members, seconds);
    let mut outcomes = vec![Outcome::default(); members.len()];
    let mut veers = vec![Vec2::ZERO; members.len()];
    let mut contacts = Vec::new();
    pairs::each_pair(members, |a, b| {
        let (first, second) = (&members[a], &members[b]);
        if [first, second]
            .iter()
            .any(|it| it.is_on_its_way() || it.expected_step() != Vec2::ZERO)
        {
            if let Some(veer) = veer(first, second) {
                let share = veer_share(first, second);
                veers[a] += veer * share * f32::from(first.avoids(second));
                veers[b] -= veer * (1. - share) * f32::from(second.avoids(first));
            }
            outcomes[a].outlook.take_in(first, second);
            outcomes[b].outlook.take_in(second, first);
        }
        contacts.extend(Contact::new(members, a, b));
    });
    let mut strides: Vec<Stride> = members.iter().zip(veers).map(Stride::new).collect();
    resolve(&contacts, members, &mut strides, world);
    for ((outcome, stride), member) in outcomes.iter_mut().zip(strides).zip(&*members) {
        outcome.verdict = outcome.outlook.verdict(member);
        let is_wedged = outcome.outlook.is_wedged(member, stride.moved);
        outcome.step = (stride.is_changed && !is_wedged).then_some(stride.moved);
    }
    outcomes
}

/// Takes the wanted steps, a part at a time, as far as the contacts and the walls allow.
fn resolve(
    contacts: &[Contact],
    members: &[Member],
    strides: &mut [Stride],
    world: &dyn Surroundings,
) {
    let parts = contacts.iter().map(|contact| contact.parts(strides));
    let parts = parts.fold(1., f32::max).min(MAX_PARTS).ceil();
    let mut walls = Vec::new();
    for done in 1..=parts as u32 {
        for stride in &mut *strides {
            stride.part = stride.wanted / parts;
        }
        // Sliding off one neighbour may lead into another, so each is heard twice.
        for contact in contacts.iter().chain(contacts) {
            contact.give_way(strides, members, parts);
        }
        for stride in &mut *strides {
            stride.moved += stride.part;
        }
        for pass in 0..PASSES {
            let overlaps = contacts
                .iter()
                .filter(|contact| contact.push_apart(strides));
            if overlaps.count() == 0 && pass > 0 {
                break;
            }
            for (stride, member) in strides.iter_mut().zip(members) {
                stride.confine(member, done as f32 / parts, world, &mut walls);
            }
        }
    }
}

/// What `a` should add to its step, or `b` take from its own, for the two to miss each other.
fn veer(a: &Member, b: &Member) -> Option<Vec2> {
    let (offset, closing) = (
        b.position - a.position,
        a.expected_step() - b.expected_step(),
    );
    if offset.dot(closing) <= 0. {
        return None;
    }
    let span = a.radius + b.radius;
    let (direction, rate) = closing.normalize_and_length();
    let (ahead, beside) = (direction.dot(offset), direction.perp_dot(offset));
    let side = (beside + KEEP_RIGHT * span).signum();
    let shortfall = span * (1. + TOUCHING) - side * beside;
    let steps = (ahead.max(span) / rate).max(1.);
    let stops_short = |member: &Member| {
        member.is_walking() && member.remaining < steps * member.step.length() - span
    };
    // One that is closing up takes the room that there is, and one on a detour knows its way already.
    let goes_straight = |own: &Member, other: &Member| {
        !other.is_walking()
            && (own.stance == Stance::Returning || own.detour == Detour::Taken && other.bars(own))
    };
    (shortfall > 0.
        && !stops_short(a)
        && !stops_short(b)
        && !goes_straight(a, b)
        && !goes_straight(b, a))
    .then(|| direction.perp() * (-side * shortfall / steps))
}

/// The share of a veer that falls to `a`.
fn veer_share(a: &Member, b: &Member) -> f32 {
    if !(a.is_walking() && b.is_walking()) {
        return f32::from(a.is_walking());
    }
    match (a.firmness_to(b), b.firmness_to(a)) {
        (own, theirs) if own == theirs => 0.5,
        (own, theirs) => f32::from(own < theirs),
    }
}

impl Stride {
    fn new((member, veer): (&Member, Vec2)) -> Self {
        let is_changed = member.is_walking() && veer != Vec2::ZERO;
        let length = member.step.length();
        // The veer fades near the end, or it could keep the agent circling its goal.
        let most = length * (member.remaining / member.radius).min(1.);
        let wanted = match is_changed {
            true => (member.step + veer.clamp_length_max(most)).clamp_length_max(length),
            false => member.step,
        };
        Self {
            wanted,
            is_changed,
            ..Self::default()
        }
    }

    /// Holds a changed step to a share of the member's speed, and out of the obstacles.
    fn confine(
        &mut self,
        member: &Member,
        share: f32,
        world: &dyn Surroundings,
        walls: &mut Vec<Wall>,
    ) {
        if self.is_changed {
            let own = self.walls.get_or_insert_with(|| {
                let first = walls.len();
                world.walls_near(member.position, &member.clearance, member.max_step, walls);
                walls.extend(
                    member
                        .leash
                        .filter(|_| !member.outlook.is_passed)
                        .into_iter()
                        .flat_map(Wall::curved),
                );
                first..walls.len()
            });
            let step = self.moved.clamp_length_max(member.max_step * share);
            self.moved = slide(step, &walls[own.clone()]);
        }
    }
}
