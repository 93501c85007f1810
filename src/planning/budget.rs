//! Shares out a frame's work in batches. It counts steps and never time, so the same requests are
//! solved in a frame on any machine.

use super::Question;
use crate::map::{Profile, Serial};
use crate::route::{Effort, Realm, Router};
use crate::search::Atlas;

/// The requests in the very first batch. Later ones are sized by what those before have cost.
const FIRST_BATCH: u64 = 32;
const MIN_BATCH: u64 = 8;
const MAX_BATCH: u64 = 192;
/// The steps that a batch may take however little is left, and those that a request may.
const LEAST_SHARE: u64 = 5000;
const LEAST_ALLOWANCE: u64 = 10_000;
/// Several maps that are new get their first layers in one frame until they have so many cells.
const LOADED_AT_ONCE: i64 = 1 << 20;
/// The steps that any answer counts for.
const STEPS_PER_ANSWER: u64 = 16;

#[derive(Default)]
pub struct Budget {
    limit: u64,
    /// The work of this frame so far.
    pub spent: Effort,
    pub solves: u32,
    /// The cells of the maps that have had their first layer, and the last kind of agent that a network was made ready for.
    loaded: i64,
    charted: Option<(Serial, Profile)>,
    /// Whether a layer has been left unfinished in this frame.
    is_drawing: bool,
    /// What a request has lately cost.
    steps_each: Option<u64>,
}

impl Budget {
    /// Building tables may have taken some steps already. Requests always get most of the limit.
    pub fn begin_frame(&mut self, limit: u64, taken: u64) {
        *self = Self {
            limit: (limit - taken.min(limit / 4)).max(1),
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

    /// The steps after which one request's searches stop. One that is new may come when
    /// most of the budget has gone, and goes on at once if it has not.
    pub fn allowance(&self, is_new: bool) -> u64 {
        if is_new { self.limit / 4 } else { self.share() }.max(LEAST_ALLOWANCE)
    }

    /// Works on the layers that a question needs, and returns whether they are ready. A job that may be
    /// thrown away must not build one, or a chart, or what there is would depend on the threads.
    pub fn admit(
        &mut self,
        realm: &Realm,
        Question {
            profile, detours, ..
        }: &Question,
    ) -> bool {
        let revision = realm.network.revision;
        if realm.network.links().is_empty() {
            if !self.prepare(realm.home.1, profile) {
                return false;
            }
        } else if !self
            .charted
            .as_ref()
            .is_some_and(|it| it.0 == revision && it.1 == *profile)
        {
            if !realm
                .open_to(profile)
                .all(|(_, atlas)| self.prepare(atlas, profile))
            {
                return false;
            }
            Router::new(realm, profile, true);
            self.charted = Some((revision, profile.clone()));
        }
        detours.iter().all(|it| self.prepare(realm.home.1, it))
    }

    fn prepare(&mut self, atlas: &Atlas, profile: &Profile) -> bool {
        // A level's first is part of loading it, so that its first requests are answered at once.
        let is_free = atlas.map.is_unused()
            && (self.loaded == 0 || atlas.is_new() && self.loaded < LOADED_AT_ONCE);
        self.loaded += i64::from(is_free) * i64::from(atlas.map.layout().size.element_product());
        let allowance = match is_free {
            true => u64::MAX,
            false if self.is_drawing => 0,
            false => self
                .share()
                .min(self.limit - self.limit / 4)
                .max(LEAST_SHARE),
        };
        let (is_ready, steps) = atlas.map.prepare(&profile.clearance, allowance);
        self.spent.steps += if is_free { 0 } else { steps };
        self.is_drawing |= !is_ready;
        if is_ready {
            atlas.expect(profile);
        }
        is_ready
    }

    pub fn charge(&mut self, effort: Effort, is_answered: bool) {
        self.spent.steps += STEPS_PER_ANSWER + effort.steps;
        self.spent.searches += effort.searches;
        self.solves += u32::from(is_answered);
        self.steps_each = Some(self.spent.steps.div_ceil(self.solves.max(1).into()));
    }
}
