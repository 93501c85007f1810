//! Lets the searches for one answer, and its way out of a bad start, stop when their steps run out, and go on in a later frame.
//!
//! Only the searches are kept. The rest of the answer is worked out afresh each time, on the map as
//! it then is, and is given what those before found, mended where the map has changed.

use std::cell::RefCell;

use bevy::math::IVec2;

use super::Planner;
use crate::search::{CellPath, Goals, Paused, Progress};

pub struct Searches {
    /// The map's revision when the first began.
    pub revision: u64,
    found: Vec<CellPath>,
    /// The one that ran out of steps, and its start.
    paused: Option<(IVec2, Paused)>,
    /// How far the rays of an escape are known to be blocked: those all round, and those close to the best.
    marched: [f64; 2],
    /// In this attempt: how many have been asked for, the steps that are left, and whether they ran out.
    asked: usize,
    allowance: u64,
    is_interrupted: bool,
}

impl Searches {
    pub fn new(revision: u64) -> Self {
        Self {
            revision,
            found: Vec::new(),
            paused: None,
            marched: [0.; 2],
            asked: 0,
            allowance: 0,
            is_interrupted: false,
        }
    }

    /// Begins an attempt at the answer.
    pub fn allow(&mut self, steps: u64) {
        (self.asked, self.allowance, self.is_interrupted) = (0, steps, false);
    }

    /// Whether the answer of this attempt is to be thrown away.
    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted
    }
}

impl<'a> Planner<'a> {
    pub fn pausing(mut self, searches: &'a RefCell<Searches>) -> Self {
        self.searches = Some(searches);
        self
    }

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
        let number = searches.asked;
        let serves = |path: &CellPath| path.corners()[0] == start && goals.contains(path.end());
        if let Some(path) = searches.found.get(number).filter(|it| serves(it)).cloned() {
            searches.asked += 1;
            return self.mend_steps(path);
        }
        let is_next = searches.found.len() == number;
        searches.found.truncate(number);
        let mut paused = searches.paused.take().filter(|it| it.0 == start && is_next);
        let was_resumed = paused.is_some();
        let path = loop {
            let is_resumed = paused.is_some();
            let resumed = paused.take().map(|it| it.1);
            let (outcome, steps) =
                self.guided_graph(start, goals)
                    .search(start, goals, searches.allowance, resumed);
            searches.allowance = searches.allowance.saturating_sub(steps);
            self.spend_searching(steps, (!is_resumed).into());
            match outcome {
                Progress::Paused(paused) => {
                    (searches.paused, searches.is_interrupted) = (Some((start, paused)), true);
                    return None;
                }
                Progress::Done(path) if !is_resumed => break path?,
                Progress::Done(Some(path)) if serves(&path) => break self.mend_steps(path)?,
                // A change of the map has led it astray.
                Progress::Done(_) => {}
            }
        };
        searches.found.push(path.clone());
        searches.asked += 1;
        // Smoothing a long search's path is a frame's work too.
        searches.is_interrupted = was_resumed;
        (!was_resumed).then_some(path)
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
