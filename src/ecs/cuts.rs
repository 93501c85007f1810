//! Finds the paths that new or moved obstacles have cut.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use super::request::Ticket;
use crate::grid::NavGrid;
use crate::path::NavPath;

/// Leaves each cut path `Pending`, with the part of it that is still clear.
pub fn cut_paths(
    mut grid: ResMut<NavGrid>,
    mut paths: Query<(&mut Ticket, &mut NavPath), Allow<Disabled>>,
) {
    let Some(intrusions) = grid.bypass_change_detection().take_intrusions() else {
        return;
    };
    paths.par_iter_mut().for_each(|(mut ticket, mut path)| {
        if let Some(record) = &mut ticket.bypass_change_detection().record
            && let Some(rest) = grid.cut(&intrusions, record, &path)
        {
            record.mark_cut();
            *path = rest;
        }
    });
}
