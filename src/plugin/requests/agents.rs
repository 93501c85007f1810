//! Looks up in the world all that a request leaves open.

use std::borrow::Cow;

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{Asker, Chase, PathRequest, PathTarget};
use crate::geometry::{Layout, Placed, Spot};
use crate::movement::crowd::TOUCHING;
use crate::planning::{Question, Style};
use crate::plugin::avoidance::Avoidance;
use crate::plugin::grids::{CostArea, GridId, GridPoint, GridSet, NavGrids, PathError};
use crate::plugin::hierarchy::Hierarchy;
use crate::plugin::physics::EntityShapes;
use crate::route::Floor;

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

/// A radius that is worked out from several shapes is rounded up to this share of a cell, so that it
/// does not jitter as they turn.
const RADIUS_STEP: f32 = 0.01;
/// How far, in cells, rounding may seem to move what stands still on a grid that does not.
const JITTER: f64 = 0.01;

#[derive(SystemParam)]
pub struct Agents<'w, 's> {
    pub hierarchy: Hierarchy<'w, 's>,
    pub shapes: EntityShapes<'w, 's>,
    children: Query<'w, 's, &'static Children>,
    others: Query<'w, 's, (), Or<(With<Asker>, With<CostArea>)>>,
    requests: Query<'w, 's, &'static PathRequest>,
    avoidances: Query<'w, 's, Ref<'static, Avoidance>>,
}

impl Agents<'_, '_> {
    /// The descendants that are part of a body, or of an entity with no shape of its own.
    pub fn limbs(&self, entity: Entity) -> Vec<Entity> {
        let (mut limbs, mut next) = (Vec::new(), 0);
        if self.children.contains(entity) && self.shapes.takes_in_children(entity) {
            limbs.push(entity);
        }
        while let Some(&parent) = limbs.get(next) {
            let is_limb = |&child: &Entity| {
                child != entity && !self.others.contains(child) && !self.shapes.is_body(child)
            };
            limbs.extend(
                self.children
                    .get(parent)
                    .into_iter()
                    .flatten()
                    .copied()
                    .filter(is_limb),
            );
            next += 1;
        }
        limbs.retain(|&limb| limb != entity && !self.shapes.is_sensor(limb));
        limbs
    }

    fn limb_shapes(&self, entity: Entity) -> impl Iterator<Item = Placed> {
        self.limbs(entity).into_iter().filter_map(|limb| {
            let (lineage, _) = self.hierarchy.locate(limb).ok()?;
            (self.shapes.place(&lineage)?.ok()).filter(|_| !self.shapes.is_disabled(&lineage))
        })
    }

    /// An agent's radius: the one that it was given, or else that of its shapes or its `Avoidance`, or else 0. A character
    /// controller's gap comes on top.
    pub fn radius(&self, entity: Entity, given: Option<f32>, layout: &Layout) -> f32 {
        let controller = self.shapes.controller(entity, layout);
        let of_shapes = || {
            let (lineage, origin) = self.hierarchy.locate(entity).ok()?;
            let own = self
                .shapes
                .place(&lineage)
                .and_then(|own| own.ok()?.radius(layout));
            let (limbs, step) = (self.limb_shapes(entity), RADIUS_STEP * layout.cell_size);
            let limbs = limbs.filter_map(|limb| {
                Some((limb.reach_from(origin.point, layout)? / step - 0.1).ceil() * step)
            });
            limbs.chain(own).reduce(f32::max)
        };
        let radius = given
            .or(controller.and_then(|it| it.radius))
            .or_else(of_shapes)
            .or_else(|| {
                self.avoidances
                    .get(entity)
                    .ok()?
                    .radius
                    .filter(|it| *it > 0. && it.is_finite())
            })
            .unwrap_or(0.);
        controller
            .filter(|_| radius >= 0.)
            .map_or(radius, |it| radius * (1. + it.relative_gap) + it.gap)
    }

    /// Whether something that gives an entity its radius has just changed.
    pub fn is_resized(&self, entity: Entity) -> bool {
        self.shapes.is_changed(entity) == Some(true)
            || self.avoidances.get(entity).is_ok_and(|it| it.is_changed())
    }

    pub fn question(
        &self,
        entity: Entity,
        Order { request, is_chase }: &Order,
        asker: &Asker,
        grids: &NavGrids,
    ) -> Result<Question, PathError> {
        let here = self.hierarchy.position(entity)?;
        let start = asker.crossing_to.unwrap_or(here);
        let grid = grids.grid(start.grid)?;
        let layout = grid.layout();
        let radius = self.radius(entity, request.radius, layout);
        let (mut reach, mut target) = (request.reach()?, Vec::new());
        let goal = match (request.target, &mut reach) {
            (PathTarget::Point(goal), _) => (asker.grid_of(goal, request, here.grid), goal).into(),
            (PathTarget::Entity(other), None) => self.hierarchy.position(other)?,
            (PathTarget::Entity(other), Some(reach)) => {
                let (lineage, goal) = self.hierarchy.locate(other)?;
                target.extend(self.shapes.place(&lineage).and_then(Result::ok));
                target.extend(self.limb_shapes(other));
                // Two that avoid each other get no nearer than this, so it has to be near enough.
                if let Ok([own, theirs]) = self.avoidances.get_many([entity, other])
                    && own.avoids(&theirs)
                {
                    let body = target
                        .iter()
                        .filter_map(|it| it.depth_at(goal.point, layout))
                        .fold(0., f32::max);
                    let room = |given: Option<f32>| given.filter(|it| it.is_finite());
                    let span = room(own.radius).unwrap_or(radius)
                        + room(theirs.radius).unwrap_or_else(|| self.path_radius(other, layout));
                    reach.range = reach.range.max(span * (1. + TOUCHING) - body);
                }
                goal
            }
        };
        let earlier = || Some(&asker.record()?.question);
        let known = asker
            .ticket
            .gist()
            .filter(|_| start.grid != GridId::Main)
            .map(|it| it.clearance.radius);
        let profile = request.profile_with(
            known
                .filter(|it| layout.cells((it - radius).abs()) < JITTER / 10.)
                .unwrap_or(radius),
            grid,
        )?;
        let start = steady(start, grids, PathError::InvalidStart, || {
            earlier().map(|it| (it.floors[0], it.start))
        })?;
        let goal = steady(goal, grids, PathError::InvalidGoal, || {
            earlier().map(|it| (it.floors[1], it.goal))
        })?;
        Ok(Question {
            detours: match asker.goes_round != 0 && !is_chase {
                true => profile.detours(asker.goes_round).into(),
                false => Vec::new(),
            },
            profile,
            style: match (is_chase, request.smooth) {
                (true, _) => Style::Chase {
                    heading_for: asker.heading_for,
                },
                (false, true) => Style::Smoothed,
                (false, false) => Style::Unsmoothed,
            },
            floors: [start.0, goal.0],
            start: start.1,
            goal: goal.1,
            reach,
            target,
        })
    }

    /// The radius that an entity's paths are found for.
    pub fn path_radius(&self, entity: Entity, layout: &Layout) -> f32 {
        let given = self
            .requests
            .get(entity)
            .ok()
            .and_then(|request| request.radius);
        self.radius(entity, given, layout)
    }
}

/// One end of a question. On a local grid it stays as it was, unless it has really moved.
fn steady(
    point: GridPoint,
    grids: &NavGrids,
    error: fn(Vec2) -> PathError,
    earlier: impl FnOnce() -> Option<(Floor, Spot)>,
) -> Result<(Floor, Spot), PathError> {
    let (floor, spot) = grids.spot(point, error)?;
    let earlier = point.grid.entity().and_then(|_| earlier());
    let layout = grids.grid(point.grid)?.layout();
    earlier
        .filter(|it| it.0 == floor && layout.cells(it.1.exact.distance(spot.exact)) < JITTER)
        .map_or(Ok((floor, spot)), |it| {
            grids.spot(GridPoint::of((floor, it.1.exact)), error)
        })
}
