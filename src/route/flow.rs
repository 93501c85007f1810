//! A distance field from exact points, and the way down it from between cell centres.

use bevy::math::{DVec2, IVec2};
use smallvec::SmallVec;

use super::{Goal, Planner};
use crate::geometry::center;
use crate::map::Weights;
use crate::search::Field;

/// Up to this many sources are looked for in plain sight.
const FEW_SOURCES: usize = 8;
/// A way by cells across open ground is never more than this many times the straight line.
const DIRECT: f64 = std::f64::consts::SQRT_2;
/// How many cells ahead the end of a way is looked for.
const FORESIGHT: usize = 64;
/// How many cells ahead an agent tries to head for, in this order.
const STRIDES: [usize; 2] = [12, 4];

#[derive(Clone)]
pub struct Flow {
    pub field: Field,
    /// Each source's cell and exact position, in row order.
    sources: Vec<(IVec2, DVec2)>,
}

fn row_order((cell, _): &(IVec2, DVec2)) -> (i32, i32) {
    (cell.y, cell.x)
}

impl Flow {
    /// The source that a cell leads to, or if that is far, a point on the way there.
    pub fn end_from(&self, cell: IVec2) -> Option<DVec2> {
        self.after(self.way(cell).take(FORESIGHT).last()?)
    }

    fn way(&self, cell: IVec2) -> impl Iterator<Item = IVec2> {
        std::iter::successors(Some(cell), |&cell| self.field.next(cell))
    }

    /// The centre of the next cell, or at a source its exact position.
    fn after(&self, cell: IVec2) -> Option<DVec2> {
        self.field.next(cell).map(center).or_else(|| {
            let found = self
                .sources
                .binary_search_by_key(&(cell.y, cell.x), row_order);
            Some(self.sources[found.ok()?].1)
        })
    }
}

impl Planner<'_> {
    /// The cell of a point, after any escape, with where that leaves it.
    pub(super) fn source(&self, point: DVec2) -> Option<(IVec2, DVec2)> {
        let footing = self.footing(point).ok()?;
        Some((self.snap(footing)?, footing))
    }

    /// The cost, up to `limit`, between each cell and the nearest of some goals.
    pub fn flow(&self, goals: &[Goal], limit: f64) -> Flow {
        let mut sources = Vec::new();
        for goal in goals {
            let within = goal.zone.as_ref().map(|zone| self.cells_within(zone));
            match within.filter(|cells| !cells.is_empty()) {
                Some(cells) => sources.extend(cells.into_iter().map(|cell| (cell, center(cell)))),
                None => sources.extend(self.source(goal.spot.at)),
            }
        }
        sources.sort_by_key(row_order);
        sources.dedup_by_key(|(cell, _)| *cell);
        let cells: Vec<IVec2> = sources.iter().map(|&(cell, _)| cell).collect();
        let field = self.graph().field(&cells, limit, None);
        Flow { field, sources }
    }

    /// The point that an agent should head straight for, on its way to the nearest source.
    pub fn downstream(&self, flow: &Flow, at: DVec2) -> Option<DVec2> {
        let layout = self.caster.layout;
        let is_open = |&next: &DVec2| layout.contains(at) && self.is_clear(at, next);
        // Heading for the very next cell would zigzag from one of eight directions to another.
        let further = |cell: IVec2| {
            let own = flow.field.cost(cell)?;
            let way: SmallVec<[IVec2; STRIDES[0] + 1]> =
                flow.way(cell).take(STRIDES[0] + 1).collect();
            let mut ahead = STRIDES.iter().filter_map(|&stride| way.get(stride));
            ahead.find_map(|&next| {
                let saved = own - flow.field.cost(next)?;
                let is_cheap =
                    || self.cost(&[center(cell), center(next)]) <= f64::from(saved) + 0.01;
                // On uneven ground a line may clip a cell from which the field leads back.
                let descends = |w: &Weights| {
                    w.all_along(at, center(next), |other| {
                        flow.field.cost(other).is_none_or(|it| it <= own)
                    })
                };
                Some(center(next)).filter(|next| {
                    is_open(next) && is_cheap() && self.weights.as_ref().is_none_or(descends)
                })
            })
        };
        let onwards = |cell: IVec2| {
            (self.smooth.then(|| further(cell)).flatten())
                .or_else(|| flow.after(cell).filter(is_open))
        };
        let own = layout.cell_at(at);
        // Cutting straight across open ground keeps a crowd from falling into single file. It must all be of the
        // cheapest, so that the same holds further on, or the field could lead back.
        let straight = flow
            .field
            .cost(own)
            .filter(|_| self.smooth && flow.sources.len() <= FEW_SOURCES);
        let straight = straight.and_then(|cost| {
            let sources = flow.sources.iter().map(|&(_, source)| source);
            let source = sources.min_by(|a, b| a.distance(at).total_cmp(&b.distance(at)))?;
            let is_direct =
                f64::from(cost) <= DIRECT * source.distance(at) * self.cheapest_rate() + 2.;
            (is_direct
                && layout.contains(at)
                && self.is_clear(at, source)
                && self.cost(&[at, source]) <= source.distance(at) * self.cheapest_rate() + 1e-6)
                .then_some(source)
        });
        straight.or_else(|| onwards(own)).or_else(|| {
            let footing = self.footing(at).ok()?;
            let mut cells = self.snaps(footing).into_iter();
            let cell = cells.find(|&cell| flow.field.cost(cell).is_some())?;
            match footing == at {
                true => onwards(cell).or(Some(center(cell))),
                false => Some(footing),
            }
        })
    }
}
