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
    let ChangingMap { size, rounds } = ChangingMap::read(file)?;
    let mut grid = NavGrid::new(Rect::from_corners(Vec2::ZERO, size.as_vec2()), 1.)?;
    let mut astar = AStar::new(&Map::new(size, |_| false));
    let (mut editing, mut searching, mut theirs) = (0., 0., 0.);
    for round in &rounds {
        let (edited, seconds) = timed(|| {
            (round.edits.iter()).try_for_each(|&(cell, is_wall)| grid.set_wall(cell, is_wall))
        });
        edited?;
        editing += seconds;
        for query in &round.queries {
            let (path, seconds) = timed(|| grid.find_cell_path(query.start, query.goal, 0.));
            let cost = path.map_or(-1., |path| f64::from(path.cost()));
            ensure!(
                (cost / query.optimal - 1.).abs() < 1e-5,
                "{query:?} costs {cost}"
            );
            searching += seconds;
        }

        theirs += timed(|| {
            round
                .edits
                .iter()
                .for_each(|&(cell, is_wall)| astar.set_wall(cell, is_wall))
        })
        .1;
        let sample = round.queries.iter().step_by(ASTAR_SHARE);
        let share = round.queries.len() as f64 / sample.len().max(1) as f64;
        theirs += share
            * sample
                .map(|it| timed(|| astar.solve(it.start, it.goal)).1)
                .sum::<f64>();
    }
    let [edits, searches, peer] = [editing, searching, theirs].map(duration);
    println!(
        "  ours: edits {edits}, and queries with the repairs that they set off {searches}; pathfinding {peer}"
    );
    (context.verdicts).at_least(
        "changing map, times pathfinding's speed",
        theirs / (editing + searching),
        300.,
    );
    Ok(())
}
