//! Open ground scattered with colliders. A cell is one world unit wide.

use std::f32::consts::TAU;

use anyhow::Result;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;
use peers::{
    map::{Map, center},
    solvers::wall_colliders,
};

/// The side, in cells, of the field that holds 1,000 colliders.
pub const STANDARD_SIDE: i32 = 512;

/// The radius of agents, where a section does not vary it.
pub const AGENT_RADIUS: f32 = 0.4;

pub struct Field {
    pub size: IVec2,
    pub colliders: Vec<(Collider, Transform)>,
}

impl Field {
    /// 1,000 colliders on 512 x 512 cells.
    pub fn standard() -> Self {
        Self::scattered(STANDARD_SIDE)
    }

    /// Turned balls, boxes, capsules and triangles, 2 to 10 cells across, as dense as on the standard field.
    pub fn scattered(side: i32) -> Self {
        let mut rng = Rng::with_seed(11);
        let count = 1000 * i64::from(side).pow(2) / i64::from(STANDARD_SIDE).pow(2);
        let colliders = (0..count).map(|index| {
            let (long, short) = (1. + 4. * rng.f32(), 1. + 2. * rng.f32());
            let collider = match index % 4 {
                0 => Collider::ball(short),
                1 => Collider::cuboid(long, short),
                2 => Collider::capsule_x(long / 2., short * 0.75),
                _ => Collider::triangle(
                    Vec2::new(-long, -short),
                    Vec2::new(long, -short),
                    Vec2::new(0., short),
                ),
            };
            let position = Vec2::new(rng.f32(), rng.f32()) * side as f32;
            (
                collider,
                placed(position).with_rotation(Quat::from_rotation_z(TAU * rng.f32())),
            )
        });
        Self {
            size: IVec2::splat(side),
            colliders: colliders.collect(),
        }
    }

    pub fn from_map(map: &Map) -> Self {
        Self {
            size: map.size(),
            colliders: wall_colliders(map),
        }
    }

    pub fn bounds(&self) -> Rect {
        Rect::from_corners(Vec2::ZERO, self.size.as_vec2())
    }

    /// A grid that knows the colliders and has nothing precomputed.
    pub fn grid(&self) -> Result<NavGrid> {
        let mut grid = NavGrid::new(self.bounds(), 1.)?;
        for (collider, transform) in &self.colliders {
            grid.add_obstacle(collider, *transform)?;
        }
        Ok(grid)
    }

    /// The cells that are shut to an agent of this radius.
    pub fn map(&self, radius: f32) -> Result<Map> {
        let grid = self.grid()?;
        Ok(Map::new(self.size, |cell| !grid.is_walkable(cell, radius)))
    }

    /// Places for an agent of this radius, all in reach of each other.
    pub fn places(&self, radius: f32) -> Result<Places> {
        let cells = self.map(radius)?.largest_region().free_cells().collect();
        Ok(Places {
            cells,
            rng: Rng::with_seed(12),
        })
    }
}

pub fn placed(position: Vec2) -> Transform {
    Transform::from_translation(position.extend(0.))
}

/// A seeded source of cell centres.
#[derive(Resource, Clone)]
pub struct Places {
    cells: Vec<IVec2>,
    rng: Rng,
}

impl Places {
    pub fn pick(&mut self) -> Vec2 {
        center(self.cells[self.rng.usize(..self.cells.len())])
    }

    /// Starts and goals.
    pub fn pairs(&mut self, count: usize) -> Vec<(Vec2, Vec2)> {
        (0..count).map(|_| (self.pick(), self.pick())).collect()
    }
}
