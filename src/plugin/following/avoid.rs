//! The component that makes agents avoid each other.

use bevy::prelude::*;

use super::{FollowerState, PathFollower};
use crate::movement::crowd::{Member, Stance, avoid};
use crate::plugin::grids::NavGrid;
use crate::plugin::requests::Agents;

/// The longest step, in radii, that an agent takes while others are in its way.
const MAX_STEP: f32 = 4.;

/// Makes a [`PathFollower`] keep clear of the other entities that have this component, and never by
/// stepping into an obstacle.
///
/// Followers with one goal gather round it, and each arrives when it can get no nearer. One that
/// stands in the way is shoved aside and then goes back. An entity with no follower, such as the
/// player, or with a paused one, is avoided but never moved.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::ecs::follow::avoid"]
#[reflect(Component, Default, PartialEq)]
#[require(Transform, Trail)]
#[non_exhaustive]
pub struct Avoidance {
    /// The room that it takes up. `None` means the radius of its path, or else of its shape.
    /// An entity that ends up with no radius above zero is logged and left out.
    pub radius: Option<f32>,
}

impl Avoidance {
    /// Takes up this much room, whatever distance it keeps from obstacles.
    pub fn with_radius(mut self, radius: f32) -> Self {
        self.radius = Some(radius);
        self
    }
}

/// Where an entity was at the last step.
#[derive(Component, Default)]
pub struct Trail(Option<Vec2>);

pub fn avoid_each_other(
    grid: Res<NavGrid>,
    time: Res<Time>,
    agents: Agents,
    mut crowd: Query<(
        Entity,
        &Avoidance,
        &mut Trail,
        Option<(&PathFollower, &mut FollowerState)>,
    )>,
) {
    let (mut members, mut entities) = (Vec::new(), Vec::new());
    for (entity, avoidance, mut trail, follower) in &mut crowd {
        let mut member = match &follower {
            Some((follower, state)) => follower_member(follower, state),
            None => {
                let position = agents.hierarchy.position(entity).unwrap_or(Vec2::NAN);
                Member::fixed(
                    position,
                    agents.radius(entity, avoidance.radius, grid.layout()),
                )
            }
        };
        member.radius = avoidance.radius.unwrap_or(member.radius);
        if !(member.radius > 0. && member.radius.is_finite()) {
            // A follower learns its radius with its first path.
            if follower.is_none_or(|(_, state)| state.walker.has_course()) {
                warn_once!("{entity} avoids nobody: its radius is {}", member.radius);
            }
        } else if member.position.is_finite() && member.step.is_finite() {
            let before = trail.0.replace(member.position).unwrap_or(member.position);
            let longest = MAX_STEP * member.radius;
            member.last_step = (member.position - before).clamp_length_max(longest);
            member.max_step = member.max_step.min(longest);
            members.push(member);
            entities.push(entity);
        }
    }

    for (entity, outcome) in
        entities
            .into_iter()
            .zip(avoid(&mut members, grid.map(), time.elapsed_secs_f64()))
    {
        if (outcome.step.is_some() || outcome.settles)
            && let Ok((.., Some((_, mut state)))) = crowd.get_mut(entity)
        {
            let walker = &mut state.walker;
            if let Some(step) = outcome.step.filter(|step| step.is_finite()) {
                (walker.target, walker.is_jostled) = (walker.position + step, true);
            }
            if outcome.settles {
                walker.arrive();
            }
        }
    }
}

fn follower_member(follower: &PathFollower, state: &FollowerState) -> Member {
    let FollowerState {
        walker,
        step,
        memory,
        ..
    } = state;
    let standing = Member::fixed(walker.position, step.gait.clearance.radius);
    if follower.paused || memory.fault.is_some() || step.seconds <= 0. {
        return standing;
    }
    Member {
        stance: match (walker.is_walking, walker.reached.is_some()) {
            _ if walker.is_escaping => Stance::Fixed,
            (true, false) => Stance::Walking,
            (true, true) => Stance::Returning,
            (false, _) => Stance::Resting,
        },
        step: walker.target - walker.position,
        clearance: step.gait.clearance,
        max_step: step.gait.speed * step.seconds,
        aim: walker
            .aim
            .filter(|_| walker.is_walking || walker.is_resting())
            .map(|aim| aim.goal),
        remaining: walker.remaining,
        stalled: walker.stall.seconds,
        ..standing
    }
}
