//! Two floors, shown side by side, and four kinds of link. Click anywhere, and the party finds its way by the
//! stairs, the teleporter, the drop and the doors.
//!
//! ```sh
//! cargo run --example dungeon
//! ```

#[allow(dead_code, reason = "this example picks nothing")]
mod common {
    pub mod arena;
    pub mod hud;
    pub mod input;
    pub mod paint;
    pub mod palette;
    pub mod pointer;
    pub mod window;
}

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use common::{
    hud::{Hud, HudPlugin},
    input,
    paint::{self, Paint},
    palette::{self, layer},
    pointer::{self, Pointer},
    window,
};
use leafwing_input_manager::{common_conditions::action_just_pressed, prelude::*};

const TILE: f32 = 28.;
const SIDE: usize = 21;
const RADIUS: f32 = 8.;
const SPEED: f32 = 130.;
/// The seconds that a door takes to open, and a fall.
const OPENING: f32 = 1.2;
const FALL: f32 = 0.6;

/// `#` is a wall, `D` a door, `@` one of the party and `$` its first goal. `S`, `T` and `V` are the ends of the
/// stairs, the teleporter and the drop.
const FLOORS: [[&str; SIDE]; 2] = [
    [
        "#####################",
        "#.....#.............#",
        "#.@.@.#...........S.#",
        "#.....D....###......#",
        "#.@.@.#....###......#",
        "#.....#.............#",
        "#######.............#",
        "#...........#########",
        "#...........#.......#",
        "#..##...##..#.......#",
        "#..##...##......V...#",
        "#...........#.......#",
        "#...........#.......#",
        "#..##...##..#########",
        "#..##...##..#.......#",
        "#...........#.......#",
        "######.######.......#",
        "#...........D.......#",
        "#.T.........#.......#",
        "#...........#.......#",
        "#####################",
    ],
    [
        "#####################",
        "#.........#.........#",
        "#.S.......#.......T.#",
        "#.........#.........#",
        "#####..####...###...#",
        "#.............###...#",
        "#.............###...#",
        "#..########.........#",
        "#.........#.........#",
        "#.........#####..####",
        "########..#.........#",
        "#.........#.........#",
        "#.........#..########",
        "#..########.........#",
        "#.........#.........#",
        "####D##########D#####",
        "#.........#.........#",
        "#.V.......#.........#",
        "#.........D.......$.#",
        "#.........#.........#",
        "#####################",
    ],
];

const HUD: HudPlugin = HudPlugin {
    readings: &[
        ("upstairs", 10),
        ("cellar", 10),
        ("links ahead", 12),
        ("last taken", 12),
    ],
    controls: &[("Click", "send the party to either floor")],
};

#[derive(Actionlike, Reflect, Clone, Debug, PartialEq, Eq, Hash)]
enum Action {
    Send,
}

#[derive(Resource, Deref)]
struct Floors([Entity; 2]);

/// On a door's link, with how far open it is.
#[derive(Component, Default)]
struct Door(f32);

#[derive(Component)]
struct Ledge;

fn main() -> AppExit {
    App::new()
        .add_plugins((
            window::plugin("dungeon"),
            PathfindingPlugin::default(),
            input::plugin(InputMap::new([(Action::Send, MouseButton::Left)])),
            (paint::plugin, pointer::plugin),
            HUD,
        ))
        .add_systems(Startup, spawn_dungeon)
        .add_systems(
            Update,
            (
                send.run_if(action_just_pressed(Action::Send)),
                open_doors,
                fall,
                show_readings,
            ),
        )
        .add_observer(
            |exited: On<LinkExited>, names: Query<&Name>, mut hud: Hud| {
                if let Some(name) = exited.link.entity.and_then(|it| names.get(it).ok()) {
                    hud.show("last taken", name);
                }
            },
        )
        .run()
}

fn tile(floor: usize, cell: IVec2) -> u8 {
    FLOORS[floor][SIDE - 1 - cell.y as usize].as_bytes()[cell.x as usize]
}

/// The centres of a floor's tiles of one kind, in its own space.
fn places(floor: usize, kind: u8) -> impl Iterator<Item = Vec2> {
    let cells = (0..SIDE as i32).flat_map(|y| (0..SIDE as i32).map(move |x| ivec2(x, y)));
    cells
        .filter(move |&cell| tile(floor, cell) == kind)
        .map(|cell| (cell.as_vec2() + 0.5) * TILE)
}

fn square(color: Color, at: Vec2) -> impl Bundle {
    (
        Sprite::from_color(color, Vec2::splat(TILE)),
        Transform::from_translation(at.extend(layer::MARKINGS)),
    )
}

fn spawn_floor(number: usize, commands: &mut Commands) -> Result<Entity> {
    let grid = NavGrid::from_tiles(Vec2::ZERO, UVec2::splat(SIDE as u32), TILE, |cell| {
        b"#D".contains(&tile(number, cell))
    })?;
    let corner = Transform::from_xyz([-602., 14.][number], -294., 0.);
    let mut floor = commands.spawn((LocalGrid::from(grid), corner, Visibility::default()));
    for at in places(number, b'#') {
        floor.with_child(square([palette::SLATE, palette::HEATHER][number], at));
    }
    for at in places(number, b'D') {
        let is_upright = tile(number, (at / TILE).as_ivec2() + IVec2::Y) == b'#';
        let across = if is_upright { Vec2::X } else { Vec2::Y } * TILE;
        // Its cost takes in the wait.
        let link = NavLink::two_way(at - across, at + across)
            .with_cost(2. * TILE + OPENING * SPEED / 2.)
            .manual();
        floor.with_child((
            link,
            Name::new("door"),
            Door::default(),
            square(palette::SAND, at),
        ));
    }
    Ok(floor.id())
}

fn spawn_dungeon(mut commands: Commands) -> Result {
    let floors = [
        spawn_floor(0, &mut commands)?,
        spawn_floor(1, &mut commands)?,
    ];
    let mut ends = |kind: u8, label: &str| {
        [0, 1].map(|number| {
            let at = places(number, kind).next().unwrap_or_default();
            let label = (
                Text2d::new(label),
                TextFont::from_font_size(11.),
                Transform::from_xyz(0., -22., 1.),
            );
            commands
                .spawn((
                    square(palette::SWATH, at),
                    ChildOf(floors[number]),
                    children![label],
                ))
                .id()
        })
    };
    let ([top, foot], [here, there], [brink, bottom]) = (
        ends(b'S', "stairs"),
        ends(b'T', "teleporter"),
        ends(b'V', "drop"),
    );
    commands.spawn((
        NavLink::between(top, foot).with_cost(4. * TILE),
        Name::new("stairs"),
    ));
    commands.spawn((
        NavLink::between(here, there).with_cost(0.),
        Name::new("teleporter"),
    ));
    commands.spawn((
        NavLink::one_way(brink, bottom)
            .with_cost(FALL * SPEED)
            .manual(),
        Name::new("drop"),
        Ledge,
    ));

    let hero = |at: Vec2| {
        let looks = (
            Collider::ball(RADIUS),
            Paint(palette::BLUE),
            Transform::from_translation(at.extend(layer::AGENTS)),
        );
        commands
            .spawn((
                looks,
                PathFollower::new(SPEED),
                Avoidance::default(),
                ChildOf(floors[0]),
            ))
            .id()
    };
    let party = Vec::from_iter(places(0, b'@').map(hero));
    commands.move_group_to(
        party,
        (floors[1], places(1, b'$').next().unwrap_or_default()),
    );
    commands.insert_resource(Floors(floors));
    Ok(())
}

fn send(
    pointer: Res<Pointer>,
    floors: Res<Floors>,
    grids: Query<&LocalGrid>,
    party: Query<Entity, With<PathFollower>>,
    mut commands: Commands,
) -> Result {
    for floor in **floors {
        let grid = grids.get(floor)?;
        let point = grid.to_local(pointer.position.extend(0.));
        if grid.bounds().contains(point) {
            commands.move_group_to(party, (floor, point));
        }
    }
    Ok(())
}

/// A door opens while someone is at it, and slowly falls shut again.
fn open_doors(
    mut doors: Query<(Entity, &mut Door, &mut Sprite)>,
    mut crossings: Query<&mut Crossing>,
    time: Res<Time>,
) {
    for (entity, mut door, mut sprite) in &mut doors {
        let users = Vec::from_iter(
            crossings
                .iter_mut()
                .filter(|it| it.link().entity == Some(entity)),
        );
        let rate = if users.is_empty() { -0.3 } else { 1. } / OPENING;
        door.0 = (door.0 + rate * time.delta_secs()).clamp(0., 1.);
        sprite.color.set_alpha(1. - 0.9 * door.0);
        if door.0 == 1. {
            users.into_iter().for_each(|mut it| it.proceed());
        }
    }
}

/// One who goes over the ledge fades away, and then is in the cellar.
fn fall(mut fallers: Query<(&mut Crossing, &mut Paint)>, ledges: Query<(), With<Ledge>>) {
    for (mut crossing, mut paint) in &mut fallers {
        if crossing.link().entity.is_some_and(|it| ledges.contains(it)) {
            let share = crossing.elapsed_secs() / FALL;
            paint.0 = palette::BLUE.mix(&palette::SWATH, if share < 1. { share } else { 0. });
            if share >= 1. {
                crossing.finish();
            }
        }
    }
}

fn show_readings(
    party: Query<(Entity, &NavPath)>,
    floors: Res<Floors>,
    grids: NavGrids,
    mut hud: Hud,
) {
    for (label, floor) in ["upstairs", "cellar"].into_iter().zip(**floors) {
        hud.show(
            label,
            party
                .iter()
                .filter(|it| grids.locate(it.0).is_some_and(|at| at.grid == floor.into()))
                .count(),
        );
    }
    hud.show(
        "links ahead",
        party.iter().map(|it| it.1.links().len()).max().unwrap_or(0),
    );
}
