//! The docks of one map in its guide, which gives the walks to all of them at once.

use std::cmp::Ordering;

use bevy::math::IVec2;

use super::chart::Chart;
use super::column::Column;
use crate::route::Planner;
use crate::search::{Gauge, Gazetteer};

pub struct Directory {
    gazetteer: Gazetteer,
    /// For the entries and for the exits, each lane that has one on the map, with its number in the gazetteer.
    ends: [Vec<(u16, u16)>; 2],
}

/// Morton's order, which keeps neighbours together.
fn z_order(a: &IVec2, b: &IVec2) -> Ordering {
    let axis = usize::from((a.y ^ b.y).leading_zeros() <= (a.x ^ b.x).leading_zeros());
    a[axis].cmp(&b[axis])
}

impl Directory {
    pub fn new(chart: &Chart, floor: usize) -> Self {
        let ends = |end: usize| {
            chart
                .lanes
                .iter()
                .map(move |it| it.stops[end].place())
                .zip(0..)
                .filter(move |it| it.0.0 == floor)
        };
        let mut cells = Vec::from_iter(ends(0).chain(ends(1)).map(|it| it.0.1));
        cells.sort_unstable_by(z_order);
        cells.dedup();
        let number = |cell: IVec2| cells.partition_point(|it| z_order(it, &cell).is_lt()) as u16;
        let ends = [0, 1].map(|end| {
            ends(end)
                .map(|((_, cell), lane)| (lane, number(cell)))
                .collect()
        });
        Self {
            gazetteer: Gazetteer::new(cells),
            ends,
        }
    }

    pub fn is_done(&self) -> bool {
        self.gazetteer.listed == self.gazetteer.cells.len()
    }

    /// Lists one more dock, and returns the signposts that it has looked at. `None` if the map's guide is of no use for this.
    pub fn advance(&mut self, planner: &Planner) -> Option<usize> {
        let cell = self.gazetteer.cells[self.gazetteer.listed];
        planner
            .charted_graph()
            .gauge(&[cell])?
            .list_in(&mut self.gazetteer)
    }

    /// Raises the bounds for the lanes' entries, and for their exits if those are given, to what a gauge says.
    pub fn raise<'a>(
        &self,
        gauge: &Gauge,
        planner: &Planner,
        columns: impl IntoIterator<Item = &'a mut Column>,
    ) -> Option<()> {
        let (distances, scale) = gauge.to_all(&self.gazetteer)?;
        let scale = planner.caster.layout.units(scale);
        for (column, ends) in columns.into_iter().zip(&self.ends) {
            for &(lane, place) in ends {
                let (bound, walk) = (
                    &mut column[lane.into()],
                    distances[usize::from(place)] * scale,
                );
                *bound = if walk > *bound { walk } else { *bound };
            }
        }
        Some(())
    }
}
