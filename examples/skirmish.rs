//! Select the blue units, and send them somewhere, or against the red squad or a red building.
//! The pale ones are archers.
//!
//! ```sh
//! cargo run --example skirmish
//! ```

#[allow(dead_code, reason = "this example uses only some of the shapes")]
mod common {
    pub mod arena;
    pub mod hud;
    pub mod input;
    pub mod level;
    pub mod obstacles;
    pub mod paint;
    pub mod palette;
    pub mod pointer;
    pub mod window;
}

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use common::{
    arena::{ARENA, CELL_SIZE},
    hud::{Hud, HudPlugin},
    input,
    level::{Piece, Shape},
    obstacles::obstacle,
    paint::{self, Paint},
    palette::{self, layer},
    pointer::{self, Pointer},
    window,
};
use leafwing_input_manager::{common_conditions::action_just_pressed, prelude::*};

const RADIUS: f32 = 9.;
/// A unit with nothing to do attacks an enemy that comes this near.
const SIGHT: f32 = 150.;

const HUD: HudPlugin = HudPlugin {
    readings: &[("selected", 10), ("fighting", 10), ("enemies", 10)],
    controls: &[("Drag", "select"), ("Right click", "move or attack")],
};

#[derive(Actionlike, Reflect, Clone, Debug, PartialEq, Eq, Hash)]
enum Action {
    Select,
    Order,
}

/// In seconds of one unit's blows.
#[derive(Component)]
struct Health(f32);

#[derive(Component)]
struct Unit {
    reach: f32,
    /// Whether it has got into reach of its target.
    is_fighting: bool,
}

#[derive(Component)]
struct Enemy;

#[derive(Component)]
struct Selected;

fn main() -> AppExit {
    let bindings = InputMap::new([
        (Action::Select, MouseButton::Left),
        (Action::Order, MouseButton::Right),
    ]);
    let order = order.run_if(action_just_pressed(Action::Order));
    App::new()
        .add_plugins((
            window::plugin("skirmish"),
            PathfindingPlugin::new(ARENA, CELL_SIZE)
                .group()
                .disable::<PathGizmosPlugin>(),
            input::plugin(bindings),
            (pointer::plugin, paint::plugin),
            HUD,
        ))
        .add_observer(
            |arrived: On<Arrived>, mut units: Query<&mut Unit>| -> Result {
                units.get_mut(arrived.entity)?.is_fighting = arrived.partial.is_none();
                Ok(())
            },
        )
        .add_systems(Startup, (spawn_buildings, spawn_squads))
        .add_systems(Update, (select, order, pick_targets, fight, show).chain())
        .run()
}

fn spawn_buildings(mut commands: Commands) {
    let block = |at: Vec2, size: Vec2| {
        obstacle(&Piece {
            at,
            angle: 0.,
            shape: Shape::Box { size },
        })
    };
    for y in [-190., 0., 190.] {
        commands.spawn(block(vec2(-80., y), vec2(24., 120.)));
    }
    for at in [vec2(200., 160.), vec2(450., -120.)] {
        commands
            .spawn((block(at, Vec2::splat(80.)), Enemy, Health(150.)))
            .insert(Paint(palette::RED.darker(0.2)));
    }
}

fn spawn_squads(mut commands: Commands) {
    for (corner, count, reach, team, color) in [
        (vec2(-380., -60.), 24_u8, 0., 0, palette::BLUE),
        (
            vec2(-480., -60.),
            12,
            110.,
            0,
            palette::BLUE.mix(&palette::TEXT, 0.5),
        ),
        (vec2(220., -180.), 18, 0., 1, palette::RED),
    ] {
        for index in 0..count {
            let place = corner + vec2((index / 6).into(), (index % 6).into()) * 24.;
            let mut unit = commands.spawn((
                (
                    Unit {
                        reach,
                        is_fighting: false,
                    },
                    Health(8.),
                ),
                Transform::from_translation(place.extend(layer::AGENTS)),
                (Collider::ball(RADIUS), Paint(color)),
                (
                    PathFollower::new(110.),
                    Avoidance::default().with_team(team),
                ),
            ));
            unit.insert_if(Enemy, || team == 1);
        }
    }
}

fn select(
    actions: Single<&ActionState<Action>>,
    pointer: Res<Pointer>,
    units: Query<(Entity, &Transform), (With<Unit>, Without<Enemy>)>,
    mut anchor: Local<Vec2>,
    mut gizmos: Gizmos,
    mut commands: Commands,
) {
    if actions.just_pressed(&Action::Select) {
        *anchor = pointer.position;
    }
    let area = Rect::from_corners(*anchor, pointer.position);
    if actions.pressed(&Action::Select) {
        gizmos.rect_2d(area.center(), area.size(), palette::TEXT);
    } else if actions.just_released(&Action::Select) {
        for (entity, transform) in &units {
            match area.inflate(RADIUS).contains(transform.translation.xy()) {
                true => commands.entity(entity).insert(Selected),
                false => commands.entity(entity).remove::<Selected>(),
            };
        }
    }
}

impl Unit {
    fn attack(&mut self, target: Entity) -> PathRequest {
        self.is_fighting = false;
        PathRequest::to_entity(target).within(self.reach)
    }
}

fn order(
    pointer: Res<Pointer>,
    enemies: Query<(), With<Enemy>>,
    mut selected: Query<(Entity, &mut Unit, Option<&PathRequest>), With<Selected>>,
    mut commands: Commands,
) {
    let Some(target) = pointer.over.filter(|&it| enemies.contains(it)) else {
        return commands.move_group(selected.iter().map(|it| it.0), pointer.position);
    };
    for (entity, mut unit, request) in &mut selected {
        if target_of(request) != Some(target) {
            commands.entity(entity).insert(unit.attack(target));
        }
    }
}

fn target_of(request: Option<&PathRequest>) -> Option<Entity> {
    match request?.target {
        PathTarget::Entity(target) => Some(target),
        _ => None,
    }
}

fn pick_targets(
    mut units: Query<(Entity, &mut Unit, &FollowerState, Option<&PathRequest>)>,
    fighters: Query<(Entity, &Transform, Has<Enemy>), With<Health>>,
    mut commands: Commands,
) -> Result {
    for (entity, mut unit, state, request) in &mut units {
        let is_free = match target_of(request) {
            Some(target) => !fighters.contains(target),
            None => state.status() != FollowerStatus::Moving,
        };
        let (_, own, side) = fighters.get(entity)?;
        let foes = fighters.iter().filter(|it| is_free && it.2 != side);
        let distances = foes.map(|(foe, at, _)| (foe, at.translation.distance(own.translation)));
        if let Some((foe, _)) = distances
            .filter(|it| it.1 < SIGHT)
            .min_by(|a, b| a.1.total_cmp(&b.1))
        {
            commands.entity(entity).insert(unit.attack(foe));
        }
    }
    Ok(())
}

fn fight(
    units: Query<(&Unit, &Transform, &FollowerState, &PathRequest)>,
    mut targets: Query<(Entity, &Transform, &mut Health)>,
    time: Res<Time>,
    (mut gizmos, mut hud): (Gizmos, Hud),
    mut commands: Commands,
) {
    let mut fighting = 0;
    for (unit, from, state, request) in &units {
        let target = target_of(Some(request))
            .filter(|_| unit.is_fighting && state.status() == FollowerStatus::Arrived);
        if let Some((_, to, mut health)) = target.and_then(|it| targets.get_mut(it).ok()) {
            (health.0, fighting) = (health.0 - time.delta_secs(), fighting + 1);
            gizmos.line_2d(from.translation.xy(), to.translation.xy(), palette::SAND);
        }
    }
    hud.show("fighting", fighting);
    for (entity, ..) in targets.iter().filter(|(.., health)| health.0 <= 0.) {
        commands.entity(entity).despawn();
    }
}

fn show(
    selected: Query<&Transform, With<Selected>>,
    enemies: Query<(), With<Enemy>>,
    mut gizmos: Gizmos,
    mut hud: Hud,
) {
    for transform in &selected {
        gizmos.circle_2d(transform.translation.xy(), RADIUS + 1., palette::TEXT);
    }
    hud.show("selected", selected.count());
    hud.show("enemies", enemies.count());
}
