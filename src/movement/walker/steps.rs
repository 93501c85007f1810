//! The step that a walker takes: along its course, or straight after its target. None enters an obstacle.

use bevy::math::Vec2;

use super::{STRAY_INTERVAL, State, Walker};
use crate::geometry::project;

use crate::movement::course::{Course, Place};
use crate::movement::halving::furthest;
use crate::movement::pursuit::Homing;
use crate::movement::walls::keep_off;
use crate::movement::{Gait, Surroundings};

/// How near, in radii, an agent that is off its course must get to a waypoint to head for the next.
pub(super) const NEAR_WAYPOINT: f32 = 4.;
/// The seconds between two looks along the whole way to the next waypoint.
const LOOK_INTERVAL: f32 = 0.2;

/// How far outside a bend a step may end, as a share of its length.
const RUN_WIDE: f32 = 0.3;

impl Walker {
    /// Where the agent is on the course, skipping the waypoints that it has been carried past.
    /// `None` if it is beyond the clear part of a cut path.
    pub(super) fn find_place(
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
        let is_jostled = self.target - self.position != self.intended || self.lane > 0.;
        for _ in 0..last {
            let Some(after) = course.after(place.next) else {
                break;
            };
            let gap = point.distance(course.points[place.next]);
            let is_crowded = is_jostled && gap < NEAR_WAYPOINT * gait.clearance.radius;
            let is_blocked = self.stall.seconds > 0. && gap < gait.tolerance(world);
            // A way round standers is no use if it is cut short through them.
            let clearance = match course.detour {
                Some(clearance) => clearance,
                // From a lane the line to the next corner may brush that, and sliding deals with it.
                None if self.lane.max(gait.least_lane()) > 0. => gait.clearance.slim(),
                None => gait.clearance,
            };
            let sees_on = || world.is_clear(point, course.points[after], &clearance);
            let may_skip = is_crowded
                || course.is_solved
                    && gap < 3. * gait.berth()
                    && (gait.least_lane() == 0. || self.stall.seconds > 0.)
                || gait.turn_rate.is_some() && gap < gait.tolerance(world)
                || course.has_passed(place)
                    && (self.lane < gait.clearance.radius
                        || course.has_passed_outgoing(place, after));
            if !(is_blocked || may_skip && (!course.is_solved || sees_on())) {
                break;
            }
            place.next = after;
        }
        Some(place)
    }

    pub(super) fn step_after(
        &mut self,
        homing: &Homing,
        position: Vec2,
        gait: &Gait,
        world: &dyn Surroundings,
        seconds: f32,
    ) -> Vec2 {
        let braking = (self.remaining, homing.flight.unwrap_or(0.).max(0.));
        self.speed = gait.next_speed(self.speed, homing.speed(gait, seconds), braking, seconds);
        let most = self.remaining + braking.1 * seconds;
        self.is_landing = homing.flight.is_none() && self.speed * seconds >= most;
        let step = homing.toward * (self.speed * seconds).min(most);
        let step = self
            .turn(step, self.remaining, gait, seconds)
            .unwrap_or(step);
        let end = position + world.slide(position, step, &gait.clearance);
        self.intended = end - position;
        end
    }

    pub(super) fn step_along(
        &mut self,
        course: &Course,
        from: Place,
        gait: &Gait,
        world: &dyn Surroundings,
        seconds: f32,
    ) -> Vec2 {
        let (position, waypoint) = (from.point, course.points[from.next]);
        let distance = self.pace(course, gait, seconds);
        let is_clear = |to: Vec2| world.is_clear(position, to, &gait.clearance);
        let segment_start = course.points[from.next.saturating_sub(1)];
        let foot = project(position.into(), segment_start.into(), waypoint.into());
        let off_course = foot.as_vec2().distance(position);
        if course.escapes
            && from.next == 1
            && off_course < world.cell_size()
            && !world.fits(position, &gait.clearance)
        {
            self.state = State::Escaping;
        }

        let straight = (waypoint - position).clamp_length_max(distance.min(self.speed * seconds));
        let is_on_course = self.state == State::Escaping || off_course < world.drift();
        let is_astray =
            course.is_solved && !is_on_course && !self.sees(waypoint, position, distance, is_clear);
        if is_astray {
            // Sliding gets it round a corner that it only brushes.
            let slim = gait.clearance.slim();
            if self.stall.seconds > STRAY_INTERVAL || !world.is_clear(position, waypoint, &slim) {
                self.call_for_path();
            }
        }
        let wide = self
            .swing_wide(course, from, straight.length(), gait, world)
            .map(|way| way * straight.length());
        let turned = self.turn(
            wide.unwrap_or(straight),
            position.distance(waypoint),
            gait,
            seconds,
        );
        if let Some(step) = turned
            .or(wide)
            .or((is_astray || gait.turn_rate.is_some()).then_some(straight))
            .filter(|_| self.state != State::Escaping)
        {
            self.is_landing &= self.remaining <= position.distance(waypoint) && step == straight;
            self.intended = (position + step) - position;
            return position
                + if course.is_solved {
                    world.slide(position, step, &gait.clearance)
                } else {
                    step
                };
        }

        let mut end = course.advance(from, distance);
        // A crowd that holds it up takes its step for a straight line, too.
        let is_straight = gait.sweeps || gait.avoids && self.stall.drag > 0.5;
        if is_straight && end.next != from.next && !is_clear(end.point) {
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
        if course.is_solved
            && !self.is_landing
            && gait.berth() > 0.
            && self.remaining > 4. * gait.berth()
        {
            end.point = give_berth(position, end.point, gait, world).unwrap_or(end.point);
        }
        if end.next != from.next {
            self.toward = course.points[end.next];
        }
        (self.intended, self.next) = (end.point - position, end.next);
        end.point
    }

    /// Whether the way to a waypoint is clear. Just after it was, only the next step's worth is looked at.
    fn sees(
        &mut self,
        waypoint: Vec2,
        position: Vec2,
        step: f32,
        is_clear: impl Fn(Vec2) -> bool,
    ) -> bool {
        let can_step = || {
            self.elbow_room.at(position) > step || is_clear(position.move_towards(waypoint, step))
        };
        if self.look_wait > 0. && can_step() {
            return true;
        }
        let is_seen = is_clear(waypoint);
        self.look_wait = LOOK_INTERVAL * f32::from(is_seen);
        is_seen
    }

    /// Sets the speed, and returns the distance to go along the course in this step.
    fn pace(&mut self, course: &Course, gait: &Gait, seconds: f32) -> f32 {
        let remaining = if course.repeats {
            f32::MAX
        } else {
            self.remaining
        };
        self.speed = gait.next_speed(self.speed, gait.speed, (remaining, self.footing), seconds);
        let distance = self.speed * seconds;
        self.is_landing = !course.repeats
            && course.beyond <= gait.stopping_distance + gait.clearance.radius
            && distance * 1.0001 >= remaining;
        match self.is_landing {
            true if gait.stopping_distance == 0. => f32::INFINITY,
            true => remaining,
            false => distance,
        }
    }

    /// A step that is turned back to what the turn rate allows, if it is more than that from the last.
    /// It is slow enough for its arc to reach a point that is `distance` away.
    fn turn(&self, step: Vec2, distance: f32, gait: &Gait, seconds: f32) -> Option<Vec2> {
        let (rate, heading) = (gait.turn_rate?, self.intended.try_normalize()?);
        let angle = heading.angle_to(step.try_normalize()?);
        let arc = distance / (2. * angle.abs().min(std::f32::consts::FRAC_PI_2).sin());
        let length = step.length().min(rate * arc * seconds);
        (angle.abs() > rate * seconds && !self.is_shuffling(gait))
            .then(|| Vec2::from_angle((rate * seconds).copysign(angle)).rotate(heading) * length)
    }
}

/// The furthest place, up to `distance` on, that a straight step from `from` can get to.
fn round_corner(
    course: &Course,
    from: Place,
    distance: f32,
    is_clear: impl Fn(Vec2) -> bool,
) -> Place {
    let corner = Place {
        point: course.points[from.next],
        next: course.after(from.next).unwrap_or(from.next),
    };
    let least = from.point.distance(corner.point);
    let most = distance.min(course.remaining(from)).max(least);
    let best = furthest(least, most, |it| is_clear(course.advance(from, it).point));
    if best > least {
        course.advance(from, best)
    } else {
        corner
    }
}

/// Turns a step a little away from the obstacles that it would graze.
fn give_berth(from: Vec2, to: Vec2, gait: &Gait, world: &dyn Surroundings) -> Option<Vec2> {
    let (berth, length, mut walls) = (gait.berth(), from.distance(to), Vec::new());
    world.walls_near(to, &gait.clearance, berth, &mut walls);
    let shift = keep_off(&walls, berth).clamp_length_max(length / 2.);
    let turned = from + (to + shift - from).normalize_or_zero() * length;
    (shift != Vec2::ZERO && world.is_clear(from, turned, &gait.clearance)).then_some(turned)
}
