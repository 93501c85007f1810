use anyhow::Result;

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field},
    stage::{Frames, SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "idle",
    about: "a frame with 1,000 settled requests, against none",
    run,
};

fn run(context: &mut Context) -> Result<()> {
    println!("  Both apps hold 1,000 resting obstacles, and run neither physics nor rendering.");
    let field = Field::standard();
    let [mut empty, mut settled] = [(); 2].map(|()| Stage::settled(&field, 0, AGENT_RADIUS));
    settled.spawn_agents(&field.places(AGENT_RADIUS)?.pairs(1000));
    settled.drain()?;
    settled.run(2 * SECOND);
    let [without, with] = Frames::in_turns([&mut empty, &mut settled], 40);
    without.print("no requests");
    with.print("1,000 requests");
    let added = with.times().mean() / without.times().mean() - 1.;
    context.verdicts.at_most(
        "share that 1,000 settled requests add to a frame",
        added,
        0.5,
    );
    Ok(())
}
