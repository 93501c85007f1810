//! The ground that is within range of a target.

use bevy::math::{DVec2, IVec2};

use super::Planner;
use crate::geometry::{Aabb, Convex, Profile, Ray};
use crate::layer::centers;
use crate::layout::center;

/// No free cell that borders on some ground is further than this from it, in cells.
const RING: f64 = 1.5;

#[derive(Clone, PartialEq)]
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
    pub fn entry(&self, point: DVec2, skin: f64) -> DVec2 {
        let (distance, away) = self.nearest(point);
        point - away * (distance - (self.range - skin).max(0.)).max(0.)
    }

    /// Cuts a path off where it first comes within range.
    pub fn trim(&self, points: &mut Vec<DVec2>, skin: f64) {
        for index in 1..points.len() {
            let leg = Ray::new(points[index - 1], points[index]);
            let spans =
                (self.parts.iter()).filter_map(|p| p.span(&leg, (self.range - skin).max(0.)));
            let ahead = spans.filter(|&(enter, exit)| enter <= leg.length && exit >= 0.);
            if let Some(enter) = ahead.map(|(enter, _)| enter.max(0.)).reduce(f64::min) {
                points.truncate(index);
                return points.push(leg.at(enter));
            }
        }
    }
}

impl Planner<'_> {
    /// The free cells at the edge of a zone: in it, or a clear step from it.
    pub(super) fn zone_cells(&self, zone: &Zone) -> Vec<IVec2> {
        let layout = &self.scene.layout;
        // A zone that hugs a solid target may hold no free cell at all.
        let outer = (zone.range + RING).max(self.layer.reach + RING);
        let mut cells = Vec::new();
        for part in &zone.parts {
            let area = Aabb::grow(part.bounds(), outer).cells(layout.size);
            let [outside, core] =
                [outer, (zone.range - RING).max(0.)].map(|reach| Profile::new(part, reach, |p| p));
            for y in area.min.y..area.max.y {
                let columns = |profile: &Profile| {
                    let (enter, exit) = profile.span(f64::from(y) + 0.5)?;
                    let (from, to) = centers(enter, exit);
                    Some((from.max(area.min.x), to.min(area.max.x)))
                };
                let Some((from, to)) = columns(&outside) else {
                    continue;
                };
                let skipped = columns(&core).filter(|(a, b)| zone.range > RING && a < b);
                let (left, right) = skipped.unwrap_or((to, to));
                cells.extend((from..left).chain(right..to).map(|x| IVec2::new(x, y)));
            }
        }
        cells.retain(|&cell| self.layer.is_open(cell));
        cells.sort_unstable_by_key(|cell| (cell.y, cell.x));
        cells.dedup();
        cells.retain(|&cell| {
            let entry = zone.entry(center(cell), layout.skin);
            entry == center(cell) || layout.contains(entry) && self.is_clear(center(cell), entry)
        });
        cells
    }
}
