//! A* over the lanes. A walk starts out as a lower bound, and is looked into only when it lies on the
//! way that seems best: first in the map's guide, and then by a search. The estimates come from a second
//! search, back from the goals over bounds alone, which goes only as far as the first needs.

use bevy::math::{IVec2, Vec4};
use smallvec::SmallVec;

use super::Router;
use super::chart::{Chart, FAIR, Stop};
use super::column::{Column, least};
use super::itinerary::{Itinerary, Place, Rival};
use crate::map::Region;
use crate::search::Gauge;

/// Costs that differ by less than this share are a tie.
const TIE: f32 = 2e-6;
/// Up to this many goals are each aimed at, and more as one box for each region.
const FEW_GOALS: usize = 32;
/// A flood takes over after this many steps of looking over the lanes, or after a step of searching for each so
/// many cells, but never before this many steps.
const MOST_LOOKING: u64 = 20_000;
const CELLS_A_STEP: u64 = 2;
const LEAST_PATIENCE: u64 = 300;
const LANES_A_STEP: usize = 128;

/// The goals in one region.
struct Cove<'a> {
    floor: usize,
    region: Region,
    district: Option<usize>,
    cells: SmallVec<[IVec2; 2]>,
    gauge: Option<Option<Gauge<'a>>>,
}

/// The start, or the exit of a lane whose cost is known.
struct Station {
    /// With the station before.
    lane: Option<(usize, usize)>,
    cost: f32,
    /// The cost at each lane's exit by way of this, and how well each is known.
    totals: Column,
    known: Vec<Known>,
    /// The same at the goals, with the cell if it is exact.
    goal: (f32, Option<IVec2>),
}

#[derive(Clone, Copy, PartialEq)]
enum Known {
    Roughly,
    ByGuide,
    Exactly,
}

/// The search back from the goals. Each figure is a lower bound for a lane's exit.
struct Estimates {
    /// From the start.
    before: Column,
    /// To the goals on foot, and whether that is from the guide.
    on_foot: Column,
    is_gauged: Vec<bool>,
    /// To the goals by way of other lanes, as far as that is known.
    by_lanes: Column,
    /// What it has last told the lanes before it, and the whole cost at which it is next to be looked at.
    told: Column,
    turns: Column,
}

pub struct Picker<'a, 'b> {
    router: &'a Router<'b>,
    chart: &'a Chart,
    start: IVec2,
    gauge: Option<Option<Gauge<'a>>>,
    coves: SmallVec<[Cove<'a>; 1]>,
    estimates: Estimates,
    stations: Vec<Station>,
    /// The least of the stations' totals for each lane, if that is less than what it has been settled at.
    totals: Column,
    settled: Column,
}

/// Raises bounds for the lanes' entries and exits to the guide's distances from some cells. Returns whether it could.
fn gauge_all<'a>(
    router: &Router,
    chart: &Chart,
    (floor, cells): (usize, &[IVec2]),
    bounds: impl IntoIterator<Item = &'a mut Column>,
) -> bool {
    let (planner, directory) = (
        &router.planners[floor],
        chart
            .closure
            .as_ref()
            .and_then(|it| it.directories[floor].as_ref()),
    );
    directory
        .and_then(|it| it.raise(&planner.charted_graph().gauge(cells)?, planner, bounds))
        .is_some()
}

fn box_round(cells: &[IVec2]) -> [IVec2; 2] {
    cells
        .iter()
        .fold([IVec2::MAX, IVec2::MIN], |[min, max], &cell| {
            [min.min(cell), max.max(cell)]
        })
}

impl<'a, 'b> Picker<'a, 'b> {
    pub fn new(router: &'a Router<'b>, chart: &'a Chart, start: IVec2, goals: &[Place]) -> Self {
        let mut sorted = SmallVec::<[_; 2]>::from_iter(
            goals
                .iter()
                .map(|&(floor, cell)| ((floor, router.planners[floor].layer.region(cell)), cell)),
        );
        sorted.sort_by_key(|it| it.0);
        let cove = |goals: &[((usize, Region), IVec2)]| {
            let (floor, region) = goals[0].0;
            let cells = goals.iter().map(|it| it.1).collect();
            Cove {
                floor,
                region,
                district: chart.district(floor, region),
                cells,
                gauge: None,
            }
        };
        let coves: SmallVec<[Cove; 1]> = sorted.chunk_by(|a, b| a.0 == b.0).map(cove).collect();

        let (planner, count) = (router.planner(), chart.lanes.len());
        let (region, mut on_foot) = (planner.layer.region(start), Column::infinite(count));
        // The same from each entry, if all the guides can be asked at once.
        let (mut direct, mut unlinked) = (
            f32::INFINITY,
            chart.closure.as_ref().map(|_| Column::infinite(count)),
        );
        for cove in &coves {
            let mut bounds = [(); 2].map(|()| Column::infinite(count));
            let size = if goals.len() <= FEW_GOALS {
                1
            } else {
                usize::MAX
            };
            for cells in cove.cells.chunks(size).map(box_round) {
                if let Some(district) = cove.district {
                    for (bounds, stops) in bounds.iter_mut().zip([&chart.entries, &chart.exits]) {
                        bounds.lower(stops.bounds(&router.planners[cove.floor], district, cells));
                    }
                }
                if (cove.floor, cove.region) == (router.home, region) {
                    let gap = (start - start.clamp(cells[0], cells[1])).abs().as_vec2();
                    let length = gap.max_element()
                        + gap.min_element() * planner.neighbors.sideways_in_cells();
                    direct = direct.min(length * planner.least_cell_cost());
                }
            }
            let is_gauged = cove.district.is_none()
                || gauge_all(router, chart, (cove.floor, &cove.cells), &mut bounds);
            unlinked.take_if(|_| !is_gauged);
            unlinked
                .iter_mut()
                .for_each(|it| it.lower(bounds[0].groups()));
            on_foot.lower(bounds[1].groups());
        }
        let mut walks = chart.district(router.home, region).map_or_else(
            || Column::infinite(count),
            |district| {
                chart
                    .entries
                    .bounds(planner, district, [start; 2])
                    .collect()
            },
        );
        let known = match gauge_all(router, chart, (router.home, &[start]), [&mut walks]) {
            true => Known::ByGuide,
            false => Known::Roughly,
        };
        let before = least_before(router, chart, start);
        let mut turns =
            Column::from_iter(before.groups().zip(on_foot.groups()).map(|(a, b)| a + b));
        // A lane that is no better than walking from its entry to the goals need not come last.
        let lanes = turns
            .0
            .iter_mut()
            .zip(on_foot.groups().zip(chart.costs.groups()));
        for ((turn, (rest, cost)), walk) in lanes.zip(unlinked.iter().flat_map(Column::groups)) {
            *turn = Vec4::select(
                (cost + rest).cmplt(walk * (1. - TIE)),
                *turn,
                Vec4::INFINITY,
            );
        }
        let mut picker = Self {
            router,
            chart,
            start,
            gauge: None,
            coves,
            estimates: Estimates {
                turns,
                before,
                on_foot,
                is_gauged: vec![unlinked.is_some(); count],
                by_lanes: Column::infinite(count),
                told: Column::infinite(count),
            },
            stations: Vec::with_capacity(4),
            totals: Column::infinite(count),
            settled: Column::infinite(count),
        };
        picker.add_station(None, 0., walks, direct);
        picker.stations[0].known.fill(known);
        picker
    }

    /// `None` if it gives up.
    pub fn pick(mut self, mut limit: f32, mut rival: Rival) -> Option<Option<Itinerary>> {
        let (router, planner) = (self.router, self.router.planner());
        let cells: u64 = router
            .planners
            .iter()
            .map(|it| it.caster.layout.size.element_product() as u64)
            .sum();
        let (patience, mut looking) = ((cells / CELLS_A_STEP).max(LEAST_PATIENCE), 0);
        let each = 1 + (self.chart.lanes.len() / LANES_A_STEP) as u64;
        let (mut lane, mut turn) = (None, None);
        loop {
            let Estimates {
                on_foot,
                by_lanes,
                turns,
                ..
            } = &self.estimates;
            let onwards = on_foot
                .groups()
                .zip(by_lanes.groups())
                .map(|(a, b)| a.min(b));
            let (next, by_next) = *lane.get_or_insert_with(|| {
                least(self.totals.groups().zip(onwards).map(|(a, b)| a + b))
            });
            let (last, by_last) = *turn.get_or_insert_with(|| least(turns.groups()));
            let goals = self.stations.iter().map(|it| it.goal.0).enumerate();
            let (station, by_goal) = goals.min_by(|a, b| a.1.total_cmp(&b.1))?;
            let best = by_next.min(by_last);
            planner.spend(each, 0);
            looking += each;
            if by_goal.min(best) >= limit || router.is_interrupted() {
                return Some(None);
            }
            let is_goal_next = by_goal * (1. - TIE) <= best;
            if let Some(end) = self.stations[station].goal.1.filter(|_| is_goal_next) {
                return Some(Some(self.retrace(station, end)));
            }
            if looking > MOST_LOOKING || looking + router.searched() > patience {
                return None;
            }
            if is_goal_next {
                self.walk_to_goal(station);
            } else if by_last <= by_next * (1. + TIE) {
                turn = None;
                if self.look_back(last) || last == next {
                    lane = None;
                }
            } else if let Some(rival) = rival.take_if(|_| {
                self.stations[0].goal.1.is_some()
                    && planner.may_smooth_to(self.stations[0].goal.0, best)
            }) {
                limit = limit.min(rival());
            } else {
                lane = None;
                self.look_ahead(next);
            }
        }
    }

    fn place(&self, station: usize) -> Place {
        let lane = self.stations[station].lane;
        lane.map_or((self.router.home, self.start), |(lane, _)| {
            self.chart.lanes[lane].stops[1].place()
        })
    }

    fn add_station(
        &mut self,
        lane: Option<(usize, usize)>,
        cost: f32,
        mut totals: Column,
        to_goal: f32,
    ) {
        for ((total, own), settled) in totals
            .0
            .iter_mut()
            .zip(self.chart.costs.groups())
            .zip(self.settled.groups())
        {
            *total += own + cost;
            *total = Vec4::select(total.cmplt(settled), *total, Vec4::INFINITY);
        }
        self.totals.lower(totals.groups());
        self.stations.push(Station {
            lane,
            cost,
            totals,
            known: vec![Known::Roughly; self.chart.lanes.len()],
            goal: (cost + to_goal, None),
        });
    }

    /// Looks further into the walk to a lane from the station that seems best, or makes a station of its exit.
    fn look_ahead(&mut self, lane: usize) {
        let (chart, total) = (self.chart, self.totals[lane]);
        let from = self
            .stations
            .iter()
            .position(|it| it.totals[lane] == total)
            .unwrap_or_default();
        let ([entry, exit], (floor, cell)) = (&chart.lanes[lane].stops, self.place(from));
        let (planner, station) = (&self.router.planners[floor], &mut self.stations[from]);
        let cost = station.cost + chart.costs[lane];
        match station.known[lane] {
            Known::Roughly if from == 0 => {
                let gauge = self
                    .gauge
                    .get_or_insert_with(|| planner.charted_graph().gauge(&[cell]));
                let walk = gauge
                    .as_ref()
                    .map_or(0., |it| planner.caster.layout.units(entry.dock.measure(it)));
                (station.totals[lane], station.known[lane]) =
                    (total.max(cost + walk), Known::ByGuide);
            }
            Known::Roughly | Known::ByGuide => {
                let walk = planner
                    .walk_between(cell, &[entry.dock.cell])
                    .map_or(f32::INFINITY, |it| it.0);
                (station.totals[lane], station.known[lane]) = (cost + walk, Known::Exactly);
            }
            Known::Exactly => {
                self.settled[lane] = total * (1. - TIE);
                self.stations
                    .iter_mut()
                    .for_each(|it| it.totals[lane] = f32::INFINITY);
                let walks = match &chart.closure {
                    Some(closure) => closure.walks[lane].clone(),
                    None => (chart.entries.bounds(
                        &self.router.planners[exit.floor],
                        exit.district,
                        [exit.dock.cell; 2],
                    ))
                    .collect(),
                };
                self.gauge_to_goals(lane);
                self.add_station(
                    Some((lane, from)),
                    total,
                    walks,
                    self.estimates.on_foot[lane],
                );
            }
        }
        let totals = self.stations.iter().map(|it| it.totals[lane]);
        self.totals[lane] = totals
            .filter(|&it| it < self.settled[lane])
            .fold(f32::INFINITY, f32::min);
    }

    fn walk_to_goal(&mut self, station: usize) {
        let (floor, cell) = self.place(station);
        let planner = &self.router.planners[floor];
        let cove = self
            .coves
            .iter()
            .find(|it| (it.floor, it.region) == (floor, planner.layer.region(cell)));
        let walk = cove.and_then(|cove| planner.walk_between(cell, &cove.cells));
        let station = &mut self.stations[station];
        station.goal = walk.map_or((f32::INFINITY, None), |(cost, end)| {
            (station.cost + cost, Some(end))
        });
    }

    fn gauge_to_goals(&mut self, lane: usize) {
        let Stop {
            floor,
            dock,
            district,
        } = &self.chart.lanes[lane].stops[1];
        if !std::mem::replace(&mut self.estimates.is_gauged[lane], true)
            && let Some(Cove { cells, gauge, .. }) = self
                .coves
                .iter_mut()
                .find(|it| it.district == Some(*district))
        {
            let planner = &self.router.planners[*floor];
            let gauge = gauge.get_or_insert_with(|| planner.charted_graph().gauge(cells));
            let walk = gauge
                .as_ref()
                .map_or(0., |it| planner.caster.layout.units(dock.measure(it)));
            self.estimates.on_foot[lane] = self.estimates.on_foot[lane].max(walk);
        }
    }

    /// Looks further into the way from a lane to the goals, or tells it to the lanes before. Returns whether it has told them.
    fn look_back(&mut self, lane: usize) -> bool {
        let (chart, it) = (self.chart, &self.estimates);
        let (is_last, onwards) = (
            it.on_foot[lane] < it.by_lanes[lane],
            it.on_foot[lane].min(it.by_lanes[lane]),
        );
        if is_last && !it.is_gauged[lane] {
            self.gauge_to_goals(lane);
            let it = &mut self.estimates;
            it.turns[lane] = it.before[lane] + it.on_foot[lane].min(it.by_lanes[lane]);
            return false;
        }
        let (it, beyond) = (&mut self.estimates, chart.costs[lane] + onwards);
        (it.turns[lane], it.told[lane]) = (f32::INFINITY, onwards);
        if let Some(closure) = &chart.closure {
            // The lane that comes last on its way has told all before it.
            if is_last {
                it.by_lanes
                    .lower(closure.ways[lane].groups().map(|way| way + beyond));
            }
            return is_last;
        }
        let entry = &chart.lanes[lane].stops[0];
        let walks = chart.exits.bounds(
            &self.router.planners[entry.floor],
            entry.district,
            [entry.dock.cell; 2],
        );
        let lanes = (it.by_lanes.0.iter_mut().zip(&mut it.turns.0))
            .zip(it.told.groups().zip(it.before.groups()));
        for (((by_lanes, turn), (told, before)), walk) in lanes.zip(walks) {
            let new = walk + beyond;
            *turn = Vec4::select(new.cmplt(told * (1. - TIE)), turn.min(before + new), *turn);
            *by_lanes = by_lanes.min(new);
        }
        true
    }

    fn retrace(&self, station: usize, end: IVec2) -> Itinerary {
        let back =
            std::iter::successors(self.stations[station].lane, |it| self.stations[it.1].lane);
        let mut lanes = Vec::from_iter(back.map(|it| it.0));
        lanes.reverse();
        Itinerary {
            lanes,
            end: (self.place(station).0, end),
            on_foot: self.stations[0].goal.0,
        }
    }
}

/// The least that the way from the start to each exit can cost, by any lanes. Up to the first shortcut that is little
/// less than the straight line.
fn least_before(router: &Router, chart: &Chart, start: IVec2) -> Column {
    let (rate, home) = (
        FAIR * router.planner().least_cell_cost(),
        Vec4::splat(router.home as f32),
    );
    let entries = chart
        .entries
        .offsets([start; 2])
        .zip(chart.entries.floors.groups());
    let mut before = Column::from_iter(entries.map(|((x, y), floor)| {
        let line = ((x * x + y * y).sqrt() * rate - chart.savings).max(Vec4::ZERO);
        Vec4::select(floor.cmpeq(home), line, Vec4::INFINITY)
    }));
    let by_shortcuts = before
        .groups()
        .zip(chart.shortcuts.groups())
        .zip(chart.costs.groups());
    let by_shortcut = Vec4::splat(
        by_shortcuts
            .map(|((a, b), c)| a + b + c)
            .fold(Vec4::INFINITY, Vec4::min)
            .min_element(),
    );
    (before.0.iter_mut().zip(chart.costs.groups()))
        .for_each(|(before, cost)| *before = before.min(by_shortcut) + cost);
    before
}
