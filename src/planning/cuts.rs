//! Finds the paths that a change has cut, and what is left of each.

use std::ops::Range;

use bevy::math::{DVec2, Rect, Vec2};

use super::watch::WatchKey;
use super::{Record, Watchlist};
use crate::geometry::tolerance::HAIR;
use crate::geometry::{Aabb, Layout, Ray, length};
use crate::route::{Floor, Leg, LegKind, Network, Passage, Path, Planner, Realm, crosses_wall};
use crate::search::Atlas;

/// The most jobs that a frame's changes are split into.
const SHARES: usize = 16;
/// How far, in cells, beyond an agent's radius an obstacle can block a cell that a step touches.
const STEP_REACH: f64 = 2.5;

/// Splits some changed areas into jobs for [`find_cuts`].
pub fn shares(areas: &[Aabb]) -> Vec<&[Aabb]> {
    areas.chunks(areas.len().div_ceil(SHARES).max(2)).collect()
}

/// The owner of each path that is cut near some areas, the number of the segment, and the part of
/// the path before the cut. A path comes once for each segment that is cut.
pub fn find_cuts<'a, K: Copy + Ord>(
    areas: &[Aabb],
    watched: &Watchlist<K>,
    record_of: impl Fn(K) -> Option<&'a Record>,
    (floor, atlas): (Floor, &Atlas),
) -> Vec<(K, u32, Path)> {
    let cut = |(owner, number): (K, u32)| {
        Some((
            owner,
            number,
            record_of(owner)?.cut_from(number as usize, atlas)?,
        ))
    };
    watched
        .near((floor, atlas.map.layout()), areas)
        .into_iter()
        .filter_map(cut)
        .collect()
}

fn segment(layout: &Layout, ends: &[Vec2]) -> Ray {
    let [from, to] = [0, 1].map(|end| layout.locate(ends[end]).map_or(DVec2::ZERO, |spot| spot.at));
    Ray::new(from, to)
}

/// A segment, with the steps after it that go the same way. They are watched as one.
fn run_from(path: &Path, first: usize) -> Option<Range<usize>> {
    let mut headings = path
        .points
        .get(first..)?
        .windows(2)
        .map(|ends| (ends[0].cmplt(ends[1]), ends[0].cmpgt(ends[1])));
    let (heading, is_step) = (headings.next()?, |segment: usize| {
        path.kind_of(segment) == LegKind::Steps
    });
    let alike = headings
        .zip(first + 1..)
        .take_while(|&(it, segment)| is_step(first) && it == heading && is_step(segment));
    Some(first..first + 1 + alike.count())
}

impl Record {
    /// Starts to watch for changes near the path. Many threads can do this at once.
    pub fn watch<K: Copy + Ord>(&self, list: &Watchlist<K>, key: WatchKey, realm: &Realm) {
        let Ok(path) = &self.answer else {
            return;
        };
        let (has_steps, mut next) = (path.legs.iter().any(|leg| leg.kind == LegKind::Steps), 0);
        for walk in path.walks() {
            let (end, Some(layout)) = (
                next + walk.points.len() - 1,
                realm.atlas(walk.floor).map(|it| it.map.layout()),
            ) else {
                return;
            };
            let margin = if has_steps {
                STEP_REACH
            } else {
                layout.margins.path
            };
            let segments = std::iter::from_fn(|| {
                let run = run_from(path, next).filter(|_| next < end)?;
                let ray = segment(layout, &[path.points[run.start], path.points[run.end]]);
                Some((ray, std::mem::replace(&mut next, run.end) as u32))
            });
            list.trace(
                key,
                (walk.floor, layout),
                segments,
                self.question.profile.clearance.radius_in(layout) + margin,
            );
            next = end + 1;
        }
    }

    /// Whether the path leaves an area of a floor, or is on the floor and comes near to doing so.
    pub fn leaves(&self, floor: Floor, area: Rect) -> bool {
        let (walks, area) = (
            self.answer.iter().flat_map(Path::walks),
            area.inflate(-self.question.profile.clearance.radius),
        );
        walks
            .filter(|it| it.floor == floor)
            .flat_map(|it| it.points)
            .any(|&point| !area.contains(point))
    }

    fn clear_part(&self) -> Option<&Path> {
        self.remnant.as_ref().or(self.answer.as_ref().ok())
    }

    /// Whether a link on the path is no longer just as it was.
    pub fn has_changed_links(&self, network: Option<&Network>) -> bool {
        let mut links = self
            .clear_part()
            .into_iter()
            .flat_map(|it| &it.hops)
            .map(|it| &it.passage.link);
        links.any(|link| network.and_then(|it| it.get(link.key)) != Some(link))
    }

    /// The segment of the first link on the path that can't be taken as it was, and the part of the path before that. One that
    /// has only changed its cost, or has moved by `leeway`, can.
    pub fn cut_by_links(&self, network: Option<&Network>, leeway: f32) -> Option<(u32, Path)> {
        let path = self.clear_part()?;
        let serves = |Passage {
                          link: old,
                          is_reversed,
                          ..
                      }: &Passage| {
            let new = network.and_then(|it| it.get(old.key));
            new.is_some_and(|new| {
                new.leads(old.ends, *is_reversed, leeway)
                    && (new.ground, new.widest) == (old.ground, old.widest)
            })
        };
        let index = path.hops.iter().find(|hop| !serves(&hop.passage))?.entry[0];
        Some((index as u32, up_to(path, index, None)))
    }

    /// The part of the path that is still clear, if what is watched from the segment at `first` is not.
    fn cut_from(&self, first: usize, atlas: &Atlas) -> Option<Path> {
        let path = self.clear_part()?;
        run_from(path, first)?.find_map(|index| self.cut(path, index, atlas))
    }

    fn cut(&self, path: &Path, index: usize, atlas: &Atlas) -> Option<Path> {
        let is_past_link = path.hops.first().is_some_and(|hop| hop.entry[0] < index);
        let (map, clearance) = (
            &atlas.map,
            &self.profiles()[usize::from(is_past_link)].clearance,
        );
        let (layout, caster) = (map.layout(), map.caster(clearance));
        let (ray, radius) = (
            segment(layout, path.points.get(index..index + 2)?),
            clearance.radius_in(layout),
        );
        let closed = map.closed_ground(clearance);
        let enters_closed = |end: DVec2| {
            (closed.as_ref()).is_some_and(|w| w.is_closed_between(layout, ray.from, end))
        };
        let is_blocked = || !map.line_of_sight(ray.from, ray.end(), clearance);
        let kind = path.kind_of(index);
        let is_cut = match kind {
            // An escape is also spoilt when what it leads out of goes, and leaves other things.
            LegKind::Escape if caster.fits(ray.from, radius + layout.margins.path) => {
                is_blocked() || !enters_closed(ray.from) && enters_closed(ray.end())
            }
            LegKind::Escape => crosses_wall(caster, &ray, HAIR),
            LegKind::Walk => is_blocked() || enters_closed(ray.end()),
            LegKind::Steps => {
                let cells = [ray.from, ray.end()].map(|end| layout.cell_at(end));
                !Planner::new(atlas, &self.question.profile, false).can_step(cells)
            }
            LegKind::Link => false,
        };
        is_cut.then(|| {
            let clear = caster.clear_length(&ray, radius + layout.margins.standing);
            let has_stub = kind != LegKind::Steps && clear > 0. && !enters_closed(ray.at(clear));
            up_to(
                path,
                index,
                has_stub.then(|| layout.to_world(ray.at(clear))),
            )
        })
    }
}

/// A path up to one of its points, and perhaps on to another.
fn up_to(path: &Path, index: usize, stub: Option<Vec2>) -> Path {
    let legs = path.legs.iter().copied().filter(|leg| leg.first < index);
    let mut part = Path {
        points: path.points[..=index].iter().copied().chain(stub).collect(),
        legs: legs
            .chain([Leg {
                kind: LegKind::Walk,
                first: index,
            }])
            .collect(),
        floor: path.floor,
        hops: path
            .hops
            .iter()
            .copied()
            .filter(|hop| hop.entry[0] < index)
            .collect(),
        ..Path::default()
    };
    let links = part.hops.iter().map(|hop| hop.passage.link.cost);
    part.cost = part
        .walks()
        .map(|walk| length(walk.points) as f32)
        .chain(links)
        .sum();
    part
}
