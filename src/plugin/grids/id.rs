//! Names a grid, and a point on one.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;

use crate::route::Floor;

/// One of an app's grids. An `Entity` converts into that of its [`LocalGrid`](crate::LocalGrid).
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect, MapEntities,
)]
#[type_path = "bevy_navgrid"]
#[reflect(Default, PartialEq)]
pub enum GridId {
    /// The [`NavGrid`](crate::NavGrid) resource.
    #[default]
    Main,
    /// The [`LocalGrid`](crate::LocalGrid) of this entity.
    Local(#[entities] Entity),
}

impl GridId {
    /// The entity of a local grid.
    pub fn entity(self) -> Option<Entity> {
        match self {
            Self::Main => None,
            Self::Local(entity) => Some(entity),
        }
    }

    /// No entity's bits are zero.
    pub(crate) fn floor(self) -> Floor {
        Floor(self.entity().map_or(0, Entity::to_bits))
    }

    pub(crate) fn of(floor: Floor) -> Self {
        Entity::try_from_bits(floor.0).map_or(Self::Main, Self::Local)
    }
}

impl From<Entity> for GridId {
    fn from(entity: Entity) -> Self {
        Self::Local(entity)
    }
}

/// A point on a grid, in that grid's own space. A pair of a grid's entity and a `Vec2` converts into
/// one, and a bare `Vec2` into one on the [`NavGrid`](crate::NavGrid) resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect, MapEntities)]
#[type_path = "bevy_navgrid"]
#[reflect(Default, PartialEq)]
pub struct GridPoint {
    /// The grid.
    #[entities]
    pub grid: GridId,
    /// The point.
    pub point: Vec2,
}

impl GridPoint {
    pub(crate) fn of((floor, point): (Floor, Vec2)) -> Self {
        (GridId::of(floor), point).into()
    }
}

impl From<Vec2> for GridPoint {
    fn from(point: Vec2) -> Self {
        (GridId::Main, point).into()
    }
}

impl<G: Into<GridId>> From<(G, Vec2)> for GridPoint {
    fn from((grid, point): (G, Vec2)) -> Self {
        let grid = grid.into();
        Self { grid, point }
    }
}
