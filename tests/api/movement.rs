//! Followers, crowds and the chase, in a headless app with real physics.

mod battles;
mod bodies;
mod chase;
mod crossing;
mod crowds;
mod decks;
mod field;
mod following;
mod gaits;
mod hunting;
mod options;
mod passing;
mod pursuit;
mod schedules;
mod stage;
mod steadiness;
