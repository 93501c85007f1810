//! Jump point search (JPS), with block-based scanning.
//!
//! Of the many equally short ways between two cells, only the one that *sweeps* first and then runs
//! straight is followed. A sweep is diagonal with eight neighbours and vertical with four. Cells are
//! queued only where a straight run passes the end of a wall, and the runs scan whole words.
//! With terrain, runs and sweeps also stop at each cell that borders on other ground.

use bevy::math::{IVec2, Vec2Swizzles};

use super::frontier::{Frontier, Node};
use super::guide::Bearing;
use super::{
    CellPath, DIAGONAL, Goals, Neighbors, Paused, Plain, Progress, STRAIGHT, StepCosts, Task,
    in_cells,
};
use crate::geometry::bits::scan;
use crate::map::Layer;

/// How far past the search's bound a sweep goes before it is put off.
const STRAY: u64 = 4 * STRAIGHT;

/// Begins a search or goes on with one, and counts the steps of work.
pub(super) fn search<'a, G: StepCosts<'a>>(
    Task {
        graph,
        start,
        goals,
        allowance,
        bearing,
    }: Task<'a, '_>,
    ground: G,
    paused: Option<Box<Frontier>>,
) -> (Progress, u64) {
    Frontier::with(paused, |frontier| {
        let known = frontier.nodes().len();
        let mut search = Search {
            layer: graph.layer,
            ground,
            goals,
            neighbors: graph.neighbors,
            bearing,
            frontier,
            swept: 0,
            known,
        };
        let (path, steps) = (search.run(start, allowance), search.steps());
        let pause = || Progress::Paused(Paused::Jumps(Box::new(std::mem::take(frontier)), G::UNIT));
        (path.map_or_else(pause, Progress::Done), steps)
    })
}

struct Search<'a, 'b, G> {
    layer: &'a Layer,
    ground: G,
    goals: &'b Goals,
    neighbors: Neighbors,
    bearing: Option<&'b Bearing<'b>>,
    frontier: &'b mut Frontier,
    /// The steps that sweeps have taken.
    swept: u64,
    /// The nodes that earlier frames have paid for.
    known: usize,
}

/// The node being expanded.
struct Origin {
    number: u32,
    cost: u64,
    estimate: u64,
}

/// The words that a run in one direction reads.
struct Track<'a> {
    open: &'a [u64],
    stops: &'a [u64],
    rough: Option<&'a [u64]>,
}

impl<'a> Track<'a> {
    #[inline(always)]
    fn new<const AXIS: usize>(layer: &'a Layer, ground: impl StepCosts<'a>, sign: i32) -> Self {
        let lanes = [&layer.rows, &layer.columns][AXIS];
        Self {
            open: &lanes.open.words,
            stops: &lanes.stops(sign).words,
            rough: ground.rough().map(|rough| &rough[AXIS].words[..]),
        }
    }

    #[inline(always)]
    fn is_open(&self, index: usize) -> bool {
        self.open[index / 64] >> (index % 64) & 1 != 0
    }
}

impl<'a, G: StepCosts<'a>> Search<'a, '_, G> {
    fn steps(&self) -> u64 {
        (self.frontier.nodes().len() - self.known) as u64
            + self.swept / if G::UNIT == Plain::<1>::UNIT { 8 } else { 4 }
    }

    /// `None` if the steps run out.
    fn run(&mut self, start: IVec2, allowance: u64) -> Option<Option<CellPath>> {
        let estimate = self.ground.least(start, self.goals.distance(start));
        self.frontier.reach(start, 0, 0, IVec2::ZERO, || estimate);
        while let Some((number, node)) = self.frontier.pop() {
            if self.goals.contains(node.cell) {
                return Some(Some(self.retrace(number)));
            }
            self.expand(number, &node);
            if self.steps() > allowance {
                return None;
            }
        }
        Some(None)
    }

    #[inline(always)]
    fn expand(&mut self, number: u32, node: &Node) {
        let origin = Origin {
            number,
            cost: node.cost,
            estimate: node.estimate,
        };
        let (cell, heading) = (node.cell, node.heading.as_ivec2());
        match (heading.x, heading.y) {
            (0, 0) => {
                for sign in [-1, 1] {
                    self.run_along::<0>(&origin, cell, 0, sign);
                    self.turn::<0>(&origin, cell, -1, sign);
                    if self.neighbors == Neighbors::Eight {
                        self.sweep(&origin, cell, IVec2::new(1, sign));
                    }
                }
            }
            (sign, 0) if self.is_rough(cell) => self.cross_border::<0>(&origin, cell, sign),
            (0, sign) if self.is_rough(cell) => self.cross_border::<1>(&origin, cell, sign),
            _ if self.is_rough(cell) => self.cross_border_diagonally(&origin, cell, heading),
            (sign, 0) => self.pass_corner::<0>(&origin, cell, sign),
            (0, sign) if self.neighbors == Neighbors::Eight => {
                self.pass_corner::<1>(&origin, cell, sign)
            }
            _ => self.resume_sweep(&origin, cell, heading),
        }
    }

    #[inline(always)]
    fn is_rough(&self, cell: IVec2) -> bool {
        self.ground.rough().is_some_and(|rough| rough[0].get(cell))
    }

    #[inline(always)]
    fn weight(&self, cell: IVec2) -> u64 {
        self.ground.weight(self.layer.rows.open.index(cell))
    }

    /// What a step between two cells, or each step across even ground, multiplies its length by.
    #[inline(always)]
    fn rate(&self, from: IVec2, to: IVec2) -> u64 {
        self.ground.pair(self.weight(from), self.weight(to))
    }

    /// Goes on from a rough cell that was reached along `AXIS`, in each direction that the cell before
    /// has no better way to. Where the two ways tie, the one that sweeps first wins.
    fn cross_border<const AXIS: usize>(&mut self, origin: &Origin, cell: IVec2, sign: i32) {
        let heading = IVec2::AXES[AXIS] * sign;
        if self.neighbors == Neighbors::Four && AXIS == 1 {
            return self.resume_sweep(origin, cell, heading);
        }
        self.run_along::<AXIS>(origin, cell, 0, sign);
        let (here, before) = (self.weight(cell), self.weight(cell - heading));
        for side in [-1, 1] {
            let beside = cell + IVec2::AXES[1 - AXIS] * side;
            if !self.layer.is_open(beside) {
                continue;
            }
            if !self.layer.is_open(beside - heading) {
                self.turn::<AXIS>(origin, cell, sign, side);
            } else if self.neighbors == Neighbors::Four {
                if self.weight(beside - heading) > here {
                    self.sweep_column(origin, cell, side);
                }
            } else {
                let (next_door, ahead) = (self.weight(beside), self.weight(beside + heading));
                let (to_here, bypass) =
                    (STRAIGHT * (before + here), DIAGONAL * (before + next_door));
                if to_here + STRAIGHT * (here + next_door) <= bypass {
                    self.run_across::<AXIS>(origin, cell, side);
                }
                if to_here + DIAGONAL * (here + ahead) < bypass + STRAIGHT * (next_door + ahead) {
                    self.sweep(origin, cell, beside + heading - cell);
                }
            }
        }
    }

    /// The same for a rough cell that was reached diagonally.
    fn cross_border_diagonally(&mut self, origin: &Origin, cell: IVec2, heading: IVec2) {
        self.resume_sweep(origin, cell, heading);
        for turned in [heading.perp(), -heading.perp()] {
            let ends = self.weight(cell - heading) + self.weight(cell + turned);
            let between = self.weight(cell + (turned - heading) / 2);
            if DIAGONAL * (ends + 2 * self.weight(cell)) <= STRAIGHT * (ends + 2 * between) {
                self.sweep(origin, cell, turned);
            }
        }
    }

    /// Goes on from a jump point that was reached along `AXIS`, and round the walls that end there.
    #[inline(always)]
    fn pass_corner<const AXIS: usize>(&mut self, origin: &Origin, cell: IVec2, sign: i32) {
        self.run_along::<AXIS>(origin, cell, 0, sign);
        for side in [-1, 1] {
            let beside = cell + IVec2::AXES[1 - AXIS] * side;
            let behind = beside - IVec2::AXES[AXIS] * sign;
            if self.layer.is_open(beside) & !self.layer.is_open(behind) {
                self.turn::<AXIS>(origin, cell, sign, side);
            }
        }
    }

    /// Leaves a line of travel along `AXIS` towards `side`.
    #[inline(always)]
    fn turn<const AXIS: usize>(&mut self, origin: &Origin, cell: IVec2, sign: i32, side: i32) {
        if self.neighbors == Neighbors::Four {
            self.sweep_column(origin, cell, side);
        } else {
            self.run_across::<AXIS>(origin, cell, side);
            self.sweep(
                origin,
                cell,
                IVec2::AXES[AXIS] * sign + IVec2::AXES[1 - AXIS] * side,
            );
        }
    }

    #[inline(always)]
    fn run_across<const AXIS: usize>(&mut self, origin: &Origin, cell: IVec2, side: i32) {
        match AXIS {
            0 => self.run_along::<1>(origin, cell, 0, side),
            _ => self.run_along::<0>(origin, cell, 0, side),
        }
    }

    /// Goes on with a sweep from a cell at which it stopped.
    fn resume_sweep(&mut self, origin: &Origin, cell: IVec2, step: IVec2) {
        if self.neighbors == Neighbors::Four {
            self.run_along::<0>(origin, cell, 0, -1);
            self.run_along::<0>(origin, cell, 0, 1);
            self.sweep_column(origin, cell, step.y);
        } else {
            self.run_along::<0>(origin, cell, 0, step.x);
            self.run_along::<1>(origin, cell, 0, step.y);
            self.sweep(origin, cell, step);
        }
    }

    /// Whether a sweep must stop at a cell, or has strayed so far that the rest of it can wait.
    #[inline(always)]
    fn halts(&mut self, origin: &Origin, cell: IVec2, cost: u64) -> bool {
        self.swept += 1;
        let has_strayed = || {
            let left = self.ground.least(cell, self.goals.distance(cell));
            (origin.cost.saturating_add(cost + left))
                > self.frontier.bound().saturating_add(STRAY * G::UNIT)
        };
        self.goals.contains(cell)
            || self.is_rough(cell)
            || self.swept.is_multiple_of(4) && has_strayed()
    }

    /// Steps diagonally for as long as it can, running along both axes from each cell.
    #[inline(always)]
    fn sweep(&mut self, origin: &Origin, cell: IVec2, step: IVec2) {
        match (step.x > 0, step.y > 0) {
            (true, true) => self.sweep_towards::<1, 1>(origin, cell),
            (true, false) => self.sweep_towards::<1, -1>(origin, cell),
            (false, true) => self.sweep_towards::<-1, 1>(origin, cell),
            (false, false) => self.sweep_towards::<-1, -1>(origin, cell),
        }
    }

    /// The hottest loop of all, and so compiled once for each direction.
    fn sweep_towards<const X: i32, const Y: i32>(&mut self, origin: &Origin, mut cell: IVec2) {
        let (step, layer) = (IVec2::new(X, Y), self.layer);
        let (rows, columns) = (
            Track::new::<0>(layer, self.ground, X),
            Track::new::<1>(layer, self.ground, Y),
        );
        let (open, transposed) = (&layer.rows.open, &layer.columns.open);
        let (across, up, sideways) = (
            X as isize,
            open.offset(step.with_x(0)),
            transposed.offset(step.yx()),
        );
        let (mut in_rows, mut in_columns) = (open.index(cell), transposed.index(cell.yx()));
        let is_open = |index: usize, offset: isize| rows.is_open(index.wrapping_add_signed(offset));
        let mut cost = 0;
        while is_open(in_rows, across) & is_open(in_rows, up) & is_open(in_rows, across + up) {
            in_rows = in_rows.wrapping_add_signed(across + up);
            in_columns = in_columns.wrapping_add_signed(sideways);
            cost += DIAGONAL * self.rate(cell, cell + step);
            cell += step;
            if self.halts(origin, cell, cost) {
                return self.reach(origin, cell, cost, step);
            }
            self.run_in::<0>(&rows, in_rows, origin, cell, cost, X);
            self.run_in::<1>(&columns, in_columns, origin, cell, cost, Y);
        }
    }

    /// Steps vertically for as long as it can, running left and right from each cell.
    fn sweep_column(&mut self, origin: &Origin, mut cell: IVec2, sign: i32) {
        let (step, mut cost) = (IVec2::new(0, sign), 0);
        while self.layer.is_open(cell + step) {
            cost += STRAIGHT * self.rate(cell, cell + step);
            cell += step;
            if self.halts(origin, cell, cost) {
                return self.reach(origin, cell, cost, step);
            }
            self.run_along::<0>(origin, cell, cost, -1);
            self.run_along::<0>(origin, cell, cost, 1);
        }
    }

    /// Runs straight from a cell that is `cost` past the origin, to a jump point or a goal if one
    /// comes before a wall.
    #[inline(always)]
    fn run_along<const AXIS: usize>(&mut self, origin: &Origin, cell: IVec2, cost: u64, sign: i32) {
        let index = match AXIS {
            0 => self.layer.rows.open.index(cell),
            _ => self.layer.columns.open.index(cell.yx()),
        };
        let lane = Track::new::<AXIS>(self.layer, self.ground, sign);
        self.run_in::<AXIS>(&lane, index, origin, cell, cost, sign);
    }

    /// The same, given the cell's position in its lane.
    #[inline(always)]
    fn run_in<const AXIS: usize>(
        &mut self,
        lane: &Track,
        index: usize,
        origin: &Origin,
        cell: IVec2,
        cost: u64,
        sign: i32,
    ) {
        let words = |word: usize| lane.stops[word] | lane.rough.map_or(0, |rough| rough[word]);
        let mut steps = scan(words, index, sign);
        if let Some(to_goal) = self.goals.ahead(cell, AXIS, sign) {
            steps = steps.min(to_goal);
        }
        if lane.is_open(index.wrapping_add_signed((steps * sign) as isize)) {
            let heading = IVec2::AXES[AXIS] * sign;
            let end = cell + heading * steps;
            let cost = cost + steps as u64 * STRAIGHT * self.rate(cell, end);
            self.reach(origin, end, cost, heading);
        }
    }

    fn reach(&mut self, origin: &Origin, cell: IVec2, cost: u64, heading: IVec2) {
        let estimate = || {
            let direct = self.goals.distance(cell);
            let guided = self.bearing.and_then(|b| b.distance(cell, self.ground));
            // A cell that the tables have no figures for inherits what its parent knew.
            (self.ground.least(cell, direct))
                .max(guided.unwrap_or(origin.estimate.saturating_sub(cost)))
        };
        (self.frontier).reach(
            cell,
            origin.cost.saturating_add(cost),
            origin.number,
            heading,
            estimate,
        );
    }

    fn retrace(&self, goal: u32) -> CellPath {
        let nodes = self.frontier.nodes();
        let back = |&number: &u32| (number != 0).then(|| nodes[number as usize].parent);
        let turns = std::iter::successors(Some(goal), back).flat_map(|number| {
            let node = &nodes[number as usize];
            let parent = nodes[node.parent as usize].cell;
            let offset = node.cell - parent;
            let swept = match self.neighbors {
                Neighbors::Four => offset.with_x(0),
                Neighbors::Eight => offset.signum() * offset.abs().min_element(),
            };
            [node.cell, parent + swept]
        });
        CellPath::through(turns, in_cells::<G>(nodes[goal as usize].cost)).reversed()
    }
}
