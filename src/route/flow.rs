//! A distance field from exact points, and the way down it from between cell centres.

use bevy::math::{DVec2, IVec2};
use smallvec::SmallVec;

use super::{Goal, Passage, Planner};
use crate::geometry::center;
use crate::map::Weights;
use crate::search::{CellPath, Field};

/// Up to this many sources are looked for in plain sight.
const FEW_SOURCES: usize = 8;
/// A way by cells across open ground is never more than this many times the straight line.
const DIRECT: f64 = std::f64::consts::SQRT_2;
/// How many cells ahead the end of a way is looked for.
const FORESIGHT: usize = 64;
/// How many cells ahead an agent tries to head for, in this order.
const STRIDES: [usize; 2] = [12, 4];

/// A cell from which the way goes on by a link.
#[derive(Clone)]
pub struct Door {
    pub cell: IVec2,
    pub at: DVec2,
    /// The cell at the other end, if that is on the same map.
    pub onwards: Option<IVec2>,
    /// `None` if the link can't be taken in that direction.
    pub passage: Option<Passage>,
}

#[derive(Clone)]
pub struct Flow {
    pub field: Field,
    /// Each source's cell and exact position. These and the doors are in row order.
    sources: Vec<(IVec2, DVec2)>,
    doors: Vec<Door>,
}

fn row_order(cell: IVec2) -> (i32, i32) {
    (cell.y, cell.x)
}

impl Flow {
    pub(super) fn new(field: Field, sources: Vec<(IVec2, DVec2)>, mut doors: Vec<Door>) -> Self {
        doors.sort_unstable_by_key(|it| row_order(it.cell));
        Self {
            field,
            sources,
            doors,
        }
    }

    pub fn door(&self, cell: IVec2) -> Option<&Door> {
        Some(
            &self.doors[self
                .doors
                .binary_search_by_key(&row_order(cell), |it| row_order(it.cell))
                .ok()?],
        )
    }

    /// The cell that is one step or one link nearer to a source.
    pub fn next(&self, cell: IVec2) -> Option<IVec2> {
        self.field.next(cell).or_else(|| self.door(cell)?.onwards)
    }

    /// The path from a cell to its nearest source, or to the link by which that way leaves the map.
    pub fn path(&self, cell: IVec2) -> Option<CellPath> {
        let onwards = |walk: &CellPath| self.field.path(self.door(walk.end())?.onwards?);
        let walks =
            std::iter::successors(self.field.path(cell), onwards).take(self.doors.len() + 1);
        let cost = self.field.cost(cell)?;
        Some(CellPath::linked(walks, cost))
    }

    /// The source or the door that a cell leads to, or if that is far, a point on the way there.
    pub fn end_from(&self, cell: IVec2) -> Option<(DVec2, Option<&Door>)> {
        let last = self.way(cell).take(FORESIGHT).last()?;
        Some((self.after(last)?, self.door(last)))
    }

    /// The source that is nearest as the crow flies, or with none on this map the nearest door.
    pub fn nearest_end(&self, point: DVec2) -> Option<DVec2> {
        let doors = self
            .doors
            .iter()
            .filter(|_| self.sources.is_empty())
            .map(|it| it.at);
        self.sources
            .iter()
            .map(|it| it.1)
            .chain(doors)
            .min_by(|a, b| {
                a.distance_squared(point)
                    .total_cmp(&b.distance_squared(point))
            })
    }

    fn way(&self, cell: IVec2) -> impl Iterator<Item = IVec2> {
        std::iter::successors(Some(cell), |&cell| self.field.next(cell))
    }

    /// The centre of the next cell, or at a source or a door its exact position.
    fn after(&self, cell: IVec2) -> Option<DVec2> {
        self.field.next(cell).map(center).or_else(|| {
            let found = self
                .sources
                .binary_search_by_key(&row_order(cell), |it| row_order(it.0));
            found.ok().map(|it| self.sources[it].1).or_else(|| {
                self.door(cell)
                    .filter(|it| it.passage.is_some())
                    .map(|it| it.at)
            })
        })
    }
}

impl Planner<'_> {
    /// The cell of a point, after any escape, with where that leaves it.
    pub(super) fn source(&self, point: DVec2) -> Option<(IVec2, DVec2)> {
        let footing = self.footing(point).ok()?;
        Some((self.snap(footing)?, footing))
    }

    /// The cells that stand for some goals, each with its exact position, in row order.
    pub(super) fn sources<'g>(&self, goals: impl Iterator<Item = &'g Goal>) -> Vec<(IVec2, DVec2)> {
        let mut sources = Vec::new();
        for goal in goals {
            let within = goal.zone.as_ref().map(|zone| self.cells_within(zone));
            match within.filter(|cells| !cells.is_empty()) {
                Some(cells) => sources.extend(cells.into_iter().map(|cell| (cell, center(cell)))),
                None => sources.extend(self.source(goal.spot.at)),
            }
        }
        sources.sort_by_key(|it| row_order(it.0));
        sources.dedup_by_key(|(cell, _)| *cell);
        sources
    }

    /// The point that an agent should head straight for, on its way to the nearest source. It stops at a door. The map
    /// has scrolled by `drift` since the flow was made.
    pub fn downstream(&self, flow: &Flow, at: DVec2, drift: IVec2) -> Option<DVec2> {
        let (layout, shift) = (self.caster.layout, drift.as_dvec2());
        let cost_of = |cell: IVec2| flow.field.cost(cell + drift);
        let is_open =
            |&next: &DVec2| layout.contains(at) && layout.contains(next) && self.is_clear(at, next);
        // Heading for the very next cell would zigzag from one of eight directions to another.
        let further = |cell: IVec2| {
            let own = cost_of(cell)?;
            let way: SmallVec<[IVec2; STRIDES[0] + 1]> =
                flow.way(cell + drift).take(STRIDES[0] + 1).collect();
            let mut ahead = STRIDES
                .iter()
                .filter_map(|&stride| Some(way.get(stride)? - drift));
            ahead.find_map(|next| {
                let saved = own - cost_of(next)?;
                let is_cheap =
                    || self.cost(&[center(cell), center(next)]) <= f64::from(saved) + 0.01;
                // On uneven ground a line may clip a cell from which the field leads back.
                let descends = |w: &Weights| {
                    w.all_along(at, center(next), |other| {
                        cost_of(other).is_none_or(|it| it <= own)
                    })
                };
                Some(center(next)).filter(|next| {
                    is_open(next) && is_cheap() && self.weights.as_ref().is_none_or(descends)
                })
            })
        };
        let onwards = |cell: IVec2| {
            (self.smooth.then(|| further(cell)).flatten())
                .or_else(|| Some(flow.after(cell + drift)? - shift).filter(is_open))
        };
        let own = layout.cell_at(at);
        // Cutting straight across open ground keeps a crowd from falling into single file. It must all be of the
        // cheapest, so that the same holds further on, or the field could lead back.
        let straight = cost_of(own).filter(|_| self.smooth && flow.sources.len() <= FEW_SOURCES);
        let straight = straight.and_then(|cost| {
            let sources = flow.sources.iter().map(|&(_, source)| source - shift);
            let source = sources.min_by(|a, b| a.distance(at).total_cmp(&b.distance(at)))?;
            let (cost, least) = (f64::from(cost), source.distance(at) * self.cheapest_rate());
            let is_direct =
                cost <= DIRECT * least + 2. && (flow.doors.is_empty() || least <= cost + DIRECT);
            (is_direct && is_open(&source) && self.cost(&[at, source]) <= least + 1e-6)
                .then_some(source)
        });
        straight.or_else(|| onwards(own)).or_else(|| {
            let footing = self.footing(at).ok()?;
            let cell = self
                .snaps(footing)
                .into_iter()
                .find(|&cell| cost_of(cell).is_some())?;
            match footing == at {
                true => onwards(cell).or(Some(center(cell))),
                false => Some(footing),
            }
        })
    }
}
