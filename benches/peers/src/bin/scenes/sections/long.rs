use anyhow::Result;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field, placed},
    stage::{Frames, SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "long",
    about: "the worst frame of scenes that ask for much at once, beside the median of 10,000 plain requests",
    run,
};

type Scene = fn() -> Result<Frames>;

const SCENES: [(&str, Scene); 13] = [
    ("100 walk up to 32 x 32 voxels", || {
        walk_up(voxels(32, None))
    }),
    ("100 walk up to a line of 2,000 segments", || {
        walk_up(spiral(2000, 40.))
    }),
    ("200 requests, with one cheap cell", one_cheap_cell),
    ("200 requests over rolling ground", || rolling_ground(100.)),
    ("the same with one goal", || rolling_ground(0.)),
    ("1,000 starts deep in wall tiles", deep_starts),
    ("64 sets of rules", many_profiles),
    ("40 radii", many_radii),
    ("1,000 chases, and a pebble that moves", chases),
    ("one voxel dug from 100,000", digging),
    ("a line of 10,000 segments turns", || turning(10_000)),
    ("a line of 100,000 segments turns", || turning(100_000)),
    ("100,000 colliders outside are despawned", outside),
];

fn run(context: &mut Context) -> Result<()> {
    let field = Field::standard();
    let mut stage = Stage::settled(&field, 0, AGENT_RADIUS);
    stage.spawn_agents(&field.places(AGENT_RADIUS)?.pairs(10_000));
    let plain = stage.drain()?;
    plain.print("plain");
    for (name, scene) in SCENES {
        let frames = scene()?;
        frames.print(name);
        let ratio = frames.times().max() / plain.times().median();
        context.verdicts.at_most(name, ratio, 2.);
    }
    Ok(())
}

fn open_ground(side: i32) -> Stage {
    let (size, colliders) = (IVec2::splat(side), Vec::new());
    Stage::settled(&Field { size, colliders }, 0, AGENT_RADIUS)
}

fn grid(stage: &mut Stage) -> Mut<'_, NavGrid> {
    stage.0.world_mut().resource_mut()
}

fn obstacle(stage: &mut Stage, collider: Collider, at: Vec2) -> Entity {
    let entity = stage
        .0
        .world_mut()
        .spawn((Obstacle, collider, placed(at)))
        .id();
    stage.run(60);
    entity
}

/// Starts and goals between two coordinates.
fn pairs(count: usize, least: f32, most: f32) -> Vec<(Vec2, Vec2)> {
    let mut rng = Rng::with_seed(1);
    let mut point = || least + vec2(rng.f32(), rng.f32()) * (most - least);
    (0..count).map(|_| (point(), point())).collect()
}

fn voxels(side: i32, hole: Option<IVec2>) -> Collider {
    let keys = (0..side * side).map(|index| ivec2(index % side, index / side));
    Collider::voxels(
        Vec2::ONE,
        &Vec::from_iter(keys.filter(|&key| Some(key) != hole)),
    )
}

fn spiral(segments: u32, radius: f32) -> Collider {
    let shares = (0..=segments).map(|index| index as f32 / segments as f32);
    let corners = shares.map(|share| Vec2::from_angle(share * 12.) * radius * (1. + share) / 2.);
    Collider::polyline(corners.collect(), None)
}

fn walk_up(target: Collider) -> Result<Frames> {
    let mut stage = Stage::settled(&Field::standard(), 0, AGENT_RADIUS);
    let target = obstacle(&mut stage, target, Vec2::splat(400.));
    let request = PathRequest::to_entity(target)
        .within(0.)
        .with_radius(AGENT_RADIUS);
    for (start, _) in pairs(100, 10., 300.) {
        stage.0.world_mut().spawn((request.clone(), placed(start)));
    }
    stage.drain()
}

fn one_cheap_cell() -> Result<Frames> {
    let mut stage = Stage::settled(&Field::scattered(2048), 0, AGENT_RADIUS);
    grid(&mut stage).set_cost(IVec2::ZERO, 0.5)?;
    stage.spawn_agents(&pairs(200, 0., 2048.));
    stage.drain()
}

/// The goals are in a square of this side.
fn rolling_ground(spread: f32) -> Result<Frames> {
    let mut stage = open_ground(1024);
    let cost = |cell: IVec2| 2. + (cell.as_vec2() / 40.).map(f32::sin).element_product();
    grid(&mut stage).set_costs(cost)?;
    stage.spawn_agents(&pairs(200, 10., 20.));
    stage.drain()?;
    let across = pairs(200, 0., 100.)
        .into_iter()
        .map(|(start, goal)| (start, 900. + goal * spread / 100.));
    stage.spawn_agents(&Vec::from_iter(across));
    stage.drain()
}

fn deep_starts() -> Result<Frames> {
    let mut stage = open_ground(2048);
    let mut walls = grid(&mut stage);
    for index in 0..1800 * 1800 {
        walls.set_wall(ivec2(index % 1800, index / 1800) + 100, true)?;
    }
    grid(&mut stage).precompute(AGENT_RADIUS);
    stage.run(60);
    let trips = pairs(1000, 800., 1200.)
        .into_iter()
        .map(|(start, _)| (start, Vec2::splat(10.)));
    stage.spawn_agents(&Vec::from_iter(trips));
    stage.drain()
}

fn many_profiles() -> Result<Frames> {
    let mut stage = open_ground(2048);
    for kind in 1..=6 {
        let ground = CostArea::from(2.).with_kind(Terrain(kind));
        grid(&mut stage).set_cost(ivec2(kind.into(), 0), ground)?;
    }
    stage.run(60);
    for (set, (start, goal)) in pairs(64, 10., 2000.).into_iter().enumerate() {
        let kinds = (0..6).filter(|bit| set >> bit & 1 != 0);
        let rules = kinds.fold(TerrainRules::default(), |rules, bit| {
            rules.forbid(Terrain(1 + bit))
        });
        stage.0.world_mut().spawn((
            PathRequest::to(goal).with_terrain(rules),
            placed(start),
            PathFollower::new(8.),
        ));
    }
    Ok(stage.run(10 * SECOND))
}

fn many_radii() -> Result<Frames> {
    let mut stage = Stage::settled(&Field::scattered(2048), 0, AGENT_RADIUS);
    for (class, (start, goal)) in pairs(40, 10., 2000.).into_iter().enumerate() {
        let request = PathRequest::to(goal).with_radius(0.4 + 0.5 * class as f32);
        stage
            .0
            .world_mut()
            .spawn((request, placed(start), PathFollower::new(8.)));
    }
    Ok(stage.run(10 * SECOND))
}

fn chases() -> Result<Frames> {
    let mut stage = Stage::settled(&Field::scattered(1024), 1, AGENT_RADIUS);
    let target = stage.0.world_mut().spawn(placed(Vec2::splat(500.))).id();
    for (start, _) in pairs(1000, 0., 1024.) {
        let chase = Chase::new(target).with_radius(AGENT_RADIUS);
        stage
            .0
            .world_mut()
            .spawn((chase, placed(start), PathFollower::new(10.)));
    }
    Ok(stage.run(3 * SECOND))
}

fn digging() -> Result<Frames> {
    let mut stage = open_ground(512);
    let rock = obstacle(&mut stage, voxels(317, None), Vec2::splat(50.));
    stage
        .0
        .world_mut()
        .entity_mut(rock)
        .insert(voxels(317, Some(ivec2(100, 100))));
    Ok(stage.run(5))
}

fn turning(segments: u32) -> Result<Frames> {
    let mut stage = open_ground(512);
    let line = obstacle(&mut stage, spiral(segments, 200.), Vec2::splat(256.));
    let frames = (0..30_u8).map(|frame| {
        let turned =
            placed(Vec2::splat(256.)).with_rotation(Quat::from_rotation_z(0.01 * f32::from(frame)));
        stage.0.world_mut().entity_mut(line).insert(turned);
        stage.frame()
    });
    Ok(Frames(frames.collect()))
}

fn outside() -> Result<Frames> {
    let mut stage = open_ground(512);
    let pebble = |(at, _): (Vec2, Vec2)| (Obstacle, Collider::ball(1.), placed(at));
    let pebbles = pairs(100_000, 1000., 5000.).into_iter().map(pebble);
    let pebbles: Vec<Entity> = stage.0.world_mut().spawn_batch(pebbles).collect();
    stage.run(60);
    for pebble in pebbles {
        stage.0.world_mut().despawn(pebble);
    }
    Ok(stage.run(5))
}
