//! Every query against a plain Dijkstra, on seeded random grids and links.

use std::collections::HashMap;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::app::*;
use crate::support::linked::{Node, Reference, Way, assert_sound};
use crate::support::process::number_from_env;
use crate::support::random::{self, add_terrain, free_cell};
use crate::support::reference::assert_near;

/// Kinds that no ground has. The agent's rules halve the first, forbid the second and say nothing of the third.
const KINDS: [Terrain; 3] = [Terrain(10), Terrain(11), Terrain(12)];

/// Some grids in an app, of which the first is the resource.
struct Scene {
    app: App,
    ids: Vec<GridId>,
    options: PathOptions,
    reference: Reference,
    rng: Rng,
}

fn random_grid(rng: &mut Rng, cell_size: f32) -> NavGrid {
    let tiles = random::tiles(rng);
    let mut grid =
        NavGrid::from_tiles(Vec2::ZERO, tiles.size(), cell_size, |it| tiles.is_wall(it)).unwrap();
    if rng.u32(..3) == 0 {
        add_terrain(rng, &mut grid);
    }
    grid
}

/// A link of any sort, and what it costs the agent if that may take it.
fn random_link(rng: &mut Rng, [from, to]: [GridPoint; 2], radius: f32) -> (NavLink, Option<f32>) {
    let span = from.point.distance(to.point);
    let link = if rng.bool() {
        NavLink::one_way(from, to)
    } else {
        NavLink::two_way(from, to)
    };
    let (link, cost) = match rng.choice([0., 0.5, 0.95, 1., 1., 2.]).unwrap() * span {
        cost if cost == span => (link, span),
        cost => (link.with_cost(cost), cost),
    };
    match rng.u32(..12) {
        0 => (link.with_kind(KINDS[0]), Some(cost / 2.)),
        1 => (link.restricted(KINDS[0]), Some(cost / 2.)),
        2 => (link.with_kind(KINDS[1]), None),
        3 => (link.with_kind(KINDS[2]), Some(cost)),
        4 => (link.restricted(KINDS[2]), None),
        5 => (link.with_max_radius(0.3), (radius <= 0.3).then_some(cost)),
        _ => (link, Some(cost)),
    }
}

impl Scene {
    fn new(seed: u64, count: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut options = random::options(&mut rng);
        options.terrain = options.terrain.cost(KINDS[0], 0.5).forbid(KINDS[1]);
        let mut app = app_of(plugin());
        app.insert_resource(random_grid(&mut rng, 1.));
        let mut ids = vec![GridId::Main];
        for size in [2., 1., 0.75].into_iter().take(count - 1) {
            ids.push(
                app.spawn(LocalGrid::from(random_grid(&mut rng, size)))
                    .into(),
            );
        }
        app.update();
        let reference = app.ask(|all| {
            Reference::new(
                &Vec::from_iter(ids.iter().map(|&it| all.get(it).unwrap())),
                Vec::new(),
                &options,
            )
        });
        let mut scene = Self {
            app,
            ids,
            options,
            reference,
            rng,
        };
        for _ in 0..scene.rng.choice([1, 3, 12, 60]).unwrap() {
            scene.add_link();
        }
        scene.app.update();
        scene
    }

    fn grid(&self, number: usize) -> &NavGrid {
        self.ids[number]
            .entity()
            .map_or(self.app.grid(), |it| self.app.local(it))
    }

    fn node(&mut self) -> Option<Node> {
        let (number, mut rng) = (self.rng.usize(..self.ids.len()), self.rng.fork());
        Some((
            number,
            free_cell(&mut rng, self.grid(number), &self.options)?,
        ))
    }

    fn point(&self, (number, cell): Node) -> GridPoint {
        (
            self.ids[number],
            self.grid(number).cell_to_world(cell).unwrap(),
        )
            .into()
    }

    fn node_at(&self, at: GridPoint) -> Node {
        let number = self.ids.iter().position(|&it| it == at.grid).unwrap();
        (number, self.grid(number).world_to_cell(at.point).unwrap())
    }

    fn add_link(&mut self) -> Option<()> {
        let (from, mut to) = (self.node()?, self.node()?);
        let near = (
            from.0,
            from.1 + IVec2::new(self.rng.i32(-4..5), self.rng.i32(-4..5)),
        );
        if self.rng.bool() && self.reference.is_free(near) {
            to = near;
        }
        let ends = [self.point(from), self.point(to)];
        let (link, cost) = random_link(&mut self.rng, ends, self.options.radius);
        let ways: [Option<Way>; 2] = [
            cost.map(|it| (from, to, it)),
            cost.filter(|_| link.two_way).map(|it| (to, from, it)),
        ];
        self.reference.ways.extend(ways.into_iter().flatten());
        self.app.spawn(link);
        Some(())
    }

    #[track_caller]
    fn assert_field(
        &self,
        field: &DistanceField,
        expected: &HashMap<Node, f32>,
        limit: f32,
        context: &str,
    ) {
        let parts = self
            .ids
            .iter()
            .enumerate()
            .filter_map(|(number, &id)| Some((number, field.on(id)?)));
        let found: HashMap<Node, f32> = parts
            .flat_map(|(number, it)| it.cells().map(move |(cell, cost)| ((number, cell), cost)))
            .collect();
        for (node, &cost) in &found {
            assert_near(
                cost,
                expected.get(node).copied().unwrap_or(f32::NAN),
                &format!("{context}: {node:?}"),
            );
            assert!(cost <= limit + 1e-2, "{context}");
        }
        let missed = expected
            .iter()
            .find(|(node, cost)| **cost < limit - 1e-2 && !found.contains_key(node));
        assert_eq!(missed, None, "{context}");
    }
}

/// Runs a check on worlds of one to four grids. It returns how many links it saw taken.
fn for_each_scene(worlds: u64, check: impl Fn(&mut Scene, &str) -> Option<usize>) {
    let first = number_from_env("NAVGRID_SEED").unwrap_or(0);
    let worlds = number_from_env("NAVGRID_WORLDS").unwrap_or(worlds);
    let each = (first..first + worlds).filter_map(|seed| {
        check(
            &mut Scene::new(seed, [1, 1, 2, 4][seed as usize % 4]),
            &format!("seed {seed}"),
        )
    });
    assert!(each.sum::<usize>() as u64 >= worlds / 4);
}

#[test]
fn paths_are_the_cheapest_before_and_after_the_tables_are_built() {
    for_each_scene(120, |scene, context| {
        let (start, mut taken) = (scene.node()?, 0);
        let (costs, options) = (scene.reference.costs_from(&[start]), scene.options.clone());
        let ways = Vec::from_iter(
            scene
                .reference
                .ways
                .iter()
                .map(|it| [scene.point(it.0), scene.point(it.1)]),
        );
        for round in 0..16 {
            scene.app.run_frames(if round == 8 { 40 } else { 0 });
            let goal = scene.node()?;
            let (from, to, context) = (
                scene.point(start),
                scene.point(goal),
                format!("{context}: {start:?} to {goal:?}"),
            );
            scene.app.ask(|all| {
                let [stepped, smooth] = [false, true].map(|it| {
                    all.find_path(from, to, options.clone().with_smoothing(it))
                        .unwrap()
                });
                // An exact point may see its way out of a pocket that no step leads from.
                let is_connected = all.is_connected(from, to, &options).unwrap();
                assert!(is_connected || !costs.contains_key(&goal), "{context}");
                for path in [&stepped, &smooth] {
                    assert!(
                        path.status() == PathStatus::Complete || !is_connected,
                        "{context}"
                    );
                    assert!(
                        path.links()
                            .iter()
                            .all(|it| ways.contains(&[it.from, it.to])),
                        "{context}"
                    );
                    assert_sound(path, |id| all.get(id).unwrap(), &options, &context);
                }
                if let Some(&cost) = costs.get(&goal) {
                    assert_near(stepped.cost(), cost, &context);
                    assert!(
                        smooth.cost() <= cost * 1.0001 + 1e-3,
                        "{context}: {smooth:?} is dearer than {cost}"
                    );
                    taken += stepped.links().len();
                }
            });
            if scene.ids.len() == 1 {
                let found = scene
                    .app
                    .grid()
                    .find_cell_path(start.1, goal.1, &options)
                    .ok()
                    .map(|it| it.cost());
                assert_near(
                    found.unwrap_or(0.),
                    costs.get(&goal).copied().unwrap_or(0.),
                    &context,
                );
            }
        }
        Some(taken)
    });
}

#[test]
fn ranges_lead_along_links_and_flow_fields_against_them() {
    for_each_scene(60, |scene, context| {
        let (nodes, options) = ([scene.node()?, scene.node()?], scene.options.clone());
        let (points, limit) = (
            nodes.map(|it| scene.point(it)),
            scene.rng.choice([15., 60., f32::INFINITY])?,
        );
        let (range, flow) = scene.app.ask(|all| {
            (
                all.reachable(points[0], limit, &options).unwrap(),
                all.flow_field(&points, &options).unwrap(),
            )
        });
        scene.assert_field(
            &range,
            &scene.reference.costs_from(&nodes[..1]),
            limit,
            context,
        );
        let costs = scene.reference.costs_to(&nodes);
        scene.assert_field(&flow, &costs, f32::INFINITY, context);

        let (mut taken, starts) = (0, Vec::from_iter((0..20).filter_map(|_| scene.node())));
        for mut at in starts.into_iter().filter(|it| costs.contains_key(it)) {
            for _ in 0..costs.len() {
                let field = flow.on(scene.ids[at.0])?;
                let leap = field.next_link(at.1).map(|it| scene.node_at(it.to));
                taken += usize::from(leap.is_some());
                let Some(next) = leap.or(field.next_cell(at.1).map(|it| (at.0, it))) else {
                    break;
                };
                assert!(costs[&next] <= costs[&at], "{context}");
                at = next;
            }
            assert!(nodes.contains(&at), "{context}: the field leads to {at:?}");
        }
        Some(taken)
    });
}

#[test]
fn the_nearest_goal_a_random_point_and_a_refuge_are_found_by_way_of_links() {
    for_each_scene(80, |scene, context| {
        let (start, options) = (scene.node()?, scene.options.clone().with_smoothing(false));
        let goals = Vec::from_iter((0..scene.rng.choice([2, 5, 50])?).filter_map(|_| scene.node()));
        let (from, points) = (
            scene.point(start),
            Vec::from_iter(goals.iter().map(|&it| scene.point(it))),
        );
        let costs = scene.reference.costs_from(&[start]);
        let (nearest, random, refuge) = scene.app.ask(|all| {
            (
                all.find_nearest(from, &points, &options),
                all.random_point(from, 30., 7, &options).unwrap(),
                all.flee(from, &points[..1.min(points.len())], 30., &options)
                    .unwrap(),
            )
        });
        let least = goals
            .iter()
            .filter_map(|it| costs.get(it).copied())
            .reduce(f32::min);
        assert!(nearest.is_ok() || least.is_none(), "{context}");
        // An exact point may see its way through a gap that no step leads through, and so do better.
        if let Some(((number, path), least)) =
            nearest.as_ref().ok().zip(least).filter(|(it, least)| {
                it.1.cost() > least - 0.01 && costs.contains_key(&goals[it.0])
            })
        {
            assert_near(costs[&goals[*number]], least, context);
            assert_near(path.cost(), least, context);
        }
        assert!(costs[&scene.node_at(random)] <= 30.01, "{context}");

        let dangers = scene.reference.costs_from(goals.get(..1)?);
        let end = scene.node_at(
            (
                refuge.links().last().map_or(from.grid, |it| it.to.grid),
                end_of(&refuge),
            )
                .into(),
        );
        let safe = costs.iter().filter_map(|(node, &cost)| {
            dangers
                .get(node)
                .copied()
                .filter(|&it| cost < 29.99 && cost < it - 0.01)
        });
        if let Some(best) = safe
            .reduce(f32::max)
            .filter(|_| dangers.contains_key(&start))
        {
            assert!(
                dangers[&end] >= best - 0.01 && costs[&end] <= 30.01,
                "{context}"
            );
        }
        Some(refuge.links().len() + nearest.map_or(0, |it| it.1.links().len()))
    });
}

#[test]
fn would_cut_tells_what_building_then_shows() {
    for_each_scene(80, |scene, context| {
        let (start, goal, options) = (scene.node()?, scene.node()?, scene.options.clone());
        let (from, to, site) = (scene.point(start), scene.point(goal), scene.node()?);
        // The end of a link in the very middle of a wall could be on either side of it.
        let site = GridPoint {
            point: scene.point(site).point - 0.2,
            ..scene.point(site)
        };
        let shape = NavShape::from(Rectangle::new(1., 400.));
        let is_cut = scene
            .app
            .ask(|all| all.would_cut(&shape, (site.grid, at(site.point)), &[from], to, &options))
            .unwrap();
        let before = scene
            .app
            .ask(|all| all.find_path(from, to, &options))
            .ok()?;
        let wall = scene.app.spawn((Obstacle, shape, at(site.point)));
        site.grid
            .entity()
            .map(|it| scene.app.edit(wall).insert(OnGrid(it)).id());
        scene.app.update();
        let (fits, path) = scene.app.ask(|all| {
            (
                all.get(from.grid).unwrap().fits(from.point, &options),
                all.find_path(from, to, &options),
            )
        });
        // It may take a link that is built over for lost, when that has a way out after all.
        let is_built_over = scene
            .reference
            .ways
            .iter()
            .flat_map(|it| [it.0, it.1])
            .map(|it| scene.point(it))
            .any(|it| it.grid == site.grid && (it.point.x - site.point.x).abs() < 2.);
        let is_kept = fits && path.is_ok_and(|it| it.status() == PathStatus::Complete);
        assert!(
            is_cut != is_kept || is_cut && is_built_over,
            "{context}: {from:?} to {to:?} past {site:?}"
        );
        Some(before.links().len())
    });
}
