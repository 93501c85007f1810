//! Judges paths against the tile map, with no help from any pathfinder.

use anyhow::{Result, ensure};
use bevy::math::{DVec2, IVec2, Vec2};

use crate::map::{Map, center};

/// A query and its known answer.
#[derive(Clone, Copy, Debug)]
pub struct Scenario {
    pub start: IVec2,
    pub goal: IVec2,
    /// The length of the shortest eight-neighbour path that cuts no corner.
    pub optimal: f64,
}

/// What a pathfinder says of its paths. All of them join the two ends and stay out of the walls.
#[derive(Clone, Copy)]
pub enum Promise {
    /// Takes eight-neighbour steps, touches no wall, and is as short as such a path can be.
    OptimalOnGrid,
    /// Touches no wall, and is no longer than the optimal grid path.
    Smoothed,
    /// May touch the edges and corners of walls, and has any length.
    Grazing,
}

pub fn length(points: &[Vec2]) -> f64 {
    points
        .windows(2)
        .map(|pair| pair[0].as_dvec2().distance(pair[1].as_dvec2()))
        .sum()
}

/// Says how `points` breaks `promise`, if it does.
pub fn path(map: &Map, scenario: Scenario, points: &[Vec2], promise: Promise) -> Result<()> {
    ensure!(
        points.first() == Some(&center(scenario.start)),
        "begins at {:?}",
        points.first()
    );
    ensure!(
        points.last() == Some(&center(scenario.goal)),
        "ends at {:?}",
        points.last()
    );
    let inset = match promise {
        Promise::Grazing => 1e-3,
        Promise::OptimalOnGrid | Promise::Smoothed => -1e-9,
    };
    for pair in points.windows(2) {
        let (from, to) = (pair[0], pair[1]);
        ensure!(
            !meets_wall(map, from.as_dvec2(), to.as_dvec2(), inset),
            "meets a wall between {from} and {to}"
        );
        if let Promise::OptimalOnGrid = promise {
            let step = (to - from).abs();
            let on_grid =
                step.fract() == Vec2::ZERO && (step.x == step.y || step.min_element() == 0.);
            ensure!(on_grid, "leaves the grid between {from} and {to}");
        }
    }
    // Scenario files give lengths to six significant digits.
    let (found, optimal) = (length(points), scenario.optimal);
    let excess = found / optimal - 1.;
    let kept = match promise {
        Promise::OptimalOnGrid => excess.abs() < 1e-5,
        Promise::Smoothed => excess < 1e-5,
        Promise::Grazing => true,
    };
    ensure!(
        kept,
        "is {found} long where the optimal grid path is {optimal}"
    );
    Ok(())
}

/// Whether a segment meets any wall cell, once each is shrunk by `inset` on every side.
fn meets_wall(map: &Map, a: DVec2, b: DVec2, inset: f64) -> bool {
    let (left, right) = if a.x <= b.x { (a, b) } else { (b, a) };
    let spanned =
        |low: f64, high: f64| (low + inset - 1.).ceil() as i32..=(high - inset).floor() as i32;
    spanned(left.x, right.x).any(|x| {
        let (enter, leave) = if left.x == right.x {
            (left.y, right.y)
        } else {
            let y_at = |x: f64| {
                left.y + (right.y - left.y) * ((x - left.x) / (right.x - left.x)).clamp(0., 1.)
            };
            (y_at(f64::from(x) + inset), y_at(f64::from(x + 1) - inset))
        };
        spanned(enter.min(leave), enter.max(leave)).any(|y| map.is_wall(IVec2::new(x, y)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Judges a way from cell (0, 1) to cell (2, 1), round a wall in the middle of a 3 x 3 map.
    fn accepts(bends: &[[f32; 2]], promise: Promise) -> bool {
        let map = Map::new(IVec2::splat(3), |cell| cell == IVec2::ONE);
        let scenario = Scenario {
            start: IVec2::new(0, 1),
            goal: IVec2::new(2, 1),
            optimal: 4.,
        };
        let mut points = vec![center(scenario.start)];
        points.extend(bends.iter().copied().map(Vec2::from));
        points.push(center(scenario.goal));
        path(&map, scenario, &points, promise).is_ok()
    }

    #[test]
    fn nothing_may_cross_a_wall_or_leave_the_map() {
        assert!(!accepts(&[], Promise::Grazing));
        assert!(!accepts(&[[1.1, 1.], [2., 1.]], Promise::Grazing));
        assert!(!accepts(&[[0.5, -0.5], [2.5, -0.5]], Promise::Grazing));
    }

    #[test]
    fn only_grazing_paths_may_touch_a_corner() {
        assert!(accepts(&[[1.5, 0.5]], Promise::Grazing));
        assert!(!accepts(&[[1.5, 0.5]], Promise::Smoothed));
        assert!(accepts(&[[0.99, 0.99], [2.01, 0.99]], Promise::Smoothed));
    }

    #[test]
    fn detours_are_caught() {
        assert!(accepts(&[[0.5, 0.5], [2.5, 0.5]], Promise::OptimalOnGrid));
        assert!(!accepts(
            &[[0.5, 2.5], [0.5, 0.5], [2.5, 0.5]],
            Promise::OptimalOnGrid
        ));
        assert!(!accepts(&[[0.2, 0.2], [2.8, 0.2]], Promise::Smoothed));
    }
}
