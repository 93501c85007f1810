//! Avian's colliders, and the same shapes for the judge.

use std::f32::consts::PI;

use avian2d::collision::collider::{EllipseColliderShape, RegularPolygonColliderShape};
use avian2d::parry::shape::{Segment, Shape, SharedShape, TypedShape};
use avian2d::prelude::{Collider, Gravity, PhysicsPlugins};
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::parry::math::Pose;
use bevy_rapier2d::parry::shape::TypedShape as JudgedShape;
use bevy_rapier2d::prelude::Collider as Judged;

use super::Backend;
use crate::support::app::app_of;
use crate::support::judge::{Wall, curve, hull};
use crate::support::shapes::VOXEL_KEYS;

pub struct Avian;

impl Backend for Avian {
    type Shape = Collider;

    fn app(plugin: PathfindingPlugin, is_fixed: bool) -> App {
        let physics = match is_fixed {
            true => PhysicsPlugins::default(),
            false => PhysicsPlugins::new(PostUpdate),
        };
        let mut app = app_of((plugin, physics.with_length_unit(100.)));
        app.insert_resource(Gravity::ZERO);
        app
    }

    fn convert(piece: &Wall) -> Vec<(Collider, Transform)> {
        let collider = match piece.collider.raw.as_typed_shape() {
            JudgedShape::Ball(ball) => Collider::circle(ball.radius),
            JudgedShape::Cuboid(it) => Rectangle::from_size(2. * it.half_extents).into(),
            JudgedShape::Segment(line) => Collider::segment(line.a, line.b),
            JudgedShape::Triangle(it) => Collider::triangle(it.a, it.b, it.c),
            JudgedShape::ConvexPolygon(it) => SharedShape::convex_hull(it.points()).unwrap().into(),
            JudgedShape::Capsule(it) => {
                Collider::capsule_endpoints(it.radius, it.segment.a, it.segment.b)
            }
            JudgedShape::RoundCuboid(round) => {
                let size = 2. * round.inner_shape.half_extents;
                Collider::round_rectangle(size.x, size.y, round.border_radius)
            }
            other => panic!("{other:?} has no equal"),
        };
        vec![(collider, Transform::IDENTITY)]
    }
}

/// One of every sort. Each reaches about `size` from its origin, and is lopsided if its sort can be.
pub fn every_shape(size: f32) -> Vec<(&'static str, Collider)> {
    let [a, b, c, d] =
        [(-1., -0.5), (0.9, -0.7), (0.6, 0.8), (-0.3, 0.4)].map(|p| Vec2::from(p) * size);
    let (half, border) = (size / 2., size / 5.);
    let parts = vec![
        (a, 0.5, Collider::rectangle(size, border)),
        (b, 0., Collider::circle(border)),
        (c, -1., Collider::ellipse(half, border)),
        (d, 2., Collider::regular_polygon(border, 3)),
    ];
    let round_hull = SharedShape::round_convex_hull(&[a, b, c, d], border).unwrap();
    vec![
        ("circle", Collider::circle(size)),
        ("ellipse", Collider::ellipse(size, half)),
        ("rectangle", Collider::rectangle(2. * size, size)),
        (
            "round rectangle",
            Collider::round_rectangle(2. * size, size, border),
        ),
        ("regular polygon", Collider::regular_polygon(size, 5)),
        ("capsule", Collider::capsule_endpoints(border, a, c)),
        ("segment", Collider::segment(a, c)),
        ("triangle", Collider::triangle(a, b, c)),
        (
            "round triangle",
            SharedShape::round_triangle(a, b, c, border).into(),
        ),
        ("polyline", Collider::polyline(vec![a, b, c, d], None)),
        (
            "convex",
            SharedShape::convex_hull(&[a, b, c, d]).unwrap().into(),
        ),
        ("round convex", round_hull.into()),
        (
            "trimesh",
            Collider::trimesh(vec![a, b, c, d, Vec2::ZERO], vec![[0, 1, 4], [2, 3, 4]]),
        ),
        (
            "heightfield",
            Collider::heightfield(vec![0., 1., -0.5, 0.3], vec2(2. * size, size)),
        ),
        (
            "voxels",
            Collider::voxels(vec2(half, 0.4 * size), &VOXEL_KEYS),
        ),
        ("compound", Collider::compound(parts)),
        ("halfspace", Collider::half_space(vec2(0.6, 0.8))),
    ]
}

/// One of Avian's shapes as walls that the judge can measure.
pub fn walls(shape: &dyn Shape, pose: Pose) -> Vec<Wall> {
    let wall = |collider: Judged| Wall {
        collider,
        position: pose.translation,
        angle: pose.rotation.angle(),
    };
    let solid = |points: &[Vec2]| wall(hull(points).collider);
    let round =
        |points: &[Vec2], border: f32| wall(Judged::round_convex_hull(points, border).unwrap());
    let line = |line: Segment| solid(&[line.a, line.b]);
    let corners = |half: Vec2| [-half, half.with_y(-half.y), half, half.with_x(-half.x)];
    match shape.as_typed_shape() {
        TypedShape::Ball(ball) => vec![wall(Judged::ball(ball.radius))],
        TypedShape::Cuboid(it) => vec![solid(&corners(it.half_extents))],
        TypedShape::RoundCuboid(it) => vec![round(
            &corners(it.inner_shape.half_extents),
            it.border_radius,
        )],
        TypedShape::Capsule(it) => {
            vec![wall(Judged::capsule(it.segment.a, it.segment.b, it.radius))]
        }
        TypedShape::Segment(it) => vec![line(*it)],
        TypedShape::Triangle(it) => vec![solid(it.vertices())],
        TypedShape::RoundTriangle(it) => vec![round(it.inner_shape.vertices(), it.border_radius)],
        TypedShape::ConvexPolygon(it) => vec![solid(it.points())],
        TypedShape::RoundConvexPolygon(it) => {
            vec![round(it.inner_shape.points(), it.border_radius)]
        }
        TypedShape::Polyline(it) => it.segments().map(line).collect(),
        TypedShape::HeightField(it) => it.segments().map(line).collect(),
        TypedShape::TriMesh(it) => it.triangles().map(|it| solid(it.vertices())).collect(),
        TypedShape::HalfSpace(it) => vec![wall(Judged::halfspace(it.normal).unwrap())],
        TypedShape::Voxels(it) => {
            let square =
                |key: IVec2| corners(it.voxel_size() / 2.).map(|c| c + it.voxel_center(key));
            VOXEL_KEYS.map(|key| solid(&square(key))).into()
        }
        TypedShape::Compound(it) => (it.shapes().iter())
            .flat_map(|(local, part)| {
                walls(
                    &**part,
                    pose * Pose::new(local.translation, local.rotation.angle()),
                )
            })
            .collect(),
        TypedShape::Custom(it) => match it.as_shape::<EllipseColliderShape>() {
            Some(ellipse) => vec![solid(&curve(ellipse.half_size, PI))],
            None => {
                let polygon = it.as_shape::<RegularPolygonColliderShape>().unwrap();
                let support = polygon.as_support_map().unwrap();
                let corners = curve(Vec2::ONE, PI)
                    .into_iter()
                    .map(|to| support.local_support_point(to));
                vec![solid(&corners.collect::<Vec<_>>())]
            }
        },
    }
}
