//! How wide a walker swings round a bend.

use bevy::math::Vec2;

use super::Walker;
use super::steps::NEAR_WAYPOINT;
use crate::movement::course::{Course, Place};
use crate::movement::{Gait, Surroundings};

/// The share of its speed that an agent may lose in a crowd before it looks for a wider way.
const FREE_FLOW: f32 = 0.1;
/// How fast the lane of the stream that takes the outside grows, as a multiple of its speed.
const GIVE_ROOM: f32 = 16.;
/// The widest lane, in radii, and the same for a stream that has another outside it.
const WIDEST: f32 = 20.;
const INSIDE: f32 = 4.;
/// The sine of the steepest angle at which a lane is made for.
const STEEPEST: f32 = 0.95;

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
        let (widest, strain) = (WIDEST * radius, self.stall.drag - FREE_FLOW);
        // Where a queue has come to a stand, there is no wider way.
        let is_queuing = self.outlook.is_hindered()
            || self.remaining < widest
            || (self.waited_at).is_some_and(|at| self.remaining > at - widest / 2.);
        let is_crowded = !is_queuing && (lane > 0. || self.outlook.has_company && strain > 0.);
        if !(is_crowded || gait.least_lane() > 0.) || !course.is_solved || course.detour.is_some() {
            return None;
        }
        let (bend, after) = (
            course.points[from.next],
            course.points[course.after(from.next)?],
        );
        let (direction, gap) = (bend - from.point).normalize_and_length();
        let outward = -(bend - course.points[from.next - 1])
            .perp_dot(after - bend)
            .signum();
        // A new path may find that the lane has led past the outside of the bend. To keep it would lead back.
        let has_overshot = std::mem::replace(&mut self.swing, (bend, outward)) == (bend, -outward);
        let lane = if has_overshot { 0. } else { lane };
        // Streams that meet keep right, so the one that turns right has the inside.
        let urge = match self.outlook.knows_of_opposition() {
            true if outward < 0. => GIVE_ROOM,
            true if lane > INSIDE * radius => -1.,
            _ => strain,
        };
        let lane = (lane + urge * length).clamp(0., widest) * f32::from(is_crowded);

        let is_open =
            |from: Vec2, to: Vec2| world.contains(to) && world.is_clear(from, to, &gait.clearance);
        let (share, way, ahead) = [1., 0.5, 0.25].into_iter().find_map(|share| {
            let width = Some(share * lane.max(gait.least_lane())).filter(|&width| width > 0.)?;
            let sine = (width / gap).min(STEEPEST);
            let way = direction * (1. - sine * sine).sqrt() + direction.perp() * outward * sine;
            let ahead = from.point + way * gap.max(width);
            // A doorway has no room outside its bends.
            let mut corner = course.points[from.next..]
                .windows(2)
                .take_while(|it| it[0].distance(bend) < NEAR_WAYPOINT * radius);
            let has_room = |side: &[Vec2]| {
                let out = (side[1] - side[0]).normalize_or_zero().perp() * outward;
                is_open(side[0], side[0] + out * width)
            };
            (is_open(from.point, ahead) && corner.all(has_room)).then_some((share, way, ahead))
        })?;
        (self.lane, self.toward) = (share * lane, ahead);
        Some(way)
    }
}
