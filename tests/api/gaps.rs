//! Gaps that an agent fits through, but that are too narrow for the cells.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;

use crate::support::judge::{Wall, assert_clear};

const RADIUS: f32 = 8.;

/// Two rooms, joined by a corridor 20 wide and 300 long that runs along a border between cells.
fn rooms() -> (NavGrid, Vec<Wall>) {
    let mut grid = NavGrid::new(Rect::new(-400., -200., 400., 200.), 8.).unwrap();
    let walls = [-110., 110.].map(|y| Wall {
        collider: Collider::cuboid(150., 100.),
        position: vec2(0., y),
        angle: 0.,
    });
    for wall in &walls {
        grid.add_obstacle(&wall.collider, wall.transform()).unwrap();
    }
    (grid, walls.into())
}

#[test]
fn a_goal_in_plain_sight_is_reached_whatever_the_ground_costs_elsewhere() {
    let (mut grid, _) = rooms();
    grid.set_cost(IVec2::ZERO, 0.5).unwrap();
    let (start, goal) = (vec2(-300., 0.), vec2(300., 0.));
    assert_eq!(
        grid.find_path(start, goal, RADIUS).unwrap().points(),
        [start, goal]
    );
    assert_eq!(grid.is_connected(start, goal, RADIUS), Ok(true));
    let (nearest, path) = grid
        .find_nearest(start, &[vec2(300., 150.), goal], RADIUS)
        .unwrap();
    assert_eq!((nearest, path.points()), (1, &[start, goal][..]));
}

#[test]
fn an_agent_deep_in_a_gap_walks_out_by_the_end_that_leads_on() {
    let (grid, walls) = rooms();
    for goal in [vec2(-200., 150.), vec2(200., -150.)] {
        let path = grid.find_path(Vec2::ZERO, goal, RADIUS).unwrap();
        assert_eq!(
            (path.status(), path.points().last()),
            (PathStatus::Complete, Some(&goal))
        );
        assert_clear(&walls, path.points(), RADIUS, "out of the gap");
        assert_eq!(grid.is_connected(Vec2::ZERO, goal, RADIUS), Ok(true));
    }
    let outside = grid
        .find_path(Vec2::ZERO, vec2(900., 100.), RADIUS)
        .unwrap();
    assert_eq!(outside.points().last(), Some(&vec2(396., 100.)));
}

#[test]
fn the_nearest_goal_in_plain_sight_is_judged_by_its_straight_cost() {
    let grid = NavGrid::default();
    let goals = [vec2(800., 0.), Vec2::from_angle(0.39) * 760.];
    assert_eq!(grid.find_nearest(Vec2::ZERO, &goals, 0.).unwrap().0, 1);
}
