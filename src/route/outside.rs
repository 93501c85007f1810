//! Paths that start or end outside the bounds of a map that has no edge.
//!
//! There are no cells there, but there may be obstacles. The way is straight, or else from corner to corner of
//! the boxes round those that it meets.

use std::ops::ControlFlow;

use bevy::math::DVec2;

use super::{Goal, NoWay, PartialReason, Path, Planner, Route};
use crate::geometry::{Aabb, Convex, Ray, Spot};

/// The most casts that the way between two points may take.
const MOST_CASTS: u32 = 400;
/// A cast counts as a step more for each so many cells.
const CELLS_A_STEP: f64 = 8.;
/// The most obstacles that a start is stepped out of.
const MOST_SHOVES: usize = 8;
/// How far ahead, in cells, an agent with no path looks.
const FORESIGHT: f64 = 24.;
/// The gap, in cells, that is left round a box.
const BERTH: f64 = 0.25;

/// A corner that a way may turn at.
struct Turning {
    at: DVec2,
    /// The length of the best way there, and the bend before.
    way: Option<(f64, usize)>,
    is_done: bool,
}

impl Planner<'_> {
    pub(super) fn goes_outside(&self, start: Spot, goal: &Goal) -> bool {
        let layout = self.caster.layout;
        layout.is_endless
            && !(layout.contains(start.at) && layout.contains(self.target(start.at, goal)))
    }

    pub(super) fn is_outside(&self, point: DVec2) -> bool {
        self.caster.layout.is_endless && !self.caster.layout.contains(point)
    }

    /// As [`footing`](Self::footing), but a start that is outside a map with no edge stays there.
    pub(super) fn footing_anywhere(&self, point: DVec2) -> Result<DVec2, NoWay> {
        match self.is_outside(point) {
            true => self.shoved(point).ok_or(NoWay::Enclosed),
            false => self.footing(point),
        }
    }

    /// The free point within the bounds that stands for one outside a map with no edge.
    pub(super) fn gateway(&self, point: DVec2) -> Option<DVec2> {
        let area = self.caster.layout.area().grow(-0.5);
        self.is_outside(point)
            .then(|| self.closest_walkable(point.max(area.min).min(area.max)))?
    }

    pub(super) fn find_outside(&self, start: Spot, goal: &Goal) -> Result<Path, NoWay> {
        let layout = self.caster.layout;
        let from = self.footing_anywhere(start.at)?;
        let target = self.target(from, goal);
        let is_straight = self.weights.is_none() && self.blocker(from, target).is_none();
        let by_cells =
            layout
                .clip(from, target)
                .filter(|_| !is_straight)
                .and_then(|[entry, exit]| {
                    let (mut points, has_entered) = self.stray(from, self.closest_walkable(entry)?);
                    let (entry, edge) = (
                        points.pop().filter(|_| has_entered)?,
                        Goal {
                            spot: layout.spot(exit),
                            zone: None,
                            ..*goal
                        },
                    );
                    let is_inside = layout.contains(target);
                    let route = self.plan(entry, if is_inside { goal } else { &edge });
                    points.extend(route.points);
                    if is_inside {
                        return Some((points, route.shortfall));
                    }
                    let (tail, has_arrived) = self.stray(points.pop()?, target);
                    points.extend(tail);
                    Some((points, (!has_arrived).then_some(PartialReason::GoalOutside)))
                });
        let (mut points, shortfall) = by_cells.unwrap_or_else(|| {
            let (points, has_arrived) = self.stray(from, target);
            (points, (!has_arrived).then_some(PartialReason::GoalOutside))
        });
        points.dedup();
        self.trim(&mut points, goal.zone.as_ref());
        let extra = |[from, to]: [DVec2; 2]| self.cost(&[from, to]) - from.distance(to);
        let costs = points
            .windows(2)
            .map(|it| it[0].distance(it[1]) + layout.clip(it[0], it[1]).map_or(0., extra));
        let route = Route {
            cost: costs.sum(),
            grid_points: points.clone(),
            points,
            shortfall,
        };
        Ok(self.publish(&route, start, goal.spot))
    }

    /// The point to head straight for, on the way to another that no cells lead to.
    pub fn stray_towards(&self, from: DVec2, to: DVec2) -> Option<DVec2> {
        let footing = self.footing_anywhere(from).ok()?;
        let (way, _) = self.stray(footing, footing.move_towards(to, FORESIGHT));
        way.into_iter()
            .find(|it| it.distance(from) > BERTH / 2.)
            .or(Some(to).filter(|it| it.distance(from) <= BERTH / 2.))
    }

    /// A point, moved clear of the obstacles that it is in or against.
    fn shoved(&self, mut point: DVec2) -> Option<DVec2> {
        for _ in 0..MOST_SHOVES {
            let mut deepest = (0., DVec2::ZERO);
            self.caster
                .each_hit(&Ray::new(point, point), self.reach, |part| {
                    let (distance, away) = part.shape.separation(point);
                    deepest = std::cmp::max_by(deepest, (self.reach - distance, away), |a, b| {
                        a.0.total_cmp(&b.0)
                    });
                });
            if deepest.0 <= 0. {
                return Some(point);
            }
            point += deepest.1 * (deepest.0 + self.caster.layout.margins.overshoot());
        }
        None
    }

    /// The box round something that is in the way of a straight line. Closed ground counts as all of the bounds.
    fn blocker(&self, from: DVec2, to: DVec2) -> Option<Aabb> {
        let (ray, layout) = (Ray::new(from, to), self.caster.layout);
        self.spend(
            1 + (ray.length.min(layout.extent.length()) / CELLS_A_STEP) as u64,
            0,
        );
        let obstacle = self.caster.along(&ray, self.reach, |part| {
            match part.shape.hits(&ray, self.reach) {
                true => ControlFlow::Break(part.shape.bounds().grow(self.reach)),
                false => ControlFlow::Continue(()),
            }
        });
        obstacle.or_else(|| {
            let ([from, to], weights) = (layout.clip(from, to)?, self.weights.as_ref()?);
            weights
                .along_safely(from, to)
                .is_infinite()
                .then(|| layout.area())
        })
    }

    /// A clear way towards a point that takes no cells, and whether it gets there. It is A* over the corners that it finds.
    fn stray(&self, from: DVec2, to: DVec2) -> (Vec<DVec2>, bool) {
        let bend = |at: DVec2| Turning {
            at,
            way: None,
            is_done: false,
        };
        let (mut bends, mut casts) = (
            vec![
                Turning {
                    way: Some((0., 0)),
                    ..bend(from)
                },
                bend(to),
            ],
            0,
        );
        while casts < MOST_CASTS {
            let open = bends.iter().enumerate().filter(|it| !it.1.is_done);
            let open = open.filter_map(|(number, it)| {
                Some((number, it.way?.0, it.way?.0 + it.at.distance(to)))
            });
            let Some((here, length, _)) = open
                .min_by(|a, b| a.2.total_cmp(&b.2))
                .filter(|it| it.0 != 1)
            else {
                break;
            };
            bends[here].is_done = true;
            let (at, mut tried) = (bends[here].at, vec![1]);
            for turn in 0.. {
                let Some(&next) = tried.get(turn).filter(|_| casts < MOST_CASTS) else {
                    break;
                };
                casts += 1;
                let Some(blocker) = self.blocker(at, bends[next].at) else {
                    let length = length + at.distance(bends[next].at);
                    if bends[next].way.is_none_or(|known| length < known.0) {
                        bends[next].way = Some((length, here));
                    }
                    continue;
                };
                for corner in Convex::rectangle(blocker.grow(BERTH)).vertices {
                    let number = bends
                        .iter()
                        .position(|it| it.at == corner)
                        .unwrap_or(bends.len());
                    bends.extend((number == bends.len()).then(|| bend(corner)));
                    tried.extend(
                        (!bends[number].is_done && !tried.contains(&number)).then_some(number),
                    );
                }
            }
        }
        let reached = (0..bends.len()).filter(|&it| bends[it].way.is_some());
        let end = reached.min_by(|&a, &b| {
            bends[a]
                .at
                .distance(to)
                .total_cmp(&bends[b].at.distance(to))
        });
        let back = std::iter::successors(end, |&it| {
            bends[it].way.filter(|_| it != 0).map(|way| way.1)
        });
        let mut points = Vec::from_iter(back.map(|it| bends[it].at));
        points.reverse();
        let has_arrived = points.last() == Some(&to);
        (points, has_arrived)
    }
}
