//! The obstacles' real shapes and the wall tiles, in buckets.

mod caster;
mod tiles;

use bevy::math::{IRect, IVec2};
use slab::Slab;
use smallvec::SmallVec;

pub use caster::Caster;
pub use tiles::SIDE as SCROLL_STEP;

use super::Kinds;
use crate::geometry::bits::{all_but, each_in, overlap};
use crate::geometry::tolerance::{BROAD_PHASE, HAIR};
use crate::geometry::{Aabb, Buckets, Convex, Layout, Tiling};

/// The id of an entry that is a rectangle of wall tiles, and so is its own shape.
const TILES: u32 = u32::MAX;

/// One convex piece of an obstacle.
#[derive(Clone)]
pub struct Part {
    pub shape: Convex,
    /// The extra distance, in cells, that smoothed paths try to keep while the obstacle moves.
    pub room: f32,
    /// Whether it has been still long enough for precomputed tables to rely on it.
    pub is_resting: bool,
    pub kind: u8,
}

impl Part {
    /// The bounds of the shape and the room round it.
    pub fn bounds(&self) -> Aabb {
        self.shape.bounds().grow(self.room.into())
    }

    /// The buckets that it is in, given its bounds.
    fn buckets(&self, tiling: Tiling, bounds: Aabb) -> impl Iterator<Item = usize> {
        // A long, slanted part misses most of the buckets under its box.
        let is_large = (bounds.max - bounds.min).min_element() > f64::from(2 * tiles::SIDE);
        let touches = |Aabb { min, max }: Aabb| {
            self.shape.distance(min.midpoint(max)) <= min.distance(max) + f64::from(self.room)
        };
        (tiling.over(bounds)).filter(move |&bucket| !is_large || touches(tiling.bounds(bucket)))
    }

    /// Its kind if it is resting, and otherwise none.
    pub fn resting_kind(&self) -> Kinds {
        match self.is_resting {
            true => Kinds::of(self.kind),
            false => Kinds::default(),
        }
    }
}

/// Something that blocks an area.
pub enum Solid<'a> {
    Tiles(Aabb),
    Part(&'a Part),
}

pub struct Solids {
    pub layout: Layout,
    /// Every kind of obstacle that there has been. Standers always count, so that the first changes no key.
    pub kinds_seen: Kinds,
    parts: Slab<Part>,
    buckets: Buckets,
    /// The wall tiles in each bucket. Empty until there is one.
    walls: Vec<u64>,
    /// How many parts ask for room.
    moving: usize,
    /// The parts that are to go.
    leaving: Vec<u32>,
}

impl Solids {
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            kinds_seen: Kinds::TILES.with(Kinds::STANDERS),
            parts: Slab::new(),
            buckets: Buckets::new(Tiling::new(layout.size, tiles::SIDE)),
            walls: Vec::new(),
            moving: 0,
            leaving: Vec::new(),
        }
    }

    pub fn with_walls(layout: Layout, mut is_wall: impl FnMut(IVec2) -> bool) -> Self {
        let mut solids = Self::new(layout);
        solids.walls = vec![0; solids.buckets.tiling.len()];
        for cell in
            each_in(IRect::from_corners(IVec2::ZERO, layout.size)).filter(|&cell| is_wall(cell))
        {
            solids.walls[solids.buckets.tiling.nth(cell / tiles::SIDE)] |= tiles::bit(cell);
        }
        let squares = (layout.size + tiles::SIDE - 1) / tiles::SIDE;
        each_in(IRect::from_corners(IVec2::ZERO, squares))
            .for_each(|square| solids.index_walls(square));
        solids
    }

    pub fn is_wall(&self, cell: IVec2) -> bool {
        let walls = || self.walls.get(self.buckets.tiling.nth(cell / tiles::SIDE));
        self.layout.has_cell(cell) && walls().is_some_and(|walls| walls & tiles::bit(cell) != 0)
    }

    pub fn toggle_wall(&mut self, cell: IVec2) {
        self.walls.resize(self.buckets.tiling.len(), 0);
        self.walls[self.buckets.tiling.nth(cell / tiles::SIDE)] ^= tiles::bit(cell);
        self.index_walls(cell / tiles::SIDE);
    }

    fn index_walls(&mut self, square: IVec2) {
        let bucket = self.buckets.tiling.nth(square);
        let rectangles = tiles::rectangles(self.walls[bucket], square * tiles::SIDE);
        self.buckets.replace(bucket, TILES, rectangles);
    }

    pub fn insert(&mut self, part: Part) -> u32 {
        let (id, bounds) = (self.parts.vacant_key() as u32, part.bounds());
        for bucket in part.buckets(self.buckets.tiling, bounds) {
            self.buckets.insert(bucket, bounds, id);
        }
        self.kinds_seen |= Kinds::of(part.kind);
        self.moving += usize::from(part.room > 0.);
        if self.parts.len() == self.parts.capacity() {
            // Doubling would leave up to half of a level's largest table empty.
            self.parts.reserve_exact(16 + self.parts.len() / 32);
        }
        self.parts.insert(part);
        id
    }

    /// Moves the bounds by whole buckets. The tiles that they leave are lost.
    pub fn scroll(&mut self, layout: Layout, by: IVec2) {
        let (tiling, squares) = (
            self.buckets.tiling,
            (layout.size + tiles::SIDE - 1) / tiles::SIDE,
        );
        // The last of a row may stick out of the grid, so those at the ends are done afresh.
        let (steps, kept) = (by / tiles::SIDE, overlap(squares, by / tiles::SIDE, 1));
        self.buckets.scroll(steps, kept);
        if !self.walls.is_empty() {
            let old = std::mem::replace(&mut self.walls, vec![0; tiling.len()]);
            for square in each_in(overlap(squares, steps, 0)) {
                self.walls[tiling.nth(square)] = old[tiling.nth(square + steps)]
                    & tiles::first(layout.size - square * tiles::SIDE);
            }
            all_but(squares, kept)
                .flat_map(each_in)
                .for_each(|square| self.index_walls(square));
        }
        let (inside, mut boxes) = (
            Aabb::of_cells(IRect {
                min: kept.min * tiles::SIDE,
                max: kept.max * tiles::SIDE,
            }),
            Vec::new(),
        );
        let is_new = |&bucket: &usize| {
            kept.is_empty()
                || !IRect {
                    max: kept.max - 1,
                    ..kept
                }
                .contains(tiling.square(bucket))
        };
        for (id, part) in &mut self.parts {
            part.shape.shift(-by.as_dvec2());
            let bounds = part.bounds();
            if inside.union(bounds.grow(BROAD_PHASE)) != inside {
                boxes.extend(
                    part.buckets(tiling, bounds)
                        .filter(is_new)
                        .map(|bucket| (bucket, bounds, id as u32)),
                );
            }
        }
        self.buckets.insert_all(&mut boxes);
        self.layout = layout;
    }

    /// Has a part go at the next [`sweep`](Self::sweep).
    pub fn remove(&mut self, id: u32) -> &Part {
        self.leaving.push(id);
        self.part(id)
    }

    /// Takes out the removed parts. It goes through each bucket once, however many leave it.
    pub fn sweep(&mut self) {
        if self.leaving.is_empty() {
            return;
        }
        let (tiling, mut touched) = (self.buckets.tiling, SmallVec::<[usize; 16]>::new());
        for id in self.leaving.drain(..) {
            let part = self.parts.remove(id as usize);
            // Scrolling may have rounded it out of a bucket that it was only just in.
            touched.extend(tiling.over(part.bounds().grow(HAIR)));
            self.moving -= usize::from(part.room > 0.);
        }
        touched.sort_unstable();
        touched.dedup();
        for bucket in touched {
            self.buckets
                .retain(bucket, |id| id == TILES || self.parts.contains(id as usize));
        }
    }

    pub fn part(&self, id: u32) -> &Part {
        &self.parts[id as usize]
    }

    /// Returns the part's kind.
    pub fn mark_resting(&mut self, id: u32) -> Kinds {
        let part = &mut self.parts[id as usize];
        part.is_resting = true;
        part.resting_kind()
    }

    /// Visits once each solid that may touch an area, but for those of the `ignored` kinds.
    pub fn over(&self, area: Aabb, ignored: Kinds, mut visit: impl FnMut(Solid)) {
        let mut ids = Vec::new();
        for entry in self.buckets.over(area) {
            match entry.id {
                TILES if ignored.covers(Kinds::TILES) => {}
                TILES => visit(Solid::Tiles(entry.bounds())),
                id => ids.push(id),
            }
        }
        ids.sort_unstable();
        ids.dedup();
        for part in ids.into_iter().map(|id| self.part(id)) {
            if !ignored.covers(Kinds::of(part.kind)) {
                visit(Solid::Part(part));
            }
        }
    }
}
