//! What the members of a crowd see of each other, before any of them moves.

use std::ops::Range;

use bevy::math::Vec2;

use super::contact::Contact;
use super::pairs::Rows;
use super::{Detour, KEEP_RIGHT, Member, Outlook, Stance, TOUCHING};

/// What comes of the pairs in one share of the rows.
pub struct Survey {
    /// Where the share starts.
    first: usize,
    /// What each member should add to its step, and what it sees.
    pub(super) views: Vec<(Vec2, Outlook)>,
    pub(super) contacts: Vec<Contact>,
}

impl Survey {
    pub(super) fn new(members: &[Member], rows: &Rows, share: Range<usize>) -> Self {
        let (first, mut contacts) = (share.start, Vec::new());
        let mut views = vec![(Vec2::ZERO, Outlook::default()); members.len()];
        rows.each_pair(share, |a, b| {
            let (first, second) = (&members[a], &members[b]);
            if [first, second]
                .iter()
                .any(|it| it.is_on_its_way() || it.expected_step() != Vec2::ZERO)
            {
                if let Some(veer) = veer(first, second) {
                    let share = veer_share(first, second);
                    views[a].0 += veer * share * f32::from(first.avoids(second));
                    views[b].0 -= veer * (1. - share) * f32::from(second.avoids(first));
                }
                views[a].1.take_in(first, second);
                views[b].1.take_in(second, first);
            }
            contacts.extend(Contact::new(members, a, b));
        });
        Self {
            first,
            views,
            contacts,
        }
    }

    /// Adds surveys up, in the same order however they come.
    pub(super) fn sum(mut surveys: Vec<Self>) -> Option<Self> {
        surveys.sort_by_key(|survey| survey.first);
        surveys.into_iter().reduce(|mut sum, survey| {
            for (own, (veer, outlook)) in sum.views.iter_mut().zip(survey.views) {
                *own = (own.0 + veer, own.1.with(outlook));
            }
            sum.contacts.extend(survey.contacts);
            sum
        })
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
