//! The questions that a [`NavGrid`] answers on the spot.

use bevy::prelude::*;

use super::answers::{Answers, GridSet};
use super::{DistanceField, GridId, GridPoint, NavGrid, NavPath, PathError, PathOptions};
use crate::plugin::physics::AsShape;
use crate::route::{Planner, Realm};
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
    /// and not by cells or terrain. With a [`GridAnchor`](crate::GridAnchor) the point may be anywhere.
    pub fn fits(&self, point: Vec2, options: impl Into<PathOptions>) -> bool {
        (self.layout().is_endless || self.bounds().contains(point))
            && self.line_of_sight(point, point, options)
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
        Answers(self).find_path(self.point(start), self.point(goal), &options.into())
    }

    /// Finds the optimal path between two free cells, for games that move from cell to cell.
    /// The options' `smooth` and `range` play no part.
    pub fn find_cell_path(
        &self,
        start: IVec2,
        goal: IVec2,
        options: impl Into<PathOptions>,
    ) -> Result<CellPath, PathError> {
        Answers(self).ask(self.binding.id, &options.into(), [], |router, _| {
            for cell in [start, goal] {
                if !self.layout().has_cell(cell) {
                    return Err(PathError::CellOutside(cell));
                }
                if !router.planner().layer.is_open(cell) {
                    return Err(PathError::CellBlocked(cell));
                }
            }
            router.cell_path(start, goal).ok_or(PathError::Unreachable)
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
        Answers(self).find_nearest(self.point(start), self.points(goals), &options.into())
    }

    /// Whether [`find_path`](Self::find_path) would give a complete path from `start` to `goal`.
    /// It takes no search.
    pub fn is_connected(
        &self,
        start: Vec2,
        goal: Vec2,
        options: impl Into<PathOptions>,
    ) -> Result<bool, PathError> {
        Answers(self).is_connected(self.point(start), self.point(goal), &options.into())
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
        let (shape, starts) = (
            (self.binding.id, shape.place(transform)),
            Vec::from_iter(self.points(starts)),
        );
        Answers(self).would_cut(shape, &starts, self.point(goal), &options.into())
    }

    /// `point` itself if the agent fits there, or else the closest place where it does. A point that
    /// is beside a wall stays on its side of the wall if there is room. `None` if the agent fits
    /// nowhere, for input that is not valid, and before the grid is built.
    pub fn closest_walkable(&self, point: Vec2, options: impl Into<PathOptions>) -> Option<Vec2> {
        let (at, options) = (self.layout().locate(point)?.at, options.into());
        let closest = Planner::new(&self.atlas, &options.profile(self).ok()?, options.smooth)
            .closest_walkable(at)?;
        Some(if closest == at {
            point
        } else {
            self.layout().to_world_within(closest)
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
        Answers(self).reachable(self.point(start), max_cost, options.into())
    }

    /// The way to the nearest of `goals` from everywhere, for any number of agents to share. A goal at
    /// which the agent does not fit stands for the nearest place where it does. With a range in the
    /// options, every free cell within it is a goal, which lets agents close in on a building from all sides.
    pub fn flow_field(
        &self,
        goals: &[Vec2],
        options: impl Into<PathOptions>,
    ) -> Result<DistanceField, PathError> {
        Answers(self).flow_field(
            self.binding.id,
            &Vec::from_iter(self.points(goals)),
            &options.into(),
        )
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
        Answers(self).flee(
            self.point(start),
            self.points(threats),
            max_cost,
            &options.into(),
        )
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
        Ok(Answers(self)
            .random_point(self.point(start), max_cost, seed, &options.into())?
            .point)
    }

    fn point(&self, point: Vec2) -> GridPoint {
        (self.binding.id, point).into()
    }

    fn points(&self, points: &[Vec2]) -> impl Iterator<Item = GridPoint> {
        points.iter().map(|&point| self.point(point))
    }
}

impl GridSet for NavGrid {
    fn grid(&self, _: GridId) -> Result<&NavGrid, PathError> {
        Ok(self)
    }

    fn realm(&self, id: GridId) -> Result<Realm<'_>, PathError> {
        Ok(self.realm_as(id))
    }
}
