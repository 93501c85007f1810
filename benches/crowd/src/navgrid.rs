//! A scene for `bevy_navgrid`, with its default settings.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;

use crate::scene::{RADIUS, SPEED, Scene};

pub fn set_up(app: &mut App, scene: &Scene) -> Result<Vec<Entity>> {
    let world = app
        .add_plugins(PathfindingPlugin::new(scene.bounds, RADIUS))
        .world_mut();
    for wall in &scene.walls {
        world.spawn((
            Obstacle,
            Collider::cuboid(wall.half_size().x, wall.half_size().y),
            Transform::from_translation(wall.center().extend(0.)),
        ));
    }
    let agents = scene.trips.iter().map(|&(start, goal)| {
        (
            Transform::from_translation(start.extend(0.)),
            PathRequest::to(goal).with_radius(RADIUS),
            PathFollower::new(SPEED),
            Avoidance::default(),
        )
    });
    Ok(world.spawn_batch(agents).collect())
}
