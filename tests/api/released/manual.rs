//! The code of the manual of version 0.1, unchanged but for `pub`. It must go on compiling.

#![expect(dead_code, reason = "most of it is only compiled")]

mod readme_1 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;
    use bevy_rapier2d::prelude::*;

    fn main() {
        App::new()
            .add_plugins((DefaultPlugins, PathfindingPlugin::default()))
            .add_systems(Startup, spawn)
            .run();
    }

    fn spawn(mut commands: Commands) {
        commands.spawn(Camera2d);
        let wall = Sprite::from_color(Color::WHITE, vec2(20., 240.));
        commands.spawn((wall, Collider::cuboid(10., 120.), Obstacle));
        commands.spawn((
            Sprite::from_color(Color::srgb(0.2, 0.4, 1.), vec2(16., 16.)),
            Transform::from_xyz(-200., 0., 0.),
            PathRequest::to(vec2(200., 0.)).with_radius(12.),
            PathFollower::new(120.),
        ));
    }
}

mod costs_1 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;
    use bevy_rapier2d::prelude::*;

    fn spawn_mud_and_road(mut commands: Commands) {
        commands.spawn((CostArea::new(4.), Sensor, Collider::ball(60.)));
        commands.spawn((
            CostArea::new(0.5),
            Sensor,
            Collider::cuboid(300., 16.),
            Transform::from_xyz(0., 100., 0.),
        ));
    }
}

mod costs_2 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn marsh() -> Result<NavGrid, GridError> {
        let mut grid =
            NavGrid::from_tiles(Vec2::ZERO, UVec2::new(40, 30), 32., |cell| cell.y == 0)?;
        grid.set_costs(|cell| if cell.x > 20 { 3. } else { 1. })?;
        grid.set_cost(IVec2::new(25, 10), 0.5)?;
        Ok(grid)
    }
}

mod costs_3 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;
    use bevy_rapier2d::prelude::*;

    const WATER: Terrain = Terrain(1);
    const BRIDGE: Terrain = Terrain(2);

    fn spawn_river(mut commands: Commands) {
        let bridge = CostArea::new(1.).with_kind(BRIDGE).with_priority(1);
        commands.spawn((
            CostArea::restricted(WATER),
            Sensor,
            Collider::cuboid(40., 400.),
        ));
        commands.spawn((bridge, Sensor, Collider::cuboid(48., 20.)));

        // A walker needs no rules: it takes the bridge.
        let across = PathRequest::to(Vec2::new(200., 200.));
        let bank = Transform::from_xyz(-200., 200., 0.);
        commands.spawn((bank, across.clone()));

        let wader = TerrainRules::default().cost(WATER, 3.);
        commands.spawn((bank, across.with_terrain(wader)));

        // The bridge has a kind of its own, so that the boat can pass under it.
        let boat = TerrainRules::default()
            .cost(WATER, 1.)
            .forbid(Terrain::GROUND);
        let downstream = PathRequest::to(Vec2::new(0., -300.)).with_terrain(boat);
        commands.spawn((Transform::from_xyz(0., 300., 0.), downstream));
    }
}

mod movement_1 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn spawn_agent(mut commands: Commands) {
        commands
            .spawn((
                Transform::from_xyz(-200., 0., 0.),
                PathRequest::to(Vec2::new(200., 0.)).with_radius(8.),
                PathFollower::new(120.),
            ))
            .observe(|arrived: On<Arrived>| match arrived.partial {
                None => info!("there"),
                Some(reason) => info!("as near as it gets: {reason:?}"),
            });
    }
}

mod movement_2 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn spawn_guard(mut commands: Commands) {
        commands.spawn((
            Waypoints::patrol([vec2(0., 0.), vec2(100., 0.), vec2(100., 80.)]),
            PathFollower::new(60.).with_facing(Dir2::Y, 6.),
        ));
    }
}

mod movement_3 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    const BEAT: [Vec2; 2] = [vec2(0., 0.), vec2(100., 0.)];

    fn give_chase(guard: &mut EntityCommands, intruder: Entity) {
        guard
            .remove::<Waypoints>()
            .insert(PathRequest::to_entity(intruder).within(20.));
    }

    fn go_back(guard: &mut EntityCommands) {
        guard.insert(PathRequest::to(BEAT[0]));
    }

    fn resume_patrol(arrived: On<Arrived>, requests: Query<&PathRequest>, mut commands: Commands) {
        let request = requests.get(arrived.entity);
        if request.is_ok_and(|request| request.target == PathTarget::Point(BEAT[0])) {
            let mut guard = commands.entity(arrived.entity);
            guard
                .remove::<PathRequest>()
                .insert(Waypoints::patrol(BEAT));
        }
    }
}

mod movement_4 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn spawn_crowd(mut commands: Commands) {
        commands.spawn_batch((0..100_u8).map(|index| {
            (
                Transform::from_xyz(-300., f32::from(index) * 10. - 500., 0.),
                PathRequest::to(Vec2::ZERO).with_radius(4.),
                PathFollower::new(60.),
                Avoidance::default(),
            )
        }));
    }
}

mod movement_5 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn spawn_pursuer(commands: &mut Commands, player: Entity) {
        commands.spawn((Chase::new(player), PathFollower::new(90.)));
    }
}

mod obstacles_1 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;
    use bevy_rapier2d::prelude::*;

    fn spawn_level(mut commands: Commands) {
        commands.spawn((Obstacle, Collider::cuboid(10., 120.)));

        // One tag covers all the colliders below it, apart from sensors.
        commands.spawn((
            Obstacle,
            Transform::from_xyz(200., 0., 0.),
            children![
                (Collider::cuboid(40., 30.), Transform::default()),
                (Collider::ball(12.), Transform::from_xyz(50., 0., 0.)),
                (Collider::ball(90.), Sensor, Transform::default()),
            ],
        ));
    }
}

mod obstacles_2 {
    use bevy::prelude::*;
    use bevy_rapier2d::prelude::*;

    fn set_door(door: &mut EntityCommands, is_open: bool) {
        match is_open {
            true => door.insert(ColliderDisabled),
            false => door.remove::<ColliderDisabled>(),
        };
    }
}

pub mod obstacles_3 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn close_door(mut grid: ResMut<NavGrid>) -> Result {
        grid.set_wall(IVec2::new(12, 7), true)?;
        Ok(())
    }

    fn resize_level(mut grid: ResMut<NavGrid>) -> Result {
        grid.set_layout(Rect::new(0., 0., 4096., 2048.), 16.)?;
        Ok(())
    }

    pub fn load_tile_level(mut commands: Commands) -> Result {
        let is_wall = |cell: IVec2| cell.x == 20 && cell.y != 7;
        let grid = NavGrid::from_tiles(Vec2::ZERO, UVec2::new(64, 36), 16., is_wall)?;
        commands.insert_resource(grid);
        Ok(())
    }
}

mod obstacles_4 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn plugin(app: &mut App) {
        app.add_observer(|warning: On<ObstacleWarning>, mut commands: Commands| {
            if warning.error == ObstacleError::InvalidPose {
                commands.entity(warning.entity).try_despawn();
            }
        });
    }
}

mod queries_1 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn nearest_well(grid: &NavGrid, villager: Vec2, wells: &[Vec2]) -> Option<(Vec2, f32)> {
        let (index, path) = grid.find_nearest(villager, wells, 8.).ok()?;
        Some((wells[index], path.cost()))
    }
}

mod queries_2 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    /// The cells to walk through, if `target` is within five plain tiles' worth of movement.
    fn plan_move(grid: &NavGrid, unit: Vec2, target: IVec2) -> Option<Vec<IVec2>> {
        let options = PathOptions {
            neighbors: Neighbors::Four,
            ..default()
        };
        let range = grid.reachable(unit, 5. * grid.cell_size(), options).ok()?;
        Some(range.cell_path(target)?.reversed().cells().collect())
    }
}

pub mod queries_3 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    #[derive(Resource)]
    pub struct Flow(pub DistanceField);

    #[derive(Component)]
    struct Creep;

    pub fn plugin(app: &mut App) {
        app.add_systems(
            Update,
            (rebuild.run_if(resource_changed::<NavGrid>), walk).chain(),
        );
    }

    fn rebuild(grid: Res<NavGrid>, mut commands: Commands) -> Result {
        commands.insert_resource(Flow(grid.flow_field(&[Vec2::new(500., 0.)], 8.)?));
        Ok(())
    }

    fn walk(
        time: Res<Time>,
        grid: Res<NavGrid>,
        flow: Res<Flow>,
        mut creeps: Query<&mut Transform, With<Creep>>,
    ) {
        for mut transform in &mut creeps {
            let position = transform.translation.xy();
            if let Some(next) = flow.0.next_point(&grid, position) {
                let moved = position.move_towards(next, 100. * time.delta_secs());
                transform.translation = moved.extend(transform.translation.z);
            }
        }
    }
}

mod queries_4 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn next_goal(
        grid: &NavGrid,
        sheep: Vec2,
        wolves: &[Vec2],
        seed: u64,
    ) -> Result<Vec2, PathError> {
        if wolves.is_empty() {
            return grid.random_point(sheep, 120., seed, 8.);
        }
        let escape = grid.flee(sheep, wolves, 300., 8.)?;
        Ok(escape.points().last().copied().unwrap_or(sheep))
    }
}

mod queries_5 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;
    use bevy_rapier2d::prelude::*;

    fn try_to_build(
        grid: &NavGrid,
        plot: Transform,
        gates: &[Vec2],
        base: Vec2,
        commands: &mut Commands,
    ) -> Result {
        let tower = Collider::cuboid(24., 24.);
        if !grid.would_cut(&tower, plot, gates, base, 8.)? {
            commands.spawn((Obstacle, tower, plot));
        }
        Ok(())
    }
}

mod queries_6 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    /// Where a click should send the hero, if there is a way there.
    fn destination(grid: &NavGrid, hero: Vec2, click: Vec2) -> Option<Vec2> {
        let goal = grid.closest_walkable(click, 8.)?;
        grid.is_connected(hero, goal, 8.).ok()?.then_some(goal)
    }
}

mod requests_1 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn spawn_agent(mut commands: Commands) {
        commands.spawn((
            Transform::from_xyz(-200., 0., 0.),
            PathRequest::to(Vec2::new(200., 0.)).with_radius(8.),
        ));
    }

    fn report(paths: Query<&NavPath, Changed<NavPath>>) {
        for path in &paths {
            info!("{}, by way of {:?}", path.status(), path.points());
        }
    }
}

mod requests_2 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn plugin(app: &mut App) {
        app.add_observer(give_up_on_failure);
    }

    fn give_up_on_failure(change: On<PathStatusChanged>, mut commands: Commands) {
        if let PathStatus::Failed(error) = change.status {
            info!("{} gives up: {error}", change.entity);
            commands.entity(change.entity).remove::<PathRequest>();
        }
    }
}

mod requests_3 {
    use std::time::Duration;

    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn tune(mut settings: ResMut<PathfindingSettings>) {
        settings.repath_interval = Duration::from_millis(250);
        settings.steps_per_frame = 50_000;
    }
}

mod requests_4 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn plugin(app: &mut App) {
        app.add_plugins(PathfindingPlugin::default().in_schedule(FixedUpdate))
            .add_systems(FixedUpdate, choose_goals.before(PathfindingSystems::Solve))
            .add_systems(FixedUpdate, steer.after(PathfindingSystems::Solve));
    }

    fn choose_goals(mut requests: Query<&mut PathRequest>) {
        for mut request in &mut requests {
            request.target = PathTarget::Point(Vec2::ZERO);
        }
    }

    fn steer(mut agents: Query<(&NavPath, &mut Transform)>) {
        for (path, mut transform) in &mut agents {
            if let [from, to, ..] = *path.points() {
                transform.rotation = Quat::from_rotation_z((to - from).to_angle());
            }
        }
    }
}

mod requests_5 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn is_exit_open(grid: Res<NavGrid>) -> bool {
        let path = grid.find_path(Vec2::ZERO, Vec2::new(300., 40.), 8.);
        path.is_ok_and(|path| path.status() == PathStatus::Complete)
    }
}

mod troubleshooting_1 {
    use bevy::prelude::*;
    use bevy_navgrid::prelude::*;

    fn plugin(app: &mut App) {
        app.add_systems(Startup, show_cells)
            .add_observer(|change: On<PathStatusChanged>| {
                info!("{}: {}", change.entity, change.status)
            });
    }

    fn show_cells(mut store: ResMut<GizmoConfigStore>) {
        let (_, gizmos) = store.config_mut::<PathGizmos>();
        gizmos.radius = 12.; // the agent's
        gizmos.blocked = Some(Color::srgb(0.9, 0.3, 0.2));
        gizmos.regions = true;
    }
}
