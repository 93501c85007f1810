//! The ground that is within range of a target.

use bevy::math::{DVec2, IVec2};

use super::{Goal, Planner};
use crate::geometry::{Convex, FAR_OUTSIDE, Placed, Ray, Silhouette, Spot, center, centers};

/// A band this many cells wide can't be crossed without stepping on a cell in it.
const RING: f64 = 1.5;

pub struct Zone {
    /// The target: a point, or the parts of its collider.
    pub parts: Vec<Convex>,
    pub range: f64,
}

impl Zone {
    fn nearest(&self, point: DVec2) -> (f64, DVec2) {
        let each = self.parts.iter().map(|part| part.separation(point));
        each.min_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap_or((f64::INFINITY, DVec2::X))
    }

    pub fn contains(&self, point: DVec2) -> bool {
        self.nearest(point).0 <= self.range
    }

    /// The point of the zone that is nearest to `point`.
    pub fn entry(&self, point: DVec2, margin: f64) -> DVec2 {
        let (distance, away) = self.nearest(point);
        point - away * (distance - (self.range - margin).max(0.)).max(0.)
    }

    /// Cuts a path off where it first comes within range.
    pub fn trim(&self, points: &mut Vec<DVec2>, margin: f64) {
        for index in 1..points.len() {
            let segment = Ray::new(points[index - 1], points[index]);
            let spans =
                (self.parts.iter()).filter_map(|p| p.span(&segment, (self.range - margin).max(0.)));
            let ahead = spans.filter(|&(enter, exit)| enter <= segment.length && exit >= 0.);
            if let Some(enter) = ahead.map(|(enter, _)| enter.max(0.)).reduce(f64::min) {
                points.truncate(index);
                return points.push(segment.at(enter));
            }
        }
    }
}

impl Planner<'_> {
    /// A point to get to or, with a range of zero or more, the ground within that of the point or of
    /// a target's shape.
    pub fn goal(&self, spot: Spot, range: Option<f32>, target: Option<&Placed>) -> Goal {
        let layout = self.caster.layout;
        let zone = range.map(|range| {
            let range = layout.cells(range).min(2. * FAR_OUTSIDE);
            let parts = target.and_then(|target| Some(target.parts(layout).ok()?.convex));
            match parts.filter(|parts| !parts.is_empty()) {
                Some(parts) => Zone {
                    parts,
                    range: range.max(self.radius + layout.margins.touching),
                },
                None => Zone {
                    parts: vec![Convex::new([spot.at], 0.)],
                    range,
                },
            }
        });
        let zone = zone.filter(|zone| zone.range > layout.margins.path);
        Goal { spot, zone }
    }

    /// The cells at which a search from `from` for a zone ends: those just inside it, or if none of
    /// them can be reached, those that are a clear step from it. A zone that is small or hugs a solid
    /// target may hold no free cell at all.
    pub fn zone_cells(&self, from: DVec2, zone: &Zone) -> Vec<IVec2> {
        let layout = &self.caster.layout;
        let mut cells = self.ring(zone, zone.range - RING, zone.range - layout.margins.path);
        let starts = self.snap(from);
        if !starts.is_some_and(|start| cells.iter().any(|&cell| self.connects(start, cell))) {
            let outer = zone.range.max(self.layer.barriers.reach) + RING;
            cells.extend(
                self.ring(zone, zone.range - layout.margins.path, outer)
                    .into_iter()
                    .filter(|&cell| {
                        let entry = zone.entry(center(cell), layout.margins.path);
                        layout.contains(entry) && self.is_clear(center(cell), entry)
                    }),
            );
        }
        cells
    }

    /// Every free cell whose centre is in a zone.
    pub fn cells_within(&self, zone: &Zone) -> Vec<IVec2> {
        self.ring(zone, 0., zone.range)
    }

    /// The free cells whose centres are between two distances from some part of a zone's target.
    fn ring(&self, zone: &Zone, inner: f64, outer: f64) -> Vec<IVec2> {
        let mut cells = Vec::new();
        for part in &zone.parts {
            let area = part.bounds().grow(outer).cells(self.caster.layout.size);
            let [outside, hole] =
                [outer, inner.max(0.)].map(|reach| Silhouette::new(part, reach, |p| p));
            for y in area.min.y..area.max.y {
                let columns = |silhouette: &Silhouette| {
                    let (enter, exit) = silhouette.span(f64::from(y) + 0.5)?;
                    let (from, to) = centers(enter, exit);
                    Some((from.max(area.min.x), to.min(area.max.x)))
                };
                let Some((from, to)) = columns(&outside) else {
                    continue;
                };
                let (left, right) = columns(&hole)
                    .filter(|(a, b)| inner > 0. && a < b)
                    .unwrap_or((to, to));
                let row = (from..left).chain(right..to).map(|x| IVec2::new(x, y));
                cells.extend(row.filter(|&cell| self.layer.is_open(cell)));
            }
        }
        cells
    }
}
