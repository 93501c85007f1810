//! What steps cost. The searches are compiled once for plain ground and once for terrain.

use crate::geometry::bits::Bits;
use crate::map::{CellWeights, PLAIN, Weights};

pub trait StepCosts<'a>: Copy {
    /// What [`pair`](Self::pair) gives for two cells of plain ground.
    const UNIT: u64;

    /// The weight of the cell at a position in the layer's rows.
    fn weight(self, index: usize) -> u64;

    /// The weights of the cell at a position and of those to its left and right.
    fn weights_round(self, index: usize) -> [u64; 3];

    /// What the length of a step between cells of these weights is multiplied by.
    fn pair(self, a: u64, b: u64) -> u64;

    /// The least that [`pair`](Self::pair) can be.
    fn cheapest_pair(self) -> u64;

    /// The cells that border on other terrain, by row and by column.
    fn rough(self) -> Option<&'a [Bits; 2]>;
}

#[derive(Clone, Copy)]
pub struct Plain;

impl<'a> StepCosts<'a> for Plain {
    const UNIT: u64 = 1;

    fn weight(self, _: usize) -> u64 {
        1
    }

    fn weights_round(self, _: usize) -> [u64; 3] {
        [1; 3]
    }

    fn pair(self, _: u64, _: u64) -> u64 {
        1
    }

    fn cheapest_pair(self) -> u64 {
        1
    }

    fn rough(self) -> Option<&'a [Bits; 2]> {
        None
    }
}

/// The terrain as one agent finds it, with nothing left to look up behind a pointer.
#[derive(Clone, Copy)]
pub struct Priced<'a> {
    cells: CellWeights<'a>,
    rough: &'a [Bits; 2],
    cheapest: u32,
}

impl<'a> From<&'a Weights<'a>> for Priced<'a> {
    fn from(weights: &'a Weights) -> Self {
        Self {
            cells: weights.cells(),
            rough: &weights.map.rough,
            cheapest: weights.cheapest,
        }
    }
}

impl<'a> StepCosts<'a> for Priced<'a> {
    const UNIT: u64 = 2 * PLAIN as u64;

    #[inline(always)]
    fn weight(self, index: usize) -> u64 {
        self.cells.at(index)
    }

    #[inline(always)]
    fn weights_round(self, index: usize) -> [u64; 3] {
        self.cells.round(index)
    }

    fn pair(self, a: u64, b: u64) -> u64 {
        a + b
    }

    fn cheapest_pair(self) -> u64 {
        2 * u64::from(self.cheapest)
    }

    fn rough(self) -> Option<&'a [Bits; 2]> {
        Some(self.rough)
    }
}
