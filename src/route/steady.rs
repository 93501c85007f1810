//! Carries an earlier route over to where its agent, its goal and the obstacles are now.

use bevy::math::DVec2;

use super::{Goal, Planner, Route};
use crate::geometry::project;

/// How far, in cells, an agent may be from its route and still count as on it.
const ON_ROUTE: f64 = 0.05;
/// Two routes that are nowhere further apart than this many cells are the same way.
const SAME_WAY: f64 = 0.5;

/// An earlier answer to the same request.
pub struct Earlier {
    pub route: Route,
    pub same_goal: bool,
    /// Whether an obstacle has cut it.
    pub is_cut: bool,
    /// Whether ground has been freed, since it was found, that a better route could use.
    pub may_improve: bool,
    /// The most that a clearly better way may cost, and still be taken.
    pub trusted_below: f64,
}

/// The most that a route may cost and not be clearly worse than one that costs `best`.
pub(super) fn tolerable(best: f64) -> f64 {
    best + (0.05 * best).max(0.5)
}

/// The segment of a polyline that is nearest to a point, and the nearest point on it.
fn nearest_segment(points: &[DVec2], point: DVec2) -> Option<(usize, DVec2)> {
    let feet = points
        .windows(2)
        .map(|segment| project(point, segment[0], segment[1]));
    let distance = |&(_, foot): &(usize, DVec2)| foot.distance_squared(point);
    feet.enumerate()
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

pub(super) fn distance_to(points: &[DVec2], point: DVec2) -> f64 {
    nearest_segment(points, point).map_or(f64::INFINITY, |(_, foot)| foot.distance(point))
}

/// Whether each of `points` in turn is close to `other`.
fn follows(points: &[DVec2], other: &[DVec2]) -> bool {
    let mut segments = other.windows(2).peekable();
    points.iter().all(|&point| {
        let is_far =
            |segment: &&[DVec2]| project(point, segment[0], segment[1]).distance(point) > SAME_WAY;
        while segments.next_if(is_far).is_some() {}
        segments.peek().is_some()
    })
}

impl Planner<'_> {
    /// Finds the route from a point at which the agent fits, and keeps to an earlier one unless the
    /// new is clearly better.
    pub fn revise(&self, from: DVec2, goal: &Goal, earlier: &Earlier) -> Route {
        let Some((rest, off)) = self.remainder(&earlier.route.points, from) else {
            return self.plan(from, goal);
        };
        let (old_end, was_complete) = (rest[rest.len() - 1], earlier.route.shortfall.is_none());
        if was_complete && earlier.same_goal && !self.sees_goal(old_end, goal) {
            return self.plan(from, goal);
        }
        let is_clear = !earlier.is_cut && off <= ON_ROUTE;
        let is_unchanged = earlier.same_goal && is_clear;
        if is_unchanged && !earlier.may_improve {
            return self.carry_over(&earlier.route, rest);
        }
        let mut updated = match (was_complete, self.smooth) {
            (true, true) if earlier.same_goal => self.update(&rest, old_end, goal, is_unchanged),
            (true, true) => self.update(
                &rest,
                self.target(old_end, goal),
                goal,
                is_clear && !self.caster.has_moving_parts(),
            ),
            (true, false) if is_unchanged => Some(self.carry_over(&earlier.route, rest.clone())),
            _ => None,
        };
        updated =
            updated.filter(|route| self.sees_goal(route.points[route.points.len() - 1], goal));
        if let Some(route) = updated.take_if(|route| self.cannot_be_beaten(route, goal)) {
            return route;
        }

        let fresh = self.plan(from, goal);
        if !was_complete && self.smooth && earlier.route.shortfall == fresh.shortfall {
            let route = self.update(&rest, fresh.points[fresh.points.len() - 1], goal, false);
            updated = route.map(|route| Route {
                shortfall: fresh.shortfall,
                ..route
            });
        }
        let is_kept = |old: &Route| {
            let is_same_way =
                follows(&old.points, &fresh.points) && follows(&fresh.points, &old.points);
            // A gap too narrow for the grid may still be a good way on for an agent that is in it.
            old.shortfall != fresh.shortfall
                || fresh.cost > earlier.trusted_below && old.cost > tolerable(fresh.cost)
                || old.cost <= tolerable(fresh.cost) && !is_same_way && fresh.points.len() > 2
        };
        updated.filter(is_kept).unwrap_or(fresh)
    }

    /// Whether a route is so near to a straight line that no search could find a clearly better one.
    fn cannot_be_beaten(&self, route: &Route, goal: &Goal) -> bool {
        let from = route.points[0];
        let target = self.target(from, goal);
        // Nothing excuses a bend on the way to a goal in plain sight.
        route.cost <= tolerable(self.least_cost(from, target))
            && (route.points.len() == 2 || !self.is_clear(from, target))
    }

    /// What is left of a polyline from `from` on, and how far `from` is from it.
    fn remainder(&self, points: &[DVec2], from: DVec2) -> Option<(Vec<DVec2>, f64)> {
        let (segment, foot) = nearest_segment(points, from)?;
        let (mut rest, off) = (Vec::with_capacity(points.len() + 2), foot.distance(from));
        rest.push(from);
        if off > self.caster.layout.margins.reused_drift()
            && !self.is_clear(from, points[segment + 1])
        {
            rest.push(self.is_clear(from, foot).then_some(foot)?);
        }
        rest.extend(&points[segment + 1..]);
        Some((rest, off))
    }

    /// A route less the part that has been walked. `points` is what is left of its own.
    fn carry_over(&self, route: &Route, points: Vec<DVec2>) -> Route {
        let walked =
            nearest_segment(&route.grid_points, points[0]).map_or(0, |(segment, _)| segment + 1);
        Route {
            grid_points: [&points[..1], &route.grid_points[walked..]].concat(),
            cost: self.cost(&points),
            points,
            shortfall: route.shortfall,
        }
    }

    /// What is left of a smoothed route, taken on to `end`, bent round what has got in its way and
    /// pulled taut again.
    fn update(
        &self,
        rest: &[DVec2],
        end: DVec2,
        goal: &Goal,
        is_known_clear: bool,
    ) -> Option<Route> {
        let old_end = rest[rest.len() - 1];
        if end != old_end && !(self.fits(end) && self.is_clear(old_end, end)) {
            return None;
        }
        let whole = rest.iter().copied().chain((end != old_end).then_some(end));
        let mut points = self.with_smoother(|smoother| smoother.mend(whole, is_known_clear))?;
        self.trim(&mut points, goal.zone.as_ref());
        let cost = self.cost(&points);
        cost.is_finite().then(|| Route {
            grid_points: points.clone(),
            points,
            cost,
            shortfall: None,
        })
    }
}
