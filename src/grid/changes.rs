//! A coarse record of where the world has changed, so that most paths need no second look.

use std::ops::ControlFlow;

use bevy::math::{DVec2, IVec2};

use crate::geometry::{Aabb, Ray};
use crate::scene::{Buckets, Tiling};

/// Zones along the longer side of the grid. With the ring outside, they fit in a [`Footprint`].
const ZONES: i32 = 14;
/// Past this many, new obstacles are recorded as one box round them all.
const MAX_BLOCKED: usize = 4096;

/// A set of zones.
#[derive(Clone, Copy, Default)]
pub struct Footprint([u64; 4]);

impl Footprint {
    fn insert(&mut self, zone: usize) {
        self.0[zone / 64] |= 1 << (zone % 64);
    }

    fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a & b != 0)
    }
}

pub struct Changes {
    zones: Tiling,
    /// Goes up with every change.
    pub revision: u64,
    /// The last revision that freed ground: anywhere, and in each zone.
    last_freed: u64,
    freed: Vec<u64>,
    /// Where obstacles have appeared since the paths were last checked.
    blocked: Vec<Aabb>,
    /// The revision at that check.
    checked: u64,
}

/// The places where obstacles have appeared.
pub struct Intrusions {
    buckets: Buckets,
    footprint: Footprint,
}

impl Changes {
    pub fn new(size: IVec2) -> Self {
        let zones = Tiling::new(size, (size.max_element() + ZONES - 1) / ZONES);
        Self {
            zones,
            revision: 0,
            last_freed: 0,
            freed: vec![0; zones.len()],
            blocked: Vec::new(),
            checked: 0,
        }
    }

    pub fn block(&mut self, area: Aabb) {
        self.revision += 1;
        self.blocked.push(area);
        if self.blocked.len() > MAX_BLOCKED {
            self.blocked = vec![self.blocked.iter().copied().fold(area, Aabb::union)];
        }
    }

    pub fn free(&mut self, area: Aabb) {
        self.revision += 1;
        self.last_freed = self.revision;
        for zone in self.zones.over(area) {
            self.freed[zone] = self.revision;
        }
    }

    /// Whether ground freed after `revision` is on some way between two points that is shorter
    /// than `length`.
    pub fn freed_between(&self, revision: u64, a: DVec2, b: DVec2, length: f64) -> bool {
        let is_on_the_way = |zone: Aabb| zone.distance(a) + zone.distance(b) < length;
        let mut zones = self.freed.iter().enumerate();
        self.last_freed > revision
            && zones.any(|(zone, &at)| at > revision && is_on_the_way(self.zones.bounds(zone)))
    }

    /// The zones within `reach` of some segments.
    pub fn footprint(&self, legs: impl Iterator<Item = Ray>, reach: f64) -> Footprint {
        let mut footprint = Footprint::default();
        for leg in legs {
            let _ = self.zones.along::<()>(&leg, reach, |row| {
                row.for_each(|zone| footprint.insert(zone));
                ControlFlow::Continue(())
            });
        }
        footprint
    }

    pub fn take_intrusions(&mut self) -> Option<Intrusions> {
        if std::mem::replace(&mut self.checked, self.revision) == self.revision {
            return None;
        }
        let (mut buckets, mut footprint) = (Buckets::new(self.zones), Footprint::default());
        for area in self.blocked.drain(..) {
            for zone in self.zones.over(area) {
                buckets.insert(zone, area, 0);
                footprint.insert(zone);
            }
        }
        Some(Intrusions { buckets, footprint })
    }
}

impl Intrusions {
    pub fn meet(&self, footprint: &Footprint) -> bool {
        self.footprint.meets(footprint)
    }

    pub fn are_near(&self, leg: &Ray, reach: f64) -> bool {
        self.buckets
            .along(leg, reach, |_| ControlFlow::Break(()))
            .is_break()
    }
}
