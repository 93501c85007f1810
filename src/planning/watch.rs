//! An index of the segments of many paths, which finds the few that a change could have cut.

use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy::math::{DVec2, IVec2, Vec2};
use bevy::platform::collections::HashMap;
use slotmap::{SlotMap, new_key_type};

use crate::geometry::tolerance::BROAD_PHASE;
use crate::geometry::{Aabb, Layout, Ray, Tiling};
use crate::route::Floor;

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
    side: i32,
    /// They wrap round, so that none has to be moved when the map scrolls.
    zones: Tiling,
    /// The segments near each zone. Those of removed paths are swept out when a list is full.
    segments: Vec<Mutex<Vec<Segment>>>,
}

impl Tier {
    /// The whole zones that a map has scrolled by, and the cells that are left over.
    fn turned(&self, layout: &Layout) -> (IVec2, DVec2) {
        let side = IVec2::splat(self.side);
        (
            layout.scrolled.div_euclid(side),
            layout.scrolled.rem_euclid(side).as_dvec2(),
        )
    }
}

fn lock(list: &Mutex<Vec<Segment>>) -> MutexGuard<'_, Vec<Segment>> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}

/// It keeps segments in the grid space that their maps had before any scrolling.
pub struct Watchlist<T> {
    floors: HashMap<Floor, [Tier; 3]>,
    owners: SlotMap<WatchKey, T>,
}

impl<T> Default for Watchlist<T> {
    fn default() -> Self {
        Self {
            floors: HashMap::new(),
            owners: SlotMap::with_key(),
        }
    }
}

impl<T: Copy + Ord> Watchlist<T> {
    /// Gets ready for paths on a floor.
    pub fn open(&mut self, floor: Floor, size: IVec2) {
        let tier = |side: i32| {
            let side = side.max(size.max_element() / MAX_ZONES);
            let zones = Tiling::new(size + side, side);
            let segments = (0..zones.len()).map(|_| Mutex::default()).collect();
            Tier {
                side,
                zones,
                segments,
            }
        };
        self.floors.entry(floor).or_insert_with(|| SIDES.map(tier));
    }

    pub fn close(&mut self, floor: Floor) {
        self.floors.remove(&floor);
    }

    /// Names a new path, which has no segments yet.
    pub fn add(&mut self, owner: T) -> WatchKey {
        self.owners.insert(owner)
    }

    /// Watches for changes within `reach` of a path's segments, which come with their numbers. Many threads can do this at once.
    /// One that is outside the bounds must be traced again when they move.
    pub fn trace(
        &self,
        path: WatchKey,
        (floor, layout): (Floor, &Layout),
        segments: impl Iterator<Item = (Ray, u32)>,
        reach: f64,
    ) {
        let Some(tiers) = self.floors.get(&floor) else {
            return;
        };
        let too_small = SIDES[..2]
            .iter()
            .filter(|&&side| f64::from(side) < 4. * reach);
        let (tier, scrolled) = (&tiers[too_small.count()], layout.scrolled.as_dvec2());
        let (turns, rest) = tier.turned(layout);
        for (mut ray, number) in segments {
            // Outside the grid, `f32` may be too coarse to say where a segment is.
            let slop = (ray.length + 4. * scrolled.abs().max_element()) * f64::from(f32::EPSILON);
            let segment = Segment {
                middle: (ray.at(ray.length / 2.) + scrolled).as_vec2(),
                half: (ray.direction * (ray.length / 2.)).as_vec2(),
                reach: (reach + slop + BROAD_PHASE) as f32,
                number,
                path,
            };
            ray.from += rest;
            let _ = tier.zones.along::<()>(&ray, reach, |row| {
                for mut list in
                    row.map(|zone| lock(&tier.segments[tier.zones.wrapped(zone, turns)]))
                {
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
    pub fn near(&self, (floor, layout): (Floor, &Layout), areas: &[Aabb]) -> Vec<(T, u32)> {
        let (tiers, mut found) = (self.floors.get(&floor).map_or(&[][..], |it| it), Vec::new());
        for &area in areas.iter().filter(|_| !self.owners.is_empty()) {
            // An area may be far larger than `f32` can place exactly, but no segment is.
            let [min, max] = [area.min, area.max].map(|c| {
                (c.clamp(DVec2::splat(-2e6), DVec2::splat(2e6)) + layout.scrolled.as_dvec2())
                    .as_vec2()
            });
            let (middle, half) = (min.midpoint(max), (max - min) * (0.5 + f32::EPSILON));
            let lists = tiers.iter().flat_map(|tier| {
                let (turns, rest) = tier.turned(layout);
                tier.zones
                    .over(area.shifted(rest))
                    .map(move |zone| &tier.segments[tier.zones.wrapped(zone, turns)])
            });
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
