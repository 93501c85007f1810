//! How wide a walker swings round a bend, or to the right of an oncoming stream.

use bevy::math::Vec2;

use super::Walker;
use super::steps::NEAR_WAYPOINT;
use crate::movement::course::{Course, Place};
use crate::movement::{Gait, Surroundings};

/// The share of its speed that an agent may lose in a crowd before it looks for a wider way.
const FREE_FLOW: f32 = 0.2;
/// How fast the lane of the stream that takes the outside grows, as a multiple of its speed.
const GIVE_ROOM: f32 = 4.;
/// The widest lane, in radii, and the largest sine of the angle at which it is made for.
const WIDEST: [f32; 2] = [24., 0.95];
/// With no bend ahead: how many radii on it aims, and the largest sine.
const STRAIGHT: [f32; 2] = [12., 0.8];
/// How far, in radii, it must be from its goal, and past where it last waited, to swing out.
const QUEUE: f32 = 8.;

impl Walker {
    /// Widens or narrows the lane over a step of some length. Returns the direction that keeps to it,
    /// if there is room.
    pub(super) fn swing_wide(
        &mut self,
        course: &Course,
        from: Place,
        length: f32,
        gait: &Gait,
        world: &dyn Surroundings,
    ) -> Option<Vec2> {
        let (lane, radius) = (std::mem::take(&mut self.lane), gait.clearance.radius);
        // Where a queue has come to a stand, there is no wider way.
        let is_queuing = self.outlook.is_hindered()
            || self.remaining < QUEUE * radius
            || self
                .waited_at
                .is_some_and(|at| self.remaining > at - QUEUE * radius);
        let is_crowded =
            !is_queuing && (lane > 0. || self.outlook.has_company && self.stall.drag > FREE_FLOW);
        if !(is_crowded || gait.least_lane() > 0.) || !course.is_solved || course.detour.is_some() {
            return None;
        }
        let bend = course.points[from.next];
        let (direction, gap) = (bend - from.point).normalize_and_length();
        let turn = |after: usize| {
            (bend - course.points[from.next - 1])
                .perp_dot(course.points[after] - bend)
                .signum()
        };
        let inside = course.after(from.next).map(turn);
        let (least, reach, widest) = match inside {
            Some(_) => (gait.least_lane(), gap, WIDEST[0] * radius),
            None => (
                0.,
                gap.min(STRAIGHT[0] * radius),
                STRAIGHT[1] * gap.min(STRAIGHT[0] * radius),
            ),
        };
        let lane = (lane + self.urge(inside) * length).clamp(0., widest) * f32::from(is_crowded);

        let is_open =
            |from: Vec2, to: Vec2| world.contains(to) && world.is_clear(from, to, &gait.clearance);
        let (share, way, ahead) = [1., 0.5, 0.25].into_iter().find_map(|share| {
            let width = Some(share * lane.max(least)).filter(|&width| width > 0.)?;
            let (sine, outward) = ((width / reach).min(WIDEST[1]), -inside.unwrap_or(1.));
            let way = direction * (1. - sine * sine).sqrt() + direction.perp() * outward * sine;
            let ahead = from.point + way * reach.max(width);
            // A doorway has no room outside its bends.
            let mut corner = course.points[from.next..]
                .windows(2)
                .take_while(|it| it[0].distance(bend) < NEAR_WAYPOINT * radius);
            let has_room = |side: &[Vec2]| {
                is_open(
                    side[0],
                    side[0] + (side[1] - side[0]).normalize_or_zero().perp() * outward * width,
                )
            };
            (is_open(from.point, ahead) && corner.all(has_room)).then_some((share, way, ahead))
        })?;
        (self.lane, self.toward) = (share * lane, ahead);
        Some(way)
    }

    /// How fast the lane should grow, given the side that the next bend turns to: 1 for left.
    /// Streams that meet keep right, so the one that turns right has the inside.
    fn urge(&self, inside: Option<f32>) -> f32 {
        let (outlook, strain) = (&self.outlook, self.stall.drag - FREE_FLOW);
        match inside {
            Some(1.) if outlook.knows_of_opposition() => GIVE_ROOM,
            Some(_) if outlook.is_opposed() => -1.,
            Some(_) => strain,
            None if outlook.knows_of_opposition() => 2. * strain,
            None => -1.,
        }
    }
}
