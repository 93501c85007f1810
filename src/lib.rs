#![doc = include_str!("../README.md")]

mod bits;
mod crowd;
mod ecs;
mod error;
mod geometry;
mod grid;
mod layer;
mod layout;
mod line;
mod path;
mod route;
mod scene;
mod search;
mod steering;
mod terrain;

pub use error::{COSTS, MAX_CELLS, MAX_RADIUS, MAX_SIDE};
#[doc(inline)]
pub use prelude::*;

/// Everything that a game needs: `use bevy_navgrid::prelude::*`.
pub mod prelude {
    #[cfg(feature = "gizmos")]
    pub use crate::ecs::PathGizmos;
    pub use crate::ecs::{
        Arrived, Avoidance, Chase, FollowerState, FollowerStatus, PathFollower, Stuck, Waypoints,
    };
    pub use crate::ecs::{
        Obstacle, ObstacleWarning, PathRequest, PathStatusChanged, PathTarget, PathfindingPlugin,
        PathfindingSettings, PathfindingStats, PathfindingSystems,
    };
    pub use crate::error::{CostError, GridError, ObstacleError, PathError};
    pub use crate::grid::{DistanceField, NavGrid, ObstacleId};
    pub use crate::line::bresenham;
    pub use crate::path::{NavPath, PartialReason, PathOptions, PathStatus};
    pub use crate::search::{CellPath, Neighbors};
    pub use crate::terrain::{CostArea, Terrain, TerrainRules};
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
