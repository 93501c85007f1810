//! The life of one guide: it is built, repaired as ground is freed, and replaced when it has fallen behind.

mod jobs;
mod timing;

pub use jobs::RestingMap;

use super::corner_graph::{CornerGraph, Measure};
use super::drift::Drift;
use super::guide::{Distances, Guidebook};
use super::hubs::Hubs;
use super::landmarks::Landmarks;
use super::pace::Paced;
use crate::map::Version;
use jobs::{hubs, landmarks, repaired};
use timing::Timing;

enum Build {
    Landmarks(Paced<Option<(CornerGraph, Landmarks)>>),
    /// With the count of its corners.
    Hubs(Paced<Option<Guidebook>>, usize),
}

/// Each figure is the [`Version::changed`] that a thing goes with.
#[derive(Default)]
pub struct Table {
    guide: Option<(u64, Guidebook)>,
    /// It has the guide meanwhile.
    repair: Option<(u64, Paced<Option<Guidebook>>)>,
    build: Option<(u64, Build)>,
    /// How the map has scrolled since that began.
    drift: Option<Drift>,
    /// The last that a build was started for.
    started: Option<u64>,
    /// The corners of the last map whose hubs did not fit.
    too_dense: Option<usize>,
    has_news: bool,
    pub timing: Timing,
}

impl Table {
    pub fn guide(&self, version: Version) -> Option<&Guidebook> {
        let (built, guide) = self.guide.as_ref()?;
        (*built >= version.freed).then_some(guide)
    }

    /// Whether it has a guide, or will have.
    pub fn is_alive(&self) -> bool {
        self.guide.is_some() || self.repair.is_some() || self.build.is_some()
    }

    pub fn has_hubs(&self) -> bool {
        self.guide
            .as_ref()
            .is_some_and(|it| matches!(it.1.table, Distances::Hubs(_)))
    }

    /// Whether it has got a guide since this was last asked.
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    fn adopt(&mut self, dated: u64, guide: Option<Guidebook>) {
        if let Some(guide) = &guide {
            self.timing.set_corners(guide.corners.count());
        }
        (self.guide, self.repair, self.has_news) = (Some(dated).zip(guide), None, true);
    }

    fn adopt_built(&mut self, dated: u64, mut guide: Guidebook) {
        guide.drift = self.drift;
        self.adopt(dated, Some(guide));
    }

    /// Follows a map that has scrolled. `drifted` is [`Drift::after`]. A build by cost can't go on.
    pub fn scroll(&mut self, is_by_cost: bool, drifted: impl Fn(Option<Drift>) -> Option<Drift>) {
        (self.repair, self.drift) = (None, drifted(self.drift));
        self.build.take_if(|_| is_by_cost || self.drift.is_none());
        self.guide.take_if(|(_, guide)| {
            guide.drift = drifted(guide.drift);
            guide.drift.is_none()
        });
    }

    /// Drops all that it has, and waits for quiet.
    pub fn clear(&mut self) {
        (self.guide, self.repair, self.build) = Default::default();
        self.timing.put_off();
        // No version has this, so the next that is seen counts as a change.
        self.started = self.started.map(|_| u64::MAX);
    }

    /// Counts a frame, and returns whether it is time to build, if the map has changed.
    pub fn is_due(&mut self, version: Version) -> bool {
        let has_drifted = self.guide.as_ref().is_some_and(|it| it.1.drift.is_some());
        let has_hubs = self.repair.is_some() || self.has_hubs() && !has_drifted;
        self.timing
            .tick(version.changed, self.build.is_some(), has_hubs)
            || self.started.is_none()
    }

    /// Has the guide take in freed ground, as far as the slices go.
    pub fn mend(&mut self, version: Version, slices: &mut u64, resting: impl Fn() -> RestingMap) {
        while *slices > 0 {
            if let Some((_, guide)) = self
                .guide
                .take_if(|it| it.0 < version.freed)
                .filter(|it| it.1.drift.is_none())
            {
                self.repair = Some((version.changed, Paced::new(repaired(guide, resting()))));
            }
            let Some((dated, repair)) = &mut self.repair else {
                return;
            };
            if let Some(guide) = repair.advance(slices) {
                let dated = *dated;
                self.adopt(dated, guide);
            }
        }
    }

    /// Starts a build, unless one is under way or the guide already has the map as it is.
    pub fn renew(&mut self, version: Version, slices: &mut u64, resting: impl Fn() -> RestingMap) {
        if self.build.is_some() || self.started == Some(version.changed) {
            return;
        }
        let resting = resting();
        *slices = slices.saturating_sub(resting.slices());
        self.started = Some(version.changed);
        if !self
            .guide(version)
            .is_some_and(|it| it.has_cells(&resting.open))
        {
            self.drift = None;
            self.timing.begin_build();
            self.build = Some((
                version.changed,
                Build::Landmarks(Paced::new(landmarks(resting))),
            ));
        }
    }

    /// Goes on with a build, as far as the slices go.
    pub fn advance(&mut self, slices: &mut u64, wants_hubs: bool) {
        let keeps_guide = self.has_hubs() || self.repair.is_some();
        if let Some((dated, Build::Landmarks(build))) = &mut self.build
            && let Some(outcome) = build.advance(slices)
        {
            let dated = *dated;
            self.build = None;
            let Some((graph, landmarks)) = outcome else {
                return;
            };
            let count = graph.corners.count();
            let may_fit = count <= self.too_dense.map_or(Hubs::MOST_CORNERS, |it| it * 3 / 4);
            let goes_on = wants_hubs && may_fit && !matches!(graph.measure, Measure::RoughCost(_));
            if !(goes_on && keeps_guide) {
                let guide = Guidebook::new(
                    graph.corners.clone(),
                    graph.measure,
                    Distances::Landmarks(landmarks),
                );
                self.adopt_built(dated, guide);
            }
            self.build = goes_on.then(|| (dated, Build::Hubs(Paced::new(hubs(graph)), count)));
        }
        if let Some((dated, Build::Hubs(build, count))) = &mut self.build
            && let Some(outcome) = build.advance(slices)
        {
            let dated = *dated;
            match outcome {
                Some(guide) => self.adopt_built(dated, guide),
                None => self.too_dense = Some(*count),
            }
            self.build = None;
        }
    }

    /// Drops a build that is behind, and returns whether another would pay. A game that changes its map between
    /// a few searches must not wait for hubs each time.
    pub fn is_worth_waiting_for(&mut self, version: Version, has_frames: bool) -> bool {
        self.build.take_if(|it| it.0 < version.changed);
        let has_paid = if has_frames {
            !self.has_hubs()
        } else {
            self.timing.has_paid()
        };
        self.timing.is_asked_again(version.changed) || has_paid
    }
}
