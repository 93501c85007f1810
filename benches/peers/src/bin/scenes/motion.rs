//! Moves obstacles and agents.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::field::Places;

/// The speed of obstacles and agents, in cells a second.
pub const SPEED: f32 = 8.;
const ORBIT_RADIUS: f32 = 12.;

/// Keeps an obstacle going round a circle.
#[derive(Component)]
pub struct Orbit {
    center: Vec2,
    angle: f32,
}

impl Orbit {
    pub fn through(position: Vec2, angle: f32) -> Self {
        Self {
            center: position - Vec2::from_angle(angle) * ORBIT_RADIUS,
            angle,
        }
    }
}

pub fn orbit(time: Res<Time>, mut obstacles: Query<(&mut Transform, &mut Orbit)>) {
    for (mut transform, mut orbit) in &mut obstacles {
        orbit.angle += SPEED / ORBIT_RADIUS * time.delta_secs();
        transform.translation =
            (orbit.center + Vec2::from_angle(orbit.angle) * ORBIT_RADIUS).extend(0.);
    }
}

/// How far along its path an agent with no `PathFollower` is.
#[derive(Component, Default)]
pub struct Walker {
    next: usize,
}

impl Walker {
    /// Takes up a new path at the segment that is nearest to the agent.
    pub fn join(&mut self, points: &[Vec2], position: Vec2) {
        let gap = |&end: &usize| {
            Segment2d::new(points[end - 1], points[end])
                .closest_point(position)
                .distance(position)
        };
        self.next = match points.first() {
            Some(&start) if start == position => 1,
            _ => (1..points.len())
                .min_by(|a, b| gap(a).total_cmp(&gap(b)))
                .unwrap_or(0),
        };
    }

    /// Takes one frame's step, and says whether the path is used up.
    pub fn step(&mut self, points: &[Vec2], transform: &mut Transform, seconds: f32) -> bool {
        let Some(&waypoint) = points.get(self.next) else {
            return true;
        };
        let position = transform
            .translation
            .truncate()
            .move_towards(waypoint, SPEED * seconds);
        transform.translation = position.extend(0.);
        self.next += usize::from(position == waypoint);
        false
    }
}

/// Gives an agent that has arrived a new goal.
pub fn send_on(
    arrived: On<Arrived>,
    mut places: ResMut<Places>,
    mut requests: Query<&mut PathRequest>,
) {
    if let Ok(mut request) = requests.get_mut(arrived.entity) {
        request.target = PathTarget::Point(places.pick());
    }
}

/// Walks agents along their paths, and gives those that arrive a new goal.
pub fn walk(
    time: Res<Time>,
    mut places: ResMut<Places>,
    mut agents: Query<(&mut Transform, &mut Walker, &mut PathRequest, Ref<NavPath>)>,
) {
    for (mut transform, mut walker, mut request, path) in &mut agents {
        if path.is_changed() {
            walker.join(path.points(), transform.translation.truncate());
        }
        let used_up = walker.step(path.points(), &mut transform, time.delta_secs());
        if used_up && !matches!(path.status(), PathStatus::Pending) {
            request.target = PathTarget::Point(places.pick());
        }
    }
}
