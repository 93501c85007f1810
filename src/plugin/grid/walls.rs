//! The obstacles round a moving agent, as limits on its next step.

use bevy::math::{DVec2, IRect, IVec2, Vec2};

use super::NavGrid;
use crate::geometry::{Aabb, Convex, Ray};
use crate::map::terrain::{Marks, TerrainRules, Weights};
use crate::movement::Wall;

/// How far, in cells, an agent's centre keeps from closed ground, and how far it looks for any.
const BANK: f64 = 0.03;
const CLOSED_SIGHT: f64 = 8.;

/// What an agent keeps clear of.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clearance {
    /// The distance to keep from obstacles.
    pub radius: f32,
    /// The terrain that its centre may not enter.
    pub closed: Marks,
}

impl NavGrid {
    pub(crate) fn clearance(&self, radius: f32, rules: &TerrainRules) -> Clearance {
        let closed = self
            .weights(rules)
            .ok()
            .flatten()
            .map(|weights| weights.closed);
        Clearance {
            radius,
            closed: closed.unwrap_or_default(),
        }
    }

    fn closed_ground(&self, clearance: Clearance) -> Option<Weights<'_>> {
        let closed = Some(clearance.closed).filter(|closed| !closed.is_empty())?;
        let mut weights = self.weights(&TerrainRules::default()).ok()??;
        weights.closed = closed;
        Some(weights)
    }

    /// Whether an agent can go straight from one point to another.
    pub(crate) fn is_clear(&self, from: Vec2, to: Vec2, clearance: Clearance) -> bool {
        let layout = &self.scene.layout;
        let inside = |point: Vec2| layout.to_grid(point).clamp(DVec2::ZERO, layout.extent);
        let is_open = |ground: Weights| ground.along(inside(from), inside(to)).is_finite();
        self.line_of_sight(from, to, clearance.radius)
            && self.closed_ground(clearance).is_none_or(is_open)
    }

    /// Adds a wall for each obstacle, closed cell and side of the bounds that an agent could meet
    /// within `range` of a point.
    pub(crate) fn walls_near(
        &self,
        point: Vec2,
        clearance: Clearance,
        range: f32,
        walls: &mut Vec<Wall>,
    ) {
        let (Some(at), Ok(radius)) = (self.locate(point), self.radius_in_cells(clearance.radius))
        else {
            return;
        };
        let layout = &self.scene.layout;
        let range = layout.cells(range).min(layout.extent.length());
        let mut add = |(distance, away): (f64, DVec2), reach: f64| {
            let (normal, gap) = (away.as_vec2(), layout.units(distance - reach).max(0.));
            walls.extend((distance - reach < range).then_some(Wall { normal, gap }));
        };
        let reach = radius + 2. * layout.skin;
        self.scene
            .each_hit(&Ray::new(at, at), reach + range, |part| {
                add(part.shape.separation(at), reach);
            });
        if !layout.contains(at) {
            return;
        }
        let mut limits = Aabb {
            min: DVec2::ZERO,
            max: layout.extent,
        };
        if let Some(ground) = self.closed_ground(clearance) {
            let seen = Aabb::point(at).grow((range + BANK).min(CLOSED_SIGHT));
            (limits.min, limits.max) = (limits.min.max(seen.min), limits.max.min(seen.max));
            for cell in shore(&ground, seen.cells(layout.size), layout.cell_at(at)) {
                let square = Aabb::of_cells(IRect::from_corners(cell, cell + 1));
                add(
                    Convex::rectangle(square).separation(at),
                    BANK.max(layout.skin),
                );
            }
        }
        for axis in DVec2::AXES {
            add(((at - limits.min).dot(axis), axis), layout.skin);
            add(((limits.max - at).dot(axis), -axis), layout.skin);
        }
    }
}

/// The closed cells in an area that do not lie behind another, as seen from `own`.
fn shore(ground: &Weights, area: IRect, own: IVec2) -> impl Iterator<Item = IVec2> {
    let cells = (area.min.y..area.max.y)
        .flat_map(move |y| (area.min.x..area.max.x).map(move |x| IVec2::new(x, y)));
    cells.filter(move |&cell| {
        let is_closed = |cell: IVec2| ground.rate(cell).is_infinite();
        let nearer = IVec2::AXES.map(|axis| cell + axis * (own - cell).signum());
        is_closed(cell)
            && !nearer
                .into_iter()
                .any(|other| other != cell && is_closed(other))
    })
}
