//! One collider of every kind that Rapier has.

use bevy::prelude::*;
use bevy_rapier2d::prelude::Collider;

/// The filled voxels of the voxel shape: a hook, and one that stands apart.
pub const VOXEL_KEYS: [IVec2; 5] = [
    IVec2::new(-2, -1),
    IVec2::new(-1, -1),
    IVec2::new(0, -1),
    IVec2::new(0, 0),
    IVec2::new(-2, 1),
];

/// Each reaches about `size` from its origin, and is lopsided if its kind can be.
pub fn every_shape(size: f32) -> Vec<(&'static str, Collider)> {
    let [a, b, c, d] =
        [(-1., -0.5), (0.9, -0.7), (0.6, 0.8), (-0.3, 0.4)].map(|p| Vec2::from(p) * size);
    let (half, border) = (size / 2., size / 5.);
    let heights = vec![0., 1., -0.5, 0.3];
    let parts = vec![
        (a, 0.5, Collider::cuboid(half, border)),
        (b, 0., Collider::ball(border)),
        (c, -1., Collider::capsule_x(border, border)),
        (d, 2., Collider::round_cuboid(border, border, border)),
    ];
    vec![
        ("ball", Collider::ball(size)),
        ("cuboid", Collider::cuboid(size, half)),
        ("round cuboid", Collider::round_cuboid(size, half, border)),
        ("capsule", Collider::capsule(a, c, border)),
        ("segment", Collider::segment(a, c)),
        ("triangle", Collider::triangle(a, b, c)),
        ("round triangle", Collider::round_triangle(a, b, c, border)),
        ("polyline", Collider::polyline(vec![a, b, c, d], None)),
        ("convex", Collider::convex_hull(&[a, b, c, d]).unwrap()),
        (
            "round convex",
            Collider::round_convex_hull(&[a, b, c, d], border).unwrap(),
        ),
        (
            "trimesh",
            Collider::trimesh(vec![a, b, c, d, Vec2::ZERO], vec![[0, 1, 4], [2, 3, 4]]).unwrap(),
        ),
        (
            "heightfield",
            Collider::heightfield(heights, Vec2::new(2. * size, size)),
        ),
        (
            "voxels",
            Collider::voxels(Vec2::new(half, 0.4 * size), &VOXEL_KEYS),
        ),
        ("compound", Collider::compound(parts)),
        (
            "halfspace",
            Collider::halfspace(Vec2::new(0.6, 0.8)).unwrap(),
        ),
    ]
}
