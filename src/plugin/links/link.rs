//! The component that joins two places, and the same for a grid with no app.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use thiserror::Error;

use super::LastRead;
use crate::error::CostError;
use crate::map::{Ground, Serial, Terrain};
use crate::plugin::grids::{GridId, GridPoint, NavGrid};
use crate::route::{Link, LinkKey};

/// The most that a link may cost.
const DEAREST: f32 = 1e12;

/// A way between two places that need not be walkable, or on one grid: stairs, a teleporter, a ledge or a door.
///
/// Every path and query takes it if that is cheaper. A [`PathFollower`](crate::PathFollower) crosses in a straight
/// line, through whatever is between, in the time that the cost would take to walk. Change the fields or move the
/// ends' entities to move it, and despawn or disable its entity to close it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn spawn_links(mut commands: Commands) {
///     commands.spawn(NavLink::one_way(vec2(0., 40.), vec2(0., -10.)));
///     commands.spawn(NavLink::two_way(vec2(-300., 0.), vec2(300., 0.)).with_cost(0.));
/// }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_navgrid"]
#[reflect(Component, PartialEq)]
#[require(Transform, LastRead)]
#[non_exhaustive]
pub struct NavLink {
    /// Where it starts.
    #[entities]
    pub from: LinkEnd,
    /// Where it leads.
    #[entities]
    pub to: LinkEnd,
    /// Whether it also leads back.
    pub two_way: bool,
    /// What it costs, as a distance on plain ground. `None` means the distance between its ends.
    pub cost: Option<f32>,
    /// Its kind of terrain. An agent's rule for that kind multiplies the cost, or forbids the link.
    pub kind: Option<Terrain>,
    /// Whether only agents whose rules give a cost for `kind` may take it.
    pub restricted: bool,
    /// The radius of the widest agent that may take it.
    pub max_radius: Option<f32>,
    /// Whether the game takes a follower across: see [`Crossing`](crate::Crossing).
    pub manual: bool,
}

/// An end of a [`NavLink`]. A `Vec2`, an `Entity` and a pair of a grid and a `Vec2` each convert into one.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[type_path = "bevy_navgrid"]
#[reflect(PartialEq)]
pub enum LinkEnd {
    /// A point on the grid that the link's entity is on. That entity's `Transform` plays no part.
    Point(Vec2),
    /// Wherever an entity is, on any grid.
    Entity(#[entities] Entity),
    /// A point on any grid.
    On(#[entities] GridPoint),
}

impl From<Vec2> for LinkEnd {
    fn from(point: Vec2) -> Self {
        Self::Point(point)
    }
}

impl From<Entity> for LinkEnd {
    fn from(entity: Entity) -> Self {
        Self::Entity(entity)
    }
}

impl From<GridPoint> for LinkEnd {
    fn from(point: GridPoint) -> Self {
        Self::On(point)
    }
}

impl<G: Into<GridId>> From<(G, Vec2)> for LinkEnd {
    fn from(point: (G, Vec2)) -> Self {
        Self::On(point.into())
    }
}

/// What is wrong with a [`NavLink`].
#[derive(Clone, Copy, Debug, Error, PartialEq, Reflect)]
#[type_path = "bevy_navgrid"]
#[non_exhaustive]
pub enum LinkError {
    /// An end is NaN or infinite.
    #[error("its end {0} is not finite")]
    InvalidEnd(Vec2),
    /// An end is more than a cell outside the bounds of a grid that does not scroll.
    #[error("its end {0} is outside the grid")]
    EndOutside(Vec2),
    /// The entity at an end is despawned, has no transform or is under a `ChildOf` loop.
    #[error("its end {0} does not exist or has no position")]
    EndMissing(Entity),
    /// An end is on the grid of an entity that has no [`LocalGrid`](crate::LocalGrid).
    #[error("an end is on the grid of {0}, which has no LocalGrid")]
    GridMissing(Entity),
    /// An end that was given to [`NavGrid::add_link`] is not a [`LinkEnd::Point`].
    #[error("a link that has no entity takes only plain points")]
    NotAPoint,
    /// The cost is negative, NaN or over 10¹².
    #[error("its cost must be from 0 to 1e12, but is {0}")]
    InvalidCost(f32),
    /// The widest radius is negative or NaN.
    #[error("its widest radius must be zero or more, but is {0}")]
    InvalidRadius(f32),
    /// The kind of terrain is not valid.
    #[error("{0}")]
    InvalidKind(CostError),
}

impl NavLink {
    /// A link that leads only from one end to the other.
    pub fn one_way(from: impl Into<LinkEnd>, to: impl Into<LinkEnd>) -> Self {
        Self {
            from: from.into(),
            to: to.into(),
            two_way: false,
            cost: None,
            kind: None,
            restricted: false,
            max_radius: None,
            manual: false,
        }
    }

    /// A link that leads both ways.
    pub fn two_way(from: impl Into<LinkEnd>, to: impl Into<LinkEnd>) -> Self {
        Self {
            two_way: true,
            ..Self::one_way(from, to)
        }
    }

    /// A link that leads both ways between two entities, on any grids.
    pub fn between(from: Entity, to: Entity) -> Self {
        Self::two_way(from, to)
    }

    /// Costs as much as a walk of this length on plain ground. Zero makes a teleporter.
    pub fn with_cost(mut self, cost: f32) -> Self {
        self.cost = Some(cost);
        self
    }

    /// Names its kind of terrain, so that an agent's rules can price or forbid it.
    pub fn with_kind(mut self, kind: Terrain) -> Self {
        self.kind = Some(kind);
        self
    }

    /// Lets on only the agents whose rules give a cost for `kind`, as for a ladder or a door that takes a key.
    pub fn restricted(mut self, kind: Terrain) -> Self {
        self.restricted = true;
        self.with_kind(kind)
    }

    /// Keeps off the agents whose radius is more than this.
    pub fn with_max_radius(mut self, radius: f32) -> Self {
        self.max_radius = Some(radius);
        self
    }

    /// Hands each crossing to the game, as for a jump or a door that must be opened: see [`Crossing`](crate::Crossing).
    pub fn manual(mut self) -> Self {
        self.manual = true;
        self
    }

    /// `span` gives the default cost.
    pub(super) fn checked(
        &self,
        key: LinkKey,
        ends: [GridPoint; 2],
        span: impl FnOnce() -> f32,
    ) -> Result<Link, LinkError> {
        let (cost, widest) = (
            self.cost.unwrap_or_else(span),
            self.max_radius.unwrap_or(f32::INFINITY),
        );
        (0. ..=DEAREST)
            .contains(&cost)
            .then_some(())
            .ok_or(LinkError::InvalidCost(cost))?;
        (widest >= 0.)
            .then_some(())
            .ok_or(LinkError::InvalidRadius(widest))?;
        let kind = self.kind.or(self.restricted.then_some(Terrain::GROUND));
        let ground = kind.map(|kind| Ground::new((!self.restricted).then_some(1.), kind));
        Ok(Link {
            key,
            ends: ends.map(|it| (it.grid.floor(), it.point)),
            cost,
            ground: ground.transpose().map_err(LinkError::InvalidKind)?,
            widest,
            is_two_way: self.two_way,
            is_manual: self.manual,
        })
    }
}

/// Names what was added with [`NavGrid::add_link`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LinkId(Serial);

impl NavGrid {
    /// Adds a link between two points that belongs to no entity, as for a grid that is used without an app. With
    /// the plugin, spawn the [`NavLink`] instead.
    pub fn add_link(&mut self, link: &NavLink) -> Result<LinkId, LinkError> {
        let (LinkEnd::Point(from), LinkEnd::Point(to)) = (link.from, link.to) else {
            return Err(LinkError::NotAPoint);
        };
        self.check_end(from).and(self.check_end(to))?;
        let (serial, ends) = (
            Serial::new(),
            [from, to].map(|end| (self.binding.id, end).into()),
        );
        self.links
            .add(link.checked(LinkKey::Added(serial), ends, || from.distance(to))?);
        Ok(LinkId(serial))
    }

    /// Removes a link, and returns whether it was there.
    pub fn remove_link(&mut self, LinkId(serial): LinkId) -> bool {
        let was_there = self.links.get(LinkKey::Added(serial)).is_some();
        self.links.set(
            self.links
                .links()
                .iter()
                .copied()
                .filter(|it| it.key != LinkKey::Added(serial))
                .collect(),
        );
        was_there
    }

    pub(super) fn check_end(&self, end: Vec2) -> Result<(), LinkError> {
        let layout = self.layout();
        let at = layout.locate(end).ok_or(LinkError::InvalidEnd(end))?.at;
        if layout.is_off_the_edge(at) {
            return Err(LinkError::EndOutside(end));
        }
        Ok(())
    }
}
