//! The bodies that followers drive, under whichever physics the app simulates.

use std::marker::PhantomData;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

/// A rigid body or a character controller.
#[derive(Clone, Copy)]
pub struct Body {
    /// How long its coming physics step lasts.
    pub seconds: f32,
    /// Whether it is moved by its velocity.
    pub has_velocity: bool,
    /// Whether contacts stop it.
    pub is_dynamic: bool,
    pub has_controller: bool,
    /// Where it really is, if its transform trails it.
    pub position: Option<Vec2>,
    /// The most that physics lets its velocity be, and how to raise that.
    pub top_speed: Option<(f32, &'static str)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Rates {
    pub linear: Vec2,
    pub angular: f32,
}

/// Moves the bodies of one physics crate.
pub trait Engine: Sync {
    /// Whether the app simulates with this crate.
    fn is_running(&self) -> bool;

    /// `frame` is the schedule's own step, and `shown` where the entity's transform has it.
    fn body(&self, entity: Entity, frame: f32, shown: Vec2) -> Option<Body>;

    fn rates(&self, entity: Entity) -> Option<Rates>;

    fn set_rates(&mut self, entity: Entity, rates: Rates, commands: &mut Commands);

    /// Has a character controller take a step.
    fn control(&self, _: Entity, _: Vec2, _: &mut Commands) {}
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

    /// The engine that the app simulates with.
    pub fn running(&mut self) -> Option<&mut dyn Engine> {
        let engines: [&mut dyn Engine; _] = [
            #[cfg(feature = "rapier")]
            &mut self.rapier,
            #[cfg(feature = "avian")]
            &mut self.avian,
        ];
        engines.into_iter().find(|engine| engine.is_running())
    }
}
