//! Tells the game of those who enter and leave links, and puts each on the grid that it has come to.

use bevy::prelude::*;

use super::FollowerState;
use super::crossing::{Crossing, LinkEntered, LinkExited, Stage};
use crate::plugin::avoidance::Trail;
use crate::plugin::grids::{GridId, OnGrid};
use crate::plugin::hierarchy::{Hierarchy, Source};
use crate::plugin::requests::Asker;

pub fn report_crossings(
    mut followers: Query<(
        Entity,
        &mut FollowerState,
        Option<&mut Asker>,
        Option<&mut Trail>,
    )>,
    mut crossings: Query<&mut Crossing>,
    hierarchy: Hierarchy,
    mut commands: Commands,
) {
    for (entity, state, mut asker, trail) in &mut followers {
        if !state.memory.is_crossing() {
            continue;
        }
        let FollowerState { memory, step, .. } = state.into_inner();
        let Some(transit) = &mut memory.transit else {
            continue;
        };
        let (link, stage, progress) = (transit.link, transit.stage, transit.traverse.share);
        if !std::mem::replace(&mut transit.is_announced, true) {
            memory.leg.number += 1;
            asker.iter_mut().for_each(|it| it.cross_to(link.to));
            commands.entity(entity).try_insert(Crossing {
                link,
                stage,
                progress,
                elapsed: 0.,
            });
            commands.trigger(LinkEntered { entity, link });
        } else if let Ok(mut crossing) = crossings.get_mut(entity) {
            crossing.progress = progress;
            crossing.elapsed += step.seconds * f32::from(step.gait.can_move());
        }
        let has_crossed = stage == Stage::Landed;
        if !has_crossed && stage != Stage::Cancelled {
            continue;
        }
        memory.transit = None;
        memory.leg.number = memory.leg.number.saturating_sub((!has_crossed).into());
        asker
            .iter_mut()
            .for_each(|it| it.leave_link((!has_crossed).then_some(step.plane.grid)));
        trail.into_iter().for_each(|mut it| *it = default());
        if has_crossed && link.to.grid != link.from.grid {
            change_grid(entity, link.to.grid, &hierarchy, &mut commands);
        }
        commands.entity(entity).try_remove::<Crossing>();
        commands.trigger(LinkExited {
            entity,
            link,
            has_crossed,
        });
    }
}

/// An entity whose ancestors would move it with the old grid, or keep it on that, is taken from them and stays where it is.
fn change_grid(entity: Entity, grid: GridId, hierarchy: &Hierarchy, commands: &mut Commands) {
    let global = |entity: Entity| hierarchy.lineage(entity, Source::Computed)?.global(0);
    let mut entry = commands.entity(entity);
    if let Some(own) = global(entity).filter(|_| hierarchy.is_tied_to_other_than(entity, grid)) {
        match grid.entity().and_then(|it| Some((it, global(it)?))) {
            Some((grid, space)) => entry.try_insert((ChildOf(grid), own.reparented_to(&space))),
            None => entry
                .try_remove::<ChildOf>()
                .try_insert(own.compute_transform()),
        };
    }
    match grid {
        GridId::Main => entry.try_remove::<OnGrid>(),
        GridId::Local(grid) => entry.try_insert(OnGrid(grid)),
    };
}
