//! Optimal paths over a layer's cells.

mod atlas;
mod beacon;
mod cell_path;
mod corner_graph;
mod drift;
mod field;
mod flood;
mod frontier;
mod goals;
mod guide;
mod hubs;
mod jump;
mod landmarks;
mod pace;
mod sketch;
mod spill;
mod step_costs;
mod subgoals;
mod sweep;
mod table;
mod waymark;

use bevy::math::IVec2;

pub use atlas::{Atlas, Slices};
pub use cell_path::CellPath;
pub use field::Field;
pub use goals::Goals;
pub use guide::Guidebook;
pub use hubs::Gazetteer;
pub use pace::SLICE;
pub use spill::{Leap, Sheet, Spill};
pub use waymark::{Gauge, Waymark};

use crate::map::{Layer, Neighbors, Weights};
use beacon::BeaconBearing;
use flood::{Extent, flood};
use guide::Bearing;
use step_costs::{Plain, Priced, StepCosts};

/// Jump points stop paying once more than one cell in this many borders on other terrain.
const ROUGH_SHARE: u32 = 4;

/// The cost of a step along an axis, and across a diagonal. Whole numbers make ties exact, and
/// their ratio is within three parts in ten million of the square root of two.
const STRAIGHT: u64 = 985;
const DIAGONAL: u64 = 1393;

impl Neighbors {
    /// What each cell of the shorter side of an offset adds to the cost of covering it.
    #[inline(always)]
    fn sideways(self) -> u64 {
        match self {
            Self::Four => STRAIGHT,
            Self::Eight => DIAGONAL - STRAIGHT,
        }
    }

    /// The same in cells.
    pub(crate) fn sideways_in_cells(self) -> f32 {
        self.sideways() as f32 / STRAIGHT as f32
    }

    /// The cost of covering an offset on open ground.
    #[inline(always)]
    fn distance(self, offset: IVec2) -> u64 {
        let (x, y) = (offset.x.unsigned_abs(), offset.y.unsigned_abs());
        u64::from(x.max(y)) * STRAIGHT + u64::from(x.min(y)) * self.sideways()
    }
}

/// The cells as one agent finds them.
#[derive(Clone, Copy)]
pub struct CellGraph<'a> {
    pub layer: &'a Layer,
    /// With whether its map has just the cells that the layer has.
    pub guide: Option<(&'a Guidebook, bool)>,
    pub beacon: Option<BeaconBearing<'a>>,
    /// `None` if all the ground is plain.
    pub weights: Option<&'a Weights<'a>>,
    pub neighbors: Neighbors,
}

#[derive(Clone, Copy)]
struct Task<'a, 'b> {
    graph: CellGraph<'a>,
    start: IVec2,
    goals: &'b Goals,
    allowance: u64,
    bearing: Option<&'b Bearing<'b>>,
}

pub enum Progress {
    Done(Option<CellPath>),
    Paused(Paused),
}

/// A search that has run out of steps.
pub enum Paused {
    /// With the unit that its costs are in.
    Jumps(Box<frontier::Frontier>, u64),
    Flood(Box<flood::Lease>),
}

impl<'a> CellGraph<'a> {
    /// Looks for the cheapest path from a free cell to any of the goals, for about `allowance` steps of
    /// work, and counts those. A search that goes on over a changed map may fail, or give a blocked path.
    pub fn search(
        self,
        start: IVec2,
        goals: &Goals,
        allowance: u64,
        paused: Option<Paused>,
    ) -> (Progress, u64) {
        match self.weights {
            None => self.search_on(Plain::<1>, start, goals, allowance, paused),
            Some(weights) => {
                let ground = Priced::new(weights, Some(goals), self.neighbors);
                self.search_on(ground, start, goals, allowance, paused)
            }
        }
    }

    fn search_on<G: StepCosts<'a>>(
        self,
        ground: G,
        start: IVec2,
        goals: &Goals,
        allowance: u64,
        paused: Option<Paused>,
    ) -> (Progress, u64) {
        let bearing = self
            .guide
            .and_then(|(guide, _)| guide.bearing(goals, ground));
        let known = (bearing.as_ref())
            .filter(|_| self.neighbors == Neighbors::Eight && paused.is_none())
            .and_then(|bearing| bearing.path(start, ground));
        let looked_up = bearing.as_ref().map_or(0, Bearing::steps);

        // The tables know of no obstacle that moves or is new.
        let is_exact = self.guide.is_some_and(|it| it.1);
        let if_open = |path: CellPath| match is_exact {
            true => Some(path),
            false => path.if_open(self.layer, self.weights.is_none()),
        };
        if let Some(path) = known.and_then(if_open) {
            return (Progress::Done(Some(path)), looked_up);
        }
        let beacon = self.beacon.map(Bearing::Beacon);
        let task = Task {
            graph: self,
            start,
            goals,
            allowance,
            bearing: beacon.as_ref().or(bearing.as_ref()),
        };
        let cells = self.layer.rows.open.size.element_product() as u32;
        let is_rough = |it: &Weights| it.map.summary().rough > cells / ROUGH_SHARE;
        let (progress, steps) = match paused {
            Some(Paused::Jumps(frontier, unit)) if unit == G::UNIT => {
                jump::search(task, ground, Some(frontier))
            }
            Some(Paused::Flood(flood)) if self.weights.is_some() => {
                flood::search(task, ground, Some(flood))
            }
            _ if self.weights.is_some_and(is_rough) => flood::search(task, ground, None),
            _ => jump::search(task, ground, None),
        };
        (progress, looked_up + steps)
    }

    /// The cost from the nearest of some free cells to each cell, up to `limit` cells. With
    /// `towards`, only the cells on some way there within the limit are reached.
    pub fn field(self, sources: &[IVec2], limit: f64, towards: Option<&Goals>) -> Field {
        match self.weights {
            None => self.field_on(Plain::<1>, sources, limit, towards),
            Some(weights) => self.field_on(
                Priced::new(weights, towards, self.neighbors),
                sources,
                limit,
                towards,
            ),
        }
    }

    fn field_on<G: StepCosts<'a>>(
        self,
        ground: G,
        sources: &[IVec2],
        limit: f64,
        towards: Option<&Goals>,
    ) -> Field {
        let open = &self.layer.rows.open;
        if limit.is_infinite()
            && towards.is_none()
            && self.layer.are_widespread(sources)
            && let Some(field) = sweep::sweep(open, ground, self.neighbors, sources)
        {
            return field;
        }
        let unit = STRAIGHT * G::UNIT;
        // The margin makes up for rounding in the caller's sum of costs.
        let limit = ((limit + (limit * 2e-4).min(0.005)) * unit as f64) as u64;
        let extent = Extent {
            limit,
            towards,
            bearing: None,
            stops: None,
            horizon: u64::MAX,
        };
        flood(open, ground, self.neighbors, sources, extent, |flooded| {
            Field::new(&flooded, unit)
        })
    }
}

/// The cheapest path between two free cells of plain ground, if there is one that turns once at the most.
pub fn beeline(layer: &Layer, from: IVec2, to: IVec2, neighbors: Neighbors) -> Option<CellPath> {
    let bend = match neighbors {
        Neighbors::Four => from.with_x(to.x),
        Neighbors::Eight => hubs::turn(from, to),
    };
    let is_open = |&bend: &IVec2| layer.has_line(from, bend) && layer.has_line(bend, to);
    let bend = [bend, from + to - bend].into_iter().find(is_open)?;
    let cost = in_cells::<Plain<1>>(neighbors.distance(to - from));
    Some(CellPath::through([from, bend, to].into_iter(), cost))
}

/// A search's cost, in cells of plain ground.
fn in_cells<'a, G: StepCosts<'a>>(cost: u64) -> f32 {
    (cost as f64 / (STRAIGHT * G::UNIT) as f64) as f32
}
