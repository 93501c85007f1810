//! Finds the agents that are near each other, by sorting them into rows of squares.

use super::Member;

/// Two agents notice each other within this many times the sum of their radii.
const SIGHT: f32 = 3.;
/// An agent that lies on top of this many others looks no further, or a heap would cost its square.
const HEAP: u32 = 12;

/// Visits once each pair of members that are in sight of each other.
pub fn each_pair(members: &[Member], mut visit: impl FnMut(usize, usize)) {
    let radii: f32 = members.iter().map(|member| member.radius).sum();
    let side = 2. * SIGHT * radii / members.len() as f32;
    let slot = |coordinate: f32| (f64::from(coordinate / side) + f64::from(1_u32 << 31)) as u32;
    let key = |row: u32, column: u32| u64::from(row) << 32 | u64::from(column);
    let mut sorted: Vec<_> = (members.iter().enumerate())
        .map(
            |(
                index,
                &Member {
                    position, radius, ..
                },
            )| {
                (
                    key(slot(position.y), slot(position.x)),
                    index,
                    position,
                    radius,
                )
            },
        )
        .collect();
    sorted.sort_unstable_by_key(|&(key, index, ..)| (key, index));

    for (rank, &(_, index, position, radius)) in sorted.iter().enumerate() {
        // The larger of two finds the other, so it need look no further than for its own like.
        let (min, max) = (
            position - 2. * SIGHT * radius,
            position + 2. * SIGHT * radius,
        );
        let (left, right, top) = (slot(min.x), slot(max.x), slot(max.y));
        let (mut row, mut at, mut heap) = (slot(min.y), 0, 0);
        while row <= top && heap < HEAP {
            at += sorted[at..].partition_point(|entry| entry.0 < key(row, left));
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
