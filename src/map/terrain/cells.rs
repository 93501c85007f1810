//! The terrain of each cell, worked out from the tiles and the areas that lie over them.

use std::sync::{Arc, OnceLock};

use bevy::math::{IRect, IVec2, Vec2Swizzles};
use slab::Slab;

use super::{Ground, Marks, PLAIN};
use crate::geometry::bits::{Bits, all_but, each_in, overlap};
use crate::geometry::tolerance::{AREA_REACH, AREA_REPAIR};
use crate::geometry::{Aabb, Buckets, Convex, Tiling, cover};

/// Cells along the side of a patch, the unit in which long lines skip over even ground.
pub const PATCH: i32 = 8;
const BUCKET: i32 = 32;

struct AreaPart {
    shape: Convex,
    /// The priority and the ground: the greatest covers the others.
    rank: (i32, Ground),
}

/// What some cells have in common.
#[derive(Clone, Copy)]
pub struct Summary {
    pub cheapest: u32,
    /// How many are rough.
    pub rough: u32,
    /// How many are cheaper than plain ground.
    pub bargains: u32,
}

impl Summary {
    const PLAIN: Self = Self {
        cheapest: PLAIN,
        rough: 0,
        bargains: 0,
    };
}

pub struct TerrainMap {
    /// Cells that have a neighbour of other terrain, by row and by column. A jump must stop at them.
    pub rough: [Bits; 2],
    /// Each cell's weight and mark, at its position in `rough[0]`. Tables share them while
    /// they are being built.
    pub(super) weights: Arc<Vec<u32>>,
    pub(super) marks: Arc<Vec<u8>>,
    /// Every mark that a cell has had.
    pub(super) seen: Marks,
    /// The terrain under the areas, at the same positions. Empty until a tile is given some.
    tiles: Vec<Ground>,
    areas: Slab<AreaPart>,
    buckets: Buckets,
    patches: Vec<Summary>,
    /// With the bounds of the patches that have bargains.
    whole: OnceLock<(Summary, Aabb)>,
}

impl TerrainMap {
    pub fn new(size: IVec2) -> Self {
        let rows = Bits::new(size, 0);

        Self {
            weights: Arc::new(vec![PLAIN; rows.positions()]),
            marks: Arc::new(vec![0; rows.positions()]),
            seen: Marks(1),
            rough: [rows, Bits::new(size.yx(), 0)],
            tiles: Vec::new(),
            areas: Slab::new(),
            buckets: Buckets::new(Tiling::new(size, BUCKET)),
            patches: vec![Summary::PLAIN; ((size + PATCH - 1) / PATCH).element_product() as usize],
            whole: OnceLock::new(),
        }
    }

    pub fn size(&self) -> IVec2 {
        self.rough[0].size
    }

    #[inline(always)]
    pub fn index(&self, cell: IVec2) -> usize {
        self.rough[0].index(cell)
    }

    pub fn mark(&self, cell: IVec2) -> u8 {
        self.marks[self.index(cell)]
    }

    fn ground(&self, index: usize) -> Ground {
        Ground {
            weight: self.weights[index],
            mark: self.marks[index],
        }
    }

    fn patch_index(&self, patch: IVec2) -> usize {
        (patch.y * ((self.size().x + PATCH - 1) / PATCH) + patch.x) as usize
    }

    pub fn is_even(&self, patch: IVec2) -> bool {
        self.patches[self.patch_index(patch)].rough == 0
    }

    /// Visits some cells, with their marks, in rectangles that each have one terrain.
    pub fn each_alike(&self, cells: IRect, mut visit: impl FnMut(IRect, u8)) {
        let (min, max) = (cells.min / PATCH, (cells.max + PATCH - 1) / PATCH);
        for patch in each_in(IRect { min, max }) {
            let part = IRect::from_corners(patch * PATCH, (patch + 1) * PATCH).intersect(cells);
            match self.is_even(patch) {
                true => visit(part, self.mark(part.min)),
                false => {
                    each_in(part).for_each(|min| visit(IRect { min, max: min + 1 }, self.mark(min)))
                }
            }
        }
    }

    pub fn summary(&self) -> Summary {
        self.whole().0
    }

    /// A box round all the ground that is cheaper than plain.
    pub fn bargain_bounds(&self) -> Aabb {
        self.whole().1
    }

    fn whole(&self) -> (Summary, Aabb) {
        *self.whole.get_or_init(|| {
            let none = Summary {
                cheapest: u32::MAX,
                rough: 0,
                bargains: 0,
            };
            let patches = each_in(IRect::from_corners(
                IVec2::ZERO,
                (self.size() + PATCH - 1) / PATCH,
            ));
            patches
                .zip(&self.patches)
                .fold((none, Aabb::EMPTY), |whole, (patch, &own)| {
                    take_in(whole, patch, own)
                })
        })
    }

    /// Whether all of the ground is plain again.
    pub fn is_plain(&self) -> bool {
        self.summary().rough == 0 && self.ground(self.index(IVec2::ZERO)) == Ground::PLAIN
    }

    /// Gives a tile its terrain, to take effect in [`repair`](Self::repair).
    pub fn set_tile(&mut self, cell: IVec2, ground: Ground) {
        self.tiles.resize(self.weights.len(), Ground::PLAIN);
        let index = self.index(cell);
        self.tiles[index] = ground;
    }

    pub fn insert(&mut self, shape: Convex, priority: i32, ground: Ground) -> u32 {
        let (bounds, rank) = (shape.bounds(), (priority, ground));
        let id = self.areas.insert(AreaPart { shape, rank }) as u32;
        for bucket in self.buckets.tiling.over(bounds) {
            self.buckets.insert(bucket, bounds, id);
        }
        id
    }

    /// Moves the bounds by whole patches. The tiles that they leave are lost.
    pub fn scroll(&mut self, by: IVec2) {
        let (size, tiling, mut boxes) = (self.size(), self.buckets.tiling, Vec::new());
        for (id, area) in &mut self.areas {
            area.shape.shift(-by.as_dvec2());
            let bounds = area.shape.bounds();
            boxes.extend(
                tiling
                    .over(bounds)
                    .map(|bucket| (bucket, bounds, id as u32)),
            );
        }
        self.buckets = Buckets::new(tiling);
        self.buckets.insert_all(&mut boxes);

        let (kept, rows) = (overlap(size, by, 0), &self.rough[0]);
        let index = |cell: IVec2| rows.index(cell);
        slide(
            Arc::make_mut(&mut self.weights).as_mut_slice(),
            index,
            size,
            by,
            PLAIN,
        );
        slide(
            Arc::make_mut(&mut self.marks).as_mut_slice(),
            index,
            size,
            by,
            0,
        );
        if !self.tiles.is_empty() {
            slide(&mut self.tiles, index, size, by, Ground::PLAIN);
        }
        let patches = (size + PATCH - 1) / PATCH;
        let index = |patch: IVec2| (patch.y * patches.x + patch.x) as usize;
        slide(
            &mut self.patches,
            index,
            patches,
            by / PATCH,
            Summary::PLAIN,
        );
        let turned = IRect::from_corners(kept.min.yx(), kept.max.yx());
        self.rough = [
            rows.shifted(by, kept),
            self.rough[1].shifted(by.yx(), turned),
        ];
        self.whole.take();

        // The cells at the edges of what is kept have new neighbours.
        let around = kept
            .inflate(1)
            .intersect(IRect::from_corners(IVec2::ZERO, size));
        let inner = overlap(size, by, 1);
        for edge in all_but(size, inner)
            .map(|side| side.intersect(around))
            .filter(|edge| !edge.is_empty())
        {
            self.refresh(edge);
        }
        for fresh in all_but(size, kept) {
            let touched: Vec<IRect> = self
                .areas_over(fresh)
                .map(|it| {
                    it.shape
                        .bounds()
                        .grow(AREA_REPAIR)
                        .cells(size)
                        .intersect(fresh)
                })
                .collect();
            let is_many = touched
                .iter()
                .map(|it| i64::from(it.size().element_product()))
                .sum::<i64>()
                > fresh.size().element_product().into();
            for cells in if is_many { vec![fresh] } else { touched } {
                self.repair(cells);
            }
        }
    }

    pub fn part(&self, id: u32) -> &Convex {
        &self.areas[id as usize].shape
    }

    pub fn remove(&mut self, id: u32) {
        let shape = self.areas.remove(id as usize).shape;
        for bucket in self.buckets.tiling.over(shape.bounds()) {
            self.buckets.remove(bucket, id);
        }
    }

    /// Works out the given cells afresh. Returns the marks that have come or gone, or `None` if no
    /// cell has changed at all.
    pub fn repair(&mut self, cells: IRect) -> Option<Marks> {
        let under = |cell: IVec2| self.tiles.get(self.index(cell)).copied();
        let mut grounds: Vec<Ground> = each_in(cells)
            .map(|c| under(c).unwrap_or(Ground::PLAIN))
            .collect();
        for area in self.areas_over(cells) {
            cover(&area.shape, AREA_REACH, cells, |covered| {
                for offset in each_in(covered).map(|cell| cell - cells.min) {
                    grounds[(offset.y * cells.width() + offset.x) as usize] = area.rank.1;
                }
            });
        }

        if each_in(cells)
            .zip(&grounds)
            .all(|(cell, &ground)| self.ground(self.index(cell)) == ground)
        {
            return None;
        }
        let (weights, cell_marks) = (
            Arc::make_mut(&mut self.weights),
            Arc::make_mut(&mut self.marks),
        );
        let (mut changed, mut marks) = (IRect::EMPTY, Marks(0));
        for (cell, ground) in each_in(cells).zip(grounds) {
            let index = self.rough[0].index(cell);
            let old = Ground {
                weight: weights[index],
                mark: cell_marks[index],
            };
            if old != ground {
                changed = changed.union_point(cell);
                marks.0 |= 1 << old.mark ^ 1 << ground.mark;
                (weights[index], cell_marks[index]) = (ground.weight, ground.mark);
            }
        }
        self.seen.0 |= marks.0;

        let (min, max) = (
            (changed.min - 1).max(IVec2::ZERO),
            (changed.max + 2).min(self.size()),
        );
        self.refresh(IRect { min, max });
        Some(marks)
    }

    /// The areas that may touch some cells, from the bottom up.
    fn areas_over(&self, cells: IRect) -> impl Iterator<Item = &AreaPart> {
        let mut ids: Vec<u32> = self
            .buckets
            .over(Aabb::of_cells(cells))
            .map(|e| e.id)
            .collect();
        ids.sort_unstable_by_key(|&id| (self.areas[id as usize].rank, id));
        ids.dedup();
        ids.into_iter().map(|id| &self.areas[id as usize])
    }

    /// Brings the rough cells and the summaries up to date in a rectangle that is not empty.
    fn refresh(&mut self, cells: IRect) {
        let size = self.size();
        for cell in each_in(cells) {
            let (min, max) = ((cell - 1).max(IVec2::ZERO), (cell + 2).min(size));
            let own = self.ground(self.index(cell));
            let is_rough = each_in(IRect { min, max }).any(|c| self.ground(self.index(c)) != own);
            self.rough[0].set(cell, is_rough);
            self.rough[1].set(cell.yx(), is_rough);
        }
        let (min, max) = (cells.min / PATCH, (cells.max - 1) / PATCH + 1);
        for patch in each_in(IRect { min, max }) {
            let (min, max) = (patch * PATCH, ((patch + 1) * PATCH).min(size));
            let positions = || each_in(IRect { min, max }).map(|cell| self.index(cell));
            let summary = Summary {
                cheapest: positions()
                    .map(|i| self.weights[i])
                    .fold(u32::MAX, u32::min),
                rough: positions().filter(|&i| self.rough[0].at(i)).count() as u32,
                bargains: positions().filter(|&i| self.weights[i] < PLAIN).count() as u32,
            };
            let index = self.patch_index(patch);
            let old = std::mem::replace(&mut self.patches[index], summary);
            // Only when cheap ground gets dearer must every patch be looked at again.
            let holds = |(whole, _): &(Summary, Aabb)| {
                (old.cheapest > whole.cheapest || summary.cheapest <= old.cheapest)
                    && (old.bargains == 0 || summary.bargains > 0)
            };
            if let Some(mut whole) = self.whole.take().filter(holds) {
                whole.0.rough -= old.rough;
                whole.0.bargains -= old.bargains;
                self.whole = OnceLock::from(take_in(whole, patch, summary));
            }
        }
    }
}

/// Gives each cell of a table of rows the value of the one that is `by` further on, or else `blank`.
fn slide<T: Copy>(
    values: &mut [T],
    index: impl Fn(IVec2) -> usize,
    size: IVec2,
    by: IVec2,
    blank: T,
) {
    let kept = overlap(size, by, 0);
    if !kept.is_empty() {
        values.copy_within(
            index(kept.min + by)..=index(kept.max - 1 + by),
            index(kept.min),
        );
    }
    for IRect { min, max } in all_but(size, kept) {
        for y in min.y..max.y {
            values[index(min.with_y(y))..][..(max.x - min.x) as usize].fill(blank);
        }
    }
}

fn take_in((whole, bounds): (Summary, Aabb), patch: IVec2, own: Summary) -> (Summary, Aabb) {
    let sum = Summary {
        cheapest: whole.cheapest.min(own.cheapest),
        rough: whole.rough + own.rough,
        bargains: whole.bargains + own.bargains,
    };
    let cells = IRect::from_corners(patch * PATCH, (patch + 1) * PATCH);
    (
        sum,
        if own.bargains > 0 {
            bounds.union(Aabb::of_cells(cells))
        } else {
            bounds
        },
    )
}
