//! Tests through the public API. They are one binary because each one links all of Bevy.

mod maps;
mod promises;
mod search;
mod support;
