//! A path as a game gets it.

use std::fmt;

use bevy::prelude::*;

use super::PathError;
use crate::geometry::length;
use crate::route::{PartialReason, Path};

/// How far a [`NavPath`] gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::path"]
#[reflect(Default, PartialEq)]
pub enum PathStatus {
    /// The request is waiting its turn. If an obstacle has cut an earlier path, the points hold the
    /// part of it that is still clear.
    #[default]
    Pending,
    /// The path ends at the goal, or within the range that was asked for.
    Complete,
    /// The path ends at the reachable cell centre that is closest to the goal.
    Partial(PartialReason),
    /// There is no path, and no points.
    Failed(PathError),
}

impl fmt::Display for PathStatus {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Pending => "pending",
            Self::Complete => "complete",
            Self::Partial(PartialReason::GoalBlocked) => "partial: the goal is blocked",
            Self::Partial(PartialReason::SealedOff) => "partial: the goal is sealed off",
            Self::Partial(PartialReason::GoalOutside) => "partial: the goal is outside the grid",
            Self::Partial(PartialReason::Crowded) => "partial: other agents are in the way",
            Self::Failed(error) => return write!(f, "failed: {error}"),
        })
    }
}

/// A path and its status: the answer to a [`PathRequest`](crate::PathRequest) or a
/// [`Chase`](crate::Chase), which bring this component in, or to [`NavGrid::find_path`](crate::NavGrid::find_path).
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::path"]
#[reflect(Component, Default, PartialEq)]
pub struct NavPath {
    pub(crate) status: PathStatus,
    pub(crate) points: Vec<Vec2>,
    pub(crate) grid_points: Vec<Vec2>,
    pub(crate) cost: f32,
    /// Whether the first segment leads from a bad start to free ground.
    pub(crate) steps_out: bool,
}

impl NavPath {
    pub(crate) fn solved(path: Path) -> Self {
        Self {
            status: (path.shortfall).map_or(PathStatus::Complete, PathStatus::Partial),
            steps_out: path.escapes(),
            points: path.points,
            grid_points: path.grid_points,
            cost: path.cost,
        }
    }

    pub(crate) fn failed(error: PathError) -> Self {
        Self {
            status: PathStatus::Failed(error),
            ..default()
        }
    }

    /// Whether the path reaches its goal, and if not, why.
    pub fn status(&self) -> PathStatus {
        self.status
    }

    /// The waypoints in world space: the exact start first and, when the path is complete and has
    /// no range, the exact goal last. A complete or partial path has at least two.
    pub fn points(&self) -> &[Vec2] {
        &self.points
    }

    /// The waypoints before smoothing: the start, the cell centres at which the grid path turns, and
    /// the end. A smoothed path that took no search, because its goal is in plain sight or an earlier
    /// route still serves, has the same waypoints as [`points`](Self::points).
    pub fn grid_points(&self) -> &[Vec2] {
        &self.grid_points
    }

    /// The length with each stretch multiplied by the cost of its ground, as it was when the path was
    /// last solved. Stepping out from a bad start counts as plain ground.
    pub fn cost(&self) -> f32 {
        self.cost
    }

    /// The length of [`points`](Self::points), in world units.
    pub fn length(&self) -> f32 {
        length(&self.points) as f32
    }
}
