//! The scenes that both libraries walk.

use bevy::prelude::*;
use fastrand::Rng;

pub const RADIUS: f32 = 4.;
pub const SPEED: f32 = 60.;
/// The distance between the places that agents start and end at.
const SPACING: f32 = 4. * RADIUS;

pub struct Scene {
    pub name: &'static str,
    pub bounds: Rect,
    pub walls: Vec<Rect>,
    /// Each agent's start and goal.
    pub trips: Vec<(Vec2, Vec2)>,
    /// How long the agents are given.
    pub seconds: u32,
}

impl Scene {
    /// Streets between square blocks, with about 20 agents a block at any size. Each agent crosses
    /// two to four blocks, in a direction of its own.
    pub fn city(agents: usize) -> Self {
        const PITCH: f32 = 120.;
        let side = (agents as f32 / 20.).sqrt().round().max(5.);
        let bounds = Rect::new(0., 0., side * PITCH, side * PITCH);
        let block = |center: Vec2| Rect::from_center_size(center, Vec2::splat(40.));
        let walls: Vec<Rect> = lattice(bounds, PITCH).into_iter().map(block).collect();
        let mut rng = Rng::with_seed(1);
        let mut starts = lattice(bounds, SPACING);
        starts.retain(|&at| {
            !walls
                .iter()
                .any(|wall| wall.inflate(2. * RADIUS).contains(at))
        });
        let mut goals = starts.clone();
        rng.shuffle(&mut starts);
        rng.shuffle(&mut goals);
        let trip = |start: Vec2| {
            let suits = |goal: &Vec2| (2. ..4.).contains(&(goal.distance(start) / PITCH));
            let goal = goals.remove(goals.iter().position(suits)?);
            Some((start + vec2(rng.f32(), rng.f32()), goal))
        };
        let trips = starts.into_iter().filter_map(trip).take(agents).collect();
        Self {
            name: "city",
            bounds,
            walls,
            trips,
            seconds: 15,
        }
    }

    /// Two blocks of 100 agents that swap sides through a doorway three agents wide.
    pub fn doorway() -> Self {
        let mut rng = Rng::with_seed(1);
        let mut both = |x: f32| {
            let blocks = [x, -x].map(|x| {
                let area = Rect::from_center_size(vec2(x, 0.), Vec2::splat(10. * SPACING));
                let mut points = lattice(area, SPACING);
                rng.shuffle(&mut points);
                points
            });
            blocks.concat()
        };
        let (starts, goals) = (both(-110.), both(160.));
        Self {
            name: "doorway",
            bounds: Rect::new(-260., -260., 260., 260.),
            walls: [-1., 1.]
                .map(|side| Rect::new(-5., side * 3. * RADIUS, 5., side * 260.))
                .into(),
            trips: starts.into_iter().zip(goals).collect(),
            seconds: 60,
        }
    }
}

/// The centres of the squares that tile an area.
fn lattice(area: Rect, pitch: f32) -> Vec<Vec2> {
    let count = (area.size() / pitch).as_uvec2();
    let squares = (0..count.y).flat_map(|y| (0..count.x).map(move |x| uvec2(x, y)));
    squares
        .map(|square| area.min + (square.as_vec2() + 0.5) * pitch)
        .collect()
}
