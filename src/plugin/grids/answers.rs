//! Checks a question, has it answered and converts the answer: once for a lone grid and for all of an app's.

use std::cell::RefCell;

use bevy::prelude::*;
use smallvec::SmallVec;

use super::PathError::{InvalidGoal, InvalidStart};
use super::{DistanceField, GridId, GridPoint, NavGrid, NavPath, PathError, PathOptions};
use crate::error::ObstacleError;
use crate::geometry::{Placed, Spot};
use crate::route::{Floor, Goal, Realm, Router, Searches};

/// The grids that a question may be about.
pub trait GridSet {
    fn grid(&self, id: GridId) -> Result<&NavGrid, PathError>;

    /// A grid with its links, and those that they lead to.
    fn realm(&self, id: GridId) -> Result<Realm<'_>, PathError>;

    /// A point that must be finite, or else is the cause of `error`.
    fn spot(
        &self,
        GridPoint { grid, point }: GridPoint,
        error: fn(Vec2) -> PathError,
    ) -> Result<(Floor, Spot), PathError> {
        let own = self.grid(grid)?;
        own.binding.ready()?;
        Ok((
            grid.floor(),
            own.layout().locate(point).ok_or(error(point))?,
        ))
    }
}

pub struct Answers<'a, G>(pub &'a G);

impl<G: GridSet> Answers<'_, G> {
    /// Checks the options and the goals of a question that starts on a grid, and has it answered.
    #[inline]
    pub fn ask<R>(
        &self,
        home: GridId,
        options: &PathOptions,
        goals: impl IntoIterator<Item = GridPoint>,
        answer: impl FnOnce(&Router, &[Goal]) -> Result<R, PathError>,
    ) -> Result<R, PathError> {
        let (profile, realm) = (options.profile(self.0.grid(home)?)?, self.0.realm(home)?);
        // Choosing links searches many of the walks that the path then takes.
        let searches =
            (!realm.network.links().is_empty()).then(|| RefCell::new(Searches::unlimited()));
        let mut router = Router::new(&realm, &profile, options.smooth);
        searches.iter().for_each(|it| router.keep_searches(it));
        let goal = |point: GridPoint| {
            Ok(router.goal(self.0.spot(point, InvalidGoal)?, options.reach()?, &[]))
        };
        let goals: SmallVec<[Goal; 1]> = goals.into_iter().map(goal).collect::<Result<_, _>>()?;
        answer(&router, &goals)
    }

    fn start(&self, start: GridPoint) -> Result<Spot, PathError> {
        Ok(self.0.spot(start, InvalidStart)?.1)
    }

    pub fn find_path(
        &self,
        start: GridPoint,
        goal: GridPoint,
        options: &PathOptions,
    ) -> Result<NavPath, PathError> {
        self.ask(start.grid, options, [goal], |router, goals| {
            let path = router.find(self.start(start)?, &goals[0], None);
            Ok(NavPath::solved(path.map_err(PathError::of_no_way)?))
        })
    }

    pub fn find_nearest(
        &self,
        start: GridPoint,
        goals: impl Iterator<Item = GridPoint>,
        options: &PathOptions,
    ) -> Result<(usize, NavPath), PathError> {
        self.ask(start.grid, options, goals, |router, goals| {
            let found = router.find_nearest(self.start(start)?, goals);
            let (number, path) = found.map_err(PathError::of_no_way)?;
            Ok((number, NavPath::solved(path)))
        })
    }

    pub fn is_connected(
        &self,
        start: GridPoint,
        goal: GridPoint,
        options: &PathOptions,
    ) -> Result<bool, PathError> {
        self.ask(start.grid, options, [goal], |router, goals| {
            Ok(router.is_connected(self.start(start)?, &goals[0]))
        })
    }

    pub fn would_cut(
        &self,
        (grid, placed): (GridId, Result<Placed, ObstacleError>),
        starts: &[GridPoint],
        goal: GridPoint,
        options: &PathOptions,
    ) -> Result<bool, PathError> {
        let (layout, mut is_cut) = (self.0.grid(grid)?.layout(), false);
        let supposed = placed
            .and_then(|it| it.parts(layout))
            .map_err(PathError::InvalidCollider);
        // With no starts the rest is still checked.
        for home in each_grid(starts).chain(starts.is_empty().then_some(grid)) {
            is_cut |= self.ask(home, options, [goal], |router, goals| {
                let supposed = &supposed.as_ref().map_err(|it| *it)?.convex;
                let starts = starts
                    .iter()
                    .filter(|it| it.grid == home)
                    .map(|&it| self.start(it));
                Ok(router.would_cut(
                    (grid.floor(), supposed),
                    &starts.collect::<Result<Vec<_>, _>>()?,
                    &goals[0],
                ))
            })?;
        }
        Ok(is_cut)
    }

    pub fn reachable(
        &self,
        start: GridPoint,
        max_cost: f32,
        options: PathOptions,
    ) -> Result<DistanceField, PathError> {
        self.start(start)?;
        self.field(
            start.grid,
            &[start],
            Some(limit(max_cost)?),
            &PathOptions {
                range: None,
                ..options
            },
        )
    }

    pub fn flow_field(
        &self,
        home: GridId,
        goals: &[GridPoint],
        options: &PathOptions,
    ) -> Result<DistanceField, PathError> {
        self.field(home, goals, None, options)
    }

    /// With a limit, the costs are of the ways out from the sources.
    fn field(
        &self,
        home: GridId,
        sources: &[GridPoint],
        limit: Option<f64>,
        options: &PathOptions,
    ) -> Result<DistanceField, PathError> {
        let (profile, mut fields) = (
            options.profile(self.0.grid(home)?)?,
            Vec::<DistanceField>::new(),
        );
        for grid in [home].into_iter().chain(each_grid(sources)) {
            if fields.iter().all(|it| it.grid() != grid) {
                let flows = self.ask(grid, options, sources.iter().copied(), |router, goals| {
                    Ok(router.flows(goals, limit.unwrap_or(f64::INFINITY), limit.is_some()))
                })?;
                for (id, flow) in flows
                    .into_iter()
                    .map(|(floor, flow)| (GridId::of(floor), flow))
                {
                    fields.push(DistanceField::new(
                        flow,
                        (id, *self.0.grid(id)?.layout()),
                        profile.clone(),
                        options.smooth,
                    ));
                }
            }
        }
        let own = fields
            .iter()
            .position(|it| it.grid() == home)
            .unwrap_or_default();
        Ok(fields.remove(own).with(fields))
    }

    pub fn flee(
        &self,
        start: GridPoint,
        threats: impl Iterator<Item = GridPoint>,
        max_cost: f32,
        options: &PathOptions,
    ) -> Result<NavPath, PathError> {
        self.ask(start.grid, options, [], |router, _| {
            let (start, threats) = (
                self.start(start)?,
                threats.map(|it| self.0.spot(it, InvalidGoal)),
            );
            let path = router.flee(
                start,
                &threats.collect::<Result<Vec<_>, _>>()?,
                limit(max_cost)?,
            );
            Ok(NavPath::solved(path.map_err(PathError::of_no_way)?))
        })
    }

    pub fn random_point(
        &self,
        start: GridPoint,
        max_cost: f32,
        seed: u64,
        options: &PathOptions,
    ) -> Result<GridPoint, PathError> {
        self.ask(start.grid, options, [], |router, _| {
            let (floor, spot) = router
                .random_cell(self.start(start)?.at, limit(max_cost)?, seed)
                .map_err(PathError::of_no_way)?;
            Ok(GridPoint::of((floor, spot.exact)))
        })
    }
}

/// The grids that some points are on, once each.
fn each_grid(points: &[GridPoint]) -> impl Iterator<Item = GridId> {
    std::collections::BTreeSet::from_iter(points.iter().map(|it| it.grid)).into_iter()
}

fn limit(max_cost: f32) -> Result<f64, PathError> {
    (max_cost >= 0.)
        .then_some(max_cost.into())
        .ok_or(PathError::InvalidLimit(max_cost))
}
