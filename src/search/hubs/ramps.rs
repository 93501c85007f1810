//! The ways from any cell onto the corners: its successors in jump point search, found with no sweeping.
//!
//! There are far fewer of those than there are corners in plain sight, and each costs a look at a whole label.

use bevy::math::{IVec2, Vec2Swizzles};

use crate::geometry::bits::{Bits, ones, scan};
use crate::search::pace::Pace;
use crate::search::subgoals::Subgoals;
use crate::search::{DIAGONAL, STRAIGHT};

const DIAGONALS: [IVec2; 4] = [
    IVec2::NEG_ONE,
    IVec2::new(1, -1),
    IVec2::new(-1, 1),
    IVec2::ONE,
];

fn number_of(diagonal: IVec2) -> usize {
    usize::from(diagonal.x > 0) + 2 * usize::from(diagonal.y > 0)
}

const RUNS: [IVec2; 4] = [IVec2::NEG_X, IVec2::X, IVec2::NEG_Y, IVec2::Y];

fn number_of_run(step: IVec2) -> usize {
    usize::from(step.x + step.y > 0) + 2 * usize::from(step.y != 0)
}

/// Where the way between two cells that goes diagonally first goes straight.
#[inline(always)]
pub fn turn(from: IVec2, to: IVec2) -> IVec2 {
    let swept = (to - from).abs().min_element();
    from + (to - from)
        .min(IVec2::splat(swept))
        .max(IVec2::splat(-swept))
}

pub struct Ramps {
    /// For each direction of a run, the cells that are blocked or jump points: by row, or by column.
    stops: Vec<Bits>,
    /// For each diagonal direction, the cells at which a sweep may end or a run from it may find a jump
    /// point. A row is one diagonal line, which wraps round the grid.
    events: Vec<Bits>,
    rough: Option<Bits>,
}

/// A cell, and how many steps a sweep from it can take in each diagonal direction.
#[derive(Clone, Copy)]
pub struct Fan {
    pub cell: IVec2,
    reach: [i32; 4],
}

impl Ramps {
    pub async fn new(corners: &Subgoals, rough: Option<Bits>, pace: &mut Pace) -> Self {
        let open = corners.open();
        let mut ramps = Self {
            stops: Vec::new(),
            events: Vec::new(),
            rough,
        };
        for axis in [0, 0, 1, 1] {
            ramps.stops.push(corners.stops()[axis].clone());
            pace.touch(size_of_val(&open.words[..])).await;
            ramps.events.push(Bits::new(open.size.yx(), 0));
            pace.touch(size_of_val(&open.words[..])).await;
        }
        for number in 0..corners.count() {
            ramps.find_stops(corners, corners.cell(number));
            pace.work(4).await;
        }
        for y in 0..open.size.y {
            let mut steps = 0;
            for column in 0..open.blocks().x {
                let (first, words) = (open.index(IVec2::new(column * 64, y)), &open.words);
                let round =
                    [-1, 0, 1].map(|y| first.wrapping_add_signed(open.offset(IVec2::new(0, y))));
                let window = |at: usize| crate::geometry::bits::window(words, at);
                let inner = round.iter().fold(!0, |all, &at| {
                    all & window(at - 1) & window(at) & window(at + 1)
                });
                for x in ones(open.word(column, y) & !inner) {
                    ramps.mark_ends(corners, IVec2::new(column * 64 + x as i32, y));
                    steps += 3;
                }
            }
            pace.work(steps + open.stride as u32).await;
        }
        for number in 0..corners.count() {
            pace.work(ramps.mark_runs_to(corners, corners.cell(number)))
                .await;
        }
        ramps
    }

    /// Takes in the free cells that are at or beside freed ground.
    pub async fn repair(&mut self, corners: &Subgoals, touched: &[IVec2], pace: &mut Pace) {
        touched
            .iter()
            .for_each(|&cell| self.find_stops(corners, cell));
        for &cell in touched {
            pace.work(self.mark_through(corners, cell)).await;
        }
    }

    fn mark_through(&mut self, corners: &Subgoals, cell: IVec2) -> u32 {
        self.mark_ends(corners, cell);
        let onwards = RUNS.map(|step| {
            self.jump(corners, cell, step)
                .map_or(cell, |steps| cell + step * steps)
        });
        let ends = onwards.into_iter().filter(|&end| end != cell).chain([cell]);
        ends.map(|end| self.mark_runs_to(corners, end)).sum()
    }

    #[inline(always)]
    fn place(&self, cell: IVec2, diagonal: IVec2) -> IVec2 {
        let lines = self.events[0].size.y;
        IVec2::new(
            cell.y,
            (cell.x - cell.y * diagonal.x * diagonal.y).rem_euclid(lines),
        )
    }

    fn mark(&mut self, cell: IVec2, diagonal: IVec2) {
        let place = self.place(cell, diagonal);
        self.events[number_of(diagonal)].set(place, true);
    }

    fn mark_ends(&mut self, corners: &Subgoals, cell: IVec2) {
        for diagonal in DIAGONALS {
            if !corners.can_step(cell, diagonal) {
                self.mark(cell, diagonal);
            }
        }
    }

    /// Marks the cells from which a run stops at a corner, and returns the steps of work.
    fn mark_runs_to(&mut self, corners: &Subgoals, corner: IVec2) -> u32 {
        if self.is_rough(corner) {
            DIAGONALS
                .into_iter()
                .for_each(|diagonal| self.mark(corner, diagonal));
        }
        let mut steps = 4;
        for step in RUNS {
            let mut cell = corner;
            while corners.open().get(cell - step) && (cell == corner) == self.stops(cell, step) {
                cell -= step;
                self.mark(cell, step + step.perp());
                self.mark(cell, step - step.perp());
                steps += 1;
            }
        }
        steps
    }

    #[inline(always)]
    fn is_rough(&self, cell: IVec2) -> bool {
        self.rough.as_ref().is_some_and(|rough| rough.get(cell))
    }

    /// The steps of a run to its jump point, if it has one.
    #[inline(always)]
    fn jump(&self, corners: &Subgoals, from: IVec2, step: IVec2) -> Option<i32> {
        let steps = self.run_length(from, step);
        corners.open().get(from + step * steps).then_some(steps)
    }

    /// The steps of a run to its jump point or to a wall.
    #[inline(always)]
    fn run_length(&self, from: IVec2, step: IVec2) -> i32 {
        let stops = &self.stops[number_of_run(step)];
        let from = if step.y == 0 { from } else { from.yx() };
        scan(|word| stops.words[word], stops.index(from), step.x + step.y)
    }

    /// Whether a run in one direction stops at a cell.
    fn stops(&self, cell: IVec2, step: IVec2) -> bool {
        self.stops[number_of_run(step)].get(if step.y == 0 { cell } else { cell.yx() })
    }

    fn find_stops(&mut self, corners: &Subgoals, cell: IVec2) {
        let open = corners.open();
        for step in RUNS {
            let opens = |side: IVec2| open.get(cell + side) & !open.get(cell + side - step);
            let is_stop = opens(step.perp()) | opens(-step.perp()) | self.is_rough(cell);
            self.stops[number_of_run(step)]
                .set(if step.y == 0 { cell } else { cell.yx() }, is_stop);
        }
    }

    /// Lists the corner at a free cell, or else the jump points after it.
    pub fn from(&self, corners: &Subgoals, cell: IVec2, found: &mut Vec<(usize, u64)>) -> Fan {
        found.clear();
        let mut reach = [0; 4];
        if corners.is_stop(cell) {
            found.push((corners.index(cell), 0));
            return Fan { cell, reach };
        }
        self.run(corners, cell, 0, IVec2::X, found);
        self.run(corners, cell, 0, IVec2::NEG_X, found);
        self.run(corners, cell, 0, IVec2::Y, found);
        self.run(corners, cell, 0, IVec2::NEG_Y, found);
        reach[0] = self.sweep::<-1, -1>(corners, cell, found);
        reach[1] = self.sweep::<1, -1>(corners, cell, found);
        reach[2] = self.sweep::<-1, 1>(corners, cell, found);
        reach[3] = self.sweep::<1, 1>(corners, cell, found);
        Fan { cell, reach }
    }

    #[inline(always)]
    fn run(
        &self,
        corners: &Subgoals,
        from: IVec2,
        swept: i32,
        step: IVec2,
        found: &mut Vec<(usize, u64)>,
    ) {
        let steps = self.run_length(from, step);
        let end = corners.index(from + step * steps);
        // Taking back what was a wall saves a branch that can't be predicted.
        found.push((end, swept as u64 * DIAGONAL + steps as u64 * STRAIGHT));
        found.truncate(found.len() - usize::from(!corners.open().at(end)));
    }

    /// Returns how many steps it takes.
    fn sweep<const X: i32, const Y: i32>(
        &self,
        corners: &Subgoals,
        from: IVec2,
        found: &mut Vec<(usize, u64)>,
    ) -> i32 {
        let diagonal = IVec2::new(X, Y);
        let events = &self.events[number_of(diagonal)];
        let (first, mut swept) = (events.index(self.place(from, diagonal)), 0);
        while corners.can_step(from + diagonal * swept, diagonal) {
            swept += scan(
                |word| events.words[word],
                first.wrapping_add_signed((swept * Y) as isize),
                Y,
            );
            let cell = from + diagonal * swept;
            if self.is_rough(cell) {
                found.push((corners.index(cell), swept as u64 * DIAGONAL));
                break;
            }
            self.run(corners, cell, swept, diagonal.with_y(0), found);
            self.run(corners, cell, swept, diagonal.with_x(0), found);
        }
        swept
    }

    /// Whether a sweep and a run lead from a fan's cell to a free one, with no jump point between.
    #[inline(always)]
    pub fn leads(&self, fan: &Fan, to: IVec2) -> bool {
        let offset = to - fan.cell;
        let swept = offset.abs().min_element();
        let (turn, rest) = (turn(fan.cell, to), offset.abs().max_element() - swept);
        swept <= fan.reach[number_of(offset)]
            && (rest == 0
                || !self.is_rough(turn) && rest <= self.run_length(turn, (to - turn).signum()))
    }
}
