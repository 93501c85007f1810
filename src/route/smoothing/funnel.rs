//! Pulls a grid path taut round the blocked cells, taken as squares. That needs no casts, and tells
//! roughly where the real path will bend.
//!
//! The path goes from row to row through *gates*. While it keeps going up, or down, the lines that pass all
//! gates so far make a wedge, and the path bends where the next gate lies outside that.

use bevy::math::{DVec2, IVec2, Vec2};

use crate::error::MAX_SIDE;
use crate::geometry::bits::{Bits, scan, splice, three};

/// A stretch of the line between two rows that is free on both sides.
#[derive(Clone, Copy)]
struct Gate {
    /// The least and the greatest x.
    ends: [f32; 2],
    y: f32,
    /// Where the path passes it.
    x: i32,
}

impl Gate {
    /// The gate below a cell. An end that is more than a word away is taken to be no end: the path seldom
    /// touches such a one, and if it does, a cast finds that out.
    #[inline(always)]
    fn near(open: &Bits, cell: IVec2) -> Self {
        let index = open.index(cell);
        let (above, below) = (
            three(&open.words, index / 64),
            three(&open.words, index / 64 - open.stride),
        );
        let word = |number: usize| above[number] & below[number];
        let left = splice(word(0), word(1), index % 64).leading_ones();
        let right = splice(word(1), word(2), index % 64).trailing_ones();
        let reach = |free: u32| (free + free / 64 * MAX_SIDE) as i32;
        Self {
            ends: [
                (cell.x - reach(left)) as f32,
                (cell.x + reach(right)) as f32,
            ],
            y: cell.y as f32,
            x: cell.x,
        }
    }

    /// The same with both of its ends, however far they are.
    fn whole(self, open: &Bits) -> Self {
        let index = open.index(IVec2::new(self.x, self.y as i32));
        let blocked = |word: usize| !(open.words[word] & open.words[word - open.stride]);
        let ends = [
            self.x + 1 - scan(blocked, index, -1),
            self.x + scan(blocked, index, 1),
        ];
        Self {
            ends: ends.map(|x| x as f32),
            ..self
        }
    }
}

/// A corner of a blocked cell at which the path bends.
#[derive(Clone, Copy)]
pub struct Hint {
    pub at: DVec2,
    pub cell: IVec2,
    /// 1 if the path passes to its left, and -1 if to its right.
    pub side: f64,
}

struct Funnel<'a> {
    open: &'a Bits,
    apex: Vec2,
    /// The gates since the apex or the last reversal, and 1 if they lead up or -1 if down.
    gates: Vec<Gate>,
    rise: f32,
    hints: Vec<Hint>,
}

/// The bends of a path that stays within the grid.
pub fn hints(open: &Bits, points: &[DVec2]) -> Vec<Hint> {
    let mut funnel = Funnel {
        open,
        apex: points[0].as_vec2(),
        gates: Vec::with_capacity(256),
        rise: 0.,
        hints: Vec::with_capacity(32),
    };
    for ends in points.windows(2) {
        funnel.cross(ends[0], ends[1]);
    }
    funnel.pull(points[points.len() - 1].as_vec2());
    funnel.hints
}

impl Funnel<'_> {
    fn cross(&mut self, from: DVec2, to: DVec2) {
        let (first, last) = (from.y as i32, to.y as i32);
        if first == last {
            return;
        }
        let (step, slope) = ((last - first).signum(), (to.x - from.x) / (to.y - from.y));
        let (open, y) = (self.open, first + step.max(0));
        // Sixteen bits of fraction keep the loop in whole numbers.
        let x = ((from.x + (f64::from(y) - from.y) * slope) * 65536.) as i64;
        let across = (slope * f64::from(step) * 65536.) as i64;
        let (mut row, last) = (0, (last - first).abs() - 1);
        loop {
            let gate = Gate::near(
                open,
                IVec2::new(((x + i64::from(row) * across) >> 16) as i32, y + row * step),
            );
            match self.rise == step as f32 {
                true => self.gates.push(gate),
                false => self.reverse(gate, step as f32),
            }
            if row == last {
                return;
            }
            // A gate looks at two rows.
            row = last.min(row + 2);
        }
    }

    /// A path that turns back goes round what lies between its last gate and the next.
    fn reverse(&mut self, next: Gate, rise: f32) {
        let (last, next) = (
            self.gates.pop().map(|it| it.whole(self.open)),
            next.whole(self.open),
        );
        if let Some(last) = last.filter(|last| last.ends != next.ends) {
            let end = usize::from(next.ends[0] > last.ends[0]);
            self.pull(Vec2::new(last.ends[end], last.y));
            self.bend(last, end);
            self.rise = rise;
            self.bend(next, 1 - end);
        }
        self.rise = rise;
        self.gates.clear();
        self.gates.push(next);
    }

    /// Takes the apex through the gates, until it has a line to `to`.
    fn pull(&mut self, to: Vec2) {
        self.gates.push(Gate {
            ends: [to.x; 2],
            y: to.y,
            x: 0,
        });
        let mut first = 0;
        while let Some((number, end)) = self.next_bend(first) {
            self.bend(self.gates[number], end);
            first = number + 1;
        }
    }

    /// The gate, from `first` on, and the end of it, that the line from the apex catches on.
    fn next_bend(&self, first: usize) -> Option<(usize, usize)> {
        let (mut low, mut high) = ((f32::NEG_INFINITY, first), (f32::INFINITY, first));
        for (number, gate) in self.gates.iter().enumerate().skip(first) {
            let run = ((gate.y - self.apex.y) * self.rise).max(1e-6);
            let [left, right] = ((Vec2::from(gate.ends) - self.apex.x) / run).into();
            if left > high.0 {
                return Some((high.1, 1));
            }
            if right < low.0 {
                return Some((low.1, 0));
            }
            low = std::hint::select_unpredictable(left >= low.0, (left, number), low);
            high = std::hint::select_unpredictable(right <= high.0, (right, number), high);
        }
        None
    }

    fn bend(&mut self, gate: Gate, end: usize) {
        self.apex = Vec2::new(gate.ends[end], gate.y);
        let above = self.apex.as_ivec2() + IVec2::new(end as i32 - 1, 0);
        self.hints.push(Hint {
            at: self.apex.as_dvec2(),
            cell: above - IVec2::new(0, self.open.get(above).into()),
            side: f64::from(self.rise) * (2. * end as f64 - 1.),
        });
    }
}
