//! How a grid stands with the app that it is in.
//!
//! A game may replace, swap, or take out and put back the resource at any time, and not all of that
//! triggers anything. So the app and its grid each hold a token, and a grid whose token differs is new.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::{NavGrid, PathError};
use crate::error::{GridError, ObstacleError};
use crate::map::ShapeKey;

/// Names one stay of one grid in one app.
#[derive(Clone, Copy, PartialEq)]
pub struct Token(u64);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    /// A plain value, which knows all of its obstacles.
    #[default]
    Alone,
    /// In an app that is still starting up.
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
    pub phase: Phase,
    pub token: Option<Token>,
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
    token: Option<Token>,
    /// Whether `Startup` is over.
    pub has_started: bool,
    /// Whether shapes have come or gone that the grid has yet to see.
    pub is_behind: bool,
    /// The map's revision after the last upkeep, and when the resource had last changed by then.
    pub last_change: Option<(u64, Tick)>,
}

impl Host {
    pub fn holds(&self, grid: &NavGrid) -> bool {
        self.token.is_some() && self.token == grid.binding.token
    }

    /// Whether there is a grid that follows the app's shapes, even if it is taken out for a moment.
    pub fn has_grid(&self) -> bool {
        self.token.is_some()
    }

    pub fn adopt(&mut self, grid: &mut NavGrid) {
        static TOKENS: AtomicU64 = AtomicU64::new(0);
        self.token = Some(Token(TOKENS.fetch_add(1, Relaxed)));
        (grid.binding.token, grid.binding.phase) = (self.token, Phase::Adopted);
    }

    /// Notes that the grid has missed a frame, and has to be adopted again if it comes back.
    pub fn let_go(&mut self) {
        self.token = None;
    }
}
