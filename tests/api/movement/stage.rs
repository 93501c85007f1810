//! An app to walk agents in, which records their events and checks them against the walls.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;

use crate::support::app::{TestApp, app_with, at};
use crate::support::judge::{Wall, clearance};

pub const BOUNDS: Rect = Rect {
    min: Vec2::splat(-250.),
    max: Vec2::splat(250.),
};

/// A way of moving.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Body {
    Plain,
    Dynamic,
    KinematicVelocity,
    KinematicPosition,
    Controller,
    Manual,
}

pub const BODIES: [Body; 6] = [
    Body::Plain,
    Body::Dynamic,
    Body::KinematicVelocity,
    Body::KinematicPosition,
    Body::Controller,
    Body::Manual,
];

/// Runs a test for each way of moving, at 15, 60 and 240 frames a second.
pub fn each_way(test: impl Fn(Stage, Body)) {
    for body in BODIES {
        for rate in [15., 60., 240.] {
            println!("{body:?} at {rate} frames a second");
            test(Stage::new(rate), body);
        }
    }
}

pub fn plugin() -> PathfindingPlugin {
    PathfindingPlugin::new(BOUNDS, 5.)
}

#[derive(Resource, Default)]
pub struct Log {
    pub arrivals: Vec<Arrived>,
    pub stuck: Vec<Entity>,
}

pub struct Stage {
    pub app: App,
    pub walls: Vec<Wall>,
    /// Frames a second.
    pub rate: f32,
}

impl Stage {
    /// Physics keeps up with the clock at any rate.
    pub fn new(rate: f32) -> Self {
        let mut app = app_with(plugin());
        app.insert_resource(TimestepMode::Variable {
            max_dt: 1.,
            time_scale: 1.,
            substeps: 1,
        });
        Self::on(app, rate)
    }

    pub fn on(mut app: App, rate: f32) -> Self {
        let frame = Duration::from_secs_f64(f64::from(rate).recip());
        app.insert_resource(TimeUpdateStrategy::ManualDuration(frame))
            .init_resource::<Log>()
            .add_observer(|on: On<Arrived>, mut log: ResMut<Log>| log.arrivals.push(*on))
            .add_observer(|on: On<Stuck>, mut log: ResMut<Log>| log.stuck.push(on.entity))
            .add_systems(Last, move_by_hand);
        let walls = Vec::new();
        Self { app, walls, rate }
    }

    pub fn add_wall(&mut self, wall: Wall) -> Entity {
        self.walls.push(wall.clone());
        self.app.spawn((Obstacle, wall.transform(), wall.collider))
    }

    pub fn cuboid(&mut self, position: Vec2, half_width: f32, half_height: f32) -> Entity {
        self.add_wall(Wall {
            collider: Collider::cuboid(half_width, half_height),
            position,
            angle: 0.,
        })
    }

    /// Spawns a ball. It has a child, as one with a sprite would, and a height.
    pub fn agent(
        &mut self,
        body: Body,
        start: Vec2,
        radius: f32,
        mut follower: PathFollower,
        orders: impl Bundle,
    ) -> Entity {
        follower.manual = body == Body::Manual;
        let transform = Transform::from_translation(start.extend(7.));
        let parts = (Collider::ball(radius), children![at(Vec2::ZERO)]);
        let mut agent = self
            .app
            .world_mut()
            .spawn((transform, follower, orders, parts));
        match body {
            Body::Plain | Body::Manual => agent.insert(Sensor),
            Body::Dynamic => agent.insert((RigidBody::Dynamic, GravityScale(0.))),
            Body::KinematicVelocity => {
                agent.insert((RigidBody::KinematicVelocityBased, Velocity::zero()))
            }
            Body::KinematicPosition => agent.insert(RigidBody::KinematicPositionBased),
            Body::Controller => agent.insert((
                RigidBody::KinematicPositionBased,
                KinematicCharacterController::default(),
            )),
        };
        agent.id()
    }

    /// Spawns a ball of radius 10 that goes to a goal at speed 100.
    pub fn walker(&mut self, body: Body, start: Vec2, goal: Vec2) -> Entity {
        self.agent(
            body,
            start,
            10.,
            PathFollower::new(100.),
            PathRequest::to(goal),
        )
    }

    pub fn get<C: Component>(&self, entity: Entity) -> &C {
        self.app.world().get(entity).unwrap()
    }

    pub fn edit<C: Component<Mutability = bevy::ecs::component::Mutable>>(
        &mut self,
        entity: Entity,
    ) -> Mut<'_, C> {
        self.app.world_mut().get_mut(entity).unwrap()
    }

    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.app.world_mut().entity_mut(entity).insert(bundle);
    }

    pub fn position(&self, entity: Entity) -> Vec2 {
        self.get::<Transform>(entity).translation.xy()
    }

    pub fn status(&self, entity: Entity) -> FollowerStatus {
        self.get::<FollowerState>(entity).status()
    }

    pub fn log(&self) -> &Log {
        self.app.world().resource()
    }

    /// Runs for some seconds, and returns where an agent is after each frame.
    pub fn run(&mut self, agent: Entity, seconds: f32) -> Vec<Vec2> {
        let frames = 0..(seconds * self.rate).ceil() as u32;
        frames.map(|_| self.step(agent)).collect()
    }

    pub fn step(&mut self, agent: Entity) -> Vec2 {
        self.app.update();
        self.position(agent)
    }

    /// Runs until an agent arrives, and returns where it is after each frame.
    #[track_caller]
    pub fn finish(&mut self, agent: Entity, seconds: f32) -> Vec<Vec2> {
        let (before, mut trail) = (self.log().arrivals.len(), Vec::new());
        while !self.log().arrivals[before..]
            .iter()
            .any(|it| it.entity == agent)
        {
            let is_late = trail.len() as f32 > seconds * self.rate;
            assert!(
                !is_late,
                "still at {}, on {:?}",
                self.position(agent),
                self.app.world().get::<NavPath>(agent)
            );
            trail.push(self.step(agent));
        }
        trail
    }

    #[track_caller]
    pub fn assert_at(&self, agent: Entity, point: Vec2) {
        let position = self.position(agent);
        assert!(position.distance(point) < 0.5, "at {position}, not {point}");
    }

    #[track_caller]
    pub fn assert_clear(&self, points: &[Vec2], radius: f32) {
        for &point in points {
            let gap = clearance(&self.walls, point, point);
            assert!(
                gap >= radius - 1e-3,
                "{point} is {gap} from a wall, radius {radius}"
            );
        }
    }
}

fn move_by_hand(
    time: Res<Time>,
    mut agents: Query<(&PathFollower, &FollowerState, &mut Transform)>,
) {
    for (_, state, mut transform) in agents.iter_mut().filter(|(follower, ..)| follower.manual) {
        transform.translation += state.velocity().extend(0.) * time.delta_secs();
    }
}

/// The length of each step in a trail.
pub fn steps(trail: &[Vec2]) -> Vec<f32> {
    trail
        .windows(2)
        .map(|step| step[0].distance(step[1]))
        .collect()
}
