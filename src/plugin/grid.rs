//! [`NavGrid`]: the obstacles, the cells worked out from them, and the questions they answer.

mod changes;
mod chase;
mod costs;
mod fields;
mod layers;
mod obstacles;
mod paths;
mod questions;
mod upkeep;
mod walls;
mod watch;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

pub use chase::Pursuit;
pub use fields::DistanceField;
pub use obstacles::{ObstacleId, Tracked};
pub use paths::Question;
pub use upkeep::Record;
pub use walls::Clearance;
pub use watch::{WatchKey, Watchlist};

use crate::error::{GridError, PathError};
use crate::geometry::{Aabb, Layout, center};
use crate::map::solids::Scene;
use crate::path::PathOptions;
use changes::Changes;
use layers::Layers;
use obstacles::Obstacles;

/// The bounds of a default grid: 2048 units square round the origin.
pub const DEFAULT_BOUNDS: Rect = Rect {
    min: Vec2::splat(-1024.),
    max: Vec2::splat(1024.),
};
pub const DEFAULT_CELL_SIZE: f32 = 8.;
/// The slices of precomputation done in a frame: about half a millisecond.
const SLICES_PER_FRAME: u64 = 24;

/// How a grid stands with the colliders of an app.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// A plain value, which knows all of its obstacles.
    Alone,
    /// In an app, but yet to see its colliders.
    Waiting,
    /// Following the colliders.
    Live,
    /// Following the colliders, with a layout that the paths so far were not solved for.
    Relaid,
    /// A stand-in for a grid that could not be made.
    Invalid(GridError),
}

/// Changes to the scene that the layers have yet to follow.
#[derive(Default)]
struct Edits {
    areas: Vec<Aabb>,
    /// Where the terrain has changed.
    terrain: Vec<Aabb>,
    added_resting: bool,
    freed_resting: bool,
}

/// The map that paths are found on: a rectangle of square cells, and the obstacles in it.
///
/// [`PathfindingPlugin`](crate::PathfindingPlugin) keeps one as a resource, in step with the colliders
/// tagged [`Obstacle`](crate::Obstacle). It is also a plain value, which can be made from tiles and
/// used with no app. Inserting such a value as the resource replaces the plugin's grid, and the
/// colliders are then added to it. Use `insert_resource` for that: a grid that is assigned through
/// `ResMut` answers without the colliders until the next `PostUpdate`.
///
/// Cell (0, 0) is at the bounds' minimum corner, and cells count up along +x and +y. One grid serves
/// agents of every radius.
#[derive(Resource, Reflect)]
#[type_path = "bevy_navgrid::grid"]
#[reflect(Resource, Default)]
pub struct NavGrid {
    #[reflect(ignore)]
    scene: Scene,
    #[reflect(ignore)]
    obstacles: Obstacles,
    #[reflect(ignore)]
    areas: costs::Areas,
    #[reflect(ignore)]
    layers: Layers,
    #[reflect(ignore)]
    edits: Edits,
    #[reflect(ignore)]
    changes: Changes,
    #[reflect(ignore)]
    standing: Standing,
    /// The colliders that the plugin has put in. They go where the grid goes, so that one which is
    /// taken out of the app and put back still knows them.
    #[reflect(ignore)]
    pub(crate) colliders: EntityHashMap<Tracked>,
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
        Ok(Self::with_scene(Scene::new(Layout::new(
            bounds, cell_size,
        )?)))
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
        Ok(Self::with_scene(Scene::with_walls(layout, is_wall)))
    }

    fn with_scene(scene: Scene) -> Self {
        Self {
            changes: Changes::new(scene.layout.size),
            scene,
            obstacles: default(),
            areas: default(),
            layers: default(),
            edits: default(),
            standing: Standing::Alone,
            colliders: default(),
        }
    }

    /// Changes the bounds and the cell size, as for a new level. Obstacles and areas stay, what was set for
    /// single tiles is cleared, and every request is solved again. After an error nothing has changed.
    pub fn set_layout(&mut self, bounds: Rect, cell_size: f32) -> Result<(), GridError> {
        let fresh = Self::new(bounds, cell_size)?;
        let old = std::mem::replace(self, fresh);
        (self.obstacles, self.areas, self.colliders) = (old.obstacles, old.areas, old.colliders);
        self.standing = match old.standing {
            Standing::Live => Standing::Relaid,
            Standing::Invalid(_) => Standing::Waiting,
            other => other,
        };
        self.lay_all();
        self.lay_all_areas();
        self.commit();
        Ok(())
    }

    /// The area that paths stay within.
    pub fn bounds(&self) -> Rect {
        self.scene.layout.bounds
    }

    /// The side of a cell, in world units.
    pub fn cell_size(&self) -> f32 {
        self.scene.layout.cell_size
    }

    /// The number of columns and rows. The last of each may stick out of the bounds, and is never
    /// walkable if its centre does.
    pub fn size(&self) -> UVec2 {
        self.scene.layout.size.as_uvec2()
    }

    /// The cell that holds a point, or `None` outside the bounds.
    pub fn world_to_cell(&self, point: Vec2) -> Option<IVec2> {
        let layout = &self.scene.layout;
        (layout.bounds.contains(point)).then(|| layout.cell_at(layout.to_grid(point)))
    }

    /// The centre of a cell, or `None` if the grid has no such cell.
    pub fn cell_to_world(&self, cell: IVec2) -> Option<Vec2> {
        let layout = &self.scene.layout;
        layout.has_cell(cell).then(|| layout.to_world(center(cell)))
    }

    /// Whether the search may take an agent through a cell. `options` is a radius, or a
    /// [`PathOptions`]. False for input that is not valid, and before the grid is built.
    pub fn is_walkable(&self, cell: IVec2, options: impl Into<PathOptions>) -> bool {
        self.scene.layout.has_cell(cell)
            && self
                .layer(&options.into())
                .is_ok_and(|layer| layer.is_open(cell))
    }

    /// Whether an agent of this radius can stand at a point within the bounds, judged by the
    /// obstacles' real shapes and not by cells.
    pub fn fits(&self, point: Vec2, radius: f32) -> bool {
        self.bounds().contains(point) && self.line_of_sight(point, point, radius)
    }

    /// Whether an agent of this radius can go straight from one point to another without touching
    /// an obstacle's real shape. False for input that is not valid, and before the grid is built.
    pub fn line_of_sight(&self, from: Vec2, to: Vec2, radius: f32) -> bool {
        match (
            self.locate(from),
            self.locate(to),
            self.radius_in_cells(radius),
        ) {
            (Some(from), Some(to), Ok(radius)) => {
                self.scene
                    .is_clear(from, to, radius + self.scene.layout.skin / 4.)
            }
            _ => false,
        }
    }

    /// Whether a cell is a wall tile. Colliders don't count: for those, see
    /// [`is_walkable`](Self::is_walkable).
    pub fn is_wall(&self, cell: IVec2) -> bool {
        self.scene.is_wall(cell)
    }

    /// Makes a cell a wall tile, or takes the wall away. Colliders over the cell are not affected.
    pub fn set_wall(&mut self, cell: IVec2, is_wall: bool) -> Result<(), GridError> {
        if !self.scene.layout.has_cell(cell) {
            return Err(GridError::CellOutside(cell));
        }
        if self.scene.is_wall(cell) != is_wall {
            let area = Aabb::of_cells(IRect::from_corners(cell, cell + 1));
            self.scene.toggle_wall(cell);
            if !is_wall {
                self.changes.free(area);
            }
            self.edits.areas.push(area);
            self.edits.added_resting |= is_wall;
            self.edits.freed_resting |= !is_wall;
            self.commit();
        }
        Ok(())
    }

    /// Builds now the tables that make searches for this kind of agent a few times faster, and renews those
    /// of other kinds in use. Path costs are the same without them.
    ///
    /// The plugin does this by itself, a little in each frame. Call it on a grid that has no app, once
    /// the level is in place and again after removing walls. Obstacles that have been moved are left
    /// out of the tables, so they can go on moving for free.
    pub fn precompute(&mut self, options: impl Into<PathOptions>) {
        if self.layer(&options.into()).is_ok() {
            self.build_landmarks(u64::MAX, u64::MAX);
        }
    }

    fn build_landmarks(&mut self, due_by: u64, slices: u64) {
        let restless = || self.obstacles.restless(&self.scene);
        self.layers
            .precompute(&self.scene, restless, due_by, slices);
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.scene.layout
    }

    /// Brings the layers up to date with the edits made so far.
    pub(crate) fn commit(&mut self) {
        let edits = std::mem::take(&mut self.edits);
        self.repair_terrain(&edits.terrain);
        for &area in &edits.areas {
            self.changes.touch(area);
        }
        if !edits.areas.is_empty() {
            self.layers.repair(&self.scene, &edits.areas, None);
        }
        if edits.added_resting || edits.freed_resting {
            self.layers.outdate(edits.freed_resting, None);
        }
    }
}

/// How the plugin drives a grid.
impl NavGrid {
    /// A grid that answers every query with the reason that a real one could not be made.
    pub(crate) fn invalid(error: GridError) -> Self {
        Self {
            standing: Standing::Invalid(error),
            ..default()
        }
    }

    fn ready(&self) -> Result<(), PathError> {
        match self.standing {
            Standing::Waiting => Err(PathError::NotBuilt),
            Standing::Invalid(error) => Err(PathError::InvalidGrid(error)),
            Standing::Alone | Standing::Live | Standing::Relaid => Ok(()),
        }
    }

    /// Whether the grid has seen all the colliders, and the paths so far were solved on it.
    pub(crate) fn is_live(&self) -> bool {
        matches!(self.standing, Standing::Live | Standing::Invalid(_))
    }

    /// Refuses queries until [`finish_frame`](Self::finish_frame).
    pub(crate) fn await_colliders(&mut self) {
        if !matches!(self.standing, Standing::Invalid(_)) {
            self.standing = Standing::Waiting;
        }
    }

    pub(crate) fn revision(&self) -> u64 {
        self.changes.revision
    }

    /// Applies a frame's changes to the obstacles, and does its share of the precomputation.
    pub(crate) fn finish_frame(&mut self) {
        if !self.is_live() {
            self.standing = Standing::Live;
        }
        self.settle();
        self.commit();
        self.build_landmarks(self.layers.frame(), SLICES_PER_FRAME);
        self.layers.next_frame();
    }
}
