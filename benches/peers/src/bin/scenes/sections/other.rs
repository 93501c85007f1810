use anyhow::Result;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use peers::{
    generate,
    measure::{Samples, duration, timed},
};

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field, placed},
    stage::{Frames, Stage},
};

pub const SECTION: Section = Section {
    name: "other",
    about: "less usual queries, by direct call and through components",
    run,
};

const QUERIES: usize = 200;
const WARM_UP: usize = 20;

/// A kind of query. The first in [`cases`] is the one that the others are compared with.
struct Case {
    name: &'static str,
    field: Field,
    options: PathOptions,
    /// Makes a start and a goal from two places that are in reach of each other.
    ends: fn(Vec2, Vec2) -> (Vec2, Vec2),
}

fn cases() -> Vec<Case> {
    let options = || PathOptions {
        radius: AGENT_RADIUS,
        ..default()
    };
    let case = |name: &'static str| Case {
        name,
        field: Field::standard(),
        options: options(),
        ends: |start, goal| (start, goal),
    };
    let with = |name: &'static str, options: PathOptions| Case {
        options,
        ..case(name)
    };
    vec![
        case("usual"),
        with("radius 0", PathOptions::default()),
        with(
            "not smoothed",
            PathOptions {
                smooth: false,
                ..options()
            },
        ),
        with(
            "four neighbours",
            PathOptions {
                neighbors: Neighbors::Four,
                ..options()
            },
        ),
        with(
            "four, not smoothed",
            PathOptions {
                neighbors: Neighbors::Four,
                smooth: false,
                ..options()
            },
        ),
        with(
            "radius 2",
            PathOptions {
                radius: 2.,
                ..options()
            },
        ),
        Case {
            field: sparse(),
            ..with(
                "radius 12, sparse field",
                PathOptions {
                    radius: 12.,
                    ..options()
                },
            )
        },
        with(
            "within 3",
            PathOptions {
                range: Some(3.),
                ..options()
            },
        ),
        with(
            "within 60",
            PathOptions {
                range: Some(60.),
                ..options()
            },
        ),
        Case {
            field: walled_pen(),
            ends: |start, goal| (start, in_pen(goal, 30.)),
            ..case("goal sealed off")
        },
        Case {
            field: solid_pen(),
            ends: |start, goal| (start, in_pen(goal, 30.)),
            ..case("goal in an obstacle")
        },
        Case {
            ends: |start, goal| (start, goal.with_x(-40.)),
            ..case("goal out of bounds")
        },
        Case {
            ends: |start, goal| (start, start.move_towards(goal, 5.)),
            ..case("5 cells long")
        },
        Case {
            field: Field::scattered(32),
            ..case("32 x 32 grid")
        },
        Case {
            field: Field::from_map(&generate::noise()),
            ..case("10% noise")
        },
    ]
}

/// The standard field with a tenth of its colliders.
fn sparse() -> Field {
    let mut field = Field::standard();
    field.colliders.truncate(100);
    field
}

const PEN_MIDDLE: Vec2 = Vec2::splat(256.);
const PEN_HALF_SIDE: f32 = 40.;

/// The point this far from the middle of the pen, at most, in the direction of `place`.
fn in_pen(place: Vec2, reach: f32) -> Vec2 {
    PEN_MIDDLE.move_towards(place, reach)
}

fn with_pen(pen: Collider) -> Field {
    let mut field = Field::standard();
    field.colliders.push((pen, placed(PEN_MIDDLE)));
    field
}

fn walled_pen() -> Field {
    let corners = [(-1., -1.), (1., -1.), (1., 1.), (-1., 1.), (-1., -1.)];
    with_pen(Collider::polyline(
        corners
            .map(|corner| Vec2::from(corner) * PEN_HALF_SIDE)
            .into(),
        None,
    ))
}

fn solid_pen() -> Field {
    with_pen(Collider::cuboid(PEN_HALF_SIDE, PEN_HALF_SIDE))
}

fn run(_: &mut Context) -> Result<()> {
    println!(
        "  {QUERIES} queries each way, on the field of 1,000 colliders with radius {AGENT_RADIUS} unless stated."
    );
    println!(
        "  Both get the same pairs, on one thread. A component's time is PathfindingStats::solve_time."
    );
    println!(
        "                             direct       p99  x usual  components  x usual  worst frame  complete"
    );
    let mut usual = None;
    for case in cases() {
        let pairs = case
            .field
            .places(case.options.radius)?
            .pairs(WARM_UP + QUERIES);
        let pairs: Vec<(Vec2, Vec2)> = pairs.into_iter().map(|(a, b)| (case.ends)(a, b)).collect();
        let (for_calls, for_components) = (&pairs, &pairs[WARM_UP..]);
        let stage = Stage::settled(&case.field, 0, case.options.radius);

        let grid = stage.grid();
        let mut calls = Vec::new();
        for &(start, goal) in for_calls {
            let options = case.options.clone();
            let (path, seconds) = timed(|| grid.find_path(start, goal, options));
            path?;
            calls.push(seconds);
        }
        let direct = Samples::from_iter(calls.split_off(WARM_UP));

        // A second stage has caches that the direct calls have not warmed. Batches of three are not shared among threads.
        let mut stage = Stage::settled(&case.field, 0, case.options.radius);
        let mut frames = Vec::new();
        for batch in for_components.chunks(3) {
            let agents = batch
                .iter()
                .map(|&(start, goal)| (placed(start), request(goal, &case.options)));
            stage.0.world_mut().spawn_batch(agents);
            frames.extend(stage.drain()?.0);
        }
        let frames = Frames(frames);
        let component = frames.of(|it| it.solve_seconds).sum() / QUERIES as f64;
        let frames = frames.times();
        let complete = stage
            .paths()
            .iter()
            .filter(|path| matches!(path.status(), PathStatus::Complete))
            .count();

        let &mut (usual_direct, usual_component) = usual.get_or_insert((direct.mean(), component));
        println!(
            "  {:<24}{:>9}{:>10}{:>9.2}{:>12}{:>9.2}{:>13}{complete:>10}",
            case.name,
            duration(direct.mean()),
            duration(direct.p99()),
            direct.mean() / usual_direct,
            duration(component),
            component / usual_component,
            duration(frames.max()),
        );
    }
    Ok(())
}

fn request(goal: Vec2, options: &PathOptions) -> PathRequest {
    let mut request = PathRequest::to(goal)
        .with_radius(options.radius)
        .with_neighbors(options.neighbors)
        .with_smoothing(options.smooth);
    request.range = options.range;
    request
}
