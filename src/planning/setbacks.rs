//! Keeps a way that opens and shuts from luring an agent to and fro for ever.

/// A cut is a setback if it adds this share, and this many cells, to what was left of the way.
const SHARE: f64 = 0.2;
const CELLS: f64 = 4.;

/// The times that a cut has sent an agent a much longer way to its goal.
#[derive(Clone, Copy, Default)]
pub struct Setbacks {
    count: u8,
    /// The least that was left of the way at any of them.
    nearest: f64,
}

impl Setbacks {
    /// Takes what the way cost before a cut and after it, in cells.
    pub fn after_cut(self, before: f64, after: f64) -> Self {
        match after > before * (1. + SHARE) + CELLS {
            true => Self {
                count: self.count.saturating_add(1),
                nearest: if self.count == 0 {
                    before
                } else {
                    before.min(self.nearest)
                },
            },
            false => self,
        }
    }

    /// The most that a shortcut may cost, and still be taken. After two setbacks that is less than
    /// the agent has ever had left, so it can't be let down without end.
    pub fn trusted_below(self) -> f64 {
        match self.count {
            0 | 1 => f64::INFINITY,
            _ => self.nearest - CELLS,
        }
    }
}
