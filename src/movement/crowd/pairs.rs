//! Finds the agents that are near each other, by sorting them into rows of squares.

use std::ops::Range;

use bevy::math::{IVec2, Vec2};

use super::Member;

/// Two agents notice each other within this many times the sum of their radii.
const SIGHT: f32 = 3.;
/// An agent that lies on top of this many others looks no further, or a heap would cost its square.
const HEAP: u32 = 12;

/// A crowd is surveyed in shares of about this many, whatever threads there are.
const SHARE: usize = 500;

#[derive(Clone, Copy, Default)]
struct Seat {
    position: Vec2,
    radius: f32,
    index: u32,
}

/// The rows are laid end to end, and wound round a table that is as long as the crowd needs. So squares
/// that are far apart may share a slot, and the ground may be of any size.
pub struct Rows {
    per_unit: f32,
    /// How far apart in the table two rows start.
    pitch: usize,
    /// Where in `sorted` each slot starts, and then where the last ends.
    starts: Vec<u32>,
    sorted: Vec<Seat>,
}

impl Rows {
    pub fn new(members: &[Member]) -> Self {
        let entry = |(member, index): (&Member, u32)| Seat {
            position: member.position,
            radius: member.radius,
            index,
        };
        let entries: Vec<Seat> = members.iter().zip(0..).map(entry).collect();
        let mut radii: Vec<f32> = entries
            .iter()
            .map(|it| it.radius)
            .chain([f32::MIN_POSITIVE])
            .collect();
        let (mean, most) = (
            radii.iter().sum::<f32>() / entries.len() as f32,
            radii.len() * 99 / 100,
        );
        // A giant or two must not put all the rest in one square.
        let usual = mean.min(*radii.select_nth_unstable_by(most, f32::total_cmp).1);
        let length = (2 * entries.len()).next_power_of_two();
        let mut rows = Self {
            per_unit: (2. * SIGHT * usual).recip(),
            pitch: length.isqrt() | 1,
            starts: vec![0; length + 1],
            sorted: vec![Seat::default(); entries.len()],
        };
        let slots: Vec<usize> = entries
            .iter()
            .map(|it| rows.slot(rows.square(it.position)))
            .collect();
        for &slot in &slots {
            rows.starts[slot] += 1;
        }
        let mut end = 0;
        for count in &mut rows.starts {
            end += *count;
            *count = end;
        }
        for (entry, slot) in entries.into_iter().zip(slots) {
            rows.starts[slot] -= 1;
            rows.sorted[rows.starts[slot] as usize] = entry;
        }
        rows
    }

    /// The squares along the axes are twice as large as the rest, which does no harm.
    fn square(&self, point: Vec2) -> IVec2 {
        (point * self.per_unit).as_ivec2()
    }

    fn slot(&self, square: IVec2) -> usize {
        let row = (square.y as usize).wrapping_mul(self.pitch);
        row.wrapping_add(square.x as usize) & (self.starts.len() - 2)
    }

    pub fn shares(&self) -> Vec<Range<usize>> {
        let length = self.sorted.len();
        (0..length)
            .step_by(SHARE)
            .map(|first| first..length.min(first + SHARE))
            .collect()
    }

    /// Visits stretches of `sorted` that don't overlap, and hold all that is within `range` of a point.
    fn near(&self, point: Vec2, range: f32, mut visit: impl FnMut(Range<usize>)) {
        let (min, max) = (self.square(point - range), self.square(point + range));
        let [width, height] =
            [0, 1].map(|axis| (max[axis].abs_diff(min[axis]) as usize).saturating_add(1));
        let (length, start) = (self.starts.len() - 1, |slot: usize| {
            self.starts[slot] as usize
        });
        if width > self.pitch || height.saturating_mul(self.pitch) > length {
            return visit(0..self.sorted.len());
        }
        for y in min.y..=max.y {
            let first = self.slot(min.with_y(y));
            visit(start(first)..start(length.min(first + width)));
            if first + width > length {
                visit(0..start(first + width - length));
            }
        }
    }

    /// Over all the shares, this has once each pair of members that are in sight of each other.
    pub fn pairs(&self, share: Range<usize>) -> Vec<[u32; 2]> {
        let (mut pairs, mut count) = (vec![[0; 2]; 4 * share.len()], 0);
        for rank in share {
            let (own, mut heap) = (self.sorted[rank], 0);
            // The larger of two finds the other, so it need look no further than for its own like.
            self.near(own.position, 2. * SIGHT * own.radius, |stretch| {
                for (other, at) in self.sorted[stretch.clone()].iter().zip(stretch) {
                    if heap == HEAP {
                        break;
                    }
                    if count == pairs.len() {
                        pairs.resize(2 * count, [0; 2]);
                    }
                    // Each is written and only some are kept, since a branch here could not be foreseen.
                    let squared = own.position.distance_squared(other.position);
                    let is_pair = (squared < (SIGHT * (own.radius + other.radius)).powi(2))
                        & ((other.radius < own.radius)
                            | (other.radius == own.radius) & (at < rank));
                    pairs[count] = [own.index, other.index];
                    count += usize::from(is_pair);
                    heap += u32::from(is_pair & (squared < other.radius * other.radius));
                }
            });
        }
        pairs.truncate(count);
        pairs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_in_sight_is_found_once() {
        for seed in 0..40 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (count, spread) = (rng.u32(1..700), 30_f32.powf(1. + rng.f32()) * 20.);
            let member = |_| {
                let position = (Vec2::new(rng.f32(), rng.f32()) - 0.5) * spread;
                Member::fixed(
                    position,
                    [2., 2., 2., 1. + 12. * rng.f32().powi(9)][rng.usize(..4)],
                )
            };
            let members: Vec<Member> = (0..count).map(member).collect();
            let rows = Rows::new(&members);
            let found = rows.shares().into_iter().flat_map(|it| rows.pairs(it));
            let mut found: Vec<[u32; 2]> = found.map(|[a, b]| [a.max(b), a.min(b)]).collect();
            found.sort_unstable();
            let all = (0..count).flat_map(|a| (0..a).map(move |b| [a, b]));
            let in_sight = all.filter(|pair| {
                let [a, b] = pair.map(|it| &members[it as usize]);
                a.position.distance(b.position) < SIGHT * (a.radius + b.radius)
            });
            assert_eq!(found, Vec::from_iter(in_sight), "seed {seed}");
        }
    }
}
