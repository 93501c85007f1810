//! The grid search against the `pathfinding` crate's Dijkstra.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;
use pathfinding::prelude::dijkstra_all;

use crate::support::app::at;
use crate::support::random;

/// The cost of a straight step in the reference search.
const UNIT: f64 = 1e9;

fn steps(grid: &NavGrid, cell: IVec2, neighbors: Neighbors) -> Vec<(IVec2, u64)> {
    let offsets = (0..9).map(|i| IVec2::new(i % 3 - 1, i / 3 - 1));
    offsets
        .filter(|step| {
            step.length_squared() == 1
                || step.length_squared() == 2 && neighbors == Neighbors::Eight
        })
        .filter(|step| {
            [*step, step.with_x(0), step.with_y(0)]
                .iter()
                .all(|&s| grid.is_walkable(cell + s, 0.))
        })
        .map(|step| (cell + step, (step.as_dvec2().length() * UNIT) as u64))
        .collect()
}

/// Checks paths from one random cell to many, and returns how many there were.
fn compare(grid: &NavGrid, rng: &mut Rng, context: &str) -> usize {
    let mut found = 0;
    for neighbors in [Neighbors::Eight, Neighbors::Four] {
        let start = random::cell_in(rng, grid);
        let options = PathOptions {
            neighbors,
            ..default()
        };
        if !grid.is_walkable(start, 0.) {
            assert_eq!(
                grid.find_cell_path(start, start, options),
                Err(PathError::CellBlocked(start))
            );
            continue;
        }
        let mut best = dijkstra_all(&start, |&cell| steps(grid, cell, neighbors));
        best.insert(start, (start, 0));
        for _ in 0..40 {
            let goal = random::cell_in(rng, grid);
            let context = format!("{context}, {neighbors:?}, {start} to {goal}");
            let result = grid.find_cell_path(start, goal, &options);
            let Some(&(_, cost)) = best.get(&goal) else {
                assert!(result.is_err(), "{context}");
                continue;
            };
            let path = result.expect(&context);
            assert!(
                (f64::from(path.length()) - cost as f64 / UNIT).abs() < 1e-3,
                "{context}"
            );
            let cells: Vec<IVec2> = path.cells().collect();
            assert_eq!((cells[0], path.end()), (start, goal), "{context}");
            for pair in cells.windows(2) {
                let allowed = steps(grid, pair[0], neighbors);
                assert!(
                    allowed.iter().any(|&(next, _)| next == pair[1]),
                    "{context}"
                );
            }
            found += 1;
        }
    }
    found
}

#[test]
fn equals_dijkstra_with_and_without_precomputation() {
    let mut found = 0;
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let mut grid = random::tiles(rng);
        found += compare(&grid, rng, &format!("seed {seed}"));
        grid.precompute(0.);
        found += compare(&grid, rng, &format!("seed {seed}, precomputed"));
    }
    assert!(found > 10_000, "{found}");
}

#[test]
fn equals_dijkstra_after_changes_that_the_tables_have_not_seen() {
    let mut found = 0;
    for seed in 200..300 {
        let rng = &mut Rng::with_seed(seed);
        let mut grid = random::tiles(rng);
        let bounds = grid.bounds();
        let movers: Vec<ObstacleId> = (0..6)
            .map(|_| {
                grid.add_obstacle(&Collider::cuboid(3., 1.), Transform::IDENTITY)
                    .unwrap()
            })
            .collect();
        for round in 0..3 {
            for &mover in &movers {
                grid.move_obstacle(mover, at(random::point_in(rng, bounds)))
                    .unwrap();
            }
            if round == 0 {
                grid.precompute(0.);
            }
            // Walls added keep the tables in use, and walls removed must not.
            for _ in 0..20 {
                grid.set_wall(random::cell_in(rng, &grid), round < 2)
                    .unwrap();
            }
            found += compare(&grid, rng, &format!("seed {seed}, round {round}"));
        }
    }
    assert!(found > 5_000, "{found}");
}
