//! The pathfinders that are compared, and the settings each is tried at.

use anyhow::{Context, Result};
use peers::{
    course::Course,
    solvers::{
        AStar, CellSearch, JumpPoints, Northstar, NorthstarAnyAngle, Polyanya, SmoothPath,
        collider_grid, tile_grid,
    },
    trial::Trial,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Row {
    Pathfinding,
    GridPathfinding,
    Northstar,
    NorthstarAnyAngle,
    Polyanya,
    Search,
    Path,
}

impl Row {
    pub const ALL: [Row; 7] = [
        Row::Pathfinding,
        Row::GridPathfinding,
        Row::Northstar,
        Row::NorthstarAnyAngle,
        Row::Polyanya,
        Row::Search,
        Row::Path,
    ];

    pub fn parse(name: &str) -> Result<Row> {
        let row = Row::ALL.into_iter().find(|row| row.name() == name);
        row.with_context(|| format!("the rows are {}", Row::ALL.map(Row::name).join(", ")))
    }

    pub fn name(self) -> &'static str {
        match self {
            Row::Pathfinding => "pathfinding",
            Row::GridPathfinding => "grid_pathfinding",
            Row::Northstar => "northstar",
            Row::NorthstarAnyAngle => "northstar_any",
            Row::Polyanya => "polyanya",
            Row::Search => "search",
            Row::Path => "path",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Row::Pathfinding => "pathfinding, A*",
            Row::GridPathfinding => "grid_pathfinding, cuts corners",
            Row::Northstar => "bevy_northstar, refined",
            Row::NorthstarAnyAngle => "bevy_northstar, any-angle",
            Row::Polyanya => "polyanya, any-angle",
            Row::Search => "bevy_navgrid, grid path",
            Row::Path => "bevy_navgrid, smoothed path",
        }
    }

    pub fn is_ours(self) -> bool {
        matches!(self, Row::Search | Row::Path)
    }

    /// Runs the course at each setting worth trying, and keeps the fastest.
    pub fn run(self, course: &Course) -> Result<Trial> {
        let map = &course.map;
        match self {
            Row::Pathfinding => Trial::run(course, || Ok(AStar::new(map))),
            Row::GridPathfinding => faster(
                [true, false]
                    .map(|pruning| Trial::run(course, || Ok(JumpPoints::new(map, pruning)))),
            ),
            Row::Northstar => faster(
                Northstar::CHUNK_SIZES
                    .map(|size| Trial::run(course, || Ok(Northstar::new(map, size)))),
            ),
            // One query can take over a second.
            Row::NorthstarAnyAngle => Trial::run(&course.sample(15), || {
                Ok(NorthstarAnyAngle(Northstar::new(map, 32)))
            }),
            Row::Polyanya => Trial::run(course, || Polyanya::new(&course.region)),
            Row::Search => Trial::run(course, || tile_grid(map).map(CellSearch)),
            Row::Path => Trial::run(course, || collider_grid(map).map(SmoothPath)),
        }
    }
}

fn faster([first, second]: [Result<Trial>; 2]) -> Result<Trial> {
    Ok(std::cmp::min_by(first?, second?, |a, b| {
        a.answers.times.mean().total_cmp(&b.answers.times.mean())
    }))
}
