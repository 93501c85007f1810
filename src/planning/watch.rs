//! An index of the segments of many paths, which finds the few that a change could have cut.

use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy::math::{IVec2, Vec2};
use slotmap::{SlotMap, new_key_type};

use crate::geometry::tolerance::BROAD_PHASE;
use crate::geometry::{Aabb, Ray, Tiling};

/// The sides of the zones, in cells, for narrow, wide and huge agents. A segment is listed in zones that
/// are larger than its agent, and so in few.
const SIDES: [i32; 3] = [16, 128, 1024];
/// A large grid has larger zones, so that there are at most this many along a side.
const MAX_ZONES: i32 = 64;

new_key_type! {
    /// Names a path in a [`Watchlist`].
    pub struct WatchKey;
}

#[derive(Clone, Copy)]
struct Segment {
    middle: Vec2,
    half: Vec2,
    reach: f32,
    number: u32,
    path: WatchKey,
}

struct Tier {
    zones: Tiling,
    /// The segments near each zone. Those of removed paths are swept out when a list is full.
    segments: Vec<Mutex<Vec<Segment>>>,
}

fn lock(list: &Mutex<Vec<Segment>>) -> MutexGuard<'_, Vec<Segment>> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Watchlist<T> {
    tiers: [Tier; 3],
    owners: SlotMap<WatchKey, T>,
}

impl<T: Copy + Ord> Watchlist<T> {
    pub fn new(size: IVec2) -> Self {
        let tier = |side: i32| {
            let zones = Tiling::new(size, side.max(size.max_element() / MAX_ZONES));
            let segments = (0..zones.len()).map(|_| Mutex::default()).collect();
            Tier { zones, segments }
        };
        Self {
            tiers: SIDES.map(tier),
            owners: SlotMap::with_key(),
        }
    }

    /// Names a new path, which has no segments yet.
    pub fn add(&mut self, owner: T) -> WatchKey {
        self.owners.insert(owner)
    }

    /// Watches for changes within `reach` of a path's segments, which come with their numbers. Many threads can do this at once.
    pub fn trace(&self, path: WatchKey, segments: impl Iterator<Item = (Ray, u32)>, reach: f64) {
        let too_small = SIDES[..2]
            .iter()
            .filter(|&&side| f64::from(side) < 4. * reach);
        let tier = &self.tiers[too_small.count()];
        for (ray, number) in segments {
            // Outside the grid, `f32` may be too coarse to say where a segment is.
            let slop = ray.length * f64::from(f32::EPSILON);
            let segment = Segment {
                middle: ray.at(ray.length / 2.).as_vec2(),
                half: (ray.direction * (ray.length / 2.)).as_vec2(),
                reach: (reach + slop + BROAD_PHASE) as f32,
                number,
                path,
            };
            let _ = tier.zones.along::<()>(&ray, reach, |row| {
                for mut list in tier.segments[row].iter().map(lock) {
                    if list.len() == list.capacity() {
                        list.retain(|segment| self.owners.contains_key(segment.path));
                        let room = 4 + list.len() / 2;
                        list.reserve_exact(room);
                    }
                    list.push(segment);
                }
                ControlFlow::Continue(())
            });
        }
    }

    pub fn remove(&mut self, path: WatchKey) {
        self.owners.remove(path);
    }

    /// The owner and the number of each segment that is near one of the areas, in order.
    pub fn near(&self, areas: &[Aabb]) -> Vec<(T, u32)> {
        let mut found = Vec::new();
        for &area in areas.iter().filter(|_| !self.owners.is_empty()) {
            // An area may be far larger than `f32` can place exactly, but no segment is.
            let [min, max] = [area.min, area.max]
                .map(|c| c.as_vec2().clamp(Vec2::splat(-2e6), Vec2::splat(2e6)));
            let (middle, half) = (min.midpoint(max), (max - min) * (0.5 + f32::EPSILON));
            let lists = (self.tiers.iter())
                .flat_map(|tier| tier.zones.over(area).map(|zone| &tier.segments[zone]));
            for list in lists.map(lock) {
                for segment in list.iter() {
                    let (offset, half, extent) = (
                        segment.middle - middle,
                        half + segment.reach,
                        segment.half.abs(),
                    );
                    let crosses = segment.half.perp_dot(offset).abs()
                        <= extent.x * half.y + extent.y * half.x;
                    if crosses & offset.abs().cmple(half + extent).all() {
                        found.extend(
                            self.owners
                                .get(segment.path)
                                .map(|&owner| (owner, segment.number)),
                        );
                    }
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
