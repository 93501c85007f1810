//! The links as one kind of agent finds them on the maps as they are now.

use std::sync::Arc;

use bevy::math::{IVec2, Vec2, Vec4};
use bevy::platform::collections::HashMap;
use smallvec::SmallVec;

use super::closure::Closure;
use super::column::Column;
use super::dock::Dock;
use super::{Floor, Link, LinkKey, Network};
use crate::map::{LayerKey, Marks, Neighbors, Profile, Region, Serial};
use crate::route::Planner;
use crate::search::Leap;

/// A link is a shortcut if it costs this many cells less than this share of the straight walk.
const SHORTCUT: f32 = 1.5;
pub const FAIR: f32 = 0.9;

/// Agents with the same key share a chart.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ChartKey {
    layers: SmallVec<[(Floor, LayerKey); 1]>,
    too_narrow: usize,
    closed: Marks,
    costs: Vec<u32>,
    has_diagonals: bool,
}

impl ChartKey {
    pub fn new(network: &Network, planners: &[Planner], profile: &Profile) -> Self {
        Self {
            layers: planners
                .iter()
                .map(|it| (it.floor, it.atlas.1.key))
                .collect(),
            too_narrow: network.narrower_than(profile.clearance.radius),
            closed: profile.clearance.closed,
            costs: profile.costs().into(),
            has_diagonals: profile.neighbors == Neighbors::Eight,
        }
    }
}

/// What the bounds on a map's walks go with.
#[derive(Clone, Copy, PartialEq)]
pub struct Edition {
    map: Serial,
    repriced: u64,
    guide: Option<Serial>,
}

impl Edition {
    fn of(planner: &Planner) -> Self {
        let map = &planner.atlas.0.map;
        Self {
            map: map.serial,
            repriced: map.repriced(),
            guide: planner.charted_graph().guide.map(|it| it.0.serial),
        }
    }
}

/// Each map's edition, with its revision.
fn editions(planners: &[Planner]) -> impl Iterator<Item = (Edition, u64)> {
    planners
        .iter()
        .map(|it| (Edition::of(it), it.atlas.0.map.changes.revision))
}

/// One end of a lane.
#[derive(Clone)]
pub struct Stop {
    /// The number of its planner.
    pub floor: usize,
    pub dock: Arc<Dock>,
    /// Its region, by the chart's numbers.
    pub district: usize,
}

impl Stop {
    pub fn place(&self) -> (usize, IVec2) {
        (self.floor, self.dock.cell)
    }
}

/// One direction of a link.
#[derive(Clone)]
pub struct Lane {
    pub link: Link,
    pub is_reversed: bool,
    pub stops: [Stop; 2],
    /// From dock to dock, and for the link alone. They differ if an end is outside the bounds.
    pub cost: f32,
    pub toll: f32,
}

/// The entries or the exits of all the lanes.
#[derive(Clone, Default)]
pub struct Stops {
    x: Column,
    y: Column,
    districts: Column,
    pub floors: Column,
}

impl Stops {
    fn new<'a>(stops: impl ExactSizeIterator<Item = &'a Stop> + Clone) -> Self {
        let column = |figure: fn(&Stop) -> f32| Column::of(stops.clone().map(figure));
        Self {
            x: column(|it| it.dock.cell.x as f32),
            y: column(|it| it.dock.cell.y as f32),
            districts: column(|it| it.district as f32),
            floors: column(|it| it.floor as f32),
        }
    }

    /// How far each is along the axes from a box of cells, whose maximum is included.
    #[inline(always)]
    pub fn offsets(&self, [min, max]: [IVec2; 2]) -> impl Iterator<Item = (Vec4, Vec4)> {
        let (min, max) = (min.as_vec2(), max.as_vec2());
        let gap = |at: Vec4, min: f32, max: f32| (min - at).max(at - max).max(Vec4::ZERO);
        (self.x.groups().zip(self.y.groups()))
            .map(move |(x, y)| (gap(x, min.x, max.x), gap(y, min.y, max.y)))
    }

    /// The least that the walk between each and a box of cells in one district can cost.
    #[inline(always)]
    pub fn bounds(
        &self,
        planner: &Planner,
        district: usize,
        cells: [IVec2; 2],
    ) -> impl Iterator<Item = Vec4> {
        let (rate, sideways) = (
            planner.least_cell_cost(),
            planner.neighbors.sideways_in_cells(),
        );
        let district = Vec4::splat(district as f32);
        (self.offsets(cells).zip(self.districts.groups())).map(move |((x, y), own)| {
            Vec4::select(
                own.cmpeq(district),
                (x.max(y) + x.min(y) * sideways) * rate,
                Vec4::INFINITY,
            )
        })
    }
}

#[derive(Clone, Default)]
pub struct Chart {
    links: Option<Serial>,
    /// Each map's, with its revision.
    pub editions: Vec<(Edition, u64)>,
    docks: HashMap<(usize, [u32; 2]), Option<Arc<Dock>>>,
    /// In the order of their links.
    pub lanes: Vec<Lane>,
    pub costs: Column,
    pub entries: Stops,
    pub exits: Stops,
    /// Nothing for each lane that is a shortcut or leaves its map, and infinity for the rest.
    pub shortcuts: Column,
    /// The most that all the rest together can save.
    pub savings: f32,
    districts: HashMap<(usize, Region), usize>,
    /// The other districts that lanes lead to from each.
    onwards: Vec<Vec<usize>>,
    pub closure: Option<Arc<Closure>>,
}

/// The regions that can be got to from one.
pub struct Catchment<'a> {
    chart: &'a Chart,
    own: (usize, Region),
    districts: Vec<bool>,
}

impl Catchment<'_> {
    pub fn has(&self, floor: usize, region: Region) -> bool {
        (floor, region) == self.own
            || self
                .chart
                .district(floor, region)
                .is_some_and(|it| self.districts[it])
    }

    pub fn has_stop(&self, stop: &Stop) -> bool {
        self.districts[stop.district]
    }
}

impl Chart {
    /// It takes over from an earlier chart the docks that nothing has changed near.
    pub fn new(
        network: &Network,
        planners: &[Planner],
        profile: &Profile,
        earlier: Option<&Self>,
    ) -> Self {
        let mut chart = Self {
            links: Some(network.revision),
            editions: editions(planners).collect(),
            ..Self::default()
        };
        for link in network
            .links()
            .iter()
            .filter(|it| profile.clearance.radius <= it.widest)
        {
            let Some(rate) = link.ground.map_or(Some(1.), |it| it.rate_for(profile)) else {
                continue;
            };
            let [Some(from), Some(to)] = link.ends.map(|end| chart.stop(planners, end, earlier))
            else {
                continue;
            };
            let (lane, toll) = (chart.lanes.len(), link.cost * rate);
            let cost = toll + from.dock.outlying + to.dock.outlying;
            chart.lanes.push(Lane {
                link: *link,
                is_reversed: false,
                stops: [from.clone(), to.clone()],
                toll,
                cost,
            });
            if link.is_two_way {
                chart.lanes.push(Lane {
                    is_reversed: true,
                    stops: [to, from],
                    ..chart.lanes[lane]
                });
            }
        }
        chart.tabulate(planners);
        chart
    }

    fn stop(
        &mut self,
        planners: &[Planner],
        (floor, end): (Floor, Vec2),
        earlier: Option<&Self>,
    ) -> Option<Stop> {
        let floor = planners.binary_search_by_key(&floor, |it| it.floor).ok()?;
        let (planner, key) = (&planners[floor], (floor, end.to_array().map(f32::to_bits)));
        let (edition, revision) = self.editions[floor];
        let kept = || {
            let ((old, since), dock) = (earlier?.editions[floor], earlier?.docks.get(&key)?);
            let changes = &planner.atlas.0.map.changes;
            let is_undisturbed = || {
                dock.as_ref()
                    .and_then(|it| it.ground)
                    .is_some_and(|it| !changes.has_touched(since, it))
            };
            (old.map == edition.map && (since == revision || is_undisturbed())).then(|| {
                match old == edition {
                    true => dock.clone(),
                    false => dock.as_ref().map(|it| Arc::new(it.unmarked())),
                }
            })
        };
        let dock = self
            .docks
            .entry(key)
            .or_insert_with(|| kept().unwrap_or_else(|| Dock::new(planner, end).map(Arc::new)));
        let (dock, count) = (dock.clone()?, self.districts.len());
        let district = *self
            .districts
            .entry((floor, planner.layer.region(dock.cell)))
            .or_insert(count);
        Some(Stop {
            floor,
            dock,
            district,
        })
    }

    fn tabulate(&mut self, planners: &[Planner]) {
        let lanes = &self.lanes;
        self.costs = Column::of(lanes.iter().map(|it| it.cost));
        [self.entries, self.exits] =
            [0, 1].map(|end| Stops::new(lanes.iter().map(move |it| &it.stops[end])));
        self.shortcuts = Column::infinite(lanes.len());
        self.onwards = vec![Vec::new(); self.districts.len()];
        for (
            number,
            Lane {
                stops: [from, to],
                cost,
                is_reversed,
                ..
            },
        ) in lanes.iter().enumerate()
        {
            let rate = planners[from.floor].least_cell_cost();
            let saving = FAIR * rate * (to.dock.cell - from.dock.cell).as_vec2().length() - cost;
            if from.floor != to.floor || saving > SHORTCUT * rate {
                self.shortcuts[number] = 0.;
            } else if !is_reversed {
                self.savings += saving.max(0.);
            }
            self.onwards[from.district]
                .extend((from.district != to.district).then_some(to.district));
        }
    }

    /// The same with a closure, if that is one of its own.
    pub fn with(mut self, closure: Option<&Arc<Closure>>) -> Self {
        self.closure = closure.filter(|it| it.fits(&self)).cloned();
        self
    }

    pub fn is_current(&self, network: &Network, planners: &[Planner]) -> bool {
        self.links == Some(network.revision) && editions(planners).eq(self.editions.iter().copied())
    }

    pub fn lane(&self, key: LinkKey, is_reversed: bool) -> Option<usize> {
        (self
            .lanes
            .binary_search_by_key(&(key, is_reversed), |it| (it.link.key, it.is_reversed)))
        .ok()
    }

    pub fn district(&self, floor: usize, region: Region) -> Option<usize> {
        self.districts.get(&(floor, region)).copied()
    }

    pub fn catchment(&self, floor: usize, region: Region) -> Catchment<'_> {
        let mut districts = vec![false; self.onwards.len()];
        let mut pending = SmallVec::<[usize; 32]>::from_iter(self.district(floor, region));
        while let Some(district) = pending.pop() {
            if !std::mem::replace(&mut districts[district], true) {
                pending.extend_from_slice(&self.onwards[district]);
            }
        }
        Catchment {
            chart: self,
            own: (floor, region),
            districts,
        }
    }

    /// The lanes for a flood that goes along them, or else against them.
    pub fn leaps(&self, is_outward: bool) -> impl Iterator<Item = Leap> {
        self.lanes.iter().map(move |lane| Leap {
            from: lane.stops[usize::from(!is_outward)].place(),
            to: lane.stops[usize::from(is_outward)].place(),
            cost: lane.cost.into(),
        })
    }
}
