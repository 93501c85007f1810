use avian2d::parry::shape::SharedShape;
use avian2d::prelude::{
    AngularVelocity, Collider, ColliderDisabled, CollisionLayers, LinearVelocity, PhysicsTime,
    Position, RigidBody, RigidBodyDisabled, Sensor,
};
use bevy::prelude::*;
use bevy_rapier2d::parry::math::Pose;
use fastrand::Rng;

use super::{Physics, copy_component, sound_transform};
use crate::model::changes::{Changes, Model};
use crate::support::backend::avian::{Avian, every_shape, walls};
use crate::support::judge::Wall;
use crate::support::random::between;

impl Physics for Avian {
    type Outfit = Collider;
    const CHANGES: Changes<Self> = &[
        ("an edited shape", 2, edit_shape),
        ("a push", 3, |m| {
            let (linear, angular) = m.push();
            m.toggle((LinearVelocity(linear), AngularVelocity(angular)), 1.)
        }),
        ("a new position", 3, |m| {
            let (entity, point) = (m.thing()?, m.point());
            m.app.world_mut().get_mut::<Position>(entity)?.0 = point;
            Some(())
        }),
        ("a sensor", 2, |m| m.toggle(Sensor, 0.4)),
        ("a disabled collider", 3, |m| {
            m.toggle(ColliderDisabled, 0.25)
        }),
        ("a disabled body", 3, |m| m.toggle(RigidBodyDisabled, 0.25)),
    ];
    const SLACK: f32 = 0.06;

    fn every_shape(size: f32) -> Vec<(&'static str, Collider)> {
        every_shape(size)
    }

    /// Avian multiplies the scales from the root down, and places a collider from its body.
    fn walls(line: &[EntityRef]) -> Option<Vec<Wall>> {
        let depth = line.iter().position(EntityRef::contains::<RigidBody>);
        let is_on = !line[0].contains::<ColliderDisabled>()
            && !depth.is_some_and(|depth| line[depth].contains::<RigidBodyDisabled>());
        let mut collider = line[0].get::<Collider>().filter(|_| is_on)?.clone();
        let angle = |rotation: Quat| rotation.to_euler(EulerRot::XYZ).2;
        let (depth, mut scale) = (depth.unwrap_or(0), Vec2::ONE);
        let top = sound_transform(line[depth])?.compute_transform();
        let mut pose = Pose::new(top.translation.xy(), angle(top.rotation));
        for (index, entity) in line.iter().enumerate().rev() {
            let local = entity.get::<Transform>().unwrap();
            if index < depth {
                pose *= Pose::new(local.translation.xy() * scale, angle(local.rotation));
            }
            scale *= local.scale.xy();
        }
        collider.set_scale(scale, 10);
        Some(walls(&**collider.shape_scaled(), pose))
    }

    fn equip(mut entity: EntityWorldMut, rng: &mut Rng) {
        entity.insert(CollisionLayers::NONE);
        let bodies = [RigidBody::Static, RigidBody::Dynamic, RigidBody::Kinematic];
        if let Some(&body) = bodies.get(rng.usize(..8)) {
            entity.insert(body);
        }
    }

    fn set_paused(app: &mut App, is_paused: bool) {
        let mut time = app
            .world_mut()
            .resource_mut::<Time<avian2d::prelude::Physics>>();
        if is_paused {
            time.pause()
        } else {
            time.unpause()
        }
    }

    fn is_sensor(entity: EntityRef) -> bool {
        entity.contains::<Sensor>()
    }

    fn is_body(entity: EntityRef) -> bool {
        entity.contains::<RigidBody>()
    }

    fn copy_pose(from: EntityRef, to: &mut EntityWorldMut) {
        copy_component::<RigidBody>(from, to);
    }
}

fn edit_shape(model: &mut Model<Avian>) -> Option<()> {
    let (entity, radius) = (model.thing()?, between(&mut model.rng, 1., 25.));
    let mut collider = model.app.world_mut().get_mut::<Collider>(entity)?;
    collider.set_shape(SharedShape::ball(radius));
    Some(())
}
