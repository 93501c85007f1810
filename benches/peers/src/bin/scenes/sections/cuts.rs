use anyhow::Result;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use peers::measure::{duration, timed};

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field},
    stage::{Frames, SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "cuts",
    about: "finding which of 10,000 paths one obstacle cuts, against testing them all",
    run,
};

fn run(context: &mut Context) -> Result<()> {
    let field = Field::standard();
    let pairs = field.places(AGENT_RADIUS)?.pairs(10_000);
    let stage = |moving: usize| -> Result<Stage> {
        let mut stage = Stage::settled(&field, moving, AGENT_RADIUS);
        stage.spawn_agents(&pairs);
        stage.drain()?;
        stage.run(SECOND);
        Ok(stage)
    };
    let (mut still, mut changing) = (stage(0)?, stage(1)?);
    let [still_frames, changing_frames] = Frames::in_turns([&mut still, &mut changing], 2);
    still_frames.print("nothing moves");
    changing_frames.print("one obstacle moves");
    let outside_solves = |frames: &Frames| {
        frames
            .of(|frame| frame.seconds - frame.solve_seconds)
            .mean()
    };
    let added = (outside_solves(&changing_frames) - outside_solves(&still_frames)).max(0.);

    let paths: Vec<Vec<Vec2>> = changing
        .paths()
        .iter()
        .map(|path| path.points().to_vec())
        .collect();
    let grid: &NavGrid = changing.grid();
    let is_clear = |path: &&Vec<Vec2>| {
        path.windows(2)
            .all(|pair| grid.line_of_sight(pair[0], pair[1], AGENT_RADIUS))
    };
    let (_, in_full) = timed(|| paths.iter().filter(is_clear).count());
    println!(
        "  the obstacle adds {} outside solving; testing every path takes {}",
        duration(added),
        duration(in_full)
    );
    context.verdicts.at_most(
        "finding cut paths, in percent of testing them all",
        100. * added / in_full,
        5.,
    );
    Ok(())
}
