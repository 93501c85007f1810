//! The free cells as spans of a row, which of those overlap, and what their cells cost.

use std::ops::Range;

use bevy::math::IVec2;

use super::{Figure, STEP_BITS};
use crate::geometry::bits::{Bits, ones};
use crate::search::field::Span;
use crate::search::{DIAGONAL, STRAIGHT, StepCosts};

/// The greatest weight, in the least that is common to all, at which a step still fits above `UNREACHED`.
const HEAVIEST: u64 = 4096;

/// The spans that one overlaps in the rows below and above.
#[derive(Clone, Default)]
pub struct Overlaps(pub [Range<u32>; 2]);

/// The spans of free cells, where each row's start, and the count of their cells.
pub fn spans_of(open: &Bits) -> (Vec<Span>, Vec<u32>, usize) {
    let (mut spans, mut rows, mut edges, mut offset) = (Vec::new(), vec![0], Vec::new(), 0);
    for y in 0..open.size.y {
        for column in 0..open.stride as i32 {
            let (word, index) = (open.word(column, y), open.word_index(column, y));
            let changes = word ^ (word << 1 | open.words[index - 1] >> 63);
            ones(changes).for_each(|x| edges.push(column * 64 + x as i32));
        }
        for &[first, end] in edges.as_chunks().0 {
            spans.push(Span { first, end, offset });
            offset += (end - first) as u32;
        }
        edges.clear();
        rows.push(spans.len() as u32);
    }
    (spans, rows, offset as usize)
}

pub fn overlaps_of(spans: &[Span], rows: &[u32]) -> Vec<Overlaps> {
    let mut overlaps = vec![Overlaps::default(); spans.len()];
    for bounds in rows.windows(3) {
        let (mut below, mut above) = (bounds[0], bounds[1]);
        while below < bounds[1] && above < bounds[2] {
            let (low, high) = (spans[below as usize], spans[above as usize]);
            if low.first < high.end && high.first < low.end {
                for (own, side, other) in [(below, 1, above), (above, 0, below)] {
                    let range = &mut overlaps[own as usize].0[side];
                    *range = if range.end == 0 { other } else { range.start }..other + 1;
                }
            }
            below += u32::from(low.end <= high.end);
            above += u32::from(high.end <= low.end);
        }
    }
    overlaps
}

/// The greatest weight that all are multiples of, and what half of each kind of step adds at each cell, in that.
pub fn halves_of<'a>(
    open: &Bits,
    ground: impl StepCosts<'a>,
    spans: &[Span],
    rows: &[u32],
    cells: usize,
) -> Option<(u64, [Vec<Figure>; 2])> {
    let mut weights = Vec::with_capacity(cells);
    for (y, bounds) in rows.windows(2).enumerate() {
        for span in &spans[bounds[0] as usize..bounds[1] as usize] {
            let first = open.index(IVec2::new(span.first, y as i32));
            weights.extend(
                (first..first + (span.end - span.first) as usize)
                    .map(|it| ground.weight(it) as u32),
            );
        }
    }
    let (mut unit, mut heaviest, mut stretches) = (0, 0, Vec::new());
    for stretch in weights.chunk_by(|a, b| a == b) {
        (unit, heaviest) = (num_integer::gcd(unit, stretch[0]), stretch[0].max(heaviest));
        if u64::from(heaviest) > HEAVIEST * u64::from(unit) {
            return None;
        }
        stretches.push((stretch[0], stretch.len()));
    }
    let halves = [STRAIGHT, DIAGONAL].map(|length| {
        let mut halves = Vec::with_capacity(cells);
        for &(weight, count) in &stretches {
            halves.resize(
                halves.len() + count,
                ((weight / unit * length as u32) << STEP_BITS) as Figure,
            );
        }
        halves
    });
    Some((unit.max(1).into(), halves))
}
