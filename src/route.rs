//! Turns a start and a goal into a finished route: step out, link, search, smooth.

mod link;
mod smoothing;
mod steady;
mod step_out;
mod zone;

use std::cell::Cell;

use bevy::math::{DVec2, IVec2};

pub use steady::Earlier;
pub use step_out::{FAR_OUTSIDE, crosses_wall};
pub use zone::Zone;

use crate::error::PathError;
use crate::geometry::{Convex, Ray};
use crate::layer::Layer;
use crate::layout::center;
use crate::path::{PartialReason, PathOptions};
use crate::scene::Scene;
use crate::search::{CellPath, Goals, Graph, Landmarks};
use crate::terrain::Weights;
use smoothing::Smoother;

/// The steps of work that stepping out counts for, where a cast or a cell queued by a search is one.
const STEP_OUT_STEPS: u64 = 32;

#[derive(Clone, PartialEq)]
pub struct Goal {
    pub point: DVec2,
    /// Where it is enough to get to.
    pub zone: Option<Zone>,
}

/// A path in grid space, from free ground on.
pub struct Route {
    pub points: Vec<DVec2>,
    /// The same path before smoothing.
    pub grid_points: Vec<DVec2>,
    pub cost: f64,
    /// Why it ends short of the goal.
    pub shortfall: Option<PartialReason>,
}

/// The work done for one request.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    pub steps: u64,
    pub searches: u32,
}

/// Answers questions for one kind of agent.
pub struct Planner<'a> {
    pub scene: &'a Scene,
    pub layer: &'a Layer,
    pub landmarks: Option<&'a Landmarks>,
    pub weights: Option<Weights<'a>>,
    pub options: &'a PathOptions,
    /// Parts to take as obstacles, beside the scene's.
    pub supposed: &'a [Convex],
    /// The agent's radius and the skin, in cells.
    pub reach: f64,
    pub effort: Cell<Effort>,
}

impl Planner<'_> {
    fn spend(&self, steps: u64, searches: u32) {
        self.effort.update(|effort| Effort {
            steps: effort.steps + steps,
            searches: effort.searches + searches,
        });
    }

    pub fn graph(&self) -> Graph<'_> {
        Graph {
            layer: self.layer,
            landmarks: self.landmarks,
            weights: self.weights.as_ref(),
            neighbors: self.options.neighbors,
        }
    }

    /// Whether the agent can go straight from one point to another.
    pub fn is_clear(&self, a: DVec2, b: DVec2) -> bool {
        self.spend(1, 0);
        let stays_on_open_ground =
            |w: &Weights| w.closed.is_empty() || w.along_safely(a, b).is_finite();
        self.scene.is_clear(a, b, self.reach)
            && self.weights.as_ref().is_none_or(stays_on_open_ground)
            && !self
                .supposed
                .iter()
                .any(|part| part.hits(&Ray::new(a, b), self.reach))
    }

    pub fn fits(&self, point: DVec2) -> bool {
        self.scene.layout.contains(point) && self.is_clear(point, point)
    }

    /// The cost of a polyline, in cells of plain ground.
    pub fn cost(&self, points: &[DVec2]) -> f64 {
        let leg_cost = |leg: &[DVec2]| match &self.weights {
            Some(weights) => weights.along(leg[0], leg[1]),
            None => leg[0].distance(leg[1]),
        };
        points
            .windows(2)
            .map(leg_cost)
            .fold(0., |sum, cost| sum + cost)
    }

    /// Whether nothing can be cheaper than a clear, straight line.
    fn is_unbeatable(&self, a: DVec2, b: DVec2) -> bool {
        let is_cheapest = |w: &Weights| w.along(a, b) <= a.distance(b) * w.cheapest_rate() + 1e-9;
        self.weights.as_ref().is_none_or(is_cheapest)
    }

    /// `start` itself if the agent fits there, or else the place that it steps out to.
    pub fn footing(&self, start: DVec2) -> Result<DVec2, PathError> {
        if self.fits(start) {
            return Ok(start);
        }
        self.spend(STEP_OUT_STEPS, 0);
        let clear = match self.scene.fits(start, self.reach) {
            true => Some(start),
            false => step_out::step_out(self.scene, start, self.reach),
        };
        let footing = clear.and_then(|clear| match self.fits(clear) {
            true => Some(clear),
            false => self.off_closed_ground(start, clear == start),
        });
        footing.ok_or(PathError::StartEnclosed)
    }

    /// Makes a route of a clear path, smoothing it if that is wanted.
    pub fn route(
        &self,
        grid_points: Vec<DVec2>,
        zone: Option<&Zone>,
        shortfall: Option<PartialReason>,
    ) -> Route {
        let mut points = match self.options.smooth {
            true => self.with_smoother(|smoother| smoother.smooth(&grid_points)),
            false => grid_points.clone(),
        };
        self.trim(&mut points, zone);
        Route {
            cost: self.cost(&points),
            points,
            grid_points,
            shortfall,
        }
    }

    /// Finds the route from a point at which the agent fits.
    pub fn plan(&self, from: DVec2, goal: &Goal) -> Route {
        let (grid_points, shortfall) = match self.reach_goal(from, goal) {
            Ok(points) => (points, None),
            Err(reason) => (self.approach(from, goal.point), Some(reason)),
        };
        self.route(grid_points, goal.zone.as_ref(), shortfall)
    }

    /// The nearest point to `from` that would do as the goal, obstacles aside.
    pub fn target(&self, from: DVec2, goal: &Goal) -> DVec2 {
        let entry = |zone: &Zone| zone.entry(from, self.scene.layout.skin);
        goal.zone.as_ref().map_or(goal.point, entry)
    }

    /// The cheapest path from a free cell to one of `goals`.
    pub fn search(&self, start: IVec2, goals: &[IVec2]) -> Option<CellPath> {
        let (path, steps) = self.graph().search(start, &Goals::new(goals));
        self.spend(steps, 1);
        path
    }

    /// The unsmoothed way to the goal, or the reason that there is none.
    fn reach_goal(&self, from: DVec2, goal: &Goal) -> Result<Vec<DVec2>, PartialReason> {
        let layout = &self.scene.layout;
        if goal.zone.as_ref().is_some_and(|zone| zone.contains(from)) {
            return Ok(vec![from, from]);
        }
        let target = self.target(from, goal);
        let fits = self.fits(target);
        if fits
            && self.options.smooth
            && self.is_clear(from, target)
            && self.is_unbeatable(from, target)
        {
            return Ok(vec![from, target]);
        }
        let mut has_room = fits;
        if let Some(zone) = &goal.zone {
            let cells = self.zone_cells(from, zone);
            has_room |= !cells.is_empty();
            if let Some(path) = self.search_any(from, &cells) {
                let end = zone.entry(center(path.end()), layout.skin);
                return Ok(self.join(from, &path, end));
            }
        }
        if fits
            && let Some((start, end)) = self.link_pair(from, target)
            && let Some(path) = self.search(start, &[end])
        {
            return Ok(self.join(from, &path, target));
        }
        Err(match (has_room, layout.contains(goal.point)) {
            (true, _) => PartialReason::SealedOff,
            (false, true) => PartialReason::GoalBlocked,
            (false, false) => PartialReason::GoalOutside,
        })
    }

    /// The cheapest path from a point to whichever of some free cells can be reached.
    pub fn search_any(&self, from: DVec2, cells: &[IVec2]) -> Option<CellPath> {
        let from_cell = |start: IVec2| {
            let reachable = cells.iter().filter(|&&cell| self.connects(start, cell));
            let goals: Vec<IVec2> = reachable.copied().collect();
            (!goals.is_empty()).then(|| self.search(start, &goals))?
        };
        from_cell(self.link(from)?).or_else(|| self.links(from).into_iter().find_map(from_cell))
    }

    /// The unsmoothed way to the reachable cell centre that is closest to `point`.
    fn approach(&self, from: DVec2, point: DVec2) -> Vec<DVec2> {
        let ends = self.links(from).into_iter().map(|start| {
            let closest = self.layer.closest(Some(self.layer.region(start)), point);
            let gaps = closest.iter().map(|&cell| center(cell).distance(point));
            (gaps.fold(f64::INFINITY, f64::min), start, closest)
        });
        let best = ends.min_by(|a, b| a.0.total_cmp(&b.0));
        match best.and_then(|(_, start, closest)| self.search(start, &closest)) {
            Some(path) => self.join(from, &path, center(path.end())),
            None => vec![from, from],
        }
    }

    fn with_smoother<R>(&self, work: impl FnOnce(&mut Smoother) -> R) -> R {
        let mut smoother = Smoother::new(self.scene, self.weights.as_ref(), self.reach);
        let result = work(&mut smoother);
        // These casts are the long ones.
        self.spend(smoother.casts * 3 / 2, 0);
        result
    }

    /// Stops a path once it is within range, and sees that it has two ends.
    fn trim(&self, points: &mut Vec<DVec2>, zone: Option<&Zone>) {
        if let Some(zone) = zone {
            zone.trim(points, self.scene.layout.skin);
        }
        if let [only] = points[..] {
            points.push(only);
        }
    }
}
