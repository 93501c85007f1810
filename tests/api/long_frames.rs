//! Scenes that must take no more work than their answers need.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;

use crate::support::app::{TestApp, app_of, at};
use crate::support::random;

/// An app whose grid has cells of size 1, from the origin to `side`.
fn square(side: f32) -> App {
    let mut app = app_of(PathfindingPlugin::new(Rect::new(0., 0., side, side), 1.));
    app.settings_mut().steps_per_frame = u64::MAX;
    app.update();
    app
}

fn voxels(side: i32, hole: impl Fn(IVec2) -> bool) -> Collider {
    let keys = (0..side * side).map(|index| ivec2(index % side, index / side));
    Collider::voxels(Vec2::ONE, &Vec::from_iter(keys.filter(|&key| !hole(key))))
}

#[test]
fn walking_up_to_a_target_takes_work_in_step_with_its_parts() {
    let corner = |index: u16| Vec2::from_angle(f32::from(index) * 0.003) * 40.;
    let arc = Collider::polyline((0..=2000).map(corner).collect(), None);
    for (target, parts) in [(voxels(32, |_| false), 1024), (arc, 2000)] {
        let mut app = square(256.);
        app.spawn((Obstacle, Collider::cuboid(1., 30.), at(vec2(40., 128.))));
        let target = app.spawn((Obstacle, target, at(Vec2::splat(128.))));
        let request = PathRequest::to_entity(target).within(0.).with_radius(0.4);
        let agent = app.spawn((request, at(vec2(10., 128.))));
        app.update();
        assert_eq!(app.path(agent).status(), PathStatus::Complete);
        assert!(app.stats().steps < 40 * parts, "{}", app.stats().steps);
    }
}

#[test]
fn cheap_ground_that_is_out_of_the_way_costs_the_searches_little() {
    let steps = |cost: f32, side: i32| {
        let (mut app, mut rng) = (square(1024.), Rng::with_seed(0));
        let ground = Rect::new(200., 200., 1000., 1000.);
        for _ in 0..100 {
            app.spawn((
                Obstacle,
                Collider::ball(8.),
                at(random::point_in(&mut rng, ground)),
            ));
        }
        app.grid_mut()
            .set_costs(|cell| if cell.max_element() < side { cost } else { 1. })
            .unwrap();
        for _ in 0..50 {
            let [start, goal] = [(); 2].map(|()| random::point_in(&mut rng, ground));
            app.spawn((PathRequest::to(goal), at(start)));
        }
        app.update();
        app.stats().steps
    };
    for side in [1, 30] {
        let [cheap, dear] = [0.5, 1.5].map(|cost| steps(cost, side));
        assert!(cheap < 2 * dear, "{cheap} against {dear}");
    }
}

#[test]
fn digging_a_voxel_changes_only_its_own_cell() {
    let mut app = square(128.);
    let rock = app.spawn((Obstacle, voxels(64, |_| false), at(Vec2::splat(32.))));
    app.update();
    for dug in 1..5 {
        let is_dug = |key: IVec2| key.y == 20 && key.x < dug || key == ivec2(50, 50 + dug);
        app.edit(rock).insert(voxels(64, is_dug));
        app.update();
        for key in (0..64 * 64).map(|index| ivec2(index % 64, index / 64)) {
            let center = key.as_vec2() + 32.5;
            assert_eq!(app.grid().fits(center, 0.3), is_dug(key), "{key}");
        }
    }
}
