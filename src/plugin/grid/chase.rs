//! Plans a pursuit from cell to cell: along a straight line if that is open, or else by search.

use bevy::prelude::*;

use super::NavGrid;
use crate::error::PathError;
use crate::geometry::bresenham;
use crate::path::{NavPath, PartialReason, PathOptions, PathStatus};

/// A pursuer and its target.
pub struct Pursuit {
    pub position: Vec2,
    /// The waypoint that the pursuer is in mid-step to, or else its position.
    pub bound_for: Vec2,
    pub target: Vec2,
    pub radius: f32,
}

impl NavGrid {
    /// Whether each cell is free, and so are both of the cells beside each diagonal step.
    pub(crate) fn can_walk(&self, cells: impl IntoIterator<Item = IVec2>, radius: f32) -> bool {
        let mut previous = None;
        self.layer(&radius.into()).is_ok_and(|layer| {
            cells.into_iter().all(|cell| {
                let from = previous.replace(cell).unwrap_or(cell);
                self.scene.layout.has_cell(cell)
                    && [cell, cell.with_x(from.x), cell.with_y(from.y)]
                        .into_iter()
                        .all(|cell| layer.is_open(cell))
            })
        })
    }

    /// Whether the line of cells between two points can be walked.
    pub(crate) fn sees(&self, from: Vec2, to: Vec2, radius: f32) -> bool {
        let ends = self.world_to_cell(from).zip(self.world_to_cell(to));
        ends.is_some_and(|(from, to)| self.can_walk(bresenham(from, to), radius))
    }

    /// A path with a waypoint in every cell, and whether that is the straight line to the target.
    pub(crate) fn pursue(&self, pursuit: &Pursuit) -> Result<(NavPath, bool), PathError> {
        let &Pursuit { target, radius, .. } = pursuit;
        let options = radius.into();
        let planner = self.planner(&options)?;
        let layer = planner.layer;
        let goal = self.locate_goal(target)?;
        let (mut path, start) = self.lead_in(pursuit)?;
        let Some(start) = start else {
            return Ok((path, false));
        };
        let goal_cell = self.world_to_cell(target);
        let line = goal_cell.map(|goal| bresenham(start, goal));
        let line = line.filter(|line| self.can_walk(line.clone(), radius));
        let is_in_sight = line.is_some();
        let cells: Vec<IVec2> = match line {
            Some(line) => line.collect(),
            None => {
                let region = layer.region(start);
                let reachable = |&cell: &IVec2| layer.is_open(cell) && layer.region(cell) == region;
                let closest = || layer.closest(Some(region), goal).first().copied();
                let end = goal_cell.filter(reachable).or_else(closest);
                let path = self.find_cell_path(start, end.unwrap_or(start), radius)?;
                path.cells().collect()
            }
        };
        path.status = match goal_cell {
            None => PathStatus::Partial(PartialReason::GoalOutside),
            Some(goal) if cells.last() == Some(&goal) => PathStatus::Complete,
            Some(goal) if layer.is_open(goal) => PathStatus::Partial(PartialReason::SealedOff),
            Some(_) => PathStatus::Partial(PartialReason::GoalBlocked),
        };
        (path.points).extend(cells.iter().filter_map(|&cell| self.cell_to_world(cell)));
        let points: Vec<_> = path
            .points
            .iter()
            .filter_map(|&point| self.locate(point))
            .collect();
        path.cost = self
            .scene
            .layout
            .units(planner.cost(&points[1..]) + points[0].distance(points[1]));
        path.grid_points.clone_from(&path.points);
        Ok((path, is_in_sight))
    }

    /// The free cell that a pursuit starts from, and the way up to it. With no such cell, the way is
    /// a whole path.
    fn lead_in(&self, pursuit: &Pursuit) -> Result<(NavPath, Option<IVec2>), PathError> {
        let &Pursuit {
            position, radius, ..
        } = pursuit;
        let start_at = |from: Vec2, point: Vec2| {
            let cell = self.world_to_cell(point)?;
            let center = self.cell_to_world(cell)?;
            (self.is_walkable(cell, radius) && self.line_of_sight(from, center, radius))
                .then_some(cell)
        };
        let start = start_at(position, pursuit.bound_for).or_else(|| start_at(position, position));
        if start.is_some() {
            let points = vec![position];
            return Ok((
                NavPath {
                    points,
                    ..default()
                },
                start,
            ));
        }
        let options = PathOptions {
            smooth: false,
            ..radius.into()
        };
        let mut path = self.find_path(position, pursuit.target, options)?;
        let mut points = path.points.iter().enumerate();
        let found = points.find_map(|(index, &point)| Some((index, start_at(point, point)?)));
        if let Some((index, _)) = found {
            path.points.truncate(index + 1);
        }
        Ok((path, found.map(|(_, cell)| cell)))
    }
}
