use anyhow::Result;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use peers::measure::duration;

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field, Places},
    motion::{SPEED, Walker, send_on, walk},
    plain::RapierField,
    stage::{Frames, SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "crowd",
    about: "10,000 walking agents and 50 moving obstacles among 1,000",
    run,
};

const AGENTS: usize = 10_000;
const MOVING_OBSTACLES: usize = 50;
const PLAIN_FRAMES: usize = 8;

fn run(context: &mut Context) -> Result<()> {
    println!(
        "  Whole frames, with PathFollower, on Bevy's default task pools. Goals are anywhere on 512 x 512 cells."
    );
    let field = Field::standard();
    let mut places = field.places(AGENT_RADIUS)?;
    let pairs = places.pairs(AGENTS);
    let [mut tenth, mut whole] =
        [&pairs[..AGENTS / 10], &pairs].map(|pairs| crowd(&field, &places, pairs, true));
    let mut bare = crowd(&field, &places, &pairs, false);
    let [few, many, bare] = Frames::in_turns([&mut tenth, &mut whole, &mut bare], 5);
    few.print("1,000 agents");
    many.print("10,000 agents");
    bare.print("10,000 that walk as those of the plain version do");
    let complete = whole
        .paths()
        .iter()
        .filter(|path| matches!(path.status(), PathStatus::Complete))
        .count();
    println!("    {complete} paths are complete in the last frame");

    let plain = RapierField::new(&field, MOVING_OBSTACLES)
        .run_crowd(&pairs, PLAIN_FRAMES)?
        .mean();
    println!(
        "  plain version, on one thread: mean {} over a sample of {PLAIN_FRAMES} frames",
        duration(plain)
    );

    let times = many.times();
    let verdicts = &mut context.verdicts;
    verdicts.at_most(
        "p99 frame, times the median",
        times.p99() / times.median(),
        2.,
    );
    verdicts.at_least(
        "the plain version's frame, times ours",
        plain / times.mean(),
        25.,
    );
    verdicts.at_least(
        "the same, when both walk in the same way",
        plain / bare.times().mean(),
        25.,
    );
    verdicts.at_most(
        "frame with ten times the agents",
        times.mean() / few.times().mean(),
        11.,
    );
    // A budget can make frames cheap by falling behind, which would void the three figures above.
    let wait = many.of(|frame| frame.queued).sum() / many.of(|frame| frame.solves).sum();
    verdicts.at_most("mean frames that a solve waits in the queue", wait, 1.);
    Ok(())
}

/// A crowd that has been walking for four seconds.
fn crowd(field: &Field, places: &Places, pairs: &[(Vec2, Vec2)], has_followers: bool) -> Stage {
    let mut stage = Stage::settled(field, MOVING_OBSTACLES, AGENT_RADIUS);
    stage
        .0
        .insert_resource(places.clone())
        .add_observer(send_on)
        .add_systems(Update, walk);
    let agents = stage.spawn_agents(pairs);
    for agent in agents {
        let mut agent = stage.0.world_mut().entity_mut(agent);
        match has_followers {
            true => agent.insert(PathFollower::new(SPEED)),
            false => agent.insert(Walker::default()),
        };
    }
    stage.run(4 * SECOND);
    stage
}
