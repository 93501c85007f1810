//! Thousands chase you over a map with no edge. All that each has is `PathRequest::to_entity(player).within(0.)`.
//! You have a `GridAnchor`, and chunks of rocks come and go round you.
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
    arena::ARENA,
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

const CHUNK: f32 = 448.;
/// How many chunks there are on each side of the player's. Those of the horde who fall further behind are let go.
const REACH: i32 = 3;

const HUD: HudPlugin = HudPlugin {
    readings: &[("horde", 9), ("biting", 9), ("slain", 9), ("chunk", 12)],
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

#[derive(Component)]
struct Chunk(IVec2);

fn main() -> AppExit {
    let bindings = InputMap::new([(Action::Blast, KeyCode::Space)])
        .with_dual_axis(Action::Steer, VirtualDPad::wasd())
        .with_dual_axis(Action::Steer, VirtualDPad::arrow_keys());
    let blast = blast.run_if(action_just_pressed(Action::Blast));
    App::new()
        .add_plugins((
            window::plugin("horde"),
            PathfindingPlugin::default()
                .group()
                .disable::<PathGizmosPlugin>(),
            input::plugin(bindings),
            paint::plugin,
            HUD,
        ))
        .add_systems(Startup, spawn_player)
        .add_systems(
            Update,
            (steer, follow, stream, recover, blast, breed, show_readings).chain(),
        )
        .run()
}

fn spawn_player(mut commands: Commands) {
    commands.spawn((
        Player::default(),
        Transform::from_xyz(0., 0., layer::AGENTS + 1.),
        (Collider::ball(PLAYER_RADIUS), Paint(palette::BLUE)),
        (Avoidance::default(), GridAnchor),
    ));
}

fn chunk_of(transform: &Transform) -> IVec2 {
    (transform.translation.xy() / CHUNK).round().as_ivec2()
}

fn stream(
    player: Single<&Transform, With<Player>>,
    chunks: Query<(Entity, &Chunk)>,
    horde: Query<(Entity, &Transform), With<PathFollower>>,
    mut commands: Commands,
) {
    let near = IRect::from_center_half_size(chunk_of(&player), IVec2::splat(REACH));
    let all = chunks
        .iter()
        .map(|(entity, chunk)| (entity, chunk.0))
        .chain(horde.iter().map(|(entity, at)| (entity, chunk_of(at))));
    all.filter(|it| !near.contains(it.1))
        .for_each(|it| commands.entity(it.0).despawn());
    let places =
        (near.min.y..=near.max.y).flat_map(|y| (near.min.x..=near.max.x).map(move |x| ivec2(x, y)));
    for place in places.filter(|&it| chunks.iter().all(|(_, chunk)| chunk.0 != it)) {
        spawn_chunk(place, &mut commands);
    }
}

/// A place always has the same rocks.
fn spawn_chunk(place: IVec2, commands: &mut Commands) {
    let mut rng = fastrand::Rng::with_seed((place.x as u64) << 32 | u64::from(place.y as u32));
    let color = [palette::FLOOR, palette::FLOOR_TILE][place.element_sum() as usize % 2];
    let ground = (
        Sprite::from_color(color, Vec2::splat(CHUNK)),
        Transform::from_xyz(0., 0., layer::MARKINGS),
    );
    let mut chunk = commands.spawn((
        Chunk(place),
        Transform::from_translation(place.as_vec2().extend(0.) * CHUNK),
        Visibility::default(),
        children![ground],
    ));
    for corner in [vec2(-1., -1.), vec2(1., -1.), vec2(0., 1.)] {
        let shape = match rng.bool() {
            true => Shape::Box {
                size: vec2(170., 30.),
            },
            false => Shape::Circle {
                radius: 20. + 25. * rng.f32(),
            },
        };
        chunk.with_child(obstacle(&Piece {
            at: corner * (110. + 40. * rng.f32()),
            angle: 180. * rng.f32(),
            shape,
        }));
    }
}

fn follow(
    player: Single<&Transform, With<Player>>,
    mut camera: Single<&mut Transform, (With<Camera>, Without<Player>)>,
) {
    camera.translation = player.translation.with_z(0.);
}

fn breed(
    horde: Query<(), With<PathFollower>>,
    player: Single<(Entity, &Transform), With<Player>>,
    mut commands: Commands,
) {
    for _ in (horde.count()..SIZE).take(BIRTHS) {
        let way = Vec2::from_angle(fastrand::f32() * std::f32::consts::TAU);
        let edge =
            player.1.translation.xy() + way / way.abs().max_element() * (ARENA.half_size() + 40.);
        commands.spawn((
            Sprite::from_color(
                palette::RED.mix(&palette::SAND, fastrand::f32() / 2.),
                vec2(1.8, 1.3) * RADIUS,
            ),
            Transform::from_translation(edge.extend(layer::AGENTS)),
            PathRequest::to_entity(player.0)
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
    hud.show("chunk", chunk_of(player.1));
    hud.show("slain", player.0.slain);
}
