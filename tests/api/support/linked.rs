//! A plain Dijkstra over the public cells and costs of several grids, and links between them.

use std::collections::HashMap;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use pathfinding::prelude::dijkstra_reach;

use super::judge::cells;

/// The whole number that stands for a cost of one world unit.
const UNIT: f64 = 1e7;

/// A cell, with the number of its grid.
pub type Node = (usize, IVec2);

/// One direction of a link.
pub type Way = (Node, Node, f32);

struct Sheet {
    size: IVec2,
    cell_size: f64,
    /// Infinite where the agent can't stand.
    rates: Vec<f32>,
}

pub struct Reference {
    sheets: Vec<Sheet>,
    steps: Vec<IVec2>,
    pub ways: Vec<Way>,
}

impl Reference {
    pub fn new(grids: &[&NavGrid], ways: Vec<Way>, options: &PathOptions) -> Self {
        let sheet = |grid: &&NavGrid| {
            let rate = |cell: IVec2| {
                grid.is_walkable(cell, options)
                    .then(|| grid.cost(cell, options))
                    .flatten()
            };
            let rates = cells(grid)
                .map(|cell| rate(cell).unwrap_or(f32::INFINITY))
                .collect();
            Sheet {
                size: grid.size().as_ivec2(),
                cell_size: grid.cell_size().into(),
                rates,
            }
        };
        let longest = if options.neighbors == Neighbors::Eight {
            2
        } else {
            1
        };
        let steps = (0..9)
            .map(|i| IVec2::new(i % 3 - 1, i / 3 - 1))
            .filter(|it| (1..=longest).contains(&it.length_squared()));
        Self {
            sheets: grids.iter().map(sheet).collect(),
            steps: steps.collect(),
            ways,
        }
    }

    fn rate(&self, (grid, cell): Node) -> Option<f64> {
        let Sheet { size, rates, .. } = &self.sheets[grid];
        let is_inside = cell.cmpge(IVec2::ZERO).all() && cell.cmplt(*size).all();
        is_inside
            .then(|| f64::from(rates[(cell.y * size.x + cell.x) as usize]))
            .filter(|it| it.is_finite())
    }

    pub fn is_free(&self, node: Node) -> bool {
        self.rate(node).is_some()
    }

    /// The cost in world units from the nearest of some free cells to each that can be reached.
    pub fn costs_from(&self, sources: &[Node]) -> HashMap<Node, f32> {
        self.flood(sources, self.ways.iter().copied())
    }

    /// The cost from each cell to the nearest of some.
    pub fn costs_to(&self, goals: &[Node]) -> HashMap<Node, f32> {
        self.flood(
            goals,
            self.ways.iter().map(|&(from, to, cost)| (to, from, cost)),
        )
    }

    fn flood(&self, sources: &[Node], ways: impl Iterator<Item = Way>) -> HashMap<Node, f32> {
        let mut leaps: HashMap<Option<Node>, Vec<(Node, f64)>> = HashMap::new();
        leaps.insert(None, sources.iter().map(|&it| (it, 0.)).collect());
        ways.for_each(|(from, to, cost)| {
            leaps.entry(Some(from)).or_default().push((to, cost.into()))
        });
        let step = |(grid, cell): Node, step: IVec2| {
            let rate = |step: IVec2| self.rate((grid, cell + step));
            rate(step.with_x(0)).and(rate(step.with_y(0)))?;
            Some((
                (grid, cell + step),
                step.as_dvec2().length()
                    * self.sheets[grid].cell_size
                    * rate(IVec2::ZERO)?.midpoint(rate(step)?),
            ))
        };
        let successors = |node: &Option<Node>| {
            let steps = node
                .iter()
                .flat_map(|&node| self.steps.iter().filter_map(move |&it| step(node, it)));
            let all = steps.chain(leaps.get(node).into_iter().flatten().copied());
            Vec::from_iter(all.map(|(next, cost)| (Some(next), (cost * UNIT) as u64)))
        };
        let reached = dijkstra_reach(&None, successors);
        reached
            .filter_map(|it| Some((it.node?, (it.total_cost as f64 / UNIT) as f32)))
            .collect()
    }
}

/// The walks of a path.
pub fn walks(path: &NavPath) -> impl Iterator<Item = (GridId, &[Vec2])> {
    path.legs().filter_map(|leg| match leg {
        PathLeg::Walk { grid, points } => Some((grid, points)),
        PathLeg::Link(_) => None,
    })
}

/// Checks that each link leads from the end of one walk to the start of the next, and that the agent fits along each walk.
#[track_caller]
pub fn assert_sound<'a>(
    path: &NavPath,
    grid: impl Fn(GridId) -> &'a NavGrid,
    options: &PathOptions,
    context: &str,
) {
    let all = Vec::from_iter(walks(path));
    assert_eq!(all.len(), path.links().len() + 1, "{context}");
    for (pair, link) in all.windows(2).zip(path.links()) {
        let ends: [GridPoint; 2] = [
            (pair[0].0, *pair[0].1.last().unwrap()).into(),
            (pair[1].0, pair[1].1[0]).into(),
        ];
        assert_eq!(ends, [link.from, link.to], "{context}");
    }
    for (id, points) in all {
        let is_clear = |it: &[Vec2]| grid(id).line_of_sight(it[0], it[1], options);
        assert!(
            points.windows(2).all(is_clear),
            "{context}: {points:?} is not clear"
        );
    }
}
