//! The questions other than a path, with links taken in.

use bevy::math::{DVec2, IVec2};
use fastrand::Rng;

use super::chart::Chart;
use super::itinerary::{ANY, Place};
use super::{Floor, Router};
use crate::geometry::{Convex, Spot, center};
use crate::route::flow::Door;
use crate::route::{Flow, Goal, NoWay, Path, Planner};
use crate::search::{CellPath, Field, Goals, Leap, Spill};

/// The random cells tried before all the reachable ones are listed.
const RANDOM_TRIES: u32 = 64;

/// How an agent stands with some threats.
struct Dangers {
    /// Its cell, and whether one of them is in that.
    own: IVec2,
    is_caught: bool,
    /// On each map, the cells that it can run to, and what those cost the threats.
    range: Vec<(Field, Vec<usize>)>,
    theirs: Vec<Field>,
}

impl Router<'_> {
    /// The number of the goal that is cheapest to reach, and the path to it.
    pub fn find_nearest(&self, start: Spot, goals: &[Goal]) -> Result<(usize, Path), NoWay> {
        let planner = self.planner();
        let from = planner.footing(start.at)?;
        let on_foot = || {
            let is_near = |goal: &&Goal| goal.floor == planner.floor;
            let near = Vec::from_iter(goals.iter().filter(is_near).cloned());
            let (number, way) = planner.way(from, &near)?;
            let path = planner.publish(
                &planner.route(way, near[number].zone.as_ref(), None),
                start,
                near[number].spot,
            );
            Some((
                goals
                    .iter()
                    .enumerate()
                    .filter(|it| is_near(&it.1))
                    .nth(number)?
                    .0,
                path,
            ))
        };
        let by_lanes = self.chart().and_then(|chart| {
            let (number, way) = self
                .way(chart, from, goals, None)
                .filter(|it| !it.1.lanes.is_empty())?;
            let path = self
                .travel(chart, start, &way.lanes, &goals[number], None)
                .ok()?;
            let mut near = goals.iter().filter(|it| it.floor == planner.floor);
            let rival = near
                .any(|goal| self.may_be_beaten(&path, &way, from, goal))
                .then(on_foot)
                .flatten();
            Some(
                rival
                    .filter(|it| it.1.cost <= path.cost)
                    .unwrap_or((number, path)),
            )
        });
        by_lanes.or_else(on_foot).ok_or(NoWay::Unreachable)
    }

    /// Whether a path would be complete. It takes no search.
    pub fn is_connected(&self, start: Spot, goal: &Goal) -> bool {
        let planner = self.planner();
        match self.goes_outside(start, goal) {
            true => self
                .find(start, goal, None)
                .is_ok_and(|path| path.shortfall.is_none()),
            false => planner
                .footing(start.at)
                .is_ok_and(|from| self.has_way(from, goal)),
        }
    }

    /// The cheapest path between two free cells of the one map that there is.
    pub fn cell_path(&self, start: IVec2, goal: IVec2) -> Option<CellPath> {
        let planner = self.planner();
        let Some(chart) = self.chart() else {
            return planner
                .connects(start, goal)
                .then(|| planner.search(start, &[goal]))?;
        };
        let is_reached = chart
            .catchment(self.home, planner.layer.region(start))
            .has(self.home, planner.layer.region(goal));
        let way = is_reached.then(|| self.itinerary(chart, start, &[(self.home, goal)], ANY))??;
        let lanes = || way.lanes.iter().map(|&it| &chart.lanes[it]);
        let starts = [start]
            .into_iter()
            .chain(lanes().map(|it| it.stops[1].dock.cell));
        let ends = lanes().map(|it| it.stops[0].dock.cell).chain([goal]);
        let walks: Vec<CellPath> = starts
            .zip(ends)
            .map(|(from, to)| planner.search(from, &[to]))
            .collect::<Option<_>>()?;
        let costs = walks
            .iter()
            .map(|it| f64::from(it.cost()))
            .chain(lanes().map(|it| planner.caster.layout.cells(it.cost)));
        let cost = costs.sum::<f64>() as f32;
        Some(CellPath::linked(walks, cost))
    }

    /// Whether, with more obstacles on one floor, one of the starts would not fit or have no way to the goal.
    pub fn would_cut(
        &self,
        (floor, supposed): (Floor, &[Convex]),
        starts: &[Spot],
        goal: &Goal,
    ) -> bool {
        let changed = self.number_of(floor).map(|it| &self.planners[it]);
        let layer = changed.map(|it| it.layer.with(it.caster.layout, supposed));
        let planners =
            self.planners
                .iter()
                .map(|it| match layer.as_ref().filter(|_| it.floor == floor) {
                    Some(layer) => Planner {
                        layer,
                        supposed,
                        ..it.clone()
                    },
                    None => it.clone(),
                });
        let mut then = Router {
            planners: planners.collect(),
            chart: None,
            ..*self
        };
        then.chart = self
            .chart
            .as_ref()
            .map(|_| Chart::new(self.network, &then.planners, self.profile, None).into());
        let gets_there = |from: DVec2| then.planner().fits(from) && then.has_way(from, goal);
        !(starts.iter()).all(|start| self.planner().footing(start.at).is_ok_and(gets_there))
    }

    /// The cost of each cell of each map from the nearest of some cells, or else to it, up to `limit` in the grids'
    /// units. Each comes with the lanes that are the way to or from their cells on it.
    fn fields(&self, sources: &[Place], limit: f64, is_outward: bool) -> Vec<(Field, Vec<usize>)> {
        let Some(chart) = self.chart() else {
            let field = |(floor, planner): (usize, &Planner)| {
                let cells =
                    Vec::from_iter(sources.iter().filter(|it| it.0 == floor).map(|it| it.1));
                (
                    planner.graph().field(
                        &cells,
                        limit / f64::from(planner.caster.layout.cell_size),
                        None,
                    ),
                    Vec::new(),
                )
            };
            return self.planners.iter().enumerate().map(field).collect();
        };
        // A field has no cells outside the bounds to lead to a link by.
        let leaps = chart
            .leaps(is_outward)
            .zip(&chart.lanes)
            .map(|(leap, lane)| {
                if lane.cost == lane.toll {
                    leap
                } else {
                    Leap {
                        to: leap.from,
                        ..leap
                    }
                }
            });
        let (sheets, mut spill) = (
            self.sheets(),
            Spill::new(self.planners.len(), leaps, sources),
        );
        spill.run(&sheets, limit, &[], u64::MAX);
        spill.fields(&sheets)
    }

    /// The same for some goals, on each floor. With `is_outward` the costs are of the ways from them.
    pub fn flows(&self, goals: &[Goal], limit: f64, is_outward: bool) -> Vec<(Floor, Flow)> {
        let sources = Vec::from_iter(
            self.planners
                .iter()
                .map(|it| it.sources(goals.iter().filter(|goal| goal.floor == it.floor))),
        );
        let places = sources
            .iter()
            .enumerate()
            .flat_map(|(floor, each)| each.iter().map(move |it| (floor, it.0)));
        let fields = self.fields(&Vec::from_iter(places), limit, is_outward);
        let flow = |((planner, sources), (field, lanes)): ((&Planner, _), (Field, Vec<usize>))| {
            let doors = self
                .chart()
                .into_iter()
                .flat_map(|chart| lanes.iter().map(|&it| &chart.lanes[it]))
                .map(|lane| {
                    let (spots, own) = (self.spots(lane), usize::from(is_outward));
                    let far = &lane.stops[1 - own];
                    Door {
                        cell: lane.stops[own].dock.cell,
                        at: spots[own].at,
                        onwards: (far.floor == lane.stops[own].floor).then_some(far.dock.cell),
                        passage: (!is_outward || lane.link.is_two_way).then(|| match is_outward {
                            true => self.passage(lane, spots).reversed(),
                            false => self.passage(lane, spots),
                        }),
                    }
                });
            (planner.floor, Flow::new(field, sources, doors.collect()))
        };
        self.planners
            .iter()
            .zip(sources)
            .zip(fields)
            .map(flow)
            .collect()
    }

    /// A path, of at most `limit`, to the cell that is dearest for the threats to reach, of those that
    /// the agent gets to first.
    pub fn flee(&self, start: Spot, threats: &[(Floor, Spot)], limit: f64) -> Result<Path, NoWay> {
        let planner = self.planner();
        let from = planner.footing(start.at)?;
        let threats = Vec::from_iter(threats.iter().filter_map(|&(floor, threat)| {
            let floor = self.number_of(floor)?;
            Some((floor, self.planners[floor].source(threat.at)?.0))
        }));
        let path = self.dangers(from, &threats, limit).and_then(
            |Dangers {
                 own,
                 is_caught,
                 range,
                 theirs,
             }| {
                let safe = range.iter().zip(&theirs).enumerate().flat_map(
                    |(floor, ((range, _), theirs))| {
                        let size = self.planners[floor].caster.layout.cell_size;
                        range.cells().filter_map(move |(cell, cost)| {
                            let danger = theirs.cost(cell)?;
                            // An agent that a threat has caught up with must still run somewhere.
                            (cost < danger || is_caught).then_some((
                                danger * size,
                                -cost * size,
                                (floor, cell),
                            ))
                        })
                    },
                );
                let (.., (floor, best)) =
                    safe.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
                let Some(chart) = self.chart() else {
                    let way =
                        planner.join(from, &range[floor].0.path(best)?.reversed(), center(best));
                    return Some(planner.publish(&planner.route(way, None, None), start, start));
                };
                let there = &self.planners[floor];
                let goal = Goal {
                    floor: there.floor,
                    spot: there.caster.layout.spot(center(best)),
                    zone: None,
                };
                let way = self.itinerary(chart, own, &[(floor, best)], ANY)?;
                self.travel(chart, start, &way.lanes, &goal, None).ok()
            },
        );
        Ok(path.unwrap_or_else(|| {
            planner.publish(&planner.route(vec![from, from], None, None), start, start)
        }))
    }

    /// `None` if no threat can reach the agent.
    fn dangers(&self, from: DVec2, threats: &[Place], limit: f64) -> Option<Dangers> {
        let planner = self.planner();
        // No cell in range is further from the threats than by way of the agent.
        let furthest =
            |nearest: f64| nearest * 1.001 + limit + f64::from(planner.caster.layout.cell_size);
        let Some(chart) = self.chart() else {
            let cells =
                Vec::from_iter(threats.iter().filter(|it| it.0 == self.home).map(|it| it.1));
            let (own, reachable) = planner.connected(from, &cells)?;
            let (nearest, range) = (
                planner.walk_between(own, &reachable)?.0,
                self.fields(&[(self.home, own)], limit, true),
            );
            let towards = Goals::within(range[self.home].0.window(), planner.neighbors);
            let mut theirs = vec![Field::default(); self.planners.len()];
            let furthest = furthest(nearest.into()) / f64::from(planner.caster.layout.cell_size);
            theirs[self.home] = planner.graph().field(&cells, furthest, Some(&towards));
            return Some(Dangers {
                own,
                is_caught: nearest == 0.,
                range,
                theirs,
            });
        };
        let leads_to = |own: IVec2| {
            let catchment = |&(floor, cell): &Place| {
                chart.catchment(floor, self.planners[floor].layer.region(cell))
            };
            threats
                .iter()
                .map(catchment)
                .any(|it| it.has(self.home, planner.layer.region(own)))
        };
        let own = [(
            self.home,
            self.starts(chart, from)
                .map(|it| it.0)
                .find(|&it| leads_to(it))?,
        )];
        let (sheets, mut spill) = (
            self.sheets(),
            Spill::new(self.planners.len(), chart.leaps(true), threats),
        );
        spill.run(&sheets, f64::INFINITY, &own, u64::MAX);
        let nearest = spill.nearest(&sheets, &own)?.1;
        let theirs = self
            .fields(threats, furthest(nearest), true)
            .into_iter()
            .map(|it| it.0);
        Some(Dangers {
            own: own[0].1,
            is_caught: nearest == 0.,
            range: self.fields(&own, limit, true),
            theirs: theirs.collect(),
        })
    }

    /// One of the cells that can be reached for at most `limit`, each as likely as any other.
    pub fn random_cell(&self, start: DVec2, limit: f64, seed: u64) -> Result<(Floor, Spot), NoWay> {
        let planner = self.planner();
        let own = planner
            .snap(planner.footing(start)?)
            .ok_or(NoWay::Unreachable)?;
        let (rng, size) = (&mut Rng::with_seed(seed), planner.caster.layout.size);
        // With no limit the regions tell what can be reached, and a lucky guess saves the flood.
        let tries = if limit.is_finite() || self.planners.len() > 1 {
            0
        } else {
            RANDOM_TRIES
        };
        let catchment = self
            .chart()
            .map(|it| it.catchment(self.home, planner.layer.region(own)));
        let is_reached = |&cell: &IVec2| match &catchment {
            Some(catchment) => {
                planner.layer.is_open(cell) && catchment.has(self.home, planner.layer.region(cell))
            }
            None => planner.leads_to(own, cell),
        };
        let guess = (0..tries)
            .map(|_| IVec2::new(rng.i32(0..size.x), rng.i32(0..size.y)))
            .find(is_reached);
        let place = guess.map(|cell| (self.home, cell)).or_else(|| {
            let fields = self.fields(&[(self.home, own)], limit, true);
            let cells = || {
                fields
                    .iter()
                    .enumerate()
                    .flat_map(|(floor, it)| it.0.cells().map(move |(cell, _)| (floor, cell)))
            };
            cells().nth(rng.u32(..cells().count() as u32) as usize)
        });
        let (floor, cell) = place.unwrap_or((self.home, own));
        Ok((
            self.planners[floor].floor,
            self.planners[floor].caster.layout.spot(center(cell)),
        ))
    }
}
