#![doc = include_str!("../README.md")]

mod error;
mod geometry;
mod map;
mod movement;
mod path;
mod plugin;
mod route;
mod search;

pub use error::{COSTS, MAX_CELLS, MAX_RADIUS, MAX_SIDE};
#[doc(inline)]
pub use prelude::*;

/// Everything that a game needs: `use bevy_navgrid::prelude::*`.
pub mod prelude {
    pub use crate::error::{CostError, GridError, ObstacleError, PathError};
    pub use crate::geometry::bresenham;
    pub use crate::map::terrain::{CostArea, Terrain, TerrainRules};
    pub use crate::path::{NavPath, PartialReason, PathOptions, PathStatus};
    #[cfg(feature = "gizmos")]
    pub use crate::plugin::PathGizmos;
    pub use crate::plugin::grid::{DistanceField, NavGrid, ObstacleId};
    pub use crate::plugin::{
        Arrived, Avoidance, Chase, FollowerState, FollowerStatus, PathFollower, Stuck, Waypoints,
    };
    pub use crate::plugin::{
        Obstacle, ObstacleWarning, PathRequest, PathStatusChanged, PathTarget, PathfindingPlugin,
        PathfindingSettings, PathfindingStats, PathfindingSystems,
    };
    pub use crate::search::{CellPath, Neighbors};
}

/// Compiles the code in the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/costs.md")]
#[doc = include_str!("../docs/movement.md")]
#[doc = include_str!("../docs/obstacles.md")]
#[doc = include_str!("../docs/queries.md")]
#[doc = include_str!("../docs/requests.md")]
#[doc = include_str!("../docs/troubleshooting.md")]
struct Manual;
