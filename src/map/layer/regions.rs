//! Which free cells are connected.
//!
//! Each block of 64 x 64 cells labels its own pieces, so a change relabels only the blocks that it
//! touches. The pieces are joined across blocks when a query first asks, and again only after a
//! change to how they meet. With no corner cutting, four and eight neighbours connect the same cells.

use std::sync::OnceLock;

use bevy::math::{DVec2, IRect, IVec2};
use petgraph::unionfind::UnionFind;

use crate::geometry::bits::{BLOCK, Bits, each_in, runs};
use crate::geometry::{Aabb, center};

/// How much further than the closest cell another may be, and still count as a tie.
const NEAR_TIE: f64 = 0.5;

/// Names a connected set of free cells, until the next change.
pub type Region = u32;

#[derive(Clone, Default)]
struct Block {
    pieces: u16,
    /// The number of the first run of free cells in each row. Empty if there is only one piece.
    first_runs: Vec<u16>,
    /// The piece that each run belongs to.
    labels: Vec<u16>,
    /// Pairs of a piece here and one that it touches in the next block along x, and along y.
    seams: [Vec<(u16, u16)>; 2],
}

#[derive(Clone)]
struct Joined {
    /// Where each block's pieces start in `regions`.
    offsets: Vec<u32>,
    regions: Vec<Region>,
}

#[derive(Clone)]
pub struct Regions {
    count: IVec2,
    blocks: Vec<Block>,
    joined: OnceLock<Joined>,
}

/// The number, within its word, of the run that holds a bit.
fn run_number(word: u64, bit: u32) -> u16 {
    ((word & !(word << 1)) << (63 - bit)).count_ones() as u16 - 1
}

impl Regions {
    pub fn new(open: &Bits) -> Self {
        let count = open.blocks();
        Self {
            count,
            blocks: vec![Block::default(); (count.x * count.y) as usize],
            joined: OnceLock::new(),
        }
    }

    fn index(&self, block: IVec2) -> usize {
        (block.y * self.count.x + block.x) as usize
    }

    fn all(&self) -> impl Iterator<Item = IVec2> + use<> {
        each_in(IRect::from_corners(IVec2::ZERO, self.count))
    }

    pub fn refresh(&mut self, open: &Bits, changed: &[IVec2]) {
        for &block in changed {
            self.label(open, block);
        }
        for &block in changed {
            for (axis, step) in IVec2::AXES.into_iter().enumerate() {
                if block[axis] + 1 < self.count[axis] {
                    self.find_seams(open, block, axis);
                }
                if block[axis] > 0 {
                    self.find_seams(open, block - step, axis);
                }
            }
        }
    }

    /// Follows cells that have scrolled. Those in `kept` are as they were, and so are those past `usable`.
    pub fn scroll(&mut self, open: &Bits, by: IVec2, kept: IRect, usable: IVec2) {
        let (mut old, mut changed) = (std::mem::replace(self, Self::new(open)), Vec::new());
        for block in self.all() {
            let cells = IRect {
                min: block * BLOCK,
                max: ((block + 1) * BLOCK).min(usable),
            };
            if by % BLOCK == IVec2::ZERO && !cells.is_empty() && kept.union(cells) == kept {
                let (from, to) = (self.index(block + by / BLOCK), self.index(block));
                self.blocks[to] = std::mem::take(&mut old.blocks[from]);
            } else {
                changed.push(block);
            }
        }
        self.refresh(open, &changed);
    }

    fn label(&mut self, open: &Bits, at: IVec2) {
        let mut sets = UnionFind::<u16>::with_capacity(128);
        let mut first_runs = [0; BLOCK as usize];
        let (mut below, mut first_below, mut pieces) = (0, 0, 0);
        for (first, y) in first_runs.iter_mut().zip(open.rows(at)) {
            let word = open.word(at.x, y);
            // A row like the one below has the same runs.
            if word != below {
                let first_here = sets.len() as u16;
                for run in runs(word) {
                    let set = sets.new_set();
                    pieces += 1;
                    for overlap in runs(run & below) {
                        let other = first_below + run_number(below, overlap.trailing_zeros());
                        pieces -= u16::from(sets.union(other, set));
                    }
                }
                (below, first_below) = (word, first_here);
            }
            *first = first_below;
        }

        let index = self.index(at);
        let block = &mut self.blocks[index];
        if std::mem::replace(&mut block.pieces, pieces) != pieces {
            self.joined.take();
        }
        (block.first_runs, block.labels) = Default::default();
        if pieces > 1 {
            let roots = sets.into_labeling();
            let mut numbers = vec![None; roots.len()];
            let mut unused = 0..;
            let mut number = |root: &u16| {
                let number = &mut numbers[usize::from(*root)];
                *number = number.or_else(|| unused.next());
                number.unwrap_or_default()
            };
            block.labels = roots.iter().map(&mut number).collect();
            block.first_runs = first_runs.to_vec();
        }
    }

    /// The piece of its block that a free cell is in.
    fn piece(&self, open: &Bits, cell: IVec2) -> u16 {
        let block = &self.blocks[self.index(cell / BLOCK)];
        if block.pieces == 1 {
            return 0;
        }
        let run = run_number(open.word(cell.x / BLOCK, cell.y), (cell.x % BLOCK) as u32);
        block.labels[usize::from(block.first_runs[(cell.y % BLOCK) as usize] + run)]
    }

    fn find_seams(&mut self, open: &Bits, at: IVec2, axis: usize) {
        let (step, along) = (IVec2::AXES[axis], IVec2::AXES[1 - axis]);
        let first = at * BLOCK + step * (BLOCK - 1);
        let crossings = match axis {
            0 => open.rows(at).fold(0, |bits, y| {
                bits | (open.word(at.x, y) >> 63 & open.word(at.x + 1, y)) << (y % BLOCK)
            }),
            _ => open.word(at.x, first.y) & open.word(at.x, first.y + 1),
        };
        let mut seams: Vec<(u16, u16)> = runs(crossings)
            .map(|run| first + along * run.trailing_zeros() as i32)
            .map(|cell| (self.piece(open, cell), self.piece(open, cell + step)))
            .collect();
        seams.sort_unstable();
        seams.dedup();
        let index = self.index(at);
        if self.blocks[index].seams[axis] != seams {
            self.blocks[index].seams[axis] = seams;
            self.joined.take();
        }
    }

    fn joined(&self) -> &Joined {
        self.joined.get_or_init(|| {
            let mut offsets = vec![0];
            for block in &self.blocks {
                offsets.push(offsets[offsets.len() - 1] + u32::from(block.pieces));
            }
            let mut sets = UnionFind::<u32>::new(offsets[self.blocks.len()] as usize);
            for (index, block) in self.blocks.iter().enumerate() {
                for (seams, step) in block.seams.iter().zip([1, self.count.x as usize]) {
                    for &(here, there) in seams {
                        sets.union(
                            offsets[index] + u32::from(here),
                            offsets[index + step] + u32::from(there),
                        );
                    }
                }
            }
            let regions = sets.into_labeling();
            Joined { offsets, regions }
        })
    }

    fn regions_in(&self, block: IVec2) -> &[Region] {
        let (Joined { offsets, regions }, index) = (self.joined(), self.index(block));
        &regions[offsets[index] as usize..offsets[index + 1] as usize]
    }

    /// The region of a free cell.
    pub fn of(&self, open: &Bits, cell: IVec2) -> Region {
        self.regions_in(cell / BLOCK)[usize::from(self.piece(open, cell))]
    }

    /// The share of the blocks that have cells of some regions, which are in order.
    pub fn share_of_blocks(&self, regions: &[Region]) -> f32 {
        let has_any = |&block: &IVec2| {
            self.regions_in(block)
                .iter()
                .any(|it| regions.binary_search(it).is_ok())
        };
        self.all().filter(has_any).count() as f32 / self.blocks.len() as f32
    }

    /// The cell of some regions that is closest to `point`, with those elsewhere that nearly tie.
    pub fn closest(
        &self,
        open: &Bits,
        is_wanted: impl Fn(Region) -> bool,
        point: DVec2,
    ) -> Vec<IVec2> {
        let is_wanted = |region: &Region| is_wanted(*region);
        let bound = |block: IVec2| {
            let cells = IRect::from_corners(block * BLOCK, (block + 1) * BLOCK);
            Aabb::of_cells(cells).distance(point)
        };
        let mut blocks: Vec<(f64, IVec2)> = (self.all())
            .filter(|&block| self.regions_in(block).iter().any(is_wanted))
            .map(|block| (bound(block), block))
            .collect();
        // The nearest few usually settle it, and the others are then passed over at once.
        if let Some(last) = blocks.len().checked_sub(1) {
            blocks.select_nth_unstable_by(last.min(3), |a, b| a.0.total_cmp(&b.0));
        }

        let distance = |cell: IVec2| center(cell).distance(point);
        let (mut limit, mut found) = (f64::INFINITY, Vec::new());
        for (bound, block) in blocks {
            if bound > limit {
                continue;
            }
            for y in open.rows(block) {
                if (f64::from(y) + 0.5 - point.y).abs() > limit {
                    continue;
                }
                for run in runs(open.word(block.x, y)) {
                    let left = block.x * BLOCK + run.trailing_zeros() as i32;
                    let right = block.x * BLOCK + run.ilog2() as i32;
                    let cell = IVec2::new((point.x as i32).clamp(left, right), y);
                    if distance(cell) <= limit && is_wanted(&self.of(open, cell)) {
                        limit = limit.min(distance(cell) + NEAR_TIE);
                        found.push(cell);
                    }
                }
            }
        }
        // A cell beside a closer one is only a stop on the way there.
        found.retain(|&cell| {
            let closer =
                |step: IVec2| open.get(cell + step) && distance(cell + step) < distance(cell);
            let steps = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
            distance(cell) <= limit && !steps.into_iter().any(closer)
        });
        found
    }
}
