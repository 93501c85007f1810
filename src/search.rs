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
use flood::{Extent, flood, step_back};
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

impl<'a> CellGraph<'a> {
    /// Finds the cheapest path from a free cell to any of the goals, and counts the steps of work.
    pub fn search(self, start: IVec2, goals: &Goals) -> (Option<CellPath>, u64) {
        let cells = self.layer.rows.open.size.element_product() as u32;
        let is_guided = goals.are_few() && self.landmarks.is_some_and(Landmarks::are_by_cost);
        match self.weights {
            None => jump::search(self, Plain, start, goals),
            Some(weights) if is_guided || weights.map.summary().rough <= cells / ROUGH_SHARE => {
                jump::search(
                    self,
                    Priced::new(weights, Some(goals), self.neighbors),
                    start,
                    goals,
                )
            }
            Some(weights) => self.search_each_cell(
                Priced::new(weights, Some(goals), self.neighbors),
                start,
                goals,
            ),
        }
    }

    fn search_each_cell<G: StepCosts<'a>>(
        self,
        ground: G,
        start: IVec2,
        goals: &Goals,
    ) -> (Option<CellPath>, u64) {
        let extent = Extent {
            limit: u64::MAX,
            towards: Some(goals),
            stops: true,
        };
        flood(
            &self.layer.rows.open,
            ground,
            self.neighbors,
            &[start],
            extent,
            |flooded| {
                let path = flooded.goal.map(|(goal, cost)| {
                    let back = |&cell: &IVec2| step_back(cell, flooded.arrival(cell));
                    CellPath::through(std::iter::successors(Some(goal), back), in_cells::<G>(cost))
                        .reversed()
                });
                (path, flooded.count() as u64 / 2)
            },
        )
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
            stops: false,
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
