use anyhow::{Result, ensure};
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use peers::{
    changing::ChangingMap,
    map::Map,
    measure::{duration, timed},
    solvers::{AStar, Solver},
};

use super::{Context, Section};

pub const SECTION: Section = Section {
    name: "dynamic",
    about: "the competition's changing map, with no app and the edits counted, against pathfinding",
    run,
};

/// A* is slow, so it is given one query in this many, and its time is scaled up.
const ASTAR_SHARE: usize = 10;

fn run(context: &mut Context) -> Result<()> {
    let Some(file) = &context.dynamic else {
        println!("  Left out: it needs --dynamic.");
        return Ok(());
    };
    let map = ChangingMap::read(file)?;
    let theirs = pathfinding(&map);
    println!("  pathfinding: {}", duration(theirs));
    let precomputed = theirs / ours(&map, true)?;
    println!(
        "  With precompute after each round of edits it is {precomputed:.0} times pathfinding's speed."
    );
    context.verdicts.at_least(
        "changing map, times pathfinding's speed",
        theirs / ours(&map, false)?,
        300.,
    );
    Ok(())
}

fn ours(map: &ChangingMap, precomputes: bool) -> Result<f64> {
    let mut grid = NavGrid::new(Rect::from_corners(Vec2::ZERO, map.size.as_vec2()), 1.)?;
    let (mut editing, mut building, mut searching) = (0., Vec::new(), 0.);
    for round in &map.rounds {
        let (edited, seconds) = timed(|| {
            (round.edits.iter()).try_for_each(|&(cell, is_wall)| grid.set_wall(cell, is_wall))
        });
        edited?;
        editing += seconds;
        building.push(timed(|| precomputes.then(|| grid.precompute(0.))).1);
        for query in &round.queries {
            let (path, seconds) = timed(|| grid.find_cell_path(query.start, query.goal, 0.));
            let cost = path.map_or(-1., |path| f64::from(path.cost()));
            ensure!(
                (cost / query.optimal - 1.).abs() < 1e-5,
                "{query:?} costs {cost}"
            );
            searching += seconds;
        }
    }
    let tables: f64 = building.iter().sum();
    let [edits, first, all, searches] = [editing, building[0], tables, searching].map(duration);
    println!("  ours: edits {edits}, tables {all} (the first {first}), queries {searches}");
    Ok(editing + tables + searching)
}

fn pathfinding(map: &ChangingMap) -> f64 {
    let (mut astar, mut seconds) = (AStar::new(&Map::new(map.size, |_| false)), 0.);
    for round in &map.rounds {
        seconds += timed(|| {
            (round.edits.iter()).for_each(|&(cell, is_wall)| astar.set_wall(cell, is_wall))
        })
        .1;
        let sample = round.queries.iter().step_by(ASTAR_SHARE);
        let share = round.queries.len() as f64 / sample.len().max(1) as f64;
        seconds += share
            * sample
                .map(|it| timed(|| astar.solve(it.start, it.goal)).1)
                .sum::<f64>();
    }
    seconds
}
