use anyhow::{Result, ensure};
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;
use peers::{
    check,
    course::Course,
    map::SIDES,
    measure::{duration, geometric_mean, timed},
    solvers::{AStar, Solver, tile_grid},
};

use super::{Context, Section};
use crate::{
    field::Field,
    stage::{Frames, SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "digging",
    about: "search in an app in which one wall tile is dug and another built six times a second",
    run,
};

const FRAMES: usize = 10 * SECOND;
const SCENARIOS: usize = 1500;
/// A* is slow, so it is given this many of the queries.
const ASTAR_QUERIES: usize = 200;

fn run(context: &mut Context) -> Result<()> {
    println!(
        "  The dug tiles border on free ground. Queries come straight after any edits, and frames are not in their time."
    );
    let courses = context.courses(SCENARIOS)?;
    // A frame empties the processor's caches, which one query alone pays for in full.
    for each_frame in [1, 10] {
        let speedups = courses.iter().map(|course| speedup(course, each_frame));
        let what = format!("with {each_frame} a frame, search times pathfinding's speed");
        (context.verdicts).at_least(
            &what,
            geometric_mean(speedups.collect::<Result<Vec<_>>>()?),
            500.,
        );
    }
    Ok(())
}

fn speedup(course: &Course, each_frame: usize) -> Result<f64> {
    let (map, rng) = (&course.map, &mut Rng::with_seed(4));
    let mut stage = Stage::new(
        &Field {
            size: map.size(),
            colliders: Vec::new(),
        },
        0,
    );
    stage.0.insert_resource(tile_grid(map)?);
    stage.run(SECOND);
    let is_face = |&cell: &IVec2| {
        map.is_wall(cell)
            && SIDES
                .iter()
                .any(|&side| !course.region.is_wall(cell + side))
    };
    let faces = Vec::from_iter(map.cells().filter(is_face));
    let free = Vec::from_iter(course.region.free_cells());
    let mut edits = Vec::new();
    let (mut ours, mut theirs, mut frames) = (Vec::new(), Vec::new(), Vec::new());
    let mut queries = course.timed.iter().cycle();
    for frame in 0..FRAMES {
        let mut grid = stage.0.world_mut().resource_mut::<NavGrid>();
        if frame % (SECOND / 6) == 0 {
            for (cells, is_wall) in [(&faces, false), (&free, true)] {
                let cell = cells[rng.usize(..cells.len())];
                grid.set_wall(cell, is_wall)?;
                edits.push((cell, is_wall));
            }
        }
        for query in queries.by_ref().take(each_frame) {
            // A* would search the whole region for a goal that has been walled off, which is no fair match.
            let (path, seconds) = timed(|| grid.find_cell_path(query.start, query.goal, 0.));
            if let Ok(path) = path {
                ours.push(seconds);
                if ours.len() % (FRAMES * each_frame / ASTAR_QUERIES) == 0 {
                    theirs.push((edits.len(), *query, f64::from(path.cost())));
                }
            }
        }
        frames.push(stage.frame());
    }
    // The peer runs afterwards, so that it does not empty our caches.
    let (mut astar, mut peer) = (AStar::new(map), 0.);
    for (edited, query, cost) in &theirs {
        edits[..*edited]
            .iter()
            .for_each(|&(cell, is_wall)| astar.set_wall(cell, is_wall));
        let (path, seconds) = timed(|| astar.solve(query.start, query.goal));
        let optimal = path.map_or(-1., |path| check::length(&astar.points(query.start, &path)));
        ensure!(
            (cost / optimal - 1.).abs() < 1e-5,
            "{query:?} costs {cost}, not {optimal}"
        );
        peer += seconds / theirs.len() as f64;
    }
    let (mean, frames) = (
        ours.iter().sum::<f64>() / ours.len() as f64,
        Frames(frames).times(),
    );
    let [shown, peer_shown, frame, worst] = [mean, peer, frames.mean(), frames.max()].map(duration);
    println!(
        "  {:<16}ours {shown:>9}, pathfinding {peer_shown:>9}, {:>5.0} times; frame {frame:>9}, worst {worst:>9}",
        course.name,
        peer / mean
    );
    Ok(peer / mean)
}
