//! The questions that are views of a distance field: ranges, flow fields, fleeing and wandering.

use bevy::math::DVec2;
use bevy::prelude::*;
use fastrand::Rng;

use super::NavGrid;
use crate::error::PathError;
use crate::geometry::{Layout, center};
use crate::path::{NavPath, PathOptions};
use crate::route::Planner;
use crate::search::{Field, Goals};

/// The random cells tried before all the reachable ones are listed.
const RANDOM_TRIES: u32 = 64;

/// The cost between each cell and the nearest of some sources, with the way to go.
///
/// It is a snapshot, made by [`NavGrid::reachable`] or [`NavGrid::flow_field`]: make a new one when
/// the map changes. Costs are in world units, from cell centre to cell centre.
#[derive(Clone)]
pub struct DistanceField {
    field: Field,
    layout: Layout,
    options: PathOptions,
    /// Each source's cell and exact position, in row order.
    sources: Vec<(IVec2, DVec2)>,
}

impl std::fmt::Debug for DistanceField {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("DistanceField")
            .field("window", &self.field.window())
            .finish_non_exhaustive()
    }
}

impl DistanceField {
    /// The cost of a cell, or `None` if it was not reached.
    pub fn cost(&self, cell: IVec2) -> Option<f32> {
        self.field
            .cost(cell)
            .map(|cost| cost * self.layout.cell_size)
    }

    /// Each cell that was reached with its cost, row by row.
    pub fn cells(&self) -> impl Iterator<Item = (IVec2, f32)> {
        (self.field.cells()).map(|(cell, cost)| (cell, cost * self.layout.cell_size))
    }

    /// The neighbour that is one step nearer to a source. `None` at a source, and for a cell that was
    /// not reached.
    pub fn next_cell(&self, cell: IVec2) -> Option<IVec2> {
        self.field.next(cell)
    }

    /// The cheapest path from a cell to its nearest source. Use
    /// [`reversed`](crate::CellPath::reversed) for the way from the source.
    pub fn cell_path(&self, cell: IVec2) -> Option<crate::CellPath> {
        self.field.path(cell)
    }

    /// The point that an agent at `position` should head straight for, on its way to the nearest
    /// source. It is a cell or two on, or the source itself, and `grid` is asked to make sure that
    /// the line to it is clear. `None` if no source can be reached from there.
    pub fn next_point(&self, grid: &NavGrid, position: Vec2) -> Option<Vec2> {
        let planner = grid
            .planner(&self.options)
            .ok()
            .filter(|_| *grid.layout() == self.layout)?;
        let at = grid.locate(position)?;
        let after = |cell: IVec2| match self.field.next(cell) {
            Some(next) => Some(center(next)),
            None => self.source_at(cell),
        };
        let onwards = |cell: IVec2| {
            after(cell).filter(|&next| self.layout.contains(at) && planner.is_clear(at, next))
        };
        let point = onwards(self.layout.cell_at(at)).or_else(|| {
            let footing = planner.footing(at).ok()?;
            let mut snaps = planner.snaps(footing).into_iter();
            let snap = snaps.find(|&cell| self.field.cost(cell).is_some())?;
            match footing == at {
                true => onwards(snap).or(Some(center(snap))),
                false => Some(footing),
            }
        })?;
        Some(self.layout.to_world(point))
    }

    fn source_at(&self, cell: IVec2) -> Option<DVec2> {
        let found = self
            .sources
            .binary_search_by_key(&(cell.y, cell.x), |(c, _)| (c.y, c.x));
        Some(self.sources[found.ok()?].1)
    }
}

impl Planner<'_> {
    /// The cell of a point, after stepping out, with where that leaves it.
    fn source(&self, point: DVec2) -> Option<(IVec2, DVec2)> {
        let footing = self.footing(point).ok()?;
        Some((self.snap(footing)?, footing))
    }
}

impl NavGrid {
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
        self.distance_field(&[self.locate_start(start)?], self.limit(max_cost)?, options)
    }

    /// The way to the nearest of `goals` from everywhere, for any number of agents to share. A goal at
    /// which the agent does not fit stands for the nearest place where it does. With a range in the
    /// options, every free cell within it is a goal, which lets agents close in on a building from all sides.
    pub fn flow_field(
        &self,
        goals: &[Vec2],
        options: impl Into<PathOptions>,
    ) -> Result<DistanceField, PathError> {
        self.distance_field(&self.locate_goals(goals)?, f64::INFINITY, options.into())
    }

    fn distance_field(
        &self,
        points: &[DVec2],
        limit: f64,
        options: PathOptions,
    ) -> Result<DistanceField, PathError> {
        let planner = self.planner(&options)?;
        let mut sources = Vec::new();
        for &point in points {
            let within = self
                .zone(point, None, &options)?
                .map(|zone| planner.cells_within(&zone));
            match within.filter(|cells| !cells.is_empty()) {
                Some(cells) => sources.extend(cells.into_iter().map(|cell| (cell, center(cell)))),
                None => sources.extend(planner.source(point)),
            }
        }
        sources.sort_by_key(|(cell, _)| (cell.y, cell.x));
        sources.dedup_by_key(|(cell, _)| *cell);
        let cells: Vec<IVec2> = sources.iter().map(|&(cell, _)| cell).collect();
        let field = planner.graph().field(&cells, limit, None);
        Ok(DistanceField {
            field,
            layout: self.scene.layout,
            options,
            sources,
        })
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
        let (options, limit) = (options.into(), self.limit(max_cost)?);
        let (planner, at) = (self.planner(&options)?, self.locate_start(start)?);
        let from = planner.footing(at)?;
        let threats = self
            .locate_goals(threats)?
            .into_iter()
            .filter_map(|threat| planner.source(threat));
        let threats: Vec<IVec2> = threats.map(|(cell, _)| cell).collect();
        let escape = planner
            .connected(from, &threats)
            .and_then(|(start, reachable)| {
                let to_nearest = planner.search(start, &reachable)?;
                let own = planner.graph().field(&[start], limit, None);
                // No cell in range is further from the threats than by way of the agent.
                let furthest = f64::from(to_nearest.cost()) * 1.001 + limit + 1.;
                let theirs = planner.graph().field(
                    &threats,
                    furthest,
                    Some(&Goals::within(own.window(), options.neighbors)),
                );
                let safe = own.cells().filter_map(|(cell, cost)| {
                    let danger = theirs.cost(cell)?;
                    // An agent that a threat has caught up with must still run somewhere.
                    (cost < danger || to_nearest.cost() == 0.).then_some((danger, -cost, cell))
                });
                let (.., best) =
                    safe.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
                Some(planner.join(from, &own.path(best)?.reversed(), center(best)))
            });
        let route = planner.route(escape.unwrap_or(vec![from, from]), None, None);
        Ok(self.publish(&route, (at, start), (at, start)))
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
        let (options, limit) = (options.into(), self.limit(max_cost)?);
        let (planner, layout) = (self.planner(&options)?, &self.scene.layout);
        let from = planner.footing(self.locate_start(start)?)?;
        let own = planner.snap(from).ok_or(PathError::Unreachable)?;
        let rng = &mut Rng::with_seed(seed);
        // With no limit the regions tell what can be reached, and a lucky guess saves the flood.
        let tries = if limit.is_finite() { 0 } else { RANDOM_TRIES };
        let mut guesses =
            (0..tries).map(|_| IVec2::new(rng.i32(0..layout.size.x), rng.i32(0..layout.size.y)));
        let guess =
            guesses.find(|&cell| planner.layer.is_open(cell) && planner.connects(own, cell));
        let cell = guess.or_else(|| {
            let field = planner.graph().field(&[own], limit, None);
            let choice = rng.u32(..field.cells().count() as u32);
            field.cells().nth(choice as usize).map(|(cell, _)| cell)
        });
        Ok(layout.to_world(center(cell.unwrap_or(own))))
    }

    /// A limit on cost, in cells.
    fn limit(&self, max_cost: f32) -> Result<f64, PathError> {
        let limit = (max_cost >= 0.).then(|| self.scene.layout.cells(max_cost));
        limit.ok_or(PathError::InvalidLimit(max_cost))
    }
}
