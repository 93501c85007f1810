//! Checks that a grid has a shape just where the judge has it.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::app::xy;
use super::judge::{Wall, assert_clear, cells, clearance};
use super::random::point_in;

pub const AREA: Rect = Rect {
    min: Vec2::splat(-120.),
    max: Vec2::splat(120.),
};
pub const CELL: f32 = 8.;
pub const SCALES: [Vec2; 7] = [
    vec2(1., 1.),
    vec2(1.5, 1.5),
    vec2(2., 0.6),
    vec2(-1., 1.),
    vec2(1., -1.),
    vec2(-1.3, -1.3),
    vec2(0.7, -1.8),
];

pub fn pose(x: f32, y: f32, angle: f32, scale: Vec2) -> Transform {
    (xy(x, y).with_rotation(Quat::from_rotation_z(angle))).with_scale(scale.extend(1.))
}

/// `slack` is how far the grid's shapes may reach beyond the walls.
#[track_caller]
pub fn assert_matches(grid: &NavGrid, walls: &[Wall], slack: f32, context: &str) {
    let (mut blocked, mut free) = (0, 0);
    for cell in cells(grid) {
        let point = grid.cell_to_world(cell).unwrap();
        let gap = clearance(walls, point, point);
        let context = || format!("{context}: {point} is {gap} from the shape");
        if gap < 6. {
            blocked += 1;
            assert!(!grid.is_walkable(cell, 6.), "{}", context());
        } else if gap > 6. + CELL {
            free += 1;
            assert!(grid.is_walkable(cell, 6.), "{}", context());
        }
        assert!(!grid.fits(point, gap * 1.002 + 0.05), "{}", context());
        assert!(
            gap < 2. * slack || grid.fits(point, gap * 0.998 - slack),
            "{}",
            context()
        );
    }
    assert!(blocked > 0 && free > 0, "{context}");

    let rng = &mut Rng::with_seed(0);
    for _ in 0..8 {
        let (start, goal) = (point_in(rng, AREA), point_in(rng, AREA));
        if clearance(walls, start, start) > 6.05 + slack {
            let path = grid.find_path(start, goal, 6.).unwrap();
            assert_clear(walls, path.points(), 6., context);
        }
    }
}
