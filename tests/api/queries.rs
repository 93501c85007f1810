//! Each question that a grid answers, against a plain Dijkstra on random worlds.

use std::collections::{HashMap, HashSet};

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;

use crate::support::random;
use crate::support::reference::{self, assert_near};

/// A random grid of unit cells, an agent, and the cost to each cell from where the agent stands.
struct World {
    grid: NavGrid,
    options: PathOptions,
    start: IVec2,
    costs: HashMap<IVec2, f32>,
    rng: Rng,
    context: String,
}

fn center(cell: IVec2) -> Vec2 {
    cell.as_vec2() + 0.5
}

fn worlds() -> impl Iterator<Item = World> {
    (0..70).filter_map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let mut grid = random::tiles(&mut rng);
        if seed % 3 > 0 {
            random::add_terrain(&mut rng, &mut grid);
        }
        let options = PathOptions {
            smooth: false,
            ..random::options(&mut rng)
        };
        let start = random::free_cell(&mut rng, &grid, &options)?;
        let (costs, context) = (
            reference::costs(&grid, &[start], &options),
            format!("seed {seed}"),
        );
        Some(World {
            grid,
            options,
            start,
            costs,
            rng,
            context,
        })
    })
}

impl World {
    fn free_cells(&mut self, count: usize) -> Vec<IVec2> {
        (0..count)
            .filter_map(|_| random::free_cell(&mut self.rng, &self.grid, &self.options))
            .collect()
    }
}

fn centers(cells: &[IVec2]) -> Vec<Vec2> {
    cells.iter().copied().map(center).collect()
}

#[test]
fn the_nearest_goal_is_the_cheapest() {
    for mut world in worlds() {
        for count in [0, 1, 3, 30] {
            let goals = world.free_cells(count);
            let cheapest = goals
                .iter()
                .filter_map(|goal| world.costs.get(goal).copied())
                .reduce(f32::min);
            let found =
                world
                    .grid
                    .find_nearest(center(world.start), &centers(&goals), &world.options);
            let Some(cheapest) = cheapest else {
                assert_eq!(found, Err(PathError::Unreachable), "{}", world.context);
                continue;
            };
            let (number, path) = found.expect(&world.context);
            assert_near(world.costs[&goals[number]], cheapest, &world.context);
            assert_near(path.cost(), cheapest, &world.context);
            assert_eq!(
                path.points().last(),
                Some(&center(goals[number])),
                "{}",
                world.context
            );
        }
    }
}

#[test]
fn a_path_within_range_is_the_cheapest_that_gets_there() {
    for mut world in worlds() {
        for range in [0.7, 2.2, 9.3, 30.1] {
            let goal = random::point_in(&mut world.rng, world.grid.bounds());
            let in_range = world
                .costs
                .iter()
                .filter(|(cell, _)| center(**cell).distance(goal) < range - 0.01);
            let Some(cheapest) = in_range.map(|(_, &cost)| cost).reduce(f32::min) else {
                continue;
            };
            let options = PathOptions {
                range: Some(range),
                through_walls: true,
                ..world.options.clone()
            };
            let path = world
                .grid
                .find_path(center(world.start), goal, &options)
                .unwrap();
            let (_, nearest) = world
                .grid
                .find_nearest(center(world.start), &[goal], &options)
                .unwrap();
            for path in [path, nearest] {
                assert_eq!(path.status(), PathStatus::Complete, "{}", world.context);
                assert!(
                    path.points().last().unwrap().distance(goal) <= range,
                    "{}",
                    world.context
                );
                assert!(
                    path.cost() <= cheapest + 1e-2,
                    "{}: {cheapest} {path:?}",
                    world.context
                );
            }
        }
    }
}

#[test]
fn a_range_holds_just_the_cells_within_its_cost() {
    for world in worlds() {
        for limit in [0., 3., 11.7, f32::INFINITY] {
            let range = world
                .grid
                .reachable(center(world.start), limit, &world.options)
                .unwrap();
            for (cell, cost) in range.cells() {
                assert_near(cost, world.costs[&cell], &world.context);
                assert!(cost <= limit + 0.005, "{}", world.context);
            }
            let mut within = world.costs.iter().filter(|&(_, &cost)| cost <= limit);
            assert!(
                within.all(|(&cell, _)| range.cost(cell).is_some()),
                "{}",
                world.context
            );
        }
    }
}

#[test]
fn a_flow_field_leads_the_cheapest_way_to_a_goal() {
    for mut world in worlds() {
        let goals = world.free_cells(3);
        let costs = reference::costs(&world.grid, &goals, &world.options);
        let field = world
            .grid
            .flow_field(&centers(&goals), &world.options)
            .unwrap();
        assert_eq!(field.cells().count(), costs.len(), "{}", world.context);
        for cell in world.free_cells(10) {
            let Some(&cost) = costs.get(&cell) else {
                assert_eq!(
                    (field.cost(cell), field.next_cell(cell)),
                    (None, None),
                    "{}",
                    world.context
                );
                continue;
            };
            let path = field.cell_path(cell).unwrap();
            assert!(goals.contains(&path.end()), "{}", world.context);
            assert_near(
                reference::walk(&world.grid, &path, &world.options),
                cost,
                &world.context,
            );
        }
    }
}

#[test]
fn steering_by_a_flow_field_arrives_without_touching_a_collider() {
    let mut arrivals = 0;
    for seed in 0..30 {
        let rng = &mut Rng::with_seed(seed);
        let mut grid = NavGrid::new(Rect::new(0., 0., 300., 300.), 6.).unwrap();
        let walls: Vec<_> = (0..40)
            .map(|_| random::wall(rng, grid.bounds(), 30.))
            .collect();
        for wall in &walls {
            grid.add_obstacle(&wall.collider, wall.transform()).unwrap();
        }
        let options = PathOptions {
            smooth: false,
            ..random::between(rng, 0., 6.).into()
        };
        let goal = random::point_in(rng, grid.bounds());
        let field = grid.flow_field(&[goal], &options).unwrap();
        for _ in 0..5 {
            let mut trail = vec![random::point_in(rng, grid.bounds())];
            if !grid.fits(trail[0], options.radius + 0.1)
                || !grid.is_connected(trail[0], goal, &options).unwrap()
            {
                continue;
            }
            while let Some(&at) = trail.last().filter(|at| at.distance(goal) > 1e-3) {
                trail.push(at.move_towards(field.next_point(&grid, at).unwrap(), 2.));
                assert!(trail.len() < 1000, "seed {seed}: stuck at {at}");
            }
            crate::support::judge::assert_clear(
                &walls,
                &trail,
                options.radius,
                &format!("seed {seed}"),
            );
            arrivals += 1;
        }
    }
    assert!(arrivals > 50, "{arrivals}");
}

#[test]
fn fleeing_ends_at_the_safest_cell_that_is_reached_first() {
    for mut world in worlds() {
        let mut threats = world.free_cells(2);
        threats.retain(|&threat| threat != world.start);
        let danger = reference::costs(&world.grid, &threats, &world.options);
        let path = world
            .grid
            .flee(
                center(world.start),
                &centers(&threats),
                12.1,
                &world.options,
            )
            .unwrap();
        let end = path.points().last().unwrap().as_ivec2();
        if !danger.contains_key(&world.start) {
            assert_eq!(end, world.start, "{}", world.context);
            continue;
        }
        let safe = world
            .costs
            .iter()
            .filter(|&(cell, &cost)| cost <= 12.1 && cost < danger[cell] - 1e-3);
        let safest = safe.map(|(cell, _)| danger[cell]).fold(0., f32::max);
        assert!(
            danger[&end] >= safest - 1e-3 && world.costs[&end] <= danger[&end],
            "{}",
            world.context
        );
        assert_near(path.cost(), world.costs[&end], &world.context);
        assert!(path.cost() <= 12.11, "{}", world.context);
    }
}

#[test]
fn a_random_point_is_any_reachable_cell_and_follows_the_seed() {
    for world in worlds() {
        let pick = |limit: f32, seed: u64| {
            world
                .grid
                .random_point(center(world.start), limit, seed, &world.options)
                .unwrap()
        };
        let picked: HashSet<IVec2> = (0..400).map(|seed| pick(1.6, seed).as_ivec2()).collect();
        let within = world
            .costs
            .iter()
            .filter(|&(_, &cost)| cost <= 1.6)
            .map(|(&cell, _)| cell);
        let within: HashSet<IVec2> = within.collect();
        assert!(
            picked.is_subset(&within) && (within.len() > 25 || picked == within),
            "{}",
            world.context
        );
        for seed in 0..10 {
            assert!(
                world
                    .costs
                    .contains_key(&pick(f32::INFINITY, seed).as_ivec2()),
                "{}",
                world.context
            );
            assert_eq!(pick(f32::INFINITY, seed), pick(f32::INFINITY, seed));
        }
    }
}

#[test]
fn connected_means_reached_by_dijkstra() {
    for mut world in worlds() {
        for goal in world.free_cells(30) {
            let is_connected =
                world
                    .grid
                    .is_connected(center(world.start), center(goal), &world.options);
            assert_eq!(
                is_connected,
                Ok(world.costs.contains_key(&goal)),
                "{}, {goal}",
                world.context
            );
        }
    }
}

#[test]
fn would_cut_foretells_what_adding_the_collider_does() {
    let mut outcomes = [0; 2];
    for mut world in worlds() {
        let goals = world.free_cells(6);
        for goal in goals
            .into_iter()
            .filter(|goal| world.costs.contains_key(goal))
        {
            let wall = random::wall(&mut world.rng, world.grid.bounds(), 25.);
            let (start, end) = (center(world.start), center(goal));
            let cuts = world
                .grid
                .would_cut(
                    &wall.collider,
                    wall.transform(),
                    &[start],
                    end,
                    &world.options,
                )
                .unwrap();
            assert_eq!(
                world.grid.is_connected(start, end, &world.options),
                Ok(true)
            );

            let id = world
                .grid
                .add_obstacle(&wall.collider, wall.transform())
                .unwrap();
            if [world.start, goal]
                .iter()
                .all(|&cell| world.grid.is_walkable(cell, &world.options))
                && cuts
            {
                let reached = reference::costs(&world.grid, &[world.start], &world.options);
                assert!(!reached.contains_key(&goal), "{}", world.context);
            }
            let fits = world.grid.closest_walkable(start, &world.options) == Some(start);
            let status = world
                .grid
                .find_path(start, end, &world.options)
                .map(|path| path.status());
            assert_eq!(
                cuts,
                !fits || status != Ok(PathStatus::Complete),
                "{}",
                world.context
            );
            world.grid.remove_obstacle(id);
            outcomes[usize::from(cuts)] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 20), "{outcomes:?}");
}

#[test]
fn the_closest_walkable_point_fits_and_beats_every_cell_on_its_side() {
    for mut world in worlds() {
        for _ in 0..10 {
            let point = random::point_in(&mut world.rng, world.grid.bounds());
            let closest = world.grid.closest_walkable(point, &world.options).unwrap();
            let cell = world.grid.world_to_cell(closest).unwrap();
            assert!(
                world.grid.fits(closest, world.options.radius),
                "{}",
                world.context
            );
            assert!(
                world.grid.cost(cell, &world.options).is_some(),
                "{}",
                world.context
            );
            let is_rival = |&other: &Vec2| {
                !world.grid.fits(point, 0.) || world.grid.line_of_sight(point, other, 0.)
            };
            let mut rivals = world
                .costs
                .keys()
                .map(|&cell| center(cell))
                .filter(|c| c.distance(point) + 0.5 < closest.distance(point));
            assert!(
                world.options.radius > 0.5 || !rivals.any(|rival| is_rival(&rival)),
                "{}, {point}",
                world.context
            );
        }
    }
}

#[test]
fn bad_input_names_its_cause() {
    let grid = NavGrid::default();
    let message = |error: PathError| error.to_string();
    assert_eq!(
        message(grid.reachable(Vec2::ZERO, -1., 0.).unwrap_err()),
        "the limit on cost must be zero or more, but is -1"
    );
    assert_eq!(
        message(grid.flow_field(&[Vec2::INFINITY], 0.).unwrap_err()),
        "the goal [inf, inf] is not finite"
    );
    assert_eq!(
        message(grid.flee(Vec2::NAN, &[], 1., 0.).unwrap_err()),
        "the start [NaN, NaN] is not finite"
    );
    assert_eq!(
        grid.random_point(Vec2::ZERO, 1., 0, -2.),
        Err(PathError::InvalidRadius(-2.))
    );
    let flat = Transform::from_scale(Vec3::ZERO);
    let cuts = grid.would_cut(&Collider::ball(1.), flat, &[Vec2::ZERO], Vec2::ONE, 0.);
    assert_eq!(
        cuts,
        Err(PathError::InvalidCollider(ObstacleError::ZeroScale))
    );
    assert_eq!(grid.closest_walkable(Vec2::NAN, 0.), None);
    assert_eq!(grid.flow_field(&[], 0.).unwrap().cells().count(), 0);
    assert_eq!(
        grid.flow_field(&[Vec2::ZERO], 0.).unwrap().cost(IVec2::MIN),
        None
    );
}

#[test]
fn a_range_makes_a_building_a_goal_for_every_question() {
    let mut grid = NavGrid::new(Rect::new(0., 0., 400., 400.), 10.).unwrap();
    let (start, base) = (Vec2::new(25., 205.), Vec2::splat(200.));
    grid.add_obstacle(
        &Collider::cuboid(30., 30.),
        Transform::from_xyz(200., 200., 0.),
    )
    .unwrap();
    let near = PathOptions {
        range: Some(60.),
        ..8_f32.into()
    };
    assert_eq!(grid.is_connected(start, base, 8.), Ok(false));
    assert_eq!(grid.is_connected(start, base, &near), Ok(true));

    let cuts = |collider: Collider| {
        grid.would_cut(
            &collider,
            Transform::from_xyz(100., 200., 0.),
            &[start],
            base,
            &near,
        )
    };
    assert_eq!(
        (cuts(Collider::ball(20.)), cuts(Collider::cuboid(1., 200.))),
        (Ok(false), Ok(true))
    );

    let field = grid.flow_field(&[base], &near).unwrap();
    assert_eq!(
        [12, 27].map(|x| field.cost(IVec2::new(x, 20))),
        [Some(20.); 2]
    );
}

#[test]
fn a_budget_that_is_just_enough_reaches_its_cell() {
    for cost in [0.1, 0.3, 1. / 3., 0.7, 1.1] {
        let mut grid = NavGrid::from_tiles(Vec2::ZERO, UVec2::new(30, 1), 56., |_| false).unwrap();
        grid.set_costs(|_| cost).unwrap();
        for steps in 0..20 {
            let range = grid
                .reachable(Vec2::splat(28.), steps as f32 * cost * 56., 0.)
                .unwrap();
            assert_eq!(range.cells().count(), steps + 1, "{cost}");
        }
    }
}

#[test]
fn a_walk_down_a_field_over_patchy_ground_ends_at_its_goal() {
    for seed in 0..1500 {
        let (mut grid, mut rng) = (
            NavGrid::new(Rect::new(0., 0., 12., 12.), 1.).unwrap(),
            Rng::with_seed(seed),
        );
        grid.set_costs(|_| [1., 1., 10.][rng.usize(..3)]).unwrap();
        let neighbors = [Neighbors::Four, Neighbors::Four, Neighbors::Eight][seed as usize % 3];
        let (goal, mut at) = (Vec2::splat(0.5), Vec2::splat(11.5));
        let field = grid
            .flow_field(
                &[goal],
                PathOptions {
                    neighbors,
                    ..default()
                },
            )
            .unwrap();
        for _ in 0..400 {
            at = at.move_towards(field.next_point(&grid, at).unwrap(), 0.25);
        }
        assert_eq!(at, goal, "seed {seed}");
    }
}
