//! A map together with the landmark tables that speed up searches on it.
//!
//! Tables are built from the resting obstacles, a slice at a time, and are passed over as soon as
//! they could mislead. A search is optimal without them.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::Landmarks;
use crate::map::{CachedLayer, LayerKey, Map, Version, Weights};

/// The slices of building that are done in a frame: about half a millisecond.
const SLICES_PER_FRAME: u64 = 24;
/// The frames without a change that building again waits for.
const QUIET_FRAMES: u64 = 4;

type Build = Pin<Box<dyn Future<Output = Option<Landmarks>> + Send + Sync>>;

/// The landmarks for one layer. Each figure is the [`Version::changed`] that it goes with.
#[derive(Default)]
struct Table {
    landmarks: Option<(u64, Landmarks)>,
    build: Option<(u64, Build)>,
    /// The last that a build was started for.
    started: Option<u64>,
    /// The last that was seen, and the frames for which it has stayed so.
    seen: (u64, u64),
}

impl Table {
    fn landmarks(&self, version: Version) -> Option<&Landmarks> {
        let (built, landmarks) = self.landmarks.as_ref()?;
        (*built >= version.freed).then_some(landmarks)
    }

    /// Drops what could mislead, and returns whether the map has been quiet for long enough.
    fn review(&mut self, version: Version) -> bool {
        self.landmarks.take_if(|(built, _)| *built < version.freed);
        self.build.take_if(|(built, _)| *built < version.freed);
        self.seen = match self.seen {
            (changed, frames) if changed == version.changed => (changed, frames + 1),
            _ => (version.changed, 0),
        };
        self.started.is_none() || self.seen.1 >= QUIET_FRAMES
    }

    /// Goes on building until the table is up to date or the slices run out.
    fn work(&mut self, changed: u64, slices: &mut u64, start: impl Fn() -> Option<Build>) {
        let context = &mut Context::from_waker(Waker::noop());
        while *slices > 0 {
            if self.build.is_none() && self.started != Some(changed) {
                self.build = start().map(|build| (*self.started.insert(changed), build));
            }
            let Some((built, build)) = &mut self.build else {
                return;
            };
            *slices -= 1;
            if let Poll::Ready(landmarks) = build.as_mut().poll(context) {
                (self.landmarks, self.build) = (Some(*built).zip(landmarks), None);
            }
        }
    }
}

pub struct Atlas {
    pub map: Map,
    /// For each layer, a table by length, which any agent can use, and one by the listed costs.
    tables: Vec<(LayerKey, [Table; 2])>,
}

impl Atlas {
    pub fn new(map: Map) -> Self {
        let tables = Vec::new();
        Self { map, tables }
    }

    /// The best landmarks for an agent.
    pub fn landmarks(&self, layer: &CachedLayer, weights: Option<&Weights>) -> Option<&Landmarks> {
        let (_, tables) = self.tables.iter().find(|(key, _)| *key == layer.key)?;
        let [by_length, by_cost] = [0, 1].map(|sort| tables[sort].landmarks(layer.versions[sort]));
        by_cost
            .filter(|_| weights.is_some_and(Weights::are_standard))
            .or(by_length)
    }

    /// Brings the tables of every layer up to date.
    pub fn build_tables(&mut self) {
        self.build(u64::MAX, true);
    }

    /// Applies a frame's edits, and does its share of the building.
    pub fn end_frame(&mut self) {
        self.map.end_frame();
        self.build(SLICES_PER_FRAME, false);
    }

    fn build(&mut self, mut slices: u64, is_urgent: bool) {
        self.map.settle_layers();
        let (map, all) = (&self.map, &mut self.tables);
        all.retain(|(key, _)| map.layers().iter().any(|layer| layer.key == *key));
        for layer in map.layers() {
            let known = all.iter().position(|(key, _)| *key == layer.key);
            let index = known.unwrap_or_else(|| {
                all.push((layer.key, Default::default()));
                all.len() - 1
            });
            let sorts = all[index].1.iter_mut().zip(layer.versions);
            for ((table, version), by_cost) in sorts.zip([false, true]) {
                let terrain = map.terrain().filter(|_| by_cost);
                let is_wanted =
                    (table.review(version) || is_urgent) && by_cost == terrain.is_some();
                table.work(version.changed, &mut slices, || {
                    let build = || Landmarks::build(map.resting_cells(&layer.cells), terrain);
                    is_wanted.then(|| Box::pin(build()) as Build)
                });
            }
        }
    }
}
