//! What the map makes of an obstacle that has lately appeared or moved.

use std::time::Duration;

/// How long an obstacle must be still before tables rely on it: a new one, and one that has moved.
/// Each time that a resting obstacle moves or goes, the tables have to be built again.
const NEW_RESTS_AFTER: Duration = Duration::from_millis(500);
const MOVED_RESTS_AFTER: Duration = Duration::from_secs(10);
/// An obstacle is on the move while its moves are at most this far apart.
const MOVING: Duration = Duration::from_millis(250);
/// Paths keep as far from a moving obstacle as it goes in this many seconds, within `ROOM` cells.
const ROOM_SECONDS: f64 = 0.4;
const ROOM: (f64, f64) = (0.25, 8.);

pub struct Motion {
    moved_at: Option<Duration>,
    rests_at: Duration,
    /// The extra distance, in cells, that smoothed paths try to keep from it.
    pub room: f32,
}

impl Motion {
    pub fn appeared(now: Duration) -> Self {
        Self {
            moved_at: None,
            rests_at: now + NEW_RESTS_AFTER,
            room: 0.,
        }
    }

    /// An agent that stands in the way may walk off at any time.
    pub fn never_resting() -> Self {
        Self {
            rests_at: Duration::MAX,
            ..Self::appeared(Duration::ZERO)
        }
    }

    /// `distance` gives how far it has gone, in cells, unless it has changed too much to tell.
    pub fn moved(
        before: Option<&Self>,
        now: Duration,
        distance: impl FnOnce() -> Option<f64>,
    ) -> Self {
        let room = before.and_then(|before| match now - before.moved_at? {
            Duration::ZERO => Some(before.room),
            elapsed if elapsed > MOVING => None,
            elapsed => {
                let speed = distance()? / elapsed.as_secs_f64();
                Some((speed * ROOM_SECONDS).clamp(ROOM.0, ROOM.1) as f32)
            }
        });
        Self {
            moved_at: Some(now),
            rests_at: now + MOVED_RESTS_AFTER,
            room: room.unwrap_or(0.),
        }
    }

    pub fn has_stopped(&self, now: Duration) -> bool {
        self.moved_at.is_some_and(|at| now - at > MOVING)
    }

    pub fn is_over(&self, now: Duration) -> bool {
        self.rests_at <= now
    }
}
