//! Every kind of body works alike, under Rapier and under Avian.

#[cfg(feature = "avian")]
use avian2d::prelude as avian;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;

use super::field::{Field, RADIUS};
use super::stage::{BODIES, Stage};
use crate::support::app::{TestApp, app_of, at, physics};
#[cfg(feature = "avian")]
use crate::support::backend::{Backend, avian::Avian};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Physics {
    Rapier,
    #[cfg(feature = "avian")]
    Avian,
}

/// Runs a test under each physics crate, which steps in every frame.
fn each_physics(test: impl Fn(Physics, Field)) {
    test(Physics::Rapier, Field::new());
    #[cfg(feature = "avian")]
    test(
        Physics::Avian,
        Field::on(Avian::app(PathfindingPlugin::default(), false), 60.),
    );
}

impl Physics {
    fn add_body(self, field: &mut Field, entity: Entity) {
        match self {
            Self::Rapier => field.insert(
                entity,
                (
                    RigidBody::Dynamic,
                    GravityScale(0.),
                    LockedAxes::ROTATION_LOCKED,
                    Velocity::zero(),
                ),
            ),
            #[cfg(feature = "avian")]
            Self::Avian => field.insert(
                entity,
                (
                    avian::RigidBody::Dynamic,
                    avian::LockedAxes::ROTATION_LOCKED,
                ),
            ),
        }
    }

    fn add_ball(self, field: &mut Field, entity: Entity, radius: f32) {
        match self {
            Self::Rapier => field.insert(entity, Collider::ball(radius)),
            #[cfg(feature = "avian")]
            Self::Avian => field.insert(entity, avian::Collider::circle(radius)),
        }
    }

    fn ball(self, field: &mut Field, start: Vec2, radius: f32, parts: impl Bundle) -> Entity {
        let entity = field.track(start, parts);
        self.add_body(field, entity);
        self.add_ball(field, entity, radius);
        entity
    }

    fn velocity(self, field: &mut Field, entity: Entity) -> Mut<'_, Vec2> {
        match self {
            Self::Rapier => field
                .edit::<Velocity>(entity)
                .map_unchanged(|it| &mut it.linear),
            #[cfg(feature = "avian")]
            Self::Avian => field
                .edit::<avian::LinearVelocity>(entity)
                .map_unchanged(|it| &mut it.0),
        }
    }
}

fn walk(goal: Vec2, speed: f32) -> (PathRequest, PathFollower) {
    (PathRequest::to(goal), PathFollower::new(speed))
}

/// How far an entity moves in the next second.
fn travel(field: &mut Field, entity: Entity) -> f32 {
    let before = field.position(entity);
    field.play(1.);
    field.position(entity).distance(before)
}

#[test]
fn a_pause_stops_a_body_after_a_bump_but_not_after_a_knock() {
    each_physics(|physics, mut field| {
        let agent = physics.ball(
            &mut field,
            vec2(-100., 0.),
            RADIUS,
            walk(vec2(300., 0.), 100.),
        );
        physics.ball(&mut field, vec2(0., 9.), 20., ());
        field.play(0.3);
        while physics.velocity(&mut field, agent).y == 0. {
            field.frame();
        }
        field.edit::<PathFollower>(agent).paused = true;
        assert!(travel(&mut field, agent) < 1., "{physics:?}");

        field.edit::<PathFollower>(agent).paused = false;
        field.play(0.1);
        field.edit::<PathFollower>(agent).paused = true;
        *physics.velocity(&mut field, agent) = vec2(-80., 0.);
        assert!(travel(&mut field, agent) > 75., "{physics:?}");
    });
}

#[test]
fn a_body_that_is_too_fast_for_physics_reports_its_true_speed() {
    let mut rapier = Field::on(
        app_of((
            PathfindingPlugin::default(),
            RapierPhysicsPlugin::<NoUserData>::default(),
        )),
        60.,
    );
    let check = |physics: Physics, field: &mut Field| {
        let agent = physics.ball(field, vec2(-900., 0.), RADIUS, walk(vec2(900., 0.), 1000.));
        #[cfg(feature = "avian")]
        field.insert(agent, avian::MaxLinearSpeed(400.));
        field.play(0.2);
        assert!((travel(field, agent) - 400.).abs() < 2.);
        assert!((field.get::<FollowerState>(agent).velocity().x - 400.).abs() < 1.);
        field.edit::<PathFollower>(agent).paused = true;
        assert!(travel(field, agent) < 0.1);
    };
    check(Physics::Rapier, &mut rapier);
    #[cfg(feature = "avian")]
    check(
        Physics::Avian,
        &mut Field::on(Avian::app(PathfindingPlugin::default(), false), 60.),
    );
}

fn controller() -> impl Bundle {
    (
        RigidBody::KinematicPositionBased,
        Collider::ball(RADIUS),
        KinematicCharacterController::default(),
    )
}

#[test]
fn solid_crowds_gather_and_swap() {
    let ring: Vec<Vec2> = (0..24_u8)
        .map(|it| Vec2::from_angle(f32::from(it) * std::f32::consts::TAU / 24.) * 150.)
        .collect();
    for share in [0., -1.] {
        let check = |field: &mut Field, agents: &[Entity]| {
            field.until(20., |it| it.have_arrived(agents));
            let leeway = if share == 0. { 70. } else { RADIUS };
            assert!(
                agents
                    .iter()
                    .zip(&ring)
                    .all(|(&it, start)| field.position(it).distance(start * share) < leeway)
            );
        };
        let mut field = Field::new();
        let agents = field.units(ring.clone(), |start| {
            (PathRequest::to(start * share), controller())
        });
        check(&mut field, &agents);
        each_physics(|physics, mut field| {
            let spawn = |&start: &Vec2| {
                physics.ball(
                    &mut field,
                    start,
                    RADIUS,
                    (walk(start * share, 100.), Avoidance::default()),
                )
            };
            let agents: Vec<Entity> = ring.iter().map(spawn).collect();
            check(&mut field, &agents);
        });
    }
}

#[test]
fn a_controller_is_given_room_for_its_offset_and_its_own_shape() {
    let offset = KinematicCharacterController {
        offset: CharacterLength::Absolute(1.),
        ..default()
    };
    let custom = KinematicCharacterController {
        custom_shape: Some((Collider::ball(RADIUS), Vec2::ZERO, 0.)),
        ..default()
    };
    for (settings, has_collider) in [(offset, true), (custom, false)] {
        let mut field = Field::new();
        field.cuboid(Vec2::ZERO, 10., 40.);
        let building = field.cuboid(vec2(100., 0.), 20., 20.);
        let agent = field.unit(
            vec2(-100., 0.),
            (
                PathRequest::to_entity(building).within(0.),
                settings,
                RigidBody::KinematicPositionBased,
            ),
        );
        if has_collider {
            field.insert(agent, Collider::ball(RADIUS));
        }
        field.until(3., |it| it.arrivals(agent) == [None]);
    }
}

#[test]
fn the_colliders_of_children_give_the_radius_and_the_range() {
    each_physics(|physics, mut field| {
        field
            .app
            .spawn((Obstacle, NavShape::from(Rectangle::new(20., 80.))));
        let target = field.track(vec2(150., 0.), ());
        let agent = field.track(
            vec2(-100., 0.),
            (
                PathRequest::to_entity(target).within(20.),
                PathFollower::new(100.),
            ),
        );
        for (body, radius) in [(target, 30.), (agent, RADIUS)] {
            physics.add_body(&mut field, body);
            let child = field.app.spawn((at(Vec2::ZERO), ChildOf(body)));
            physics.add_ball(&mut field, child, radius);
        }
        field.until(3., |it| it.arrivals(agent) == [None]);
        assert!(
            field
                .trail(agent)
                .iter()
                .all(|&it| field.app.grid().fits(it, RADIUS - 0.1))
        );
        assert!(
            (field.position(agent).distance(vec2(150., 0.)) - 50.).abs() < 1.,
            "{physics:?}"
        );
    });
}

#[test]
fn a_controller_under_a_scaled_parent_has_its_own_speed() {
    let mut field = Field::new();
    let parent = field.app.spawn(Transform::from_scale(Vec3::splat(3.)));
    let agent = field.unit(
        Vec2::ZERO,
        (
            PathRequest::to(vec2(210., 0.)),
            controller(),
            ChildOf(parent),
        ),
    );
    assert!((field.until(3., |it| it.have_arrived(&[agent])) - 2.1).abs() < 0.1);
    field.assert_at(agent, vec2(70., 0.));
}

#[test]
fn an_obstacle_with_no_depth_blocks() {
    each_physics(|physics, mut field| {
        let wall = field
            .app
            .spawn((Obstacle, Transform::from_scale(vec3(20., 20., 0.))));
        physics.add_ball(&mut field, wall, 1.);
        field.play(0.1);
        assert!(
            field.app.is_blocked(10., 0.) && !field.app.is_blocked(30., 0.),
            "{physics:?}"
        );
    });
}

#[test]
fn a_pooled_body_stays_put_and_takes_up_new_waypoints() {
    each_physics(|physics, mut field| {
        let orders = (
            Waypoints::once([vec2(20., 0.), vec2(900., 0.)]),
            PathFollower::new(100.),
        );
        let agent = physics.ball(&mut field, Vec2::ZERO, RADIUS, orders);
        field.play(0.5);
        let post = field.position(agent);
        field.insert(agent, Disabled);
        field.play(1.);
        field.insert(agent, Waypoints::once([vec2(50., 50.), vec2(0., 50.)]));
        field.play(1.);
        field.app.edit(agent).remove::<Disabled>();
        field.frame();
        assert!(field.position(agent).distance(post) < 2., "{physics:?}");
        field.until(0.6, |it| it.position(agent).distance(vec2(50., 50.)) < 2.);
        field.until(0.6, |it| it.have_arrived(&[agent]));
    });
}

/// Checks how far each of Rapier's bodies gets in a second, once the app has been set up.
fn assert_pace(rate: f32, distance: f32, set_up: impl Fn(&mut Stage, Entity)) {
    for &body in &BODIES[1..5] {
        let mut stage = Stage::new(rate);
        let agent = stage.walker(body, vec2(-240., 0.), vec2(240., 0.));
        stage.edit::<PathFollower>(agent).stuck_after /= 4;
        set_up(&mut stage, agent);
        let before = *stage.run(agent, 0.5).last().unwrap();
        let covered = stage.run(agent, 1.).last().unwrap().distance(before);
        assert!(
            (covered - distance).abs() < 3.,
            "{body:?} at {rate}: {covered}"
        );
        assert_eq!(stage.log().stuck, []);
    }
}

#[test]
fn bodies_keep_the_time_of_physics() {
    assert_pace(60., 25., |stage, _| {
        stage.app.insert_resource(TimestepMode::Variable {
            max_dt: 1.,
            time_scale: 0.25,
            substeps: 1,
        });
    });
    assert_pace(60., 0., |stage, agent| {
        let paused = RapierConfiguration {
            physics_pipeline_active: false,
            ..RapierConfiguration::new(100.)
        };
        let context = stage
            .app
            .spawn((RapierContextSimulation::default(), paused));
        stage.insert(agent, RapierContextEntityLink(context));
    });
    assert_pace(60., 0., |stage, _| {
        let sets = (
            PhysicsSet::SyncBackend,
            PhysicsSet::StepSimulation,
            PhysicsSet::Writeback,
        );
        stage.app.configure_sets(
            PostUpdate,
            sets.run_if(|time: Res<Time>| time.elapsed_secs() < 0.3),
        );
    });
    for rate in [59., 144.] {
        assert_pace(rate, 100., |stage, agent| {
            stage.app.insert_resource(TimestepMode::Interpolated {
                dt: 1. / 60.,
                time_scale: 1.,
                substeps: 1,
            });
            stage.insert(agent, TransformInterpolation::default());
        });
    }
}

#[cfg(feature = "avian")]
#[test]
fn avian_bodies_wait_while_its_sets_are_gated() {
    let mut field = Field::on(Avian::app(PathfindingPlugin::default(), true), 60.);
    let is_open = |time: Res<Time>| !(0.5..4.).contains(&time.elapsed_secs());
    field.app.configure_sets(
        FixedPostUpdate,
        avian::PhysicsSystems::StepSimulation.run_if(is_open),
    );
    let agent = Physics::Avian.ball(&mut field, Vec2::ZERO, RADIUS, walk(vec2(100., 0.), 100.));
    assert!(field.until(5., |it| it.have_arrived(&[agent])) > 4.4);
    assert_eq!(field.log().stuck, []);
}

#[test]
fn a_game_can_steer_between_solving_and_physics() {
    let mut field = Field::on(
        app_of((
            PathfindingPlugin::default().in_schedule(FixedUpdate),
            physics().in_fixed_schedule(),
        )),
        60.,
    );
    let steer = |mut agents: Query<(&NavPath, &Transform, &mut Velocity)>| {
        for (path, transform, mut velocity) in &mut agents {
            velocity.linear = path
                .points()
                .last()
                .map_or(Vec2::ZERO, |&it| 5. * (it - transform.translation.xy()));
        }
    };
    field.app.add_systems(
        FixedUpdate,
        steer
            .after(PathfindingSystems::Solve)
            .before(PhysicsSet::SyncBackend),
    );
    let agent = Physics::Rapier.ball(
        &mut field,
        Vec2::ZERO,
        RADIUS,
        PathRequest::to(vec2(50., 0.)),
    );
    field.play(2.);
    field.assert_at(agent, vec2(50., 0.));
}
