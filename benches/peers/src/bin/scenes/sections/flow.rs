use anyhow::{Context as _, Result, ensure};
use bevy::prelude::*;
use fastrand::Rng;
use peers::{
    course::Course,
    map::center,
    measure::{duration, geometric_mean, timed},
    solvers::{Weighted, tile_grid},
};

use super::{Context, Section};

pub const SECTION: Section = Section {
    name: "flow",
    about: "a flow field and 1,000 look-ups of a cost and a next cell, against dijkstra_all",
    run,
};

const FIELDS: usize = 5;

fn run(context: &mut Context) -> Result<()> {
    let mut courses = context.courses(FIELDS)?;
    courses.extend(context.terrain_courses(FIELDS)?);
    let speedups = courses.iter().map(speedup).collect::<Result<Vec<_>>>()?;
    (context.verdicts).at_least(
        "flow field, times dijkstra_all's speed",
        geometric_mean(speedups),
        30.,
    );
    Ok(())
}

fn speedup(course: &Course) -> Result<f64> {
    let mut grid = tile_grid(&course.map)?;
    grid.set_costs(|cell| f32::from(course.cost(cell)))?;
    grid.precompute(0.);
    let peer = Weighted::new(&course.map, |cell| grid.cost(cell, 0.));
    let starts = Rng::with_seed(3).choose_multiple(course.region.free_cells(), 1000);
    let (mut ours, mut theirs) = (0., 0.);
    for goal in course.timed.iter().map(|it| it.goal) {
        let (found, seconds) = timed(|| {
            let field = grid.flow_field(&[center(goal)], 0.).ok()?;
            let look_up = |&start: &IVec2| Some((field.cost(start)?, field.next_cell(start)));
            starts.iter().map(look_up).collect::<Option<Vec<_>>>()
        });
        let (optimal, peer_seconds) = timed(|| peer.costs(&starts, goal));
        for ((cost, _), optimal) in found
            .context("a cell was not reached")?
            .into_iter()
            .zip(optimal)
        {
            let is_right = (f64::from(cost) - optimal).abs() <= 1e-5 * optimal;
            ensure!(
                is_right,
                "{}: a way to {goal} costs {cost}, not {optimal}",
                course.name
            );
        }
        (ours, theirs) = (ours + seconds, theirs + peer_seconds);
    }
    let [shown, peer_shown] = [ours, theirs].map(|it| duration(it / course.timed.len() as f64));
    println!(
        "  {:<16}ours {shown:>9}, dijkstra_all {peer_shown:>9}, {:.1} times",
        course.name,
        theirs / ours
    );
    Ok(theirs / ours)
}
