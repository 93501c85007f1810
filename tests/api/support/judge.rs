//! Measures clearance with parry, and with none of the library's own geometry.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::parry::math::Pose;
use bevy_rapier2d::parry::query;
use bevy_rapier2d::parry::shape::{Segment, Shape, SharedShape, TypedShape};
use bevy_rapier2d::parry::transformation::convex_hull;
use bevy_rapier2d::prelude::Collider;

use super::shapes::VOXEL_KEYS;

/// A collider at a position and an angle.
#[derive(Clone, Debug)]
pub struct Wall {
    pub collider: Collider,
    pub position: Vec2,
    pub angle: f32,
}

impl Wall {
    pub fn new(collider: Collider, x: f32, y: f32) -> Self {
        Self {
            collider,
            position: Vec2::new(x, y),
            angle: 0.,
        }
    }

    pub fn transform(&self) -> Transform {
        Transform::from_translation(self.position.extend(0.))
            .with_rotation(Quat::from_rotation_z(self.angle))
    }

    /// The distance from a segment, which is 0 if the segment touches or crosses the wall.
    pub fn distance(&self, a: Vec2, b: Vec2) -> f32 {
        if a.distance(b) < 1e-3 {
            return (self.collider).distance_to_point(self.position, self.angle, a, true);
        }
        let (pose, shape) = (Pose::new(self.position, self.angle), &*self.collider.raw);
        let found = query::distance(&Pose::IDENTITY, &Segment::new(a, b), &pose, shape).unwrap();
        cfg_select! {
            bevy_0_20 => found.distance,
            _ => found,
        }
    }
}

/// A shape as walls that parry can measure. It has no distance query for a heightfield or voxels,
/// and a mirroring scale leaves a box inside out.
pub fn pieces(shape: &dyn Shape, pose: Pose) -> Vec<Wall> {
    let wall = |collider: Collider, center: Vec2| Wall {
        collider,
        position: pose * center,
        angle: pose.rotation.angle(),
    };
    let whole = |collider: Collider| wall(collider, Vec2::ZERO);
    let segment = |segment: Segment| whole(Collider::segment(segment.a, segment.b));
    let cuboid = |half: Vec2| Collider::cuboid(half.x.abs(), half.y.abs());
    match shape.as_typed_shape() {
        TypedShape::Ball(ball) => vec![whole(Collider::ball(ball.radius.abs()))],
        TypedShape::Cuboid(shape) => vec![whole(cuboid(shape.half_extents))],
        TypedShape::RoundCuboid(round) => {
            let Vec2 { x, y } = round.inner_shape.half_extents.abs();
            vec![whole(Collider::round_cuboid(x, y, round.border_radius))]
        }
        TypedShape::Polyline(line) => line.segments().map(segment).collect(),
        TypedShape::HeightField(field) => field.segments().map(segment).collect(),
        TypedShape::TriMesh(mesh) => (mesh.triangles())
            .map(|triangle| whole(Collider::triangle(triangle.a, triangle.b, triangle.c)))
            .collect(),
        TypedShape::Voxels(voxels) => (VOXEL_KEYS.iter().copied())
            .filter(|&key| voxels.voxel_state(key).is_some_and(|s| !s.is_empty()))
            .map(|key| wall(cuboid(voxels.voxel_size() / 2.), voxels.voxel_center(key)))
            .collect(),
        TypedShape::Compound(compound) => (compound.shapes().iter())
            .flat_map(|(local, part)| pieces(&**part, pose * *local))
            .collect(),
        _ => vec![whole(SharedShape(shape.clone_dyn().into()).into())],
    }
}

/// The convex hull of two or more points.
pub fn hull(points: &[Vec2]) -> Wall {
    let collider = match *points {
        [a, b] => Collider::segment(a, b),
        [a, b, c] => Collider::triangle(a, b, c),
        // `Collider::convex_hull` would drop the gentle corners of a curve.
        _ => SharedShape::convex_polyline_unmodified(convex_hull(points))
            .unwrap()
            .into(),
    };
    Wall::new(collider, 0., 0.)
}

/// Points along an ellipse round the origin, up to an angle on each side of the y axis.
pub fn curve(half_size: Vec2, half_angle: f32) -> Vec<Vec2> {
    let angles = (-32..=32_i8).map(|step| f32::from(step) / 32. * half_angle);
    angles
        .map(|angle| Vec2::from_angle(angle).perp() * half_size)
        .collect()
}

/// The wall tiles of a grid.
pub fn tile_walls(grid: &NavGrid) -> Vec<Wall> {
    let square = Collider::cuboid(grid.cell_size() / 2., grid.cell_size() / 2.);
    let centers = cells(grid)
        .filter(|&cell| grid.is_wall(cell))
        .filter_map(|cell| grid.cell_to_world(cell));
    (centers.map(|center| Wall::new(square.clone(), center.x, center.y))).collect()
}

pub fn cells(grid: &NavGrid) -> impl Iterator<Item = IVec2> + use<> {
    let size = grid.size().as_ivec2();
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| IVec2::new(x, y)))
}

#[track_caller]
pub fn assert_same_cells(
    grid: &NavGrid,
    fresh: &NavGrid,
    agents: &[impl Into<PathOptions> + Clone],
    context: &str,
) {
    assert_eq!(grid.size(), fresh.size(), "{context}");
    for agent in agents.iter().cloned().map(Into::<PathOptions>::into) {
        let differs =
            |&cell: &IVec2| grid.is_walkable(cell, &agent) != fresh.is_walkable(cell, &agent);
        assert_eq!(cells(grid).find(differs), None, "{context}: {agent:?}");
    }
}

#[track_caller]
pub fn assert_within(value: f32, expected: f32, tolerance: f32) {
    assert!(
        (value - expected).abs() <= tolerance,
        "{value} is not within {tolerance} of {expected}"
    );
}

/// The distance from a segment to the nearest wall.
pub fn clearance(walls: &[Wall], a: Vec2, b: Vec2) -> f32 {
    let each = walls.iter().map(|wall| wall.distance(a, b));
    each.fold(f32::INFINITY, f32::min)
}

#[track_caller]
pub fn assert_clear(walls: &[Wall], points: &[Vec2], radius: f32, context: &str) {
    for leg in points.windows(2) {
        for wall in walls {
            let gap = wall.distance(leg[0], leg[1]);
            assert!(
                gap > 0. && gap >= radius,
                "{context}: radius {radius}: {leg:?} of {points:?} is {gap} from {wall:?}"
            );
        }
    }
}
