use std::{
    env,
    hash::{DefaultHasher, Hash, Hasher},
    process::{Command, Stdio},
};

use anyhow::{Context as _, Result, ensure};
use bevy::{
    tasks::{ComputeTaskPool, TaskPoolBuilder},
    transform::StaticTransformOptimizations,
};
use peers::measure::{Samples, duration};

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field},
    stage::{Stage, bare_app},
};

pub const SECTION: Section = Section {
    name: "threads",
    about: "a burst of requests on two threads, against one",
    run,
};

/// Task pools are set up once for a process, so each pool size runs in a child that is given this option.
pub const CHILD_OPTION: &str = "--compute-workers";

/// Workers in the compute pool. With none, the main thread does everything. One is Bevy's default on two cores.
const WORKERS: [&str; 3] = ["0", "1", "2"];
const REQUESTS: usize = 4000;
const ROUNDS: usize = 3;

fn run(context: &mut Context) -> Result<()> {
    println!(
        "  Whole frames until {REQUESTS} requests are answered, median of {ROUNDS} processes each."
    );
    let mut times = WORKERS.map(|_| Vec::new());
    let mut outcomes = Vec::new();
    for _ in 0..ROUNDS {
        for (workers, times) in WORKERS.into_iter().zip(&mut times) {
            let output = Command::new(env::current_exe()?)
                .args([CHILD_OPTION, workers])
                .stderr(Stdio::inherit())
                .output()?;
            ensure!(
                output.status.success(),
                "the run with {workers} workers ended with {}",
                output.status
            );
            let line = String::from_utf8(output.stdout)?;
            let (seconds, outcome) = line
                .split_once(' ')
                .context("the child printed no result")?;
            times.push(seconds.parse()?);
            outcomes.push(outcome.trim().to_owned());
        }
    }
    outcomes.dedup();
    ensure!(outcomes.len() == 1, "the runs disagree: {outcomes:?}");
    let times = times.map(|times| Samples::from_iter(times).median());
    let [alone, one, two] = times.map(duration);
    println!("  main thread alone {alone}, with one worker {one}, with two {two}");
    println!("  every run gave {}", outcomes[0]);
    let [alone, one, two] = times;
    context.verdicts.at_least(
        "main thread and one worker, times the speed of one thread",
        alone / one,
        1.7,
    );
    context.verdicts.at_least(
        "a pool of two workers, times the speed of one thread",
        alone / two,
        1.7,
    );
    Ok(())
}

/// Prints the seconds that the burst took, then what came of it.
pub fn child(workers: usize) -> Result<()> {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(workers).build());
    let field = Field::standard();
    let mut places = field.places(AGENT_RADIUS)?;
    let mut app = bare_app(&field, 0);
    // With this on, Bevy's transform propagation spawns tasks without end on a pool that has no threads of its own.
    app.insert_resource(StaticTransformOptimizations::Disabled);
    let mut stage = Stage::from_app(app, &field).settle(AGENT_RADIUS);
    stage.spawn_agents(&places.pairs(REQUESTS / 20));
    stage.drain()?;
    stage.spawn_agents(&places.pairs(REQUESTS));
    let frames = stage.drain()?;

    let mut hasher = DefaultHasher::new();
    for point in stage.paths().iter().flat_map(|path| path.points()) {
        point.to_array().map(f32::to_bits).hash(&mut hasher);
    }
    println!(
        "{} paths {:016x} in {} frames",
        frames.times().sum(),
        hasher.finish(),
        frames.0.len()
    );
    Ok(())
}
