use anyhow::Result;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use peers::{measure::geometric_mean, solvers::tile_grid};

use super::{Context, Section, costs::against_astar};

pub const SECTION: Section = Section {
    name: "terrain",
    about: "search on maps with swamp and water, against A* on the same costs",
    run,
};

const QUERIES: usize = 100;

/// Whether the costs are the agent's own, whether there are tables for them, and the target.
const CASES: [(&str, bool, bool, Option<f64>); 3] = [
    ("the map's costs", false, true, Some(150.)),
    ("an agent's own costs", true, true, Some(150.)),
    (
        "the map's costs, with no tables for them",
        false,
        false,
        None,
    ),
];

fn run(context: &mut Context) -> Result<()> {
    let courses = context.terrain_courses(QUERIES)?;
    for (name, are_own, has_tables, target) in CASES.into_iter().filter(|_| !courses.is_empty()) {
        println!("  {name}:");
        let mut speedups = Vec::new();
        for course in &courses {
            let (mut grid, mut options) = (tile_grid(&course.map)?, PathOptions::default());
            // Each kind of terrain has the number of its cost.
            grid.set_costs(|cell: IVec2| {
                let cost = course.cost(cell);
                CostArea::new(if are_own { 1. } else { cost.into() }).with_kind(Terrain(cost))
            })?;
            if are_own {
                options.terrain = TerrainRules::default()
                    .cost(Terrain(3), 3.)
                    .cost(Terrain(6), 6.);
            }
            speedups.push(against_astar(course, &mut grid, &options, has_tables, 1)?);
        }
        let (name, speedup) = (
            format!("{name}, times A*'s speed"),
            geometric_mean(speedups),
        );
        match target {
            Some(target) => context.verdicts.at_least(&name, speedup, target),
            None => println!("  {name}: {speedup:.0}"),
        }
    }
    Ok(())
}
