//! What the members of a crowd see of each other, before any of them moves.

use std::ops::Range;

use bevy::math::Vec2;

use super::contact::Contact;
use super::pairs::Rows;
use super::{Detour, KEEP_RIGHT, Member, Outlook, Stance, TOUCHING};

/// What a member should add to its step, and what it sees.
pub type View = (Vec2, Outlook);

/// What comes of the pairs in one share of the rows.
pub struct Survey {
    /// A member's view of one other.
    glances: Vec<(u32, View)>,
    contacts: Vec<Contact>,
}

impl Survey {
    pub(super) fn new(members: &[Member], rows: &Rows, share: Range<usize>) -> Self {
        let pairs = rows.pairs(share);
        let (mut glances, mut contacts) = (Vec::with_capacity(2 * pairs.len()), Vec::new());
        for [a, b] in pairs {
            let (first, second) = (&members[a as usize], &members[b as usize]);
            let is_busy = |it: &Member| it.is_on_its_way() || it.expected_step() != Vec2::ZERO;
            if is_busy(first) || is_busy(second) {
                let veers = veer(first, second).map_or([Vec2::ZERO; 2], |veer| {
                    let share = veer_share(first, second);
                    [
                        veer * share * f32::from(first.avoids(second)),
                        veer * (share - 1.) * f32::from(second.avoids(first)),
                    ]
                });
                glances.push((a, (veers[0], Outlook::of(first, second))));
                glances.push((b, (veers[1], Outlook::of(second, first))));
            }
            contacts.extend(Contact::new(members, a as usize, b as usize));
        }
        Self { glances, contacts }
    }

    pub(super) fn add_to(mut self, views: &mut [View], contacts: &mut Vec<Contact>) {
        for (index, (veer, outlook)) in self.glances {
            let own = &mut views[index as usize];
            *own = (own.0 + veer, own.1.with(outlook));
        }
        contacts.append(&mut self.contacts);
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
