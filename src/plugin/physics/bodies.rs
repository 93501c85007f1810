//! The bodies that followers drive, under whichever physics the app simulates.

use std::marker::PhantomData;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

/// The seconds that the coming physics step lasts.
#[derive(Clone, Copy)]
pub struct Timing {
    /// For a body that is moved by its velocity.
    pub simulated: f32,
    /// For a body that is put in place.
    pub placed: f32,
}

/// What physics makes of an entity.
#[derive(Clone, Copy, Default)]
pub struct Body {
    /// Whether it has a rigid body of any sort.
    pub is_rigid: bool,
    /// Whether that is moved by its velocity.
    pub has_velocity: bool,
    /// Whether contacts stop it.
    pub is_dynamic: bool,
    pub has_controller: bool,
    /// Where it really is, if its transform trails it.
    pub position: Option<Vec2>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Rates {
    pub linear: Vec2,
    pub angular: f32,
}

/// Moves the bodies of one physics crate.
pub trait Engine: Sync {
    /// `None` if the app does not simulate with this crate.
    fn timing(&self, frame: f32) -> Option<Timing>;

    fn body(&self, entity: Entity) -> Body;

    fn rates(&self, entity: Entity) -> Option<Rates>;

    fn set_rates(&mut self, entity: Entity, rates: Rates, commands: &mut Commands);

    /// Has a character controller take a step.
    fn control(&mut self, _: Entity, _: Vec2) {}
}

#[derive(SystemParam)]
pub struct Engines<'w, 's> {
    time: Res<'w, Time>,
    #[cfg(feature = "rapier")]
    rapier: super::rapier::RapierBodies<'w, 's>,
    #[cfg(feature = "avian")]
    avian: super::avian::AvianBodies<'w, 's>,
    _state: PhantomData<&'s ()>,
}

impl Engines<'_, '_> {
    /// The seconds since the last step of whatever is no body.
    pub fn frame(&self) -> f32 {
        self.time.delta_secs()
    }

    /// The engine that the app simulates with, and its coming step.
    pub fn running(&mut self) -> Option<(&mut dyn Engine, Timing)> {
        let frame = self.frame();
        let engines: [&mut dyn Engine; _] = [
            #[cfg(feature = "rapier")]
            &mut self.rapier,
            #[cfg(feature = "avian")]
            &mut self.avian,
        ];
        engines
            .into_iter()
            .find_map(|engine| engine.timing(frame).map(|timing| (engine, timing)))
    }
}
