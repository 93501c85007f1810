//! The backend for `avian2d`.

#[path = "parry.rs"]
#[allow(
    clippy::duplicate_mod,
    reason = "it is compiled once for each version of parry"
)]
mod collider;

use avian2d::collision::collider::{EllipseColliderShape, RegularPolygonColliderShape};
use avian2d::parry::{self, shape::Shape, shape::SharedShape};
use avian2d::physics_transform::PhysicsTransformConfig;
use avian2d::prelude::{
    AngularVelocity, Collider, ColliderDisabled, LinearVelocity, MaxLinearSpeed, Physics,
    PhysicsSchedule, PhysicsStepSystems, PhysicsSystems, PhysicsTime, RigidBody, RigidBodyDisabled,
    Sensor,
};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::colliders::Backend;
use super::{Body, Engine, Rates, StepSets};
use crate::error::ObstacleError;
use crate::geometry::Parts;
use crate::plugin::hierarchy::Lineage;

pub type AvianStructure = (
    Collider,
    ColliderDisabled,
    Sensor,
    RigidBody,
    RigidBodyDisabled,
);

pub(super) fn step_sets() -> StepSets {
    StepSets {
        first: PhysicsSystems::First.intern(),
        last: PhysicsSystems::Last.intern(),
        stepping: PhysicsSystems::StepSimulation.intern(),
        add_after_solver: |schedules, _, system| {
            let system = system
                .after(PhysicsStepSystems::Solver)
                .before(PhysicsStepSystems::Sleeping);
            schedules.add_systems(PhysicsSchedule, system);
        },
        proof: avian2d::physics_transform::position_to_transform
            .into_system_set()
            .intern(),
    }
}

fn scaled_shape(collider: &Collider) -> &SharedShape {
    collider.shape_scaled()
}

/// Avian never mirrors a shape.
fn applied_scale(scale: Vec2) -> Vec2 {
    scale.abs()
}

fn angle_of(rotation: Quat) -> f32 {
    rotation.to_euler(EulerRot::XYZ).2
}

fn trace_custom(shape: &dyn Shape, parts: &mut Parts) -> Result<(), ObstacleError> {
    if let Some(ellipse) = shape.as_shape::<EllipseColliderShape>() {
        return parts.ellipse(ellipse.half_size);
    }
    let polygon = shape.as_shape::<RegularPolygonColliderShape>();
    let corners = polygon.ok_or(ObstacleError::UnsupportedShape)?.vertices(0.);
    parts.polygon(&Vec::from_iter(corners))
}

/// Avian multiplies scales axis by axis, however each ancestor is turned.
fn scale_at(lineage: &Lineage, depth: usize) -> Vec3 {
    (depth..lineage.len())
        .rev()
        .map(|i| lineage.local(i).scale)
        .product()
}

pub struct Avian;

impl Backend for Avian {
    type Collider = Collider;
    type Sensor = Sensor;
    type ColliderDisabled = ColliderDisabled;
    type RigidBody = RigidBody;
    type RigidBodyDisabled = RigidBodyDisabled;
    type Extras = Option<Res<'static, PhysicsTransformConfig>>;
    type Rescaled = Changed<Collider>;

    fn scale(
        config: &Option<Res<PhysicsTransformConfig>>,
        collider: &Collider,
        lineage: &Lineage,
        _: Vec2,
    ) -> Vec2 {
        let keeps_scale = (config.as_ref()).is_some_and(|it| !it.transform_to_collider_scale);
        match keeps_scale && lineage.len() == 1 {
            true => collider.scale(),
            false => scale_at(lineage, 0).xy(),
        }
    }

    fn offset(lineage: &Lineage, depth: usize) -> (Vec2, f32) {
        let body = Transform::from_scale(scale_at(lineage, depth));
        let offset = (0..depth).rfold(body, |parent, i| parent * lineage.local(i));
        (offset.translation.xy(), angle_of(offset.rotation))
    }
}

#[derive(SystemParam)]
pub struct AvianBodies<'w, 's> {
    time: Option<Res<'w, Time<Physics>>>,
    limits: Query<'w, 's, (Option<&'static MaxLinearSpeed>, Has<RigidBodyDisabled>)>,
    bodies: Query<
        'w,
        's,
        (
            &'static RigidBody,
            &'static mut LinearVelocity,
            &'static mut AngularVelocity,
        ),
        Allow<Disabled>,
    >,
}

impl Engine for AvianBodies<'_, '_> {
    fn is_running(&self) -> bool {
        self.time.is_some()
    }

    fn body(&self, entity: Entity, frame: f32, _: Vec2) -> Option<Body> {
        let ((body, ..), time) = (self.bodies.get(entity).ok()?, self.time.as_ref()?);
        let (limit, is_disabled) = self.limits.get(entity).ok()?;
        Some(Body {
            seconds: match time.is_paused() {
                _ if is_disabled => 0.,
                // The first step of a pause is as long as the one before it, and the rest take no time.
                true => time.delta_secs(),
                false => frame * time.relative_speed(),
            },
            has_velocity: !body.is_static(),
            is_dynamic: body.is_dynamic(),
            has_controller: false,
            position: None,
            top_speed: limit.map(|limit| (limit.0, "raise its `MaxLinearSpeed`")),
        })
    }

    fn rates(&self, entity: Entity) -> Option<Rates> {
        let (_, &LinearVelocity(linear), &AngularVelocity(angular)) =
            self.bodies.get(entity).ok()?;
        Some(Rates { linear, angular })
    }

    fn set_rates(&mut self, entity: Entity, rates: Rates, _: &mut Commands) {
        if let Ok((_, mut linear, mut angular)) = self.bodies.get_mut(entity) {
            (linear.0, angular.0) = (rates.linear, rates.angular);
        }
    }
}
