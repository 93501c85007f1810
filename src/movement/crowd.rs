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
use contact::Contact;
use stride::{Stride, resolve};
use survey::{Survey, View};

/// The gap that agents try to pass at, and within which they touch, as a share of their two radii.
pub const TOUCHING: f32 = 0.1;
/// How far off centre, in the same measure, an oncoming agent is still passed by keeping right.
const KEEP_RIGHT: f32 = 0.1;

/// Does some jobs, on as many threads as it likes, and returns the results in order.
type Workers = fn(&[Range<usize>], &(dyn Fn(&Range<usize>) -> Survey + Sync)) -> Vec<Survey>;

/// What the crowd makes of a member's step.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    /// The step to take, if it is not the one that was wanted.
    pub step: Option<Vec2>,
    pub verdict: Option<Verdict>,
    pub outlook: Outlook,
}

/// Memory that is kept from step to step.
#[derive(Default)]
pub struct Workspace {
    views: Vec<View>,
    contacts: Vec<Contact>,
    strides: Vec<Stride>,
}

/// Works out a step for every member, at a time of the game's clock. No step that it changes leads
/// into an obstacle.
pub fn avoid<'a>(
    members: &'a mut [Member],
    Workspace {
        views,
        contacts,
        strides,
    }: &'a mut Workspace,
    world: &dyn Surroundings,
    seconds: f64,
    workers: Workers,
) -> impl Iterator<Item = (&'a Member, Outcome)> + use<'a> {
    member::rank(members, seconds);
    let (members, rows) = (&*members, pairs::Rows::new(members));
    let surveys = workers(&rows.shares(), &|share| {
        Survey::new(members, &rows, share.clone())
    });
    views.clear();
    views.resize(members.len(), View::default());
    contacts.clear();

    for survey in surveys {
        survey.add_to(views, contacts);
    }
    let stride = |(member, (veer, outlook)): (&Member, &View)| {
        Stride::new(member, *veer, outlook.is_touching)
    };
    strides.clear();
    strides.extend(members.iter().zip(&*views).map(stride));
    resolve(contacts, members, strides, world);
    let (views, strides) = (&*views, &*strides);
    let outcome = move |(index, member): (usize, &'a Member)| {
        let (mut outlook, stride) = (views[index].1, &strides[index]);
        let is_wedged = outlook.is_wedged(member, stride.moved);
        let step = (stride.is_changed && !is_wedged).then_some(stride.moved);
        let verdict = outlook.verdict(member);
        (
            member,
            Outcome {
                step,
                verdict,
                outlook,
            },
        )
    };
    members.iter().enumerate().map(outcome)
}
