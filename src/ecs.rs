//! The components and systems that move data between the world and the [`NavGrid`](crate::NavGrid).

mod cuts;
mod follow;
#[cfg(feature = "gizmos")]
mod gizmos;
mod obstacle;
mod parallel;
mod plugin;
mod poses;
mod request;
mod solve;
mod stats;

pub use follow::{
    Arrived, Avoidance, Chase, FollowerState, FollowerStatus, PathFollower, Stuck, Waypoints,
};
#[cfg(feature = "gizmos")]
pub use gizmos::PathGizmos;
pub use obstacle::{Obstacle, ObstacleWarning};
pub use plugin::{PathfindingPlugin, PathfindingSettings, PathfindingSystems};
pub use request::{PathRequest, PathStatusChanged, PathTarget};
pub use stats::PathfindingStats;
