//! The grid search against the `pathfinding` crate's Dijkstra.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;

use crate::support::app::at;
use crate::support::random;
use crate::support::reference::{self, assert_near};

/// Checks paths from random cells to many others, and returns how many there were.
fn compare(grid: &NavGrid, rng: &mut Rng, context: &str) -> usize {
    let mut found = 0;
    for _ in 0..2 {
        let options = random::options(rng);
        let start = random::cell_in(rng, grid);
        if !grid.is_walkable(start, &options) {
            assert_eq!(
                grid.find_cell_path(start, start, options),
                Err(PathError::CellBlocked(start))
            );
            continue;
        }
        let best = reference::costs(grid, &[start], &options);
        for _ in 0..40 {
            let goal = random::cell_in(rng, grid);
            let context = format!("{context}, {options:?}, {start} to {goal}");
            let result = grid.find_cell_path(start, goal, &options);
            let Some(&cost) = best.get(&goal) else {
                assert!(result.is_err(), "{context}");
                continue;
            };
            let path = result.expect(&context);
            assert_eq!((path.corners()[0], path.end()), (start, goal), "{context}");
            assert_near(path.cost(), cost, &context);
            assert_near(reference::walk(grid, &path, &options), cost, &context);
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
    assert!(found > 8_000, "{found}");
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

#[test]
fn equals_dijkstra_on_terrain_as_it_changes() {
    let mut found = 0;
    for seed in 400..520 {
        let rng = &mut Rng::with_seed(seed);
        let mut grid = random::tiles(rng);
        random::add_terrain(rng, &mut grid);
        let mover = grid.add_cost_area(
            &Collider::ball(5.),
            Transform::IDENTITY,
            random::cost_area(rng),
        );
        for round in 0..2 {
            // The same agents come three times: with no tables, with new ones, and after a change.
            found += compare(
                &grid,
                &mut rng.clone(),
                &format!("seed {seed}, round {round}"),
            );
            grid.precompute(0.);
            found += compare(
                &grid,
                &mut rng.clone(),
                &format!("seed {seed}, round {round}, precomputed"),
            );
            grid.move_obstacle(
                mover.unwrap(),
                at(random::point_in(&mut rng.clone(), grid.bounds())),
            )
            .unwrap();
            found += compare(&grid, rng, &format!("seed {seed}, round {round}, moved"));
        }
    }
    assert!(found > 10_000, "{found}");
}
