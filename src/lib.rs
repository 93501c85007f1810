#![doc = include_str!("../README.md")]

// The stages. Each imports only from those before it.
mod error;

mod geometry;

mod map;

mod search;

mod route;

mod planning;

mod movement;

mod plugin;

pub use error::{COSTS, MAX_CELLS, MAX_RADIUS, MAX_SIDE};
pub use plugin::physics::AsShape;
#[doc(inline)]
pub use prelude::*;

/// Everything that a game needs: `use bevy_navgrid::prelude::*`.
pub mod prelude {
    pub use crate::error::{CostError, GridError, ObstacleError};
    pub use crate::geometry::bresenham;
    pub use crate::map::{Neighbors, Terrain, TerrainRules};
    pub use crate::plugin::avoidance::Avoidance;
    #[cfg(feature = "gizmos")]
    pub use crate::plugin::debug::{PathGizmos, PathGizmosPlugin};
    pub use crate::plugin::following::{
        Arrived, Crossing, FollowField, FollowerState, FollowerStatus, GroupCommands, LinkEntered,
        LinkExited, OutsideVelocity, PathFollower, PathFollowerPlugin, Stuck, Waypoints,
    };
    pub use crate::plugin::grids::{
        CostArea, DistanceField, GridAnchor, GridId, GridPlane, GridPoint, GridScrolled, LocalGrid,
        NavGrid, NavGrids, NavPath, ObstacleId, ObstacleKind, OnGrid, PathError, PathLeg, PathLink,
        PathOptions, PathStatus, PathfindingStats,
    };
    pub use crate::plugin::group::{PathfindingPlugin, PathfindingSystems};
    pub use crate::plugin::links::{LinkEnd, LinkError, LinkId, LinkWarning, NavLink};
    pub use crate::plugin::obstacles::{NavObstaclePlugin, Obstacle, ObstacleWarning};
    pub use crate::plugin::physics::NavShape;
    pub use crate::plugin::requests::{
        Chase, PathRequest, PathRequestPlugin, PathStatusChanged, PathTarget, PathfindingSettings,
    };
    pub use crate::route::PartialReason;
    pub use crate::search::CellPath;
}

/// Compiles the code in the manual.
#[cfg(all(doctest, feature = "rapier", feature = "gizmos"))]
#[doc = include_str!("../docs/costs.md")]
#[doc = include_str!("../docs/grids.md")]
#[doc = include_str!("../docs/links.md")]
#[doc = include_str!("../docs/movement.md")]
#[doc = include_str!("../docs/obstacles.md")]
#[doc = include_str!("../docs/queries.md")]
#[doc = include_str!("../docs/requests.md")]
#[doc = include_str!("../docs/troubleshooting.md")]
struct Manual;

#[cfg(all(doctest, feature = "avian"))]
#[doc = include_str!("../docs/physics.md")]
struct AvianManual;
