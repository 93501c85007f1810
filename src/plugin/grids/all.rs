//! All of an app's grids, for a system to read or to change.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;

use super::answers::{Answers, GridSet};
use super::{
    DistanceField, GridId, GridPoint, LocalGrid, NavGrid, NavPath, OnGrid, PathError, PathLink,
    PathOptions,
};
use crate::plugin::hierarchy::MAX_DEPTH;
use crate::plugin::links::Bridges;
use crate::plugin::physics::AsShape;
use crate::route::{Network, Realm};

/// A system parameter for questions that span grids. Each is as the [`NavGrid`] method of the same name, and takes in
/// every grid that links lead to. A point is a [`GridPoint`], or anything that converts into one.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn can_get_to_bed(grids: NavGrids, attic: Single<Entity, With<LocalGrid>>) -> Result<bool> {
///     Ok(grids.is_connected(vec2(0., -200.), (*attic, vec2(40., 40.)), 8.)?)
/// }
/// ```
#[derive(SystemParam)]
pub struct NavGrids<'w, 's> {
    main: Option<Res<'w, NavGrid>>,
    locals: Query<'w, 's, (Entity, Ref<'static, LocalGrid>)>,
    bridges: Res<'w, Bridges>,
    kin: Query<
        'w,
        's,
        (
            Option<&'static OnGrid>,
            Option<&'static ChildOf>,
            Option<&'static GlobalTransform>,
        ),
    >,
}

impl GridSet for NavGrids<'_, '_> {
    #[inline]
    fn grid(&self, id: GridId) -> Result<&NavGrid, PathError> {
        match id {
            GridId::Main => self.main.as_deref().ok_or(PathError::NotBuilt),
            GridId::Local(entity) => self
                .locals
                .get(entity)
                .map(|it| &it.1.into_inner().grid)
                .map_err(|_| PathError::GridMissing(entity)),
        }
    }

    fn realm(&self, id: GridId) -> Result<Realm<'_>, PathError> {
        let mut realm = self.grid(id)?.realm_as(id);
        if let Some(network) = self.bridges.network(id) {
            let grids = network
                .floors()
                .iter()
                .filter_map(|&floor| Some((floor, &self.get(GridId::of(floor))?.atlas)));
            (realm.network, realm.atlases) = (network, grids.collect());
        }
        Ok(realm)
    }
}

impl NavGrids<'_, '_> {
    /// One of the grids.
    pub fn get(&self, grid: impl Into<GridId>) -> Option<&NavGrid> {
        self.grid(grid.into()).ok()
    }

    /// The grid that an entity is on, and its place there as of the last `PostUpdate`.
    pub fn locate(&self, entity: Entity) -> Option<GridPoint> {
        let line =
            std::iter::successors(Some(entity), |&it| Some(self.kin.get(it).ok()?.1?.parent()));
        let grid = line.take(MAX_DEPTH).find_map(|it| {
            let own = (it != entity && self.locals.contains(it)).then_some(it);
            own.or_else(|| Some(self.kin.get(it).ok()?.0?.0))
        });
        self.to_local(
            grid.map_or(GridId::Main, GridId::Local),
            self.kin.get(entity).ok()?.2?.translation(),
        )
    }

    /// Where in the world a point of a grid is, as of the last `PostUpdate`.
    pub fn to_world(&self, point: impl Into<GridPoint>) -> Option<Vec3> {
        let GridPoint { grid, point } = point.into();
        Some(self.frame(grid)?.transform_point3(point.extend(0.)))
    }

    /// The point of a grid that is under a point of the world, as of the last `PostUpdate`.
    pub fn to_local(&self, grid: impl Into<GridId>, point: Vec3) -> Option<GridPoint> {
        let grid = grid.into();
        Some(
            (
                grid,
                self.frame(grid)?.inverse().transform_point3(point).xy(),
            )
                .into(),
        )
    }

    /// See [`NavGrid::find_path`]. With no way to the goal's grid, the path is `Partial` and stays at the start.
    pub fn find_path(
        &self,
        start: impl Into<GridPoint>,
        goal: impl Into<GridPoint>,
        options: impl Into<PathOptions>,
    ) -> Result<NavPath, PathError> {
        Answers(self).find_path(start.into(), goal.into(), &options.into())
    }

    /// See [`NavGrid::find_nearest`].
    pub fn find_nearest(
        &self,
        start: impl Into<GridPoint>,
        goals: &[GridPoint],
        options: impl Into<PathOptions>,
    ) -> Result<(usize, NavPath), PathError> {
        Answers(self).find_nearest(start.into(), goals.iter().copied(), &options.into())
    }

    /// See [`NavGrid::is_connected`].
    pub fn is_connected(
        &self,
        start: impl Into<GridPoint>,
        goal: impl Into<GridPoint>,
        options: impl Into<PathOptions>,
    ) -> Result<bool, PathError> {
        Answers(self).is_connected(start.into(), goal.into(), &options.into())
    }

    /// See [`NavGrid::would_cut`]. The shape is on `grid`, and `transform` is in that grid's space.
    pub fn would_cut<M>(
        &self,
        shape: &impl AsShape<M>,
        (grid, transform): (impl Into<GridId>, Transform),
        starts: &[GridPoint],
        goal: impl Into<GridPoint>,
        options: impl Into<PathOptions>,
    ) -> Result<bool, PathError> {
        Answers(self).would_cut(
            (grid.into(), shape.place(transform)),
            starts,
            goal.into(),
            &options.into(),
        )
    }

    /// See [`NavGrid::reachable`]. The field is that of the start's grid, and has the rest under [`DistanceField::on`].
    pub fn reachable(
        &self,
        start: impl Into<GridPoint>,
        max_cost: f32,
        options: impl Into<PathOptions>,
    ) -> Result<DistanceField, PathError> {
        Answers(self).reachable(start.into(), max_cost, options.into())
    }

    /// See [`NavGrid::flow_field`]. The field is that of the first goal's grid, and has the rest under [`DistanceField::on`].
    pub fn flow_field(
        &self,
        goals: &[GridPoint],
        options: impl Into<PathOptions>,
    ) -> Result<DistanceField, PathError> {
        Answers(self).flow_field(
            goals.first().map_or(GridId::Main, |it| it.grid),
            goals,
            &options.into(),
        )
    }

    /// See [`NavGrid::flee`].
    pub fn flee(
        &self,
        start: impl Into<GridPoint>,
        threats: &[GridPoint],
        max_cost: f32,
        options: impl Into<PathOptions>,
    ) -> Result<NavPath, PathError> {
        Answers(self).flee(
            start.into(),
            threats.iter().copied(),
            max_cost,
            &options.into(),
        )
    }

    /// See [`NavGrid::random_point`].
    pub fn random_point(
        &self,
        start: impl Into<GridPoint>,
        max_cost: f32,
        seed: u64,
        options: impl Into<PathOptions>,
    ) -> Result<GridPoint, PathError> {
        Answers(self).random_point(start.into(), max_cost, seed, &options.into())
    }

    /// From a grid's space to the world.
    pub(crate) fn frame(&self, id: GridId) -> Option<Affine3A> {
        id.entity().map_or(Some(Affine3A::IDENTITY), |entity| {
            Some(self.locals.get(entity).ok()?.1.frame)
        })
    }

    /// A grid, and when it last changed.
    #[inline]
    pub(crate) fn dated(&self, id: GridId) -> Option<(&NavGrid, Tick)> {
        match id {
            GridId::Main => self.main.as_ref().map(|it| (&**it, it.last_changed())),
            GridId::Local(entity) => self
                .locals
                .get(entity)
                .ok()
                .map(|(_, it)| (it.last_changed(), it))
                .map(|(tick, it)| (&it.into_inner().grid, tick)),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (GridId, &NavGrid)> {
        let locals = self
            .locals
            .iter()
            .map(|(entity, it)| (entity.into(), &it.into_inner().grid));
        self.main
            .as_deref()
            .map(|it| (GridId::Main, it))
            .into_iter()
            .chain(locals)
    }

    /// Each link once.
    #[cfg(feature = "gizmos")]
    pub(crate) fn links(&self) -> impl Iterator<Item = &crate::route::Link> {
        let across = self
            .bridges
            .networks
            .iter()
            .flat_map(|it| it.links())
            .filter(|it| it.ends[0].0 != it.ends[1].0);
        self.iter().flat_map(|it| it.1.links.links()).chain(across)
    }

    /// The links of a grid, and of those that it is joined to.
    pub(crate) fn network(&self, id: GridId) -> Option<&Network> {
        self.bridges
            .network(id)
            .or_else(|| Some(&self.get(id)?.links))
    }

    /// Whether a link that a path or a field takes still leads that way, to within a cell.
    pub(crate) fn has_link(&self, taken: &PathLink) -> bool {
        let (Some(key), Some(grid)) = (taken.key(), self.get(taken.from.grid)) else {
            return true;
        };
        let mut floors = [taken.from, taken.to].map(|it| it.grid.floor());
        floors.rotate_left(taken.reversed.into());
        let (link, ends) = (
            self.network(taken.from.grid).and_then(|it| it.get(key)),
            [0, 1].map(|end| (floors[end], taken.ends[end])),
        );
        link.is_some_and(|it| it.leads(ends, taken.reversed, grid.cell_size()))
    }
}

#[derive(SystemParam)]
pub struct GridsMut<'w, 's> {
    pub main: ResMut<'w, NavGrid>,
    locals: Query<'w, 's, (Entity, &'static mut LocalGrid)>,
}

impl GridsMut<'_, '_> {
    #[inline]
    pub fn get(&self, id: GridId) -> Option<&NavGrid> {
        id.entity().map_or(Some(&self.main), |entity| {
            Some(&self.locals.get(entity).ok()?.1.grid)
        })
    }

    #[inline]
    pub fn get_mut(&mut self, id: GridId) -> Option<Mut<'_, NavGrid>> {
        match id {
            GridId::Main => Some(self.main.reborrow()),
            GridId::Local(entity) => Some(
                self.locals
                    .get_mut(entity)
                    .ok()?
                    .1
                    .map_unchanged(|it| &mut it.grid),
            ),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (GridId, &NavGrid)> {
        let locals = self
            .locals
            .iter()
            .map(|(entity, it)| (entity.into(), &it.grid));
        [(GridId::Main, &*self.main)].into_iter().chain(locals)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (GridId, Mut<'_, NavGrid>)> {
        let locals = self
            .locals
            .iter_mut()
            .map(|(entity, it)| (entity.into(), it.map_unchanged(|it| &mut it.grid)));
        [(GridId::Main, self.main.reborrow())]
            .into_iter()
            .chain(locals)
    }

    pub fn frame(&self, id: GridId) -> Affine3A {
        let local = id.entity().and_then(|entity| self.locals.get(entity).ok());
        local.map_or(Affine3A::IDENTITY, |it| it.1.frame)
    }
}
