//! A question with its answer, and whether solving again could give a better one.

use std::cell::RefCell;

use bevy::math::{DVec2, Vec2};

use super::Cause;
use super::setbacks::Setbacks;
use crate::geometry::{Placed, Spot, center};
use crate::map::{Map, Profile};
use crate::route::{Earlier, Effort, Goal, NoWay, Path, Planner, Reach, Route, Searches};
use crate::search::Atlas;

/// A pursuer that is this many cells from its next waypoint has been moved off its path.
const STRAYED: f64 = 2.;

/// The sort of path that is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Smoothed,
    Unsmoothed,
    /// From cell to cell, with the waypoint that the pursuer is walking to.
    Chase {
        heading_for: Option<Vec2>,
    },
}

/// Everything that a path depends on, apart from the map.
#[derive(Clone, PartialEq)]
pub struct Question {
    pub profile: Profile,
    pub style: Style,
    pub start: Spot,
    pub goal: Spot,
    pub reach: Option<Reach>,
    /// The shapes that the reach is measured to, in place of `goal`.
    pub target: Vec<Placed>,
    /// The same agent, going round those that stand in its way. It takes the first that has a way.
    pub detours: Vec<Profile>,
}

impl Question {
    pub fn planner<'a>(&'a self, atlas: &'a Atlas) -> Planner<'a> {
        Planner::new(atlas, &self.profile, self.style == Style::Smoothed)
    }

    fn profile_of(&self, detour: Option<usize>) -> &Profile {
        detour.map_or(&self.profile, |index| &self.detours[index])
    }

    /// Where a pursuer's next line starts: at the end of the step that it is in the middle of.
    fn bound_for(&self, map: &Map, heading_for: Option<Vec2>) -> DVec2 {
        let (layout, start) = (map.layout(), self.start);
        let is_between = layout.to_world(center(layout.cell_at(start.at))) != start.exact;
        let next = heading_for.map(|next| layout.to_grid(next));
        next.filter(|next| is_between && next.distance(start.at) < STRAYED)
            .unwrap_or(start.at)
    }
}

pub struct Record {
    pub question: Question,
    pub answer: Result<Path, NoWay>,
    /// Whether it is a chase along the straight line.
    pub is_in_sight: bool,
    /// The part of the path that is still clear, once it has been cut.
    pub remnant: Option<Path>,
    pub goal: Goal,
    /// Which of the question's detours the path was found for.
    pub detour: Option<usize>,
    setbacks: Setbacks,
    revision: u64,
    /// The revision at which a path that falls short was last found to have no way on.
    pub(super) looked_at: u64,
}

impl Record {
    /// Answers a question, keeping to the route of an earlier answer unless another is clearly better.
    /// There is no answer yet if the searches run out of steps.
    pub fn solve(
        question: Question,
        earlier: Option<&Self>,
        atlas: &Atlas,
        searches: &RefCell<Searches>,
    ) -> (Option<Self>, Effort) {
        let (planner, map) = (question.planner(atlas), &atlas.map);
        let goal = planner.goal(question.goal, question.reach, &question.target);
        let planner_for = |profile| Planner::new(atlas, profile, question.style == Style::Smoothed);
        let detour = (question.detours.iter())
            .position(|it| planner_for(it).is_connected(question.start.at, &goal));
        let profile = question.profile_of(detour);
        let planner = match detour {
            Some(_) => planner_for(profile).after(planner.effort()),
            None => planner,
        };
        let planner = planner.pausing(searches);
        let outcome = match question.style {
            Style::Chase { heading_for } => planner.pursue(
                question.start,
                question.bound_for(map, heading_for),
                question.goal,
            ),
            Style::Smoothed | Style::Unsmoothed => {
                let earlier = earlier.filter(|earlier| earlier.profile() == profile);
                let earlier = earlier.and_then(|earlier| earlier.as_earlier(&question, map));
                (planner.find(question.start, &goal, earlier.as_ref())).map(|path| (path, false))
            }
        };
        let (effort, is_in_sight) = (planner.effort(), matches!(outcome, Ok((_, true))));
        if searches.borrow().is_interrupted() {
            return (None, effort);
        }
        let answer = outcome.map(|(path, _)| path);
        let setbacks =
            earlier.map(|earlier| earlier.setbacks_after(&question, answer.as_ref().ok(), map));
        let record = Self {
            question,
            answer,
            is_in_sight,
            remnant: None,
            goal,
            detour,
            setbacks: setbacks.unwrap_or_default(),
            revision: searches.borrow().revision,
            looked_at: map.changes.revision,
        };
        (Some(record), effort)
    }

    /// The agent that the path is clear for.
    pub fn profile(&self) -> &Profile {
        self.question.profile_of(self.detour)
    }

    /// Whether it was to go round all who stand, and could not.
    pub fn is_shut_in(&self) -> bool {
        !self.question.detours.is_empty() && self.detour != Some(0)
    }

    fn setbacks_after(&self, question: &Question, new: Option<&Path>, map: &Map) -> Setbacks {
        let (Ok(old), Some(new)) = (&self.answer, new) else {
            return Setbacks::default();
        };
        if self.question.goal.exact.distance(question.goal.exact) > old.cost / 4. {
            return Setbacks::default();
        }
        // It is enough to know roughly how much of the old path was left.
        let walked = self.question.start.exact.distance(question.start.exact);
        let [before, after] =
            [(old.cost - walked).max(0.), new.cost].map(|cost| map.layout().cells(cost));
        match self.remnant {
            Some(_) => self.setbacks.after_cut(before, after),
            None => self.setbacks,
        }
    }

    /// Whether this will do as the answer to a question. A chase looks for a shorter way round only
    /// when it is due, and one that is out of sight lets its target move by `slack` cells.
    pub(super) fn serves(
        &mut self,
        question: &Question,
        cause: Cause,
        slack: f64,
        atlas: &Atlas,
    ) -> bool {
        let (before, map) = (&self.question, &atlas.map);
        let (Style::Chase { heading_for }, Style::Chase { .. }) = (question.style, before.style)
        else {
            self.looked_at = map.changes.revision;
            return match cause {
                Cause::Watching => !question
                    .planner(atlas)
                    .is_connected(question.start.at, &self.goal),
                Cause::Due => question == before && !self.may_improve(map),
                Cause::Strayed | Cause::Needed => false,
            };
        };
        let next = heading_for.map_or(before.start.at, |next| map.layout().to_grid(next));
        let is_complete = self
            .answer
            .as_ref()
            .is_ok_and(|path| path.shortfall.is_none());
        let has_better_way = || {
            let from = question.bound_for(map, heading_for);
            (cause == Cause::Due || !is_complete) && self.may_improve(map)
                || question.planner(atlas).has_line(from, question.goal.at)
        };
        cause < Cause::Strayed
            && question.profile == before.profile
            && (map
                .layout()
                .are_in_one_cell(before.goal.exact, question.goal.exact)
                || is_complete
                    && !self.is_in_sight
                    && before.goal.at.distance(question.goal.at) < slack)
            && next.distance(question.start.at) < STRAYED
            && (self.is_in_sight || !has_better_way())
    }

    /// Whether the map has changed in a way that could give a better answer.
    fn may_improve(&self, map: &Map) -> bool {
        let (question, layout) = (&self.question, map.layout());
        let is_plain_walk =
            |path: &&Path| path.shortfall.is_none() && !path.escapes() && !self.is_shut_in();
        let Some(path) = self.answer.as_ref().ok().filter(is_plain_walk) else {
            return map.changes.revision != self.revision;
        };
        // No way that is longer than this can be cheaper.
        let length = match question.target.is_empty() {
            false => f64::INFINITY,
            true => {
                let cheapest = map
                    .weights(&question.profile)
                    .map_or(1., |w| w.cheapest_rate());
                let ends = question.reach.map_or(0., |reach| reach.range)
                    + 2. * question.profile.clearance.radius;
                layout.cells(path.cost) / cheapest + layout.cells(ends)
            }
        };
        (map.changes).freed_between(
            self.revision,
            question.start.at,
            question.goal.at,
            length + 2.,
        )
    }

    fn as_earlier(&self, question: &Question, map: &Map) -> Option<Earlier> {
        let (before, path, layout) = (&self.question, self.answer.as_ref().ok()?, map.layout());
        let on_free_ground = |points: &[Vec2]| -> Vec<DVec2> {
            let points = points.iter().skip(path.escapes().into());
            points.map(|&point| layout.to_grid(point)).collect()
        };
        let is_alike = (before.style, before.reach) == (question.style, question.reach);
        is_alike.then(|| Earlier {
            route: Route {
                points: on_free_ground(&path.points),
                grid_points: on_free_ground(&path.grid_points),
                cost: layout.cells(path.cost),
                shortfall: path.shortfall,
            },
            same_goal: before.goal == question.goal && before.target == question.target,
            is_cut: self.remnant.is_some(),
            trusted_below: self.setbacks.trusted_below(),
            may_improve: self.remnant.is_some() || self.may_improve(map),
        })
    }
}
