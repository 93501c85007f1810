//! The terrain as one agent finds it.

use std::sync::{Arc, Weak};

use bevy::math::{DVec2, IRect, IVec2};

use super::cells::PATCH;
use super::{KINDS, Marks, PLAIN, TerrainMap};
use crate::geometry::bits::{Bits, each_in, three};
use crate::geometry::tolerance::GRAZE;
use crate::geometry::{Aabb, Layout, Ray};

#[derive(Clone)]
pub struct Weights<'a> {
    pub map: &'a TerrainMap,
    /// The terrain that the agent may not enter.
    pub closed: Marks,
    /// No cell weighs less.
    pub cheapest: u32,
    /// The agent's own weight for each kind, or 0. Empty if it has none.
    pub overrides: &'a [u32],
}

/// The few cells that may be cheaper than plain ground. A way that passes far from them, or is much longer
/// than they are, gains little by them.
#[derive(Clone, Copy)]
pub struct Bargains {
    pub bounds: Aabb,
    pub count: u32,
}

#[derive(Clone, Copy)]
pub struct CellWeights<'a> {
    weights: &'a [u32],
    marks: &'a [u8],
    overrides: &'a [u32],
}

/// The weights, for work that takes many frames. That must be given up when the terrain changes.
pub struct PriceList {
    pub rough: Bits,
    /// Holding on to these would make each change of terrain copy them.
    weights: Weak<Vec<u32>>,
    marks: Weak<Vec<u8>>,
    overrides: Vec<u32>,
}

impl PriceList {
    /// Does nothing once the terrain has changed.
    pub fn with<R: Default>(&self, read: impl FnOnce(CellWeights) -> R) -> R {
        let cells = self.weights.upgrade().zip(self.marks.upgrade());
        cells.map_or_else(R::default, |(weights, marks)| {
            read(CellWeights {
                weights: &weights,
                marks: &marks,
                overrides: &self.overrides,
            })
        })
    }
}

impl CellWeights<'_> {
    /// The weight of the cell at a position in the layer's rows.
    #[inline(always)]
    pub fn at(self, index: usize) -> u64 {
        let own = match self.overrides.is_empty() {
            true => 0,
            false => self.overrides[usize::from(self.marks[index] % KINDS)],
        };
        u64::from(if own > 0 { own } else { self.weights[index] })
    }

    /// The same with the cells to its left and right.
    #[inline(always)]
    pub fn round(self, index: usize) -> [u64; 3] {
        match self.overrides.is_empty() {
            true => {
                let [a, b, c] = three(self.weights, index);
                [a.into(), b.into(), c.into()]
            }
            false => [self.at(index - 1), self.at(index), self.at(index + 1)],
        }
    }
}

impl<'a> Weights<'a> {
    pub fn new(map: &'a TerrainMap, closed: Marks, overrides: &'a [u32]) -> Self {
        Self {
            map,
            closed: Marks(closed.0 & map.seen.0),
            cheapest: (overrides.iter().copied().filter(|&w| w > 0))
                .fold(map.summary().cheapest, u32::min),
            overrides,
        }
    }

    pub fn cells(&self) -> CellWeights<'_> {
        CellWeights {
            weights: &self.map.weights,
            marks: &self.map.marks,
            overrides: self.overrides,
        }
    }

    pub fn price_list(&self) -> PriceList {
        PriceList {
            rough: self.map.rough[0].clone(),
            weights: Arc::downgrade(&self.map.weights),
            marks: Arc::downgrade(&self.map.marks),
            overrides: self.overrides.into(),
        }
    }

    /// The cost of a unit of distance in a cell: infinite if it is closed.
    pub fn rate(&self, cell: IVec2) -> f64 {
        let cell = cell.clamp(IVec2::ZERO, self.map.size() - 1);
        match self.closed.has(self.map.mark(cell)) {
            true => f64::INFINITY,
            false => self.cells().at(self.map.index(cell)) as u32 as f64 / f64::from(PLAIN),
        }
    }

    /// A square of closed ground that is within `margin` of a point: a whole patch, or else a cell.
    pub fn closed_near(&self, point: DVec2, margin: f64) -> Option<Aabb> {
        let mut cells = each_in(Aabb::point(point).grow(margin).cells(self.map.size()));
        let cell = cells.find(|&cell| self.closed.has(self.map.mark(cell)))?;
        let side = if self.map.is_even(cell / PATCH) {
            PATCH
        } else {
            1
        };
        let min = cell / side * side;
        Some(Aabb::of_cells(IRect::from_corners(min, min + side)))
    }

    /// The least that a unit of distance costs anywhere.
    pub fn cheapest_rate(&self) -> f64 {
        f64::from(self.cheapest) / f64::from(PLAIN)
    }

    /// `None` if no ground is cheaper than plain, or if the agent's own costs could make any so.
    pub fn bargains(&self) -> Option<Bargains> {
        let is_listed = self.overrides.iter().all(|&own| own == 0 || own >= PLAIN);
        (self.cheapest < PLAIN && is_listed).then(|| Bargains {
            bounds: self.map.bargain_bounds(),
            count: self.map.summary().bargains,
        })
    }

    /// The least that any way between two points can cost.
    pub fn least_between(&self, from: DVec2, to: DVec2) -> f64 {
        let (distance, rate) = (from.distance(to), self.cheapest_rate());
        self.bargains()
            .map_or(distance * rate, |Bargains { bounds, count }| {
                let cheap = (distance - bounds.distance(from) - bounds.distance(to))
                    .clamp(0., f64::from(count) * std::f64::consts::SQRT_2);
                distance - cheap * (1. - rate)
            })
    }

    /// The cost of a straight line within the grid: infinite if it enters a closed cell.
    pub fn along(&self, from: DVec2, to: DVec2) -> f64 {
        self.integrate(from, to, 0.)
    }

    /// Whether a straight line enters a closed cell. It may be outside the bounds.
    pub fn is_closed_between(&self, layout: &Layout, from: DVec2, to: DVec2) -> bool {
        (layout.clip(from, to)).is_some_and(|[from, to]| self.along(from, to).is_infinite())
    }

    /// The same as [`along`](Self::along) for a line that is yet to be rounded, which must not even graze a closed cell.
    pub fn along_safely(&self, from: DVec2, to: DVec2) -> f64 {
        self.integrate(from, to, if self.closed.is_empty() { 0. } else { GRAZE })
    }

    /// Whether something holds for each cell that a straight line crosses.
    pub fn all_along(&self, from: DVec2, to: DVec2, holds: impl Fn(IVec2) -> bool) -> bool {
        let (ray, mut all) = (Ray::new(from, to), true);
        traverse(&ray, (0., ray.length), 1, 0., |cell, _, _| {
            all = all && holds(cell)
        });
        all
    }

    fn integrate(&self, from: DVec2, to: DVec2, graze: f64) -> f64 {
        let ray = Ray::new(from, to);
        let last_patch = (self.map.size() - 1) / PATCH;
        let mut total = 0.;
        // The floor on the length keeps a touch of a closed cell from counting for nothing.
        let mut add = |cell: IVec2, enter: f64, exit: f64| {
            total += self.rate(cell) * (exit - enter).max(1e-30)
        };
        traverse(&ray, (0., ray.length), PATCH, 0., |patch, enter, exit| {
            let patch = patch.clamp(IVec2::ZERO, last_patch);
            match self.map.is_even(patch) {
                true => add(patch * PATCH, enter, exit),
                // The overlap takes in a corner that lies where two patches meet.
                false if graze > 0. => {
                    let wider = ((enter - graze).max(0.), (exit + graze).min(ray.length));
                    traverse(&ray, wider, 1, graze, |cell, a, b| {
                        add(cell, a.max(enter), b.min(exit))
                    });
                }
                false => traverse(&ray, (enter, exit), 1, 0., &mut add),
            }
        });
        total
    }
}

/// Visits the squares of the given side that a stretch of a ray crosses, with the distances at which
/// it enters and leaves each. A square whose corner it passes within `graze` is visited for no distance.
#[inline(always)]
fn traverse(
    ray: &Ray,
    (mut enter, end): (f64, f64),
    side: i32,
    graze: f64,
    mut visit: impl FnMut(IVec2, f64, f64),
) {
    let side = f64::from(side);
    let mut square = (ray.at(enter) / side).as_ivec2();
    let step = ray.direction.signum().as_ivec2();
    let stride = side / ray.direction.abs().max(DVec2::splat(1e-30));
    let border = (square + step.max(IVec2::ZERO)).as_dvec2();
    let mut next = enter + (border - ray.at(enter) / side).abs() * stride;
    // A ray that runs along a border stays on the side that it starts on.
    next = DVec2::select(ray.direction.cmpeq(DVec2::ZERO), DVec2::INFINITY, next);
    let slant = ray.direction.element_product().abs();
    loop {
        let axis = usize::from(next.y < next.x);
        visit(square, enter, next[axis].min(end));
        if next[axis] >= end {
            return;
        }
        enter = next[axis];
        if (next[1 - axis] - enter) * slant < graze && next[1 - axis] <= end {
            visit(square + IVec2::AXES[1 - axis] * step, enter, enter);
        }
        next[axis] += stride[axis];
        square[axis] += step[axis];
    }
}
