//! Movement ranges on a tile map, for units that take the same terrain differently.
//!
//! There are no colliders and no plugin here: the grid is a plain value, made from tiles.
//!
//! ```sh
//! cargo run --example tactics
//! ```

mod common {
    pub mod arena;
    pub mod hud;
    pub mod input;
    pub mod palette;
    pub mod pointer;
    pub mod window;
}

use std::collections::VecDeque;

use bevy::{prelude::*, sprite::Anchor};
use bevy_navgrid::prelude::*;
use common::{
    arena::ARENA,
    hud::{Hud, HudPlugin},
    input,
    palette::{self, layer},
    pointer::{self, Pointer},
    window,
};
use leafwing_input_manager::{common_conditions::action_just_pressed, prelude::*};

/// The characters are those of [`tile`].
const MAP: [&str; 11] = [
    "^^^..#....~~..^^^^..##",
    "^^...#....~~...^^^...#",
    "^....#...~~~....^.....",
    ".........~~...========",
    "..^^.....~~...=..##...",
    "=========HH====..#..^^",
    "...=..^..~~~.....#.^^^",
    "...=.^^^..~~~~......^^",
    "##.=.^^^..~~~~~~~.....",
    "#..=..^..~~~..~~~~~~~~",
    "...=....~~~..^^..~~~~~",
];
const SIZE: UVec2 = UVec2::new(MAP[0].len() as u32, MAP.len() as u32);
const TILE: f32 = 56.;
/// What a unit may spend on one move, in plain tiles.
const MOVES: f32 = 5.;
const UNIT_RADIUS: f32 = 16.;
const SPEED: f32 = 8. * TILE;

const FOREST: Terrain = Terrain(1);
const WATER: Terrain = Terrain(2);
const BRIDGE: Terrain = Terrain(3);

const GREEN: Color = Color::srgb_u8(0x30, 0xE0, 0x40);
const AMBER: Color = Color::srgb_u8(0xF0, 0xB0, 0x30);

const HUD: HudPlugin = HudPlugin {
    readings: &[("unit", 8), ("rules", 44), ("tile", 8), ("move", 30)],
    controls: &[("Left click", "pick a unit"), ("Right click", "move it")],
};

#[derive(Actionlike, Reflect, Clone, Debug, PartialEq, Eq, Hash)]
enum Action {
    Pick,
    Move,
}

fn main() -> Result<AppExit> {
    let is_wall = |cell: IVec2| tile(cell).terrain.is_none();
    let mut grid = NavGrid::from_tiles(ARENA.min, SIZE, TILE, is_wall)?;
    grid.set_costs(|cell| tile(cell).terrain.unwrap_or(CostArea::new(1.)))?;

    Ok(App::new()
        .add_plugins((
            window::plugin("tactics"),
            input::plugin(InputMap::new([
                (Action::Pick, MouseButton::Left),
                (Action::Move, MouseButton::Right),
            ])),
            (pointer::plugin, HUD),
        ))
        .insert_resource(grid)
        .add_systems(Startup, (spawn_tiles, spawn_units))
        .add_systems(
            Update,
            (
                pick_unit.run_if(action_just_pressed(Action::Pick)),
                move_unit.run_if(action_just_pressed(Action::Move)),
                (walk, show_range, show_path),
            )
                .chain(),
        )
        .run())
}

struct Tile {
    name: &'static str,
    color: Color,
    /// `None` for a wall.
    terrain: Option<CostArea>,
}

fn tile(cell: IVec2) -> Tile {
    let costing = |cost: f32, kind: Terrain| Some(CostArea::new(cost).with_kind(kind));
    // Cells count upwards, and the rows of the map downwards.
    let row = MAP[MAP.len() - 1 - cell.y as usize];
    let (name, [red, green, blue], terrain) = match row.as_bytes()[cell.x as usize] {
        b'#' => ("wall", [0x5B, 0x67, 0x7E], None),
        b'~' => (
            "water",
            [0x19, 0x2F, 0x4C],
            Some(CostArea::restricted(WATER)),
        ),
        b'^' => ("forest", [0x18, 0x2C, 0x22], costing(3., FOREST)),
        b'H' => ("bridge", [0x58, 0x3E, 0x28], costing(0.5, BRIDGE)),
        b'=' => ("road", [0x42, 0x3B, 0x32], costing(0.5, Terrain::GROUND)),
        _ => ("plain", [0x25, 0x2F, 0x2B], costing(1., Terrain::GROUND)),
    };
    Tile {
        name,
        color: Color::srgb_u8(red, green, blue),
        terrain,
    }
}

fn center(cell: IVec2) -> Vec2 {
    ARENA.min + (cell.as_vec2() + 0.5) * TILE
}

fn at(cell: IVec2, height: f32) -> Transform {
    Transform::from_translation(center(cell).extend(height))
}

fn square(color: Color) -> Sprite {
    Sprite::from_color(color, Vec2::splat(TILE - 2.))
}

#[derive(Component)]
#[require(Steps)]
struct Unit {
    name: &'static str,
    about: &'static str,
    cell: IVec2,
    options: PathOptions,
}

impl Unit {
    /// Where it can go in one move. A field's costs are in world units.
    fn range(&self, grid: &NavGrid) -> Result<DistanceField, PathError> {
        grid.reachable(center(self.cell), MOVES * TILE, &self.options)
    }
}

/// The cells that a unit has yet to be seen walking through.
#[derive(Component, Default)]
struct Steps(VecDeque<IVec2>);

#[derive(Component)]
struct Picked;

/// Lights up a tile that is in range.
#[derive(Component)]
struct Light;

fn spawn_tiles(
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    mut gizmos: ResMut<GizmoConfigStore>,
    mut commands: Commands,
) {
    let tree = Triangle2d::new(vec2(0., 15.), vec2(-12., -12.), vec2(12., -12.));
    let tree = (
        Mesh2d(meshes.add(tree)),
        MeshMaterial2d(materials.add(Color::srgb_u8(0x3F, 0x78, 0x58))),
    );
    for cell in (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| uvec2(x, y).as_ivec2())) {
        let Tile { color, terrain, .. } = tile(cell);
        commands.spawn((square(color), at(cell, layer::MARKINGS)));
        if terrain.is_some_and(|terrain| terrain.kind == FOREST) {
            commands.spawn((tree.clone(), at(cell, layer::OBSTACLES)));
        }
    }
    let (config, _) = gizmos.config_mut::<DefaultGizmoConfigGroup>();
    config.line.width = 4.;
    config.line.joints = GizmoLineJoint::Round(4);
}

fn spawn_units(
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    mut commands: Commands,
) {
    let mut spawn =
        |name: &'static str, about: &'static str, cell: IVec2, terrain: TerrainRules| {
            let options = PathOptions {
                terrain,
                neighbors: Neighbors::Four,
                ..default()
            };
            let token = (
                Unit {
                    name,
                    about,
                    cell,
                    options,
                },
                at(cell, layer::AGENTS),
                Mesh2d(meshes.add(Circle::new(UNIT_RADIUS))),
                MeshMaterial2d(materials.add(palette::BLUE)),
                children![(Text2d::new(&name[..1]), Transform::from_xyz(0., 0., 0.1))],
            );
            commands.spawn(token).id()
        };
    let usual = TerrainRules::default;
    let ranger = usual().cost(FOREST, 1.).cost(WATER, 2.);
    let boat = usual()
        .cost(WATER, 0.5)
        .forbid(Terrain::GROUND)
        .forbid(FOREST);
    spawn(
        "Ranger",
        "forest costs 1, and wading 2",
        ivec2(15, 8),
        ranger,
    );
    spawn(
        "Boat",
        "water costs 0.5, and land is forbidden",
        ivec2(13, 2),
        boat,
    );
    let walker = spawn(
        "Walker",
        "road costs 0.5, plain 1 and forest 3",
        ivec2(5, 5),
        usual(),
    );
    commands.entity(walker).insert(Picked);
}

fn pick_unit(
    pointer: Res<Pointer>,
    grid: Res<NavGrid>,
    units: Query<(Entity, &Unit)>,
    picked: Single<Entity, With<Picked>>,
    mut commands: Commands,
) {
    let cell = grid.world_to_cell(pointer.position);
    if let Some((entity, _)) = units.iter().find(|(_, unit)| Some(unit.cell) == cell) {
        commands.entity(*picked).remove::<Picked>();
        commands.entity(entity).insert(Picked);
    }
}

/// Units may pass each other, but not share a tile.
fn move_unit(
    pointer: Res<Pointer>,
    grid: Res<NavGrid>,
    picked: Single<(&mut Unit, &mut Steps), With<Picked>>,
    others: Query<&Unit, Without<Picked>>,
) -> Result {
    let (mut unit, mut steps) = picked.into_inner();
    if let Some(cell) = grid.world_to_cell(pointer.position)
        && others.iter().all(|other| other.cell != cell)
        && let Some(way_back) = unit.range(&grid)?.cell_path(cell)
    {
        steps.0.extend(way_back.reversed().cells());
        unit.cell = cell;
    }
    Ok(())
}

fn walk(time: Res<Time>, mut units: Query<(&mut Transform, &mut Steps)>) {
    for (mut transform, mut steps) in &mut units {
        let Some(&cell) = steps.0.front() else {
            continue;
        };
        let next = at(cell, layer::AGENTS).translation;
        transform.translation = transform
            .translation
            .move_towards(next, SPEED * time.delta_secs());
        if transform.translation == next {
            steps.0.pop_front();
        }
    }
}

/// Runs when a unit is picked or moved.
fn show_range(
    grid: Res<NavGrid>,
    unit: Single<&Unit, (With<Picked>, Or<(Added<Picked>, Changed<Unit>)>)>,
    lights: Query<Entity, With<Light>>,
    mut hud: Hud,
    mut commands: Commands,
) -> Result {
    for light in &lights {
        commands.entity(light).despawn();
    }
    for (cell, cost) in unit.range(&grid)?.cells() {
        commands.spawn((
            Light,
            square(Hsla::from(tile(cell).color).lighter(0.13).into()),
            at(cell, layer::MARKINGS + 1.),
            children![(
                Text2d::new((cost / TILE).to_string()),
                TextFont::from_font_size(11.),
                TextColor(palette::TEXT),
                Anchor::TOP_LEFT,
                Transform::from_xyz(4. - TILE / 2., TILE / 2. - 2., 0.1),
            )],
        ));
    }
    hud.show("unit", unit.name);
    hud.show("rules", unit.about);
    Ok(())
}

/// Draws the way to the tile under the pointer: green for one move, and amber beyond that.
fn show_path(
    pointer: Res<Pointer>,
    grid: Res<NavGrid>,
    unit: Single<&Unit, With<Picked>>,
    mut gizmos: Gizmos,
    mut hud: Hud,
) -> Result {
    let Some(cell) = grid.world_to_cell(pointer.position) else {
        hud.show("tile", "-");
        hud.show("move", "-");
        return Ok(());
    };
    hud.show("tile", tile(cell).name);
    let Ok(path) = grid.find_cell_path(unit.cell, cell, &unit.options) else {
        hud.show("move", "no way there");
        gizmos.rect_2d(center(cell), Vec2::splat(TILE - 6.), palette::RED);
        return Ok(());
    };
    hud.show("move", format!("costs {} of {MOVES}", path.cost()));
    let range = unit.range(&grid)?;
    let color = |cell: IVec2| range.cost(cell).map_or(AMBER, |_| GREEN);
    let mut line: Vec<(Vec2, Color)> = path.cells().map(|it| (center(it), color(it))).collect();
    if let [(start, _), (next, _), ..] = &mut line[..] {
        *start = start.move_towards(*next, UNIT_RADIUS);
    }
    gizmos.linestrip_gradient_2d(line);
    gizmos.rect_2d(center(cell), Vec2::splat(TILE - 6.), color(cell));
    Ok(())
}
