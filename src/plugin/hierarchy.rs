//! Where entities are, and what they are under.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use smallvec::SmallVec;

use super::grids::{GridId, GridPlane, GridPoint, LocalGrid, OnGrid, PathError};
use crate::geometry::Placed;

/// The most ancestors that are looked at, which ends the walk up a hierarchy that has a loop.
pub const MAX_DEPTH: usize = 4096;

#[derive(QueryData)]
pub struct Relative {
    pub entity: Entity,
    pub parent: Option<&'static ChildOf>,
    pub local: Option<&'static Transform>,
    pub propagated: Option<&'static GlobalTransform>,
    pub is_disabled: Has<Disabled>,
    on_grid: Option<&'static OnGrid>,
    is_grid: Has<LocalGrid>,
}

/// Which global transforms to go by.
#[derive(Clone, Copy)]
pub enum Source {
    /// Those of the last propagation, as physics does.
    Propagated,
    /// Those that the local transforms give now, which are right in any schedule.
    Computed,
    /// The same, from the last of a lineage on. That is the child of a grid's entity.
    Local,
}

/// Takes transforms into a local grid's space: by a turn that keeps shapes as they are, and then by a skew.
struct GridView {
    turn: Affine3A,
    skew: Mat2,
    /// As [`GridPlane::tilt`].
    tilt: Affine3A,
}

impl GridView {
    /// `frame` leads from the grid's space to that of the transforms.
    fn new(frame: Affine3A, tilt: Affine3A) -> Self {
        let x = frame.x_axis.normalize();
        let y = frame.y_axis.reject_from_normalized(x).normalize();
        let axes =
            Mat3A::from_cols(x, y, x.cross(y) * x.cross(y).dot(frame.z_axis).signum()).transpose();
        let skew = Mat2::from_mat3a(axes * frame.matrix3).inverse();
        Self {
            turn: Affine3A {
                matrix3: axes,
                translation: axes * -frame.translation,
            },
            skew: if skew.abs_diff_eq(Mat2::IDENTITY, 1e-6) {
                Mat2::IDENTITY
            } else {
                skew
            },
            tilt,
        }
    }
}

/// An entity and its ancestors, nearest first.
#[derive(Deref)]
pub struct Lineage<'a> {
    #[deref]
    relatives: SmallVec<[RelativeItem<'a, 'a>; 4]>,
    source: Source,
    /// Whether it has no root, so that nothing places it any more.
    pub is_looped: bool,
    /// The grid whose space its transforms are given in.
    pub grid: GridId,
    view: Option<GridView>,
}

impl Lineage<'_> {
    pub fn entity(&self) -> Entity {
        self[0].entity
    }

    /// The local transform of the relative at some depth.
    #[cfg(any(feature = "rapier", feature = "avian"))]
    pub fn local(&self, depth: usize) -> Transform {
        self[depth].local.copied().unwrap_or_default()
    }

    /// The global transform of the relative at some depth.
    pub fn global(&self, depth: usize) -> Option<GlobalTransform> {
        let global = self.raw(depth)?;
        Some(
            self.view
                .as_ref()
                .map_or(global, |it| (it.turn * global.affine() * it.tilt).into()),
        )
    }

    /// Finishes a shape that has been placed by [`global`](Self::global).
    pub fn skewed(&self, placed: Placed) -> Placed {
        placed.skewed(self.view.as_ref().map_or(Mat2::IDENTITY, |it| it.skew))
    }

    /// From the space of the relative at some depth, or of what is above them all, to the grid's.
    pub fn space(&self, depth: usize) -> Option<Affine3A> {
        let global = if depth < self.len() {
            self.raw(depth)?.affine()
        } else {
            Affine3A::IDENTITY
        };
        Some(self.view.as_ref().map_or(global, |it| {
            Affine3A::from_mat3(Mat3::from_mat2(it.skew)) * it.turn * global
        }))
    }

    /// Whether it moves with its grid, as a descendant of that.
    pub fn is_aboard(&self) -> bool {
        matches!(self.source, Source::Local)
    }

    fn raw(&self, depth: usize) -> Option<GlobalTransform> {
        let computed = || {
            let mut locals = self[depth..].iter().rev().map(|relative| relative.local);
            let root = GlobalTransform::from(*locals.next()??);
            locals.try_fold(root, |parent, local| Some(parent * *local?))
        };
        match self.source {
            Source::Computed => computed().or(self[depth].propagated.copied()),
            Source::Propagated => self[depth].propagated.copied(),
            Source::Local => {
                let locals = self[depth..]
                    .iter()
                    .rev()
                    .filter_map(|relative| relative.local);
                Some(locals.fold(GlobalTransform::IDENTITY, |parent, local| parent * *local))
            }
        }
    }
}

#[derive(SystemParam)]
pub struct Hierarchy<'w, 's> {
    relatives: Query<'w, 's, Relative>,
    planes: Query<
        'w,
        's,
        (&'static GridPlane, Option<&'static Transform>, Has<ChildOf>),
        With<LocalGrid>,
    >,
}

impl Hierarchy<'_, '_> {
    /// An entity and its ancestors, nearest first.
    fn line(&self, entity: Entity) -> impl Iterator<Item = RelativeItem<'_, '_>> {
        let parent = |child: &RelativeItem| self.relatives.get(child.parent?.parent()).ok();
        std::iter::successors(self.relatives.get(entity).ok(), parent).take(MAX_DEPTH)
    }

    /// `None` if the entity is gone.
    pub fn lineage(&self, entity: Entity, source: Source) -> Option<Lineage<'_>> {
        let mut relatives: SmallVec<_> = self.line(entity).collect();
        if relatives.is_empty() {
            return None;
        }
        let is_looped = relatives.len() == MAX_DEPTH;
        if is_looped {
            let mut seen = EntityHashSet::new();
            relatives.retain(|relative: &mut RelativeItem| seen.insert(relative.entity));
        }
        let source = if is_looped {
            Source::Propagated
        } else {
            source
        };
        Some(Lineage {
            relatives,
            source,
            is_looped,
            grid: GridId::Main,
            view: None,
        })
    }

    /// A lineage as the grid that it is on sees it: in that one's space, and with none of what that grid is under.
    /// The error is the entity that should have the grid.
    pub fn on_its_grid<'a>(&'a self, mut lineage: Lineage<'a>) -> Result<Lineage<'a>, Entity> {
        let grid_of = |(depth, it): (usize, &RelativeItem)| {
            (depth > 0 && it.is_grid)
                .then_some(it.entity)
                .or(it.on_grid.map(|it| it.0))
        };
        let Some(grid) = lineage.iter().enumerate().find_map(grid_of) else {
            return Ok(lineage);
        };
        let (plane, ..) = self.planes.get(grid).map_err(|_| grid)?;
        let frame = match lineage.iter().skip(1).position(|it| it.entity == grid) {
            Some(last) if !lineage.is_looped => {
                lineage.relatives.truncate(last + 1);
                lineage.source = Source::Local;
                plane.affine()
            }
            _ => {
                self.lineage(grid, lineage.source)
                    .and_then(|it| it.global(0))
                    .ok_or(grid)?
                    .affine()
                    * plane.affine()
            }
        };
        lineage.view = (frame != Affine3A::IDENTITY).then(|| GridView::new(frame, plane.tilt()));
        lineage.grid = grid.into();
        Ok(lineage)
    }

    /// The lineage and the position, as of now, of an entity that a path starts or ends at.
    pub fn locate(&self, entity: Entity) -> Result<(Lineage<'_>, GridPoint), PathError> {
        let missing = PathError::TargetMissing(entity);
        let lineage = self.lineage(entity, Source::Computed).ok_or(missing)?;
        if lineage.is_looped {
            return Err(PathError::ParentLoop(entity));
        }
        let lineage = self.on_its_grid(lineage).map_err(PathError::GridMissing)?;
        let space = lineage.space(0).filter(|_| !lineage[0].is_disabled);
        let position = (lineage.grid, space.ok_or(missing)?.translation.xy()).into();
        Ok((lineage, position))
    }

    /// Whether an entity's ancestors keep it from being on a grid: the nearest grid among them is another, or one of them
    /// has an [`OnGrid`] that the entity can't overrule.
    pub fn is_tied_to_other_than(&self, entity: Entity, grid: GridId) -> bool {
        self.lineage(entity, Source::Computed).is_some_and(|line| {
            let carrier = line[1..].iter().find(|it| it.is_grid);
            carrier.is_some_and(|it| GridId::from(it.entity) != grid)
                || grid == GridId::Main && line[1..].iter().any(|it| it.on_grid.is_some())
        })
    }

    /// Whether an entity or one of its ancestors is disabled.
    pub fn is_disabled(&self, entity: Entity) -> bool {
        self.line(entity).any(|it| it.is_disabled)
    }

    pub fn position(&self, entity: Entity) -> Result<GridPoint, PathError> {
        let own = self.relatives.get(entity).ok().filter(|it| !it.is_disabled);
        let usual = own.and_then(
            |own| match (own.local?.translation, own.parent, own.on_grid) {
                (at, None, None) => Some(at.xy().into()),
                (at, parent, on_grid) => self
                    .usual_space(parent, on_grid)
                    .map(|(grid, space)| (grid, space.transform_point3(at).xy()).into()),
            },
        );
        usual.map_or_else(|| self.locate(entity).map(|(_, position)| position), Ok)
    }

    /// The grid of an entity, and the way there from the space of its `Transform`, if it takes no lineage to tell: the
    /// grid is a root, and the entity is its child or a root too.
    #[inline]
    pub fn usual_space(
        &self,
        parent: Option<&ChildOf>,
        on_grid: Option<&OnGrid>,
    ) -> Option<(GridId, Affine3A)> {
        let grid = parent
            .map(ChildOf::parent)
            .or(on_grid.map(|it| it.0))
            .filter(|&grid| on_grid.is_none_or(|it| it.0 == grid))?;
        let (plane, transform, _) = self.planes.get(grid).ok().filter(|it| !it.2)?;
        let frame = if parent.is_some() {
            plane.affine()
        } else {
            transform?.compute_affine() * plane.affine()
        };
        Some((grid.into(), frame.inverse()))
    }
}
