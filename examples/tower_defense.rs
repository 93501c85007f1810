//! Creeps share one flow field to your base, and a tower is refused where it would seal them off.
//!
//! ```sh
//! cargo run --example tower_defense
//! ```

mod common {
    pub mod arena;
    pub mod hud;
    pub mod input;
    pub mod paint;
    pub mod palette;
    pub mod pointer;
    pub mod window;
}

use std::time::Duration;

use bevy::{prelude::*, time::common_conditions::on_timer};
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;
use common::{
    arena::{ARENA, CELL_SIZE},
    hud::{Hud, HudPlugin},
    input,
    paint::{self, Paint},
    palette::{self, layer},
    pointer::{self, Pointer},
    window,
};
use leafwing_input_manager::{common_conditions::action_just_pressed, prelude::*};

const GATES: [Vec2; 2] = [Vec2::new(-588., 168.), Vec2::new(-588., -168.)];
const BASE: Vec2 = Vec2::new(588., 0.);
/// Each cliff's center and half size.
const CLIFFS: [(Vec2, Vec2); 3] = [
    (Vec2::new(-308., 0.), Vec2::new(28., 196.)),
    (Vec2::new(196., 196.), Vec2::new(28., 112.)),
    (Vec2::new(196., -196.), Vec2::new(28., 112.)),
];
/// Each puddle's center and radius.
const PUDDLES: [(Vec2, f32); 5] = [
    (Vec2::new(-70., 120.), 84.),
    (Vec2::new(0., 60.), 56.),
    (Vec2::new(-150., -190.), 64.),
    (Vec2::new(220., 10.), 104.),
    (Vec2::new(320., -40.), 60.),
];
const MUD_COST: f32 = 3.;
const MUD_COLOR: Color = Color::srgb_u8(0x40, 0x35, 0x2C);
const ROUTE_COLOR: Color = Color::srgba(0.19, 0.88, 0.25, 0.5);

const CREEP_RADIUS: f32 = 9.;
const CREEP_SPEED: f32 = 130.;
const CREEP_INTERVAL: Duration = Duration::from_millis(450);

/// The side of the squares that towers stand on.
const PLOT: f32 = 56.;
const TOWER_RANGE: f32 = 110.;
/// The share of a creep's health that a tower takes in a second.
const TOWER_DAMAGE: f32 = 1.2;

const HUD: HudPlugin = HudPlugin {
    readings: &[("stopped", 9), ("got through", 12), ("this plot", 50)],
    controls: &[
        ("Left click", "build a tower"),
        ("Right click", "remove it"),
    ],
};

#[derive(Actionlike, Reflect, Clone, Debug, PartialEq, Eq, Hash)]
enum Action {
    Build,
    Remove,
}

fn main() -> AppExit {
    App::new()
        .add_plugins((
            window::plugin("tower defense"),
            PathfindingPlugin::new(ARENA, CELL_SIZE),
            input::plugin(InputMap::new([
                (Action::Build, MouseButton::Left),
                (Action::Remove, MouseButton::Right),
            ])),
            (pointer::plugin, paint::plugin, HUD),
        ))
        .init_resource::<Score>()
        .add_systems(Startup, spawn_map)
        .add_systems(
            Update,
            (
                rebuild_flow.run_if(resource_changed::<NavGrid>),
                spawn_creeps.run_if(on_timer(CREEP_INTERVAL)),
                (walk, shoot, retire_creeps, draw_routes).chain(),
                build_tower,
                remove_tower.run_if(action_just_pressed(Action::Remove)),
            )
                .chain(),
        )
        .run()
}

/// The way to the base from everywhere.
#[derive(Resource)]
struct Flow(DistanceField);

#[derive(Resource, Default)]
struct Score {
    stopped: u32,
    got_through: u32,
}

#[derive(Component)]
struct Creep {
    health: f32,
}

#[derive(Component)]
struct Tower;

fn at(position: Vec2, height: f32) -> Transform {
    Transform::from_translation(position.extend(height))
}

fn spawn_map(
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    mut gizmos: ResMut<GizmoConfigStore>,
    mut commands: Commands,
) {
    for (center, half_size) in CLIFFS {
        commands.spawn((
            Obstacle,
            Collider::cuboid(half_size.x, half_size.y),
            at(center, layer::OBSTACLES),
            Paint(palette::SLATE),
        ));
    }
    for (center, radius) in PUDDLES {
        commands.spawn((
            CostArea::new(MUD_COST),
            Collider::ball(radius),
            at(center, layer::MARKINGS),
            Mesh2d(meshes.add(Circle::new(radius).mesh().resolution(64))),
            MeshMaterial2d(materials.add(MUD_COLOR)),
        ));
    }
    let gates = GATES.map(|gate| (gate, palette::RED));
    for (center, color) in gates.into_iter().chain([(BASE, palette::BLUE)]) {
        let place = at(center, layer::AGENTS + 2.);
        commands.spawn((Collider::cuboid(18., 18.), place, Paint(color)));
    }
    gizmos.config_mut::<PathGizmos>().0.line.width = 1.5;
}

/// One flood serves every creep. The grid counts as changed only when the map does.
fn rebuild_flow(grid: Res<NavGrid>, mut commands: Commands) -> Result {
    commands.insert_resource(Flow(grid.flow_field(&[BASE], CREEP_RADIUS)?));
    Ok(())
}

fn spawn_creeps(mut commands: Commands) {
    for gate in GATES {
        commands.spawn((
            Creep { health: 1. },
            Collider::ball(CREEP_RADIUS),
            at(gate, layer::AGENTS),
            Paint(palette::RED),
        ));
    }
}

/// Creeps keep no path of their own, so they turn as soon as the field does.
fn walk(
    time: Res<Time>,
    grid: Res<NavGrid>,
    flow: Res<Flow>,
    mut creeps: Query<(&mut Transform, &mut Creep)>,
) {
    for (mut transform, mut creep) in &mut creeps {
        let position = transform.translation.xy();
        let cell = grid.world_to_cell(position);
        if let Some(cost) = cell.and_then(|cell| grid.cost(cell, CREEP_RADIUS))
            && let Some(next) = flow.0.next_point(&grid, position)
        {
            let step = CREEP_SPEED / cost * time.delta_secs();
            *transform = at(position.move_towards(next, step), layer::AGENTS);
        } else {
            // A tower was built on it, and its way out is a dead end.
            creep.health = 0.;
        }
    }
}

/// Each tower fires at the creep in range that has the least way left to go.
fn shoot(
    time: Res<Time>,
    grid: Res<NavGrid>,
    flow: Res<Flow>,
    towers: Query<&Transform, With<Tower>>,
    mut creeps: Query<(&Transform, &mut Creep, &mut Paint)>,
    mut gizmos: Gizmos,
) {
    for tower in towers.iter().map(|tower| tower.translation.xy()) {
        let in_range = creeps.iter_mut().filter_map(|(transform, creep, paint)| {
            let position = transform.translation.xy();
            let way_left = flow.0.cost(grid.world_to_cell(position)?)?;
            (position.distance(tower) <= TOWER_RANGE).then_some((way_left, position, creep, paint))
        });
        if let Some((_, position, mut creep, mut paint)) =
            in_range.min_by(|a, b| a.0.total_cmp(&b.0))
        {
            creep.health -= TOWER_DAMAGE * time.delta_secs();
            paint.0 = palette::TEXT.mix(&palette::RED, creep.health.max(0.));
            gizmos.line_2d(tower, position, palette::TEXT);
        }
        gizmos.circle_2d(tower, 9., palette::TEXT);
    }
}

fn retire_creeps(
    creeps: Query<(Entity, &Transform, &Creep)>,
    mut score: ResMut<Score>,
    mut hud: Hud,
    mut commands: Commands,
) {
    for (entity, transform, creep) in &creeps {
        if creep.health <= 0. {
            score.stopped += 1;
        } else if transform.translation.xy().distance(BASE) < CREEP_RADIUS {
            score.got_through += 1;
        } else {
            continue;
        }
        commands.entity(entity).despawn();
    }
    hud.show("stopped", score.stopped);
    hud.show("got through", score.got_through);
}

fn draw_routes(grid: Res<NavGrid>, flow: Res<Flow>, mut gizmos: Gizmos<PathGizmos>) {
    let routes = GATES.map(|gate| flow.0.cell_path(grid.world_to_cell(gate)?));
    for route in routes.iter().flatten() {
        let points = route.cells().filter_map(|cell| grid.cell_to_world(cell));
        gizmos.linestrip_2d(points, ROUTE_COLOR);
    }
}

/// Outlines the plot under the pointer, and builds there on a click if everything can still get by.
fn build_tower(
    (pointer, actions): (Res<Pointer>, Single<&ActionState<Action>>),
    grid: Res<NavGrid>,
    creeps: Query<&Transform, With<Creep>>,
    mut gizmos: Gizmos,
    mut hud: Hud,
    mut commands: Commands,
) -> Result {
    let plot = ARENA.min + (((pointer.position - ARENA.min) / PLOT).floor() + 0.5) * PLOT;
    if !ARENA.contains(plot) {
        hud.show("this plot", "-");
        return Ok(());
    }
    let collider = Collider::round_cuboid(PLOT / 2. - 10., PLOT / 2. - 10., 7.);
    let place = at(plot, layer::OBSTACLES);
    let cuts_off = |starts: &[Vec2]| grid.would_cut(&collider, place, starts, BASE, CREEP_RADIUS);
    // Creeps on the plot itself don't count: the flow field leads them out from under a new tower.
    let is_off_plot = |creep: &Vec2| (creep - plot).abs().max_element() > PLOT / 2. + CREEP_RADIUS;
    let creeps = creeps.iter().map(|creep| creep.translation.xy());
    let creeps: Vec<Vec2> = creeps.filter(is_off_plot).collect();

    let refusal = if !grid.fits(plot, 0.) {
        Some("taken")
    } else if cuts_off(&GATES)? {
        Some("refused: a tower would seal the route")
    } else if cuts_off(&creeps)? {
        Some("refused: a tower would trap a creep")
    } else {
        None
    };
    hud.show("this plot", refusal.unwrap_or("free"));
    let color = refusal.map_or(palette::TEXT, |_| palette::RED);
    gizmos.rounded_rect_2d(plot, Vec2::splat(PLOT), color);

    if refusal.is_none() && actions.just_pressed(&Action::Build) {
        commands.spawn((Tower, Obstacle, collider, place, Paint(palette::SAND)));
    }
    Ok(())
}

fn remove_tower(pointer: Res<Pointer>, towers: Query<(), With<Tower>>, mut commands: Commands) {
    if let Some(tower) = pointer.over.filter(|&entity| towers.contains(entity)) {
        commands.entity(tower).despawn();
    }
}
