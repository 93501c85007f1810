//! The parts of the benchmarks that judge paths, which have tests of their own, and the changing map that they read.
//! They are built here so that testing them does not build the peers.

#![allow(dead_code, reason = "the benchmarks use the rest")]

#[path = "../benches/peers/src/changing.rs"]
mod changing;
#[path = "../benches/peers/src/check.rs"]
mod check;
#[path = "../benches/peers/src/map.rs"]
mod map;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use changing::ChangingMap;
use check::Promise;
use map::{Map, center};

#[test]
#[ignore = "needs DYNAMIC_MAP, the .scen file of a changing map"]
fn a_changing_map_has_all_of_its_listed_costs() -> anyhow::Result<()> {
    let ChangingMap { size, rounds } = ChangingMap::read(std::env::var("DYNAMIC_MAP")?.as_ref())?;
    let mut grid = NavGrid::new(Rect::from_corners(Vec2::ZERO, size.as_vec2()), 1.)?;
    let (mut map, mut found) = (Map::new(size, |_| false), 0);
    for (number, round) in rounds.iter().enumerate() {
        for &(cell, is_wall) in &round.edits {
            grid.set_wall(cell, is_wall)?;
            map.set_wall(cell, is_wall);
        }
        if number % 4 == 1 {
            grid.precompute(0.);
        }
        for &query in &round.queries {
            match grid.find_cell_path(query.start, query.goal, 0.) {
                Ok(path) => check::path(
                    &map,
                    query,
                    &Vec::from_iter(path.cells().map(center)),
                    Promise::OptimalOnGrid,
                )?,
                Err(error) => assert!(query.optimal < 0., "{query:?}: {error}"),
            }
            found += usize::from(query.optimal >= 0.);
        }
    }
    assert!(found > 0);
    Ok(())
}
