//! Measures a level with parry alone, as a second opinion on the library.

use bevy::{platform::collections::HashSet, prelude::*};
use bevy_rapier2d::parry::{
    math::Pose,
    query,
    shape::{Segment, SharedShape},
};
use pathfinding::prelude::bfs_reach;

use crate::common::{arena::ARENA, level::Level};

/// The spacing of the lattice on which passages are traced.
const SPACING: f32 = 2.;

pub struct Judge {
    obstacles: Vec<(Pose, SharedShape)>,
}

impl Judge {
    pub fn new(level: &Level) -> Self {
        let obstacles = level.obstacles.iter().map(|piece| {
            let pose = Pose::new(piece.at, piece.angle.to_radians());
            (pose, piece.collider().raw)
        });
        Self {
            obstacles: obstacles.collect(),
        }
    }

    /// The distance from a point to the nearest obstacle, which is 0 inside one.
    pub fn clearance(&self, point: Vec2) -> f32 {
        self.obstacles
            .iter()
            .map(|(pose, shape)| shape.distance_to_point(pose, point, true))
            .fold(f32::INFINITY, f32::min)
    }

    /// The distance from a segment to the nearest obstacle, which is 0 if it touches one.
    pub fn segment_clearance(&self, from: Vec2, to: Vec2) -> f32 {
        let segment = Segment::new(from, to);
        self.obstacles
            .iter()
            .map(|(pose, shape)| query::distance(&Pose::IDENTITY, &segment, pose, &**shape))
            .map(|distance| distance.expect("parry measures every shape of a level"))
            .fold(f32::INFINITY, f32::min)
    }

    /// Points joined to `start` by a passage of this width that lies within the arena.
    pub fn reachable(&self, start: Vec2, width: f32) -> Vec<Vec2> {
        // Half a step of margin covers the ground between two points of the lattice.
        let needed = (width + SPACING) / 2.;
        let inside = ARENA.inflate(-needed);
        let position = |node: IVec2| start + node.as_vec2() * SPACING;
        let mut cramped = HashSet::new();
        for (pose, shape) in &self.obstacles {
            let bounds = shape.compute_aabb(pose);
            let min = ((bounds.mins - needed - start) / SPACING)
                .floor()
                .as_ivec2();
            let max = ((bounds.maxs + needed - start) / SPACING).ceil().as_ivec2();
            let nodes = (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| ivec2(x, y)));
            cramped.extend(
                nodes.filter(|&node| shape.distance_to_point(pose, position(node), true) < needed),
            );
        }
        let is_roomy = |node: &IVec2| inside.contains(position(*node)) && !cramped.contains(node);
        let steps = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
        bfs_reach(IVec2::ZERO, |&node| {
            steps.map(|step| node + step).into_iter().filter(is_roomy)
        })
        .take_while(is_roomy)
        .map(position)
        .collect()
    }
}
