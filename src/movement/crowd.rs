//! Local avoidance: changes the steps of agents so that they pass each other.
//!
//! 1. Agents on a collision course veer apart.
//! 2. Friends that go one way flow. They keep their momentum and share every push, so a stream
//!    spreads where it is squeezed and does not slow down rank by rank.
//! 3. Of any other two that meet, one gives way. It slides along the other and never pushes it, so a
//!    queue builds up no pressure, and the stream with the right of way can shoulder through a jam.
//! 4. What overlap remains is pushed apart, within each agent's speed and the walls round it. A step
//!    that would still crush someone is cut short.
//! 5. One that can't move those ahead asks for a path round them. If it gets no further it stands,
//!    until there is room.
//!
//! This does not use `dodgy_2d`. That crate parts agents on the same spot with a thread-local random
//! number, so runs would not repeat, and its `getrandom` needs extra setup on the web. Its method,
//! ORCA, also has no right of way to clear a doorway with.

mod contact;
mod member;
mod outlook;
mod pairs;
mod stride;
mod survey;

use std::ops::Range;

use bevy::math::Vec2;

pub use member::{Detour, MOMENT, Manners, Member, Stance};
pub use outlook::{Outlook, standers};

use super::{Surroundings, Verdict};
use stride::{Stride, resolve};
use survey::Survey;

/// The gap that agents try to pass at, and within which they touch, as a share of their two radii.
pub const TOUCHING: f32 = 0.1;
/// How far off centre, in the same measure, an oncoming agent is still passed by keeping right.
const KEEP_RIGHT: f32 = 0.1;

/// Does some jobs, on as many threads as it likes, and returns the results in any order.
type Workers = fn(&[Range<usize>], &(dyn Fn(&Range<usize>) -> Survey + Sync)) -> Vec<Survey>;

/// What the crowd makes of a member's step.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    /// The step to take, if it is not the one that was wanted.
    pub step: Option<Vec2>,
    pub verdict: Option<Verdict>,
    pub outlook: Outlook,
}

/// Works out a step for every member, at a time of the game's clock. No step that it changes leads
/// into an obstacle.
pub fn avoid(
    members: &mut [Member],
    world: &dyn Surroundings,
    seconds: f64,
    workers: Workers,
) -> Vec<Outcome> {
    member::rank(members, seconds);
    let (members, rows) = (&*members, pairs::Rows::new(members));
    let surveys = workers(&rows.shares(), &|share| {
        Survey::new(members, &rows, share.clone())
    });
    let Some(Survey {
        views, contacts, ..
    }) = Survey::sum(surveys)
    else {
        return Vec::new();
    };
    let mut strides: Vec<Stride> = members
        .iter()
        .zip(&views)
        .map(|(member, (veer, outlook))| Stride::new(member, *veer, outlook.is_touching))
        .collect();
    resolve(&contacts, members, &mut strides, world);
    let outcome = |(((_, mut outlook), stride), member): (((Vec2, Outlook), Stride), &Member)| {
        let is_wedged = outlook.is_wedged(member, stride.moved);
        Outcome {
            step: (stride.is_changed && !is_wedged).then_some(stride.moved),
            verdict: outlook.verdict(member),
            outlook,
        }
    };
    views
        .into_iter()
        .zip(strides)
        .zip(members)
        .map(outcome)
        .collect()
}
