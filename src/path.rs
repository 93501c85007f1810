//! What a path is asked with, and what comes back.

use std::fmt;

use bevy::prelude::*;

use crate::error::PathError;
use crate::map::terrain::TerrainRules;
use crate::search::Neighbors;

/// The agent that a direct call on [`NavGrid`](crate::NavGrid) is about. A plain `f32` converts
/// into the default options with that radius.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::path"]
#[reflect(Default, PartialEq)]
pub struct PathOptions {
    /// The distance to keep from obstacles, in world units. Default 0.
    pub radius: f32,
    /// The steps that the grid search takes. Default eight.
    pub neighbors: Neighbors,
    /// Whether to pull the path taut round the obstacles. Default true.
    pub smooth: bool,
    /// How near to the goal is near enough. Default `None`: the goal itself.
    pub range: Option<f32>,
    /// The kinds of terrain that cost this agent something else, or that it may not enter.
    pub terrain: TerrainRules,
}

impl Default for PathOptions {
    fn default() -> Self {
        Self::from(0.)
    }
}

impl From<f32> for PathOptions {
    fn from(radius: f32) -> Self {
        Self {
            radius,
            neighbors: Neighbors::Eight,
            smooth: true,
            range: None,
            terrain: default(),
        }
    }
}

impl From<&Self> for PathOptions {
    fn from(options: &Self) -> Self {
        options.clone()
    }
}

/// Why a path ends short of its goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_navgrid::path"]
#[non_exhaustive]
pub enum PartialReason {
    /// The agent would overlap an obstacle at the goal.
    GoalBlocked,
    /// The agent fits at the goal, but no way there is wide enough.
    SealedOff,
    /// The goal is outside the grid's bounds.
    GoalOutside,
    /// Other agents are in the way. Only [`Arrived`](crate::Arrived) gives this reason.
    Crowded,
}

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

/// A path and its status: the answer to a [`PathRequest`](crate::PathRequest), which brings this
/// component in, or to [`NavGrid::find_path`](crate::NavGrid::find_path).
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
        let segments = self.points.windows(2);
        segments
            .map(|segment| segment[0].as_dvec2().distance(segment[1].as_dvec2()))
            .fold(0., |sum, segment| sum + segment) as f32
    }
}
