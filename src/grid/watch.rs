//! An index of the segments of many paths, which finds the few that a change could have cut.

use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy::math::{IVec2, Vec2};
use slotmap::{SlotMap, new_key_type};

use crate::geometry::{Aabb, Ray};
use crate::scene::Tiling;

/// The sides of the zones, in cells, for narrow, wide and huge agents. A leg is listed in zones that
/// are larger than its agent, and so in few.
const SIDES: [i32; 3] = [16, 128, 1024];
/// A large grid has larger zones, so that there are at most this many along a side.
const MAX_ZONES: i32 = 64;
/// Covers the rounding of the `f32` tests, in cells.
const TOLERANCE: f32 = 0.05;

new_key_type! {
    /// Names a path in a [`Watchlist`].
    pub struct WatchKey;
}

#[derive(Clone, Copy)]
struct Leg {
    middle: Vec2,
    half: Vec2,
    reach: f32,
    number: u32,
    path: WatchKey,
}

struct Tier {
    zones: Tiling,
    /// The legs near each zone. Those of removed paths are swept out when a list is full.
    legs: Vec<Mutex<Vec<Leg>>>,
}

fn lock(list: &Mutex<Vec<Leg>>) -> MutexGuard<'_, Vec<Leg>> {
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
            let legs = (0..zones.len()).map(|_| Mutex::default()).collect();
            Tier { zones, legs }
        };
        Self {
            tiers: SIDES.map(tier),
            owners: SlotMap::with_key(),
        }
    }

    /// Names a new path, which has no legs yet.
    pub fn add(&mut self, owner: T) -> WatchKey {
        self.owners.insert(owner)
    }

    /// Watches for changes within `reach` of a path's legs. Many threads can do this at once.
    pub fn trace(&self, path: WatchKey, legs: impl Iterator<Item = Ray>, reach: f64) {
        let too_small = SIDES[..2]
            .iter()
            .filter(|&&side| f64::from(side) < 4. * reach);
        let tier = &self.tiers[too_small.count()];
        for (ray, number) in legs.zip(0..) {
            // Outside the grid, `f32` may be too coarse to say where a leg is.
            let slop = ray.length * f64::from(f32::EPSILON);
            let leg = Leg {
                middle: ray.at(ray.length / 2.).as_vec2(),
                half: (ray.direction * (ray.length / 2.)).as_vec2(),
                reach: (reach + slop) as f32 + TOLERANCE,
                number,
                path,
            };
            let _ = tier.zones.along::<()>(&ray, reach, |row| {
                for mut list in tier.legs[row].iter().map(lock) {
                    if list.len() == list.capacity() {
                        list.retain(|leg| self.owners.contains_key(leg.path));
                        let room = 4 + list.len() / 2;
                        list.reserve_exact(room);
                    }
                    list.push(leg);
                }
                ControlFlow::Continue(())
            });
        }
    }

    pub fn remove(&mut self, path: WatchKey) {
        self.owners.remove(path);
    }

    /// The owner and the number of each leg that is near one of the areas, in order.
    pub fn near(&self, areas: &[Aabb]) -> Vec<(T, u32)> {
        let mut found = Vec::new();
        for &area in areas.iter().filter(|_| !self.owners.is_empty()) {
            // An area may be far larger than `f32` can place exactly, but no leg is.
            let [min, max] = [area.min, area.max]
                .map(|c| c.as_vec2().clamp(Vec2::splat(-2e6), Vec2::splat(2e6)));
            let (middle, half) = (min.midpoint(max), (max - min) * (0.5 + f32::EPSILON));
            let lists = (self.tiers.iter())
                .flat_map(|tier| tier.zones.over(area).map(|zone| &tier.legs[zone]));
            for list in lists.map(lock) {
                for leg in list.iter() {
                    let (offset, half, extent) =
                        (leg.middle - middle, half + leg.reach, leg.half.abs());
                    let crosses =
                        leg.half.perp_dot(offset).abs() <= extent.x * half.y + extent.y * half.x;
                    if crosses & offset.abs().cmple(half + extent).all() {
                        found.extend(self.owners.get(leg.path).map(|&owner| (owner, leg.number)));
                    }
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
