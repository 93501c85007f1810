//! Where the mouse points in the world, and what it points at.

use std::collections::{HashMap, VecDeque};

use bevy::{prelude::*, window::WindowEvent};
use bevy_rapier2d::prelude::*;
use leafwing_input_manager::{
    buttonlike::ButtonValue, plugin::InputManagerSystem, user_input::updating::CentralInputStore,
};

/// How far the pointer may miss a collider and still pick it, so that thin walls are easy to hit.
const REACH: f32 = 6.;

/// Keeps [`Pointer`] up to date, in step with the mouse's actions. Needs an input plugin.
pub fn plugin(app: &mut App) {
    app.init_resource::<Pointer>().add_systems(
        PreUpdate,
        (follow_mouse, pick)
            .chain()
            .after(InputManagerSystem::Unify)
            .before(InputManagerSystem::Update),
    );
}

/// The mouse in this frame.
#[derive(Resource, Default)]
pub struct Pointer {
    /// Its position in the world.
    pub position: Vec2,
    /// The frontmost entity with a collider there.
    pub over: Option<Entity>,
}

#[derive(Default)]
struct Mouse {
    backlog: VecDeque<WindowEvent>,
    pixel: Option<Vec2>,
    buttons: HashMap<MouseButton, bool>,
}

/// Takes in the mouse's events up to the next press or release, and leaves the rest for later
/// frames. However slow the frame, each click then counts, and counts where it was made.
fn follow_mouse(
    mut events: MessageReader<WindowEvent>,
    camera: Single<(&Camera, &GlobalTransform)>,
    mut mouse: Local<Mouse>,
    mut store: ResMut<CentralInputStore>,
    mut pointer: ResMut<Pointer>,
) {
    mouse.backlog.extend(events.read().cloned());
    while let Some(event) = mouse.backlog.pop_front() {
        match event {
            WindowEvent::CursorMoved(moved) => mouse.pixel = Some(moved.position),
            WindowEvent::MouseButtonInput(input) => {
                mouse.buttons.insert(input.button, input.state.is_pressed());
                break;
            }
            _ => {}
        }
    }
    for (&button, &pressed) in &mouse.buttons {
        store.update_buttonlike(button, ButtonValue::from_pressed(pressed));
    }
    let (camera, camera_transform) = *camera;
    if let Some(pixel) = mouse.pixel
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
