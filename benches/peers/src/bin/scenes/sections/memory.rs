use anyhow::{Result, bail};
use peers::{
    course::Course,
    map::Map,
    measure::duration,
    solvers::{CellSearch, SmoothPath, collider_grid, tile_grid},
    trial::Trial,
};

use super::{Context, Section};
use crate::field::Field;

pub const SECTION: Section = Section {
    name: "memory",
    about: "heap for one radius with everything precomputed, and a 4096 x 4096 grid",
    run,
};

fn run(context: &mut Context) -> Result<()> {
    let (mut tiles, mut colliders) = (0_f64, 0_f64);
    for course in context.courses(200)? {
        let [from_tiles, from_colliders] = bytes_a_cell(&course)?;
        (tiles, colliders) = (tiles.max(from_tiles), colliders.max(from_colliders));
    }
    context
        .verdicts
        .at_most("bytes a cell on the worst map, from tiles", tiles, 16.);
    context.verdicts.at_most(
        "bytes a cell on the worst map, from colliders (shapes included)",
        colliders,
        16.,
    );
    bytes_a_cell(&large_course()?)?;
    Ok(())
}

/// Prints and returns the figures for walls as tiles and as colliders. Fails unless every path is sound.
fn bytes_a_cell(course: &Course) -> Result<[f64; 2]> {
    let describe = |walls: &str, trial: Trial| {
        if let Some(fault) = trial.answers.faults().next() {
            bail!("on {}, {fault:#}", course.name);
        }
        let bytes = trial.bytes as f64 / course.map.cell_count() as f64;
        println!(
            "  {:<16}{walls:<10}{bytes:>6.2} B/cell, scratch {:>7} kB a thread, built in {:>9}, query {:>9}",
            course.name,
            trial.scratch_bytes / 1000,
            duration(trial.build_seconds),
            duration(trial.answers.times.mean()),
        );
        Ok(bytes)
    };
    Ok([
        describe(
            "tiles",
            Trial::run(course, || tile_grid(&course.map).map(CellSearch))?,
        )?,
        describe(
            "colliders",
            Trial::run(course, || collider_grid(&course.map).map(SmoothPath))?,
        )?,
    ])
}

/// The standard field's cells, each made 8 x 8, with 40 long queries whose lengths come from `pathfinding`.
fn large_course() -> Result<Course> {
    const SCALE: i32 = 8;
    let small = Field::standard().map(0.)?.largest_region();
    let map = Map::new(small.size() * SCALE, |cell| small.is_wall(cell / SCALE));
    Course::random("4096 x 4096", map.clone(), map, 40)
}
