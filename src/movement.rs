//! Moves agents: each along its own course, and all of them past each other.

mod course;
pub mod crossing;
pub mod crowd;
mod elbow_room;
pub mod formation;
mod gait;
mod halving;
mod pursuit;
mod stall;
mod surroundings;
mod walker;
mod walls;

pub use course::{Aim, Course};
pub use gait::Gait;
pub use pursuit::Quarry;
pub use surroundings::Surroundings;
pub use walker::{State, Verdict, Walker};
pub use walls::{Wall, slide};
