use bevy::prelude::*;
use bevy_rapier2d::parry::math::Pose;
use bevy_rapier2d::prelude::*;
use fastrand::Rng;

use super::{Physics, copy_component, sound_transform};
use crate::model::changes::{Changes, Model};
use crate::support::app::TestApp;
use crate::support::backend::rapier::Rapier;
use crate::support::judge::{Wall, pieces};
use crate::support::random::between;
use crate::support::shapes::every_shape;

impl Physics for Rapier {
    type Outfit = Collider;
    const CHANGES: Changes<Self> = &[
        ("a collider scale", 3, scale_collider),
        ("an edited shape", 2, edit_shape),
        ("a push", 3, |m| {
            let (linear, angular) = m.push();
            m.toggle(Velocity { linear, angular }, 1.)
        }),
        ("a faulty pose", 1, Model::spoil),
        ("a sensor", 2, |m| m.toggle(Sensor, 0.4)),
        ("a disabled collider", 3, |m| {
            m.toggle(ColliderDisabled, 0.25)
        }),
        ("a disabled body", 3, |m| m.toggle(RigidBodyDisabled, 0.25)),
    ];
    const SLACK: f32 = 0.01;

    fn every_shape(size: f32) -> Vec<(&'static str, Collider)> {
        every_shape(size)
    }

    fn walls(line: &[EntityRef]) -> Option<Vec<Wall>> {
        let (own, pose) = (line[0], physics_pose(line));
        let body = line.iter().find(|entity| entity.contains::<RigidBody>());
        let is_on = !own.contains::<ColliderDisabled>()
            && !body.is_some_and(EntityRef::contains::<RigidBodyDisabled>)
            && pose.translation.is_finite();
        let mut collider = own.get::<Collider>().filter(|_| is_on)?.clone();
        let global = sound_transform(own)?.scale().xy();
        let scale = match own.get() {
            Some(&ColliderScale::Absolute(scale)) => scale,
            Some(&ColliderScale::Relative(scale)) => scale * global,
            None => global,
        };
        collider.set_scale(scale, 10);
        Some(pieces(&*collider.raw, pose))
    }

    fn prepare(app: &mut App) {
        app.physics_mut().gravity = Vec2::ZERO;
        // Rapier's continuous collision detection can panic on a collider that has been removed.
        let mut contexts = app.world_mut().query::<&mut RapierContextSimulation>();
        let mut context = contexts.single_mut(app.world_mut()).unwrap();
        context.integration_parameters.max_ccd_substeps = 0;
    }

    fn equip(mut entity: EntityWorldMut, rng: &mut Rng) {
        // Rapier panics on contacts between some of these shapes.
        entity.insert(CollisionGroups::new(Group::NONE, Group::NONE));
        let bodies = [
            RigidBody::Fixed,
            RigidBody::Dynamic,
            RigidBody::KinematicVelocityBased,
        ];
        if let Some(&body) = bodies.get(rng.usize(..8)) {
            entity.insert(body);
        }
    }

    fn set_paused(app: &mut App, is_paused: bool) {
        app.physics_mut().physics_pipeline_active = !is_paused;
    }

    fn is_sensor(entity: EntityRef) -> bool {
        entity.contains::<Sensor>()
    }

    fn is_body(entity: EntityRef) -> bool {
        entity.contains::<RigidBody>()
    }

    fn copy_pose(from: EntityRef, to: &mut EntityWorldMut) {
        copy_component::<RigidBody>(from, to);
        copy_component::<ColliderScale>(from, to);
    }
}

/// Where Rapier puts a collider once it has caught up. Under a body it goes by local transforms.
fn physics_pose(line: &[EntityRef]) -> Pose {
    let flat = |t: Transform| Pose::new(t.translation.xy(), t.rotation.to_scaled_axis().z);
    let local = |entity: &EntityRef| *entity.get::<Transform>().unwrap();
    let depth = (line.iter().position(EntityRef::contains::<RigidBody>)).unwrap_or(0);
    let below = line[..depth].iter().map(local);
    let offset = below.fold(Transform::IDENTITY, |offset, parent| parent * offset);
    let top = line[depth].get::<GlobalTransform>().unwrap();
    flat(top.compute_transform()) * flat(Transform::from_scale(local(&line[depth]).scale) * offset)
}

fn scale_collider(model: &mut Model<Rapier>) -> Option<()> {
    let kind = [ColliderScale::Absolute, ColliderScale::Relative][model.rng.usize(..2)];
    let scale = kind(model.scale());
    model.toggle(scale, 0.6)
}

fn edit_shape(model: &mut Model<Rapier>) -> Option<()> {
    let (entity, radius) = (model.thing()?, between(&mut model.rng, 1., 25.));
    let mut collider = model.app.world_mut().get_mut::<Collider>(entity)?;
    collider.as_ball_mut()?.set_radius(radius);
    Some(())
}
