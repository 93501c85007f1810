//! The grid has each shape just where Rapier has it.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;
use fastrand::Rng;

use crate::support::app::*;
use crate::support::judge::{Wall, assert_clear, cells, clearance, pieces};
use crate::support::random::point_in;
use crate::support::shapes::every_shape;

const AREA: Rect = Rect {
    min: Vec2::splat(-120.),
    max: Vec2::splat(120.),
};
const CELL: f32 = 8.;
const SCALES: [(f32, f32); 7] = [
    (1., 1.),
    (1.5, 1.5),
    (2., 0.6),
    (-1., 1.),
    (1., -1.),
    (-1.3, -1.3),
    (0.7, -1.8),
];

fn pose(x: f32, y: f32, angle: f32, scale: Vec2) -> Transform {
    (xy(x, y).with_rotation(Quat::from_rotation_z(angle))).with_scale(scale.extend(1.))
}

/// The colliders in Rapier's own set.
fn simulated(app: &mut App) -> Vec<Wall> {
    let mut contexts = app.world_mut().query::<&RapierContextColliders>();
    let set = &contexts.single(app.world()).unwrap().colliders;
    let each = set
        .iter()
        .map(|(_, collider)| pieces(collider.shape(), *collider.position()));
    each.flatten().collect()
}

#[track_caller]
fn assert_matches(grid: &NavGrid, walls: &[Wall], context: &str) {
    let (mut blocked, mut free) = (0, 0);
    for cell in cells(grid) {
        let point = grid.cell_to_world(cell).unwrap();
        let gap = clearance(walls, point, point);
        let context = || format!("{context}: {point} is {gap} from the shape");
        if gap < 6. {
            blocked += 1;
            assert!(!grid.is_walkable(cell, 6.), "{}", context());
        } else if gap > 6. + CELL {
            free += 1;
            assert!(grid.is_walkable(cell, 6.), "{}", context());
        }
        assert!(!grid.fits(point, gap * 1.002 + 0.05), "{}", context());
        assert!(
            gap < 0.1 || grid.fits(point, gap * 0.998 - 0.05),
            "{}",
            context()
        );
    }
    assert!(blocked > 0 && free > 0, "{context}");

    let rng = &mut Rng::with_seed(0);
    for _ in 0..8 {
        let (start, goal) = (point_in(rng, AREA), point_in(rng, AREA));
        if clearance(walls, start, start) > 6.1 {
            let path = grid.find_path(start, goal, 6.).unwrap();
            assert_clear(walls, path.points(), 6., context);
        }
    }
}

/// Spawns each shape under each scale. The grid must match in the very first frame, when Rapier has
/// not scaled or placed everything yet, and again once it has.
fn check_every_shape(spawn: impl Fn(&mut App, Collider, Vec2) -> Entity) {
    let mut app = app_with(PathfindingPlugin::new(AREA, CELL));
    for (name, collider) in every_shape(30.) {
        for scale in SCALES.map(Vec2::from) {
            let root = spawn(&mut app, collider.clone(), scale);
            app.update();
            let first = app.world_mut().remove_resource::<NavGrid>().unwrap();
            app.insert_resource(NavGrid::new(AREA, CELL).unwrap());
            app.run_frames(3);
            let walls = simulated(&mut app);
            assert_matches(&first, &walls, &format!("new {name} at scale {scale}"));
            assert_matches(app.grid(), &walls, &format!("{name} at scale {scale}"));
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
    assert_matches(app.grid(), &walls, "no transform");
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
    assert_matches(app.grid(), &walls, "pentagon");
}
