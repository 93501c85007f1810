//! Schedules, system sets and threads.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::model::run_on_this_thread;
use crate::support::app::*;
use crate::support::process::{child_argument, run_child};
use crate::support::random::{self, between, point_in};

fn schedules() -> [InternedScheduleLabel; 3] {
    [PostUpdate.intern(), Update.intern(), FixedUpdate.intern()]
}

/// The status of the one path, as seen before and after some set.
#[derive(Resource, Default)]
struct Seen(Vec<PathStatus>);

fn look(path: Single<&NavPath>, mut seen: ResMut<Seen>) {
    seen.0.push(path.status());
}

#[test]
fn a_request_is_answered_within_the_solve_set_of_the_chosen_schedule() {
    for schedule in schedules() {
        let mut app = app_with(plugin().in_schedule(schedule));
        let solve = PathfindingSystems::Solve;
        app.init_resource::<Seen>()
            .add_systems(schedule, (look.before(solve), look.after(solve)));
        app.spawn(barrier(-50., 50.));
        let agent = app.spawn(crossing());
        app.run_frames(2);
        let seen = &app.world().resource::<Seen>().0;
        assert_eq!(
            seen[..2],
            [PathStatus::Pending, PathStatus::Complete],
            "{schedule:?}"
        );
        assert!(app.path(agent).length() > 220.);
    }
}

#[test]
fn a_cut_path_is_pending_between_the_two_sets() {
    let mut app = app();
    app.spawn(crossing());
    app.update();
    let between = look
        .after(PathfindingSystems::Obstacles)
        .before(PathfindingSystems::Solve);
    app.init_resource::<Seen>()
        .add_systems(PostUpdate, between)
        .update();
    app.spawn(barrier(-50., 50.));
    app.run_frames(2);
    let expected = [
        PathStatus::Complete,
        PathStatus::Pending,
        PathStatus::Complete,
    ];
    assert_eq!(app.world().resource::<Seen>().0, expected);
}

#[test]
fn in_an_earlier_schedule_a_cut_path_is_pending_until_that_runs_again() {
    for schedule in &schedules()[1..] {
        let mut app = app_with(plugin().in_schedule(*schedule));
        let agent = app.spawn(crossing());
        app.run_frames(2);
        let events = watch::<PathStatusChanged>(&mut app);
        app.spawn(barrier(-50., 50.));
        for status in [PathStatus::Pending, PathStatus::Complete] {
            app.update();
            assert_eq!(app.path(agent).status(), status);
            assert_eq!(
                events()
                    .iter()
                    .map(|event| event.status)
                    .collect::<Vec<_>>(),
                [status]
            );
        }
    }
}

#[test]
fn a_start_that_is_moved_just_before_solving_is_used() {
    let mut app = app_with(
        plugin()
            .in_schedule(Update)
            .with_repath_interval(Duration::ZERO),
    );
    let walk = |mut agent: Single<&mut Transform, With<PathRequest>>| agent.translation.y += 10.;
    app.add_systems(Update, walk.before(PathfindingSystems::Solve));
    let agent = app.spawn(crossing());
    app.run_frames(3);
    assert_eq!(app.path(agent).points()[0], Vec2::new(-100., 30.));
}

#[test]
fn the_timer_keeps_its_period_in_fixed_update() {
    let mut app = app_with(plugin().in_schedule(FixedUpdate));
    app.insert_resource(Time::<Fixed>::from_hz(20.));
    let agent = app.spawn(crossing());
    let repaths = (0..200).filter(|&frame| {
        let start = Vec2::new(-100., frame as f32);
        *app.transform_mut(agent) = at(start);
        app.update();
        app.path(agent).points().first() == Some(&start)
    });
    assert_eq!(repaths.collect::<Vec<u32>>(), [3, 63, 123, 183]);
}

/// Rapier and Bevy have ambiguities of their own, so this counts those that the plugin adds.
#[test]
fn no_system_of_the_plugin_is_ambiguous_with_any_other() {
    let ambiguities = |mut app: App| {
        let labels = [PostStartup.intern()].into_iter().chain(schedules());
        let count = |label: InternedScheduleLabel| {
            let counted = app
                .world_mut()
                .try_schedule_scope(label, |world, schedule| {
                    schedule.initialize(world).unwrap();
                    schedule.graph().conflicting_systems().len()
                });
            (label, counted.unwrap_or(0))
        };
        labels.map(count).collect::<Vec<_>>()
    };
    for solving in schedules() {
        for simulating in [PostUpdate.intern(), FixedUpdate.intern()] {
            let physics = || physics().in_schedule(simulating);
            assert_eq!(
                ambiguities(app_of((plugin().in_schedule(solving), physics()))),
                ambiguities(app_of(physics())),
                "solving in {solving:?}, physics in {simulating:?}"
            );
        }
    }
}

/// Hashes every path and event in every frame of a busy scene that is over its budget.
fn history(threads: usize) -> u64 {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(threads).build());
    assert_eq!(ComputeTaskPool::get().thread_num(), threads);
    let mut app = app_with(plugin().with_repath_interval(Duration::from_millis(200)));
    if threads == 1 {
        run_on_this_thread(&mut app);
    }
    app.settings_mut().steps_per_frame = 8000;
    let events = watch::<PathStatusChanged>(&mut app);
    let rng = &mut Rng::with_seed(1);
    let walls = [(); 60].map(|()| {
        let wall = random::wall(rng, BOUNDS, 25.);
        app.spawn((Obstacle, wall.transform(), wall.collider))
    });
    let agents = [(); 300].map(|()| {
        let request = PathRequest::to(point_in(rng, BOUNDS)).with_radius(between(rng, 0., 9.));
        app.spawn((at(point_in(rng, BOUNDS)), request))
    });

    let (mut hasher, mut searches, mut queued) = (DefaultHasher::new(), 0, 0);
    for _ in 0..90 {
        for &mover in walls[..6].iter().chain(&agents[..100]) {
            app.transform_mut(mover).translation.x += between(rng, -2., 3.);
        }
        searches += app.run_frames(1).1;
        queued += app.stats().queued;
        format!("{:?} {:?}", agents.map(|agent| app.path(agent)), events()).hash(&mut hasher);
    }
    assert!(searches > 500 && queued > 0);
    hasher.finish()
}

#[test]
fn paths_are_the_same_on_the_same_frames_on_any_number_of_threads() {
    if let Some(threads) = child_argument() {
        return println!("history: {}", history(threads.parse().unwrap()));
    }
    let [one, two, eight] = ["1", "2", "8"].map(|threads| {
        let name = "scheduling::paths_are_the_same_on_the_same_frames_on_any_number_of_threads";
        let printed = run_child(name, threads);
        let (_, rest) = printed.split_once("history: ").unwrap();
        rest.lines().next().unwrap().to_owned()
    });
    assert_eq!([&two, &eight], [&one, &one]);
}
