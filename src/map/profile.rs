//! All that sets one kind of agent apart from another, checked and reduced to bits.

use std::ops::BitOrAssign;
use std::sync::Arc;

use bevy::reflect::{Reflect, std_traits::ReflectDefault};

use super::terrain::{Marks, TerrainRules};
use crate::error::{CostError, MAX_RADIUS, OBSTACLE_KINDS};
use crate::geometry::Layout;

/// The cells that an agent can step to from a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_navgrid::search"]
#[reflect(Default, PartialEq)]
pub enum Neighbors {
    /// Along the axes only.
    Four,
    /// Along the axes and the diagonals. A diagonal step needs both cells beside it to be free.
    #[default]
    Eight,
}

/// The kinds from 32 are the map's own: 32 for obstacles whose kind is out of range, and these for standers.
const POST: u8 = 47;
const FIRST_STANDER: u8 = 48;

/// A set of kinds of obstacle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kinds(u64);

impl Kinds {
    /// The kind of wall tiles.
    pub const TILES: Self = Self(1);

    /// The kinds of the agents that stand in others' way, one for each avoidance group, and one
    /// more that those also have who will never make room.
    pub const STANDERS: Self = Self(!0 << POST);

    pub fn of(kind: u8) -> Self {
        Self(1 << kind)
    }

    /// The kinds of a stander that is in the first of these groups.
    pub fn of_stander(groups: u16, is_post: bool) -> impl Iterator<Item = u8> {
        std::iter::once(FIRST_STANDER + (groups.trailing_zeros() as u8).min(15))
            .chain(is_post.then_some(POST))
    }

    #[inline(always)]
    pub fn covers(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn common(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOrAssign for Kinds {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// What an agent keeps clear of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clearance {
    /// The distance to keep from obstacles, in world units.
    pub radius: f32,
    /// The obstacles that it passes through.
    pub ignored: Kinds,
    /// The terrain that its centre may not enter.
    pub closed: Marks,
}

impl Default for Clearance {
    fn default() -> Self {
        Self {
            radius: 0.,
            ignored: Kinds::STANDERS,
            closed: Marks::RESTRICTED,
        }
    }
}

impl Clearance {
    /// The same with half the radius, which is clear of what the agent only brushes.
    pub fn slim(self) -> Self {
        let radius = self.radius / 2.;
        Self { radius, ..self }
    }

    /// The same, with all terrain open.
    pub fn on_any_ground(self) -> Self {
        let closed = Marks::default();
        Self { closed, ..self }
    }

    /// The radius in cells.
    pub fn radius_in(&self, layout: &Layout) -> f64 {
        layout.cells(self.radius)
    }
}

/// The input that makes no profile.
pub enum ProfileError {
    Radius(f32),
    Kind(u8),
    Rule(CostError),
}

/// A kind of agent. Two that are equal get the same answer to every question.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub clearance: Clearance,
    pub neighbors: Neighbors,
    costs: Option<Arc<[u32]>>,
}

impl Profile {
    pub fn new(
        layout: &Layout,
        radius: f32,
        ignored: impl Iterator<Item = u8>,
        rules: &TerrainRules,
        neighbors: Neighbors,
    ) -> Result<Self, ProfileError> {
        if !(0. ..=f64::from(MAX_RADIUS)).contains(&layout.cells(radius)) {
            return Err(ProfileError::Radius(radius));
        }
        let (closed, costs) = rules.compile().map_err(ProfileError::Rule)?;
        let mut clearance = Clearance {
            radius,
            ignored: Kinds::STANDERS,
            closed,
        };
        for kind in ignored {
            if kind >= OBSTACLE_KINDS {
                return Err(ProfileError::Kind(kind));
            }
            clearance.ignored |= Kinds::of(kind);
        }
        Ok(Self {
            clearance,
            neighbors,
            costs: (!costs.is_empty()).then(|| costs.into()),
        })
    }

    /// The same agent going round the standers of some avoidance groups, and then round only those
    /// who will never make room.
    pub fn detours(&self, groups: u16) -> [Self; 2] {
        [u64::from(groups) << FIRST_STANDER, 1 << POST].map(|heeded| {
            let mut profile = self.clone();
            profile.clearance.ignored.0 &= !heeded;
            profile
        })
    }

    /// The agent's own weight for each kind of terrain, or 0. Empty if it has none.
    pub fn costs(&self) -> &[u32] {
        self.costs.as_deref().unwrap_or_default()
    }
}
