//! The steps that the members of a crowd take, as far as their contacts and the walls allow.

use std::ops::Range;

use bevy::math::Vec2;

use super::Member;
use super::contact::Contact;
use crate::movement::{Surroundings, Wall, slide};

/// The most parts that a long step is cut into.
const MAX_PARTS: f32 = 4.;
/// The most times that overlaps are pushed apart in each part, and that steps are then cut short.
const PUSHES: u32 = 4;
const BRAKINGS: u32 = 64;
/// The share of its last step that one who touches others keeps. It is less for long steps.
const MOMENTUM: f32 = 0.94;

/// A member's step while it is worked out.
#[derive(Clone, Default)]
pub struct Stride {
    pub wanted: Vec2,
    /// The part of the step that is being added, and the sum so far.
    pub part: Vec2,
    pub moved: Vec2,
    pub is_changed: bool,
    /// Whether it has been pushed since it was last confined.
    is_pushed: bool,
    walls: Option<Range<usize>>,
}

pub fn resolve(
    contacts: &[Contact],
    members: &[Member],
    strides: &mut [Stride],
    world: &dyn Surroundings,
) {
    let parts = contacts.iter().map(|contact| contact.parts(strides));
    let parts = parts.fold(1., f32::max).min(MAX_PARTS).ceil();
    let mut walls = Vec::new();
    // Most touch nobody, and most of the rest are clear of each other after a pass or two.
    let mut pushed: Vec<usize> = Vec::new();
    let mut confine = |strides: &mut [Stride], pushed: &mut Vec<usize>, share: f32| {
        for index in pushed.drain(..) {
            if std::mem::take(&mut strides[index].is_pushed) {
                strides[index].confine(&members[index], share, world, &mut walls);
            }
        }
    };
    for done in 1..=parts as u32 {
        for stride in &mut *strides {
            stride.part = stride.wanted / parts;
        }
        // Sliding off one neighbour may lead into another, so each is heard twice.
        for contact in contacts.iter().chain(contacts) {
            contact.give_way(strides, members, parts);
        }
        for (index, stride) in strides.iter_mut().enumerate() {
            (stride.moved, stride.is_pushed) = (stride.moved + stride.part, true);
            pushed.extend(stride.is_changed.then_some(index));
        }
        for _ in 0..PUSHES {
            pushed.extend(
                contacts
                    .iter()
                    .filter(|it| it.push_apart(strides))
                    .flat_map(Contact::ends),
            );
            if pushed.is_empty() {
                break;
            }
            confine(strides, &mut pushed, done as f32 / parts);
        }
    }
    for pass in 0..BRAKINGS {
        // Sliding is tried first. Standing still crushes nobody, so that ends it.
        let kept = (2. - pass as f32 / 10.).clamp(0., 1.);
        let brakings = contacts
            .iter()
            .filter(|it| it.brake(strides, members, kept));
        pushed.extend(brakings.flat_map(Contact::ends));
        if pushed.is_empty() {
            break;
        }
        confine(strides, &mut pushed, 1.);
    }
}

impl Stride {
    pub fn new(member: &Member, veer: Vec2, is_touching: bool) -> Self {
        let is_changed = member.is_walking() && (veer != Vec2::ZERO || is_touching);
        if !is_changed {
            return Self {
                wanted: member.step,
                ..Self::default()
            };
        }
        // Both fade near the end, or they could keep the agent circling its goal.
        let (length, far) = (
            member.step.length(),
            (member.remaining / member.radius).min(1.),
        );
        let mut wanted = member.step + veer.clamp_length_max(length * far);
        if is_touching {
            let kept = far * (MOMENTUM - member.max_step / member.radius / 10.).max(0.);
            // Aiming at more than its speed brings it back up to that after each bump.
            wanted = (wanted * (1. + 2. * far)).lerp(member.last_step, kept);
        }
        Self {
            wanted: wanted.clamp_length_max(length),
            is_changed,
            ..Self::default()
        }
    }

    pub fn push(&mut self, shift: Vec2) {
        self.moved += shift;
        self.is_changed |= shift != Vec2::ZERO;
        self.is_pushed = true;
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
                if member.room <= member.max_step {
                    world.walls_near(member.position, &member.clearance, member.max_step, walls);
                }
                let leash = member.leash.filter(|_| !member.outlook.is_passed);
                walls.extend(leash.into_iter().flat_map(Wall::curved));
                first..walls.len()
            });
            let step = self.moved.clamp_length_max(member.max_step * share);
            self.moved = slide(step, &walls[own.clone()]);
        }
    }
}
