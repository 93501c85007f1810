//! The questions that the regions or a single search answer.

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_rapier2d::geometry::Collider;

use super::NavGrid;
use crate::error::PathError;
use crate::geometry::Placed;
use crate::path::{NavPath, PathOptions};
use crate::route::{Goal, Planner};

impl NavGrid {
    /// The goal that is cheapest to reach, as its position in `goals`, and the path to it. One search
    /// covers them all, and goals that are not in plain sight are ranked by their cost on the grid.
    /// Goals that can't be reached are passed over, and it is an error if none can.
    pub fn find_nearest(
        &self,
        start: Vec2,
        goals: &[Vec2],
        options: impl Into<PathOptions>,
    ) -> Result<(usize, NavPath), PathError> {
        let options = options.into();
        let (planner, at) = (self.planner(&options)?, self.locate_start(start)?);
        let from = planner.footing(at)?;
        let located = goals.iter().map(|&goal| self.goal(goal, None, &options));
        let located = located.collect::<Result<Vec<Goal>, _>>()?;
        let (number, way) = planner.way(from, &located).ok_or(PathError::Unreachable)?;
        let (goal, exact) = (&located[number], goals[number]);
        let route = planner.route(way, goal.zone.as_ref(), None);
        Ok((
            number,
            self.publish(&route, (at, start), (goal.point, exact)),
        ))
    }

    /// Whether [`find_path`](Self::find_path) would give a complete path from `start` to `goal`.
    /// It takes no search.
    pub fn is_connected(
        &self,
        start: Vec2,
        goal: Vec2,
        options: impl Into<PathOptions>,
    ) -> Result<bool, PathError> {
        let options = options.into();
        let planner = self.planner(&options)?;
        let (start, goal) = (self.locate_start(start)?, self.goal(goal, None, &options)?);
        Ok(planner
            .footing(start)
            .is_ok_and(|from| planner.has_way(from, &goal)))
    }

    /// Whether, with this collider added as an obstacle, one of `starts` would be left with no way to
    /// `goal`. A start or goal at which the agent would no longer fit counts as cut off. For a goal
    /// inside a building, give the options a range that reaches past its walls. The grid is not changed.
    pub fn would_cut(
        &self,
        collider: &Collider,
        transform: Transform,
        starts: &[Vec2],
        goal: Vec2,
        options: impl Into<PathOptions>,
    ) -> Result<bool, PathError> {
        let options = options.into();
        let (now, goal) = (self.planner(&options)?, self.goal(goal, None, &options)?);
        let placed = Placed::new(collider.clone(), transform);
        let parts = placed.and_then(|placed| placed.parts(&self.scene.layout));
        let supposed = &parts.map_err(PathError::InvalidCollider)?;
        let layer = &now.layer.with(&self.scene, supposed);
        let then = Planner {
            layer,
            supposed,
            ..self.planner(&options)?
        };
        for &start in starts {
            let from = now.footing(self.locate_start(start)?);
            if !from.is_ok_and(|from| then.fits(from) && then.has_way(from, &goal)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `point` itself if the agent fits there, or else the closest place where it does. A point that
    /// is beside a wall stays on its side of the wall if there is room. `None` if the agent fits
    /// nowhere, for input that is not valid, and before the grid is built.
    pub fn closest_walkable(&self, point: Vec2, options: impl Into<PathOptions>) -> Option<Vec2> {
        let options = options.into();
        let (planner, at) = (self.planner(&options).ok()?, self.locate(point)?);
        let closest = planner
            .footing(at)
            .ok()
            .or_else(|| planner.closest_centers(at).next())?;
        Some(if closest == at {
            point
        } else {
            self.scene.layout.to_world_within(closest)
        })
    }

    pub(super) fn locate_goals(&self, goals: &[Vec2]) -> Result<Vec<DVec2>, PathError> {
        goals.iter().map(|&goal| self.locate_goal(goal)).collect()
    }
}
