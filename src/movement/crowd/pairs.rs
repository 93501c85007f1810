//! Finds the agents that are near each other, by sorting them into rows of squares.

use std::ops::Range;

use bevy::math::Vec2;

use super::Member;

/// Two agents notice each other within this many times the sum of their radii.
const SIGHT: f32 = 3.;
/// An agent that lies on top of this many others looks no further, or a heap would cost its square.
const HEAP: u32 = 12;

/// A crowd is surveyed in shares of about this many, up to a limit. Neither depends on the threads that there are.
const SHARE: usize = 500;
const MAX_SHARES: usize = 6;

pub struct Rows {
    side: f32,
    /// Each member's square, index, position and radius.
    sorted: Vec<(u64, usize, Vec2, f32)>,
}

fn key(row: u32, column: u32) -> u64 {
    u64::from(row) << 32 | u64::from(column)
}

fn slot(coordinate: f32, side: f32) -> u32 {
    (f64::from(coordinate / side) + f64::from(1_u32 << 31)) as u32
}

impl Rows {
    pub fn new(members: &[Member]) -> Self {
        let radii: f32 = members.iter().map(|member| member.radius).sum();
        let side = 2. * SIGHT * radii / members.len() as f32;
        let entry = |(index, member): (usize, &Member)| {
            let Vec2 { x, y } = member.position;
            (
                key(slot(y, side), slot(x, side)),
                index,
                member.position,
                member.radius,
            )
        };
        let mut sorted: Vec<_> = members.iter().enumerate().map(entry).collect();
        sorted.sort_unstable_by_key(|&(key, index, ..)| (key, index));
        Self { side, sorted }
    }

    pub fn shares(&self) -> Vec<Range<usize>> {
        let (length, count) = (
            self.sorted.len(),
            self.sorted.len().div_ceil(SHARE).min(MAX_SHARES),
        );
        (0..count)
            .map(|it| it * length / count..(it + 1) * length / count)
            .collect()
    }

    /// The first entry that is in this square or a later one.
    fn first_from(&self, square: u64, hint: usize) -> usize {
        let is_before = |entry: &(u64, usize, Vec2, f32)| entry.0 < square;
        let near = hint.saturating_sub(4)..(hint + 12).min(self.sorted.len());
        match self.sorted[near.clone()].partition_point(is_before) {
            found if found > 0 && found < near.len() => near.start + found,
            _ => self.sorted.partition_point(is_before),
        }
    }

    /// Over all the shares, this visits once each pair of members that are in sight of each other.
    pub fn each_pair(&self, share: Range<usize>, mut visit: impl FnMut(usize, usize)) {
        let (sorted, slot) = (&self.sorted, |coordinate: f32| slot(coordinate, self.side));
        // Where the last search of each nearby row began. The next one mostly begins just after.
        let mut hints = [0; 4];
        for rank in share {
            let (_, index, position, radius) = sorted[rank];
            // The larger of two finds the other, so it need look no further than for its own like.
            let (min, max) = (
                position - 2. * SIGHT * radius,
                position + 2. * SIGHT * radius,
            );
            let (left, right, top) = (slot(min.x), slot(max.x), slot(max.y));
            let (mut row, mut heap) = (slot(min.y), 0);
            while row <= top && heap < HEAP {
                let hint = &mut hints[row as usize % 4];
                let mut at = self.first_from(key(row, left), *hint);
                *hint = at;
                while let Some(&(found, other, other_position, other_radius)) = sorted.get(at)
                    && found <= key(row, right)
                    && heap < HEAP
                {
                    let squared = position.distance_squared(other_position);
                    if (squared < (SIGHT * (radius + other_radius)).powi(2))
                        & ((other_radius < radius) | (other_radius == radius) & (at < rank))
                    {
                        heap += u32::from(squared < other_radius * other_radius);
                        visit(index, other);
                    }
                    at += 1;
                }
                // Empty rows are skipped, however many there are.
                match sorted.get(at).zip(row.checked_add(1)) {
                    Some((entry, above)) => row = above.max((entry.0 >> 32) as u32),
                    None => break,
                }
            }
        }
    }
}
