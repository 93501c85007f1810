//! What blocks, and each change to it, is followed in the same frame with no call from the user.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;

use crate::support::app::*;
use crate::support::judge::{Wall, assert_clear};

/// A running app for each way in which Rapier's own view of the world can lag or stand still.
fn apps() -> [App; 6] {
    let fixed = || app_of((plugin(), physics().in_fixed_schedule()));
    let mut apps = [app(), app(), app(), fixed(), fixed(), app_of(plugin())];
    apps.iter_mut().for_each(App::update);
    apps[1].physics_mut().physics_pipeline_active = false;
    for paused in [2, 4] {
        apps[paused]
            .world_mut()
            .resource_mut::<Time<Virtual>>()
            .pause();
    }
    apps
}

type Edit = fn(&mut EntityWorldMut);

/// Checks that one edit frees (30, 0), and that the other blocks it again and cuts a path there.
#[track_caller]
fn assert_follows(spawn: impl Fn(&mut App) -> Entity, free: Edit, block: Edit) {
    for (index, mut app) in apps().into_iter().enumerate() {
        let entity = spawn(&mut app);
        app.update();
        assert!(app.is_blocked(30., 0.), "app {index}: spawned");
        app.run_frames(2);

        free(&mut app.edit(entity));
        let agent = app.spawn((xy(30., -200.), PathRequest::to(Vec2::new(30., 200.))));
        app.update();
        assert!(!app.is_blocked(30., 0.), "app {index}: freed");
        assert_eq!(app.path(agent).length(), 400., "app {index}");
        app.run_frames(2);

        block(&mut app.edit(entity));
        app.update();
        assert!(app.is_blocked(30., 0.), "app {index}: blocked again");
        assert_eq!(
            app.path(agent).status(),
            PathStatus::Complete,
            "app {index}"
        );
        assert_clear(
            &[Wall::new(bar(), 0., 0.)],
            app.path(agent).points(),
            0.,
            "detour",
        );
    }
}

fn bar() -> Collider {
    Collider::cuboid(40., 10.)
}

fn lone(app: &mut App) -> Entity {
    app.spawn((Obstacle, bar()))
}

fn body(app: &mut App) -> Entity {
    app.spawn((Obstacle, RigidBody::Fixed, bar()))
}

fn grandparent(app: &mut App) -> Entity {
    app.spawn((
        Obstacle,
        children![(xy(5., 0.), children![(bar(), xy(-5., 0.))])],
    ))
}

fn body_with_child(app: &mut App) -> Entity {
    app.spawn((Obstacle, RigidBody::Fixed, children![(bar(), xy(0., 0.))]))
}

fn child(app: &mut App) -> Entity {
    let parent = app.spawn(Obstacle);
    app.spawn((bar(), xy(0., 0.), ChildOf(parent)))
}

fn insert<C: Component + Default>(entity: &mut EntityWorldMut) {
    entity.insert(C::default());
}

fn remove<C: Component>(entity: &mut EntityWorldMut) {
    entity.remove::<C>();
}

#[test]
fn moving_turning_and_rescaling() {
    let edits: [Edit; 3] = [
        |e| e.get_mut::<Transform>().unwrap().translation.x = -50.,
        |e| e.get_mut::<Transform>().unwrap().rotate_z(1.5),
        |e| e.get_mut::<Transform>().unwrap().scale.x = 0.3,
    ];
    for edit in edits {
        for spawn in [lone, body, grandparent, child] {
            assert_follows(spawn, edit, insert::<Transform>);
        }
    }
}

#[test]
fn a_collider_scale_coming_and_going() {
    let shrink: Edit = |e| _ = e.insert(ColliderScale::Absolute(Vec2::splat(0.3)));
    assert_follows(lone, shrink, remove::<ColliderScale>);
    assert_follows(lone, shrink, |e| {
        *e.get_mut().unwrap() = ColliderScale::Relative(Vec2::ONE)
    });
}

#[test]
fn reshaping() {
    fn resize(entity: &mut EntityWorldMut, half_width: f32) {
        let mut collider = entity.get_mut::<Collider>().unwrap();
        collider
            .as_cuboid_mut()
            .unwrap()
            .set_half_extents(Vec2::new(half_width, 10.));
    }
    let restore: Edit = |e| _ = e.insert(bar());
    assert_follows(lone, |e| _ = e.insert(Collider::ball(10.)), restore);
    assert_follows(child, remove::<Collider>, restore);
    assert_follows(lone, |e| resize(e, 10.), |e| resize(e, 40.));
}

#[test]
fn reparenting() {
    fn adopt(entity: &mut EntityWorldMut, parent: impl Bundle) {
        let parent = entity.world_scope(|world| world.spawn(parent).id());
        entity.insert(ChildOf(parent));
    }
    assert_follows(lone, |e| adopt(e, xy(-50., 0.)), remove::<ChildOf>);
    assert_follows(child, remove::<ChildOf>, |e| adopt(e, Obstacle));
    assert_follows(child, |e| adopt(e, xy(0., 0.)), |e| adopt(e, Obstacle));
}

#[test]
fn despawning_and_spawning() {
    assert_follows(
        grandparent,
        |e| _ = e.despawn_children(),
        |e| _ = e.with_child((bar(), xy(0., 0.))),
    );
}

#[test]
fn untagging() {
    for spawn in [lone, grandparent, body_with_child] {
        assert_follows(spawn, remove::<Obstacle>, insert::<Obstacle>);
    }
}

#[test]
fn disabling() {
    for spawn in [lone, body, grandparent, child] {
        assert_follows(spawn, insert::<Disabled>, remove::<Disabled>);
    }
    for spawn in [lone, child] {
        assert_follows(
            spawn,
            insert::<ColliderDisabled>,
            remove::<ColliderDisabled>,
        );
    }
    for spawn in [body, body_with_child] {
        assert_follows(
            spawn,
            insert::<RigidBodyDisabled>,
            remove::<RigidBodyDisabled>,
        );
    }
}

#[test]
fn a_sensor_blocks_only_if_it_is_tagged_itself() {
    assert_follows(child, insert::<Sensor>, remove::<Sensor>);
    assert_follows(child, insert::<Sensor>, insert::<Obstacle>);
}

#[test]
fn an_agent_is_never_an_obstacle() {
    for spawn in [lone, grandparent] {
        let ask: Edit = |e| _ = e.insert(PathRequest::to(Vec2::ZERO));
        assert_follows(spawn, ask, remove::<PathRequest>);
    }
}

#[test]
fn a_second_rapier_context_makes_no_difference() {
    let mut app = app();
    let context = app.spawn(RapierContextSimulation::default());
    let link = RapierContextEntityLink(context);
    app.spawn((Obstacle, bar(), link));
    app.spawn((bar(), xy(0., 100.), link));
    app.run_frames(2);
    assert_eq!(
        app.world()
            .get::<RapierContextColliders>(context)
            .unwrap()
            .colliders
            .len(),
        2
    );
    assert!(app.is_blocked(30., 0.) && !app.is_blocked(30., 100.));
}

#[test]
fn untagged_colliders_block_nothing_and_hide_nothing() {
    let mut app = app();
    app.spawn((Collider::cuboid(200., 200.), xy(0., 0.)));
    let agent = app.spawn(crossing());
    app.update();
    assert_eq!(app.path(agent).length(), 200.);
    app.spawn(barrier(-50., 50.));
    app.update();
    assert!(app.is_blocked(0., 0.) && !app.is_blocked(50., 0.));
    assert!(app.path(agent).length() > 220.);
}

#[test]
fn a_body_pushed_by_another_is_followed_in_every_frame() {
    for physics in [physics(), physics().in_fixed_schedule()] {
        let mut app = app_of((plugin(), physics));
        let shape = Collider::cuboid(15., 15.);
        let pushed = app.spawn((
            Obstacle,
            RigidBody::Dynamic,
            GravityScale(0.),
            shape.clone(),
            xy(0., -60.),
        ));
        let pusher = (
            RigidBody::KinematicVelocityBased,
            Velocity::linear(Vec2::Y * 90.),
        );
        app.spawn((pusher, shape.clone(), xy(0., -100.)));
        let agent = app.spawn(crossing());
        for _ in 0..90 {
            app.update();
            let transform = *app.transform_mut(pushed);
            let wall = Wall {
                angle: transform.rotation.to_scaled_axis().z,
                ..Wall::new(
                    shape.clone(),
                    transform.translation.x,
                    transform.translation.y,
                )
            };
            assert!(app.is_blocked(wall.position.x, wall.position.y));
            assert_eq!(app.path(agent).status(), PathStatus::Complete);
            assert_clear(&[wall], app.path(agent).points(), 0., "pushed");
        }
        assert!(app.transform_mut(pushed).translation.y > 30.);
        assert!(!app.is_blocked(0., -60.));
    }
}

#[test]
fn a_new_level_keeps_the_colliders_and_solves_every_request_again() {
    const LARGER: Rect = Rect {
        min: Vec2::new(-150., -100.),
        max: Vec2::new(150., 400.),
    };
    let changes: [fn(&mut App); 3] = [
        |app| app.grid_mut().set_layout(LARGER, 7.).unwrap(),
        |app| _ = app.insert_resource(NavGrid::new(LARGER, 7.).unwrap()),
        |app| *app.grid_mut() = NavGrid::new(LARGER, 7.).unwrap(),
    ];
    for change in changes {
        let mut app = app();
        app.spawn(barrier(-300., 300.));
        let agent = app.spawn(crossing());
        app.grid_mut().set_wall(IVec2::ONE, true).unwrap();
        app.update();
        assert_eq!(
            app.path(agent).status(),
            PathStatus::Partial(PartialReason::SealedOff)
        );
        change(&mut app);
        app.update();
        assert_eq!((app.grid().bounds(), app.grid().cell_size()), (LARGER, 7.));
        assert!(!app.grid().is_wall(IVec2::ONE));
        assert_eq!(app.path(agent).status(), PathStatus::Complete);
        assert!(app.path(agent).length() > 600.);
    }
}

#[test]
fn a_grid_that_is_put_back_catches_up() {
    let mut app = app();
    let gone = lone(&mut app);
    app.update();
    let grid = app.world_mut().remove_resource::<NavGrid>().unwrap();
    app.edit(gone).despawn();
    app.spawn((Obstacle, bar(), xy(0., 100.)));
    app.run_frames(2);
    app.insert_resource(grid);
    app.update();
    assert!(!app.is_blocked(0., 0.) && app.is_blocked(0., 100.));
}

#[test]
fn tiles_and_colliders_do_not_undo_each_other() {
    let mut app = app();
    let obstacle = lone(&mut app);
    let cell = app.grid().world_to_cell(Vec2::ONE).unwrap();
    for is_wall in [true, false, true] {
        app.grid_mut().set_wall(cell, is_wall).unwrap();
        app.update();
        assert!(app.is_blocked(1., 1.));
    }
    app.edit(obstacle).despawn();
    app.update();
    assert!(app.is_blocked(1., 1.) && !app.is_blocked(7., 1.));
    app.grid_mut().set_wall(cell, false).unwrap();
    assert!(!app.is_blocked(1., 1.));
}
