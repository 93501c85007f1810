//! A grid that scrolls with an anchor.

use std::time::Duration;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::app::*;
use crate::support::judge::{Wall, assert_clear, assert_same_cells, cells};
use crate::support::process::number_from_env;
use crate::support::random::{self, cell_in, point_in};
use crate::support::reference::assert_near;

fn anchored(plugin: PathfindingPlugin) -> (App, Entity) {
    let mut app = app_of(plugin);
    let anchor = app.spawn(GridAnchor);
    app.update();
    (app, anchor)
}

/// Of a tile, by its place in the world.
fn tile_at(grid: &NavGrid, cell: IVec2) -> u32 {
    let tile = (grid.cell_to_world(cell).unwrap() / grid.cell_size())
        .floor()
        .as_ivec2();
    Rng::with_seed(((tile.x as u64) << 32) ^ u64::from(tile.y as u32)).u32(..40)
}

fn lay_tiles(grid: &mut NavGrid, area: IRect, has_costs: bool) {
    let tiles = Vec::from_iter(cells(grid).map(|it| tile_at(grid, it)));
    let (width, of) = (grid.size().x as i32, |index: i32| tiles[index as usize]);
    grid.set_walls_in(area, |it| of(it.y * width + it.x) == 0)
        .unwrap();
    grid.set_costs_in(area, |it| {
        if has_costs && of(it.y * width + it.x) < 8 {
            3_f32
        } else {
            1.
        }
    })
    .unwrap();
}

#[test]
fn a_grid_that_has_scrolled_is_as_one_that_was_built_there() {
    for seed in 0..number_from_env("NAVGRID_WORLDS").unwrap_or(4) {
        let (mut rng, has_costs) = (Rng::with_seed(seed), seed % 2 == 1);
        let (mut app, anchor) = anchored(PathfindingPlugin::new(
            Rect::new(-200., -160., 200., 160.),
            4.,
        ));
        let all = IRect::from_corners(IVec2::ZERO, app.grid().size().as_ivec2());
        lay_tiles(&mut app.grid_mut(), all, has_costs);
        app.add_observer(
            move |scrolled: On<GridScrolled>, mut grid: ResMut<NavGrid>| {
                scrolled
                    .new_cells()
                    .for_each(|area| lay_tiles(&mut grid, area, has_costs));
            },
        );
        let (scrolls, mut walls) = (
            watch::<GridScrolled>(&mut app),
            Vec::<(Entity, Wall)>::new(),
        );
        let (mut agents, mut heading) = (Vec::new(), Vec2::X);
        for step in 0..150 {
            heading = Vec2::from_angle(rng.f32() - 0.5).rotate(heading);
            app.transform_mut(anchor).translation +=
                heading.extend(0.) * if step % 50 == 49 { 900. } else { 14. };
            let around = Rect::from_center_size(
                app.transform_mut(anchor).translation.xy(),
                Vec2::splat(640.),
            );
            let wall = random::wall(&mut rng, around, 30.);
            walls.push((
                app.spawn((Obstacle, wall.collider.clone(), wall.transform())),
                wall,
            ));
            agents.push(app.spawn((
                at(point_in(&mut rng, around)),
                PathRequest::to(point_in(&mut rng, around)).with_radius(1.5),
            )));
            if step >= 25 {
                app.edit(walls.remove(0).0).despawn();
                app.edit(agents.remove(0)).despawn();
            }
            app.update();

            let (grid, context) = (app.grid(), format!("seed {seed}, step {step}"));
            assert!(
                grid.bounds().center().distance(around.center()) < 80.,
                "{context}"
            );
            let mut fresh = NavGrid::new(grid.bounds(), 4.).unwrap();
            lay_tiles(&mut fresh, all, has_costs);
            walls
                .iter()
                .for_each(|(_, it)| _ = fresh.add_obstacle(&it.collider, it.transform()).unwrap());
            assert_same_cells(grid, &fresh, &[0., 1.5, 5.], &context);
            for _ in 0..4 {
                let (start, goal) = (cell_in(&mut rng, grid), cell_in(&mut rng, grid));
                let [kept, new] = [grid, &fresh].map(|it| {
                    it.find_cell_path(start, goal, 1.5)
                        .map_or(-0., |it| it.cost())
                });
                assert_near(kept, new, &context);
            }
            let shapes = Vec::from_iter(walls.iter().map(|it| it.1.clone()));
            for path in agents
                .iter()
                .map(|&it| app.path(it))
                .filter(|it| it.points().len() > 1)
            {
                let points = &path.points()[usize::from(!grid.fits(path.points()[0], 1.7))..];
                assert_clear(&shapes, points, 1.5, &context);
                assert!(
                    points
                        .windows(2)
                        .all(|it| grid.line_of_sight(it[0], it[1], 1.5)),
                    "{context}: {path:?}"
                );
            }
        }
        assert!(scrolls().len() > 10);
    }
}

#[test]
fn tiles_and_paths_are_kept_where_old_and_new_overlap() {
    let (mut app, anchor) = anchored(plugin());
    let cell = app.grid().world_to_cell(vec2(22., 2.)).unwrap();
    app.grid_mut().set_wall(cell, true).unwrap();
    app.grid_mut().set_cost(cell + 1, 4_f32).unwrap();
    app.spawn(barrier(-50., 50.));
    let agent = app.spawn(crossing());
    app.run_frames(30);
    let (path, scrolls) = (app.path(agent).clone(), watch::<GridScrolled>(&mut app));
    *app.transform_mut(anchor) = xy(100., -60.);
    assert_eq!(app.run_frames(1), (0, 0));
    let [scroll] = scrolls()[..] else {
        panic!("it should scroll once")
    };
    assert_eq!(
        app.grid().world_to_cell(vec2(22., 2.)),
        Some(cell - scroll.shift)
    );
    assert!(
        app.grid().is_wall(cell - scroll.shift)
            && app.grid().cost(cell + 1 - scroll.shift, 0.) == Some(4.)
    );
    assert_eq!((app.run_frames(200).1, app.path(agent)), (0, &path));
}

#[test]
fn a_path_leads_in_and_out_of_the_bounds_and_a_wall_out_there_cuts_it() {
    let (mut app, _) = anchored(plugin().with_repath_interval(Duration::MAX));
    app.spawn(barrier(-100., 100.));
    let agent = app.spawn((
        xy(-900., 0.),
        PathRequest::to(vec2(2000., 0.)).with_radius(5.),
    ));
    app.update();
    let point = app
        .path(agent)
        .points()
        .windows(2)
        .last()
        .map(|it| it[0].lerp(it[1], 0.8))
        .unwrap();
    let wall = Wall::new(
        bevy_rapier2d::prelude::Collider::ball(40.),
        point.x,
        point.y,
    );
    app.spawn((Obstacle, wall.collider.clone(), wall.transform()));
    app.update();
    assert_eq!(
        (app.path(agent).status(), end_of(app.path(agent))),
        (PathStatus::Complete, vec2(2000., 0.))
    );
    assert_clear(&[wall], app.path(agent).points(), 5., "outside");
}

#[test]
fn a_path_with_an_end_outside_takes_links_and_is_clear() {
    let (mut app, _) = anchored(plugin());
    let (house, rock) = (
        app.spawn(LocalGrid::new(BOUNDS, 10.)),
        Wall::new(
            bevy_rapier2d::prelude::Collider::cuboid(20., 300.),
            -500.,
            0.,
        ),
    );
    app.spawn((Obstacle, rock.collider.clone(), rock.transform()));
    app.spawn(NavLink::two_way(Vec2::ZERO, (house, Vec2::ZERO)));
    app.spawn((
        Obstacle,
        NavShape::polyline(
            [
                (100., 100.),
                (200., 100.),
                (200., 200.),
                (100., 200.),
                (100., 100.),
            ]
            .map(Vec2::from),
        ),
    ));
    app.spawn(NavLink::one_way(vec2(150., 120.), vec2(150., 80.)));
    app.update();
    let (afar, indoors): (GridPoint, GridPoint) =
        (vec2(-900., 0.).into(), (house, vec2(50., 50.)).into());
    for (from, to) in [
        (afar, indoors),
        (indoors, afar),
        (vec2(150., 150.).into(), afar),
    ] {
        let (path, is_connected) = app.ask(|all| {
            (
                all.find_path(from, to, 5.).unwrap(),
                all.is_connected(from, to, 5.),
            )
        });
        assert_eq!(
            (path.status(), path.links().len(), is_connected),
            (PathStatus::Complete, 1, Ok(true))
        );
        assert_clear(std::slice::from_ref(&rock), path.points(), 5., "outside");
    }
}
