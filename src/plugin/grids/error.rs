//! Why a question has no answer.

use bevy::prelude::*;
use thiserror::Error;

use crate::error::{CostError, GridError, MAX_RADIUS, ObstacleError};
use crate::map::ProfileError;
use crate::route::NoWay;

/// Why there is no path at all.
#[derive(Clone, Copy, Debug, Error, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::error"]
#[non_exhaustive]
pub enum PathError {
    /// The grid has not seen the obstacles yet. It is first built in `PostStartup`.
    #[error("the grid has not been built from the colliders yet")]
    NotBuilt,
    /// The plugin was given settings that make no grid.
    #[error("there is no grid: {0}")]
    InvalidGrid(GridError),
    /// The start is NaN or infinite.
    #[error("the start {0} is not finite")]
    InvalidStart(Vec2),
    /// The goal is NaN or infinite.
    #[error("the goal {0} is not finite")]
    InvalidGoal(Vec2),
    /// The radius is negative, NaN or past [`MAX_RADIUS`].
    #[error("the radius must be from 0 to {MAX_RADIUS} cells, but is {0} world units")]
    InvalidRadius(f32),
    /// The range is negative or NaN.
    #[error("the range must be zero or more, but is {0}")]
    InvalidRange(f32),
    /// One of the terrain rules is not valid.
    #[error("in the terrain rules, {0}")]
    InvalidRule(CostError),
    /// A limit on cost is negative or NaN.
    #[error("the limit on cost must be zero or more, but is {0}")]
    InvalidLimit(f32),
    /// The shape that a question is about is faulty.
    #[error("the collider is faulty: {0}")]
    InvalidCollider(ObstacleError),
    /// The target entity is despawned or disabled, or has no transform.
    #[error("the target {0} does not exist, is disabled or has no transform")]
    TargetMissing(Entity),
    /// The start is in or against an obstacle, or outside, with no way to free ground.
    #[error("no free ground can be reached from the start without crossing a wall")]
    StartEnclosed,
    /// A cell given to a cell query is outside the grid.
    #[error("cell {0} is outside the grid")]
    CellOutside(IVec2),
    /// A cell given to a cell query is blocked for the agent.
    #[error("cell {0} is blocked")]
    CellBlocked(IVec2),
    /// No chain of free cells joins the start to the goal.
    #[error("the goal cannot be reached from the start")]
    Unreachable,
    /// A kind of obstacle that is to be ignored is 32 or more.
    #[error("a kind of obstacle must be from 0 to 31, but is {0}")]
    InvalidKind(u8),
    /// The ancestors of the agent or the target form a loop, or there are over 4,000 of them.
    #[error("the `ChildOf` chain above {0} is a loop")]
    ParentLoop(Entity),
    /// The start or the goal is on the grid of an entity that is despawned or disabled, or has no [`LocalGrid`](crate::LocalGrid).
    #[error("{0} does not exist, is disabled or has no LocalGrid")]
    GridMissing(Entity),
}

impl PathError {
    pub(crate) fn of_profile(error: ProfileError) -> Self {
        match error {
            ProfileError::Radius(radius) => Self::InvalidRadius(radius),
            ProfileError::Kind(kind) => Self::InvalidKind(kind),
            ProfileError::Rule(error) => Self::InvalidRule(error),
        }
    }

    pub(crate) fn of_no_way(error: NoWay) -> Self {
        match error {
            NoWay::Enclosed => Self::StartEnclosed,
            NoWay::Unreachable => Self::Unreachable,
        }
    }
}
