//! Moves agents: each along its own course, and all of them past each other.

mod course;
pub mod crowd;
mod stall;
mod surroundings;
mod walker;
mod walls;

pub use course::{Aim, Course};
pub use surroundings::Surroundings;
pub use walker::{Gait, Walker};
pub use walls::{Wall, slide};
