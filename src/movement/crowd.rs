//! Local avoidance: changes the steps of agents so that they pass each other.
//!
//! 1. Agents on a collision course veer apart.
//! 2. Of two that meet, one gives way. It slides along the other and never pushes it, so a queue
//!    builds up no pressure, and the stream with the right of way can shoulder through a jam.
//! 3. What overlap remains is pushed apart, within each agent's speed and the walls round it.
//! 4. One that can't move those ahead asks for a path round them. If it gets no further it stands,
//!    until there is room.
//!
//! This does not use `dodgy_2d`. That crate parts agents on the same spot with a thread-local random
//! number, so runs would not repeat, and its `getrandom` needs extra setup on the web. Its method,
//! ORCA, also has no right of way to clear a doorway with.

mod contact;
mod member;
mod outlook;
mod pairs;
mod survey;

use std::ops::Range;

use bevy::math::Vec2;

pub use member::{Detour, MOMENT, Manners, Member, Stance};
pub use outlook::{Outlook, standers};

use super::{Surroundings, Verdict, Wall, slide};
use contact::Contact;
use survey::Survey;

/// The gap that agents try to pass at, and within which they touch, as a share of their two radii.
pub const TOUCHING: f32 = 0.1;
/// The most parts that a long step is cut into.
const MAX_PARTS: f32 = 4.;
/// The most times that overlaps are pushed apart in each part.
const PASSES: u32 = 8;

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

/// A member's step while it is worked out.
#[derive(Clone, Default)]
struct Stride {
    wanted: Vec2,
    /// The part of the step that is being added, and the sum so far.
    part: Vec2,
    moved: Vec2,
    is_changed: bool,
    /// Whether it has been pushed since it was last confined.
    is_pushed: bool,
    walls: Option<Range<usize>>,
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
        .zip(views.iter().map(|it| it.0))
        .map(Stride::new)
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

/// Takes the wanted steps, a part at a time, as far as the contacts and the walls allow.
fn resolve(
    contacts: &[Contact],
    members: &[Member],
    strides: &mut [Stride],
    world: &dyn Surroundings,
) {
    let parts = contacts.iter().map(|contact| contact.parts(strides));
    let parts = parts.fold(1., f32::max).min(MAX_PARTS).ceil();
    let mut walls = Vec::new();
    for done in 1..=parts as u32 {
        for stride in &mut *strides {
            stride.part = stride.wanted / parts;
        }
        // Sliding off one neighbour may lead into another, so each is heard twice.
        for contact in contacts.iter().chain(contacts) {
            contact.give_way(strides, members, parts);
        }
        for stride in &mut *strides {
            stride.moved += stride.part;
        }
        for pass in 0..PASSES {
            let overlaps = contacts
                .iter()
                .filter(|contact| contact.push_apart(strides));
            if overlaps.count() == 0 && pass > 0 {
                break;
            }
            for (stride, member) in strides.iter_mut().zip(members) {
                // Most are clear of the others after the first pass.
                if std::mem::take(&mut stride.is_pushed) || pass == 0 {
                    stride.confine(member, done as f32 / parts, world, &mut walls);
                }
            }
        }
    }
}

impl Stride {
    fn new((member, veer): (&Member, Vec2)) -> Self {
        let is_changed = member.is_walking() && veer != Vec2::ZERO;
        let length = member.step.length();
        // The veer fades near the end, or it could keep the agent circling its goal.
        let most = length * (member.remaining / member.radius).min(1.);
        let wanted = match is_changed {
            true => (member.step + veer.clamp_length_max(most)).clamp_length_max(length),
            false => member.step,
        };
        Self {
            wanted,
            is_changed,
            ..Self::default()
        }
    }

    /// Holds a changed step to a share of the member's speed, and out of the obstacles.
    fn confine(
        &mut self,
        member: &Member,
        share: f32,
        world: &dyn Surroundings,
        walls: &mut Vec<Wall>,
    ) {
        if self.is_changed {
            let own = self.walls.get_or_insert_with(|| {
                let first = walls.len();
                world.walls_near(member.position, &member.clearance, member.max_step, walls);
                walls.extend(
                    member
                        .leash
                        .filter(|_| !member.outlook.is_passed)
                        .into_iter()
                        .flat_map(Wall::curved),
                );
                first..walls.len()
            });
            let step = self.moved.clamp_length_max(member.max_step * share);
            self.moved = slide(step, &walls[own.clone()]);
        }
    }
}
