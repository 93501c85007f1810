//! Turns a start and a goal into a finished route: step out, snap, search, smooth.

mod smoothing;
mod snap;
mod steady;
mod step_out;
mod ways;
mod zone;

use std::cell::Cell;

use bevy::math::{DVec2, IVec2};

pub use steady::Earlier;
pub use step_out::{FAR_OUTSIDE, crosses_wall};
pub use zone::Zone;

use crate::error::PathError;
use crate::geometry::{Convex, Ray};
use crate::map::layer::Layer;
use crate::map::solids::Scene;
use crate::map::terrain::Weights;
use crate::path::{PartialReason, PathOptions};
use crate::search::{CellGraph, CellPath, Goals, Landmarks};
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

    pub fn graph(&self) -> CellGraph<'_> {
        CellGraph {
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
        let segment_cost = |segment: &[DVec2]| match &self.weights {
            Some(weights) => weights.along(segment[0], segment[1]),
            None => segment[0].distance(segment[1]),
        };
        points
            .windows(2)
            .map(segment_cost)
            .fold(0., |sum, cost| sum + cost)
    }

    /// The least that a unit of distance costs anywhere.
    fn cheapest_rate(&self) -> f64 {
        self.weights.as_ref().map_or(1., Weights::cheapest_rate)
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
        let (grid_points, shortfall) = match self.way(from, std::slice::from_ref(goal)) {
            Some((_, points)) => (points, None),
            None => (
                self.approach(from, goal.point),
                Some(self.shortfall(from, goal)),
            ),
        };
        self.route(grid_points, goal.zone.as_ref(), shortfall)
    }

    /// Why there is no way to a goal.
    fn shortfall(&self, from: DVec2, goal: &Goal) -> PartialReason {
        let has_cells = |zone: &Zone| !self.zone_cells(from, zone).is_empty();
        if self.fits(self.target(from, goal)) || goal.zone.as_ref().is_some_and(has_cells) {
            PartialReason::SealedOff
        } else if self.scene.layout.contains(goal.point) {
            PartialReason::GoalBlocked
        } else {
            PartialReason::GoalOutside
        }
    }

    /// The cheapest path from a free cell to one of `goals`.
    pub fn search(&self, start: IVec2, goals: &[IVec2]) -> Option<CellPath> {
        let (path, steps) = self
            .graph()
            .search(start, &Goals::new(goals, self.options.neighbors));
        self.spend(steps, 1);
        path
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
