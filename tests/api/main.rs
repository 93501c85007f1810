//! Tests through the public API. They are one binary because each one links all of Bevy.

mod costs;
mod maps;
mod promises;
mod queries;
mod search;
mod support;
