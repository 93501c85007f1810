//! Lower bounds between all the lanes of a chart, which spare a route most of its look round.

use bevy::math::IVec2;

use super::chart::{Chart, Edition, Lane};
use super::column::Column;
use super::directory::Directory;
use crate::route::Planner;
use crate::search::SLICE;

/// With more lanes than this it would take too much memory, and too long to build.
pub const MOST_LANES: usize = 1024;
/// What a look at a guide counts for, in the steps of a slice, and how many sums and signposts count for one.
const STEPS_PER_LOOK: usize = 16;
const SUMS_A_STEP: usize = 40;
const POSTS_A_STEP: usize = 6;

type Outline = ([((usize, IVec2), usize); 2], f32);

fn outline(lane: &Lane) -> Outline {
    (
        lane.stops.each_ref().map(|it| (it.place(), it.district)),
        lane.cost,
    )
}

pub struct Closure {
    editions: Vec<Edition>,
    lanes: Vec<Outline>,
    /// For each map whose guide has hubs, if it pays.
    pub directories: Vec<Option<Directory>>,
    /// For each lane, the walk from its exit to each entry.
    pub walks: Vec<Column>,
    /// For each lane, the way to its entry from each exit, by any lanes.
    pub ways: Vec<Column>,
    /// How many lanes those have been let go by.
    pivots: usize,
}

impl Closure {
    pub fn new(chart: &Chart) -> Self {
        // Where most lanes are shortcuts, every route is short and looks at few of them.
        let is_dense = 2
            * (0..chart.lanes.len())
                .filter(|&it| chart.shortcuts[it] == 0.)
                .count()
            > chart.lanes.len();
        Self {
            editions: chart.editions.iter().map(|it| it.0).collect(),
            lanes: chart.lanes.iter().map(outline).collect(),
            directories: (0..chart.editions.len())
                .map(|it| (!is_dense).then(|| Directory::new(chart, it)))
                .collect(),
            walks: Vec::new(),
            ways: Vec::new(),
            pivots: 0,
        }
    }

    pub fn fits(&self, chart: &Chart) -> bool {
        chart.editions.iter().map(|it| &it.0).eq(&self.editions)
            && chart
                .lanes
                .iter()
                .map(outline)
                .eq(self.lanes.iter().copied())
    }

    /// Goes on as far as the slices go, and returns whether it is done.
    pub fn advance(&mut self, chart: &Chart, planners: &[Planner], slices: &mut u64) -> bool {
        let (count, mut steps) = (self.lanes.len(), 0);
        while self.pivots < count && *slices > 0 {
            let unfinished =
                self.directories.iter_mut().zip(planners).find(|it| {
                    self.walks.is_empty() && it.0.as_ref().is_some_and(|it| !it.is_done())
                });
            steps += if let Some((directory, planner)) = unfinished {
                let looks = directory.as_mut().and_then(|it| it.advance(planner));
                directory.take_if(|_| looks.is_none());
                STEPS_PER_LOOK * 8 + looks.unwrap_or(0) / POSTS_A_STEP
            } else if self.walks.len() < count {
                self.add_walks(chart, planners)
            } else if self.ways.len() < count {
                let entry = self.ways.len();
                self.ways
                    .push(Column::of(self.walks.iter().map(|walks| walks[entry])));
                count / 4
            } else {
                self.add_pivot(chart)
            };
            *slices = slices.saturating_sub((steps / SLICE as usize) as u64);
            steps %= SLICE as usize;
        }
        self.pivots == count
    }

    /// This and the next return their steps.
    fn add_walks(&mut self, chart: &Chart, planners: &[Planner]) -> usize {
        let exit = &chart.lanes[self.walks.len()].stops[1];
        let (planner, mut steps) = (&planners[exit.floor], chart.lanes.len() / 4);
        let mut walks = Column::from_iter(chart.entries.bounds(
            planner,
            exit.district,
            [exit.dock.cell; 2],
        ));
        let gauge = planner.charted_graph().gauge(&[exit.dock.cell]);
        if let Some((gauge, directory)) = gauge.as_ref().zip(self.directories[exit.floor].as_ref())
        {
            directory.raise(gauge, planner, [&mut walks]);
            steps += STEPS_PER_LOOK * 16 + chart.lanes.len();
        } else if let Some(gauge) = gauge {
            // The first lane of a district looks all its docks up.
            let is_first = !chart.lanes[..self.walks.len()]
                .iter()
                .any(|it| it.stops[1].district == exit.district);
            for (number, lane) in chart
                .lanes
                .iter()
                .enumerate()
                .filter(|it| it.1.stops[0].district == exit.district)
            {
                walks[number] = walks[number].max(
                    planner
                        .caster
                        .layout
                        .units(lane.stops[0].dock.measure(&gauge)),
                );
                steps += STEPS_PER_LOOK * if is_first { 32 } else { 1 };
            }
        }
        self.walks.push(walks);
        steps
    }

    /// One round of Floyd and Warshall's algorithm.
    fn add_pivot(&mut self, chart: &Chart) -> usize {
        let (pivot, mut steps) = (self.pivots, 0);
        let to_pivot = self.ways[pivot].clone();
        for ways in &mut self.ways {
            let beyond = chart.costs[pivot] + ways[pivot];
            if beyond.is_finite() {
                ways.lower(to_pivot.groups().map(|before| before + beyond));
                steps += 1 + chart.lanes.len() / SUMS_A_STEP;
            }
        }
        self.pivots += 1;
        steps + chart.lanes.len() / 8
    }
}
