//! The component that sets the cost of ground.

use bevy::prelude::*;

use crate::error::{CostError, ObstacleError};
use crate::map::{Ground, Role, Terrain};

/// Makes the cells under the entity's shape dearer or cheaper to cross. It is also what
/// [`NavGrid::set_cost`](crate::NavGrid::set_cost) gives a tile, where a plain `f32` will do.
///
/// An area covers the tiles under it. Where areas overlap, the highest priority wins, and among equals
/// the dearest. Like [`Obstacle`](crate::Obstacle), it applies to the shapes of descendants too.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::terrain"]
#[reflect(Component, PartialEq)]
#[require(Transform)]
#[non_exhaustive]
pub struct CostArea {
    /// The cost of a unit of distance, where plain ground is 1. `None` keeps out every agent whose
    /// rules give no cost for the kind.
    pub cost: Option<f32>,
    /// The kind of terrain.
    pub kind: Terrain,
    /// Which area counts where several overlap. Default 0.
    pub priority: i32,
}

impl CostArea {
    /// Ground that costs `cost` for a unit of distance: above 1 for mud, below 1 for a road.
    pub const fn new(cost: f32) -> Self {
        Self {
            cost: Some(cost),
            kind: Terrain::GROUND,
            priority: 0,
        }
    }

    /// Ground that an agent may enter only if its rules give a cost for `kind`: deep water, or a
    /// door that takes a key.
    pub const fn restricted(kind: Terrain) -> Self {
        Self {
            cost: None,
            kind,
            priority: 0,
        }
    }

    /// Names the kind of terrain, so that an agent's rules can override or forbid it.
    pub const fn with_kind(mut self, kind: Terrain) -> Self {
        self.kind = kind;
        self
    }

    /// Lays the area over those of lower priority, as a bridge over a river.
    pub const fn with_priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        self
    }

    pub(crate) fn ground(self) -> Result<Ground, CostError> {
        Ground::new(self.cost, self.kind)
    }

    pub(crate) fn role(self) -> Result<Role, ObstacleError> {
        Ok(Role::Terrain {
            priority: self.priority,
            ground: self.ground().map_err(ObstacleError::InvalidCost)?,
        })
    }
}

impl From<f32> for CostArea {
    fn from(cost: f32) -> Self {
        Self::new(cost)
    }
}
