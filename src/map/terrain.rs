//! What ground costs to cross, and for whom.

mod cells;
mod weights;

use bevy::reflect::{Reflect, std_traits::ReflectDefault};

pub use cells::TerrainMap;
pub use weights::{CellWeights, PriceList, Weights};

use super::Profile;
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
    /// Plain ground, and every [`CostArea`](crate::CostArea) that names no other kind.
    pub const GROUND: Self = Self(0);

    fn checked(self) -> Result<u8, CostError> {
        (self.0 < KINDS)
            .then_some(self.0)
            .ok_or(CostError::InvalidKind(self.0))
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

    /// The terrain that is closed, and the weight that is set for each kind, or 0. The weights are
    /// empty if none is set.
    pub(super) fn compile(&self) -> Result<(Marks, Vec<u32>), CostError> {
        let (mut closed, mut costs) = (Marks::RESTRICTED, Vec::new());
        for &(kind, cost) in &self.0 {
            let kind = kind.checked()?;
            match cost {
                Some(cost) => {
                    costs.resize(KINDS.into(), 0);
                    costs[usize::from(kind)] = weight(cost)?;
                    closed.0 &= !Marks::of_kind(kind).0;
                }
                None => closed.0 |= Marks::of_kind(kind).0,
            }
        }
        Ok((closed, costs))
    }
}

/// The terrain of one cell. The order is that of dearness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

    /// Ground with no cost is restricted.
    pub fn new(cost: Option<f32>, kind: Terrain) -> Result<Self, CostError> {
        let kind = kind.checked()?;
        let (weight, mark) = match cost {
            Some(cost) => (weight(cost)?, kind),
            None => (u32::MAX, kind + KINDS),
        };
        Ok(Self { weight, mark })
    }

    /// What a unit of distance on it costs an agent, unless it is closed to that.
    pub fn rate_for(self, profile: &Profile) -> Option<f32> {
        let own = profile
            .costs()
            .get(usize::from(self.mark % KINDS))
            .filter(|&&own| own > 0);
        let weight = f64::from(*own.unwrap_or(&self.weight));
        (!profile.clearance.closed.has(self.mark)).then_some((weight / f64::from(PLAIN)) as f32)
    }
}

/// A set of the marks that ground can have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Marks(u128);

impl Marks {
    pub const RESTRICTED: Self = Self(!0 << KINDS);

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
