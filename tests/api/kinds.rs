//! Kinds of obstacle, and agents that ignore some.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::app::*;
use crate::support::backend::Backend;
use crate::support::backend::nav_shape::NoPhysics;
use crate::support::judge::assert_same_cells;
use crate::support::random::{self, between, point_in};

const LOW: ObstacleKind = ObstacleKind(1);
const GLASS: ObstacleKind = ObstacleKind(31);
const SEALED: PathStatus = PathStatus::Partial(PartialReason::SealedOff);

/// A wall from one side of the bounds to the other, across the way of [`crossing`].
fn divider() -> (Obstacle, NavShape) {
    (Obstacle, Rectangle::new(20., 600.).into())
}

fn flyer(app: &mut App, kind: ObstacleKind) -> Entity {
    let (start, request) = crossing();
    app.spawn((start, request.ignoring(kind)))
}

#[test]
fn ignoring_a_kind_is_the_same_as_its_obstacles_not_being_there() {
    for seed in 0..25 {
        let rng = &mut Rng::with_seed(seed);
        let [mut all, mut heeded] = [(); 2].map(|()| NavGrid::new(BOUNDS, 8.).unwrap());
        for _ in 0..60 {
            let (wall, kind) = (
                random::wall(rng, BOUNDS, 50.),
                rng.choice([default(), LOW, GLASS, ObstacleKind(7)])
                    .unwrap(),
            );
            for (shape, transform) in NoPhysics::shapes(&wall) {
                let id = all.add_obstacle(&shape, transform).unwrap();
                all.set_obstacle_kind(id, kind).unwrap();
                if kind != LOW && kind != GLASS {
                    heeded.add_obstacle(&shape, transform).unwrap();
                }
            }
        }
        let plain = PathOptions::from(between(rng, 0., 12.));
        let flying = plain.clone().ignoring(LOW).ignoring(GLASS);
        // The tables of an agent that heeds more would mislead the flyer.
        all.precompute(&plain);
        for _ in 0..6 {
            let [a, b, c] = [(); 3].map(|()| point_in(rng, BOUNDS));
            let answers = |grid: &NavGrid, agent: &PathOptions| {
                let cells = [a, b].map(|point| grid.world_to_cell(point).unwrap());
                let cost = |field: DistanceField| (field.cost(cells[1]), field.next_point(grid, b));
                let tower = NavShape::from(Circle::new(40.));
                let routes = (
                    grid.find_path(a, b, agent),
                    grid.find_cell_path(cells[0], cells[1], agent),
                    grid.find_nearest(a, &[b, c], agent),
                    grid.flee(a, &[b], 80., agent),
                    grid.flow_field(&[a], agent).map(cost),
                    grid.reachable(a, 300., agent).map(cost),
                );
                let facts = (
                    grid.is_walkable(cells[0], agent),
                    grid.fits(a, agent),
                    grid.line_of_sight(a, b, agent),
                    grid.is_connected(a, b, agent),
                    grid.closest_walkable(a, agent),
                    grid.random_point(a, 80., seed, agent),
                    grid.would_cut(&tower, at(c), &[a], b, agent),
                );
                (routes, facts)
            };
            assert_eq!(
                answers(&all, &flying),
                answers(&heeded, &plain),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_kind_comes_from_the_nearest_entity_above_and_changes_are_followed() {
    let mut app = app_of(plugin());
    let (tag, shape) = divider();
    let root = app.spawn((tag, LOW));
    let wall = app.spawn((shape, ChildOf(root)));
    let agents = [
        app.spawn(crossing()),
        flyer(&mut app, LOW),
        flyer(&mut app, GLASS),
    ];
    let mut passes_after = |edit: &dyn Fn(&mut App), frames: u32| {
        edit(&mut app);
        app.run_frames(frames);
        agents.map(|agent| app.path(agent).status() != SEALED)
    };
    assert_eq!(passes_after(&|_| {}, 1), [false, true, false]);
    assert_eq!(
        passes_after(&|app| _ = app.edit(wall).insert(GLASS), 1)[..2],
        [false; 2]
    );
    assert_eq!(passes_after(&|_| {}, 60), [false, false, true]);
    assert_eq!(
        passes_after(&|app| _ = app.edit(wall).remove::<ObstacleKind>(), 60),
        [false, true, false]
    );
    let edit_in_place =
        |app: &mut App| app.world_mut().get_mut::<ObstacleKind>(root).unwrap().0 = 2;
    assert_eq!(passes_after(&edit_in_place, 1), [false; 3]);
}

#[test]
fn followers_chases_and_crowds_pass_through_what_they_ignore() {
    let mut app = app_of(plugin());
    app.spawn((divider(), LOW));
    let target = app.spawn(xy(102.5, -197.5));
    let arrivals = watch::<Arrived>(&mut app);
    let follower = (PathFollower::new(150.), Avoidance::default());
    for y in [-8., 0., 8.] {
        let request = PathRequest::to(vec2(100., -4. * y))
            .with_radius(6.)
            .ignoring(LOW);
        app.spawn((xy(-100., y), request, follower.clone()));
    }
    app.spawn((
        xy(-100., -200.),
        Chase::new(target).ignoring(LOW),
        follower.0,
    ));
    app.run_frames(150);
    assert_eq!(
        arrivals().iter().map(|it| it.partial).collect::<Vec<_>>(),
        [None; 4]
    );
}

#[test]
fn an_obstacle_that_is_ignored_cuts_no_path() {
    let mut app = app_of(plugin());
    let agent = flyer(&mut app, LOW);
    app.update();
    app.spawn((divider(), LOW));
    assert_eq!((app.run_frames(5).0, app.path(agent).length()), (0, 200.));
}

#[test]
fn wall_tiles_are_of_kind_0() {
    let tiles = |is_wall: fn(IVec2) -> bool| {
        NavGrid::from_tiles(Vec2::ZERO, UVec2::splat(9), 1., is_wall).unwrap()
    };
    let (mut grid, ghost) = (
        tiles(|cell| cell.x == 4),
        PathOptions::from(0.6).ignoring(default()),
    );
    let status = |grid: &NavGrid, agent: &PathOptions| {
        grid.find_path(Vec2::ONE, vec2(8., 1.), agent)
            .unwrap()
            .status()
    };
    assert_eq!(status(&grid, &ghost), PathStatus::Complete);
    assert_eq!(status(&grid, &PathOptions::default().ignoring(LOW)), SEALED);
    grid.set_wall(IVec2::ONE, true).unwrap();
    assert_same_cells(&grid, &tiles(|_| false), &[ghost], "a ghost");
}

#[test]
fn a_kind_past_31_is_named_and_opens_nothing() {
    let mut app = app_of(plugin());
    let warnings = watch::<ObstacleWarning>(&mut app);
    let wall = app.spawn((divider(), ObstacleKind(33)));
    let agents = [LOW, ObstacleKind(33)].map(|kind| flyer(&mut app, kind));
    app.run_frames(3);
    let warnings: Vec<_> = warnings().iter().map(|it| (it.entity, it.error)).collect();
    assert_eq!(warnings, [(wall, ObstacleError::InvalidKind(33))]);
    let failed = PathStatus::Failed(PathError::InvalidKind(33));
    assert_eq!(
        agents.map(|agent| app.path(agent).status()),
        [SEALED, failed]
    );

    let mut grid = NavGrid::default();
    let id = grid.add_obstacle(&divider().1, default()).unwrap();
    assert_eq!(
        grid.set_obstacle_kind(id, ObstacleKind(32)),
        Err(ObstacleError::InvalidKind(32))
    );
}
