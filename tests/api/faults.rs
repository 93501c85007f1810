//! A faulty collider is reported once, with its entity, and harms nothing else.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;

use crate::support::app::*;
use crate::support::judge::assert_same_cells;
use crate::support::shapes::every_shape;

fn scaled(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_scale(Vec3::new(x, y, z))
}

fn reports(warnings: Vec<ObstacleWarning>) -> Vec<(Entity, ObstacleError)> {
    warnings.iter().map(|w| (w.entity, w.error)).collect()
}

#[test]
fn a_faulty_collider_is_reported_once_and_left_out() {
    use ObstacleError::*;
    let square = || Collider::cuboid(20., 20.);
    let nan = f32::NAN;
    let mut fresh = NavGrid::new(BOUNDS, 5.).unwrap();
    let (_, collider, transform) = barrier(-50., 50.);
    fresh.add_obstacle(&collider, transform).unwrap();
    for (collider, transform, error) in [
        (square(), xy(nan, 0.), InvalidPose),
        (square(), xy(0., f32::INFINITY), InvalidPose),
        (square(), Transform::from_rotation(Quat::NAN), InvalidPose),
        (square(), scaled(nan, 1., 1.), InvalidPose),
        (square(), scaled(0., 1., 1.), ZeroScale),
        (square(), scaled(1., 1e-6, 1.), ZeroScale),
        (Collider::ball(nan), xy(0., 0.), InvalidShape),
        (
            Collider::cuboid(f32::INFINITY, 1.),
            xy(0., 0.),
            InvalidShape,
        ),
        (Collider::ball(1e30), xy(0., 0.), TooLarge),
        (square(), xy(1e30, 0.), TooLarge),
    ] {
        let mut app = app();
        let warnings = watch::<ObstacleWarning>(&mut app);
        app.spawn(barrier(-50., 50.));
        let faulty = app.spawn((Obstacle, collider, transform));
        let agent = app.spawn(crossing());
        for _ in 0..5 {
            app.update();
            app.transform_mut(faulty).translation.y += 1.;
        }
        assert_eq!(reports(warnings()), [(faulty, error)], "{transform:?}");
        assert_same_cells(app.grid(), &fresh, &[0., 8.], &error.to_string());
        assert_eq!(app.path(agent).status(), PathStatus::Complete);
    }
}

#[test]
fn a_collider_that_goes_bad_is_taken_off_until_it_is_mended() {
    let mut app = app();
    let warnings = watch::<ObstacleWarning>(&mut app);
    let wall = app.spawn(barrier(-50., 50.));
    for scale in [1., 0., 1., 0., 1.] {
        app.transform_mut(wall).scale = Vec3::splat(scale);
        app.update();
        assert_eq!(app.is_blocked(0., 0.), scale > 0.);
    }
    assert_eq!(reports(warnings()), [(wall, ObstacleError::ZeroScale)]);
}

#[test]
fn a_mended_collider_blocks_before_rapier_has_scaled_it_again() {
    let mut app = app_of((plugin(), physics().in_fixed_schedule()));
    let warnings = watch::<ObstacleWarning>(&mut app);
    let wall = app.spawn(barrier(-50., 50.));
    app.transform_mut(wall).scale = Vec3::NAN;
    app.run_frames(3);
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    app.transform_mut(wall).scale = Vec3::ONE;
    // `bevy_rapier2d` 0.37 disables a collider that is not finite.
    app.edit(wall).remove::<ColliderDisabled>();
    app.update();
    assert!(app.is_blocked(0., 0.));
    assert_eq!(reports(warnings()), [(wall, ObstacleError::InvalidPose)]);
}

#[test]
fn a_collider_a_million_times_the_grid_is_reported_and_blocks_what_it_covers() {
    // The top of each is at y = -128.
    let half = (1 << 28) as f32;
    for collider in [Collider::cuboid(half, half), Collider::ball(half)] {
        let mut app = app();
        let warnings = watch::<ObstacleWarning>(&mut app);
        let ground = app.spawn((Obstacle, collider, xy(0., -128. - half)));
        let agent = app.spawn(crossing());
        for _ in 0..5 {
            app.update();
            app.transform_mut(ground).translation.x += 1.;
        }
        assert_eq!(reports(warnings()), [(ground, ObstacleError::Oversized)]);
        assert!(app.is_blocked(200., -133.) && !app.is_blocked(200., -123.));
        assert_eq!(app.path(agent).length(), 200.);
    }
}

#[test]
fn a_half_space_and_a_collider_far_outside_are_no_faults() {
    let mut app = app();
    let warnings = watch::<ObstacleWarning>(&mut app);
    app.spawn((
        Obstacle,
        Collider::halfspace(Vec2::Y).unwrap(),
        xy(0., -100.),
    ));
    app.spawn((Obstacle, Collider::ball(10.), xy(1e7, 0.)));
    app.update();
    assert_eq!(reports(warnings()), []);
    assert!(app.is_blocked(0., -200.) && !app.is_blocked(248., 0.));
}

/// Rapier's plugin is left out, because it panics on some of these itself.
#[test]
fn no_shape_at_any_scale_causes_a_panic_or_a_hang() {
    let mut app = app_of(PathfindingPlugin::new(BOUNDS, 25.));
    let factors = [1., -1., 1e-4, 1e-30, 1e7, -1e12, 1e19, 1e36, f32::NAN];
    let mut shapes = [every_shape(30.), every_shape(1e-2), every_shape(1e15)].concat();
    shapes.extend([
        ("point", Collider::ball(0.)),
        ("negative ball", Collider::ball(-5.)),
        ("empty box", Collider::cuboid(0., 0.)),
        ("short segment", Collider::segment(Vec2::ONE, Vec2::ONE)),
        ("short capsule", Collider::capsule_x(0., 0.)),
        (
            "flat triangle",
            Collider::triangle(Vec2::ZERO, Vec2::X, Vec2::X * 9.),
        ),
        ("no voxels", Collider::voxels(Vec2::ONE, &[])),
    ]);
    for (name, collider) in shapes {
        for scale in factors
            .into_iter()
            .flat_map(|f| [Vec2::splat(f), Vec2::new(f, 2.)])
        {
            let shape = (collider.clone(), ColliderScale::Absolute(scale));
            let obstacle = app.spawn((Obstacle, shape.clone()));
            let agents = [
                app.spawn(crossing()),
                app.spawn((xy(9., 9.), PathRequest::to_entity(obstacle).within(5.))),
                app.spawn((crossing(), shape)),
            ];
            app.update();
            for agent in agents {
                let path = app.path(agent);
                assert_ne!(path.status(), PathStatus::Pending, "{name} at {scale}");
                assert!(path.length().is_finite(), "{name} at {scale}");
                app.edit(agent).despawn();
            }
            app.edit(obstacle).despawn();
        }
    }
}
