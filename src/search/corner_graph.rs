//! The edges between subgoals and what they cost. They are kept only while tables are built or repaired.

use std::sync::Arc;

use bevy::math::IVec2;

use super::pace::Pace;
use super::subgoals::{Neighborhood, Subgoals};
use crate::map::{PLAIN, PriceList};

/// No cost in a table is greater, so that a few can be added up.
pub const FAR: u32 = 1 << 30;
/// The finest part of a plain weight that tables count in.
const FINEST: u64 = PLAIN as u64 / 100;

/// What the costs in a table mean.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Length,
    /// Each is this many of a search's, with nothing over.
    Cost(u64),
    /// The same, rounded down.
    RoughCost(u64),
}

impl Measure {
    /// The coarsest in which the steps between some corners are whole numbers, if that is coarse enough.
    pub async fn of(corners: &Subgoals, prices: Option<&PriceList>, pace: &mut Pace) -> Self {
        let Some(prices) = prices else {
            return Self::Length;
        };
        let mut unit = u64::from(PLAIN);
        for number in 0..corners.count() {
            unit = num_integer::gcd(
                unit,
                prices.with(|it| it.at(corners.index(corners.cell(number)))),
            );
            if unit < FINEST {
                return Self::RoughCost(PLAIN.into());
            }
            pace.work(2).await;
        }
        Self::Cost(unit)
    }

    /// The cost of a length, given what a search multiplies it by.
    #[inline(always)]
    pub fn cost(self, length: u64, rate: impl FnOnce() -> u64) -> u32 {
        let cost = match self {
            Self::Length => length,
            Self::Cost(unit) | Self::RoughCost(unit) => length * rate() / unit,
        };
        cost.min(FAR.into()) as u32
    }
}

/// A neighbour, and the cost of the way there.
pub type Edge = (u32, u32);

pub struct CornerGraph {
    pub corners: Arc<Subgoals>,
    pub measure: Measure,
    pub prices: Option<PriceList>,
    /// Where each corner's edges are, once they have been asked for.
    spans: Vec<[u32; 2]>,
    edges: Vec<Edge>,
    /// The steps that finding edges has taken, until they are counted.
    pub owed: u32,
}

impl CornerGraph {
    pub async fn new(
        corners: Subgoals,
        measure: Measure,
        prices: Option<PriceList>,
        pace: &mut Pace,
    ) -> Self {
        // Growing would copy them all in one slice.
        let mut edges = Vec::with_capacity(1 + 10 * corners.count());
        edges.push((0, 0));
        Self {
            spans: pace.filled([0; 2], corners.count()).await,
            edges,
            owed: 0,
            corners: Arc::new(corners),
            measure,
            prices,
        }
    }

    /// Whether steps from a cell cost whole numbers.
    pub fn can_price(&self, cell: IVec2) -> bool {
        match (self.measure, &self.prices) {
            (Measure::Cost(unit), Some(prices)) => prices
                .with(|it| it.at(self.corners.index(cell)))
                .is_multiple_of(unit),
            _ => true,
        }
    }

    #[inline(always)]
    pub fn edges(&mut self, number: usize) -> &[Edge] {
        if self.spans[number][0] == 0 {
            self.find_edges(number);
        }
        let [start, end] = self.spans[number];
        &self.edges[start as usize..end as usize]
    }

    pub fn edges_found(&self) -> usize {
        self.edges.len()
    }

    /// Gives back the memory of the edges, which must not be asked for again.
    pub async fn forget_edges(&mut self, pace: &mut Pace) {
        pace.discard(std::mem::take(&mut self.spans)).await;
        pace.discard(std::mem::take(&mut self.edges)).await;
    }

    #[cold]
    fn find_edges(&mut self, number: usize) {
        let (corners, mut seen) = (&self.corners, Neighborhood::new());
        let (cell, start) = (corners.cell(number), self.edges.len() as u32);
        self.owed += 2 * corners.neighbors(cell, &mut seen) + 2 * seen.len() as u32;
        let mut add = |weight: &dyn Fn(usize) -> u64| {
            let own = weight(corners.index(cell));
            self.edges
                .extend(seen.iter().filter_map(|&(there, length)| {
                    Some((
                        corners.number(there)? as u32,
                        self.measure.cost(length, || own + weight(there)),
                    ))
                }));
        };
        match &self.prices {
            Some(prices) => prices.with(|cells| add(&|index| cells.at(index))),
            None => add(&|_| 0),
        }
        self.spans[number] = [start, self.edges.len() as u32];
    }
}
