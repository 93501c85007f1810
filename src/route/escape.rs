//! Gets an agent out of a bad start by one straight line.
//!
//! A start may be in or against an obstacle, outside the bounds, on closed ground, or in a gap too
//! narrow for any cell. The way out is the same for all: rays march outwards from it, each past
//! whatever is wrong with its end, and the shortest comes free first.

use std::f64::consts::TAU;

use bevy::math::DVec2;

use super::{NoWay, Planner};
use crate::geometry::tolerance::HAIR;
use crate::geometry::{Convex, Ray};
use crate::map::Caster;

/// Directions tried all round the start. As many again are then tried close to the best.
const DIRECTIONS: u32 = 32;
/// The steps of work that an escape counts for, and each move of a ray.
const STEPS: u64 = 32;
const STEPS_PER_MOVE: u64 = 3;
/// How far, in cells, beyond its own reach an agent in a narrow gap looks for the gap's walls.
const GAP: f64 = 2.;
/// How far apart, in cells, the points along such a gap are that are tried as a way out.
const STRIDE: f64 = 8.;

/// What is wrong with a start, which decides what its rays may cross.
#[derive(Clone, Copy, PartialEq)]
enum Trouble {
    /// It is in or against an obstacle, or outside. A ray may cross closed ground, but no second wall.
    Overlap,
    /// A ray keeps clear of the obstacles.
    ClosedGround,
    /// The agent fits, but sees no free cell. A ray keeps clear of closed ground too.
    NoCell,
}

/// The obstacles near a start.
#[derive(Default)]
struct Nearby {
    /// How far the start is inside the worst of them, and the way out of that.
    depth: f64,
    away: DVec2,
    /// The most room that one of them asks for.
    room: f64,
    /// The directions along their walls. One of them is the only way out of a long, narrow alley.
    along: Vec<DVec2>,
}

fn fan(around: DVec2, width: f64) -> impl Iterator<Item = DVec2> {
    let angles = (0..DIRECTIONS).map(move |i| (f64::from(i) / f64::from(DIRECTIONS) - 0.5) * width);
    angles.map(move |angle| DVec2::from_angle(angle).rotate(around))
}

impl Planner<'_> {
    /// `start` itself if the agent fits there, or else the nearest place that it can escape to.
    pub fn footing(&self, start: DVec2) -> Result<DVec2, NoWay> {
        if self.fits(start) {
            return Ok(start);
        }
        self.spend(STEPS, 0);
        let (layout, near) = (self.caster.layout, self.nearby(start, self.reach));
        let trouble = match self.caster.fits(start, self.reach) {
            true => Trouble::ClosedGround,
            false => Trouble::Overlap,
        };
        // Only a ray that may cross anything can take up where it left off.
        let exit = |directions: Vec<DVec2>, limit: f64, fan: Option<usize>| {
            self.exits(
                start,
                trouble,
                directions,
                limit,
                fan.filter(|_| trouble == Trouble::Overlap),
            )
            .next()
        };
        // A fan could miss a small island in closed ground.
        let towards_cells = || {
            let has_closed = self.weights.iter().filter(|w| !w.closed.is_empty());
            let centers = has_closed.flat_map(|_| self.closest_centers(start));
            centers.map(|center| Ray::new(start, center))
        };
        // Terrain goes by cells, so the closest is the best. No way out is shorter than the deepest overlap.
        let obvious = match trouble {
            Trouble::ClosedGround => {
                towards_cells().find(|ray| self.caster.is_clear(start, ray.end(), self.reach))
            }
            _ => exit(vec![near.away], near.depth + layout.margins.standing, None),
        };
        let ray = obvious.or_else(|| {
            let likely = near.along.iter().copied().chain([near.away]);
            let likely = likely.chain(towards_cells().map(|ray| ray.direction));
            let rough = exit(
                fan(DVec2::X, TAU).chain(likely).collect(),
                f64::INFINITY,
                Some(0),
            )?;
            let close = fan(rough.direction, 2. * TAU / f64::from(DIRECTIONS));
            exit(close.collect(), rough.length, Some(1)).or(Some(rough))
        });
        let ray = ray.ok_or(NoWay::Enclosed)?;

        // Stopping right beside a moving obstacle would have it cut the path again in the next frame.
        let roomy = ray.at(ray.length + near.room);
        let end = ray.end().clamp(DVec2::ZERO, layout.extent);
        let has_room = near.room > 0. && layout.contains(roomy) && self.is_clear(end, roomy);
        Ok(if has_room { roomy } else { end })
    }

    /// The closest place at which the agent fits: on the point's own side of a wall, if there is room.
    pub fn closest_walkable(&self, point: DVec2) -> Option<DVec2> {
        let footing = self.footing(point).ok();
        footing.or_else(|| self.closest_centers(point).next())
    }

    /// For a point at which the agent fits but sees no free cell, the nearest points that do, along
    /// each wall round it. A clear line can take an agent deep into a gap that the cells miss.
    pub fn ways_out(&self, from: DVec2) -> Vec<DVec2> {
        if self.snap(from).is_some() {
            return Vec::new();
        }
        let along = self.nearby(from, self.reach + GAP).along;
        let exits = self.exits(from, Trouble::NoCell, along, f64::INFINITY, None);
        exits.map(|ray| ray.end()).collect()
    }

    fn nearby(&self, start: DVec2, range: f64) -> Nearby {
        let inside = start.clamp(DVec2::ZERO, self.caster.layout.extent);
        let mut near = Nearby {
            depth: start.distance(inside),
            away: (inside - start).normalize_or_zero(),
            ..Nearby::default()
        };
        self.caster
            .each_hit(&Ray::new(start, start), range, |part| {
                let (distance, away) = part.shape.separation(start);
                near.room = near.room.max(part.room.into());
                if self.reach - distance > near.depth {
                    (near.depth, near.away) = (self.reach - distance, away);
                }
                let is_new = |known: &DVec2| known.dot(away.perp()) < 1. - 1e-9;
                if near.along.len() < DIRECTIONS as usize && near.along.iter().all(is_new) {
                    near.along.extend([away.perp(), -away.perp()]);
                }
            });
        near
    }

    /// The rays that come free within `limit`, shortest first. It always marches the one that is least far.
    /// With the number of a fan, it may stop and go on in a later frame.
    fn exits(
        &self,
        start: DVec2,
        trouble: Trouble,
        directions: Vec<DVec2>,
        limit: f64,
        fan: Option<usize>,
    ) -> impl Iterator<Item = Ray> {
        let bounds = Convex::rectangle(self.caster.layout.area());
        let within_bounds = |direction: DVec2| {
            let mut ray = Ray::new(start, start + direction);
            let (enter, exit) = bounds.span(&ray, HAIR)?;
            ray.length = enter.max(fan.map_or(0., |fan| self.marched(fan)));
            Some((ray, exit.min(limit)))
        };
        let mut rays: Vec<(Ray, f64)> = directions.into_iter().filter_map(within_bounds).collect();
        std::iter::from_fn(move || {
            loop {
                let next = (0..rays.len())
                    .min_by(|&a, &b| rays[a].0.length.total_cmp(&rays[b].0.length))?;
                let (ray, limit) = rays[next];
                self.spend(STEPS_PER_MOVE, 0);
                if fan.is_some_and(|fan| !self.may_march(fan, ray.length, STEPS_PER_MOVE)) {
                    return None;
                }
                let may_go = |length: f64| match trouble {
                    _ if length > limit => false,
                    Trouble::Overlap => true,
                    Trouble::ClosedGround => {
                        self.caster.is_clear(ray.end(), ray.at(length), self.reach)
                    }
                    Trouble::NoCell => self.is_clear(ray.end(), ray.at(length)),
                };
                match self.next_try(&ray, trouble) {
                    Some(length) if may_go(length) => rays[next].0.length = length,
                    None if ray.length <= limit && !crosses_wall(self.caster, &ray, HAIR) => {
                        return Some(rays.remove(next).0);
                    }
                    _ => _ = rays.remove(next),
                }
            }
        })
    }

    /// The length that takes a ray past what is wrong with its end. `None` if nothing is.
    fn next_try(&self, ray: &Ray, trouble: Trouble) -> Option<f64> {
        let (end, margins) = (ray.end(), self.caster.layout.margins);
        if trouble == Trouble::NoCell {
            return self.snap(end).is_none().then_some(ray.length + STRIDE);
        }
        let past = |shape: &Convex, reach: f64| {
            let exit = shape
                .span(ray, reach + margins.overshoot())
                .map_or(0., |(_, exit)| exit);
            exit.max(ray.length + margins.overshoot())
        };
        let mut length = None::<f64>;
        self.caster
            .each_hit(&Ray::new(end, end), self.reach, |part| {
                length = Some(past(&part.shape, self.reach).max(length.unwrap_or(0.)));
            });
        length.or_else(|| {
            let weights = self.weights.as_ref()?;
            let square = weights.closed_near(end, margins.bank())?;
            Some(past(&Convex::rectangle(square.grow(margins.bank())), 0.))
        })
    }
}

/// Whether a ray of some half width enters an obstacle after it has been in the open.
pub fn crosses_wall(caster: Caster, ray: &Ray, width: f64) -> bool {
    let mut spans = Vec::new();
    caster.each_hit(ray, width, |part| spans.extend(part.shape.span(ray, width)));
    spans.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut solid_until = 0.;
    for (enter, exit) in spans {
        if enter > solid_until {
            return true;
        }
        // Tiles that are meant to touch may miss each other by a rounding error.
        solid_until = f64::max(solid_until, exit + caster.layout.margins.path);
    }
    false
}
