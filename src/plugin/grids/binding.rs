//! How a grid stands with the app that it is in.
//!
//! A game may replace, swap, or take out and put back the resource at any time, and not all of that
//! triggers anything. So the app and its grid each hold a token, and a grid whose token differs is new.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::{GridId, NavGrid, PathError};
use crate::error::{GridError, ObstacleError};
use crate::map::{Serial, ShapeKey};
use crate::search::Slices;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    /// A plain value, which knows all of its obstacles.
    #[default]
    Alone,
    /// In an app that has yet to take it up.
    Waiting,
    /// Just taken up, and yet to see the app's shapes.
    Adopted,
    /// In its first frame. Whatever comes now is part of the level.
    Loading,
    Live,
}

/// What the plugin remembers of an entity's shape.
#[derive(Default)]
pub struct Tracked {
    pub key: Option<ShapeKey>,
    pub reported: Option<ObstacleError>,
    pub is_outside: bool,
}

/// The grid's side. It goes where the grid goes, so that one which is put back knows what it holds.
#[derive(Default)]
pub struct Binding {
    pub id: GridId,
    pub phase: Phase,
    /// Names this stay of it in one app.
    pub token: Option<Serial>,
    /// Why this is only a stand-in for a grid that could not be made.
    pub fault: Option<GridError>,
    pub entities: EntityHashMap<Tracked>,
    /// The agents that are on the map as obstacles to others, each with its centre and radius, and its group.
    pub standers: HashMap<(Entity, u8), (ShapeKey, Vec3)>,
}

impl Binding {
    pub fn ready(&self) -> Result<(), PathError> {
        match (self.fault, self.phase) {
            (Some(error), _) => Err(PathError::InvalidGrid(error)),
            (None, Phase::Waiting) => Err(PathError::NotBuilt),
            (None, _) => Ok(()),
        }
    }
}

/// The app's side.
#[derive(Resource, Default)]
pub struct Host {
    main: Option<Serial>,
    locals: EntityHashMap<Serial>,
    /// The grids that have been taken up or lost since the paths were last checked.
    pub renewed: Vec<GridId>,
    /// What is left of this frame's building.
    pub slices: Slices,
    /// Whether `Startup` is over.
    pub has_started: bool,
    /// Whether shapes have come or gone that the grid has yet to see.
    pub is_behind: bool,
    /// The map's revision after the last upkeep, and when the resource had last changed by then.
    pub last_change: Option<(u64, Tick)>,
}

impl Host {
    #[inline]
    pub fn holds(&self, id: GridId, grid: &NavGrid) -> bool {
        let token = id
            .entity()
            .map_or(self.main, |entity| self.locals.get(&entity).copied());
        token.is_some() && token == grid.binding.token
    }

    /// Whether there is a grid that follows the app's shapes, even if it is taken out for a moment.
    pub fn has_grid(&self) -> bool {
        self.main.is_some()
    }

    pub fn adopt(&mut self, id: GridId, grid: &mut NavGrid) {
        let token = Serial::new();
        match id {
            GridId::Main => self.main = Some(token),
            GridId::Local(entity) => _ = self.locals.insert(entity, token),
        }
        (grid.binding.token, grid.binding.phase) = (Some(token), Phase::Adopted);
        grid.set_id(id);
        self.renewed.push(id);
    }

    /// Forgets the local grids that are gone, given how many grids there are.
    pub fn drop_lost(&mut self, count: usize, is_there: impl Fn(GridId) -> bool) {
        if 1 + self.locals.len() != count {
            let lost = self
                .locals
                .extract_if(|&entity, _| !is_there(entity.into()));
            self.renewed
                .extend(lost.map(|(entity, _)| GridId::from(entity)));
        }
    }

    /// Notes that the grids have missed a frame, and have to be adopted again.
    pub fn let_go(&mut self) {
        self.main = None;
        self.drop_lost(0, |_| false);
    }
}
