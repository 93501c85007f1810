//! Lets the searches for one answer, and its way out of a bad start, stop when their steps run out, and go on in a later frame.
//!
//! Only the searches are kept. The rest of the answer is worked out afresh each time, on the map as
//! it then is, and is given what those before found, mended where the map has changed.

use std::cell::RefCell;
use std::hash::BuildHasher;

use bevy::math::IVec2;
use bevy::platform::hash::FixedHasher;

use super::Planner;
use super::links::Flooding;
use crate::map::{LayerKey, Serial};
use crate::search::{CellPath, Goals, Paused, Progress};

/// What a search was for.
#[derive(Clone, Copy)]
struct Errand {
    start: (Serial, LayerKey, IVec2),
    /// A hash of the goals, and how many searches were asked for before it. A change of the map may change the goals.
    goals: u64,
    number: usize,
}

impl Errand {
    fn is_like(&self, other: &Self) -> bool {
        self.start == other.start && (self.goals == other.goals || self.number == other.number)
    }
}

#[derive(Default)]
pub struct Searches {
    /// Each with its map's revision when it was last known to be open.
    found: Vec<(Errand, u64, CellPath)>,
    /// The one that ran out of steps.
    paused: Option<(Errand, Paused)>,
    /// For each choice of links, the flood that has taken it over.
    pub(super) floodings: Vec<Option<Flooding>>,
    /// How far the rays of an escape are known to be blocked: those all round, and those close to the best.
    marched: [f64; 2],
    /// The steps that all of them have taken.
    pub(super) searched: u64,
    /// In this attempt: how many searches and choices have been asked for, the steps that are left, and whether they ran out.
    asked: [usize; 2],
    allowance: u64,
    is_interrupted: bool,
}

impl Searches {
    pub fn unlimited() -> Self {
        Self {
            allowance: u64::MAX,
            ..Self::default()
        }
    }

    /// Begins an attempt at the answer.
    pub fn allow(&mut self, steps: u64) {
        (self.asked, self.allowance, self.is_interrupted) = ([0; 2], steps, false);
    }

    /// The number of a choice of links that is begun.
    pub(super) fn next_itinerary(&mut self) -> usize {
        self.asked[1] += 1;
        self.floodings
            .resize_with(self.floodings.len().max(self.asked[1]), || None);
        self.asked[1] - 1
    }

    fn charge(&mut self, steps: u64) {
        (self.allowance, self.searched) =
            (self.allowance.saturating_sub(steps), self.searched + steps);
    }

    /// Whether the answer of this attempt is to be thrown away.
    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted
    }
}

impl Planner<'_> {
    /// How far a fan of rays has got in earlier frames.
    pub(super) fn marched(&self, fan: usize) -> f64 {
        self.searches.map_or(0., |it| it.borrow().marched[fan])
    }

    /// Notes how far the last of a fan's rays has got, and returns whether there are steps left to go on with.
    pub(super) fn may_march(&self, fan: usize, length: f64, steps: u64) -> bool {
        self.searches
            .map(RefCell::borrow_mut)
            .is_none_or(|mut searches| {
                if length > searches.marched[fan] {
                    searches.is_interrupted |= searches.allowance == 0;
                    (searches.marched[fan], searches.allowance) =
                        (length, searches.allowance.saturating_sub(steps));
                }
                !searches.is_interrupted
            })
    }

    /// The cheapest path from a free cell to one of `goals`, which it is connected to.
    pub fn search(&self, start: IVec2, goals: &[IVec2]) -> Option<CellPath> {
        let goals = &Goals::new(goals, self.neighbors);
        let Some(mut searches) = self.searches.map(RefCell::borrow_mut) else {
            return self.search_at_once(start, goals);
        };
        if searches.is_interrupted {
            return None;
        }
        let (map, layer) = (&self.atlas.0.map, self.atlas.1);
        let errand = Errand {
            start: (map.serial, layer.key, start),
            goals: FixedHasher.hash_one(goals.cells()),
            number: searches.asked[0],
        };
        searches.asked[0] += 1;
        let serves = |path: &CellPath| goals.contains(path.end());
        if let Some((_, revision, path)) = searches
            .found
            .iter()
            .find(|it| it.0.is_like(&errand) && serves(&it.2))
        {
            return match *revision == map.changes.revision {
                true => Some(path.clone()),
                false => self.mend_steps(path.clone()),
            };
        }
        let mut paused = searches.paused.take().filter(|it| it.0.is_like(&errand));
        let was_resumed = paused.is_some();
        let path = loop {
            let is_resumed = paused.is_some();
            let resumed = paused.take().map(|it| it.1);
            let (outcome, steps) =
                self.guided_graph(start, goals)
                    .search(start, goals, searches.allowance, resumed);
            searches.charge(steps);
            self.spend_searching(steps, (!is_resumed).into());
            match outcome {
                Progress::Paused(paused) => {
                    (searches.paused, searches.is_interrupted) = (Some((errand, paused)), true);
                    return None;
                }
                Progress::Done(path) if !is_resumed => break path?,
                Progress::Done(Some(path)) if serves(&path) => break self.mend_steps(path)?,
                // A change of the map has led it astray.
                Progress::Done(_) => {}
            }
        };
        searches
            .found
            .push((errand, map.changes.revision, path.clone()));
        // Smoothing a long search's path is a frame's work too.
        searches.is_interrupted = was_resumed;
        (!was_resumed).then_some(path)
    }

    /// Gives a search of another sort the steps that are left. It returns whether it is done, and its steps.
    pub(super) fn search_with(
        &self,
        is_new: bool,
        search: impl FnOnce(u64) -> (bool, u64),
    ) -> bool {
        let mut searches = self.searches.map(RefCell::borrow_mut);
        if searches.as_ref().is_some_and(|it| it.is_interrupted) {
            return false;
        }
        let (is_done, steps) = search(searches.as_ref().map_or(u64::MAX, |it| it.allowance));
        self.spend_searching(steps, is_new.into());
        if let Some(searches) = &mut searches {
            searches.charge(steps);
            searches.is_interrupted = !is_done;
        }
        is_done
    }

    fn search_at_once(&self, start: IVec2, goals: &Goals) -> Option<CellPath> {
        let (outcome, steps) = self
            .guided_graph(start, goals)
            .search(start, goals, u64::MAX, None);
        self.spend_searching(steps, 1);
        match outcome {
            Progress::Done(path) => path,
            Progress::Paused(_) => None,
        }
    }

    /// Takes a path of earlier frames round whatever has got in its way.
    fn mend_steps(&self, path: CellPath) -> Option<CellPath> {
        if self.can_step(path.cells()) {
            return Some(path);
        }
        let (mut cells, mut is_broken) = (vec![path.corners()[0]], false);
        for cell in path.cells().skip(1) {
            let last = cells[cells.len() - 1];
            is_broken |= !self.can_step([last, cell]);
            if !is_broken {
                cells.push(cell);
            } else if self.leads_to(last, cell) {
                let round = self.search_at_once(last, &Goals::new(&[cell], self.neighbors))?;
                cells.extend(round.cells().skip(1));
                is_broken = false;
            }
        }
        Some(CellPath::through(cells.into_iter(), path.cost()))
    }
}
