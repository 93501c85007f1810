//! Gives each follower's [`Walker`] its course and its position, and has it plan a step.

mod links;

use std::sync::atomic::Ordering::Relaxed;

use bevy::ecs::query::QueryData;
use bevy::ecs::system::NonSendMarker;
use bevy::math::Affine2;
use bevy::prelude::*;

use super::courses::{self, Guide};
use super::cross::Traffic;
use super::drive::Drive;
use super::march::March;
use super::plane::Plane;
use super::schedule::PhysicsGate;
use super::{Avoidance, FollowField, FollowerState, Memory, PathFollower, Waypoints};
use crate::map::{Clearance, Profile};
use crate::movement::crowd::Detour;
use crate::movement::{Course, Gait, Quarry, State, Walker};
use crate::planning::{Cause, Gist, Record, Ticket};
use crate::plugin::grids::{NavGrid, NavGrids, NavPath, OnGrid, PathLink, PathOptions, PathStatus};
use crate::plugin::parallel::each_in_parallel;
use crate::plugin::physics::{Body, Engines};
use crate::plugin::requests::{Agents, Asker, Orders, PathTarget};

/// The steps after which an agent with no path looks at its shapes again. A change to a child's does not show.
const CLEARANCE_LIFE: u8 = 15;

#[derive(QueryData)]
pub struct Agent {
    entity: Entity,
    follower: &'static PathFollower,
    transform: &'static Transform,
    parent: Option<&'static ChildOf>,
    waypoints: Option<Ref<'static, Waypoints>>,
    field: Option<Ref<'static, FollowField>>,
    path: Option<Ref<'static, NavPath>>,
    orders: Orders,
    avoidance: Option<&'static Avoidance>,
    on_grid: Option<&'static OnGrid>,
    march: Option<&'static March>,
}

pub fn steer(
    grids: NavGrids,
    mut traffic: ResMut<Traffic>,
    mut engines: Engines,
    mut gate: ResMut<PhysicsGate>,
    agents: Agents,
    mut followers: Query<(Entity, &mut FollowerState, Option<&mut Asker>)>,
    parts: Query<Agent>,
    _: NonSendMarker,
) {
    let (frame, is_stepping) = (engines.frame(), gate.was_open());
    let engine = engines.running().map(|engine| &*engine);
    *traffic.0.get_mut() = false;
    // Looking an agent up is cheaper than handing all its parts to another thread.
    let jobs = (followers.iter_mut())
        .map(|(entity, state, asker)| (entity, state.into_inner(), asker.map(Mut::into_inner)));
    each_in_parallel(jobs, |(entity, state, mut asker)| {
        let Ok(agent) = parts.get(entity) else {
            return;
        };
        let plane = agent.plane(&state.memory, &agents, &grids);
        let Some((grid, date)) = grids.dated(plane.grid) else {
            return;
        };
        let (shown, has_moved) = (
            plane.locate(agent.transform),
            plane.grid != state.step.plane.grid,
        );
        let body =
            engine.and_then(|it| it.body(agent.entity, frame, plane.world.transform_point2(shown)));
        let drive = Drive::choose(agent.follower, body);
        let position = body
            .and_then(|it| it.position)
            .filter(|_| drive != Drive::Manual)
            .map_or(shown, |it| plane.world.inverse().transform_point2(it));
        state.step.seconds = body.map_or(frame, |it| it.seconds * f32::from(is_stepping));
        (state.step.drive, state.step.plane) = (drive, plane);

        let guide = agent.guide();
        let ticket = asker
            .as_deref()
            .map(|it| &it.ticket)
            .filter(|_| guide != Guide::Field);
        let field = agent.field.as_ref().map(|it| it.0.profile());
        let profile = || {
            ticket
                .and_then(Ticket::record)
                .map(|it| &it.question.profile)
                .or(field)
        };
        let given = ticket
            .and_then(Ticket::gist)
            .map(|it| it.clearance)
            .or(field.map(|it| it.clearance));
        let clearance = given.unwrap_or_else(|| agent.own_clearance(state, &agents, grid));
        state.memory.clearance_life *= u8::from(given.is_none());
        if state.memory.grid_date.replace(date) != Some(date)
            || has_moved
            || clearance != state.step.gait.clearance
        {
            state.walker.elbow_room = default();
            state.memory.way_out.look_again();
        }
        state.step.gait = Gait {
            speed: agent.speed(
                position,
                profile,
                body.filter(|_| drive == Drive::Velocity),
                &mut state.memory,
                grid,
            ),
            acceleration: agent.follower.acceleration.filter(|rate| rate.is_finite()),
            turn_rate: agent.follower.turn_rate.filter(|rate| rate.is_finite()),
            stopping_distance: agent.follower.stopping_distance,
            wall_distance: agent.follower.wall_distance,
            clearance,
            sweeps: drive != Drive::Transform || body.is_some(),
            is_solid: body.is_some_and(|it| it.is_dynamic || drive == Drive::Controller),
            avoids: agent.avoidance.is_some(),
        };
        if let Some(path) = &agent.path {
            state.memory.leg.follow(path);
        }
        if state.memory.is_crossing() {
            traffic.0.store(true, Relaxed);
            return agent.stay_on_link(state, position, has_moved, grid);
        }
        if has_moved {
            state.walker.change_ground();
        }
        if state.memory.transit.is_some() {
            state.walker.move_up();
        }
        let link = agent.steer(state, guide, position, asker.as_deref(), &agents, grid);
        agent.queue_for(link, state, &grids, grid);
        if state.memory.transit.is_some() {
            traffic.0.store(true, Relaxed);
        }
        if agent.avoidance.is_none() {
            state.walker.leave_crowd();
        }
        let wants_path = state.walker.take_call_for_path();
        state.step.detour = Detour::NotSought;
        if let Some(asker) = &mut asker {
            let path = agent.path.as_ref().filter(|_| guide == Guide::Path);
            asker.heading_for =
                path.and_then(|path| path.points.get(state.next_waypoint()).copied());
            if wants_path {
                asker.ticket.raise(Cause::Strayed);
            }
            if agent.follower.paused
                || agent.avoidance.is_none()
                || matches!(state.walker.state, State::Holding(_))
            {
                asker.goes_round = 0;
            }
            if asker.goes_round != 0
                && path.is_some()
                && agent.orders.order().is_some_and(|it| !it.is_chase)
            {
                state.step.detour = detour_of(asker);
            }
        }
    });
}

fn detour_of(asker: &Asker) -> Detour {
    match asker.record().is_some_and(Record::is_shut_in) {
        true => Detour::NotFound,
        false => Detour::Taken,
    }
}

impl AgentItem<'_, '_> {
    fn guide(&self) -> Guide {
        match (&self.waypoints, &self.field, &self.path) {
            (Some(_), ..) => Guide::Waypoints,
            (_, Some(_), _) => Guide::Field,
            (.., Some(path)) if !matches!(path.status(), PathStatus::Failed(_)) => Guide::Path,
            _ => Guide::None,
        }
    }

    /// Under a loop of parents, or on a grid that is gone, an entity is nowhere, unless it is on a link to another.
    fn plane(&self, memory: &Memory, agents: &Agents, grids: &NavGrids) -> Plane {
        if self.parent.is_none() && self.on_grid.is_none() {
            return Plane::default();
        }
        let any = || {
            agents
                .hierarchy
                .locate(self.entity)
                .ok()
                .map(|(line, at)| (at.grid, line.space(1).unwrap_or_default()))
        };
        let beyond = || {
            let far = memory
                .crossing()
                .filter(|_| self.parent.is_none())?
                .link
                .to
                .grid;
            Some((far, grids.frame(far)?.inverse()))
        };
        let space = agents
            .hierarchy
            .usual_space(self.parent, self.on_grid)
            .or_else(any)
            .or_else(beyond);
        let plane = space.and_then(|(grid, parent)| {
            Some(Plane::new(
                (grid, grids.frame(grid)?),
                parent,
                self.transform.translation,
            ))
        });
        plane.unwrap_or(Plane {
            parent: Affine2::NAN,
            ..default()
        })
    }

    /// With no path or field to say more, an agent has only a radius.
    fn own_clearance(
        &self,
        state: &mut FollowerState,
        agents: &Agents,
        grid: &NavGrid,
    ) -> Clearance {
        let is_changed = agents.is_resized(self.entity);
        let (life, old) = (&mut state.memory.clearance_life, state.step.gait.clearance);
        if *life > 0 && !is_changed {
            *life -= 1;
            return old;
        }
        *life = CLEARANCE_LIFE;
        let given = self.orders.order().and_then(|order| order.request.radius);
        let options = PathOptions::from(agents.radius(self.entity, given, grid.layout()));
        (options.profile(grid)).map_or(default(), |profile| profile.clearance)
    }

    /// Its top speed, as the ground, its group and physics leave it.
    fn speed<'a>(
        &self,
        position: Vec2,
        profile: impl FnOnce() -> Option<&'a Profile>,
        body: Option<Body>,
        memory: &mut Memory,
        grid: &NavGrid,
    ) -> f32 {
        let mut speed = self
            .follower
            .speed
            .min(self.march.map_or(f32::INFINITY, |it| it.pace));
        if self.follower.slowed_by_terrain && !memory.is_crossing() {
            let cost = |cell: IVec2| match profile() {
                Some(profile) => grid.cost_for(cell, profile),
                None => grid.cost(cell, PathOptions::default()),
            };
            speed /= grid.world_to_cell(position).and_then(cost).unwrap_or(1.);
        }
        match body
            .and_then(|it| it.top_speed)
            .filter(|&(most, _)| most < speed)
        {
            Some((most, cure)) => {
                if !std::mem::replace(&mut memory.was_too_fast, true) {
                    warn!(
                        "physics holds follower {} to a speed of {most}, not {speed}: {cure}",
                        self.entity
                    );
                }
                most
            }
            None => speed,
        }
    }

    /// Whether the entity or its parent is on the grid itself, and so can never step out of it.
    fn is_obstacle(&self, agents: &Agents, grid: &NavGrid) -> bool {
        let mut family = agents
            .limbs(self.entity)
            .into_iter()
            .chain(self.parent.map(ChildOf::parent))
            .chain([self.entity]);
        family.any(|entity| grid.binding.entities.contains_key(&entity))
    }

    /// Returns the link that it is walking to.
    fn steer(
        &self,
        state: &mut FollowerState,
        guide: Guide,
        position: Vec2,
        asker: Option<&Asker>,
        agents: &Agents,
        grid: &NavGrid,
    ) -> Option<PathLink> {
        let FollowerState {
            walker,
            memory,
            step,
            ..
        } = state;
        let (gait, map) = (&step.gait, grid.map());
        if std::mem::replace(&mut memory.guide, guide) != guide {
            (*walker, memory.order) = (Walker::default(), None);
        }
        let dated = match (&self.waypoints, &self.field, &self.path) {
            (Some(given), ..) => courses::of_waypoints(given),
            (_, Some(field), _) => {
                let distance = gait.speed * step.seconds + gait.stopping_distance;
                courses::of_field(field, (position, distance), gait, grid, &mut memory.stretch)
            }
            (.., Some(path)) if guide == Guide::Path => {
                courses::of_path(path, &mut memory.leg, gait, grid)
            }
            _ => (memory.way_out.course(position, &gait.clearance, grid))
                .filter(|_| !self.is_obstacle(agents, grid)),
        };
        // A change that was made while the entity was disabled would not show to `is_changed`.
        let date = dated.map(|(_, date, _)| date);
        let is_new = std::mem::replace(&mut memory.date, date) != date || !walker.has_course();
        let is_broken = is_new
            && dated.is_some_and(|(course, ..)| !course.points.iter().all(|p| p.is_finite()));
        let fault = is_broken.then_some("waypoint").or(self.follower.fault());
        if std::mem::replace(&mut memory.fault, fault) != fault
            && let Some(name) = fault
        {
            warn!(
                "follower {} stands still: its {name} is not valid",
                self.entity
            );
        }
        let order = self.orders.order().filter(|_| guide == Guide::Path);
        let target = order.as_ref().and_then(|order| match order.request.target {
            PathTarget::Entity(target) => Some(agents.hierarchy.position(target)),
            PathTarget::Point(_) => None,
        });
        let can_walk = !is_broken && position.is_finite() && target.is_none_or(|at| at.is_ok());
        let Some((mut course, _, link)) = dated.filter(|_| can_walk) else {
            *walker = Walker::default();
            walker.halt(position);
            return None;
        };

        // A new field may well lead to the same goal.
        if is_new && order.is_none() && (guide != Guide::Field || !walker.has_arrived()) {
            walker.restart();
        }
        if let Some((order, asker)) = order.zip(asker) {
            // A new path for the same order leads to the same goal.
            let answered = (asker.answered.as_ref())
                .map(|it| (it.request.target, it.request.range, it.request.grid));
            if answered.is_some() && std::mem::replace(&mut memory.order, answered) != answered {
                walker.restart();
            }
            let (gist, target) = (asker.ticket.gist(), target.and_then(Result::ok));
            let is_stale = answered
                != Some((
                    order.request.target,
                    order.request.range,
                    order.request.grid,
                ));
            // A path with no way to the goal's grid ends where it starts.
            let is_elsewhere = gist.is_some_and(|it| it.floors[1] != grid.binding.id.floor());
            course.is_outdated |= is_stale
                || gist
                    .zip(target)
                    .is_some_and(|(gist, now)| gist.floors[1] != now.grid.floor());
            let target = target.map(|it| it.point);
            if link.is_some() || is_elsewhere {
                course.detour = asker
                    .record()
                    .and_then(Record::detour)
                    .map(|it| it.clearance);
            } else if let Some(gist) = gist.filter(|it| it.is_plain && target.is_none()) {
                course.aim.goal = gist.goal;
            } else if order.is_chase {
                let has_left =
                    |(gist, now): (&Gist, Vec2)| !map.layout().are_in_one_cell(gist.goal, now);
                course.is_outdated |= gist.zip(target).is_some_and(has_left);
            } else if let Some(record) = asker.record() {
                let target = target.filter(|_| !course.is_outdated);
                aim_at_goal(&mut course, record, target);
            }
        }
        if is_new || matches!(guide, Guide::Field | Guide::None) {
            walker.adopt(&course, position, gait, map);
        }

        if self.follower.paused || fault.is_some() {
            walker.halt(position);
        } else if step.seconds > 0. {
            walker.plan(&course, position, gait, map, step.seconds);
            return link;
        }
        None
    }
}

/// Tells a course of the goal that it was found for, whose entity is now at `target`.
fn aim_at_goal<'a>(course: &mut Course<'a>, record: &'a Record, target: Option<Vec2>) {
    let (goal, at) = (&record.goal, target.unwrap_or(record.question.goal.exact));
    course.aim.goal = at;
    course.quarry = (!course.is_outdated && (target.is_some() || goal.zone.is_some()))
        .then_some(Quarry { goal, at });
    course.detour = record.detour().map(|it| it.clearance);
}
