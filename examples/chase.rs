//! Steer the blue disc away from the red ones. A pursuer that can see you walks the Bresenham line
//! to your tile, drawn in red. One that can't takes the shortest way round, drawn in grey.
//!
//! ```sh
//! cargo run --example chase
//! ```

mod common {
    pub mod arena;
    pub mod hud;
    pub mod input;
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
    paint::{self, Paint},
    palette::{self, layer},
    steering, window,
};
use leafwing_input_manager::prelude::*;

const TILE: f32 = 28.;
const RADIUS: f32 = 10.;
const PLAYER_SPEED: f32 = 190.;
const PURSUER_SPEED: f32 = 105.;

/// `#` is a wall, `@` the player and `P` a pursuer.
const MAP: [&str; 22] = [
    "............................................",
    ".P...................#....................P.",
    ".....................#......................",
    "....######...........#..........#...........",
    "....#................#...........#..........",
    "....#.............................#.........",
    "....#......##......................#........",
    "...........##.......................#.......",
    "..........................##................",
    "..........................##................",
    "......................@.....................",
    "#######.....................................",
    "...............#.....................#######",
    "..............#.............................",
    ".............#..............................",
    "............#.......########................",
    "...........#...............#.......##.......",
    "..........#................#.......##.......",
    "...........................#................",
    "............................................",
    ".P........................................P.",
    "............................................",
];

const HUD: HudPlugin = HudPlugin {
    readings: &[("seen by", 10), ("caught", 10)],
    controls: &[("W A S D or arrows", "steer")],
};

#[derive(Actionlike, Reflect, Clone, Debug, PartialEq, Eq, Hash)]
enum Action {
    #[actionlike(DualAxis)]
    Steer,
}

#[derive(Component, Default)]
struct Player {
    times_caught: u32,
}

/// Where a pursuer starts, and goes back to after a catch.
#[derive(Component)]
struct Den(Transform);

fn main() -> Result<AppExit> {
    let bindings = InputMap::default()
        .with_dual_axis(Action::Steer, VirtualDPad::wasd())
        .with_dual_axis(Action::Steer, VirtualDPad::arrow_keys());
    let size = uvec2(MAP[0].len() as u32, MAP.len() as u32);
    let grid = NavGrid::from_tiles(ARENA.min, size, TILE, |cell| tile(cell) == b'#')?;
    Ok(App::new()
        .insert_resource(grid)
        .add_plugins((
            window::plugin("chase"),
            PathfindingPlugin::default(),
            input::plugin(bindings),
            paint::plugin,
            HUD,
        ))
        .add_systems(Startup, (spawn_map, hide_plain_paths))
        .add_systems(Update, (steer, catch, draw_lines, show_readings).chain())
        .run())
}

fn tile(cell: IVec2) -> u8 {
    MAP[MAP.len() - 1 - cell.y as usize].as_bytes()[cell.x as usize]
}

fn spawn_map(grid: Res<NavGrid>, mut commands: Commands) {
    let (grid, size) = (&*grid, grid.size().as_ivec2());
    let places = |kind: u8, height: f32| {
        let cells = (0..size.y).flat_map(move |y| (0..size.x).map(move |x| ivec2(x, y)));
        (cells.filter(move |&cell| tile(cell) == kind))
            .filter_map(|cell| grid.cell_to_world(cell))
            .map(move |center| Transform::from_translation(center.extend(height)))
    };
    let disc = |color: Color| (Collider::ball(RADIUS), Paint(color));
    for place in places(b'#', layer::OBSTACLES) {
        commands.spawn((
            place,
            Collider::cuboid(TILE / 2., TILE / 2.),
            Paint(palette::SLATE),
        ));
    }
    for place in places(b'@', layer::AGENTS) {
        let player = commands
            .spawn((Player::default(), place, disc(palette::BLUE)))
            .id();
        for den in places(b'P', layer::AGENTS + 1.) {
            let hunter = (Chase::new(player), PathFollower::new(PURSUER_SPEED));
            commands.spawn((hunter, den, Den(den), disc(palette::RED)));
        }
    }
}

fn hide_plain_paths(mut store: ResMut<GizmoConfigStore>) {
    store.config_mut::<PathGizmos>().1.path = None;
}

fn steer(
    actions: Single<&ActionState<Action>>,
    mut player: Single<&mut Transform, With<Player>>,
    grid: Res<NavGrid>,
    time: Res<Time>,
) {
    let step =
        actions.axis_pair(&Action::Steer).normalize_or_zero() * PLAYER_SPEED * time.delta_secs();
    steering::slide(&mut player, step, RADIUS, &grid);
}

fn catch(
    mut player: Single<(&mut Player, &Transform), Without<Den>>,
    mut pursuers: Query<(&Den, &mut Transform)>,
) {
    let (player, at) = &mut *player;
    for (den, mut pursuer) in &mut pursuers {
        // The player may be anywhere on its tile, and the pursuer stops on the centre.
        let reaches =
            |from: &Transform| from.translation.xy().distance(at.translation.xy()) < 2. * RADIUS;
        if reaches(&pursuer) && !reaches(&den.0) {
            player.times_caught += 1;
            *pursuer = den.0;
        }
    }
}

fn draw_lines(pursuers: Query<(&Chase, &NavPath, &FollowerState)>, mut gizmos: Gizmos) {
    for (chase, path, state) in &pursuers {
        let (color, side) = match chase.is_in_sight() {
            true => (palette::RED, TILE - 8.),
            false => (palette::FAINT_TEXT, 4.),
        };
        for &center in path.points().iter().skip(state.next_waypoint()) {
            gizmos.rect_2d(center, Vec2::splat(side), color);
        }
    }
}

fn show_readings(player: Single<&Player>, chases: Query<&Chase>, mut hud: Hud) {
    hud.show(
        "seen by",
        chases.iter().filter(|chase| chase.is_in_sight()).count(),
    );
    hud.show("caught", player.times_caught);
}
