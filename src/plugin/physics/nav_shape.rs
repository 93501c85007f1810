//! Shapes that need no physics crate.

use std::any::Any;
use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::prelude::*;

use super::shapes::{Listing, ShapeReader};
use crate::error::ObstacleError;
use crate::geometry::{Footprint, Parts, Placed, Pose, rectangle};
use crate::plugin::hierarchy::Lineage;

/// The sides that a whole circle would have, in the polygon round an arc. It is 0.12% too wide.
const ARC_SIDES: f32 = 64.;

/// A shape for an [`Obstacle`](crate::Obstacle), a [`CostArea`](crate::CostArea), an agent or a
/// target, in place of a collider. It is moved, turned, stretched and mirrored as a sprite is.
///
/// Make one from any of Bevy's bounded 2D primitives, from a `Plane2d`, which blocks all behind it,
/// or from points. On an entity that also has a collider, this is the shape that paths go by.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn spawn_level(mut commands: Commands) {
///     commands.spawn((Obstacle, NavShape::from(Rectangle::new(20., 240.))));
///     commands.spawn((Obstacle, NavShape::polyline([vec2(50., 0.), vec2(90., 40.), vec2(90., 99.)])));
/// }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_navgrid"]
#[reflect(Component, PartialEq)]
#[require(Transform)]
pub struct NavShape(Form);

#[derive(Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_navgrid"]
enum Form {
    Capsule { half_length: f32, radius: f32 },
    Ellipse { half_size: Vec2 },
    Rectangle { half_size: Vec2 },
    Polygon(Vec<Vec2>),
    Polyline(Vec<Vec2>),
    HalfPlane { normal: Vec2 },
}

impl NavShape {
    /// The whole area within some corners, in either order. It may be concave, but must not cross itself.
    pub fn polygon(corners: impl IntoIterator<Item = Vec2>) -> Self {
        Self(Form::Polygon(corners.into_iter().collect()))
    }

    /// A line of no thickness through some points. Repeat the first at the end to close it.
    pub fn polyline(points: impl IntoIterator<Item = Vec2>) -> Self {
        Self(Form::Polyline(points.into_iter().collect()))
    }

    /// All that is between an arc and an inner radius. With no radius, the arc is closed by its chord.
    fn band(arc: Arc2d, inner: Option<f32>) -> Self {
        let half_angle = arc.half_angle.abs().clamp(0., PI);
        let sides = (ARC_SIDES * 2. * half_angle / TAU).ceil().max(1.) as u8;
        let step = 2. * half_angle / f32::from(sides);
        let at =
            |sides: f32, radius: f32| Vec2::from_angle(sides * step - half_angle).perp() * radius;
        let outside =
            (0..sides).map(|side| at(f32::from(side) + 0.5, arc.radius / (step / 2.).cos()));
        // The ends of a whole ring must meet exactly.
        let end = |radius: f32| at(if half_angle < PI { sides.into() } else { 0. }, radius);
        let outside = [at(0., arc.radius)]
            .into_iter()
            .chain(outside)
            .chain([end(arc.radius)]);
        let inside = inner.into_iter().flat_map(|radius| {
            // If the two edges touched, rounding could make them cross.
            let radius = radius.min(0.999 * arc.radius);
            let back = (0..sides).rev().map(move |side| at(side.into(), radius));
            [end(radius)].into_iter().chain(back)
        });
        let mut corners: Vec<Vec2> = outside.chain(inside).collect();
        corners.dedup();
        Self::polygon(corners)
    }
}

macro_rules! from_primitives {
    ($($type:ty: |$it:ident| $shape:expr,)*) => {$(
        impl From<$type> for NavShape {
            fn from($it: $type) -> Self {
                $shape
            }
        }
    )*};
}

from_primitives! {
    Annulus: |it| {
        let mut radii = [it.inner_circle.radius.abs(), it.outer_circle.radius.abs()];
        radii.sort_by(f32::total_cmp);
        Self::band(Arc2d::new(radii[1], PI), Some(radii[0]))
    },
    Arc2d: |it| Self::band(it, Some(it.radius)),
    Capsule2d: |it| Self(Form::Capsule { half_length: it.half_length, radius: it.radius }),
    Circle: |it| Self(Form::Capsule { half_length: 0., radius: it.radius }),
    CircularSector: |it| Self::band(it.arc, Some(0.)),
    CircularSegment: |it| Self::band(it.arc, None),
    ConvexPolygon: |it| Self::polygon(it.vertices().iter().copied()),
    Ellipse: |it| Self(Form::Ellipse { half_size: it.half_size }),
    Plane2d: |it| Self(Form::HalfPlane { normal: *it.normal }),
    Polygon: |it| Self::polygon(it.vertices),
    Polyline2d: |it| Self::polyline(it.vertices),
    Rectangle: |it| Self(Form::Rectangle { half_size: it.half_size }),
    RegularPolygon: |it| Self::polygon(it.vertices(0.)),
    Rhombus: |it| Self::polygon([Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y].map(|axis| axis * it.half_diagonals)),
    Segment2d: |it| Self::polyline(it.vertices),
    Triangle2d: |it| Self::polygon(it.vertices),
}

impl Footprint for NavShape {
    fn pose(&self, transform: &Affine3A) -> Result<Pose, ObstacleError> {
        let (x, y) = (transform.x_axis.xy(), transform.y_axis.xy());
        let along = x.try_normalize().ok_or(ObstacleError::ZeroScale)?;
        Ok(Pose {
            translation: transform.translation.xy(),
            angle: along.to_angle(),
            scale: vec2(along.dot(x), along.perp_dot(y)),
            shear: along.dot(y),
        })
    }

    fn trace(&self, pose: &Pose, parts: &mut Parts) -> Result<(), ObstacleError> {
        parts.within(pose.stretch(), |parts| match &self.0 {
            &Form::Capsule {
                half_length,
                radius,
            } => parts.capsule(half_length, radius),
            &Form::Ellipse { half_size } => parts.ellipse(half_size),
            &Form::Rectangle { half_size } => parts.rounded(&rectangle(half_size), 0.),
            Form::Polygon(corners) => parts.polygon(corners),
            Form::Polyline(points) => parts.polyline(points),
            &Form::HalfPlane { normal } => parts.half_plane(normal),
        })
    }

    fn is_same(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

pub type NavShapes<'w, 's> = Listing<'w, 's, NavShape>;

impl ShapeReader for NavShapes<'_, '_> {
    fn list(&self, only_changed: bool, entities: &mut Vec<Entity>) {
        Listing::list(self, only_changed, entities);
    }

    fn is_changed(&self, entity: Entity) -> Option<bool> {
        Some(self.get(entity)?.is_changed())
    }

    fn place(&self, lineage: &Lineage) -> Option<Result<Placed, ObstacleError>> {
        let shape = Arc::new(NavShape::clone(&*self.get(lineage.entity())?));
        Some(Placed::new(
            shape,
            lineage.global(0).unwrap_or_default().affine(),
        ))
    }
}
