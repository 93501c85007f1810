//! One agent on its course: what it is doing, where it should be after this step, and when it arrives.

mod lanes;
mod steps;

use bevy::math::Vec2;

use super::course::{Aim, Course};
use super::crowd::{Outcome, Outlook};
use super::elbow_room::ElbowRoom;
use super::pursuit::{Approach, Homing, Tracker};
use super::stall::Stall;
use super::{Gait, Surroundings, Wall};
use crate::route::PartialReason;

/// The least time, in seconds, between two calls for a new path by an agent that has strayed.
const STRAY_INTERVAL: f32 = 0.25;
/// The seconds over which the way that an agent faces follows the way that it goes.
const FACING: f32 = 0.3;
/// Within this many radii of its goal, an agent that is jostled makes its way there without turning.
const SHUFFLE: f32 = 5.;
/// One that is held up takes a link from this many radii away.
const AT_ENTRY: f32 = 2.5;
/// One in a queue that has room for less than this share of its step stands.
const CREEP: f32 = 0.1;
/// How often an agent comes to rest at one goal before it minds being moved.
const RESTLESS: u8 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum State {
    /// It is paused, or has no course to go on with.
    #[default]
    Idle,
    Walking,
    /// On its way out of an obstacle.
    Escaping,
    /// In range of a target that moves, and keeping up with it.
    Pacing,
    /// At its goal, with this much of its course left.
    Holding(f32),
    /// Kept from going on by other agents.
    Waiting,
}

/// What a crowd makes of a walker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// Those at its goal keep it from getting nearer.
    Settle,
    /// Others bar its way.
    Wait,
    /// There is room ahead.
    GoOn,
    /// One of those that barred its way has gone.
    TryAgain,
}

/// The goal that an agent has arrived at, even if it has been shoved away since.
#[derive(Clone, Copy, Debug)]
struct Arrival {
    aim: Aim,
    is_crowded: bool,
    /// How much of its course was left when it last came to rest.
    rest: f32,
    /// How often it has come to rest there.
    rests: u8,
}

#[derive(Clone, Debug, Default)]
pub struct Walker {
    pub state: State,
    pub position: Vec2,
    /// Where to be after this step.
    pub target: Vec2,
    /// The step as the course alone would have it.
    pub intended: Vec2,
    /// The point that it is making for.
    pub toward: Vec2,
    /// The way that it has lately meant to go.
    pub facing: Vec2,
    /// The index of the waypoint ahead. Past the end if a cut has taken that away.
    pub next: usize,
    /// The distance still to walk.
    pub remaining: f32,
    /// The aim of the course, if its end is an arrival.
    pub aim: Option<Aim>,
    /// How far inside its range it could stand, if it has one.
    pub depth: Option<f32>,
    pub stall: Stall,
    /// How far it swings wide of bends, to get round a crowd.
    lane: f32,
    /// The last bend that it swung wide of, and on which side.
    swing: (Vec2, f32),
    /// What it saw of other agents in its last step.
    pub outlook: Outlook,
    /// To be forgotten when the world or its clearance changes.
    pub elbow_room: ElbowRoom,
    /// The edge of its range, while it holds inside that.
    pub leash: Option<Wall>,
    /// How much of its course was left when it last had to wait.
    waited_at: Option<f32>,
    /// How far an outside velocity carried it in its last step.
    carried: f32,
    /// What that added to the step, until the crowd has taken note.
    pub drift: Vec2,
    /// The outside speed that it arrived in, and so stands firm against.
    footing: f32,
    wants_path: bool,
    arrival: Option<Arrival>,
    is_arrival_new: bool,
    /// The first point of the course.
    pub origin: Option<Vec2>,
    /// A waypoint, and the distance from it to the last.
    onwards: Option<(u32, f32)>,
    speed: f32,
    /// Whether this step is meant to be the last.
    is_landing: bool,
    stray_wait: f32,
    look_wait: f32,
    tracker: Tracker,
}

impl Walker {
    pub fn is_moving(&self) -> bool {
        matches!(self.state, State::Walking | State::Escaping | State::Pacing)
    }

    /// Whether it has arrived, and is not on its way back from a shove.
    pub fn is_there(&self) -> bool {
        self.has_arrived()
            && matches!(
                self.state,
                State::Holding(_) | State::Waiting | State::Pacing
            )
    }

    pub fn has_arrived(&self) -> bool {
        self.arrival.is_some()
    }

    /// Whether it has arrived, and has not been shoved further away than `leeway` since. That grows with
    /// each return, so that neighbours don't shove each other for ever.
    pub fn is_home(&self, leeway: f32) -> bool {
        self.arrival
            .is_some_and(|it| self.remaining <= it.rest + leeway * (1. + f32::from(it.rests) / 8.))
    }

    pub fn has_reached_goal(&self) -> bool {
        self.arrival.is_some_and(|it| !it.is_crowded)
    }

    /// Whether it keeps losing its place, and has to go back.
    pub fn is_restless(&self) -> bool {
        self.arrival.is_some_and(|it| it.rests > RESTLESS)
    }

    pub fn has_course(&self) -> bool {
        self.origin.is_some()
    }

    /// Forgets an arrival, because the agent has been given a new goal.
    pub fn restart(&mut self) {
        (self.state, self.arrival, self.is_landing) = (State::Walking, None, false);
        (self.waited_at, self.stall) = (None, Stall::default());
    }

    /// Forgets all that it knew of the ground, because it is on other ground now.
    pub fn change_ground(&mut self) {
        *self = Self {
            speed: self.speed,
            ..Self::default()
        };
    }

    /// Takes up a course that is new or has changed.
    pub fn adopt(
        &mut self,
        course: &Course,
        position: Vec2,
        gait: &Gait,
        world: &dyn Surroundings,
    ) {
        self.onwards = None;
        let is_same_start = self.origin.replace(course.points[0]) == Some(course.points[0]);
        if course.is_pending && is_same_start {
            return;
        }
        self.next = usize::from(course.is_solved).min(course.points.len() - 1);
        if course.escapes && !world.fits(position, &gait.clearance) {
            self.state = State::Escaping;
        }
        let mut ahead = course.points[self.next..].iter();
        let heading = ahead.find_map(|&to| (to - position).try_normalize());
        if let Some((new, old)) = heading
            .zip(self.intended.try_normalize())
            .filter(|_| gait.turn_rate.is_none())
        {
            // A sharp change of course is taken from a standstill.
            self.speed *= (2. * new.dot(old)).clamp(0., 1.);
        }
    }

    /// Stands still for this step, as when paused. An arrival still holds.
    pub fn halt(&mut self, position: Vec2) {
        if !self.is_there() || self.state == State::Pacing {
            self.state = State::Idle;
        }
        self.stall = Stall::default();
        self.stand(position);
    }

    /// Whether it is near enough to the entry of a link to take that, or will be after this step.
    pub fn is_at_entry(&self, entry: Vec2, gait: &Gait, world: &dyn Surroundings) -> bool {
        let position = self.position;
        let (gap, tolerance) = (position.distance(entry), gait.tolerance(world));
        let is_held_up = self.stall.seconds > 0. || self.stall.drag > 0.2;
        let is_near = gap <= tolerance + AT_ENTRY * gait.clearance.radius + gait.berth();
        gap.min(self.target.distance(entry)) <= tolerance
            || is_held_up && is_near && world.is_clear(position, entry, &gait.clearance.slim())
    }

    /// Takes only a share of its step, because it is in the queue for a link.
    pub fn queue(&mut self, share: f32) {
        if share < 1. {
            // What it had meant to do stands, so that it knows itself to be held up.
            (self.target, self.speed) =
                (self.position.lerp(self.target, share), self.speed * share);
            if share < CREEP {
                (self.state, self.target) = (State::Waiting, self.position);
            }
        }
    }

    /// Notes that those before it are moving, so that it is not stuck.
    pub fn take_heart(&mut self) {
        self.stall.seconds = self.stall.seconds.min(f32::EPSILON);
    }

    /// Tries again to go on, if it waits.
    pub fn move_up(&mut self) {
        if self.state == State::Waiting {
            self.state = State::Walking;
        }
    }

    /// Takes a step of a link, and forgets its course. `held` is the seconds of the step if it has been kept from that.
    pub fn cross(&mut self, position: Vec2, target: Vec2, (stride, held): (f32, f32), gait: &Gait) {
        let (intended, mut stall) = (
            (target - position).clamp_length_max(gait.clearance.radius),
            Stall::default(),
        );
        stall.seconds = if held > 0. {
            self.stall.seconds + held
        } else {
            0.
        };
        *self = Self {
            stall,
            state: if stride > 0. {
                State::Walking
            } else {
                State::Idle
            },
            position,
            target,
            intended,
            toward: target,
            facing: (target - position).normalize_or(self.facing),
            remaining: (self.remaining - stride * f32::from(target != position)).max(0.),
            speed: self.speed,
            ..Self::default()
        };
    }

    fn stand(&mut self, position: Vec2) {
        (self.position, self.target, self.intended) = (position, position, Vec2::ZERO);
        (self.speed, self.lane, self.is_landing) = (0., 0., false);
    }

    /// Ends the walk where the agent is, if the course has an end to arrive at.
    fn arrive(&mut self, state: State) {
        let Some(aim) = self.aim else {
            return;
        };
        let is_crowded = state == State::Waiting;
        // One that was kept out has to say when it gets there after all. Among those who have arrived,
        // that is only jostling.
        let is_news = |old: Arrival| match self.depth {
            Some(_) => old.is_crowded != is_crowded,
            None => old.is_crowded && !is_crowded && !self.outlook.has_rival,
        };
        if self.arrival.is_none_or(is_news) {
            (self.arrival, self.is_arrival_new) = (
                Some(Arrival {
                    aim,
                    is_crowded,
                    rest: 0.,
                    rests: self.arrival.map_or(0, |old| old.rests),
                }),
                true,
            );
        }
        if let Some(arrival) = &mut self.arrival {
            (arrival.rest, arrival.rests) = (
                self.remaining,
                arrival.rests.saturating_add(u8::from(state != self.state)),
            );
        }
        self.state = state;
    }

    /// Forgets the other agents, because it no longer avoids them.
    pub fn leave_crowd(&mut self) {
        self.outlook = Outlook::default();
        if self.state == State::Waiting {
            self.accept(Verdict::GoOn);
        }
    }

    /// Takes what the crowd has made of its step.
    pub fn heed(&mut self, outcome: Outcome) {
        self.outlook = outcome.outlook;
        if let Some(step) = outcome.step.filter(|step| step.is_finite()) {
            self.target = self.position + step;
        }
        if let Some(verdict) = outcome.verdict {
            self.accept(verdict);
        }
    }

    fn accept(&mut self, verdict: Verdict) {
        // One that has often tried in vain waits for real room, and gets no fresh start.
        let is_weary = self.arrival.is_some_and(|it| it.rests > 3 * RESTLESS);
        match verdict {
            Verdict::TryAgain if is_weary => {}
            Verdict::Settle => self.arrive(State::Waiting),
            Verdict::Wait => (self.state, self.waited_at) = (State::Waiting, Some(self.remaining)),
            Verdict::GoOn | Verdict::TryAgain => {
                (self.state, self.stall.drag) = (State::Walking, 0.)
            }
        }
        if self.state == State::Walking && self.has_arrived() && !is_weary {
            self.stall = Stall::default();
        }
    }

    /// If it has arrived since this was last asked, why that was short of the goal.
    pub fn take_arrival(&mut self) -> Option<Option<PartialReason>> {
        let arrival = self
            .arrival
            .filter(|_| std::mem::take(&mut self.is_arrival_new))?;
        Some((arrival.aim.partial).or(arrival.is_crowded.then_some(PartialReason::Crowded)))
    }

    /// Whether it has found, since this was last asked, that it can't wait for the repath timer.
    pub fn take_call_for_path(&mut self) -> bool {
        std::mem::take(&mut self.wants_path)
    }

    fn call_for_path(&mut self) {
        if self.stray_wait <= 0. {
            (self.wants_path, self.stray_wait) = (true, STRAY_INTERVAL);
        }
    }

    /// Adds an outside velocity to the step.
    pub fn carry(&mut self, velocity: Vec2, gait: &Gait, world: &dyn Surroundings, seconds: f32) {
        let (strength, is_there) = (velocity.length(), self.is_there() && !self.is_moving());
        self.footing = strength.min(if is_there { self.footing } else { gait.speed });
        let shift =
            velocity.clamp_length_max(strength - self.footing * f32::from(is_there)) * seconds;
        self.carried = strength * seconds;
        if shift != Vec2::ZERO {
            self.drift = world.slide(self.target, shift, &gait.clearance);
            self.target += self.drift;
        }
    }

    /// Notes that the agent has been put exactly on its target.
    pub fn land(&mut self) {
        if self.is_landing && self.depth.is_none() && self.target - self.position == self.intended {
            self.remaining = 0.;
            self.arrive(State::Holding(0.));
        }
    }

    /// Works out a step that takes `seconds`, which is more than zero.
    pub fn plan(
        &mut self,
        course: &Course,
        position: Vec2,
        gait: &Gait,
        world: &dyn Surroundings,
        seconds: f32,
    ) {
        self.note_progress(position, gait, world, seconds);
        if self.outlook.has_company {
            self.elbow_room
                .renew(position, gait.speed * seconds, gait, world);
        }
        self.tracker
            .observe(course.quarry.map(|quarry| quarry.at), gait, seconds);
        let Some(place) = self.find_place(course, position, gait, world) else {
            (self.remaining, self.state) = (0., State::Idle);
            return self.halt(position);
        };
        (self.next, self.toward) = (place.next, course.points[place.next]);
        let known = self.onwards.filter(|it| it.0 as usize == place.next);
        let (_, length) = *self
            .onwards
            .insert(known.unwrap_or_else(|| (place.next as u32, course.length_from(place.next))));
        self.remaining = (course.remaining_given(place, length) - gait.stopping_distance).max(0.);

        let shift = course
            .quarry
            .map_or(0., |it| it.at.distance(it.goal.spot.exact));
        let is_last = course.after(place.next).is_none();
        let is_near = self.remaining < gait.slack(world) + shift;
        // The first opening between standers is nearer to them than the cell that the path leads to.
        let opening = course
            .detour
            .filter(|_| self.remaining < SHUFFLE * gait.clearance.radius && self.depth.is_some());
        // The region matters only near the end, or once the path no longer leads to it.
        let quarry = course.quarry.filter(|_| {
            is_near
                || self.is_there() && self.state != State::Waiting
                || opening.is_some()
                || is_last && shift > 0.
                || self.stall.drag > 0.1
        });
        let approach = quarry.map(|it| world.approach(position, it, &gait.clearance));
        let is_chasing = (is_last || is_near) && (shift > 0. || self.tracker.is_moving(gait));
        let homing = approach.and_then(|approach| {
            let end = position + approach.toward * (approach.gap + world.drift());
            let is_of_use = |_: &_| {
                quarry.is_some_and(|it| world.approach(end, it, &gait.clearance).is_in_reach)
            };
            let clearance = if is_chasing {
                gait.clearance
            } else {
                opening.filter(is_of_use)?
            };
            self.tracker.home(
                approach,
                position,
                &Gait { clearance, ..*gait },
                world,
                seconds,
            )
        });
        if let Some(homing) = &homing {
            self.remaining = homing.distance.max(0.);
            self.toward = position + homing.toward * self.remaining.max(gait.tolerance(world));
        }
        // Close to a target that has left, an agent can't wait for the timer: it would stop short or run past.
        let is_outdated = course.is_outdated || homing.is_none() && shift > gait.slack(world);
        self.wants_path |= is_outdated && shift > self.remaining / 2.;
        self.aim = (!(course.repeats || course.is_pending || is_outdated)).then_some(course.aim);
        self.depth = (course.quarry.and_then(|it| it.goal.zone.as_ref()))
            .map(|zone| (zone.range - zone.touch) as f32 * world.cell_size());

        self.review(course, approach, homing.as_ref(), position, gait, world);
        self.footing *= f32::from(std::mem::take(&mut self.carried) > 0.);
        let held = approach.filter(|it| {
            matches!(self.state, State::Holding(_)) && it.depth > gait.clearance.radius
        });
        self.leash = held.map(|it| Wall {
            normal: it.toward,
            gap: (-it.gap).max(0.),
        });
        if !self.is_moving() {
            // An agent that has caught up with an outdated path is about to go on.
            let speed = if is_outdated { self.speed } else { 0. };
            self.stand(position);
            self.speed = speed;
            return;
        }
        let end = match &homing {
            Some(homing) => self.step_after(homing, position, gait, world, seconds),
            None => self.step_along(course, place, gait, world, seconds),
        };
        (self.position, self.target) = (position, end);
        self.wants_path |= self.is_landing && is_outdated;
        // Among others, the way that it means to go swings about from step to step.
        let share = if self.stall.drag > 0.05 {
            seconds / (seconds + FACING)
        } else {
            1.
        };
        if homing.is_none() && self.is_shuffling(gait) {
            return;
        }
        let onward =
            (course.points[self.next] - position).normalize_or_zero() * f32::from(self.lane > 0.);
        let way = self
            .intended
            .normalize_or(self.facing)
            .lerp(onward, self.stall.drag * onward.length());
        self.facing = self.facing.lerp(way, share);
    }

    fn is_shuffling(&self, gait: &Gait) -> bool {
        gait.avoids
            && self.remaining < SHUFFLE * gait.clearance.radius
            && (self.has_arrived() || self.stall.drag > 0.05)
    }

    fn note_progress(
        &mut self,
        position: Vec2,
        gait: &Gait,
        world: &dyn Surroundings,
        seconds: f32,
    ) {
        (self.stray_wait, self.look_wait) = (self.stray_wait - seconds, self.look_wait - seconds);
        match self.state {
            State::Waiting => self.stall.seconds += seconds,
            // It has no speed, or its course leads nowhere, as where a field runs into a new wall.
            State::Walking
                if self.intended == Vec2::ZERO && (self.speed > 0. || !gait.can_move()) =>
            {
                self.stall.seconds += seconds
            }
            _ => {
                let gained = self.position.distance(self.toward) - position.distance(self.toward);
                let limit = gait.slack(world).min(gait.speed / 4.);
                self.stall
                    .record(position, self.intended.length(), gained, limit, seconds);
            }
        }
    }

    /// Decides the state for this step.
    fn review(
        &mut self,
        course: &Course,
        approach: Option<Approach>,
        homing: Option<&Homing>,
        position: Vec2,
        gait: &Gait,
        world: &dyn Surroundings,
    ) {
        let (tolerance, slack) = (gait.tolerance(world), gait.slack(world));
        let has_range = self.depth.is_some() && course.aim.partial.is_none();
        let is_in_reach = has_range && approach.is_some_and(|it| it.is_in_reach);
        let is_at_end = !course.repeats
            && (self.remaining == 0.
                || self.remaining <= tolerance + self.carried
                    && (self.is_landing || self.stall.seconds > 0.));
        // Physics may keep a solid body just short of a range that touches its target.
        let give = tolerance * f32::from(gait.is_solid);
        let is_short = |it: Approach| it.gap > give && gait.stopping_distance == 0.;
        let is_fleeing = homing.is_some_and(|it| it.flight.is_some());

        if let Some(arrival) = self.arrival.as_mut().filter(|_| !course.is_pending) {
            let leeway = if course.quarry.is_some() {
                slack
            } else {
                tolerance
            };
            if is_in_reach || self.remaining <= tolerance {
                if arrival.aim.differs(course.aim, tolerance) {
                    arrival.rests = 0;
                }
                arrival.aim = course.aim;
            } else if arrival.aim.differs(course.aim, leeway) && self.remaining > leeway {
                self.restart();
            }
        }
        if let State::Holding(rest) = self.state {
            let is_shoved = self.remaining > rest + slack && !is_in_reach;
            let has_lost_reach = has_range
                && gait.stopping_distance == 0.
                && approach.is_none_or(|it| !it.is_in_reach && (is_short(it) || it.gap < 0.));
            if is_shoved || has_lost_reach || is_fleeing {
                self.wants_path |= homing.is_none();
                // To come back after being shoved aside in a crowd is no new arrival.
                if is_shoved && (!gait.avoids || position.distance(self.target) > 2. * slack) {
                    self.arrival = None;
                }
            } else {
                return;
            }
        }

        let is_kept_out =
            has_range && approach.is_some_and(|it| it.gap < 0. && !it.is_in_reach || is_short(it));
        if is_in_reach && self.state != State::Escaping
            || is_at_end && !is_kept_out && !(is_fleeing && has_range)
        {
            self.state = State::Idle;
            self.wants_path |= self.aim.is_none() && !course.is_pending;
            self.arrive(if is_fleeing {
                State::Pacing
            } else {
                State::Holding(self.remaining)
            });
            self.stall.seconds = 0.;
        } else if self.state != State::Waiting {
            self.state = State::Walking;
            if is_at_end {
                self.call_for_path();
            }
        }
    }
}
