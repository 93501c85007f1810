//! The component that asks for a path from cell to cell, after an entity.

use bevy::prelude::*;

use super::{Asker, PathRequest};
use crate::map::TerrainRules;
use crate::plugin::grids::{NavPath, ObstacleKind};

/// A line-of-sight chase for tile games. It asks for a path in place of a [`PathRequest`], which
/// would override it, and shares that one's queue, budget and events.
///
/// It keeps a [`NavPath`] with a waypoint at the centre of every cell on the way. That is the
/// [`bresenham`](crate::bresenham) line to the target's cell while the line is open, and the
/// cheapest path on the grid while it is not. When the target changes cell, the pursuer finishes
/// its step and takes a new line. A diagonal step needs both of the cells beside it to be free.
#[derive(Component, Clone, Debug, Reflect)]
#[type_path = "bevy_navgrid::ecs::follow::chase"]
#[reflect(Component)]
#[require(Transform, NavPath, Asker)]
pub struct Chase {
    /// The entity to catch.
    #[entities]
    pub target: Entity,
    /// The distance to keep from obstacles. `None` means that of the entity's own shape, or 0.
    pub radius: Option<f32>,
    pub(super) is_in_sight: bool,
    /// The kinds of terrain that cost the pursuer something else, or that it may not enter.
    #[reflect(default)]
    pub terrain: TerrainRules,
    /// The kinds of obstacle that it passes through.
    #[reflect(default)]
    pub ignored: Vec<ObstacleKind>,
}

impl Chase {
    /// Chases an entity.
    pub fn new(target: Entity) -> Self {
        Self {
            target,
            radius: None,
            is_in_sight: false,
            terrain: default(),
            ignored: Vec::new(),
        }
    }

    /// Keeps this far from every obstacle.
    pub fn with_radius(mut self, radius: f32) -> Self {
        self.radius = Some(radius);
        self
    }

    /// Sets the pursuer's own rules for kinds of terrain.
    pub fn with_terrain(mut self, rules: TerrainRules) -> Self {
        self.terrain = rules;
        self
    }

    /// Passes through obstacles of this kind. Call it once for each kind.
    pub fn ignoring(mut self, kind: ObstacleKind) -> Self {
        self.ignored.push(kind);
        self
    }

    /// Whether the pursuer is on a straight line to its target.
    pub fn is_in_sight(&self) -> bool {
        self.is_in_sight
    }

    pub(super) fn request(&self) -> PathRequest {
        let mut request = PathRequest::to_entity(self.target).with_terrain(self.terrain.clone());
        (request.radius, request.ignored) = (self.radius, self.ignored.clone());
        request
    }
}
