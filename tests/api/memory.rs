//! Memory stays flat however long a game runs, and bounded however many radii it has.

use std::alloc::System;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;
use fastrand::Rng;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

use crate::model::run_on_this_thread;
use crate::support::app::{TestApp, app_of, app_with, at, plugin, xy};
use crate::support::process::{child_argument, number_from_env, run_child};
use crate::support::random::{self, between, point_in};

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn bytes_in_use() -> usize {
    let stats = HEAP.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

/// Runs a test where no other can add to the heap.
fn alone(name: &str, test: impl FnOnce()) {
    match child_argument() {
        Some(_) => test(),
        None => print!("{}", run_child(&format!("memory::{name}"), "")),
    }
}

/// Takes the steps in ten rounds. The heap's low point in the last must be no higher than in the
/// fourth, give or take the batches in which Bevy recycles entities.
fn assert_flat(steps: u64, mut step: impl FnMut()) {
    let mut measure = |_| {
        step();
        bytes_in_use()
    };
    let lows = [(); 10].map(|()| (0..steps / 10).map(&mut measure).min().unwrap());
    println!("bytes in use over {steps} steps: {lows:?}");
    assert!(lows[9] <= lows[3] + 32 * 1024);
}

/// `NAVGRID_STEPS` sets the number of frames.
#[test]
fn spawning_and_despawning() {
    alone("spawning_and_despawning", || {
        let bounds = Rect::new(-100., -100., 100., 100.);
        let mut app = app_with(PathfindingPlugin::new(bounds, 10.));
        run_on_this_thread(&mut app);
        let (mut frame, mut groups) = (0, [None::<[Entity; 2]>; 8]);
        assert_flat(number_from_env("NAVGRID_STEPS").unwrap_or(4000), || {
            // The scenes come round again, so that whatever grows to fit them soon has.
            let rng = &mut Rng::with_seed(frame % 200);
            let wall = random::wall(rng, bounds, 20.);
            let obstacle = app.spawn((
                Obstacle,
                wall.transform(),
                children![(wall.collider, xy(0., 0.))],
            ));
            let request = PathRequest::to_entity(obstacle).with_radius(between(rng, 0., 8.));
            let agent = app.spawn((at(point_in(rng, bounds)), request));
            let oldest = groups[frame as usize % 8].replace([obstacle, agent]);
            for entity in oldest.into_iter().flatten() {
                app.edit(entity).despawn();
            }
            if let Some([obstacle, _]) = groups[(frame as usize + 4) % 8] {
                app.transform_mut(obstacle).rotate_z(1.);
            }
            app.update();
            assert_ne!(app.path(agent).status(), PathStatus::Pending);
            frame += 1;
        });
    });
}

#[test]
fn an_app_whose_grid_is_removed() {
    alone("an_app_whose_grid_is_removed", || {
        let mut app = app_of(plugin());
        run_on_this_thread(&mut app);
        app.world_mut().remove_resource::<NavGrid>();
        assert_flat(20_000, || {
            let obstacle = app.spawn((Obstacle, Collider::ball(5.)));
            app.update();
            app.edit(obstacle).despawn();
        });
    });
}

#[test]
fn a_grid_with_no_app() {
    alone("a_grid_with_no_app", || {
        let mut grid = NavGrid::new(Rect::new(0., 0., 8., 8.), 1.).unwrap();
        assert_flat(50_000, || {
            let id = grid.add_obstacle(&Collider::ball(1.), xy(2., 2.)).unwrap();
            grid.move_obstacle(id, xy(4., 4.)).unwrap();
            assert!(grid.remove_obstacle(id));
        });
    });
}

#[test]
fn a_radius_for_every_agent() {
    alone("a_radius_for_every_agent", || {
        let bytes_for = |largest: f32| {
            let before = bytes_in_use();
            let mut app = app_of(PathfindingPlugin::new(Rect::new(0., 0., 512., 512.), 1.));
            app.spawn((Obstacle, Collider::ball(5.), xy(256., 256.)));
            let agents: Vec<Entity> = (0..400)
                .map(|i| PathRequest::to(Vec2::splat(500.)).with_radius(largest * i as f32 / 400.))
                .map(|request| app.spawn((xy(10., 10.), request)))
                .collect();
            app.settings_mut().steps_per_frame = u64::MAX;
            app.run_frames(2);
            assert!(
                agents
                    .iter()
                    .all(|&a| app.path(a).status() == PathStatus::Complete)
            );
            bytes_in_use() - before
        };
        // The first run also pays for the threads and their search buffers.
        let [_, some, many] = [14., 14., 200.].map(bytes_for);
        println!("radii up to 14 cells: {some} bytes; up to 200 cells: {many} bytes");
        assert!(many < some * 3 / 2);
    });
}

#[test]
fn input_past_the_limits_is_refused_before_allocating() {
    alone("input_past_the_limits_is_refused_before_allocating", || {
        let mut grid = NavGrid::default();
        let (huge, before) = (Rect::new(0., 0., 8193., 8192.), HEAP.stats());
        assert!(NavGrid::new(huge, 1.).is_err());
        assert!(NavGrid::from_tiles(Vec2::ZERO, UVec2::MAX, 1., |_| true).is_err());
        assert!(grid.set_layout(huge, 1.).is_err());
        assert!(grid.find_path(Vec2::ZERO, Vec2::ONE, 1e9).is_err());
        // The test runner's own thread may allocate a little meanwhile.
        assert!((HEAP.stats() - before).bytes_allocated < 4096);
    });
}
