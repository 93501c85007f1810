//! The backend for `bevy_rapier2d`.

#[path = "parry.rs"]
mod collider;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::{SystemParam, SystemParamItem};
use bevy::prelude::*;
use bevy_rapier2d::geometry::get_snapped_scale as applied_scale;
use bevy_rapier2d::parry::{self, shape::Shape, shape::SharedShape};
use bevy_rapier2d::plugin::context::SimulationToRenderTime;
use bevy_rapier2d::plugin::systems::writeback_rigid_bodies;
use bevy_rapier2d::prelude::{
    CharacterLength, Collider, ColliderDisabled, ColliderScale, DefaultRapierContext,
    KinematicCharacterController, PhysicsSet, RapierConfiguration, RapierContextEntityLink,
    RapierContextSimulation, RapierRigidBodyHandle, RapierRigidBodySet, RigidBody,
    RigidBodyDisabled, Sensor, TimestepMode, TransformInterpolation, Velocity,
};

use super::AsShape;
use super::colliders::Backend;
use super::shapes::Controller;
use super::{Body, Engine, Rates, StepSets};
use crate::error::ObstacleError;
use crate::geometry::{Layout, Parts};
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
        stepping: PhysicsSet::StepSimulation.intern(),
        add_after_solver: |schedules, label, system| {
            schedules.add_systems(
                label,
                system
                    .after(writeback_rigid_bodies)
                    .in_set(PhysicsSet::Writeback),
            );
        },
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
    type Extras = (
        Query<'static, 'static, &'static ColliderScale>,
        Query<'static, 'static, &'static KinematicCharacterController>,
    );
    type Rescaled = Changed<ColliderScale>;

    fn scale(
        (scales, _): &SystemParamItem<Self::Extras>,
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

    fn controller(
        (_, controllers): &SystemParamItem<Self::Extras>,
        entity: Entity,
        layout: &Layout,
    ) -> Option<Controller> {
        let controller = controllers.get(entity).ok()?;
        let radius = controller
            .custom_shape
            .as_ref()
            .and_then(|(shape, offset, _)| {
                let placed = shape
                    .place(Transform::from_scale(shape.scale().extend(1.)))
                    .ok()?;
                Some(placed.radius(layout)? + offset.length())
            });
        let (gap, relative_gap) = match controller.offset {
            CharacterLength::Absolute(gap) => (gap, 0.),
            CharacterLength::Relative(share_of_height) => (0., 2. * share_of_height),
        };
        Some(Controller {
            radius,
            gap,
            relative_gap,
        })
    }

    /// Rapier goes by local transforms, and leaves out the scale of the body's parents.
    fn offset(lineage: &Lineage, depth: usize) -> (Vec2, f32) {
        let below = (0..depth).fold(Transform::IDENTITY, |offset, i| lineage.local(i) * offset);
        let offset = Transform::from_scale(lineage.local(depth).scale) * below;
        (offset.translation.xy(), angle_of(offset.rotation))
    }
}

#[derive(QueryData)]
struct BodyData {
    body: Option<&'static RigidBody>,
    interpolation: Option<&'static TransformInterpolation>,
    context: Option<&'static RapierContextEntityLink>,
    has_controller: Has<KinematicCharacterController>,
    is_disabled: Has<RigidBodyDisabled>,
}

#[derive(SystemParam)]
pub struct RapierBodies<'w, 's> {
    mode: Option<Res<'w, TimestepMode>>,
    contexts: Query<
        'w,
        's,
        (
            &'static RapierConfiguration,
            &'static RapierContextSimulation,
            &'static SimulationToRenderTime,
        ),
    >,
    default_context: Query<'w, 's, Entity, With<DefaultRapierContext>>,
    bodies: Query<'w, 's, BodyData, Or<(With<RigidBody>, With<KinematicCharacterController>)>>,
    velocities: Query<'w, 's, (&'static mut Velocity, Has<Disabled>)>,
}

/// The seconds that a context will simulate, given those that it is behind by.
fn step_seconds(mode: TimestepMode, frame: f32, lag: f32) -> f32 {
    match mode {
        TimestepMode::Fixed { dt, .. } => dt,
        TimestepMode::Variable {
            max_dt, time_scale, ..
        } => (frame * time_scale).min(max_dt),
        TimestepMode::Interpolated { dt, time_scale, .. } => {
            // Rapier counts its steps by subtraction, and a division would round differently.
            let steps = std::iter::successors(Some(frame + lag), |owed| Some(owed - dt));
            let steps = steps.take(u16::MAX.into()).take_while(|&owed| owed > 0.);
            steps.count() as f32 * dt * time_scale
        }
    }
}

/// Where an interpolated body really is, unless the game has just put it somewhere else.
fn true_position(poses: &TransformInterpolation, shown: Vec2) -> Option<Vec2> {
    let (start, end) = (poses.start?.translation, poses.end?.translation);
    let way_round = start.distance(shown) + shown.distance(end) - start.distance(end);
    (way_round < 1e-3 + 1e-5 * shown.abs().max_element()).then_some(end)
}

/// Rapier goes on simulating an entity that is `Disabled`, and no longer reads its `Velocity`.
fn stop_hidden_body(entity: EntityWorldMut) {
    let body = entity.get::<RapierRigidBodyHandle>().map(|handle| handle.0);
    let context = entity.get::<RapierContextEntityLink>().map(|link| link.0);
    if let Some((body, context)) = body.zip(context)
        && let Some(mut set) = entity
            .into_world_mut()
            .get_mut::<RapierRigidBodySet>(context)
        && let Some(body) = set.bodies.get_mut(body)
    {
        body.set_linvel(Vec2::ZERO, false);
        body.set_angvel(0., false);
    }
}

impl Engine for RapierBodies<'_, '_> {
    fn is_running(&self) -> bool {
        self.mode.is_some()
    }

    fn body(&self, entity: Entity, frame: f32, shown: Vec2) -> Option<Body> {
        let it = self.bodies.get(entity).ok()?;
        let context = it
            .context
            .map(|link| link.0)
            .or_else(|| self.default_context.single().ok());
        let (config, simulation, lag) = self.contexts.get(context?).ok()?;
        let top_speed = simulation.integration_parameters.max_linear_velocity();
        let is_dynamic = it.body == Some(&RigidBody::Dynamic);
        Some(Body {
            seconds: match config.physics_pipeline_active && !it.is_disabled {
                true => step_seconds(**self.mode.as_ref()?, frame, lag.diff),
                false => 0.,
            },
            has_velocity: is_dynamic || it.body == Some(&RigidBody::KinematicVelocityBased),
            is_dynamic,
            has_controller: it.has_controller,
            position: it
                .interpolation
                .and_then(|poses| true_position(poses, shown)),
            top_speed: Some((
                top_speed,
                "give `RapierPhysicsPlugin` a larger `pixels_per_meter`",
            )),
        })
    }

    fn rates(&self, entity: Entity) -> Option<Rates> {
        let (&Velocity { linear, angular }, _) = self.velocities.get(entity).ok()?;
        Some(Rates { linear, angular })
    }

    fn set_rates(
        &mut self,
        entity: Entity,
        Rates { linear, angular }: Rates,
        commands: &mut Commands,
    ) {
        match self.velocities.get_mut(entity) {
            Ok((mut velocity, is_hidden)) => {
                *velocity = Velocity { linear, angular };
                if is_hidden {
                    commands.entity(entity).queue_silenced(stop_hidden_body);
                }
            }
            Err(_) => _ = (commands.entity(entity)).try_insert(Velocity { linear, angular }),
        }
    }

    fn control(&self, entity: Entity, step: Vec2, commands: &mut Commands) {
        let mut entity = commands.entity(entity);
        (entity.entry::<KinematicCharacterController>())
            .and_modify(move |mut it| it.translation = Some(step));
    }
}
