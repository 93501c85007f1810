//! A roguelike dungeon: rooms, with a maze in the space between them.

use std::collections::HashSet;

use bevy::prelude::*;
use fastrand::Rng;

use super::doors;
use crate::common::{
    arena::ARENA,
    level::{Level, Piece, Shape},
};

const TILE: f32 = 56.;
const TILES: IVec2 = IVec2::new(
    ((ARENA.max.x - ARENA.min.x) / TILE) as i32,
    ((ARENA.max.y - ARENA.min.y) / TILE) as i32,
);
const WALL_THICKNESS: f32 = 8.;
const ROOM_ATTEMPTS: usize = 40;
const LOOP_CHANCE: f32 = 0.03;

/// The border between a tile and the one to its right or above it.
type Border = (IVec2, IVec2);

pub fn generate(seed: u64) -> Level {
    let mut rng = Rng::with_seed(seed);
    let rooms = place_rooms(&mut rng);
    let open = carve(&rooms, &mut rng);
    let obstacles = borders()
        .filter(|border| !open.contains(border))
        .map(|(a, b)| footprint(a).intersect(footprint(b)))
        .map(|area| Piece::new(area.center(), Shape::Box { size: area.size() }))
        .collect();

    let middle = |room: &IRect| footprint(room.min).union(footprint(room.max)).center();
    Level {
        start: middle(&rooms[0]),
        end: middle(&rooms[rooms.len() - 1]),
        obstacles,
    }
}

/// Scatters rooms that keep a tile apart, and lists them from left to right.
fn place_rooms(rng: &mut Rng) -> Vec<IRect> {
    let mut rooms: Vec<IRect> = Vec::new();
    for _ in 0..ROOM_ATTEMPTS {
        let span = IVec2::new(rng.i32(2..=3), rng.i32(1..=2));
        let min = IVec2::new(rng.i32(0..TILES.x - span.x), rng.i32(0..TILES.y - span.y));
        let room = IRect::from_corners(min, min + span);
        let surroundings = room.inflate(2);
        if rooms.iter().all(|it| it.intersect(surroundings).is_empty()) {
            rooms.push(room);
        }
    }
    rooms.sort_by_key(|room| room.center().x);
    rooms
}

/// Finds the borders that can be walked across: those inside rooms, and the maze's openings.
fn carve(rooms: &[IRect], rng: &mut Rng) -> HashSet<Border> {
    // A room counts as one region, named after its first tile.
    let region = |tile: IVec2| {
        let room = rooms.iter().find(|room| room.contains(tile));
        let first = room.map_or(tile, |room| room.min);
        (first.y * TILES.x + first.x) as usize
    };
    let sides: Vec<_> = borders().map(|(a, b)| (region(a), region(b))).collect();
    borders()
        .zip(doors::choose(&sides, LOOP_CHANCE, rng))
        .filter(|&((a, b), door)| door || region(a) == region(b))
        .map(|(border, _)| border)
        .collect()
}

fn tiles() -> impl Iterator<Item = IVec2> {
    (0..TILES.y).flat_map(|y| (0..TILES.x).map(move |x| IVec2::new(x, y)))
}

fn borders() -> impl Iterator<Item = Border> {
    tiles()
        .flat_map(|tile| IVec2::AXES.map(|step| (tile, tile + step)))
        .filter(|(_, next)| next.cmplt(TILES).all())
}

/// The ground under a tile and the walls round it.
fn footprint(tile: IVec2) -> Rect {
    let center = ARENA.min + (tile.as_vec2() + 0.5) * TILE;
    Rect::from_center_size(center, Vec2::splat(TILE + WALL_THICKNESS)).intersect(ARENA)
}
