//! The component that asks for a path.

use std::time::Duration;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;

use super::Asker;
use crate::plugin::grids::{GridId, NavPath, with_path_options};

/// Where a [`PathRequest`] leads.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[type_path = "bevy_navgrid::ecs::request"]
#[reflect(PartialEq)]
pub enum PathTarget {
    /// A point in world space, or on a [`LocalGrid`](crate::LocalGrid) in its own: see [`PathRequest::on_grid`].
    Point(Vec2),
    /// Wherever an entity is.
    Entity(#[entities] Entity),
}

with_path_options! {
    /// Asks for a path from the entity's position, and keeps its [`NavPath`] up to date.
    ///
    /// A new or changed request is solved in the same frame, and so is one whose path an obstacle cuts.
    /// A moved start or target, or a new shortcut, is taken up at the next tick of the repath timer.
    /// Removing the request removes the path.
    #[derive(Component, Clone, Debug, PartialEq, Reflect)]
    #[type_path = "bevy_navgrid::ecs::request"]
    #[reflect(Component, PartialEq)]
    #[require(Transform, NavPath, Asker)]
    #[non_exhaustive]
    pub struct PathRequest {
        /// Where to go.
        #[entities]
        pub target: PathTarget,
        /// The distance to keep from obstacles. `None` means the radius of the circle round the entity's
        /// origin that holds its own shape, or if it has none that of its [`Avoidance`](crate::Avoidance), or 0.
        pub radius: Option<f32>,
        /// The period of the repath timer. `None` means that of
        /// [`PathfindingSettings`](crate::PathfindingSettings).
        pub repath_interval: Option<Duration>,
        /// The grid that a target point is on. `None` means the one that the entity sets out from.
        #[reflect(default)]
        #[entities]
        pub grid: Option<GridId>,
    }
}

impl PathRequest {
    /// Asks for a smoothed path to a point.
    pub fn to(goal: Vec2) -> Self {
        Self::with_default_options(PathTarget::Point(goal), None, None, None)
    }

    /// Asks for a smoothed path to an entity, following it as it moves.
    pub fn to_entity(target: Entity) -> Self {
        Self::with_default_options(PathTarget::Entity(target), None, None, None)
    }

    /// Says which grid the target point is on, and so whose space it is in. A target entity has its own.
    pub fn on_grid(mut self, grid: impl Into<GridId>) -> Self {
        self.grid = Some(grid.into());
        self
    }

    /// Keeps the path this far from every obstacle.
    pub fn with_radius(mut self, radius: f32) -> Self {
        self.radius = Some(radius);
        self
    }

    /// Gives this request a repath timer of its own. Zero means every frame.
    pub fn with_repath_interval(mut self, interval: Duration) -> Self {
        self.repath_interval = Some(interval);
        self
    }
}
