//! Finds how far something can go, by halving.

/// About the most, between `open` and `shut`, for which something still holds.
pub fn furthest(mut open: f32, mut shut: f32, is_open: impl Fn(f32) -> bool) -> f32 {
    for _ in 0..6 {
        let middle = open.midpoint(shut);
        match is_open(middle) {
            true => open = middle,
            false => shut = middle,
        }
    }
    open
}
