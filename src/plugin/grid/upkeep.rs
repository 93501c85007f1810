//! Keeps a path true to a changing world: finds cuts, and tells when solving again could help.

use bevy::math::DVec2;
use bevy::prelude::*;

use super::NavGrid;
use super::paths::Question;
use super::watch::{WatchKey, Watchlist};
use crate::geometry::{Aabb, Ray};
use crate::path::{NavPath, PathStatus};
use crate::route::{Earlier, Effort, Route, crosses_wall};

/// What a path was solved for, and when.
pub struct Record {
    pub question: Question,
    /// The status that it was given.
    status: PathStatus,
    revision: u64,
    /// The whole of it, once it has been cut.
    cut: Option<NavPath>,
}

impl NavGrid {
    fn segment(&self, ends: &[Vec2]) -> Ray {
        let locate = |point: Vec2| self.locate(point).unwrap_or_default();
        Ray::new(locate(ends[0]), locate(ends[1]))
    }

    /// Whether the world has changed in a way that could give a better answer.
    fn may_improve(&self, record: &Record, path: &NavPath) -> bool {
        let Question {
            start,
            goal,
            options,
            ..
        } = &record.question;
        if record.status != PathStatus::Complete || path.steps_out {
            return self.changes.revision != record.revision;
        }
        let layout = &self.scene.layout;
        let weights = self.weights(&options.terrain).ok().flatten();
        // No way that is longer than this can be cheaper.
        let length = match record.question.target {
            Some(_) => f64::INFINITY,
            None => {
                layout.cells(path.cost) / weights.map_or(1., |w| w.cheapest_rate())
                    + layout.cells(options.range.unwrap_or(0.) + 2. * options.radius)
            }
        };
        let (start, goal) = (layout.to_grid(*start), layout.to_grid(*goal));
        self.changes
            .freed_between(record.revision, start, goal, length + 2.)
    }

    /// Whether solving again would give the same path.
    pub(crate) fn is_current(&self, question: &Question, record: &Record, path: &NavPath) -> bool {
        path.status != PathStatus::Pending
            && *question == record.question
            && !self.may_improve(record, path)
    }

    /// Answers a question, keeping to the route of an earlier answer unless another is clearly better.
    pub(crate) fn solve(
        &self,
        question: Question,
        earlier: Option<(&Record, &NavPath)>,
    ) -> (NavPath, Record, Effort) {
        let earlier = earlier.and_then(|(record, path)| self.earlier(&question, record, path));
        let (path, effort) = (self.answer(&question, earlier.as_ref()))
            .unwrap_or_else(|error| (NavPath::failed(error), default()));
        let record = Record {
            question,
            status: path.status,
            revision: self.changes.revision,
            cut: None,
        };
        (path, record, effort)
    }

    fn earlier(&self, question: &Question, record: &Record, path: &NavPath) -> Option<Earlier> {
        let (before, path) = (&record.question, record.cut.as_ref().unwrap_or(path));
        let shortfall = match record.status {
            _ if before.options != question.options => return None,
            PathStatus::Complete => None,
            PathStatus::Partial(reason) => Some(reason),
            PathStatus::Pending | PathStatus::Failed(_) => return None,
        };
        let on_free_ground = |points: &[Vec2]| -> Vec<DVec2> {
            let points = points.iter().skip(path.steps_out.into());
            points
                .map(|&point| self.scene.layout.to_grid(point))
                .collect()
        };
        Some(Earlier {
            route: Route {
                points: on_free_ground(&path.points),
                grid_points: on_free_ground(&path.grid_points),
                cost: self.scene.layout.cells(path.cost),
                shortfall,
            },
            same_goal: before.goal == question.goal && before.target == question.target,
            is_cut: record.cut.is_some(),
            may_improve: record.cut.is_some() || self.may_improve(record, path),
        })
    }

    /// The areas that have changed since this was last called.
    pub(crate) fn take_changed_areas(&mut self) -> Vec<Aabb> {
        self.changes.take_areas()
    }

    /// Starts to watch for changes near a path.
    pub(crate) fn watch<T: Copy + Ord>(
        &self,
        list: &Watchlist<T>,
        key: WatchKey,
        record: &Record,
        path: &NavPath,
    ) {
        let reach =
            self.scene.layout.cells(record.question.options.radius) + self.scene.layout.skin;
        list.trace(
            key,
            path.points.windows(2).map(|ends| self.segment(ends)),
            reach,
        );
    }

    /// The part of a path that is still clear, if the segment at `index` is not.
    pub(crate) fn cut(&self, record: &Record, path: &NavPath, index: usize) -> Option<NavPath> {
        let (layout, options) = (&self.scene.layout, &record.question.options);
        let (segment, radius) = (
            self.segment(path.points.get(index..index + 2)?),
            layout.cells(options.radius),
        );
        let weights = self.weights(&options.terrain).ok().flatten();
        let weights = weights.filter(|weights| !weights.closed.is_empty());
        let enters_closed = |end: DVec2| {
            (weights.as_ref()).is_some_and(|w| w.along(segment.from, end).is_infinite())
        };
        // Part of the skin may have gone in rounding the path to `f32`.
        let is_blocked = || {
            !self
                .scene
                .is_clear(segment.from, segment.end(), radius + layout.skin / 4.)
        };
        // A step out is also spoilt when what it steps out of goes, and leaves other things.
        let is_cut = match path.steps_out && index == 0 {
            true if self.scene.fits(segment.from, radius + layout.skin) => {
                is_blocked() || !enters_closed(segment.from) && enters_closed(segment.end())
            }
            true => crosses_wall(&self.scene, &segment),
            false => is_blocked() || enters_closed(segment.end()),
        };
        is_cut.then(|| {
            let clear = self.scene.clear_length(&segment, radius + 2. * layout.skin);
            let stub = (clear > 0. && !enters_closed(segment.at(clear)))
                .then(|| layout.to_world(segment.at(clear)));
            let mut rest = NavPath {
                steps_out: path.steps_out && index > 0,
                points: path.points[..=index].iter().copied().chain(stub).collect(),
                ..default()
            };
            rest.cost = rest.length();
            rest
        })
    }
}

impl Record {
    /// Keeps the whole of a path that has been cut, in case a small detour will mend it.
    pub fn mark_cut(&mut self, whole: NavPath) {
        self.cut.get_or_insert(whole);
    }
}
