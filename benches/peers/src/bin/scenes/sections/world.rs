use anyhow::Result;
use bevy::{ecs::system::SystemState, prelude::*};
use bevy_navgrid::prelude::*;
use fastrand::Rng;
use peers::{
    measure::{Samples, duration, timed},
    world::GameWorld,
};

use super::{Context, Section};
use crate::{
    field::{Field, placed},
    stage::{SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "world",
    about: "routes across the maps and warps of a whole game",
    run,
};

const CELL_SIZE: f32 = 8.;
const RADIUS: f32 = 6.;
const ROUTES: usize = 300;

type Route = [(Entity, Vec2); 2];

fn run(context: &mut Context) -> Result<()> {
    let Some(folder) = &context.world else {
        println!("  Left out: it needs --world.");
        return Ok(());
    };
    let (world, mut stage) = (
        GameWorld::read(folder)?,
        Stage::new(&Field::scattered(16), 0),
    );
    let (grids, mut rng) = (
        world.spawn(stage.0.world_mut(), CELL_SIZE),
        Rng::with_seed(3),
    );
    let cells: f32 = world
        .maps
        .iter()
        .map(|it| (it.0 / CELL_SIZE).element_product())
        .sum();
    println!(
        "  {} maps of {:.0} million cells, and {} warps",
        grids.len(),
        cells / 1e6,
        world.warps.len()
    );
    stage.run(1).print("loading");
    let mut routes = || {
        let mut place = || world.places[rng.usize(..world.places.len())];
        Vec::from_iter(
            (0..ROUTES).map(|_| [place(), place()].map(|(map, point)| (grids[map], point))),
        )
    };
    for when in ["at first", "once the tables are built"] {
        println!("  {when}:");
        let agent = |[from, to]: Route| {
            (
                placed(from.1),
                OnGrid(from.0),
                PathRequest::to(to.1).on_grid(to.0).with_radius(RADIUS),
            )
        };
        stage
            .0
            .world_mut()
            .spawn_batch(routes().into_iter().map(agent));
        stage.drain()?.print("300 requests");
        ask_directly(&mut stage, &routes())?;
        stage.run(60 * SECOND).print("the next minute");
    }
    Ok(())
}

fn ask_directly(stage: &mut Stage, routes: &[Route]) -> Result<()> {
    let mut state = SystemState::<NavGrids>::new(stage.0.world_mut());
    let grids = state.get(stage.0.world())?;
    let (mut times, mut warps) = (Vec::new(), Vec::new());
    for &[from, to] in routes {
        let (path, seconds) = timed(|| grids.find_path(from, to, RADIUS));
        if let Some(path) = Some(path?).filter(|it| it.status() == PathStatus::Complete) {
            times.push(seconds);
            warps.push(path.links().len() as f64);
        }
    }
    let (count, times) = (times.len(), Samples::from_iter(times));
    let shown = [times.mean(), times.median(), times.max()].map(duration);
    println!(
        "  find_path, {count} complete routes of {:.1} warps: mean {}, median {}, worst {}",
        Samples::from_iter(warps).mean(),
        shown[0],
        shown[1],
        shown[2]
    );
    Ok(())
}
