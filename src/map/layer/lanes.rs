//! The free cells along one axis, and the places where a straight jump must stop.

use bevy::math::{IRect, IVec2};

use crate::geometry::bits::{BLOCK, Bits};

#[derive(Clone)]
pub struct Lanes {
    pub open: Bits,
    /// For travel in the negative and the positive direction: blocked cells, and cells just past
    /// the end of a wall in a neighbouring lane.
    stops: [Bits; 2],
}

impl Lanes {
    /// The bits that [`new`](Self::new) takes, by number. All cells start blocked.
    pub fn blank_bits(size: IVec2, number: usize) -> Bits {
        Bits::new(size, if number == 0 { 0 } else { !0 })
    }

    pub fn new([open, negative, positive]: [Bits; 3]) -> Self {
        let stops = [negative, positive];
        Self { open, stops }
    }

    #[inline(always)]
    pub fn stops(&self, sign: i32) -> &Bits {
        &self.stops[usize::from(sign > 0)]
    }

    /// Brings the stops up to date after some cells of `open` have changed.
    pub fn refresh(&mut self, cells: IRect) {
        let (min, max) = (
            (cells.min - 1).max(IVec2::ZERO),
            (cells.max + 1).min(self.open.size),
        );
        let (words, stride) = (&self.open.words, self.open.stride);
        for y in min.y..max.y {
            for column in min.x / BLOCK..(max.x - 1) / BLOCK + 1 {
                let index = self.open.word_index(column, y);
                let (mut negative, mut positive) = (!words[index], !words[index]);
                for side in [index - stride, index + stride] {
                    negative |= words[side] & !(words[side] >> 1 | words[side + 1] << 63);
                    positive |= words[side] & !(words[side] << 1 | words[side - 1] >> 63);
                }
                self.stops[0].words[index] = negative;
                self.stops[1].words[index] = positive;
            }
        }
    }
}
