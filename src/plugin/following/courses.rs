//! Makes a course of whatever a follower has been given to walk.

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;

use super::{FollowField, Waypoints};
use crate::map::Clearance;
use crate::movement::{Aim, Course, Surroundings};
use crate::plugin::grids::{NavGrid, NavPath, PathStatus};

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

/// A course, and when what it was made of last changed.
pub type Dated<'a> = Option<(Course<'a>, Tick)>;

pub fn of_waypoints<'a>(given: &'a Ref<Waypoints>) -> Dated<'a> {
    Course::given(&given.points, given.repeat).zip(Some(given.last_changed()))
}

pub fn of_path<'a>(path: &'a Ref<NavPath>) -> Dated<'a> {
    let mut course = Course::given(path.points(), false)?;
    (course.is_solved, course.escapes) = (true, path.steps_out);
    match path.status() {
        PathStatus::Pending => course.is_pending = true,
        PathStatus::Partial(reason) => course.aim.partial = Some(reason),
        PathStatus::Complete | PathStatus::Failed(_) => {}
    }
    Some((course, path.last_changed()))
}

/// The way down a field from `position`, for at least `distance` or to its end.
pub fn of_field<'a>(
    field: &Ref<FollowField>,
    (position, distance): (Vec2, f32),
    grid: &NavGrid,
    points: &'a mut Vec<Vec2>,
) -> Dated<'a> {
    let (mut last, mut covered) = (position, 0.);
    points.clear();
    points.push(position);
    while points.len() == 1 || covered < distance && points.len() < MAX_HOPS {
        let next = field.0.next_point(grid, last)?;
        if next == last && points.len() > 1 {
            break;
        }
        covered += std::mem::replace(&mut last, next).distance(next);
        points.push(next);
    }
    let (goal, beyond) = field.0.end_from(last).unwrap_or((Vec2::MAX, distance));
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
    Some((course, field.last_changed()))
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
            && map.contains(position)
            && !map.fits(position, &slim)
        {
            self.points = grid
                .closest_walkable(position, clearance.radius)
                .map(|exit| [position, exit]);
        }
        let mut course = Course::given(self.points.as_ref()?, false)?;
        (course.is_solved, course.escapes, course.is_outdated) = (true, true, true);
        Some((course, Tick::new(0)))
    }
}
