//! Decides which faults are worth a warning.

use std::mem::discriminant;

/// Notes a fault, and tells whether it is of another kind than the last.
///
/// Kinds are compared, as a fault that holds a NaN is not equal to itself.
pub fn is_news<E: Copy>(reported: &mut Option<E>, fault: E) -> bool {
    reported
        .replace(fault)
        .is_none_or(|known| discriminant(&known) != discriminant(&fault))
}
