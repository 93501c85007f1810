//! Turns a start and a goal into a finished path: escape, snap to cells, search, smooth.

mod chase;
mod escape;
mod flow;
mod links;
mod outside;
mod path;

mod searches;
mod smoothing;
mod snap;
mod steady;
mod ways;
mod zone;

use std::cell::{Cell, RefCell};

use bevy::math::{DVec2, IVec2};

pub use escape::crosses_wall;
pub use flow::Flow;
pub use links::{Before, Floor, Link, LinkKey, Network, Openings, Passage, Realm, Router};
pub use path::{Leg, LegKind, PartialReason, Path, between_links};
pub use searches::Searches;

pub use zone::{Reach, Zone};

use crate::geometry::{Convex, Ray, Spot};
use crate::map::{CachedLayer, Caster, Layer, Neighbors, Profile, Weights};
use crate::search::{Atlas, CellGraph, Goals};
use smoothing::Smoother;
use steady::Earlier;

#[derive(Clone)]
pub struct Goal {
    pub floor: Floor,
    pub spot: Spot,
    /// Where it is enough to get to.
    pub zone: Option<Zone>,
}

/// Why there is no path.
#[derive(Clone, Copy)]
pub enum NoWay {
    /// The start is a bad one, with no escape.
    Enclosed,
    Unreachable,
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

/// Counted work. A step is a cast, or a cell that a search queues.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    pub steps: u64,
    pub searches: u32,
    /// The part of the steps that went on searches.
    pub searched: u64,
}

impl Effort {
    fn plus(self, other: Self) -> Self {
        Self {
            steps: self.steps + other.steps,
            searches: self.searches + other.searches,
            searched: self.searched + other.searched,
        }
    }
}

/// Answers questions for one kind of agent, on one map and with no links.
#[derive(Clone)]
pub struct Planner<'a> {
    pub layer: &'a Layer,
    floor: Floor,
    caster: Caster<'a>,
    /// Where to find the tables.
    atlas: (&'a Atlas, &'a CachedLayer),
    weights: Option<Weights<'a>>,
    neighbors: Neighbors,
    smooth: bool,
    /// Parts to take as obstacles, beside the map's.
    supposed: &'a [Convex],
    /// The agent's radius in cells, and the same with the margin of a new segment.
    radius: f64,
    reach: f64,
    effort: Cell<Effort>,
    /// With none, every search runs to its end.
    searches: Option<&'a RefCell<Searches>>,
}

impl<'a> Planner<'a> {
    pub fn new(atlas: &'a Atlas, profile: &'a Profile, smooth: bool) -> Self {
        let (map, clearance) = (&atlas.map, &profile.clearance);
        let (layer, weights) = (map.layer(clearance), map.weights(profile));
        let radius = clearance.radius_in(map.layout());
        Self {
            layer: &layer.cells,
            floor: Floor::default(),
            caster: map.caster(clearance),
            atlas: (atlas, layer),
            weights,
            neighbors: profile.neighbors,
            smooth,
            supposed: &[],
            radius,
            reach: radius + map.layout().margins.path,
            effort: Cell::default(),
            searches: None,
        }
    }

    /// Finds a path, and keeps to an earlier route unless the new one is clearly better.
    fn find(&self, start: Spot, goal: &Goal, earlier: Option<&Earlier>) -> Result<Path, NoWay> {
        if self.goes_outside(start, goal) {
            return self.find_outside(start, goal);
        }
        let from = self.footing(start.at)?;
        let route = match earlier {
            Some(earlier) => self.revise(from, goal, earlier),
            None => self.plan(from, goal),
        };
        Ok(self.publish(&route, start, goal.spot))
    }

    /// Takes a route out of grid space, with the escape before it if there was one. Its ends come out exact.
    fn publish(&self, route: &Route, start: Spot, goal: Spot) -> Path {
        let (layout, escapes) = (self.caster.layout, route.points[0] != start.at);
        let exactly = |&point: &DVec2| match point {
            _ if point == start.at => start.exact,
            _ if point == goal.at => goal.exact,
            _ if layout.is_endless && !layout.contains(point) => layout.to_world(point),
            _ => layout.to_world_within(point),
        };
        let convert = |points: &[DVec2]| {
            let first = escapes.then_some(start.exact);
            first
                .into_iter()
                .chain(points.iter().map(exactly))
                .collect()
        };
        let kinds = escapes
            .then_some(LegKind::Escape)
            .into_iter()
            .chain([LegKind::Walk]);
        Path {
            points: convert(&route.points),
            grid_points: convert(&route.grid_points),
            legs: kinds
                .zip(0..)
                .map(|(kind, first)| Leg { kind, first })
                .collect(),
            cost: layout.units(route.cost + start.at.distance(route.points[0])),
            shortfall: route.shortfall,
            floor: self.floor,
            ..Path::default()
        }
    }

    fn spend(&self, steps: u64, searches: u32) {
        self.effort.update(|effort| Effort {
            steps: effort.steps + steps,
            searches: effort.searches + searches,
            ..effort
        });
    }

    fn spend_searching(&self, steps: u64, searches: u32) {
        self.spend(steps, searches);
        self.effort.update(|effort| Effort {
            searched: effort.searched + steps,
            ..effort
        });
    }

    fn graph(&self) -> CellGraph<'_> {
        CellGraph {
            layer: self.layer,
            guide: None,
            beacon: None,
            weights: self.weights.as_ref(),
            neighbors: self.neighbors,
        }
    }

    /// The same with the tables that help one search.
    fn guided_graph(&self, start: IVec2, goals: &Goals) -> CellGraph<'_> {
        let ((atlas, layer), weights) = (self.atlas, self.weights.as_ref());
        let is_long = || weights.is_none() && goals.are_few() && goals.are_far_from(start);
        let sketch = || Some((atlas.sketch(is_long().then_some(layer)?)?, false));
        let guide = atlas.guide(layer, weights).or_else(sketch);
        // A beacon has to be all but on the goal to do better than a guide that knows the ground.
        let is_informed = guide.is_some_and(|it| it.0.knows_costs() == weights.is_some());
        let times = if is_informed { 64 } else { 8 };
        CellGraph {
            guide,
            beacon: atlas.beacons.bearing(
                &atlas.map,
                layer,
                weights,
                self.neighbors,
                (start, goals),
                times,
            ),
            ..self.graph()
        }
    }

    /// Whether the agent can go straight from one point to another.
    fn is_clear(&self, a: DVec2, b: DVec2) -> bool {
        self.spend(1, 0);
        let stays_on_open_ground =
            |w: &Weights| w.closed.is_empty() || w.along_safely(a, b).is_finite();
        self.caster.is_clear(a, b, self.reach)
            && self.weights.as_ref().is_none_or(stays_on_open_ground)
            && !self
                .supposed
                .iter()
                .any(|part| part.hits(&Ray::new(a, b), self.reach))
    }

    fn fits(&self, point: DVec2) -> bool {
        self.caster.layout.contains(point) && self.is_clear(point, point)
    }

    /// The cost of a polyline, in cells of plain ground.
    fn cost(&self, points: &[DVec2]) -> f64 {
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

    /// The least that any way between two points can cost.
    fn least_cost(&self, from: DVec2, to: DVec2) -> f64 {
        self.weights
            .as_ref()
            .map_or(from.distance(to), |it| it.least_between(from, to))
    }

    /// Makes a route of a clear path, smoothing it if that is wanted.
    fn route(
        &self,
        grid_points: Vec<DVec2>,
        zone: Option<&Zone>,
        shortfall: Option<PartialReason>,
    ) -> Route {
        let mut points = match self.smooth {
            true => self.with_smoother(|smoother| smoother.smooth(self.layer, &grid_points)),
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
    fn plan(&self, from: DVec2, goal: &Goal) -> Route {
        let (grid_points, shortfall) = match self.way(from, std::slice::from_ref(goal)) {
            Some((_, points)) => (points, None),
            None => (
                self.approach(from, goal.spot.at),
                Some(self.shortfall(from, goal)),
            ),
        };
        self.route(grid_points, goal.zone.as_ref(), shortfall)
    }

    /// Why there is no way to a goal.
    fn shortfall(&self, from: DVec2, goal: &Goal) -> PartialReason {
        let has_cells = |zone: &Zone| !self.zone_cells(from, zone).is_empty();
        let goal = &goal.through_walls();
        if self.fits(self.target(from, goal)) || goal.zone.as_ref().is_some_and(has_cells) {
            PartialReason::SealedOff
        } else if self.caster.layout.contains(goal.spot.at) {
            PartialReason::GoalBlocked
        } else {
            PartialReason::GoalOutside
        }
    }

    fn with_smoother<R>(&self, work: impl FnOnce(&mut Smoother) -> R) -> R {
        let mut smoother = Smoother::new(self.caster, self.weights.as_ref(), self.reach);
        let result = work(&mut smoother);
        // These casts are the long ones.
        self.spend(smoother.casts * 3 / 2, 0);
        result
    }

    /// Stops a path once it is within range, and sees that it has two ends.
    fn trim(&self, points: &mut Vec<DVec2>, zone: Option<&Zone>) {
        if let Some(zone) = zone {
            self.stop_in(zone, points);
        }
        if let [only] = points[..] {
            points.push(only);
        }
    }
}
