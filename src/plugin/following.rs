//! The components that make an entity walk, and the events that tell how it went.

mod avoid;
mod berth;
mod courses;
mod cross;
mod crossing;
mod drive;
mod landing;
mod march;
mod plane;
mod schedule;
mod steer;

use std::sync::Arc;
use std::time::Duration;

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;

pub use crossing::{Crossing, LinkEntered, LinkExited};
pub use march::GroupCommands;
pub use schedule::PathFollowerPlugin;

use super::avoidance::Avoidance;
use super::grids::{DistanceField, GridId};
use super::requests::PathTarget;
use crate::movement::crowd::Detour;
use crate::movement::{Gait, Walker};
use crate::route::PartialReason;
use courses::{Guide, LegInHand, WayOut};
use crossing::Transit;
use drive::Drive;
use plane::Plane;

/// Solid bodies count as this much larger, so that they have made way before physics stops them.
const SOLID: f32 = 1.04;

/// Walks the entity along the first that it has of [`Waypoints`], a [`FollowField`] and a [`NavPath`](crate::NavPath).
///
/// It moves the first of these that the entity has, and leaves z alone:
///
/// | The entity has | What is set |
/// |---|---|
/// | Rapier's `KinematicCharacterController` | The controller's `translation` |
/// | A dynamic body, or a kinematic one that has a velocity | Its velocity |
/// | Anything else | Its `Transform` |
///
/// On a [`LocalGrid`](crate::LocalGrid) its figures are in that grid's units. It takes links by itself: see [`Crossing`].
///
/// It triggers [`Arrived`] and [`Stuck`], and reports in [`FollowerState`]. A figure that is negative
/// or NaN is logged, and the entity stands still until it is put right.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::ecs::follow"]
#[reflect(Component, PartialEq)]
#[require(Transform, FollowerState)]
#[non_exhaustive]
pub struct PathFollower {
    /// The top speed, in world units a second.
    pub speed: f32,
    /// How fast the speed may change, in world units a second squared. `None` means at once.
    pub acceleration: Option<f32>,
    /// How far short of the path's end to stop, measured along the path.
    pub stopping_distance: f32,
    /// The entity's own axis that is turned to point the way it goes. `None` leaves rotation alone.
    pub facing: Option<Dir2>,
    /// How fast it turns to face that way, in radians a second.
    pub turn_speed: f32,
    /// How long it must get nowhere to be [`Stuck`]. Default two seconds.
    pub stuck_after: Duration,
    /// Whether to stand still. The path is kept, and stays up to date.
    pub paused: bool,
    /// Whether the game moves the entity itself, by [`FollowerState::velocity`].
    pub manual: bool,
    /// How fast the direction in which it walks may change, in radians a second. `None` means at once.
    #[reflect(default)]
    pub turn_rate: Option<f32>,
    /// The gap that it leaves to obstacles where there is room, beyond its radius.
    #[reflect(default)]
    pub wall_distance: f32,
    /// Whether its speed is divided by the cost of the ground that it is on.
    #[reflect(default)]
    pub slowed_by_terrain: bool,
}

impl PathFollower {
    /// Walks at this many world units a second.
    pub fn new(speed: f32) -> Self {
        Self {
            speed,
            acceleration: None,
            stopping_distance: 0.,
            facing: None,
            turn_speed: f32::INFINITY,
            stuck_after: Duration::from_secs(2),
            paused: false,
            manual: false,
            turn_rate: None,
            wall_distance: 0.,
            slowed_by_terrain: false,
        }
    }

    /// Speeds up and brakes at this rate. Corners are still taken exactly.
    pub fn with_acceleration(mut self, acceleration: f32) -> Self {
        self.acceleration = Some(acceleration);
        self
    }

    /// Arrives this far short of the path's end.
    pub fn with_stopping_distance(mut self, distance: f32) -> Self {
        self.stopping_distance = distance;
        self
    }

    /// Turns the entity, by up to `turn_speed` radians a second, so that `axis` points the way it
    /// goes. Give `Dir2::Y` for a sprite that is drawn facing up.
    pub fn with_facing(mut self, axis: Dir2, turn_speed: f32) -> Self {
        (self.facing, self.turn_speed) = (Some(axis), turn_speed);
        self
    }

    /// Walks in arcs, turning by up to `rate` radians a second. It slows where an arc would miss its
    /// waypoint, and slides along a wall that an arc would touch.
    pub fn with_turn_rate(mut self, rate: f32) -> Self {
        self.turn_rate = Some(rate);
        self
    }

    /// Keeps this much further from obstacles than its radius, where there is room. It still takes
    /// every gap that it fits through.
    pub fn with_wall_distance(mut self, distance: f32) -> Self {
        self.wall_distance = distance;
        self
    }

    /// Divides its speed by the cost of the ground under it, so that the cheapest path is the quickest.
    pub fn slowed_by_terrain(mut self) -> Self {
        self.slowed_by_terrain = true;
        self
    }

    /// Moves nothing, and only works out [`FollowerState::velocity`].
    pub fn manual(mut self) -> Self {
        self.manual = true;
        self
    }

    /// The name of a figure that is not valid.
    fn fault(&self) -> Option<&'static str> {
        let figures = [
            ("speed", self.speed),
            ("acceleration", self.acceleration.unwrap_or(0.)),
            ("stopping_distance", self.stopping_distance),
            ("turn_speed", self.turn_speed),
            ("turn_rate", self.turn_rate.unwrap_or(0.)),
            ("wall_distance", self.wall_distance),
        ];
        let mut faults = figures.into_iter().filter(|&(_, x)| x.is_nan() || x < 0.);
        faults.next().map(|(name, _)| name)
    }
}

/// Points in world space for a [`PathFollower`] to walk in straight lines, whatever lies between.
/// On a [`LocalGrid`](crate::LocalGrid) they are in that one's space. They take the place of its path. Changing them starts again from the first.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::ecs::follow"]
#[reflect(Component, Default, PartialEq)]
pub struct Waypoints {
    /// The points, in order.
    pub points: Vec<Vec2>,
    /// Whether to go on from the last point to the first, and never arrive.
    pub repeat: bool,
}

impl Waypoints {
    /// Walks to each point in turn, and arrives at the last.
    pub fn once(points: impl IntoIterator<Item = Vec2>) -> Self {
        Self {
            points: points.into_iter().collect(),
            repeat: false,
        }
    }

    /// Walks round the points for ever.
    pub fn patrol(points: impl IntoIterator<Item = Vec2>) -> Self {
        Self {
            repeat: true,
            ..Self::once(points)
        }
    }
}

/// Has a [`PathFollower`] walk down a field to its nearest source, as the agent that the field was
/// made for. Any number can share one field. It takes the place of a path.
#[derive(Component, Clone, Debug)]
pub struct FollowField(pub Arc<DistanceField>);

/// A velocity that is added to a [`PathFollower`]'s own, such as a knock-back or a current. It never
/// carries the entity into an obstacle. The game sets it, and lets it die down.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_navgrid"]
#[reflect(Component, Default, PartialEq)]
pub struct OutsideVelocity(pub Vec2);

/// What a [`PathFollower`] is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_navgrid::ecs::follow"]
#[reflect(Default, PartialEq)]
pub enum FollowerStatus {
    /// It is paused, has no path, or is waiting for one.
    #[default]
    Idle,
    /// It is on its way.
    Moving,
    /// It is trying to move, and has got nowhere for [`PathFollower::stuck_after`].
    Stuck,
    /// It is at the end of its path, or as near as a crowd lets it get.
    Arrived,
}

/// What a [`PathFollower`] reports, as of [`PathfindingSystems::Follow`](crate::PathfindingSystems).
#[derive(Component, Clone, Debug, Default, Reflect)]
#[type_path = "bevy_navgrid::ecs::follow"]
#[reflect(Component, Default)]
pub struct FollowerState {
    status: FollowerStatus,
    velocity: Vec2,
    #[reflect(ignore)]
    walker: Walker,
    #[reflect(ignore)]
    step: Step,
    #[reflect(ignore)]
    memory: Memory,
}

/// What the systems pass on to each other about the step in hand.
#[derive(Clone, Debug, Default)]
struct Step {
    drive: Drive,
    /// Zero if the entity's clock stands still.
    seconds: f32,
    gait: Gait,
    plane: Plane,
    detour: Detour,
}

#[derive(Clone, Debug, Default)]
struct Memory {
    /// The target, range and grid of the request being walked.
    order: Option<(PathTarget, Option<f32>, Option<GridId>)>,
    leg: LegInHand,
    /// The link that it waits at, or is on.
    transit: Option<Box<Transit>>,
    guide: Guide,
    /// When the guide had last changed.
    date: Option<Tick>,
    /// When the grid had last changed.
    grid_date: Option<Tick>,
    /// The next points of a field.
    stretch: Vec<Vec2>,
    way_out: WayOut,
    was_too_fast: bool,
    /// For how many more steps the clearance that came from the entity itself will do.
    clearance_life: u8,
    fault: Option<&'static str>,
    /// The body's velocity as the follower and the solver have left it, while that is the follower's doing.
    driven: Option<Vec2>,
}

impl Step {
    /// The radius of the room that the follower takes up in a crowd.
    fn room(&self, avoidance: &Avoidance) -> f32 {
        avoidance
            .radius
            .unwrap_or(self.gait.clearance.radius * if self.gait.is_solid { SOLID } else { 1. })
    }

    /// How far the follower can walk in it.
    fn stride(&self) -> f32 {
        if self.gait.can_move() && self.seconds > 0. {
            self.gait.speed * self.seconds
        } else {
            0.
        }
    }
}

impl Memory {
    /// The link that it has entered.
    fn crossing(&self) -> Option<&Transit> {
        self.transit.as_deref().filter(|it| it.has_entered())
    }

    fn is_crossing(&self) -> bool {
        self.crossing().is_some()
    }
}

impl FollowerState {
    /// What the follower is doing.
    pub fn status(&self) -> FollowerStatus {
        self.status
    }

    /// The velocity that it wants for this step, in world space and with avoidance taken in. It leaves out the
    /// motion of a [`LocalGrid`](crate::LocalGrid), and on [`GridPlane::XZ`](crate::GridPlane::XZ) it is along x and z.
    pub fn velocity(&self) -> Vec2 {
        self.velocity
    }

    /// The distance that it had left to walk before this step. On a patrol, that to the last point.
    pub fn remaining_distance(&self) -> f32 {
        self.walker.remaining
    }

    /// The index of the point that it is heading for, among those of its [`Waypoints`] or path.
    pub fn next_waypoint(&self) -> usize {
        self.memory.leg.first + self.walker.next
    }

    /// The number of the walk of its path that it is on or is crossing to, and of the waypoint ahead if it has begun that.
    #[cfg(feature = "gizmos")]
    pub(super) fn progress(&self, path: &super::grids::NavPath) -> Option<(usize, Option<usize>)> {
        let leg = &self.memory.leg;
        let is_walked =
            self.memory.guide == Guide::Path && leg.origin == Some(*path.points().first()?);
        is_walked.then(|| {
            (
                leg.number,
                self.walker.has_course().then_some(self.walker.next),
            )
        })
    }
}

/// Triggered once on a [`PathFollower`] when it arrives. It comes again only after the follower has
/// been given a new goal, or it or its goal has been moved away.
#[derive(EntityEvent, Clone, Copy, Debug, Reflect)]
#[type_path = "bevy_navgrid::ecs::follow"]
pub struct Arrived {
    /// The follower.
    pub entity: Entity,
    /// Why it has stopped short of the goal, if it has.
    pub partial: Option<PartialReason>,
}

/// Triggered once on a [`PathFollower`] that has got nowhere for [`PathFollower::stuck_after`]. The
/// follower goes on trying.
#[derive(EntityEvent, Clone, Copy, Debug, Reflect)]
#[type_path = "bevy_navgrid::ecs::follow"]
pub struct Stuck {
    /// The follower.
    pub entity: Entity,
}
