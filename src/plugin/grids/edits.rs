//! The methods of [`NavGrid`] that change it. Each leaves it ready for queries.

use std::sync::Arc;

use bevy::prelude::*;

use super::{CostArea, NavGrid, ObstacleKind, PathOptions, Phase};
use crate::error::{GridError, ObstacleError};
use crate::geometry::Placed;
use crate::geometry::bits::each_in;
use crate::map::{Role, ShapeKey};
use crate::plugin::physics::AsShape;
use crate::route::Router;

/// Names what was added with [`NavGrid::add_obstacle`] or [`NavGrid::add_cost_area`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObstacleId(ShapeKey);

impl NavGrid {
    /// Whether a cell is a wall tile. Other obstacles don't count: for those, see
    /// [`is_walkable`](Self::is_walkable).
    pub fn is_wall(&self, cell: IVec2) -> bool {
        self.map().is_wall(cell)
    }

    /// Makes a cell a wall tile, or takes the wall away. Other obstacles over the cell are not affected.
    pub fn set_wall(&mut self, cell: IVec2, is_wall: bool) -> Result<(), GridError> {
        self.check(cell)?;
        if self.is_wall(cell) != is_wall {
            self.set_walls_in(IRect::from_corners(cell, cell + 1), |_| is_wall)?;
        }
        Ok(())
    }

    /// Does [`set_wall`](Self::set_wall) for each cell of a rectangle, whose maximum is exclusive. That is faster
    /// than one at a time.
    pub fn set_walls_in(
        &mut self,
        cells: IRect,
        is_wall: impl FnMut(IVec2) -> bool,
    ) -> Result<(), GridError> {
        self.check_all(cells)?;
        self.atlas.map.set_walls(cells, is_wall);
        self.atlas.commit();
        Ok(())
    }

    /// Sets the terrain of one tile, from a cost or a [`CostArea`]. A cost of 1 is plain ground.
    pub fn set_cost(&mut self, cell: IVec2, terrain: impl Into<CostArea>) -> Result<(), GridError> {
        self.check(cell)?;
        let terrain = terrain.into();
        self.set_costs_in(IRect::from_corners(cell, cell + 1), |_| terrain)
    }

    /// Sets the terrain of every tile, which is faster than one at a time. After an error nothing
    /// has changed.
    pub fn set_costs<T: Into<CostArea>>(
        &mut self,
        terrain: impl FnMut(IVec2) -> T,
    ) -> Result<(), GridError> {
        self.set_costs_in(
            IRect::from_corners(IVec2::ZERO, self.layout().size),
            terrain,
        )
    }

    /// The same for the tiles of a rectangle, whose maximum is exclusive.
    pub fn set_costs_in<T: Into<CostArea>>(
        &mut self,
        cells: IRect,
        mut terrain: impl FnMut(IVec2) -> T,
    ) -> Result<(), GridError> {
        self.check_all(cells)?;
        let ground = |cell: IVec2| {
            (terrain(cell).into().ground()).map_err(|error| GridError::InvalidCost(cell, error))
        };
        let grounds = each_in(cells).map(ground).collect::<Result<_, _>>()?;
        self.atlas.map.set_tiles(cells, grounds);
        self.atlas.commit();
        Ok(())
    }

    /// Adds an obstacle that belongs to no entity, as for a grid that is used without an app. `shape`
    /// is a collider or a [`NavShape`](crate::NavShape). With the plugin, tag an entity with
    /// [`Obstacle`](crate::Obstacle) instead.
    pub fn add_obstacle<M>(
        &mut self,
        shape: &impl AsShape<M>,
        transform: Transform,
    ) -> Result<ObstacleId, ObstacleError> {
        self.add(shape.place(transform)?, Role::Obstacle { kind: 0 })
    }

    /// Adds an area that belongs to no entity. It is moved and removed like an obstacle. With the
    /// plugin, put a [`CostArea`] on an entity instead.
    pub fn add_cost_area<M>(
        &mut self,
        shape: &impl AsShape<M>,
        transform: Transform,
        area: CostArea,
    ) -> Result<ObstacleId, ObstacleError> {
        self.add(shape.place(transform)?, area.role()?)
    }

    /// Moves, turns or rescales an obstacle or a cost area. After an error it stays where it was.
    pub fn move_obstacle(
        &mut self,
        id: ObstacleId,
        transform: Transform,
    ) -> Result<(), ObstacleError> {
        let (old, role) = self.map().shape(id.0).ok_or(ObstacleError::Unknown)?;
        let placed = Placed::new(Arc::clone(&old.shape), transform.compute_affine())?;
        self.atlas.map.replace(id.0, placed, role, false)?;
        self.atlas.commit();
        Ok(())
    }

    /// Gives an obstacle another kind than 0. The id of a cost area counts as unknown.
    pub fn set_obstacle_kind(
        &mut self,
        id: ObstacleId,
        kind: ObstacleKind,
    ) -> Result<(), ObstacleError> {
        let Some((placed, Role::Obstacle { .. })) = self.map().shape(id.0) else {
            return Err(ObstacleError::Unknown);
        };
        let (placed, at_rest) = (placed.clone(), self.binding.phase != Phase::Live);
        self.atlas.map.replace(
            id.0,
            placed,
            Role::Obstacle {
                kind: kind.checked()?,
            },
            at_rest,
        )?;
        self.atlas.commit();
        Ok(())
    }

    /// Removes an obstacle or a cost area, and returns whether it was there.
    pub fn remove_obstacle(&mut self, id: ObstacleId) -> bool {
        let was_there = self.atlas.map.remove(id.0);
        self.atlas.commit();
        was_there
    }

    /// Builds now the tables that make searches for this kind of agent many times faster, and renews those
    /// of other kinds in use. Path costs are the same without them.
    ///
    /// The plugin does this by itself, a little in each frame. Call it on a grid that has no app, once
    /// the level is in place and again after removing walls. It mends the tables after small changes. It builds
    /// them afresh only once the last have had enough use to pay for that, or if it is called twice over.
    /// Obstacles that have been moved are left out of the tables, so they can go on moving for free.
    pub fn precompute(&mut self, options: impl Into<PathOptions>) {
        if let Ok(profile) = options.into().profile(self) {
            self.atlas.build_tables(&profile);
            let realm = self.realm_as(self.binding.id);
            Router::new(&realm, &profile, true);
            realm.build_closures(&mut { u64::MAX }, true);
        }
    }

    fn check(&self, cell: IVec2) -> Result<(), GridError> {
        (self.layout().has_cell(cell).then_some(())).ok_or(GridError::CellOutside(cell))
    }

    fn check_all(&self, cells: IRect) -> Result<(), GridError> {
        let corners = (!cells.is_empty()).then(|| [cells.min, cells.max - 1]);
        corners
            .into_iter()
            .flatten()
            .try_for_each(|cell| self.check(cell))
    }

    fn add(&mut self, placed: Placed, role: Role) -> Result<ObstacleId, ObstacleError> {
        let key = (self.atlas.map).insert(placed, role, self.binding.phase != Phase::Live)?;
        self.atlas.commit();
        Ok(ObstacleId(key))
    }
}
