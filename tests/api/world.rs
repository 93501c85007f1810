//! The maps and warps of a real game as one world, against a plain Dijkstra.

#[path = "../../benches/peers/src/world.rs"]
mod files;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::app::*;
use crate::support::judge::cells;
use crate::support::linked::{Node, Reference, assert_sound};
use files::{GameWorld, WARP_COST};

const CELL_SIZE: f32 = 16.;
const RADIUS: f32 = 6.;

fn move_warps(app: &mut App, grids: &[Entity], reference: &Reference) {
    let world = app.world_mut();
    let old = Vec::from_iter(world.query_filtered::<Entity, With<NavLink>>().iter(world));
    old.into_iter().for_each(|it| _ = world.despawn(it));
    let center = |(number, cell): Node| (grids[number], (cell.as_vec2() + 0.5) * CELL_SIZE);
    for &(from, to, cost) in &reference.ways {
        world.spawn(NavLink::one_way(center(from), center(to)).with_cost(cost));
    }
}

#[test]
#[ignore = "needs GAME_WORLD, a folder with a file of outlines and warps for each map"]
fn routes_across_a_whole_game_are_the_cheapest() {
    let folder = std::env::var_os("GAME_WORLD").expect("GAME_WORLD is not set");
    let world = GameWorld::read(folder.as_ref()).unwrap();
    let mut app = app_of(plugin());
    let (warnings, ids) = (
        watch::<LinkWarning>(&mut app),
        world.spawn(app.world_mut(), CELL_SIZE),
    );
    app.update();
    assert_eq!(
        (ids.len(), world.warps.len(), warnings().len()),
        (38, 127, 0)
    );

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
    let ways = Vec::from_iter(world.warps.iter().map(|ends| {
        (
            node(ends[0]).unwrap().0,
            node(ends[1]).unwrap().0,
            WARP_COST,
        )
    }));
    // From a cell that is a pocket, a path may see a way out that no step takes.
    let has_room = |&((number, cell), _): &(Node, Vec2)| {
        (0..9).all(|it| reference.is_free((number, cell + ivec2(it % 3, it / 3) - 1)))
    };
    let places = Vec::from_iter(
        world
            .places
            .iter()
            .step_by(50)
            .filter_map(|&it| node(it))
            .filter(has_room),
    );
    reference.ways = ways;

    let (mut complete, mut longest) = (0, 0);
    for (number, &(start, from)) in places.iter().step_by(places.len() / 16).enumerate() {
        // A path goes to each warp's exact ends, and the reference to their cells. Halfway they are made the same.
        let slack_a_warp = if number < 8 { 4. * CELL_SIZE } else { 0. };
        if number == 8 {
            move_warps(&mut app, &ids, &reference);
        }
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
                let slack = 0.5 + slack_a_warp * stepped.links().len() as f32;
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
    assert!(complete > 200 && longest >= 8);
}
