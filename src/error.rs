//! What can go wrong, and the limits that input is checked against.

use std::ops::RangeInclusive;

use bevy::math::{IVec2, Rect};
use bevy::reflect::Reflect;
use thiserror::Error;

/// The most cells a grid may have: 8192 x 8192, or any other shape of that area.
pub const MAX_CELLS: u32 = 1 << 26;
/// The most cells along one side of a grid.
pub const MAX_SIDE: u32 = 1 << 16;
/// The largest agent radius, in cells.
pub const MAX_RADIUS: f32 = 256.;
/// The number of kinds of obstacle.
pub const OBSTACLE_KINDS: u8 = 32;

/// The costs that ground may have. Plain ground costs 1.
pub const COSTS: RangeInclusive<f32> = 0.01..=50_000.;

/// What is wrong with a cost or a kind of terrain.
#[derive(Clone, Copy, Debug, Error, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::error"]
#[non_exhaustive]
pub enum CostError {
    /// The cost is not within [`COSTS`].
    #[error("a cost must be from {min} to {max}, but is {0}", min = COSTS.start(), max = COSTS.end())]
    InvalidCost(f32),
    /// The kind of terrain is 64 or more.
    #[error("a kind of terrain must be from 0 to 63, but is {0}")]
    InvalidKind(u8),
}

/// Why a grid could not be made or edited.
#[derive(Clone, Copy, Debug, Error, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::error"]
#[non_exhaustive]
pub enum GridError {
    /// The bounds have no area, or a corner that is not finite.
    #[error("the bounds {} to {} are empty or not finite", .0.min, .0.max)]
    InvalidBounds(Rect),
    /// The cell size is zero, negative or not finite.
    #[error("the cell size must be positive and finite, but is {0}")]
    InvalidCellSize(f32),
    /// The bounds do not hold the centre of even one cell.
    #[error("the cell size {0} is more than twice the width or height of the bounds")]
    CellTooLarge(f32),
    /// The grid is past [`MAX_CELLS`] or [`MAX_SIDE`].
    #[error(
        "{columns} x {rows} is too many cells: the limit is {MAX_CELLS} in all and {MAX_SIDE} a side"
    )]
    TooManyCells {
        /// The columns that the bounds and cell size ask for.
        columns: u64,
        /// The rows that the bounds and cell size ask for.
        rows: u64,
    },
    /// The bounds are so many cells from the origin that `f32` positions cannot resolve a cell.
    #[error(
        "the bounds are too far from the origin for f32 positions to resolve cells of size {0}"
    )]
    TooFarFromOrigin(f32),
    /// The cell is not in the grid.
    #[error("cell {0} is outside the grid")]
    CellOutside(IVec2),
    /// The cost given for a cell is not valid.
    #[error("cell {0}: {1}")]
    InvalidCost(IVec2, CostError),
}

/// What is wrong with a shape. Except where a variant says otherwise, it is left off the grid.
#[derive(Clone, Copy, Debug, Error, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::error"]
#[non_exhaustive]
pub enum ObstacleError {
    /// The position, rotation or scale is NaN or infinite.
    #[error("its position, rotation or scale is not finite")]
    InvalidPose,
    /// The scale is zero on x or y.
    #[error("its scale is zero on one axis")]
    ZeroScale,
    /// A dimension of the shape is NaN or infinite.
    #[error("its shape has a dimension that is not finite")]
    InvalidShape,
    /// The shape is a custom parry shape.
    #[error("custom shapes are not supported")]
    UnsupportedShape,
    /// The shape reaches more than 10¹² cells from the grid.
    #[error("it reaches more than 1e12 cells from the grid")]
    TooLarge,
    /// The shape is over 10,000 times the size of the grid. It still blocks what it covers.
    #[error("it is over 10,000 times the size of the grid, and blocks all that it covers")]
    Oversized,
    /// The shape's [`CostArea`](crate::CostArea) is not valid.
    #[error("{0}")]
    InvalidCost(CostError),
    /// The id belongs to an obstacle that has been removed.
    #[error("there is no such obstacle")]
    Unknown,
    /// Its [`ObstacleKind`](crate::ObstacleKind) is 32 or more. It still blocks, and for every agent.
    #[error("a kind of obstacle must be from 0 to 31, but is {0}")]
    InvalidKind(u8),
    /// The outline of a polygon crosses itself, so that it has no clear inside.
    #[error("its outline crosses itself")]
    SelfCrossing,
    /// Its [`OnGrid`](crate::OnGrid) names an entity that has no [`LocalGrid`](crate::LocalGrid).
    #[error("its OnGrid does not name a LocalGrid")]
    GridMissing,
}
