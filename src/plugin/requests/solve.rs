//! Tells the queue what has happened to each request, and has as many solved as the budget allows.

use std::cell::RefCell;

use bevy::ecs::system::NonSendMarker;
use bevy::platform::time::Instant;
use bevy::prelude::*;

use super::agents::Order;
use super::cuts::Watched;
use super::{Agents, Asker, Chase, Orders, PathTarget, PathfindingSettings};
use crate::planning::{Budget, Question, Queue, Record, Report, WatchKey};
use crate::plugin::clock::Clock;
use crate::plugin::grids::{
    Host, NavGrid, NavPath, PathError, PathStatus, PathfindingStats, Token,
};
use crate::plugin::parallel::first_in_parallel;
use crate::route::Searches;

type Askers<'w, 's> = Query<'w, 's, (Orders, &'static mut Asker, &'static mut NavPath)>;

#[derive(Resource, Default)]
pub struct Solver {
    /// Those that joined in one round go by their entities' indices.
    queue: Queue<(u32, Entity)>,
    budget: Budget,
    unfinished: Option<Unfinished>,
}

/// The request whose searches ran out of steps. It is the oldest, and so comes first in the next frame.
struct Unfinished {
    entity: Entity,
    order: Order<'static>,
    question: Question,
    searches: Searches,
    grid: Option<Token>,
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
    let (
        began,
        Solver {
            queue,
            budget,
            unfinished,
        },
    ) = (Instant::now(), solver.into_inner());
    let mut waiting = queue.in_order().map(|(_, entity)| entity);
    let mut resumed = unfinished.take().filter(|it| it.grid == grid.binding.token);
    let mut put_off = Vec::new();
    budget.begin_frame(settings.steps_per_frame);
    while host.holds(&grid) && budget.has_room(0) && waiting.len() > 0 && put_off.is_empty() {
        let (mut batch, mut searches) = (Vec::new(), None);
        // One that goes on from the last frame is a batch by itself.
        while budget.has_room(batch.len())
            && searches.is_none()
            && let Some(entity) = waiting.next()
        {
            let is_as_before = |it: &mut Unfinished| {
                let order = askers.get(entity).ok();
                it.entity == entity
                    && batch.is_empty()
                    && order.is_some_and(|(orders, ..)| orders.order().as_ref() == Some(&it.order))
            };
            let question = match resumed.take_if(is_as_before) {
                Some(old) => {
                    searches = Some(old.searches);
                    Some(old.question)
                }
                None => take_turn(entity, &mut askers, &agents, &grid),
            };
            if let Some(question) = question {
                for profile in question.detours.iter().chain([&question.profile]) {
                    budget.admit(&grid.atlas, profile);
                }
                batch.push((entity, question, watched.add(entity)));
            }
        }
        let solve = |(entity, question, key): &(Entity, Question, WatchKey),
                     searches: Option<Searches>| {
            let earlier = askers.get(*entity).ok().and_then(|it| it.1.record());
            let mut searches = searches.unwrap_or(Searches::new(grid.map().changes.revision));
            searches.allow(budget.allowance());
            let searches = RefCell::new(searches);
            let (record, effort) = Record::solve(question.clone(), earlier, &grid.atlas, &searches);
            let answer = record.map(|record| {
                record.watch(&watched, *key, grid.layout());
                let answer = record.answer.clone().map_err(PathError::of_no_way);
                (
                    answer.map_or_else(NavPath::failed, NavPath::solved),
                    Box::new(record),
                )
            });
            (
                (answer.ok_or_else(|| searches.into_inner()), effort),
                effort.steps,
            )
        };
        let answers = match searches {
            Some(searches) => vec![solve(&batch[0], Some(searches)).0],
            None => first_in_parallel(&batch, budget.share(), |job| solve(job, None)),
        };
        let mut answers = answers.into_iter();
        for (entity, question, key) in batch {
            let Ok((orders, mut asker, mut old)) = askers.get_mut(entity) else {
                continue;
            };
            let answer = answers.next().map(|(answer, effort)| {
                budget.charge(effort, answer.is_ok());
                answer
            });
            match (answer, orders.order()) {
                (Some(Ok((path, record))), Some(order)) => {
                    old.set_if_neq(path);
                    watched.remove(std::mem::replace(&mut asker.ticket.watch, key));
                    asker.ticket.keep(Some(record));
                    asker.close(order);
                    continue;
                }
                (Some(Err(searches)), Some(order)) => {
                    let (order, grid) = (order.into_owned(), grid.binding.token);
                    *unfinished = Some(Unfinished {
                        entity,
                        order,
                        question,
                        searches,
                        grid,
                    });
                }
                _ => {}
            }
            watched.remove(key);
            put_off.push(entity);
        }
    }

    (stats.solves, stats.queued) = (budget.solves, 0);
    (stats.searches, stats.steps) = (budget.spent.searches, budget.spent.steps);
    for entity in put_off.into_iter().chain(waiting) {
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
    stats.solve_time = if stats.steps > 0 {
        began.elapsed()
    } else {
        default()
    };
}

/// Returns what to solve for a request, or takes it off the queue if the answer is known already.
fn take_turn(
    entity: Entity,
    askers: &mut Askers,
    agents: &Agents,
    grid: &NavGrid,
) -> Option<Question> {
    let (orders, mut asker, mut path) = askers.get_mut(entity).ok()?;
    let order = orders.order()?;
    match agents.question(entity, &order, &asker, grid) {
        Ok(question) if asker.ticket.needs_solving(&question, &grid.atlas) => {
            return Some(question);
        }
        Ok(_) => {}
        Err(error) => {
            asker.ticket.keep(None);
            path.set_if_neq(NavPath::failed(error));
        }
    }
    asker.close(order);
    None
}

pub fn report_sight(mut chases: Query<(&mut Chase, &Asker)>) {
    for (mut chase, asker) in &mut chases {
        let is_in_sight = asker.record().is_some_and(|record| record.is_in_sight);
        if chase.is_in_sight != is_in_sight {
            chase.is_in_sight = is_in_sight;
        }
    }
}
