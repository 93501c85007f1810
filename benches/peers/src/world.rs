//! The maps and warps of a game, from a folder that has a file of outlines for each map.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Result, anyhow, bail};
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

pub const WARP_COST: f32 = 32.;

/// A point, with the number of its map.
pub type Place = (usize, Vec2);

#[derive(Default)]
pub struct GameWorld {
    /// Each map's size, and its closed outlines.
    pub maps: Vec<(Vec2, Vec<Vec<Vec2>>)>,
    pub warps: Vec<[Place; 2]>,
    /// Places at which there is room to stand.
    pub places: Vec<Place>,
}

fn points(words: &[&str]) -> Result<Vec<Vec2>> {
    let pairs = words.as_chunks().0.iter();
    pairs
        .map(|[x, y]| Ok(vec2(x.parse()?, y.parse()?)))
        .collect()
}

impl GameWorld {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(folder)? {
            let file = entry?.path();
            if let Some(name) = file
                .file_name()
                .and_then(|it| it.to_str()?.strip_suffix(".txt"))
            {
                files.insert(name.to_owned(), fs::read_to_string(&file)?);
            }
        }
        let mut world = Self::default();
        for (number, text) in files.values().enumerate() {
            let (mut size, mut rings) = (Vec2::ZERO, Vec::new());
            for line in text.lines() {
                match Vec::from_iter(line.split_whitespace())[..] {
                    ["size", x, y] => size = points(&[x, y])?[0],
                    ["ring", x, y, ref rest @ ..] => {
                        rings.push(points(&[&[x, y], rest, &[x, y]].concat())?)
                    }
                    ["warp", x, y, name, far_x, far_y] => {
                        let far = files
                            .keys()
                            .position(|it| it == name)
                            .ok_or_else(|| anyhow!("no map is called {name}"))?;
                        let ends = points(&[x, y, far_x, far_y])?;
                        world.warps.push([(number, ends[0]), (far, ends[1])]);
                    }
                    ["pair", _, ref ends @ ..] => world
                        .places
                        .extend(points(ends)?.into_iter().map(|it| (number, it))),
                    _ => bail!("this is no line of a map: {line}"),
                }
            }
            world.maps.push((size, rings));
        }
        Ok(world)
    }

    /// Spawns a grid for each map and a link for each warp, and returns the grids.
    pub fn spawn(&self, world: &mut World, cell_size: f32) -> Vec<Entity> {
        let mut grids = Vec::new();
        for (size, rings) in &self.maps {
            let grid = world
                .spawn(LocalGrid::new(
                    Rect::from_corners(Vec2::ZERO, *size),
                    cell_size,
                ))
                .id();
            for ring in rings {
                world.spawn((Obstacle, NavShape::polyline(ring.clone()), OnGrid(grid)));
            }
            grids.push(grid);
        }
        for [from, to] in &self.warps {
            world.spawn(
                NavLink::one_way((grids[from.0], from.1), (grids[to.0], to.1)).with_cost(WARP_COST),
            );
        }
        grids
    }
}
