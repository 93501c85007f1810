//! A path as a game gets it.

use std::fmt;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;

use super::{GridId, GridPoint, PathError};
use crate::geometry::length;
use crate::map::Serial;
use crate::route::{LinkKey, PartialReason, Passage, Path, between_links};

/// How far a [`NavPath`] gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::path"]
#[reflect(Default, PartialEq)]
pub enum PathStatus {
    /// The request is waiting its turn. If an obstacle has cut an earlier path, the points hold the
    /// part of it that is still clear.
    #[default]
    Pending,
    /// The path ends at the goal, or within the range that was asked for.
    Complete,
    /// The path ends at the reachable cell centre that is closest to the goal.
    Partial(PartialReason),
    /// There is no path, and no points.
    Failed(PathError),
}

impl fmt::Display for PathStatus {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Pending => "pending",
            Self::Complete => "complete",
            Self::Partial(PartialReason::GoalBlocked) => "partial: the goal is blocked",
            Self::Partial(PartialReason::SealedOff) => "partial: the goal is sealed off",
            Self::Partial(PartialReason::GoalOutside) => "partial: the goal is outside the grid",
            Self::Partial(PartialReason::Crowded) => "partial: other agents are in the way",
            Self::Failed(error) => return write!(f, "failed: {error}"),
        })
    }
}

/// A path and its status: the answer to a [`PathRequest`](crate::PathRequest) or a
/// [`Chase`](crate::Chase), which bring this component in, or to [`NavGrid::find_path`](crate::NavGrid::find_path).
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::path"]
#[reflect(Component, Default, PartialEq)]
pub struct NavPath {
    pub(crate) status: PathStatus,
    pub(crate) points: Vec<Vec2>,
    pub(crate) grid_points: Vec<Vec2>,
    pub(crate) cost: f32,
    /// Whether the first segment leads from a bad start to free ground.
    pub(crate) steps_out: bool,
    #[reflect(default)]
    #[entities]
    grid: GridId,
    #[reflect(default)]
    #[entities]
    links: Vec<PathLink>,
}

/// A [`NavLink`](crate::NavLink) as one path or field takes it.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[type_path = "bevy_navgrid"]
#[reflect(PartialEq)]
pub struct PathLink {
    /// The link's entity. `None` for one from [`NavGrid::add_link`](crate::NavGrid::add_link).
    #[entities]
    pub entity: Option<Entity>,
    /// Where the agent stands before it: at the link's end, or as near to that as it fits.
    #[entities]
    pub from: GridPoint,
    /// Where it stands afterwards.
    #[entities]
    pub to: GridPoint,
    /// The link's own cost, before any terrain rule.
    pub cost: f32,
    /// Whether it is taken from its `to` end to its `from` end.
    pub reversed: bool,
    /// Whether the game takes the agent across.
    pub manual: bool,
    /// Where the link's own ends were.
    pub(super) ends: [Vec2; 2],
    /// The number of `from` among the path's points, and among those before smoothing.
    entry: [usize; 2],
    #[reflect(ignore)]
    added: Option<Serial>,
}

impl PathLink {
    pub(crate) fn new(
        Passage {
            link,
            is_reversed,
            ends,
        }: Passage,
        entry: [usize; 2],
    ) -> Self {
        let (entity, added) = match link.key {
            LinkKey::Named(bits) => (Entity::try_from_bits(bits), None),
            LinkKey::Added(serial) => (None, Some(serial)),
        };
        let [from, to] = ends.map(GridPoint::of);
        Self {
            entity,
            from,
            to,
            cost: link.cost,
            reversed: is_reversed,
            manual: link.is_manual,
            ends: link.ends.map(|it| it.1),
            entry,
            added,
        }
    }

    pub(crate) fn key(&self) -> Option<LinkKey> {
        (self.entity.map(|it| LinkKey::Named(it.to_bits()))).or(self.added.map(LinkKey::Added))
    }
}

/// A part of a [`NavPath`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PathLeg<'a> {
    /// A walk on one grid.
    Walk {
        /// The grid.
        grid: GridId,
        /// The waypoints, in that grid's space.
        points: &'a [Vec2],
    },
    /// A link, from the end of one walk to the start of the next.
    Link(&'a PathLink),
}

impl NavPath {
    pub(crate) fn solved(path: Path) -> Self {
        Self {
            status: (path.shortfall).map_or(PathStatus::Complete, PathStatus::Partial),
            steps_out: path.escapes(),
            points: path.points,
            grid_points: path.grid_points,
            cost: path.cost,
            grid: GridId::of(path.floor),
            links: path
                .hops
                .iter()
                .map(|hop| PathLink::new(hop.passage, hop.entry))
                .collect(),
        }
    }

    pub(crate) fn failed(error: PathError) -> Self {
        Self {
            status: PathStatus::Failed(error),
            ..default()
        }
    }

    /// Whether the path reaches its goal, and if not, why.
    pub fn status(&self) -> PathStatus {
        self.status
    }

    /// The walks and the links between them, in order. A path that has points starts and ends with a walk.
    pub fn legs(&self) -> impl Iterator<Item = PathLeg<'_>> {
        let walks = self
            .walks(false)
            .map(|(grid, points)| PathLeg::Walk { grid, points });
        let links = self
            .links
            .iter()
            .map(|it| Some(PathLeg::Link(it)))
            .chain([None]);
        let legs = walks.zip(links).flat_map(|(walk, link)| [Some(walk), link]);
        legs.flatten().filter(|_| !self.points.is_empty())
    }

    /// The links that it takes, in order.
    pub fn links(&self) -> &[PathLink] {
        &self.links
    }

    /// The grid that it starts on.
    pub fn grid(&self) -> GridId {
        self.grid
    }

    pub(crate) fn walks(&self, is_unsmoothed: bool) -> impl Iterator<Item = (GridId, &[Vec2])> {
        let points = if is_unsmoothed {
            &self.grid_points
        } else {
            &self.points
        };
        let grids = [self.grid]
            .into_iter()
            .chain(self.links.iter().map(|it| it.to.grid));
        grids.zip(between_links(
            points,
            self.links
                .iter()
                .map(move |it| it.entry[usize::from(is_unsmoothed)]),
        ))
    }

    #[inline]
    pub(crate) fn walk(&self, number: usize) -> Option<(GridId, &[Vec2])> {
        let grid = number
            .checked_sub(1)
            .map_or(Some(self.grid), |it| Some(self.links.get(it)?.to.grid))?;
        let end = self
            .links
            .get(number)
            .map_or(self.points.len(), |it| it.entry[0] + 1);
        Some((grid, self.points.get(self.first_of(number)..end)?))
    }

    /// The number of the first point of a walk.
    pub(crate) fn first_of(&self, walk: usize) -> usize {
        let before = walk.checked_sub(1).and_then(|it| self.links.get(it));
        before.map_or(0, |it| it.entry[0] + 1)
    }

    /// The waypoints: the exact start first and, when the path is complete and has no range, the exact goal
    /// last. A complete or partial path has at least two.
    ///
    /// They are in world space, or on a [`LocalGrid`](crate::LocalGrid) in its own. Both ends of each link are among
    /// them: see [`legs`](Self::legs).
    pub fn points(&self) -> &[Vec2] {
        &self.points
    }

    /// The waypoints before smoothing: the start, the cell centres at which the grid path turns, and
    /// the end. A smoothed path that took no search, because its goal is in plain sight or an earlier
    /// route still serves, has the same waypoints as [`points`](Self::points).
    pub fn grid_points(&self) -> &[Vec2] {
        &self.grid_points
    }

    /// The length with each stretch multiplied by the cost of its ground, plus the costs of its links, as it
    /// was when the path was last solved. Stepping out from a bad start counts as plain ground.
    pub fn cost(&self) -> f32 {
        self.cost
    }

    /// The length of [`points`](Self::points), in world units. A link between two grids has none.
    pub fn length(&self) -> f32 {
        let level = self.links.iter().filter(|it| it.from.grid == it.to.grid);
        let spans = level.map(|it| length(&[it.from.point, it.to.point]));
        self.walks(false)
            .map(|it| length(it.1))
            .chain(spans)
            .fold(0., |sum, part| sum + part) as f32
    }
}
