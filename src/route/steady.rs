//! Carries an earlier route over to where its agent and goal are now.

use bevy::math::DVec2;

use super::{Goal, Planner, Route};
use crate::geometry::project;

/// How far, in cells, an agent may be from its route and still count as on it.
const ON_ROUTE: f64 = 0.05;

/// An earlier answer to the same request, which nothing has cut.
pub struct Earlier {
    pub route: Route,
    pub same_goal: bool,
    /// Whether ground has been freed, since it was found, that a better route could use.
    pub may_improve: bool,
}

/// The leg of a polyline that is nearest to a point, and the nearest point on it.
fn nearest_leg(points: &[DVec2], point: DVec2) -> Option<(usize, DVec2)> {
    let feet = points.windows(2).map(|leg| project(point, leg[0], leg[1]));
    let distance = |&(_, foot): &(usize, DVec2)| foot.distance_squared(point);
    feet.enumerate()
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

impl Planner<'_> {
    /// What is left of a polyline from `from` on, and how far `from` is from it.
    fn remainder(&self, points: &[DVec2], from: DVec2) -> Option<(Vec<DVec2>, f64)> {
        let (leg, foot) = nearest_leg(points, from)?;
        let (mut rest, off) = (vec![from], foot.distance(from));
        if !self.is_clear(from, points[leg + 1]) {
            rest.push(self.is_clear(from, foot).then_some(foot)?);
        }
        rest.extend(&points[leg + 1..]);
        Some((rest, off))
    }

    /// The earlier route, if all that has happened is that the agent has moved along it.
    pub(super) fn resume(&self, earlier: &Earlier, from: DVec2) -> Option<Route> {
        if !earlier.same_goal || earlier.may_improve {
            return None;
        }
        let (points, off) = self.remainder(&earlier.route.points, from)?;
        (off <= ON_ROUTE).then(|| self.carry_over(&earlier.route, points))
    }

    fn carry_over(&self, route: &Route, points: Vec<DVec2>) -> Route {
        let mut grid_points = vec![points[0]];
        if let Some((leg, _)) = nearest_leg(&route.grid_points, points[0]) {
            grid_points.extend(&route.grid_points[leg + 1..]);
            grid_points.pop();
        }
        grid_points.extend(points.last());
        Route {
            cost: self.cost(&points),
            points,
            grid_points,
            shortfall: route.shortfall,
        }
    }

    /// The earlier route brought up to date, unless `fresh` is clearly better.
    pub(super) fn prefer_earlier(&self, earlier: &Earlier, fresh: Route, goal: &Goal) -> Route {
        self.update(earlier, &fresh, goal).unwrap_or(fresh)
    }

    fn update(&self, earlier: &Earlier, fresh: &Route, goal: &Goal) -> Option<Route> {
        let (from, end) = (*fresh.points.first()?, *fresh.points.last()?);
        let (mut points, off) = self.remainder(&earlier.route.points, from)?;
        let old_end = *points.last()?;
        let arrives = earlier.same_goal && earlier.route.shortfall.is_none();
        if !self.options.smooth && (off > ON_ROUTE || !arrives) {
            return None;
        }
        if !arrives {
            if earlier.route.shortfall != fresh.shortfall || !self.is_clear(old_end, end) {
                return None;
            }
            points.push(end);
        }
        let alike = |(a, b): (&DVec2, &DVec2)| a.distance_squared(*b) < 0.25;
        if fresh.points.len() == points.len() && fresh.points.iter().zip(&points).all(alike) {
            return None;
        }
        let points = self.finish(&points, goal.zone.as_ref());
        // A gap too narrow for the grid may still be a good way on for an agent that is in it.
        let is_only_way = arrives && fresh.shortfall.is_some();
        let margin = (0.04 * fresh.cost).clamp(0.5, 4.);
        (is_only_way || self.cost(&points) <= fresh.cost + margin)
            .then(|| self.carry_over(&earlier.route, points))
    }
}
