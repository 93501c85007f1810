//! Decides when each request needs a look, and keeps those that do in order, oldest first.

use std::time::Duration;

use bevy::math::Vec2;

use super::watch::WatchKey;
use super::{Question, Record, Stamp};
use crate::map::Clearance;
use crate::route::{Floor, Path, Realm};

/// This many new requests in a frame wait a whole period for their first tick. Any more get it
/// sooner, each by a different share, which spreads a crowd's ticks over the frames.
const UNSPREAD: u32 = 16;

/// Fewer chases than this all look at their targets in every round. For each so many, a chase waits a round
/// for every `CELLS_A_ROUND` to its target, as a move of the target matters less from far away.
const FEW_CHASES: u32 = 256;
const CELLS_A_ROUND: u32 = 16;
/// One of those that is out of sight keeps its path until the target has gone this share of the distance to it.
const HORDE_SLACK: f64 = 0.125;

/// Why a request is in the queue. Each cause takes in those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// It is a chase, which keeps an eye on its target, or it falls short and a way may have opened.
    Watching,
    /// Its timer has ticked, or something that it depends on may have changed.
    Due,
    /// Its agent can't go on along its path, or a link on that has changed.
    Strayed,
    /// Its path is cut, or it has none.
    Needed,
}

/// What the queue is told of a request in each round.
pub struct Report {
    pub period: Duration,
    pub is_chase: bool,
    pub is_watching: bool,
    pub has_path: bool,
    /// Whether it, or the shape that gives its radius, has been changed, or one of its ends has vanished.
    pub has_changed: bool,
}

/// A request's timer and its place in the queue, and what is remembered of its last answer.
#[derive(Default)]
pub struct Ticket {
    record: Option<Box<Record>>,
    gist: Option<Gist>,
    pub watch: WatchKey,
    cause: Option<Cause>,
    /// The round in which it joined the queue.
    waiting_since: Option<u64>,
    /// The time, in seconds, of the last tick of its timer.
    ticked_at: Option<f64>,
    /// The rounds since it last left the queue.
    rounds_unseen: u32,
    /// How far it was from its target then, and whether it is one of many chases.
    cells_away: u32,
    is_in_horde: bool,
}

/// What is asked of a record in every frame. It is kept beside the record, which is seldom in the cache.
#[derive(Clone, Copy)]
pub struct Gist {
    pub clearance: Clearance,
    pub goal: Vec2,
    /// Those of the start and the goal.
    pub floors: [Floor; 2],
    pub falls_short: bool,
    pub has_links: bool,
    /// Whether the goal is a point, and no way round standers was sought.
    pub is_plain: bool,
}

impl Ticket {
    pub fn record(&self) -> Option<&Record> {
        self.record.as_deref()
    }

    pub fn gist(&self) -> Option<&Gist> {
        self.gist.as_ref()
    }

    pub fn keep(&mut self, record: Option<Box<Record>>) {
        self.gist = record.as_ref().map(|record| Gist {
            clearance: record.question.profile.clearance,
            goal: record.question.goal.exact,
            floors: record.question.floors,
            has_links: record
                .answer
                .as_ref()
                .is_ok_and(|path| !path.hops.is_empty()),
            falls_short: record
                .answer
                .as_ref()
                .is_ok_and(|path| path.shortfall.is_some()),
            is_plain: record.goal.zone.is_none() && record.question.detours.is_empty(),
        });
        self.record = record;
    }

    /// Notes what a cut has left of the path. Returns whether there was one.
    pub fn cut(&mut self, remnant: &Path) -> bool {
        self.record
            .as_mut()
            .map(|record| record.remnant = Some(remnant.clone()))
            .is_some()
    }

    /// Whether the path falls short, and ground has been freed since that was last looked into.
    #[inline]
    pub fn may_have_opened(&self, stamp: impl FnOnce(Floor) -> Option<Stamp>) -> bool {
        let now = self
            .gist
            .as_ref()
            .filter(|it| it.falls_short)
            .and_then(|it| stamp(it.floors[0]));
        now.is_some_and(|now| self.record().is_some_and(|it| it.may_have_opened(now)))
    }

    /// Has the request looked at without waiting for its timer.
    pub fn raise(&mut self, cause: Cause) {
        self.cause = self.cause.max(Some(cause));
    }

    /// Whether it is in the queue for more than a look at its target.
    pub fn is_waiting(&self) -> bool {
        self.cause > Some(Cause::Watching)
    }

    /// Has it join the back of the queue in the next round.
    pub fn lose_place(&mut self) {
        self.waiting_since = None;
    }

    pub fn leave_queue(&mut self) {
        (self.waiting_since, self.cause, self.rounds_unseen) = (None, None, 0);
    }

    /// Whether solving could give anything better than the last answer.
    pub fn needs_solving(&mut self, question: &Question, realm: &Realm) -> bool {
        let cause = self.cause.unwrap_or(Cause::Due);
        let is_level = question.floors[0] == question.floors[1];
        let distance = question.start.at.distance(question.goal.at) * f64::from(is_level);
        let slack = if self.is_in_horde {
            distance * HORDE_SLACK
        } else {
            0.
        };
        self.cells_away = distance as u32;
        let still_serves = |record: &mut Record| record.serves(question, cause, slack, realm);
        !self.record.as_deref_mut().is_some_and(still_serves)
    }
}

/// The timers' clock, and the requests that wait, each named by a key.
pub struct Queue<K> {
    seconds: f64,
    round: u64,
    newcomers: u32,
    /// How many chases there were in the last round, and have been in this.
    chases: [u32; 2],
    waiting: Vec<(u64, K)>,
}

impl<K> Default for Queue<K> {
    fn default() -> Self {
        Self {
            seconds: 0.,
            round: 0,
            newcomers: 0,
            chases: [0; 2],
            waiting: Vec::new(),
        }
    }
}

impl<K: Copy + Ord> Queue<K> {
    /// Starts a round, in which every request is to be offered once.
    pub fn begin_round(&mut self, delta: Duration) {
        self.seconds += delta.as_secs_f64();
        self.round += 1;
        (self.newcomers, self.chases) = (0, [self.chases[1], 0]);
        self.waiting.clear();
    }

    /// Runs a request's timer, and queues the request if there is cause to.
    #[inline]
    pub fn offer(&mut self, key: K, ticket: &mut Ticket, report: Report) {
        let period = report.period.as_secs_f64();
        let ticked_at = ticket.ticked_at.get_or_insert_with(|| {
            self.newcomers += 1;
            let share =
                f64::from(self.newcomers.saturating_sub(UNSPREAD)) * std::f64::consts::GOLDEN_RATIO;
            self.seconds - share.fract() * period
        });
        let elapsed = self.seconds - *ticked_at + 1e-6;
        let ticks = elapsed >= period;
        if ticks {
            // Keeping the phase keeps the ticks spread after a long frame.
            *ticked_at = self.seconds - if period > 0. { elapsed % period } else { 0. };
        }
        self.chases[1] += u32::from(report.is_chase);
        ticket.is_in_horde = self.chases[0] >= FEW_CHASES;
        ticket.rounds_unseen = ticket.rounds_unseen.saturating_add(1);
        let looks = report.is_chase
            && ticket.rounds_unseen
                >= (self.chases[0] / FEW_CHASES).saturating_mul(ticket.cells_away) / CELLS_A_ROUND;
        if !report.has_path {
            ticket.raise(Cause::Needed);
        } else if ticks || report.has_changed {
            ticket.raise(Cause::Due);
        } else if report.is_watching || looks {
            ticket.raise(Cause::Watching);
        }
        if ticket.cause.is_some() {
            let since = *ticket.waiting_since.get_or_insert(self.round);
            self.waiting.push((since, key));
        }
    }

    /// The requests that wait, oldest first.
    pub fn in_order(&mut self) -> impl ExactSizeIterator<Item = K> {
        self.waiting.sort_unstable();
        self.waiting.iter().map(|&(_, key)| key)
    }
}
