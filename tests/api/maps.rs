//! The search against the optimal lengths that the Moving AI benchmarks list.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use movingai::Map2D;
use movingai::parser::{parse_map_file, parse_scen_file};

#[test]
#[ignore = "needs MOVINGAI_MAPS, a folder of .map and .map.scen files"]
fn matches_the_listed_optimal_lengths() {
    let folder = std::env::var_os("MOVINGAI_MAPS").expect("MOVINGAI_MAPS is not set");
    let files = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let maps: Vec<PathBuf> = files
        .filter(|f| f.extension() == Some("map".as_ref()))
        .collect();
    assert!(!maps.is_empty());
    for file in maps {
        let map = parse_map_file(&file).unwrap();
        let scenarios = parse_scen_file(&file.with_extension("map.scen")).unwrap();
        let size = UVec2::new(map.width() as u32, map.height() as u32);
        let is_wall = |cell: IVec2| !".GS".contains(map[(cell.x as usize, cell.y as usize)]);
        let mut grid = NavGrid::from_tiles(Vec2::ZERO, size, 1., is_wall).unwrap();
        // Every fifth scenario: half of them before the tables are built, and half after.
        for first in [0, 5] {
            for scenario in scenarios.iter().skip(first).step_by(10) {
                let [start, goal] = [scenario.start_pos, scenario.goal_pos]
                    .map(|(x, y)| IVec2::new(x as i32, y as i32));
                let context = format!("{}: {start} to {goal}", file.display());
                let length = grid
                    .find_cell_path(start, goal, 0.)
                    .expect(&context)
                    .length();
                let listed = scenario.optimal_length as f32;
                assert!(
                    (length - listed).abs() <= 1e-5 * listed,
                    "{context}: {length}, not {listed}"
                );

                let [from, to] = [start, goal].map(|cell| grid.cell_to_world(cell).unwrap());
                let smoothed = grid.find_path(from, to, 0.).unwrap();
                assert_eq!(smoothed.status(), PathStatus::Complete, "{context}");
                assert!(smoothed.length() <= length + 1e-3, "{context}");
            }
            grid.precompute(0.);
        }
    }
}
