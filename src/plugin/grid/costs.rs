//! Gives the grid its terrain: costs on tiles, and areas that lie over them.

use bevy::prelude::*;
use bevy_rapier2d::geometry::Collider;
use slotmap::{SlotMap, new_key_type};

use super::NavGrid;
use super::obstacles::ObstacleId;
use crate::error::{GridError, ObstacleError};
use crate::geometry::bits::{dirty_cells, each_in};
use crate::geometry::{Aabb, Convex, Placed};
use crate::map::terrain::{CostArea, Ground};
use crate::path::PathOptions;

new_key_type! {
    pub struct AreaKey;
}

pub struct Area {
    pub placed: Placed,
    pub area: CostArea,
    ground: Ground,
    parts: Vec<u32>,
}

pub type Areas = SlotMap<AreaKey, Area>;

impl NavGrid {
    /// What a unit of distance in a cell costs an agent, obstacles aside. `None` for a cell that the
    /// agent may not enter, for input that is not valid, and before the grid is built.
    pub fn cost(&self, cell: IVec2, options: impl Into<PathOptions>) -> Option<f32> {
        self.ready()
            .ok()
            .filter(|()| self.scene.layout.has_cell(cell))?;
        let weights = self.weights(&options.into().terrain).ok()?;
        Some(weights.map_or(1., |weights| weights.rate(cell)) as f32)
            .filter(|cost| cost.is_finite())
    }

    /// Sets the terrain of one tile, from a cost or a [`CostArea`]. A cost of 1 is plain ground.
    pub fn set_cost(&mut self, cell: IVec2, terrain: impl Into<CostArea>) -> Result<(), GridError> {
        if !self.scene.layout.has_cell(cell) {
            return Err(GridError::CellOutside(cell));
        }
        let terrain = terrain.into();
        self.set_tiles(IRect::from_corners(cell, cell + 1), |_| terrain)
    }

    /// Sets the terrain of every tile, which is faster than one at a time. After an error nothing
    /// has changed.
    pub fn set_costs<T: Into<CostArea>>(
        &mut self,
        mut terrain: impl FnMut(IVec2) -> T,
    ) -> Result<(), GridError> {
        let cells = IRect::from_corners(IVec2::ZERO, self.scene.layout.size);
        self.set_tiles(cells, |cell| terrain(cell).into())
    }

    fn set_tiles(
        &mut self,
        cells: IRect,
        mut terrain: impl FnMut(IVec2) -> CostArea,
    ) -> Result<(), GridError> {
        let ground = |cell: IVec2| {
            terrain(cell)
                .ground()
                .map_err(|error| GridError::InvalidCost(cell, error))
        };
        let grounds = each_in(cells)
            .map(ground)
            .collect::<Result<Vec<Ground>, _>>()?;
        let map = self.scene.terrain_mut();
        for (cell, ground) in each_in(cells).zip(grounds) {
            map.set_tile(cell, ground);
        }
        self.edits.terrain.push(Aabb::of_cells(cells).grow(-0.5));
        self.commit();
        Ok(())
    }

    /// Adds an area that belongs to no entity, as for a grid that is used without an app. It is moved
    /// and removed like an obstacle. With the plugin, put a [`CostArea`] on a collider instead.
    pub fn add_cost_area(
        &mut self,
        collider: &Collider,
        transform: Transform,
        area: CostArea,
    ) -> Result<ObstacleId, ObstacleError> {
        self.put_now(None, collider.clone(), transform, Some(area))
    }

    /// Adds an area, or changes one. After an error nothing has changed.
    pub(super) fn put_area(
        &mut self,
        key: Option<AreaKey>,
        placed: Placed,
        area: CostArea,
    ) -> Result<AreaKey, ObstacleError> {
        let old = key.and_then(|key| Some((key, self.areas.get(key)?)));
        if let Some((key, _)) = old.filter(|(_, old)| old.placed == placed && old.area == area) {
            return Ok(key);
        }
        let ground = area.ground().map_err(ObstacleError::InvalidCost)?;
        let shapes = placed.parts(&self.scene.layout)?;
        let mut new = Area {
            placed,
            area,
            ground,
            parts: Vec::new(),
        };
        let key = match old {
            Some((key, _)) => {
                std::mem::swap(&mut new.parts, &mut self.areas[key].parts);
                self.areas[key] = new;
                key
            }
            None => self.areas.insert(new),
        };
        self.lay_area(key, shapes);
        Ok(key)
    }

    pub(super) fn delete_area(&mut self, key: AreaKey) -> bool {
        if self.areas.contains_key(key) {
            self.lay_area(key, Vec::new());
        }
        self.areas.remove(key).is_some()
    }

    /// Puts new shapes on the terrain in place of an area's old ones.
    fn lay_area(&mut self, key: AreaKey, shapes: Vec<Convex>) {
        let (map, area) = (self.scene.terrain_mut(), &mut self.areas[key]);
        let before = area
            .parts
            .drain(..)
            .map(|id| map.remove(id).bounds())
            .reduce(Aabb::union);
        let after = shapes.iter().map(Convex::bounds).reduce(Aabb::union);
        area.parts.extend(
            shapes
                .into_iter()
                .map(|shape| map.insert(shape, area.area.priority, area.ground)),
        );
        self.edits
            .terrain
            .extend(Aabb::merged(before, after).map(|bounds| bounds.grow(1e-3)));
    }

    /// Lays every area onto terrain that is new. One that is now out of range is left empty.
    pub(super) fn lay_all_areas(&mut self) {
        for key in self.areas.keys().collect::<Vec<_>>() {
            self.areas[key].parts.clear();
            let shapes = self.areas[key]
                .placed
                .parts(&self.scene.layout)
                .unwrap_or_default();
            self.lay_area(key, shapes);
        }
    }

    /// Works out the terrain afresh where it has been edited.
    pub(super) fn repair_terrain(&mut self, edited: &[Aabb]) {
        let size = self.scene.layout.size;
        for cells in dirty_cells(edited.iter().map(|bounds| bounds.cells(size)), size) {
            if let Some(marks) = self.scene.terrain_mut().repair(cells) {
                let area = Aabb::of_cells(cells);
                self.changes.free(area);
                self.layers.outdate_costs();
                if !marks.is_empty() {
                    self.changes.touch(area);
                    self.layers.repair(&self.scene, &[area], Some(marks));
                    self.layers.outdate(true, Some(marks));
                }
            }
        }
    }
}
