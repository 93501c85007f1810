//! Bresenham lines, and the pursuer that walks them.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::stage::{Body, Stage, each_way};
use crate::support::app::{TestApp, at, watch};

const TILE: f32 = 10.;

#[track_caller]
fn assert_straight(from: IVec2, to: IVec2, count: usize) {
    let (origin, offset) = (from.as_i64vec2(), to.as_i64vec2() - from.as_i64vec2());
    let length = offset.abs().max_element();
    for (index, cell) in bresenham(from, to).take(count).enumerate() {
        let error = (cell.as_i64vec2() - origin) * length - offset * index as i64;
        assert!(
            2 * error.abs().max_element() <= length,
            "{from} to {to}: {cell}"
        );
    }
}

#[test]
fn a_line_is_right_in_every_octant() {
    let from = ivec2(3, -2);
    for to in (-12..=12).flat_map(|x| (-12..=12).map(move |y| from + ivec2(x, y))) {
        let cells: Vec<IVec2> = bresenham(from, to).collect();
        assert_eq!(cells.len() as u32, from.chebyshev_distance(to) + 1);
        assert_eq!((cells[0], cells[cells.len() - 1]), (from, to));
        assert_straight(from, to, usize::MAX);
    }
}

#[test]
fn a_line_may_be_of_any_length() {
    assert_straight(IVec2::MIN, ivec2(i32::MAX, 7), 1000);
    assert_straight(IVec2::MAX, ivec2(-7, i32::MIN), 1000);
    assert_eq!(bresenham(IVec2::MAX - 2, IVec2::MAX).count(), 3);
    assert_eq!(
        bresenham(IVec2::ZERO, ivec2(-7, 1_000_000)).count(),
        1_000_001
    );
}

fn center(cell: IVec2) -> Vec2 {
    (cell.as_vec2() + 0.5) * TILE
}

/// Lays 20 x 20 tiles, and returns a pursuer that takes a tenth of a second over a cell, and its target.
fn hunt(
    stage: &mut Stage,
    body: Body,
    from: IVec2,
    to: IVec2,
    is_wall: impl FnMut(IVec2) -> bool,
) -> (Entity, Entity) {
    let grid = NavGrid::from_tiles(Vec2::ZERO, UVec2::splat(20), TILE, is_wall).unwrap();
    stage.app.insert_resource(grid);
    let target = stage.app.spawn(at(center(to)));
    (
        stage.agent(
            body,
            center(from),
            4.,
            PathFollower::new(100.),
            Chase::new(target),
        ),
        target,
    )
}

/// The cells whose centres a trail at 60 frames a second or more goes through.
fn cells(trail: &[Vec2]) -> Vec<IVec2> {
    let cell = |&point: &Vec2| {
        Some((point / TILE).as_ivec2()).filter(|&cell| center(cell).distance(point) < 2.)
    };
    let mut cells: Vec<IVec2> = trail.iter().filter_map(cell).collect();
    cells.dedup();
    cells
}

#[track_caller]
fn assert_legal(grid: &NavGrid, cells: &[IVec2]) {
    for &[a, b] in cells.array_windows() {
        assert_eq!(a.chebyshev_distance(b), 1, "{a} to {b}");
        assert!(
            ![b, b.with_x(a.x), b.with_y(a.y)]
                .iter()
                .any(|&cell| grid.is_wall(cell)),
            "{a} to {b}"
        );
    }
}

#[test]
fn a_pursuer_in_the_open_walks_the_line() {
    each_way(|mut stage, body| {
        let (from, to) = (ivec2(9, 1), ivec2(5, 12));
        let (pursuer, _) = hunt(&mut stage, body, from, to, |_| false);
        let trail = stage.finish(pursuer, 1.5);
        assert!(stage.get::<Chase>(pursuer).is_in_sight());
        stage.assert_at(pursuer, center(to));
        assert!(stage.rate < 60. || cells(&trail).into_iter().eq(bresenham(from, to)));
    });
}

#[test]
fn it_finishes_its_step_and_takes_a_new_line_when_the_target_moves() {
    let mut stage = Stage::new(60.);
    let (pursuer, target) = hunt(&mut stage, Body::Plain, ivec2(1, 1), ivec2(18, 1), |_| {
        false
    });
    let mut trail = stage.run(pursuer, 0.35);
    stage.insert(target, at(center(ivec2(2, 15))));
    trail.extend(stage.finish(pursuer, 2.));
    let expected = bresenham(ivec2(1, 1), ivec2(4, 1)).chain(bresenham(ivec2(5, 1), ivec2(2, 15)));
    assert_eq!(cells(&trail), expected.collect::<Vec<_>>());
}

#[test]
fn it_searches_round_a_wall_and_then_takes_up_the_line() {
    let mut stage = Stage::new(60.);
    let (pursuer, _) = hunt(&mut stage, Body::Plain, ivec2(1, 1), ivec2(18, 3), |cell| {
        cell.x == 6 && cell.y < 9
    });
    let mut trail = stage.run(pursuer, 0.2);
    assert!(!stage.get::<Chase>(pursuer).is_in_sight());
    trail.extend(stage.finish(pursuer, 3.));
    assert!(stage.get::<Chase>(pursuer).is_in_sight());
    assert_legal(stage.app.grid(), &cells(&trail));
}

#[test]
fn it_never_squeezes_between_diagonal_walls() {
    let mut stage = Stage::new(60.);
    let (pursuer, _) = hunt(
        &mut stage,
        Body::Plain,
        ivec2(5, 5),
        ivec2(14, 14),
        |cell| cell.x + cell.y == 19,
    );
    assert!(
        stage
            .run(pursuer, 2.)
            .iter()
            .all(|point| point.element_sum() < 200.)
    );
    assert_eq!(stage.log().arrivals.len(), 1);
    assert_eq!(
        stage.log().arrivals[0].partial,
        Some(PartialReason::SealedOff)
    );

    let mut grid = stage.app.world_mut().resource_mut::<NavGrid>();
    grid.set_wall(ivec2(12, 7), false).unwrap();
    stage.finish(pursuer, 2.);
    assert_eq!(stage.position(pursuer), center(ivec2(14, 14)));
}

#[test]
fn a_wall_built_across_the_line_is_gone_round() {
    let mut stage = Stage::new(60.);
    let (pursuer, _) = hunt(&mut stage, Body::Plain, ivec2(1, 9), ivec2(18, 9), |_| {
        false
    });
    stage.run(pursuer, 0.3);
    stage.cuboid(vec2(100., 100.), 1., 40.);
    let trail = stage.finish(pursuer, 3.);
    stage.assert_clear(&trail, 4.);
}

#[test]
fn it_leaves_a_wall_and_stops_when_its_target_is_gone() {
    let mut stage = Stage::new(60.);
    let (pursuer, target) = hunt(&mut stage, Body::Plain, ivec2(1, 9), ivec2(18, 9), |cell| {
        cell == ivec2(1, 9)
    });
    stage.run(pursuer, 1.);
    let position = stage.position(pursuer);
    assert!(position.x > 70., "{position}");
    stage.app.world_mut().despawn(target);
    stage.run(pursuer, 0.2);
    assert_eq!(stage.position(pursuer), position);
    assert_eq!(
        stage.app.path(pursuer).status(),
        PathStatus::Failed(PathError::TargetMissing(target))
    );
    stage.app.world_mut().entity_mut(pursuer).remove::<Chase>();
    assert!(stage.app.world().get::<NavPath>(pursuer).is_none());
}

#[test]
fn it_takes_only_legal_steps_after_a_wandering_target() {
    for seed in 0..20 {
        let (mut stage, mut rng) = (Stage::new(60.), Rng::with_seed(seed));
        let start = ivec2(10, 10);
        let (pursuer, target) = hunt(&mut stage, Body::Plain, start, start, |cell| {
            cell != start && rng.f32() < 0.25
        });
        let (mut trail, mut goal) = (Vec::new(), start);
        for _ in 0..20 {
            goal = ivec2(rng.i32(-1..21), rng.i32(-1..21));
            stage.insert(target, at(center(goal)));
            trail.extend(stage.run(pursuer, rng.f32() * 0.3));
        }
        trail.extend(stage.run(pursuer, 6.));
        assert_legal(stage.app.grid(), &cells(&trail));
        let is_reachable = stage.app.grid().find_cell_path(start, goal, 4.).is_ok();
        assert_eq!(
            stage.position(pursuer) == center(goal),
            is_reachable,
            "seed {seed}"
        );
        assert_eq!(stage.status(pursuer), FollowerStatus::Arrived);
    }
}

#[test]
fn it_heeds_its_own_terrain_rules() {
    const WATER: Terrain = Terrain(1);
    for (rules, crosses) in [
        (default(), false),
        (TerrainRules::default().cost(WATER, 2.), true),
    ] {
        let mut stage = Stage::new(60.);
        let (pursuer, _) = hunt(&mut stage, Body::Plain, ivec2(1, 9), ivec2(18, 9), |_| {
            false
        });
        let river = |cell: IVec2| {
            if cell.x == 9 {
                CostArea::restricted(WATER)
            } else {
                1_f32.into()
            }
        };
        stage.app.grid_mut().set_costs(river).unwrap();
        stage.edit::<Chase>(pursuer).terrain = rules;
        stage.finish(pursuer, 2.);
        stage.assert_at(pursuer, center(ivec2(if crosses { 18 } else { 8 }, 9)));
    }
}

#[test]
fn chases_wait_their_turn_and_announce_their_statuses() {
    let mut stage = Stage::new(60.);
    let (_, target) = hunt(&mut stage, Body::Plain, ivec2(1, 1), ivec2(18, 1), |it| {
        it.x == 9 && it.y < 15
    });
    let (mut app, start) = (stage.app, at(center(ivec2(1, 1))));
    let events = watch::<PathStatusChanged>(&mut app);
    app.settings_mut().steps_per_frame = 1;
    for _ in 1..100 {
        app.spawn((start, Chase::new(target)));
    }
    let (first, _) = app.run_frames(1);
    assert!(
        first < 50 && app.stats().queued == 100 - first,
        "{:?}",
        app.stats()
    );
    assert_eq!(first + app.run_frames(20).0, 100);
    assert_eq!(
        events().iter().map(|it| it.status).collect::<Vec<_>>(),
        [PathStatus::Complete; 100]
    );
}

#[test]
fn a_change_that_is_not_on_its_way_costs_it_no_search() {
    let mut stage = Stage::new(60.);
    let (pursuer, _) = hunt(&mut stage, Body::Plain, ivec2(1, 1), ivec2(18, 1), |it| {
        it.x == 9 && it.y < 8
    });
    let pebble = stage.cuboid(center(ivec2(3, 18)), 2., 2.);
    stage.app.update();
    for _ in 0..20 {
        stage.edit::<Transform>(pebble).translation.x += 1.;
        assert_eq!(stage.app.run_frames(1), (0, 0));
    }
    stage.insert(pebble, at(stage.app.path(pursuer).points()[12]));
    assert_eq!(stage.app.run_frames(1), (1, 1));
}

#[test]
fn a_request_overrides_it_until_the_request_is_removed() {
    let mut stage = Stage::new(60.);
    let (pursuer, _) = hunt(&mut stage, Body::Plain, ivec2(1, 1), ivec2(9, 1), |_| false);
    stage.insert(pursuer, PathRequest::to(vec2(20., 60.)));
    stage.finish(pursuer, 1.);
    stage.assert_at(pursuer, vec2(20., 60.));
    stage.app.edit(pursuer).remove::<PathRequest>();
    stage.finish(pursuer, 1.5);
    stage.assert_at(pursuer, center(ivec2(9, 1)));
}
