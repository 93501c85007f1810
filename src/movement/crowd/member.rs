//! An agent in a crowd, and who gives way to whom.

use bevy::math::Vec2;
use bevy::platform::collections::HashMap;

use crate::map::Clearance;

/// Two agents go the same way if the cosine of the angle between their steps is above this.
const SAME_WAY: f32 = 0.3;
/// The seconds for which one direction of travel has the right of way.
const TURN: f64 = 10.;
/// The share of the ground that a gathering is expected to cover.
const PACKING: f32 = 0.75;
/// The seconds for which an agent must get no nearer before it settles within that ground, and outside it.
const SETTLE: f32 = 0.4;
const SETTLE_OUTSIDE: f32 = 4.;

#[derive(Clone, Copy, PartialEq)]
pub enum Stance {
    Walking,
    /// Walking back to where it was shoved from. It disturbs nobody who is at rest.
    Returning,
    /// Standing, but ready to make room.
    Resting,
    /// Not to be moved by others.
    Fixed,
}

/// An agent in a crowd.
#[derive(Clone, Copy)]
pub struct Member {
    pub stance: Stance,
    /// Finite.
    pub position: Vec2,
    /// Finite, and more than zero.
    pub radius: f32,
    pub clearance: Clearance,
    /// The step that it would take alone.
    pub step: Vec2,
    /// The step that it took last.
    pub last_step: Vec2,
    pub max_step: f32,
    /// What it is walking to, or has arrived at.
    pub aim: Option<Vec2>,
    /// The distance that it has yet to walk.
    pub remaining: f32,
    /// The seconds for which it has got nowhere.
    pub stalled: f32,
    /// Filled in by [`rank`].
    pub right_of_way: RightOfWay,
}

/// How a member stands with the rest of the crowd.
#[derive(Clone, Copy, Default)]
pub struct RightOfWay {
    /// The direction of its step.
    heading: Vec2,
    /// How well its way agrees with the direction that has the right of way.
    favor: f32,
    /// Whether it is outside the disc that those who have reached its aim would fill.
    is_outside: bool,
}

/// Works out each member's [`RightOfWay`] at a time of the game's clock.
///
/// The right of way goes by direction so that a whole stream has it at once and flows through a
/// doorway. It moves on by the golden angle, so that every stream gets its turn.
pub fn rank(members: &mut [Member], seconds: f64) {
    let turns = ((seconds / TURN).floor() * std::f64::consts::GOLDEN_RATIO + 0.1).fract();
    let favored = Vec2::from_angle(turns as f32 * std::f32::consts::TAU);
    let key = |member: &Member| Some(member.aim?.to_array().map(f32::to_bits));
    let mut gatherings: HashMap<_, f32> = HashMap::new();
    for member in members
        .iter()
        .filter(|member| member.stance != Stance::Walking)
    {
        *gatherings.entry(key(member)).or_default() += member.radius.powi(2) / PACKING;
    }
    for member in members.iter_mut().filter(|member| member.is_walking()) {
        let way = member.aim.map_or(member.step, |aim| aim - member.position);
        let gathering = gatherings
            .get(&key(member))
            .filter(|_| member.stance == Stance::Walking);
        member.right_of_way = RightOfWay {
            heading: member.step.normalize_or_zero(),
            favor: way.normalize_or_zero().dot(favored),
            is_outside: gathering
                .is_some_and(|it| member.remaining > it.sqrt() + 2. * member.radius),
        };
    }
}

impl Member {
    pub fn fixed(position: Vec2, radius: f32) -> Self {
        Self {
            stance: Stance::Fixed,
            position,
            radius,
            clearance: Clearance::default(),
            step: Vec2::ZERO,
            last_step: Vec2::ZERO,
            max_step: 0.,
            aim: None,
            remaining: 0.,
            stalled: 0.,
            right_of_way: RightOfWay::default(),
        }
    }

    pub fn is_walking(&self) -> bool {
        matches!(self.stance, Stance::Walking | Stance::Returning)
    }

    /// The step that others expect of it. Going by intentions keeps two from dodging to and fro.
    pub fn expected_step(&self) -> Vec2 {
        match self.stance {
            Stance::Fixed => self.last_step,
            _ => self.step,
        }
    }

    /// Whether `other` stands where this one is going, or in the gathering round that place.
    fn joins(&self, other: &Self) -> bool {
        let is_at = |point: Vec2| {
            (self.aim).is_some_and(|aim| aim.distance(point) < self.radius + other.radius)
        };
        self.is_walking()
            && match other.stance {
                Stance::Resting => self.stance == Stance::Returning || other.aim.is_some_and(is_at),
                Stance::Fixed => is_at(other.position),
                Stance::Returning => other.aim.is_some_and(is_at),
                Stance::Walking => false,
            }
    }

    pub fn settles_beside(&self, other: &Self) -> bool {
        let wait = if self.right_of_way.is_outside {
            SETTLE_OUTSIDE
        } else {
            SETTLE
        };
        self.stalled > wait && self.joins(other)
    }

    pub fn goes_with(&self, other: &Self) -> bool {
        self.right_of_way.heading.dot(other.right_of_way.heading) > SAME_WAY
    }

    pub fn gives_way_to(&self, other: &Self) -> bool {
        match (self.stance, other.stance) {
            (Stance::Fixed, _) => false,
            (_, Stance::Fixed) | (Stance::Resting, Stance::Resting) => true,
            (Stance::Resting, _) => !other.gives_way_to(self),
            // Pressing on into a gathering that has grown lopsided makes it round.
            (_, Stance::Resting) => {
                self.joins(other) && !(self.right_of_way.is_outside && self.aim == other.aim)
            }
            _ if self.goes_with(other) => {
                (self.step + other.step).dot(other.position - self.position) > 0.
            }
            _ if self.aim == other.aim => self.remaining >= other.remaining,
            _ => self.right_of_way.favor < other.right_of_way.favor,
        }
    }
}
