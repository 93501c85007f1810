//! The cells that are free for one class of agent radius.

mod bits;
mod lanes;
mod raster;
mod regions;

use bevy::math::{DVec2, IRect, IVec2, Vec2Swizzles};

pub use bits::{Bits, each_in, runs};
pub use lanes::Lanes;
pub use raster::centers;
pub use regions::Region;

use crate::geometry::Aabb;
use crate::scene::Scene;
use regions::Regions;

pub struct Layer {
    /// How far, in cells, a free cell's centre is at least from every obstacle.
    pub reach: f64,
    pub rows: Lanes,
    /// The same cells with x and y swapped.
    pub columns: Lanes,
    regions: Regions,
}

impl Layer {
    pub fn new(scene: &Scene, reach: f64) -> Self {
        let rows = Lanes::new(scene.layout.size);
        let mut layer = Self {
            reach,
            regions: Regions::new(&rows.open),
            rows,
            columns: Lanes::new(scene.layout.size.yx()),
        };
        let everywhere = Aabb::of_cells(IRect::from_corners(IVec2::ZERO, scene.layout.size));
        layer.repair(scene, &[everywhere]);
        layer
    }

    /// Redoes the cells near the areas in which the scene has changed. Returns how many blocks of
    /// cells came out different.
    pub fn repair(&mut self, scene: &Scene, areas: &[Aabb]) -> usize {
        let open = &mut self.rows.open;
        let (mut changed, mut before) = (Vec::new(), Vec::new());
        for cells in dirty_cells(scene, areas, self.reach) {
            let rows = move |block: IVec2| {
                (cells.min.y.max(block.y * bits::BLOCK))
                    ..cells.max.y.min((block.y + 1) * bits::BLOCK)
            };
            before.clear();
            for block in bits::blocks_under(cells) {
                before.extend(rows(block).map(|y| open.word(block.x, y)));
            }
            raster::redraw(open, scene, cells, self.reach, |_| true);
            let mut before = before.iter();
            changed.extend(bits::blocks_under(cells).filter(|&block| {
                let differs = |(y, &old): (i32, &u64)| open.word(block.x, y) != old;
                rows(block)
                    .zip(&mut before)
                    .filter(|&row| differs(row))
                    .count()
                    > 0
            }));
        }
        changed.sort_unstable_by_key(|block| (block.y, block.x));
        changed.dedup();
        for &block in &changed {
            open.transpose_block(block, &mut self.columns.open);
        }
        for &block in &changed {
            self.rows.refresh(block);
            self.columns.refresh(block.yx());
        }
        self.regions.refresh(&self.rows.open, &changed);
        changed.len()
    }

    /// The free cells as they would be with only the resting obstacles. The others must all be
    /// within `restless`.
    pub fn resting_cells(&self, scene: &Scene, restless: &[Aabb]) -> Bits {
        let mut open = self.rows.open.clone();
        for cells in dirty_cells(scene, restless, self.reach) {
            raster::redraw(&mut open, scene, cells, self.reach, |part| part.resting);
        }
        open
    }

    /// Whether a cell, which may be one step outside the grid, is free.
    pub fn is_open(&self, cell: IVec2) -> bool {
        self.rows.open.get(cell)
    }

    /// The region of a free cell.
    pub fn region(&self, cell: IVec2) -> Region {
        self.regions.of(&self.rows.open, cell)
    }

    /// The cell of a region that is closest to `point`, with those elsewhere that nearly tie.
    pub fn closest(&self, region: Region, point: DVec2) -> Vec<IVec2> {
        self.regions.closest(&self.rows.open, region, point)
    }
}

/// The rectangles of cells to redo for the given areas: the whole grid once, if that is less.
fn dirty_cells(scene: &Scene, areas: &[Aabb], reach: f64) -> Vec<IRect> {
    let area = |cells: &IRect| i64::from(cells.width()) * i64::from(cells.height());
    let whole = IRect::from_corners(IVec2::ZERO, scene.layout.usable);
    let each = areas.iter().map(|&a| raster::affected(scene, a, reach));
    let dirty: Vec<IRect> = each.filter(|cells| !cells.is_empty()).collect();
    if dirty.iter().map(area).sum::<i64>() > area(&whole) {
        return vec![whole];
    }
    dirty
}
