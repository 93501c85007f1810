//! [`NavGrid`] and its layout. Its methods check what they are given, and pass it on to the map.

use bevy::prelude::*;

use super::GridId;
use super::binding::Binding;
use crate::error::GridError;
use crate::geometry::{Layout, center};
use crate::map::Map;
use crate::route::{Link, Network, Realm};
use crate::search::Atlas;

/// The bounds of a default grid: 2048 units square round the origin.
pub const DEFAULT_BOUNDS: Rect = Rect {
    min: Vec2::splat(-1024.),
    max: Vec2::splat(1024.),
};
pub const DEFAULT_CELL_SIZE: f32 = 8.;

/// The map that paths are found on: a rectangle of square cells, and the obstacles in it.
///
/// [`PathfindingPlugin`](crate::PathfindingPlugin) keeps one as a resource, in step with the shapes
/// tagged [`Obstacle`](crate::Obstacle). It is also a plain value, which can be made from tiles and
/// used with no app. Inserting such a value as the resource replaces the plugin's grid: the tagged
/// shapes are added to it at once, and every request is solved again. One that is assigned or swapped
/// in through `ResMut` gets them just before the next `Update`, or in `PostUpdate` if that is sooner.
///
/// Cell (0, 0) is at the bounds' minimum corner, and cells count up along +x and +y. One grid serves
/// every kind of agent. A method's `options` are a radius, or a [`PathOptions`](crate::PathOptions).
#[derive(Resource, Reflect)]
#[type_path = "bevy_navgrid::grid"]
#[reflect(Resource, Default)]
pub struct NavGrid {
    #[reflect(ignore)]
    pub(crate) atlas: Atlas,
    #[reflect(ignore)]
    pub(crate) binding: Binding,
    /// Those that have both ends on it.
    #[reflect(ignore)]
    pub(crate) links: Network,
}

impl Default for NavGrid {
    /// An empty grid from (-1024, -1024) to (1024, 1024), with cells of size 8.
    fn default() -> Self {
        Self::new(DEFAULT_BOUNDS, DEFAULT_CELL_SIZE).expect("the default layout is valid")
    }
}

impl std::fmt::Debug for NavGrid {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        (f.debug_struct("NavGrid").field("bounds", &self.bounds()))
            .field("cell_size", &self.cell_size())
            .finish_non_exhaustive()
    }
}

impl NavGrid {
    /// An empty grid. The bounds need not be a whole number of cells.
    pub fn new(bounds: Rect, cell_size: f32) -> Result<Self, GridError> {
        Ok(Self::of(Map::new(Layout::new(bounds, cell_size)?)))
    }

    /// A grid of `size` tiles, with its minimum corner at `origin`. Each cell for which `is_wall` is
    /// true is a solid square.
    pub fn from_tiles(
        origin: Vec2,
        size: UVec2,
        cell_size: f32,
        is_wall: impl FnMut(IVec2) -> bool,
    ) -> Result<Self, GridError> {
        let (min, max) = (origin, origin + size.as_vec2() * cell_size);
        let layout = Layout::new(Rect { min, max }, cell_size)?;
        Ok(Self::of(Map::with_walls(layout, is_wall)))
    }

    /// Changes the bounds and the cell size, as for a new level. Obstacles, areas and links stay, what was set for
    /// single tiles is cleared, and every request is solved again. After an error nothing has changed.
    pub fn set_layout(&mut self, bounds: Rect, cell_size: f32) -> Result<(), GridError> {
        let layout = Layout::new(bounds, cell_size)?;
        self.atlas = Atlas::new(self.atlas.map.with_layout(layout));
        (self.binding.token, self.binding.fault) = (None, None);
        Ok(())
    }

    /// The area that paths stay within, unless a [`GridAnchor`](crate::GridAnchor) moves it.
    pub fn bounds(&self) -> Rect {
        self.layout().bounds
    }

    /// The side of a cell, in world units.
    pub fn cell_size(&self) -> f32 {
        self.layout().cell_size
    }

    /// The number of columns and rows. The last of each may stick out of the bounds, and is never
    /// walkable if its centre does.
    pub fn size(&self) -> UVec2 {
        self.layout().size.as_uvec2()
    }

    /// The cell that holds a point, or `None` outside the bounds.
    pub fn world_to_cell(&self, point: Vec2) -> Option<IVec2> {
        self.layout().cell_within(self.layout().to_grid(point))
    }

    /// The centre of a cell, or `None` if the grid has no such cell.
    pub fn cell_to_world(&self, cell: IVec2) -> Option<Vec2> {
        let layout = self.layout();
        layout.has_cell(cell).then(|| layout.to_world(center(cell)))
    }

    fn of(map: Map) -> Self {
        Self {
            atlas: Atlas::new(map),
            binding: default(),
            links: default(),
        }
    }

    /// A grid that answers every query with the reason that a real one could not be made.
    pub(super) fn invalid(error: GridError) -> Self {
        let mut grid = Self::default();
        grid.binding.fault = Some(error);
        grid
    }

    pub(crate) fn map(&self) -> &Map {
        &self.atlas.map
    }

    pub(crate) fn layout(&self) -> &Layout {
        self.map().layout()
    }

    /// The grid alone, with its own links.
    pub(crate) fn realm_as(&self, id: GridId) -> Realm<'_> {
        let home = (id.floor(), &self.atlas);
        Realm {
            network: &self.links,
            atlases: [home].into(),
            home,
        }
    }

    /// Gives it its name in an app.
    pub(super) fn set_id(&mut self, id: GridId) {
        self.binding.id = id;
        let moved = |link: &Link| Link {
            ends: link.ends.map(|(_, end)| (id.floor(), end)),
            ..*link
        };
        self.links
            .set(self.links.links().iter().map(moved).collect());
    }
}
