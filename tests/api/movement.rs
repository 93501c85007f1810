//! Followers, crowds and the chase, in a headless app with real physics.

mod chase;
mod crowds;
mod following;
mod hunting;
mod options;
mod schedules;
mod stage;
