//! A distance field as a game gets it.

use bevy::prelude::*;

use super::NavGrid;
use crate::geometry::Layout;
use crate::map::Profile;
use crate::route::{Flow, Planner};

/// The cost between each cell and the nearest of some sources, with the way to go.
///
/// It is a snapshot, made by [`NavGrid::reachable`] or [`NavGrid::flow_field`]: make a new one when
/// the map changes. Costs are in world units, from cell centre to cell centre.
#[derive(Clone)]
pub struct DistanceField {
    flow: Flow,
    layout: Layout,
    profile: Profile,
    is_smooth: bool,
}

impl std::fmt::Debug for DistanceField {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("DistanceField")
            .field("window", &self.flow.field.window())
            .finish_non_exhaustive()
    }
}

impl DistanceField {
    pub(super) fn new(flow: Flow, layout: Layout, profile: Profile, is_smooth: bool) -> Self {
        Self {
            flow,
            layout,
            profile,
            is_smooth,
        }
    }

    pub(crate) fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Where the way from a point leads, and about how far it is to the source.
    pub(crate) fn end_from(&self, point: Vec2) -> Option<(Vec2, f32)> {
        let cell = self.layout.cell_at(self.layout.locate(point)?.at);
        let sides = IVec2::AXES
            .into_iter()
            .flat_map(|axis| [cell + axis, cell - axis]);
        let (cell, cost) = [cell]
            .into_iter()
            .chain(sides)
            .find_map(|cell| Some((cell, self.cost(cell)?)))?;
        let end = self.layout.to_world(self.flow.end_from(cell)?);
        Some((end, cost.max(point.distance(end))))
    }

    /// The cost of a cell, or `None` if it was not reached.
    pub fn cost(&self, cell: IVec2) -> Option<f32> {
        self.flow
            .field
            .cost(cell)
            .map(|cost| cost * self.layout.cell_size)
    }

    /// Each cell that was reached with its cost, row by row.
    pub fn cells(&self) -> impl Iterator<Item = (IVec2, f32)> {
        (self.flow.field.cells()).map(|(cell, cost)| (cell, cost * self.layout.cell_size))
    }

    /// The neighbour that is one step nearer to a source. `None` at a source, and for a cell that was
    /// not reached.
    pub fn next_cell(&self, cell: IVec2) -> Option<IVec2> {
        self.flow.field.next(cell)
    }

    /// The cheapest path from a cell to its nearest source. Use
    /// [`reversed`](crate::CellPath::reversed) for the way from the source.
    pub fn cell_path(&self, cell: IVec2) -> Option<crate::CellPath> {
        self.flow.field.path(cell)
    }

    /// The point that an agent at `position` should head straight for, on its way to the nearest
    /// source. It is the source itself across open ground, or else up to twelve cells on, and `grid` is asked to make sure that
    /// the line to it is clear. `None` if no source can be reached from there.
    pub fn next_point(&self, grid: &NavGrid, position: Vec2) -> Option<Vec2> {
        grid.binding
            .ready()
            .ok()
            .filter(|()| *grid.layout() == self.layout)?;
        let (planner, at) = (
            Planner::new(&grid.atlas, &self.profile, self.is_smooth),
            self.layout.locate(position)?.at,
        );
        Some(self.layout.to_world(planner.downstream(&self.flow, at)?))
    }
}
