//! When a table is built again: over frames, or while a caller waits.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The frames without a change that building waits for, and the frames after which it waits no longer.
const QUIET_FRAMES: u64 = 4;
const PATIENCE: u64 = 30;
/// Hubs are kept for so many frames, and this many times those that they took to build.
const LIFE: (u64, u64) = (300, 6);
/// Hubs pay once there has been a search for each so many corners.
const CORNERS_A_USE: usize = 8;

/// `changed` is always a [`Version::changed`](crate::map::Version::changed).
#[derive(Default)]
pub struct Timing {
    /// The frames that the last build took, and those since it ended.
    took: u64,
    age: u64,
    /// The last change that was seen, and the frames for which it has stayed the last.
    seen: (u64, u64),
    /// The change that a caller last waited at.
    waited_at: Option<u64>,
    /// The searches since then, those before that since the last build, and how many pay for another.
    uses: AtomicUsize,
    earned: usize,
    price: usize,
}

impl Timing {
    pub fn begin_build(&mut self) {
        (self.took, self.age, self.earned) = (0, 0, 0);
    }

    pub fn set_corners(&mut self, corners: usize) {
        self.price = corners / CORNERS_A_USE;
    }

    /// Has it wait for quiet again.
    pub fn put_off(&mut self) {
        self.age = 0;
    }

    /// Counts a frame, and returns whether it is time to build.
    pub fn tick(&mut self, changed: u64, is_building: bool, has_hubs: bool) -> bool {
        self.seen = (
            changed,
            if self.seen.0 == changed {
                self.seen.1 + 1
            } else {
                0
            },
        );
        *(if is_building {
            &mut self.took
        } else {
            &mut self.age
        }) += 1;
        (!has_hubs || self.age >= LIFE.0 + LIFE.1 * self.took)
            && (self.seen.1 >= QUIET_FRAMES || self.age >= PATIENCE)
    }

    /// Counts a search, as far as that matters.
    pub fn note_use(&self) {
        if self.uses.load(Relaxed) < self.price {
            self.uses.fetch_add(1, Relaxed);
        }
    }

    /// Notes that a caller waits, and returns whether it has done so before with no change between.
    pub fn is_asked_again(&mut self, changed: u64) -> bool {
        self.waited_at.replace(changed) == Some(changed)
    }

    /// Whether the last build has paid for itself, or the level is still being loaded.
    pub fn has_paid(&mut self) -> bool {
        let uses = std::mem::take(self.uses.get_mut());
        self.earned += uses;
        uses == 0 || self.earned >= self.price
    }
}
