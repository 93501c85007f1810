//! The working memory of a best-first search. Each thread keeps one and never clears it.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::math::{I8Vec2, IVec2};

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
    /// For each cell, a position in `nodes`. It counts only if the node there has that cell, so
    /// what earlier searches left behind does no harm.
    slots: Vec<u32>,
    columns: usize,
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
    /// Lends this thread's frontier, empty, for a grid of the given size.
    pub fn with<R>(size: IVec2, run: impl FnOnce(&mut Self) -> R) -> R {
        FRONTIER.with_borrow_mut(|frontier| {
            let cells = size.x as usize * size.y as usize;
            if frontier.slots.len() < cells {
                frontier.slots = vec![0; cells];
            }
            frontier.columns = size.x as usize;
            frontier.nodes.clear();
            frontier.heap.clear();
            frontier.ready.clear();
            frontier.bound = 0;
            run(frontier)
        })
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
        let slot = &mut self.slots[cell.y as usize * self.columns + cell.x as usize];
        let node = |estimate: u64| Node {
            cell,
            cost,
            estimate,
            parent,
            heading: heading.as_i8vec2(),
            waiting: true,
        };
        let estimate = match self.nodes.get_mut(*slot as usize) {
            Some(known) if known.cell == cell => {
                if known.cost <= cost {
                    return;
                }
                *known = node(known.estimate);
                known.estimate
            }
            _ => {
                *slot = self.nodes.len() as u32;
                let estimate = estimate();
                self.nodes.push(node(estimate));
                estimate
            }
        };
        let total = cost.saturating_add(estimate);
        if total <= self.bound {
            self.ready.push(*slot);
        } else {
            let key = u128::from(total) << 64 | u128::from(!*slot);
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
