//! Leaves each path that a change has cut `Pending`, with the part of it that is still clear.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::NonSendMarker;
use bevy::prelude::*;

use super::Asker;
use crate::planning::{Watchlist, find_cuts, shares};
use crate::plugin::grids::{NavGrid, NavPath, PathStatus, Token};
use crate::plugin::parallel::in_parallel;
use crate::plugin::triggers::OnDiscard;

/// Where the solved paths run, and the grid that they were solved on.
#[derive(Resource, Deref, DerefMut)]
pub struct Watched {
    #[deref]
    list: Watchlist<Entity>,
    grid: Option<Token>,
}

pub fn plugin(app: &mut App) {
    let list = Watchlist::new(IVec2::ONE);
    app.insert_resource(Watched { list, grid: None })
        .add_observer(stop_watching);
}

pub fn cut_paths(
    mut grid: ResMut<NavGrid>,
    mut watched: ResMut<Watched>,
    mut paths: Query<(&mut Asker, &mut NavPath), Allow<Disabled>>,
    _: NonSendMarker,
) {
    let changed = (grid.bypass_change_detection().atlas.map.changes).take_areas();
    if watched.grid != grid.binding.token {
        (watched.list, watched.grid) = (Watchlist::new(grid.layout().size), grid.binding.token);
        for (mut asker, mut path) in &mut paths {
            asker.forget();
            path.set_if_neq(default());
        }
    }
    let record_of = |entity: Entity| paths.get(entity).ok()?.0.record();
    let found = in_parallel(&shares(&changed), |areas| {
        find_cuts(areas, &watched, record_of, &grid.atlas)
    });
    let mut cuts: Vec<_> = found.into_iter().flatten().collect();
    cuts.sort_unstable_by_key(|&(entity, segment, _)| (entity, segment));
    cuts.dedup_by_key(|&mut (entity, ..)| entity);
    for (entity, _, remnant) in cuts {
        if let Ok((mut asker, mut path)) = paths.get_mut(entity)
            && asker.ticket.cut(&remnant)
        {
            *path = NavPath::solved(remnant);
            path.status = PathStatus::Pending;
        }
    }
}

fn stop_watching(
    removed: OnDiscard<Asker>,
    askers: Query<&Asker, Allow<Disabled>>,
    mut watched: ResMut<Watched>,
) {
    if let Ok(asker) = askers.get(removed.entity) {
        watched.remove(asker.ticket.watch);
    }
}
