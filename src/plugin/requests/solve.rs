//! Tells the queue what has happened to each request, and has as many solved as the budget allows.

use bevy::ecs::system::NonSendMarker;
use bevy::platform::time::Instant;
use bevy::prelude::*;

use super::cuts::Watched;
use super::{Agents, Asker, Chase, Orders, PathTarget, PathfindingSettings};
use crate::planning::{Budget, Question, Queue, Record, Report};
use crate::plugin::clock::Clock;
use crate::plugin::grids::{Host, NavGrid, NavPath, PathError, PathStatus, PathfindingStats};
use crate::plugin::parallel::in_parallel;

type Askers<'w, 's> = Query<'w, 's, (Orders, &'static mut Asker, &'static mut NavPath)>;

#[derive(Resource, Default)]
pub struct Solver {
    /// Those that joined in one round go by their entities' indices.
    queue: Queue<(u32, Entity)>,
    budget: Budget,
}

pub fn queue_requests(
    mut solver: ResMut<Solver>,
    settings: Res<PathfindingSettings>,
    clock: Clock,
    grid: Res<NavGrid>,
    agents: Agents,
    mut askers: Query<(Entity, Orders, &mut Asker, &NavPath, Has<ChildOf>)>,
) {
    let queue = &mut solver.queue;
    queue.begin_round(clock.delta());
    for (entity, orders, mut asker, path, is_child) in &mut askers {
        let (asker, Some(order)) = (asker.bypass_change_detection(), orders.order()) else {
            continue;
        };
        let is_lost = |end: Entity| {
            let error = agents.hierarchy.position(end).err();
            error.is_some_and(|error| path.status != PathStatus::Failed(error))
        };
        let report = Report {
            period: (order.request.repath_interval).unwrap_or(settings.repath_interval),
            is_watching: order.is_chase || asker.ticket.may_have_opened(grid.map()),
            has_path: !matches!(path.status, PathStatus::Pending),
            has_changed: orders.is_changed() && !asker.has_answered(&order)
                || order.request.radius.is_none() && agents.is_resized(entity)
                || matches!(order.request.target, PathTarget::Entity(target) if is_lost(target))
                || is_child && is_lost(entity),
        };
        queue.offer((entity.index_u32(), entity), &mut asker.ticket, report);
    }
}

pub fn solve_requests(
    solver: ResMut<Solver>,
    (grid, host): (Res<NavGrid>, Res<Host>),
    settings: Res<PathfindingSettings>,
    agents: Agents,
    mut askers: Askers,
    mut watched: ResMut<Watched>,
    mut stats: ResMut<PathfindingStats>,
    _: NonSendMarker,
) {
    let (began, Solver { queue, budget }) = (Instant::now(), solver.into_inner());
    let mut waiting = queue.in_order().map(|(_, entity)| entity);
    budget.begin_frame(settings.steps_per_frame);
    while host.holds(&grid) && budget.has_room(0) && waiting.len() > 0 {
        let mut batch = Vec::new();
        while budget.has_room(batch.len())
            && let Some(entity) = waiting.next()
        {
            if let Some(question) = take_turn(entity, &mut askers, &agents, &grid) {
                let earlier = askers.get(entity).ok().and_then(|it| it.1.record());
                let tried = 1 + usize::from(earlier.is_some_and(Record::is_shut_in));
                for profile in question
                    .detours
                    .iter()
                    .take(tried)
                    .chain([&question.profile])
                {
                    budget.admit(grid.map(), &profile.clearance);
                }
                batch.push((entity, question, watched.add(entity)));
            }
        }
        let answers = in_parallel(&batch, |(entity, question, key)| {
            let earlier = askers
                .get(*entity)
                .ok()
                .and_then(|(_, asker, _)| asker.record());
            let (record, effort) = Record::solve(question.clone(), earlier, &grid.atlas);
            record.watch(&watched, *key, grid.layout());
            let answer = record.answer.clone().map_err(PathError::of_no_way);
            let path = answer.map_or_else(NavPath::failed, NavPath::solved);
            (*entity, *key, path, Box::new(record), effort)
        });
        for (entity, key, path, record, effort) in answers {
            budget.charge(effort);
            if let Ok((_, mut asker, mut old)) = askers.get_mut(entity) {
                old.set_if_neq(path);
                watched.remove(std::mem::replace(&mut asker.ticket.watch, key));
                asker.ticket.keep(Some(record));
            }
        }
    }

    (stats.solves, stats.queued) = (budget.solves, 0);
    (stats.searches, stats.steps) = (budget.spent.searches, budget.spent.steps);
    for entity in waiting {
        let Ok((orders, asker, mut path)) = askers.get_mut(entity) else {
            continue;
        };
        stats.queued += u32::from(asker.ticket.is_waiting());
        if !matches!(path.status, PathStatus::Pending)
            && orders
                .order()
                .is_some_and(|order| !asker.has_answered(&order))
        {
            path.status = PathStatus::Pending;
        }
    }
    stats.solve_time = if stats.solves > 0 {
        began.elapsed()
    } else {
        default()
    };
}

/// Takes a request off the queue. Returns what to solve, unless the answer is known already.
fn take_turn(
    entity: Entity,
    askers: &mut Askers,
    agents: &Agents,
    grid: &NavGrid,
) -> Option<Question> {
    let (orders, mut asker, mut path) = askers.get_mut(entity).ok()?;
    let (cause, order) = (asker.ticket.take_turn(), orders.order()?);
    let question = agents.question(entity, &order, &asker, grid);
    if !asker.has_answered(&order) {
        asker.answered = Some(order.into_owned());
    }
    if let Err(error) = question {
        asker.ticket.keep(None);
        path.set_if_neq(NavPath::failed(error));
    }
    (question.ok()).filter(|question| asker.ticket.needs_solving(cause, question, &grid.atlas))
}

pub fn report_sight(mut chases: Query<(&mut Chase, &Asker)>) {
    for (mut chase, asker) in &mut chases {
        let is_in_sight = asker.record().is_some_and(|record| record.is_in_sight);
        if chase.is_in_sight != is_in_sight {
            chase.is_in_sight = is_in_sight;
        }
    }
}
