//! Followers whose target moves, or is surrounded.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;

use crate::support::app::{TestApp, app_with, watch, xy};

/// An app with a hunter at the origin, going at 150, and its target.
fn hunt(range: f32, target_x: f32) -> (App, Entity, Entity) {
    let mut app = app_with(PathfindingPlugin::default());
    let target = app.spawn(xy(target_x, 0.));
    let request = PathRequest::to_entity(target).within(range).with_radius(4.);
    let hunter = app.spawn((request, PathFollower::new(150.)));
    (app, hunter, target)
}

fn gap(app: &mut App, hunter: Entity, target: Entity) -> f32 {
    let x = app.transform_mut(hunter).translation.x;
    app.transform_mut(target).translation.x - x
}

#[test]
fn a_hunter_stops_at_its_range_from_a_target_that_comes_towards_it() {
    let (mut app, hunter, target) = hunt(50., 400.);
    let arrivals = watch::<Arrived>(&mut app);
    for _ in 0..120 {
        app.transform_mut(target).translation.x -= 2.5;
        app.update();
        if !arrivals().is_empty() {
            break;
        }
    }
    let gap = gap(&mut app, hunter, target);
    assert!((35. ..=50.).contains(&gap), "{gap}");
}

#[test]
fn a_hunter_keeps_up_with_a_slower_target() {
    let (mut app, hunter, target) = hunt(0., 20.);
    for _ in 0..400 {
        app.transform_mut(target).translation.x += 100. / 60.;
        app.update();
        let gap = gap(&mut app, hunter, target);
        assert!(gap < 30., "{gap}");
    }
}

#[test]
fn those_at_the_back_of_a_crowd_say_that_they_are_short_of_the_goal() {
    let mut app = app_with(PathfindingPlugin::default());
    let arrivals = watch::<Arrived>(&mut app);
    for index in 0..12_u8 {
        let request = PathRequest::to(Vec2::ZERO).with_radius(10.);
        let start = xy(-200., f32::from(index) * 25. - 140.);
        app.spawn((
            start,
            request,
            PathFollower::new(120.),
            Avoidance::default(),
        ));
    }
    app.run_frames(600);
    let reasons: Vec<_> = arrivals().iter().map(|arrived| arrived.partial).collect();
    let crowded = reasons
        .iter()
        .filter(|&&why| why == Some(PartialReason::Crowded));
    assert_eq!((reasons.len(), reasons[0]), (12, None));
    assert!(crowded.count() >= 8, "{reasons:?}");
}

#[test]
fn a_body_can_be_knocked_back_in_the_frame_that_it_is_paused() {
    let mut app = app_with(PathfindingPlugin::default());
    let body = (RigidBody::Dynamic, Collider::ball(8.), GravityScale(0.));
    let agent = app.spawn((
        body,
        PathRequest::to(vec2(500., 0.)),
        PathFollower::new(120.),
    ));
    app.run_frames(30);
    let hit_at = app.transform_mut(agent).translation.x;
    app.edit(agent).get_mut::<PathFollower>().unwrap().paused = true;
    app.edit(agent).insert(Velocity::linear(vec2(-200., 0.)));
    app.run_frames(30);
    assert!(app.transform_mut(agent).translation.x < hit_at - 90.);
}
