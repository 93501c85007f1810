//! Makes a path of some lanes and the walks between them, and keeps to an earlier one unless another is clearly better.

use std::cell::LazyCell;

use bevy::math::{DVec2, Vec2};

use super::Router;
use super::chart::{Chart, Lane};
use super::itinerary::Itinerary;
use crate::geometry::{Spot, center};
use crate::map::{Neighbors, Profile};
use crate::route::path::{Hop, Walk};
use crate::route::steady::{distance_to, tolerable};
use crate::route::{Earlier, Goal, NoWay, PartialReason, Path, Planner, Route};

/// An agent that is within this many cells of its path has not been moved to where other links could be better.
const ON_PATH: f64 = 1.;
/// The most cells by which joining exact ends to the cells can change a cost.
const JOINS: f64 = 2.;

/// An earlier answer to the same request.
pub struct Before<'a> {
    pub path: &'a Path,
    /// The agent that its first walk was for, and the rest.
    pub profiles: [&'a Profile; 2],
    pub same_goal: bool,
    pub is_cut: bool,
    pub may_improve: bool,
    /// As in [`Earlier`].
    pub trusted_below: f64,
}

/// An earlier path from one of its walks on.
type Rest<'a> = Option<(&'a Before<'a>, usize)>;

impl Router<'_> {
    /// Finds a path, and keeps to an earlier one unless the new is clearly better.
    pub fn find(&self, start: Spot, goal: &Goal, before: Option<&Before>) -> Result<Path, NoWay> {
        let planner = self.planner();
        let Some(chart) = self.chart() else {
            let before =
                before.filter(|it| it.path.hops.is_empty() && it.path.floor == planner.floor);
            return self.walk(self.home, start, goal, before.zip(Some(0)), true);
        };
        let (gateway, inside) = self.gateways(start, goal);
        let (from, aim) = (
            gateway.map_or_else(|| planner.footing_anywhere(start.at), Ok)?,
            inside.as_ref().unwrap_or(goal),
        );
        let mut kept = before.and_then(|before| self.retrace(chart, start, goal, before));
        if let Some((_, path, _)) = kept.take_if(|it| it.2) {
            return Ok(path);
        }
        let mut on_foot = LazyCell::new(|| self.walk(self.home, start, goal, None, true));
        let rival = || {
            on_foot
                .as_ref()
                .ok()
                .filter(|it| it.shortfall.is_none())
                .map_or(f32::INFINITY, |it| it.cost)
        };
        let way = self
            .way(chart, from, std::slice::from_ref(aim), Some(&rival))
            .map(|it| it.1);
        let way = way
            .or_else(|| self.approach(chart, from, aim))
            .unwrap_or_default();
        if let Some((_, path, _)) = kept.take_if(|it| it.0 == way.lanes) {
            return Ok(path);
        }
        let linked = (!way.lanes.is_empty())
            .then(|| self.travel(chart, start, &way.lanes, goal, None))
            .transpose()?;
        let is_beaten = |it: &Path| {
            goal.floor == planner.floor
                && (gateway.is_some()
                    || inside.is_some()
                    || self.may_be_beaten(it, &way, from, goal))
                && (it.shortfall.is_some() || rival() <= it.cost)
        };
        let fresh = match linked.filter(|it| !is_beaten(it)) {
            Some(linked) => linked,
            None => std::mem::replace(LazyCell::force_mut(&mut on_foot), Err(NoWay::Unreachable))?,
        };
        let cells = |path: &Path| planner.caster.layout.cells(path.cost);
        let is_kept = |old: &Path| {
            let is_trusted = before.is_some_and(|it| cells(&fresh) <= it.trusted_below);
            old.shortfall.is_none()
                && (fresh.shortfall.is_some()
                    || !is_trusted
                    || cells(old) <= tolerable(cells(&fresh)))
        };
        Ok(kept.map(|it| it.1).filter(is_kept).unwrap_or(fresh))
    }

    /// What stands for a start and for a goal while links are chosen, if they are outside the bounds of maps that have no edge.
    fn gateways(&self, start: Spot, goal: &Goal) -> (Option<DVec2>, Option<Goal>) {
        let inside = self
            .number_of(goal.floor)
            .map(|it| &self.planners[it])
            .and_then(|planner| {
                Some(Goal {
                    floor: goal.floor,
                    spot: planner.caster.layout.spot(planner.gateway(goal.spot.at)?),
                    zone: None,
                })
            });
        (self.planner().gateway(start.at), inside)
    }

    /// Whether a path has an end outside the bounds of a map that has no edge.
    pub(super) fn goes_outside(&self, start: Spot, goal: &Goal) -> bool {
        match self.number_of(goal.floor) {
            Some(number) if number == self.home => self.planner().goes_outside(start, goal),
            far => {
                self.planner().is_outside(start.at)
                    || far.is_some_and(|it| self.planners[it].is_outside(goal.spot.at))
            }
        }
    }

    /// Whether a path with links could be dearer than one without, once that is smoothed.
    pub(super) fn may_be_beaten(
        &self,
        path: &Path,
        way: &Itinerary,
        from: DVec2,
        goal: &Goal,
    ) -> bool {
        let planner = self.planner();
        let least = || planner.least_cost(from, planner.target(from, goal));
        let could_be_less = || {
            planner.may_smooth_to(
                if way.on_foot.is_finite() {
                    way.on_foot
                } else {
                    0.
                },
                path.cost,
            ) && least() < planner.caster.layout.cells(path.cost)
        };
        (path.shortfall.is_some() || could_be_less()) && planner.has_way(from, goal)
    }

    /// The lanes that are left of an earlier path, the path by them, and whether nothing could have bettered it.
    fn retrace(
        &self,
        chart: &Chart,
        start: Spot,
        goal: &Goal,
        before: &Before,
    ) -> Option<(Vec<usize>, Path, bool)> {
        let (planner, layout) = (self.planner(), self.planner().caster.layout);
        let near = before
            .path
            .walks()
            .enumerate()
            .filter(|it| it.1.floor == planner.floor);
        let gaps = near.map(|(number, walk)| {
            (
                number,
                distance_to(
                    &Vec::from_iter(walk.points.iter().map(|&it| layout.to_grid(it))),
                    start.at,
                ),
            )
        });
        let (first, gap) = gaps.min_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0)))?;
        let lanes = before.path.hops[first..]
            .iter()
            .map(|it| chart.lane(it.passage.link.key, it.passage.is_reversed));
        let lanes: Vec<usize> = lanes.collect::<Option<_>>()?;
        let path = self
            .travel(chart, start, &lanes, goal, Some((before, first)))
            .ok()?;
        let is_same = |(&lane, hop): (&usize, &Hop)| chart.lanes[lane].link == hop.passage.link;
        let is_sure = before.same_goal
            && lanes.iter().zip(&before.path.hops[first..]).all(is_same)
            && !(before.is_cut || before.may_improve)
            && gap <= ON_PATH
            && path.shortfall == before.path.shortfall
            && layout.cells(path.cost - before.path.cost) <= JOINS;
        Some((lanes, path, is_sure))
    }

    pub(super) fn travel(
        &self,
        chart: &Chart,
        start: Spot,
        lanes: &[usize],
        goal: &Goal,
        rest: Rest,
    ) -> Result<Path, NoWay> {
        let mut walks = 0..;
        self.join_up(
            chart,
            start,
            lanes,
            goal,
            |lane| self.spots(lane),
            |floor, start, goal| {
                let number = walks.next().unwrap_or_default();
                self.walk(
                    floor,
                    start,
                    goal,
                    rest.map(|(before, first)| (before, first + number)),
                    number == 0,
                )
            },
        )
    }

    /// The path by some lanes, given where to stand for each and how to walk. It ends where a walk falls short.
    fn join_up(
        &self,
        chart: &Chart,
        start: Spot,
        lanes: &[usize],
        goal: &Goal,
        spots: impl Fn(&Lane) -> [Spot; 2],
        mut walk: impl FnMut(usize, Spot, &Goal) -> Result<Path, NoWay>,
    ) -> Result<Path, NoWay> {
        let (mut path, mut at, mut crossed) = (None::<Path>, (self.home, start), None);
        for lane in lanes.iter().map(|&it| Some(&chart.lanes[it])).chain([None]) {
            let ends = lane.map(|lane| (lane, spots(lane)));
            let entry = ends.map(|(lane, [spot, _])| Goal {
                floor: self.planners[lane.stops[0].floor].floor,
                spot,
                zone: None,
            });
            let next = walk(at.0, at.1, entry.as_ref().unwrap_or(goal))?;
            let whole = match path.take().zip(crossed) {
                Some((path, (passage, cost))) => path.followed_by(passage, cost, next),
                None => next,
            };
            let whole = path.insert(whole);
            let Some((lane, spots)) = ends else {
                break;
            };
            if let Some(reason) = &mut whole.shortfall {
                *reason = PartialReason::SealedOff;
                break;
            }
            (at, crossed) = (
                (lane.stops[1].floor, spots[1]),
                Some((self.passage(lane, spots), lane.toll)),
            );
        }
        path.ok_or(NoWay::Unreachable)
    }

    /// A path on one map.
    fn walk(
        &self,
        floor: usize,
        start: Spot,
        goal: &Goal,
        rest: Rest,
        is_first: bool,
    ) -> Result<Path, NoWay> {
        let planner = &self.planners[floor];
        if goal.floor != planner.floor {
            let from = planner.footing_anywhere(start.at)?;
            return Ok(planner.publish(
                &planner.route(vec![from, from], None, Some(PartialReason::SealedOff)),
                start,
                start,
            ));
        }
        let planner_for = |profile| Planner {
            floor: planner.floor,
            ..Planner::new(planner.atlas.0, profile, planner.smooth)
        };
        let detour = (self.detours.iter().filter(|_| is_first))
            .position(|it| planner_for(it).is_connected(start.at, goal));
        let profile = detour.map_or(self.profile, |it| &self.detours[it]);
        let earlier = rest.filter(|(before, number)| before.profiles[(*number).min(1)] == profile);
        let earlier = earlier.and_then(|(before, number)| planner.recall(before, number, goal));
        if detour.is_none() {
            return planner.find(start, goal, earlier.as_ref());
        }
        let other = Planner {
            searches: self.searches,
            ..planner_for(profile)
        };
        let path = other.find(start, goal, earlier.as_ref());
        planner.effort.update(|it| it.plus(other.effort.get()));
        Ok(Path { detour, ..path? })
    }

    /// As [`Planner::pursue`], by way of links unless the line of cells to the target is open.
    pub fn pursue(
        &self,
        start: Spot,
        bound_for: DVec2,
        target: &Goal,
    ) -> Result<(Path, bool), NoWay> {
        let planner = self.planner();
        let is_near = target.floor == planner.floor;
        if self.goes_outside(start, target) {
            return Ok((self.find(start, target, None)?, false));
        }
        let chart = self
            .chart()
            .filter(|_| !(is_near && planner.has_line(bound_for, target.spot.at)));
        let way = chart.and_then(|chart| {
            let (from, floor) = (
                planner.footing(start.at).ok()?,
                self.number_of(target.floor)?,
            );
            let layout = self.planners[floor].caster.layout;
            let cell = layout.cell_within(target.spot.at).map(center);
            let goal = Goal {
                spot: cell.map_or(target.spot, |it| layout.spot(it)),
                ..target.clone()
            };
            let way = self
                .way(chart, from, std::slice::from_ref(&goal), None)
                .map(|it| it.1);
            Some((
                chart,
                way.or_else(|| self.approach(chart, from, &goal))?.lanes,
            ))
            .filter(|it| !it.1.is_empty())
        });
        let Some((chart, lanes)) = way else {
            return match is_near {
                true => planner.pursue(start, bound_for, target.spot),
                false => Ok((self.walk(self.home, start, target, None, true)?, false)),
            };
        };
        let centers = |lane: &Lane| {
            lane.stops.each_ref().map(|it| {
                self.planners[it.floor]
                    .caster
                    .layout
                    .spot(center(it.dock.cell))
            })
        };
        let mut bound_for = Some(bound_for);
        let steps = |floor: usize, start: Spot, goal: &Goal| {
            Ok(self.planners[floor]
                .pursue(start, bound_for.take().unwrap_or(start.at), goal.spot)?
                .0)
        };
        Ok((
            self.join_up(chart, start, &lanes, target, centers, steps)?,
            false,
        ))
    }
}

impl Planner<'_> {
    /// Whether smoothing could bring the cost of a way by cells below another.
    pub(super) fn may_smooth_to(&self, by_cells: f32, other: f32) -> bool {
        let share = match self.neighbors {
            Neighbors::Four => std::f64::consts::FRAC_1_SQRT_2,
            Neighbors::Eight => std::f64::consts::FRAC_PI_8.cos(),
        };
        self.smooth
            && self.caster.layout.cells(by_cells) * share - JOINS < self.caster.layout.cells(other)
    }

    /// One walk of an earlier path, if it was on this map and within its bounds.
    fn recall(&self, before: &Before, number: usize, goal: &Goal) -> Option<Earlier> {
        let (path, layout) = (before.path, self.caster.layout);
        let Walk {
            floor,
            points,
            grid_points,
        } = path.walks().nth(number)?;
        let on_free_ground = |points: &[Vec2]| -> Vec<DVec2> {
            let points = points.iter().skip((number == 0 && path.escapes()).into());
            points.map(|&point| layout.to_grid(point)).collect()
        };
        let is_last = number == path.hops.len();
        (floor == self.floor && !layout.is_left_by(points)).then(|| Earlier {
            route: Route {
                points: on_free_ground(points),
                grid_points: on_free_ground(grid_points),
                cost: layout.cells(path.cost),
                shortfall: path.shortfall.filter(|_| is_last),
            },
            same_goal: if is_last {
                before.same_goal
            } else {
                points.last() == Some(&goal.spot.exact)
            },
            is_cut: before.is_cut,
            trusted_below: before.trusted_below,
            may_improve: before.is_cut || before.may_improve,
        })
    }
}
