//! Tests through the public API. They are one binary because each one links all of Bevy.

mod cases;
mod changes;
mod costs;
mod faults;
mod gaps;
#[cfg(feature = "gizmos")]
mod gizmos;
mod grid;
mod maps;
mod memory;
mod model;
mod movement;
mod promises;
mod queries;
mod released;
mod repathing;
mod requests;
mod scheduling;
mod search;
mod shapes;
mod support;
