//! One layer of cells for each kind of agent in use, built on demand and kept up to date.

use std::any::Any;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use bevy::math::IVec2;

use super::draft::Draft;
use super::layer::{Barriers, Layer};
use super::terrain::Marks;
use super::{Kinds, Level};
use crate::geometry::{Aabb, Layout};

/// Classes are a quarter of a cell apart up to this one, and half a cell apart after it.
const FINE_CLASSES: usize = 8;
/// Each class stops just short of its round figure, so that it fits a corridor of whole cells.
const SHORT_BY: f64 = 0.02;
/// So many layers are always kept. More are kept while they are in use, that is, for so many frames after a query.
const KEPT_LAYERS: usize = 32;
const IN_USE_FRAMES: u64 = 3600;
/// Past this many, a layer counts as in use only once it has been asked for in a second frame.
const MANY_LAYERS: usize = 128;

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

    pub(super) fn barriers(self, layout: &Layout) -> Barriers {
        Barriers {
            reach: radius_of(self.class) + layout.margins.standing,
            ignored: self.ignored,
            closed: self.closed,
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
}

impl Version {
    fn at(count: u64) -> Self {
        Self {
            changed: count,
            freed: count,
        }
    }
}

pub struct CachedLayer {
    pub key: LayerKey,
    pub cells: Layer,
    pub version: Version,
    /// The count of changes when it was built.
    pub born: u64,
    /// For the searches to keep what they learn of it, until ground is freed.
    pub sketch: OnceLock<Box<dyn Any + Send + Sync>>,
    first_used: u64,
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
    /// The layer that requests are waiting for.
    draft: Mutex<Draft>,
    /// When each layer that went after one use was built.
    dropped: BTreeMap<LayerKey, u64>,
    frame: u64,
    /// The count that versions go by.
    changes: u64,
    /// That count when the cost of some ground last changed.
    pub repriced: u64,
    /// Whether a layer has ever been settled.
    pub has_had_any: bool,
}

impl Layers {
    pub fn get(&self, level: &Level, key: LayerKey) -> &CachedLayer {
        self.get_or(key, || {
            let (cells, _) = Draft::default().work(level, key, u64::MAX);
            cells.expect("it has had all the steps that it needs")
        })
    }

    fn all(&self) -> impl Iterator<Item = &CachedLayer> {
        let new = std::iter::successors(self.new.get(), |layer| layer.next.get());
        self.settled.iter().chain(new.map(Box::as_ref))
    }

    /// Works on a layer for about `allowance` steps, unless it is there. Returns whether it is, and the steps.
    pub fn prepare(&self, level: &Level, key: LayerKey, allowance: u64) -> (bool, u64) {
        if self.all().any(|layer| layer.key == key) {
            return (true, 0);
        }
        if allowance == 0 {
            return (false, 0);
        }
        let mut draft = self.draft.lock().unwrap_or_else(PoisonError::into_inner);
        let (cells, steps) = draft.work(level, key, allowance);
        (
            cells.map(|cells| self.get_or(key, || cells)).is_some(),
            steps,
        )
    }

    fn get_or(&self, key: LayerKey, cells: impl FnOnce() -> Layer) -> &CachedLayer {
        let settled = self.settled.iter().find(|layer| layer.key == key);
        let layer = settled.unwrap_or_else(|| {
            let (mut tail, mut cells) = (&self.new, Some(cells));
            loop {
                let cells = || {
                    cells
                        .take()
                        .expect("the search ends at the link that it adds")()
                };
                let layer = tail.get_or_init(|| Box::new(self.cached(key, cells)));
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

    fn cached(&self, key: LayerKey, cells: impl FnOnce() -> Layer) -> CachedLayer {
        CachedLayer {
            key,
            cells: cells(),
            first_used: self.dropped.get(&key).map_or(self.frame, |&frame| frame),
            version: Version::at(self.changes),
            born: self.changes,
            sketch: OnceLock::new(),
            last_used: AtomicU64::new(0),
            wear: AtomicU64::new(0),
            next: OnceLock::new(),
        }
    }

    pub fn settled(&self) -> &[CachedLayer] {
        &self.settled
    }

    pub fn settle(&mut self) -> &mut Vec<CachedLayer> {
        if self.new.get().is_some() || self.frame % 256 == 255 && self.settled.len() > KEPT_LAYERS {
            while let Some(mut layer) = self.new.take() {
                self.new = std::mem::take(&mut layer.next);
                self.settled.push(*layer);
                self.has_had_any = true;
            }
            // The order must not depend on which thread came first.
            (self.settled).sort_by_key(|layer| (Reverse(layer.last_used.load(Relaxed)), layer.key));
            self.trim();
        }
        &mut self.settled
    }

    /// Drops the layers that are past those always kept, and not in use.
    fn trim(&mut self) {
        let is_burst = self.settled.len() > MANY_LAYERS;
        let is_recent = |frame: u64| self.frame - frame < IN_USE_FRAMES;
        self.dropped.retain(|_, frame| is_recent(*frame));
        for layer in self.settled.split_off(KEPT_LAYERS.min(self.settled.len())) {
            let last_used = layer.last_used.load(Relaxed);
            if is_burst && layer.first_used == last_used {
                self.dropped.insert(layer.key, last_used);
            } else if is_recent(last_used) {
                self.settled.push(layer);
            }
        }
    }

    /// Redoes the cells near some areas, in each layer that heeds what has changed there.
    pub fn repair(&mut self, level: &Level, areas: &[Aabb], heeds: impl Fn(&LayerKey) -> bool) {
        // In a long run of edits with no query, building afresh afterwards is cheaper.
        let limit = 64 + u64::from(level.solids.layout.size.as_uvec2().element_product()) / 2048;
        self.settle().retain_mut(|layer| {
            if heeds(&layer.key) {
                *layer.wear.get_mut() += layer.cells.repair(level, areas) as u64;
            }
            *layer.wear.get_mut() <= limit
        });
        let draft = self.draft.get_mut().unwrap_or_else(PoisonError::into_inner);
        draft.repair(level, areas, heeds);
    }

    /// Follows a level whose bounds have moved. A layer is dropped if it has none of its cells left, or is not in use.
    pub fn scroll(&mut self, level: &Level, by: IVec2) {
        let (layout, frame) = (&level.solids.layout, self.frame);
        self.draft = Mutex::default();
        self.settle().retain_mut(|layer| {
            let stays = by.abs().cmplt(layout.size).all()
                && layer.cells.barriers.reach == layer.key.barriers(layout).reach
                && frame - *layer.last_used.get_mut() < IN_USE_FRAMES;
            if stays {
                layer.cells.scroll(level, by);
                layer.sketch.take();
            }
            stays
        });
        self.outdate_costs();
    }

    /// Notes that the resting world has changed for some layers, and whether that freed any ground.
    pub fn outdate(&mut self, has_freed: bool, heeds: impl Fn(&LayerKey) -> bool) {
        self.changes += 1;
        let now = self.changes;
        let layers = self.settle().iter_mut().filter(|layer| heeds(&layer.key));
        for layer in layers {
            layer.version.changed = now;
            if has_freed {
                (layer.version.freed, layer.sketch) = (now, OnceLock::new());
            }
        }
    }

    /// Notes that the cost of some ground has changed.
    pub fn outdate_costs(&mut self) {
        self.changes += 1;
        let now = self.changes;
        self.repriced = now;
        for layer in self.settle() {
            layer.version.changed = now;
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
