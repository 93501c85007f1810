//! Dijkstra's algorithm over the cells of several maps, and the leaps that join them.
//!
//! Each map has a flood of its own. They all go on to one horizon, the leaps that they have got to pass their
//! costs on, and the horizon moves. So a leap that comes too late spoils only a little ground.

use bevy::math::IVec2;
use bevy::platform::collections::HashMap;

use super::flood::{Lease, go_past};
use super::{CellGraph, Field, Plain, Priced, STRAIGHT, StepCosts};

/// What a cell of plain ground costs in each flood.
const CELL: u64 = STRAIGHT * Priced::UNIT;
/// How far the horizon moves at a time, in the cheapest steps.
const STRIDE: f64 = 12.;
/// No cost is greater, so that no sum overflows.
const DEAREST: u64 = u64::MAX / 8;
const LEAPS_A_STEP: usize = 32;

/// One of the maps.
pub struct Sheet<'a> {
    pub graph: CellGraph<'a>,
    pub cell_size: f64,
}

impl Sheet<'_> {
    fn figure(&self, cost: f64) -> u64 {
        ((cost / self.cell_size * CELL as f64) as u64).min(DEAREST)
    }

    fn cost(&self, figure: u64) -> f64 {
        figure as f64 / CELL as f64 * self.cell_size
    }
}

/// A way from a free cell to another, each given with the number of its sheet.
#[derive(Clone, Copy)]
pub struct Leap {
    pub from: (usize, IVec2),
    pub to: (usize, IVec2),
    pub cost: f64,
}

#[derive(Default)]
struct Pool {
    flood: Option<Lease>,
    /// The cells that it has yet to be told of.
    seeds: HashMap<IVec2, u64>,
    /// The cost below which it has spread, unless it has spread all that it knows of.
    front: Option<u64>,
    /// The last leap that made each cell cheaper.
    leaps: HashMap<IVec2, usize>,
}

/// Costs are in the units that cell sizes are in.
pub struct Spill {
    pools: Vec<Pool>,
    /// With what the near end cost when it was last taken.
    leaps: Vec<(Leap, u64)>,
    horizon: f64,
}

impl Spill {
    pub fn new(
        sheets: usize,
        leaps: impl Iterator<Item = Leap>,
        sources: &[(usize, IVec2)],
    ) -> Self {
        let mut pools = Vec::from_iter((0..sheets).map(|_| Pool::default()));
        for &(sheet, cell) in sources {
            pools[sheet].seeds.insert(cell, 0);
        }
        Self {
            pools,
            leaps: leaps.map(|leap| (leap, u64::MAX)).collect(),
            horizon: 0.,
        }
    }

    fn figure(&self, sheets: &[Sheet], (sheet, cell): (usize, IVec2)) -> Option<u64> {
        let flood = self.pools[sheet].flood.as_ref()?;
        flood.cost(sheets[sheet].graph.layer.rows.open.index(cell))
    }

    /// The cheapest of some cells that it has reached, and its cost.
    pub fn nearest(
        &self,
        sheets: &[Sheet],
        cells: &[(usize, IVec2)],
    ) -> Option<((usize, IVec2), f64)> {
        let reached = cells
            .iter()
            .filter_map(|&it| Some((it, sheets[it.0].cost(self.figure(sheets, it)?))));
        reached.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Spreads up to a cost of `limit`, or until the nearest of `goals` is known, for about `allowance` steps.
    /// Returns whether it is done, and the steps.
    pub fn run(
        &mut self,
        sheets: &[Sheet],
        limit: f64,
        goals: &[(usize, IVec2)],
        allowance: u64,
    ) -> (bool, u64) {
        let stride =
            |it: &Sheet| STRIDE * it.cell_size * it.graph.weights.map_or(1., |w| w.cheapest_rate());
        let (stride, mut steps) = (sheets.iter().map(stride).fold(f64::INFINITY, f64::min), 0);
        loop {
            for (pool, sheet) in self.pools.iter_mut().zip(sheets) {
                steps += pool.spread(
                    sheet,
                    (self.horizon, limit),
                    allowance.saturating_sub(steps),
                );
            }
            self.leap(sheets, limit);
            steps += 1 + ((self.leaps.len() + goals.len()) / LEAPS_A_STEP) as u64;
            let fronts = self.pools.iter().zip(sheets).filter_map(|(pool, sheet)| {
                Some(sheet.cost(pool.seeds.values().copied().chain(pool.front).min()?))
            });
            let front = fronts.fold(f64::INFINITY, f64::min);
            if front.is_infinite() || self.nearest(sheets, goals).is_some_and(|it| it.1 <= front) {
                return (true, steps);
            }
            if steps >= allowance {
                return (false, steps);
            }
            if front >= self.horizon {
                self.horizon = front * (1. + 1e-12) + stride;
            }
        }
    }

    fn leap(&mut self, sheets: &[Sheet], limit: f64) {
        for number in 0..self.leaps.len() {
            let (Leap { from, to, cost }, taken_at) = self.leaps[number];
            let Some(near) = self.figure(sheets, from).filter(|&it| it < taken_at) else {
                continue;
            };
            self.leaps[number].1 = near;
            // Rounding up keeps a ring of leaps that cost nothing from gaining.
            let cost = (sheets[from.0].cost(near) + cost) * (1. + 1e-14);
            let (far, known) = (sheets[to.0].figure(cost) + 1, self.figure(sheets, to));
            let pool = &mut self.pools[to.0];
            let is_better = known
                .into_iter()
                .chain(pool.seeds.get(&to.1).copied())
                .all(|it| far < it);
            if is_better && far <= sheets[to.0].figure(limit).saturating_add(1) {
                pool.seeds.insert(to.1, far);
                pool.leaps.insert(to.1, number);
            }
        }
    }

    /// The numbers of the leaps on the way to a cell that it has reached, in order.
    pub fn leaps_to(&self, sheets: &[Sheet], cell: (usize, IVec2)) -> Vec<usize> {
        let leap_to = |(sheet, cell): (usize, IVec2)| {
            let (pool, open) = (&self.pools[sheet], &sheets[sheet].graph.layer.rows.open);
            pool.leaps
                .get(&pool.flood.as_ref()?.source_of(open, cell))
                .copied()
        };
        let back = std::iter::successors(leap_to(cell), |&leap| leap_to(self.leaps[leap].0.from));
        let mut leaps = Vec::from_iter(back.take(self.leaps.len()));
        leaps.reverse();
        leaps
    }

    /// The field of each sheet, with the numbers of the leaps that are the cheapest way to their far ends.
    pub fn fields(&self, sheets: &[Sheet]) -> Vec<(Field, Vec<usize>)> {
        let field = |(pool, sheet): (&Pool, &Sheet)| {
            let field = Field::new(
                &pool.flood.as_ref()?.flooded(&sheet.graph.layer.rows.open),
                CELL,
            );
            let is_used = |&(&cell, _): &(&IVec2, &usize)| {
                field.cost(cell).is_some() && field.next(cell).is_none()
            };
            let leaps = pool.leaps.iter().filter(is_used).map(|it| *it.1).collect();
            Some((field, leaps))
        };
        self.pools
            .iter()
            .zip(sheets)
            .map(|it| field(it).unwrap_or_default())
            .collect()
    }
}

impl Pool {
    /// Returns the steps.
    fn spread(&mut self, sheet: &Sheet, (horizon, limit): (f64, f64), allowance: u64) -> u64 {
        let (horizon, limit) = (sheet.figure(horizon), sheet.figure(limit) + 1);
        if self
            .seeds
            .values()
            .chain(&self.front)
            .all(|&it| it > horizon)
        {
            return 0;
        }
        let (
            CellGraph {
                layer,
                weights,
                neighbors,
                ..
            },
            reach,
        ) = (sheet.graph, (horizon, limit));
        let (open, mut seeds) = (&layer.rows.open, Vec::from_iter(self.seeds.drain()));
        seeds.sort_unstable_by_key(|&(cell, _)| (cell.y, cell.x));
        let (flood, seeds) = (
            self.flood.get_or_insert_with(|| Lease::fresh(open)),
            seeds.into_iter(),
        );
        let (front, steps) = match weights {
            None => go_past(
                flood,
                open,
                (Plain::<{ Priced::UNIT }>, neighbors),
                seeds,
                reach,
                allowance,
            ),
            Some(weights) => go_past(
                flood,
                open,
                (Priced::new(weights, None, neighbors), neighbors),
                seeds,
                reach,
                allowance,
            ),
        };
        self.front = front;
        steps
    }
}
