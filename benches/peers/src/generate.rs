//! Seeded maps in the styles of the Moving AI sets.

use bevy::math::{IRect, IVec2};
use fastrand::Rng;

use crate::map::{Map, SIDES, cells_in};

const SIZE: IVec2 = IVec2::splat(512);

/// A map's name and the function that makes it.
pub type Recipe = (&'static str, fn() -> Map);

pub const MAPS: [Recipe; 4] = [
    ("caves", caves),
    ("city", city),
    ("maze", maze),
    ("rooms", rooms),
];

/// Scatters single wall cells over a tenth of the map.
pub fn noise() -> Map {
    let mut rng = Rng::with_seed(3);
    Map::new(SIZE, |_| rng.f32() < 0.1)
}

fn random_cell(rng: &mut Rng) -> IVec2 {
    IVec2::new(rng.i32(0..SIZE.x), rng.i32(0..SIZE.y))
}

/// Round chambers dug out of rock.
fn caves() -> Map {
    let mut rng = Rng::with_seed(4);
    let mut map = Map::new(SIZE, |_| true);
    for _ in 0..450 {
        let (middle, radius) = (random_cell(&mut rng), rng.i32(8..24));
        cells_in(IRect::from_center_half_size(middle, IVec2::splat(radius)))
            .filter(|cell| cell.distance_squared(middle) < radius * radius)
            .for_each(|cell| map.set_wall(cell, false));
    }
    map
}

/// Overlapping blocks on open ground.
fn city() -> Map {
    let mut rng = Rng::with_seed(5);
    let mut map = Map::new(SIZE, |_| false);
    for _ in 0..250 {
        let size = IVec2::new(rng.i32(6..36), rng.i32(6..36));
        map.fill(IRect::from_center_size(random_cell(&mut rng), size), true);
    }
    map
}

/// Square rooms, `pitch` cells apart, between walls one cell thick.
fn lattice(pitch: i32) -> Map {
    Map::new(SIZE, |cell| cell.x % pitch == 0 || cell.y % pitch == 0)
}

/// Corridors eight cells wide with one route between any two places.
fn maze() -> Map {
    const PITCH: i32 = 9;
    let mut rng = Rng::with_seed(6);
    let mut map = lattice(PITCH);
    let floor = |room: IVec2| IRect::from_corners(room * PITCH + 1, (room + 1) * PITCH);
    let mut visited = Map::new(SIZE / PITCH, |room| room == IVec2::ZERO);
    let mut trail = vec![IVec2::ZERO];
    while let Some(&room) = trail.last() {
        let mut sides = SIDES;
        rng.shuffle(&mut sides);
        if let Some(next) = sides
            .map(|side| room + side)
            .into_iter()
            .find(|&next| !visited.is_wall(next))
        {
            visited.set_wall(next, true);
            map.fill(floor(room).union(floor(next)), false);
            trail.push(next);
        } else {
            trail.pop();
        }
    }
    map
}

/// Rooms with a one-cell door in four walls out of five.
fn rooms() -> Map {
    const PITCH: i32 = 32;
    let mut rng = Rng::with_seed(7);
    let mut map = lattice(PITCH);
    for room in cells_in(IRect::from_corners(IVec2::ZERO, SIZE / PITCH)) {
        for along in [IVec2::X, IVec2::Y] {
            if rng.f32() < 0.8 {
                map.set_wall(room * PITCH + along * rng.i32(1..PITCH), false);
            }
        }
    }
    map
}
