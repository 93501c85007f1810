//! Makes a crowd of the entities that avoid each other, and gives each follower its step back.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::NonSendMarker;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::{FollowerState, PathFollower};
use crate::map::Kinds;
use crate::movement::crowd::{Detour, Member, Workspace, avoid, standers};
use crate::planning::Cause;
use crate::plugin::avoidance::{Avoidance, STANDING, Trail};
use crate::plugin::grids::NavGrid;
use crate::plugin::parallel::in_parallel;
use crate::plugin::physics::{AsShape, NavShape};
use crate::plugin::requests::{Agents, Asker, PathTarget};

/// Solid bodies count as this much larger, so that they have made way before physics stops them.
const SOLID: f32 = 1.04;

#[derive(QueryData)]
#[query_data(mutable)]
pub struct Avoider {
    entity: Entity,
    avoidance: &'static Avoidance,
    trail: &'static mut Trail,
    follower: Option<(&'static PathFollower, &'static mut FollowerState)>,
}

impl AvoiderItem<'_, '_> {
    /// Completes its member of the crowd. Returns whether that can take part.
    fn join(&mut self, member: &mut Member, seconds: f32) -> bool {
        let (entity, has_size) = (self.entity, member.radius > 0. && member.radius.is_finite());
        match self.avoidance.manners() {
            Some(_) if has_size && !(member.position.is_finite() && member.step.is_finite()) => {
                return false;
            }
            Some(manners) if has_size => {
                member.manners = manners;
                let drift =
                    (self.follower.as_mut()).map(|it| std::mem::take(&mut it.1.walker.drift));
                self.trail
                    .extend(member, drift.unwrap_or_default(), seconds);
                return true;
            }
            // A follower learns its radius with its first path.
            Some(_)
                if self
                    .follower
                    .as_ref()
                    .is_some_and(|it| !it.1.walker.has_course()) => {}
            Some(_) => warn_once!("{entity} avoids nobody: its radius is {}", member.radius),
            None => warn_once!(
                "{entity} avoids nobody: its group is {}, and the last is 15",
                self.avoidance.group
            ),
        }
        if let Some((_, state)) = &mut self.follower {
            state.walker.leave_crowd();
        }
        false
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
    mut buffers: Local<(Vec<Member>, Vec<Entity>, Workspace)>,
    _: NonSendMarker,
) {
    let (members, entities, scratch) = &mut *buffers;
    members.clear();
    entities.clear();
    for mut avoider in &mut crowd {
        let mut member = avoider.member(&agents, &grid);
        if avoider.join(&mut member, time.delta_secs()) {
            members.push(member);
            entities.push(avoider.entity);
        }
    }

    let outcomes = avoid(
        members,
        scratch,
        grid.map(),
        time.elapsed_secs_f64(),
        |jobs, work| in_parallel(jobs, work),
    );
    // The query goes through the members in the same order as before, among some that were left out.
    let (mut avoiders, mut seekers) = (crowd.iter_mut(), Vec::new());
    for (index, (member, outcome)) in outcomes.enumerate() {
        let entity = entities[index];
        if outcome.outlook.needs_detour
            && let Ok(mut asker) = askers.get_mut(entity)
            && asker.goes_round == 0
        {
            asker.goes_round = member.manners.avoided;
            asker.ticket.raise(Cause::Strayed);
            seekers.push(index);
        }
        if let Some((_, mut state)) = avoiders
            .find(|it| it.entity == entity)
            .and_then(|it| it.follower)
        {
            state.walker.heed(outcome);
        }
    }
    for index in seekers {
        members[index].detour = Detour::Taken;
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
