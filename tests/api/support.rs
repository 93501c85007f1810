//! What the tests share: a headless app, a judge of clearance, and random worlds.

pub mod app;
pub mod judge;
pub mod process;
pub mod random;
pub mod reference;
pub mod shapes;
