//! Fields with terrain, and a table of what each feature takes on a small one and a large one.

use anyhow::Result;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;
use peers::{
    map::cells_in,
    measure::{Samples, duration, timed},
};

use crate::field::{AGENT_RADIUS, Field, Places, placed};

/// The kind of every scattered area.
pub const MUD: Terrain = Terrain(1);

const SIDES: [i32; 2] = [128, 1024];
const LARGEST_AREA: i32 = 16;

pub type Area = (Collider, Transform, CostArea);

/// Adds round areas, 8 to 32 cells across and of each cost in turn, until they cover a tenth of the grid.
pub fn scatter_areas(grid: &mut NavGrid, costs: &[f32]) -> Result<Vec<Area>> {
    let (mut rng, size) = (Rng::with_seed(21), grid.size().as_ivec2());
    let (mut areas, mut covered) = (Vec::new(), 0);
    while covered < size.element_product() as usize / 10 {
        let middle = IVec2::new(rng.i32(0..size.x), rng.i32(0..size.y));
        let around = IRect::from_center_half_size(middle, IVec2::splat(LARGEST_AREA + 2));
        let count = |grid: &NavGrid| {
            let costs = cells_in(around).filter_map(|cell| grid.cost(cell, 0.));
            costs.filter(|&cost| cost != 1.).count()
        };
        let collider = Collider::ball(rng.i32(4..=LARGEST_AREA) as f32);
        let area = CostArea::new(costs[areas.len() % costs.len()]).with_kind(MUD);
        let (pose, before) = (placed(middle.as_vec2()), count(grid));
        grid.add_cost_area(&collider, pose, area)?;
        covered += count(grid) - before;
        areas.push((collider, pose, area));
    }
    Ok(areas)
}

/// Scattered colliders with a tenth of the ground in mud, precomputed for the usual radius.
pub struct Site {
    pub field: Field,
    pub areas: Vec<Area>,
    pub grid: NavGrid,
    places: Places,
}

impl Site {
    pub fn new(side: i32) -> Result<Self> {
        let field = Field::scattered(side);
        let mut grid = field.grid()?;
        let areas = scatter_areas(&mut grid, &[2., 3., 5.])?;
        grid.precompute(AGENT_RADIUS);
        Ok(Self {
            places: field.places(AGENT_RADIUS)?,
            field,
            areas,
            grid,
        })
    }

    /// Starts and goals, the same on every call.
    pub fn pairs(&self, count: usize) -> Vec<(Vec2, Vec2)> {
        self.places.clone().pairs(count)
    }

    /// Places to stand, the same on every call.
    pub fn points(&self, count: usize) -> Vec<Vec2> {
        let pairs = self.pairs(count).into_iter();
        pairs.map(|(start, _)| start).collect()
    }
}

/// A name, and a function that gives the seconds that one use takes.
pub type Feature = (&'static str, fn(&mut Site) -> Result<f64>);

/// Prints each feature's time on a small site and a large one.
pub fn compare(features: &[Feature]) -> Result<()> {
    let (mut small, mut large) = (Site::new(SIDES[0])?, Site::new(SIDES[1])?);
    let row = |name: &str, [small, large]: [String; 2]| {
        println!("  {name:<48}{small:>12}{large:>14}");
    };
    let sizes = SIDES.map(|side| format!("{side} x {side}"));
    row("Mean times among colliders, with a tenth in mud", sizes);
    for (name, time) in features {
        row(name, [time(&mut small)?, time(&mut large)?].map(duration));
    }
    Ok(())
}

/// The mean seconds that `work` takes on each input.
pub fn mean_time<I, O>(
    inputs: impl IntoIterator<Item = I>,
    mut work: impl FnMut(I) -> Result<O>,
) -> Result<f64> {
    let times = inputs.into_iter().map(|input| {
        let (outcome, seconds) = timed(|| work(input));
        outcome.map(|_| seconds)
    });
    Ok(times.collect::<Result<Samples>>()?.mean())
}
