//! Looks up in the world all that a request leaves open.

use std::borrow::Cow;

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{Chase, PathRequest, PathTarget};
use crate::geometry::Layout;
use crate::planning::{Question, Style};
use crate::plugin::grids::{NavGrid, PathError};
use crate::plugin::hierarchy::Hierarchy;
use crate::plugin::physics::EntityShapes;

/// What an entity asks for, by either component.
#[derive(Clone, PartialEq)]
pub struct Order<'a> {
    pub request: Cow<'a, PathRequest>,
    pub is_chase: bool,
}

impl Order<'_> {
    pub fn into_owned(self) -> Order<'static> {
        Order {
            request: Cow::Owned(self.request.into_owned()),
            is_chase: self.is_chase,
        }
    }
}

#[derive(QueryData)]
pub struct Orders {
    request: Option<Ref<'static, PathRequest>>,
    chase: Option<Ref<'static, Chase>>,
}

impl OrdersItem<'_, '_> {
    #[inline]
    pub fn order(&self) -> Option<Order<'_>> {
        let request = match &self.request {
            Some(request) => Cow::Borrowed(&**request),
            None => Cow::Owned(self.chase.as_ref()?.request()),
        };
        let is_chase = self.request.is_none();
        Some(Order { request, is_chase })
    }

    pub fn is_changed(&self) -> bool {
        self.request.as_ref().is_some_and(Ref::is_changed)
            || self.chase.as_ref().is_some_and(Ref::is_changed)
    }
}

#[derive(SystemParam)]
pub struct Agents<'w, 's> {
    pub hierarchy: Hierarchy<'w, 's>,
    pub shapes: EntityShapes<'w, 's>,
}

impl Agents<'_, '_> {
    /// An agent's radius: the one that it was given, or else that of its own shape, or else 0.
    pub fn radius(&self, entity: Entity, given: Option<f32>, layout: &Layout) -> f32 {
        let own = || {
            let (lineage, _) = self.hierarchy.locate(entity).ok()?;
            self.shapes.place(&lineage)?.ok()?.radius(layout)
        };
        given.or_else(own).unwrap_or(0.)
    }

    /// `heading_for` is the waypoint that the agent is walking to.
    pub fn question(
        &self,
        entity: Entity,
        Order { request, is_chase }: &Order,
        heading_for: Option<Vec2>,
        grid: &NavGrid,
    ) -> Result<Question, PathError> {
        let start = self.hierarchy.position(entity)?;
        let (goal, target) = match request.target {
            PathTarget::Point(goal) => (goal, None),
            PathTarget::Entity(target) => {
                let (lineage, goal) = self.hierarchy.locate(target)?;
                (
                    goal,
                    request
                        .range
                        .and_then(|_| self.shapes.place(&lineage)?.ok()),
                )
            }
        };
        Ok(Question {
            profile: request
                .profile_with(self.radius(entity, request.radius, grid.layout()), grid)?,
            style: match (is_chase, request.smooth) {
                (true, _) => Style::Chase { heading_for },
                (false, true) => Style::Smoothed,
                (false, false) => Style::Unsmoothed,
            },
            start: grid.spot(start, PathError::InvalidStart)?,
            goal: grid.spot(goal, PathError::InvalidGoal)?,
            range: request.checked_range()?,
            target,
        })
    }
}
