//! One layer of cells for each kind of agent in use, built on demand and kept up to date.

use std::cmp::Reverse;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::layer::{Barriers, Layer};
use super::terrain::Marks;
use super::{Kinds, Level};
use crate::geometry::Aabb;

/// Classes are a quarter of a cell apart up to this one, and half a cell apart after it.
const FINE_CLASSES: usize = 8;
/// Each class stops just short of its round figure, so that it fits a corridor of whole cells.
const SHORT_BY: f64 = 0.02;
/// Past this many layers, the ones that have gone unused the longest are dropped.
const MAX_LAYERS: usize = 32;

/// The class of a radius, which is in cells.
fn class_of(radius: f64) -> usize {
    let quarters = (radius + SHORT_BY) * 4.;
    match radius {
        0. => 0,
        _ if quarters <= FINE_CLASSES as f64 => quarters.ceil() as usize,
        _ => FINE_CLASSES + ((quarters - FINE_CLASSES as f64) / 2.).ceil() as usize,
    }
}

/// The largest radius in a class.
fn radius_of(class: usize) -> f64 {
    let quarters = class + class.saturating_sub(FINE_CLASSES);
    (quarters as f64 / 4. - SHORT_BY).max(0.)
}

/// Agents with the same key have the same cells free, and share a layer and its tables.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LayerKey {
    class: usize,
    pub closed: Marks,
    pub ignored: Kinds,
}

impl LayerKey {
    pub fn new(radius: f64, ignored: Kinds, closed: Marks) -> Self {
        Self {
            class: class_of(radius),
            closed,
            ignored,
        }
    }

    /// The key of the same agent when it takes no notice of those who stand in its way.
    pub fn past_standers(mut self) -> Self {
        self.ignored |= Kinds::STANDERS;
        self
    }
}

/// When the resting world last changed for a layer, by a count that only goes up.
#[derive(Clone, Copy)]
pub struct Version {
    pub changed: u64,
    /// The last change that may have brought two cells nearer to each other.
    pub freed: u64,
    /// The last change to the cost of some ground.
    pub repriced: u64,
}

impl Version {
    fn at(count: u64) -> Self {
        Self {
            changed: count,
            freed: count,
            repriced: count,
        }
    }
}

pub struct CachedLayer {
    pub key: LayerKey,
    pub cells: Layer,
    pub version: Version,
    last_used: AtomicU64,
    /// The blocks repaired since the last query or frame.
    wear: AtomicU64,
    /// The next in the chain of new layers.
    next: OnceLock<Box<CachedLayer>>,
}

#[derive(Default)]
pub struct Layers {
    settled: Vec<CachedLayer>,
    /// The layers that queries have built since the last edit or frame. Queries share the map, and
    /// a chain can grow while it is shared.
    new: OnceLock<Box<CachedLayer>>,
    frame: u64,
    /// The count that versions go by.
    changes: u64,
}

impl Layers {
    pub fn get(&self, level: &Level, key: LayerKey) -> &CachedLayer {
        let settled = self.settled.iter().find(|layer| layer.key == key);
        let layer = settled.unwrap_or_else(|| {
            let mut tail = &self.new;
            loop {
                let layer = tail.get_or_init(|| Box::new(self.build(level, key)));
                if layer.key == key {
                    break layer;
                }
                tail = &layer.next;
            }
        });
        // Reading first keeps threads from fighting over the cache line.
        for (value, now) in [(&layer.last_used, self.frame), (&layer.wear, 0)] {
            if value.load(Relaxed) != now {
                value.store(now, Relaxed);
            }
        }
        layer
    }

    fn build(&self, level: &Level, key: LayerKey) -> CachedLayer {
        let barriers = Barriers {
            reach: radius_of(key.class) + level.solids.layout.margins.standing,
            ignored: key.ignored,
            closed: key.closed,
        };
        CachedLayer {
            key,
            cells: Layer::new(level, barriers),
            version: Version::at(self.changes),
            last_used: AtomicU64::new(0),
            wear: AtomicU64::new(0),
            next: OnceLock::new(),
        }
    }

    pub fn settled(&self) -> &[CachedLayer] {
        &self.settled
    }

    pub fn settle(&mut self) -> &mut Vec<CachedLayer> {
        if self.new.get().is_some() {
            while let Some(mut layer) = self.new.take() {
                self.new = std::mem::take(&mut layer.next);
                self.settled.push(*layer);
            }
            // The order must not depend on which thread came first.
            (self.settled).sort_by_key(|layer| (Reverse(layer.last_used.load(Relaxed)), layer.key));
            self.settled.truncate(MAX_LAYERS);
        }
        &mut self.settled
    }

    /// Redoes the cells near some areas, in each layer that heeds what has changed there.
    pub fn repair(&mut self, level: &Level, areas: &[Aabb], heeds: impl Fn(&LayerKey) -> bool) {
        // In a long run of edits with no query, building afresh afterwards is cheaper.
        let limit = 64 + u64::from(level.solids.layout.size.as_uvec2().element_product()) / 1024;
        self.settle().retain_mut(|layer| {
            if heeds(&layer.key) {
                *layer.wear.get_mut() += layer.cells.repair(level, areas) as u64;
            }
            *layer.wear.get_mut() <= limit
        });
    }

    /// Notes that the resting world has changed for some layers, and whether that freed any ground.
    pub fn outdate(&mut self, has_freed: bool, heeds: impl Fn(&LayerKey) -> bool) {
        self.changes += 1;
        let now = self.changes;
        let layers = self.settle().iter_mut().filter(|layer| heeds(&layer.key));
        for version in layers.map(|layer| &mut layer.version) {
            version.changed = now;
            if has_freed {
                version.freed = now;
            }
        }
    }

    /// Notes that the cost of some ground has changed.
    pub fn outdate_costs(&mut self) {
        self.changes += 1;
        let now = self.changes;
        for layer in self.settle() {
            (layer.version.changed, layer.version.repriced) = (now, now);
        }
    }

    pub fn next_frame(&mut self) {
        self.frame += 1;
        for layer in self.settle() {
            *layer.wear.get_mut() = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::MAX_RADIUS;

    #[test]
    fn every_radius_gets_the_tightest_class_that_holds_it() {
        for hundredths in 0..=MAX_RADIUS as u32 * 100 {
            let radius = f64::from(hundredths) / 100.;
            let class = class_of(radius);
            assert!(radius_of(class) >= radius - 1e-9, "{radius}");
            assert!(
                class == 0 || radius_of(class - 1) < radius + 1e-9,
                "{radius}"
            );
        }
    }
}
