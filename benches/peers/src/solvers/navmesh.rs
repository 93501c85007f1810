//! Optimal any-angle search from the `polyanya` crate.

use std::iter::once;

use anyhow::{Context, Result};
use bevy::math::{IVec2, Vec2};
use polyanya::{Mesh, Path, Triangulation};

use super::{Solver, outline::outlines};
use crate::{
    check::Promise,
    map::{Map, center},
};

pub struct Polyanya(Mesh);

impl Polyanya {
    /// Meshes one connected region, merges its polygons until none will merge, and bakes it.
    pub fn new(region: &Map) -> Result<Self> {
        let mut outlines = outlines(region)
            .into_iter()
            .map(|outline| outline.into_iter().map(mesh_point).collect::<Vec<_>>());
        let mut triangulation =
            Triangulation::from_outer_edges(&outlines.next().context("the map has no free cell")?);
        triangulation.add_obstacles(outlines);
        let mut mesh = triangulation.as_navmesh();
        while mesh.merge_polygons() {}
        mesh.bake();
        Ok(Self(mesh))
    }
}

/// Polyanya and Bevy use different versions of glam.
fn mesh_point(point: Vec2) -> glam::Vec2 {
    point.to_array().into()
}

impl Solver for Polyanya {
    type Path = Path;

    const PROMISE: Promise = Promise::Grazing;

    fn solve(&self, start: IVec2, goal: IVec2) -> Option<Path> {
        self.0
            .path(mesh_point(center(start)), mesh_point(center(goal)))
    }

    fn points(&self, start: IVec2, path: &Path) -> Vec<Vec2> {
        once(center(start))
            .chain(path.path.iter().map(|point| point.to_array().into()))
            .collect()
    }
}
