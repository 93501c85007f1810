//! Keeps a path true to a changing world: finds cuts, and tells when solving again could help.

use bevy::math::DVec2;
use bevy::prelude::*;

use super::NavGrid;
use super::changes::{Footprint, Intrusions};
use super::paths::Question;
use crate::geometry::Ray;
use crate::path::{NavPath, PathStatus};
use crate::route::{Earlier, Effort, Route, crosses_wall};

/// What a path was solved for, and when.
pub struct Record {
    pub question: Question,
    /// The status that it was given, or `Pending` once it has been cut.
    status: PathStatus,
    revision: u64,
    footprint: Footprint,
}

impl NavGrid {
    fn legs(&self, points: &[Vec2]) -> impl Iterator<Item = Ray> {
        let locate = |point: Vec2| self.locate(point).unwrap_or_default();
        (points.windows(2)).map(move |leg| Ray::new(locate(leg[0]), locate(leg[1])))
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
        let reach = self.scene.layout.cells(question.options.radius) + self.scene.layout.skin;
        let record = Record {
            question,
            status: path.status,
            revision: self.changes.revision,
            footprint: self.changes.footprint(self.legs(&path.points), reach),
        };
        (path, record, effort)
    }

    fn earlier(&self, question: &Question, record: &Record, path: &NavPath) -> Option<Earlier> {
        let before = &record.question;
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
            may_improve: self.may_improve(record, path),
        })
    }

    pub(crate) fn take_intrusions(&mut self) -> Option<Intrusions> {
        self.changes.take_intrusions()
    }

    /// The part of a path that is still clear, if new obstacles cut it.
    pub(crate) fn cut(
        &self,
        intrusions: &Intrusions,
        record: &Record,
        path: &NavPath,
    ) -> Option<NavPath> {
        if !path.steps_out && !intrusions.meet(&record.footprint) {
            return None;
        }
        let layout = &self.scene.layout;
        let radius = layout.cells(record.question.options.radius);
        // Part of the skin may have gone in rounding the path to `f32`.
        let reach = radius + layout.skin / 4.;
        let enters_closed = |leg: &Ray| {
            let weights = self
                .weights(&record.question.options.terrain)
                .ok()
                .flatten();
            weights
                .is_some_and(|w| !w.closed.is_empty() && w.along(leg.from, leg.end()).is_infinite())
        };
        let is_cut = |(index, leg): &(usize, Ray)| {
            let is_blocked = || !self.scene.is_clear(leg.from, leg.end(), reach);
            // A step out is also spoilt when what it steps out of goes, and leaves other things.
            match path.steps_out && *index == 0 {
                true if self.scene.fits(leg.from, radius + layout.skin) => is_blocked(),
                true => crosses_wall(&self.scene, leg),
                false => intrusions.are_near(leg, reach) && (is_blocked() || enters_closed(leg)),
            }
        };
        let (index, leg) = self.legs(&path.points).enumerate().find(is_cut)?;
        let mut points = path.points[..=index].to_vec();
        let clear = self.scene.clear_length(&leg, radius + 2. * layout.skin);
        let stub = Ray {
            length: clear,
            ..leg
        };
        points.extend((clear > 0. && !enters_closed(&stub)).then(|| layout.to_world(stub.end())));
        let mut rest = NavPath {
            steps_out: path.steps_out && index > 0,
            points,
            ..default()
        };
        rest.cost = rest.length();
        Some(rest)
    }
}

impl Record {
    pub fn mark_cut(&mut self) {
        self.status = PathStatus::Pending;
    }
}
