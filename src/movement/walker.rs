//! Walks one agent along a course: where it should be after this step, and when it has arrived.

use bevy::math::Vec2;

use super::Surroundings;
use super::course::{Aim, Course, Place};
use super::stall::Stall;
use super::walls::{keep_off, slide};
use crate::geometry::project;
use crate::map::Clearance;

/// The least time, in seconds, between two calls for a new path by an agent that has strayed.
const STRAY_INTERVAL: f32 = 0.25;
/// How near, in radii, a jostled agent must get to a waypoint before it may head for the next.
const CROWDED_WAYPOINT: f32 = 4.;
/// The halvings that find how far round a corner a straight step can reach.
const CORNER_HALVINGS: u32 = 5;
/// How far outside a bend a step may end, as a share of its length.
const RUN_WIDE: f32 = 0.3;

/// How an agent moves. Every figure is zero or more.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gait {
    pub speed: f32,
    pub acceleration: Option<f32>,
    pub stopping_distance: f32,
    pub clearance: Clearance,
    /// Whether it travels each step in a straight line, where a plain transform just appears.
    pub sweeps: bool,
    /// Whether physics stops it at what it touches.
    pub is_solid: bool,
    /// Whether other agents may shove it.
    pub avoids: bool,
}

impl Gait {
    fn fits(&self, point: Vec2, world: &dyn Surroundings) -> bool {
        world.fits(point, &self.clearance)
    }

    /// How near to a point counts as on it, for a body that physics never places exactly.
    fn tolerance(&self, world: &dyn Surroundings) -> f32 {
        0.05 * (world.cell_size() + self.clearance.radius)
    }

    /// The gap that it leaves to obstacles where there is room. Physics slows a body that grazes one.
    fn berth(&self) -> f32 {
        if self.is_solid {
            0.06 * self.clearance.radius
        } else {
            0.
        }
    }

    /// How far the agent or its goal must be moved for that to matter.
    pub fn slack(&self, world: &dyn Surroundings) -> f32 {
        self.clearance.radius.max(world.cell_size() / 2.)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Walker {
    pub position: Vec2,
    /// Where to be after this step.
    pub target: Vec2,
    /// The step as the course alone would have it.
    pub intended: Vec2,
    /// The index of the waypoint ahead. Past the end if a cut has taken that away.
    pub next: usize,
    /// The distance still to walk.
    pub remaining: f32,
    /// The aim of the course, if its end is an arrival.
    pub aim: Option<Aim>,
    pub is_walking: bool,
    /// Whether it is on its way out of an obstacle.
    pub is_escaping: bool,
    /// Whether other agents changed its step.
    pub is_jostled: bool,
    /// Whether it needs a new path before the timer gives it one.
    pub wants_path: bool,
    /// The aim that it has arrived at, even if it has been shoved away since.
    pub reached: Option<Aim>,
    pub stall: Stall,
    /// The first point of the course.
    pub origin: Option<Vec2>,
    speed: f32,
    /// Whether this step is meant to be the last.
    is_landing: bool,
    is_arrival_new: bool,
    stray_wait: f32,
    /// The distance that remained when it came to rest.
    rest: Option<f32>,
}

impl Walker {
    pub fn is_resting(&self) -> bool {
        self.rest.is_some()
    }

    pub fn has_course(&self) -> bool {
        self.origin.is_some()
    }

    /// Forgets an arrival, because the agent has been given a new goal.
    pub fn restart(&mut self) {
        (self.rest, self.reached, self.is_landing) = (None, None, false);
    }

    /// Takes up a course that is new or has changed.
    pub fn adopt(
        &mut self,
        course: &Course,
        position: Vec2,
        gait: &Gait,
        world: &dyn Surroundings,
    ) {
        let is_same_start = self.origin.replace(course.points[0]) == Some(course.points[0]);
        if course.is_pending && is_same_start {
            return;
        }
        self.next = usize::from(course.is_solved).min(course.points.len() - 1);
        if course.escapes && !gait.fits(position, world) {
            self.rest = None;
        }
        let ahead = course.points[self.next..].iter();
        let heading = ahead
            .filter_map(|&to| (to - position).try_normalize())
            .next();
        if let Some((new, old)) = heading.zip(self.intended.try_normalize()) {
            // A sharp change of course is taken from a standstill.
            self.speed *= (2. * new.dot(old)).clamp(0., 1.);
        }
    }

    /// Notes that the target has gone `distance` from the end of the course. Close to its target, an
    /// agent can't wait for the timer: it would stop short or run past.
    pub fn lose_target(&mut self, distance: f32) {
        self.wants_path |= distance > self.remaining / 2.;
    }

    /// Stands still for this step.
    pub fn halt(&mut self, position: Vec2) {
        (self.position, self.target, self.intended) = (position, position, Vec2::ZERO);
        (self.is_walking, self.is_escaping, self.is_jostled) = (false, false, false);
        (self.speed, self.stall, self.is_landing) = (0., Stall::default(), false);
    }

    /// Ends the walk where the agent is, if the course has an end to arrive at.
    pub fn arrive(&mut self) {
        if let Some(aim) = self.aim {
            self.is_arrival_new |= self.reached.replace(aim).is_none();
            self.rest = Some(self.remaining);
        }
    }

    /// The new aim that it has arrived at since this was last asked.
    pub fn take_arrival(&mut self) -> Option<Aim> {
        self.reached
            .filter(|_| std::mem::take(&mut self.is_arrival_new))
    }

    /// Notes that the agent has been put exactly on its target.
    pub fn land(&mut self) {
        if self.is_landing && !self.is_jostled && self.target - self.position == self.intended {
            self.remaining = 0.;
            self.arrive();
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
        let gained = (position - self.position).dot(self.intended.normalize_or_zero());
        let limit = gait.slack(world).min(self.speed / 4.);
        (self.stall).record(self.intended.length(), gained, limit, seconds);
        self.stray_wait -= seconds;
        let has_end = !(course.repeats || course.is_pending || course.is_outdated);
        self.aim = has_end.then_some(course.aim);

        let Some(place) = self.find_place(course, position, gait, world) else {
            self.remaining = 0.;
            return self.halt(position);
        };
        self.next = place.next;
        self.remaining = (course.remaining(place) - gait.stopping_distance).max(0.);
        self.review_arrival(course, position, gait, world);
        if self.is_resting() {
            return self.halt(position);
        }
        let is_near = self.remaining <= gait.tolerance(world);
        let is_done =
            self.remaining == 0. || is_near && (self.is_landing || self.stall.seconds > 0.);
        if is_done && !course.repeats {
            self.wants_path |= course.is_outdated;
            self.arrive();
            // An agent that has caught up with an outdated path is about to go on.
            let speed = if course.is_outdated { self.speed } else { 0. };
            self.halt(position);
            self.speed = speed;
            return;
        }

        let distance = self.pace(course, gait, seconds);
        let end = self.step(course, place, distance, gait, world);
        (self.position, self.target, self.next) = (position, end.point, end.next);
        (self.is_walking, self.is_jostled) = (distance > 0., false);
        self.wants_path |= self.is_landing && course.is_outdated;
    }

    /// Where the agent is on the course, skipping the waypoints that it has been carried past.
    /// `None` if it is beyond the clear part of a cut path.
    fn find_place(
        &self,
        course: &Course,
        point: Vec2,
        gait: &Gait,
        world: &dyn Surroundings,
    ) -> Option<Place> {
        let (last, next) = (course.points.len() - 1, self.next);
        let mut place = Place { point, next };
        if next > last || course.is_pending && next == last && course.has_passed(place) {
            return None;
        }
        for _ in 0..last {
            let Some(after) = course.after(place.next) else {
                break;
            };
            let gap = point.distance(course.points[place.next]);
            let is_crowded = self.is_jostled && gap < CROWDED_WAYPOINT * gait.clearance.radius;
            let is_blocked = self.stall.seconds > 0. && gap < gait.tolerance(world);
            let sees_on = || world.is_clear(point, course.points[after], &gait.clearance);
            let may_skip = is_crowded
                || course.is_solved && gap < 3. * gait.berth()
                || course.has_passed(place);
            if !(is_blocked || may_skip && (!course.is_solved || sees_on())) {
                break;
            }
            place.next = after;
        }
        Some(place)
    }

    /// Sets off again an agent that has arrived, if it or its goal has been moved.
    fn review_arrival(
        &mut self,
        course: &Course,
        position: Vec2,
        gait: &Gait,
        world: &dyn Surroundings,
    ) {
        let Some(reached) = self.reached.filter(|_| !course.is_pending) else {
            return;
        };
        let (tolerance, slack) = (gait.tolerance(world), gait.slack(world));
        if self.remaining <= tolerance {
            self.reached = Some(course.aim);
        } else if reached.differs(course.aim, tolerance) {
            self.restart();
        } else if self
            .rest
            .take_if(|rest| self.remaining > *rest + slack)
            .is_some()
        {
            self.wants_path = true;
            // To come back after being shoved aside in a crowd is no new arrival.
            if !gait.avoids || position.distance(self.target) > 2. * slack {
                self.reached = None;
            }
        }
    }

    /// Sets the speed, and returns the distance to go in this step.
    fn pace(&mut self, course: &Course, gait: &Gait, seconds: f32) -> f32 {
        let remaining = if course.repeats {
            f32::MAX
        } else {
            self.remaining
        };
        self.speed = match gait.acceleration {
            Some(acceleration) => {
                // The speed from which steps that each lose `change` add up to what remains.
                let change = acceleration * seconds;
                let braking =
                    (change * change / 4. + 2. * acceleration * remaining).sqrt() - change / 2.;
                let wanted = gait.speed.max(self.speed - change).min(self.speed + change);
                wanted.min(braking.max(change))
            }
            None => gait.speed,
        };
        let distance = self.speed * seconds;
        self.is_landing = !course.repeats && distance * 1.0001 >= remaining;
        match self.is_landing {
            true if gait.stopping_distance == 0. => f32::INFINITY,
            true => remaining,
            false => distance,
        }
    }

    /// Goes up to `distance` along the course, without entering an obstacle on the way.
    fn step(
        &mut self,
        course: &Course,
        from: Place,
        distance: f32,
        gait: &Gait,
        world: &dyn Surroundings,
    ) -> Place {
        let (position, waypoint) = (from.point, course.points[from.next]);
        let is_clear = |to: Vec2| world.is_clear(position, to, &gait.clearance);
        let segment_start = course.points[from.next.saturating_sub(1)];
        let foot = project(position.into(), segment_start.into(), waypoint.into());
        let off_course = foot.as_vec2().distance(position);
        self.is_escaping = course.escapes
            && from.next == 1
            && off_course < world.cell_size()
            && !gait.fits(position, world);

        let is_on_course = self.is_escaping || off_course < world.drift();
        if course.is_solved && !is_on_course && !is_clear(waypoint) {
            // Sliding gets it round a corner that it only brushes.
            let is_lost = self.stall.seconds > STRAY_INTERVAL
                || !world.is_clear(
                    position,
                    waypoint,
                    &Clearance {
                        radius: gait.clearance.radius / 2.,
                        ..gait.clearance
                    },
                );
            if is_lost && self.stray_wait <= 0. {
                (self.wants_path, self.stray_wait) = (true, STRAY_INTERVAL);
            }
            self.intended = (waypoint - position).clamp_length_max(distance);
            let mut walls = Vec::new();
            world.walls_near(
                position,
                &gait.clearance,
                self.intended.length(),
                &mut walls,
            );
            let point = position + slide(self.intended, &walls);
            self.is_landing &= course.after(from.next).is_none();
            return Place { point, ..from };
        }

        let mut end = course.advance(from, distance);
        if gait.sweeps && end.next != from.next && !is_clear(end.point) {
            let ideal = end.point;
            end = round_corner(course, from, distance, is_clear);
            // On a gentle bend, running a little wide keeps the speed up.
            let length = position.distance(ideal);
            let wide = position + (end.point - position).normalize_or_zero() * length;
            if !self.is_landing && wide.distance(ideal) < RUN_WIDE * length && is_clear(wide) {
                end.point = wide;
            }
            self.is_landing = false;
        }
        if course.is_solved && !self.is_landing && self.remaining > 4. * gait.berth() {
            end.point = give_berth(position, end.point, gait, world).unwrap_or(end.point);
        }
        self.intended = end.point - position;
        end
    }
}

/// The furthest place, up to `distance` on, that a straight step from `from` can get to.
fn round_corner(
    course: &Course,
    from: Place,
    distance: f32,
    is_clear: impl Fn(Vec2) -> bool,
) -> Place {
    let mut best = Place {
        point: course.points[from.next],
        next: course.after(from.next).unwrap_or(from.next),
    };
    let mut low = from.point.distance(best.point);
    let mut high = distance.min(course.remaining(from)).max(low);
    for _ in 0..CORNER_HALVINGS {
        let middle = low.midpoint(high);
        let place = course.advance(from, middle);
        match is_clear(place.point) {
            true => (low, best) = (middle, place),
            false => high = middle,
        }
    }
    best
}

/// Turns a step a little away from the obstacles that it would graze.
fn give_berth(from: Vec2, to: Vec2, gait: &Gait, world: &dyn Surroundings) -> Option<Vec2> {
    let (berth, length, mut walls) = (gait.berth(), from.distance(to), Vec::new());
    if berth > 0. {
        world.walls_near(to, &gait.clearance, berth, &mut walls);
    }
    let shift = keep_off(&walls, berth).clamp_length_max(length / 2.);
    let turned = from + (to + shift - from).normalize_or_zero() * length;
    (shift != Vec2::ZERO && world.is_clear(from, turned, &gait.clearance)).then_some(turned)
}
