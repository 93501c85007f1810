//! What a search can learn from precomputed distances between corners.

use bevy::math::IVec2;

use super::corner_graph::{CornerGraph, Measure};
use super::hubs::{HubBearing, Hubs};
use super::landmarks::{LandmarkBearing, Landmarks};
use super::subgoals::Subgoals;
use super::{CellPath, Goals, Plain, StepCosts, in_cells};

/// Distances on a map that has all of the real one's free cells, and may have more. So they are lower bounds.
pub struct Guide {
    pub(super) corners: Subgoals,
    pub(super) measure: Measure,
    pub(super) table: Distances,
}

pub enum Distances {
    /// Small and quick to build, but only bounds.
    Landmarks(Landmarks),
    Hubs(Hubs),
}

/// A guide that has been told the goals.
pub struct Bearing<'a> {
    guide: &'a Guide,
    aim: Aim<'a>,
}

#[expect(
    clippy::large_enum_variant,
    reason = "there is one for each search, on the stack"
)]
enum Aim<'a> {
    Landmarks(LandmarkBearing<'a>),
    Hubs(HubBearing<'a>),
}

impl Guide {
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
        let mut aim = match table {
            Distances::Landmarks(landmarks) => Aim::Landmarks(landmarks.bearing()),
            Distances::Hubs(hubs) => Aim::Hubs(HubBearing::new(hubs, corners, *measure)),
        };
        for &goal in goals.cells() {
            match &mut aim {
                Aim::Landmarks(bearing) => {
                    // All that is in plain sight of a cell that is no corner has the same ground.
                    let weight = ground.weight(corners.index(goal));
                    let cost = |length: u64| measure.cost(length, || ground.pair(weight, weight));
                    let entrances = corners.entrances(goal);
                    bearing.add_goal(entrances.iter().filter_map(|&(there, length)| {
                        Some((corners.number(there)?, cost(length)))
                    }));
                }
                Aim::Hubs(bearing) => bearing.add_goal(goal, ground),
            }
        }
        Some(Bearing { guide: self, aim })
    }
}

impl Bearing<'_> {
    /// The steps of work that it and its path count for.
    pub fn steps(&self) -> u64 {
        match &self.aim {
            Aim::Landmarks(_) => 0,
            Aim::Hubs(bearing) => bearing.steps,
        }
    }

    pub fn knows_costs(&self) -> bool {
        self.guide.measure != Measure::Length
    }

    /// A lower bound on the cost from a cell to the nearest goal, if the cell is a known corner.
    #[inline(always)]
    pub fn distance<'a>(&self, cell: IVec2, ground: impl StepCosts<'a>) -> Option<u64> {
        let corner = (self.guide.corners).number(self.guide.corners.index(cell))?;
        let distance = u64::from(match &self.aim {
            Aim::Landmarks(bearing) => bearing.distance(corner),
            Aim::Hubs(bearing) => bearing.distance(corner, cell),
        });
        Some(match self.guide.measure {
            Measure::Length => ground.least(cell, distance),
            Measure::Cost(unit) | Measure::RoughCost(unit) => distance * unit,
        })
    }

    /// The cheapest path of eight neighbours on the guide's own map, if it knows that without a search.
    pub fn path<'a, G: StepCosts<'a>>(&self, start: IVec2, ground: G) -> Option<CellPath> {
        let (bearing, unit) = match (&self.aim, self.guide.measure) {
            (Aim::Hubs(bearing), Measure::Length) if G::UNIT == Plain::UNIT => (bearing, 1),
            (Aim::Hubs(bearing), Measure::Cost(unit)) => (bearing, unit),
            _ => return None,
        };
        let mut way = Vec::with_capacity(128);
        let cost = u64::from(bearing.way(start, ground, &mut way)?) * unit;
        Some(CellPath::through(way.into_iter(), in_cells::<G>(cost)))
    }
}
