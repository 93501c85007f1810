//! Links, and the routes that take them across any number of maps.
//!
//! The maps' own searches know nothing of links. A [`Router`] picks the links to take, with the walks
//! between them as the edges of a small graph, and has each walk planned as a path of its own.

mod chart;
mod closure;
mod column;
mod directory;
mod dock;
mod itinerary;
mod journey;
mod network;
mod picker;
mod queries;
mod router;
mod ways;

use bevy::math::Vec2;

pub use itinerary::Flooding;
pub use journey::Before;
pub use network::{Network, Openings, Realm};
pub use router::Router;

use crate::map::{Ground, Serial};

/// Names a map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Floor(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LinkKey {
    /// By a number of the caller's.
    Named(u64),
    Added(Serial),
}

/// Its figures are zero or more, and its ends are finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub key: LinkKey,
    /// Each is in its own map's units.
    pub ends: [(Floor, Vec2); 2],
    pub cost: f32,
    /// What the cost is multiplied by, and whom it keeps out.
    pub ground: Option<Ground>,
    /// The greatest radius that may take it.
    pub widest: f32,
    pub is_two_way: bool,
    /// Whether it is the game that takes an agent across.
    pub is_manual: bool,
}

impl Link {
    /// Whether it still leads one way between ends that are within `leeway` of some.
    pub fn leads(&self, ends: [(Floor, Vec2); 2], is_reversed: bool, leeway: f32) -> bool {
        (self.is_two_way || !is_reversed)
            && self
                .ends
                .iter()
                .zip(ends)
                .all(|(own, end)| own.0 == end.0 && own.1.distance(end.1) <= leeway)
    }
}

/// A link as one agent takes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Passage {
    pub link: Link,
    pub is_reversed: bool,
    /// Where the agent stands before and after.
    pub ends: [(Floor, Vec2); 2],
}

impl Passage {
    fn reversed(mut self) -> Self {
        self.ends.reverse();
        Self {
            is_reversed: !self.is_reversed,
            ..self
        }
    }
}
