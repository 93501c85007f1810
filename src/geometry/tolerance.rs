//! The tolerances that keep paths clear of obstacles, in cells.
//!
//! Paths are worked out in `f64` and handed out in `f32`, so whatever is made keeps a wider gap than
//! the test that it must later pass. The unit is the *skin*, which is at least twice that rounding.

/// The skin of a grid that is near enough to the origin for rounding to need less.
const MIN_SKIN: f64 = 0.005;

/// How near to a closed cell's corner a new segment may not pass.
pub const GRAZE: f64 = 0.02;
/// How far from closed ground an agent's centre is put.
const BANK: f64 = 0.03;
/// How thick a line is taken to be when it stands for an agent's centre.
pub const HAIR: f64 = 1e-7;
/// How wide the rays are that find the cells under a cost area, and the wider band round it that is
/// redone when it changes.
pub const AREA_REACH: f64 = 1e-6;
pub const AREA_REPAIR: f64 = 1e-3;
/// How thick a line may be that stands in for many short ones.
pub const SLEEVE: f64 = 1e-3;
/// What a box is grown by to cover the rounding of a broad phase in `f32`.
pub const BROAD_PHASE: f64 = 0.05;

/// The gaps that are kept from an obstacle beyond an agent's radius, from the least to the greatest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Margins {
    /// With less than this a segment is cut, and there is no line of sight.
    pub cut: f64,
    /// A segment of an earlier path is reused if it has this much. So a mended path is not cut.
    pub reused: f64,
    /// Every new segment has this much: one skin.
    pub path: f64,
    /// A bend or the end of an escape is aimed here, so that the segments to it pass as new ones.
    pub aimed: f64,
    /// Free cells' centres, the end of a cut path and a shoved agent have this much, so that a new
    /// path can start there.
    pub standing: f64,
    /// An agent that is this near to its target touches it. That leaves it room to stand.
    pub touching: f64,
}

impl Margins {
    /// `rounding` is the distance between neighbouring `f32` positions, at its worst on the grid.
    pub fn new(rounding: f64) -> Self {
        let skin = MIN_SKIN.max(rounding);
        Self {
            cut: 0.25 * skin,
            reused: 0.5 * skin,
            path: skin,
            aimed: 1.4 * skin,
            standing: 2. * skin,
            touching: 3. * skin,
        }
    }

    /// How far beside a new segment a point may be, and still count as on it.
    pub fn drift(&self) -> f64 {
        self.path - self.reused
    }

    /// The same for a segment that has been reused.
    pub fn reused_drift(&self) -> f64 {
        (self.reused - self.cut) / 2.
    }

    /// How much wider than a new segment a bend or an escape is aimed.
    pub fn overshoot(&self) -> f64 {
        self.aimed - self.path
    }

    /// The gap that an agent's centre is given from closed ground.
    pub fn bank(&self) -> f64 {
        BANK.max(self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_margin_is_wider_than_the_one_before() {
        for margins in [0., 0.125].map(Margins::new) {
            let in_order = [
                HAIR,
                margins.cut,
                margins.reused - margins.reused_drift(),
                margins.reused,
                margins.path,
                margins.aimed,
                margins.standing,
                margins.touching,
            ];
            assert!(in_order.is_sorted_by(|a, b| a < b), "{margins:?}");
            assert!([AREA_REACH, AREA_REPAIR, GRAZE, margins.bank()].is_sorted());
        }
    }
}
