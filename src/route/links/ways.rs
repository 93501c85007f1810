//! Finds the lanes that lead from an exact point to a goal, or to the cheapest of several.

use bevy::math::{DVec2, IVec2};
use smallvec::SmallVec;

use super::Router;
use super::chart::{Catchment, Chart, Stop};
use super::itinerary::{ANY, Itinerary, Place, Rival};
use crate::geometry::center;
use crate::route::Goal;

type Places = SmallVec<[Place; 2]>;

impl Router<'_> {
    /// Each cell that a way from a point can start at, the nearest first, with where that leads.
    pub(super) fn starts<'c>(
        &self,
        chart: &'c Chart,
        from: DVec2,
    ) -> impl Iterator<Item = (IVec2, Catchment<'c>)> {
        let planner = self.planner();
        let nearest = planner.snap(from);
        let others =
            std::iter::once(()).flat_map(move |()| planner.ways_onto_cells(from).map(|it| it.1));
        (nearest
            .into_iter()
            .chain(others.filter(move |&cell| Some(cell) != nearest)))
        .map(move |cell| (cell, chart.catchment(self.home, planner.layer.region(cell))))
    }

    /// The cells of a catchment at which a way to a goal can end.
    fn arrivals(&self, chart: &Chart, catchment: &Catchment, goal: &Goal) -> Places {
        let Some(floor) = self.number_of(goal.floor) else {
            return Places::new();
        };
        let (planner, point) = (&self.planners[floor], goal.spot.at);
        let is_reached = |cell: &IVec2| catchment.has(floor, planner.layer.region(*cell));
        let exits = || {
            (chart.lanes.iter().map(|it| &it.stops[1]))
                .filter(|it| it.floor == floor && catchment.has_stop(it))
        };
        let mut cells = Vec::new();
        if let Some(zone) = &goal.zone {
            cells = planner.zone_cells_for(zone, is_reached);
            cells.retain(is_reached);
            let is_within = |&cell: &IVec2| {
                zone.contains(center(cell)) && planner.sees_goal(center(cell), goal)
            };
            cells.extend(exits().map(|it| it.dock.cell).filter(is_within));
        }
        if cells.is_empty() && planner.fits(point) {
            let nearest = planner.snap(point);
            let cell = nearest
                .filter(is_reached)
                .or_else(|| planner.snaps(point).into_iter().find(is_reached));
            if let Some(cell) = cell {
                return Places::from_elem((floor, cell), 1);
            }
            // A goal in a nook that has no cells may still be in sight.
            let sees = |it: &&Stop| planner.in_sight(it.dock.spot(planner).at, goal).is_some();
            cells.extend(
                exits()
                    .filter(|_| nearest.is_none())
                    .filter(sees)
                    .map(|it| it.dock.cell),
            );
        }
        cells.into_iter().map(|cell| (floor, cell)).collect()
    }

    /// Whether there is a way to a goal from a point at which the agent fits. It takes no search.
    pub(super) fn has_way(&self, from: DVec2, goal: &Goal) -> bool {
        let by_lanes = |chart: &Chart| {
            self.starts(chart, from).any(|(_, catchment)| {
                let leads_to = |goal: &Goal| !self.arrivals(chart, &catchment, goal).is_empty();
                goal.needs_sight() && leads_to(&goal.up_close()) || leads_to(goal)
            })
        };
        goal.floor == self.planner().floor && self.planner().has_way(from, goal)
            || self.chart().is_some_and(by_lanes)
    }

    /// The number of the goal that is cheapest to reach, and the lanes there. With no lanes the number means nothing.
    pub(super) fn way(
        &self,
        chart: &Chart,
        from: DVec2,
        goals: &[Goal],
        rival: Rival,
    ) -> Option<(usize, Itinerary)> {
        let planner = self.planner();
        let near = goals.iter().filter(|it| it.floor == planner.floor);
        let lines =
            near.filter_map(|goal| Some(planner.cost(&[from, planner.in_sight(from, goal)?])));
        let line = planner
            .caster
            .layout
            .units(lines.fold(f64::INFINITY, f64::min));
        let way = self.starts(chart, from).find_map(|(start, catchment)| {
            let way_to = |goals: &[Goal]| {
                let each = SmallVec::<[Places; 1]>::from_iter(
                    goals.iter().map(|it| self.arrivals(chart, &catchment, it)),
                );
                let all = Places::from_iter(each.iter().flatten().copied());
                let way =
                    (!all.is_empty()).then(|| self.itinerary(chart, start, &all, (line, rival)))?;
                // Nothing beats the straight line, or the rival.
                let Some(way) = way else {
                    return Some((0, Itinerary::default(), true));
                };
                Some((
                    each.iter().position(|it| it.contains(&way.end))?,
                    way,
                    false,
                ))
            };
            if !goals.iter().any(Goal::needs_sight) {
                return way_to(goals);
            }
            // The steps are those of `Planner::way`.
            let changed =
                |change: fn(&Goal) -> Goal| way_to(&Vec::from_iter(goals.iter().map(change)));
            let (number, way, is_straight) = changed(Goal::through_walls)?;
            let (planner, goal) = (&self.planners[way.end.0], &goals[number]);
            match is_straight || planner.sees_goal(planner.target(center(way.end.1), goal), goal) {
                true => Some((number, way, is_straight)),
                false => changed(Goal::up_close).or_else(|| way_to(goals)),
            }
        });
        way.map(|(number, way, _)| (number, way))
            .or_else(|| line.is_finite().then(Default::default))
    }

    /// The lanes to the reachable cell that is closest to a goal.
    pub(super) fn approach(&self, chart: &Chart, from: DVec2, goal: &Goal) -> Option<Itinerary> {
        let floor = self.number_of(goal.floor)?;
        let (start, closest) = self.starts(chart, from).find_map(|(start, catchment)| {
            let closest = self.planners[floor]
                .layer
                .closest(|region| catchment.has(floor, region), goal.spot.at);
            (!closest.is_empty()).then_some((start, closest))
        })?;
        self.itinerary(
            chart,
            start,
            &Vec::from_iter(closest.into_iter().map(|cell| (floor, cell))),
            ANY,
        )
    }
}
