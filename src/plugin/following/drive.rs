//! Carries out each follower's step in the way that suits its entity, and reports on it.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy::transform::components::TransformTreeChanged;

use super::{Arrived, FollowerState, FollowerStatus, PathFollower, Stuck};
use crate::movement::Aim;
use crate::plugin::grids::NavGrid;
use crate::plugin::hierarchy::MAX_DEPTH;
use crate::plugin::physics::{Body, Engine, Engines, Rates, Timing};
use crate::plugin::requests::Asker;
use crate::plugin::triggers::OnRemove;
use crate::route::PartialReason;

/// What a step is written to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Drive {
    #[default]
    Transform,
    Velocity,
    Controller,
    Manual,
}

impl Drive {
    /// How an entity is moved, and for how many seconds.
    pub fn choose(follower: &PathFollower, body: Body, timing: Timing, frame: f32) -> (Self, f32) {
        let (drive, seconds) = match (body.has_controller, body.has_velocity, body.is_rigid) {
            (false, true, _) => (Self::Velocity, timing.simulated),
            (true, _, true) => (Self::Controller, timing.placed),
            (true, _, false) => (Self::Controller, frame),
            (false, false, true) => (Self::Transform, timing.placed),
            (false, false, false) => (Self::Transform, frame),
        };
        (if follower.manual { Self::Manual } else { drive }, seconds)
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub struct Mover {
    entity: Entity,
    follower: &'static PathFollower,
    state: &'static mut FollowerState,
    transform: &'static mut Transform,
}

pub fn drive(
    mut movers: Query<Mover>,
    mut engines: Engines,
    mut trees: Query<(&mut TransformTreeChanged, Option<&ChildOf>)>,
    mut commands: Commands,
) {
    let mut engine = engines.running().map(|(engine, _)| engine);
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
            true => Rates {
                linear: shift / seconds,
                angular: turn / seconds,
            },
            false => Rates::default(),
        };
        let before = std::mem::replace(&mut mover.state.velocity, rates.linear);
        if let Some(engine) = &mut engine {
            mover.push(*engine, before, rates, &mut commands);
        }
        if !moves || matches!(drive, Drive::Velocity | Drive::Manual) {
            continue;
        }
        if turn != 0. {
            mover.transform.rotation =
                (Quat::from_rotation_z(turn) * mover.transform.rotation).normalize();
        }
        match &mut engine {
            Some(engine) if drive == Drive::Controller => engine.control(mover.entity, shift),
            _ => mover.place(),
        }
        // Rapier's own propagation skips a hierarchy that is not marked, and then undoes the move.
        let mut next = is_body.then_some(mover.entity);
        for _ in 0..MAX_DEPTH {
            let Some((mut tree, parent)) = next.and_then(|entity| trees.get_mut(entity).ok())
            else {
                break;
            };
            tree.set_changed();
            next = parent.map(ChildOf::parent);
        }
    }
}

/// Writes only a change, so that a body at rest can fall asleep.
fn set_rates(
    engine: &mut dyn Engine,
    entity: Entity,
    mut rates: Rates,
    follower: &PathFollower,
    commands: &mut Commands,
) {
    let now = engine.rates(entity);
    if let Some(now) = now.filter(|_| follower.facing.is_none()) {
        rates.angular = now.angular;
    }
    if now != Some(rates) {
        engine.set_rates(entity, rates, commands);
    }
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

    /// Gives a body its velocity, or stops one that was being driven. `before` is the last that it was given.
    fn push(
        &mut self,
        engine: &mut dyn Engine,
        before: Vec2,
        rates: Rates,
        commands: &mut Commands,
    ) {
        let FollowerState {
            step,
            walker,
            memory,
            ..
        } = &mut *self.state;
        // A velocity that is set along with the pause is a knock-back, and not ours to stop.
        let is_knocked = |now: Rates| now.linear.distance(before) > before.length() / 2.;
        if self.follower.paused && engine.rates(self.entity).is_some_and(is_knocked) {
            memory.is_driving = false;
        }
        // A body that has arrived is held, or the least bump would set it drifting.
        let is_held = walker.is_resting() && !self.follower.paused;
        let is_driving = (rates.linear != Vec2::ZERO || is_held) && step.drive == Drive::Velocity;
        if std::mem::replace(&mut memory.is_driving, is_driving) || is_driving {
            set_rates(engine, self.entity, rates, self.follower, commands);
        }
    }

    /// Moves an entity that physics does not move.
    fn place(&mut self) {
        let FollowerState { step, walker, .. } = &mut *self.state;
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
                && walker.remaining > step.gait.slack(grid.map());
            let partial = partial.or(is_crowded.then_some(PartialReason::Crowded));
            commands.trigger(Arrived { entity, partial });
        }
    }
}

/// Stops a body whose follower is removed.
pub fn let_go(
    removed: OnRemove<PathFollower>,
    mut movers: Query<(&PathFollower, &mut FollowerState, Option<&mut Asker>)>,
    mut engines: Engines,
    mut commands: Commands,
) {
    let Ok((follower, mut state, asker)) = movers.get_mut(removed.entity) else {
        return;
    };
    if let Some(mut asker) = asker {
        asker.heading_for = None;
    }
    if std::mem::take(&mut *state).memory.is_driving
        && let Some((engine, _)) = engines.running()
    {
        set_rates(
            engine,
            removed.entity,
            Rates::default(),
            follower,
            &mut commands,
        );
    }
}
