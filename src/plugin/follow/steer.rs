//! Gives each follower's [`Walker`] its course and its position, and has it plan a step.

use bevy::ecs::query::QueryData;
use bevy::math::Affine2;
use bevy::prelude::*;
use bevy_rapier2d::prelude::{
    Collider, KinematicCharacterController, RigidBody, TransformInterpolation,
};

use super::drive::{Clock, Drive};
use super::{Avoidance, Chase, FollowerState, PathFollower, Waypoints};
use crate::map::terrain::TerrainRules;
use crate::movement::{Course, Gait, Walker};
use crate::path::NavPath;
use crate::plugin::grid::NavGrid;
use crate::plugin::poses::Poses;
use crate::plugin::request::{PathRequest, PathTarget, Ticket};

#[derive(QueryData)]
pub struct Agent {
    entity: Entity,
    follower: &'static PathFollower,
    transform: &'static Transform,
    parent: Option<&'static ChildOf>,
    waypoints: Option<Ref<'static, Waypoints>>,
    path: Option<Ref<'static, NavPath>>,
    request: Option<&'static PathRequest>,
    chase: Option<&'static Chase>,
    avoidance: Option<&'static Avoidance>,
    collider: Option<Ref<'static, Collider>>,
    body: Option<&'static RigidBody>,
    interpolation: Option<&'static TransformInterpolation>,
    has_controller: Has<KinematicCharacterController>,
}

pub fn steer(
    grid: Res<NavGrid>,
    clock: Clock,
    poses: Poses,
    mut agents: Query<(Agent, &mut FollowerState, Option<&mut Ticket>)>,
) {
    let (timing, no_rules) = (clock.timing(), TerrainRules::default());
    agents.par_iter_mut().for_each(|(agent, state, ticket)| {
        let state = state.into_inner();
        let (drive, seconds) = timing.choose(agent.follower, agent.body, agent.has_controller);
        state.step.parent = agent.parent_space(&poses);
        (state.step.drive, state.step.seconds) = (drive, seconds);
        let radius = agent.radius(state, ticket.as_deref(), &poses, &grid);
        state.step.gait = Gait {
            speed: agent.follower.speed,
            acceleration: agent.follower.acceleration.filter(|rate| rate.is_finite()),
            stopping_distance: agent.follower.stopping_distance,
            clearance: grid.clearance(
                radius,
                agent.request.map_or(&no_rules, |request| &request.terrain),
            ),
            sweeps: drive != Drive::Transform || agent.body.is_some(),
            is_solid: drive == Drive::Controller || agent.body == Some(&RigidBody::Dynamic),
            avoids: agent.avoidance.is_some(),
        };
        agent.steer(state, ticket.as_deref(), &poses, &grid);
        if let Some(mut ticket) = ticket
            && std::mem::take(&mut state.walker.wants_path)
        {
            ticket.is_urgent = true;
        }
    });
}

impl AgentItem<'_, '_> {
    fn parent_space(&self, poses: &Poses) -> Affine2 {
        let parent = self.parent.and_then(|of| poses.transform(of.parent()));
        parent.map_or(Affine2::IDENTITY, |parent| {
            let axes = parent.affine().matrix3;
            let origin = parent.transform_point(self.transform.translation * Vec3::Z);
            Affine2::from_cols(axes.x_axis.xy(), axes.y_axis.xy(), origin.xy())
        })
    }

    fn position(&self, state: &FollowerState) -> Vec2 {
        // An interpolated transform trails its body.
        match self.interpolation.and_then(|poses| poses.end) {
            Some(pose) if state.step.drive == Drive::Velocity => pose.translation,
            _ => (state.step.parent).transform_point2(self.transform.translation.xy()),
        }
    }

    /// The radius that the path was found for, or else that of the entity's body.
    fn radius(
        &self,
        state: &FollowerState,
        ticket: Option<&Ticket>,
        poses: &Poses,
        grid: &NavGrid,
    ) -> f32 {
        let solved =
            ticket.and_then(|ticket| Some(ticket.record.as_ref()?.question.options.radius));
        let given = solved
            .or_else(|| self.chase?.radius)
            .or_else(|| self.avoidance?.radius);
        let radius = given.or_else(|| match self.collider.as_ref()?.is_changed() {
            false if state.walker.has_course() => Some(state.step.gait.clearance.radius),
            _ => poses.radius(self.entity, grid),
        });
        radius
            .filter(|radius| (0. ..f32::INFINITY).contains(radius))
            .unwrap_or(0.)
    }

    /// The course to walk, and whether it has changed since the last step.
    fn course(&self) -> Option<(Course<'_>, bool)> {
        match (&self.waypoints, &self.path) {
            (Some(given), _) => {
                Course::given(&given.points, given.repeat).zip(Some(given.is_changed()))
            }
            (None, Some(path)) => Course::solved(path).zip(Some(path.is_changed())),
            (None, None) => None,
        }
    }

    fn steer(
        &self,
        state: &mut FollowerState,
        ticket: Option<&Ticket>,
        poses: &Poses,
        grid: &NavGrid,
    ) {
        let (position, gait) = (self.position(state), state.step.gait);
        let FollowerState {
            walker,
            memory,
            step,
            ..
        } = state;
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
        let Some((mut course, _)) = course.filter(|_| !is_broken && position.is_finite()) else {
            *walker = Walker::default();
            return walker.halt(position);
        };

        if is_new {
            walker.adopt(&course, position, &gait, grid);
            // The request's own changes are told by its order, and a chase has but one goal.
            if follows_waypoints || self.request.is_none() && self.chase.is_none() {
                walker.restart();
            }
        }
        if let Some((request, ticket)) = self.request.zip(ticket).filter(|_| !follows_waypoints) {
            let order = ticket
                .answered
                .as_ref()
                .map(|answered| (answered.target, answered.range));
            if order.is_some() && std::mem::replace(&mut memory.order, order) != order {
                walker.restart();
            }
            course.is_outdated = order != Some((request.target, request.range));
            if let Some(goal) = ticket.record.as_ref().map(|record| record.question.goal) {
                course.aim.goal = goal;
                if let PathTarget::Entity(target) = request.target
                    && !is_new
                    && let Some(now) = poses.transform(target)
                {
                    let moved = now.translation().xy().distance(goal);
                    course.is_outdated |= moved > gait.slack(grid);
                    // Close to its target, an agent can't wait for the timer: it would stop short or run past.
                    walker.wants_path |= course.is_outdated
                        && moved > walker.remaining / 2.
                        && !self.follower.paused;
                }
            }
        }

        if self.follower.paused || fault.is_some() {
            walker.halt(position);
        } else if step.seconds > 0. {
            walker.plan(&course, position, &gait, grid, step.seconds);
        }
    }
}
