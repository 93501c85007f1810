//! What was written for version 0.1, or saved with it, goes on working.

#[cfg(all(feature = "rapier", feature = "gizmos", not(bevy_0_20)))]
pub mod manual;
mod saves;
