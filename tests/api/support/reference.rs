//! A plain Dijkstra over a grid's public cells and costs, from the `pathfinding` crate.

use std::collections::HashMap;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use pathfinding::prelude::dijkstra_all;

/// The whole number that stands for a cost of one cell.
const UNIT: f64 = 1e9;

/// The steps from a cell, each with its cost in cells.
pub fn steps(grid: &NavGrid, cell: IVec2, options: &PathOptions) -> Vec<(IVec2, f64)> {
    let longest = if options.neighbors == Neighbors::Eight {
        2
    } else {
        1
    };
    let is_free = |step: IVec2| grid.is_walkable(cell + step, options);
    let rate = |cell: IVec2| f64::from(grid.cost(cell, options).unwrap());
    (0..9)
        .map(|i| IVec2::new(i % 3 - 1, i / 3 - 1))
        .filter(|step| (1..=longest).contains(&step.length_squared()))
        .filter(|&step| is_free(step) && is_free(step.with_x(0)) && is_free(step.with_y(0)))
        .map(|step| {
            (
                cell + step,
                step.as_dvec2().length() * (rate(cell) + rate(cell + step)) / 2.,
            )
        })
        .collect()
}

/// The cost in cells from the nearest of some free cells to every cell that can be reached.
pub fn costs(grid: &NavGrid, sources: &[IVec2], options: &PathOptions) -> HashMap<IVec2, f32> {
    let successors = |cell: &Option<IVec2>| -> Vec<(Option<IVec2>, u64)> {
        let steps = match *cell {
            Some(cell) => steps(grid, cell, options),
            None => sources.iter().map(|&source| (source, 0.)).collect(),
        };
        steps
            .into_iter()
            .map(|(next, cost)| (Some(next), (cost * UNIT) as u64))
            .collect()
    };
    let reached = dijkstra_all(&None, successors).into_iter();
    reached
        .map(|(cell, (_, cost))| (cell.unwrap(), (cost as f64 / UNIT) as f32))
        .collect()
}

/// The cost in cells of a path, each of whose steps must be allowed.
#[track_caller]
pub fn walk(grid: &NavGrid, path: &CellPath, options: &PathOptions) -> f32 {
    let cells: Vec<IVec2> = path.cells().collect();
    let cost = |pair: &[IVec2]| {
        let step = steps(grid, pair[0], options)
            .into_iter()
            .find(|&(next, _)| next == pair[1]);
        step.unwrap_or_else(|| panic!("{pair:?} is not a step")).1
    };
    cells.windows(2).map(cost).sum::<f64>() as f32
}

/// The cost of a polyline, from samples along it: infinite if one is on closed ground.
pub fn integrate(grid: &NavGrid, points: &[Vec2], options: &PathOptions) -> f32 {
    let leg_cost = |leg: &[Vec2]| {
        let length = leg[0].distance(leg[1]);
        let samples = (length / grid.cell_size() * 100.) as u32 + 1;
        let rate = |i: u32| {
            let point = leg[0].lerp(leg[1], (i as f32 + 0.5) / samples as f32);
            let cell = grid.world_to_cell(point.clamp(grid.bounds().min, grid.bounds().max));
            grid.cost(cell.unwrap(), options)
                .map_or(f64::INFINITY, f64::from)
        };
        (0..samples).map(rate).sum::<f64>() * f64::from(length) / f64::from(samples)
    };
    points.windows(2).map(leg_cost).sum::<f64>() as f32
}

#[track_caller]
pub fn assert_near(found: f32, expected: f32, context: &str) {
    assert!(
        (found - expected).abs() <= 1e-3 + 1e-5 * expected,
        "{context}: {found}, not {expected}"
    );
}
