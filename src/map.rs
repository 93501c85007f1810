//! What is on a grid, how that changes, and the free cells that follow for each kind of agent.

mod changes;
mod draft;
mod edits;
mod layer;
mod layers;
mod motion;
mod profile;
mod shapes;
mod solids;
mod terrain;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bevy::math::{DVec2, IVec2};

pub use changes::Changes;
pub use layer::{Layer, Region};
pub use layers::{CachedLayer, LayerKey, Version};
pub use profile::{Clearance, Kinds, Neighbors, Profile, ProfileError};
pub use shapes::{Role, ShapeKey};
pub use solids::{Caster, Part};
pub use terrain::{
    CellWeights, Ground, Marks, PLAIN, PriceList, Terrain, TerrainMap, TerrainRules, Weights,
};

use crate::geometry::Layout;
use crate::geometry::bits::Bits;
use edits::Edits;
use layers::Layers;
use shapes::Shapes;
use solids::Solids;

/// Tells one thing from all others of its sort. A later one is greater, and nothing more may be made of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Serial(u64);

impl Serial {
    pub fn new() -> Self {
        static ISSUED: AtomicU64 = AtomicU64::new(0);
        Self(ISSUED.fetch_add(1, Relaxed))
    }
}

/// All that free cells are worked out from.
pub struct Level {
    solids: Solids,
    /// Empty until the cost of ground matters.
    terrain: OnceLock<Box<TerrainMap>>,
}

impl Level {
    fn terrain(&self) -> Option<&TerrainMap> {
        self.terrain.get().map(Box::as_ref)
    }

    fn terrain_or_plain(&self) -> &TerrainMap {
        let size = self.solids.layout.size;
        self.terrain.get_or_init(|| Box::new(TerrainMap::new(size)))
    }

    fn terrain_mut(&mut self) -> &mut TerrainMap {
        self.terrain_or_plain();
        self.terrain.get_mut().expect("it has just been made")
    }
}

/// One grid, in its own space. It shares nothing with any other.
pub struct Map {
    pub serial: Serial,
    level: Level,
    shapes: Shapes,
    layers: Layers,
    edits: Edits,
    pub changes: Changes,
}

impl Map {
    pub fn new(layout: Layout) -> Self {
        Self::with_solids(Solids::new(layout))
    }

    pub fn with_walls(layout: Layout, is_wall: impl FnMut(IVec2) -> bool) -> Self {
        Self::with_solids(Solids::with_walls(layout, is_wall))
    }

    fn with_solids(solids: Solids) -> Self {
        let terrain = OnceLock::new();
        Self {
            serial: Serial::new(),
            changes: Changes::new(solids.layout.size),
            level: Level { solids, terrain },
            shapes: Shapes::default(),
            layers: Layers::default(),
            edits: Edits::default(),
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.level.solids.layout
    }

    pub fn is_wall(&self, cell: IVec2) -> bool {
        self.level.solids.is_wall(cell)
    }

    /// The terrain, unless all of it is plain.
    pub fn terrain(&self) -> Option<&TerrainMap> {
        self.level.terrain().filter(|terrain| !terrain.is_plain())
    }

    /// Casts against the obstacles that an agent heeds.
    pub fn caster(&self, clearance: &Clearance) -> Caster<'_> {
        self.level.solids.caster(clearance.ignored)
    }

    /// Whether an agent can go straight from one point to another, terrain aside.
    pub fn line_of_sight(&self, from: DVec2, to: DVec2, clearance: &Clearance) -> bool {
        let reach = clearance.radius_in(self.layout()) + self.layout().margins.cut;
        self.caster(clearance).is_clear(from, to, reach)
    }

    /// The terrain as an agent finds it. `None` if all of it is plain for the agent.
    pub fn weights<'a>(&'a self, profile: &'a Profile) -> Option<Weights<'a>> {
        self.weigh(profile.clearance.closed, profile.costs())
    }

    /// The terrain at its listed costs, if any of it is closed to an agent.
    pub fn closed_ground(&self, clearance: &Clearance) -> Option<Weights<'_>> {
        (self.weigh(clearance.closed, &[])).filter(|weights| !weights.closed.is_empty())
    }

    pub fn weigh<'a>(&'a self, closed: Marks, costs: &'a [u32]) -> Option<Weights<'a>> {
        let terrain = match closed.has(0) || costs.first().is_some_and(|&own| own > 0) {
            true => self.level.terrain_or_plain(),
            false => self.terrain()?,
        };
        Some(Weights::new(terrain, closed, costs))
    }

    /// What decides an agent's free cells. It leaves out the kinds of obstacle and of terrain that
    /// the map has never held, so agents that differ only in those share a layer.
    pub fn layer_key(&self, clearance: &Clearance) -> LayerKey {
        let closed = self.closed_ground(clearance).map(|ground| ground.closed);
        LayerKey::new(
            clearance.radius_in(self.layout()),
            clearance.ignored.common(self.level.solids.kinds_seen),
            closed.unwrap_or_default(),
        )
    }

    /// An agent's free cells, which are worked out now if no agent like it has asked lately.
    pub fn layer(&self, clearance: &Clearance) -> &CachedLayer {
        self.layers.get(&self.level, self.layer_key(clearance))
    }

    /// Works on an agent's free cells for about `allowance` steps, unless they are known. Returns whether they
    /// are, and the steps. What it has done is kept for the next call, if that is for the same cells.
    pub fn prepare(&self, clearance: &Clearance, allowance: u64) -> (bool, u64) {
        self.layers
            .prepare(&self.level, self.layer_key(clearance), allowance)
    }

    /// The layers as of the last edit or frame, the latest used first. Unlike those that queries have
    /// built since, they do not depend on which thread came first.
    pub fn layers(&self) -> &[CachedLayer] {
        self.layers.settled()
    }

    /// The count that versions go by, as of the last change to the cost of ground.
    pub fn repriced(&self) -> u64 {
        self.layers.repriced
    }

    /// Whether it is so new that no agent had asked for its cells by the last edit or frame.
    pub fn is_unused(&self) -> bool {
        !self.layers.has_had_any
    }

    pub fn settled_layer(&self, key: LayerKey) -> Option<&CachedLayer> {
        self.layers().iter().find(|layer| layer.key == key)
    }

    /// Counts the layers that queries have built among [`layers`](Self::layers).
    pub fn settle_layers(&mut self) {
        self.layers.settle();
    }

    /// A layer's free cells as they would be with only the resting obstacles.
    pub fn resting_cells(&self, layer: &Layer) -> Bits {
        layer.resting_cells(&self.level, &self.restless_bounds())
    }
}
