//! A uniform grid of buckets that finds the boxes near a ray or an area.

use std::ops::{ControlFlow, Range};

use bevy::math::{DVec2, IRect, IVec2, Vec2, Vec2Swizzles, Vec4, Vec4Swizzles};
use smallvec::SmallVec;

use super::bits::{each_in, window};
use super::tolerance::BROAD_PHASE;
use super::{Aabb, Ray};

/// A box in a bucket, and the caller's id for it.
#[derive(Clone, Copy)]
pub struct Entry {
    /// The minimum corner and the negated maximum, so that one comparison tests all four sides.
    sides: [f32; 4],
    pub id: u32,
}

impl Entry {
    pub fn bounds(&self) -> Aabb {
        let [x0, y0, x1, y1] = self.sides.map(f64::from);
        Aabb {
            min: DVec2::new(x0, y0),
            max: DVec2::new(-x1, -y1),
        }
    }
}

/// Square buckets over the grid, in a ring of endless ones that hold all that lies outside.
#[derive(Clone, Copy)]
pub struct Tiling {
    side: f64,
    per_cell: f64,
    /// Buckets a row and a column, the ring included.
    count: IVec2,
}

impl Tiling {
    pub fn new(cells: IVec2, side: i32) -> Self {
        Self {
            side: side.into(),
            per_cell: f64::from(side).recip(),
            count: (cells + side - 1) / side + 2,
        }
    }

    pub fn len(&self) -> usize {
        (self.count.x * self.count.y) as usize
    }

    fn slot(&self, position: f64, count: i32) -> i32 {
        ((position * self.per_cell + 1.) as i32)
            .max(0)
            .min(count - 1)
    }

    /// The bucket that is so many from the first of the grid, which may be one step outside it.
    pub fn nth(&self, steps: IVec2) -> usize {
        ((steps.y + 1) * self.count.x + steps.x + 1) as usize
    }

    /// The reverse of [`nth`](Self::nth).
    pub fn square(&self, bucket: usize) -> IVec2 {
        IVec2::new(bucket as i32 % self.count.x, bucket as i32 / self.count.x) - 1
    }

    /// Which bucket stands for another in a tiling that has been turned round by so many, as a torus.
    pub fn wrapped(&self, bucket: usize, by: IVec2) -> usize {
        match by == IVec2::ZERO {
            true => bucket,
            false => self.nth((self.square(bucket) + 1 + by).rem_euclid(self.count) - 1),
        }
    }

    fn limits(&self, slot: i32, count: i32) -> (f64, f64) {
        let high = f64::from(slot) * self.side;
        (
            if slot == 0 { -1e30 } else { high - self.side },
            if slot == count - 1 { 1e30 } else { high },
        )
    }

    pub fn bounds(&self, bucket: usize) -> Aabb {
        let (x0, x1) = self.limits(bucket as i32 % self.count.x, self.count.x);
        let (y0, y1) = self.limits(bucket as i32 / self.count.x, self.count.y);
        Aabb {
            min: DVec2::new(x0, y0),
            max: DVec2::new(x1, y1),
        }
    }

    fn row(&self, y: i32, from: f64, to: f64) -> Range<usize> {
        let bucket = |x: f64| (y * self.count.x + self.slot(x, self.count.x)) as usize;
        bucket(from)..bucket(to) + 1
    }

    /// The buckets that an area touches.
    pub fn over(self, area: Aabb) -> impl Iterator<Item = usize> {
        let rows = self.slot(area.min.y, self.count.y)..=self.slot(area.max.y, self.count.y);
        rows.flat_map(move |y| self.row(y, area.min.x, area.max.x))
    }

    /// Visits the buckets within `reach` of a ray, a row at a time from the ray's start.
    #[inline(always)]
    pub fn along<B>(
        &self,
        ray: &Ray,
        reach: f64,
        mut visit: impl FnMut(Range<usize>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let Aabb { min, max } = ray.bounds();
        let first = self.slot(min.y - reach, self.count.y);
        let last = self.slot(max.y + reach, self.count.y);
        if first == last {
            return visit(self.row(first, min.x - reach, max.x + reach));
        }
        // A level ray is given a slope so steep that each row takes all of it.
        let rise = ray.direction.y.abs().max(1e-18).copysign(ray.direction.y);
        let slope = ray.direction.x / rise;
        for step in 0..last - first + 1 {
            let y = if rise > 0. { first + step } else { last - step };
            let (bottom, top) = self.limits(y, self.count.y);
            let a = ray.from.x + (bottom - reach - ray.from.y) * slope;
            let b = ray.from.x + (top + reach - ray.from.y) * slope;
            let (left, right) = if a < b { (a, b) } else { (b, a) };
            let left = if left > min.x { left } else { min.x };
            let right = if right < max.x { right } else { max.x };
            if left <= right {
                visit(self.row(y, left - reach, right + reach))?;
            }
        }
        ControlFlow::Continue(())
    }
}

pub struct Buckets {
    pub tiling: Tiling,
    /// Most hold a box or two, so room to grow would be mostly waste.
    entries: Vec<Box<[Entry]>>,
    /// A bit for each bucket that is not empty, which lets a ray cross open ground without a look.
    occupied: Vec<u64>,
}

impl Buckets {
    pub fn new(tiling: Tiling) -> Self {
        Self {
            tiling,
            entries: vec![Box::default(); tiling.len()],
            occupied: vec![0; tiling.len() / 64 + 2],
        }
    }

    fn edit(&mut self, bucket: usize, edit: impl FnOnce(&mut Vec<Entry>)) {
        let mut entries = std::mem::take(&mut self.entries[bucket]).into_vec();
        edit(&mut entries);
        let word = &mut self.occupied[bucket / 64];
        *word = *word & !(1 << (bucket % 64)) | u64::from(!entries.is_empty()) << (bucket % 64);
        self.entries[bucket] = entries.into();
    }

    fn entry(&self, bucket: usize, bounds: Aabb, id: u32) -> Entry {
        let own = self.tiling.bounds(bucket);
        let min = bounds.min.max(own.min).as_vec2();
        let max = bounds.max.min(own.max).as_vec2();
        let sides = [min.x, min.y, -max.x, -max.y];
        Entry { sides, id }
    }

    /// Puts the part of `bounds` that lies in a bucket there.
    pub fn insert(&mut self, bucket: usize, bounds: Aabb, id: u32) {
        self.insert_all(&mut [(bucket, bounds, id)]);
    }

    /// The same for many, with each bucket grown once.
    pub fn insert_all(&mut self, boxes: &mut [(usize, Aabb, u32)]) {
        boxes.sort_unstable_by_key(|&(bucket, _, id)| (bucket, id));
        for boxes in boxes.chunk_by(|a, b| a.0 == b.0) {
            let new: SmallVec<[Entry; 4]> = boxes
                .iter()
                .map(|&(bucket, bounds, id)| self.entry(bucket, bounds, id))
                .collect();
            self.edit(boxes[0].0, |entries| {
                entries.reserve_exact(new.len());
                entries.extend_from_slice(&new);
            });
        }
    }

    /// Fills a rectangle of buckets from those that are so many further on, and empties all others.
    pub fn scroll(&mut self, by: IVec2, kept: IRect) {
        let (tiling, mut old) = (self.tiling, std::mem::replace(self, Self::new(self.tiling)));
        let shift = (by.as_dvec2() * tiling.side).as_vec2();
        for square in each_in(kept) {
            let (from, to) = (tiling.nth(square + by), tiling.nth(square));
            self.entries[to] = std::mem::take(&mut old.entries[from]);
            self.occupied[to / 64] |= u64::from(!self.entries[to].is_empty()) << (to % 64);
            for entry in &mut self.entries[to] {
                entry.sides =
                    (Vec4::from_array(entry.sides) + Vec4::from((-shift, shift))).to_array();
            }
        }
    }

    /// Gives an id these boxes, which lie within the bucket, in place of those that it has there.
    pub fn replace(&mut self, bucket: usize, id: u32, boxes: impl Iterator<Item = IRect>) {
        let mut new = SmallVec::<[Entry; 16]>::new();
        for IRect { min, max } in boxes {
            new.push(Entry {
                sides: [min.x as f32, min.y as f32, -max.x as f32, -max.y as f32],
                id,
            });
        }
        self.edit(bucket, |entries| {
            entries.retain(|entry| entry.id != id);
            entries.reserve_exact(new.len());
            entries.extend_from_slice(&new);
        });
    }

    pub fn remove(&mut self, bucket: usize, id: u32) {
        self.retain(bucket, |other| other != id);
    }

    pub fn retain(&mut self, bucket: usize, stays: impl Fn(u32) -> bool) {
        self.edit(bucket, |entries| entries.retain(|entry| stays(entry.id)));
    }

    /// The boxes that may touch an area. One that spans buckets comes once for each.
    pub fn over(&self, area: Aabb) -> impl Iterator<Item = &Entry> {
        let area = area.grow(BROAD_PHASE);
        let entries = self.tiling.over(area).flat_map(|b| &self.entries[b]);
        entries.filter(move |entry| entry.bounds().overlaps(area))
    }

    /// Visits the boxes that may be within `reach` of a ray.
    #[inline(always)]
    pub fn along<B>(
        &self,
        ray: &Ray,
        reach: f64,
        mut visit: impl FnMut(&Entry) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let wide = reach + BROAD_PHASE;
        let Aabb { min, max } = ray.bounds().grow(wide);
        let limits = Vec4::new(max.x as f32, max.y as f32, -min.x as f32, -min.y as f32);
        // Weights that pick out a box's extreme corner on each side of the ray's line.
        let normal = ray.direction.perp();
        let signed = Vec4::from((normal.as_vec2(), -normal.as_vec2()));
        let (left, right) = (signed.max(Vec4::ZERO), signed.zwxy().max(Vec4::ZERO));
        let offset = normal.dot(ray.from);
        let across = Vec2::new((wide + offset) as f32, (wide - offset) as f32).xyxy();
        self.tiling.along(
            ray,
            reach,
            #[inline(always)]
            |mut row| {
                while !row.is_empty() {
                    let (first, count) = (row.start, row.len().min(63));
                    let mut occupied = window(&self.occupied, first) & ((1 << count) - 1);
                    row.start += count;
                    while occupied != 0 {
                        for entry in &self.entries[first + occupied.trailing_zeros() as usize] {
                            let sides = Vec4::from_array(entry.sides);
                            let (a, b) = (sides * left, sides * right);
                            let sums =
                                Vec4::new(a.x, b.x, a.y, b.y) + Vec4::new(a.z, b.z, a.w, b.w);
                            if (sides.cmple(limits) & (sums + sums.zwxy()).cmple(across)).all() {
                                visit(entry)?;
                            }
                        }
                        occupied &= occupied - 1;
                    }
                }
                ControlFlow::Continue(())
            },
        )
    }
}
