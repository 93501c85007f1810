//! The component that makes agents avoid each other.

use bevy::prelude::*;

use crate::movement::crowd::{MOMENT, Manners, Member};

/// The longest step, in radii, that an agent takes while others are in its way.
const MAX_STEP: f32 = 4.;
/// An entity that stays within this share of its radius is standing.
pub const STANDING: f32 = 0.05;

/// Makes a [`PathFollower`](crate::PathFollower) keep clear of the other entities that have this component, and never by
/// stepping into an obstacle.
///
/// Followers with one goal gather round it, and each arrives when it can get no nearer. A friend that
/// stands in the way is shoved aside and then goes back. One that won't be moved is walked round:
/// an entity with no follower or a paused one, an enemy, a larger agent or one of higher priority.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::ecs::follow::avoid"]
#[reflect(Component, Default, PartialEq)]
#[require(Transform, Trail)]
#[non_exhaustive]
pub struct Avoidance {
    /// The room that it takes up. `None` means the radius of its path, or else of its shape.
    /// An entity that ends up with no radius above zero is logged and left out.
    pub radius: Option<f32>,
    /// Its group, from 0 to 15. It avoids those of the same one. With any other number it is logged and left out.
    #[reflect(default)]
    pub group: u8,
    /// A bit for each further group that it avoids.
    #[reflect(default)]
    pub also_avoids: u16,
    /// It makes room only for those of the same team.
    #[reflect(default)]
    pub team: u8,
    /// It is never shoved by an agent of lower priority. Between equals the larger wins.
    #[reflect(default)]
    pub priority: i8,
}

impl Avoidance {
    /// Takes up this much room. With no other radius, it keeps this far from obstacles too.
    pub fn with_radius(mut self, radius: f32) -> Self {
        self.radius = Some(radius);
        self
    }

    /// Joins a group from 0 to 15, such as the flyers, and avoids only that. The default is 0.
    pub fn in_group(mut self, group: u8) -> Self {
        self.group = group;
        self
    }

    /// Avoids another group as well, which need not do the same. There is nobody in a group above 15.
    pub fn also_avoiding(mut self, group: u8) -> Self {
        self.also_avoids |= 1_u16.unbounded_shl(group.into());
        self
    }

    /// Holds its ground against all who are not of this team. The default is 0.
    pub fn with_team(mut self, team: u8) -> Self {
        self.team = team;
        self
    }

    /// Shoves agents of lower priority, and is not shoved by them. The default is 0.
    pub fn with_priority(mut self, priority: i8) -> Self {
        self.priority = priority;
        self
    }

    pub(crate) fn avoids(&self, other: &Self) -> bool {
        self.manners()
            .zip(other.manners())
            .is_some_and(|(own, theirs)| own.avoids(theirs))
    }

    pub(super) fn manners(&self) -> Option<Manners> {
        let group = 1_u16.checked_shl(self.group.into())?;
        Some(Manners {
            group,
            avoided: group | self.also_avoids,
            team: self.team,
            priority: self.priority,
        })
    }
}

/// Where an entity was at the last step, and where and for how long it has been standing.
#[derive(Component, Default)]
pub struct Trail(Option<(Vec2, Vec2, f32)>);

impl Trail {
    /// `drift` is the part of the last step that was not its own.
    pub fn extend(&mut self, member: &mut Member, drift: Vec2, seconds: f32) {
        let (position, longest) = (member.position, MAX_STEP * member.radius);
        let (last, post, stood) = self.0.get_or_insert((position, position, MOMENT));
        member.last_step =
            (position - std::mem::replace(last, position) - drift).clamp_length_max(longest);
        member.max_step = member.max_step.min(longest);
        *stood += seconds;
        if post.distance(position) > STANDING * member.radius {
            (*post, *stood) = (position, 0.);
        }
        member.has_stood = *stood >= MOMENT;
    }
}
