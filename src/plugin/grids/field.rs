//! A distance field as a game gets it.

use bevy::prelude::*;

use super::{GridId, NavGrid, PathLink};
use crate::geometry::Layout;
use crate::map::Profile;
use crate::route::{Flow, Planner};

/// How near, in cells, to the entry of a link an agent counts as on it.
const AT_LINK: f64 = 0.05;

/// The cost between each cell and the nearest of some sources, with the way to go.
///
/// It is a snapshot, made by [`NavGrid::reachable`] or [`NavGrid::flow_field`]: make a new one when
/// the map changes. Costs are in world units, from cell centre to cell centre. They are of the ways from the
/// start of a range, and to the goals of a flow field, which differ where there are one-way links.
#[derive(Clone)]
pub struct DistanceField {
    flow: Flow,
    layout: Layout,
    profile: Profile,
    is_smooth: bool,
    grid: GridId,
    /// The parts of the field that are on other grids.
    others: Vec<Self>,
}

impl std::fmt::Debug for DistanceField {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("DistanceField")
            .field("window", &self.flow.field.window())
            .finish_non_exhaustive()
    }
}

impl DistanceField {
    pub(super) fn new(
        flow: Flow,
        (grid, layout): (GridId, Layout),
        profile: Profile,
        is_smooth: bool,
    ) -> Self {
        Self {
            flow,
            layout,
            profile,
            is_smooth,
            grid,
            others: Vec::new(),
        }
    }

    pub(super) fn with(self, others: Vec<Self>) -> Self {
        Self { others, ..self }
    }

    /// The grid whose cells the other methods are about.
    pub fn grid(&self) -> GridId {
        self.grid
    }

    /// The part of a field from [`NavGrids`](crate::NavGrids) that is on one of the grids. `None` if no links join that to a source's.
    pub fn on(&self, grid: impl Into<GridId>) -> Option<&Self> {
        let grid = grid.into();
        [self]
            .into_iter()
            .chain(&self.others)
            .find(|it| it.grid == grid)
    }

    pub(crate) fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Where the way from a point leads, about how far it is to the source, and the link that it takes there.
    pub(crate) fn end_from(&self, point: Vec2) -> Option<(Vec2, f32, Option<PathLink>)> {
        let cell = self.layout.cell_at(self.layout.locate(point)?.at);
        let sides = IVec2::AXES
            .into_iter()
            .flat_map(|axis| [cell + axis, cell - axis]);
        let (cell, cost) = [cell]
            .into_iter()
            .chain(sides)
            .find_map(|cell| Some((cell, self.cost(cell)?)))?;
        let (end, door) = self.flow.end_from(cell)?;
        let (end, link) = (self.layout.to_world(end), door.and_then(|it| it.passage));
        Some((
            end,
            cost.max(point.distance(end)),
            link.map(|it| PathLink::new(it, [0; 2])),
        ))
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

    /// The neighbour that is one step nearer to a source, or the cell at the far end of a link. `None` at a source,
    /// where the way goes on to another grid, and for a cell that was not reached.
    pub fn next_cell(&self, cell: IVec2) -> Option<IVec2> {
        self.flow.next(cell)
    }

    /// The link by which the way from a cell to its source goes on, if it takes one there.
    pub fn next_link(&self, cell: IVec2) -> Option<PathLink> {
        Some(PathLink::new(self.flow.door(cell)?.passage?, [0; 2]))
    }

    /// The cheapest path from a cell to its nearest source. Use
    /// [`reversed`](crate::CellPath::reversed) for the way from the source. It ends early at a link to another grid.
    pub fn cell_path(&self, cell: IVec2) -> Option<crate::CellPath> {
        self.flow.path(cell)
    }

    /// The point that an agent at `position` should head straight for, on its way to the nearest
    /// source. It is the source itself across open ground, or else up to twelve cells on, and `grid` is asked to make sure that
    /// the line to it is clear. `None` if no source can be reached from there.
    ///
    /// It leads to the entry of a link, and from there gives the far end if that is on the same grid.
    pub fn next_point(&self, grid: &NavGrid, position: Vec2) -> Option<Vec2> {
        let field = self.on(grid.binding.id).unwrap_or(self);
        let next = field.next_on_foot(grid, position)?;
        let link = field.next_link(field.layout.cell_at(field.layout.to_grid(position)));
        let is_taken = |it: &PathLink| {
            it.from.grid == it.to.grid
                && field.layout.cells(it.from.point.distance(position)) < AT_LINK
        };
        Some(link.filter(is_taken).map_or(next, |it| it.to.point))
    }

    pub(crate) fn next_on_foot(&self, grid: &NavGrid, position: Vec2) -> Option<Vec2> {
        let (layout, drift) = (grid.layout(), grid.layout().scrolled_from(&self.layout)?);
        grid.binding.ready().ok()?;
        let (planner, at) = (
            Planner::new(&grid.atlas, &self.profile, self.is_smooth),
            layout.locate(position)?.at,
        );
        // Once a grid with no edge has scrolled, only the overlap of its bounds and the field's has cells to go by.
        let (own, shift) = (at + drift.as_dvec2(), drift.as_dvec2());
        let has_cells = !layout.is_endless || layout.contains(at) && self.layout.contains(own);
        let next = has_cells
            .then(|| planner.downstream(&self.flow, at, drift))
            .flatten()
            .filter(|&it| it != at || drift == IVec2::ZERO);
        let is_adrift =
            || !has_cells || drift != IVec2::ZERO && self.cost(self.layout.cell_at(own)).is_some();
        let next = next.or_else(|| {
            is_adrift().then(|| planner.stray_towards(at, self.flow.nearest_end(own)? - shift))?
        });
        Some(layout.to_world(next?))
    }
}
