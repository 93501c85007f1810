//! Paths through the generated levels, whose geometry is awkward, are clear and are found.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::{
    common::{
        arena::{ARENA, CELL_SIZE},
        generators::GENERATORS,
        level::Level,
    },
    judge::Judge,
};

const SEEDS: u64 = 4;
const PATHS_PER_RADIUS: usize = 12;
/// Allows for rounding in parry's distances.
const TOLERANCE: f32 = 1e-3;

pub fn grid_of(level: &Level) -> NavGrid {
    let mut grid = NavGrid::new(ARENA, CELL_SIZE).unwrap();
    for piece in &level.obstacles {
        grid.add_obstacle(&piece.collider(), piece.transform())
            .unwrap();
    }
    grid
}

/// Calls `check` with each level's name, grid and judge, and a seeded source of randomness.
fn for_each_level(check: impl Fn(&str, &Level, &NavGrid, &Judge, &mut Rng)) {
    for (kind, generate) in GENERATORS {
        for seed in 1..=SEEDS {
            let level = generate(seed);
            let (grid, judge) = (grid_of(&level), Judge::new(&level));
            let name = format!("{kind} #{seed}");
            check(&name, &level, &grid, &judge, &mut Rng::with_seed(seed));
        }
    }
}

fn random_point(rng: &mut Rng) -> Vec2 {
    ARENA.min + Vec2::new(rng.f32(), rng.f32()) * ARENA.size()
}

fn random_options(radius: f32, rng: &mut Rng) -> PathOptions {
    PathOptions {
        radius,
        neighbors: [Neighbors::Four, Neighbors::Eight][rng.usize(..2)],
        smooth: rng.u8(..4) > 0,
        ..default()
    }
}

#[test]
fn no_path_comes_nearer_to_an_obstacle_than_its_radius() {
    for_each_level(|name, _, grid, judge, rng| {
        for radius in [0., 2.5, 7., 12., 21.] {
            for _ in 0..PATHS_PER_RADIUS {
                let start = std::iter::repeat_with(|| random_point(rng))
                    .find(|&point| judge.clearance(point) > radius + 0.1)
                    .unwrap();
                // The goal may be sealed off or inside a wall. A partial path must be clear too.
                let (goal, options) = (random_point(rng), random_options(radius, rng));
                let case = format!("{name}, {start} to {goal}, {options:?}");
                let path = grid.find_path(start, goal, options).expect(&case);
                assert_eq!(path.points()[0], start, "{case}");
                for &[from, to] in path.points().array_windows() {
                    let clearance = judge.segment_clearance(from, to);
                    assert!(
                        clearance > 0. && clearance >= radius - TOLERANCE,
                        "{case}: {from} to {to} passes at {clearance}"
                    );
                    assert!(ARENA.contains(to), "{case}: {to} is outside");
                }
            }
        }
    });
}

#[test]
fn a_passage_three_cells_wider_than_the_agent_is_found() {
    for_each_level(|name, level, grid, judge, rng| {
        for radius in [0., 4.5, 10.] {
            let ground = judge.reachable(level.start, 2. * radius + 3. * CELL_SIZE);
            assert!(
                ground.iter().any(|point| point.distance(level.end) < 2.),
                "{name}: the generator left no passage for radius {radius}"
            );
            for _ in 0..PATHS_PER_RADIUS {
                let [start, goal] = [(); 2].map(|()| ground[rng.usize(..ground.len())]);
                let options = random_options(radius, rng);
                let case = format!("{name}, {start} to {goal}, {options:?}");
                let path = grid.find_path(start, goal, options).expect(&case);
                assert_eq!(path.status(), PathStatus::Complete, "{case}");
                assert_eq!(path.points().last(), Some(&goal), "{case}");
            }
        }
    });
}
