//! Optimal paths over a layer's cells.

mod cell_path;
mod field;
mod flood;
mod frontier;
mod goals;
mod jump;
mod landmarks;
mod step_costs;
mod subgoals;
mod tables;

use bevy::math::IVec2;

pub use cell_path::CellPath;
pub use field::Field;
pub use goals::Goals;
pub use landmarks::Landmarks;
pub use tables::Atlas;

use crate::map::{Layer, Neighbors, Weights};
use flood::{Extent, flood};
use step_costs::{Plain, Priced, StepCosts};

/// Jump points stop paying once more than one cell in this many borders on other terrain, unless
/// landmarks that know the costs steer them.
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
    pub landmarks: Option<&'a Landmarks>,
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
}

pub enum Progress {
    Done(Option<CellPath>),
    Paused(Paused),
}

/// A search that has run out of steps.
pub enum Paused {
    /// With the unit that its costs are in.
    Jumps(Box<frontier::Frontier>, u64),
    Flood(Box<flood::Scratch>),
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
        let cells = self.layer.rows.open.size.element_product() as u32;
        let is_guided = goals.are_few() && self.landmarks.is_some_and(Landmarks::are_by_cost);
        let priced = self.weights.map(|it| {
            (
                Priced::new(it, Some(goals), self.neighbors),
                it.map.summary().rough,
            )
        });
        let task = Task {
            graph: self,
            start,
            goals,
            allowance,
        };
        match (priced, paused) {
            (None, Some(Paused::Jumps(frontier, Plain::UNIT))) => {
                jump::search(task, Plain, Some(frontier))
            }
            (None, _) => jump::search(task, Plain, None),
            (Some((ground, _)), Some(Paused::Jumps(frontier, Priced::UNIT))) => {
                jump::search(task, ground, Some(frontier))
            }
            (Some((ground, _)), Some(Paused::Flood(flood))) => {
                flood::search(task, ground, Some(flood))
            }
            (Some((ground, rough)), _) if is_guided || rough <= cells / ROUGH_SHARE => {
                jump::search(task, ground, None)
            }
            (Some((ground, _)), _) => flood::search(task, ground, None),
        }
    }

    /// The cost from the nearest of some free cells to each cell, up to `limit` cells. With
    /// `towards`, only the cells on some way there within the limit are reached.
    pub fn field(self, sources: &[IVec2], limit: f64, towards: Option<&Goals>) -> Field {
        match self.weights {
            None => self.field_on(Plain, sources, limit, towards),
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
        let unit = STRAIGHT * G::UNIT;
        // The margin makes up for rounding in the caller's sum of costs.
        let limit = ((limit + (limit * 2e-4).min(0.005)) * unit as f64) as u64;
        let extent = Extent {
            limit,
            towards,
            stops: None,
        };
        flood(
            &self.layer.rows.open,
            ground,
            self.neighbors,
            sources,
            extent,
            |flooded| Field::new(&flooded, unit),
        )
    }
}

/// A search's cost, in cells of plain ground.
fn in_cells<'a, G: StepCosts<'a>>(cost: u64) -> f32 {
    (cost as f64 / (STRAIGHT * G::UNIT) as f64) as f32
}
