//! Paths among random colliders are clear, found and short, as judged by parry.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;

use crate::support::app::{TestApp, at};
use crate::support::backend::{Backend, for_each_backend};
use crate::support::judge::{Wall, assert_clear, clearance};
use crate::support::random::{self, between, point_in};

for_each_backend!(
    paths_are_clear_of_every_collider,
    a_passage_three_cells_wider_than_the_agent_is_found,
    a_corridor_of_one_tile_passes_an_agent_95_percent_as_wide,
    smoothed_paths_are_taut_and_never_longer,
);

/// Bounds that are off centre and no whole number of cells, and a cell size.
fn layout(rng: &mut Rng) -> (Rect, f32) {
    let center = point_in(rng, Rect::new(-300., -300., 300., 300.));
    let size = Vec2::new(between(rng, 300., 600.), between(rng, 300., 600.));
    (Rect::from_center_size(center, size), between(rng, 3., 12.))
}

fn radius(rng: &mut Rng) -> f32 {
    [0., between(rng, 0., 4.), between(rng, 0., 20.)][rng.usize(..3)]
}

fn grid_of<B: Backend>(bounds: Rect, cell: f32, walls: &[Wall]) -> NavGrid {
    let mut grid = NavGrid::new(bounds, cell).unwrap();
    for (shape, transform) in walls.iter().flat_map(B::shapes) {
        grid.add_obstacle(&shape, transform).unwrap();
    }
    grid
}

fn paths_are_clear_of_every_collider<B: Backend>() {
    let mut complete = 0;
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let (bounds, cell) = layout(rng);
        let walls: Vec<Wall> = (0..rng.u32(5..70))
            .map(|_| random::wall(rng, bounds, 50.))
            .collect();
        let mut app = B::app(PathfindingPlugin::new(bounds, cell), false);
        for shape in walls.iter().flat_map(B::shapes) {
            app.spawn((Obstacle, shape));
        }
        let agents: Vec<(Entity, Vec2, Vec2, f32)> = (0..60)
            .map(|_| {
                let (start, goal, radius) =
                    (point_in(rng, bounds), point_in(rng, bounds), radius(rng));
                let neighbors = [Neighbors::Four, Neighbors::Eight][rng.usize(..2)];
                let request = PathRequest::to(goal)
                    .with_radius(radius)
                    .with_neighbors(neighbors);
                (
                    app.spawn((at(start), request.with_smoothing(rng.u32(..4) > 0))),
                    start,
                    goal,
                    radius,
                )
            })
            .collect();
        app.update();

        for (entity, start, goal, radius) in agents {
            let (path, context) = (app.path(entity), format!("seed {seed}, {start} to {goal}"));
            let starts_clear = clearance(&walls, start, start) > radius + 0.01 * cell;
            if path.status() == PathStatus::Failed(PathError::StartEnclosed) && !starts_clear {
                continue;
            }
            assert_eq!(path.points()[0], start, "{context}");
            assert!(
                path.points().iter().all(|&point| bounds.contains(point)),
                "{context}"
            );
            assert_clear(
                &walls,
                &path.points()[usize::from(!starts_clear)..],
                radius,
                &context,
            );
            if clearance(&walls, start, start) > 0.01 {
                assert_clear(&walls, &path.points()[..2], 0., &context);
            }
            let gap = clearance(&walls, goal, goal);
            match path.status() {
                PathStatus::Complete => {
                    complete += 1;
                    assert_eq!(path.points().last(), Some(&goal), "{context}");
                }
                PathStatus::Partial(PartialReason::GoalBlocked) => {
                    assert!(gap <= radius + 0.01 * cell, "{context}")
                }
                PathStatus::Partial(PartialReason::SealedOff) => {
                    assert!(gap >= radius, "{context}")
                }
                status => panic!("{context}: {status}"),
            }
        }
        assert_eq!(app.grid().bounds(), bounds);
    }
    assert!(complete > 2000, "{complete}");
}

fn a_passage_three_cells_wider_than_the_agent_is_found<B: Backend>() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let (bounds, cell) = layout(rng);
        let radius = radius(rng);
        let half_width = radius + 1.5 * cell;
        let passage: Vec<Vec2> = (0..3)
            .map(|_| point_in(rng, bounds.inflate(-half_width)))
            .collect();
        let gap = |wall: &Wall| {
            wall.distance(passage[0], passage[1])
                .min(wall.distance(passage[1], passage[2]))
        };
        let mut walls: Vec<Wall> = (0..400).map(|_| random::wall(rng, bounds, 40.)).collect();
        // Line both sides, with specks or a fence, so that the passage is no wider than it must be.
        for leg in passage.windows(2) {
            let out = (leg[1] - leg[0]).normalize().perp() * (half_width + 0.02);
            let (angle, speck) = (0., Collider::ball(0.01));
            for side in [out, -out] {
                let count = (leg[0].distance(leg[1]) / cell * 2.) as u32 + 1;
                for i in 0..count {
                    let [position, next] =
                        [i, i + 1].map(|i| leg[0].lerp(leg[1], i as f32 / count as f32) + side);
                    let collider = [
                        speck.clone(),
                        Collider::segment(Vec2::ZERO, next - position),
                    ];
                    let collider = collider[seed as usize % 2].clone();
                    walls.push(Wall {
                        collider,
                        position,
                        angle,
                    });
                }
            }
        }
        walls.retain(|wall| gap(wall) >= half_width);
        let grid = grid_of::<B>(bounds, cell, &walls);
        for smooth in [false, true] {
            let options = PathOptions {
                smooth,
                ..radius.into()
            };
            let path = grid.find_path(passage[0], passage[2], options).unwrap();
            assert_eq!(path.status(), PathStatus::Complete, "seed {seed}");
            assert_clear(&walls, path.points(), radius, &format!("seed {seed}"));
        }
    }
}

fn a_corridor_of_one_tile_passes_an_agent_95_percent_as_wide<B: Backend>() {
    let mut found = 0;
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let (size, cell) = (UVec2::splat(20), 16.);
        let tiles =
            NavGrid::from_tiles(Vec2::splat(-100.), size, cell, |_| rng.f32() < 0.3).unwrap();
        let cells = (0..400).map(|i| IVec2::new(i % 20, i / 20));
        let walls: Vec<Wall> = (cells.filter(|&c| tiles.is_wall(c)))
            .map(|c| Wall {
                collider: Collider::cuboid(8., 8.),
                position: tiles.cell_to_world(c).unwrap(),
                angle: rng.u32(..4) as f32 * TAU / 4.,
            })
            .collect();
        let colliders = grid_of::<B>(tiles.bounds(), cell, &walls);
        for _ in 0..10 {
            let ends = [(); 2].map(|()| random::cell_in(rng, &tiles));
            if tiles.find_cell_path(ends[0], ends[1], 0.).is_err() {
                continue;
            }
            let [start, goal] = ends.map(|c| tiles.cell_to_world(c).unwrap());
            for (grid, radius) in [
                (&tiles, 7.6),
                (&colliders, 7.6),
                (&tiles, 0.),
                (&colliders, 0.),
            ] {
                let path = grid.find_path(start, goal, radius).unwrap();
                assert_eq!(path.status(), PathStatus::Complete, "seed {seed}");
                assert_clear(&walls, path.points(), radius, &format!("seed {seed}"));
                assert_taut(&walls, &path, radius, cell, &format!("seed {seed}"));
                found += 1;
            }
        }
    }
    assert!(found > 500, "{found}");
}

/// Each bend is close to a wall, and cutting across it would come too near to one.
#[track_caller]
fn assert_taut(walls: &[Wall], path: &NavPath, radius: f32, cell: f32, context: &str) {
    let unsmoothed: f32 = path
        .grid_points()
        .windows(2)
        .map(|leg| leg[0].distance(leg[1]))
        .sum();
    assert!(path.length() <= unsmoothed + 1e-3, "{context}");
    for bend in path.points().windows(3) {
        let limit = radius + cell / 4.;
        let gap = clearance(walls, bend[1], bend[1]);
        assert!(
            gap <= limit,
            "{context}: {bend:?} bends {gap} from a wall, radius {radius}, cell {cell}"
        );
        assert!(
            clearance(walls, bend[0], bend[2]) <= limit,
            "{context}: {bend:?} is not needed"
        );
    }
}

fn smoothed_paths_are_taut_and_never_longer<B: Backend>() {
    let mut bends = 0;
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let (bounds, cell) = layout(rng);
        let walls: Vec<Wall> = (0..rng.u32(5..70))
            .map(|_| random::wall(rng, bounds, 50.))
            .collect();
        let grid = grid_of::<B>(bounds, cell, &walls);
        for _ in 0..30 {
            let (start, goal, radius) = (point_in(rng, bounds), point_in(rng, bounds), radius(rng));
            if grid.fits(start, radius + 0.01 * cell) {
                let path = grid.find_path(start, goal, radius).unwrap();
                assert_taut(
                    &walls,
                    &path,
                    radius,
                    cell,
                    &format!("seed {seed}, {start} to {goal}"),
                );
                bends += path.points().len() - 2;
            }
        }
    }
    assert!(bends > 5000, "{bends}");
}
