//! Brings the labels up to date with ground that has been freed.
//!
//! Ways only get cheaper, so each hub's tree goes on growing from the new edges, the first hubs first.

use bevy::math::IVec2;

use super::labelling::{Grower, Twig};
use super::{Hubs, Signpost};
use crate::search::corner_graph::{CornerGraph, FAR};
use crate::search::pace::Pace;
use crate::search::subgoals::Neighborhood;

/// A change that gives more than this is too large to be worth repairing.
const MOST_SEEDS: usize = 100_000;

impl Hubs {
    /// `touched` is what [`Subgoals::free`](crate::search::subgoals::Subgoals::free) gave. Fails if the labels
    /// outgrow their room.
    pub async fn repair(
        &mut self,
        graph: &mut CornerGraph,
        touched: &[IVec2],
        pace: &mut Pace,
    ) -> Option<()> {
        let count = Some(graph.corners.count()).filter(|&it| it <= Self::MOST_CORNERS)?;
        for corner in self.labels.corners() as u16..count as u16 {
            // New corners take the last ranks.
            self.labels.add_corner();
            self.labels.put(
                corner.into(),
                Signpost {
                    cost: 0,
                    hub: corner,
                    next: corner,
                },
            );
            self.ranked.push(corner);
        }
        self.ramps.repair(&graph.corners, touched, pace).await;
        // Both ends of a new edge are in plain sight of the change.
        let (mut ends, mut seen) = (Vec::new(), Neighborhood::new());
        for &cell in touched {
            let steps = graph.corners.neighbors(cell, &mut seen);
            seen.push((graph.corners.index(cell), 0));
            ends.extend(seen.iter().filter_map(|it| graph.corners.number(it.0)));
            pace.work(2 * (steps + seen.len() as u32)).await;
        }
        ends.sort_unstable();
        ends.dedup();

        let (mut grower, mut seeds) = (Grower::new(count), Vec::<(u16, Twig)>::new());
        for end in ends {
            let (label, edges, known) = (&self.labels[end], graph.edges(end), seeds.len());
            grower.measure_from(label);
            for &(other, step) in edges {
                if !grower.covers(&self.labels[other as usize], step) {
                    seeds.extend(label.iter().map(|post| {
                        let cost = (post.cost + step).min(FAR);
                        (
                            post.hub,
                            Twig {
                                corner: other as u16,
                                parent: end as u16,
                                cost,
                            },
                        )
                    }));
                }
            }
            grower.forget(label);
            if seeds.len() > MOST_SEEDS {
                return None;
            }
            let steps = (2 * edges.len() + 4 * (seeds.len() - known)) as u32;
            pace.work(steps + std::mem::take(&mut graph.owed)).await;
        }
        seeds.sort_unstable_by_key(|it| it.0);
        for seeds in seeds.chunk_by(|a, b| a.0 == b.0) {
            let (hub, twigs) = (seeds[0].0, Vec::from_iter(seeds.iter().map(|it| it.1)));
            grower
                .grow(graph, self, self.ranked[usize::from(hub)], &twigs, pace)
                .await;
            self.post(hub, &grower.tree, pace).await?;
        }
        if self.labels.is_wasteful() {
            self.labels.pack(pace).await;
        }
        Some(())
    }
}
