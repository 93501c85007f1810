//! All that a moving agent knows of the world round it.

use bevy::math::{DVec2, IRect, IVec2, Vec2};

use super::pursuit::Approach;
use super::{Quarry, Wall, slide};
use crate::geometry::bits::each_in;
use crate::geometry::{Aabb, Convex, Ray};
use crate::map::{Clearance, Map, Weights};

/// How far, in cells, an agent looks for closed ground.
const CLOSED_SIGHT: f64 = 8.;

pub trait Surroundings {
    /// The size of the smallest detail that paths know of.
    fn cell_size(&self) -> f32;

    /// How far beside its path an agent may be, and still be as clear as the path is.
    fn drift(&self) -> f32;

    /// Whether a point is within the ground that is known.
    fn contains(&self, point: Vec2) -> bool;

    /// Whether an agent can stand at a point.
    fn fits(&self, point: Vec2, clearance: &Clearance) -> bool {
        self.contains(point) && self.is_clear(point, point, clearance)
    }

    /// How an agent at a point stands with its goal.
    fn approach(&self, point: Vec2, quarry: Quarry, clearance: &Clearance) -> Approach;

    /// As much of a step as an agent can take, sliding along what is in its way.
    fn slide(&self, from: Vec2, step: Vec2, clearance: &Clearance) -> Vec2 {
        let mut walls = Vec::new();
        self.walls_near(from, clearance, step.length(), &mut walls);
        slide(step, &walls)
    }

    /// Whether an agent can go straight from one point to another.
    fn is_clear(&self, from: Vec2, to: Vec2, clearance: &Clearance) -> bool;

    /// Adds a wall for everything that an agent could meet within `range` of a point.
    fn walls_near(&self, point: Vec2, clearance: &Clearance, range: f32, walls: &mut Vec<Wall>);
}

impl Surroundings for Map {
    fn cell_size(&self) -> f32 {
        self.layout().cell_size
    }

    fn drift(&self) -> f32 {
        self.layout().units(self.layout().margins.drift())
    }

    fn contains(&self, point: Vec2) -> bool {
        self.layout().bounds.contains(point) || self.layout().is_endless && point.is_finite()
    }

    fn approach(
        &self,
        point: Vec2,
        Quarry { goal, at }: Quarry,
        clearance: &Clearance,
    ) -> Approach {
        let (layout, here) = (self.layout(), self.layout().to_grid(point));
        let Some(zone) = &goal.zone else {
            let (toward, gap) = (at - point).normalize_and_length();
            return Approach {
                toward,
                gap,
                depth: 0.,
                is_in_reach: false,
            };
        };
        // This also takes in how the map has scrolled since the goal was made.
        let shift = layout
            .locate(at)
            .map_or(DVec2::ZERO, |now| now.at - goal.spot.at);
        let (distance, away) = zone.nearest(here - shift);
        Approach {
            toward: -away.as_vec2(),
            gap: layout.units(distance - zone.range),
            depth: layout.units((zone.range - zone.touch).max(layout.margins.path)),
            is_in_reach: distance <= zone.range
                && zone.is_seen(self.caster(clearance), here, (distance, away)),
        }
    }

    fn is_clear(&self, from: Vec2, to: Vec2, clearance: &Clearance) -> bool {
        let layout = self.layout();
        let Some((from, to)) = layout.locate(from).zip(layout.locate(to)) else {
            return false;
        };
        let is_open = |ground: Weights| !ground.is_closed_between(layout, from.at, to.at);
        self.line_of_sight(from.at, to.at, clearance)
            && self.closed_ground(clearance).is_none_or(is_open)
    }

    fn walls_near(&self, point: Vec2, clearance: &Clearance, range: f32, walls: &mut Vec<Wall>) {
        let (layout, margins) = (self.layout(), self.layout().margins);
        let Some(at) = layout.locate(point).map(|spot| spot.at) else {
            return;
        };
        let range = layout.cells(range).min(layout.extent.length());
        let mut add = |(distance, away): (f64, DVec2), reach: f64| {
            let (normal, gap) = (away.as_vec2(), layout.units(distance - reach).max(0.));
            walls.extend((distance - reach < range).then_some(Wall { normal, gap }));
        };
        let reach = clearance.radius_in(layout) + margins.standing;
        self.caster(clearance)
            .each_hit(&Ray::new(at, at), reach + range, |part| {
                add(part.shape.separation(at), reach);
            });
        if !(layout.is_endless || layout.contains(at)) {
            return;
        }
        let mut limits = layout
            .area()
            .grow(if layout.is_endless { f64::INFINITY } else { 0. });
        if let Some(ground) = self.closed_ground(clearance) {
            let seen = Aabb::point(at).grow((range + margins.bank()).min(CLOSED_SIGHT));
            (limits.min, limits.max) = (limits.min.max(seen.min), limits.max.min(seen.max));
            for cell in shore(&ground, seen.cells(layout.size), layout.cell_at(at)) {
                let square = Aabb::of_cells(IRect::from_corners(cell, cell + 1));
                add(Convex::rectangle(square).separation(at), margins.bank());
            }
        }
        for axis in DVec2::AXES {
            add(((at - limits.min).dot(axis), axis), margins.path);
            add(((limits.max - at).dot(axis), -axis), margins.path);
        }
    }
}

/// The closed cells in an area that do not lie behind another, as seen from `own`.
fn shore(ground: &Weights, area: IRect, own: IVec2) -> impl Iterator<Item = IVec2> {
    each_in(area).filter(move |&cell| {
        let is_closed = |cell: IVec2| ground.rate(cell).is_infinite();
        let nearer = IVec2::AXES.map(|axis| cell + axis * (own - cell).signum());
        is_closed(cell)
            && !nearer
                .into_iter()
                .any(|other| other != cell && is_closed(other))
    })
}
