//! Seeded random tiles and colliders.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;

use super::judge::Wall;

pub fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + rng.f32() * (high - low)
}

pub fn point_in(rng: &mut Rng, area: Rect) -> Vec2 {
    area.min + area.size() * Vec2::new(rng.f32(), rng.f32())
}

pub fn cell_in(rng: &mut Rng, grid: &NavGrid) -> IVec2 {
    UVec2::new(rng.u32(..grid.size().x), rng.u32(..grid.size().y)).as_ivec2()
}

/// A grid of unit tiles, with specks and bars of wall, at a size that often straddles a word.
pub fn tiles(rng: &mut Rng) -> NavGrid {
    let mut side = || [rng.u32(1..20), rng.u32(60..70), rng.u32(20..140)][rng.usize(..3)];
    let size = UVec2::new(side(), side());
    let noise = [0., 0.01, 0.1, 0.3][rng.usize(..4)];
    let bars: Vec<IRect> = (0..rng.u32(..=size.element_product() / 120))
        .map(|_| {
            let min = UVec2::new(rng.u32(..size.x), rng.u32(..size.y)).as_ivec2();
            let extent = IVec2::new(rng.i32(0..25), rng.i32(0..3));
            IRect::from_corners(min, min + if rng.bool() { extent } else { extent.yx() })
        })
        .collect();
    let is_wall = |cell: IVec2| rng.f32() < noise || bars.iter().any(|bar| bar.contains(cell));
    NavGrid::from_tiles(Vec2::ZERO, size, 1., is_wall).unwrap()
}

/// A collider of any proportions, from a speck or a hair up to `size` in each direction.
pub fn collider(rng: &mut Rng, size: f32) -> Collider {
    let kind = rng.u32(..10);
    let size = size * [1., 1., 0.5, 0.03][rng.usize(..4)];
    let (a, b) = (between(rng, 0.1, 1.) * size, between(rng, 0.1, 1.) * size);
    let mut point = || {
        point_in(
            rng,
            Rect::from_center_half_size(Vec2::ZERO, Vec2::splat(size)),
        )
    };
    match kind {
        0 => Collider::ball(a),
        1 => Collider::cuboid(a, b),
        2 => Collider::cuboid(a * 2., 0.05),
        3 => Collider::capsule(point(), point(), a / 4.),
        4 => Collider::segment(point(), point()),
        5 => Collider::triangle(point(), point(), point()),
        6 => Collider::polyline((0..4).map(|_| point()).collect(), None),
        7 => Collider::convex_hull(&[(); 7].map(|()| point())).unwrap(),
        8 => Collider::round_cuboid(a / 2., b / 2., a / 3.),
        _ => Collider::compound(vec![
            (point(), a, Collider::cuboid(a / 2., b / 4.)),
            (point(), 0., Collider::ball(b / 3.)),
        ]),
    }
}

pub fn wall(rng: &mut Rng, area: Rect, size: f32) -> Wall {
    Wall {
        collider: collider(rng, size),
        position: point_in(rng, area),
        angle: if rng.bool() { rng.f32() * TAU } else { 0. },
    }
}

/// A free cell, if a few tries find one.
pub fn free_cell(rng: &mut Rng, grid: &NavGrid, options: &PathOptions) -> Option<IVec2> {
    (0..20)
        .map(|_| cell_in(rng, grid))
        .find(|&cell| grid.is_walkable(cell, options))
}

/// Ground of one of four kinds, at a cost from a half to nine, or now and then restricted.
pub fn cost_area(rng: &mut Rng) -> CostArea {
    let kind = Terrain(rng.u8(..4));
    let area = match rng.u32(..8) {
        0 => CostArea::restricted(kind),
        _ => CostArea::new([0.5, 1., 1.25, 1.5, 2., 4., 9.][rng.usize(..7)]).with_kind(kind),
    };
    area.with_priority(rng.i32(0..2))
}

/// Gives a grid a few areas, specks of terrain, or a different terrain for every cell.
#[cfg(feature = "rapier")]
pub fn add_terrain(rng: &mut Rng, grid: &mut NavGrid) {
    let specks = [0., 0., 0.01, 1.][rng.usize(..4)];
    let tile = |_: IVec2| {
        if rng.f32() < specks {
            cost_area(rng)
        } else {
            1_f32.into()
        }
    };
    grid.set_costs(tile).unwrap();
    for _ in 0..rng.u32(1..12) {
        let area = wall(rng, grid.bounds(), 12. * grid.cell_size());
        grid.add_cost_area(&area.collider, area.transform(), cost_area(rng))
            .unwrap();
    }
}

/// An agent with four or eight neighbours, and perhaps a radius and rules for terrain.
pub fn options(rng: &mut Rng) -> PathOptions {
    let mut terrain = TerrainRules::default();
    for _ in 0..rng.u32(..3) {
        terrain = match rng.bool() {
            true => terrain.forbid(Terrain(rng.u8(1..4))),
            false => terrain.cost(Terrain(rng.u8(..4)), [0.25, 1., 3.][rng.usize(..3)]),
        };
    }
    PathOptions {
        radius: [0., 0., 0.3, 0.9][rng.usize(..4)],
        neighbors: [Neighbors::Four, Neighbors::Eight, Neighbors::Eight][rng.usize(..3)],
        terrain,
        ..default()
    }
}
