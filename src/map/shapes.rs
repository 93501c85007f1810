//! The one store of the shapes on a map, whether they block or set the cost of ground.

use std::ops::Range;
use std::time::Duration;

use slotmap::{SlotMap, new_key_type};
use smallvec::SmallVec;

use super::motion::Motion;
use super::{Ground, Kinds, Map, Part};
use crate::error::ObstacleError;
use crate::geometry::tolerance::AREA_REPAIR;
use crate::geometry::{Aabb, Convex, Layout, Placed};

/// How many times the size of the grid an obstacle may be before it is taken for a mistake.
const OVERSIZED: f64 = 1e4;
const FEW_PARTS: usize = 8;

new_key_type! {
    pub struct ShapeKey;
}

/// What a shape does to the ground under it.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Obstacle { kind: u8 },
    Terrain { priority: i32, ground: Ground },
}

struct Item {
    placed: Placed,
    role: Role,
    /// The ids of its parts, among the solids or in the terrain.
    parts: SmallVec<[u32; 2]>,
    /// `None` if it is resting. Terrain always is.
    motion: Option<Box<Motion>>,
}

#[derive(Default)]
pub struct Shapes {
    items: SlotMap<ShapeKey, Box<Item>>,
    /// The items that have a `motion`, and some that have since lost it or been removed.
    restless: Vec<ShapeKey>,
    pub now: Duration,
}

impl Map {
    /// Adds a shape. One that is not `at_rest` has turned up in a running game, and may soon go again.
    pub fn insert(
        &mut self,
        placed: Placed,
        role: Role,
        at_rest: bool,
    ) -> Result<ShapeKey, ObstacleError> {
        let parts = placed.parts(self.layout())?.convex;
        let key = self.shapes.items.insert(Box::new(Item {
            placed,
            role,
            parts: SmallVec::new(),
            motion: None,
        }));
        self.set_motion(key, (!at_rest).then(|| Motion::appeared(self.shapes.now)));
        self.lay(key, parts);
        Ok(key)
    }

    /// Adds an agent that stands in the way of others, as one of [`Kinds::of_stander`].
    pub fn insert_stander(&mut self, placed: Placed, kind: u8) -> Result<ShapeKey, ObstacleError> {
        let key = self.insert(placed, Role::Obstacle { kind }, false)?;
        self.set_motion(key, Some(Motion::never_resting()));
        Ok(key)
    }

    /// Changes a shape, as a move unless it is `at_rest`. After an error nothing has changed.
    pub fn replace(
        &mut self,
        key: ShapeKey,
        placed: Placed,
        role: Role,
        at_rest: bool,
    ) -> Result<(), ObstacleError> {
        let item = self.shapes.items.get(key).ok_or(ObstacleError::Unknown)?;
        if item.role == role && item.placed == placed {
            return Ok(());
        }
        let (parts, now) = (placed.parts(self.layout())?.convex, self.shapes.now);
        let motion = if item.role != role {
            self.lay(key, Vec::new());
            Motion::appeared(now)
        } else if self.parts_of(item).eq(&parts) {
            self.shapes.items[key].placed = placed;
            return Ok(());
        } else {
            // A shape of many parts that stays where it is has been dug or built on, and its parts no longer pair up.
            let is_edited = item.placed.pose == placed.pose && parts.len() > FEW_PARTS;
            Motion::moved(item.motion.as_deref(), now, || {
                self.travel(item, &parts).filter(|_| !is_edited)
            })
        };
        let item = &mut self.shapes.items[key];
        (item.placed, item.role) = (placed, role);
        self.set_motion(key, (!at_rest).then_some(motion));
        self.lay(key, parts);
        Ok(())
    }

    /// Returns whether the shape was there.
    pub fn remove(&mut self, key: ShapeKey) -> bool {
        if self.shapes.items.contains_key(key) {
            self.lay(key, Vec::new());
        }
        let Shapes {
            items, restless, ..
        } = &mut self.shapes;
        // A map with no app has no frames in which to drop the keys of removed items.
        if restless.len() > 2 * items.len() {
            restless.retain(|&key| items.contains_key(key));
        }
        items.remove(key).is_some()
    }

    pub fn shape(&self, key: ShapeKey) -> Option<(&Placed, Role)> {
        (self.shapes.items.get(key)).map(|item| (&item.placed, item.role))
    }

    /// A new map with the same shapes, all at rest. One that is now out of range is left empty.
    pub fn with_layout(&mut self, layout: Layout) -> Self {
        let mut map = Self::new(layout);
        map.shapes.items = std::mem::take(&mut self.shapes.items);
        for key in map.shapes.items.keys().collect::<Vec<_>>() {
            let item = &mut map.shapes.items[key];
            (item.parts, item.motion) = Default::default();
            let parts = item.placed.parts(&layout).unwrap_or_default();
            map.lay(key, parts.convex);
        }
        map.commit();
        map
    }

    /// Whether an obstacle is so much larger than the grid that it is likely to be a mistake.
    pub fn is_oversized(&self, key: ShapeKey) -> bool {
        let (item, layout) = (&self.shapes.items[key], self.layout());
        let Aabb { min, max } = self.bounds_of(item).unwrap_or(Aabb::EMPTY);
        matches!(item.role, Role::Obstacle { .. })
            && (max - min).max_element() > OVERSIZED * layout.extent.max_element()
            && !item
                .placed
                .parts(layout)
                .is_ok_and(|parts| parts.is_endless)
    }

    pub fn is_outside(&self, key: ShapeKey) -> bool {
        let grid = self.layout().area();
        self.parts_of(&self.shapes.items[key])
            .all(|part| !part.bounds().overlaps(grid))
    }

    /// Takes the room back from obstacles that have stopped, and lets those long still rest.
    pub(super) fn calm_obstacles(&mut self) {
        let (mut restless, now) = (std::mem::take(&mut self.shapes.restless), self.shapes.now);
        restless.retain(|&key| {
            let Some(item) = self.shapes.items.get_mut(key) else {
                return false;
            };
            let Some(motion) = &mut item.motion else {
                return false;
            };
            if motion.room > 0. && motion.has_stopped(now) {
                motion.room = 0.;
                let parts = self.parts_of(&self.shapes.items[key]).cloned().collect();
                self.lay(key, parts);
            } else if item.motion.take_if(|motion| motion.is_over(now)).is_some() {
                for &id in &item.parts {
                    self.edits.added |= self.level.solids.mark_resting(id);
                }
                return false;
            }
            true
        });
        self.shapes.restless = restless;
    }

    /// The bounds of each obstacle that is not resting.
    pub(super) fn restless_bounds(&self) -> Vec<Aabb> {
        let items = (self.shapes.restless.iter()).filter_map(|&key| self.shapes.items.get(key));
        items.filter_map(|item| self.bounds_of(item)).collect()
    }

    fn set_motion(&mut self, key: ShapeKey, motion: Option<Motion>) {
        let item = &mut self.shapes.items[key];
        let motion = motion.filter(|_| matches!(item.role, Role::Obstacle { .. }));
        if item.motion.is_none() && motion.is_some() {
            self.shapes.restless.push(key);
        }
        item.motion = motion.map(Box::new);
    }

    fn parts_of(&self, item: &Item) -> impl Iterator<Item = &Convex> {
        item.parts.iter().map(|&id| self.part(item, id))
    }

    fn part(&self, item: &Item, id: u32) -> &Convex {
        match item.role {
            Role::Obstacle { .. } => &self.level.solids.part(id).shape,
            Role::Terrain { .. } => self.level.terrain_or_plain().part(id),
        }
    }

    fn bounds_of(&self, item: &Item) -> Option<Aabb> {
        self.parts_of(item).map(Convex::bounds).reduce(Aabb::union)
    }

    /// The furthest that a vertex has gone. A shape that has gained or lost parts has been edited,
    /// and its parts no longer pair up.
    fn travel(&self, item: &Item, parts: &[Convex]) -> Option<f64> {
        let pairs =
            (self.parts_of(item).zip(parts)).flat_map(|(a, b)| a.vertices.iter().zip(&b.vertices));
        (item.parts.len() == parts.len())
            .then(|| pairs.map(|(a, b)| a.distance(*b)).fold(0., f64::max))
    }

    /// The stretch of an item's parts that some new ones differ in. It takes the rest out of those.
    fn difference(&self, item: &Item, parts: &mut Vec<Convex>) -> Range<usize> {
        let room = item.motion.as_ref().map_or(0., |motion| motion.room);
        let is_same = |&(&id, new): &(&u32, &Convex)| {
            let old = self.level.solids.part(id);
            old.shape == *new && old.room == room && (old.is_resting || item.motion.is_some())
        };
        if matches!(item.role, Role::Terrain { .. }) {
            return 0..item.parts.len();
        }
        let first = item.parts.iter().zip(&*parts).take_while(is_same).count();
        let backwards = (item.parts[first..].iter().rev()).zip(parts[first..].iter().rev());
        let last = backwards.take_while(is_same).count();
        parts.truncate(parts.len() - last);
        parts.drain(..first);
        first..item.parts.len() - last
    }

    /// Puts new parts on the map in place of an item's old ones. Those that are as before stay.
    fn lay(&mut self, key: ShapeKey, mut parts: Vec<Convex>) {
        let item = &self.shapes.items[key];
        let stretch = self.difference(item, &mut parts);
        let old = item.parts[stretch.clone()]
            .iter()
            .map(|&id| self.part(item, id));
        let before = old.map(Convex::bounds).reduce(Aabb::union);
        let areas = Aabb::merged(before, parts.iter().map(Convex::bounds).reduce(Aabb::union));
        let extent = self.layout().extent;
        let (item, edits) = (&mut self.shapes.items[key], &mut self.edits);
        match item.role {
            Role::Terrain { priority, ground } => {
                let terrain = self.level.terrain_mut();
                edits
                    .terrain
                    .extend(areas.map(|area| area.grow(AREA_REPAIR)));
                item.parts.drain(..).for_each(|id| terrain.remove(id));
                let insert = |shape: Convex| terrain.insert(shape, priority, ground);
                item.parts.extend(parts.into_iter().map(insert));
            }
            Role::Obstacle { kind } => {
                edits.solids.extend(areas);
                edits.kinds |= Kinds::of(kind);
                for id in item.parts.drain(stretch.clone()) {
                    let part = self.level.solids.remove(id);
                    let bounds = part.bounds();
                    self.changes.free(bounds);
                    if part.is_resting {
                        let gap = (bounds.min - extent).max(-bounds.max).max_element();
                        edits.freed |= part.resting_kind();
                        edits.freed_beyond = Some(edits.freed_beyond.map_or(gap, |it| it.min(gap)));
                    }
                }
                let insert = |shape: Convex| {
                    let part = Part {
                        shape,
                        room: item.motion.as_ref().map_or(0., |motion| motion.room),
                        is_resting: item.motion.is_none(),
                        kind,
                    };
                    edits.added |= part.resting_kind();
                    self.level.solids.insert(part)
                };
                item.parts
                    .insert_many(stretch.start, parts.into_iter().map(insert));
            }
        }
    }
}
