//! A field over the whole map, worked out a span of free cells at a time.
//!
//! A step between rows stays where two spans overlap, so a span passes its costs on to the next in one loop with
//! no branches. The cheapest spans go first, and one that is reached more cheaply goes again.

mod spans;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;
use std::ops::Range;

use bevy::math::{IRect, IVec2};

use super::field::{Field, Span};
use super::{DIAGONAL, Neighbors, STRAIGHT, StepCosts};
use crate::geometry::bits::Bits;
use spans::{Overlaps, halves_of, overlaps_of, spans_of};

/// A figure is a cost, above the number of the step that led to it.
type Figure = i32;
const STEP_BITS: u32 = 3;
const STEP_MASK: Figure = (1 << STEP_BITS) - 1;
const UNREACHED: Figure = 0x7000_0000;
/// Spans whose costs are within this many plain cells go in any order.
const BAND: u64 = 16;
/// With terrain, changes are tracked by pieces of this many cells, as steps along a span are slow to take.
const PIECE: usize = 16;
/// It gives up when it has been over the cells so many times, as it may on very uneven ground.
const MOST_PASSES: usize = 24;

/// A span's place in the queue.
#[derive(Clone, Copy)]
struct Turn {
    band: u32,
    /// The span that all of its news came from, which need not be told it.
    from: u32,
    /// The first of its cells that have got cheaper, and the end of them.
    news: (i32, i32),
}

const IDLE: u32 = u32::MAX;

struct Sweep<const PRICED: bool, const DIAGONALS: bool> {
    spans: Vec<Span>,
    overlaps: Vec<Overlaps>,
    figures: Vec<Figure>,
    /// What half of a straight step and of a diagonal one adds at each cell. Empty on plain ground.
    halves: [Vec<Figure>; 2],
    turns: Vec<Turn>,
    heap: BinaryHeap<Reverse<u64>>,
    /// The spans that are in the band that has been got to.
    ready: Vec<u32>,
    band: u32,
    shift: u32,
}

/// Where two spans overlap.
struct Doorway<'a, const PRICED: bool, const DIAGONALS: bool> {
    given: &'a [Figure],
    /// For straight steps and diagonal ones, on the side that they leave and on the side that they reach.
    halves: [[&'a [Figure]; 2]; 2],
    steps: [Figure; 3],
}

impl<'a, const PRICED: bool, const DIAGONALS: bool> Doorway<'a, PRICED, DIAGONALS> {
    #[inline(always)]
    fn by(&self, step: usize, from: usize, to: usize) -> Figure {
        let kind = step.min(1);
        let cost = match PRICED {
            true => self.halves[kind][0][from] + self.halves[kind][1][to],
            false => ([STRAIGHT, DIAGONAL][kind] << STEP_BITS) as Figure,
        };
        (self.given[from] & !STEP_MASK) + cost + self.steps[step]
    }

    /// Lowers the figures of a stretch of cells that are not at an end. Returns the least that has fallen.
    #[inline(always)]
    fn offer_each(&self, first: usize, known: &mut [Figure]) -> Figure {
        // With slices of known lengths the loop needs no checks.
        let around = |all: &'a [Figure]| {
            if PRICED {
                &all[first - 1..][..known.len() + 2]
            } else {
                all
            }
        };
        let [[a, b], [c, d]] = self.halves;
        let part = Self {
            given: &self.given[first - 1..][..known.len() + 2],
            halves: [[around(a), around(b)], [around(c), around(d)]],
            steps: self.steps,
        };
        let mut least = UNREACHED;
        for (x, known) in known.iter_mut().enumerate() {
            least = least.min(part.offer([x + 1, x, x + 2], known));
        }
        least
    }

    /// Lowers a cell's figure by the steps from three others, and returns it if it has fallen.
    #[inline(always)]
    fn offer(&self, [x, left, right]: [usize; 3], known: &mut Figure) -> Figure {
        let mut best = self.by(0, x, x);
        if DIAGONALS {
            best = best.min(self.by(1, left, x)).min(self.by(2, right, x));
        }
        let is_better = best | STEP_MASK < *known;
        *known = if is_better { best } else { *known };
        if is_better { best } else { UNREACHED }
    }
}

/// `None` if the costs are too finely graded or too great for it.
pub fn sweep<'a, G: StepCosts<'a>>(
    open: &Bits,
    ground: G,
    neighbors: Neighbors,
    sources: &[IVec2],
) -> Option<Field> {
    match (ground.rough().is_some(), neighbors) {
        (false, Neighbors::Four) => Sweep::<false, false>::run(open, ground, sources),
        (false, Neighbors::Eight) => Sweep::<false, true>::run(open, ground, sources),
        (true, Neighbors::Four) => Sweep::<true, false>::run(open, ground, sources),
        (true, Neighbors::Eight) => Sweep::<true, true>::run(open, ground, sources),
    }
}

impl<const PRICED: bool, const DIAGONALS: bool> Sweep<PRICED, DIAGONALS> {
    fn run<'a, G: StepCosts<'a>>(open: &Bits, ground: G, sources: &[IVec2]) -> Option<Field> {
        let (spans, rows, cells) = spans_of(open);
        let (unit, halves) = match PRICED {
            true => halves_of(open, ground, &spans, &rows, cells)?,
            false => (1, Default::default()),
        };
        let mut sweep = Self {
            overlaps: overlaps_of(&spans, &rows),
            figures: vec![UNREACHED; cells],
            turns: vec![
                Turn {
                    band: IDLE,
                    from: IDLE,
                    news: (0, 0)
                };
                spans.len()
            ],
            heap: BinaryHeap::new(),
            ready: Vec::new(),
            band: 0,
            shift: (BAND * STRAIGHT * ground.cheapest_pair().div_ceil(unit))
                .ilog2()
                .min(24)
                + STEP_BITS,
            spans,
            halves,
        };
        let mut slots = Vec::new();
        for cell in sources {
            let row = rows[cell.y as usize] as usize..rows[cell.y as usize + 1] as usize;
            let number = row.start + sweep.spans[row].partition_point(|span| span.end <= cell.x);
            let slot = sweep.spans[number].slots(cell.x, cell.x + 1);
            sweep.figures[slot.start] = 0;
            slots.push((number, slot));
        }
        for (number, slot) in slots.iter().cloned() {
            let news = sweep.spread_along(number, slot);
            sweep.queue(number as u32, 0, IDLE, news);
        }
        sweep.settle(MOST_PASSES * (cells + 16 * sweep.spans.len()))?;

        let Self { spans, figures, .. } = sweep;
        let is_doubtful = |&figure: &Figure| (UNREACHED / 2..UNREACHED).contains(&figure);
        if figures.iter().map(is_doubtful).fold(false, |a, b| a | b) {
            return None;
        }
        let mut arrivals: Vec<u8> = figures
            .iter()
            .map(|figure| (figure & STEP_MASK) as u8)
            .collect();
        slots
            .into_iter()
            .for_each(|(_, slot)| arrivals[slot.start] = u8::MAX);
        let plain = ((STRAIGHT * G::UNIT) as f64 / unit as f64) as f32;
        let cost = |figure: Figure| {
            let cost = (figure >> STEP_BITS) as f32 / plain;
            if figure < UNREACHED {
                cost
            } else {
                f32::INFINITY
            }
        };
        Some(Field {
            window: IRect::from_corners(IVec2::ZERO, open.size),
            costs: figures.into_iter().map(cost).collect(),
            rows,
            spans,
            arrivals,
        })
    }

    /// Gives up after looking at so many cells.
    fn settle(&mut self, mut patience: usize) -> Option<()> {
        loop {
            let Some(number) = self.ready.pop().or_else(|| {
                let Reverse(key) = self.heap.pop()?;
                self.band = (key >> 32) as u32;
                Some(key as u32)
            }) else {
                return Some(());
            };
            let turn = &mut self.turns[number as usize];
            if std::mem::replace(&mut turn.band, IDLE) == IDLE {
                continue;
            }
            let (Turn { from, news, .. }, Overlaps([below, above])) =
                (*turn, self.overlaps[number as usize].clone());
            for other in below.filter(|&other| PRICED || other != from) {
                patience = patience.checked_sub(self.pass_on(number, other, news, [3, 7, 6]))?;
            }
            for other in above.filter(|&other| PRICED || other != from) {
                patience = patience.checked_sub(self.pass_on(number, other, news, [1, 4, 5]))?;
            }
        }
    }

    #[inline(always)]
    fn queue(&mut self, number: u32, least: Figure, from: u32, news: (i32, i32)) {
        let (turn, band) = (
            &mut self.turns[number as usize],
            (least as u32 >> self.shift).max(self.band),
        );
        turn.from = if turn.band == IDLE || turn.from == from {
            from
        } else {
            IDLE
        };
        turn.news = if turn.band == IDLE {
            news
        } else {
            (turn.news.0.min(news.0), turn.news.1.max(news.1))
        };
        if band < turn.band {
            turn.band = band;
            match band == self.band {
                true => self.ready.push(number),
                false => self
                    .heap
                    .push(Reverse(u64::from(band) << 32 | u64::from(number))),
            }
        }
    }

    /// Takes the steps from one span to another, given their numbers: straight, rightwards and leftwards.
    /// Returns the work, in cells.
    #[inline(always)]
    fn pass_on(&mut self, from: u32, to: u32, news: (i32, i32), steps: [Figure; 3]) -> usize {
        let (source, target) = (self.spans[from as usize], self.spans[to as usize]);
        let (first, end) = (
            source.first.max(target.first).max(news.0 - 1),
            source.end.min(target.end).min(news.1 + 1),
        );
        if first >= end {
            return 1;
        }
        let (here, there) = (source.slots(first, end), target.slots(first, end));
        let Ok([given, known]) = self.figures.get_disjoint_mut([here.clone(), there.clone()])
        else {
            return 0;
        };
        let count = given.len();
        let known = &mut known[..count];
        let halves = |kind: usize, slots: &Range<usize>| match PRICED {
            true => &self.halves[kind][slots.clone()][..count],
            false => &[],
        };
        let halves = [
            [halves(0, &here), halves(0, &there)],
            [halves(1, &here), halves(1, &there)],
        ];
        let doorway = Doorway::<PRICED, DIAGONALS> {
            given,
            halves,
            steps,
        };
        let (mut least, mut changed) = (UNREACHED, count..0);
        let mut note = |best: Figure, cells: Range<usize>| {
            least = least.min(best);
            if best < UNREACHED {
                changed = changed.start.min(cells.start)..changed.end.max(cells.end);
            }
        };
        let mut first = 1;
        while PRICED && first + PIECE < count {
            let best = doorway.offer_each(first, &mut known[first..][..PIECE]);
            note(best, first..first + PIECE);
            first += PIECE;
        }
        if first + 1 < count {
            note(
                doorway.offer_each(first, &mut known[first..count - 1]),
                first..count - 1,
            );
        }
        // At the ends, a diagonal from straight across stands in for the one that there is not.
        note(doorway.offer([0, 0, 1.min(count - 1)], &mut known[0]), 0..1);
        note(
            doorway.offer(
                [count - 1, count.saturating_sub(2), count - 1],
                &mut known[count - 1],
            ),
            count - 1..count,
        );
        if least < UNREACHED {
            let news = self.spread_along(
                to as usize,
                there.start + changed.start..there.start + changed.end,
            );
            self.queue(to, least, from, news);
        }
        count + 16
    }

    /// Takes the steps along a span from some of its cells that have got cheaper. Returns where all such now are.
    #[inline(always)]
    fn spread_along(&mut self, number: usize, changed: Range<usize>) -> (i32, i32) {
        let span = self.spans[number];
        let slots = span.slots(span.first, span.end);
        let (first, last) = (changed.start - slots.start, changed.end - 1 - slots.start);
        let halves = if PRICED {
            &self.halves[0][slots.clone()]
        } else {
            &[]
        };
        let figures = &mut self.figures[slots];
        // On plain ground no step between the changed cells can gain, as none could in the row that they came from.
        let (rightwards, leftwards) = if PRICED { (first, last) } else { (last, first) };
        let right = Self::spread_over(
            figures,
            halves,
            rightwards,
            rightwards + 1..figures.len(),
            last - rightwards,
            0,
        );
        let left = Self::spread_over(
            figures,
            halves,
            leftwards,
            (0..leftwards).rev(),
            leftwards - first,
            2,
        );
        (
            span.first + first as i32 - left,
            span.first + last as i32 + 1 + right,
        )
    }

    /// Steps from one cell to each of some others in turn: to the first `sure`, and then for as long as that gains.
    /// Returns how many of those gained.
    #[inline(always)]
    fn spread_over(
        figures: &mut [Figure],
        halves: &[Figure],
        from: usize,
        mut cells: impl Iterator<Item = usize>,
        sure: usize,
        step: Figure,
    ) -> i32 {
        let half = |x: usize| {
            if PRICED {
                halves[x]
            } else {
                (STRAIGHT << (STEP_BITS - 1)) as Figure
            }
        };
        let mut leaving = (figures[from] & !STEP_MASK) + half(from);
        let mut gains = |x: usize| {
            let (cost, known) = (leaving + half(x), figures[x] & !STEP_MASK);
            figures[x] = select_unpredictable(cost < known, cost + step, figures[x]);
            leaving = cost.min(known) + half(x);
            cost < known
        };
        cells.by_ref().take(sure).for_each(|x| _ = gains(x));
        cells.take_while(|&x| gains(x)).count() as i32
    }
}
