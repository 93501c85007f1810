//! A finished path: points in the grid's own units, grouped into legs.

use bevy::math::Vec2;
use bevy::reflect::Reflect;
use smallvec::SmallVec;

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
}

/// The segments of a path from `first` up to the next leg.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leg {
    pub kind: LegKind,
    pub first: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    pub points: Vec<Vec2>,
    /// The same before smoothing.
    pub grid_points: Vec<Vec2>,
    pub legs: SmallVec<[Leg; 2]>,
    pub cost: f32,
    pub shortfall: Option<PartialReason>,
}

impl Path {
    /// The kind of the leg that a segment is in.
    pub fn kind_of(&self, segment: usize) -> LegKind {
        let leg = self.legs.iter().rfind(|leg| leg.first <= segment);
        leg.map_or(LegKind::Walk, |leg| leg.kind)
    }

    pub fn escapes(&self) -> bool {
        self.kind_of(0) == LegKind::Escape
    }
}
