//! The components, resources and systems. They only move data between the world and the stages
//! before this one, which know no entity, system or physics crate.

pub mod avoidance;
mod clock;
#[cfg(feature = "gizmos")]
pub mod debug;
pub mod following;
pub mod grids;
pub mod group;
mod hierarchy;
pub mod links;
pub mod obstacles;
mod parallel;
pub mod physics;
mod reports;
pub mod requests;
mod seldom;
mod triggers;
