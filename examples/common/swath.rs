//! Shades the ground that an agent sweeps along its path, to show its clearance.

use bevy::{asset::AssetEventSystems, camera::visibility::NoFrustumCulling, prelude::*};
use bevy_navgrid::prelude::*;

use super::palette::{self, layer};

/// Shades the path of every request that has a radius.
pub fn plugin(app: &mut App) {
    // A mesh that changes after the asset events are sent is drawn a frame late.
    app.add_systems(
        PostUpdate,
        redraw
            .after(PathfindingSystems::Solve)
            .before(AssetEventSystems),
    );
}

/// The agent whose swath this mesh is.
#[derive(Component)]
#[relationship(relationship_target = Swath)]
struct SwathOf(Entity);

#[derive(Component)]
#[relationship_target(relationship = SwathOf, linked_spawn)]
struct Swath(Entity);

fn redraw(
    agents: Query<(Entity, &PathRequest, &NavPath, Option<&Swath>), Changed<NavPath>>,
    drawn: Query<&Mesh2d>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    mut commands: Commands,
) -> Result {
    for (agent, request, path, swath) in &agents {
        let mesh = swath_mesh(path.points(), request.radius.unwrap_or(0.))?;
        if let Some(swath) = swath {
            meshes.insert(drawn.get(swath.0)?, mesh)?;
        } else {
            commands.spawn((
                SwathOf(agent),
                Mesh2d(meshes.add(mesh)),
                MeshMaterial2d(materials.add(palette::SWATH)),
                Transform::from_xyz(0., 0., layer::MARKINGS),
                // The mesh changes, and the bounds that culling works from would not.
                NoFrustumCulling,
            ));
        }
    }
    Ok(())
}

fn swath_mesh(points: &[Vec2], radius: f32) -> Result<Mesh> {
    let mut mesh = Mesh::from(Rectangle::from_length(0.));
    for &[from, to] in points.array_windows() {
        let placement = Transform::from_translation(from.midpoint(to).extend(0.))
            .with_rotation(Quat::from_rotation_z((to - from).perp().to_angle()));
        let leg = Mesh::from(Capsule2d::new(radius, from.distance(to)));
        mesh.merge(&leg.transformed_by(placement))?;
    }
    Ok(mesh)
}
