//! Where the mouse points in the world, and what it points at.

use bevy::{prelude::*, window::WindowEvent};
use bevy_rapier2d::prelude::*;

/// How far the pointer may miss a collider and still pick it, so that thin walls are easy to hit.
const REACH: f32 = 6.;

/// Keeps [`Pointer`] up to date.
pub fn plugin(app: &mut App) {
    app.init_resource::<Pointer>()
        .add_systems(PreUpdate, (locate, pick).chain());
}

/// The mouse in this frame.
#[derive(Resource, Default)]
pub struct Pointer {
    /// Its latest position in the world, or that of the click in a frame that has one.
    pub position: Vec2,
    /// The frontmost entity with a collider there.
    pub over: Option<Entity>,
}

fn locate(
    mut events: MessageReader<WindowEvent>,
    camera: Single<(&Camera, &GlobalTransform)>,
    mut cursor: Local<Option<Vec2>>,
    mut pointer: ResMut<Pointer>,
) {
    // A fast hand is far from where it clicked by the end of the frame.
    let mut click = None;
    for event in events.read() {
        match event {
            WindowEvent::CursorMoved(moved) => *cursor = Some(moved.position),
            WindowEvent::MouseButtonInput(input) if input.state.is_pressed() => click = *cursor,
            _ => {}
        }
    }
    let (camera, camera_transform) = *camera;
    if let Some(pixel) = click.or(*cursor)
        && let Ok(position) = camera.viewport_to_world_2d(camera_transform, pixel)
    {
        pointer.position = position;
    }
}

fn pick(colliders: Query<(Entity, &Collider, &GlobalTransform)>, mut pointer: ResMut<Pointer>) {
    pointer.over = colliders
        .iter()
        .filter_map(|(entity, collider, transform)| {
            let (_, rotation, center) = transform.to_scale_rotation_translation();
            let angle = rotation.to_scaled_axis().z;
            let distance = collider.distance_to_point(center.xy(), angle, pointer.position, true);
            (distance <= REACH).then_some((entity, center.z, distance))
        })
        .max_by(|a, b| a.1.total_cmp(&b.1).then(b.2.total_cmp(&a.2)))
        .map(|(entity, ..)| entity);
}
