//! The components and systems that move data between the world and the [`NavGrid`](crate::NavGrid).

mod cuts;
#[cfg(feature = "gizmos")]
mod gizmos;
mod obstacle;
mod plugin;
mod poses;
mod request;
mod solve;
mod stats;

#[cfg(feature = "gizmos")]
pub use gizmos::PathGizmos;
pub use obstacle::{Colliders, Obstacle, ObstacleWarning};
pub use plugin::{PathfindingPlugin, PathfindingSettings, PathfindingSystems};
pub use request::{PathRequest, PathStatusChanged, PathTarget};
pub use stats::PathfindingStats;
