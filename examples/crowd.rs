//! Thousands of agents that avoid each other, among obstacles that you can drag.
//!
//! ```sh
//! cargo run --release --example crowd
//! ```

#[allow(dead_code, reason = "this example uses only some of the shapes")]
mod common {
    pub mod arena;
    pub mod drag;
    pub mod hud;
    pub mod input;
    pub mod level;
    pub mod obstacles;
    pub mod paint;
    pub mod palette;
    pub mod pointer;
    pub mod window;
}

use bevy::{platform::time::Instant, prelude::*};
use bevy_navgrid::prelude::*;
use common::{
    arena::{ARENA, CELL_SIZE},
    drag::{self, Draggable},
    hud::{Hud, HudPlugin},
    input,
    level::{Piece, Shape},
    obstacles::obstacle,
    paint,
    palette::{self, layer},
    pointer::{self, Pointer},
    window,
};
use leafwing_input_manager::{common_conditions::action_just_pressed, prelude::*};

const RADIUS: f32 = 2.5;
/// The agents that come or go at the press of a key.
const BATCH: usize = 1000;
const MAX_AGENTS: usize = 10_000;

const HUD: HudPlugin = HudPlugin {
    readings: &[
        ("agents", 9),
        ("arrivals", 11),
        ("following", 12),
        ("pathfinding", 12),
        ("whole frame", 12),
    ],
    controls: &[
        ("Drag", "move an obstacle"),
        ("Right click", "gather"),
        ("Space", "scatter"),
        ("Up Down", "agents"),
        ("P", "paths"),
    ],
};

#[derive(Actionlike, Reflect, Clone, Debug, PartialEq, Eq, Hash)]
enum Action {
    Gather,
    Scatter,
    More,
    Fewer,
    TogglePaths,
}

#[derive(Resource)]
struct Crowd {
    size: usize,
    /// Where everyone is sent. With none, each agent goes from one random place to the next.
    meeting: Option<Vec2>,
    arrivals: u32,
    rng: fastrand::Rng,
}

/// Running averages of what a frame costs, in milliseconds.
#[derive(Resource, Default)]
struct Costs {
    following_began: Option<Instant>,
    following: f32,
    pathfinding: f32,
    frame: f32,
}

fn main() -> AppExit {
    let bindings = InputMap::new([
        (Action::Scatter, KeyCode::Space),
        (Action::More, KeyCode::ArrowUp),
        (Action::Fewer, KeyCode::ArrowDown),
        (Action::TogglePaths, KeyCode::KeyP),
    ])
    .with(Action::Gather, MouseButton::Right);
    App::new()
        .add_plugins((
            window::plugin("crowd"),
            PathfindingPlugin::new(ARENA, CELL_SIZE),
            input::plugin(bindings),
            (pointer::plugin, drag::plugin, paint::plugin),
            HUD,
        ))
        .insert_resource(Crowd {
            size: 2 * BATCH,
            meeting: None,
            arrivals: 0,
            rng: fastrand::Rng::with_seed(1),
        })
        .init_resource::<Costs>()
        .add_observer(move_on)
        .add_systems(Startup, (spawn_obstacles, toggle_paths))
        .add_systems(
            Update,
            (
                give_orders,
                resize_crowd,
                toggle_paths.run_if(action_just_pressed(Action::TogglePaths)),
                show_readings,
            )
                .chain(),
        )
        .add_systems(
            PostUpdate,
            (
                start_timing.before(PathfindingSystems::Follow),
                (stop_timing.after(PathfindingSystems::Follow)).before(TransformSystems::Propagate),
            ),
        )
        .run()
}

impl Crowd {
    fn free_point(&mut self, grid: &NavGrid) -> Vec2 {
        let point = || ARENA.min + ARENA.size() * vec2(self.rng.f32(), self.rng.f32());
        let mut tries = std::iter::repeat_with(point).take(100);
        tries
            .find(|&point| grid.fits(point, RADIUS))
            .unwrap_or_default()
    }

    fn next_request(&mut self, grid: &NavGrid) -> PathRequest {
        let goal = self.meeting.unwrap_or_else(|| self.free_point(grid));
        PathRequest::to(goal).with_radius(RADIUS)
    }
}

fn spawn_obstacles(mut commands: Commands) {
    let block = |width: f32, height: f32| Shape::Box {
        size: vec2(width, height),
    };
    for (x, y, angle, shape) in [
        (0., 170., 0., block(24., 240.)),
        (0., -170., 0., block(24., 240.)),
        (-330., 110., 30., block(170., 50.)),
        (310., -130., -20., block(90., 90.)),
        (-260., -150., 0., Shape::Circle { radius: 55. }),
        (350., 140., 0., Shape::Circle { radius: 45. }),
    ] {
        let piece = Piece {
            at: vec2(x, y),
            angle,
            shape,
        };
        commands.spawn((obstacle(&piece), Draggable));
    }
}

fn resize_crowd(
    agents: Query<Entity, With<PathFollower>>,
    grid: Res<NavGrid>,
    mut crowd: ResMut<Crowd>,
    mut commands: Commands,
) {
    for agent in agents.iter().skip(crowd.size) {
        commands.entity(agent).despawn();
    }
    for _ in agents.count()..crowd.size {
        let color = palette::BLUE.mix(&palette::TEXT, 0.8 * crowd.rng.f32());
        commands.spawn((
            Sprite::from_color(color, vec2(1.7, 1.1) * RADIUS),
            Transform::from_translation(crowd.free_point(&grid).extend(layer::AGENTS)),
            crowd.next_request(&grid),
            PathFollower::new(50. + 20. * crowd.rng.f32()).with_facing(Dir2::X, 8.),
            Avoidance::default(),
        ));
    }
}

fn move_on(
    arrived: On<Arrived>,
    mut requests: Query<&mut PathRequest>,
    grid: Res<NavGrid>,
    mut crowd: ResMut<Crowd>,
) -> Result {
    crowd.arrivals += 1;
    *requests.get_mut(arrived.entity)? = crowd.next_request(&grid);
    Ok(())
}

fn give_orders(
    actions: Single<&ActionState<Action>>,
    pointer: Res<Pointer>,
    grid: Res<NavGrid>,
    mut crowd: ResMut<Crowd>,
    mut requests: Query<&mut PathRequest>,
) {
    for action in actions.get_just_pressed() {
        match action {
            Action::More => crowd.size = (crowd.size + BATCH).min(MAX_AGENTS),
            Action::Fewer => crowd.size = crowd.size.saturating_sub(BATCH),
            Action::Gather | Action::Scatter => {
                crowd.meeting = (action == Action::Gather).then_some(pointer.position);
                crowd.arrivals = 0;
                for mut request in &mut requests {
                    *request = crowd.next_request(&grid);
                }
            }
            Action::TogglePaths => {}
        }
    }
}

fn toggle_paths(mut store: ResMut<GizmoConfigStore>) {
    let (config, _) = store.config_mut::<PathGizmos>();
    (config.enabled, config.line.width) = (!config.enabled, 0.5);
}

fn average(mean: &mut f32, latest: std::time::Duration) {
    *mean = mean.lerp(latest.as_secs_f32() * 1e3, 0.1);
}

fn start_timing(mut costs: ResMut<Costs>) {
    costs.following_began = Some(Instant::now());
}

fn stop_timing(mut costs: ResMut<Costs>) {
    if let Some(began) = costs.following_began {
        average(&mut costs.following, began.elapsed());
    }
}

fn show_readings(
    crowd: Res<Crowd>,
    stats: Res<PathfindingStats>,
    time: Res<Time<Real>>,
    mut costs: ResMut<Costs>,
    mut hud: Hud,
) {
    average(&mut costs.pathfinding, stats.solve_time + stats.repair_time);
    average(&mut costs.frame, time.delta());
    hud.show("agents", crowd.size);
    hud.show("arrivals", crowd.arrivals);
    hud.show("following", format!("{:.2} ms", costs.following));
    hud.show("pathfinding", format!("{:.2} ms", costs.pathfinding));
    hud.show("whole frame", format!("{:.1} ms", costs.frame));
}
