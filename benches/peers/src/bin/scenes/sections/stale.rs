use anyhow::{Context as _, Result, bail};
use bevy::math::{IRect, IVec2};
use peers::{
    course::Course,
    map::{SIDES, cells_in},
    measure::{duration, geometric_mean},
    solvers::{AStar, CellSearch, tile_grid},
    trial::{Answers, warm_up},
};

use super::{Context, Section};

pub const SECTION: Section = Section {
    name: "stale",
    about: "search straight after a wall is removed, against pathfinding",
    run,
};

/// Fewer than the main benchmark's, because the baseline is slow.
const QUERIES: usize = 50;

fn run(context: &mut Context) -> Result<()> {
    println!(
        "  A sample of {QUERIES} queries a map. Any repair that the first of them sets off is in the mean."
    );
    let speedups = context
        .courses(QUERIES)?
        .iter()
        .map(speedup)
        .collect::<Result<Vec<f64>>>()?;
    context.verdicts.at_least(
        "search with stale tables, times pathfinding's speed",
        geometric_mean(speedups),
        100.,
    );
    Ok(())
}

fn speedup(course: &Course) -> Result<f64> {
    let hole = hole(course)?;
    let mut map = course.map.clone();
    map.fill(hole, false);

    // The hole may be a shortcut, so the baseline supplies the new optimal lengths.
    let astar = AStar::new(&map);
    let scenarios = course
        .timed
        .iter()
        .map(|old| astar.scenario(old.start, old.goal));
    let scenarios = scenarios
        .collect::<Option<Vec<_>>>()
        .context("a scenario has no path")?;
    let baseline = Answers::collect(&astar, &map, &scenarios).times.mean();

    let mut search = CellSearch(tile_grid(&course.map)?);
    warm_up(&search, course);
    cells_in(hole).try_for_each(|cell| search.0.set_wall(cell, false))?;
    let answers = Answers::collect(&search, &map, &scenarios);
    if let Some(fault) = answers.faults().next() {
        bail!("on {}, {fault:#}", course.name);
    }
    let ours = answers.times;
    println!(
        "  {:<16}ours {:>9} (slowest {:>9}), pathfinding {:>9}, {:.0} times",
        course.name,
        duration(ours.mean()),
        duration(ours.max()),
        duration(baseline),
        baseline / ours.mean(),
    );
    Ok(baseline / ours.mean())
}

/// An 8 x 8 patch on the wall that is nearest the middle of the map.
fn hole(course: &Course) -> Result<IRect> {
    let size = course.map.size();
    let beside_wall = |&cell: &IVec2| SIDES.iter().any(|&side| course.map.is_wall(cell + side));
    let middle = course
        .region
        .free_cells()
        .filter(beside_wall)
        .min_by_key(|cell| cell.distance_squared(size / 2));
    let patch =
        IRect::from_center_size(middle.context("the map has no free cell")?, IVec2::splat(8));
    Ok(patch.intersect(IRect::from_corners(IVec2::ZERO, size)))
}
