//! Binds an example's actions to keys and buttons, through leafwing.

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
                keep_quick_taps
                    .after(InputManagerSystem::Unify)
                    .before(InputManagerSystem::Update),
            )
            .world_mut()
            .spawn(bindings.clone());
    }
}

/// leafwing misses a key that goes down and up within one frame. This holds it down for that frame.
fn keep_quick_taps(keys: Res<ButtonInput<KeyCode>>, mut store: ResMut<CentralInputStore>) {
    for &key in keys.get_just_pressed() {
        store.update_buttonlike(key, ButtonValue::from_pressed(true));
    }
}
