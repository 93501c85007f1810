//! Thousands chase you. All that each has is `PathRequest::to_entity(player).within(0.)`.
//!
//! ```sh
//! cargo run --release --example horde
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
    pub mod steering;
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
    steering, window,
};
use leafwing_input_manager::{common_conditions::action_just_pressed, prelude::*};

const SIZE: usize = 2000;
/// The most that join the horde in one frame.
const BIRTHS: usize = 40;
const RADIUS: f32 = 3.;
const PLAYER_RADIUS: f32 = 9.;
const PLAYER_SPEED: f32 = 170.;
/// A blast kills within the first distance, and throws back within the second.
const BLAST: [f32; 2] = [50., 160.];

const HUD: HudPlugin = HudPlugin {
    readings: &[("horde", 9), ("biting", 9), ("slain", 9)],
    controls: &[("W A S D or arrows", "steer"), ("Space", "blast")],
};

#[derive(Actionlike, Reflect, Clone, Debug, PartialEq, Eq, Hash)]
enum Action {
    #[actionlike(DualAxis)]
    Steer,
    Blast,
}

#[derive(Component, Default)]
struct Player {
    slain: u32,
}

fn main() -> AppExit {
    let bindings = InputMap::new([(Action::Blast, KeyCode::Space)])
        .with_dual_axis(Action::Steer, VirtualDPad::wasd())
        .with_dual_axis(Action::Steer, VirtualDPad::arrow_keys());
    let blast = blast.run_if(action_just_pressed(Action::Blast));
    App::new()
        .add_plugins((
            window::plugin("horde"),
            PathfindingPlugin::new(ARENA, CELL_SIZE)
                .group()
                .disable::<PathGizmosPlugin>(),
            input::plugin(bindings),
            paint::plugin,
            HUD,
        ))
        .add_systems(Startup, spawn_scene)
        .add_systems(
            Update,
            (steer, recover, blast, breed, show_readings).chain(),
        )
        .run()
}

fn spawn_scene(mut commands: Commands) {
    for (x, y, angle) in [
        (-300., 90., 20.),
        (-120., -130., 80.),
        (160., 120., -50.),
        (330., -110., 0.),
    ] {
        let shape = Shape::Box {
            size: vec2(170., 30.),
        };
        commands.spawn(obstacle(&Piece {
            at: vec2(x, y),
            angle,
            shape,
        }));
    }
    commands.spawn((
        Player::default(),
        Transform::from_xyz(0., 0., layer::AGENTS + 1.),
        (Collider::ball(PLAYER_RADIUS), Paint(palette::BLUE)),
        Avoidance::default(),
    ));
}

fn breed(
    horde: Query<(), With<PathFollower>>,
    player: Single<Entity, With<Player>>,
    mut commands: Commands,
) {
    for _ in (horde.count()..SIZE).take(BIRTHS) {
        let way = Vec2::from_angle(fastrand::f32() * std::f32::consts::TAU);
        let edge = ARENA.center() + way / way.abs().max_element() * (ARENA.half_size() - RADIUS);
        commands.spawn((
            Sprite::from_color(
                palette::RED.mix(&palette::SAND, fastrand::f32() / 2.),
                vec2(1.8, 1.3) * RADIUS,
            ),
            Transform::from_translation(edge.extend(layer::AGENTS)),
            PathRequest::to_entity(*player)
                .within(0.)
                .with_radius(RADIUS),
            PathFollower::new(50. + 30. * fastrand::f32()).with_facing(Dir2::X, 8.),
            (Avoidance::default(), OutsideVelocity::default()),
        ));
    }
}

fn steer(
    actions: Single<&ActionState<Action>>,
    mut player: Single<&mut Transform, With<Player>>,
    grid: Res<NavGrid>,
    time: Res<Time>,
) {
    let step =
        actions.axis_pair(&Action::Steer).normalize_or_zero() * PLAYER_SPEED * time.delta_secs();
    steering::slide(&mut player, step, PLAYER_RADIUS, &grid);
}

fn blast(
    mut player: Single<(&mut Player, &Transform)>,
    mut horde: Query<(Entity, &Transform, &mut OutsideVelocity)>,
    mut commands: Commands,
) {
    for (entity, transform, mut knock) in &mut horde {
        let (away, distance) = (transform.translation - player.1.translation)
            .xy()
            .normalize_and_length();
        if distance < BLAST[0] {
            player.0.slain += 1;
            commands.entity(entity).despawn();
        } else if distance < BLAST[1] {
            knock.0 = away * 3. * (BLAST[1] - distance);
        }
    }
}

fn recover(mut knocks: Query<&mut OutsideVelocity>, time: Res<Time>) {
    for mut knock in &mut knocks {
        knock.0 = knock.0.move_towards(Vec2::ZERO, 600. * time.delta_secs());
    }
}

fn show_readings(
    player: Single<(&Player, &Transform)>,
    horde: Query<&Transform, With<PathFollower>>,
    mut hud: Hud,
) {
    let bites = |it: &&Transform| {
        (it.translation - player.1.translation).xy().length() < PLAYER_RADIUS + 2. * RADIUS
    };
    hud.show("horde", horde.count());
    hud.show("biting", horde.iter().filter(bites).count());
    hud.show("slain", player.0.slain);
}
