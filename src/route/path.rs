//! A finished path: points in the grid's own units, grouped into legs.

use bevy::math::Vec2;
use bevy::reflect::Reflect;
use smallvec::SmallVec;

use super::{Floor, Passage};

/// Why a path ends short of its goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_navgrid::path"]
#[non_exhaustive]
pub enum PartialReason {
    /// The agent would overlap an obstacle at the goal.
    GoalBlocked,
    /// The agent fits at the goal, but no way there is wide enough.
    SealedOff,
    /// The goal is outside the grid's bounds.
    GoalOutside,
    /// Other agents are in the way. Only [`Arrived`](crate::Arrived) gives this reason.
    Crowded,
}

/// How a leg is travelled, which decides what can cut it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LegKind {
    /// One segment from a bad start to free ground. It may be too near to an obstacle.
    Escape,
    /// Segments that are clear of the obstacles' shapes and of closed ground.
    Walk,
    /// Steps from the centre of one free cell to that of the next.
    Steps,
    /// One segment from the entry of a link to its exit, which may be on another map.
    Link,
}

/// The segments of a path from `first` up to the next leg.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leg {
    pub kind: LegKind,
    pub first: usize,
}

/// A link that a path takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hop {
    pub passage: Passage,
    /// The number of its entry among the points, and among those before smoothing.
    pub entry: [usize; 2],
}

/// The part of a path between two links.
pub struct Walk<'a> {
    pub floor: Floor,
    pub points: &'a [Vec2],
    pub grid_points: &'a [Vec2],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    /// Each is in the units of the map that it is on.
    pub points: Vec<Vec2>,
    /// The same before smoothing.
    pub grid_points: Vec<Vec2>,
    pub legs: SmallVec<[Leg; 2]>,
    pub cost: f32,
    pub shortfall: Option<PartialReason>,
    /// The map that it starts on.
    pub floor: Floor,
    pub hops: Vec<Hop>,
    /// The number of the detour that its first walk takes.
    pub detour: Option<usize>,
}

/// The stretches of some points between links, given the numbers of the links' entries.
pub fn between_links(
    points: &[Vec2],
    entries: impl Iterator<Item = usize>,
) -> impl Iterator<Item = &[Vec2]> {
    let ends = entries.map(|entry| entry + 1).chain([points.len()]);
    ends.scan(0, |first, end| {
        Some(
            points
                .get(std::mem::replace(first, end)..end)
                .unwrap_or_default(),
        )
    })
}

impl Path {
    /// The kind of the leg that a segment is in.
    pub fn kind_of(&self, segment: usize) -> LegKind {
        let leg = self.legs.iter().rfind(|leg| leg.first <= segment);
        leg.map_or(LegKind::Walk, |leg| leg.kind)
    }

    pub fn floors(&self) -> impl Iterator<Item = Floor> {
        [self.floor]
            .into_iter()
            .chain(self.hops.iter().map(|hop| hop.passage.ends[1].0))
    }

    pub fn walks(&self) -> impl Iterator<Item = Walk<'_>> {
        let entries = |list: usize| self.hops.iter().map(move |hop| hop.entry[list]);
        let lists = between_links(&self.points, entries(0))
            .zip(between_links(&self.grid_points, entries(1)));
        self.floors()
            .zip(lists)
            .map(|(floor, (points, grid_points))| Walk {
                floor,
                points,
                grid_points,
            })
    }

    /// The path, then a link that costs so much, and then a walk.
    pub(super) fn followed_by(mut self, passage: Passage, cost: f32, walk: Self) -> Self {
        let entry = [self.points.len() - 1, self.grid_points.len() - 1];
        self.hops.push(Hop { passage, entry });
        self.legs.push(Leg {
            kind: LegKind::Link,
            first: entry[0],
        });
        self.legs.extend(walk.legs.into_iter().map(|leg| Leg {
            first: leg.first + entry[0] + 1,
            ..leg
        }));
        self.points.extend(walk.points);
        self.grid_points.extend(walk.grid_points);
        (self.cost, self.shortfall) = (self.cost + cost + walk.cost, walk.shortfall);
        self
    }

    pub fn escapes(&self) -> bool {
        self.kind_of(0) == LegKind::Escape
    }
}
