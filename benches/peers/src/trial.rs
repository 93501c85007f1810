//! Builds one pathfinder on one course, times its queries and checks its paths.

use std::{hint::black_box, panic::resume_unwind, thread};

use anyhow::{Context, Result};

use crate::{
    check::{self, Scenario},
    course::Course,
    map::Map,
    measure::{Samples, heap_bytes, timed},
    solvers::Solver,
};

/// How a pathfinder answered a list of scenarios.
pub struct Answers {
    /// Seconds a query.
    pub times: Samples,
    /// The length of each path, in the order of the scenarios, or what was wrong with it.
    pub lengths: Vec<Result<f64>>,
}

impl Answers {
    /// Times every scenario once, and only then checks the paths, so that checking disturbs no cache.
    pub fn collect<S: Solver>(solver: &S, map: &Map, scenarios: &[Scenario]) -> Self {
        let (paths, times): (Vec<_>, Vec<_>) = scenarios
            .iter()
            .map(|scenario| timed(|| solver.solve(scenario.start, scenario.goal)))
            .unzip();
        let judge = |scenario: Scenario, path: Option<S::Path>| {
            let points = solver.points(scenario.start, &path.context("was not found")?);
            check::path(map, scenario, &points, S::PROMISE)?;
            anyhow::Ok(check::length(&points))
        };
        let lengths = scenarios
            .iter()
            .zip(paths)
            .map(|(&scenario, path)| {
                judge(scenario, path).with_context(|| {
                    format!("the path from {} to {}", scenario.start, scenario.goal)
                })
            })
            .collect();
        Self {
            times: times.into_iter().collect(),
            lengths,
        }
    }

    pub fn faults(&self) -> impl Iterator<Item = &anyhow::Error> {
        self.lengths
            .iter()
            .filter_map(|length| length.as_ref().err())
    }

    /// Total length over that of `reference`, on the scenarios for which both have a sound path.
    pub fn length_ratio(&self, reference: impl IntoIterator<Item = Option<f64>>) -> f64 {
        let pairs = self
            .sound_lengths()
            .zip(reference)
            .filter_map(|(own, other)| own.zip(other));
        let (own, other) = pairs.fold((0., 0.), |sum, pair| (sum.0 + pair.0, sum.1 + pair.1));
        own / other
    }

    /// The same for the one path that it is greatest for.
    pub fn worst_ratio(&self, reference: impl IntoIterator<Item = Option<f64>>) -> f64 {
        let pairs = self.sound_lengths().zip(reference);
        pairs
            .filter_map(|(own, other)| Some(own? / other?))
            .fold(0., f64::max)
    }

    pub fn sound_lengths(&self) -> impl Iterator<Item = Option<f64>> {
        self.lengths
            .iter()
            .map(|length| length.as_ref().ok().copied())
    }
}

pub fn warm_up(solver: &impl Solver, course: &Course) {
    for scenario in &course.warm_up {
        black_box(solver.solve(scenario.start, scenario.goal));
    }
}

pub struct Trial {
    pub answers: Answers,
    /// From the tile map to ready for queries.
    pub build_seconds: f64,
    /// The heap that the pathfinder holds after the queries.
    pub bytes: usize,
    /// The heap that the querying thread holds on to between queries.
    pub scratch_bytes: usize,
}

impl Trial {
    /// Building and querying each get a thread of their own, one after the other, so that nothing thread-local
    /// carries over.
    pub fn run<S: Solver>(
        course: &Course,
        build: impl FnOnce() -> Result<S> + Send,
    ) -> Result<Self> {
        let (solver, build_seconds) = on_new_thread(|| timed(build));
        let solver = solver?;
        let (answers, scratch_bytes) = on_new_thread(|| {
            let before = heap_bytes();
            warm_up(&solver, course);
            let answers = Answers::collect(&solver, &course.map, &course.timed);
            let own = answers.lengths.capacity() * size_of::<Result<f64>>()
                + course.timed.len() * size_of::<f64>();
            (answers, heap_bytes().saturating_sub(before + own))
        });
        let with_solver = heap_bytes();
        drop(solver);
        Ok(Self {
            answers,
            build_seconds,
            bytes: with_solver.saturating_sub(heap_bytes()),
            scratch_bytes,
        })
    }
}

fn on_new_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join()).unwrap_or_else(|panic| resume_unwind(panic))
}
