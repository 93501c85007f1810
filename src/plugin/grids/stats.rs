//! What pathfinding costs, as a resource and as Bevy diagnostics.

use std::time::Duration;

use bevy::diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic};
use bevy::prelude::*;

/// The work done in the latest frame. The same figures go to Bevy's diagnostics, under the paths
/// that are this type's constants.
#[derive(Resource, Clone, Copy, Debug, Default, Reflect)]
#[type_path = "bevy_navgrid::ecs::stats"]
#[reflect(Resource, Default)]
#[non_exhaustive]
pub struct PathfindingStats {
    /// The requests that were solved.
    pub solves: u32,
    /// The grid searches that those took. A goal in plain sight needs none, nor does an agent that
    /// has only moved along its path.
    pub searches: u32,
    /// The steps of work that those took, as [`PathfindingSettings`](crate::PathfindingSettings) counts them.
    #[reflect(default)]
    pub steps: u64,
    /// The requests that are left waiting for a later frame.
    pub queued: u32,
    /// The time spent solving.
    pub solve_time: Duration,
    /// The time spent following the obstacles, repairing the grid and precomputing.
    pub repair_time: Duration,
}

impl PathfindingStats {
    /// The diagnostic for [`solves`](Self::solves).
    pub const SOLVES: DiagnosticPath = DiagnosticPath::const_new("navgrid/solves");
    /// The diagnostic for [`queued`](Self::queued).
    pub const QUEUED: DiagnosticPath = DiagnosticPath::const_new("navgrid/queued");
    /// The diagnostic for [`solve_time`](Self::solve_time), in milliseconds.
    pub const SOLVE_TIME: DiagnosticPath = DiagnosticPath::const_new("navgrid/solve_time");
    /// The diagnostic for [`repair_time`](Self::repair_time), in milliseconds.
    pub const REPAIR_TIME: DiagnosticPath = DiagnosticPath::const_new("navgrid/repair_time");
}

pub fn plugin(app: &mut App) {
    app.init_resource::<PathfindingStats>()
        .add_systems(Last, measure)
        .register_diagnostic(Diagnostic::new(PathfindingStats::SOLVES))
        .register_diagnostic(Diagnostic::new(PathfindingStats::QUEUED))
        .register_diagnostic(Diagnostic::new(PathfindingStats::SOLVE_TIME).with_suffix("ms"))
        .register_diagnostic(Diagnostic::new(PathfindingStats::REPAIR_TIME).with_suffix("ms"));
}

fn measure(stats: Res<PathfindingStats>, mut diagnostics: Diagnostics) {
    for (path, value) in [
        (PathfindingStats::SOLVES, stats.solves.into()),
        (PathfindingStats::QUEUED, stats.queued.into()),
        (
            PathfindingStats::SOLVE_TIME,
            stats.solve_time.as_secs_f64() * 1e3,
        ),
        (
            PathfindingStats::REPAIR_TIME,
            stats.repair_time.as_secs_f64() * 1e3,
        ),
    ] {
        diagnostics.add_measurement(&path, || value);
    }
}
