//! Shares out a frame's work in batches. It counts steps and never time, so the same requests are
//! solved in a frame on any machine.

use crate::map::{LayerKey, Profile};
use crate::route::Effort;
use crate::search::Atlas;

/// The requests in the very first batch. Later ones are sized by what those before have cost.
const FIRST_BATCH: u64 = 32;
const MIN_BATCH: u64 = 8;
const MAX_BATCH: u64 = 192;
/// The steps that a batch, and each request in it, may take however little is left.
const LEAST_SHARE: u64 = 20_000;
/// The steps that any answer counts for, and the cells that building a layer covers in one.
const STEPS_PER_ANSWER: u64 = 16;
const CELLS_PER_STEP: u64 = 32;

#[derive(Default)]
pub struct Budget {
    limit: u64,
    /// The work of this frame so far.
    pub spent: Effort,
    pub solves: u32,
    new_layers: Vec<LayerKey>,
    /// What a request has lately cost.
    steps_each: Option<u64>,
}

impl Budget {
    pub fn begin_frame(&mut self, limit: u64) {
        *self = Self {
            limit: limit.max(1),
            steps_each: self.steps_each,
            ..Self::default()
        };
    }

    /// Whether a batch of this many requests can take another.
    pub fn has_room(&self, batch: usize) -> bool {
        let left = self.limit.saturating_sub(self.spent.steps);
        let fitting = |each: u64| (left / each).clamp(MIN_BATCH, MAX_BATCH);
        left > 0 && (batch as u64) < self.steps_each.map_or(FIRST_BATCH, fitting)
    }

    /// The steps after which the rest of a batch waits for the next frame.
    pub fn share(&self) -> u64 {
        self.limit.saturating_sub(self.spent.steps).max(LEAST_SHARE)
    }

    /// The steps after which one request's searches stop until the next frame.
    pub fn allowance(&self) -> u64 {
        self.limit.max(LEAST_SHARE)
    }

    /// Builds the layer that an agent needs, if there is none, and charges for that. A job that may be
    /// thrown away must not build one, or what there is would depend on the threads.
    pub fn admit(&mut self, atlas: &Atlas, profile: &Profile) {
        let (map, key) = (&atlas.map, atlas.map.layer_key(&profile.clearance));
        if map.settled_layer(key).is_none() && !self.new_layers.contains(&key) {
            self.new_layers.push(key);
            // The first is free, or a large grid would answer one request in its first frame.
            if self.new_layers.len() > 1 || self.solves > 0 {
                self.spent.steps += map.layout().size.element_product() as u64 / CELLS_PER_STEP;
            }
        }
        atlas.expect(profile);
    }

    pub fn charge(&mut self, effort: Effort, is_answered: bool) {
        self.spent.steps += STEPS_PER_ANSWER + effort.steps;
        self.spent.searches += effort.searches;
        self.solves += u32::from(is_answered);
        self.steps_each = Some(self.spent.steps.div_ceil(self.solves.max(1).into()));
    }
}
