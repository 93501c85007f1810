//! Where the end of a link meets the cells.

use std::sync::OnceLock;

use bevy::math::{DVec2, IVec2, Vec2};

use crate::geometry::{Aabb, Spot, center};
use crate::route::Planner;
use crate::route::snap::WINDOWS;
use crate::search::{Gauge, Waymark};

/// How far, in cells, an end may be inside ground that is closed to an agent, and still be of use to it.
const SHORE: f64 = 1.5;

/// It serves all the agents that share a layer.
pub struct Dock {
    /// The end as it was given, and the nearest point to it at which the widest of those agents fits.
    end: Spot,
    footing: DVec2,
    pub cell: IVec2,
    /// How far, in the grid's units, an end that is outside the bounds of a map with no edge is from that cell.
    pub outlying: f32,
    /// The ground that it depends on. `None` if that may be any.
    pub ground: Option<Aabb>,
    mark: OnceLock<Option<Waymark>>,
}

impl Dock {
    /// `None` for an end that is past the edge of its map, on closed ground or shut in.
    pub fn new(planner: &Planner, end: Vec2) -> Option<Self> {
        let layout = planner.caster.layout;
        let end = layout
            .locate(end)
            .filter(|it| !layout.is_off_the_edge(it.at))?;
        let reach = planner.layer.barriers.reach - layout.margins.drift();
        let widest = Planner {
            radius: reach - layout.margins.path,
            reach,
            searches: None,
            ..planner.clone()
        };
        if widest.is_outside(end.at) {
            let (footing, cell) = (
                widest.footing_anywhere(end.at).ok()?,
                widest.snap(widest.gateway(end.at)?)?,
            );
            let outlying = layout.units(footing.distance(center(cell)));
            return Some(Self {
                end,
                footing,
                cell,
                outlying,
                ground: None,
                mark: OnceLock::new(),
            });
        }
        let footing = widest.footing(end.at).ok()?;
        let footing = match planner.supposed.is_empty() || widest.fits(footing) {
            true => footing,
            false => {
                // It would step out of what is supposed by the shortest way. If that is barred, the link counts as lost.
                let out = planner.supposed.iter().fold(footing, |point, part| {
                    let (distance, away) = part.separation(point);
                    point + away * (reach + layout.margins.overshoot() - distance).max(0.)
                });
                Some(out).filter(|&it| widest.fits(it))?
            }
        };
        let is_closed = planner
            .weights
            .iter()
            .any(|it| it.rate(layout.cell_at(end.at)).is_infinite());
        if is_closed && footing.distance(end.at) > SHORE {
            return None;
        }
        let own = widest
            .snap(footing)
            .filter(|&cell| cell == layout.cell_at(footing));
        let (footing, cell) = own.map(|cell| (footing, cell)).or_else(|| {
            // The nearest cell may be in a pocket.
            let spread = |it: &(DVec2, IVec2)| planner.layer.spread_of(it.1);
            match Vec::from_iter(widest.ways_onto_cells(footing))[..] {
                [only] => Some(only),
                ref ways => ways
                    .iter()
                    .copied()
                    .min_by(|a, b| spread(b).total_cmp(&spread(a))),
            }
        })?;
        let around = footing.distance(end.at) + reach + f64::from(WINDOWS[1]) + 2.;
        let is_local =
            own.is_some() || widest.snap(footing) == Some(cell) && widest.snaps(footing).len() == 1;
        Some(Self {
            end,
            footing,
            cell,
            outlying: 0.,
            ground: is_local.then(|| Aabb::point(end.at).grow(around)),
            mark: OnceLock::new(),
        })
    }

    /// The same, for another guide.
    pub fn unmarked(&self) -> Self {
        Self {
            mark: OnceLock::new(),
            ..*self
        }
    }

    /// The least that the way from a gauge can cost, in cells.
    #[inline]
    pub fn measure(&self, gauge: &Gauge) -> f64 {
        let mark = self.mark.get_or_init(|| gauge.mark(self.cell));
        mark.as_ref().map_or(0., |mark| gauge.to(mark))
    }

    /// Where one agent stands to take the link: as near to its end as that can.
    pub fn spot(&self, planner: &Planner) -> Spot {
        let planner = Planner {
            searches: None,
            ..planner.clone()
        };
        let is_near = |&own: &DVec2| {
            planner.is_clear(own, self.footing) || planner.is_clear(own, center(self.cell))
        };
        let at = match self.footing == self.end.at {
            true => self.footing,
            false => planner
                .footing_anywhere(self.end.at)
                .ok()
                .filter(is_near)
                .unwrap_or(self.footing),
        };
        if at == self.end.at {
            self.end
        } else {
            planner.caster.layout.spot(at)
        }
    }
}
