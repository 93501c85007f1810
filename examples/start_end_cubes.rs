//! A path from a blue cube to a red one, round obstacles that you can drag, add and remove.
//!
//! ```sh
//! cargo run --example start_end_cubes [LEVEL.ron]
//! ```

mod common {
    pub mod arena;
    pub mod drag;
    pub mod generators;
    pub mod hud;
    pub mod input;
    pub mod level;
    pub mod level_file;
    pub mod obstacles;
    pub mod paint;
    pub mod palette;
    pub mod playlist;
    pub mod pointer;
    pub mod swath;
    pub mod window;
}

use std::{env, path::PathBuf, time::Duration};

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;
use common::{
    arena::{ARENA, CELL_SIZE},
    drag::{self, Draggable},
    hud::{Hud, HudPlugin},
    input,
    level::{Piece, Shape},
    obstacles::obstacle,
    paint::{self, Paint},
    palette::{self, layer},
    playlist::Playlist,
    pointer::{self, Pointer},
    swath, window,
};
use leafwing_input_manager::{common_conditions::action_just_pressed, prelude::*};

const CUBE_SIDE: f32 = 28.;
const RADIUS_STEP: f32 = 4.;
const MAX_RADIUS: f32 = 40.;
const SLOW_TIMER: Duration = Duration::from_secs(1);

const HUD: HudPlugin = HudPlugin {
    readings: &[
        ("level", 15),
        ("path", 13),
        ("radius", 7),
        ("timer", 7),
        ("length", 8),
        ("solve time", 11),
        ("status", 59),
    ],
    controls: &[
        ("Drag", "move"),
        ("Right click", "add/remove"),
        ("4 8", "neighbors"),
        ("S", "smooth"),
        ("Up Down", "radius"),
        ("G", "grid"),
        ("T", "timer"),
        ("N", "next level"),
        ("R", "reseed"),
    ],
};

#[derive(Actionlike, Reflect, Clone, Debug, PartialEq, Eq, Hash)]
enum Action {
    AddOrRemove,
    FourNeighbors,
    EightNeighbors,
    Smoothed,
    Widen,
    Narrow,
    ToggleGrid,
    ToggleTimer,
    NextLevel,
    Reseed,
}

fn bindings() -> InputMap<Action> {
    InputMap::new([
        (Action::FourNeighbors, KeyCode::Digit4),
        (Action::EightNeighbors, KeyCode::Digit8),
        (Action::Smoothed, KeyCode::KeyS),
        (Action::Widen, KeyCode::ArrowUp),
        (Action::Narrow, KeyCode::ArrowDown),
        (Action::ToggleGrid, KeyCode::KeyG),
        (Action::ToggleTimer, KeyCode::KeyT),
        (Action::NextLevel, KeyCode::KeyN),
        (Action::Reseed, KeyCode::KeyR),
    ])
    .with(Action::AddOrRemove, MouseButton::Right)
}

fn main() -> AppExit {
    let playlist = match Playlist::load(env::args_os().skip(1).map(PathBuf::from)) {
        Ok(playlist) => playlist,
        Err(error) => {
            eprintln!("error: {error}");
            return AppExit::error();
        }
    };
    App::new()
        .add_plugins((
            window::plugin("start and end cubes"),
            RapierPhysicsPlugin::<NoUserData>::pixels_per_meter(100.),
            PathfindingPlugin::new(ARENA, CELL_SIZE).with_repath_interval(Duration::ZERO),
            input::plugin(bindings()),
            (pointer::plugin, drag::plugin, paint::plugin, swath::plugin),
            HUD,
        ))
        .insert_resource(playlist)
        .add_systems(Startup, spawn_cubes)
        .add_systems(
            Update,
            (
                change_level,
                set_up_level.run_if(resource_changed::<Playlist>),
                add_or_remove_obstacle.run_if(action_just_pressed(Action::AddOrRemove)),
                toggle_timer.run_if(action_just_pressed(Action::ToggleTimer)),
                change_request,
                style_gizmos,
                (show_settings, show_result),
            )
                .chain(),
        )
        .run()
}

#[derive(Component)]
enum Cube {
    Start,
    End,
}

/// The start cube asks for a path to the end cube. The plugin does the rest.
fn spawn_cubes(mut commands: Commands) {
    let cube = |color: Color| {
        let collider = Collider::cuboid(CUBE_SIDE / 2., CUBE_SIDE / 2.);
        (collider, Paint(color), Draggable)
    };
    let end = commands.spawn((Cube::End, cube(palette::RED))).id();
    commands.spawn((
        Cube::Start,
        cube(palette::BLUE),
        PathRequest::to_entity(end).with_radius(12.),
    ));
}

fn change_level(actions: Single<&ActionState<Action>>, mut playlist: ResMut<Playlist>) {
    if actions.just_pressed(&Action::NextLevel) {
        playlist.advance();
    }
    if actions.just_pressed(&Action::Reseed) {
        playlist.reseed();
    }
}

fn set_up_level(
    playlist: Res<Playlist>,
    old_obstacles: Query<Entity, With<Obstacle>>,
    mut cubes: Query<(&Cube, &mut Transform)>,
    mut commands: Commands,
) {
    let level = playlist.level();
    for entity in &old_obstacles {
        commands.entity(entity).despawn();
    }
    for piece in &level.obstacles {
        commands.spawn((obstacle(piece), Draggable));
    }
    for (cube, mut transform) in &mut cubes {
        let position = match cube {
            Cube::Start => level.start,
            Cube::End => level.end,
        };
        transform.translation = position.extend(layer::AGENTS);
    }
}

/// Removes the obstacle under the pointer, or adds a box or a circle if the floor is bare there.
fn add_or_remove_obstacle(
    pointer: Res<Pointer>,
    obstacles: Query<(), With<Obstacle>>,
    mut added: Local<u16>,
    mut commands: Commands,
) {
    match pointer.over {
        Some(entity) if obstacles.contains(entity) => commands.entity(entity).despawn(),
        None if ARENA.contains(pointer.position) => {
            *added = added.wrapping_add(1);
            let shape = if added.is_multiple_of(2) {
                Shape::Circle { radius: 36. }
            } else {
                Shape::Box {
                    size: Vec2::new(110., 44.),
                }
            };
            let piece = Piece {
                angle: 25. * f32::from(*added),
                ..Piece::new(pointer.position, shape)
            };
            commands.spawn((obstacle(&piece), Draggable));
        }
        _ => {}
    }
}

fn toggle_timer(mut settings: ResMut<PathfindingSettings>) {
    settings.repath_interval = if settings.repath_interval.is_zero() {
        SLOW_TIMER
    } else {
        Duration::ZERO
    };
}

/// A changed request is answered in the same frame, whatever the timer.
fn change_request(actions: Single<&ActionState<Action>>, mut request: Single<&mut PathRequest>) {
    for action in actions.get_just_pressed() {
        let radius = request.radius.unwrap_or_default();
        match action {
            Action::FourNeighbors => (request.neighbors, request.smooth) = (Neighbors::Four, false),
            Action::EightNeighbors => {
                (request.neighbors, request.smooth) = (Neighbors::Eight, false);
            }
            Action::Smoothed => (request.neighbors, request.smooth) = (Neighbors::Eight, true),
            Action::Widen => request.radius = Some((radius + RADIUS_STEP).min(MAX_RADIUS)),
            Action::Narrow => request.radius = Some((radius - RADIUS_STEP).max(0.)),
            _ => {}
        }
    }
}

/// Draws a bold path or, with finer lines, the grid, its blocked cells and the unsmoothed path too.
fn style_gizmos(
    actions: Single<&ActionState<Action>>,
    request: Single<&PathRequest>,
    mut grid_shown: Local<bool>,
    mut gizmos: ResMut<GizmoConfigStore>,
) {
    *grid_shown ^= actions.just_pressed(&Action::ToggleGrid);
    let (config, overlay) = gizmos.config_mut::<PathGizmos>();
    config.line.width = if *grid_shown { 2. } else { 4. };
    config.line.joints = GizmoLineJoint::Round(4);
    overlay.radius = request.radius.unwrap_or_default();
    overlay.grid = grid_shown.then_some(palette::TEXT.with_alpha(0.015));
    overlay.blocked = grid_shown.then_some(palette::SAND.with_alpha(0.7));
    overlay.grid_path = (*grid_shown && request.smooth).then_some(palette::TEXT.with_alpha(0.5));
}

fn show_settings(
    playlist: Res<Playlist>,
    request: Single<&PathRequest>,
    settings: Res<PathfindingSettings>,
    mut hud: Hud,
) {
    let path = match (request.smooth, request.neighbors) {
        (true, _) => "smoothed",
        (false, Neighbors::Four) => "4 neighbors",
        (false, Neighbors::Eight) => "8 neighbors",
    };
    hud.show("level", format!("{:.14}", playlist.name()));
    hud.show("path", path);
    hud.show("radius", request.radius.unwrap_or_default());
    match settings.repath_interval {
        Duration::ZERO => hud.show("timer", "live"),
        interval => hud.show("timer", format!("{} s", interval.as_secs_f32())),
    }
}

fn show_result(path: Single<&NavPath>, stats: Res<PathfindingStats>, mut hud: Hud) {
    hud.show("status", path.status());
    hud.show("length", format!("{:.1}", path.length()));
    // Frames between solves report no time, and leave the last reading up.
    if !stats.solve_time.is_zero() {
        let milliseconds = stats.solve_time.as_secs_f64() * 1e3;
        hud.show("solve time", format!("{milliseconds:.3} ms"));
    }
}
