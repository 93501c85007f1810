//! The questions that a [`NavGrid`] answers on the spot.

use bevy::prelude::*;
use smallvec::SmallVec;

use super::PathError::{InvalidGoal, InvalidStart};
use super::{DistanceField, NavGrid, NavPath, PathError, PathOptions};
use crate::geometry::{Spot, center};
use crate::plugin::physics::AsShape;
use crate::route::{Goal, Planner};
use crate::search::CellPath;

impl NavGrid {
    /// Whether the search may take an agent through a cell. False for input that is not valid, and
    /// before the grid is built.
    pub fn is_walkable(&self, cell: IVec2, options: impl Into<PathOptions>) -> bool {
        let profile = options.into().profile(self);
        self.layout().has_cell(cell)
            && profile.is_ok_and(|it| self.map().layer(&it.clearance).cells.is_open(cell))
    }

    /// What a unit of distance in a cell costs an agent, obstacles aside. `None` for a cell that the
    /// agent may not enter, for input that is not valid, and before the grid is built.
    pub fn cost(&self, cell: IVec2, options: impl Into<PathOptions>) -> Option<f32> {
        self.cost_for(cell, &options.into().profile(self).ok()?)
    }

    pub(crate) fn cost_for(&self, cell: IVec2, profile: &crate::map::Profile) -> Option<f32> {
        let cost = self
            .map()
            .weights(profile)
            .map_or(1., |weights| weights.rate(cell));
        (self.layout().has_cell(cell) && cost.is_finite()).then_some(cost as f32)
    }

    /// Whether an agent can stand at a point within the bounds, judged by the obstacles' real shapes
    /// and not by cells or terrain.
    pub fn fits(&self, point: Vec2, options: impl Into<PathOptions>) -> bool {
        self.bounds().contains(point) && self.line_of_sight(point, point, options)
    }

    /// Whether an agent can go straight from one point to another without touching an obstacle's real
    /// shape. Radius 0 asks if it can see. False for input that is not valid, and before the grid is built.
    pub fn line_of_sight(&self, from: Vec2, to: Vec2, options: impl Into<PathOptions>) -> bool {
        let ends = self.layout().locate(from).zip(self.layout().locate(to));
        (ends.zip(options.into().profile(self).ok()))
            .is_some_and(|((from, to), it)| self.map().line_of_sight(from.at, to.at, &it.clearance))
    }

    /// Finds a path on the spot.
    ///
    /// A goal that can't be reached is no error: the path's status is then
    /// [`Partial`](crate::PathStatus::Partial), and it ends as near as the agent can get.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_navgrid::prelude::*;
    /// let grid = NavGrid::from_tiles(Vec2::ZERO, UVec2::new(9, 9), 16., |c| c.x == 4 && c.y < 7)?;
    /// let path = grid.find_path(Vec2::new(8., 8.), Vec2::new(136., 8.), 6.)?;
    /// assert_eq!(path.status(), PathStatus::Complete);
    /// assert!(path.points().iter().any(|point| point.y >= 7. * 16. + 6.));
    /// # Ok::<(), BevyError>(())
    /// ```
    pub fn find_path(
        &self,
        start: Vec2,
        goal: Vec2,
        options: impl Into<PathOptions>,
    ) -> Result<NavPath, PathError> {
        self.ask(options.into(), &[goal], |planner, goals| {
            let path = planner.find(self.spot(start, InvalidStart)?, &goals[0], None);
            Ok(NavPath::solved(path.map_err(PathError::of_no_way)?))
        })
    }

    /// Finds the optimal path between two free cells, for games that move from cell to cell.
    /// The options' `smooth` and `range` play no part.
    pub fn find_cell_path(
        &self,
        start: IVec2,
        goal: IVec2,
        options: impl Into<PathOptions>,
    ) -> Result<CellPath, PathError> {
        self.ask(options.into(), &[], |planner, _| {
            for cell in [start, goal] {
                if !self.layout().has_cell(cell) {
                    return Err(PathError::CellOutside(cell));
                }
                if !planner.layer.is_open(cell) {
                    return Err(PathError::CellBlocked(cell));
                }
            }
            let path = (planner.connects(start, goal)).then(|| planner.search(start, &[goal]));
            path.flatten().ok_or(PathError::Unreachable)
        })
    }

    /// The goal that is cheapest to reach, as its position in `goals`, and the path to it. One search
    /// covers them all, and goals that are not in plain sight are ranked by their cost on the grid.
    /// Goals that can't be reached are passed over, and it is an error if none can.
    pub fn find_nearest(
        &self,
        start: Vec2,
        goals: &[Vec2],
        options: impl Into<PathOptions>,
    ) -> Result<(usize, NavPath), PathError> {
        self.ask(options.into(), goals, |planner, goals| {
            let found = planner.find_nearest(self.spot(start, InvalidStart)?, goals);
            let (number, path) = found.map_err(PathError::of_no_way)?;
            Ok((number, NavPath::solved(path)))
        })
    }

    /// Whether [`find_path`](Self::find_path) would give a complete path from `start` to `goal`.
    /// It takes no search.
    pub fn is_connected(
        &self,
        start: Vec2,
        goal: Vec2,
        options: impl Into<PathOptions>,
    ) -> Result<bool, PathError> {
        self.ask(options.into(), &[goal], |planner, goals| {
            Ok(planner.is_connected(self.spot(start, InvalidStart)?.at, &goals[0]))
        })
    }

    /// Whether, with this collider or [`NavShape`](crate::NavShape) added as an obstacle that the agent
    /// heeds, one of `starts` would be left with no way to `goal`. A start or goal at which the agent would
    /// no longer fit counts as cut off. For a goal inside a building, give the options a range that
    /// reaches past its walls. The grid is not changed.
    pub fn would_cut<M>(
        &self,
        shape: &impl AsShape<M>,
        transform: Transform,
        starts: &[Vec2],
        goal: Vec2,
        options: impl Into<PathOptions>,
    ) -> Result<bool, PathError> {
        self.ask(options.into(), &[goal], |planner, goals| {
            let parts = (shape.place(transform)).and_then(|placed| placed.parts(self.layout()));
            let supposed = parts.map_err(PathError::InvalidCollider)?.convex;
            Ok(planner.would_cut(&supposed, &self.spots(starts, InvalidStart)?, &goals[0]))
        })
    }

    /// `point` itself if the agent fits there, or else the closest place where it does. A point that
    /// is beside a wall stays on its side of the wall if there is room. `None` if the agent fits
    /// nowhere, for input that is not valid, and before the grid is built.
    pub fn closest_walkable(&self, point: Vec2, options: impl Into<PathOptions>) -> Option<Vec2> {
        let at = self.layout().locate(point)?.at;
        let closest = self.ask(options.into(), &[], |planner, _| {
            Ok(planner.closest_walkable(at))
        });
        closest.ok()?.map(|closest| match closest == at {
            true => point,
            false => self.layout().to_world_within(closest),
        })
    }

    /// Every cell that can be reached from `start` for at most `max_cost`: a unit's movement range.
    /// The work follows the size of the range, not of the map.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_navgrid::prelude::*;
    /// let grid = NavGrid::from_tiles(Vec2::ZERO, UVec2::splat(9), 1., |_| false)?;
    /// let options = PathOptions { neighbors: Neighbors::Four, ..default() };
    /// let range = grid.reachable(Vec2::splat(4.5), 2., options)?;
    /// assert_eq!(range.cells().count(), 13);
    /// # Ok::<(), BevyError>(())
    /// ```
    pub fn reachable(
        &self,
        start: Vec2,
        max_cost: f32,
        options: impl Into<PathOptions>,
    ) -> Result<DistanceField, PathError> {
        let options = PathOptions {
            range: None,
            ..options.into()
        };
        self.spot(start, InvalidStart)?;
        self.field(&[start], self.limit(max_cost)?, options)
    }

    /// The way to the nearest of `goals` from everywhere, for any number of agents to share. A goal at
    /// which the agent does not fit stands for the nearest place where it does. With a range in the
    /// options, every free cell within it is a goal, which lets agents close in on a building from all sides.
    pub fn flow_field(
        &self,
        goals: &[Vec2],
        options: impl Into<PathOptions>,
    ) -> Result<DistanceField, PathError> {
        self.field(goals, f64::INFINITY, options.into())
    }

    /// A path to the best place to run to for at most `max_cost`: of the cells that the agent gets to
    /// before any threat could, the one that is dearest for the threats to reach. Threats are taken to
    /// move as the agent does. If none of them can reach it, the agent stays where it is.
    pub fn flee(
        &self,
        start: Vec2,
        threats: &[Vec2],
        max_cost: f32,
        options: impl Into<PathOptions>,
    ) -> Result<NavPath, PathError> {
        self.ask(options.into(), &[], |planner, _| {
            let (start, threats) = (
                self.spot(start, InvalidStart)?,
                self.spots(threats, InvalidGoal)?,
            );
            let path = planner.flee(start, &threats, self.limit(max_cost)?);
            Ok(NavPath::solved(path.map_err(PathError::of_no_way)?))
        })
    }

    /// The centre of a random cell that can be reached from `start` for at most `max_cost`, which may
    /// be infinite. Each such cell is as likely as any other, and the same seed gives the same one.
    pub fn random_point(
        &self,
        start: Vec2,
        max_cost: f32,
        seed: u64,
        options: impl Into<PathOptions>,
    ) -> Result<Vec2, PathError> {
        self.ask(options.into(), &[], |planner, _| {
            let cell = planner.random_cell(
                self.spot(start, InvalidStart)?.at,
                self.limit(max_cost)?,
                seed,
            );
            Ok(self
                .layout()
                .to_world(center(cell.map_err(PathError::of_no_way)?)))
        })
    }

    /// Checks the options and the goals of a question, and has it answered.
    fn ask<R>(
        &self,
        options: PathOptions,
        goals: &[Vec2],
        answer: impl FnOnce(&Planner, &[Goal]) -> Result<R, PathError>,
    ) -> Result<R, PathError> {
        let profile = options.profile(self)?;
        let planner = Planner::new(&self.atlas, &profile, options.smooth);
        let goal =
            |&point: &Vec2| Ok(planner.goal(self.spot(point, InvalidGoal)?, options.reach()?, &[]));
        let goals: SmallVec<[Goal; 1]> = goals.iter().map(goal).collect::<Result<_, _>>()?;
        answer(&planner, &goals)
    }

    fn field(
        &self,
        sources: &[Vec2],
        limit: f64,
        options: PathOptions,
    ) -> Result<DistanceField, PathError> {
        let (profile, is_smooth) = (options.profile(self)?, options.smooth);
        let flow = self.ask(options, sources, |planner, goals| {
            Ok(planner.flow(goals, limit))
        })?;
        Ok(DistanceField::new(flow, *self.layout(), profile, is_smooth))
    }

    fn spots(&self, points: &[Vec2], error: fn(Vec2) -> PathError) -> Result<Vec<Spot>, PathError> {
        points
            .iter()
            .map(|&point| self.spot(point, error))
            .collect()
    }

    /// A limit on cost, in cells.
    fn limit(&self, max_cost: f32) -> Result<f64, PathError> {
        let limit = (max_cost >= 0.).then(|| self.layout().cells(max_cost));
        limit.ok_or(PathError::InvalidLimit(max_cost))
    }
}
