//! The ground that is within range of a target.

use std::sync::Arc;

use bevy::math::{DVec2, IVec2};
use smallvec::SmallVec;

use super::{Goal, Planner, crosses_wall};
use crate::geometry::{
    Cluster, Convex, FAR_OUTSIDE, Placed, Ray, Silhouette, Spot, center, centers,
};
use crate::map::Caster;

/// A band this many cells wide can't be crossed without stepping on a cell in it.
const RING: f64 = 1.5;

/// How far apart, in cells, the points of a path are from which a hidden target is looked for.
const LOOK_EVERY: f64 = 0.5;
/// The steps of work that it takes to place one part of a target.
const STEPS_PER_PART: u64 = 2;

/// How near to a goal is near enough.
#[derive(Clone, Copy, PartialEq)]
pub struct Reach {
    /// Zero or more.
    pub range: f32,
    pub needs_sight: bool,
}

#[derive(Clone)]
pub struct Zone {
    /// The target: a point, or the parts of its shapes.
    parts: Arc<Cluster>,
    pub range: f64,
    /// The least that an agent's centre can be from the target.
    pub touch: f64,
    pub needs_sight: bool,
}

impl Zone {
    /// How far a point is from the target, and the direction that leads away.
    pub fn nearest(&self, point: DVec2) -> (f64, DVec2) {
        self.parts.separation(point)
    }

    /// Whether nothing hides the target from a point, given [`nearest`](Self::nearest) for that. The
    /// solid that the target is, or is in, does not hide it.
    pub fn is_seen(&self, caster: Caster, from: DVec2, (distance, away): (f64, DVec2)) -> bool {
        let ray = || Ray::new(from - away * distance, from);
        let (caster, width) = (caster.past_standers(), caster.layout.margins.reused);
        !self.needs_sight || distance <= 0. || !crosses_wall(caster, &ray(), width)
    }

    pub fn contains(&self, point: DVec2) -> bool {
        self.nearest(point).0 <= self.range
    }

    /// The point of the zone that is nearest to `point`.
    pub fn entry(&self, point: DVec2, margin: f64) -> DVec2 {
        let (distance, away) = self.nearest(point);
        point - away * (distance - (self.range - margin).max(0.)).max(0.)
    }
}

impl Goal {
    pub(super) fn needs_sight(&self) -> bool {
        self.zone.as_ref().is_some_and(|zone| zone.needs_sight)
    }

    /// The same goal, with no need of a clear line.
    pub(super) fn through_walls(&self) -> Self {
        let mut goal = self.clone();
        (goal.zone.iter_mut()).for_each(|zone| zone.needs_sight = false);
        goal
    }

    /// The target itself.
    pub(super) fn up_close(&self) -> Self {
        let zone = self.zone.clone().filter(|zone| zone.touch > 0.);
        Self {
            floor: self.floor,
            spot: self.spot,
            zone: zone.map(|zone| Zone {
                range: zone.touch,
                ..zone
            }),
        }
    }
}

impl Planner<'_> {
    /// A point to get to or, with a reach, the ground within that of the point or of a target's shapes.
    pub fn goal(&self, spot: Spot, reach: Option<Reach>, target: &[Placed]) -> Goal {
        let layout = self.caster.layout;
        let zone = reach.map(|Reach { range, needs_sight }| {
            let shapes = target.iter().filter_map(|shape| shape.parts(layout).ok());
            let mut parts: Vec<Convex> = shapes.flat_map(|parts| parts.convex).collect();
            let mut touch = self.radius + layout.margins.touching;
            if parts.is_empty() {
                (parts, touch) = (vec![Convex::new([spot.at], 0.)], 0.);
            }
            self.spend(parts.len() as u64 * STEPS_PER_PART, 0);
            Zone {
                parts: Arc::new(Cluster::new(parts)),
                range: layout.cells(range).min(2. * FAR_OUTSIDE).max(touch),
                touch,
                needs_sight,
            }
        });
        let zone = zone.filter(|zone| zone.range > layout.margins.path);
        Goal {
            floor: self.floor,
            spot,
            zone,
        }
    }

    /// Whether the target of a goal can be seen from a point, if it has to be.
    pub(super) fn sees_goal(&self, from: DVec2, goal: &Goal) -> bool {
        goal.zone
            .as_ref()
            .is_none_or(|zone| self.sees_target(from, zone))
    }

    fn sees_target(&self, from: DVec2, zone: &Zone) -> bool {
        !zone.needs_sight || zone.is_seen(self.caster, from, zone.nearest(from))
    }

    /// Cuts a path off where it first comes within range, and within sight if it has to.
    pub(super) fn stop_in(&self, zone: &Zone, points: &mut Vec<DVec2>) {
        let range = (zone.range - self.caster.layout.margins.path).max(0.);
        for index in 1..points.len() {
            let segment = Ray::new(points[index - 1], points[index]);
            let mut spans: SmallVec<[_; 4]> = zone.parts.spans(&segment, range).collect();
            spans.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let mut next = 0_f64;
            for (enter, exit) in spans {
                next = next.max(enter);
                while next <= exit {
                    self.spend(zone.needs_sight.into(), 0);
                    if self.sees_target(segment.at(next), zone) {
                        points.truncate(index);
                        return points.push(segment.at(next));
                    }
                    next += LOOK_EVERY;
                }
            }
        }
    }

    /// The cells at which a search from `from` for a zone ends: those just inside it, or if none of
    /// them can be reached, those that are a clear step from it. A zone that is small or hugs a solid
    /// target may hold no free cell at all.
    pub fn zone_cells(&self, from: DVec2, zone: &Zone) -> Vec<IVec2> {
        let start = self.snap(from);
        self.zone_cells_for(zone, |&cell| {
            start.is_some_and(|start| self.connects(start, cell))
        })
    }

    /// The same, given which cells can be reached.
    pub(super) fn zone_cells_for(
        &self,
        zone: &Zone,
        is_reached: impl Fn(&IVec2) -> bool,
    ) -> Vec<IVec2> {
        let layout = &self.caster.layout;
        // A target can come into sight anywhere within range.
        let mut cells = match zone.needs_sight {
            true => self.cells_within(zone),
            false => self.ring(zone, zone.range - RING, zone.range - layout.margins.path),
        };
        if !cells.iter().any(is_reached) {
            let outer = zone.range.max(self.layer.barriers.reach) + RING;
            cells.extend(
                self.ring(zone, zone.range - layout.margins.path, outer)
                    .into_iter()
                    .filter(|&cell| {
                        let entry = zone.entry(center(cell), layout.margins.path);
                        layout.contains(entry)
                            && self.is_clear(center(cell), entry)
                            && self.sees_target(entry, zone)
                    }),
            );
        }
        cells
    }

    /// Every free cell whose centre is in a zone, and in sight of the target if it has to be.
    pub fn cells_within(&self, zone: &Zone) -> Vec<IVec2> {
        let mut cells = self.ring(zone, 0., zone.range);
        self.spend(cells.len() as u64 * u64::from(zone.needs_sight), 0);
        cells.retain(|&cell| self.sees_target(center(cell), zone));
        cells
    }

    /// The free cells whose centres are between two distances from a zone's target.
    fn ring(&self, zone: &Zone, inner: f64, outer: f64) -> Vec<IVec2> {
        // Where each part's disc and hole start and stop in each row, with what that adds to how many
        // discs and holes cover a cell.
        let mut edges: Vec<(i32, i32, IVec2)> = Vec::new();
        for part in zone.parts.parts() {
            let hole = (inner > 0.).then_some((inner, IVec2::Y));
            for (reach, cover) in [(outer, IVec2::X)].into_iter().chain(hole) {
                let area = part.bounds().grow(reach).cells(self.caster.layout.size);
                let silhouette = Silhouette::new(part, reach, |p| p);
                for y in area.min.y..area.max.y {
                    let span = silhouette.span(f64::from(y) + 0.5);
                    let (from, to) = span.map_or((0, 0), |(enter, exit)| centers(enter, exit));
                    let (from, to) = (from.max(area.min.x), to.min(area.max.x));
                    if from < to {
                        edges.extend([(y, from, cover), (y, to, -cover)]);
                    }
                }
            }
        }
        self.spend(edges.len() as u64 / 2, 0);
        // This sort merges the runs that are in order already.
        edges.sort_by_key(|&(y, x, _)| (y, x));
        let (mut cells, mut covers) = (Vec::new(), IVec2::ZERO);
        for pair in edges.windows(2) {
            let ((y, from, change), (_, to, _)) = (pair[0], pair[1]);
            covers += change;
            if covers.x > 0 && covers.y == 0 {
                let row = (from..to).map(|x| IVec2::new(x, y));
                cells.extend(row.filter(|&cell| self.layer.is_open(cell)));
            }
        }
        cells
    }
}
