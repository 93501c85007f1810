//! The time that repath timers and obstacles' motion go by.

use std::time::Duration;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

#[derive(SystemParam)]
pub struct Clock<'w> {
    current: Option<Res<'w, Time>>,
    game: Option<Res<'w, Time<Virtual>>>,
    real: Option<Res<'w, Time<Real>>>,
}

impl Clock<'_> {
    /// It follows the game's speed, and runs on through a pause, in which a player may well be building.
    pub fn delta(&self) -> Duration {
        let current = self
            .current
            .as_ref()
            .map_or(Duration::ZERO, |time| time.delta());
        let is_paused =
            current.is_zero() && self.game.as_ref().is_some_and(|game| game.is_paused());
        let real = self.real.as_ref().filter(|_| is_paused);
        real.map_or(current, |real| real.delta())
    }
}
