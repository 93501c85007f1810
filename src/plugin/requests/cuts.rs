//! Leaves each path that a change has cut `Pending`, with the part of it that is still clear.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::NonSendMarker;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::Asker;
use crate::geometry::Aabb;
use crate::planning::{Cause, Watchlist, find_cuts, shares};
use crate::plugin::grids::{GridId, GridSet, GridsMut, Host, NavGrids, NavPath, PathStatus};
use crate::plugin::links::Bridges;
use crate::plugin::parallel::in_parallel;
use crate::plugin::triggers::OnDiscard;
use crate::route::Path;

type Paths<'w, 's> =
    Query<'w, 's, (Entity, &'static mut Asker, &'static mut NavPath), Allow<Disabled>>;

/// Where the solved paths run.
#[derive(Resource, Default, Deref, DerefMut)]
pub struct Watched {
    #[deref]
    list: Watchlist<Entity>,
    /// The bounds that the grids with no edge had when the paths were last checked.
    windows: HashMap<GridId, Rect>,
    /// [`Bridges::changes`] as it was then.
    links: u64,
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Watched>().add_observer(stop_watching);
}

pub fn cut_paths(
    mut all: ParamSet<(GridsMut, NavGrids)>,
    (mut host, bridges): (ResMut<Host>, Res<Bridges>),
    mut watched: ResMut<Watched>,
    mut paths: Paths,
    _: NonSendMarker,
) {
    watched.forget(&std::mem::take(&mut host.renewed), &mut paths);
    let (mut changed, mut scrolled) = (Vec::<(GridId, Vec<Aabb>)>::new(), Vec::new());
    for (id, mut grid) in all.p0().iter_mut() {
        let (bounds, map) = (grid.bounds(), &mut grid.bypass_change_detection().atlas.map);
        changed.extend(
            map.changes
                .has_areas()
                .then(|| (id, map.changes.take_areas())),
        );
        if map.layout().is_endless {
            // The first anchor may have moved it from anywhere.
            let before = watched.windows.insert(id, bounds);
            scrolled.extend((before != Some(bounds)).then(|| {
                (
                    id,
                    before.map_or(Rect::default(), |it| it.intersect(bounds)),
                )
            }));
        }
    }
    let grids = all.p1();
    watched.follow(&scrolled, &grids, &mut paths);

    let mut cuts: Vec<(Entity, u32, Path)> = Vec::new();
    let record_of = |entity: Entity| paths.get(entity).ok()?.1.record();
    for (id, grid, areas) in changed
        .iter()
        .filter_map(|(id, areas)| Some((id, grids.get(*id)?, areas)))
    {
        let found = in_parallel(&shares(areas), |areas| {
            find_cuts(areas, &watched, record_of, (id.floor(), &grid.atlas))
        });
        cuts.extend(found.into_iter().flatten());
    }
    if std::mem::replace(&mut watched.links, bridges.changes) != bridges.changes {
        for (entity, mut asker, _) in &mut paths {
            if let Some(home) = asker
                .ticket
                .gist()
                .filter(|it| it.has_links)
                .map(|it| GridId::of(it.floors[0]))
                && let Some((record, grid)) = asker.record().zip(grids.get(home))
                && let network = grids.network(home)
                && record.has_changed_links(network)
            {
                cuts.extend(
                    record
                        .cut_by_links(network, grid.cell_size())
                        .map(|(segment, remnant)| (entity, segment, remnant)),
                );
                asker.ticket.raise(Cause::Strayed);
            }
        }
    }
    cuts.sort_unstable_by_key(|&(entity, segment, _)| (entity, segment));
    cuts.dedup_by_key(|&mut (entity, ..)| entity);
    for (entity, _, remnant) in cuts {
        if let Ok((_, mut asker, mut path)) = paths.get_mut(entity)
            && asker.ticket.cut(&remnant)
        {
            *path = NavPath::solved(remnant);
            path.status = PathStatus::Pending;
        }
    }
}

impl Watched {
    /// Drops the paths on grids that are gone or have been replaced, and the failures that those may have caused.
    fn forget(&mut self, renewed: &[GridId], paths: &mut Paths) {
        if renewed.is_empty() {
            return;
        }
        for id in renewed {
            self.list.close(id.floor());
            self.windows.remove(id);
        }
        for (_, mut asker, mut path) in paths {
            if asker
                .record()
                .is_none_or(|record| renewed.iter().any(|id| record.touches(id.floor())))
            {
                self.list.remove(asker.ticket.watch);
                asker.forget();
                path.set_if_neq(default());
            }
        }
    }

    /// Watches anew the paths that leave what some grids have kept of their bounds.
    fn follow(&mut self, scrolled: &[(GridId, Rect)], grids: &NavGrids, paths: &mut Paths) {
        if scrolled.is_empty() {
            return;
        }
        for (entity, mut asker, _) in paths {
            if let Some(record) = asker.record()
                && scrolled
                    .iter()
                    .any(|&(id, kept)| record.leaves(id.floor(), kept))
                && let Ok(realm) = grids.realm(GridId::of(record.question.floors[0]))
            {
                let key = self.list.add(entity);
                record.watch(&self.list, key, &realm);
                self.list
                    .remove(std::mem::replace(&mut asker.ticket.watch, key));
            }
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
