//! Adds, moves and removes the grid's obstacles, and keeps track of which are on the move.

use bevy::prelude::*;
use bevy_rapier2d::geometry::Collider;
use slotmap::{DefaultKey, SlotMap};
use smallvec::SmallVec;

use super::NavGrid;
use super::costs::AreaKey;
use crate::error::ObstacleError;
use crate::geometry::{Aabb, Convex, Placed};
use crate::map::solids::{Part, Scene};
use crate::map::terrain::CostArea;

/// The frames that an obstacle must be still before landmarks rely on it: a new one, and one that
/// has moved. Each time that one of those moves or goes, the landmarks have to be built again.
const NEW_RESTS_AFTER: u64 = 30;
const MOVED_RESTS_AFTER: u64 = 600;
/// An obstacle is on the move while its moves are at most this many frames apart.
const MOVING_FRAMES: u64 = 15;
/// Paths keep as far from a moving obstacle as it goes in this many frames, within `ROOM` cells.
const ROOM_FRAMES: f64 = 24.;
const ROOM: (f64, f64) = (0.25, 8.);
/// How many times the size of the grid an obstacle may be before it is taken for a mistake.
const OVERSIZED: f64 = 1e4;

/// Names what was added with [`NavGrid::add_obstacle`] or [`NavGrid::add_cost_area`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObstacleId(pub(super) Handle);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    Solid(DefaultKey),
    Area(AreaKey),
}

/// What the plugin remembers of a collider.
#[derive(Default)]
pub struct Tracked {
    pub id: Option<ObstacleId>,
    pub reported: Option<ObstacleError>,
}

struct Body {
    placed: Placed,
    parts: SmallVec<[u32; 2]>,
    motion: Option<Box<Motion>>,
}

/// What is known of an obstacle that is not resting.
struct Motion {
    moved_at: Option<u64>,
    rests_at: u64,
    room: f32,
}

#[derive(Default)]
pub struct Obstacles {
    bodies: SlotMap<DefaultKey, Box<Body>>,
    /// The bodies that have a `motion`, and some that have since been removed.
    restless: Vec<DefaultKey>,
}

impl NavGrid {
    /// Adds an obstacle that belongs to no entity, as for a grid that is used without an app.
    /// With the plugin, tag a collider with [`Obstacle`](crate::Obstacle) instead.
    pub fn add_obstacle(
        &mut self,
        collider: &Collider,
        transform: Transform,
    ) -> Result<ObstacleId, ObstacleError> {
        self.put_now(None, collider.clone(), transform, None)
    }

    /// Moves, turns or rescales an obstacle or a cost area. After an error it stays where it was.
    pub fn move_obstacle(
        &mut self,
        id: ObstacleId,
        transform: Transform,
    ) -> Result<(), ObstacleError> {
        let known = match id.0 {
            Handle::Solid(key) => self
                .obstacles
                .bodies
                .get(key)
                .map(|body| (&body.placed, None)),
            Handle::Area(key) => self
                .areas
                .get(key)
                .map(|area| (&area.placed, Some(area.area))),
        };
        let (placed, area) = known.ok_or(ObstacleError::Unknown)?;
        self.put_now(Some(id), placed.collider.clone(), transform, area)
            .map(drop)
    }

    /// Removes an obstacle or a cost area, and returns whether it was there.
    pub fn remove_obstacle(&mut self, id: ObstacleId) -> bool {
        let was_there = self.delete(id);
        self.commit();
        was_there
    }

    pub(super) fn put_now(
        &mut self,
        old: Option<ObstacleId>,
        collider: Collider,
        transform: Transform,
        area: Option<CostArea>,
    ) -> Result<ObstacleId, ObstacleError> {
        let id = self.put(old, Placed::new(collider, transform)?, area)?;
        self.commit();
        Ok(id)
    }

    /// Puts in a cost area, or else an obstacle. If `old` is of the same sort, it is changed into the
    /// new one and keeps its id; any other is left as it is.
    pub(crate) fn put(
        &mut self,
        old: Option<ObstacleId>,
        placed: Placed,
        area: Option<CostArea>,
    ) -> Result<ObstacleId, ObstacleError> {
        let handle = match (old.map(|id| id.0), area) {
            (Some(Handle::Area(key)), Some(area)) => {
                Handle::Area(self.put_area(Some(key), placed, area)?)
            }
            (_, Some(area)) => Handle::Area(self.put_area(None, placed, area)?),
            (Some(Handle::Solid(key)), None) => {
                self.replace(key, placed).map(|()| Handle::Solid(key))?
            }
            (_, None) => Handle::Solid(self.insert(placed)?),
        };
        Ok(ObstacleId(handle))
    }

    fn insert(&mut self, placed: Placed) -> Result<DefaultKey, ObstacleError> {
        let shapes = placed.parts(&self.scene.layout)?;
        // What turns up in a running game may well be gone again soon.
        let motion = self.is_live().then(|| {
            Box::new(Motion {
                moved_at: None,
                rests_at: self.layers.frame() + NEW_RESTS_AFTER,
                room: 0.,
            })
        });
        let parts = SmallVec::new();
        let is_restless = motion.is_some();
        let key = self.obstacles.bodies.insert(Box::new(Body {
            placed,
            parts,
            motion,
        }));
        self.obstacles.restless.extend(is_restless.then_some(key));
        self.lay(key, shapes);
        Ok(key)
    }

    fn replace(&mut self, key: DefaultKey, placed: Placed) -> Result<(), ObstacleError> {
        let body = self
            .obstacles
            .bodies
            .get_mut(key)
            .ok_or(ObstacleError::Unknown)?;
        if body.placed == placed {
            return Ok(());
        }
        let shapes = placed.parts(&self.scene.layout)?;
        body.placed = placed;
        let old = || body.parts.iter().map(|&part| &self.scene.part(part).shape);
        if old().eq(&shapes) {
            return Ok(());
        }

        let frame = self.layers.frame();
        let since = body.motion.as_ref().and_then(|motion| motion.moved_at);
        let frames = since
            .map(|at| frame - at)
            .filter(|f| (1..=MOVING_FRAMES).contains(f));
        // A shape that has gained or lost parts has been edited, and its parts no longer pair up.
        let frames = frames.filter(|_| body.parts.len() == shapes.len());
        let room = frames.map_or(0., |frames| {
            let pairs = old()
                .zip(&shapes)
                .flat_map(|(a, b)| a.vertices.iter().zip(&b.vertices));
            let moved = pairs.map(|(a, b)| a.distance(*b)).fold(0., f64::max);
            (moved / frames as f64 * ROOM_FRAMES).clamp(ROOM.0, ROOM.1) as f32
        });
        let motion = Motion {
            moved_at: Some(frame),
            rests_at: frame + MOVED_RESTS_AFTER,
            room,
        };
        if body.motion.replace(Box::new(motion)).is_none() {
            self.obstacles.restless.push(key);
        }
        self.lay(key, shapes);
        Ok(())
    }

    pub(crate) fn delete(&mut self, id: ObstacleId) -> bool {
        match id.0 {
            Handle::Solid(key) if self.obstacles.bodies.contains_key(key) => {
                self.lay(key, Vec::new());
                let Obstacles { bodies, restless } = &mut self.obstacles;
                // A grid with no app has no frames in which to drop the keys of removed bodies.
                if restless.len() > 2 * bodies.len() {
                    restless.retain(|&key| bodies.contains_key(key));
                }
                bodies.remove(key).is_some()
            }
            Handle::Solid(_) => false,
            Handle::Area(key) => self.delete_area(key),
        }
    }

    /// Puts new shapes in the scene in place of a body's old ones.
    fn lay(&mut self, key: DefaultKey, shapes: Vec<Convex>) {
        let body = &mut self.obstacles.bodies[key];
        let before = body.bounds(&self.scene);
        let after = shapes.iter().map(Convex::bounds).reduce(Aabb::union);
        self.edits.areas.extend(Aabb::merged(before, after));
        for id in body.parts.drain(..) {
            let part = self.scene.remove(id);
            self.changes.free(part.bounds());
            self.edits.freed_resting |= part.resting;
        }
        let room = body.motion.as_ref().map_or(0., |motion| motion.room);
        let resting = body.motion.is_none();
        for shape in shapes {
            self.edits.added_resting |= resting;
            body.parts.push(self.scene.insert(Part {
                shape,
                room,
                resting,
            }));
        }
    }

    /// Lays every obstacle into a scene that is new. One that is now out of range is left empty.
    pub(super) fn lay_all(&mut self) {
        let keys: Vec<DefaultKey> = self.obstacles.bodies.keys().collect();
        self.obstacles.restless.clear();
        for key in keys {
            let body = &mut self.obstacles.bodies[key];
            (body.parts, body.motion) = default();
            let shapes = body.placed.parts(&self.scene.layout).unwrap_or_default();
            self.lay(key, shapes);
        }
    }

    /// Takes the room back from obstacles that have stopped, and lets those long still rest.
    pub(super) fn settle(&mut self) {
        let frame = self.layers.frame();
        let mut restless = std::mem::take(&mut self.obstacles.restless);
        restless.retain(|&key| {
            let Some(body) = self.obstacles.bodies.get_mut(key) else {
                return false;
            };
            if body
                .motion
                .take_if(|motion| motion.rests_at <= frame)
                .is_some()
            {
                body.parts
                    .iter()
                    .for_each(|&part| self.scene.mark_resting(part));
                self.edits.added_resting = true;
                return false;
            }
            if let Some(motion) = &mut body.motion
                && motion.room > 0.
                && motion.moved_at.is_some_and(|at| frame - at > MOVING_FRAMES)
            {
                motion.room = 0.;
                let shapes = body
                    .parts
                    .iter()
                    .map(|&part| self.scene.part(part).shape.clone());
                let shapes = shapes.collect();
                self.lay(key, shapes);
            }
            true
        });
        self.obstacles.restless = restless;
    }

    pub(crate) fn is_oversized(&self, id: ObstacleId) -> bool {
        let Handle::Solid(key) = id.0 else {
            return false;
        };
        let body = &self.obstacles.bodies[key];
        let Aabb { min, max } = body.bounds(&self.scene).unwrap_or(Aabb::EMPTY);
        !body.placed.is_endless()
            && (max - min).max_element() > OVERSIZED * self.scene.layout.extent.max_element()
    }
}

impl Body {
    fn bounds(&self, scene: &Scene) -> Option<Aabb> {
        let each = self
            .parts
            .iter()
            .map(|&part| scene.part(part).shape.bounds());
        each.reduce(Aabb::union)
    }
}

impl Obstacles {
    /// The bounds of each obstacle that is not resting.
    pub fn restless(&self, scene: &Scene) -> Vec<Aabb> {
        let bodies = self.restless.iter().filter_map(|&key| self.bodies.get(key));
        bodies.filter_map(|body| body.bounds(scene)).collect()
    }
}
