//! A record of where the world has changed, so that most paths need no second look.

use bevy::math::{DVec2, IVec2};

use crate::geometry::{Aabb, Tiling};

/// Zones along the longer side of the grid.
const ZONES: i32 = 14;
/// Past this many, the changed areas are recorded as one box round them all.
const MAX_AREAS: usize = 4096;

pub struct Changes {
    zones: Tiling,
    /// Goes up with every change.
    pub revision: u64,
    /// The last revision that freed ground: anywhere, and in each zone.
    pub last_freed: u64,
    freed: Vec<u64>,
    /// The last revision that may have cut paths in each zone.
    touched: Vec<u64>,
    /// Where things have changed since the paths were last checked.
    areas: Vec<Aabb>,
}

impl Changes {
    pub fn new(size: IVec2) -> Self {
        let zones = Tiling::new(size, (size.max_element() + ZONES - 1) / ZONES);
        Self {
            zones,
            revision: 0,
            last_freed: 0,
            freed: vec![0; zones.len()],
            touched: vec![0; zones.len()],
            areas: Vec::new(),
        }
    }

    /// Notes a change that may have cut paths.
    pub fn touch(&mut self, area: Aabb) {
        self.revision += 1;
        for zone in self.zones.over(area) {
            self.touched[zone] = self.revision;
        }
        self.areas.push(area);
        if self.areas.len() > MAX_AREAS {
            self.areas = vec![self.areas.iter().copied().fold(area, Aabb::union)];
        }
    }

    /// Whether something has changed since the paths were last checked.
    pub fn has_areas(&self) -> bool {
        !self.areas.is_empty()
    }

    pub fn take_areas(&mut self) -> Vec<Aabb> {
        std::mem::take(&mut self.areas)
    }

    /// Notes a change that may have made room for better paths.
    pub fn free(&mut self, area: Aabb) {
        self.revision += 1;
        self.last_freed = self.revision;
        for zone in self.zones.over(area) {
            self.freed[zone] = self.revision;
        }
    }

    /// Follows bounds that have moved.
    pub fn scroll(&mut self, by: DVec2) {
        let latest = |zone: usize| {
            let before = self
                .zones
                .over(self.zones.bounds(zone).grow(-0.5).shifted(by));
            before.map(|old| self.freed[old]).max().unwrap_or(0)
        };
        self.freed = (0..self.zones.len()).map(latest).collect();
        self.revision += 1;
        self.touched.fill(self.revision);
        self.areas
            .iter_mut()
            .for_each(|area| *area = area.shifted(-by));
    }

    /// Whether anything that blocks may have come or gone in an area after `revision`.
    pub fn has_touched(&self, revision: u64, area: Aabb) -> bool {
        self.zones
            .over(area)
            .any(|zone| self.touched[zone] > revision)
    }

    /// Whether ground freed after `revision` is on some way between two points that is shorter
    /// than `length`.
    pub fn freed_between(&self, revision: u64, a: DVec2, b: DVec2, length: f64) -> bool {
        let is_on_the_way = |zone: Aabb| zone.distance(a) + zone.distance(b) < length;
        let mut zones = self
            .zones
            .over(Aabb::point(a.midpoint(b)).grow(length / 2.));
        self.last_freed > revision
            && zones
                .any(|zone| self.freed[zone] > revision && is_on_the_way(self.zones.bounds(zone)))
    }
}
