//! Carries out each follower's step in the way that suits its entity, and reports on it.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy::transform::components::TransformTreeChanged;

use super::crossing::Stage;
use super::{
    Arrived, Crossing, FollowerState, FollowerStatus, LinkExited, OutsideVelocity, PathFollower,
    Stuck,
};
use crate::movement::State;
use crate::plugin::grids::{GridId, NavGrids};
use crate::plugin::hierarchy::MAX_DEPTH;
use crate::plugin::physics::{Body, Engine, Engines, Rates};
use crate::plugin::requests::Asker;
use crate::plugin::triggers::{OnInsert, OnRemove};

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
    pub fn choose(follower: &PathFollower, body: Option<Body>) -> Self {
        match body {
            _ if follower.manual => Self::Manual,
            Some(body) if body.has_controller => Self::Controller,
            Some(body) if body.has_velocity => Self::Velocity,
            _ => Self::Transform,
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
}

pub fn add_outside_velocities(
    mut followers: Query<(&OutsideVelocity, &mut FollowerState)>,
    grids: NavGrids,
) {
    for (velocity, state) in &mut followers {
        let FollowerState {
            step,
            walker,
            memory,
            ..
        } = state.into_inner();
        if step.seconds > 0.
            && velocity.0.length().is_finite()
            && !memory.is_crossing()
            && let Some(grid) = grids.get(step.plane.grid)
        {
            walker.carry(
                step.plane.world.matrix2.inverse() * velocity.0,
                &step.gait,
                grid.map(),
                step.seconds,
            );
        }
    }
}

pub fn drive(
    mut movers: Query<Mover>,
    mut engines: Engines,
    mut trees: Query<(&mut TransformTreeChanged, Option<&ChildOf>)>,
    // The events come after all that moves a body.
    (mut commands, mut events): (Commands, Commands),
) {
    let mut engine = engines.running();
    // Returns whether it has written the transform.
    let mut take_step = |mover: &mut MoverItem, commands: &mut Commands| {
        let (step, walker) = (&mover.state.step, &mover.state.walker);
        if step.seconds <= 0.
            && mover
                .state
                .memory
                .transit
                .as_ref()
                .is_some_and(|it| it.stage == Stage::Landed)
        {
            // The game has finished a crossing while time stands still.
            let (plane, exit) = (step.plane, walker.target);
            mover.note_link();
            return plane.place(&mut mover.transform, exit);
        }
        if step.seconds <= 0. && walker.is_moving() {
            return false;
        }
        let (drive, seconds) = (step.drive, step.seconds);
        let shift =
            Some(walker.target - walker.position).filter(|shift| shift.is_finite() && seconds > 0.);
        let shift = shift.unwrap_or_default();
        let (moves, plane) = (shift != Vec2::ZERO, step.plane);
        let turn = mover.turn().unwrap_or(0.);
        let rates = match moves {
            true => Rates {
                linear: plane.world.matrix2 * shift / seconds,
                angular: turn / seconds,
            },
            false => Rates::default(),
        };
        mover.state.velocity = rates.linear;
        mover.note_link();
        if let Some(engine) = &mut engine {
            mover.push(*engine, rates, commands);
        }
        if !moves || matches!(drive, Drive::Velocity | Drive::Manual) {
            return false;
        }
        if turn != 0. {
            mover.transform.rotation =
                (plane.rotation(turn) * mover.transform.rotation).normalize();
        }
        match &engine {
            Some(engine) if drive == Drive::Controller => {
                // A controller's step is added to its local transform, which may be trailing the body.
                plane.place(&mut mover.transform, mover.state.walker.position);
                let local = plane.parent.matrix2.inverse() * shift;
                engine.control(mover.entity, local, commands);
            }
            _ if plane.place(&mut mover.transform, mover.state.walker.target) => {
                mover.state.walker.land()
            }
            _ => {}
        }
        true
    };
    for mut mover in &mut movers {
        let (has_moved, step) = (take_step(&mut mover, &mut commands), &mover.state.step);
        // Rapier's own propagation skips a hierarchy that is not marked, and then undoes the move, or that of a grid above.
        let mut next = (step.gait.sweeps && (has_moved || step.plane.grid != GridId::Main))
            .then_some(mover.entity);
        for _ in 0..MAX_DEPTH {
            let Some((mut tree, parent)) = next.and_then(|entity| trees.get_mut(entity).ok())
            else {
                break;
            };
            tree.set_changed();
            next = parent.map(ChildOf::parent);
        }
        mover.announce(&mut events);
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
    fn announce(&mut self, commands: &mut Commands) {
        let (entity, FollowerState { status, walker, .. }) = (self.entity, &mut *self.state);
        let now = match walker.stall.seconds > self.follower.stuck_after.as_secs_f32() {
            _ if walker.is_there() => FollowerStatus::Arrived,
            _ if walker.state == State::Idle => FollowerStatus::Idle,
            true => FollowerStatus::Stuck,
            false => FollowerStatus::Moving,
        };
        if std::mem::replace(status, now) != now && now == FollowerStatus::Stuck {
            commands.trigger(Stuck { entity });
        }
        if let Some(partial) = walker.take_arrival() {
            commands.trigger(Arrived { entity, partial });
        }
    }

    /// The angle to turn through in this step.
    fn turn(&self) -> Option<f32> {
        let FollowerState { step, walker, .. } = &*self.state;
        let angle = step.plane.angle(
            self.transform.rotation,
            self.follower.facing?,
            walker.is_moving().then_some(walker.facing)?,
        );
        let most = self.follower.turn_speed * step.seconds;
        angle.is_finite().then(|| angle.min(most).max(-most))
    }

    /// Gives a body its velocity, or stops one that was being driven.
    fn push(&mut self, engine: &mut dyn Engine, mut rates: Rates, commands: &mut Commands) {
        let FollowerState {
            step,
            walker,
            memory,
            ..
        } = &mut *self.state;
        // A body that has arrived or waits is held, or the least bump would set it drifting.
        let is_held = walker.state != State::Idle && !self.follower.paused;
        let is_driving = (rates.linear != Vec2::ZERO || is_held) && step.drive == Drive::Velocity;
        let Some(left) = std::mem::replace(&mut memory.driven, is_driving.then_some(rates.linear))
            .or(memory.driven)
        else {
            return;
        };
        if !is_driving {
            // A velocity that the game has set since the last step is a knock-back, and not ours to stop.
            let now = engine.rates(self.entity).map(|now| now.linear);
            rates = Rates {
                linear: now.filter(|&now| now != left).unwrap_or_default(),
                angular: 0.,
            };
        }
        set_rates(engine, self.entity, rates, self.follower, commands);
    }

    /// On a link it goes up or down as well, and a jump is no speed.
    fn note_link(&mut self) {
        let FollowerState {
            memory,
            step,
            velocity,
            ..
        } = &mut *self.state;
        let Some(transit) = memory.transit.as_mut().filter(|it| it.has_entered()) else {
            return;
        };
        *velocity = velocity.clamp_length_max(if self.follower.manual {
            0.
        } else {
            self.follower.speed.max(0.)
        });
        let height = *transit.height.get_or_insert(self.transform.translation.y) + transit.rise;
        if step.plane.is_xz && transit.stage != Stage::Handed {
            self.transform.translation.y = height;
        }
    }
}

/// Undoes what physics has done to the bodies that are on their way through a wall.
pub fn hold_on_links(mut followers: Query<(&FollowerState, &mut Transform)>) {
    for (
        FollowerState {
            memory,
            step,
            walker,
            ..
        },
        mut transform,
    ) in &mut followers
    {
        if step.gait.is_solid
            && step.seconds > 0.
            && memory
                .transit
                .as_ref()
                .is_some_and(|it| it.stage == Stage::Going)
        {
            step.plane.place(&mut transform, walker.target);
        }
    }
}

/// Notes what the solver has made of each velocity, so that a bump is not taken for the game's doing.
pub fn note_velocities(mut followers: Query<(Entity, &mut FollowerState)>, mut engines: Engines) {
    let Some(engine) = engines.running() else {
        return;
    };
    for (entity, mut state) in &mut followers {
        if let Some(driven) = &mut state.bypass_change_detection().memory.driven {
            *driven = engine.rates(entity).map_or(*driven, |rates| rates.linear);
        }
    }
}

type Followers<'w, 's> = Query<
    'w,
    's,
    (
        &'static PathFollower,
        &'static mut FollowerState,
        Option<&'static mut Asker>,
    ),
    Allow<Disabled>,
>;

/// Stops a body whose follower is removed.
pub fn let_go(
    removed: OnRemove<PathFollower>,
    mut followers: Followers,
    engines: Engines,
    mut commands: Commands,
) {
    let entity = removed.entity;
    stop(entity, &mut followers, engines, commands.reborrow());
    if let Ok((_, mut state, asker)) = followers.get_mut(entity) {
        let FollowerState { memory, step, .. } = std::mem::take(&mut *state);
        if let Some(transit) = memory.transit.filter(|it| it.is_announced) {
            commands.entity(entity).try_remove::<Crossing>();
            commands.trigger(LinkExited {
                entity,
                link: transit.link,
                has_crossed: false,
            });
        }
        if let Some(mut asker) = asker {
            (asker.heading_for, asker.goes_round) = (None, 0);
            asker.leave_link(Some(step.plane.grid));
        }
    }
}

/// Stops a body that is disabled.
pub fn put_away(
    disabled: OnInsert<Disabled>,
    mut followers: Followers,
    engines: Engines,
    commands: Commands,
) {
    stop(disabled.entity, &mut followers, engines, commands);
}

fn stop(entity: Entity, followers: &mut Followers, mut engines: Engines, mut commands: Commands) {
    if let Ok((follower, mut state, _)) = followers.get_mut(entity)
        && state.memory.driven.take().is_some()
        && let Some(engine) = engines.running()
    {
        set_rates(engine, entity, Rates::default(), follower, &mut commands);
    }
}
