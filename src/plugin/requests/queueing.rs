//! Tells the queue what has happened to each request.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::solve::Solver;
use super::{Agents, Asker, Orders, PathTarget, PathfindingSettings};
use crate::planning::{Report, Stamp};
use crate::plugin::clock::Clock;
use crate::plugin::grids::{GridId, GridSet, NavGrids, NavPath, OnGrid, PathError, PathStatus};

pub fn queue_requests(
    mut solver: ResMut<Solver>,
    settings: Res<PathfindingSettings>,
    clock: Clock,
    grids: NavGrids,
    agents: Agents,
    mut askers: Query<(
        Entity,
        Orders,
        &mut Asker,
        &NavPath,
        Has<ChildOf>,
        Has<OnGrid>,
    )>,
) {
    let queue = &mut solver.queue;
    queue.begin_round(clock.delta());
    let grid_of = |end: Entity| agents.hierarchy.position(end).map(|it| it.grid);
    let mut stamps = HashMap::new();
    let mut last_target = None::<(Entity, Result<GridId, PathError>)>;
    for (entity, orders, mut asker, path, is_child, is_on_grid) in &mut askers {
        let (asker, Some(order)) = (asker.bypass_change_detection(), orders.order()) else {
            continue;
        };
        // Whether an end has vanished, or is on another grid.
        let has_left = |end: usize, grid: Result<GridId, PathError>| match grid {
            Ok(grid) => asker
                .ticket
                .gist()
                .is_some_and(|it| it.floors[end] != grid.floor()),
            Err(error) => path.status != PathStatus::Failed(error),
        };
        let mut target_grid = |target: Entity| {
            // A horde has one target, which need not be looked up for each of them.
            let known = last_target.filter(|it| it.0 == target);
            last_target
                .insert(known.unwrap_or_else(|| (target, grid_of(target))))
                .1
        };
        let own_grid = || match asker.crossing_to {
            Some(exit) => Ok(exit.grid),
            None if is_child || is_on_grid => grid_of(entity),
            None => Ok(GridId::Main),
        };
        let report = Report {
            period: (order.request.repath_interval).unwrap_or(settings.repath_interval),
            is_chase: order.is_chase,
            is_watching: asker.ticket.may_have_opened(|floor| {
                *stamps
                    .entry(floor)
                    .or_insert_with(|| grids.realm(GridId::of(floor)).ok().map(|it| Stamp::of(&it)))
            }),
            has_path: !matches!(path.status, PathStatus::Pending),
            has_changed: orders.is_changed() && !asker.has_answered(&order)
                || order.request.radius.is_none() && agents.is_resized(entity)
                || matches!(order.request.target, PathTarget::Entity(target) if has_left(1, target_grid(target)))
                || has_left(0, own_grid()),
        };
        queue.offer((entity.index_u32(), entity), &mut asker.ticket, report);
    }
}
