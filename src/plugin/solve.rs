//! Queues the requests that need an answer, and solves as many as the frame's budget allows.

use bevy::ecs::system::{NonSendMarker, SystemParam};
use bevy::platform::time::Instant;
use bevy::prelude::*;
use bevy_rapier2d::geometry::Collider;

use super::cuts::Watched;
use super::group::PathfindingSettings;
use super::parallel::in_parallel;
use super::poses::Poses;
use super::request::{PathRequest, PathTarget, Ticket};
use super::stats::PathfindingStats;
use crate::error::PathError;
use crate::path::{NavPath, PathStatus};
use crate::plugin::grid::{NavGrid, Question};

/// The requests in the very first batch. Later ones are sized by what those before have cost.
const FIRST_BATCH: u64 = 32;
/// This bounds the overshoot when cheap requests are followed by dear ones.
const MAX_BATCH: u64 = 192;
/// The steps that any answer counts for, and the cells that building a layer covers in one.
const STEPS_PER_ANSWER: u64 = 16;
const CELLS_PER_STEP: u64 = 32;
/// This many new requests in a frame wait a whole period for their first tick. Any more get it
/// sooner, each by a different share, which spreads a crowd's ticks over the frames.
const UNSPREAD: u32 = 16;

type Requests<'w, 's> = Query<
    'w,
    's,
    (
        &'static PathRequest,
        &'static mut Ticket,
        &'static mut NavPath,
    ),
>;

/// The repath timers' clock, and the queue.
#[derive(Resource, Default)]
pub struct Queue {
    seconds: f64,
    runs: u64,
    /// The waiting requests, oldest first.
    waiting: Vec<(u64, Entity)>,
}

#[derive(SystemParam)]
pub struct Clocks<'w> {
    current: Res<'w, Time>,
    game: Res<'w, Time<Virtual>>,
    real: Res<'w, Time<Real>>,
}

impl Clocks<'_> {
    /// The timers run on through a pause, in which a player may well be building.
    fn delta(&self) -> f64 {
        match self.game.is_paused() && self.current.delta().is_zero() {
            true => self.real.delta_secs_f64(),
            false => self.current.delta_secs_f64(),
        }
    }
}

pub fn queue_requests(
    mut queue: ResMut<Queue>,
    settings: Res<PathfindingSettings>,
    clocks: Clocks,
    poses: Poses,
    mut requests: Query<(
        Entity,
        Ref<PathRequest>,
        Option<Ref<Collider>>,
        &mut Ticket,
        &NavPath,
    )>,
) {
    queue.seconds += clocks.delta();
    queue.runs += 1;
    queue.waiting.clear();
    let mut newcomers = 0_u32;
    for (entity, request, collider, mut ticket, path) in &mut requests {
        let ticket = ticket.bypass_change_detection();
        let period = request
            .repath_interval
            .unwrap_or(settings.repath_interval)
            .as_secs_f64();
        let ticked_at = ticket.ticked_at.get_or_insert_with(|| {
            newcomers += 1;
            let share =
                f64::from(newcomers.saturating_sub(UNSPREAD)) * std::f64::consts::GOLDEN_RATIO;
            queue.seconds - share.fract() * period
        });
        let elapsed = queue.seconds - *ticked_at + 1e-6;
        let ticks = elapsed >= period;
        if ticks {
            // Keeping the phase keeps the ticks spread after a long frame.
            *ticked_at = queue.seconds - if period > 0. { elapsed % period } else { 0. };
        }
        let has_lost_target = || match request.target {
            PathTarget::Entity(target) => {
                !poses.contains(target)
                    && path.status != PathStatus::Failed(PathError::TargetMissing(target))
            }
            PathTarget::Point(_) => false,
        };
        if std::mem::take(&mut ticket.is_urgent)
            || ticks
            || matches!(path.status, PathStatus::Pending)
            || request.is_changed() && ticket.answered.as_deref() != Some(&request)
            || request.radius.is_none() && collider.is_some_and(|collider| collider.is_changed())
            || has_lost_target()
        {
            ticket.waiting_since.get_or_insert(queue.runs);
        }
        if let Some(since) = ticket.waiting_since {
            queue.waiting.push((since, entity));
        }
    }
    queue
        .waiting
        .sort_unstable_by_key(|&(since, entity)| (since, entity.index_u32()));
}

pub fn solve_requests(
    queue: Res<Queue>,
    grid: Res<NavGrid>,
    settings: Res<PathfindingSettings>,
    poses: Poses,
    mut requests: Requests,
    mut watched: ResMut<Watched>,
    mut stats: ResMut<PathfindingStats>,
    mut steps_each: Local<Option<u64>>,
    _: NonSendMarker,
) {
    let began = Instant::now();
    (stats.solves, stats.searches, stats.queued) = (0, 0, 0);
    let mut waiting = queue.waiting.iter().map(|&(_, entity)| entity);
    let budget = if grid.is_live() {
        settings.steps_per_frame.max(1)
    } else {
        0
    };
    let (mut spent, mut new_layers) = (0, Vec::new());
    // Batches depend on counted steps alone, so the same requests are solved on any machine.
    while spent < budget && waiting.len() > 0 {
        let fitting = |each: u64| ((budget - spent) / each).clamp(FIRST_BATCH / 4, MAX_BATCH);
        let (mut batch, size) = (Vec::new(), steps_each.map_or(FIRST_BATCH, fitting));
        while (batch.len() as u64) < size
            && spent < budget
            && let Some(entity) = waiting.next()
        {
            let Some(question) = take_turn(entity, &mut requests, &poses, &grid) else {
                continue;
            };
            if let Some(class) = grid.missing_layer(&question.options)
                && !new_layers.contains(&class)
            {
                new_layers.push(class);
                // The first is free, or a large grid would answer one request in its first frame.
                if new_layers.len() > 1 || stats.solves > 0 {
                    spent += u64::from(grid.size().element_product()) / CELLS_PER_STEP;
                }
            }
            batch.push((entity, question, watched.add(entity)));
        }

        let answers = in_parallel(&batch, |(entity, question, key)| {
            let earlier = requests.get(*entity).ok();
            let earlier =
                earlier.and_then(|(_, ticket, path)| Some((ticket.record.as_deref()?, path)));
            let (path, record, effort) = grid.solve(question.clone(), earlier);
            grid.watch(&watched, *key, &record, &path);
            (*entity, *key, path, Box::new(record), effort)
        });
        for (entity, key, path, record, effort) in answers {
            spent += STEPS_PER_ANSWER + effort.steps;
            stats.solves += 1;
            stats.searches += effort.searches;
            if let Ok((_, mut ticket, mut old)) = requests.get_mut(entity) {
                old.set_if_neq(path);
                watched.remove(std::mem::replace(&mut ticket.watch, key));
                ticket.record = Some(record);
            }
        }
        if stats.solves > 0 {
            *steps_each = Some(spent.div_ceil(stats.solves.into()));
        }
    }

    for entity in waiting {
        stats.queued += 1;
        if let Ok((request, ticket, mut path)) = requests.get_mut(entity)
            && !matches!(path.status, PathStatus::Pending)
            && ticket.answered.as_deref() != Some(request)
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
    requests: &mut Requests,
    poses: &Poses,
    grid: &NavGrid,
) -> Option<Question> {
    let (request, mut ticket, mut path) = requests.get_mut(entity).ok()?;
    ticket.waiting_since = None;
    if ticket.answered.as_deref() != Some(request) {
        ticket.answered = Some(Box::new(request.clone()));
    }
    match request.question(entity, poses, grid) {
        Ok(question) => {
            let record = ticket.record.as_deref();
            let is_current = record.is_some_and(|record| grid.is_current(&question, record, &path));
            (!is_current).then_some(question)
        }
        Err(error) => {
            ticket.record = None;
            path.set_if_neq(NavPath::failed(error));
            None
        }
    }
}
