//! The sections. To add one, write a module with a `SECTION` and list it in [`SECTIONS`].

mod budget;
mod build;
mod chasers;
mod costs;
mod crowd;
mod cuts;
mod diagnostics;
mod gizmos;
mod idle;
mod long;
mod memory;
mod moving;
mod other;
mod precompute;
mod queries;
mod repair;
mod stale;
pub mod threads;

use anyhow::Result;
use peers::course::{Course, Scope, Source};

use crate::verdicts::Verdicts;

pub const SECTIONS: &[Section] = &[
    stale::SECTION,
    moving::SECTION,
    repair::SECTION,
    build::SECTION,
    precompute::SECTION,
    memory::SECTION,
    threads::SECTION,
    budget::SECTION,
    long::SECTION,
    cuts::SECTION,
    idle::SECTION,
    crowd::SECTION,
    chasers::SECTION,
    costs::SECTION,
    queries::SECTION,
    diagnostics::SECTION,
    other::SECTION,
    gizmos::SECTION,
];

pub struct Section {
    /// What the command line calls it.
    pub name: &'static str,
    pub about: &'static str,
    /// Prints its measurements, and gives its ratios to the verdicts.
    pub run: fn(&mut Context) -> Result<()>,
}

pub struct Context {
    pub source: Source,
    pub verdicts: Verdicts,
}

impl Context {
    /// The tile maps that targets are judged on, with up to `queries` scenarios each.
    fn courses(&self, queries: usize) -> Result<Vec<Course>> {
        let mut courses = self.source.courses(queries)?;
        let scope = Scope::of(&courses);
        println!("  On {}.", scope.description());
        courses.retain(|course| scope.covers(course));
        Ok(courses)
    }
}
