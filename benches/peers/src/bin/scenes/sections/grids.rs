use anyhow::Result;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field, placed},
    motion::{SPEED, send_on},
    stage::{Frames, SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "grids",
    about: "followers on a local grid, 100 grids that nobody uses, and 100 ships under sail",
    run,
};

const GRIDS: usize = 100;
const CREW: usize = 10;

#[derive(Component)]
struct Hull;

/// Each hull has the colliders of a small field. Only some have a grid, so that the rest pay Bevy the same.
fn fleet(has_grids: bool, is_sailing: bool) -> Result<Stage> {
    let (deck, mut stage) = (
        Field::scattered(64),
        Stage::settled(&Field::standard(), 0, AGENT_RADIUS),
    );
    let mut places = deck.places(AGENT_RADIUS)?;
    let world = stage.0.world_mut();
    for _ in 0..GRIDS {
        let hull = world.spawn((Hull, Transform::default())).id();
        deck.colliders.iter().for_each(|parts| {
            let mut wall = world.spawn((parts.clone(), ChildOf(hull)));
            if has_grids {
                wall.insert(Obstacle);
            }
        });
        for (start, goal) in places.pairs(CREW * usize::from(is_sailing)) {
            let mut hand = world.spawn((placed(start), ChildOf(hull)));
            if has_grids {
                hand.insert(PathRequest::to(goal).with_radius(AGENT_RADIUS));
            }
        }
        if has_grids {
            world
                .entity_mut(hull)
                .insert(LocalGrid::new(deck.bounds(), 1.));
        }
    }
    if is_sailing {
        stage
            .0
            .add_systems(Update, |mut hulls: Query<&mut Transform, With<Hull>>| {
                for mut hull in &mut hulls {
                    hull.translation.x += 1.;
                    hull.rotate_z(0.01);
                }
            });
    }
    stage.run(3 * SECOND);
    Ok(stage)
}

/// 5,000 followers on the standard field, which is the resource's or else a local grid that they are put on.
fn walkers(put: Option<fn(&mut EntityWorldMut, Entity)>) -> Result<Stage> {
    let field = Field::standard();
    let (mut stage, mut places) = (Stage::new(&field, 0), field.places(AGENT_RADIUS)?);
    let agents = stage.spawn_agents(&places.pairs(5000));
    let world = stage
        .0
        .insert_resource(places)
        .add_observer(send_on)
        .world_mut();
    let floor = put
        .zip(put.map(|_| field.grid()).transpose()?)
        .map(|(put, grid)| (put, world.spawn(LocalGrid::from(grid)).id()));
    for agent in agents {
        let mut agent = world.entity_mut(agent);
        floor.inspect(|&(put, floor)| put(&mut agent, floor));
        agent.insert(PathFollower::new(SPEED));
    }
    stage.run(5 * SECOND);
    Ok(stage)
}

fn run(context: &mut Context) -> Result<()> {
    let mut tagged = walkers(Some(|agent, floor| _ = agent.insert(OnGrid(floor))))?;
    let mut aboard = walkers(Some(|agent, floor| _ = agent.insert(ChildOf(floor))))?;
    let [main, others @ ..] = Frames::in_turns([&mut walkers(None)?, &mut tagged, &mut aboard], 5);
    main.print("5,000 followers on the resource");
    for (frames, what) in others.iter().zip(["with OnGrid", "as a grid's children"]) {
        context.verdicts.at_most(
            &format!("their frame {what}, times that"),
            frames.times().mean() / main.times().mean(),
            1.5,
        );
    }
    for (is_sailing, what, most) in [
        (false, "an unused grid", 1.),
        (true, "a sailing ship with ten requests", 5.),
    ] {
        let (mut bare, mut gridded) = (fleet(false, is_sailing)?, fleet(true, is_sailing)?);
        let [without, with] = Frames::in_turns([&mut bare, &mut gridded], 10);
        without.print("the same entities with no grids");
        with.print(what);
        let each = (with.times().median() - without.times().median()) / GRIDS as f64;
        context.verdicts.at_most(
            &format!("microseconds that {what} adds to a frame"),
            each * 1e6,
            most,
        );
        context
            .verdicts
            .at_most("solves meanwhile", with.of(|it| it.solves).sum(), 0.);
    }
    Ok(())
}
