//! What a search can learn from precomputed distances between corners.

use std::sync::Arc;

use bevy::math::IVec2;

use super::beacon::BeaconBearing;
use super::corner_graph::{CornerGraph, Measure};
use super::hubs::{HubBearing, Hubs};
use super::landmarks::{LandmarkBearing, Landmarks};
use super::subgoals::Subgoals;
use super::{CellPath, Goals, Plain, StepCosts, in_cells};

/// Distances on a map that has all of the real one's free cells, and may have more. So they are lower bounds.
pub struct Guidebook {
    pub(super) corners: Arc<Subgoals>,
    pub(super) measure: Measure,
    pub(super) table: Distances,
}

pub enum Distances {
    /// Small and quick to build, but only bounds.
    Landmarks(Landmarks),
    Hubs(Hubs),
}

/// What is known of the way to some goals.
pub enum Bearing<'a> {
    Landmarks(&'a Guidebook, LandmarkBearing<'a>),
    Hubs(&'a Guidebook, HubBearing<'a>),
    Beacon(BeaconBearing<'a>),
}

impl Guidebook {
    pub(super) fn of_hubs(graph: CornerGraph, hubs: Hubs) -> Self {
        Self {
            corners: graph.corners,
            measure: graph.measure,
            table: Distances::Hubs(hubs),
        }
    }

    /// `None` if there are too many goals for it to pay.
    pub(super) fn bearing<'a>(
        &self,
        goals: &Goals,
        ground: impl StepCosts<'a>,
    ) -> Option<Bearing<'_>> {
        if !goals.are_few() {
            return None;
        }
        let Self {
            corners,
            measure,
            table,
        } = self;
        Some(match table {
            Distances::Landmarks(landmarks) => {
                let mut bearing = landmarks.bearing();
                for &goal in goals.cells() {
                    // All that is in plain sight of a cell that is no corner has the same ground.
                    let weight = ground.weight(corners.index(goal));
                    let cost = |length: u64| measure.cost(length, || ground.pair(weight, weight));
                    let entrances = corners.entrances(goal);
                    bearing.add_goal(entrances.iter().filter_map(|&(there, length)| {
                        Some((corners.number(there)?, cost(length)))
                    }));
                }
                Bearing::Landmarks(self, bearing)
            }
            Distances::Hubs(hubs) => {
                let mut bearing = HubBearing::new(hubs, corners, *measure);
                goals
                    .cells()
                    .iter()
                    .for_each(|&goal| bearing.add_goal(goal, ground));
                Bearing::Hubs(self, bearing)
            }
        })
    }

    pub fn knows_costs(&self) -> bool {
        self.measure != Measure::Length
    }

    #[inline(always)]
    fn corner_at(&self, cell: IVec2) -> Option<usize> {
        self.corners.number(self.corners.index(cell))
    }
}

impl Bearing<'_> {
    /// The steps of work that it and its path count for.
    pub fn steps(&self) -> u64 {
        match self {
            Self::Hubs(_, bearing) => bearing.steps,
            Self::Landmarks(..) | Self::Beacon(_) => 0,
        }
    }

    #[inline(always)]
    pub fn knows_costs(&self) -> bool {
        match self {
            Self::Landmarks(guide, _) | Self::Hubs(guide, _) => guide.knows_costs(),
            Self::Beacon(_) => true,
        }
    }

    /// A lower bound on the cost from a cell to the nearest goal, if it has figures for the cell.
    #[inline(always)]
    pub fn distance<'a>(&self, cell: IVec2, ground: impl StepCosts<'a>) -> Option<u64> {
        let (guide, distance) = match self {
            Self::Landmarks(guide, bearing) => (guide, bearing.distance(guide.corner_at(cell)?)),
            Self::Hubs(guide, bearing) => (guide, bearing.distance(guide.corner_at(cell)?, cell)),
            Self::Beacon(bearing) => return bearing.distance(cell),
        };
        Some(match guide.measure {
            Measure::Length => ground.least(cell, distance.into()),
            Measure::Cost(unit) | Measure::RoughCost(unit) => u64::from(distance) * unit,
        })
    }

    /// The cheapest path of eight neighbours on the guide's own map, if it knows that without a search.
    pub fn path<'a, G: StepCosts<'a>>(&self, start: IVec2, ground: G) -> Option<CellPath> {
        let Self::Hubs(guide, bearing) = self else {
            return None;
        };
        let unit = match guide.measure {
            Measure::Length if G::UNIT == Plain::UNIT => 1,
            // A region with no corners has had no say in the unit.
            Measure::Cost(unit)
                if ground
                    .weight(guide.corners.index(start))
                    .is_multiple_of(unit) =>
            {
                unit
            }
            _ => return None,
        };
        let mut way = Vec::with_capacity(128);
        let cost = u64::from(bearing.way(start, ground, &mut way)?) * unit;
        Some(CellPath::through(way.into_iter(), in_cells::<G>(cost)))
    }
}
