//! Makes a crowd of the entities that avoid each other, and gives each follower its step back.

use std::collections::BTreeMap;

use bevy::ecs::query::QueryData;
use bevy::ecs::system::NonSendMarker;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::{FollowerState, PathFollower};
use crate::map::Kinds;
use crate::movement::crowd::{Detour, Member, Workspace, avoid, standers};
use crate::planning::Cause;
use crate::plugin::avoidance::{Avoidance, STANDING, Trail};
use crate::plugin::grids::{GridId, GridsMut, NavGrid};
use crate::plugin::parallel::in_parallel;
use crate::plugin::physics::{AsShape, NavShape};
use crate::plugin::requests::{Agents, Asker, PathTarget};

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
                // Nobody plans a way round one who is on a link, or guesses where it is going.
                if self
                    .follower
                    .as_ref()
                    .is_some_and(|it| it.1.memory.is_crossing())
                {
                    (member.has_stood, member.last_step) = (false, Vec2::ZERO);
                }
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

    /// `None` for one that is nowhere, or is out of the way on a link.
    fn member(&self, agents: &Agents, grids: &GridsMut) -> Option<(GridId, Member)> {
        let given = self.avoidance.radius;
        let Some((follower, state)) = &self.follower else {
            let at = agents.hierarchy.position(self.entity).ok()?;
            let layout = grids.get(at.grid)?.layout();
            return Some((
                at.grid,
                Member::fixed(
                    at.point,
                    given.unwrap_or_else(|| agents.path_radius(self.entity, layout)),
                ),
            ));
        };
        let FollowerState {
            walker,
            step,
            memory,
            ..
        } = &**state;
        let (gait, radius) = (&step.gait, step.room(self.avoidance));
        let fixed = || (step.plane.grid, Member::fixed(walker.position, radius));
        if let Some(transit) = memory.crossing() {
            let claim = transit.traverse.claim().map(|(place, radius)| {
                (
                    transit.link.to.grid,
                    Member::fixed(transit.link.to.point + place, radius),
                )
            });
            return claim.or_else(|| transit.is_in_the_way().then(fixed));
        }
        if follower.paused || memory.fault.is_some() || gait.speed * step.seconds <= 0. {
            return Some(fixed());
        }
        let mut member = Member::of(walker, gait.clearance, radius, gait.speed * step.seconds);
        member.detour = step.detour;
        member.is_pursuing = matches!(memory.order, Some((PathTarget::Entity(_), ..)));
        Some((step.plane.grid, member))
    }
}

/// Those who are on one grid.
#[derive(Default)]
pub struct Throng {
    members: Vec<Member>,
    entities: Vec<Entity>,
}

pub fn avoid_each_other(
    mut grids: GridsMut,
    time: Res<Time>,
    agents: Agents,
    mut crowd: Query<Avoider>,
    mut askers: Query<&mut Asker>,
    mut buffers: Local<(Throng, BTreeMap<GridId, Throng>, Workspace)>,
    _: NonSendMarker,
) {
    let (main, locals, scratch) = &mut *buffers;
    for mut avoider in &mut crowd {
        if let Some((grid, mut member)) = avoider.member(&agents, &grids)
            && avoider.join(&mut member, time.delta_secs())
        {
            let throng = if grid == GridId::Main {
                &mut *main
            } else {
                locals.entry(grid).or_default()
            };
            throng.members.push(member);
            throng.entities.push(avoider.entity);
        }
    }
    // A grid that all have left is seen to once more, which takes its standers off it.
    let mut see_to = |id: GridId, throng: &mut Throng| {
        if let Some(mut grid) = grids.get_mut(id) {
            // No query of the game's heeds standers, so they are no change to it.
            jostle(
                throng,
                grid.bypass_change_detection(),
                scratch,
                time.elapsed_secs_f64(),
                &mut crowd,
                &mut askers,
            );
        }
        throng.entities.clear();
        throng.members.drain(..).len() > 0
    };
    see_to(GridId::Main, main);
    locals.retain(|&id, throng| see_to(id, throng));
}

fn jostle(
    Throng { members, entities }: &mut Throng,
    grid: &mut NavGrid,
    scratch: &mut Workspace,
    seconds: f64,
    crowd: &mut Query<Avoider>,
    askers: &mut Query<&mut Asker>,
) {
    let outcomes = avoid(members, scratch, grid.map(), seconds, |jobs, work| {
        in_parallel(jobs, work)
    });
    let mut seekers = Vec::new();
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
        if let Some((_, mut state)) = crowd.get_mut(entity).ok().and_then(|it| it.follower) {
            state.walker.heed(outcome);
        }
    }
    for index in seekers {
        members[index].detour = Detour::Taken;
    }
    let standing =
        standers(members).map(|(index, is_post)| (entities[index], &members[index], is_post));
    put_on_map(standing, grid);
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
