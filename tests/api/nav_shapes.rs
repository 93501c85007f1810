//! Shapes with no physics crate.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::app::*;
use crate::support::backend::nav_shape::{Hulls, every_shape};
use crate::support::placing::{AREA, CELL, SCALES, assert_matches, pose};

/// A child that is turned under a stretched parent is sheared.
#[test]
fn every_shape_is_where_a_sprite_would_be() {
    let mut app = app_of(PathfindingPlugin::new(AREA, CELL));
    for (name, shape) in every_shape(30.) {
        for (scale, angle) in SCALES.into_iter().zip([0., 0.4].into_iter().cycle()) {
            let root = app.spawn((Obstacle, pose(9., -14., 0.7, scale)));
            let child = app.spawn((
                shape.clone(),
                pose(12., 7., angle, Vec2::ONE),
                ChildOf(root),
            ));
            app.update();
            let (hulls, transform) = app
                .world()
                .entity(child)
                .components::<(&Hulls, &GlobalTransform)>();
            assert_matches(
                app.grid(),
                &hulls.walls(transform),
                0.3,
                &format!("{name} at scale {scale}"),
            );
            app.edit(root).despawn();
        }
    }
}

#[test]
fn a_plane_blocks_all_behind_it_however_it_is_mirrored() {
    for scale in SCALES {
        let (mut grid, transform) = (NavGrid::default(), pose(9., -14., 0.7, scale));
        grid.add_obstacle(&NavShape::from(Plane2d::new(Vec2::ONE)), transform)
            .unwrap();
        for (local, fits) in [
            (vec2(201., -200.), true),
            (vec2(199., -200.), false),
            (vec2(-300., 0.), false),
        ] {
            assert_eq!(
                grid.fits(transform.transform_point(local.extend(0.)).xy(), 0.),
                fits,
                "{scale}"
            );
        }
    }
}

#[test]
fn it_gives_an_agent_its_radius_a_target_its_outline_and_an_area_its_extent() {
    let mut app = app_of(plugin());
    let flat = xy(100., 0.).with_scale(vec2(40., 40.).extend(0.));
    let building = app.spawn((Obstacle, NavShape::from(Rectangle::from_length(1.)), flat));
    app.spawn((CostArea::new(3.), NavShape::from(Rectangle::new(20., 600.))));
    let agent = app.spawn((
        xy(-100., 0.),
        NavShape::from(Circle::new(7.)),
        PathRequest::to_entity(building).within(0.),
    ));
    app.update();
    let path = app.path(agent);
    assert!(
        end_of(path).distance(vec2(73., 0.)) < 0.1 && (path.cost() - 213.).abs() < 0.2,
        "{path:?}"
    );
}

#[cfg(feature = "rapier")]
#[test]
fn it_stands_in_for_a_collider_on_the_same_entity() {
    use bevy_rapier2d::prelude::{Collider, ColliderDisabled};

    let mut app = app();
    let door = app.spawn((
        Obstacle,
        Collider::ball(10.),
        NavShape::from(Circle::new(40.)),
    ));
    let mut blocked = |edit: fn(&mut EntityWorldMut)| {
        edit(&mut app.edit(door));
        app.update();
        [0., 30.].map(|x| app.is_blocked(x, 0.))
    };
    assert_eq!(blocked(|_| {}), [true, true]);
    assert_eq!(
        blocked(|it| _ = it.insert(ColliderDisabled)),
        [false, false]
    );
    assert_eq!(
        blocked(|it| _ = it.remove::<(ColliderDisabled, NavShape)>()),
        [true, false]
    );
}

#[test]
fn a_faulty_shape_is_refused_with_its_cause() {
    use ObstacleError::*;
    let bow_tie = [(0., 0.), (30., 20.), (30., 0.), (0., 25.)].map(Vec2::from);
    let stretched = Transform::from_scale(vec3(2., 1., 1.));
    for (shape, transform, error) in [
        (NavShape::polygon(bow_tie), default(), SelfCrossing),
        (NavShape::polyline([Vec2::NAN]), default(), InvalidShape),
        (Circle::new(f32::INFINITY).into(), stretched, InvalidShape),
        (Ellipse::new(f32::NAN, 1.).into(), default(), InvalidShape),
        (Arc2d::new(5., f32::NAN).into(), default(), InvalidShape),
        (Circle::new(1e30).into(), stretched, TooLarge),
        (
            Circle::new(5.).into(),
            Transform::from_scale(Vec3::X),
            ZeroScale,
        ),
        (
            Circle::new(5.).into(),
            Transform::from_scale(Vec3::Y),
            ZeroScale,
        ),
        (Circle::new(5.).into(), xy(f32::NAN, 0.), InvalidPose),
    ] {
        assert_eq!(
            NavGrid::default().add_obstacle(&shape, transform),
            Err(error),
            "{shape:?}"
        );
    }
}

#[test]
fn odd_shapes_block_what_they_touch() {
    let (left, right) = (Vec2::X * -20., Vec2::X * 20.);
    for (shape, blocks) in [
        (NavShape::polygon([]), false),
        (NavShape::polyline([]), false),
        (NavShape::polygon([Vec2::ZERO]), true),
        (NavShape::polyline([Vec2::ZERO]), true),
        (NavShape::polygon([left, right]), true),
        (NavShape::polygon([left, right, right * 2., left]), true),
        (Annulus::new(55., 30.).into(), true),
        (Circle::new(0.).into(), true),
        (Ellipse::new(20., 0.).into(), true),
    ] {
        let mut grid = NavGrid::default();
        grid.add_obstacle(&shape, default()).unwrap();
        assert_eq!(
            grid.line_of_sight(Vec2::Y * 50., Vec2::Y * -50., 0.),
            !blocks,
            "{shape:?}"
        );
    }
}
