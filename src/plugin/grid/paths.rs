//! Path queries: checks what is asked, and converts between the world and grid space.

use bevy::math::DVec2;
use bevy::prelude::*;

use super::NavGrid;
use super::layers::{Key, class_of};
use crate::error::{MAX_RADIUS, PathError};
use crate::geometry::{Convex, Placed};
use crate::map::layer::Layer;
use crate::map::terrain::{TerrainRules, Weights};
use crate::path::{NavPath, PathOptions, PathStatus};
use crate::route::{Earlier, Effort, FAR_OUTSIDE, Goal, Planner, Route, Zone};
use crate::search::CellPath;

/// Everything that a path depends on, apart from the grid.
#[derive(Clone, PartialEq)]
pub struct Question {
    pub start: Vec2,
    pub goal: Vec2,
    /// The shape that a range is measured to, in place of `goal`.
    pub target: Option<Placed>,
    pub options: PathOptions,
}

impl NavGrid {
    /// Finds a path on the spot. `options` is a radius, or a [`PathOptions`].
    ///
    /// A goal that can't be reached is no error: the path's status is then
    /// [`Partial`](PathStatus::Partial), and it ends as near as the agent can get.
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
        let (target, options) = (None, options.into());
        let question = Question {
            start,
            goal,
            target,
            options,
        };
        self.answer(&question, None).map(|(path, _)| path)
    }

    /// Finds the optimal path between two free cells, for games that move from cell to cell.
    /// The options' `smooth` and `range` play no part.
    pub fn find_cell_path(
        &self,
        start: IVec2,
        goal: IVec2,
        options: impl Into<PathOptions>,
    ) -> Result<CellPath, PathError> {
        let options = options.into();
        let planner = self.planner(&options)?;
        for cell in [start, goal] {
            if !self.scene.layout.has_cell(cell) {
                return Err(PathError::CellOutside(cell));
            }
            if !planner.layer.is_open(cell) {
                return Err(PathError::CellBlocked(cell));
            }
        }
        let path = planner
            .connects(start, goal)
            .then(|| planner.search(start, &[goal]));
        path.flatten().ok_or(PathError::Unreachable)
    }

    /// Checks that the grid can answer for a radius, and returns the radius in cells.
    pub(crate) fn radius_in_cells(&self, radius: f32) -> Result<f64, PathError> {
        self.ready()?;
        let cells = self.scene.layout.cells(radius);
        let is_valid = (0. ..=f64::from(MAX_RADIUS)).contains(&cells);
        is_valid
            .then_some(cells)
            .ok_or(PathError::InvalidRadius(radius))
    }

    /// The terrain as an agent finds it, and the key to its layer.
    fn classify(&self, options: &PathOptions) -> Result<(Option<Weights<'_>>, Key), PathError> {
        let class = class_of(self.radius_in_cells(options.radius)?);
        let weights = self.weights(&options.terrain)?;
        let closed = weights.as_ref().map(|weights| weights.closed);
        Ok((weights, (class, closed.unwrap_or_default())))
    }

    pub(crate) fn weights(&self, rules: &TerrainRules) -> Result<Option<Weights<'_>>, PathError> {
        Weights::new(&self.scene, rules).map_err(PathError::InvalidRule)
    }

    /// The key to the layer that would have to be built to answer for an agent.
    pub(crate) fn missing_layer(&self, options: &PathOptions) -> Option<Key> {
        let (_, key) = self.classify(options).ok()?;
        (!self.layers.has(key)).then_some(key)
    }

    pub(crate) fn planner<'a>(
        &'a self,
        options: &'a PathOptions,
    ) -> Result<Planner<'a>, PathError> {
        let (weights, key) = self.classify(options)?;
        let class = self.layers.get(&self.scene, key);
        Ok(Planner {
            scene: &self.scene,
            layer: &class.layer,
            landmarks: class.landmarks(weights.as_ref()),
            weights,
            options,
            supposed: &[],
            reach: self.scene.layout.cells(options.radius) + self.scene.layout.skin,
            effort: default(),
        })
    }

    pub(crate) fn layer(&self, options: &PathOptions) -> Result<&Layer, PathError> {
        let (_, key) = self.classify(options)?;
        Ok(&self.layers.get(&self.scene, key).layer)
    }

    pub(super) fn locate_start(&self, start: Vec2) -> Result<DVec2, PathError> {
        self.locate(start).ok_or(PathError::InvalidStart(start))
    }

    pub(super) fn locate_goal(&self, goal: Vec2) -> Result<DVec2, PathError> {
        self.locate(goal).ok_or(PathError::InvalidGoal(goal))
    }

    /// A finite point in grid space, brought in to a distance at which arithmetic still works.
    pub(super) fn locate(&self, point: Vec2) -> Option<DVec2> {
        let layout = &self.scene.layout;
        let located = layout.to_grid(point);
        let inside = located.max(DVec2::ZERO).min(layout.extent);
        point.is_finite().then(|| match located == inside {
            true => located,
            false => inside + (located - inside).clamp_length_max(FAR_OUTSIDE),
        })
    }

    pub(crate) fn answer(
        &self,
        question: &Question,
        earlier: Option<&Earlier>,
    ) -> Result<(NavPath, Effort), PathError> {
        let planner = self.planner(&question.options)?;
        let start = self.locate_start(question.start)?;
        let goal = self.goal(question.goal, question.target.as_ref(), &question.options)?;
        let from = planner.footing(start)?;
        let route = match earlier {
            Some(earlier) => planner.revise(from, &goal, earlier),
            None => planner.plan(from, &goal),
        };
        let path = self.publish(&route, (start, question.start), (goal.point, question.goal));
        Ok((path, planner.effort.get()))
    }

    pub(super) fn goal(
        &self,
        goal: Vec2,
        target: Option<&Placed>,
        options: &PathOptions,
    ) -> Result<Goal, PathError> {
        let point = self.locate_goal(goal)?;
        let zone = self.zone(point, target, options)?;
        Ok(Goal { point, zone })
    }

    /// The ground within the options' range of a target, or of a point if there is none.
    pub(super) fn zone(
        &self,
        point: DVec2,
        target: Option<&Placed>,
        options: &PathOptions,
    ) -> Result<Option<Zone>, PathError> {
        let layout = &self.scene.layout;
        let Some(range) = options.range else {
            return Ok(None);
        };
        if range.is_nan() || range < 0. {
            return Err(PathError::InvalidRange(range));
        }
        let range = layout.cells(range).min(2. * FAR_OUTSIDE);
        let parts = target.and_then(|target| target.parts(layout).ok());
        let zone = match parts.filter(|parts| !parts.is_empty()) {
            Some(parts) => {
                // Touching a body is as near to it as an agent can get.
                let range = range.max(layout.cells(options.radius) + 3. * layout.skin);
                Zone { parts, range }
            }
            None => Zone {
                parts: vec![Convex::new([point], 0.)],
                range,
            },
        };
        Ok((zone.range > layout.skin).then_some(zone))
    }

    /// Brings a route into world space. Each end is given in both spaces, to come out exact.
    pub(super) fn publish(
        &self,
        route: &Route,
        start: (DVec2, Vec2),
        goal: (DVec2, Vec2),
    ) -> NavPath {
        let layout = &self.scene.layout;
        let steps_out = route.points[0] != start.0;
        let to_world = |&point: &DVec2| match point {
            _ if point == start.0 => start.1,
            _ if point == goal.0 => goal.1,
            _ => layout.to_world_within(point),
        };
        let convert = |points: &[DVec2]| {
            let first = steps_out.then_some(start.1);
            first
                .into_iter()
                .chain(points.iter().map(to_world))
                .collect()
        };
        NavPath {
            status: route
                .shortfall
                .map_or(PathStatus::Complete, PathStatus::Partial),
            points: convert(&route.points),
            grid_points: convert(&route.grid_points),
            cost: layout.units(route.cost + start.0.distance(route.points[0])),
            steps_out,
        }
    }
}
