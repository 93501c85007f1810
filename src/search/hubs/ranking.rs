//! Builds the labels, a hub at a time.
//!
//! They are short only if each hub is on many of the ways that no earlier one is on. Those ways are
//! sampled as trees from random roots, and sampled again when most have been dealt with.

use std::collections::BinaryHeap;

use fastrand::Rng;

use super::labelling::{Grower, Twig};
use super::{Hubs, Labels, Ramps, Signpost};
use crate::search::corner_graph::CornerGraph;
use crate::search::pace::Pace;

/// A sample has about this many ways for each corner, and is used until one in `SPENT` is left.
const DEPTH: usize = 12;
const SPENT: usize = 4;
/// Once trees are this small the order matters little, and one sample ranks all that are left.
const SMALL_TREE: usize = 48;

/// The signposts a corner that repairs can always add.
const REPAIR_ROOM: usize = 8;

/// A corner in one tree of the sample. All that is beyond it comes straight after it.
#[derive(Clone, Copy, Default)]
struct Branch {
    parent: u32,
    /// How many corners it had beyond it at first, itself included, and how many are left.
    span: u16,
    left: u16,
    /// The same corner in an earlier tree, or 0.
    earlier: u32,
}

struct Sample {
    /// The first is a stand-in, for the parent of the roots.
    branches: Vec<Branch>,
    /// Each corner's place in the latest tree that has it.
    latest: Vec<u32>,
    ways: usize,
}

impl Sample {
    fn new(corners: usize) -> Self {
        Self {
            branches: vec![Branch::default()],
            latest: vec![0; corners],
            ways: 0,
        }
    }

    /// `scratch` has a slot for each corner.
    fn add(&mut self, tree: &[Twig], scratch: &mut [(u16, u32)]) {
        for twig in tree {
            scratch[usize::from(twig.corner)].0 = 1;
        }
        for twig in tree[1..].iter().rev() {
            scratch[usize::from(twig.parent)].0 += scratch[usize::from(twig.corner)].0;
        }
        let first = self.branches.len();
        self.branches.resize(first + tree.len(), Branch::default());
        for &Twig { corner, parent, .. } in tree {
            let (corner, span) = (usize::from(corner), scratch[usize::from(corner)].0);
            let (parent, place) = match corner == usize::from(parent) {
                true => (0, first as u32),
                false => {
                    let (at, next) = (
                        self.latest[usize::from(parent)],
                        &mut scratch[usize::from(parent)].1,
                    );
                    (at, std::mem::replace(next, *next + u32::from(span)))
                }
            };
            scratch[corner].1 = place + 1;
            let earlier = std::mem::replace(&mut self.latest[corner], place);
            self.branches[place as usize] = Branch {
                parent,
                span,
                left: span,
                earlier,
            };
        }
        self.ways += tree.len();
    }

    /// The ways that a corner is on, for each signpost that it would take. The tree in which it does best
    /// is left out, as any corner does well near a root.
    fn worth(&self, corner: u16) -> u32 {
        let (mut place, mut sum, mut best, mut trees) = (self.latest[usize::from(corner)], 0, 0, 0);
        while place != 0 {
            let Branch { left, earlier, .. } = self.branches[place as usize];
            (sum, best) = (sum + u32::from(left), left.max(best));
            (trees, place) = (trees + u32::from(left > 0), earlier);
        }
        (sum - u32::from(best)) * 16 / (trees + 4)
    }

    /// Takes out the ways that pass a corner, and returns the steps of work.
    fn cut(&mut self, corner: u16) -> u32 {
        let (mut place, mut steps) = (self.latest[usize::from(corner)] as usize, 0);
        while place != 0 {
            let Branch {
                mut parent,
                span,
                left,
                earlier,
            } = self.branches[place];
            if left > 0 {
                self.ways -= usize::from(left);
                self.branches[place..][..span.into()]
                    .iter_mut()
                    .for_each(|it| it.left = 0);
                while parent != 0 {
                    self.branches[parent as usize].left -= left;
                    (parent, steps) = (self.branches[parent as usize].parent, steps + 1);
                }
            }
            (place, steps) = (earlier as usize, steps + 2 + u32::from(span) / 4);
        }
        steps / 2
    }
}

impl Hubs {
    /// Gives up if the labels would take more than so many signposts, or bytes.
    pub async fn build(
        graph: &mut CornerGraph,
        posts: usize,
        bytes: usize,
        pace: &mut Pace,
    ) -> Option<Self> {
        let count = graph.corners.count();
        let rough = graph.prices.as_ref().map(|it| it.rough.clone());
        let room = posts.min(bytes / size_of::<Signpost>());
        let mut hubs = Self {
            labels: Labels::new(count, room),
            ranked: Vec::with_capacity(count),
            room,
            ramps: Ramps::new(&graph.corners, rough, pace).await,
        };

        let (mut grower, mut scratch) = (Grower::new(count), vec![(0, 0); count]);
        let (mut unranked, mut rng) = (Vec::from_iter(0..count as u16), Rng::with_seed(0));
        while !unranked.is_empty() {
            rng.shuffle(&mut unranked);
            let (mut sample, mut roots) = (Sample::new(count), unranked.iter());
            while sample.ways < DEPTH * unranked.len()
                && let Some(&root) = roots.next()
            {
                grower
                    .grow(graph, &hubs, root, &[Twig::root(root)], pace)
                    .await;
                sample.add(&grower.tree, &mut scratch);
                pace.work(grower.tree.len() as u32).await;
            }
            let is_last = sample.ways < SMALL_TREE * (unranked.len() - roots.len());
            let enough = if is_last { 0 } else { sample.ways / SPENT };
            let mut candidates = BinaryHeap::with_capacity(unranked.len());
            for corner in unranked {
                candidates.push((sample.worth(corner), corner));
                pace.work(8).await;
            }
            while sample.ways >= enough
                && let Some((was_worth, corner)) = candidates.pop()
            {
                let worth = sample.worth(corner);
                pace.work(16).await;
                if worth < was_worth - was_worth / 16 {
                    candidates.push((worth, corner));
                    continue;
                }
                grower
                    .grow(graph, &hubs, corner, &[Twig::root(corner)], pace)
                    .await;
                hubs.post(hubs.ranked.len() as u16, &grower.tree, pace)
                    .await?;
                hubs.ranked.push(corner);
                pace.work(sample.cut(corner)).await;
            }
            unranked = candidates.into_iter().map(|it| it.1).collect();
        }
        hubs.labels.pack(pace).await;
        hubs.room = room.max(hubs.labels.signposts() + count * REPAIR_ROOM);
        Some(hubs)
    }
}
