//! Tests through the public API. They are one binary because each one links all of Bevy.

#![cfg_attr(
    not(feature = "rapier"),
    allow(dead_code, reason = "most tests need Rapier")
)]

#[cfg(feature = "avian")]
mod avian;
#[cfg(feature = "rapier")]
mod cases;
#[cfg(feature = "rapier")]
mod changes;
#[cfg(feature = "rapier")]
mod costs;
#[cfg(feature = "rapier")]
mod endless;
#[cfg(feature = "rapier")]
mod faults;
#[cfg(feature = "rapier")]
mod gaps;
#[cfg(all(feature = "rapier", feature = "gizmos"))]
mod gizmos;
#[cfg(feature = "rapier")]
mod grid;
mod kinds;
mod lifecycle;
#[cfg(feature = "rapier")]
mod links;
mod local_grids;
#[cfg(feature = "rapier")]
mod long_frames;
mod maps;
#[cfg(feature = "rapier")]
mod memory;
mod model;
#[cfg(feature = "rapier")]
mod movement;
mod nav_shapes;
mod promises;
#[cfg(feature = "rapier")]
mod queries;
mod released;
#[cfg(feature = "rapier")]
mod repathing;
#[cfg(feature = "rapier")]
mod requests;
#[cfg(feature = "rapier")]
mod scheduling;
#[cfg(feature = "rapier")]
mod search;
#[cfg(feature = "rapier")]
mod shapes;
mod support;
mod tables;
mod world;
