//! ALT: lower bounds for A* from landmarks and the triangle inequality.
//!
//! If a landmark is 100 from one cell and 30 from another, the two are at least 70 apart, which
//! says far more than the straight line does where there are walls between. Distances are stored
//! only for the subgoals, which are called corners here. The bound stays true while obstacles are
//! only added and ground only gets dearer.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use bevy::math::{IVec2, Vec4};
use bevy::tasks::futures_lite::future::yield_now;
use petgraph::unionfind::UnionFind;

use super::subgoals::{Neighborhood, Subgoals};
use super::{Goals, StepCosts};
use crate::geometry::bits::Bits;
use crate::map::{PLAIN, TerrainMap};

/// Landmarks in each connected region, in groups of four.
const GROUPS: usize = 4;
/// Distances are cut off where `f32` stops holding every whole number. They remain lower bounds.
const FAR: u32 = 1 << 24;
/// The most that a table may take for each cell of a large grid, and in all on any grid.
const BYTES_A_CELL: usize = 8;
const BYTES_ALWAYS: usize = 16 << 20;
/// The steps of work, each about ten nanoseconds, between two pauses of a build.
const SLICE: u32 = 3000;

/// A corner's distance to each landmark.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Distances([Vec4; GROUPS]);

impl Distances {
    const FAR: Self = Self([Vec4::splat(FAR as f32); GROUPS]);

    #[inline(always)]
    fn zip(self, other: Self, combine: impl Fn(Vec4, Vec4) -> Vec4) -> Self {
        Self(std::array::from_fn(|i| combine(self.0[i], other.0[i])))
    }
}

pub struct Landmarks {
    corners: Subgoals,
    table: Vec<Distances>,
    /// Whether distances are costs, rounded down, and not lengths.
    by_cost: bool,
}

/// The range of the goals' distances to each landmark.
pub struct Bearing<'a> {
    landmarks: &'a Landmarks,
    low: Distances,
    high: Distances,
}

impl Bearing<'_> {
    /// A lower bound on the cost from a cell to the nearest goal, if the cell is a known corner.
    #[inline(always)]
    pub fn distance<'a, G: StepCosts<'a>>(&self, cell: IVec2, ground: G) -> Option<u64> {
        let Landmarks {
            corners,
            table,
            by_cost,
        } = self.landmarks;
        let here = &table[corners.number(corners.index(cell))?];
        let gap = |i: usize| (self.low.0[i] - here.0[i]).max(here.0[i] - self.high.0[i]);
        let widest = (0..GROUPS).map(gap).fold(Vec4::ZERO, Vec4::max);
        let gap = widest.max_element() as i32 as u64;
        Some(if *by_cost {
            gap * G::UNIT
        } else {
            ground.least(cell, gap)
        })
    }
}

/// Pauses a build at counted steps, so that it takes the same frames on every machine.
#[derive(Default)]
pub struct Pace(u32);

impl Pace {
    #[inline(always)]
    pub async fn work(&mut self, steps: u32) {
        self.0 += steps;
        while self.0 >= SLICE {
            self.0 -= SLICE;
            yield_now().await;
        }
    }
}

/// The subgoal graph, as each corner's range in one list of neighbours and costs.
struct SubgoalGraph {
    starts: Vec<usize>,
    edges: Vec<(u32, u32)>,
}

impl Landmarks {
    /// Builds the table for the given free cells, by length or by the listed cost of some terrain. Each
    /// poll does one slice of the work.
    ///
    /// Gives nothing where corners are so dense that the table would pass its allowance.
    pub fn build(
        open: Bits,
        terrain: Option<&TerrainMap>,
    ) -> impl Future<Output = Option<Self>> + use<> {
        let terrain = terrain.map(|map| (map.rough[0].clone(), map.weights.clone()));
        Self::measure(open, terrain.unzip())
    }

    async fn measure(
        open: Bits,
        (rough, weights): (Option<Bits>, Option<Arc<Vec<u32>>>),
    ) -> Option<Self> {
        let pace = &mut Pace::default();
        let allowance = (open.size.element_product() as usize * BYTES_A_CELL).max(BYTES_ALWAYS);
        let (corners, cells) =
            Subgoals::new(open, rough, allowance / size_of::<Distances>(), pace).await?;
        if cells.is_empty() {
            return None;
        }

        let mut graph = SubgoalGraph {
            starts: vec![0],
            edges: Vec::new(),
        };
        let mut seen = Neighborhood::new();
        let mut regions = UnionFind::<u32>::new(cells.len());
        for (number, &cell) in cells.iter().enumerate() {
            let here = corners.index(cell);
            let work = corners.neighbors(cell, &mut seen);
            for &(there, length) in &seen {
                let pair =
                    |weights: &Arc<Vec<u32>>| u64::from(weights[here]) + u64::from(weights[there]);
                let cost = weights.as_ref().map_or(length, |weights| {
                    length * pair(weights) / (2 * u64::from(PLAIN))
                });
                if let Some(other) = corners.number(there) {
                    graph
                        .edges
                        .push((other as u32, cost.min(FAR.into()) as u32));
                    regions.union(number as u32, other as u32);
                }
            }
            graph.starts.push(graph.edges.len());
            pace.work(work * 2).await;
        }
        let mut roots = Vec::with_capacity(cells.len());
        for number in 0..cells.len() as u32 {
            roots.push(regions.find_mut(number));
            pace.work(1).await;
        }
        let regions = roots;

        // Farthest-point selection: each landmark is the corner of its region that is furthest from those before it.
        let mut table = Vec::with_capacity(cells.len());
        for _ in &cells {
            table.push(Distances::FAR);
            pace.work(4).await;
        }
        let mut remoteness = graph.distances(&regions, &vec![0; cells.len()], pace).await;
        for landmark in 0..GROUPS * 4 {
            let distances = graph.distances(&regions, &remoteness, pace).await;
            for (corner, &distance) in distances.iter().enumerate() {
                table[corner].0[landmark / 4][landmark % 4] = distance as f32;
                if landmark == 0 || distance < remoteness[corner] {
                    remoteness[corner] = distance;
                }
                pace.work(1).await;
            }
        }
        pace.work(graph.edges.len() as u32 / 16).await;
        let by_cost = weights.is_some();
        Some(Self {
            corners,
            table,
            by_cost,
        })
    }

    pub fn are_by_cost(&self) -> bool {
        self.by_cost
    }

    /// Measures the goals against the landmarks, unless there are too many for that to pay.
    pub fn bearing<'a, G: StepCosts<'a>>(&self, goals: &Goals, ground: G) -> Option<Bearing<'_>> {
        if !goals.are_few() {
            return None;
        }
        let (mut low, mut high) = (Distances::FAR, Distances([Vec4::ZERO; GROUPS]));
        for &goal in goals.cells() {
            let here = self.corners.index(goal);
            // Listing the corners first lets their rows be fetched from memory side by side.
            let mut seen = Neighborhood::new();
            match self.corners.number(here) {
                Some(_) => seen.push((here, 0)),
                None => _ = self.corners.neighbors(goal, &mut seen),
            }
            // All that is in plain sight of a cell that is no corner has the same ground.
            let weight = ground.weight(here);
            let rate = if self.by_cost {
                ground.pair(weight, weight)
            } else {
                G::UNIT
            };
            let mut distances = Distances::FAR;
            for &(there, length) in &seen {
                let cost = (length * rate / G::UNIT).min(FAR.into()) as u32 as f32;
                let corner = self.corners.number(there)?;
                distances = distances.zip(self.table[corner], |a, b| a.min(b + cost));
            }
            // Costs are rounded down, so a way through the goal might have come out one less.
            let rounding = f32::from(self.by_cost);
            low = low.zip(distances, |a, b| a.min(b - rounding));
            high = high.zip(distances, |a, b| a.max(b + rounding));
        }
        Some(Bearing {
            landmarks: self,
            low,
            high,
        })
    }
}

impl SubgoalGraph {
    /// Every corner's distance from the corner of its region that has the highest score.
    async fn distances(&self, regions: &[u32], scores: &[u32], pace: &mut Pace) -> Vec<u32> {
        let mut best = regions.to_vec();
        for (corner, &region) in regions.iter().enumerate() {
            if scores[corner] > scores[best[region as usize] as usize] {
                best[region as usize] = corner as u32;
            }
            pace.work(1).await;
        }
        let mut distances = vec![FAR; regions.len()];
        let mut heap = BinaryHeap::new();
        for root in (0..regions.len()).filter(|&corner| regions[corner] as usize == corner) {
            distances[best[root] as usize] = 0;
            heap.push(Reverse(u64::from(best[root])));
            while let Some(Reverse(key)) = heap.pop() {
                let (distance, corner) = ((key >> 32) as u32, key as u32 as usize);
                if distance > distances[corner] {
                    continue;
                }
                let edges = &self.edges[self.starts[corner]..self.starts[corner + 1]];
                for &(other, cost) in edges {
                    if distance + cost < distances[other as usize] {
                        distances[other as usize] = distance + cost;
                        heap.push(Reverse(u64::from(distance + cost) << 32 | u64::from(other)));
                    }
                }
                pace.work(8 + edges.len() as u32 / 4).await;
            }
        }
        distances
    }
}
