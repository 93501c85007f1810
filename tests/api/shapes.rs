//! The grid has each shape just where Rapier has it.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;

use crate::support::app::*;
use crate::support::judge::{Wall, pieces};
use crate::support::placing::{AREA, CELL, SCALES, assert_matches, pose};
use crate::support::shapes::every_shape;

/// The colliders in Rapier's own set.
fn simulated(app: &mut App) -> Vec<Wall> {
    let mut contexts = app.world_mut().query::<&RapierContextColliders>();
    let set = &contexts.single(app.world()).unwrap().colliders;
    let each = set
        .iter()
        .map(|(_, collider)| pieces(collider.shape(), *collider.position()));
    each.flatten().collect()
}

/// Spawns each shape under each scale. The grid must match in the very first frame, when Rapier has
/// not scaled or placed everything yet, and again once it has.
fn check_every_shape(spawn: impl Fn(&mut App, Collider, Vec2) -> Entity) {
    let mut app = app_with(PathfindingPlugin::new(AREA, CELL));
    for (name, collider) in every_shape(30.) {
        for scale in SCALES {
            let root = spawn(&mut app, collider.clone(), scale);
            app.update();
            let first = app.world_mut().remove_resource::<NavGrid>().unwrap();
            app.insert_resource(NavGrid::new(AREA, CELL).unwrap());
            app.run_frames(3);
            let walls = simulated(&mut app);
            assert_matches(
                &first,
                &walls,
                0.05,
                &format!("new {name} at scale {scale}"),
            );
            assert_matches(
                app.grid(),
                &walls,
                0.05,
                &format!("{name} at scale {scale}"),
            );
            app.edit(root).despawn();
        }
    }
}

#[test]
fn turned_and_scaled() {
    check_every_shape(|app, shape, scale| app.spawn((Obstacle, shape, pose(9., -14., 0.7, scale))));
}

#[test]
fn with_a_collider_scale() {
    for kind in [ColliderScale::Absolute, ColliderScale::Relative] {
        check_every_shape(|app, shape, scale| {
            app.spawn((
                Obstacle,
                shape,
                kind(scale),
                pose(9., -14., -2., Vec2::new(1.2, 0.8)),
            ))
        });
    }
}

#[test]
fn tagged_under_a_scaled_parent() {
    check_every_shape(|app, shape, scale| {
        let child = (Obstacle, shape, pose(12., 7., 0.4, Vec2::ONE));
        app.spawn((pose(9., -14., 0.7, scale), children![child]))
    });
}

/// A body cannot be mirrored on y: Rapier then writes back a transform that is half a turn out.
fn body(scale: Vec2) -> impl Bundle {
    let scale = scale * scale.y.signum();
    (Obstacle, RigidBody::Fixed, pose(9., -14., 0.7, scale))
}

#[test]
fn on_a_scaled_body() {
    check_every_shape(|app, shape, scale| app.spawn((body(scale), shape)));
}

#[test]
fn under_a_tagged_and_scaled_body() {
    check_every_shape(|app, shape, scale| {
        let child = (shape, pose(12., 7., 0.4, Vec2::ONE));
        app.spawn((body(scale), children![child]))
    });
}

#[test]
fn scaled_two_levels_under_a_body_with_a_scaled_parent() {
    check_every_shape(|app, shape, scale| {
        let joint = (
            pose(-8., 3., 1., Vec2::ONE),
            children![(shape, pose(12., 7., 0.4, scale))],
        );
        let body = (
            RigidBody::Fixed,
            pose(9., -14., 0.7, Vec2::ONE),
            children![joint],
        );
        app.spawn((
            Obstacle,
            Transform::from_scale(Vec3::splat(1.25)),
            children![body],
        ))
    });
}

#[test]
fn a_collider_with_no_transform_sits_at_its_body() {
    let mut app = app_with(PathfindingPlugin::new(AREA, CELL));
    let body = (
        Obstacle,
        RigidBody::Fixed,
        pose(40., 20., 0.7, Vec2::splat(2.)),
    );
    app.spawn((body, children![Collider::cuboid(30., 8.)]));
    app.run_frames(3);
    let walls = simulated(&mut app);
    assert_matches(app.grid(), &walls, 0.05, "no transform");
}

#[test]
fn a_stretched_ball_has_as_many_sides_as_rapier_gives_it() {
    let mut app = app_with(PathfindingPlugin::new(AREA, CELL));
    app.update();
    app.physics_mut().scaled_shape_subdivision = 5;
    app.spawn((
        Obstacle,
        Collider::ball(30.),
        pose(0., 0., 0., Vec2::new(2., 1.)),
    ));
    app.run_frames(3);
    let walls = simulated(&mut app);
    assert_eq!(
        walls[0]
            .collider
            .as_convex_polygon()
            .unwrap()
            .points()
            .len(),
        5
    );
    assert_matches(app.grid(), &walls, 0.05, "pentagon");
}
