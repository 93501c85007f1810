//! Traces the edges between free cells and walls.

use std::collections::HashSet;

use bevy::math::{IVec2, Vec2};

use crate::map::{Map, SIDES, center};

/// How far apart two free cells are pulled where they meet only at a corner.
const PINCH_GAP: f32 = 1. / 32.;

/// The closed outlines of a map that is one connected region. The outer one comes first.
pub fn outlines(region: &Map) -> Vec<Vec<Vec2>> {
    let mut traced = HashSet::new();
    let mut outlines = Vec::new();
    for first in region.free_cells() {
        for side in SIDES
            .into_iter()
            .filter(|&side| region.is_wall(first + side))
        {
            // Walk from free cell to free cell with the wall on the right.
            let (mut cell, mut wall) = (first, side);
            let mut corners = Vec::new();
            while traced.insert((cell, wall)) {
                let ahead: IVec2 = wall.perp();
                let to_corner = (wall + ahead).as_vec2();
                match (
                    region.is_wall(cell + ahead),
                    region.is_wall(cell + ahead + wall),
                ) {
                    (false, true) => cell += ahead,
                    (false, false) => {
                        corners.push(center(cell) + to_corner * 0.5);
                        (cell, wall) = (cell + ahead + wall, -ahead);
                    }
                    (true, solid_corner) => {
                        let gap = if solid_corner { 0. } else { PINCH_GAP };
                        corners.push(center(cell) + to_corner * (1. - gap) * 0.5);
                        wall = ahead;
                    }
                }
            }
            if !corners.is_empty() {
                outlines.push(corners);
            }
        }
    }
    outlines
}
