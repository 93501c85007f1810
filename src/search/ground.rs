//! What steps cost. The searches are compiled once for plain ground and once for terrain.

use crate::bits::Bits;
use crate::terrain::{PLAIN, Weights};

pub trait Ground: Copy {
    /// What [`pair`](Self::pair) gives for two cells of plain ground.
    const UNIT: u64;

    /// The weight of the cell at a position in the layer's rows.
    fn weight(self, index: usize) -> u64;

    /// What the length of a step between cells of these weights is multiplied by.
    fn pair(self, a: u64, b: u64) -> u64;

    /// The least that [`pair`](Self::pair) can be.
    fn cheapest_pair(self) -> u64;

    /// The cells that border on other terrain, by row and by column.
    fn rough(&self) -> Option<&[Bits; 2]>;
}

#[derive(Clone, Copy)]
pub struct Plain;

impl Ground for Plain {
    const UNIT: u64 = 1;

    fn weight(self, _: usize) -> u64 {
        1
    }

    fn pair(self, _: u64, _: u64) -> u64 {
        1
    }

    fn cheapest_pair(self) -> u64 {
        1
    }

    fn rough(&self) -> Option<&[Bits; 2]> {
        None
    }
}

impl Ground for &Weights<'_> {
    const UNIT: u64 = 2 * PLAIN as u64;

    #[inline(always)]
    fn weight(self, index: usize) -> u64 {
        self.at(index)
    }

    fn pair(self, a: u64, b: u64) -> u64 {
        a + b
    }

    fn cheapest_pair(self) -> u64 {
        2 * u64::from(self.cheapest)
    }

    fn rough(&self) -> Option<&[Bits; 2]> {
        Some(&self.map.rough)
    }
}
