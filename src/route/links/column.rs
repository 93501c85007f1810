//! A figure for each lane, worked on four at a time.

use std::ops::{Index, IndexMut};

use bevy::math::Vec4;

/// The last group is filled up with infinity.
#[derive(Clone, Default)]
pub struct Column(pub Vec<Vec4>);

impl Column {
    pub fn infinite(count: usize) -> Self {
        Self(vec![Vec4::INFINITY; count.div_ceil(4)])
    }

    pub fn of(figures: impl ExactSizeIterator<Item = f32>) -> Self {
        let mut column = Self::infinite(figures.len());
        figures
            .enumerate()
            .for_each(|(lane, figure)| column[lane] = figure);
        column
    }

    #[inline(always)]
    pub fn groups(&self) -> impl Iterator<Item = Vec4> {
        self.0.iter().copied()
    }

    /// Lowers each figure to the one that is given for it.
    #[inline(always)]
    pub fn lower(&mut self, others: impl Iterator<Item = Vec4>) {
        self.0
            .iter_mut()
            .zip(others)
            .for_each(|(own, other)| *own = own.min(other));
    }
}

impl FromIterator<Vec4> for Column {
    #[inline(always)]
    fn from_iter<I: IntoIterator<Item = Vec4>>(groups: I) -> Self {
        Self(Vec::from_iter(groups))
    }
}

impl Index<usize> for Column {
    type Output = f32;

    #[inline(always)]
    fn index(&self, lane: usize) -> &f32 {
        &self.0[lane / 4].as_ref()[lane % 4]
    }
}

impl IndexMut<usize> for Column {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut f32 {
        &mut self.0[lane / 4].as_mut()[lane % 4]
    }
}

/// The first lane that has the least figure, and that figure.
#[inline(always)]
pub fn least(groups: impl Iterator<Item = Vec4>) -> (usize, f32) {
    let (mut best, mut figure) = ((0, Vec4::INFINITY), Vec4::INFINITY);
    for (number, group) in groups.enumerate() {
        if group.cmplt(figure).any() {
            (best, figure) = ((number, group), Vec4::splat(group.min_element()));
        }
    }
    (
        4 * best.0 + best.1.cmpeq(figure).bitmask().trailing_zeros() as usize,
        figure.x,
    )
}
