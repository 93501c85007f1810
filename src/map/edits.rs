//! Edits of tiles, and the step that brings all else up to date with any edit.

use std::time::Duration;

use bevy::math::{DVec2, IRect, IVec2, Vec2};
use smallvec::SmallVec;

use super::layers::LayerKey;
use super::solids::SCROLL_STEP;
use super::{Ground, Kinds, Map};
use crate::error::GridError;
use crate::geometry::Aabb;
use crate::geometry::bits::{BLOCK, all_but, dirty_cells, each_in, overlap};

/// A map scrolls by about this share of its side at a time, and by a block at the most.
const STEPS_A_SIDE: i32 = 8;

/// The edits that the layers have yet to follow.
#[derive(Default)]
pub struct Edits {
    /// Where obstacles have changed, and their kinds.
    pub solids: SmallVec<[Aabb; 2]>,
    pub kinds: Kinds,
    /// The kinds of the resting obstacles that have come, and of those that have gone.
    pub added: Kinds,
    pub freed: Kinds,
    /// How far outside the bounds the nearest of those that have gone was.
    pub freed_beyond: Option<f64>,
    /// Where terrain has changed.
    pub terrain: Vec<Aabb>,
}

impl Map {
    /// Makes each cell of a rectangle within the grid a wall tile, or not.
    pub fn set_walls(&mut self, cells: IRect, mut is_wall: impl FnMut(IVec2) -> bool) {
        let mut changed = [None::<Aabb>; 2];
        for cell in each_in(cells) {
            let was_wall = self.is_wall(cell);
            if is_wall(cell) != was_wall {
                self.level.solids.toggle_wall(cell);
                let (area, known) = (
                    Aabb::of_cells(IRect::from_corners(cell, cell + 1)),
                    &mut changed[usize::from(was_wall)],
                );
                *known = Some(known.map_or(area, |it| it.union(area)));
            }
        }
        let [added, freed] = changed;
        for area in Aabb::merged(added, freed) {
            self.edits.solids.push(area);
            self.edits.kinds |= Kinds::TILES;
        }
        if added.is_some() {
            self.edits.added |= Kinds::TILES;
        }
        if let Some(area) = freed {
            self.edits.freed |= Kinds::TILES;
            self.edits.freed_beyond = Some(0.);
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
        if edits.added != Kinds::default() {
            self.layers.outdate(false, heeds(edits.added));
        }
        if let Some(gap) = edits.freed_beyond {
            let layout = &self.level.solids.layout;
            let has_gained =
                |key: &LayerKey| heeds(edits.freed)(key) && gap <= key.barriers(layout).reach + 1.;
            self.layers.outdate(true, has_gained);
        }
    }

    /// Moves the bounds by a multiple of [`SCROLL_STEP`] cells. After an error nothing has changed.
    pub fn scroll(&mut self, by: IVec2) -> Result<(), GridError> {
        let layout = self.layout().scroll(by)?;
        self.commit();
        self.level.solids.scroll(layout, by);
        if let Some(terrain) = self.level.terrain.get_mut() {
            terrain.scroll(by);
        }
        self.layers.scroll(&self.level, by);
        self.changes.scroll(by.as_dvec2());
        for fresh in all_but(layout.size, overlap(layout.size, by, 0)) {
            self.changes.free(Aabb::of_cells(fresh));
        }
        Ok(())
    }

    /// Takes away the map's edge, and returns what it should scroll by to have a point near its middle.
    pub fn follow(&mut self, point: Vec2) -> IVec2 {
        if !std::mem::replace(&mut self.level.solids.layout.is_endless, true) {
            self.changes.free(self.layout().area());
        }
        let layout = self.layout();
        let step = (layout.size / (STEPS_A_SIDE * SCROLL_STEP) * SCROLL_STEP)
            .clamp(IVec2::splat(SCROLL_STEP), IVec2::splat(BLOCK));
        let steps =
            ((layout.to_grid(point) - layout.extent / 2.) / step.as_dvec2()).clamp_length_max(1e7);
        // Waiting until it is well past half a step keeps a point that wavers there from scrolling it to and fro.
        IVec2::select(
            steps.abs().cmpgt(DVec2::splat(0.75)),
            steps.round().as_ivec2() * step,
            IVec2::ZERO,
        )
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
