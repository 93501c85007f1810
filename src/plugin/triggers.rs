//! The lifecycle triggers, which Bevy 0.19 and 0.20 spell differently.

use bevy::prelude::*;

#[cfg(not(bevy_0_20))]
pub type OnInsert<'w, 't, B> = On<'w, 't, Insert, B>;
#[cfg(not(bevy_0_20))]
pub type OnRemove<'w, 't, B> = On<'w, 't, Remove, B>;
#[cfg(not(bevy_0_20))]
pub type OnDiscard<'w, 't, B> = On<'w, 't, Discard, B>;

#[cfg(bevy_0_20)]
pub type OnInsert<'w, 't, B> = On<'w, 't, Insert<B>>;
#[cfg(bevy_0_20)]
pub type OnRemove<'w, 't, B> = On<'w, 't, Remove<B>>;
#[cfg(bevy_0_20)]
pub type OnDiscard<'w, 't, B> = On<'w, 't, Discard<B>>;
