//! A headless app with the real plugin and real Rapier, on a clock that the test controls.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;

/// Sixty frames a second, rounded up so that sixty frames make a whole second.
pub const FRAME: Duration = Duration::from_nanos(16_666_667);

pub fn app_with(plugin: PathfindingPlugin) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, plugin))
        .add_plugins(RapierPhysicsPlugin::<NoUserData>::pixels_per_meter(100.))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    app.finish();
    app
}

pub fn at(point: Vec2) -> Transform {
    Transform::from_translation(point.extend(0.))
}

pub trait TestApp {
    fn spawn(&mut self, bundle: impl Bundle) -> Entity;
    fn path(&self, entity: Entity) -> &NavPath;
    fn grid(&self) -> &NavGrid;
}

impl TestApp for App {
    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    fn path(&self, entity: Entity) -> &NavPath {
        self.world().get(entity).unwrap()
    }

    fn grid(&self) -> &NavGrid {
        self.world().resource()
    }
}
