//! The long jobs that make a guide and mend it.

use std::sync::Arc;

use bevy::math::IVec2;

use crate::geometry::bits::{Bits, ones};
use crate::map::PriceList;
use crate::search::corner_graph::{CornerGraph, Edge, Measure};
use crate::search::guide::{Distances, Guidebook};
use crate::search::hubs::Hubs;
use crate::search::landmarks::Landmarks;
use crate::search::pace::{BYTES_A_STEP, Pace, SLICE};
use crate::search::subgoals::Subgoals;

/// With more freed cells than this, building afresh is quicker than repair.
const MOST_FREED: usize = 4096;
/// The most that a table may take for each cell, on plain ground and with terrain, and the range that that is held to.
const BYTES_A_CELL: [usize; 2] = [12, 48];
const BYTES: (usize, usize) = (16 << 20, 64 << 20);
/// With longer labels than this on average, on plain ground and with terrain, landmarks are about as fast.
const LONGEST_LABELS: [usize; 2] = [60, 120];

/// The resting map as one kind of agent finds it.
pub struct RestingMap {
    pub open: Bits,
    pub prices: Option<PriceList>,
}

impl RestingMap {
    /// The slices that copying it counts for.
    pub fn slices(&self) -> u64 {
        let copies = 1 + usize::from(self.prices.is_some());
        (copies * size_of_val(&self.open.words[..]) / BYTES_A_STEP) as u64 / u64::from(SLICE)
    }
}

fn allowance(open: &Bits, has_terrain: bool) -> usize {
    let cells = open.size.element_product() as usize;
    (cells * BYTES_A_CELL[usize::from(has_terrain)]).clamp(BYTES.0, BYTES.1)
}

pub async fn landmarks(
    RestingMap { open, prices }: RestingMap,
) -> Option<(CornerGraph, Landmarks)> {
    let pace = &mut Pace::default();
    let bytes = allowance(&open, prices.is_some());
    let most = bytes / Landmarks::BYTES_A_CORNER;
    let corners = Subgoals::new(open, prices.as_ref().map(|it| &it.rough), most, pace).await?;
    let measure = Measure::of(&corners, prices.as_ref(), pace).await;
    let mut graph = CornerGraph::new(corners, measure, prices, pace).await;
    let landmarks = Landmarks::build(&mut graph, 2 * bytes / size_of::<Edge>(), pace).await;
    if landmarks.is_none() || graph.corners.count() > Hubs::MOST_CORNERS {
        graph.forget_edges(pace).await;
    }
    Some((graph, landmarks?))
}

pub async fn hubs(mut graph: CornerGraph) -> Option<Guidebook> {
    let bytes = allowance(graph.corners.open(), graph.prices.is_some());
    let posts = (graph.corners.count() + 256) * LONGEST_LABELS[usize::from(graph.prices.is_some())];
    let hubs = Hubs::build(&mut graph, posts, bytes, &mut Pace::default()).await?;
    Some(Guidebook::of_hubs(graph, hubs))
}

pub async fn repaired(
    guide: Guidebook,
    RestingMap { open, prices }: RestingMap,
) -> Option<Guidebook> {
    let (pace, mut freed) = (&mut Pace::default(), Vec::<IVec2>::new());
    for y in 0..open.size.y {
        for column in 0..open.blocks().x {
            let new = open.word(column, y) & !guide.corners.open().word(column, y);
            freed.extend(ones(new).map(|x| IVec2::new(column * 64 + x as i32, y)));
        }
        if freed.len() > MOST_FREED {
            return None;
        }
        pace.work(1 + open.stride as u32 / 8).await;
    }
    if freed.is_empty() {
        return Some(guide);
    }
    let Distances::Hubs(mut hubs) = guide.table else {
        return None;
    };
    let mut corners = Arc::unwrap_or_clone(guide.corners);
    let touched = corners.free(&freed, prices.as_ref().map(|it| &it.rough));
    let mut graph = CornerGraph::new(corners, guide.measure, prices, pace).await;
    if !touched.iter().all(|&cell| graph.can_price(cell)) {
        return None;
    }
    hubs.repair(&mut graph, &touched, pace).await?;
    Some(Guidebook::of_hubs(graph, hubs))
}
