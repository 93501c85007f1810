use anyhow::Result;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use peers::{
    check::Scenario,
    course::Course,
    map::center,
    measure::{Samples, duration, geometric_mean, timed},
};

use super::{Context, Section};
use crate::{
    field::{Field, placed},
    stage::{SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "moving",
    about: "queries among 50 obstacles that always move, against the same at rest",
    run,
};

const OBSTACLES: usize = 50;
const QUERIES_A_FRAME: usize = 10;

/// Answers a scenario, and says whether the goal was reached.
type Ask = fn(&NavGrid, &Scenario) -> bool;

const ASKS: [(&str, Ask); 2] = [
    ("search", |grid, scenario| {
        grid.find_cell_path(scenario.start, scenario.goal, 0.)
            .is_ok()
    }),
    ("path", |grid, scenario| {
        let path = grid.find_path(center(scenario.start), center(scenario.goal), 0.);
        path.is_ok_and(|path| matches!(path.status(), PathStatus::Complete))
    }),
];

fn run(context: &mut Context) -> Result<()> {
    println!(
        "  {QUERIES_A_FRAME} direct queries after each frame. Only those that reach their goal both ways count (in brackets)."
    );
    let mut kept = [Vec::new(), Vec::new()];
    for course in context.courses(400)? {
        let field = with_balls(&course);
        let mut stages = [0, OBSTACLES].map(|moving| Stage::settled(&field, moving, 0.));
        for stage in &mut stages {
            stage.run(SECOND);
        }
        print!("  {:<16}", course.name);
        let shares = course.timed.chunks(course.timed.len().div_ceil(ASKS.len()));
        for (((name, ask), scenarios), kept) in ASKS.into_iter().zip(shares).zip(&mut kept) {
            let [resting, moving] = stages.each_mut().map(|stage| {
                ask_between_frames(stage, ask, &course.warm_up);
                ask_between_frames(stage, ask, scenarios)
            });
            let reached = resting
                .into_iter()
                .zip(moving)
                .filter_map(|(resting, moving)| resting.zip(moving));
            let (resting, moving): (Vec<f64>, Vec<f64>) = reached.unzip();
            let count = resting.len();
            let [resting, moving] = [resting, moving].map(|times| Samples::from_iter(times).mean());
            print!(
                "  {name} {:>9} -> {:>9} ({count:>3})",
                duration(resting),
                duration(moving)
            );
            kept.push(resting / moving);
        }
        println!();
    }
    for ((name, _), kept) in ASKS.into_iter().zip(kept) {
        context.verdicts.at_least(
            &format!("share of its settled speed that {name} keeps"),
            geometric_mean(kept),
            0.5,
        );
    }
    Ok(())
}

/// The map's walls, after balls four cells across on its free ground.
fn with_balls(course: &Course) -> Field {
    let mut field = Field::from_map(&course.map);
    let cells = fastrand::Rng::with_seed(13).choose_multiple(course.region.free_cells(), OBSTACLES);
    field.colliders.splice(
        ..0,
        cells
            .into_iter()
            .map(|cell| (Collider::ball(2.), placed(center(cell)))),
    );
    field
}

/// The seconds that each query took, or `None` where an obstacle kept it from its goal.
fn ask_between_frames(stage: &mut Stage, ask: Ask, scenarios: &[Scenario]) -> Vec<Option<f64>> {
    let mut times = Vec::new();
    for batch in scenarios.chunks(QUERIES_A_FRAME) {
        stage.frame();
        let grid = stage.grid();
        for scenario in batch {
            let (reached, seconds) = timed(|| ask(grid, scenario));
            times.push(reached.then_some(seconds));
        }
    }
    times
}
