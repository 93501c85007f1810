//! Lower bounds from one place to many others, each of which has been looked up in a guide beforehand.

use bevy::math::IVec2;

use super::corner_graph::Measure;
use super::guide::{Bearing, Distances};
use super::hubs::{Gazetteer, HubMark};
use super::landmarks::LandmarkRange;
use super::{CellGraph, Goals, Guidebook, Plain, Priced, STRAIGHT, StepCosts};
use crate::map::Weights;

/// Where a cell is in one guide.
pub enum Waymark {
    Landmarks(LandmarkRange),
    Hubs(HubMark),
}

/// Measures from the nearest of some cells.
pub struct Gauge<'a> {
    graph: CellGraph<'a>,
    bearing: Bearing<'a>,
    /// What one of the guide's figures is, in cells of plain ground.
    scale: f64,
}

impl<'a> CellGraph<'a> {
    fn bearing_on(self, guide: &'a Guidebook, cells: &[IVec2]) -> Option<Bearing<'a>> {
        let goals = Goals::new(cells, self.neighbors);
        match self.weights {
            None => guide.bearing(&goals, Plain::<1>),
            Some(weights) => guide.bearing(&goals, Priced::new(weights, None, self.neighbors)),
        }
    }

    /// `None` if it has no guide that is made for the map as that lies now, or the cells are too many.
    pub fn gauge(self, cells: &[IVec2]) -> Option<Gauge<'a>> {
        let (guide, _) = self.guide.filter(|it| it.0.drift.is_none())?;
        let scale = match guide.measure {
            Measure::Length => self.weights.map_or(1., Weights::cheapest_rate),
            Measure::Cost(unit) | Measure::RoughCost(unit) => unit as f64 / Priced::UNIT as f64,
        };
        Some(Gauge {
            graph: self,
            bearing: self.bearing_on(guide, cells)?,
            scale: scale / STRAIGHT as f64,
        })
    }
}

impl Gauge<'_> {
    /// It serves every gauge of the same guide and the same costs.
    pub fn mark(&self, cell: IVec2) -> Option<Waymark> {
        let (guide, _) = self.graph.guide?;
        Some(match (&guide.table, &self.bearing, self.graph.weights) {
            (Distances::Hubs(_), Bearing::Hubs(_, hubs), None) => {
                Waymark::Hubs(hubs.mark(cell, Plain::<1>))
            }
            (Distances::Hubs(_), Bearing::Hubs(_, hubs), Some(weights)) => {
                Waymark::Hubs(hubs.mark(cell, Priced::new(weights, None, self.graph.neighbors)))
            }
            _ => match self.graph.bearing_on(guide, &[cell])? {
                Bearing::Landmarks(_, landmarks) => Waymark::Landmarks(landmarks.range),
                _ => return None,
            },
        })
    }

    /// Lists its one cell as the next place of a gazetteer, and returns the signposts that it has looked at. `None` unless the guide has hubs.
    pub fn list_in(&self, gazetteer: &mut Gazetteer) -> Option<usize> {
        match &self.bearing {
            Bearing::Hubs(_, bearing) => Some(bearing.list_in(gazetteer)),
            _ => None,
        }
    }

    /// The guide's distance to each place of a gazetteer, with what one of those figures is in cells of plain ground.
    pub fn to_all(&self, gazetteer: &Gazetteer) -> Option<(Vec<f32>, f64)> {
        match &self.bearing {
            Bearing::Hubs(_, bearing) => Some((bearing.distances(gazetteer), self.scale)),
            _ => None,
        }
    }

    /// The least that the way to a mark can cost, in cells of plain ground.
    #[inline]
    pub fn to(&self, mark: &Waymark) -> f64 {
        let figure = match (&self.bearing, mark) {
            (Bearing::Landmarks(_, bearing), Waymark::Landmarks(range)) => {
                bearing.distance_to(range)
            }
            (Bearing::Hubs(_, bearing), Waymark::Hubs(mark)) => bearing.distance_to(mark),
            _ => 0,
        };
        f64::from(figure) * self.scale
    }
}
