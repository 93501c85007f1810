//! Drawing, read back from the lines that Bevy would render.

use std::any::TypeId;

use bevy::gizmos::{GizmoHandles, GizmoPlugin};
use bevy::mesh::MeshPlugin;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::app::*;

const GREEN: Color = Color::srgb_u8(0x30, 0xE0, 0x40);

fn gizmo_plugins() -> (AssetPlugin, MeshPlugin, GizmoPlugin) {
    (default(), MeshPlugin, GizmoPlugin)
}

/// Runs a frame, and returns the points that it drew in a colour.
fn drawn(app: &mut App, color: Color) -> Vec<Vec2> {
    app.update();
    let handles = app.world().resource::<GizmoHandles>().handles();
    let Some(handle) = &handles[&TypeId::of::<PathGizmos>()] else {
        return Vec::new();
    };
    let assets = app.world().resource::<Assets<GizmoAsset>>();
    let lines = assets.get(handle).unwrap().buffer().buffer();
    let points = lines.list_positions.iter().chain(lines.strip_positions);
    let colors = lines.list_colors.iter().chain(lines.strip_colors);
    let matching = points
        .zip(colors)
        .filter(|&(_, &own)| own == color.to_linear());
    matching.map(|(point, _)| point.xy()).collect()
}

fn configure(app: &mut App, edit: impl FnOnce(&mut GizmoConfig, &mut PathGizmos)) {
    let mut store = app.world_mut().resource_mut::<GizmoConfigStore>();
    let (config, gizmos) = store.config_mut::<PathGizmos>();
    edit(config, gizmos);
}

#[test]
fn the_path_is_green_whichever_plugin_comes_first() {
    for mut app in [
        app_of((gizmo_plugins(), plugin())),
        app_of((plugin(), gizmo_plugins())),
    ] {
        app.spawn(barrier(-50., 50.));
        let agent = app.spawn(crossing());
        assert_eq!(drawn(&mut app, GREEN), app.path(agent).points());
        configure(&mut app, |config, _| config.enabled = false);
        assert_eq!(drawn(&mut app, GREEN), []);
    }
}

#[test]
fn the_grid_the_blocked_cells_and_the_unsmoothed_path_are_drawn_when_asked_for() {
    let mut app = app_of((gizmo_plugins(), plugin()));
    app.spawn(barrier(-50., 50.));
    let agent = app.spawn(crossing());
    let [lines, blocked, raw] = [0.2, 0.4, 0.6].map(|red| Color::srgb(red, 0., 0.));
    configure(&mut app, |_, gizmos| {
        (gizmos.grid, gizmos.blocked, gizmos.grid_path) = (Some(lines), Some(blocked), Some(raw));
    });
    assert_eq!(drawn(&mut app, raw), app.path(agent).grid_points());
    assert_eq!(drawn(&mut app, lines).len(), 2 * (101 + 101));
    let strokes = drawn(&mut app, blocked);
    assert_eq!(strokes.len(), 2 * 20);
    assert!(
        strokes
            .iter()
            .all(|point| point.x.abs() == 10. && point.y.abs() < 50.)
    );
}

#[test]
fn an_app_without_gizmos_gets_none() {
    let mut app = app();
    let agent = app.spawn(crossing());
    app.update();
    assert_eq!(app.path(agent).status(), PathStatus::Complete);
    assert!(!app.world().contains_resource::<GizmoConfigStore>());
}

#[test]
fn drawing_can_be_left_out() {
    let app = app_of((
        gizmo_plugins(),
        plugin().group().disable::<PathGizmosPlugin>(),
    ));
    assert!(
        app.world()
            .resource::<GizmoConfigStore>()
            .get_config_dyn(&TypeId::of::<PathGizmos>())
            .is_none()
    );
}

#[test]
fn cells_are_drawn_where_a_camera_sees_the_ground() {
    let perspective = Mat4::perspective_infinite_reverse_rh(2. * 0.1_f32.atan(), 1., 0.1);
    let orthographic = Mat4::orthographic_rh(-100., 100., -100., 100., 1000., -1000.);
    let along_the_ground = Transform::from_xyz(0., 0., 10.1).looking_to(Vec3::Y, Vec3::Z);
    for (clip_from_view, transform, seen) in [
        (
            orthographic,
            xy(2., 2.),
            Rect::new(-100., -100., 105., 105.),
        ),
        (
            perspective,
            Transform::from_xyz(2., 2., 1000.),
            Rect::new(-100., -100., 105., 105.),
        ),
        (
            perspective,
            along_the_ground,
            Rect::new(-250., 100., 250., 250.),
        ),
    ] {
        let mut app = app_of((gizmo_plugins(), plugin()));
        configure(&mut app, |_, gizmos| gizmos.grid = Some(GREEN));
        let mut camera = Camera::default();
        camera.computed.clip_from_view = clip_from_view;
        app.spawn((camera, transform));
        let points = drawn(&mut app, GREEN).into_iter();
        assert_eq!(
            points.fold(Rect::EMPTY, |it, point| it.union_point(point)),
            seen
        );
    }
}

#[test]
fn links_and_every_grid_are_drawn_where_they_are_in_the_world() {
    let mut app = app_of((gizmo_plugins(), plugin()));
    let deck = app.spawn((
        LocalGrid::new(Rect::new(0., 0., 40., 40.), 10.),
        Transform::from_xyz(1000., 0., 5.),
    ));
    app.spawn((
        Obstacle,
        NavShape::from(Rectangle::new(8., 8.)),
        xy(35., 35.),
        ChildOf(deck),
    ));
    app.spawn(NavLink::one_way(Vec2::ZERO, (deck, vec2(5., 5.))));
    app.spawn((xy(-100., 0.), PathRequest::to(vec2(25., 5.)).on_grid(deck)));
    let [links, blocked, bounds] = [0.2, 0.4, 0.6].map(|red| Color::srgb(red, 0., 0.));
    configure(&mut app, |_, gizmos| {
        (gizmos.links, gizmos.blocked, gizmos.bounds) = (Some(links), Some(blocked), Some(bounds))
    });
    assert_eq!(
        drawn(&mut app, GREEN),
        [
            vec2(-100., 0.),
            Vec2::ZERO,
            vec2(1005., 5.),
            vec2(1025., 5.)
        ]
    );
    assert_eq!(drawn(&mut app, links)[..2], [Vec2::ZERO, vec2(1005., 5.)]);
    assert_eq!(
        drawn(&mut app, blocked),
        [vec2(1030., 35.), vec2(1040., 35.)]
    );
    assert!(
        [vec2(250., 250.), vec2(1040., 40.)]
            .iter()
            .all(|it| drawn(&mut app, bounds).contains(it))
    );
}
