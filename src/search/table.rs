//! The life of one guide: it is built, repaired as ground is freed, and replaced when it has fallen behind.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bevy::math::IVec2;

use super::corner_graph::{CornerGraph, Edge, Measure};
use super::guide::{Distances, Guidebook};
use super::hubs::Hubs;
use super::landmarks::Landmarks;
use super::pace::{BYTES_A_STEP, Pace, Paced, SLICE};
use super::subgoals::Subgoals;
use crate::geometry::bits::{Bits, ones};
use crate::map::{PriceList, Version};

/// The frames without a change that building waits for, and the frames after which it waits no longer.
const QUIET_FRAMES: u64 = 4;
const PATIENCE: u64 = 30;
/// A guide that still serves is kept for so many frames, and this many times those that it took to build.
const LIFE: (u64, u64) = (300, 6);
/// Hubs pay once there has been a search for each so many corners.
const CORNERS_A_USE: usize = 8;
/// With more freed cells than this, building afresh is quicker than repair.
const MOST_FREED: usize = 4096;
/// The most that a table may take for each cell, on plain ground and with terrain, up to a limit.
const BYTES_A_CELL: [usize; 2] = [12, 48];
/// With longer labels than this on average, on plain ground and with terrain, landmarks are about as fast.
const LONGEST_LABELS: [usize; 2] = [60, 120];
const BYTES: (usize, usize) = (16 << 20, 64 << 20);

/// The resting map as one kind of agent finds it.
pub struct RestingMap {
    pub open: Bits,
    pub prices: Option<PriceList>,
}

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
    /// The last that a build was started for, the frames that it took, and those since it ended.
    started: Option<u64>,
    took: u64,
    age: u64,
    /// The last that was seen, and the frames for which it has stayed so.
    seen: (u64, u64),
    /// The corners of the last map whose hubs did not fit.
    too_dense: Option<usize>,
    has_news: bool,
    waited_for: Option<u64>,

    /// The searches since it was last waited for, those before that since the last build, and the last guide's corners.
    uses: AtomicUsize,
    earned: usize,
    corners: usize,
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
        self.corners = guide.as_ref().map_or(self.corners, |it| it.corners.count());
        (self.guide, self.repair, self.has_news) = (Some(dated).zip(guide), None, true);
    }

    /// Drops all that it has, and waits for quiet.
    pub fn clear(&mut self) {
        (self.guide, self.repair, self.build, self.age) = Default::default();
        self.started = self.started.map(|_| u64::MAX);
    }

    /// Counts a frame, and returns whether it is time to build, if the map has changed.
    pub fn is_due(&mut self, version: Version) -> bool {
        self.seen = match self.seen {
            (changed, frames) if changed == version.changed => (changed, frames + 1),
            _ => (version.changed, 0),
        };
        match self.build {
            Some(_) => self.took += 1,
            None => self.age += 1,
        }
        let has_lived =
            !(self.repair.is_some() || self.has_hubs()) || self.age >= LIFE.0 + LIFE.1 * self.took;
        self.started.is_none() || has_lived && (self.seen.1 >= QUIET_FRAMES || self.age >= PATIENCE)
    }

    /// Has the guide take in freed ground, as far as the slices go.
    pub fn mend(&mut self, version: Version, slices: &mut u64, survey: impl Fn() -> RestingMap) {
        while *slices > 0 {
            if let Some((_, guide)) = self.guide.take_if(|it| it.0 < version.freed) {
                self.repair = Some((version.changed, Paced::new(repaired(guide, survey()))));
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
    pub fn renew(&mut self, version: Version, slices: &mut u64, survey: impl Fn() -> RestingMap) {
        if self.build.is_some() || self.started == Some(version.changed) {
            return;
        }
        let survey = survey();
        *slices = slices.saturating_sub(
            (size_of_val(&survey.open.words[..]) * (1 + usize::from(survey.prices.is_some()))
                / BYTES_A_STEP) as u64
                / u64::from(SLICE),
        );
        self.started = Some(version.changed);
        if !self
            .guide(version)
            .is_some_and(|it| *it.corners.open() == survey.open)
        {
            (self.took, self.age, self.earned) = (0, 0, 0);
            self.build = Some((
                version.changed,
                Build::Landmarks(Paced::new(landmarks(survey))),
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
                let guide = Guidebook {
                    corners: graph.corners.clone(),
                    measure: graph.measure,
                    table: Distances::Landmarks(landmarks),
                };
                self.adopt(dated, Some(guide));
            }
            self.build = goes_on.then(|| (dated, Build::Hubs(Paced::new(hubs(graph)), count)));
        }
        if let Some((dated, Build::Hubs(build, count))) = &mut self.build
            && let Some(outcome) = build.advance(slices)
        {
            let dated = *dated;
            match outcome {
                Some(_) => self.adopt(dated, outcome),
                None => self.too_dense = Some(*count),
            }
            self.build = None;
        }
    }

    /// Counts a search, as far as that matters.
    pub fn note_use(&self) {
        if self.uses.load(Relaxed) < self.corners / CORNERS_A_USE {
            self.uses.fetch_add(1, Relaxed);
        }
    }

    /// Drops a build that is behind, and returns whether another would pay. A game that changes its map between
    /// a few searches must not wait for hubs each time.
    pub fn is_worth_waiting_for(&mut self, version: Version, has_frames: bool) -> bool {
        self.build.take_if(|it| it.0 < version.changed);
        let uses = std::mem::take(self.uses.get_mut());
        self.earned += uses;
        let is_asked_again = self.waited_for.replace(version.changed) == Some(version.changed);
        match has_frames {
            true => is_asked_again || !self.has_hubs(),
            false => is_asked_again || uses == 0 || self.earned >= self.corners / CORNERS_A_USE,
        }
    }
}

fn allowance(open: &Bits, has_terrain: bool) -> usize {
    let cells = open.size.element_product() as usize;
    (cells * BYTES_A_CELL[usize::from(has_terrain)]).clamp(BYTES.0, BYTES.1)
}

async fn landmarks(RestingMap { open, prices }: RestingMap) -> Option<(CornerGraph, Landmarks)> {
    let pace = &mut Pace::default();
    let bytes = allowance(&open, prices.is_some());
    let most = bytes / Landmarks::BYTES_A_CORNER;
    let corners = Subgoals::new(open, prices.as_ref().map(|it| &it.rough), most, pace).await?;
    let measure = Measure::of(&corners, prices.as_ref(), pace).await;
    let mut graph = CornerGraph::new(corners, measure, prices, pace).await;
    let landmarks = Landmarks::build(&mut graph, 2 * bytes / size_of::<Edge>(), pace).await;
    if landmarks.is_none() || graph.corners.count() > Hubs::MOST_CORNERS {
        graph.forget_edges(pace).await;
    }
    Some((graph, landmarks?))
}

async fn hubs(mut graph: CornerGraph) -> Option<Guidebook> {
    let bytes = allowance(graph.corners.open(), graph.prices.is_some());
    let posts = (graph.corners.count() + 256) * LONGEST_LABELS[usize::from(graph.prices.is_some())];
    let hubs = Hubs::build(&mut graph, posts, bytes, &mut Pace::default()).await?;
    Some(Guidebook::of_hubs(graph, hubs))
}

async fn repaired(guide: Guidebook, RestingMap { open, prices }: RestingMap) -> Option<Guidebook> {
    let (pace, mut freed) = (&mut Pace::default(), Vec::<IVec2>::new());
    for y in 0..open.size.y {
        for column in 0..open.blocks().x {
            let new = open.word(column, y) & !guide.corners.open().word(column, y);
            freed.extend(ones(new).map(|x| IVec2::new(column * 64 + x as i32, y)));
        }
        if freed.len() > MOST_FREED {
            return None;
        }
        pace.work(1 + open.stride as u32 / 8).await;
    }
    if freed.is_empty() {
        return Some(guide);
    }
    let Distances::Hubs(mut hubs) = guide.table else {
        return None;
    };
    let mut corners = Arc::unwrap_or_clone(guide.corners);
    let touched = corners.free(&freed, prices.as_ref().map(|it| &it.rough));
    let mut graph = CornerGraph::new(corners, guide.measure, prices, pace).await;
    if !touched.iter().all(|&cell| graph.can_price(cell)) {
        return None;
    }
    hubs.repair(&mut graph, &touched, pace).await?;
    Some(Guidebook::of_hubs(graph, hubs))
}
