//! The grid in an app: scoped, swapped and replaced, under odd hierarchies, and with parts left out.

use bevy::ecs::schedule::ScheduleLabel;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::app::*;

fn wall() -> (Obstacle, NavShape) {
    (Obstacle, Rectangle::new(20., 100.).into())
}

/// Whether the grid's answer goes round the [`wall`].
fn detours(grid: &NavGrid) -> Result<bool, PathError> {
    Ok(grid
        .find_path(Vec2::X * -100., Vec2::X * 100., 0.)?
        .length()
        > 220.)
}

#[derive(Resource, Default)]
struct Answers(Vec<Result<bool, PathError>>);

fn ask(grid: Res<NavGrid>, mut answers: ResMut<Answers>) {
    answers.0.push(detours(&grid));
}

fn answers(app: &mut App) -> Vec<Result<bool, PathError>> {
    std::mem::take(&mut app.world_mut().resource_mut::<Answers>().0)
}

#[test]
fn a_read_only_scope_has_no_effect() {
    let mut app = app_of(plugin());
    app.spawn(wall());
    app.spawn(crossing());
    app.init_resource::<Answers>()
        .add_systems(Last, ask.run_if(resource_changed::<NavGrid>));
    app.run_frames(2);
    let (events, _) = (watch::<PathStatusChanged>(&mut app), answers(&mut app));
    for _ in 0..3 {
        let within = app
            .world_mut()
            .resource_scope(|_, grid: Mut<NavGrid>| detours(&grid));
        assert_eq!([within, detours(app.grid())], [Ok(true); 2]);
        assert_eq!(app.run_frames(1), (0, 0));
    }
    assert!(events().is_empty() && answers(&mut app).is_empty());
}

#[test]
fn what_is_done_within_a_scope_is_not_lost() {
    let mut app = app_of(plugin());
    let old = app.spawn(wall());
    app.update();
    app.world_mut().resource_scope(|world, _: Mut<NavGrid>| {
        world.despawn(old);
        world.spawn((wall(), xy(100., 0.)));
    });
    app.update();
    assert!(!app.is_blocked(0., 0.) && app.is_blocked(100., 0.));
}

#[test]
fn swapped_grids_each_get_the_obstacles_and_paths_of_now() {
    for schedule in [PostUpdate.intern(), Update.intern()] {
        let mut app = app_of(plugin().in_schedule(schedule));
        let agent = app.spawn(crossing());
        let mut other = NavGrid::from_tiles(BOUNDS.min, UVec2::splat(50), 10., |it| {
            it.x == 30 && it.y < 40
        })
        .unwrap();
        app.init_resource::<Answers>()
            .add_systems(Update, ask)
            .update();
        let mut lengths = Vec::new();
        for round in 0..4 {
            std::mem::swap(&mut *app.grid_mut(), &mut other);
            if round == 1 {
                app.spawn(wall());
            }
            app.update();
            assert!(
                app.path(agent)
                    .points()
                    .windows(2)
                    .all(|it| app.grid().line_of_sight(it[0], it[1], 0.))
            );
            lengths.push(app.path(agent).length());
        }
        assert!(lengths[0] > 350. && lengths[2] > 350., "{lengths:?}");
        assert!(
            (220. ..230.).contains(&lengths[1]) && lengths[3] == lengths[1],
            "{lengths:?}"
        );
        assert_eq!(answers(&mut app), [false, true, true, true, true].map(Ok));
    }
}

#[test]
fn an_assigned_grid_has_the_obstacles_by_update() {
    let mut app = app_of(plugin());
    app.spawn(wall());
    let assign = |mut grid: ResMut<NavGrid>| *grid = NavGrid::new(BOUNDS, 10.).unwrap();
    app.init_resource::<Answers>()
        .add_systems(PreUpdate, assign)
        .add_systems(Update, ask);
    app.run_frames(3);
    assert_eq!(answers(&mut app), [Ok(true); 3]);
}

#[test]
fn a_level_that_is_loaded_in_any_order_answers_at_once() {
    for grid_comes_first in [true, false] {
        let mut app = app_of(plugin());
        let old = app.spawn((wall(), xy(-100., 0.)));
        app.update();
        app.add_observer(|on: On<ObstacleWarning>, mut commands: Commands| {
            commands.entity(on.entity).despawn()
        });
        let warnings = watch::<ObstacleWarning>(&mut app);
        let load = move |mut commands: Commands| {
            let mut grid = Some(NavGrid::new(BOUNDS, 10.).unwrap());
            if let Some(grid) = grid.take_if(|_| grid_comes_first) {
                commands.insert_resource(grid);
            }
            commands.entity(old).despawn();
            let faulty = (wall(), xy(f32::NAN, 0.));
            commands
                .spawn(faulty)
                .insert(Name::new("still being built"));
            commands
                .spawn((Obstacle, children![(wall().1, xy(0., -200.))]))
                .insert(xy(0., 200.));
            if let Some(grid) = grid {
                commands.insert_resource(grid);
            }
        };
        let check = |grid: Res<NavGrid>| assert!(grid.fits(Vec2::X * -100., 0.));
        app.init_resource::<Answers>()
            .add_systems(Update, (load, ask, check).chain())
            .update();
        assert_eq!((answers(&mut app), warnings().len()), (vec![Ok(true)], 1));
    }
}

#[cfg(all(feature = "rapier", feature = "gizmos", not(bevy_0_20)))]
#[test]
fn the_manuals_flow_field_survives_the_manuals_new_level() {
    use crate::released::manual::{obstacles_3::load_tile_level, queries_3};

    #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
    struct Level(u8);

    for frames_before in [0, 2] {
        let mut app = app_of((plugin(), bevy::state::app::StatesPlugin, queries_3::plugin));
        app.init_state::<Level>()
            .add_systems(OnEnter(Level(1)), load_tile_level);
        app.spawn((wall(), xy(600., 100.)));
        app.run_frames(frames_before);
        app.insert_resource(NextState::Pending(Level(1))).update();
        let flow = &app.world().resource::<queries_3::Flow>().0;
        let is_reached = |x: i32| flow.cost(ivec2(x, 6)).is_some();
        assert_eq!([20, 30, 37, 50].map(is_reached), [false, true, false, true]);
    }
}

#[test]
fn a_loop_of_parents_fails_only_the_requests_under_it() {
    let mut app = app_of(plugin());
    let [top, bottom] = [(); 2].map(|()| app.spawn(xy(0., 0.)));
    app.edit(bottom).insert(ChildOf(top));
    let walker = (PathFollower::new(50.), Avoidance::default().with_radius(3.));
    let under = app.spawn((crossing(), walker.clone(), ChildOf(bottom)));
    let target = app.spawn((wall(), Avoidance::default(), xy(0., 150.), ChildOf(bottom)));
    let hunter = app.spawn((
        xy(-100., 90.),
        PathRequest::to_entity(target).within(5.),
        walker.clone(),
    ));
    let pursuer = app.spawn((xy(100., 90.), Chase::new(target), walker));
    let other = app.spawn(crossing());
    app.run_frames(2);

    app.edit(top).insert(ChildOf(bottom));
    app.run_frames(2);
    let looped = |entity: Entity| PathStatus::Failed(PathError::ParentLoop(entity));
    let statuses =
        |app: &App| [under, hunter, pursuer, other].map(|agent| app.path(agent).status());
    assert_eq!(
        statuses(&app),
        [
            looped(under),
            looped(target),
            looped(target),
            PathStatus::Complete
        ]
    );
    assert!(app.transform_mut(under).is_finite() && app.is_blocked(0., 150.));

    app.edit(top).remove::<ChildOf>();
    app.run_frames(60);
    assert!(
        !statuses(&app)
            .iter()
            .any(|status| matches!(status, PathStatus::Failed(_)))
    );
}

#[test]
fn each_part_of_the_plugin_can_be_left_out() {
    let group = || plugin().group();
    for (group, expected) in [
        (group(), [true, true, true, true]),
        (
            group().disable::<NavObstaclePlugin>(),
            [false, true, true, true],
        ),
        (
            group().disable::<PathRequestPlugin>(),
            [true, false, false, true],
        ),
        (
            group().disable::<PathFollowerPlugin>(),
            [true, true, false, false],
        ),
    ] {
        let mut app = app_of(group);
        app.spawn(wall());
        let agent = app.spawn((crossing(), PathFollower::new(50.)));
        let guard = app.spawn((
            xy(-100., 0.),
            Waypoints::once([Vec2::ZERO]),
            PathFollower::new(50.),
        ));
        app.run_frames(3);
        let [walks, patrols] = [agent, guard].map(|it| app.transform_mut(it).translation.x > -100.);
        let is_solved = app.path(agent).status() == PathStatus::Complete;
        assert_eq!(
            [app.is_blocked(0., 0.), is_solved, walks, patrols],
            expected
        );
        app.edit(agent).despawn();
    }
}
