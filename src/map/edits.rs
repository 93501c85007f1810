//! Edits of tiles, and the step that brings all else up to date with any edit.

use std::time::Duration;

use bevy::math::{IRect, IVec2};
use smallvec::SmallVec;

use super::layers::LayerKey;
use super::{Ground, Kinds, Map};
use crate::geometry::Aabb;
use crate::geometry::bits::{dirty_cells, each_in};

/// The edits that the layers have yet to follow.
#[derive(Default)]
pub struct Edits {
    /// Where obstacles have changed, and their kinds.
    pub solids: SmallVec<[Aabb; 2]>,
    pub kinds: Kinds,
    /// The kinds of the resting obstacles that have come, and of those that have gone.
    pub added: Kinds,
    pub freed: Kinds,
    /// Where terrain has changed.
    pub terrain: Vec<Aabb>,
}

impl Map {
    /// The cell must be in the grid.
    pub fn toggle_wall(&mut self, cell: IVec2) {
        let area = Aabb::of_cells(IRect::from_corners(cell, cell + 1));
        self.level.solids.toggle_wall(cell);
        self.edits.solids.push(area);
        self.edits.kinds |= Kinds::TILES;
        if self.is_wall(cell) {
            self.edits.added |= Kinds::TILES;
        } else {
            self.edits.freed |= Kinds::TILES;
            self.changes.free(area);
        }
    }

    /// Gives each tile of a rectangle within the grid its terrain, row by row.
    pub fn set_tiles(&mut self, cells: IRect, grounds: Vec<Ground>) {
        let terrain = self.level.terrain_mut();
        for (cell, ground) in each_in(cells).zip(grounds) {
            terrain.set_tile(cell, ground);
        }
        self.edits.terrain.push(Aabb::of_cells(cells).grow(-0.5));
    }

    /// Brings the terrain and the layers up to date. Queries are right only after this.
    pub fn commit(&mut self) {
        let edits = std::mem::take(&mut self.edits);
        self.level.solids.sweep();
        if !edits.terrain.is_empty() {
            self.repair_terrain(&edits.terrain);
        }
        for &area in &edits.solids {
            self.changes.touch(area);
        }
        let heeds = |kinds: Kinds| move |key: &LayerKey| !key.ignored.covers(kinds);
        if !edits.solids.is_empty() {
            (self.layers).repair(&self.level, &edits.solids, heeds(edits.kinds));
        }
        for (kinds, has_freed) in [(edits.added, false), (edits.freed, true)] {
            if kinds != Kinds::default() {
                self.layers.outdate(has_freed, heeds(kinds));
            }
        }
    }

    fn repair_terrain(&mut self, edited: &[Aabb]) {
        let size = self.layout().size;
        for cells in dirty_cells(edited.iter().map(|bounds| bounds.cells(size)), size) {
            if let Some(marks) = self.level.terrain_mut().repair(cells) {
                let area = Aabb::of_cells(cells);
                self.changes.free(area);
                self.layers.outdate_costs();
                if !marks.is_empty() {
                    let heeds = |key: &LayerKey| key.closed.meets(marks);
                    self.changes.touch(area);
                    self.layers.repair(&self.level, &[area], heeds);
                    self.layers.outdate(true, heeds);
                }
            }
        }
    }

    /// Moves on the clock by which obstacles are timed.
    pub fn begin_frame(&mut self, delta: Duration) {
        self.shapes.now += delta;
    }

    pub fn end_frame(&mut self) {
        self.calm_obstacles();
        self.commit();
        self.layers.next_frame();
    }
}
