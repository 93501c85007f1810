//! A question with its answer, and whether solving again could give a better one.

use std::cell::RefCell;

use bevy::math::{DVec2, Vec2};

use super::Cause;
use super::setbacks::Setbacks;
use crate::geometry::{Placed, Spot, center};
use crate::map::{Map, Profile};
use crate::route::{
    Before, Effort, Floor, Goal, NoWay, Openings, Path, Planner, Reach, Realm, Router, Searches,
};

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
    /// Those of the start and the goal.
    pub floors: [Floor; 2],
    pub start: Spot,
    pub goal: Spot,
    pub reach: Option<Reach>,
    /// The shapes that the reach is measured to, in place of `goal`.
    pub target: Vec<Placed>,
    /// The same agent, going round those that stand in its way. It takes the first that has a way.
    pub detours: Vec<Profile>,
}

impl Question {
    fn router<'a, 'r: 'a>(&'a self, realm: &Realm<'r>) -> Router<'a> {
        Router::new(realm, &self.profile, self.style == Style::Smoothed)
    }

    fn goal_for(&self, router: &Router) -> Goal {
        router.goal((self.floors[1], self.goal), self.reach, &self.target)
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

/// How far the changes to a realm have got.
#[derive(Clone, Copy)]
pub struct Stamp {
    /// That of the map that a question starts on.
    revision: u64,
    last_freed: u64,
    openings: Openings,
}

impl Stamp {
    pub fn of(realm: &Realm) -> Self {
        Self {
            last_freed: realm.home.1.map.changes.last_freed,
            revision: realm.home.1.map.changes.revision,
            openings: realm.openings(),
        }
    }
}

/// The work on one answer, which may take several frames.
pub struct Labor {
    searches: Searches,
    began: Stamp,
}

impl Labor {
    pub fn new(realm: &Realm) -> Self {
        Self {
            searches: Searches::default(),
            began: Stamp::of(realm),
        }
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
    setbacks: Setbacks,
    began: Stamp,
    /// When a path that falls short was last found to have no way on.
    looked_at: Stamp,
}

impl Record {
    /// Answers a question, keeping to the route of an earlier answer unless another is clearly better.
    /// There is no answer yet if the searches run out of steps.
    pub fn solve(
        question: Question,
        earlier: Option<&Self>,
        realm: &Realm,
        (labor, allowance): (&mut Labor, u64),
    ) -> (Option<Self>, Effort) {
        labor.searches.allow(allowance);
        let searches = RefCell::new(std::mem::take(&mut labor.searches));
        let (mut router, map) = (question.router(realm), &realm.home.1.map);
        let goal = question.goal_for(&router);
        router.keep_searches(&searches);
        router.take_detours(&question.detours);
        let outcome = match question.style {
            Style::Chase { heading_for } => {
                router.pursue(question.start, question.bound_for(map, heading_for), &goal)
            }
            Style::Smoothed | Style::Unsmoothed => {
                let before = earlier.and_then(|earlier| earlier.as_before(&question, realm));
                (router.find(question.start, &goal, before.as_ref())).map(|path| (path, false))
            }
        };
        let (effort, is_in_sight) = (router.effort(), matches!(outcome, Ok((_, true))));
        drop(router);
        if searches.borrow().is_interrupted() {
            labor.searches = searches.into_inner();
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
            setbacks: setbacks.unwrap_or_default(),
            began: labor.began,
            looked_at: Stamp::of(realm),
        };
        (Some(record), effort)
    }

    /// The agent that the first walk is clear for, if that goes round those who stand.
    pub fn detour(&self) -> Option<&Profile> {
        Some(&self.question.detours[self.answer.as_ref().ok()?.detour?])
    }

    /// The agent that the first walk is clear for, and the rest.
    pub(super) fn profiles(&self) -> [&Profile; 2] {
        [
            self.detour().unwrap_or(&self.question.profile),
            &self.question.profile,
        ]
    }

    /// Whether it was to go round all who stand, and could not.
    pub fn is_shut_in(&self) -> bool {
        !self.question.detours.is_empty()
            && !self.answer.as_ref().is_ok_and(|it| it.detour == Some(0))
    }

    /// Whether its ends or its path are on a floor.
    pub fn touches(&self, floor: Floor) -> bool {
        self.question.floors.contains(&floor)
            || self
                .answer
                .iter()
                .flat_map(Path::floors)
                .any(|it| it == floor)
    }

    /// Whether ground has been freed, or a link added, since a path that falls short was last looked into.
    pub(super) fn may_have_opened(&self, now: Stamp) -> bool {
        now.last_freed > self.looked_at.revision || now.openings != self.looked_at.openings
    }

    fn setbacks_after(&self, question: &Question, new: Option<&Path>, map: &Map) -> Setbacks {
        let (Ok(old), Some(new)) = (&self.answer, new) else {
            return Setbacks::default();
        };
        if self.question.floors[1] != question.floors[1]
            || self.question.goal.exact.distance(question.goal.exact) > old.cost / 4.
        {
            return Setbacks::default();
        }
        // It is enough to know roughly how much of the old path was left.
        let is_level = self.question.floors[0] == question.floors[0];
        let walked = self.question.start.exact.distance(question.start.exact) * f32::from(is_level);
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
        realm: &Realm,
    ) -> bool {
        let (before, map) = (&self.question, &realm.home.1.map);
        if before.floors != question.floors {
            return false;
        }
        let (Style::Chase { heading_for }, Style::Chase { .. }) = (question.style, before.style)
        else {
            self.looked_at = Stamp::of(realm);
            return match cause {
                Cause::Watching => {
                    let router = question.router(realm);
                    let is_same = self.goal.spot.at == question.goal.at;
                    let moved = (!is_same).then(|| question.goal_for(&router));
                    !router.is_connected(question.start, moved.as_ref().unwrap_or(&self.goal))
                }
                Cause::Due => question == before && !self.may_improve(realm),
                Cause::Strayed | Cause::Needed => false,
            };
        };
        let next = map
            .layout()
            .to_grid(heading_for.unwrap_or(before.start.exact));
        let Some(theirs) = realm.atlas(question.floors[1]).map(|it| it.map.layout()) else {
            return cause < Cause::Due && !self.may_improve(realm);
        };
        let is_complete = self
            .answer
            .as_ref()
            .is_ok_and(|path| path.shortfall.is_none());
        let has_better_way = || {
            let from = question.bound_for(map, heading_for);
            (cause == Cause::Due || !is_complete) && self.may_improve(realm)
                || question.floors[0] == question.floors[1]
                    && Planner::new(realm.home.1, &question.profile, false)
                        .has_line(from, question.goal.at)
        };
        cause < Cause::Strayed
            && question.profile == before.profile
            && (theirs.are_in_one_cell(before.goal.exact, question.goal.exact)
                || is_complete
                    && !self.is_in_sight
                    && theirs.cells(before.goal.exact.distance(question.goal.exact)) < slack)
            && next.distance(question.start.at) < STRAYED
            && (self.is_in_sight || !has_better_way())
    }

    /// Whether the maps or the links have changed in a way that could give a better answer.
    fn may_improve(&self, realm: &Realm) -> bool {
        let (question, map, began) = (&self.question, &realm.home.1.map, self.began);
        let (layout, has_opened) = (map.layout(), realm.openings() != began.openings);
        if realm.home.0 != question.floors[0] {
            // The agent has left the map that the stamp is of.
            return has_opened;
        }
        let is_plain_walk = |path: &&Path| {
            path.shortfall.is_none()
                && !path.escapes()
                && !self.is_shut_in()
                && !layout.is_left_by(&path.points)
        };
        let Some(path) = self.answer.as_ref().ok().filter(is_plain_walk) else {
            return map.changes.revision != began.revision || has_opened;
        };
        let cheapest = || {
            map.weights(&question.profile)
                .map_or(1., |w| w.cheapest_rate())
        };
        let ends =
            question.reach.map_or(0., |reach| reach.range) + 2. * question.profile.clearance.radius;
        let start = (question.floors[0], question.start.exact);
        let margin = 2. * (question.profile.clearance.radius + layout.cell_size);
        if has_opened
            && (!path.hops.is_empty()
                || realm
                    .network
                    .has_link_within(start, path.cost + margin, cheapest() as f32))
        {
            return true;
        }
        // No way that is longer than this can be cheaper.
        let length = match question.target.is_empty() {
            false => f64::INFINITY,
            true => layout.cells(path.cost) / cheapest() + layout.cells(ends),
        };
        let [start, goal] = [question.start, question.goal].map(|it| layout.to_grid(it.exact));
        path.hops.is_empty()
            && (map.changes).freed_between(began.revision, start, goal, length + 2.)
    }

    fn as_before(&self, question: &Question, realm: &Realm) -> Option<Before<'_>> {
        let (before, path) = (&self.question, self.answer.as_ref().ok()?);
        let is_alike = (before.style, before.reach, before.floors[1])
            == (question.style, question.reach, question.floors[1]);
        is_alike.then(|| Before {
            path,
            profiles: self.profiles(),
            same_goal: before.goal == question.goal && before.target == question.target,
            is_cut: self.remnant.is_some(),
            trusted_below: self.setbacks.trusted_below(),
            may_improve: self.remnant.is_none()
                && (before.profile != question.profile || self.may_improve(realm)),
        })
    }
}
