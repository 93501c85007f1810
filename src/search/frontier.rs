//! The open and closed lists of A*. Each thread keeps one from search to search.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::math::{I8Vec2, IVec2};
use bevy::platform::collections::HashMap;

/// The nodes that there is always room for.
const ROOM: usize = 4096;

#[derive(Clone, Copy)]
pub struct Node {
    pub cell: IVec2,
    /// The cheapest way here that is known.
    pub cost: u64,
    /// A lower bound on the cost from here to a goal.
    pub estimate: u64,
    /// The node before this one. A start is its own parent.
    pub parent: u32,
    /// The direction of the last step here, or zero for a start.
    pub heading: I8Vec2,
    waiting: bool,
}

#[derive(Default)]
pub struct Frontier {
    /// Each cell's position in `nodes`. Jump points are few, so this is small enough to stay in cache.
    slots: HashMap<u32, u32>,
    nodes: Vec<Node>,
    /// Total cost in the high bits. Below it, the newest node wins a tie.
    heap: BinaryHeap<Reverse<u128>>,
    /// Nodes that are as good as the last one taken from the heap, and so need not pass through it.
    ready: Vec<u32>,
    bound: u64,
}

thread_local! {
    static FRONTIER: RefCell<Frontier> = RefCell::default();
}

impl Frontier {
    /// Lends a paused frontier, or else this thread's, empty.
    pub fn with<R>(paused: Option<Box<Self>>, run: impl FnOnce(&mut Self) -> R) -> R {
        FRONTIER.with_borrow_mut(|frontier| {
            if let Some(paused) = paused {
                *frontier = *paused;
                return run(frontier);
            }
            // Emptying a table takes time for all of its room, which one huge search must not inflate.
            let room = (8 * frontier.slots.len()).max(ROOM);
            frontier.slots.clear();
            if frontier.slots.capacity() > 4 * room {
                frontier.slots.shrink_to(room);
            }
            frontier.nodes.clear();
            frontier.heap.clear();
            frontier.ready.clear();
            frontier.bound = 0;
            run(frontier)
        })
    }

    /// The total cost that the search has worked up to.
    pub fn bound(&self) -> u64 {
        self.bound
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Records a way to a cell, if it is the cheapest so far, and queues the cell (again).
    #[inline(always)]
    pub fn reach(
        &mut self,
        cell: IVec2,
        cost: u64,
        parent: u32,
        heading: IVec2,
        estimate: impl FnOnce() -> u64,
    ) {
        let key = (cell.y as u32) << 16 | cell.x as u32;
        let slot = *self.slots.entry(key).or_insert(self.nodes.len() as u32);
        let node = |estimate: u64| Node {
            cell,
            cost,
            estimate,
            parent,
            heading: heading.as_i8vec2(),
            waiting: true,
        };
        let estimate = match self.nodes.get_mut(slot as usize) {
            Some(known) => {
                if known.cost <= cost {
                    return;
                }
                *known = node(known.estimate);
                known.estimate
            }
            None => {
                let estimate = estimate();
                self.nodes.push(node(estimate));
                estimate
            }
        };
        let total = cost.saturating_add(estimate);
        if total <= self.bound {
            self.ready.push(slot);
        } else {
            let key = u128::from(total) << 64 | u128::from(!slot);
            self.heap.push(Reverse(key));
        }
    }

    /// Takes the most promising queued node, with its number.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<(u32, Node)> {
        loop {
            let number = match self.ready.pop() {
                Some(number) => number,
                None => {
                    let Reverse(key) = self.heap.pop()?;
                    self.bound = (key >> 64) as u64;
                    !(key as u32)
                }
            };
            let node = &mut self.nodes[number as usize];
            if std::mem::take(&mut node.waiting) {
                return Some((number, *node));
            }
        }
    }
}
