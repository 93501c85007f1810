//! Tells the queue what has happened to each request, and has as many solved as the budget allows.

use std::cell::RefCell;
use std::collections::VecDeque;

use bevy::ecs::system::{NonSendMarker, SystemParam};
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
use crate::route::{Effort, Searches};

type Askers<'w, 's> = Query<'w, 's, (Orders, &'static mut Asker, &'static mut NavPath)>;

/// A search goes on if its goal has moved by less than this share of the distance, and its path serves meanwhile.
const NUDGE: f32 = 0.25;

#[derive(Resource, Default)]
pub struct Solver {
    /// Those that joined in one round go by their entities' indices.
    queue: Queue<(u32, Entity)>,
    budget: Budget,
    unfinished: Option<Unfinished>,
}

/// The request whose searches ran out of steps. It goes on if it comes first in the next frame, as it does
/// unless an older one has been waiting for its cells.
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
    let mut last_end = None::<(Entity, Option<PathError>)>;
    for (entity, orders, mut asker, path, is_child) in &mut askers {
        let (asker, Some(order)) = (asker.bypass_change_detection(), orders.order()) else {
            continue;
        };
        let mut is_lost = |end: Entity| {
            // A horde has one target, which need not be looked up for each of them.
            let known = last_end.filter(|it| it.0 == end);
            let (_, error) = *last_end
                .insert(known.unwrap_or_else(|| (end, agents.hierarchy.position(end).err())));
            error.is_some_and(|error| path.status != PathStatus::Failed(error))
        };
        let report = Report {
            period: (order.request.repath_interval).unwrap_or(settings.repath_interval),
            is_chase: order.is_chase,
            is_watching: asker.ticket.may_have_opened(grid.map()),
            has_path: !matches!(path.status, PathStatus::Pending),
            has_changed: orders.is_changed() && !asker.has_answered(&order)
                || order.request.radius.is_none() && agents.is_resized(entity)
                || matches!(order.request.target, PathTarget::Entity(target) if is_lost(target))
                || is_child && is_lost(entity),
        };
        queue.offer((entity.index_u32(), entity), &mut asker.ticket, report);
    }
}

/// A request that is to be solved, with the key that its new path will be watched by.
struct Job {
    entity: Entity,
    question: Question,
    key: WatchKey,
    /// The order that it was begun for, if that was before this attempt.
    order: Option<Order<'static>>,
}

/// An answer, or the searches that have yet to give one.
type Attempt = (Result<(NavPath, Box<Record>), Searches>, Effort);

#[derive(SystemParam)]
pub struct Desk<'w, 's> {
    grid: Res<'w, NavGrid>,
    agents: Agents<'w, 's>,
    askers: Askers<'w, 's>,
    watched: ResMut<'w, Watched>,
}

pub fn solve_requests(
    solver: ResMut<Solver>,
    host: Res<Host>,
    settings: Res<PathfindingSettings>,
    mut desk: Desk,
    mut stats: ResMut<PathfindingStats>,
    _: NonSendMarker,
) {
    let began = Instant::now();
    let Solver {
        queue,
        budget,
        unfinished,
    } = solver.into_inner();
    let mut waiting: VecDeque<Entity> = queue.in_order().map(|(_, entity)| entity).collect();
    unfinished.take_if(|it| it.grid != desk.grid.binding.token);
    // Those that wait for their cells.
    let mut passed_over = Vec::new();
    budget.begin_frame(settings.steps_per_frame, desk.grid.atlas.busy_steps);
    while host.holds(&desk.grid) && budget.has_room(0) && !waiting.is_empty() {
        let (batch, searches) =
            desk.gather(&mut waiting, unfinished.take(), budget, &mut passed_over);
        let mut attempts = desk.attempt_all(&batch, searches, budget).into_iter();
        let mut put_off = Vec::new();
        for job in batch {
            let outcome = attempts.next().map(|(outcome, effort)| {
                let (grid, Question { profile, goal, .. }) = (&desk.grid, &job.question);
                budget.charge(effort, outcome.is_ok());
                grid.atlas
                    .note_effort(profile, grid.layout().cell_at(goal.at), effort.searched);
                outcome
            });
            let entity = job.entity;
            put_off.extend((!desk.take_in(job, outcome, unfinished)).then_some(entity));
        }
        put_off
            .into_iter()
            .rev()
            .for_each(|entity| waiting.push_front(entity));
    }
    // One that has left the queue meanwhile must not be taken up later.
    unfinished.take_if(|it| waiting.front() != Some(&it.entity));

    desk.grid.atlas.note_steps(budget.spent.steps);
    (stats.searches, stats.steps) = (budget.spent.searches, budget.spent.steps);
    let left = passed_over.into_iter().chain(waiting);
    (stats.solves, stats.queued) = (
        budget.solves,
        left.map(|entity| u32::from(desk.keep_waiting(entity)))
            .sum(),
    );
    stats.solve_time = if stats.steps > 0 {
        began.elapsed()
    } else {
        default()
    };
}

impl Desk<'_, '_> {
    /// The next batch. A request that goes on from before is one by itself, and comes with its searches.
    fn gather(
        &mut self,
        waiting: &mut VecDeque<Entity>,
        mut resumed: Option<Unfinished>,
        budget: &mut Budget,
        passed_over: &mut Vec<Entity>,
    ) -> (Vec<Job>, Option<Searches>) {
        let (mut batch, mut searches) = (Vec::new(), None);
        while budget.has_room(batch.len())
            && searches.is_none()
            && let Some(entity) = waiting.pop_front()
        {
            let old = resumed.take_if(|it| it.entity == entity && batch.is_empty());
            let old = old.filter(|old| self.may_go_on(old));
            let (old, earlier) = old.map(|it| (it.question, (it.searches, it.order))).unzip();
            let (old_searches, order) = earlier.unzip();
            let Some(question) =
                old.or_else(|| take_turn(entity, &mut self.askers, &self.agents, &self.grid))
            else {
                continue;
            };
            if [&question.profile]
                .into_iter()
                .chain(&question.detours)
                .all(|it| budget.admit(&self.grid.atlas, it))
            {
                let key = self.watched.add(entity);
                batch.push(Job {
                    entity,
                    question,
                    key,
                    order,
                });
                searches = old_searches;
            } else {
                passed_over.push(entity);
            }
        }
        (batch, searches)
    }

    /// Whether a request is as it was, or has had its goal nudged. One that has changed more loses its place, or
    /// changing it in every frame would hold up all the others.
    fn may_go_on(&mut self, old: &Unfinished) -> bool {
        let Ok((orders, mut asker, _)) = self.askers.get_mut(old.entity) else {
            return false;
        };
        let (start, goal) = (old.question.start.exact, old.question.goal.exact);
        let is_alike = orders.order().is_some_and(|mut now| {
            if let (PathTarget::Point(point), PathTarget::Point(_)) =
                (now.request.target, old.order.request.target)
                && point.distance(goal) < NUDGE * start.distance(goal)
            {
                now.request.to_mut().target = old.order.request.target;
            }
            now == old.order
        });
        if !is_alike {
            asker.ticket.lose_place();
        }
        is_alike
    }

    /// Attempts the first of a batch, as far as the budget goes.
    fn attempt_all(
        &self,
        batch: &[Job],
        searches: Option<Searches>,
        budget: &Budget,
    ) -> Vec<Attempt> {
        let Self {
            grid,
            askers,
            watched,
            ..
        } = self;
        let attempt = |job: &Job, searches: Option<Searches>| {
            let allowance = budget.allowance(searches.is_none());
            let mut searches = searches.unwrap_or(Searches::new(grid.map().changes.revision));
            searches.allow(allowance);
            let searches = RefCell::new(searches);
            let earlier = askers.get(job.entity).ok().and_then(|it| it.1.record());
            let (record, effort) =
                Record::solve(job.question.clone(), earlier, &grid.atlas, &searches);
            let answer = record.map(|record| {
                record.watch(watched, job.key, grid.layout());
                let answer = record.answer.clone().map_err(PathError::of_no_way);
                (
                    answer.map_or_else(NavPath::failed, NavPath::solved),
                    Box::new(record),
                )
            });
            // Only one can go on in the next frame, so one that has to ends the batch.
            let share = if answer.is_some() {
                effort.steps
            } else {
                budget.share()
            };
            ((answer.ok_or_else(|| searches.into_inner()), effort), share)
        };
        match searches {
            Some(searches) => vec![attempt(&batch[0], Some(searches)).0],
            None => first_in_parallel(batch, budget.share(), |job| attempt(job, None)),
        }
    }

    /// Returns whether the request has its answer.
    fn take_in(
        &mut self,
        Job {
            entity,
            question,
            key,
            order: begun_for,
        }: Job,
        outcome: Option<Result<(NavPath, Box<Record>), Searches>>,
        unfinished: &mut Option<Unfinished>,
    ) -> bool {
        if let Ok((orders, mut asker, mut old)) = self.askers.get_mut(entity)
            && let Some((outcome, order)) = outcome.zip(orders.order())
        {
            let is_outdated = begun_for.as_ref().is_some_and(|it| *it != order);
            let order = begun_for.unwrap_or(order);
            match outcome {
                Ok((mut path, record)) => {
                    if is_outdated {
                        path.status = PathStatus::Pending;
                    }
                    old.set_if_neq(path);
                    self.watched
                        .remove(std::mem::replace(&mut asker.ticket.watch, key));
                    asker.ticket.keep(Some(record));
                    asker.close(order);
                    return true;
                }
                Err(searches) => {
                    let (order, grid) = (order.into_owned(), self.grid.binding.token);
                    *unfinished = Some(Unfinished {
                        entity,
                        order,
                        question,
                        searches,
                        grid,
                    });
                }
            }
        }
        self.watched.remove(key);
        false
    }

    /// Marks a request as pending if its path is for another order. Returns whether it counts as queued.
    fn keep_waiting(&mut self, entity: Entity) -> bool {
        let Ok((orders, asker, mut path)) = self.askers.get_mut(entity) else {
            return false;
        };
        if !matches!(path.status, PathStatus::Pending)
            && orders
                .order()
                .is_some_and(|order| !asker.has_answered(&order))
        {
            path.status = PathStatus::Pending;
        }
        asker.ticket.is_waiting()
    }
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
