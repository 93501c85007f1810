//! Keeps the grids' links in step with the entities that have a [`NavLink`].

mod bridges;
mod link;

use bevy::platform::time::Instant;
use bevy::prelude::*;

pub use bridges::Bridges;
pub use link::{LinkEnd, LinkError, LinkId, NavLink};

use super::grids::{
    CatchUp, GridId, GridPoint, GridSet, GridStep, GridsMut, Host, LocalGrid, NavGrid, NavGrids,
    PathError, PathfindingStats, upkeep_schedules,
};
use super::group::PathfindingSystems::Obstacles;
use super::hierarchy::Hierarchy;
use super::reports::is_news;
use super::seldom::at_once;
use super::triggers::{OnInsert, OnRemove};
use crate::route::{Link, LinkKey};

/// The share by which two grids must have moved apart, or together, before the default cost of a link between them follows.
const SWAY: f32 = 0.1;

/// Triggered, and logged, once for a [`NavLink`] that is faulty. No path takes it until it is put right.
#[derive(EntityEvent, Clone, Copy, Debug, Reflect)]
#[type_path = "bevy_navgrid"]
pub struct LinkWarning {
    /// The entity that has the link.
    pub entity: Entity,
    /// What is wrong with it.
    pub error: LinkError,
}

/// What was last made of an entity's link.
#[derive(Component, Default)]
struct LastRead {
    link: Option<Link>,
    reported: Option<LinkError>,
}

pub fn plugin(app: &mut App) {
    app.register_type::<NavLink>()
        .init_resource::<Bridges>()
        .add_observer(|_: OnInsert<NavLink>, mut host: ResMut<Host>| host.is_behind = true)
        .add_observer(
            |_: OnRemove<(NavLink, LocalGrid)>, mut host: ResMut<Host>| host.is_behind = true,
        )
        .add_systems(
            CatchUp,
            at_once(read_links::<true>)
                .run_if(may_have_links)
                .in_set(GridStep::Link),
        );
    for schedule in upkeep_schedules() {
        app.add_systems(
            schedule,
            (
                at_once(read_links::<false>)
                    .run_if(may_have_links)
                    .in_set(GridStep::Link),
                build_closures
                    .run_if(|bridges: Res<Bridges>| bridges.has_links())
                    .after(GridStep::Commit)
                    .before(GridStep::Cut)
                    .run_if(resource_exists::<NavGrid>)
                    .in_set(Obstacles),
            ),
        );
    }
}

fn may_have_links(links: Query<(), With<NavLink>>, bridges: Res<Bridges>, grids: NavGrids) -> bool {
    !links.is_empty()
        || bridges.has_links()
        || grids.iter().any(|it| !it.1.links.links().is_empty())
}

/// Out of turn an entity may be only half built, so faults are left for the reading in turn.
fn read_links<const OUT_OF_TURN: bool>(
    mut links: Query<(Entity, &NavLink, &mut LastRead)>,
    mut grids: GridsMut,
    mut bridges: ResMut<Bridges>,
    hierarchy: Hierarchy,
    mut commands: Commands,
) {
    let mut sound = Vec::new();
    for (entity, link, mut last) in &mut links {
        let outcome = read(entity, link, last.link.as_ref(), &hierarchy, &grids);
        last.link = outcome.ok().flatten();
        sound.extend(last.link);
        if let Err(error) = outcome
            && !OUT_OF_TURN
            && is_news(&mut last.reported, error)
        {
            warn!("the link of {entity}: {error}");
            commands.trigger(LinkWarning { entity, error });
        }
    }
    bridges.share_out(sound, &mut grids);
}

/// `None` for a link that is turned off, or whose end or grid is.
fn read(
    entity: Entity,
    link: &NavLink,
    last: Option<&Link>,
    hierarchy: &Hierarchy,
    grids: &GridsMut,
) -> Result<Option<Link>, LinkError> {
    let is_off = |entity: Entity| hierarchy.is_disabled(entity);
    if is_off(entity) {
        return Ok(None);
    }
    let position = |entity: Entity| {
        hierarchy.position(entity).map_err(|error| match error {
            PathError::GridMissing(grid) => LinkError::GridMissing(grid),
            _ => LinkError::EndMissing(entity),
        })
    };
    let locate = |end: LinkEnd| {
        let at: GridPoint = match end {
            LinkEnd::Point(point) => (position(entity)?.grid, point).into(),
            LinkEnd::Entity(end) => position(end)?,
            LinkEnd::On(at) => at,
        };
        let missing = || LinkError::GridMissing(at.grid.entity().unwrap_or(entity));
        grids
            .get(at.grid)
            .ok_or_else(missing)?
            .check_end(at.point)?;
        Ok(at)
    };
    let ends = match (locate(link.from), locate(link.to)) {
        (Ok(from), Ok(to)) => [from, to],
        (Err(LinkError::EndMissing(it) | LinkError::GridMissing(it)), _)
        | (_, Err(LinkError::EndMissing(it) | LinkError::GridMissing(it)))
            if is_off(it) =>
        {
            return Ok(None);
        }
        (Err(error), _) | (_, Err(error)) => return Err(error),
    };
    let span = || {
        let [from, to] = ends;
        if from.grid == to.grid {
            return from.point.distance(to.point);
        }
        let seen = |own: GridPoint, other: GridPoint| {
            let (near, far) = (grids.frame(own.grid), grids.frame(other.grid));
            let offset = (near.inverse() * far).transform_point3(other.point.extend(0.))
                - own.point.extend(0.);
            // In a 2D game z only says what is drawn on top.
            if near.z_axis.xy() == Vec2::ZERO {
                offset.xy().length()
            } else {
                offset.length()
            }
        };
        let span = seen(from, to).min(seen(to, from));
        let known = last.filter(|it| {
            it.ends.map(GridPoint::of) == ends && (it.cost - span).abs() <= SWAY * span
        });
        known.map_or(span, |it| it.cost)
    };
    link.checked(LinkKey::Named(entity.to_bits()), ends, span)
        .map(Some)
}

/// Gives the closures what the tables have left of the frame's building.
fn build_closures(
    mut all: ParamSet<(NavGrids, (GridsMut, ResMut<Bridges>))>,
    mut host: ResMut<Host>,
    mut stats: ResMut<PathfindingStats>,
) {
    let (began, (mut grids, mut bridges)) = (Instant::now(), all.p1());
    let mut wanting: Vec<(GridId, bool)> = bridges.end_frame().map(|it| (it, true)).collect();
    for (id, mut grid) in grids.iter_mut().filter(|it| !it.1.links.links().is_empty()) {
        grid.bypass_change_detection().links.end_frame();
        wanting.extend(grid.links.has_work().then_some((id, false)));
    }
    let grids = all.p0();
    for (id, is_bridged) in wanting {
        let realm = if is_bridged {
            grids.realm(id).ok()
        } else {
            grids.get(id).map(|it| it.realm_as(id))
        };
        realm.inspect(|it| it.build_closures(&mut host.slices.left, false));
    }
    stats.repair_time += began.elapsed();
}
