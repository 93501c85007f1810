//! Carries along the followers that are on a moving grid, and are not its descendants.

use bevy::math::Affine3A;
use bevy::prelude::*;

use super::PathFollower;
use crate::plugin::grids::{GridId, NavGrids, OnGrid};
use crate::plugin::hierarchy::{Hierarchy, Source};
use crate::plugin::triggers::{OnInsert, OnRemove};

/// How a follower stood with its grid when it was last looked at.
#[derive(Component, Default)]
pub struct Berth {
    /// The grid, and how that lay in the space of the follower's `Transform`.
    seen: Option<(GridId, Affine3A)>,
    /// Where it was last put, in that space and in the grid's. Going by this keeps rounding from adding up.
    put: Option<(Vec3, Vec3)>,
    /// Where the last fixed step of physics left it.
    stepped_to: Option<Vec3>,
}

pub fn receive(
    inserted: OnInsert<(OnGrid, PathFollower)>,
    riders: Query<(), (With<OnGrid>, With<PathFollower>)>,
    mut commands: Commands,
) {
    if riders.contains(inserted.entity) {
        commands
            .entity(inserted.entity)
            .try_insert_if_new(Berth::default());
    }
}

pub fn discharge(removed: OnRemove<(OnGrid, PathFollower)>, mut commands: Commands) {
    commands.entity(removed.entity).try_remove::<Berth>();
}

type Riders<'w, 's> = Query<
    'w,
    's,
    (
        Entity,
        &'static mut Berth,
        &'static PathFollower,
        &'static OnGrid,
        Has<ChildOf>,
    ),
>;

/// Between fixed steps it leaves alone those that are being eased from one to the next, which any write would stop.
pub fn carry_riders<const IN_STEP: bool>(
    mut riders: Riders,
    grids: NavGrids,
    mut places: ParamSet<(Hierarchy, Query<&mut Transform>)>,
) {
    let mut last = None::<(GridId, Option<Affine3A>)>;
    for (entity, mut berth, follower, &OnGrid(grid), is_child) in &mut riders {
        let known = last.filter(|it| it.0 == grid.into());
        let &mut (grid, frame) =
            last.insert(known.unwrap_or_else(|| (grid.into(), grids.frame(grid.into()))));
        let of_root = Some(grid).zip(frame);
        if !IN_STEP && !is_child && berth.seen == of_root {
            continue;
        }
        let at = places.p1().get(entity).ok().map(|it| it.translation);
        if IN_STEP {
            berth.stepped_to = at;
        } else if berth.stepped_to.is_some() && berth.stepped_to != at {
            continue;
        }
        let now = if is_child {
            lie_of_grid(entity, &places.p0(), &grids)
        } else {
            of_root
        };
        if let Some(((grid, new), (last, old))) = now.zip(std::mem::replace(&mut berth.seen, now))
            && grid == last
            && new != old
            && let Ok(mut transform) = places.p1().get_mut(entity)
        {
            let known = berth
                .put
                .filter(|it| it.0 == transform.translation)
                .map(|it| it.1);
            let local =
                known.unwrap_or_else(|| old.inverse().transform_point3(transform.translation));
            let (point, turn) = (
                new.transform_point3(local),
                (new * old.inverse()).to_scale_rotation_translation().1,
            );
            if point.is_finite() && turn.is_finite() {
                (transform.translation, berth.put) = (point, Some((point, local)));
                berth.stepped_to = berth.stepped_to.and(Some(point));
                if follower.facing.is_some() {
                    transform.rotation = (turn * transform.rotation).normalize();
                }
            }
        } else if now.is_none_or(|it| {
            berth
                .put
                .is_some_and(|(point, local)| it.1.transform_point3(local) != point)
        }) {
            berth.put = None;
        }
    }
}

/// `None` for an entity that moves with its grid as it is.
fn lie_of_grid(
    entity: Entity,
    hierarchy: &Hierarchy,
    grids: &NavGrids,
) -> Option<(GridId, Affine3A)> {
    let lineage = hierarchy
        .lineage(entity, Source::Computed)
        .filter(|it| !it.is_looped)?;
    let (parent, lineage) = (lineage.space(1)?, hierarchy.on_its_grid(lineage).ok()?);
    (!lineage.is_aboard()).then_some((lineage.grid, parent.inverse() * grids.frame(lineage.grid)?))
}
