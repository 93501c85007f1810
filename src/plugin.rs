//! The components and systems that move data between the world and the [`NavGrid`](crate::NavGrid).

mod cuts;
mod follow;
#[cfg(feature = "gizmos")]
mod gizmos;
pub mod grid;
mod group;
mod obstacle;
mod parallel;
mod poses;
mod request;
mod solve;
mod stats;

pub use follow::{
    Arrived, Avoidance, Chase, FollowerState, FollowerStatus, PathFollower, Stuck, Waypoints,
};
#[cfg(feature = "gizmos")]
pub use gizmos::PathGizmos;
pub use group::{PathfindingPlugin, PathfindingSettings, PathfindingSystems};
pub use obstacle::{Obstacle, ObstacleWarning};
pub use request::{PathRequest, PathStatusChanged, PathTarget};
pub use stats::PathfindingStats;
