//! Hub labels: the cheapest way between any two corners, with no search.
//!
//! Each corner has a label, which lists some *hubs* with the cost to each. Any two labels share a hub
//! that is on a cheapest way between their corners. Every corner is a hub, and has a rank: the first
//! are those that most ways pass. A label has a hub only if no earlier one is on the way to it.

mod gazetteer;
mod labelling;
mod labels;
mod query;
mod ramps;
mod ranking;
mod repair;

pub use gazetteer::Gazetteer;
pub use query::{HubBearing, HubMark};
pub use ramps::turn;

use labels::{Labels, Signpost};
use ramps::Ramps;

pub struct Hubs {
    labels: Labels,
    /// The corner of each rank.
    ranked: Vec<u16>,
    /// The most signposts that there may be.
    room: usize,
    ramps: Ramps,
}

impl Hubs {
    pub const MOST_CORNERS: usize = u16::MAX as usize;
}
