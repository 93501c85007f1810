//! What a game would write without the plugin: a Rapier query a cell, A* from `pathfinding`, and ray casts to smooth.
//!
//! It is given every easy advantage. Its timers are spread evenly over the frames, it rescans only round the obstacles
//! that move, it leaves cut paths to the timer, and it skips searches that start or end on a blocked cell.

use anyhow::Result;
use bevy::{diagnostic::FrameCount, ecs::system::RunSystemOnce, prelude::*};
use bevy_rapier2d::{parry::shape::Ball, prelude::*};
use peers::{
    map::{Map, cells_in, center},
    measure::{Samples, timed},
    solvers::{AStar, Solver},
};

use crate::{
    field::{AGENT_RADIUS, Field, placed},
    motion::{Orbit, Walker},
    stage::{SECOND, bare_app, finished},
};

/// An app whose Rapier context has seen the field's colliders.
pub struct RapierField {
    app: App,
    size: IVec2,
}

impl RapierField {
    pub fn new(field: &Field, moving: usize) -> Self {
        let mut app = bare_app(field, moving);
        app.add_plugins(RapierPhysicsPlugin::<NoUserData>::default());
        let mut app = finished(app);
        app.update();
        Self {
            app,
            size: field.size,
        }
    }

    /// Asks Rapier about every cell. Returns the blocked cells and the seconds that the queries took.
    pub fn scan(&mut self, radius: f32) -> Result<(Map, f64)> {
        let size = self.size;
        let scan = move |rapier: ReadRapierContext| -> bevy::ecs::error::Result<(Map, f64)> {
            Ok(rapier
                .single()?
                .with_query_pipeline(QueryFilter::default(), |pipeline| {
                    timed(|| Map::new(size, |cell| is_blocked(&pipeline, cell, radius)))
                }))
        };
        self.app
            .world_mut()
            .run_system_once(scan)
            .map_err(anyhow::Error::msg)
    }

    /// Times `frames` frames of a crowd in which every agent re-solves once a second.
    pub fn run_crowd(mut self, pairs: &[(Vec2, Vec2)], frames: usize) -> Result<Samples> {
        let (map, _) = self.scan(AGENT_RADIUS)?;
        let agent = |(index, &(start, goal)): (usize, &(Vec2, Vec2))| {
            (
                placed(start),
                Walker::default(),
                Agent {
                    goal,
                    turn: index % SECOND,
                    points: Vec::new(),
                },
            )
        };
        self.app
            .world_mut()
            .spawn_batch(pairs.iter().enumerate().map(agent));
        self.app
            .insert_resource(Grid {
                astar: AStar::new(&map),
                map,
            })
            .add_systems(Update, (rescan, solve, walk).chain());
        self.app.update();
        Ok((0..frames).map(|_| timed(|| self.app.update()).1).collect())
    }
}

fn is_blocked(pipeline: &RapierQueryPipeline, cell: IVec2, radius: f32) -> bool {
    if radius == 0. {
        pipeline.intersect_point(center(cell)).next().is_some()
    } else {
        pipeline
            .intersect_shape(center(cell), 0., &Ball::new(radius))
            .next()
            .is_some()
    }
}

#[derive(Resource)]
struct Grid {
    map: Map,
    astar: AStar,
}

#[derive(Component)]
struct Agent {
    goal: Vec2,
    /// The frame of each second on which it solves.
    turn: usize,
    points: Vec<Vec2>,
}

fn rescan(
    rapier: ReadRapierContext,
    mut grid: ResMut<Grid>,
    moving: Query<(&Transform, &Collider), With<Orbit>>,
) -> bevy::ecs::error::Result {
    let whole = IRect::from_corners(IVec2::ZERO, grid.map.size());
    rapier
        .single()?
        .with_query_pipeline(QueryFilter::default(), |pipeline| {
            for (transform, collider) in &moving {
                let reach = collider.raw.compute_local_bounding_sphere().radius() + 2.;
                let near = Rect::from_center_half_size(
                    transform.translation.truncate(),
                    Vec2::splat(reach),
                );
                for cell in cells_in(near.as_irect().intersect(whole)) {
                    let blocked = is_blocked(&pipeline, cell, AGENT_RADIUS);
                    grid.map.set_wall(cell, blocked);
                    grid.astar.set_wall(cell, blocked);
                }
            }
        });
    Ok(())
}

fn solve(
    rapier: ReadRapierContext,
    grid: Res<Grid>,
    frame: Res<FrameCount>,
    mut agents: Query<(&Transform, &mut Agent, &mut Walker)>,
) -> bevy::ecs::error::Result {
    rapier
        .single()?
        .with_query_pipeline(QueryFilter::default(), |pipeline| {
            for (transform, mut agent, mut walker) in &mut agents {
                let position = transform.translation.truncate();
                let (start, goal) = (position.as_ivec2(), agent.goal.as_ivec2());
                if agent.turn != frame.0 as usize % SECOND
                    || grid.map.is_wall(start)
                    || grid.map.is_wall(goal)
                {
                    continue;
                }
                if let Some(path) = grid.astar.solve(start, goal) {
                    agent.points = drop_waypoints(&pipeline, &grid.astar.points(start, &path));
                    walker.join(&agent.points, position);
                }
            }
        });
    Ok(())
}

/// Drops each waypoint that a ray can see past.
fn drop_waypoints(pipeline: &RapierQueryPipeline, points: &[Vec2]) -> Vec<Vec2> {
    let mut kept = vec![points[0]];
    for pair in points.windows(2) {
        let from = kept[kept.len() - 1];
        if pipeline.cast_ray(from, pair[1] - from, 1., true).is_some() {
            kept.push(pair[0]);
        }
    }
    kept.extend(points.last());
    kept
}

fn walk(time: Res<Time>, mut agents: Query<(&mut Transform, &mut Walker, &Agent)>) {
    for (mut transform, mut walker, agent) in &mut agents {
        walker.step(&agent.points, &mut transform, time.delta_secs());
    }
}
