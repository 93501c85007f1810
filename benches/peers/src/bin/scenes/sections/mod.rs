//! The sections. To add one, write a module with a `SECTION` and list it in [`SECTIONS`].

mod budget;
mod build;
mod chasers;
mod costs;
mod crowd;
mod cuts;
mod diagnostics;
mod digging;
mod dynamic;
mod endless;
mod flow;
mod gizmos;
mod grids;
mod idle;
mod links;
mod long;
mod memory;
mod moving;
mod other;
mod precompute;
mod queries;
mod repair;
mod stale;
mod terrain;
pub mod threads;
mod world;

use std::path::PathBuf;

use anyhow::Result;
use peers::course::{Course, Scope, Source, map_files};

use crate::verdicts::Verdicts;

pub const SECTIONS: &[Section] = &[
    stale::SECTION,
    moving::SECTION,
    digging::SECTION,
    dynamic::SECTION,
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
    terrain::SECTION,
    flow::SECTION,
    queries::SECTION,
    links::SECTION,
    grids::SECTION,
    world::SECTION,
    endless::SECTION,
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
    pub terrain: Option<PathBuf>,
    pub dynamic: Option<PathBuf>,
    pub world: Option<PathBuf>,
    pub verdicts: Verdicts,
}

impl Context {
    fn terrain_courses(&self, queries: usize) -> Result<Vec<Course>> {
        let Some(dir) = &self.terrain else {
            println!("  Maps with terrain are left out: they need --terrain.");
            return Ok(Vec::new());
        };
        (map_files(dir)?.iter())
            .map(|(name, file)| Course::with_terrain(name, file, queries))
            .collect()
    }

    /// The tile maps that targets are judged on, with up to `queries` scenarios each.
    fn courses(&self, queries: usize) -> Result<Vec<Course>> {
        let mut courses = self.source.courses(queries)?;
        let scope = Scope::of(&courses);
        println!("  On {}.", scope.description());
        courses.retain(|course| scope.covers(course));
        Ok(courses)
    }
}
