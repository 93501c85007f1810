//! `bevy_navgrid`, through its public interface and at its default settings.

use anyhow::Result;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;

use super::Solver;
use crate::{
    check::Promise,
    map::{Map, center},
};

/// The map's walls as tiles, with everything precomputed for radius 0.
pub fn tile_grid(map: &Map) -> Result<NavGrid> {
    let mut grid = NavGrid::from_tiles(Vec2::ZERO, map.size().as_uvec2(), 1., |cell| {
        map.is_wall(cell)
    })?;
    grid.precompute(0.);
    Ok(grid)
}

/// The map's walls as merged cuboids.
pub fn wall_colliders(map: &Map) -> Vec<(Collider, Transform)> {
    let cuboid = |rect: Rect| {
        let half = rect.half_size();
        (
            Collider::cuboid(half.x, half.y),
            Transform::from_translation(rect.center().extend(0.)),
        )
    };
    map.wall_rectangles()
        .iter()
        .map(IRect::as_rect)
        .map(cuboid)
        .collect()
}

/// The map's walls as colliders, with everything precomputed for radius 0.
pub fn collider_grid(map: &Map) -> Result<NavGrid> {
    let mut grid = NavGrid::new(Rect::from_corners(Vec2::ZERO, map.size().as_vec2()), 1.)?;
    for (collider, transform) in wall_colliders(map) {
        grid.add_obstacle(&collider, transform)?;
    }
    grid.precompute(0.);
    Ok(grid)
}

/// The optimal grid path.
pub struct CellSearch(pub NavGrid);

impl Solver for CellSearch {
    type Path = CellPath;

    const PROMISE: Promise = Promise::OptimalOnGrid;

    fn solve(&self, start: IVec2, goal: IVec2) -> Option<CellPath> {
        self.0
            .find_cell_path(start, goal, PathOptions::default())
            .ok()
    }

    fn points(&self, _: IVec2, path: &CellPath) -> Vec<Vec2> {
        path.cells().map(center).collect()
    }
}

/// The finished, smoothed path.
pub struct SmoothPath(pub NavGrid);

impl Solver for SmoothPath {
    type Path = NavPath;

    const PROMISE: Promise = Promise::Smoothed;

    fn solve(&self, start: IVec2, goal: IVec2) -> Option<NavPath> {
        self.0
            .find_path(center(start), center(goal), PathOptions::default())
            .ok()
    }

    fn points(&self, _: IVec2, path: &NavPath) -> Vec<Vec2> {
        path.points().to_vec()
    }
}
