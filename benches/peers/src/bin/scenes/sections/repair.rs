use anyhow::{Result, ensure};
use bevy::prelude::*;
use bevy_rapier2d::prelude::Collider;
use peers::{
    map::{Map, cells_in},
    measure::{Samples, duration, timed},
    solvers::Northstar,
};

use super::{Context, Section};
use crate::field::{Field, STANDARD_SIDE, placed};

pub const SECTION: Section = Section {
    name: "repair",
    about: "moving one 4 x 4 obstacle, against northstar and on a larger grid",
    run,
};

const MOVES: usize = 400;
const NORTHSTAR_MOVES: usize = 40;

fn run(context: &mut Context) -> Result<()> {
    let field = Field::standard();
    let (small, large) = (ours(&field)?, ours(&Field::scattered(4 * STANDARD_SIDE))?);
    let map = field.map(0.)?;
    let [by_16, by_32] = Northstar::CHUNK_SIZES.map(|size| northstar(&map, size).mean());
    for (label, times) in [("512 x 512", &small), ("2048 x 2048", &large)] {
        let [mean, median, worst] = [times.mean(), times.median(), times.max()].map(duration);
        println!("  ours on {label}, {MOVES} moves: mean {mean}, median {median}, worst {worst}");
    }
    let [shown_16, shown_32] = [by_16, by_32].map(duration);
    println!(
        "  northstar, the first {NORTHSTAR_MOVES} moves: {shown_16} with chunks of 16, {shown_32} with 32"
    );
    context.verdicts.at_least(
        "repair, times northstar's speed",
        by_16.min(by_32) / small.mean(),
        50.,
    );
    context.verdicts.at_most(
        "repair time on 16 times the cells",
        large.mean() / small.mean(),
        1.,
    );
    Ok(())
}

/// The cells that the obstacle covers after this many moves. It goes one cell at a time.
fn footprint(moves: usize) -> IRect {
    IRect::from_center_size(IVec2::new(50 + moves as i32, 250), IVec2::splat(4))
}

/// Each time includes reading a cell that the move blocked and asking if two others connect, so that
/// neither repair nor the joining of regions can be put off.
fn ours(field: &Field) -> Result<Samples> {
    let pose = |moves: usize| placed(footprint(moves).as_rect().center());
    let mut grid = field.grid()?;
    let id = grid.add_obstacle(&Collider::cuboid(2., 2.), pose(0))?;
    grid.precompute(0.);
    let (here, there) = field.places(0.)?.pairs(1)[0];
    (1..=MOVES)
        .map(|moves| {
            let front = footprint(moves).max - 1;
            let (walkable, seconds) = timed(|| {
                grid.move_obstacle(id, pose(moves)).map(|_| {
                    grid.is_walkable(front, 0.)
                        || !grid.is_connected(here, there, 0.).unwrap_or(false)
                })
            });
            ensure!(
                !walkable?,
                "cell {front} is still walkable under the obstacle, or a way has been cut"
            );
            Ok(seconds)
        })
        .collect()
}

fn northstar(map: &Map, chunk_size: u32) -> Samples {
    let mut northstar = Northstar::new(map, chunk_size);
    let covered = |moves: usize| cells_in(footprint(moves)).map(|cell| (cell, true));
    northstar.edit(covered(0));
    (1..=NORTHSTAR_MOVES)
        .map(|moves| {
            let restored = cells_in(footprint(moves - 1)).map(|cell| (cell, map.is_wall(cell)));
            timed(|| northstar.edit(restored.chain(covered(moves)))).1
        })
        .collect()
}
