//! The waypoints that an agent walks, and distances along them.

use bevy::math::Vec2;

use super::{Gait, Quarry, Surroundings};
use crate::map::Clearance;
use crate::route::PartialReason;

/// What a course leads to. Agents that share a goal gather round it.
#[derive(Clone, Copy, Debug)]
pub struct Aim {
    pub goal: Vec2,
    /// Why the course ends short of the goal.
    pub partial: Option<PartialReason>,
}

impl Aim {
    pub fn differs(self, other: Self, tolerance: f32) -> bool {
        self.goal.distance(other.goal) > tolerance
            || self.partial.is_some() != other.partial.is_some()
    }
}

#[derive(Clone, Copy)]
pub struct Course<'a> {
    /// Finite, and never empty.
    pub points: &'a [Vec2],
    pub aim: Aim,
    /// The distance to the goal from the last point, if the points are only the next stretch.
    pub beyond: f32,
    /// Whether the points are only what is left of an earlier path.
    pub is_pending: bool,
    /// Whether it was found on the grid, and so starts at the agent and is clear of obstacles.
    pub is_solved: bool,
    /// Whether the first segment is an escape from a bad start.
    pub escapes: bool,
    /// Whether the first point comes again after the last.
    pub repeats: bool,
    /// Whether the goal has changed since it was found, so that its end is no arrival.
    pub is_outdated: bool,
    /// Its goal, if that is a region or may move.
    pub quarry: Option<Quarry<'a>>,
    /// What it is clear of, if it goes round agents that stand in the way.
    pub detour: Option<Clearance>,
}

/// A place on a course.
#[derive(Clone, Copy)]
pub struct Place {
    pub point: Vec2,
    /// The index of the waypoint ahead.
    pub next: usize,
}

impl<'a> Course<'a> {
    pub fn given(points: &'a [Vec2], repeats: bool) -> Option<Self> {
        Some(Self {
            points,
            aim: Aim {
                goal: *points.last()?,
                partial: None,
            },
            beyond: 0.,
            is_pending: false,
            is_solved: false,
            escapes: false,
            repeats,
            is_outdated: false,
            quarry: None,
            detour: None,
        })
    }

    /// Makes its end the entry of a link, with so much still to go from there. That is no arrival, and no place to brake for.
    pub fn lead_to_link(&mut self, beyond: f32, gait: &Gait, world: &dyn Surroundings) {
        self.beyond = beyond.max(gait.stopping_distance + 2. * gait.slack(world));
        (self.is_outdated, self.quarry) = (true, None);
    }

    /// The waypoint that follows another.
    pub fn after(&self, index: usize) -> Option<usize> {
        match index + 1 < self.points.len() {
            true => Some(index + 1),
            false => self.repeats.then_some(0),
        }
    }

    /// Whether a place is level with the waypoint ahead of it, or further on.
    pub fn has_passed(&self, Place { point, next }: Place) -> bool {
        let waypoint = self.points[next];
        next > 0 && (point - waypoint).dot(waypoint - self.points[next - 1]) >= 0.
    }

    /// Whether a place is level with the start of the segment that leads to the waypoint `after`.
    pub fn has_passed_outgoing(&self, Place { point, next }: Place, after: usize) -> bool {
        (point - self.points[next]).dot(self.points[after] - self.points[next]) >= 0.
    }

    /// The distance from a place to the end.
    pub fn remaining(&self, place: Place) -> f32 {
        self.remaining_given(place, self.length_from(place.next))
    }

    /// The same, given [`length_from`](Self::length_from) the waypoint ahead.
    pub fn remaining_given(&self, Place { point, next }: Place, length: f32) -> f32 {
        point.distance(self.points[next]) + length + self.beyond
    }

    /// The distance from a waypoint to the last.
    pub fn length_from(&self, index: usize) -> f32 {
        self.points[index..]
            .windows(2)
            .map(|segment| segment[0].distance(segment[1]))
            .sum()
    }

    /// The place that is `distance` further on, but no more than one lap and not past the end.
    pub fn advance(&self, mut place: Place, mut distance: f32) -> Place {
        for _ in 0..=self.points.len() {
            let waypoint = self.points[place.next];
            let segment = place.point.as_dvec2().distance(waypoint.as_dvec2());
            if f64::from(distance) < segment {
                let moved = (place.point.as_dvec2()).move_towards(waypoint.into(), distance.into());
                place.point = moved.as_vec2();
                break;
            }
            (place.point, distance) = (waypoint, (f64::from(distance) - segment) as f32);
            match self.after(place.next) {
                Some(next) => place.next = next,
                None => break,
            }
        }
        place
    }
}
