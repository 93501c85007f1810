//! Binds an example's actions to keys and buttons, through leafwing.

use std::hash::Hash;

use bevy::{prelude::*, reflect::GetTypeRegistration};
use leafwing_input_manager::{
    buttonlike::ButtonValue, plugin::InputManagerSystem, prelude::*,
    user_input::updating::CentralInputStore,
};

/// Makes the actions readable through `Single<&ActionState<A>>` and `action_just_pressed`.
pub fn plugin<A: Actionlike + TypePath + GetTypeRegistration>(
    bindings: InputMap<A>,
) -> impl Plugin {
    move |app: &mut App| {
        app.add_plugins(InputManagerPlugin::<A>::default())
            .add_systems(
                PreUpdate,
                (keep_quick_taps::<KeyCode>, keep_quick_taps::<MouseButton>)
                    .after(InputManagerSystem::Unify)
                    .before(InputManagerSystem::Update),
            )
            .world_mut()
            .spawn(bindings.clone());
    }
}

/// leafwing misses a button that goes down and up within one frame, as a tap on a touchpad can.
/// This holds such a button down for that frame.
fn keep_quick_taps<B: Buttonlike + Copy + Eq + Hash>(
    buttons: Res<ButtonInput<B>>,
    mut store: ResMut<CentralInputStore>,
) {
    for &button in buttons.get_just_pressed() {
        store.update_buttonlike(button, ButtonValue::from_pressed(true));
    }
}
