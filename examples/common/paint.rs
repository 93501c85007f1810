//! Draws colliders in their true shapes.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_rapier2d::{parry::shape::Shape, prelude::*};

use super::palette;

const SHADOW_OFFSET: Vec3 = Vec3::new(4., -5., -1.);
/// The number of directions in which a shape's outline is sampled.
const OUTLINE_SAMPLES: u16 = 360;

/// Draws everything that has [`Paint`].
pub fn plugin(app: &mut App) {
    app.add_observer(add_meshes)
        .add_systems(PostUpdate, recolor);
}

/// Fills the collider that the entity is spawned with: a convex shape, or a compound of them.
#[derive(Component)]
#[require(Transform, Highlighted)]
pub struct Paint(pub Color);

/// Whether a painted entity is drawn a little lighter than its color.
#[derive(Component, Default, PartialEq)]
pub struct Highlighted(pub bool);

fn add_meshes(
    added: On<Add, Paint>,
    painted: Query<(&Paint, &Collider, &Transform)>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    mut commands: Commands,
) -> Result {
    let (paint, collider, transform) = painted.get(added.entity)?;
    let mesh = meshes.add(mesh_of(&*collider.raw)?);
    commands.entity(added.entity).insert((
        Mesh2d(mesh.clone()),
        MeshMaterial2d(materials.add(paint.0)),
        children![(
            Mesh2d(mesh),
            MeshMaterial2d(materials.add(palette::SHADOW)),
            Transform::from_translation(transform.rotation.inverse() * SHADOW_OFFSET),
        )],
    ));
    Ok(())
}

fn recolor(
    painted: Query<(Ref<Paint>, Ref<Highlighted>, &MeshMaterial2d<ColorMaterial>)>,
    mut materials: ResMut<Assets<ColorMaterial>>,
) {
    for (paint, highlighted, material) in &painted {
        if (paint.is_changed() || highlighted.is_changed())
            && let Some(mut material) = materials.get_mut(material)
        {
            material.color = paint.0.lighter(if highlighted.0 { 0.06 } else { 0. });
        }
    }
}

fn mesh_of(shape: &dyn Shape) -> Result<Mesh> {
    let Some(compound) = shape.as_compound() else {
        return convex_mesh_of(shape);
    };
    let mut parts = compound.shapes().iter().map(|(pose, part)| {
        let transform = bevy_rapier2d::utils::iso_to_transform(pose);
        convex_mesh_of(&**part).map(|mesh| mesh.transformed_by(transform))
    });
    let mut mesh = parts.next().ok_or("a compound has no parts")??;
    for part in parts {
        mesh.merge(&part?)?;
    }
    Ok(mesh)
}

/// Traces any convex shape by asking for its farthest point in each direction.
fn convex_mesh_of(shape: &dyn Shape) -> Result<Mesh> {
    let convex = shape
        .as_support_map()
        .ok_or("only convex colliders and their compounds can be painted")?;
    let mut outline: Vec<Vec2> = (0..OUTLINE_SAMPLES)
        .map(|sample| (f32::from(sample) + 0.5) * TAU / f32::from(OUTLINE_SAMPLES))
        .map(|angle| convex.local_support_point(Vec2::from_angle(angle)))
        .collect();
    outline.dedup_by(|a, b| a.distance(*b) < 0.5);
    // A speck still needs three corners to be a polygon.
    outline.resize(outline.len().max(3), outline[0]);
    Ok(ConvexPolygon::new_unchecked(outline).into())
}
