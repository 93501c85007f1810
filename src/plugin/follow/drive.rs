//! Carries out each follower's step in the way that suits its entity, and reports on it.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::transform::components::TransformTreeChanged;
use bevy_rapier2d::plugin::context::{DefaultRapierContext, SimulationToRenderTime};
use bevy_rapier2d::prelude::{
    KinematicCharacterController, RapierConfiguration, RigidBody, TimestepMode, Velocity,
};

use super::{Arrived, FollowerState, FollowerStatus, PathFollower, Stuck};
use crate::movement::Aim;
use crate::path::PartialReason;
use crate::plugin::grid::NavGrid;

/// What a step is written to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Drive {
    #[default]
    Transform,
    Velocity,
    Controller,
    Manual,
}

#[derive(SystemParam)]
pub struct Clock<'w, 's> {
    time: Res<'w, Time>,
    mode: Option<Res<'w, TimestepMode>>,
    context: Query<
        'w,
        's,
        (
            &'static RapierConfiguration,
            &'static SimulationToRenderTime,
        ),
        With<DefaultRapierContext>,
    >,
}

/// The seconds that the coming step lasts.
pub struct Timing {
    frame: f32,
    /// For a body that is moved by its velocity. `None` in an app without Rapier.
    simulated: Option<f32>,
    /// For a body that is put in place.
    placed: f32,
}

impl Clock<'_, '_> {
    pub fn timing(&self) -> Timing {
        let frame = self.time.delta_secs();
        let context = self.context.single().ok();
        let is_active = context.is_none_or(|(config, _)| config.physics_pipeline_active);
        let mode = self.mode.as_deref();
        let simulated = mode.map(|&mode| match mode {
            _ if !is_active => 0.,
            TimestepMode::Fixed { dt, .. } => dt,
            TimestepMode::Variable {
                max_dt, time_scale, ..
            } => (frame * time_scale).min(max_dt),
            TimestepMode::Interpolated { dt, time_scale, .. } => {
                let owed = frame + context.map_or(0., |(_, lag)| lag.diff);
                // Rapier counts its steps by subtraction, and a division would round differently.
                let steps = std::iter::successors(Some(owed), |owed| Some(owed - dt));
                let steps = steps.take(u16::MAX.into()).take_while(|&owed| owed > 0.);
                steps.count() as f32 * dt * time_scale
            }
        });
        // In a frame with no step, Rapier puts a body back where it was.
        let skips_frames = !is_active || matches!(mode, Some(TimestepMode::Interpolated { .. }));
        Timing {
            frame,
            simulated,
            placed: simulated.filter(|_| skips_frames).unwrap_or(frame),
        }
    }
}

impl Timing {
    /// How an entity is moved, and for how many seconds.
    pub fn choose(
        &self,
        follower: &PathFollower,
        body: Option<&RigidBody>,
        has_controller: bool,
    ) -> (Drive, f32) {
        let placed = if body.is_some() {
            self.placed
        } else {
            self.frame
        };
        match (self.simulated, body) {
            (Some(seconds), Some(RigidBody::Dynamic | RigidBody::KinematicVelocityBased))
                if !has_controller =>
            {
                (
                    if follower.manual {
                        Drive::Manual
                    } else {
                        Drive::Velocity
                    },
                    seconds,
                )
            }
            _ if follower.manual => (Drive::Manual, placed),
            (Some(_), _) if has_controller => (Drive::Controller, placed),
            _ => (Drive::Transform, placed),
        }
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub struct Mover {
    entity: Entity,
    follower: &'static PathFollower,
    state: &'static mut FollowerState,
    transform: &'static mut Transform,
    velocity: Option<&'static mut Velocity>,
    controller: Option<&'static mut KinematicCharacterController>,
}

pub fn drive(
    mut movers: Query<Mover>,
    mut trees: Query<(&mut TransformTreeChanged, Option<&ChildOf>)>,
    mut commands: Commands,
) {
    for mut mover in &mut movers {
        let (step, walker) = (&mover.state.step, &mover.state.walker);
        if step.seconds <= 0. && walker.is_walking {
            continue;
        }
        let (drive, seconds, is_body) = (step.drive, step.seconds, step.gait.sweeps);
        let shift =
            Some(walker.target - walker.position).filter(|shift| shift.is_finite() && seconds > 0.);
        let shift = shift.unwrap_or_default();
        let moves = shift != Vec2::ZERO;
        let turn = mover.turn(shift).unwrap_or(0.);
        let rates = match moves {
            true => Velocity {
                linear: shift / seconds,
                angular: turn / seconds,
            },
            false => Velocity::zero(),
        };
        let before = std::mem::replace(&mut mover.state.velocity, rates.linear);
        // A velocity that is set along with the pause is a knock-back, and not ours to stop.
        let is_knocked = |now: &Velocity| now.linear.distance(before) > before.length() / 2.;
        if mover.follower.paused && mover.velocity.as_deref().is_some_and(is_knocked) {
            mover.state.memory.is_driving = false;
        }

        // A body that has arrived is held, or the least bump would set it drifting.
        let is_held = mover.state.walker.is_resting() && !mover.follower.paused;
        let is_driving = (moves || is_held) && drive == Drive::Velocity;
        if std::mem::replace(&mut mover.state.memory.is_driving, is_driving) || is_driving {
            match &mut mover.velocity {
                Some(velocity) => set_velocity(velocity, rates, mover.follower),
                None => _ = commands.entity(mover.entity).try_insert(rates),
            }
        }
        if !moves || matches!(drive, Drive::Velocity | Drive::Manual) {
            continue;
        }
        mover.place(shift, turn);
        // Rapier's own propagation skips a hierarchy that is not marked, and then undoes the move.
        let mut next = is_body.then_some(mover.entity);
        while let Some((mut tree, parent)) = next.and_then(|entity| trees.get_mut(entity).ok()) {
            tree.set_changed();
            next = parent.map(ChildOf::parent);
        }
    }
}

/// Writes only a change, so that a body at rest can fall asleep.
fn set_velocity(velocity: &mut Mut<Velocity>, mut rates: Velocity, follower: &PathFollower) {
    if follower.facing.is_none() {
        rates.angular = velocity.angular;
    }
    velocity.set_if_neq(rates);
}

impl MoverItem<'_, '_> {
    /// The angle to turn through in this step.
    fn turn(&self, shift: Vec2) -> Option<f32> {
        let FollowerState { step, walker, .. } = &*self.state;
        let axis = (self.transform.rotation * self.follower.facing?.extend(0.)).xy();
        // Counting the path in keeps an agent that is jostled from spinning.
        let heading = walker.is_walking.then_some(shift + walker.intended)?;
        let heading = step.parent.matrix2.inverse() * heading;
        let angle = axis.perp_dot(heading).atan2(axis.dot(heading));
        let most = self.follower.turn_speed * step.seconds;
        angle.is_finite().then(|| angle.min(most).max(-most))
    }

    /// Moves an entity that physics does not move by a velocity.
    fn place(&mut self, shift: Vec2, turn: f32) {
        if turn != 0. {
            self.transform.rotation =
                (Quat::from_rotation_z(turn) * self.transform.rotation).normalize();
        }
        let FollowerState { step, walker, .. } = &mut *self.state;
        if let Some(controller) = self
            .controller
            .as_mut()
            .filter(|_| step.drive == Drive::Controller)
        {
            controller.translation = Some(shift);
            return;
        }
        let local = step.parent.inverse().transform_point2(walker.target);
        if local.is_finite() {
            self.transform.translation = local.extend(self.transform.translation.z);
            walker.land();
        }
    }
}

pub fn announce(
    mut followers: Query<(Entity, &PathFollower, &mut FollowerState)>,
    grid: Res<NavGrid>,
    mut commands: Commands,
) {
    for (entity, follower, state) in &mut followers {
        let FollowerState {
            status,
            walker,
            step,
            ..
        } = state.into_inner();
        let now = match walker.stall.seconds > follower.stuck_after.as_secs_f32() {
            _ if walker.is_resting() => FollowerStatus::Arrived,
            _ if !walker.is_walking => FollowerStatus::Idle,
            true => FollowerStatus::Stuck,
            false => FollowerStatus::Moving,
        };
        if std::mem::replace(status, now) != now && now == FollowerStatus::Stuck {
            commands.trigger(Stuck { entity });
        }
        if let Some(Aim { partial, .. }) = walker.take_arrival() {
            let is_crowded = walker.is_resting()
                && step.gait.avoids
                && walker.remaining > step.gait.slack(&grid);
            let partial = partial.or(is_crowded.then_some(PartialReason::Crowded));
            commands.trigger(Arrived { entity, partial });
        }
    }
}

/// Stops a body whose follower is removed.
pub fn let_go(
    removed: On<Remove, PathFollower>,
    mut movers: Query<(&PathFollower, &mut FollowerState, Option<&mut Velocity>)>,
) {
    if let Ok((follower, mut state, velocity)) = movers.get_mut(removed.entity)
        && std::mem::take(&mut *state).memory.is_driving
        && let Some(mut velocity) = velocity
    {
        set_velocity(&mut velocity, Velocity::zero(), follower);
    }
}
