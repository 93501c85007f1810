//! Further grids, each in the space of an entity, and what puts things on them.

use bevy::ecs::entity_disabling::Disabled;
use bevy::math::Affine3A;
use bevy::prelude::*;

use super::{GridId, NavGrid, Phase};
use crate::plugin::hierarchy::{Hierarchy, Source};
use crate::plugin::triggers::OnInsert;

/// A further grid, such as a floor, an interior or a ship's deck. It is laid out in its entity's own space, so it
/// moves and turns with that and no path on it changes.
///
/// It dereferences to a [`NavGrid`], and so has all of that one's queries and edits. Their points, radii and
/// costs are in the grid's own space, and they know the links that have both ends on it. For questions across
/// grids, see [`NavGrids`](crate::NavGrids).
///
/// The entity's descendants are on it, and so is whatever has [`OnGrid`]. A new one gives
/// [`NotBuilt`](crate::PathError::NotBuilt) until it has seen them, in `PostUpdate` at the latest.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn spawn_ship(mut commands: Commands) {
///     let mast = (Obstacle, NavShape::from(Circle::new(6.)));
///     commands.spawn((LocalGrid::new(Rect::new(-80., -24., 80., 24.), 4.), children![mast]));
/// }
/// ```
#[derive(Component, Debug, Deref, DerefMut)]
#[require(Transform, GridPlane)]
pub struct LocalGrid {
    #[deref]
    pub(crate) grid: NavGrid,
    /// From the grid's space, with z as the height over it, to the world.
    pub(crate) frame: Affine3A,
}

impl LocalGrid {
    /// An empty grid. Settings that make none are logged as an error, and every query then fails with that error.
    pub fn new(bounds: Rect, cell_size: f32) -> Self {
        NavGrid::new(bounds, cell_size)
            .unwrap_or_else(NavGrid::invalid)
            .into()
    }

    /// Where in the world a point of the grid is, as of the last `PostUpdate`.
    pub fn to_world(&self, point: Vec2) -> Vec3 {
        self.frame.transform_point3(point.extend(0.))
    }

    /// The point of the grid that is under a point of the world, as of the last `PostUpdate`.
    pub fn to_local(&self, point: Vec3) -> Vec2 {
        self.frame.inverse().transform_point3(point).xy()
    }
}

impl From<NavGrid> for LocalGrid {
    fn from(grid: NavGrid) -> Self {
        let frame = Affine3A::IDENTITY;
        Self { grid, frame }
    }
}

/// Puts an obstacle, a cost area, an agent, a target or a link, with its descendants, on the [`LocalGrid`] of
/// another entity. Its `Transform` means what it always does.
///
/// A follower that takes a link to another grid has this changed, or removed for the [`NavGrid`] resource.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_navgrid"]
#[reflect(Component, PartialEq)]
pub struct OnGrid(#[entities] pub Entity);

/// How a [`LocalGrid`] lies in the space of its entity. By default its axes are the entity's x and y.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_navgrid"]
#[reflect(Component, Default, PartialEq)]
pub struct GridPlane {
    /// Where a unit along each of the grid's axes leads, within the plane.
    axes: Mat2,
    is_xz: bool,
}

impl Default for GridPlane {
    fn default() -> Self {
        Self::from_axes(Vec2::X, Vec2::Y)
    }
}

impl GridPlane {
    /// The ground of a 3D game: the grid's y is the entity's z. Shapes on it lie flat in the same way, and
    /// followers walk along x and z and turn about y.
    pub const XZ: Self = Self {
        axes: Mat2::IDENTITY,
        is_xz: true,
    };

    /// Cells of `cell_size` that show as diamonds this wide and high. The grid's x runs up and to the right, and
    /// its y up and to the left.
    pub fn isometric(diamond: Vec2, cell_size: f32) -> Self {
        let half = diamond / (2. * cell_size);
        Self::from_axes(half, half.with_x(-half.x))
    }

    /// A unit along the grid's x and y leads this far in the entity's xy plane.
    pub fn from_axes(x: Vec2, y: Vec2) -> Self {
        Self {
            axes: Mat2::from_cols(x, y),
            is_xz: false,
        }
    }

    /// From the space that shapes are drawn in to that of their entities.
    pub(crate) fn tilt(&self) -> Affine3A {
        Affine3A::from_mat3(if self.is_xz {
            Mat3::from_cols(Vec3::X, Vec3::Z, Vec3::Y)
        } else {
            Mat3::IDENTITY
        })
    }

    /// From the grid's space to its entity's.
    pub(crate) fn affine(&self) -> Affine3A {
        self.tilt() * Affine3A::from_mat3(Mat3::from_mat2(self.axes))
    }
}

pub fn receive(inserted: OnInsert<LocalGrid>, mut grids: Query<&mut LocalGrid, Allow<Disabled>>) {
    if let Ok(mut local) = grids.get_mut(inserted.entity) {
        local.set_id(GridId::Local(inserted.entity));
        (local.binding.phase, local.binding.token) = (Phase::Waiting, None);
        if let Some(error) = local.binding.fault {
            error!("the LocalGrid of {} is no grid: {error}", inserted.entity);
        }
    }
}

/// Notes where each local grid is now.
pub fn place_grids(mut grids: Query<(Entity, &mut LocalGrid, &GridPlane)>, hierarchy: Hierarchy) {
    for (entity, mut local, plane) in &mut grids {
        let global = hierarchy
            .lineage(entity, Source::Computed)
            .and_then(|it| it.global(0));
        local.bypass_change_detection().frame =
            global.unwrap_or_default().affine() * plane.affine();
    }
}
