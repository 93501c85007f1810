//! Dragging things about the arena with the left mouse button.

use bevy::prelude::*;
use leafwing_input_manager::prelude::*;

use super::{arena::ARENA, input, paint::Highlighted, pointer::Pointer};

/// Lets the mouse move every [`Draggable`]. Needs the pointer and paint plugins.
pub fn plugin(app: &mut App) {
    let bindings = InputMap::new([(DragAction::Hold, MouseButton::Left)]);
    app.add_plugins(input::plugin(bindings))
        .init_resource::<Grip>()
        .add_systems(Update, (carry, grab_or_drop, highlight).chain());
}

/// Marks an entity with a collider as one that the mouse can move.
#[derive(Component)]
pub struct Draggable;

#[derive(Actionlike, Reflect, Clone, Debug, PartialEq, Eq, Hash)]
enum DragAction {
    Hold,
}

/// The entity being dragged, and its offset from the pointer.
#[derive(Resource, Default)]
struct Grip(Option<(Entity, Vec2)>);

fn carry(grip: Res<Grip>, pointer: Res<Pointer>, mut transforms: Query<&mut Transform>) {
    if let Some((entity, offset)) = grip.0
        && let Ok(mut transform) = transforms.get_mut(entity)
    {
        let position = pointer.position.clamp(ARENA.min, ARENA.max) + offset;
        transform.translation = position.extend(transform.translation.z);
    }
}

fn grab_or_drop(
    actions: Single<&ActionState<DragAction>>,
    pointer: Res<Pointer>,
    draggables: Query<&Transform, With<Draggable>>,
    mut grip: ResMut<Grip>,
) {
    if actions.just_pressed(&DragAction::Hold) {
        grip.0 = pointer.over.and_then(|entity| {
            let center = draggables.get(entity).ok()?.translation.xy();
            Some((entity, center - pointer.position))
        });
    } else if actions.released(&DragAction::Hold) {
        grip.0 = None;
    }
}

fn highlight(
    grip: Res<Grip>,
    pointer: Res<Pointer>,
    mut draggables: Query<(Entity, &mut Highlighted), With<Draggable>>,
) {
    let chosen = grip.0.map(|(entity, _)| entity).or(pointer.over);
    for (entity, mut highlighted) in &mut draggables {
        highlighted.set_if_neq(Highlighted(chosen == Some(entity)));
    }
}
