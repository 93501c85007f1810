//! Finds the paths that new or moved obstacles have cut.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use super::request::Ticket;
use crate::grid::{NavGrid, Watchlist};
use crate::path::NavPath;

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
) {
    let changed = grid.bypass_change_detection().take_changed_areas();
    for (entity, leg) in watched.near(&changed) {
        if let Ok((mut ticket, mut path)) = paths.get_mut(entity)
            && let Some(record) = &mut ticket.bypass_change_detection().record
            && let Some(rest) = grid.cut(record, &path, leg as usize)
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
