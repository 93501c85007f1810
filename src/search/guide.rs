//! What a search can learn from precomputed distances between corners.

use std::sync::Arc;

use bevy::math::IVec2;

use super::beacon::BeaconBearing;
use super::corner_graph::{CornerGraph, Measure};
use super::drift::{Drift, DriftedBearing};
use super::hubs::{HubBearing, Hubs};
use super::landmarks::{LandmarkBearing, Landmarks};
use super::subgoals::Subgoals;
use super::{CellPath, Goals, Plain, StepCosts, in_cells};
use crate::geometry::bits::Bits;
use crate::map::Serial;

/// Distances on a map that has all of the real one's free cells, and may have more. So they are lower bounds.
pub struct Guidebook {
    pub(super) corners: Arc<Subgoals>,
    pub(super) measure: Measure,
    pub(super) table: Distances,
    /// How the map has scrolled since.
    pub(super) drift: Option<Drift>,
    pub serial: Serial,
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
    Drifted(Box<DriftedBearing<'a>>),
}

impl Guidebook {
    pub(super) fn new(corners: Arc<Subgoals>, measure: Measure, table: Distances) -> Self {
        Self {
            corners,
            measure,
            table,
            drift: None,
            serial: Serial::new(),
        }
    }

    pub(super) fn of_hubs(graph: CornerGraph, hubs: Hubs) -> Self {
        Self::new(graph.corners, graph.measure, Distances::Hubs(hubs))
    }

    /// `None` if there are too many goals for it to pay.
    pub(super) fn bearing<'a>(
        &self,
        goals: &Goals,
        ground: impl StepCosts<'a>,
    ) -> Option<Bearing<'_>> {
        let goals = Some(goals.cells()).filter(|_| goals.are_few())?;
        let Some(drift) = self.drift else {
            return Some(self.aim(goals, IVec2::ZERO, ground));
        };
        goals.iter().all(|&goal| drift.has(goal)).then(|| {
            let bearing = self.aim(goals, drift.by, ground);
            Bearing::Drifted(Box::new(DriftedBearing {
                bearing,
                drift,
                goals: goals.into(),
            }))
        })
    }

    #[inline(always)]
    fn aim<'a>(&self, goals: &[IVec2], drift: IVec2, ground: impl StepCosts<'a>) -> Bearing<'_> {
        let Self {
            corners,
            measure,
            table,
            ..
        } = self;
        match table {
            Distances::Landmarks(landmarks) => {
                let mut bearing = landmarks.bearing();
                for &goal in goals {
                    // All that is in plain sight of a cell that is no corner has the same ground.
                    let weight = ground.weight(corners.index(goal));
                    let cost = |length: u64| measure.cost(length, || ground.pair(weight, weight));
                    let entrances = corners.entrances(goal + drift);
                    bearing.add_goal(entrances.iter().filter_map(|&(there, length)| {
                        Some((corners.number(there)?, cost(length)))
                    }));
                }
                Bearing::Landmarks(self, bearing)
            }
            Distances::Hubs(hubs) => {
                let mut bearing = HubBearing::new(hubs, corners, *measure, drift);
                goals
                    .iter()
                    .for_each(|&goal| bearing.add_goal(goal + drift, ground));
                Bearing::Hubs(self, bearing)
            }
        }
    }

    /// Whether its map has just these free cells.
    pub(super) fn has_cells(&self, open: &Bits) -> bool {
        self.drift.is_none() && self.corners.open() == open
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
            Self::Drifted(it) => it.bearing.steps(),
        }
    }

    #[inline(always)]
    pub fn knows_costs(&self) -> bool {
        match self {
            Self::Landmarks(guide, _) | Self::Hubs(guide, _) => guide.knows_costs(),
            Self::Beacon(_) => true,
            Self::Drifted(it) => {
                matches!(it.bearing, Self::Landmarks(guide, _) | Self::Hubs(guide, _) if guide.knows_costs())
            }
        }
    }

    /// A lower bound on the cost from a cell to the nearest goal, if it has figures for the cell.
    #[inline(always)]
    pub fn distance<'a>(&self, cell: IVec2, ground: impl StepCosts<'a>) -> Option<u64> {
        match self {
            Self::Drifted(bearing) => bearing.distance(cell, ground),
            _ => self.look_up(cell, cell, ground),
        }
    }

    /// The same, given also where its own map has the cell.
    #[inline(always)]
    pub(super) fn look_up<'a>(
        &self,
        there: IVec2,
        cell: IVec2,
        ground: impl StepCosts<'a>,
    ) -> Option<u64> {
        let (guide, distance) = match self {
            Self::Landmarks(guide, bearing) => (guide, bearing.distance(guide.corner_at(there)?)),
            Self::Hubs(guide, bearing) => (guide, bearing.distance(guide.corner_at(there)?, there)),
            Self::Beacon(bearing) => return bearing.distance(there),
            Self::Drifted(_) => return None,
        };
        Some(match guide.measure {
            Measure::Length => ground.least(cell, distance.into()),
            Measure::Cost(unit) | Measure::RoughCost(unit) => u64::from(distance) * unit,
        })
    }

    /// The cheapest path of eight neighbours on the guide's own map, if it knows that without a search.
    pub fn path<'a, G: StepCosts<'a>>(&self, start: IVec2, ground: G) -> Option<CellPath> {
        if let Self::Drifted(bearing) = self {
            return bearing.path(start, ground);
        }
        let (way, cost) = self.way(start, ground)?;
        Some(CellPath::through(way.into_iter(), in_cells::<G>(cost)))
    }

    /// The same as the cells of its own map at which it may turn, with its cost.
    #[inline(always)]
    pub(super) fn way<'a, G: StepCosts<'a>>(
        &self,
        start: IVec2,
        ground: G,
    ) -> Option<(Vec<IVec2>, u64)> {
        let Self::Hubs(guide, bearing) = self else {
            return None;
        };
        let unit = match guide.measure {
            Measure::Length if G::UNIT == Plain::<1>::UNIT => 1,
            // A region with no corners has had no say in the unit.
            Measure::Cost(unit)
                if ground
                    .weight(
                        guide
                            .corners
                            .index(start - guide.drift.map_or(IVec2::ZERO, |it| it.by)),
                    )
                    .is_multiple_of(unit) =>
            {
                unit
            }
            _ => return None,
        };
        let mut way = Vec::with_capacity(128);
        let cost = u64::from(bearing.way(start, ground, &mut way)?) * unit;
        Some((way, cost))
    }
}
