use anyhow::Result;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use peers::{
    map::center,
    measure::{duration, timed},
};

use super::{Context, Section};
use crate::{
    field::{Field, placed},
    stage::{SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "precompute",
    about: "the frames in which the plugin builds its speed-up tables",
    run,
};

const FRAMES: usize = 10 * SECOND;

/// A frame counts as held up when the plugin takes more than a quarter of it.
const HELD_UP: f64 = 0.25;

fn run(context: &mut Context) -> Result<()> {
    println!(
        "  One request. The first frame builds the grid, and the worst is of the {FRAMES} after it."
    );
    let mut worst = 0_f64;
    for course in context.courses(1)? {
        let scenario = course.timed[0];
        let ends = (center(scenario.start), center(scenario.goal));
        worst = worst.max(worst_frame(
            &course.name,
            &Field::from_map(&course.map),
            ends,
        )?);
    }
    context.verdicts.at_most(
        "worst frame on the maps, in sixtieths of a second",
        worst * SECOND as f64,
        HELD_UP,
    );
    let worst = worst_frame(
        "4096 x 4096",
        &Field::scattered(4096),
        (Vec2::splat(100.), Vec2::splat(400.)),
    )?;
    context.verdicts.at_most(
        "worst frame on 4096 x 4096, in sixtieths of a second",
        worst * SECOND as f64,
        HELD_UP,
    );
    Ok(())
}

fn worst_frame(name: &str, field: &Field, (start, goal): (Vec2, Vec2)) -> Result<f64> {
    let mut stage = Stage::new(field, 0);
    stage
        .0
        .world_mut()
        .spawn((placed(start), PathRequest::to(goal)));
    let first = stage.frame().seconds;
    let times = stage.run(FRAMES).times();
    let (_, left) = timed(|| stage.0.world_mut().resource_mut::<NavGrid>().precompute(0.));
    let mut fresh = field.grid()?;
    let (_, whole) = timed(|| fresh.precompute(0.));
    let [first, median, worst, left, whole] =
        [first, times.median(), times.max(), left, whole].map(duration);
    println!(
        "  {name:<16}first {first:>9}, median {median:>9}, worst {worst:>9}; {left:>9} left of {whole:>9}"
    );
    Ok(times.max())
}
