use anyhow::Result;
use bevy_navgrid::prelude::*;

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field, placed},
    stage::{SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "chasers",
    about: "1,000 chases after one target on 1024 x 1024, most of them out of sight",
    run,
};

fn run(_: &mut Context) -> Result<()> {
    let field = Field::scattered(1024);
    let mut places = field.places(AGENT_RADIUS)?;
    for (moving, label) in [(0, "nothing else moves"), (1, "one obstacle moves")] {
        let mut stage = Stage::settled(&field, moving, AGENT_RADIUS);
        let world = stage.0.world_mut();
        let target = world.spawn(placed(places.pick())).id();
        for _ in 0..1000 {
            let chase = Chase::new(target).with_radius(AGENT_RADIUS);
            world.spawn((placed(places.pick()), chase, PathFollower::new(10.)));
        }
        stage.run(SECOND / 2).print("setting off");
        stage.run(3 * SECOND).print(label);
    }
    Ok(())
}
