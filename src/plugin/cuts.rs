//! Finds the paths that new or moved obstacles have cut.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::NonSendMarker;
use bevy::prelude::*;

use super::parallel::in_parallel;
use super::request::Ticket;
use crate::geometry::Aabb;
use crate::path::NavPath;
use crate::plugin::grid::{NavGrid, Watchlist};

/// The most jobs that a frame's changes are split into.
const SHARES: usize = 16;

/// Where the solved paths run.
#[derive(Resource, Deref, DerefMut)]
pub struct Watched(Watchlist<Entity>);

impl Watched {
    pub fn new(grid: &NavGrid) -> Self {
        Self(Watchlist::new(grid.layout().size))
    }
}

/// Leaves each cut path `Pending`, with the part of it that is still clear.
pub fn cut_paths(
    mut grid: ResMut<NavGrid>,
    watched: Res<Watched>,
    mut paths: Query<(&mut Ticket, &mut NavPath), Allow<Disabled>>,
    _: NonSendMarker,
) {
    let changed = grid.bypass_change_detection().take_changed_areas();
    let shares: Vec<&[Aabb]> = changed
        .chunks(changed.len().div_ceil(SHARES).max(2))
        .collect();
    let found = in_parallel(&shares, |areas| {
        let cut = |(entity, segment): (Entity, u32)| {
            let (ticket, path) = paths.get(entity).ok()?;
            Some((
                entity,
                segment,
                grid.cut(ticket.record.as_ref()?, path, segment as usize)?,
            ))
        };
        watched
            .near(areas)
            .into_iter()
            .filter_map(cut)
            .collect::<Vec<_>>()
    });
    let mut cuts: Vec<(Entity, u32, NavPath)> = found.into_iter().flatten().collect();
    cuts.sort_unstable_by_key(|&(entity, segment, _)| (entity, segment));
    cuts.dedup_by_key(|&mut (entity, ..)| entity);
    for (entity, _, rest) in cuts {
        if let Ok((mut ticket, mut path)) = paths.get_mut(entity)
            && let Some(record) = &mut ticket.bypass_change_detection().record
        {
            record.mark_cut(std::mem::replace(&mut path, rest));
        }
    }
}

pub fn stop_watching(
    removed: On<Discard, Ticket>,
    tickets: Query<&Ticket, Allow<Disabled>>,
    mut watched: ResMut<Watched>,
) {
    if let Ok(ticket) = tickets.get(removed.entity) {
        watched.remove(ticket.watch);
    }
}
