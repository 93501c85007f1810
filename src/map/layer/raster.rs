//! Decides which cells are blocked for one kind of agent.

use bevy::math::IRect;

use crate::geometry::bits::{Bits, dirty_cells};
use crate::geometry::{Aabb, Convex, Layout, cover};
use crate::map::solids::{Part, Solid};
use crate::map::terrain::Marks;
use crate::map::{Kinds, Level};

const CELLS_PER_STEP: u64 = 96;
const STEPS_PER_SOLID: u64 = 8;

/// What keeps an agent out of a cell.
#[derive(Clone, Copy)]
pub struct Barriers {
    /// How far, in cells, a free cell's centre is at least from every obstacle.
    pub reach: f64,
    /// The obstacles that the agent passes through.
    pub ignored: Kinds,
    /// The terrain that the agent may not enter.
    pub closed: Marks,
}

impl Barriers {
    /// The cells that something within some areas could block.
    pub fn affected(&self, layout: &Layout, areas: &[Aabb]) -> Vec<IRect> {
        let size = layout.usable;
        dirty_cells(
            areas.iter().map(|area| area.grow(self.reach).cells(size)),
            size,
        )
    }

    /// Works out the given cells afresh, leaving out the parts for which `counts` is false. Returns the
    /// steps of work.
    pub fn redraw(
        &self,
        open: &mut Bits,
        level: &Level,
        cells: IRect,
        counts: impl Fn(&Part) -> bool,
    ) -> u64 {
        open.fill(cells, true);
        let mut steps = cells.size().element_product() as u64 / CELLS_PER_STEP;
        level.solids.over(
            Aabb::of_cells(cells).grow(self.reach),
            self.ignored,
            |solid| {
                steps += STEPS_PER_SOLID + 3 * self.reach as u64 / 2;
                match solid {
                    // Tiles line up with the cells, so a narrow agent is kept out of the tiles alone.
                    Solid::Tiles(tiles) if self.reach < 0.5 => {
                        let (min, max) = (tiles.min.as_ivec2(), tiles.max.as_ivec2());
                        open.fill(IRect { min, max }.intersect(cells), false);
                    }
                    Solid::Tiles(tiles) => self.block(open, &Convex::rectangle(tiles), cells),
                    Solid::Part(part) if counts(part) => self.block(open, &part.shape, cells),
                    Solid::Part(_) => {}
                }
            },
        );
        if let Some(terrain) = level.terrain().filter(|_| !self.closed.is_empty()) {
            terrain.each_alike(cells, |alike, mark| {
                if self.closed.has(mark) {
                    open.fill(alike, false);
                    steps += u64::from(alike.min.x % 8 == 0);
                }
            });
        }
        steps
    }

    pub fn block(&self, open: &mut Bits, shape: &Convex, clip: IRect) {
        cover(shape, self.reach, clip, |cells| open.fill(cells, false));
    }
}
