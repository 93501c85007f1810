//! Pruned Dijkstra: finds the corners whose ways from a root pass none of the hubs so far.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Hubs, Signpost};
use crate::search::corner_graph::{CornerGraph, FAR};
use crate::search::pace::{Pace, SLICE};

/// A way to a corner from the root.
#[derive(Clone, Copy)]
pub struct Twig {
    pub corner: u16,
    pub parent: u16,
    pub cost: u32,
}

pub struct Grower {
    /// The corners of the latest tree, each after its parent.
    pub tree: Vec<Twig>,
    /// By corner, and by rank. Between trees, all are `UNKNOWN`.
    costs: Vec<u32>,
    to_hubs: Vec<u32>,
    seen: Vec<u16>,
    heap: BinaryHeap<Reverse<u64>>,
}

const UNKNOWN: u32 = 2 * FAR + 1;

impl Grower {
    pub fn new(corners: usize) -> Self {
        Self {
            tree: Vec::new(),
            costs: vec![UNKNOWN; corners],
            to_hubs: vec![UNKNOWN; corners],
            seen: Vec::new(),
            heap: BinaryHeap::new(),
        }
    }

    /// Grows the tree of a root from some ways that are known.
    pub async fn grow(
        &mut self,
        graph: &mut CornerGraph,
        hubs: &Hubs,
        root: u16,
        seeds: &[Twig],
        pace: &mut Pace,
    ) {
        let label = &hubs.labels[usize::from(root)];
        self.tree.clear();
        self.measure_from(label);
        seeds.iter().for_each(|&seed| self.offer(seed));
        while !self.heap.is_empty() {
            let steps = self.spread(graph, hubs);
            pace.work(steps + std::mem::take(&mut graph.owed)).await;
        }
        self.forget(label);
        for corner in self.seen.drain(..) {
            self.costs[usize::from(corner)] = UNKNOWN;
        }
    }

    pub fn measure_from(&mut self, label: &[Signpost]) {
        for post in label {
            self.to_hubs[usize::from(post.hub)] = post.cost;
        }
    }

    pub fn forget(&mut self, label: &[Signpost]) {
        for post in label {
            self.to_hubs[usize::from(post.hub)] = UNKNOWN;
        }
    }

    /// Whether a label and the one that is measured from know of a way for at most `cost`.
    #[inline(always)]
    pub fn covers(&self, label: &[Signpost], cost: u32) -> bool {
        // The latest hubs are the nearest, and so the likeliest.
        (label.iter().rev()).any(|post| self.to_hubs[usize::from(post.hub)] + post.cost <= cost)
    }

    #[inline(always)]
    fn offer(
        &mut self,
        Twig {
            corner,
            parent,
            cost,
        }: Twig,
    ) {
        let known = &mut self.costs[usize::from(corner)];
        if cost < *known {
            if std::mem::replace(known, cost) == UNKNOWN {
                self.seen.push(corner);
            }
            let key = u64::from(cost) << 32 | u64::from(parent) << 16 | u64::from(corner);
            self.heap.push(Reverse(key));
        }
    }

    /// Does about a slice of the work, and returns its steps.
    fn spread(&mut self, graph: &mut CornerGraph, hubs: &Hubs) -> u32 {
        let mut steps = 0;
        while steps + graph.owed < SLICE
            && let Some(Reverse(key)) = self.heap.pop()
        {
            let (cost, parent, corner) = ((key >> 32) as u32, (key >> 16) as u16, key as u16);
            steps += 4;
            if cost > self.costs[usize::from(corner)] {
                continue;
            }
            let label = &hubs.labels[usize::from(corner)];
            steps += 2 + label.len() as u32 / 16;
            if self.covers(label, cost) {
                continue;
            }
            self.tree.push(Twig {
                corner,
                parent,
                cost,
            });
            let edges = graph.edges(corner.into());
            for &(other, step) in edges.iter().filter(|_| cost < FAR) {
                self.offer(Twig {
                    corner: other as u16,
                    parent: corner,
                    cost: cost + step,
                });
            }
            steps += 2 + edges.len() as u32 / 4;
        }
        steps
    }
}

impl Twig {
    pub fn root(corner: u16) -> Self {
        Self {
            corner,
            parent: corner,
            cost: 0,
        }
    }
}

impl Hubs {
    /// Puts a hub in the label of each corner of its tree. Fails if there is no room, or a cost is too great.
    pub(super) async fn post(&mut self, hub: u16, tree: &[Twig], pace: &mut Pace) -> Option<()> {
        for &Twig {
            corner,
            parent: next,
            cost,
        } in tree
        {
            if cost >= FAR {
                return None;
            }
            self.labels.put(corner.into(), Signpost { cost, hub, next });
            pace.work(6).await;
        }
        (self.labels.signposts() <= self.room).then_some(())
    }
}
