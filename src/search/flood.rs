//! Dijkstra's algorithm from cell to cell, on Dial's buckets. With a goal to lean to, it is A*.
//!
//! It answers every question about many cells at once, and stands in for jump points on ground so
//! uneven that there is nothing to jump over. The buckets are a ring, and each is a narrow band of
//! cost. Within a band cells go in any order, and one that is reached more cheaply goes again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Mutex, PoisonError};

use bevy::math::{IRect, IVec2};

use super::guide::Bearing;
use super::{
    CellPath, DIAGONAL, Goals, Neighbors, Paused, Progress, STRAIGHT, StepCosts, Task, in_cells,
};
use crate::geometry::bits::{Bits, three};

const UNSEEN: u64 = u64::MAX;
const RING: u64 = 1024;
/// Queueing a cell here takes half of the time that it does in jump point search.
const QUEUED_A_STEP: usize = 2;
const FINER: u32 = 2;

/// The steps to a cell's neighbours. Diagonal `4 + i` lies between straight `i` and the next.
const STEPS: [IVec2; 8] = [
    IVec2::X,
    IVec2::Y,
    IVec2::NEG_X,
    IVec2::NEG_Y,
    IVec2::ONE,
    IVec2::new(-1, 1),
    IVec2::NEG_ONE,
    IVec2::new(1, -1),
];

/// The cell before this one, given the number in [`STEPS`] of the step that led here. A source has none.
pub fn step_back(cell: IVec2, arrival: u8) -> Option<IVec2> {
    Some(cell - STEPS.get(usize::from(arrival))?)
}

/// A cell that waits to spread its cost.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Waiting {
    cost: u64,
    cell: [i32; 2],
}

#[derive(Default)]
struct Scratch {
    /// By a cell's position in the layer's rows. Each has its bits flipped, so that all are `UNSEEN` in memory that
    /// is fresh from the system, and only the part that is used takes any time.
    costs: Vec<u64>,
    /// The step that last lowered each cost, as a number in `STEPS`. A source has 8.
    arrivals: Vec<u8>,
    seen: Vec<u32>,
    ring: Vec<Vec<Waiting>>,
    in_ring: usize,
    /// Cells too far ahead for the ring, with their bands.
    beyond: BinaryHeap<Reverse<(u64, Waiting)>>,
    band: u64,
    /// A cost's band is the cost without this many bits.
    shift: u32,
    /// How often a cell has been queued.
    queued: usize,
    can_pause: bool,
    /// The cheapest goal so far, and its cost.
    goal: Option<(IVec2, u64)>,
}

/// Scratch memory that is not in use. A paused search keeps its own, and may end on another thread.
static SPARE: Mutex<Vec<Scratch>> = Mutex::new(Vec::new());
const MOST_SPARE: usize = 8;
/// After so many cells, fresh memory holds a frame up for less time than wiping the old does.
const MUCH_USED: usize = 1_500_000;

/// Scratch memory, which goes back for the next flood when it is dropped.
pub struct Lease(Scratch);

impl Lease {
    pub fn fresh(open: &Bits) -> Self {
        let spare = SPARE.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut scratch = spare.unwrap_or_default();
        scratch.reset(open);
        Self(scratch)
    }

    /// The cost of the cell at a position, if it has been reached.
    #[inline(always)]
    pub fn cost(&self, index: usize) -> Option<u64> {
        Some(!self.0.costs[index]).filter(|&cost| cost != UNSEEN)
    }

    /// The source that the way to a cell that has been reached starts at.
    pub fn source_of(&self, open: &Bits, mut cell: IVec2) -> IVec2 {
        while let Some(before) = step_back(cell, self.0.arrivals[open.index(cell)]) {
            cell = before;
        }
        cell
    }

    pub fn flooded<'a>(&'a self, open: &'a Bits) -> Flooded<'a> {
        let scratch = &self.0;
        Flooded { open, scratch }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut spare = SPARE.lock().unwrap_or_else(PoisonError::into_inner);
        if spare.len() < MOST_SPARE && (self.0.seen.len() < MUCH_USED || !self.0.can_pause) {
            spare.push(std::mem::take(&mut self.0));
        }
    }
}

/// How far a flood goes.
#[derive(Clone, Copy)]
pub struct Extent<'a> {
    /// It leaves out cells whose cost, plus the least that is left to `towards`, is more than this.
    pub limit: u64,
    pub towards: Option<&'a Goals>,
    pub bearing: Option<&'a Bearing<'a>>,
    /// With this it ends at the cheapest of `towards`, or pauses when it has queued cells so many times.
    pub stops: Option<usize>,
    /// It pauses once it has got past this cost.
    pub horizon: u64,
}

/// The outcome of a flood.
pub struct Flooded<'a> {
    open: &'a Bits,
    scratch: &'a Scratch,
}

impl Flooded<'_> {
    /// The rectangle round the cells that were reached. Its maximum is exclusive.
    pub fn window(&self) -> Option<IRect> {
        let cells = self
            .scratch
            .seen
            .iter()
            .map(|&index| self.open.cell(index as usize));
        cells
            .map(|min| IRect { min, max: min + 1 })
            .reduce(|a, b| a.union(b))
    }

    /// For some cells along a row, the cost of each that was reached, and the step that leads to it.
    pub fn row(&self, first: IVec2, count: usize) -> (impl Iterator<Item = Option<u64>>, &[u8]) {
        let range = self.open.index(first)..self.open.index(first) + count;
        let costs = self.scratch.costs[range.clone()].iter();
        (
            costs.map(|&cost| (!cost != UNSEEN).then_some(!cost)),
            &self.scratch.arrivals[range],
        )
    }
}

impl Scratch {
    #[inline(always)]
    fn push(&mut self, band: u64, waiting: Waiting) {
        if band < self.band + RING {
            self.ring[(band.max(self.band) % RING) as usize].push(waiting);
            self.in_ring += 1;
        } else {
            self.beyond.push(Reverse((band, waiting)));
        }
    }

    /// Gives a cell a lower cost, unless that leads past the limit.
    #[inline(always)]
    fn offer<'a>(
        &mut self,
        ground: impl StepCosts<'a>,
        extent: &Extent,
        cell: IVec2,
        index: usize,
        cost: u64,
        step: usize,
    ) {
        let guided = match extent.bearing {
            Some(bearing) => bearing.distance(cell, ground),
            None => None,
        };
        let left = match (guided, extent.towards) {
            (Some(left), _) if extent.bearing.is_some_and(Bearing::knows_costs) => left,
            (_, Some(goals)) => ground
                .least(cell, goals.distance(cell))
                .max(guided.unwrap_or(0)),
            (_, None) => 0,
        };
        if cost + left <= extent.limit {
            if std::mem::replace(&mut self.costs[index], !cost) == !UNSEEN {
                self.seen.push(index as u32);
            }
            self.arrivals[index] = step as u8;
            self.queued += 1;
            let cell = cell.into();
            self.push((cost + left) >> self.shift, Waiting { cost, cell });
        }
    }

    /// Swaps the next cells to spread from into `batch`. Returns false if there are none.
    fn take_batch(&mut self, batch: &mut Vec<Waiting>) -> bool {
        batch.clear();
        if self.in_ring == 0 {
            let Some(&Reverse((band, _))) = self.beyond.peek() else {
                return false;
            };
            self.band = band;
        }
        loop {
            while let Some(&Reverse((band, waiting))) = self.beyond.peek()
                && band <= self.band
            {
                self.beyond.pop();
                self.push(band, waiting);
            }
            let bucket = &mut self.ring[(self.band % RING) as usize];
            if !bucket.is_empty() {
                self.in_ring -= bucket.len();
                std::mem::swap(batch, bucket);
                return true;
            }
            self.band += 1;
        }
    }

    fn reset(&mut self, open: &Bits) {
        for index in self.seen.drain(..) {
            self.costs[index as usize] = !UNSEEN;
        }
        if self.in_ring > 0 {
            self.ring.iter_mut().for_each(Vec::clear);
        }
        self.beyond.clear();
        (self.in_ring, self.band, self.queued, self.goal) = (0, 0, 0, None);
        if self.costs.len() < open.positions() {
            (self.costs, self.arrivals) =
                (vec![!UNSEEN; open.positions()], vec![0; open.positions()]);
            self.ring.resize(RING as usize, Vec::new());
        }
    }
}

/// Spreads costs from some free cells, and lends the outcome to `read`.
pub fn flood<'a, R>(
    open: &Bits,
    ground: impl StepCosts<'a>,
    neighbors: Neighbors,
    sources: &[IVec2],
    extent: Extent,
    read: impl FnOnce(Flooded) -> R,
) -> R {
    let scratch = &mut Lease::fresh(open).0;
    spread_to(neighbors, scratch, open, ground, sources, extent);
    read(Flooded { open, scratch })
}

/// Floods for about so many more steps, from a source at first. Returns whether it has reached them all.
pub fn go_on<'a>(
    Lease(scratch): &mut Lease,
    open: &Bits,
    ground: impl StepCosts<'a>,
    neighbors: Neighbors,
    source: Option<IVec2>,
    steps: usize,
) -> bool {
    let extent = Extent {
        limit: u64::MAX,
        towards: None,
        bearing: None,
        stops: Some(scratch.queued + steps * QUEUED_A_STEP),
        horizon: u64::MAX,
    };
    spread_to(neighbors, scratch, open, ground, source.as_slice(), extent)
}

/// Gives some free cells lower costs, and floods on until it is past `horizon` or has taken about `steps`.
/// Returns a cost below which all cells have spread, unless all have, and the steps.
pub fn go_past<'a>(
    Lease(scratch): &mut Lease,
    open: &Bits,
    (ground, neighbors): (impl StepCosts<'a>, Neighbors),
    seeds: impl Iterator<Item = (IVec2, u64)>,
    (horizon, limit): (u64, u64),
    steps: u64,
) -> (Option<u64>, u64) {
    let known = scratch.queued;
    let most = known as u64 + steps.min(u32::MAX.into()) * QUEUED_A_STEP as u64;
    let extent = Extent {
        limit,
        towards: None,
        bearing: None,
        stops: Some(most.try_into().unwrap_or(usize::MAX)),
        horizon,
    };
    if known == 0 {
        scratch.shift = band_shift(ground);
    }
    for (cell, cost) in seeds {
        if cost < !scratch.costs[open.index(cell)] {
            scratch.band = scratch.band.min(cost >> scratch.shift);
            scratch.offer(ground, &extent, cell, open.index(cell), cost, STEPS.len());
        }
    }
    let is_done = spread_to(neighbors, scratch, open, ground, &[], extent);
    let front = (!is_done).then_some(scratch.band << scratch.shift);
    (front, ((scratch.queued - known) / QUEUED_A_STEP) as u64)
}

fn band_shift<'a>(ground: impl StepCosts<'a>) -> u32 {
    (STRAIGHT * ground.cheapest_pair()).ilog2()
}

/// Begins a search from cell to cell or goes on with one, and counts the steps of work.
pub(super) fn search<'a, G: StepCosts<'a>>(
    Task {
        graph,
        start,
        goals,
        allowance,
        bearing,
    }: Task<'a, '_>,
    ground: G,
    paused: Option<Box<Lease>>,
) -> (Progress, u64) {
    let (open, source) = (&graph.layer.rows.open, paused.is_none().then_some(start));
    let mut lease = paused.unwrap_or_else(|| Box::new(Lease::fresh(open)));
    let scratch = &mut lease.0;
    let known = scratch.queued;
    let most = known as u64 + allowance.min(u32::MAX.into()) * QUEUED_A_STEP as u64;
    let extent = Extent {
        limit: u64::MAX,
        towards: Some(goals),
        bearing,
        stops: Some(most.try_into().unwrap_or(usize::MAX)),
        horizon: u64::MAX,
    };
    let is_done = spread_to(
        graph.neighbors,
        scratch,
        open,
        ground,
        source.as_slice(),
        extent,
    );
    let steps = ((scratch.queued - known) / QUEUED_A_STEP) as u64;
    if !is_done {
        return (Progress::Paused(Paused::Flood(lease)), steps);
    }
    let back = |&cell: &IVec2| step_back(cell, scratch.arrivals[open.index(cell)]);
    let path = scratch.goal.map(|(goal, cost)| {
        CellPath::through(std::iter::successors(Some(goal), back), in_cells::<G>(cost)).reversed()
    });
    (Progress::Done(path), steps)
}

fn spread_to<'a>(
    neighbors: Neighbors,
    scratch: &mut Scratch,
    open: &Bits,
    ground: impl StepCosts<'a>,
    sources: &[IVec2],
    extent: Extent,
) -> bool {
    match neighbors {
        Neighbors::Four => spread::<4>(scratch, open, ground, sources, extent),
        Neighbors::Eight => spread::<8>(scratch, open, ground, sources, extent),
    }
}

/// Returns whether it got to its end.
fn spread<'a, const N: usize>(
    scratch: &mut Scratch,
    open: &Bits,
    ground: impl StepCosts<'a>,
    sources: &[IVec2],
    mut extent: Extent,
) -> bool {
    let Extent { towards, stops, .. } = extent;
    // A band is no wider than the cheapest step, so without a goal to lean to no cell goes twice.
    // With good estimates many cells nearly tie, and would go many times in a band that wide.
    let finer = if extent.bearing.is_some_and(Bearing::knows_costs) {
        FINER
    } else {
        0
    };
    if scratch.queued == 0 {
        scratch.shift = band_shift(ground) - finer;
    }
    scratch.can_pause = stops.is_some();
    // The margin leaves room to add a step, and an estimate, without overflow.
    extent.limit = extent
        .limit
        .min(scratch.goal.map_or(u64::MAX / 2, |(_, cost)| cost));
    let row = open.offset(IVec2::Y) as usize;
    let offsets = STEPS.map(|step| open.offset(step));
    for &source in sources {
        scratch.offer(ground, &extent, source, open.index(source), 0, STEPS.len());
    }

    let mut batch = Vec::new();
    while scratch.take_batch(&mut batch) && scratch.band <= extent.limit >> scratch.shift {
        for &Waiting { cost, cell } in &batch {
            let (cell, index) = (IVec2::from(cell), open.index(cell.into()));
            if cost > !scratch.costs[index] {
                continue;
            }
            if stops.is_some()
                && cost <= extent.limit
                && towards.is_some_and(|goals| goals.contains(cell))
            {
                (scratch.goal, extent.limit) = (Some((cell, cost)), cost);
                continue;
            }
            // Working out all the steps before looking at any avoids a branch for each.
            let (below, above, costs) = (index - row, index + row, &scratch.costs);
            let known = [
                three(costs, below),
                three(costs, index),
                three(costs, above),
            ];
            let weights = [
                ground.weights_round(below),
                ground.weights_round(index),
                ground.weights_round(above),
            ];
            let free = [open.three(below), open.three(index), open.three(above)];
            let is_free = |x: i32, y: i32| free[(y + 1) as usize] >> (x + 1) & 1 != 0;
            let (mut costs, mut lowers) = ([0; N], 0_u32);
            for (step, IVec2 { x, y }) in STEPS.into_iter().enumerate().take(N) {
                let (column, row) = ((x + 1) as usize, (y + 1) as usize);
                let length = if step < 4 { STRAIGHT } else { DIAGONAL };
                costs[step] = cost + length * ground.pair(weights[1][1], weights[row][column]);
                let is_open = is_free(x, y) & is_free(x, 0) & is_free(0, y);
                lowers |= u32::from(is_open & (costs[step] < !known[row][column])) << step;
            }
            while lowers != 0 {
                let step = lowers.trailing_zeros() as usize % N;
                lowers &= lowers - 1;
                let next = index.wrapping_add_signed(offsets[step]);
                scratch.offer(ground, &extent, cell + STEPS[step], next, costs[step], step);
            }
        }
        if stops.is_some_and(|most| scratch.queued > most)
            || scratch.band > extent.horizon >> scratch.shift
        {
            return false;
        }
    }
    true
}
