//! Decides what an entity's shape is to the grid, from the markers on and above it.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::Obstacle;
use crate::error::{OBSTACLE_KINDS, ObstacleError};
use crate::geometry::Placed;
use crate::map::Role;
use crate::plugin::grids::{CostArea, GridId, ObstacleKind};
use crate::plugin::hierarchy::{Hierarchy, Source};
use crate::plugin::physics::EntityShapes;
use crate::plugin::requests::{Chase, PathRequest};

#[derive(QueryData)]
struct Markers {
    area: Option<&'static CostArea>,
    kind: Option<&'static ObstacleKind>,
    is_tagged: Has<Obstacle>,
    has_request: Has<PathRequest>,
    is_chasing: Has<Chase>,
}

impl MarkersItem<'_, '_> {
    fn is_agent(&self) -> bool {
        self.has_request || self.is_chasing
    }
}

pub struct Reading {
    pub grid: GridId,
    /// Whether it is a descendant of that grid.
    pub is_aboard: bool,
    pub placed: Result<Placed, ObstacleError>,
    pub role: Result<Role, ObstacleError>,
    /// A fault that does not keep it off the grid.
    pub flaw: Option<ObstacleError>,
}

#[derive(SystemParam)]
pub struct Roles<'w, 's> {
    pub shapes: EntityShapes<'w, 's>,
    hierarchy: Hierarchy<'w, 's>,
    markers: Query<'w, 's, Markers>,
}

impl Roles<'_, '_> {
    /// The entity's shape, if it blocks paths or sets their cost. The nearest marker decides which.
    pub fn read(&self, entity: Entity, source: Source) -> Option<Reading> {
        self.shapes.is_changed(entity)?;
        let lineage = self.hierarchy.lineage(entity, source)?;
        if lineage.iter().any(|relative| relative.is_disabled) || self.shapes.is_disabled(&lineage)
        {
            return None;
        }
        let (lineage, is_lost) = match self.hierarchy.on_its_grid(lineage) {
            Ok(lineage) => (lineage, false),
            Err(_) => (self.hierarchy.lineage(entity, source)?, true),
        };
        let markers =
            || (lineage.iter()).filter_map(|relative| self.markers.get(relative.entity).ok());
        // An agent takes nothing from what it rides on.
        let agent = markers().position(|it| it.is_agent());
        let mut candidates = markers()
            .take(agent.map_or(usize::MAX, |depth| depth + 1))
            .enumerate();
        let area = candidates.find_map(|(depth, it)| {
            match it.is_tagged && (depth == 0 || !self.shapes.is_sensor(entity)) {
                true => Some(None),
                false => it.area.map(Some),
            }
        })?;
        if agent.is_some() && area.is_none() {
            return None;
        }
        let kind = markers()
            .find_map(|it| it.kind.copied())
            .unwrap_or_default();
        Some(Reading {
            grid: lineage.grid,
            is_aboard: lineage.is_aboard(),
            placed: if is_lost {
                Err(ObstacleError::GridMissing)
            } else {
                self.shapes.place(&lineage)?
            },
            role: area.map_or(
                Ok(Role::Obstacle {
                    kind: kind.0.min(OBSTACLE_KINDS),
                }),
                |area| area.role(),
            ),
            flaw: kind.checked().err().filter(|_| area.is_none()),
        })
    }
}
