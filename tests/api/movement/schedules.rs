//! Followers under each way of scheduling physics and pathfinding.

use bevy::ecs::schedule::{InternedScheduleLabel, LogLevel, ScheduleBuildSettings, ScheduleLabel};
use bevy::prelude::*;
use bevy_rapier2d::prelude::*;

use super::stage::{BODIES, Body, Stage, plugin};

fn app(physics: Option<InternedScheduleLabel>, pathfinding: InternedScheduleLabel) -> App {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        TransformPlugin,
        plugin().in_schedule(pathfinding),
    ));
    if let Some(schedule) = physics {
        app.add_plugins(
            RapierPhysicsPlugin::<NoUserData>::pixels_per_meter(100.).in_schedule(schedule),
        );
    }
    app
}

fn walk_round_a_corner(app: App, rate: f32, body: Body, extra: impl Bundle, seconds: f32) {
    let mut stage = Stage::on(app, rate);
    stage.cuboid(Vec2::ZERO, 50., 50.);
    let agent = stage.walker(body, vec2(-70., 0.), vec2(0., 70.));
    stage.insert(agent, extra);
    let mut trail = stage.finish(agent, seconds);
    trail.extend(stage.run(agent, 0.2));
    stage.assert_clear(&trail, 9.9);
    assert!(trail.iter().all(|point| point.x < 0.01), "it overshot");
    stage.assert_at(agent, vec2(0., 70.));
    assert_eq!(stage.log().arrivals.len(), 1);
}

#[test]
fn physics_in_the_fixed_schedule() {
    for pathfinding in [PostUpdate.intern(), FixedUpdate.intern(), Update.intern()] {
        for (body, rate) in BODIES[..5]
            .iter()
            .flat_map(|&body| [(body, 15.), (body, 240.)])
        {
            println!("{pathfinding:?}: {body:?} at {rate}");
            walk_round_a_corner(
                app(Some(FixedUpdate.intern()), pathfinding),
                rate,
                body,
                (),
                1.6,
            );
        }
    }
}

#[test]
fn each_timestep_mode() {
    let (dt, time_scale, substeps) = (1. / 60., 1., 2);
    for mode in [
        TimestepMode::default(),
        TimestepMode::Fixed { dt, substeps },
        TimestepMode::Interpolated {
            dt,
            time_scale,
            substeps,
        },
    ] {
        for (body, rate) in BODIES[..5]
            .iter()
            .flat_map(|&body| [(body, 15.), (body, 240.)])
        {
            println!("{mode:?}: {body:?} at {rate}");
            let mut app = app(Some(PostUpdate.intern()), FixedUpdate.intern());
            app.insert_resource(mode);
            // Rapier itself runs at a quarter speed in two of these.
            match body {
                Body::Dynamic => {
                    walk_round_a_corner(app, rate, body, TransformInterpolation::default(), 6.)
                }
                _ => walk_round_a_corner(app, rate, body, (), 6.),
            }
        }
    }
}

#[test]
fn without_physics_every_body_is_moved_by_its_transform() {
    for body in BODIES {
        walk_round_a_corner(app(None, PostUpdate.intern()), 60., body, (), 1.6);
    }
}

#[test]
fn following_adds_no_ambiguity() {
    let schedules = [PostUpdate.intern(), FixedUpdate.intern()];
    for (physics, pathfinding) in schedules
        .into_iter()
        .flat_map(|a| schedules.map(|b| (a, b)))
    {
        let mut app = app(Some(physics), pathfinding);
        app.configure_schedules(ScheduleBuildSettings {
            ambiguity_detection: LogLevel::Warn,
            ..default()
        });
        let mut stage = Stage::on(app, 15.);
        let agent = stage.walker(Body::Plain, Vec2::ZERO, Vec2::X);
        stage.finish(agent, 1.);
        let graph = stage.app.get_schedule(physics).unwrap().graph();
        let follow = graph
            .systems_in_set(bevy_navgrid::PathfindingSystems::Follow.intern())
            .unwrap();
        assert!(!follow.is_empty());
        for (a, b, _) in graph.conflicting_systems().iter() {
            assert!(
                !follow.contains(a) && !follow.contains(b),
                "{physics:?}, {pathfinding:?}"
            );
        }
    }
}
