//! The obstacles' real shapes, and casts against them.

mod tiles;

use std::ops::ControlFlow;
use std::sync::OnceLock;

use bevy::math::{DVec2, IVec2};
use slab::Slab;

use crate::geometry::{Aabb, Buckets, Convex, Layout, Ray, Tiling, center};
use crate::map::terrain::TerrainMap;

/// The id of an entry that is a rectangle of wall tiles, and so is its own shape.
const TILES: u32 = u32::MAX;

/// One convex piece of an obstacle.
#[derive(Clone)]
pub struct Part {
    pub shape: Convex,
    /// The extra distance, in cells, that smoothed paths try to keep while the obstacle moves.
    pub room: f32,
    /// Whether it has been still long enough for precomputed tables to rely on it.
    pub resting: bool,
}

impl Part {
    /// The bounds of the shape and the room round it.
    pub fn bounds(&self) -> Aabb {
        self.shape.bounds().grow(self.room.into())
    }
}

/// Something that blocks an area.
pub enum Solid<'a> {
    Tiles(Aabb),
    Part(&'a Part),
}

pub struct Scene {
    pub layout: Layout,
    /// What the ground costs. Empty until that matters.
    terrain: OnceLock<Box<TerrainMap>>,
    parts: Slab<Part>,
    buckets: Buckets,
    /// The wall tiles in each bucket. Empty until there is one.
    walls: Vec<u64>,
    /// How many parts ask for room.
    moving: usize,
}

impl Scene {
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            terrain: OnceLock::new(),
            parts: Slab::new(),
            buckets: Buckets::new(Tiling::new(layout.size, tiles::SIDE)),
            walls: Vec::new(),
            moving: 0,
        }
    }

    pub fn with_walls(layout: Layout, mut is_wall: impl FnMut(IVec2) -> bool) -> Self {
        let mut scene = Self::new(layout);
        scene.walls = vec![0; scene.buckets.tiling.len()];
        for y in 0..layout.size.y {
            for cell in (0..layout.size.x).map(|x| IVec2::new(x, y)) {
                if is_wall(cell) {
                    scene.walls[scene.buckets.tiling.at(center(cell))] |= tiles::bit(cell);
                }
            }
        }
        (0..scene.walls.len()).for_each(|bucket| scene.index_walls(bucket));
        scene
    }

    pub fn terrain(&self) -> Option<&TerrainMap> {
        self.terrain.get().map(Box::as_ref)
    }

    pub fn terrain_or_plain(&self) -> &TerrainMap {
        self.terrain
            .get_or_init(|| Box::new(TerrainMap::new(self.layout.size)))
    }

    pub fn terrain_mut(&mut self) -> &mut TerrainMap {
        self.terrain_or_plain();
        self.terrain.get_mut().expect("it has just been made")
    }

    pub fn is_wall(&self, cell: IVec2) -> bool {
        let walls = self.walls.get(self.buckets.tiling.at(center(cell)));
        self.layout.has_cell(cell) && walls.is_some_and(|walls| walls & tiles::bit(cell) != 0)
    }

    pub fn toggle_wall(&mut self, cell: IVec2) {
        let bucket = self.buckets.tiling.at(center(cell));
        self.walls.resize(self.buckets.tiling.len(), 0);
        self.walls[bucket] ^= tiles::bit(cell);
        self.buckets.remove(bucket, TILES);
        self.index_walls(bucket);
    }

    fn index_walls(&mut self, bucket: usize) {
        let origin = self.buckets.tiling.bounds(bucket).min.as_ivec2();
        for cells in tiles::rectangles(self.walls[bucket], origin) {
            self.buckets.insert(bucket, Aabb::of_cells(cells), TILES);
        }
    }

    pub fn insert(&mut self, part: Part) -> u32 {
        let id = self.parts.vacant_key() as u32;
        let (tiling, bounds) = (self.buckets.tiling, part.bounds());
        // A long, slanted part misses most of the buckets under its box.
        let is_large = (bounds.max - bounds.min).min_element() > f64::from(2 * tiles::SIDE);
        let touches = |Aabb { min, max }: Aabb| {
            part.shape.distance(min.midpoint(max)) <= min.distance(max) + f64::from(part.room)
        };
        for bucket in tiling.over(bounds) {
            if !is_large || touches(tiling.bounds(bucket)) {
                self.buckets.insert(bucket, bounds, id);
            }
        }
        self.moving += usize::from(part.room > 0.);
        if self.parts.len() == self.parts.capacity() {
            // Doubling would leave up to half of a level's largest table empty.
            self.parts.reserve_exact(16 + self.parts.len() / 16);
        }
        self.parts.insert(part);
        id
    }

    pub fn remove(&mut self, id: u32) -> Part {
        let part = self.parts.remove(id as usize);
        for bucket in self.buckets.tiling.over(part.bounds()) {
            self.buckets.remove(bucket, id);
        }
        self.moving -= usize::from(part.room > 0.);
        part
    }

    pub fn part(&self, id: u32) -> &Part {
        &self.parts[id as usize]
    }

    pub fn mark_resting(&mut self, id: u32) {
        self.parts[id as usize].resting = true;
    }

    pub fn has_moving_parts(&self) -> bool {
        self.moving > 0
    }

    /// Visits once each solid that may touch an area.
    pub fn solids(&self, area: Aabb, mut visit: impl FnMut(Solid)) {
        let mut ids = Vec::new();
        for entry in self.buckets.over(area) {
            match entry.id {
                TILES => visit(Solid::Tiles(entry.bounds())),
                id => ids.push(id),
            }
        }
        ids.sort_unstable();
        ids.dedup();
        for id in ids {
            visit(Solid::Part(self.part(id)));
        }
    }

    /// Visits the parts that may be within `reach`, plus their room, of a ray. Some come twice.
    #[inline(always)]
    pub fn along<B>(
        &self,
        ray: &Ray,
        reach: f64,
        mut visit: impl FnMut(&Part) -> ControlFlow<B>,
    ) -> Option<B> {
        let mut previous = TILES;
        let flow = self.buckets.along(ray, reach, |entry| match entry.id {
            TILES => visit(&Part {
                shape: Convex::rectangle(entry.bounds()),
                room: 0.,
                resting: true,
            }),
            id if std::mem::replace(&mut previous, id) == id => ControlFlow::Continue(()),
            id => visit(self.part(id)),
        });
        flow.break_value()
    }

    /// Visits every part that is nearer than `reach` to a ray. Some come twice.
    pub fn each_hit(&self, ray: &Ray, reach: f64, mut visit: impl FnMut(&Part)) {
        self.along::<()>(ray, reach, |part| {
            if part.shape.hits(ray, reach) {
                visit(part);
            }
            ControlFlow::Continue(())
        });
    }

    /// Whether the segment from `a` to `b` keeps `reach` from every obstacle.
    pub fn is_clear(&self, a: DVec2, b: DVec2, reach: f64) -> bool {
        let ray = Ray::new(a, b);
        let stop_at_hit = |part: &Part| match part.shape.hits(&ray, reach) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        self.along(&ray, reach, stop_at_hit).is_none()
    }

    /// Whether a point is within the bounds and keeps `reach` from every obstacle.
    pub fn fits(&self, point: DVec2, reach: f64) -> bool {
        self.layout.contains(point) && self.is_clear(point, point, reach)
    }

    /// How far along a ray one can go before coming within `reach` of an obstacle.
    pub fn clear_length(&self, ray: &Ray, reach: f64) -> f64 {
        let mut length = ray.length;
        self.each_hit(ray, reach, |part| {
            let enter = part.shape.span(ray, reach).map_or(0., |(enter, _)| enter);
            length = length.min(enter.max(0.));
        });
        length
    }
}
