//! The cells that are free for one kind of agent.

mod lanes;
mod raster;
mod regions;

use bevy::math::{DVec2, IRect, IVec2, Vec2Swizzles};

pub use lanes::Lanes;
pub use raster::Barriers;
pub use regions::Region;

use super::Level;
use crate::geometry::bits::{self, Bits};
use crate::geometry::{Aabb, Convex, Layout};
use regions::Regions;

#[derive(Clone)]
pub struct Layer {
    pub barriers: Barriers,
    pub rows: Lanes,
    /// The same cells with x and y swapped.
    pub columns: Lanes,
    regions: Regions,
}

impl Layer {
    /// Gets one more piece of the memory for a layer, as on a large grid that is too much for one frame. Once
    /// there are enough, gives a layer whose cells are all blocked until they are drawn.
    pub fn gather(pieces: &mut Vec<Bits>, size: IVec2, barriers: Barriers) -> Option<Self> {
        pieces.push(Lanes::blank_bits(
            [size, size.yx()][pieces.len() / 3],
            pieces.len() % 3,
        ));
        let [a, b, c, d, e, f] = <[Bits; 6]>::try_from(std::mem::take(pieces))
            .map_err(|few| *pieces = few)
            .ok()?;
        Some(Self {
            barriers,
            regions: Regions::new(&a),
            rows: Lanes::new([a, b, c]),
            columns: Lanes::new([d, e, f]),
        })
    }

    /// Works out some cells afresh, and returns the steps of work.
    pub fn draw(&mut self, level: &Level, cells: IRect) -> u64 {
        let (barriers, mut steps) = (self.barriers, 0);
        self.edit(vec![cells], |open, cells| {
            steps += barriers.redraw(open, level, cells, |_| true)
        });
        steps
    }

    /// Redoes the cells near the areas in which the level has changed. Returns how many blocks of
    /// cells came out different.
    pub fn repair(&mut self, level: &Level, areas: &[Aabb]) -> usize {
        let barriers = self.barriers;
        let dirty = barriers.affected(&level.solids.layout, areas);
        self.edit(dirty, |open, cells| {
            barriers.redraw(open, level, cells, |_| true);
        })
    }

    /// Follows a level whose bounds have moved.
    pub fn scroll(&mut self, level: &Level, by: IVec2) {
        let (layout, reach) = (&level.solids.layout, self.barriers.reach);
        // The wall tiles that have been lost kept it out of the cells near them.
        let kept = bits::overlap(layout.usable, by, reach.ceil() as i32 + 1);
        let open = &mut self.rows.open;
        *open = open.shifted(by, kept);
        for fresh in bits::all_but(layout.usable, kept) {
            self.barriers.redraw(open, level, fresh, |_| true);
        }
        let whole = IRect::from_corners(IVec2::ZERO, layout.size);
        bits::blocks_under(whole)
            .for_each(|block| open.transpose_block(block, &mut self.columns.open));
        self.refresh_lanes(whole);
        self.regions
            .scroll(&self.rows.open, by, kept, layout.usable);
    }

    fn refresh_lanes(&mut self, IRect { min, max }: IRect) {
        self.rows.refresh(IRect { min, max });
        self.columns
            .refresh(IRect::from_corners(min.yx(), max.yx()));
    }

    /// A copy as it would be with more obstacles.
    pub fn with(&self, layout: &Layout, shapes: &[Convex]) -> Self {
        let bounds = shapes.iter().map(Convex::bounds).reduce(Aabb::union);
        let mut layer = self.clone();
        layer.edit(
            self.barriers.affected(layout, bounds.as_slice()),
            |open, cells| {
                for shape in shapes {
                    self.barriers.block(open, shape, cells);
                }
            },
        );
        layer
    }

    /// Draws in each rectangle, and updates all that follows from the cells that come out different.
    fn edit(&mut self, dirty: Vec<IRect>, mut draw: impl FnMut(&mut Bits, IRect)) -> usize {
        let open = &mut self.rows.open;
        let (mut changed, mut before) = (Vec::new(), Vec::new());
        for &cells in &dirty {
            let rows = move |block: IVec2| {
                (cells.min.y.max(block.y * bits::BLOCK))
                    ..cells.max.y.min((block.y + 1) * bits::BLOCK)
            };
            before.clear();
            for block in bits::blocks_under(cells) {
                before.extend(rows(block).map(|y| open.word(block.x, y)));
            }
            draw(open, cells);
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
        dirty
            .into_iter()
            .for_each(|cells| self.refresh_lanes(cells));
        self.regions.refresh(&self.rows.open, &changed);
        changed.len()
    }

    /// The free cells as they would be with only the resting obstacles. The others must all be
    /// within `restless`.
    pub fn resting_cells(&self, level: &Level, restless: &[Aabb]) -> Bits {
        let mut open = self.rows.open.clone();
        for cells in self.barriers.affected(&level.solids.layout, restless) {
            self.barriers
                .redraw(&mut open, level, cells, |part| part.is_resting);
        }
        open
    }

    /// Whether a cell, which may be one step outside the grid, is free.
    pub fn is_open(&self, cell: IVec2) -> bool {
        self.rows.open.get(cell)
    }

    /// Whether an agent can step from a free cell to another that is in line with it.
    pub fn has_line(&self, from: IVec2, to: IVec2) -> bool {
        let (open, offset, step) = (&self.rows.open, to - from, (to - from).signum());
        match (step.x, step.y) {
            (_, 0) => open.is_run(from.min(to), offset.x.abs() + 1),
            (0, _) => (self.columns.open).is_run(from.min(to).yx(), offset.y.abs() + 1),
            _ => {
                let (first, stride) = (open.index(from.min(from + step)), open.offset(step));
                (0..offset.x.abs() as isize)
                    .all(|steps| open.has_square(first.wrapping_add_signed(steps * stride)))
            }
        }
    }

    /// The region of a free cell.
    pub fn region(&self, cell: IVec2) -> Region {
        self.regions.of(&self.rows.open, cell)
    }

    /// Whether the regions of some free cells reach into a fair share of the map.
    pub fn are_widespread(&self, cells: &[IVec2]) -> bool {
        let mut regions = Vec::from_iter(cells.iter().map(|&cell| self.region(cell)));
        regions.sort_unstable();
        regions.dedup();
        self.regions.share_of_blocks(&regions) > 0.125
    }

    /// How much of the map the region of a free cell reaches into, roughly.
    pub fn spread_of(&self, cell: IVec2) -> f32 {
        self.regions.share_of_blocks(&[self.region(cell)])
    }

    /// The cell of some regions that is closest to `point`, with those elsewhere that nearly tie.
    pub fn closest(&self, is_wanted: impl Fn(Region) -> bool, point: DVec2) -> Vec<IVec2> {
        self.regions.closest(&self.rows.open, is_wanted, point)
    }
}
