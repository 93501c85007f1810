//! A headless app with the real plugin and real Rapier, on a clock that the test controls.

use std::time::Duration;

use bevy::app::Plugins;
use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;

/// Sixty frames a second, rounded up so that sixty frames make a whole second.
pub const FRAME: Duration = Duration::from_nanos(16_666_667);

/// The bounds of most scenes.
pub const BOUNDS: Rect = Rect {
    min: Vec2::splat(-250.),
    max: Vec2::splat(250.),
};

/// The bounds of a further grid.
pub const DECK: Rect = Rect {
    min: Vec2::splat(-120.),
    max: Vec2::splat(120.),
};

/// The plugin over [`BOUNDS`], with cells of size 5.
pub fn plugin() -> PathfindingPlugin {
    PathfindingPlugin::new(BOUNDS, 5.)
}

pub fn physics() -> RapierPhysicsPlugin<NoUserData> {
    RapierPhysicsPlugin::pixels_per_meter(100.)
}

pub fn app() -> App {
    app_with(plugin())
}

pub fn app_with(plugin: PathfindingPlugin) -> App {
    app_of((plugin, physics()))
}

/// An app with only the given plugins on top of the least that Bevy needs.
pub fn app_of<M>(plugins: impl Plugins<M>) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin))
        .add_plugins(plugins)
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    app.finish();
    app
}

pub fn xy(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x, y, 0.)
}

pub fn at(point: Vec2) -> Transform {
    Transform::from_translation(point.extend(0.))
}

pub trait TestApp {
    fn spawn(&mut self, bundle: impl Bundle) -> Entity;
    fn path(&self, entity: Entity) -> &NavPath;
    fn grid(&self) -> &NavGrid;
    fn grid_mut(&mut self) -> Mut<'_, NavGrid>;
    fn local(&self, entity: Entity) -> &LocalGrid;
    /// Puts a question to all the grids.
    fn ask<R>(&mut self, question: impl FnOnce(&NavGrids) -> R) -> R;
    fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_>;
    fn transform_mut(&mut self, entity: Entity) -> Mut<'_, Transform>;
    fn settings_mut(&mut self) -> Mut<'_, PathfindingSettings>;
    fn physics_mut(&mut self) -> Mut<'_, RapierConfiguration>;
    fn stats(&self) -> PathfindingStats;
    /// Runs some frames, and returns the solves and the searches in them.
    fn run_frames(&mut self, frames: u32) -> (u32, u32);
    /// Whether a point is blocked. Its cell and the real shapes must agree.
    fn is_blocked(&self, x: f32, y: f32) -> bool;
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

    fn grid_mut(&mut self) -> Mut<'_, NavGrid> {
        self.world_mut().resource_mut()
    }

    fn local(&self, entity: Entity) -> &LocalGrid {
        self.world().get(entity).unwrap()
    }

    fn ask<R>(&mut self, question: impl FnOnce(&NavGrids) -> R) -> R {
        question(
            &SystemState::<NavGrids>::new(self.world_mut())
                .get(self.world())
                .unwrap(),
        )
    }

    fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    fn transform_mut(&mut self, entity: Entity) -> Mut<'_, Transform> {
        self.world_mut().get_mut(entity).unwrap()
    }

    fn settings_mut(&mut self) -> Mut<'_, PathfindingSettings> {
        self.world_mut().resource_mut()
    }

    fn physics_mut(&mut self) -> Mut<'_, RapierConfiguration> {
        let world = self.world_mut();
        let mut contexts = world.query_filtered::<Entity, With<DefaultRapierContext>>();
        let context = contexts.single(world).unwrap();
        world.get_mut(context).unwrap()
    }

    fn stats(&self) -> PathfindingStats {
        *self.world().resource()
    }

    fn run_frames(&mut self, frames: u32) -> (u32, u32) {
        (0..frames).fold((0, 0), |(solves, searches), _| {
            self.update();
            let stats = self.stats();
            (solves + stats.solves, searches + stats.searches)
        })
    }

    #[track_caller]
    fn is_blocked(&self, x: f32, y: f32) -> bool {
        let (grid, point) = (self.grid(), Vec2::new(x, y));
        let is_walkable = grid.is_walkable(grid.world_to_cell(point).unwrap(), 0.);
        assert_eq!(is_walkable, grid.fits(point, 0.), "at {point}");
        !is_walkable
    }
}

/// An agent at (-100, 0) that asks for a path to (100, 0).
pub fn crossing() -> (Transform, PathRequest) {
    (xy(-100., 0.), PathRequest::to(Vec2::new(100., 0.)))
}

/// A wall 20 thick, from `bottom` to `top`, across the way of [`crossing`].
pub fn barrier(bottom: f32, top: f32) -> (Obstacle, Collider, Transform) {
    let collider = Collider::cuboid(10., (top - bottom) / 2.);
    (Obstacle, collider, xy(0., bottom.midpoint(top)))
}

/// Records the events of one type. The function that is returned takes those seen since its last call.
pub fn watch<E: Event + Clone>(app: &mut App) -> impl Fn() -> Vec<E> + use<E> {
    let (sender, receiver) = std::sync::mpsc::channel();
    app.add_observer(move |event: On<E>| _ = sender.send(event.event().clone()));
    move || receiver.try_iter().collect()
}

pub fn end_of(path: &NavPath) -> Vec2 {
    *path.points().last().unwrap()
}
