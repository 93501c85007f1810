//! A guide of a few landmarks, which is quick enough to make for the search that wants it.

use bevy::tasks::futures_lite::future::block_on;

use super::corner_graph::Measure;
use super::guide::{Distances, Guidebook};
use super::landmarks::Landmarks;
use super::pace::Pace;
use super::subgoals::Subgoals;
use crate::geometry::bits::Bits;
use crate::map::Layer;

/// On a larger map it would take too long.
const MOST_CELLS: i32 = 1 << 21;
/// With fewer corners than the first a search is quick anyway, and with more than the second the sketch is not.
const CORNERS: (usize, usize) = (4096, 1 << 16);

/// It serves the region that has the most corners. `open` is the layer's cells with only the resting obstacles.
pub fn sketch(open: Bits, layer: &Layer) -> Option<Guidebook> {
    let open = Some(open).filter(|open| open.size.element_product() <= MOST_CELLS)?;
    let corners = block_on(Subgoals::new(open, None, CORNERS.1, &mut Pace::default()));
    let corners = corners.filter(|it| it.count() >= CORNERS.0)?;
    let sample = (0..corners.count())
        .step_by(16)
        .filter(|&it| layer.is_open(corners.cell(it)));
    let mut sample = Vec::from_iter(sample.map(|it| (layer.region(corners.cell(it)), it)));
    sample.sort_unstable();
    let largest = sample
        .chunk_by(|a, b| a.0 == b.0)
        .max_by_key(|it| it.len())?;
    let first = largest
        .iter()
        .map(|it| it.1)
        .min_by_key(|&it| corners.cell(it).element_sum())?;
    let table = Distances::Landmarks(Landmarks::sketch(&corners, first)?);
    Some(Guidebook::new(corners.into(), Measure::Length, table))
}
