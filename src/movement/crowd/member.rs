//! An agent in a crowd, and who gives way to whom.

use bevy::math::Vec2;
use bevy::platform::collections::HashMap;

use super::{Outlook, TOUCHING};
use crate::map::Clearance;
use crate::movement::{Aim, State, Walker, Wall};

/// Two agents go the same way if the cosine of the angle between their steps is above this.
const SAME_WAY: f32 = 0.3;
/// The seconds for which one direction of travel has the right of way.
const TURN: f64 = 10.;
/// The share of the ground that a gathering is expected to cover.
const PACKING: f32 = 0.75;
/// One agent is larger than another from this many times its radius.
const LARGER: f32 = 1.25;
/// One that is shoved by this many radii makes its way back as firmly as it came.
const DISPLACED: f32 = 2.5;
/// The seconds after which one that is held up counts as having no other way.
pub const CORNERED: f32 = 1.;
/// A range that is no deeper than this many radii has room for one rank only.
const SHORT_RANGE: f32 = 4.;
/// Within this many radii of its goal, an agent has no right of way, and is near enough if it is shut out.
const ARRIVING: f32 = 8.;
/// The seconds for which an agent must stand before others plan a way round it.
pub const MOMENT: f32 = 0.1;

#[derive(Clone, Copy, PartialEq)]
pub enum Stance {
    Walking,
    /// Closing up, or walking back to where it was shoved from. It disturbs nobody who is at rest.
    Returning,
    /// Held up by others, and ready to go on.
    Waiting,
    /// Standing, but ready to make room.
    Resting,
    /// In a range that leaves it no room to give.
    Holding,
    /// Not to be moved by others.
    Fixed,
}

/// Whom an agent avoids, and who may shove it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Manners {
    /// A bit for its own group, and one for each group that it avoids.
    pub group: u16,
    pub avoided: u16,
    pub team: u8,
    pub priority: i8,
}

impl Manners {
    pub fn avoids(self, other: Self) -> bool {
        self.avoided & other.group != 0
    }
}

/// What has come of an agent's search for a way round those that stand.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Detour {
    #[default]
    NotSought,
    Taken,
    NotFound,
}

/// Why one agent won't be moved by another. Of two, the one with the lesser reason gives way.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Firmness {
    /// The other is its target.
    Trails,
    Soft,
    Larger,
    HoldsGround,
    Outranks,
    Immovable,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub stance: Stance,
    pub manners: Manners,
    /// Finite.
    pub position: Vec2,
    /// Finite, and more than zero.
    pub radius: f32,
    pub clearance: Clearance,
    /// How far it can surely go before it meets a wall.
    pub room: f32,
    /// The step that it would take alone.
    pub step: Vec2,
    /// The step that it took last.
    pub last_step: Vec2,
    pub max_step: f32,
    /// The direction in which it wants to go.
    pub heading: Vec2,
    /// What it is walking to, or has arrived at.
    pub aim: Option<Aim>,
    pub has_range: bool,
    /// Whether its aim is an entity.
    pub is_pursuing: bool,
    /// The edge of the range that it stands in, which it is not shoved over.
    pub leash: Option<Wall>,
    pub has_arrived: bool,
    /// Whether it got to the goal itself, and not just to the crowd round it.
    pub has_claim: bool,
    /// The distance that it has yet to walk.
    pub remaining: f32,
    /// The seconds for which it has got nowhere.
    pub stalled: f32,
    /// The share of its steps that it has lately lost.
    pub drag: f32,
    /// Whether it has stood for a [`MOMENT`].
    pub has_stood: bool,
    pub detour: Detour,
    /// What it saw in its last step.
    pub outlook: Outlook,
    /// How well its way agrees with the direction that has the right of way.
    favor: f32,
    /// Whether it is outside the disc that those who have reached its aim would fill.
    pub(super) is_outside: bool,
}

/// Works out who has the right of way at a time of the game's clock.
///
/// It goes by direction so that a whole stream has it at once and flows through a doorway. It moves
/// on by the golden angle, so that every stream gets its turn.
pub fn rank(members: &mut [Member], seconds: f64) {
    let turns = ((seconds / TURN).floor() * std::f64::consts::GOLDEN_RATIO + 0.1).fract();
    let favored = Vec2::from_angle(turns as f32 * std::f32::consts::TAU);
    let key = |member: &Member| Some(member.aim?.goal.to_array().map(f32::to_bits));
    let mut gatherings: HashMap<_, f32> = HashMap::new();
    for member in members.iter().filter(|member| member.has_arrived) {
        *gatherings.entry(key(member)).or_default() += member.radius.powi(2) / PACKING;
    }
    for member in members.iter_mut().filter(|member| member.is_on_its_way()) {
        // Those who leave a place go before those who want it.
        let is_arriving = member.remaining < ARRIVING * member.radius;
        member.favor = member.way().normalize_or_zero().dot(favored) - 2. * f32::from(is_arriving);
        let disc = gatherings
            .get(&key(member))
            .map_or(ARRIVING / 2. * member.radius, |it| it.sqrt());
        // Nobody gets nearer than those who touch the first to arrive.
        let rim = (disc + member.radius / 2.).max(2. * (1. + TOUCHING) * member.radius);
        member.is_outside = !member.has_arrived && member.remaining > rim;
    }
}

impl Member {
    pub fn fixed(position: Vec2, radius: f32) -> Self {
        Self {
            stance: Stance::Fixed,
            manners: Manners::default(),
            position,
            radius,
            clearance: Clearance::default(),
            room: 0.,
            step: Vec2::ZERO,
            last_step: Vec2::ZERO,
            max_step: 0.,
            heading: Vec2::ZERO,
            aim: None,
            has_range: false,
            is_pursuing: false,
            leash: None,
            has_arrived: false,
            has_claim: false,
            remaining: 0.,
            stalled: 0.,
            drag: 0.,
            has_stood: false,
            detour: Detour::NotSought,
            outlook: Outlook::default(),
            favor: 0.,
            is_outside: false,
        }
    }

    /// A walker that has planned a step of up to `max_step`.
    pub fn of(walker: &Walker, clearance: Clearance, radius: f32, max_step: f32) -> Self {
        let is_hemmed_in = |depth: f32| depth <= SHORT_RANGE * radius || walker.is_restless();
        let has_arrived = walker.is_home(DISPLACED * radius);
        Self {
            stance: match walker.state {
                State::Escaping => Stance::Fixed,
                State::Walking if has_arrived => Stance::Returning,
                State::Walking | State::Pacing => Stance::Walking,
                State::Waiting => Stance::Waiting,
                State::Holding(_) if walker.depth.is_some_and(is_hemmed_in) => Stance::Holding,
                State::Holding(_) | State::Idle => Stance::Resting,
            },
            clearance,
            room: walker.elbow_room.at(walker.position),
            step: walker.target - walker.position,
            max_step,
            heading: (walker.toward - walker.position).normalize_or_zero(),
            aim: walker.aim.filter(|_| walker.state != State::Idle),
            has_range: walker.depth.is_some(),
            has_arrived,
            has_claim: walker.has_reached_goal(),
            leash: walker.leash,
            outlook: walker.outlook,
            remaining: walker.remaining,
            stalled: walker.stall.seconds,
            drag: walker.stall.drag,
            ..Self::fixed(walker.position, radius)
        }
    }

    pub fn is_walking(&self) -> bool {
        matches!(self.stance, Stance::Walking | Stance::Returning)
    }

    pub fn is_on_its_way(&self) -> bool {
        self.is_walking() || self.stance == Stance::Waiting
    }

    /// Whether it was moved by more than a creep in its last step.
    pub fn is_shoved(&self) -> bool {
        self.last_step.length_squared() > (0.05 * self.max_step).powi(2)
            && self.stance != Stance::Fixed
    }

    /// Whether it has nowhere to go, but perhaps back to its place.
    pub fn is_settled(&self) -> bool {
        self.has_arrived || !self.is_on_its_way()
    }

    fn way(&self) -> Vec2 {
        self.aim.map_or(self.step, |aim| aim.goal - self.position)
    }

    pub fn avoids(&self, other: &Self) -> bool {
        self.manners.avoids(other.manners)
    }

    /// The step that others expect of it. Going by intentions keeps two from dodging to and fro.
    pub fn expected_step(&self) -> Vec2 {
        match self.stance {
            Stance::Fixed => self.last_step,
            _ => self.step,
        }
    }

    pub fn is_cornered_by(&self, other: &Self) -> bool {
        (self.detour == Detour::NotFound || self.stalled > CORNERED)
            && self.is_on_its_way()
            && !self.has_arrived
            && !self.shares_aim(other)
    }

    pub fn firmness_to(&self, other: &Self) -> Firmness {
        let is_friend = self.manners.team == other.manners.team;
        // A friend that has no other way is let through, and so are those that it pushes ahead of it.
        let relents =
            other.is_cornered_by(self) || self.outlook.is_in_the_way && other.is_settled();
        if self.stance == Stance::Fixed || !self.avoids(other) {
            Firmness::Immovable
        } else if self.is_after(other) && !other.is_after(self) && (is_friend || self.is_walking())
        {
            Firmness::Trails
        } else if self.manners.priority > other.manners.priority {
            Firmness::Outranks
        } else if !is_friend && !self.is_walking() || self.stance == Stance::Holding && !relents {
            Firmness::HoldsGround
        } else if self.radius > LARGER * other.radius && !relents {
            Firmness::Larger
        } else {
            Firmness::Soft
        }
    }

    /// Whether this one stands, and `other` can't make it move.
    pub fn bars(&self, other: &Self) -> bool {
        self.has_stood
            && !self.is_on_its_way()
            && other.avoids(self)
            && self.firmness_to(other) > other.firmness_to(self)
    }

    fn is_after(&self, other: &Self) -> bool {
        self.is_pursuing
            && (self.aim).is_some_and(|aim| aim.goal.distance(other.position) < other.radius / 2.)
    }

    /// Whether `other` stands on this one's goal.
    pub fn is_bound_for(&self, other: &Self) -> bool {
        (self.aim).is_some_and(|aim| aim.goal.distance(other.position) < self.radius + other.radius)
    }

    /// One that is kept from a goal does not share it with one that may go on.
    pub fn shares_aim(&self, other: &Self) -> bool {
        let aims = self.aim.zip(other.aim);
        aims.is_some_and(|(own, theirs)| !own.differs(theirs, self.radius + other.radius))
    }

    /// Whether `other` stands where this one is going, or in the gathering round that place.
    pub fn joins(&self, other: &Self) -> bool {
        match other.stance {
            Stance::Walking => false,
            _ => {
                let is_shut_out =
                    self.detour == Detour::NotFound && self.remaining < ARRIVING * self.radius;
                other.has_arrived && self.shares_aim(other)
                    || (self.is_bound_for(other) || is_shut_out)
                        && (other.stance == Stance::Fixed || other.bars(self))
            }
        }
    }

    /// Whether `other` is in a long range that this one has yet to get into.
    pub fn moves_up(&self, other: &Self) -> bool {
        self.has_range && other.has_range && other.stance == Stance::Resting
    }

    /// Whether it is nearer to their goal than one that waits. It may then shoulder past, or a ring
    /// of them would stand like an arch round the room in the middle.
    pub fn is_further_in(&self, other: &Self) -> bool {
        let is_nearer = |aim: Aim| {
            aim.goal.distance_squared(self.position) < aim.goal.distance_squared(other.position)
        };
        other.stance == Stance::Waiting
            && other.has_arrived
            && self.has_arrived
            && self.aim.map(|it| it.goal) == other.aim.map(|it| it.goal)
            && self.aim.is_some_and(is_nearer)
    }

    pub fn goes_with(&self, other: &Self) -> bool {
        self.heading.dot(other.heading) > SAME_WAY
    }

    pub fn opposes(&self, other: &Self) -> bool {
        // The two arms of one stream that doubles back round a wall have their goals on one side.
        self.heading.dot(other.heading) < -SAME_WAY
            && !other.has_arrived
            && self.way().dot(other.way()) < 0.
            && !self.shares_aim(other)
    }

    /// Decides between two that are equally firm, of which this one walks.
    pub fn gives_way_to(&self, other: &Self) -> bool {
        let is_behind = || (self.heading + other.heading).dot(other.position - self.position) > 0.;
        match other.stance {
            Stance::Walking | Stance::Returning
                if self.stance != other.stance && !self.shares_aim(other) =>
            {
                self.stance == Stance::Returning
            }
            Stance::Walking | Stance::Returning if self.goes_with(other) => is_behind(),
            Stance::Walking | Stance::Returning if self.shares_aim(other) => {
                self.remaining >= other.remaining
            }
            Stance::Walking | Stance::Returning => self.favor < other.favor,
            _ if self.is_further_in(other) || self.moves_up(other) => false,
            _ if self.stance == Stance::Returning => true,
            Stance::Waiting if !other.has_arrived => {
                self.goes_with(other) && is_behind() && self.detour != Detour::Taken
            }
            // Pressing on into a gathering that has grown lopsided makes it round.
            _ => self.joins(other) && !self.is_outside && self.detour != Detour::Taken,
        }
    }
}
