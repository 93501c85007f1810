//! Links: the paths that take them, and what happens when they come, change and go.

mod changes;
mod optimal;
