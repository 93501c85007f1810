//! What the tests share: a headless app, a judge of clearance, and random worlds.

pub mod app;
pub mod backend;
pub mod judge;
pub mod linked;
pub mod placing;
pub mod process;
pub mod random;
pub mod reference;
pub mod shapes;
