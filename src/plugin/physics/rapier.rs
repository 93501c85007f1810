//! The backend for `bevy_rapier2d`.

#[path = "parry.rs"]
mod collider;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_rapier2d::geometry::get_snapped_scale as applied_scale;
use bevy_rapier2d::parry::{self, shape::Shape, shape::SharedShape};
use bevy_rapier2d::plugin::context::SimulationToRenderTime;
use bevy_rapier2d::plugin::systems::writeback_rigid_bodies;
use bevy_rapier2d::prelude::{
    Collider, ColliderDisabled, ColliderScale, DefaultRapierContext, KinematicCharacterController,
    PhysicsSet, RapierConfiguration, RigidBody, RigidBodyDisabled, Sensor, TimestepMode,
    TransformInterpolation, Velocity,
};

use super::colliders::Backend;
use super::{Body, Engine, Rates, StepSets, Timing};
use crate::error::ObstacleError;
use crate::geometry::Parts;
use crate::plugin::hierarchy::Lineage;

pub type RapierStructure = (
    Collider,
    ColliderDisabled,
    ColliderScale,
    Sensor,
    RigidBody,
    RigidBodyDisabled,
);

pub(super) fn step_sets() -> StepSets {
    StepSets {
        first: PhysicsSet::SyncBackend.intern(),
        last: PhysicsSet::Writeback.intern(),
        proof: writeback_rigid_bodies.into_system_set().intern(),
    }
}

fn scaled_shape(collider: &Collider) -> &SharedShape {
    &collider.raw
}

fn angle_of(rotation: Quat) -> f32 {
    rotation.to_scaled_axis().z
}

fn trace_custom(_: &dyn Shape, _: &mut Parts) -> Result<(), ObstacleError> {
    Err(ObstacleError::UnsupportedShape)
}

pub struct Rapier;

impl Backend for Rapier {
    type Collider = Collider;
    type Sensor = Sensor;
    type ColliderDisabled = ColliderDisabled;
    type RigidBody = RigidBody;
    type RigidBodyDisabled = RigidBodyDisabled;
    type Scales = Query<'static, 'static, &'static ColliderScale>;
    type Rescaled = Changed<ColliderScale>;

    fn scale(
        scales: &Query<&ColliderScale>,
        collider: &Collider,
        lineage: &Lineage,
        global: Vec2,
    ) -> Vec2 {
        match scales.get(lineage.entity()) {
            _ if lineage[0].propagated.is_none() => collider.scale(),
            Ok(ColliderScale::Absolute(scale)) => *scale,
            Ok(ColliderScale::Relative(scale)) => *scale * global,
            Err(_) => global,
        }
    }

    /// Rapier goes by local transforms, and leaves out the scale of the body's parents.
    fn offset(lineage: &Lineage, depth: usize) -> (Vec2, f32) {
        let below = (0..depth).fold(Transform::IDENTITY, |offset, i| lineage.local(i) * offset);
        let offset = Transform::from_scale(lineage.local(depth).scale) * below;
        (offset.translation.xy(), angle_of(offset.rotation))
    }
}

#[derive(SystemParam)]
pub struct RapierBodies<'w, 's> {
    mode: Option<Res<'w, TimestepMode>>,
    context: Query<
        'w,
        's,
        (
            &'static RapierConfiguration,
            &'static SimulationToRenderTime,
        ),
        With<DefaultRapierContext>,
    >,
    bodies: Query<
        'w,
        's,
        (
            Option<&'static RigidBody>,
            Option<&'static TransformInterpolation>,
            Has<KinematicCharacterController>,
        ),
    >,
    velocities: Query<'w, 's, &'static mut Velocity>,
    controllers: Query<'w, 's, &'static mut KinematicCharacterController>,
}

impl Engine for RapierBodies<'_, '_> {
    fn timing(&self, frame: f32) -> Option<Timing> {
        let (mode, context) = (**self.mode.as_ref()?, self.context.single().ok());
        let is_active = context.is_none_or(|(config, _)| config.physics_pipeline_active);
        let simulated = match mode {
            _ if !is_active => 0.,
            TimestepMode::Fixed { dt, .. } => dt,
            TimestepMode::Variable {
                max_dt, time_scale, ..
            } => (frame * time_scale).min(max_dt),
            TimestepMode::Interpolated { dt, time_scale, .. } => {
                let owed = frame + context.map_or(0., |(_, lag)| lag.diff);
                // Rapier counts its steps by subtraction, and a division would round differently.
                let steps = std::iter::successors(Some(owed), |owed| Some(owed - dt));
                let steps = steps.take(u16::MAX.into()).take_while(|&owed| owed > 0.);
                steps.count() as f32 * dt * time_scale
            }
        };
        // In a frame with no step, Rapier puts a body back where it was.
        let skips_frames = !is_active || matches!(mode, TimestepMode::Interpolated { .. });
        let placed = if skips_frames { simulated } else { frame };
        Some(Timing { simulated, placed })
    }

    fn body(&self, entity: Entity) -> Body {
        let (body, interpolation, has_controller) = self.bodies.get(entity).unwrap_or_default();
        Body {
            is_rigid: body.is_some(),
            has_velocity: matches!(
                body,
                Some(RigidBody::Dynamic | RigidBody::KinematicVelocityBased)
            ),
            is_dynamic: body == Some(&RigidBody::Dynamic),
            has_controller,
            position: interpolation.and_then(|poses| Some(poses.end?.translation)),
        }
    }

    fn rates(&self, entity: Entity) -> Option<Rates> {
        let &Velocity { linear, angular } = self.velocities.get(entity).ok()?;
        Some(Rates { linear, angular })
    }

    fn set_rates(
        &mut self,
        entity: Entity,
        Rates { linear, angular }: Rates,
        commands: &mut Commands,
    ) {
        match self.velocities.get_mut(entity) {
            Ok(mut velocity) => *velocity = Velocity { linear, angular },
            Err(_) => _ = (commands.entity(entity)).try_insert(Velocity { linear, angular }),
        }
    }

    fn control(&mut self, entity: Entity, step: Vec2) {
        if let Ok(mut controller) = self.controllers.get_mut(entity) {
            controller.translation = Some(step);
        }
    }
}
