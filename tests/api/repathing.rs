//! When a path is solved again, and when it is left alone.

use std::time::Duration;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;

use crate::support::app::*;
use crate::support::judge::{Wall, assert_clear, assert_within};

/// The frames in which a path catches up with a target that never stops.
fn ticks(mut app: App, interval: Option<Duration>, frames: u32) -> Vec<u32> {
    let target = app.spawn(xy(100., 0.));
    let mut request = PathRequest::to_entity(target);
    request.repath_interval = interval;
    let agent = app.spawn(request);
    let catches_up = |&frame: &u32| {
        app.transform_mut(target).translation.y = frame as f32;
        app.update();
        end_of(app.path(agent)).y == frame as f32
    };
    (0..frames).filter(catches_up).collect()
}

#[test]
fn a_moved_target_waits_for_the_timer_of_the_app_or_the_request() {
    let [quarter, half] = [250, 500].map(Duration::from_millis);
    let brisk = || app_with(plugin().with_repath_interval(half));
    assert_eq!(ticks(app(), None, 130), [0, 60, 120]);
    assert_eq!(ticks(brisk(), None, 70), [0, 30, 60]);
    assert_eq!(ticks(brisk(), Some(quarter), 40), [0, 15, 30]);
    assert_eq!(ticks(brisk(), Some(Duration::ZERO), 4), [0, 1, 2, 3]);
    assert_eq!(ticks(brisk(), Some(Duration::MAX), 130), [0]);
}

#[test]
fn the_timer_follows_game_speed_and_runs_on_through_a_pause() {
    let [mut fast, mut paused] = [app(), app()];
    fast.world_mut()
        .resource_mut::<Time<Virtual>>()
        .set_relative_speed(2.);
    paused.world_mut().resource_mut::<Time<Virtual>>().pause();
    assert_eq!(ticks(fast, None, 70), [0, 30, 60]);
    assert_eq!(ticks(paused, None, 70), [0, 60]);
}

#[test]
fn a_moved_start_waits_for_the_timer_and_a_changed_request_does_not() {
    let mut app = app();
    let agent = app.spawn(crossing());
    app.update();
    *app.transform_mut(agent) = xy(-50., 40.);
    app.run_frames(59);
    assert_eq!(app.path(agent).points()[0], Vec2::new(-100., 0.));
    app.update();
    assert_eq!(app.path(agent).points()[0], Vec2::new(-50., 40.));

    app.edit(agent).get_mut::<PathRequest>().unwrap().target = PathTarget::Point(Vec2::ONE);
    app.update();
    assert_eq!(end_of(app.path(agent)), Vec2::ONE);
}

#[test]
fn only_the_paths_that_are_cut_are_solved_at_once_and_a_shortcut_waits_for_the_tick() {
    let mut app = app();
    let cut = app.spawn(crossing());
    app.spawn((
        xy(-100., 70.),
        PathRequest::to(Vec2::new(100., 70.)).with_radius(15.),
    ));
    app.update();
    let wall = app.spawn(barrier(-50., 50.));
    assert_eq!(app.run_frames(1), (1, 1));
    assert!(app.path(cut).length() > 220.);
    app.edit(wall).despawn();
    assert_eq!(app.run_frames(58), (0, 0));
    app.update();
    assert_eq!(app.path(cut).length(), 200.);
}

#[test]
fn an_obstacle_within_the_radius_of_a_path_cuts_it() {
    let mut app = app();
    let (start, request) = crossing();
    let agent = app.spawn((start, request.with_radius(20.)));
    app.update();
    let speck = Wall::new(Collider::ball(0.1), 33., 20.);
    app.spawn((Obstacle, speck.collider.clone(), speck.transform()));
    app.update();
    assert_eq!(app.path(agent).status(), PathStatus::Complete);
    assert_clear(&[speck], app.path(agent).points(), 20., "past the speck");
}

#[test]
fn a_step_out_is_redone_when_the_obstacle_round_the_start_goes() {
    let mut app = app();
    let round_start = app.spawn((Obstacle, Collider::cuboid(60., 60.), xy(-145., 0.)));
    let stays = Wall::new(Collider::cuboid(5., 30.), -85., 0.);
    app.spawn((Obstacle, stays.collider.clone(), stays.transform()));
    let agent = app.spawn(crossing());
    app.update();
    assert_within(app.path(agent).length(), 200., 0.1);
    app.edit(round_start).despawn();
    app.update();
    assert_eq!(app.path(agent).status(), PathStatus::Complete);
    assert_clear(&[stays], app.path(agent).points(), 0., "once free");
}

#[test]
fn a_path_that_is_cut_while_its_agent_is_disabled_is_solved_when_it_returns() {
    let mut app = app();
    let agent = app.spawn(crossing());
    app.update();
    app.edit(agent).insert(Disabled);
    app.spawn(barrier(-50., 50.));
    app.run_frames(3);
    app.edit(agent).remove::<Disabled>();
    app.update();
    assert!(app.path(agent).length() > 220.);
}

#[test]
fn a_route_is_kept_until_another_is_clearly_better() {
    for smooth in [true, false] {
        let mut app = app_with(plugin().with_repath_interval(Duration::ZERO));
        app.spawn(barrier(-60., 60.));
        let plug = app.spawn(barrier(-90., -60.));
        let agent = app.spawn((
            xy(-100., -4.),
            PathRequest::to(Vec2::new(100., 0.)).with_smoothing(smooth),
        ));
        let goes_over = |app: &mut App| {
            app.run_frames(2);
            app.path(agent).points().iter().any(|point| point.y > 60.)
        };
        assert!(goes_over(&mut app));
        app.edit(plug).despawn();
        assert!(
            goes_over(&mut app),
            "the way under is only a little shorter"
        );
        *app.transform_mut(agent) = xy(-100., -40.);
        assert!(!goes_over(&mut app));
    }
}

#[test]
fn a_target_that_wavers_behind_a_wall_does_not_flip_the_route() {
    let mut app = app_with(plugin().with_repath_interval(Duration::ZERO));
    app.spawn(barrier(-60., 60.));
    let target = app.spawn(xy(100., 3.));
    let agent = app.spawn((xy(-100., 0.), PathRequest::to_entity(target)));
    for y in [3., -3., 2., -4., 0., -3.] {
        app.transform_mut(target).translation.y = y;
        app.update();
        assert_eq!(end_of(app.path(agent)), Vec2::new(100., y));
        assert!(app.path(agent).points()[1].y > 0., "target at {y}");
    }
}

#[test]
fn an_agent_that_only_moves_along_its_path_needs_no_search() {
    let mut app = app_with(plugin().with_repath_interval(Duration::ZERO));
    app.spawn(barrier(-60., 60.));
    let agent = app.spawn(crossing());
    app.update();
    let first = app.path(agent).points().to_vec();
    for share in [0.2, 0.5, 0.9] {
        *app.transform_mut(agent) = at(first[0].lerp(first[1], share));
        assert_eq!(app.run_frames(1), (1, 0));
        assert_eq!(app.path(agent).points()[1..], first[1..]);
    }
}

#[test]
fn an_obstacle_that_keeps_moving_into_a_path_does_not_have_it_solved_in_every_frame() {
    type Motion = fn(f32) -> Transform;
    let motions: [(&str, Motion); 8] = [
        ("over the start", |frame| xy(-60. - 0.4 * frame, 0.)),
        ("over the goal", |frame| xy(60. + 0.4 * frame, 0.)),
        ("lengthwise over the start", |frame| xy(-100., frame - 100.)),
        ("creeping", |frame| xy(0., -50. + 0.05 * frame)),
        ("rising", |frame| xy(0., -60. + 0.5 * frame)),
        ("swinging", |frame| xy(0., 60. * (frame / 30.).sin())),
        ("spinning", |frame| {
            Transform::from_rotation(Quat::from_rotation_z(frame / 40.))
        }),
        ("growing", |frame| {
            Transform::from_scale(Vec3::splat(1. + frame / 200.))
        }),
    ];
    for (name, motion) in motions {
        for smooth in [true, false] {
            let mut app = app();
            let wall = app.spawn(barrier(-50., 50.));
            let (start, request) = crossing();
            let agent = app.spawn((start, request.with_radius(6.).with_smoothing(smooth)));
            let mut solves = 0;
            for frame in 0..240 {
                *app.transform_mut(wall) = motion(frame as f32);
                solves += app.run_frames(1).0;
                let status = app.path(agent).status();
                assert!(
                    matches!(status, PathStatus::Complete | PathStatus::Partial(_)),
                    "{name}"
                );
            }
            println!("{name}, smoothing {smooth}: {solves} solves in 240 frames");
            assert!(solves <= 48, "{name}");
        }
    }
}

#[test]
fn a_path_is_pulled_taut_again_once_an_obstacle_stops() {
    let mut app = app();
    let wall = app.spawn(barrier(-150., 0.));
    let agent = app.spawn(crossing());
    for _ in 0..40 {
        app.transform_mut(wall).translation.y += 1.;
        app.update();
    }
    app.run_frames(90);
    let taut = app
        .grid()
        .find_path(Vec2::X * -100., Vec2::X * 100., 0.)
        .unwrap();
    assert_within(app.path(agent).length(), taut.length(), 0.5);
}

#[test]
fn a_resting_world_does_no_work() {
    let mut app = app();
    let wall = app.spawn(barrier(-50., 50.));
    app.spawn((
        Obstacle,
        RigidBody::Fixed,
        Collider::cuboid(200., 10.),
        xy(0., -200.),
    ));
    app.spawn((
        Obstacle,
        RigidBody::Dynamic,
        Collider::cuboid(9., 9.),
        xy(0., -170.),
    ));
    let scenery = app.spawn((Collider::ball(5.), xy(0., 100.), ChildOf(wall), Sensor));
    let agents = [(100., 0.), (0., 0.), (900., 0.), (f32::INFINITY, 0.)]
        .map(|goal| app.spawn((xy(-100., 0.), PathRequest::to(goal.into()))));
    app.run_frames(400);

    let changed_at = |app: &App| {
        let path = |agent: Entity| {
            app.world()
                .entity(agent)
                .get_ref::<NavPath>()
                .unwrap()
                .last_changed()
        };
        (
            app.world().resource_ref::<NavGrid>().last_changed(),
            agents.map(path),
        )
    };
    let before = changed_at(&app);
    for _ in 0..130 {
        // None of these changes anything that a path depends on.
        app.transform_mut(wall).translation.z += 1.;
        app.transform_mut(scenery).translation.x += 1.;
        app.edit(agents[0]).insert(crossing());
        assert_eq!(app.run_frames(1), (0, 0));
    }
    assert_eq!(changed_at(&app), before);
}

#[test]
fn a_change_far_from_a_path_does_not_have_it_solved_again() {
    let mut app = app();
    app.spawn(barrier(-20., 20.));
    app.spawn(crossing());
    let mover = app.spawn((Obstacle, Collider::ball(8.), xy(-100., 220.)));
    app.update();
    for _ in 0..130 {
        app.transform_mut(mover).translation.x += 1.;
        assert_eq!(app.run_frames(1), (0, 0));
    }
}

fn is_pending(app: &App, agent: Entity) -> bool {
    app.path(agent).status() == PathStatus::Pending
}

#[test]
fn requests_past_the_budget_wait_their_turn_oldest_first() {
    let mut app = app_with(plugin().with_repath_interval(Duration::from_secs(36_000)));
    app.settings_mut().steps_per_frame = 1;
    app.spawn(barrier(-50., 50.));
    let mut waves = [(); 3].map(|()| [(); 100].map(|()| app.spawn(xy(-100., 0.))));
    // The entities that were spawned last ask first.
    waves.reverse();
    for frame in 0..300 {
        for &agent in waves.get(frame).into_iter().flatten() {
            app.edit(agent).insert(crossing());
        }
        app.update();
        let asked = &waves[..3.min(frame + 1)];
        let waiting: Vec<usize> = (asked.iter())
            .map(|wave| {
                wave.iter()
                    .filter(|&&agent| is_pending(&app, agent))
                    .count()
            })
            .collect();
        assert!(
            waiting
                .windows(2)
                .all(|pair| pair[0] == 0 || pair[1] == 100),
            "{waiting:?}"
        );
        assert_eq!(app.stats().queued as usize, waiting.iter().sum::<usize>());
        if app.stats().queued == 0 {
            return assert!(frame > 3);
        }
    }
    panic!("the queue never emptied");
}

#[test]
fn a_cut_path_that_has_to_wait_keeps_the_part_that_is_clear() {
    let mut app = app();
    let (start, request) = crossing();
    let agents = [(); 100].map(|()| app.spawn((start, request.clone().with_radius(5.))));
    app.update();
    app.settings_mut().steps_per_frame = 1;
    app.spawn(barrier(-50., 50.));
    app.update();
    let last = agents[99];
    assert!(is_pending(&app, last));
    assert_eq!(app.path(last).points()[0], Vec2::new(-100., 0.));
    assert_within(end_of(app.path(last)).x, -15.05, 0.05);

    app.spawn((Obstacle, Collider::ball(10.), xy(-50., 0.)));
    app.update();
    assert!(is_pending(&app, last));
    assert_within(end_of(app.path(last)).x, -65.05, 0.05);

    app.run_frames(20);
    assert!(
        agents
            .iter()
            .all(|&agent| app.path(agent).status() == PathStatus::Complete)
    );
}

#[test]
fn agents_that_repath_in_every_frame_do_not_starve_another() {
    let mut app = app_with(plugin().with_repath_interval(Duration::ZERO));
    app.settings_mut().steps_per_frame = 1;
    let target = app.spawn(xy(100., 0.));
    for _ in 0..100 {
        app.spawn(PathRequest::to_entity(target));
    }
    app.update();
    let late = app.spawn(crossing());
    for _ in 0..15 {
        app.transform_mut(target).translation.y += 1.;
        app.update();
        assert!(app.stats().queued > 0);
    }
    assert_eq!(app.path(late).status(), PathStatus::Complete);
}

#[test]
fn a_moving_obstacle_gets_the_same_room_at_any_frame_rate() {
    let rooms = [10_u16, 60, 240].map(|rate| {
        let mut app = app();
        let frame = Duration::from_secs(1) / rate.into();
        app.insert_resource(bevy::time::TimeUpdateStrategy::ManualDuration(frame));
        let wall = app.spawn(barrier(-150., -30.));
        for _ in 0..rate {
            app.transform_mut(wall).translation.y += 30. / f32::from(rate);
            app.update();
        }
        let path = app
            .grid()
            .find_path(vec2(-100., -50.), vec2(100., -50.), 0.)
            .unwrap();
        path.points().iter().map(|point| point.y).fold(0., f32::max)
    });
    for room in rooms {
        assert_within(room, 0.4 * 30., 1.);
    }
}
