//! What a game sees of a follower on a link, and how it takes over.

use bevy::prelude::*;

use crate::movement::crossing::Traverse;
use crate::plugin::grids::PathLink;

/// On a [`PathFollower`](crate::PathFollower) while it is on a [`NavLink`](crate::NavLink).
///
/// At a [`manual`](crate::NavLink::manual) link the follower stops moving its entity, and leaves that to the game
/// until one of the three orders here is given. Removing the component is the same as [`finish`](Self::finish).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn wait_for_doors(mut crossings: Query<&mut Crossing>) {
///     for mut crossing in &mut crossings {
///         if crossing.link().manual && crossing.elapsed_secs() > 1.5 {
///             crossing.proceed();
///         }
///     }
/// }
/// ```
#[derive(Component, Clone, Debug)]
#[component(storage = "SparseSet")]
pub struct Crossing {
    pub(super) link: PathLink,
    pub(super) stage: Stage,
    pub(super) progress: f32,
    pub(super) elapsed: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// In the queue, short of the entry.
    Nearing,
    /// At the entry, until the link has room.
    Queuing,
    /// In the game's hands.
    Handed,
    Going,
    /// To be put on the far end.
    Finishing,
    Landed,
    Cancelled,
}

impl Crossing {
    /// The link, in the direction that it is being taken.
    pub fn link(&self) -> &PathLink {
        &self.link
    }

    /// How far across the follower has taken its entity, from 0 to 1.
    pub fn progress(&self) -> f32 {
        self.progress
    }

    /// The seconds since it entered the link, not counting those for which it was paused.
    pub fn elapsed_secs(&self) -> f32 {
        self.elapsed
    }

    /// Has the follower cross by itself, from where it now is: the door is open.
    pub fn proceed(&mut self) {
        if self.stage == Stage::Handed {
            self.stage = Stage::Going;
        }
    }

    /// Puts the entity on the far end, from where it walks on: the jump is over.
    pub fn finish(&mut self) {
        self.stage = Stage::Finishing;
    }

    /// Leaves the entity where it is, on the grid that it came from. It takes the link again if that is still its
    /// best way, so close the link or change its request.
    pub fn cancel(&mut self) {
        self.stage = Stage::Cancelled;
    }
}

/// Triggered on a [`PathFollower`](crate::PathFollower) as it sets out across a link, and has a [`Crossing`].
#[derive(EntityEvent, Clone, Copy, Debug, Reflect)]
#[type_path = "bevy_navgrid"]
#[non_exhaustive]
pub struct LinkEntered {
    /// The follower.
    pub entity: Entity,
    /// The link.
    pub link: PathLink,
}

/// Triggered on a [`PathFollower`](crate::PathFollower) when it is off a link, and on the grid that it has come to.
#[derive(EntityEvent, Clone, Copy, Debug, Reflect)]
#[type_path = "bevy_navgrid"]
#[non_exhaustive]
pub struct LinkExited {
    /// The follower.
    pub entity: Entity,
    /// The link.
    pub link: PathLink,
    /// False if the crossing was cancelled, the entity was moved away or lost its follower, or one of the grids has gone.
    pub has_crossed: bool,
}

/// The follower's own record of a link that it waits at or is on.
#[derive(Clone, Debug)]
pub struct Transit {
    pub link: PathLink,
    pub stage: Stage,
    pub traverse: Traverse,
    /// Where it set out from, on the grid of the entry.
    pub start: Vec2,
    /// Its height as it entered, and how far it has gone up since.
    pub height: Option<f32>,
    pub rise: f32,
    /// Whether the game has been told.
    pub is_announced: bool,
}

impl Transit {
    /// `radius` is 0 for one that avoids nobody.
    pub fn new(link: PathLink, radius: f32) -> Self {
        let span =
            (link.from.grid == link.to.grid).then(|| link.from.point.distance(link.to.point));
        Self {
            link,
            stage: Stage::Nearing,
            traverse: Traverse::new(radius, link.cost, span, link.manual),
            start: link.from.point,
            height: None,
            rise: 0.,

            is_announced: false,
        }
    }

    /// Whether it takes up room on the grid of the entry.
    pub fn is_in_the_way(&self) -> bool {
        self.traverse.is_at_entry() || self.stage == Stage::Handed
    }

    pub fn has_entered(&self) -> bool {
        !matches!(self.stage, Stage::Nearing | Stage::Queuing)
    }
}
