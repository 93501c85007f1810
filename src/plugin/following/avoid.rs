//! The component that makes agents avoid each other.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::NonSendMarker;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::{FollowerState, PathFollower};
use crate::map::Kinds;
use crate::movement::crowd::{Detour, MOMENT, Manners, Member, avoid, standers};
use crate::planning::Cause;
use crate::plugin::grids::NavGrid;
use crate::plugin::parallel::in_parallel;
use crate::plugin::physics::{AsShape, NavShape};
use crate::plugin::requests::{Agents, Asker, PathTarget};

/// The longest step, in radii, that an agent takes while others are in its way.
const MAX_STEP: f32 = 4.;
/// An entity that stays within this share of its radius is standing.
const STANDING: f32 = 0.05;
/// Solid bodies count as this much larger, so that they have made way before physics stops them.
const SOLID: f32 = 1.04;

/// Makes a [`PathFollower`] keep clear of the other entities that have this component, and never by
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
    /// Takes up this much room, whatever distance it keeps from obstacles.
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

    fn manners(&self) -> Option<Manners> {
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
    fn extend(&mut self, member: &mut Member, seconds: f32) {
        let (position, longest) = (member.position, MAX_STEP * member.radius);
        let (last, post, stood) = self.0.get_or_insert((position, position, MOMENT));
        member.last_step = (position - std::mem::replace(last, position)).clamp_length_max(longest);
        member.max_step = member.max_step.min(longest);
        *stood += seconds;
        if post.distance(position) > STANDING * member.radius {
            (*post, *stood) = (position, 0.);
        }
        member.has_stood = *stood >= MOMENT;
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub struct Avoider {
    entity: Entity,
    avoidance: &'static Avoidance,
    trail: &'static mut Trail,
    follower: Option<(&'static PathFollower, &'static mut FollowerState)>,
}

impl AvoiderItem<'_, '_> {
    fn leave(&mut self) {
        if let Some((_, state)) = &mut self.follower {
            state.walker.leave_crowd();
        }
    }

    fn member(&self, agents: &Agents, grid: &NavGrid) -> Member {
        let given = self.avoidance.radius;
        let Some((follower, state)) = &self.follower else {
            let position = agents.hierarchy.position(self.entity).unwrap_or(Vec2::NAN);
            return Member::fixed(
                position,
                given.unwrap_or_else(|| agents.path_radius(self.entity, grid.layout())),
            );
        };
        let FollowerState {
            walker,
            step,
            memory,
            ..
        } = &**state;
        let (gait, room) = (&step.gait, if step.gait.is_solid { SOLID } else { 1. });
        let radius = given.unwrap_or(gait.clearance.radius * room);
        if follower.paused || memory.fault.is_some() || gait.speed * step.seconds <= 0. {
            return Member::fixed(walker.position, radius);
        }
        let mut member = Member::of(walker, gait.clearance, radius, gait.speed * step.seconds);
        member.detour = step.detour;
        member.is_pursuing = matches!(memory.order, Some((PathTarget::Entity(_), _)));
        member
    }
}

pub fn avoid_each_other(
    mut grid: ResMut<NavGrid>,
    time: Res<Time>,
    agents: Agents,
    mut crowd: Query<Avoider>,
    mut askers: Query<&mut Asker>,
    mut buffers: Local<(Vec<Member>, Vec<Entity>)>,
    _: NonSendMarker,
) {
    let (members, entities) = &mut *buffers;
    members.clear();
    entities.clear();
    for mut avoider in &mut crowd {
        let (entity, mut member) = (avoider.entity, avoider.member(&agents, &grid));
        let Some(manners) = avoider.avoidance.manners() else {
            warn_once!(
                "{entity} avoids nobody: its group is {}, and the last is 15",
                avoider.avoidance.group
            );
            avoider.leave();
            continue;
        };
        if !(member.radius > 0. && member.radius.is_finite()) {
            avoider.leave();
            // A follower learns its radius with its first path.
            if avoider
                .follower
                .is_none_or(|(_, state)| state.walker.has_course())
            {
                warn_once!("{entity} avoids nobody: its radius is {}", member.radius);
            }
        } else if member.position.is_finite() && member.step.is_finite() {
            member.manners = manners;
            avoider.trail.extend(&mut member, time.delta_secs());
            members.push(member);
            entities.push(entity);
        }
    }

    let outcomes = avoid(
        members,
        grid.map(),
        time.elapsed_secs_f64(),
        |jobs, work| in_parallel(jobs, work),
    );
    for ((&entity, member), outcome) in entities.iter().zip(&mut *members).zip(outcomes) {
        if outcome.outlook.needs_detour
            && let Ok(mut asker) = askers.get_mut(entity)
            && asker.goes_round == 0
        {
            (asker.goes_round, member.detour) = (member.manners.avoided, Detour::Taken);
            asker.ticket.raise(Cause::Strayed);
        }
        if (outcome.step.is_some()
            || outcome.verdict.is_some()
            || outcome.outlook != member.outlook)
            && let Ok(AvoiderItem {
                follower: Some((_, mut state)),
                ..
            }) = crowd.get_mut(entity)
        {
            let walker = &mut state.walker;
            walker.outlook = outcome.outlook;
            if let Some(step) = outcome.step.filter(|step| step.is_finite()) {
                walker.target = walker.position + step;
            }
            if let Some(verdict) = outcome.verdict {
                walker.accept(verdict);
            }
        }
    }
    // No query of the game's heeds standers, so they are no change to it.
    let standing =
        standers(members).map(|(index, is_post)| (entities[index], &members[index], is_post));
    put_on_map(standing, grid.bypass_change_detection());
}

/// Makes these the only agents that are obstacles.
fn put_on_map<'a>(standers: impl Iterator<Item = (Entity, &'a Member, bool)>, grid: &mut NavGrid) {
    let (map, old) = (&mut grid.atlas.map, &mut grid.binding.standers);
    let (mut new, mut is_changed) = (HashMap::new(), false);
    for (entity, member, is_post) in standers {
        let disc = member.position.extend(member.radius);
        let is_same = |&(_, at): &(_, Vec3)| at.distance(disc) < 2. * STANDING * member.radius;
        for kind in Kinds::of_stander(member.manners.group, is_post) {
            if old.get(&(entity, kind)).is_some_and(is_same) {
                new.extend(old.remove_entry(&(entity, kind)));
                continue;
            }
            let shape = NavShape::from(Circle::new(member.radius));
            let placed = shape.place(Transform::from_translation(disc.with_z(0.)));
            if let Ok(key) = placed.and_then(|placed| map.insert_stander(placed, kind)) {
                new.insert((entity, kind), (key, disc));
                is_changed = true;
            }
        }
    }
    let mut gone: Vec<_> = std::mem::replace(old, new).into_iter().collect();
    gone.sort_unstable_by_key(|&(owner, _)| owner);
    for (_, (key, ..)) in gone {
        is_changed |= map.remove(key);
    }
    if is_changed {
        map.commit();
    }
}
