//! Voronoi cells with thin walls, some of which have a door.

use bevy::{math::DVec2, prelude::*};
use fastrand::Rng;
use voronoice::{BoundingBox, Point, Voronoi, VoronoiBuilder};

use super::doors;
use crate::common::{
    arena::ARENA,
    level::{Level, Piece},
};

const CELLS: usize = 24;
/// Rounds of Lloyd's relaxation, which evens out the cells so that doors fit their walls.
const RELAXATIONS: usize = 8;
const WALL_THICKNESS: f32 = 3.;
const DOOR_WIDTH: f32 = 56.;
/// The shortest wall that has room for a door.
const MIN_DOOR_WALL: f32 = DOOR_WIDTH + 20.;
const LOOP_CHANCE: f32 = 0.15;

struct Wall {
    cells: (usize, usize),
    ends: [Vec2; 2],
}

pub fn generate(seed: u64) -> Level {
    let mut rng = Rng::with_seed(seed);
    let diagram = diagram(&mut rng);
    let (long, short): (Vec<Wall>, Vec<Wall>) =
        walls(&diagram).partition(|wall| wall.ends[0].distance(wall.ends[1]) >= MIN_DOOR_WALL);
    let sides: Vec<_> = long.iter().map(|wall| wall.cells).collect();

    let mut stretches: Vec<[Vec2; 2]> = short.iter().map(|wall| wall.ends).collect();
    for (wall, door) in long
        .iter()
        .zip(doors::choose(&sides, LOOP_CHANCE, &mut rng))
    {
        if door {
            let middle = wall.ends[0].midpoint(wall.ends[1]);
            stretches.extend(
                wall.ends
                    .map(|end| [end, middle.move_towards(end, DOOR_WIDTH / 2.)]),
            );
        } else {
            stretches.push(wall.ends);
        }
    }

    let mut centers: Vec<Vec2> = diagram
        .sites()
        .iter()
        .map(|it| dvec2(it).as_vec2())
        .collect();
    centers.sort_by(|a, b| a.x.total_cmp(&b.x));
    Level {
        start: centers[0],
        end: centers[centers.len() - 1],
        obstacles: stretches
            .into_iter()
            .map(|ends| Piece::wall(ends.into(), WALL_THICKNESS))
            .collect(),
    }
}

fn diagram(rng: &mut Rng) -> Voronoi {
    let size = ARENA.size().as_dvec2();
    let sites = (0..CELLS).map(|_| Point {
        x: (rng.f64() - 0.5) * size.x,
        y: (rng.f64() - 0.5) * size.y,
    });
    VoronoiBuilder::default()
        .set_sites(sites.collect())
        .set_bounding_box(BoundingBox::new_centered(size.x, size.y))
        .set_lloyd_relaxation_iterations(RELAXATIONS)
        .build()
        .expect("random sites are not all in line")
}

/// Every edge that two cells share. Its ends are the corners that are as near one site as the other.
fn walls(diagram: &Voronoi) -> impl Iterator<Item = Wall> {
    let pairs = (0..diagram.sites().len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    pairs.filter_map(|(a, b)| {
        let [near, far] = [a, b].map(|cell| dvec2(&diagram.sites()[cell]));
        let shared: Vec<Vec2> = diagram
            .cell(a)
            .iter_vertices()
            .map(dvec2)
            .filter(|corner| (corner.distance(near) - corner.distance(far)).abs() < 1e-6)
            .map(|corner| corner.as_vec2())
            .collect();
        Some(Wall {
            cells: (a, b),
            ends: shared.try_into().ok()?,
        })
    })
}

fn dvec2(point: &Point) -> DVec2 {
    DVec2::new(point.x, point.y)
}
