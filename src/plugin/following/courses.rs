//! Makes a course of whatever a follower has been given to walk.

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;

use super::{FollowField, Waypoints};
use crate::geometry::length;
use crate::map::Clearance;
use crate::movement::{Aim, Course, Gait, Surroundings};
use crate::plugin::grids::{NavGrid, NavPath, PathLink, PathStatus};

/// The most points of a field that one step looks ahead by.
const MAX_HOPS: usize = 64;

/// What a follower walks. It is the first of these that it has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Guide {
    Waypoints,
    Field,
    Path,
    /// It only steps out of what is built on it.
    #[default]
    None,
}

/// A course, when what it was made of last changed, and the link that it leads to.
pub type Dated<'a> = Option<(Course<'a>, Tick, Option<PathLink>)>;

/// The walk of a path that a follower is on, or is crossing to.
#[derive(Clone, Debug, Default)]
pub struct LegInHand {
    pub number: usize,
    /// The number of its first point.
    pub first: usize,
    /// The path's first point, and when that last changed.
    pub origin: Option<Vec2>,
    date: Option<Tick>,
    /// A walk, and the distance from its end to the path's.
    beyond: Option<(usize, f32)>,
}

impl LegInHand {
    /// A new path is walked from its start. One that has been cut is gone on with.
    pub fn follow(&mut self, path: &Ref<NavPath>) {
        if self.date.replace(path.last_changed()) != self.date {
            let origin = path.points().first().copied();
            let is_same = std::mem::replace(&mut self.origin, origin) == origin
                && path.status() == PathStatus::Pending;
            (self.number, self.beyond) = (self.number * usize::from(is_same), None);
        }
        self.first = path.first_of(self.number);
    }

    fn beyond(&mut self, path: &NavPath) -> f32 {
        let rest = path
            .walks(false)
            .skip(1)
            .zip(path.links())
            .skip(self.number);
        let known = self.beyond.filter(|it| it.0 == self.number);
        self.beyond
            .insert(known.unwrap_or_else(|| {
                (
                    self.number,
                    rest.map(|((_, points), link)| link.cost + length(points) as f32)
                        .sum(),
                )
            }))
            .1
    }
}

pub fn of_waypoints<'a>(given: &'a Ref<Waypoints>) -> Dated<'a> {
    Some((
        Course::given(&given.points, given.repeat)?,
        given.last_changed(),
        None,
    ))
}

/// There is none if the walk in hand is on another grid.
pub fn of_path<'a>(
    path: &'a Ref<NavPath>,
    leg: &mut LegInHand,
    gait: &Gait,
    grid: &NavGrid,
) -> Dated<'a> {
    let points = path
        .walk(leg.number)
        .filter(|it| it.0 == grid.binding.id)?
        .1;
    let (mut course, link) = (
        Course::given(points, false)?,
        path.links().get(leg.number).copied(),
    );
    (course.is_solved, course.escapes) = (true, path.steps_out && leg.number == 0);
    if link.is_some() {
        course.lead_to_link(leg.beyond(path), gait, grid.map());
    }
    match path.status() {
        PathStatus::Pending => course.is_pending = true,
        PathStatus::Partial(reason) => course.aim.partial = Some(reason),
        PathStatus::Complete | PathStatus::Failed(_) => {}
    }
    Some((course, path.last_changed(), link))
}

/// The way down a field from `position`, for at least `distance` or to its end.
pub fn of_field<'a>(
    field: &Ref<FollowField>,
    (position, distance): (Vec2, f32),
    gait: &Gait,
    grid: &NavGrid,
    points: &'a mut Vec<Vec2>,
) -> Dated<'a> {
    let (own, mut last, mut covered) = (field.0.on(grid.binding.id)?, position, 0.);
    points.clear();
    points.push(position);
    while points.len() == 1 || covered < distance && points.len() < MAX_HOPS {
        let next = own.next_on_foot(grid, last)?;
        if next == last && points.len() > 1 {
            break;
        }
        covered += std::mem::replace(&mut last, next).distance(next);
        points.push(next);
    }
    let (goal, beyond, link) = own.end_from(last).unwrap_or((Vec2::MAX, distance, None));
    let mut course = Course::given(points, false)?;
    (course.is_solved, course.beyond, course.aim) = (
        true,
        beyond,
        Aim {
            goal,
            partial: None,
        },
    );
    course.escapes = !grid.map().fits(position, &field.0.profile().clearance);
    if link.is_some() {
        course.lead_to_link(beyond, gait, grid.map());
    }
    Some((course, field.last_changed(), link))
}

/// The way out for an idle agent that is inside an obstacle.
#[derive(Clone, Debug, Default)]
pub struct WayOut {
    /// Whether it has been looked for since the map or the agent's size last changed.
    is_known: bool,
    points: Option<[Vec2; 2]>,
}

impl WayOut {
    pub fn look_again(&mut self) {
        self.is_known = false;
    }

    pub fn course(&mut self, position: Vec2, clearance: &Clearance, grid: &NavGrid) -> Dated<'_> {
        let map = grid.map();
        // One that only leans on a wall is not inside it.
        let slim = clearance.on_any_ground().slim();
        if self.points.is_some() && map.fits(position, clearance) {
            self.points = None;
        } else if !std::mem::replace(&mut self.is_known, true)
            && grid.bounds().contains(position)
            && !map.fits(position, &slim)
        {
            self.points = grid
                .closest_walkable(position, clearance.radius)
                .map(|exit| [position, exit]);
        }
        let mut course = Course::given(self.points.as_ref()?, false)?;
        (course.is_solved, course.escapes, course.is_outdated) = (true, true, true);
        Some((course, Tick::new(0), None))
    }
}
