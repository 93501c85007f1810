//! A scene for `bevy_landmass`, on a mesh of rectangles that is made for it outside the timing.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_landmass::{NavMeshHandle, prelude::*};

use crate::scene::{RADIUS, SPEED, Scene};

/// `sight` is the distance between centres, in radii, within which agents avoid each other.
pub fn set_up(app: &mut App, scene: &Scene, sight: Option<f32>) -> Result<Vec<Entity>> {
    app.add_plugins((
        AssetPlugin::default(),
        Landmass2dPlugin::default().in_schedule(PreUpdate),
    ))
    .add_systems(Update, walk);
    let mut options = ArchipelagoOptions::from_agent_radius(RADIUS);
    // With the default, an agent that is pushed a little off the mesh is lost for good.
    options.point_sample_distance = 4. * RADIUS;
    options.neighbourhood = sight.map_or(options.neighbourhood, |sight| (sight - 1.) * RADIUS);

    let world = app.world_mut();
    let archipelago = world.spawn(Archipelago2d::new(options)).id();
    let nav_mesh = Arc::new(mesh(scene).validate()?);
    let handle = world
        .resource_mut::<Assets<NavMesh2d>>()
        .add(NavMesh2d { nav_mesh });
    world.spawn(Island2dBundle {
        island: Island,
        archipelago_ref: ArchipelagoRef2d::new(archipelago),
        nav_mesh: NavMeshHandle(handle),
    });
    let agents = scene.trips.iter().map(|&(start, goal)| {
        let agent = Agent2dBundle {
            agent: default(),
            settings: AgentSettings {
                radius: RADIUS,
                desired_speed: SPEED,
                max_speed: SPEED,
            },
            archipelago_ref: ArchipelagoRef2d::new(archipelago),
        };
        (
            Transform::from_translation(start.extend(0.)),
            agent,
            AgentTarget2d::Point(goal),
        )
    });
    Ok(world.spawn_batch(agents).collect())
}

fn walk(
    time: Res<Time>,
    mut agents: Query<(&AgentDesiredVelocity2d, &mut Velocity2d, &mut Transform)>,
) {
    for (desired, mut velocity, mut transform) in &mut agents {
        velocity.velocity = desired.velocity();
        transform.translation += desired.velocity().extend(0.) * time.delta_secs();
    }
}

/// Cuts the bounds along every side of the walls, grown by the radius, and keeps the free pieces.
fn mesh(scene: &Scene) -> NavigationMesh2d {
    let grown = |wall: &Rect| wall.inflate(RADIUS).intersect(scene.bounds);
    let walls: Vec<Rect> = scene.walls.iter().map(grown).collect();
    let [xs, ys] = [0, 1].map(|axis| {
        let areas = walls.iter().chain([&scene.bounds]);
        let mut cuts: Vec<f32> = areas
            .flat_map(|area| [area.min[axis], area.max[axis]])
            .collect();
        cuts.sort_by(f32::total_cmp);
        cuts.dedup();
        cuts
    });
    let vertices: Vec<Vec2> = ys
        .iter()
        .flat_map(|&y| xs.iter().map(move |&x| vec2(x, y)))
        .collect();
    let row = xs.len();
    let polygons: Vec<Vec<usize>> = (0..vertices.len() - row)
        .filter(|corner| corner % row < row - 1)
        .map(|corner| vec![corner, corner + 1, corner + row + 1, corner + row])
        .filter(|piece| {
            let center = vertices[piece[0]].midpoint(vertices[piece[2]]);
            !walls.iter().any(|wall| wall.contains(center))
        })
        .collect();
    NavigationMesh2d {
        polygon_type_indices: vec![0; polygons.len()],
        vertices,
        polygons,
        height_mesh: None,
    }
}
