//! `format-1.scn.ron` was saved by version 0.1, and is never edited or saved again.

use std::any::TypeId;
use std::time::Duration;

use bevy::asset::{AssetPath, LoadFromPath};
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::world_serialization::serde::WorldDeserializer;
use bevy_navgrid::prelude::*;
use serde::de::DeserializeSeed;

use crate::support::app::*;

struct NoAssets;

impl LoadFromPath for NoAssets {
    fn load_from_path_erased(&mut self, _: TypeId, path: AssetPath<'static>) -> UntypedHandle {
        panic!("the scene names the asset {path}")
    }
}

/// An app that has loaded a scene, and has not run yet.
pub fn load(scene: &str) -> App {
    let mut app = app_of(plugin());
    app.register_type::<Name>().register_type::<Transform>();
    let registry = app.world().resource::<AppTypeRegistry>().clone();
    let reader = WorldDeserializer {
        type_registry: &registry.read(),
        load_from_path: &mut NoAssets,
    };
    let saved = reader.deserialize(&mut ron::Deserializer::from_str(scene).unwrap());
    (saved.unwrap())
        .write_to_world(app.world_mut(), &mut EntityHashMap::new())
        .unwrap();
    app
}

fn named(app: &App, name: &str) -> Entity {
    let mut entities = app.world().iter_entities();
    let found = entities.find(|it| it.get::<Name>().is_some_and(|own| own.as_str() == name));
    found.unwrap().id()
}

fn get<'a, C: Component>(app: &'a App, name: &str) -> &'a C {
    app.world().get(named(app, name)).unwrap()
}

#[track_caller]
fn assert_has<C: Component + PartialEq + std::fmt::Debug>(app: &App, name: &str, expected: C) {
    assert_eq!(get::<C>(app, name), &expected);
}

#[test]
fn every_field_of_a_saved_scene_comes_back() {
    let app = &load(include_str!("format-1.scn.ron"));
    let player = named(app, "player");
    let settings = app.world().resource::<PathfindingSettings>();
    assert_eq!(settings.repath_interval, Duration::from_millis(750));
    assert_eq!(settings.steps_per_frame, 54_321);

    assert!(app.world().get::<Obstacle>(named(app, "wall")).is_some());
    let mud = CostArea::new(4.).with_kind(Terrain(3)).with_priority(2);
    assert_has(app, "mud", mud);
    assert_has(app, "water", CostArea::restricted(Terrain(1)));
    assert_has(app, "player", Avoidance::default().with_radius(6.));

    let mut follower = PathFollower::new(120.)
        .with_acceleration(300.)
        .with_stopping_distance(2.)
        .with_facing(Dir2::Y, 6.);
    follower.stuck_after = Duration::from_millis(1500);
    assert_has(app, "walker", follower);
    assert_has(
        app,
        "walker",
        PathRequest::to(vec2(100., 0.)).with_radius(8.),
    );
    let (path, state) = (
        get::<NavPath>(app, "walker"),
        get::<FollowerState>(app, "walker"),
    );
    assert_eq!(
        (path.status(), end_of(path)),
        (PathStatus::Complete, vec2(100., 0.))
    );
    assert!(path.cost() > 220. && path.grid_points().len() > 2);
    assert!(state.status() == FollowerStatus::Moving && state.velocity().x > 0.);

    let rules = TerrainRules::default()
        .cost(Terrain(1), 3.)
        .forbid(Terrain(2));
    let request = PathRequest::to_entity(player)
        .within(40.)
        .with_neighbors(Neighbors::Four)
        .with_smoothing(false)
        .with_terrain(rules)
        .with_repath_interval(Duration::from_millis(250));
    assert_has(app, "archer", request);

    let chase = get::<Chase>(app, "pursuer");
    assert_eq!(
        (chase.target, chase.radius, chase.is_in_sight()),
        (player, Some(2.), true)
    );

    let mut follower = PathFollower::new(60.).manual();
    follower.paused = true;
    assert_has(app, "guard", follower);
    assert_has(
        app,
        "guard",
        Waypoints::patrol([vec2(0., -200.), vec2(100., -200.)]),
    );

    assert_eq!(
        ["partial", "failed"].map(|name| get::<NavPath>(app, name).status()),
        [
            PathStatus::Partial(PartialReason::GoalOutside),
            PathStatus::Failed(PathError::InvalidRadius(-1.))
        ]
    );
}

#[test]
fn loaded_agents_go_on_to_their_goals() {
    let mut app = load(include_str!("format-1.scn.ron"));
    let arrivals = watch::<Arrived>(&mut app);
    app.run_frames(180);
    let arrived: Vec<_> = arrivals()
        .iter()
        .map(|it| (it.entity, it.partial))
        .collect();
    assert_eq!(
        arrived,
        ["pursuer", "walker"].map(|name| (named(&app, name), None))
    );
}

/// The paths of the types within components are stored when a game's own types hold them.
#[test]
fn type_paths_are_those_of_format_1() {
    let paths = [
        (Arrived::type_path(), "ecs::follow::Arrived"),
        (Avoidance::type_path(), "ecs::follow::avoid::Avoidance"),
        (Chase::type_path(), "ecs::follow::chase::Chase"),
        (CostArea::type_path(), "terrain::CostArea"),
        (CostError::type_path(), "error::CostError"),
        (FollowerState::type_path(), "ecs::follow::FollowerState"),
        (FollowerStatus::type_path(), "ecs::follow::FollowerStatus"),
        (GridError::type_path(), "error::GridError"),
        (NavGrid::type_path(), "grid::NavGrid"),
        (NavPath::type_path(), "path::NavPath"),
        (Neighbors::type_path(), "search::Neighbors"),
        (Obstacle::type_path(), "ecs::obstacle::Obstacle"),
        (ObstacleError::type_path(), "error::ObstacleError"),
        (
            ObstacleWarning::type_path(),
            "ecs::obstacle::ObstacleWarning",
        ),
        (PartialReason::type_path(), "path::PartialReason"),
        (PathError::type_path(), "error::PathError"),
        (PathFollower::type_path(), "ecs::follow::PathFollower"),
        #[cfg(feature = "gizmos")]
        (PathGizmos::type_path(), "ecs::gizmos::PathGizmos"),
        (PathOptions::type_path(), "path::PathOptions"),
        (PathRequest::type_path(), "ecs::request::PathRequest"),
        (PathStatus::type_path(), "path::PathStatus"),
        (
            PathStatusChanged::type_path(),
            "ecs::request::PathStatusChanged",
        ),
        (PathTarget::type_path(), "ecs::request::PathTarget"),
        (
            PathfindingSettings::type_path(),
            "ecs::plugin::PathfindingSettings",
        ),
        (
            PathfindingStats::type_path(),
            "ecs::stats::PathfindingStats",
        ),
        (Stuck::type_path(), "ecs::follow::Stuck"),
        (Terrain::type_path(), "terrain::Terrain"),
        (TerrainRules::type_path(), "terrain::TerrainRules"),
        (Waypoints::type_path(), "ecs::follow::Waypoints"),
    ];
    for (path, expected) in paths {
        assert_eq!(path, format!("bevy_navgrid::{expected}"));
    }
}
