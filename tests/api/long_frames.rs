//! Scenes that must take no more work than their answers need.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;

use crate::support::app::{TestApp, app_of, at};
use crate::support::random;
use crate::support::reference::assert_near;

/// An app whose grid has cells of size 1, from the origin to `side`.
fn square(side: f32) -> App {
    let mut app = app_of(PathfindingPlugin::new(Rect::new(0., 0., side, side), 1.));
    app.settings_mut().steps_per_frame = u64::MAX;
    app.update();
    app
}

fn voxels(side: i32, hole: impl Fn(IVec2) -> bool) -> Collider {
    let keys = (0..side * side).map(|index| ivec2(index % side, index / side));
    Collider::voxels(Vec2::ONE, &Vec::from_iter(keys.filter(|&key| !hole(key))))
}

#[test]
fn walking_up_to_a_target_takes_work_in_step_with_its_parts() {
    let corner = |index: u16| Vec2::from_angle(f32::from(index) * 0.003) * 40.;
    let arc = Collider::polyline((0..=2000).map(corner).collect(), None);
    for (target, parts) in [(voxels(32, |_| false), 1024), (arc, 2000)] {
        let mut app = square(256.);
        app.spawn((Obstacle, Collider::cuboid(1., 30.), at(vec2(40., 128.))));
        let target = app.spawn((Obstacle, target, at(Vec2::splat(128.))));
        let request = PathRequest::to_entity(target).within(0.).with_radius(0.4);
        let agent = app.spawn((request, at(vec2(10., 128.))));
        app.update();
        assert_eq!(app.path(agent).status(), PathStatus::Complete);
        assert!(app.stats().steps < 40 * parts, "{}", app.stats().steps);
    }
}

#[test]
fn cheap_ground_that_is_out_of_the_way_costs_the_searches_little() {
    let steps = |cost: f32, side: i32| {
        let (mut app, mut rng) = (square(1024.), Rng::with_seed(0));
        let ground = Rect::new(200., 200., 1000., 1000.);
        for _ in 0..100 {
            app.spawn((
                Obstacle,
                Collider::ball(8.),
                at(random::point_in(&mut rng, ground)),
            ));
        }
        app.grid_mut()
            .set_costs(|cell| if cell.max_element() < side { cost } else { 1. })
            .unwrap();
        for _ in 0..50 {
            let [start, goal] = [(); 2].map(|()| random::point_in(&mut rng, ground));
            app.spawn((PathRequest::to(goal), at(start)));
        }
        app.update();
        app.stats().steps
    };
    for side in [1, 30] {
        let [cheap, dear] = [0.5, 1.5].map(|cost| steps(cost, side));
        assert!(cheap < 2 * dear, "{cheap} against {dear}");
    }
}

#[test]
fn digging_a_voxel_changes_only_its_own_cell() {
    let mut app = square(128.);
    let rock = app.spawn((Obstacle, voxels(64, |_| false), at(Vec2::splat(32.))));
    app.update();
    for dug in 1..5 {
        let is_dug = |key: IVec2| key.y == 20 && key.x < dug || key == ivec2(50, 50 + dug);
        app.edit(rock).insert(voxels(64, is_dug));
        app.update();
        for key in (0..64 * 64).map(|index| ivec2(index % 64, index / 64)) {
            let center = key.as_vec2() + 32.5;
            assert_eq!(app.grid().fits(center, 0.3), is_dug(key), "{key}");
        }
    }
}

/// Costs that vary smoothly from 1 to 3, so that a search has to look at most cells.
fn rolling_ground(budget: u64) -> App {
    let mut app = square(384.);
    let cost = |cell: IVec2| 2. + (cell.as_vec2() / 20.).map(f32::sin).element_product();
    app.grid_mut().set_costs(cost).unwrap();
    app.settings_mut().steps_per_frame = budget;
    app
}

fn across(app: &mut App, y: f32) -> Entity {
    // An agent with costs of its own has no tables to help it at first.
    let rules = TerrainRules::default().cost(Terrain(9), 2.);
    app.spawn((
        PathRequest::to(Vec2::splat(380.))
            .with_terrain(rules)
            .with_radius(0.4),
        at(vec2(4., y)),
    ))
}

#[test]
fn long_searches_keep_to_the_budget_and_find_the_same_paths() {
    let [at_once, in_parts] = [u64::MAX, 20_000].map(|budget| {
        let mut app = rolling_ground(budget);
        let agents: Vec<Entity> = (1..12_u8).map(|y| across(&mut app, y.into())).collect();
        let mut frames = 0;
        while app.path(agents[10]).status() == PathStatus::Pending {
            app.update();
            frames += 1;
            assert!(
                app.stats().steps / 2 < budget && frames < 200,
                "{}",
                app.stats().steps
            );
        }
        (
            frames,
            Vec::from_iter(agents.iter().map(|&it| app.path(it).points().to_vec())),
        )
    });
    assert!(at_once.0 == 1 && in_parts.0 > 11, "{}", in_parts.0);
    assert_eq!(at_once.1, in_parts.1);
}

#[test]
fn a_search_that_spans_frames_ends_clear_of_what_has_changed() {
    for seed in 0..12 {
        let (mut app, mut rng) = (rolling_ground(1), Rng::with_seed(seed));
        let ground = Rect::new(20., 20., 360., 360.);
        if seed % 2 == 0 {
            app.grid_mut().set_costs(|_| 1.).unwrap();
            for _ in 0..30_000 {
                app.grid_mut()
                    .set_wall(random::point_in(&mut rng, ground).as_ivec2(), true)
                    .unwrap();
            }
        }
        let mut ball = |app: &mut App| {
            app.spawn((
                Obstacle,
                Collider::ball(5.),
                at(random::point_in(&mut rng, ground)),
            ))
        };
        let balls: Vec<Entity> = (0..150).map(|_| ball(&mut app)).collect();
        let agent = across(&mut app, 4.);
        app.edit(agent).get_mut::<PathRequest>().unwrap().neighbors =
            [Neighbors::Eight, Neighbors::Four][seed as usize / 2 % 2];
        for frame in 0.. {
            app.update();
            if app.path(agent).status() != PathStatus::Pending {
                break;
            }
            assert!(frame < 40, "seed {seed}");
            for &ball in &balls {
                *app.transform_mut(ball) = at(random::point_in(&mut rng, ground));
            }
        }
        let path = app.path(agent);
        assert_eq!(path.status(), PathStatus::Complete);
        assert!(
            path.points()
                .windows(2)
                .all(|it| app.grid().line_of_sight(it[0], it[1], 0.4)),
            "seed {seed}"
        );
    }
}

#[test]
fn a_request_that_changes_while_it_is_searched_gets_the_new_answer() {
    let mut app = rolling_ground(1);
    let agent = across(&mut app, 4.);
    app.update();
    assert_eq!(
        (app.path(agent).status(), app.stats().queued),
        (PathStatus::Pending, 1)
    );
    app.edit(agent).insert(PathRequest::to(vec2(9., 9.)));
    app.update();
    assert_eq!(app.path(agent).points().last(), Some(&vec2(9., 9.)));
}

#[test]
fn paths_that_gain_by_a_little_cheap_ground_are_optimal() {
    for seed in 0..60 {
        let (mut app, mut rng) = (square(96.), Rng::with_seed(seed));
        let patch = Rect::from_center_size(
            random::point_in(&mut rng, Rect::new(0., 0., 96., 96.)),
            vec2(1. + 40. * rng.f32(), 1. + 6. * rng.f32()),
        );
        app.grid_mut()
            .set_costs(|cell| {
                if patch.contains(cell.as_vec2()) {
                    0.1
                } else {
                    1.
                }
            })
            .unwrap();
        let mut cell = || ivec2(rng.i32(0..96), rng.i32(0..96));
        let (grid, goal) = (app.grid(), cell());
        let field = grid.flow_field(&[goal.as_vec2() + 0.5], 0.).unwrap();
        for start in [(); 20].map(|()| cell()) {
            let cost = grid.find_cell_path(start, goal, 0.).unwrap().cost();
            assert!(
                (cost - field.cost(start).unwrap()).abs() < 1e-2,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn starts_deep_in_a_wall_keep_to_the_budget() {
    let mut app = square(512.);
    for index in 0..400 * 400 {
        app.grid_mut()
            .set_wall(ivec2(index % 400, index / 400) + 50, true)
            .unwrap();
    }
    app.settings_mut().steps_per_frame = 50_000;
    for x in 0..200_u8 {
        app.spawn((
            PathRequest::to(Vec2::splat(10.)),
            at(vec2(150. + f32::from(x), 250.)),
        ));
    }
    app.update();
    assert!(
        app.stats().queued > 0 && app.stats().steps < 75_000,
        "{}",
        app.stats().steps
    );
}

/// Runs some frames at the default budget, none of which may take twice that, and returns their steps.
#[track_caller]
fn steps_in(app: &mut App, frames: u32, mut before_each: impl FnMut(&mut App)) -> u64 {
    let budget = PathfindingSettings::default().steps_per_frame;
    app.settings_mut().steps_per_frame = budget;
    let frame = |_| {
        before_each(app);
        app.update();
        assert!(app.stats().steps < 2 * budget, "{}", app.stats().steps);
        app.stats().steps
    };
    (0..frames).map(frame).sum()
}

fn walker(request: PathRequest, start: Vec2) -> impl Bundle {
    (request, at(start), PathFollower::new(1.))
}

#[test]
fn many_kinds_of_agent_keep_their_cells() {
    let by_radius =
        |index: u8| PathRequest::to(Vec2::splat(700.)).with_radius(f32::from(index) / 2.);
    let by_rules = |index: u8| {
        let kinds = (0..8).filter(|bit| index >> bit & 1 != 0);
        let rules = kinds.fold(TerrainRules::default(), |rules, bit| {
            rules.forbid(Terrain(1 + bit))
        });
        PathRequest::to(Vec2::splat(700.)).with_terrain(rules)
    };
    let scenes: [(u8, fn(u8) -> PathRequest); 3] =
        [(40, by_radius), (64, by_rules), (160, by_rules)];
    for (count, request) in scenes {
        let mut app = square(768.);
        for kind in 1..=8 {
            app.grid_mut()
                .set_cost(
                    ivec2(kind.into(), 0),
                    CostArea::new(1.).with_kind(Terrain(kind)),
                )
                .unwrap();
        }
        let agents =
            Vec::from_iter((0..count).map(|it| app.spawn(walker(request(it), Vec2::splat(100.)))));
        assert!(steps_in(&mut app, 200, |_| {}) > 5000 * u64::from(count));
        assert!(
            agents
                .iter()
                .all(|&it| app.path(it).status() == PathStatus::Complete)
        );
        // Building one layer again would take more than this.
        assert!(steps_in(&mut app, 60, |_| {}) < 5000, "{count}");
    }
}

#[test]
fn the_cells_for_a_new_kind_of_agent_are_drawn_over_frames_and_follow_the_edits_in_them() {
    let mut app = square(4096.);
    let small = || PathRequest::to(vec2(200., 30.)).with_radius(0.4);
    app.spawn((small(), at(vec2(10., 30.))));
    app.update();
    let large = app.spawn((small().with_radius(3.), at(vec2(10., 30.))));
    let other = app.spawn((small(), at(vec2(10., 30.))));
    steps_in(&mut app, 9, |_| {});
    assert_eq!(
        [large, other].map(|it| app.path(it).status()),
        [PathStatus::Pending, PathStatus::Complete]
    );
    app.spawn((Obstacle, Collider::ball(10.), at(vec2(100., 30.))));
    steps_in(&mut app, 15, |_| {});
    assert_eq!(app.path(large).status(), PathStatus::Complete);
    assert!(
        !app.grid().is_walkable(ivec2(100, 41), 3.)
            && app.grid().is_walkable(ivec2(4000, 4000), 3.)
    );
}

#[test]
fn a_horde_takes_little_work_to_keep_after_a_player() {
    let orders: [fn(&mut EntityWorldMut, Entity); 2] = [
        |agent, player| _ = agent.insert(PathRequest::to_entity(player)),
        |agent, player| _ = agent.insert(Chase::new(player)),
    ];
    for order in orders {
        let (mut app, mut rng) = (square(256.), Rng::with_seed(0));
        let ground = Rect::new(0., 0., 256., 256.);
        for _ in 0..200 {
            app.spawn((
                Obstacle,
                Collider::ball(3.),
                at(random::point_in(&mut rng, ground)),
            ));
        }
        let (player, pebble) = (
            app.spawn(at(Vec2::splat(100.))),
            app.spawn((Obstacle, Collider::ball(1.), at(Vec2::ONE))),
        );
        for _ in 0..2000 {
            let agent = app.spawn((
                at(random::point_in(&mut rng, ground)),
                PathFollower::new(6.),
            ));
            order(&mut app.edit(agent), player);
        }
        let play = |app: &mut App| {
            app.transform_mut(player).translation.x += 0.13;
            app.transform_mut(pebble).translation.x += 0.01;
        };
        let setting_off = steps_in(&mut app, 30, play);
        // The player changes cell eight times in this second.
        let second = steps_in(&mut app, 60, play);
        assert!(
            second < 2 * setting_off && app.stats().queued == 0,
            "{second} after {setting_off}"
        );
    }
}

#[test]
fn a_long_curve_blocks_where_it_runs_however_finely_it_is_drawn() {
    let (mut app, mut rng) = (square(256.), Rng::with_seed(0));
    let corner = |index: u32| Vec2::from_angle(index as f32 * 6e-5) * 100.;
    let line = Collider::polyline((0..=100_000).map(corner).collect(), None);
    let line = app.spawn((Obstacle, line, at(Vec2::splat(128.))));
    let agent = app.spawn((PathRequest::to_entity(line).within(0.), at(vec2(128., 20.))));
    // Its work follows the length of the line, and not the count of its segments.
    assert!(steps_in(&mut app, 1, |_| {}) < 30_000);
    assert_eq!(app.path(agent).status(), PathStatus::Complete);
    app.transform_mut(line).rotate_z(0.5);
    app.update();
    for _ in 0..500 {
        let outwards = Vec2::from_angle(0.5 + 6. * rng.f32());
        let fits = |radius: f32| app.grid().fits(128. + outwards * radius, 0.5);
        assert_eq!(
            [99.49, 99.5, 100.5, 100.51].map(fits),
            [true, false, false, true]
        );
    }
}

#[test]
fn a_mass_of_colliders_outside_the_bounds_goes_in_a_few_frames_and_sets_off_no_work() {
    let mut app = square(128.);
    let pebble = |index: u16| {
        (
            Obstacle,
            Collider::ball(0.4),
            at(vec2(
                200. + f32::from(index % 100),
                200. + f32::from(index / 100),
            )),
        )
    };
    let mut pebbles = Vec::from_iter((0..10_000).map(|index| app.spawn(pebble(index))));
    pebbles.insert(
        0,
        app.spawn((Obstacle, Collider::ball(5.), at(Vec2::splat(100.)))),
    );
    app.spawn((PathRequest::to(vec2(20., 5.)), at(Vec2::splat(5.))));
    app.run_frames(60);
    pebbles
        .into_iter()
        .for_each(|pebble| app.edit(pebble).despawn());
    app.update();
    assert!(app.grid().fits(Vec2::splat(100.), 0.));
    assert_eq!(steps_in(&mut app, 3, |_| {}), 0);
    let is_clear = |y: u8| {
        app.grid().line_of_sight(
            vec2(190., 200. + f32::from(y)),
            vec2(310., 200. + f32::from(y)),
            0.,
        )
    };
    assert!((0..100).all(is_clear));
}

#[test]
fn an_army_with_one_goal_shares_the_work_and_gets_the_same_costs() {
    let costs =
        |app: &App, agents: &[Entity]| Vec::from_iter(agents.iter().map(|&it| app.path(it).cost()));
    let [(alone, expected), (shared, found)] = [true, false].map(|is_at_once| {
        let mut app = rolling_ground(u64::MAX);
        let agents = Vec::from_iter((1..60_u8).map(|y| across(&mut app, y.into())));
        for &agent in &agents {
            app.edit(agent).get_mut::<PathRequest>().unwrap().smooth = false;
        }
        let steps = match is_at_once {
            true => {
                app.update();
                app.stats().steps
            }
            false => steps_in(&mut app, 50, |_| {}),
        };
        (steps, costs(&app, &agents))
    });
    assert!(8 * shared < alone, "{shared} against {alone}");
    found
        .into_iter()
        .zip(expected)
        .for_each(|(found, expected)| assert_near(found, expected, "a cost"));
}

#[test]
fn stepping_out_goes_on_in_the_next_frame_and_ends_in_the_same_place() {
    let [at_once, in_parts] = [u64::MAX, 1].map(|budget| {
        let mut app = square(8.);
        let is_wall = |cell: IVec2| {
            cell.min_element() > 4 && cell.max_element() < 2040 && (cell.x + cell.y) % 7 > 0
        };
        app.insert_resource(
            NavGrid::from_tiles(Vec2::ZERO, UVec2::splat(2048), 1., is_wall).unwrap(),
        );
        app.settings_mut().steps_per_frame = budget;
        let agent = app.spawn((
            PathRequest::to(Vec2::ONE).with_radius(1.),
            at(vec2(1000.3, 990.6)),
        ));
        let mut steps = Vec::new();
        while app.path(agent).status() == PathStatus::Pending && steps.len() < 100 {
            app.update();
            steps.push(app.stats().steps);
        }
        (steps, app.path(agent).clone())
    });
    assert!(
        at_once.0[0] > 40_000 && in_parts.0.iter().all(|&steps| steps < 25_000),
        "{:?} {:?}",
        at_once.0,
        in_parts.0
    );
    assert_eq!(at_once.1, in_parts.1);
}

#[test]
fn a_request_that_is_changed_in_every_frame_holds_nobody_up() {
    for jump in [0.1, 200.] {
        let mut app = rolling_ground(1);
        let restless = across(&mut app, 4.);
        app.update();
        let short = app.spawn((PathRequest::to(vec2(9., 9.)), at(vec2(4., 4.))));
        let mut has_had_points = false;
        for frame in 0..20_u8 {
            let goal = vec2(380., 379. - jump * f32::from(frame % 2));
            app.edit(restless).get_mut::<PathRequest>().unwrap().target = PathTarget::Point(goal);
            app.update();
            let path = app.path(restless);
            assert!(path.status() == PathStatus::Pending || path.points().last() == Some(&goal));
            has_had_points |= !path.points().is_empty();
        }
        assert_eq!(app.path(short).status(), PathStatus::Complete);
        assert!(has_had_points || jump > 1.);
        app.run_frames(40);
        assert_eq!(
            app.path(restless).points().last(),
            Some(&vec2(380., 379. - jump))
        );
    }
}

#[test]
fn a_rock_that_is_dug_is_not_taken_to_move() {
    let mut app = square(128.);
    let rock = app.spawn((Obstacle, voxels(40, |_| false), at(Vec2::splat(40.))));
    for dug in 0..6 {
        app.edit(rock)
            .insert(voxels(40, |key| key == ivec2(5 + 5 * dug, 20)));
        app.update();
        let path = app
            .grid()
            .find_path(vec2(20., 70.), vec2(100., 70.), 0.)
            .unwrap();
        assert!(path.length() < 86., "{:?}", path.points());
    }
}

#[test]
fn a_way_into_a_turning_spiral_keeps_to_the_budget() {
    let mut app = square(128.);
    let corner = |index: u16| {
        let share = f32::from(index) / 2000.;
        Vec2::from_angle(share * 18.) * (8. + 45. * share + 0.3 * (share * 700.).sin())
    };
    let spiral = app.spawn((
        Obstacle,
        Collider::polyline((0..=2000).map(corner).collect(), None),
        at(Vec2::splat(64.)),
    ));
    let agent = app.spawn((
        PathRequest::to(Vec2::splat(64.)).with_radius(0.4),
        at(Vec2::splat(2.)),
    ));
    let mut complete = 0;
    let steps = steps_in(&mut app, 20, |app| {
        complete += u32::from(app.path(agent).status() == PathStatus::Complete);
        app.transform_mut(spiral).rotate_z(0.01);
    });
    assert!(complete > 15 && steps < 20 * 30_000, "{complete} {steps}");
}
