use anyhow::{Context as _, Result, ensure};
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;

use peers::{
    check::Scenario,
    course::Course,
    map::{Map, center},
    measure::{Samples, duration, geometric_mean, timed},
    solvers::{Weighted, tile_grid},
};

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, placed},
    sizes::{MUD, Site, compare, mean_time, scatter_areas},
    stage::Stage,
};

pub const SECTION: Section = Section {
    name: "costs",
    about: "search over terrain, against no terrain and against A* on the same costs",
    run,
};

/// A* is slow, so it is given one scenario in this many.
const ASTAR_SHARE: usize = 10;
const ROUNDS: usize = 5;
const PATHS: usize = 100;
const MOVES: usize = 100;

/// Lays terrain on a grid.
type Lay = fn(&mut NavGrid) -> Result<()>;

/// Each kind of map, and how many times the speed of A* it should reach.
const TERRAINS: [(&str, Lay, f64); 3] = [
    ("a tenth mud", |grid| add_areas(grid, &[2., 3., 5.]), 30.),
    (
        "a tenth mud or road",
        |grid| add_areas(grid, &[0.5, 3.]),
        30.,
    ),
    ("every cell different", vary_every_cell, 20.),
];

fn run(context: &mut Context) -> Result<()> {
    let courses = context.courses(400)?;
    let slowdowns = courses.iter().map(puddle).collect::<Result<Vec<_>>>()?;
    let slowdown = |which: usize| geometric_mean(slowdowns.iter().map(|both| both[which]));
    let verdicts = &mut context.verdicts;
    verdicts.at_most("search with one puddle, times no costs", slowdown(0), 2.);
    verdicts.at_most(
        "search once it is removed, times no costs",
        slowdown(1),
        1.1,
    );

    for (name, lay, target) in TERRAINS {
        println!("  {name}:");
        let speedups = courses.iter().map(|course| laid(course, lay));
        let speedup = geometric_mean(speedups.collect::<Result<Vec<_>>>()?);
        verdicts.at_least(&format!("{name}, times A*'s speed"), speedup, target);
    }

    let open = Map::new(IVec2::splat(1024), |_| false);
    let open = Course::random("open 1024", open.clone(), open, 20 * ASTAR_SHARE)?;
    verdicts.at_least(
        "the same on open ground of 1024 x 1024",
        laid(&open, vary_every_cell)?,
        20.,
    );

    compare(&[
        ("find_path, no terrain", |site| {
            let mut plain = site.field.grid()?;
            plain.precompute(AGENT_RADIUS);
            find_paths(site, &plain, AGENT_RADIUS.into())
        }),
        ("find_path", |site| {
            find_paths(site, &site.grid, AGENT_RADIUS.into())
        }),
        ("find_path, mud at the agent's own cost", |site| {
            with_rules(site, TerrainRules::default().cost(MUD, 1.5))
        }),
        ("find_path, mud forbidden", |site| {
            with_rules(site, TerrainRules::default().forbid(MUD))
        }),
        ("PathRequest, the whole frame for each", by_component),
        ("moving a cost area 8 cells across", move_area),
        ("set_cost", set_cost),
    ])
}

fn add_areas(grid: &mut NavGrid, costs: &[f32]) -> Result<()> {
    scatter_areas(grid, costs).map(drop)
}

fn vary_every_cell(grid: &mut NavGrid) -> Result<()> {
    let mut rng = Rng::with_seed(22);
    Ok(grid.set_costs(|_| 1. + 4. * rng.f32())?)
}

/// The mean time of a search, and the cost of each path.
fn search(
    grid: &NavGrid,
    scenarios: &[&Scenario],
    options: &PathOptions,
) -> Result<(f64, Vec<f32>)> {
    let cost = |it: &&Scenario| Ok(grid.find_cell_path(it.start, it.goal, options)?.cost());
    let (costs, seconds) = timed(|| scenarios.iter().map(cost).collect::<Result<_>>());
    Ok((seconds / scenarios.len() as f64, costs?))
}

/// How much longer a search takes with a puddle near the middle of the map, and after it has gone.
fn puddle(course: &Course) -> Result<[f64; 2]> {
    let middle = course.map.size() / 2;
    let cells = course.region.free_cells();
    let place = cells.min_by_key(|cell| cell.distance_squared(middle));
    let pose = placed(center(place.context("the map has no free cell")?));
    let add = |grid: &mut NavGrid| grid.add_cost_area(&Collider::ball(8.), pose, CostArea::new(4.));

    let map = &course.map;
    let mut grids = [tile_grid(map)?, tile_grid(map)?, tile_grid(map)?];
    add(&mut grids[1])?;
    let removed = add(&mut grids[2])?;
    grids[2].remove_obstacle(removed);
    let scenarios = Vec::from_iter(&course.timed);
    let mut times = [const { Vec::new() }; 3];
    grids.iter_mut().for_each(|grid| grid.precompute(0.));
    for _ in 0..ROUNDS {
        for (grid, times) in grids.iter().zip(&mut times) {
            times.push(search(grid, &scenarios, &default())?.0);
        }
    }
    let times = times.map(|times| Samples::from_iter(times).median());
    let [plain, wet, dried] = times.map(duration);
    println!(
        "  {:<16} no costs {plain:>9}   one puddle {wet:>9}   removed {dried:>9}",
        course.name
    );
    Ok([times[1] / times[0], times[2] / times[0]])
}

fn laid(course: &Course, lay: Lay) -> Result<f64> {
    let mut grid = tile_grid(&course.map)?;
    lay(&mut grid)?;
    against_astar(course, &mut grid, &default(), true, ASTAR_SHARE)
}

/// How many times faster than A* our search is, on one scenario in `share`. It is an error if the two differ on a path's cost.
pub fn against_astar(
    course: &Course,
    grid: &mut NavGrid,
    options: &PathOptions,
    precomputes: bool,
    share: usize,
) -> Result<f64> {
    let (_, precompute) = timed(|| precomputes.then(|| grid.precompute(options)));
    let scenarios = Vec::from_iter(course.timed.iter().step_by(share));
    search(grid, &Vec::from_iter(&course.warm_up), options)?;
    let (ours, costs) = search(grid, &scenarios, options)?;

    let peer = Weighted::new(&course.map, |cell| grid.cost(cell, options));
    let mut times = Vec::new();
    for (Scenario { start, goal, .. }, cost) in scenarios.into_iter().zip(costs) {
        let (optimal, seconds) = timed(|| peer.cost(*start, *goal));
        let optimal = optimal.context("A* found no path")?;
        ensure!(
            (f64::from(cost) - optimal).abs() <= 1e-5 * optimal,
            "{}: from {start} to {goal} costs {cost}, but {optimal} by A*",
            course.name
        );
        times.push(seconds);
    }
    let theirs = Samples::from_iter(times).mean();
    println!(
        "    {:<16} ours {:>9}   A* {:>9}   {:>6.1} times   (precompute {})",
        course.name,
        duration(ours),
        duration(theirs),
        theirs / ours,
        duration(precompute)
    );
    Ok(theirs / ours)
}

fn find_paths(site: &Site, grid: &NavGrid, options: PathOptions) -> Result<f64> {
    mean_time(site.pairs(PATHS), |(start, goal)| {
        Ok(grid.find_path(start, goal, &options)?)
    })
}

fn with_rules(site: &mut Site, terrain: TerrainRules) -> Result<f64> {
    let options = PathOptions {
        terrain,
        ..AGENT_RADIUS.into()
    };
    site.grid.precompute(&options);
    find_paths(site, &site.grid, options)
}

/// The same areas as components, and the same paths as requests.
fn by_component(site: &mut Site) -> Result<f64> {
    let mut stage = Stage::new(&site.field, 0);
    stage.0.world_mut().spawn_batch(site.areas.clone());
    let mut stage = stage.settle(AGENT_RADIUS);
    stage.spawn_agents(&site.pairs(PATHS));
    Ok(stage.drain()?.times().sum() / PATHS as f64)
}

/// Each time includes reading a cell that has changed, so that repair cannot be put off.
fn move_area(site: &mut Site) -> Result<f64> {
    let (grid, cost) = (&mut site.grid, 9.);
    let pose = |moves: usize| placed(center(path_of_edits(moves)));
    let id = grid.add_cost_area(&Collider::ball(4.), pose(0), CostArea::new(cost))?;
    let time = mean_time(1..=MOVES, |moves| {
        grid.move_obstacle(id, pose(moves))?;
        let front = path_of_edits(moves + 4);
        ensure!(grid.cost(front, 0.) == Some(cost), "{front} is not covered");
        Ok(())
    });
    grid.remove_obstacle(id);
    time
}

fn set_cost(site: &mut Site) -> Result<f64> {
    // The first tile to be given a cost allocates them all.
    site.grid.set_cost(path_of_edits(0), 2.)?;
    mean_time((1..=MOVES).map(path_of_edits), |cell| {
        site.grid.set_cost(cell, 2.)?;
        Ok(site.grid.cost(cell, 0.))
    })
}

fn path_of_edits(step: usize) -> IVec2 {
    IVec2::new(10 + step as i32, 60)
}
