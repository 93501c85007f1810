use anyhow::Result;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field, Places, placed},
    motion::{SPEED, send_on},
    stage::{Frames, SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "chasers",
    about: "10,000 agents after one walking player, against as many that walk paths they have",
    run,
};

const AGENTS: usize = 10_000;

fn run(context: &mut Context) -> Result<()> {
    let field = Field::standard();
    let places = field.places(AGENT_RADIUS)?;
    let mut walkers = horde(&field, &places, |places, _| {
        PathRequest::to(places.pick()).with_radius(AGENT_RADIUS)
    });
    let mut requests = horde(&field, &places, |_, player| {
        PathRequest::to_entity(player).with_radius(AGENT_RADIUS)
    });
    let mut chases = horde(&field, &places, |_, player| {
        Chase::new(player).with_radius(AGENT_RADIUS)
    });
    let [walking, others @ ..] = Frames::in_turns([&mut walkers, &mut requests, &mut chases], 4);
    walking.print("walking");
    for (frames, name) in others.iter().zip(["PathRequest::to_entity", "Chase"]) {
        frames.print(name);
        let ratio = frames.times().mean() / walking.times().mean();
        (context.verdicts).at_most(
            &format!("frame with {name}, times that of the walkers"),
            ratio,
            1.5,
        );
    }
    Ok(())
}

/// Agents that have been walking for three seconds, and a player who goes from place to place.
fn horde<B: Bundle>(field: &Field, places: &Places, order: fn(&mut Places, Entity) -> B) -> Stage {
    let (mut stage, mut places) = (Stage::settled(field, 0, AGENT_RADIUS), places.clone());
    let request = PathRequest::to(places.pick()).with_radius(AGENT_RADIUS);
    let world = stage.0.world_mut();
    let player = world
        .spawn((placed(places.pick()), request, PathFollower::new(SPEED)))
        .observe(send_on)
        .id();
    for _ in 0..AGENTS {
        world.spawn((
            placed(places.pick()),
            order(&mut places, player),
            PathFollower::new(0.75 * SPEED),
        ));
    }
    world.insert_resource(places);
    stage.run(3 * SECOND);
    stage
}
