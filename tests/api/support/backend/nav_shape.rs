//! `NavShape`s, in an app with no physics.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::parry::shape::TypedShape;

use super::Backend;
use crate::support::app::{app_of, at};
use crate::support::judge::{Wall, curve, hull};

pub struct NoPhysics;

fn capsule(a: Vec2, b: Vec2, radius: f32) -> (NavShape, Transform) {
    let upright = Quat::from_rotation_z((b - a).to_angle() - PI / 2.);
    (
        Capsule2d::new(radius, a.distance(b)).into(),
        at(a.midpoint(b)).with_rotation(upright),
    )
}

impl Backend for NoPhysics {
    type Shape = NavShape;

    fn app(plugin: PathfindingPlugin, _: bool) -> App {
        app_of(plugin)
    }

    fn convert(piece: &Wall) -> Vec<(NavShape, Transform)> {
        let rectangle = |half_size: Vec2| NavShape::from(Rectangle { half_size });
        let shape = match piece.collider.raw.as_typed_shape() {
            TypedShape::Ball(ball) => Circle::new(ball.radius).into(),
            TypedShape::Cuboid(cuboid) => rectangle(cuboid.half_extents),
            TypedShape::Segment(line) => Segment2d::new(line.a, line.b).into(),
            TypedShape::Triangle(it) => Triangle2d::new(it.a, it.b, it.c).into(),
            TypedShape::ConvexPolygon(it) => NavShape::polygon(it.points().iter().copied()),
            TypedShape::Capsule(it) => return vec![capsule(it.segment.a, it.segment.b, it.radius)],
            TypedShape::RoundCuboid(round) => {
                let half = round.inner_shape.half_extents;
                let corners = [-half, half.with_y(-half.y), half, half.with_x(-half.x)];
                let sides =
                    (0..4).map(|i| capsule(corners[i], corners[(i + 1) % 4], round.border_radius));
                return sides
                    .chain([(rectangle(half), Transform::IDENTITY)])
                    .collect();
            }
            other => panic!("{other:?} has no equal"),
        };
        vec![(shape, Transform::IDENTITY)]
    }
}

/// What a `NavShape` should cover, as the convex hulls of some sets of points.
#[derive(Component, Clone)]
pub struct Hulls(Vec<Vec<Vec2>>);

impl Hulls {
    pub fn walls(&self, transform: &GlobalTransform) -> Vec<Wall> {
        let place = |point: &Vec2| transform.transform_point(point.extend(0.)).xy();
        (self.0.iter())
            .map(|points| hull(&points.iter().map(place).collect::<Vec<_>>()))
            .collect()
    }
}

/// One of every sort. Each reaches about `size` from its origin.
pub fn every_shape(size: f32) -> Vec<(&'static str, (NavShape, Hulls))> {
    let [a, b, c, d] =
        [(-1., -0.5), (0.9, -0.7), (0.6, 0.8), (0.2, -0.1)].map(|p| Vec2::from(p) * size);
    let (half, round) = (size / 2., Vec2::splat(size));
    let (oval, arc) = (vec2(size, half), Arc2d::new(size, 2.));
    let bow = curve(round, 2.);
    let ends = curve(Vec2::splat(half), PI)
        .into_iter()
        .map(|p| p + Vec2::Y * half.copysign(p.y));
    let ring = curve(round, PI);
    let ring = ring
        .windows(2)
        .map(|it| vec![it[0], it[1], it[1] / 2., it[0] / 2.]);
    let slices = bow.windows(2).map(|it| vec![Vec2::ZERO, it[0], it[1]]);
    let pentagon = (0..5_u8).map(|i| Vec2::from_angle(f32::from(i) * TAU / 5.).perp() * size);
    let lines = |points: &[Vec2]| points.windows(2).map(<[Vec2]>::to_vec).collect();
    let four = |corner: Vec2| {
        vec![
            corner,
            -corner,
            corner.with_x(-corner.x),
            corner.with_y(-corner.y),
        ]
    };
    let shapes: [(_, NavShape, Vec<Vec<Vec2>>); _] = [
        ("circle", Circle::new(size).into(), vec![curve(round, PI)]),
        (
            "ellipse",
            Ellipse::new(size, half).into(),
            vec![curve(oval, PI)],
        ),
        (
            "capsule",
            Capsule2d::new(half, size).into(),
            vec![ends.collect()],
        ),
        (
            "rectangle",
            Rectangle::from_size(2. * oval).into(),
            vec![four(oval)],
        ),
        (
            "rhombus",
            Rhombus::new(2. * size, size).into(),
            vec![
                Vec2::AXES
                    .iter()
                    .flat_map(|&axis| [axis * oval, -axis * oval])
                    .collect(),
            ],
        ),
        (
            "triangle",
            Triangle2d::new(a, c, b).into(),
            vec![vec![a, b, c]],
        ),
        (
            "pentagon",
            RegularPolygon::new(size, 5).into(),
            vec![pentagon.collect()],
        ),
        (
            "convex",
            ConvexPolygon::new([a, b, c]).unwrap().into(),
            vec![vec![a, b, c]],
        ),
        (
            "dart",
            Polygon::new([a, b, c, d]).into(),
            vec![vec![a, b, d], vec![b, c, d]],
        ),
        (
            "spiked",
            NavShape::polygon([a, b, c, b, d]),
            vec![vec![a, b, d], vec![b, c]],
        ),
        ("segment", Segment2d::new(a, c).into(), lines(&[a, c])),
        (
            "polyline",
            Polyline2d::new([a, b, c, d]).into(),
            lines(&[a, b, c, d]),
        ),
        ("annulus", Annulus::new(half, size).into(), ring.collect()),
        ("arc", arc.into(), lines(&bow)),
        ("sector", CircularSector::from(arc).into(), slices.collect()),
        (
            "circular segment",
            CircularSegment::from(arc).into(),
            vec![bow.clone()],
        ),
    ];
    shapes
        .map(|(name, shape, hulls)| (name, (shape, Hulls(hulls))))
        .into()
}
