//! Optimal paths over a layer's cells.

mod corners;
mod frontier;
mod goals;
mod jump;
mod landmarks;

use bevy::prelude::*;

pub use goals::Goals;
pub use jump::search;
pub use landmarks::Landmarks;

/// The cost of a step along an axis, and across a diagonal. Whole numbers make ties exact, and
/// their ratio is within three parts in ten million of the square root of two.
const STRAIGHT: u64 = 985;
const DIAGONAL: u64 = 1393;

/// The cells that an agent can step to from a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Default, PartialEq)]
pub enum Neighbors {
    /// Along the axes only.
    Four,
    /// Along the axes and the diagonals. A diagonal step needs both cells beside it to be free.
    #[default]
    Eight,
}

impl Neighbors {
    /// The cost of covering an offset on open ground.
    #[inline(always)]
    fn distance(self, offset: IVec2) -> u64 {
        let (x, y) = (offset.x.unsigned_abs(), offset.y.unsigned_abs());
        let shorter = match self {
            Self::Four => STRAIGHT,
            Self::Eight => DIAGONAL - STRAIGHT,
        };
        u64::from(x.max(y)) * STRAIGHT + u64::from(x.min(y)) * shorter
    }
}

/// A path from cell to cell, as found by [`NavGrid::find_cell_path`](crate::NavGrid::find_cell_path).
#[derive(Clone, Debug, PartialEq)]
pub struct CellPath {
    corners: Vec<IVec2>,
}

impl CellPath {
    /// The start, each cell at which the path turns, and the goal.
    pub fn corners(&self) -> &[IVec2] {
        &self.corners
    }

    /// The last cell.
    pub fn end(&self) -> IVec2 {
        self.corners[self.corners.len() - 1]
    }

    /// Every cell of the path in order, from the start to the goal.
    pub fn cells(&self) -> impl Iterator<Item = IVec2> {
        let legs = self.corners.windows(2).flat_map(|leg| {
            let offset = leg[1] - leg[0];
            (1..=offset.abs().max_element()).map(move |step| leg[0] + offset.signum() * step)
        });
        self.corners.first().copied().into_iter().chain(legs)
    }

    /// The length in cells: 1 for a straight step and √2 for a diagonal one.
    pub fn length(&self) -> f32 {
        let legs = self.corners.windows(2);
        legs.map(|leg| (leg[1] - leg[0]).as_dvec2().length())
            .sum::<f64>() as f32
    }
}
