//! Answers questions for one kind of agent, on all the maps of a realm.

use std::cell::RefCell;
use std::sync::Arc;

use bevy::math::IVec2;
use smallvec::SmallVec;

use super::chart::{Chart, Lane};
use super::{Floor, Network, Passage, Realm};
use crate::geometry::{Placed, Spot};
use crate::map::Profile;
use crate::route::{Effort, Goal, Planner, Reach, Searches};
use crate::search::{CellGraph, Sheet, beeline};

pub struct Router<'a> {
    /// In the order of their floors.
    pub(super) planners: SmallVec<[Planner<'a>; 1]>,
    /// The number of the one that questions start on.
    pub(super) home: usize,
    pub(super) network: &'a Network,
    pub(super) profile: &'a Profile,
    /// The same agent, going round those that stand in its way. Its first walk is for the first that has a way.
    pub(super) detours: &'a [Profile],
    /// `None` if there are no links.
    pub(super) chart: Option<Arc<Chart>>,
    pub(super) searches: Option<&'a RefCell<Searches>>,
}

impl<'a> Router<'a> {
    /// The agent's radius must be within the limit of the realm's home.
    pub fn new<'r: 'a>(realm: &Realm<'r>, profile: &'a Profile, smooth: bool) -> Self {
        let mut router = Self {
            planners: SmallVec::new(),
            home: 0,
            network: realm.network,
            profile,
            detours: &[],
            chart: None,
            searches: None,
        };
        for (floor, atlas) in realm.open_to(profile) {
            router.home += usize::from(floor < realm.home.0);
            router.planners.push(Planner {
                floor,
                ..Planner::new(atlas, profile, smooth)
            });
        }
        if !realm.network.links().is_empty() {
            router.chart = Some(realm.network.chart(&router.planners, profile));
        }
        router
    }

    /// Has its searches kept, and stopped when their steps run out.
    pub fn keep_searches(&mut self, searches: &'a RefCell<Searches>) {
        self.planners
            .iter_mut()
            .for_each(|it| it.searches = Some(searches));
        self.searches = Some(searches);
    }

    pub fn take_detours(&mut self, detours: &'a [Profile]) {
        self.detours = detours;
    }

    /// The planner of the map that questions start on.
    pub fn planner(&self) -> &Planner<'a> {
        &self.planners[self.home]
    }

    /// The work done so far.
    pub fn effort(&self) -> Effort {
        self.planners
            .iter()
            .map(|it| it.effort.get())
            .fold(Effort::default(), Effort::plus)
    }

    /// A goal on any floor, as [`Planner::goal`] makes it.
    pub fn goal(
        &self,
        (floor, spot): (Floor, Spot),
        reach: Option<Reach>,
        target: &[Placed],
    ) -> Goal {
        match self.number_of(floor) {
            Some(number) => self.planners[number].goal(spot, reach, target),
            None => Goal {
                floor,
                spot,
                zone: None,
            },
        }
    }

    pub(super) fn number_of(&self, floor: Floor) -> Option<usize> {
        self.planners
            .binary_search_by_key(&floor, |it| it.floor)
            .ok()
    }

    /// The chart, if the agent can take any link.
    pub(super) fn chart(&self) -> Option<&Chart> {
        self.chart.as_deref().filter(|it| !it.lanes.is_empty())
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.searches.is_some_and(|it| it.borrow().is_interrupted())
    }

    /// The steps that searches have taken, in this frame and those before.
    pub(super) fn searched(&self) -> u64 {
        self.searches
            .map_or_else(|| self.effort().searched, |it| it.borrow().searched)
    }

    pub(super) fn sheets(&self) -> Vec<Sheet<'_>> {
        let sheet = |it| Sheet {
            graph: Planner::graph(it),
            cell_size: it.caster.layout.cell_size.into(),
        };
        self.planners.iter().map(sheet).collect()
    }

    /// Where the agent stands before a lane and after it.
    pub(super) fn spots(&self, lane: &Lane) -> [Spot; 2] {
        lane.stops
            .each_ref()
            .map(|it| it.dock.spot(&self.planners[it.floor]))
    }

    pub(super) fn passage(&self, lane: &Lane, spots: [Spot; 2]) -> Passage {
        Passage {
            link: lane.link,
            is_reversed: lane.is_reversed,
            ends: [0, 1].map(|end| (self.planners[lane.stops[end].floor].floor, spots[end].exact)),
        }
    }
}

impl Planner<'_> {
    /// The least that a cell's width costs, in the grid's units.
    pub(super) fn least_cell_cost(&self) -> f32 {
        self.caster.layout.units(self.cheapest_rate())
    }

    /// The cells with their guide.
    pub(super) fn charted_graph(&self) -> CellGraph<'_> {
        CellGraph {
            guide: self.atlas.0.guide(self.atlas.1, self.weights.as_ref()),
            ..self.graph()
        }
    }

    /// The cost, in the grid's units, from a cell to the nearest of some in its region, and which that is.
    pub(super) fn walk_between(&self, start: IVec2, goals: &[IVec2]) -> Option<(f32, IVec2)> {
        let is_simple = self.weights.is_none() && goals.len() == 1;
        let path = is_simple.then(|| beeline(self.layer, start, goals[0], self.neighbors));
        let path = path.flatten().or_else(|| self.search(start, goals))?;
        Some((path.cost() * self.caster.layout.cell_size, path.end()))
    }
}
