//! Joins exact positions to the grid. A free cell may be partly covered, so each join is a cast.

use bevy::math::{DVec2, IRect, IVec2};

use super::Planner;
use crate::geometry::bits::each_in;
use crate::geometry::center;
use crate::search::CellPath;

/// How many cells away from a position its cell is looked for: at first, and in a narrow nook.
pub(super) const WINDOWS: [i32; 2] = [3, 12];

fn nearest_first(mut cells: Vec<IVec2>, point: DVec2) -> Vec<IVec2> {
    let distance = |cell: &IVec2| center(*cell).distance_squared(point);
    cells.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    cells
}

impl Planner<'_> {
    /// The free cells within `window` cells of a point: its own, and then the nearest first.
    fn around(&self, point: DVec2, window: i32) -> impl Iterator<Item = IVec2> {
        let own = self.caster.layout.cell_at(point);
        // Most points get no further than their own cell, so the rest are listed only on demand.
        let others = std::iter::once(()).flat_map(move |()| {
            let min = (own - window).max(IVec2::ZERO);
            let max = (own + window + 1).min(self.caster.layout.size);
            let free = each_in(IRect { min, max }).filter(|&c| c != own && self.layer.is_open(c));
            nearest_first(free.collect(), point)
        });
        self.layer
            .is_open(own)
            .then_some(own)
            .into_iter()
            .chain(others)
    }

    fn sees(&self, point: DVec2, cell: IVec2) -> bool {
        point == center(cell) || self.is_clear(point, center(cell))
    }

    /// The free centre that is closest to a point, and then those that nearly tie with it.
    pub fn closest_centers(&self, point: DVec2) -> impl Iterator<Item = DVec2> {
        nearest_first(self.layer.closest(|_| true, point), point)
            .into_iter()
            .map(center)
    }

    /// The nearest free cell that can be seen from a point.
    pub fn snap(&self, point: DVec2) -> Option<IVec2> {
        let mut cells = WINDOWS.iter().flat_map(|&size| self.around(point, size));
        cells.find(|&cell| self.sees(point, cell))
    }

    /// The nearest cell that can be seen from a point in each region that has one.
    pub fn snaps(&self, point: DVec2) -> Vec<IVec2> {
        let mut snaps: Vec<IVec2> = self.snap(point).into_iter().collect();
        for cell in self.around(point, WINDOWS[0]) {
            if !snaps.iter().any(|&snap| self.connects(snap, cell)) && self.sees(point, cell) {
                snaps.push(cell);
            }
        }
        snaps
    }

    pub fn connects(&self, a: IVec2, b: IVec2) -> bool {
        self.layer.region(a) == self.layer.region(b)
    }

    /// Whether a cell is free, and connected to a free one.
    pub fn leads_to(&self, from: IVec2, to: IVec2) -> bool {
        self.layer.is_open(to) && self.connects(from, to)
    }

    /// A cell for each of two points, such that the cells are connected.
    pub fn snap_pair(&self, a: DVec2, b: DVec2) -> Option<(IVec2, IVec2)> {
        let nearest = (self.snap(a)?, self.snap(b)?);
        if self.connects(nearest.0, nearest.1) {
            return Some(nearest);
        }
        // The nearest cell may be in a pocket that the point itself is not shut into.
        let ends = self.snaps(b);
        self.snaps(a).into_iter().find_map(|start| {
            let end = ends.iter().find(|&&end| self.connects(start, end))?;
            Some((start, *end))
        })
    }

    /// The polyline from `from` along a path's cell centres to `to`.
    pub fn join(&self, from: DVec2, path: &CellPath, to: DVec2) -> Vec<DVec2> {
        let mut points = Vec::with_capacity(path.corners().len() + 2);
        points.push(from);
        points.extend(path.corners().iter().copied().map(center));
        points.push(to);
        if let [from, first, next, _, ..] = &mut points[..] {
            *first = self.without_doubling_back(*from, *first, *next);
        }
        if let [.., _, before, last, to] = &mut points[..] {
            *last = self.without_doubling_back(*to, *last, *before);
        }
        points.dedup();
        if points.len() == 3 && path.corners().len() == 1 && self.is_clear(from, to) {
            points.remove(1);
        }
        points
    }

    /// The centre to join `end` to: the second of the path if the first lies behind it.
    fn without_doubling_back(&self, end: DVec2, first: DVec2, towards: DVec2) -> DVec2 {
        let step = (towards - first).clamp(DVec2::NEG_ONE, DVec2::ONE);
        let is_behind = (end - first).dot(step) > 0.;
        match is_behind && self.is_clear(end, first + step) {
            true => first + step,
            false => first,
        }
    }
}
