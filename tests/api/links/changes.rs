//! Requests on one grid whose links come, move, go and are faulty.

use std::time::Duration;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::app::*;
use crate::support::judge::assert_within;

const SEALED: PathStatus = PathStatus::Partial(PartialReason::SealedOff);

/// An agent that has a wall from edge to edge in its way, and no repath timer.
fn walled() -> (App, Entity) {
    let mut app = app_with(plugin().with_repath_interval(Duration::MAX));
    app.spawn(barrier(-300., 300.));
    let agent = app.spawn(crossing());
    app.update();
    assert_eq!(app.path(agent).status(), SEALED);
    (app, agent)
}

fn vault(y: f32) -> NavLink {
    NavLink::one_way(vec2(-20., y), vec2(20., y))
}

fn taken(app: &mut App, agent: Entity) -> Vec<Entity> {
    app.update();
    app.path(agent)
        .links()
        .iter()
        .filter_map(|it| it.entity)
        .collect()
}

#[test]
fn a_path_shows_its_walks_and_its_links() {
    let (mut app, agent) = walled();
    let link = app.spawn(vault(60.));
    assert_eq!(taken(&mut app, agent), [link]);
    let path = app.path(agent);
    let [
        PathLeg::Walk { points: before, .. },
        PathLeg::Link(over),
        PathLeg::Walk {
            grid: GridId::Main,
            points: after,
        },
    ] = Vec::from_iter(path.legs())[..]
    else {
        panic!("{path:?}");
    };
    assert_eq!(
        (before, after),
        (
            &[vec2(-100., 0.), vec2(-20., 60.)][..],
            &[vec2(20., 60.), vec2(100., 0.)][..]
        )
    );
    assert_eq!(
        (over.cost, over.reversed, path.status()),
        (40., false, PathStatus::Complete)
    );
    assert_within(path.cost(), 240., 1e-3);
    assert_within(path.length(), 240., 1e-3);
    assert_eq!(
        app.grid().is_connected(vec2(100., 0.), vec2(-100., 0.), 0.),
        Ok(false)
    );
}

#[test]
fn the_best_way_may_start_away_from_a_goal_in_plain_sight() {
    let mut app = app();
    let link = app.spawn(NavLink::two_way(vec2(110., 0.), vec2(-130., 0.)).with_cost(0.));
    let agent = app.spawn(crossing());
    assert_eq!(taken(&mut app, agent), [link]);
    assert_within(app.path(agent).cost(), 40., 1e-3);
    assert!(app.path(agent).links()[0].reversed);
}

#[test]
fn a_path_reacts_in_the_frame_in_which_its_link_changes() {
    let (mut app, agent) = walled();
    let (near, far) = (app.spawn(vault(20.)), app.spawn(vault(200.)));
    assert_eq!(taken(&mut app, agent), [near]);
    app.edit(near).insert(vault(-40.));
    assert_eq!(taken(&mut app, agent), [near]);
    assert_eq!(app.path(agent).links()[0].from.point, vec2(-20., -40.));
    app.edit(near).insert(Disabled);
    assert_eq!(taken(&mut app, agent), [far]);
    app.edit(far).despawn();
    assert_eq!(
        (taken(&mut app, agent), app.path(agent).status()),
        (vec![], SEALED)
    );
    app.edit(near).remove::<Disabled>();
    assert_eq!(taken(&mut app, agent), [near]);
    app.edit(near).get_mut::<NavLink>().unwrap().kind = Some(Terrain(3));
    app.edit(agent).get_mut::<PathRequest>().unwrap().terrain =
        TerrainRules::default().forbid(Terrain(3));
    assert_eq!(taken(&mut app, agent), []);
}

#[test]
fn a_link_follows_the_entities_at_its_ends_and_leaves_other_paths_alone() {
    let (mut app, agent) = walled();
    let [foot, head] = [-20., 20.].map(|x| app.spawn(xy(x, 0.)));
    let link = app.spawn(NavLink::between(foot, head));
    app.spawn((xy(-200., 0.), PathRequest::to(vec2(-200., 100.))));
    app.run_frames(2);
    app.transform_mut(head).translation.y = 50.;
    assert_eq!(app.run_frames(5).0, 1);
    assert_eq!(app.path(agent).links()[0].to.point, vec2(20., 50.));
    let warnings = watch::<LinkWarning>(&mut app);
    app.edit(head).insert(Disabled);
    assert_eq!((taken(&mut app, agent), warnings().len()), (vec![], 0));
    app.edit(head).remove::<Disabled>();
    assert_eq!(taken(&mut app, agent), [link]);
}

#[test]
fn a_new_shortcut_is_taken_at_the_next_tick() {
    let mut app = app();
    app.spawn(barrier(-200., 200.));
    let agent = app.spawn(crossing());
    app.run_frames(5);
    let link = app.spawn(vault(0.));
    app.run_frames(60);
    assert_eq!(taken(&mut app, agent), [link]);
    assert_eq!(app.run_frames(200).0, 0);
}

#[test]
fn a_wall_cuts_a_walk_beyond_a_link_and_none_cuts_the_link() {
    let (mut app, agent) = walled();
    app.spawn(vault(0.));
    app.run_frames(2);
    app.spawn((Obstacle, NavShape::from(Circle::new(15.))));
    assert_eq!(app.run_frames(1).0, 0);
    app.spawn((Obstacle, NavShape::from(Circle::new(15.)), xy(60., 0.)));
    assert_eq!(app.run_frames(1).0, 1);
    assert!(app.path(agent).points().iter().any(|it| it.y.abs() >= 14.));
}

#[test]
fn a_faulty_link_is_reported_once_and_harms_no_other() {
    let (mut app, agent) = walled();
    let (warnings, gone) = (watch::<LinkWarning>(&mut app), app.spawn(()));
    app.edit(gone).despawn();
    let faulty = [
        (
            NavLink::one_way(Vec2::INFINITY, Vec2::ZERO),
            LinkError::InvalidEnd(Vec2::INFINITY),
        ),
        (
            NavLink::one_way(Vec2::ZERO, vec2(900., 0.)),
            LinkError::EndOutside(vec2(900., 0.)),
        ),
        (
            NavLink::one_way(Vec2::ZERO, gone),
            LinkError::EndMissing(gone),
        ),
        (
            NavLink::one_way(Vec2::ZERO, (agent, Vec2::ZERO)),
            LinkError::GridMissing(agent),
        ),
        (vault(0.).with_cost(-1.), LinkError::InvalidCost(-1.)),
        (
            vault(0.).with_cost(f32::INFINITY),
            LinkError::InvalidCost(f32::INFINITY),
        ),
        (
            vault(0.).with_max_radius(-2.),
            LinkError::InvalidRadius(-2.),
        ),
    ];
    let expected = faulty.map(|(link, error)| (app.spawn(link), error));
    let sound = app.spawn(vault(100.));
    app.run_frames(10);
    assert_eq!(
        Vec::from_iter(warnings().iter().map(|it| (it.entity, it.error))),
        expected
    );
    assert_eq!(taken(&mut app, agent), [sound]);
}

#[test]
fn an_end_in_or_against_a_wall_is_reached_as_nearly_as_the_agent_can() {
    for x in [4., 10., 12.] {
        let (mut app, agent) = walled();
        app.edit(agent).get_mut::<PathRequest>().unwrap().radius = Some(8.);
        let link = app.spawn(NavLink::one_way(vec2(-x, 30.), vec2(x, 30.)));
        assert_eq!(taken(&mut app, agent), [link]);
        let PathLink { from, to, .. } = app.path(agent).links()[0];
        assert!(
            from.point.distance(vec2(-18., 30.)) < 0.5 && to.point.distance(vec2(18., 30.)) < 0.5,
            "{from:?} {to:?}"
        );
    }
}

#[test]
fn a_grid_with_no_app_takes_links_too() {
    let mut grid = NavGrid::from_tiles(Vec2::ZERO, UVec2::new(9, 1), 1., |it| it.x == 4).unwrap();
    let link = grid
        .add_link(&NavLink::one_way(vec2(3.5, 0.5), vec2(5.5, 0.5)).with_cost(7.))
        .unwrap();
    let path = grid.find_cell_path(IVec2::ZERO, ivec2(8, 0), 0.).unwrap();
    assert_eq!(
        (path.cost(), Vec::from_iter(path.links())),
        (13., vec![(ivec2(3, 0), ivec2(5, 0))])
    );
    assert!(grid.remove_link(link) && !grid.remove_link(link));
    assert_eq!(
        grid.find_cell_path(IVec2::ZERO, ivec2(8, 0), 0.),
        Err(PathError::Unreachable)
    );
}
