//! ALT: lower bounds for A* from landmarks and the triangle inequality.
//!
//! If a landmark is 100 from one cell and 30 from another, the two are at least 70 apart, which
//! says far more than the straight line does where there are walls between.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use bevy::math::Vec4;
use petgraph::unionfind::UnionFind;

use super::corner_graph::{CornerGraph, FAR, Measure};

use super::pace::{Pace, SLICE};
use super::subgoals::Subgoals;
use super::sweep::sweep;
use super::{Neighbors, Plain, STRAIGHT};

/// Landmarks in each connected region.
const COUNT: usize = 16;
const SKETCHED: usize = 4;

/// With up to this many corners, plain ground gets wide rows.
const MOST_WIDE: usize = 1 << 17;
/// `f32` holds every whole number up to this.
const EXACT: u32 = 1 << 24;

/// A corner's distance to each landmark, in marks and rounded down. The greatest stands for any more.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Row<T>([T; COUNT]);

enum MarkRows {
    Narrow(Vec<Row<u16>>),
    /// A mark is 1. On plain ground many ways tie, and only exact bounds let a search pass them over.
    Wide(Vec<Row<f32>>),
}

impl MarkRows {
    #[inline(always)]
    fn get(&self, corner: usize) -> [Vec4; COUNT / 4] {
        let mut lanes = [0.; COUNT];
        match self {
            Self::Narrow(rows) => (lanes.iter_mut().zip(rows[corner].0))
                .for_each(|(lane, marks)| *lane = marks.into()),
            Self::Wide(rows) => lanes = rows[corner].0,
        }
        std::array::from_fn(|group| Vec4::from_slice(&lanes[4 * group..]))
    }

    fn greatest(&self) -> u32 {
        match self {
            Self::Narrow(_) => u16::MAX.into(),
            Self::Wide(_) => EXACT,
        }
    }

    fn set(&mut self, corner: usize, lane: usize, marks: u32) {
        let marks = marks.min(self.greatest());
        match self {
            Self::Narrow(rows) => rows[corner].0[lane] = marks as u16,
            Self::Wide(rows) => rows[corner].0[lane] = marks as f32,
        }
    }
}

pub struct Landmarks {
    rows: MarkRows,
    /// The cost of one mark.
    mark: u32,
}

/// The range of some cells' distances to each landmark.
pub struct LandmarkRange {
    low: [Vec4; COUNT / 4],
    high: [Vec4; COUNT / 4],
}

pub struct LandmarkBearing<'a> {
    landmarks: &'a Landmarks,
    /// That of the goals.
    pub range: LandmarkRange,
}

impl LandmarkBearing<'_> {
    /// Takes in a goal, given the corners that it reaches directly and the cost to each.
    pub fn add_goal(&mut self, entrances: impl Iterator<Item = (usize, u32)>) {
        let Landmarks { rows, mark } = self.landmarks;
        let mut own = [Vec4::splat(rows.greatest() as f32); COUNT / 4];
        for (corner, cost) in entrances {
            let (row, marks) = (rows.get(corner), (cost / mark) as f32);
            own = std::array::from_fn(|i| own[i].min(row[i] + marks));
        }
        // The corners' distances, the way to them and a rough cost have each been rounded down.
        let (below, above) = if matches!(rows, MarkRows::Wide(_)) {
            (0., 0.)
        } else {
            (2., 3.)
        };
        let LandmarkRange { low, high } = &mut self.range;
        *low = std::array::from_fn(|i| low[i].min(own[i] - below));
        *high = std::array::from_fn(|i| high[i].max(own[i] + above));
    }

    #[inline(always)]
    pub fn distance(&self, corner: usize) -> u32 {
        let here = self.landmarks.rows.get(corner);
        self.distance_to(&LandmarkRange {
            low: here,
            high: here,
        })
    }

    #[inline(always)]
    pub fn distance_to(&self, other: &LandmarkRange) -> u32 {
        let (own, mut widest) = (&self.range, Vec4::ZERO);
        for group in 0..COUNT / 4 {
            widest = widest
                .max(own.low[group] - other.high[group])
                .max(other.low[group] - own.high[group]);
        }
        widest.max_element() as i32 as u32 * self.landmarks.mark
    }
}

impl Landmarks {
    pub const BYTES_A_CORNER: usize = size_of::<Row<u16>>();

    /// Gives up if the graph has more than so many edges.
    pub async fn build(graph: &mut CornerGraph, edges: usize, pace: &mut Pace) -> Option<Self> {
        let count = graph.corners.count();
        let mut sets = UnionFind::<u32>::with_capacity(count);
        for _ in 0..count {
            sets.new_set();
            pace.work(1).await;
        }
        for number in 0..count {
            for &(other, _) in graph.edges(number) {
                sets.union(number as u32, other);
            }
            if graph.edges_found() > edges {
                return None;
            }
            pace.work(4 + std::mem::take(&mut graph.owed)).await;
        }
        let is_wide = graph.measure == Measure::Length && count <= MOST_WIDE;
        let mut rows = match is_wide {
            true => MarkRows::Wide(pace.filled(Row([0.; COUNT]), count).await),
            false => MarkRows::Narrow(pace.filled(Row([0; COUNT]), count).await),
        };
        let mut regions = Vec::with_capacity(count);
        for number in 0..count as u32 {
            regions.push(sets.find_mut(number));
            pace.work(1).await;
        }

        // Farthest-point selection: each landmark is the corner of its region that is furthest from those before it.
        let mut best = pace.filled(0, count).await;
        let (mut distances, mut remoteness) =
            (pace.filled(0, count).await, pace.filled(0, count).await);
        let first = furthest(&regions, &distances, &mut best, pace).await;
        measure(graph, &first, &mut remoteness, pace).await;
        let mut mark = 1;
        for landmark in 0..COUNT {
            let sources = furthest(&regions, &remoteness, &mut best, pace).await;
            measure(graph, &sources, &mut distances, pace).await;
            if landmark == 0 && !is_wide {
                mark = mark_for(&distances);
            }
            for first in (0..count).step_by(SLICE as usize) {
                let part = first..count.min(first + SLICE as usize);
                fill(
                    &mut rows,
                    &mut remoteness,
                    &distances,
                    part.clone(),
                    landmark,
                    mark,
                );
                pace.work(part.len() as u32).await;
            }
        }
        Some(Self { rows, mark })
    }

    /// Only a few, for the region of one corner of plain ground, and all at once. That needs no edges.
    pub fn sketch(corners: &Subgoals, mut landmark: usize) -> Option<Self> {
        let (count, mut mark) = (corners.count(), 1);
        let (mut rows, mut remoteness) = (
            MarkRows::Narrow(vec![Row([0; COUNT]); count]),
            vec![u32::MAX; count],
        );
        for lane in 0..SKETCHED {
            let field = sweep(
                corners.open(),
                Plain::<1>,
                Neighbors::Eight,
                &[corners.cell(landmark)],
            )?;
            let distance = |corner: usize| {
                field
                    .cost(corners.cell(corner))
                    .map_or(0, |it| (it * STRAIGHT as f32) as u32)
            };
            let distances = Vec::from_iter((0..count).map(distance));
            if lane == 0 {
                mark = mark_for(&distances) * 2;
            }
            fill(&mut rows, &mut remoteness, &distances, 0..count, lane, mark);
            landmark = (0..count).max_by_key(|&corner| remoteness[corner])?;
        }
        Some(Self { rows, mark })
    }

    pub fn bearing(&self) -> LandmarkBearing<'_> {
        LandmarkBearing {
            landmarks: self,
            range: LandmarkRange {
                low: [Vec4::INFINITY; COUNT / 4],
                high: [Vec4::ZERO; COUNT / 4],
            },
        }
    }
}

/// A mark in which some distances, and others like them, can be counted.
fn mark_for(distances: &[u32]) -> u32 {
    1 + distances.iter().fold(0, |a, &b| b.max(a)) / 60_000
}

/// Puts the distances from one more landmark in the rows of some corners, and in their distances to the nearest.
fn fill(
    rows: &mut MarkRows,
    remoteness: &mut [u32],
    distances: &[u32],
    corners: Range<usize>,
    lane: usize,
    mark: u32,
) {
    for corner in corners {
        let (distance, nearest) = (distances[corner], &mut remoteness[corner]);
        rows.set(corner, lane, distance / mark);
        *nearest = if lane == 0 {
            distance
        } else {
            distance.min(*nearest)
        };
    }
}

/// The corner of each region that has the highest score. `best` has a 0 for each corner, and is left so.
async fn furthest(
    regions: &[u32],
    scores: &[u32],
    best: &mut [u32],
    pace: &mut Pace,
) -> Vec<usize> {
    let mut roots = Vec::new();
    for (corner, &region) in regions.iter().enumerate() {
        // Numbers count from 1 here.
        let best = &mut best[region as usize];
        if *best == 0 {
            roots.push(region as usize);
        }
        if *best == 0 || scores[corner] > scores[*best as usize - 1] {
            *best = corner as u32 + 1;
        }
        pace.work(1).await;
    }
    roots
        .into_iter()
        .map(|root| std::mem::take(&mut best[root]) as usize - 1)
        .collect()
}

/// Finds every corner's distance from the landmark of its region.
async fn measure(
    graph: &mut CornerGraph,
    landmarks: &[usize],
    distances: &mut [u32],
    pace: &mut Pace,
) {
    for part in distances.chunks_mut(8 * SLICE as usize) {
        part.fill(FAR);
        pace.work(part.len() as u32 / 8).await;
    }
    let mut heap = BinaryHeap::new();
    for &landmark in landmarks {
        distances[landmark] = 0;
        heap.push(Reverse(landmark as u64));
        while let Some(Reverse(key)) = heap.pop() {
            let (distance, corner) = ((key >> 32) as u32, key as u32 as usize);
            if distance > distances[corner] {
                continue;
            }
            let edges = graph.edges(corner);
            for &(other, cost) in edges {
                if distance + cost < distances[other as usize] {
                    distances[other as usize] = distance + cost;
                    heap.push(Reverse(u64::from(distance + cost) << 32 | u64::from(other)));
                }
            }
            let steps = 10 + edges.len() as u32 / 4;
            pace.work(steps).await;
        }
    }
}
