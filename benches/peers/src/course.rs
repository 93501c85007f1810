//! A map together with the queries to run on it.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use bevy::math::IVec2;
use movingai::{Coords2D, Map2D, parser};

use crate::{check::Scenario, generate, map::Map, solvers::AStar};

/// The Moving AI maps that the speed targets are stated for.
pub const TARGET_MAPS: [&str; 9] = [
    "den520d",
    "brc202d",
    "AR0011SR",
    "Aftershock",
    "TheFrozenSea",
    "Berlin_0_512",
    "Paris_0_1024",
    "32room_000",
    "maze512-8-0",
];

/// How many untimed queries come before the timed ones, when a map has enough.
const WARM_UP: usize = 40;

#[derive(Clone)]
pub struct Course {
    pub name: String,
    pub map: Map,
    /// The largest connected region of the map, which holds every scenario.
    pub region: Map,
    /// Shares no pair of ends with `timed`.
    pub warm_up: Vec<Scenario>,
    /// Evenly spaced over the map's scenarios, and shuffled.
    pub timed: Vec<Scenario>,
    /// What each cell costs, row by row. Empty if all cost 1.
    costs: Vec<u8>,
}

impl Course {
    /// A course of `queries` seeded random scenarios in `region`, the map's largest.
    pub fn random(name: &str, map: Map, region: Map, queries: usize) -> Result<Self> {
        let free: Vec<IVec2> = region.free_cells().collect();
        let astar = AStar::new(&map);
        let mut rng = fastrand::Rng::with_seed(1);
        let scenarios = (0..queries + WARM_UP.min(queries))
            .map(|_| astar.scenario(*rng.choice(&free)?, *rng.choice(&free)?))
            .collect::<Option<_>>()
            .with_context(|| format!("{name} has no free cell"))?;
        Self::new(name, map, region, scenarios, queries)
    }

    /// Reads a Moving AI `.map` file whose swamp costs 3 and whose water costs 6, and picks random scenarios.
    pub fn with_terrain(name: &str, file: &Path, queries: usize) -> Result<Self> {
        let (size, tile) = read_tiles(file)?;
        let map = Map::new(size, |cell| !".GSW".contains(tile(cell)));
        let cost = |cell: IVec2| match tile(cell) {
            'S' => 3,
            'W' => 6,
            _ => 1,
        };
        let (costs, region) = (map.cells().map(cost).collect(), map.largest_region());
        Ok(Self {
            costs,
            ..Self::random(name, map, region, queries)?
        })
    }

    /// The same with only the first few scenarios.
    pub fn sample(&self, count: usize) -> Self {
        let mut sample = self.clone();
        sample.timed.truncate(count);
        sample.warm_up.truncate(count / 5);
        sample
    }

    pub fn cost(&self, cell: IVec2) -> u8 {
        self.costs
            .get((cell.y * self.map.size().x + cell.x) as usize)
            .map_or(1, |&cost| cost)
    }

    /// Reads a Moving AI `.map` file and the `.map.scen` file beside it.
    fn read(name: &str, file: &Path, queries: usize) -> Result<Self> {
        let (size, tile) = read_tiles(file)?;
        let map = Map::new(size, |cell| !".GS".contains(tile(cell)));
        let file = file.with_extension("map.scen");
        let scenarios = parser::parse_scen_file(&file)
            .with_context(|| format!("cannot read {}", file.display()))?
            .into_iter()
            .map(|record| Scenario {
                start: cell(record.start_pos),
                goal: cell(record.goal_pos),
                optimal: record.optimal_length,
            })
            .collect();
        let region = map.largest_region();
        Self::new(name, map, region, scenarios, queries)
    }

    fn new(
        name: &str,
        map: Map,
        region: Map,
        mut scenarios: Vec<Scenario>,
        queries: usize,
    ) -> Result<Self> {
        let mut seen = HashSet::new();
        scenarios.retain(|&Scenario { start, goal, .. }| {
            start != goal
                && !region.is_wall(start)
                && !region.is_wall(goal)
                && !seen.contains(&(goal, start))
                && seen.insert((start, goal))
        });
        ensure!(
            !scenarios.is_empty(),
            "{name} has no scenario in its largest region"
        );
        let warm_ups = WARM_UP.min(scenarios.len() / 2);
        let warm_up = take_evenly(&mut scenarios, warm_ups);
        let mut timed = take_evenly(&mut scenarios, queries);
        fastrand::Rng::with_seed(2).shuffle(&mut timed);
        Ok(Self {
            name: name.to_owned(),
            map,
            region,
            warm_up,
            timed,
            costs: Vec::new(),
        })
    }
}

fn cell((x, y): Coords2D) -> IVec2 {
    IVec2::new(x as i32, y as i32)
}

/// The size of a Moving AI map, and the letter of each cell.
fn read_tiles(file: &Path) -> Result<(IVec2, impl Fn(IVec2) -> char + use<>)> {
    let tiles =
        parser::parse_map_file(file).with_context(|| format!("cannot read {}", file.display()))?;
    let size = cell((tiles.width(), tiles.height()));
    Ok((size, move |cell: IVec2| {
        tiles[(cell.x as usize, cell.y as usize)]
    }))
}

/// The name and the path of each `.map` file in a directory, in order.
pub fn map_files(dir: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir).with_context(|| format!("cannot list {}", dir.display()))? {
        let entry = entry?;
        if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".map") {
            files.push((name.to_owned(), entry.path()));
        }
    }
    ensure!(!files.is_empty(), "{} holds no .map file", dir.display());
    files.sort();
    Ok(files)
}

/// Removes and returns up to `count` evenly spaced scenarios.
fn take_evenly(scenarios: &mut Vec<Scenario>, count: usize) -> Vec<Scenario> {
    let total = scenarios.len();
    let count = count.min(total);
    (0..count)
        .rev()
        .map(|i| scenarios.remove((2 * i + 1) * total / (2 * count)))
        .collect()
}

/// Which maps to run on.
pub struct Source {
    /// A directory of Moving AI maps. Without one, maps are generated.
    pub dir: Option<PathBuf>,
    /// Keeps only these maps, unless it is empty.
    pub names: Vec<String>,
}

impl Source {
    /// Loads the maps, in order of name, with up to `queries` timed scenarios each.
    pub fn courses(&self, queries: usize) -> Result<Vec<Course>> {
        let Some(dir) = &self.dir else {
            return self
                .select(
                    generate::MAPS
                        .map(|(name, make)| (name.to_owned(), make))
                        .into(),
                )?
                .into_iter()
                .map(|(name, make)| {
                    let map = make();
                    let region = map.largest_region();
                    Course::random(&name, map, region, queries)
                })
                .collect();
        };
        self.select(map_files(dir)?)?
            .into_iter()
            .map(|(name, file)| Course::read(&name, &file, queries))
            .collect()
    }

    fn select<T>(&self, mut maps: Vec<(String, T)>) -> Result<Vec<(String, T)>> {
        let known: Vec<&str> = maps.iter().map(|(name, _)| name.as_str()).collect();
        if let Some(name) = self
            .names
            .iter()
            .find(|name| !known.contains(&name.as_str()))
        {
            bail!("no map is called {name}; the maps are {}", known.join(", "));
        }
        maps.retain(|(name, _)| self.names.is_empty() || self.names.contains(name));
        Ok(maps)
    }
}

/// The courses that summary figures cover: the nine target maps when all are there, or else every course.
pub struct Scope {
    targets_only: bool,
}

impl Scope {
    pub fn of(courses: &[Course]) -> Self {
        let present = |name: &&str| courses.iter().any(|course| course.name == *name);
        Self {
            targets_only: TARGET_MAPS.iter().all(present),
        }
    }

    pub fn covers(&self, course: &Course) -> bool {
        !self.targets_only || TARGET_MAPS.contains(&course.name.as_str())
    }

    pub fn description(&self) -> &'static str {
        if self.targets_only {
            "the nine target maps"
        } else {
            "all the maps in this run"
        }
    }
}
