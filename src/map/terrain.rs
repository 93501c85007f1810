//! What ground costs to cross, and for whom.

mod map;
mod weights;

use bevy::prelude::*;

pub use map::TerrainMap;
pub use weights::{CellWeights, Weights};

use crate::error::{COSTS, CostError};

/// The weight of plain ground. Costs are kept as whole numbers, so that equal sums tie exactly, and
/// this one makes hundredths, thirds and 256ths exact.
pub const PLAIN: u32 = 57_600;
const KINDS: u8 = 64;

/// A kind of terrain, from 0 to 63, that [`TerrainRules`] can single out. Name yours as constants:
/// `const WATER: Terrain = Terrain(1);`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_navgrid::terrain"]
#[reflect(Default, PartialEq)]
pub struct Terrain(pub u8);

impl Terrain {
    /// Plain ground, and every [`CostArea`] that names no other kind.
    pub const GROUND: Self = Self(0);

    fn checked(self) -> Result<u8, CostError> {
        (self.0 < KINDS)
            .then_some(self.0)
            .ok_or(CostError::InvalidKind(self.0))
    }
}

/// Makes the cells under the entity's collider dearer or cheaper to cross. It is also what
/// [`NavGrid::set_cost`](crate::NavGrid::set_cost) gives a tile, where a plain `f32` will do.
///
/// An area covers the tiles under it. Where areas overlap, the highest priority wins, and among equals
/// the dearest. Like [`Obstacle`](crate::Obstacle), it applies to the colliders of descendants too.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::terrain"]
#[reflect(Component, PartialEq)]
#[require(Transform)]
#[non_exhaustive]
pub struct CostArea {
    /// The cost of a unit of distance, where plain ground is 1. `None` keeps out every agent whose
    /// rules give no cost for the kind.
    pub cost: Option<f32>,
    /// The kind of terrain.
    pub kind: Terrain,
    /// Which area counts where several overlap. Default 0.
    pub priority: i32,
}

impl CostArea {
    /// Ground that costs `cost` for a unit of distance: above 1 for mud, below 1 for a road.
    pub const fn new(cost: f32) -> Self {
        Self {
            cost: Some(cost),
            kind: Terrain::GROUND,
            priority: 0,
        }
    }

    /// Ground that an agent may enter only if its rules give a cost for `kind`: deep water, or a
    /// door that takes a key.
    pub const fn restricted(kind: Terrain) -> Self {
        Self {
            cost: None,
            kind,
            priority: 0,
        }
    }

    /// Names the kind of terrain, so that an agent's rules can override or forbid it.
    pub const fn with_kind(mut self, kind: Terrain) -> Self {
        self.kind = kind;
        self
    }

    /// Lays the area over those of lower priority, as a bridge over a river.
    pub const fn with_priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        self
    }

    pub(crate) fn ground(self) -> Result<Ground, CostError> {
        let kind = self.kind.checked()?;
        Ok(match self.cost {
            Some(cost) => Ground {
                weight: weight(cost)?,
                mark: kind,
            },
            None => Ground {
                weight: u32::MAX,
                mark: kind + KINDS,
            },
        })
    }
}

impl From<f32> for CostArea {
    fn from(cost: f32) -> Self {
        Self::new(cost)
    }
}

fn weight(cost: f32) -> Result<u32, CostError> {
    let weight = COSTS
        .contains(&cost)
        .then(|| (f64::from(cost) * f64::from(PLAIN)).round() as u32);
    weight.ok_or(CostError::InvalidCost(cost))
}

/// One agent's exceptions to what terrain costs. A later rule for a kind replaces an earlier one. A
/// rule for [`Terrain::GROUND`] also covers mud and roads that name no kind of their own.
///
/// ```
/// # use bevy_navgrid::prelude::*;
/// const WATER: Terrain = Terrain(1);
/// let wader = TerrainRules::default().cost(WATER, 3.);
/// let boat = TerrainRules::default().cost(WATER, 1.).forbid(Terrain::GROUND);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::terrain"]
#[reflect(Default, PartialEq)]
pub struct TerrainRules(Vec<(Terrain, Option<f32>)>);

impl TerrainRules {
    /// Lets the agent onto all ground of this kind, at this cost.
    pub fn cost(self, kind: Terrain, cost: f32) -> Self {
        self.with(kind, Some(cost))
    }

    /// Keeps the agent's centre off all ground of this kind.
    pub fn forbid(self, kind: Terrain) -> Self {
        self.with(kind, None)
    }

    fn with(mut self, kind: Terrain, cost: Option<f32>) -> Self {
        self.0.retain(|&(other, _)| other != kind);
        self.0.push((kind, cost));
        self
    }
}

/// The terrain of one cell. The order is that of dearness.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ground {
    weight: u32,
    /// The kind, plus 64 if it is restricted.
    mark: u8,
}

impl Ground {
    const PLAIN: Self = Self {
        weight: PLAIN,
        mark: 0,
    };
}

/// A set of the marks that ground can have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Marks(u128);

impl Marks {
    const RESTRICTED: Self = Self(!0 << KINDS);

    /// Both marks of a kind.
    fn of_kind(kind: u8) -> Self {
        Self((1 << KINDS | 1) << kind)
    }

    #[inline(always)]
    pub fn has(self, mark: u8) -> bool {
        self.0 >> mark & 1 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
