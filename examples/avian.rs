//! Avian's physics in place of Rapier's. Click to send the blue ball, a dynamic body, round the
//! obstacles and the turning bar. The red one flies over the low, sandy walls.
//!
//! ```sh
//! cargo run --example avian --features avian
//! ```

mod common {
    pub mod arena;
    pub mod palette;
    pub mod window;
}

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use common::arena::{ARENA, CELL_SIZE};
use common::{palette, window};

const LOW_WALL: ObstacleKind = ObstacleKind(1);

fn main() -> AppExit {
    App::new()
        .add_plugins((
            window::plugin("avian"),
            PhysicsPlugins::default().with_length_unit(100.),
            PathfindingPlugin::new(ARENA, CELL_SIZE),
        ))
        .insert_resource(Gravity::ZERO)
        .add_systems(Startup, spawn)
        .add_systems(Update, send_to_pointer)
        .run()
}

/// A collider with a mesh of the same shape.
fn solid<S>(shape: S, color: Color, assets: &AssetServer) -> impl Bundle
where
    S: Into<Mesh> + IntoCollider<Collider>,
{
    (
        shape.collider(),
        Mesh2d(assets.add(shape.into())),
        MeshMaterial2d::<ColorMaterial>(assets.add(color.into())),
    )
}

fn spawn(assets: Res<AssetServer>, mut commands: Commands) {
    let fixed = |x: f32, y: f32| (Obstacle, RigidBody::Static, Transform::from_xyz(x, y, 0.));
    commands.spawn((
        fixed(-280., 40.),
        solid(Ellipse::new(50., 130.), palette::SLATE, &assets),
    ));
    commands.spawn((
        fixed(400., -30.),
        solid(RegularPolygon::new(70., 5), palette::HEATHER, &assets),
    ));
    for (x, y) in [(-150., -80.), (250., 70.)] {
        commands.spawn((
            fixed(x, y),
            LOW_WALL,
            solid(Rectangle::new(20., 360.), palette::SAND, &assets),
        ));
    }
    commands.spawn((
        (
            Obstacle,
            RigidBody::Kinematic,
            AngularVelocity(0.5),
            TransformInterpolation,
        ),
        Transform::from_xyz(50., 0., 0.),
        solid(Capsule2d::new(12., 200.), palette::STEEL, &assets),
    ));

    let request = PathRequest::to(vec2(540., 0.));
    let ball = |y: f32, color: Color| {
        let place = Transform::from_xyz(-540., y, palette::layer::AGENTS);
        let walks = (
            PathFollower::new(160.),
            Avoidance::default(),
            TransformInterpolation,
        );
        (place, walks, solid(Circle::new(14.), color, &assets))
    };
    commands.spawn((
        ball(60., palette::BLUE),
        RigidBody::Dynamic,
        request.clone(),
    ));
    commands.spawn((
        ball(-60., palette::RED),
        RigidBody::Kinematic,
        request.ignoring(LOW_WALL),
    ));
}

fn send_to_pointer(
    buttons: Res<ButtonInput<MouseButton>>,
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    mut requests: Query<&mut PathRequest>,
) {
    if buttons.just_pressed(MouseButton::Left)
        && let Some(pixel) = window.cursor_position()
        && let Ok(point) = camera.0.viewport_to_world_2d(camera.1, pixel)
    {
        for mut request in &mut requests {
            request.target = PathTarget::Point(point);
        }
    }
}
