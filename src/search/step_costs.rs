//! What steps cost. The searches are compiled once for plain ground and once for terrain.

use bevy::math::{IRect, IVec2};

use super::{DIAGONAL, Goals, Neighbors};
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

    /// The least that it can cost to get from a cell to the goals, if the way is at least this long.
    #[inline(always)]
    fn least(self, _: IVec2, length: u64) -> u64 {
        length * self.cheapest_pair()
    }

    /// The cells that border on other terrain, by row and by column.
    fn rough(self) -> Option<&'a [Bits; 2]>;
}

/// Plain ground, in a unit that is as fine as the caller needs.
#[derive(Clone, Copy)]
pub struct Plain<const UNIT: u64>;

impl<'a, const UNIT: u64> StepCosts<'a> for Plain<UNIT> {
    const UNIT: u64 = UNIT;

    fn weight(self, _: usize) -> u64 {
        1
    }

    fn weights_round(self, _: usize) -> [u64; 3] {
        [1; 3]
    }

    fn pair(self, _: u64, _: u64) -> u64 {
        UNIT
    }

    fn cheapest_pair(self) -> u64 {
        UNIT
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
    shortcut: Option<Shortcut>,
}

/// The ground that is cheaper than plain, as it lies to the goals.
#[derive(Clone, Copy)]
struct Shortcut {
    /// The cells from which a step can touch it. The maximum is included.
    cells: IRect,
    /// The length of the way on from there, and of all the steps that it could make cheaper.
    beyond: u64,
    length: u64,
    neighbors: Neighbors,
}

impl<'a> Priced<'a> {
    pub fn new(weights: &'a Weights, goals: Option<&Goals>, neighbors: Neighbors) -> Self {
        let shortcut = weights.bargains().zip(goals).map(|(bargains, goals)| {
            let cells = IRect::from_corners(
                bargains.bounds.min.as_ivec2() - 1,
                bargains.bounds.max.as_ivec2(),
            );
            Shortcut {
                cells,
                beyond: goals.distance_from(cells),
                length: u64::from(bargains.count) * DIAGONAL,
                neighbors,
            }
        });
        Self {
            shortcut,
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

    #[inline(always)]
    fn least(self, cell: IVec2, length: u64) -> u64 {
        let cheap = self.shortcut.map_or(length, |it| {
            let before = it
                .neighbors
                .distance(cell - cell.clamp(it.cells.min, it.cells.max));
            length.saturating_sub(before + it.beyond).min(it.length)
        });
        cheap * self.cheapest_pair() + (length - cheap) * Self::UNIT
    }

    fn rough(self) -> Option<&'a [Bits; 2]> {
        Some(self.rough)
    }
}
