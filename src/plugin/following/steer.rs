//! Gives each follower's [`Walker`] its course and its position, and has it plan a step.

use bevy::ecs::query::QueryData;
use bevy::math::Affine2;
use bevy::prelude::*;

use super::drive::Drive;
use super::{Avoidance, FollowerState, PathFollower, Waypoints};
use crate::map::{Clearance, Map};
use crate::movement::{Course, Gait, Walker};
use crate::planning::Cause;
use crate::plugin::grids::{NavGrid, NavPath, PathOptions, PathStatus};
use crate::plugin::hierarchy::{Hierarchy, Source};
use crate::plugin::physics::{Body, Engines, Timing};
use crate::plugin::requests::{Agents, Asker, Orders, PathTarget};

#[derive(QueryData)]
pub struct Agent {
    entity: Entity,
    follower: &'static PathFollower,
    transform: &'static Transform,
    parent: Option<&'static ChildOf>,
    waypoints: Option<Ref<'static, Waypoints>>,
    path: Option<Ref<'static, NavPath>>,
    orders: Orders,
    avoidance: Option<Ref<'static, Avoidance>>,
}

pub fn steer(
    grid: Res<NavGrid>,
    mut engines: Engines,
    agents: Agents,
    mut followers: Query<(Agent, &mut FollowerState, Option<&mut Asker>)>,
) {
    let frame = engines.frame();
    let (engine, timing) = engines
        .running()
        .map(|(engine, timing)| (&*engine, timing))
        .unzip();
    let timing = timing.unwrap_or(Timing {
        simulated: frame,
        placed: frame,
    });
    followers.par_iter_mut().for_each(|(agent, state, asker)| {
        let (state, body) = (
            state.into_inner(),
            engine.map_or(Body::default(), |it| it.body(agent.entity)),
        );
        let (drive, seconds) = Drive::choose(agent.follower, body, timing, frame);
        state.step.parent = agent.parent_space(&agents.hierarchy);
        (state.step.drive, state.step.seconds) = (drive, seconds);
        state.step.gait = Gait {
            speed: agent.follower.speed,
            acceleration: agent.follower.acceleration.filter(|rate| rate.is_finite()),
            stopping_distance: agent.follower.stopping_distance,
            clearance: agent.clearance(state, asker.as_deref(), &agents, &grid),
            sweeps: drive != Drive::Transform || body.is_rigid,
            is_solid: drive == Drive::Controller || body.is_dynamic,
            avoids: agent.avoidance.is_some(),
        };
        let placed = || (state.step.parent).transform_point2(agent.transform.translation.xy());
        let position = (body.position.filter(|_| drive == Drive::Velocity)).unwrap_or_else(placed);
        agent.steer(
            state,
            position,
            asker.as_deref(),
            &agents.hierarchy,
            grid.map(),
        );
        if let Some(mut asker) = asker {
            let path = agent.path.as_ref().filter(|_| agent.waypoints.is_none());
            asker.heading_for = path.and_then(|path| path.points.get(state.walker.next).copied());
            if std::mem::take(&mut state.walker.wants_path) {
                asker.ticket.raise(Cause::Strayed);
            }
        }
    });
}

fn course_of(path: &NavPath) -> Option<Course<'_>> {
    let mut course = Course::given(path.points(), false)?;
    (course.is_solved, course.escapes) = (true, path.steps_out);
    match path.status() {
        PathStatus::Pending => course.is_pending = true,
        PathStatus::Partial(reason) => course.aim.partial = Some(reason),
        PathStatus::Complete | PathStatus::Failed(_) => {}
    }
    Some(course)
}

impl AgentItem<'_, '_> {
    /// Under a loop of parents an entity is nowhere.
    fn parent_space(&self, hierarchy: &Hierarchy) -> Affine2 {
        let Some(parent) = self.parent else {
            return Affine2::IDENTITY;
        };
        let lineage = hierarchy.lineage(parent.parent(), Source::Computed);
        let Some(lineage) = lineage.filter(|it| !it.is_looped) else {
            return Affine2::NAN;
        };
        let parent = lineage.global(0).unwrap_or_default();
        let (axes, origin) = (
            parent.affine().matrix3,
            parent.transform_point(self.transform.translation * Vec3::Z),
        );
        Affine2::from_cols(axes.x_axis.xy(), axes.y_axis.xy(), origin.xy())
    }

    /// That of the agent that the path was found for. With no such path it has only a radius.
    fn clearance(
        &self,
        state: &FollowerState,
        asker: Option<&Asker>,
        agents: &Agents,
        grid: &NavGrid,
    ) -> Clearance {
        if let Some(record) = asker.and_then(Asker::record) {
            return record.question.profile.clearance;
        }
        let is_changed = self.avoidance.as_ref().is_some_and(Ref::is_changed)
            || agents.shapes.is_changed(self.entity) == Some(true);
        if state.memory.has_own_clearance && state.walker.has_course() && !is_changed {
            return state.step.gait.clearance;
        }
        let given = self
            .avoidance
            .as_ref()
            .and_then(|avoidance| avoidance.radius);
        let options = PathOptions::from(agents.radius(self.entity, given, grid.layout()));
        (options.profile(grid)).map_or(default(), |profile| profile.clearance)
    }

    /// The course to walk, and whether it has changed since the last step.
    fn course(&self) -> Option<(Course<'_>, bool)> {
        match (&self.waypoints, &self.path) {
            (Some(given), _) => {
                Course::given(&given.points, given.repeat).zip(Some(given.is_changed()))
            }
            (None, Some(path)) => course_of(path).zip(Some(path.is_changed())),
            (None, None) => None,
        }
    }

    fn steer(
        &self,
        state: &mut FollowerState,
        position: Vec2,
        asker: Option<&Asker>,
        hierarchy: &Hierarchy,
        map: &Map,
    ) {
        let FollowerState {
            walker,
            memory,
            step,
            ..
        } = state;
        memory.has_own_clearance = asker.and_then(Asker::record).is_none();
        let follows_waypoints = self.waypoints.is_some();
        if std::mem::replace(&mut memory.follows_waypoints, follows_waypoints) != follows_waypoints
        {
            *walker = Walker::default();
        }
        let course = self.course();
        let is_new = course.is_some_and(|(_, is_changed)| is_changed || !walker.has_course());
        let is_broken = is_new
            && course.is_some_and(|(course, _)| !course.points.iter().all(|p| p.is_finite()));
        let fault = is_broken.then_some("waypoint").or(self.follower.fault());
        if std::mem::replace(&mut memory.fault, fault) != fault
            && let Some(name) = fault
        {
            warn!(
                "follower {} stands still: its {name} is not valid",
                self.entity
            );
        }
        let order = self.orders.order().filter(|_| !follows_waypoints);
        let target = order.as_ref().and_then(|order| match order.request.target {
            PathTarget::Entity(target) => Some(hierarchy.position(target)),
            PathTarget::Point(_) => None,
        });
        let can_walk = !is_broken && position.is_finite() && target.is_none_or(|at| at.is_ok());
        let Some((mut course, _)) = course.filter(|_| can_walk) else {
            *walker = Walker::default();
            return walker.halt(position);
        };

        if is_new {
            walker.adopt(&course, position, &step.gait, map);
            // A new path for the same order leads to the same goal.
            if order.is_none() {
                walker.restart();
            }
        }
        if let Some((order, asker)) = order.zip(asker) {
            let answered =
                (asker.answered.as_ref()).map(|it| (it.request.target, it.request.range));
            if answered.is_some() && std::mem::replace(&mut memory.order, answered) != answered {
                walker.restart();
            }
            course.is_outdated = answered != Some((order.request.target, order.request.range));
            if let Some(record) = asker.record() {
                if !order.is_chase {
                    course.aim.goal = record.question.goal.exact;
                }
                if let Some(Ok(now)) = target.filter(|_| !is_new || order.is_chase) {
                    course.is_outdated |= record.has_target_left(map, now, step.gait.slack(map));
                    if course.is_outdated && !self.follower.paused {
                        walker.lose_target(now.distance(record.question.goal.exact));
                    }
                }
            }
        }

        if self.follower.paused || fault.is_some() {
            walker.halt(position);
        } else if step.seconds > 0. {
            walker.plan(&course, position, &step.gait, map, step.seconds);
        }
    }
}
