//! What an agent sees ahead of it, and whether it should go on, go round, wait or call that an arrival.

use bevy::math::Vec2;
use bevy::platform::collections::HashMap;

use super::{Detour, Member, Stance, TOUCHING};
use crate::movement::Verdict;

/// The free way, in radii, that is worth walking.
const ROOM: f32 = 0.5;
/// The share of their two radii within which one that is ahead is in the way.
const BEAM: f32 = 0.97;
/// The seconds for which an agent must get no nearer before it stops trying, and the same for one
/// that is pressing into a gathering from outside.
const SETTLE: f32 = 0.3;
const SETTLE_OUTSIDE: f32 = 4.;
/// The same for one that is up against an agent that won't move.
const SETTLE_BARRED: f32 = 1.5;
/// A push counts as a shake if it is back the way of the last, or below this many radii.
const CREEP: f32 = 0.005;
const MAX_SHAKES: f32 = 80.;
/// How many ranks back the news of an oncoming stream is passed.
const RANKS: u8 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Hindrance {
    #[default]
    None,
    Queue,
    Gathering,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outlook {
    hindrance: Hindrance,
    /// Whether one that won't move stands in its way.
    pub needs_detour: bool,
    /// Whether it stands in a range, and one who is going elsewhere may need to shove it out.
    pub(super) is_passed: bool,
    /// Whether one in sight has no other way.
    pub(super) is_in_the_way: bool,
    /// Whether anyone in sight is under way.
    pub has_company: bool,
    /// Whether it is under way and brushes against another.
    pub(super) is_touching: bool,
    /// Whether another in sight has got to its goal.
    pub has_rival: bool,
    /// For how many radii of walking it has lately been pushed to and fro, while all round it stood.
    shakes: f32,
    /// How many that won't move it is up against.
    barriers: u8,
    /// The most if it is among agents that go the other way, and less for each rank that it is behind one who is.
    opposition: u8,
}

impl Outlook {
    /// Whether it, or one that it follows, is opposed.
    pub fn knows_of_opposition(&self) -> bool {
        self.opposition > 0
    }

    /// Whether those ahead are standing, and not just slow.
    pub fn is_hindered(&self) -> bool {
        self.needs_detour || self.hindrance != Hindrance::None
    }

    /// What two looks at different neighbours come to.
    pub(super) fn with(self, other: Self) -> Self {
        Self {
            hindrance: self.hindrance.max(other.hindrance),
            needs_detour: self.needs_detour | other.needs_detour,
            is_passed: self.is_passed | other.is_passed,
            is_in_the_way: self.is_in_the_way | other.is_in_the_way,
            has_company: self.has_company | other.has_company,
            has_rival: self.has_rival | other.has_rival,
            is_touching: self.is_touching | other.is_touching,
            barriers: self.barriers.saturating_add(other.barriers),
            opposition: self.opposition.max(other.opposition),
            shakes: self.shakes,
        }
    }

    /// What one member makes of another.
    #[inline]
    pub(super) fn of(own: &Member, other: &Member) -> Self {
        let mut outlook = Self::default();
        outlook.take_in(own, other);
        outlook
    }

    #[inline]
    fn take_in(&mut self, own: &Member, other: &Member) {
        let is_waiting = own.stance == Stance::Waiting;
        self.has_company |= other.is_walking() || other.expected_step() != Vec2::ZERO;
        self.is_in_the_way |= other.is_walking() && other.is_cornered_by(own);
        if !(own.is_on_its_way() && own.avoids(other)) {
            self.is_passed |= own.leash.is_some() && other.is_walking() && !own.shares_aim(other);
            return;
        }
        self.has_rival |= other.has_claim;
        let (offset, span) = (other.position - own.position, own.radius + other.radius);
        self.is_touching |= offset.length_squared() < (span * (1. + TOUCHING)).powi(2);
        let (ahead, beside) = (own.heading.dot(offset), own.heading.perp_dot(offset));
        if other.is_walking() && !is_waiting {
            if own.opposes(other) {
                self.opposition = RANKS;
            } else if other.outlook.knows_of_opposition() && ahead > 0. && own.goes_with(other) {
                self.opposition = other.outlook.opposition - 1;
            }
            if own.stalled == 0. {
                return;
            }
        }
        if own.detour == Detour::NotFound
            && other.has_arrived
            && !other.is_walking()
            && own.shares_aim(other)
            && own.outlook.barriers > 0
        {
            self.hindrance = Hindrance::Gathering;
        }
        let is_barred = other.bars(own);
        if is_barred && offset.length() < span + own.radius {
            self.barriers = self.barriers.saturating_add(1);
        }
        if ahead <= 0. || beside.abs() >= BEAM * span {
            return;
        }
        let free = ahead - (span * span - beside * beside).sqrt();
        if free >= own.remaining {
            return;
        }
        self.needs_detour |= is_barred && !own.is_bound_for(other);
        let gives_up = own.stalled > SETTLE_OUTSIDE;
        let can_shove = (own.is_further_in(other) || own.moves_up(other))
            && !gives_up
            && other.firmness_to(own) <= own.firmness_to(other);
        if free >= ROOM * own.radius || can_shove {
            return;
        }
        let is_queue = match other.is_walking() {
            true => is_waiting && (own.has_arrived || own.goes_with(other)),
            false => {
                is_barred
                    || own.has_arrived
                    || other.stance == Stance::Waiting
                        && !other.has_arrived
                        && own.gives_way_to(other)
            }
        };
        let has_hope = own.detour == Detour::Taken;
        if own.joins(other) && (is_barred || !has_hope || gives_up)
            || gives_up && own.is_bound_for(other) && other.stance != Stance::Walking
        {
            self.hindrance = Hindrance::Gathering;
        } else if is_queue && self.hindrance == Hindrance::None {
            self.hindrance = Hindrance::Queue;
        }
    }

    /// Whether one that stands, with no room to, has been pushed to and fro enough to stay overlapped.
    pub(super) fn is_wedged(&mut self, own: &Member, step: Vec2) -> bool {
        let (shakes, stride) = (own.outlook.shakes, (own.max_step / own.radius).min(0.5));
        self.shakes = match step.dot(own.last_step) {
            _ if own.is_walking() || self.has_company => 0.,
            0. => shakes,
            along if along < (CREEP * own.radius).powi(2) => shakes + 4. * stride,
            _ => (shakes - stride).max(0.),
        };
        self.shakes > MAX_SHAKES
    }

    pub(super) fn verdict(&self, own: &Member) -> Option<Verdict> {
        let is_waiting = own.stance == Stance::Waiting;
        let patience = if own.is_outside {
            SETTLE_OUTSIDE
        } else {
            SETTLE
        };
        match self.hindrance {
            _ if is_waiting && self.barriers < own.outlook.barriers => Some(Verdict::TryAgain),
            Hindrance::Gathering if own.stalled > patience => Some(Verdict::Settle),
            Hindrance::Gathering if !own.is_outside => None,
            // Of two that funnel into a gap, one must have time to shoulder the other aside.
            Hindrance::Queue if self.barriers > 0 && !own.has_arrived => {
                (own.stalled > SETTLE_BARRED).then_some(Verdict::Wait)
            }
            Hindrance::Queue => (own.stalled > SETTLE).then_some(Verdict::Wait),
            Hindrance::Gathering | Hindrance::None => is_waiting.then_some(Verdict::GoOn),
        }
    }
}

/// The members that stand in the way of any who look for a way round, and whether each would
/// even if there were none.
pub fn standers(members: &[Member]) -> impl Iterator<Item = (usize, bool)> {
    // Whoever bars an agent also bars a smaller one with the same manners.
    let mut smallest: HashMap<_, Member> = HashMap::new();
    for member in members.iter().filter(|it| it.detour != Detour::NotSought) {
        let mut seeker = *member;
        (seeker.detour, seeker.stance) = (Detour::Taken, Stance::Walking);
        let least = smallest.entry(member.manners).or_insert(seeker);
        least.radius = least.radius.min(member.radius);
    }
    let count = if smallest.is_empty() {
        0
    } else {
        members.len()
    };
    (0..count).filter_map(move |index| {
        let own = &members[index];
        let barred = smallest.values().filter(|seeker| own.bars(seeker));
        let is_post = |seeker: &Member| {
            own.stance == Stance::Fixed
                || own.manners.team != seeker.manners.team
                || own.manners.priority > seeker.manners.priority
        };
        Some((index, barred.map(is_post).min()?))
    })
}
