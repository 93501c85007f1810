//! What a path is asked with.

use bevy::prelude::*;

use crate::error::{OBSTACLE_KINDS, ObstacleError};

/// A kind of obstacle, from 0 to 31, that an agent can pass through: see [`PathOptions::ignoring`].
/// Name yours as constants: `const LOW_WALL: ObstacleKind = ObstacleKind(1);`.
///
/// Put it beside [`Obstacle`](crate::Obstacle). A shape has the kind that is nearest on or above its
/// entity. With none it is of kind 0, and so are wall tiles.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_navgrid"]
#[reflect(Component, Default, PartialEq)]
pub struct ObstacleKind(pub u8);

impl ObstacleKind {
    pub(crate) fn checked(self) -> Result<u8, ObstacleError> {
        ((self.0 < OBSTACLE_KINDS).then_some(self.0)).ok_or(ObstacleError::InvalidKind(self.0))
    }
}

/// Declares a struct with its own fields, followed by the options that a request and a direct
/// call share, and gives it their builders. Games set these fields by name and scenes store them so,
/// which rules out a shared inner struct.
macro_rules! with_path_options {
    (
        $(#[$meta:meta])*
        pub struct $name:ident { $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)* }
    ) => {
        $(#[$meta])*
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
            /// How near to the goal is near enough: see [`within`](Self::within). Default `None`: the
            /// goal itself.
            pub range: Option<f32>,
            /// The steps that the grid search takes. Default eight.
            pub neighbors: $crate::Neighbors,
            /// Whether to pull the path taut round the obstacles. Default true.
            pub smooth: bool,
            /// The kinds of terrain that cost this agent something else, or that it may not enter.
            pub terrain: $crate::TerrainRules,
            /// The kinds of obstacle that this agent passes through.
            #[reflect(default)]
            pub ignored: Vec<$crate::ObstacleKind>,
            /// Whether being in range is enough, with no clear line to the goal. Default false.
            #[reflect(default)]
            pub through_walls: bool,
        }

        impl $name {
            fn with_default_options($($field: $type),*) -> Self {
                Self {
                    $($field,)*
                    range: None,
                    neighbors: $crate::Neighbors::Eight,
                    smooth: true,
                    terrain: default(),
                    ignored: Vec::new(),
                    through_walls: false,
                }
            }

            /// Ends the path once the agent's centre is within `range` of the goal, and no obstacle that
            /// it heeds is between. If the goal is an entity with a shape, the range is measured
            /// to that, and touching it is always near enough: `within(0.)` walks up to a building.
            pub fn within(mut self, range: f32) -> Self {
                self.range = Some(range);
                self
            }

            /// Lets a range count whatever lies between, as for a spell or a mortar.
            pub fn through_walls(mut self) -> Self {
                self.through_walls = true;
                self
            }

            /// Searches with four or eight neighbours. Turn smoothing off to keep the path on those steps.
            pub fn with_neighbors(mut self, neighbors: $crate::Neighbors) -> Self {
                self.neighbors = neighbors;
                self
            }

            /// Turns smoothing on or off. Without it, the path runs through cell centres.
            pub fn with_smoothing(mut self, smooth: bool) -> Self {
                self.smooth = smooth;
                self
            }

            /// Sets the agent's own rules for kinds of terrain.
            pub fn with_terrain(mut self, rules: $crate::TerrainRules) -> Self {
                self.terrain = rules;
                self
            }

            /// Passes through obstacles of this kind. Call it once for each kind. The agent keeps its
            /// whole radius from all others.
            pub fn ignoring(mut self, kind: $crate::ObstacleKind) -> Self {
                self.ignored.push(kind);
                self
            }

            /// Checks the options for an agent of some radius, on a grid that must be ready.
            pub(crate) fn profile_with(
                &self,
                radius: f32,
                grid: &$crate::NavGrid,
            ) -> Result<$crate::map::Profile, $crate::PathError> {
                grid.binding.ready()?;
                let ignored = self.ignored.iter().map(|kind| kind.0);
                $crate::map::Profile::new(grid.layout(), radius, ignored, &self.terrain, self.neighbors)
                    .map_err($crate::PathError::of_profile)
            }

            pub(crate) fn reach(&self) -> Result<Option<$crate::route::Reach>, $crate::PathError> {
                match self.range {
                    Some(range) if range.is_nan() || range < 0. => Err($crate::PathError::InvalidRange(range)),
                    range => Ok(range.map(|range| $crate::route::Reach { range, needs_sight: !self.through_walls })),
                }
            }
        }
    };
}

pub(crate) use with_path_options;

with_path_options! {
    /// The agent that a direct call on [`NavGrid`](crate::NavGrid) is about. A plain `f32` converts
    /// into the default options with that radius.
    ///
    /// ```
    /// # use bevy_navgrid::prelude::*;
    /// const LOW_WALL: ObstacleKind = ObstacleKind(1);
    /// let flyer = PathOptions::from(8.).ignoring(LOW_WALL);
    /// ```
    #[derive(Clone, Debug, PartialEq, Reflect)]
    #[type_path = "bevy_navgrid::path"]
    #[reflect(Default, PartialEq)]
    pub struct PathOptions {
        /// The distance to keep from obstacles, in world units. Default 0.
        pub radius: f32,
    }
}

impl PathOptions {
    pub(crate) fn profile(
        &self,
        grid: &super::NavGrid,
    ) -> Result<crate::map::Profile, super::PathError> {
        self.profile_with(self.radius, grid)
    }
}

impl Default for PathOptions {
    fn default() -> Self {
        Self::from(0.)
    }
}

impl From<f32> for PathOptions {
    fn from(radius: f32) -> Self {
        Self::with_default_options(radius)
    }
}

impl From<&Self> for PathOptions {
    fn from(options: &Self) -> Self {
        options.clone()
    }
}
