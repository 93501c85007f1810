//! The window, a camera that keeps the whole arena in view, and the floor.

use bevy::{camera::ScalingMode, prelude::*};

use super::{
    arena::{ARENA, CELL_SIZE},
    palette::{self, layer},
};

const WINDOW_SIZE: UVec2 = UVec2::new(1280, 720);
const FLOOR_TILE: f32 = 7. * CELL_SIZE;

/// Bevy's default plugins, with a window of this title that shows the arena.
pub fn plugin(title: &'static str) -> impl Plugin {
    move |app: &mut App| {
        let window = Window {
            title: format!("bevy_navgrid: {title}"),
            resolution: WINDOW_SIZE.into(),
            ..default()
        };
        app.add_plugins(DefaultPlugins.set(WindowPlugin {
            primary_window: Some(window),
            ..default()
        }))
        .insert_resource(ClearColor(palette::BACKDROP))
        .add_systems(Startup, (spawn_camera, spawn_floor))
        .add_systems(Update, scale_text_with_window);
    }
}

fn spawn_camera(mut commands: Commands) {
    let projection = OrthographicProjection {
        scaling_mode: ScalingMode::AutoMin {
            min_width: WINDOW_SIZE.x as f32,
            min_height: WINDOW_SIZE.y as f32,
        },
        ..OrthographicProjection::default_2d()
    };
    commands.spawn((Camera2d, Projection::Orthographic(projection)));
}

fn spawn_floor(mut commands: Commands) {
    let tiles = (ARENA.size() / FLOOR_TILE).as_uvec2();
    for y in 0..tiles.y {
        for x in 0..tiles.x {
            let color = [palette::FLOOR, palette::FLOOR_TILE][(x + y) as usize % 2];
            let center = ARENA.min + (UVec2::new(x, y).as_vec2() + 0.5) * FLOOR_TILE;
            commands.spawn((
                Sprite::from_color(color, Vec2::splat(FLOOR_TILE)),
                Transform::from_translation(center.extend(layer::FLOOR)),
            ));
        }
    }
}

/// Zooms the text as the camera zooms the arena, so that neither covers the other.
fn scale_text_with_window(window: Single<&Window, Changed<Window>>, mut scale: ResMut<UiScale>) {
    let zoom = (window.size() / WINDOW_SIZE.as_vec2()).min_element();
    // A minimized window has no size.
    if zoom > 0. && zoom != scale.0 {
        scale.0 = zoom;
    }
}
