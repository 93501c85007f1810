use anyhow::Result;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field, Places},
    stage::{Frames, SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "budget",
    about: "10,000 requests at once: the frame budget, starvation and the timer",
    run,
};

const REQUESTS: usize = 10_000;

fn run(context: &mut Context) -> Result<()> {
    let field = Field::standard();
    let mut places = field.places(AGENT_RADIUS)?;
    let mut stage = Stage::settled(&field, 0, AGENT_RADIUS);
    let agents = stage.spawn_agents(&places.pairs(REQUESTS));
    let burst = stage.drain()?;
    burst.print("the burst");
    let worst = burst.times().max() * SECOND as f64;
    context.verdicts.at_most(
        "worst frame of the burst, in sixtieths of a second",
        worst,
        1.,
    );

    stage.run(2 * SECOND);
    let searches = stage.run(2 * SECOND).of(|frame| frame.searches).sum();
    context.verdicts.at_most(
        "searches in two seconds in which nothing changes",
        searches,
        0.,
    );

    let ticks = nudged(&mut stage, &agents);
    ticks.print("every start nudged each frame");
    let solves = ticks.of(|frame| frame.solves);
    context.verdicts.at_most(
        "timer solves in the busiest frame, times the mean",
        solves.max() / solves.mean(),
        2.,
    );

    let wait = wait_under_load(&mut stage, &agents, &mut places);
    println!(
        "  with every other request changed each frame, a new one is answered in frame {wait}"
    );
    context.verdicts.at_most(
        "that wait, in bursts",
        wait as f64 / burst.0.len() as f64,
        2.,
    );
    Ok(())
}

/// Slides every agent along inside its cell, a change that waits for the timer.
fn nudged(stage: &mut Stage, agents: &[Entity]) -> Frames {
    let mut frames: Vec<_> = (0..3 * SECOND)
        .map(|_| {
            for &agent in agents {
                if let Some(mut transform) = stage.0.world_mut().get_mut::<Transform>(agent) {
                    transform.translation.x += 0.002;
                }
            }
            stage.frame()
        })
        .collect();
    Frames(frames.split_off(SECOND))
}

/// How many frames a newcomer waits while the others ask for more than the budget allows. Gives up after ten seconds.
fn wait_under_load(stage: &mut Stage, agents: &[Entity], places: &mut Places) -> usize {
    let newcomer = places.pairs(1);
    let mut overload = |stage: &mut Stage| {
        for &agent in agents {
            stage
                .0
                .world_mut()
                .entity_mut(agent)
                .insert(PathRequest::to(places.pick()).with_radius(AGENT_RADIUS));
        }
        stage.frame();
    };
    overload(stage);
    let newcomer = stage.spawn_agents(&newcomer)[0];
    let answered = |_: &usize| {
        overload(stage);
        let path = stage.0.world().get::<NavPath>(newcomer);
        path.is_some_and(|path| !matches!(path.status(), PathStatus::Pending))
    };
    (1..10 * SECOND).find(answered).unwrap_or(10 * SECOND)
}
