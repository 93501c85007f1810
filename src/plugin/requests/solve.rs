//! Has as many of the queued requests solved as the budget allows.

use std::collections::VecDeque;

use bevy::ecs::system::{NonSendMarker, SystemParam};
use bevy::platform::time::Instant;
use bevy::prelude::*;

use super::agents::Order;
use super::cuts::Watched;
use super::{Agents, Asker, Chase, Orders, PathTarget, PathfindingSettings};
use crate::map::Serial;
use crate::planning::{Budget, Labor, Question, Queue, Record, WatchKey};
use crate::plugin::grids::{
    GridId, GridSet, Host, NavGrids, NavPath, PathError, PathStatus, PathfindingStats,
};
use crate::plugin::parallel::first_in_parallel;
use crate::route::{Effort, Realm};

type Askers<'w, 's> = Query<'w, 's, (Orders, &'static mut Asker, &'static mut NavPath)>;

type Epoch = [Option<(Serial, IVec2)>; 2];

/// A search goes on if its goal has moved by less than this share of the distance, and its path serves meanwhile.
const NUDGE: f32 = 0.25;

#[derive(Resource, Default)]
pub struct Solver {
    /// Those that joined in one round go by their entities' indices.
    pub(super) queue: Queue<(u32, Entity)>,
    budget: Budget,
    unfinished: Option<Unfinished>,
}

/// The request whose searches ran out of steps. It goes on if it comes first in the next frame, as it does
/// unless an older one has been waiting for its cells.
struct Unfinished {
    entity: Entity,
    order: Order<'static>,
    question: Question,
    labor: Labor,
    /// See [`Desk::epoch`].
    epoch: Epoch,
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
type Attempt = (Result<(NavPath, Box<Record>), Box<Labor>>, Effort);

#[derive(SystemParam)]
pub struct Desk<'w, 's> {
    grids: NavGrids<'w, 's>,
    host: Res<'w, Host>,
    agents: Agents<'w, 's>,
    askers: Askers<'w, 's>,
    watched: ResMut<'w, Watched>,
}

pub fn solve_requests(
    solver: ResMut<Solver>,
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
    // Those that wait for their cells.
    let mut passed_over = Vec::new();
    budget.begin_frame(settings.steps_per_frame, desk.host.slices.steps_taken());
    while desk.holds(GridId::Main) && budget.has_room(0) && !waiting.is_empty() {
        let (batch, searches) =
            desk.gather(&mut waiting, unfinished.take(), budget, &mut passed_over);
        let mut attempts = desk.attempt_all(&batch, searches, budget).into_iter();
        let mut put_off = Vec::new();
        for job in batch {
            let outcome = attempts.next().map(|(outcome, effort)| {
                let Question {
                    profile,
                    goal,
                    floors,
                    ..
                } = &job.question;
                budget.charge(effort, outcome.is_ok());
                if let Some(grid) = desk
                    .grids
                    .get(GridId::of(floors[0]))
                    .filter(|_| floors[0] == floors[1])
                {
                    grid.atlas.note_effort(
                        profile,
                        grid.layout().cell_at(goal.at),
                        effort.searched,
                    );
                }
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
    /// Whether a grid has been taken up, and so has seen the obstacles.
    fn holds(&self, id: GridId) -> bool {
        self.grids
            .get(id)
            .is_some_and(|grid| self.host.holds(id, grid))
    }

    /// A question is of use for as long as this stays the same: its grids are neither replaced nor scrolled.
    fn epoch(&self, question: &Question) -> Epoch {
        question.floors.map(|it| {
            self.grids
                .get(GridId::of(it))
                .map(|grid| (grid.map().serial, grid.layout().scrolled))
        })
    }

    /// Gets all ready that solving a question takes, as far as the budget goes. Returns whether that is done.
    fn admit(&mut self, question: &Question, budget: &mut Budget) -> bool {
        let is_held = question
            .floors
            .iter()
            .all(|&it| it == GridId::Main.floor() || self.holds(GridId::of(it)));
        realm_of(&self.grids, question)
            .filter(|_| is_held)
            .is_some_and(|realm| {
                for (floor, atlas) in &realm.atlases {
                    self.watched.open(*floor, atlas.map.layout().size);
                }
                budget.admit(&realm, question)
            })
    }

    /// The next batch. A request that goes on from before is one by itself, and comes with its searches.
    fn gather(
        &mut self,
        waiting: &mut VecDeque<Entity>,
        mut resumed: Option<Unfinished>,
        budget: &mut Budget,
        passed_over: &mut Vec<Entity>,
    ) -> (Vec<Job>, Option<Labor>) {
        let (mut batch, mut searches) = (Vec::new(), None);
        while budget.has_room(batch.len())
            && searches.is_none()
            && let Some(entity) = waiting.pop_front()
        {
            let old = resumed.take_if(|it| it.entity == entity && batch.is_empty());
            let old = old.filter(|old| self.may_go_on(old));
            let (old, earlier) = old.map(|it| (it.question, (it.labor, it.order))).unzip();
            let (old_searches, order) = earlier.unzip();
            let Some(question) = old.or_else(|| self.take_turn(entity, passed_over)) else {
                continue;
            };
            if self.admit(&question, budget) {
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
        let is_current = old.epoch == self.epoch(&old.question);
        let Ok((orders, mut asker, _)) = self.askers.get_mut(old.entity) else {
            return false;
        };
        let (start, goal) = (old.question.start.exact, old.question.goal.exact);
        let is_alike = is_current
            && !asker.has_jumped
            && orders.order().is_some_and(|mut now| {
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
    fn attempt_all(&self, batch: &[Job], resumed: Option<Labor>, budget: &Budget) -> Vec<Attempt> {
        let Self {
            grids,
            askers,
            watched,
            ..
        } = self;
        let attempt = |job: &Job, resumed: Option<Labor>| {
            let realm = realm_of(grids, &job.question).expect("an admitted question has its grid");
            let allowance = budget.allowance(resumed.is_none());
            let mut labor = resumed.unwrap_or_else(|| Labor::new(&realm));
            let earlier = askers.get(job.entity).ok().and_then(|it| it.1.record());
            let (record, effort) = Record::solve(
                job.question.clone(),
                earlier,
                &realm,
                (&mut labor, allowance),
            );
            let answer = record.map(|record| {
                record.watch(watched, job.key, &realm);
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
            ((answer.ok_or_else(|| Box::new(labor)), effort), share)
        };
        match resumed {
            Some(labor) => vec![attempt(&batch[0], Some(labor)).0],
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
        outcome: Option<Result<(NavPath, Box<Record>), Box<Labor>>>,
        unfinished: &mut Option<Unfinished>,
    ) -> bool {
        let epoch = matches!(outcome, Some(Err(_))).then(|| self.epoch(&question));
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
                Err(labor) => {
                    let (order, labor) = (order.into_owned(), *labor);
                    *unfinished = epoch.map(|epoch| Unfinished {
                        entity,
                        order,
                        question,
                        labor,
                        epoch,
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

    /// Returns what to solve for a request, or takes it off the queue if the answer is known already.
    fn take_turn(&mut self, entity: Entity, passed_over: &mut Vec<Entity>) -> Option<Question> {
        let (orders, mut asker, mut path) = self.askers.get_mut(entity).ok()?;
        let order = orders.order()?;
        asker.has_jumped = false;
        let question = self.agents.question(entity, &order, &asker, &self.grids);
        match question.inspect(|it| asker.pin(order.request.target, it.floors[1])) {
            Ok(question)
                if asker
                    .ticket
                    .needs_solving(&question, &realm_of(&self.grids, &question)?) =>
            {
                return Some(question);
            }
            Ok(_) => {}
            Err(PathError::NotBuilt) => {
                passed_over.push(entity);
                return None;
            }
            Err(error) => {
                asker.ticket.keep(None);
                path.set_if_neq(NavPath::failed(error));
            }
        }
        asker.close(order);
        None
    }
}

fn realm_of<'a>(grids: &'a NavGrids, question: &Question) -> Option<Realm<'a>> {
    grids.realm(GridId::of(question.floors[0])).ok()
}

pub fn report_sight(mut chases: Query<(&mut Chase, &Asker)>) {
    for (mut chase, asker) in &mut chases {
        let is_in_sight = asker.record().is_some_and(|record| record.is_in_sight);
        if chase.is_in_sight != is_in_sight {
            chase.is_in_sight = is_in_sight;
        }
    }
}
