//! The maps and warps of a real game as one world, against a plain Dijkstra.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::app::*;
use crate::support::judge::cells;
use crate::support::linked::{Node, Reference, assert_sound};

const CELL_SIZE: f32 = 16.;
const RADIUS: f32 = 6.;
const WARP_COST: f32 = 32.;

/// What the lines of one map's file say.
#[derive(Default)]
struct Area {
    size: Vec2,
    rings: Vec<Vec<Vec2>>,
    warps: Vec<(Vec2, String, Vec2)>,
    places: Vec<Vec2>,
}

fn read(text: &str) -> Area {
    let points = |words: &[&str]| {
        Vec::from_iter(
            words
                .chunks(2)
                .map(|it| vec2(it[0].parse().unwrap(), it[1].parse().unwrap())),
        )
    };
    let mut area = Area::default();
    for words in text
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()))
    {
        match words[0] {
            "size" => area.size = points(&words[1..])[0],
            "ring" => area
                .rings
                .push([points(&words[1..]), points(&words[1..3])].concat()),
            "warp" => area.warps.push((
                points(&words[1..3])[0],
                words[3].into(),
                points(&words[4..])[0],
            )),
            _ => area.places.extend(points(&words[2..])),
        }
    }
    area
}

#[test]
#[ignore = "needs GAME_WORLD, a folder with a file of outlines and warps for each map"]
fn routes_across_a_whole_game_are_the_cheapest() {
    let folder = std::env::var_os("GAME_WORLD").expect("GAME_WORLD is not set");
    let files = std::fs::read_dir(folder)
        .unwrap()
        .map(|it| it.unwrap().path())
        .filter(|it| it.extension() == Some("txt".as_ref()));
    let areas: BTreeMap<String, Area> = files
        .map(|it| {
            (
                it.file_stem().unwrap().to_str().unwrap().into(),
                read(&std::fs::read_to_string(it).unwrap()),
            )
        })
        .collect();
    let mut app = app_of(plugin());
    let warnings = watch::<LinkWarning>(&mut app);
    let ids = Vec::from_iter(areas.values().map(|area| {
        let grid = app.spawn(LocalGrid::new(
            Rect::from_corners(Vec2::ZERO, area.size),
            CELL_SIZE,
        ));
        area.rings.iter().for_each(|ring| {
            _ = app.spawn((Obstacle, NavShape::polyline(ring.clone()), OnGrid(grid)))
        });
        grid
    }));
    let number = |name: &str| areas.keys().position(|it| it == name).unwrap();
    let warps = Vec::from_iter(areas.values().enumerate().flat_map(|(own, area)| {
        area.warps
            .iter()
            .map(move |(from, name, to)| [(own, *from), (number(name), *to)])
    }));
    for [from, to] in &warps {
        app.spawn(NavLink::one_way((ids[from.0], from.1), (ids[to.0], to.1)).with_cost(WARP_COST));
    }
    app.update();
    assert_eq!((areas.len(), warps.len(), warnings().len()), (38, 127, 0));

    let options = PathOptions::from(RADIUS);
    let grids = Vec::from_iter(ids.iter().map(|&it| &**app.local(it)));
    let mut reference = Reference::new(&grids, Vec::new(), &options);
    // The nearest free cell that is in sight of where the agent can stand. A point on a line between cells is in the upper.
    let node = |(number, point): (usize, Vec2)| -> Option<(Node, Vec2)> {
        let grid = grids[number];
        let point = grid.closest_walkable(point, &options)?;
        let near = cells(&NavGrid::new(Rect::new(0., 0., 7., 7.), 1.).unwrap())
            .map(|it| grid.world_to_cell(point).unwrap() + it - 3);
        let free = near
            .filter(|&it| reference.is_free((number, it)))
            .map(|it| ((number, it), grid.cell_to_world(it).unwrap()));
        free.filter(|it| grid.line_of_sight(point, it.1, &options))
            .min_by(|a, b| {
                a.1.distance(point + 0.01)
                    .total_cmp(&b.1.distance(point + 0.01))
            })
    };
    let ways = Vec::from_iter(warps.iter().map(|ends| {
        (
            node(ends[0]).unwrap().0,
            node(ends[1]).unwrap().0,
            WARP_COST,
        )
    }));
    let places = Vec::from_iter(areas.values().enumerate().flat_map(|(number, area)| {
        area.places
            .iter()
            .take(3)
            .filter_map(move |&it| node((number, it)))
    }));
    reference.ways = ways;

    let (mut complete, mut longest) = (0, 0);
    for &(start, from) in places.iter().step_by(places.len() / 8) {
        let costs = reference.costs_from(&[start]);
        let agents = Vec::from_iter(places.iter().map(|&((number, _), to)| {
            app.spawn((
                at(from),
                OnGrid(ids[start.0]),
                PathRequest::to(to).on_grid(ids[number]).with_radius(RADIUS),
            ))
        }));
        while agents
            .iter()
            .any(|&it| app.path(it).status() == PathStatus::Pending)
        {
            app.update();
        }
        for (&agent, &(goal, to)) in agents.iter().zip(&places) {
            let (context, requested) = (format!("{start:?} to {goal:?}"), app.path(agent).clone());
            app.edit(agent).despawn();
            app.ask(|all| {
                let stepped = all
                    .find_path(
                        (ids[start.0], from),
                        (ids[goal.0], to),
                        options.clone().with_smoothing(false),
                    )
                    .unwrap();
                for path in [&stepped, &requested] {
                    assert_eq!(
                        path.status() == PathStatus::Complete,
                        costs.contains_key(&goal),
                        "{context}"
                    );
                    assert_sound(path, |id| all.get(id).unwrap(), &options, &context);
                }
                // A path goes to each warp's exact ends, and the reference to their cells.
                let slack = 1. + 2. * CELL_SIZE * stepped.links().len() as f32;
                if let Some(&cost) = costs.get(&goal) {
                    assert!(
                        (stepped.cost() - cost).abs() <= slack && requested.cost() <= cost + slack,
                        "{context}: {} and {}, not {cost}",
                        stepped.cost(),
                        requested.cost()
                    );
                    (complete, longest) = (complete + 1, stepped.links().len().max(longest));
                }
            });
        }
    }
    println!("{complete} complete routes, of up to {longest} warps");
    assert!(complete > 300 && longest >= 8);
}
