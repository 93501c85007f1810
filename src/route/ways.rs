//! Finds the unsmoothed way to a goal, or to the cheapest of several, if there is one.

use bevy::math::{DVec2, IVec2};
use smallvec::{SmallVec, smallvec};

use super::{Goal, Planner};
use crate::geometry::center;

/// The cells between which a search for one goal can run.
struct Ends {
    start: IVec2,
    cells: SmallVec<[IVec2; 1]>,
    /// Where the way goes from the last cell. `None` means into the goal's zone.
    point: Option<DVec2>,
}

impl Planner<'_> {
    /// The nearest point to `from` that would do as the goal, obstacles aside.
    pub(super) fn target(&self, from: DVec2, goal: &Goal) -> DVec2 {
        match &goal.zone {
            Some(zone) if zone.contains(from) => from,
            Some(zone) => zone.entry(from, self.caster.layout.margins.path),
            None => goal.spot.at,
        }
    }

    /// Where to go straight to, if the goal needs no cells to reach.
    pub(super) fn in_sight(&self, from: DVec2, goal: &Goal) -> Option<DVec2> {
        let target = self.target(from, goal);
        let can_go =
            || self.smooth && self.caster.layout.contains(target) && self.is_clear(from, target);
        ((target == from || can_go()) && self.sees_goal(target, goal)).then_some(target)
    }

    fn ends(&self, from: DVec2, goal: &Goal) -> Option<Ends> {
        let into_zone = goal.zone.as_ref().and_then(|zone| {
            let (start, cells) = self.connected(from, &self.zone_cells(from, zone))?;
            Some(Ends {
                start,
                cells: cells.into(),
                point: None,
            })
        });
        into_zone.or_else(|| {
            let target = Some(self.target(from, goal))
                .filter(|&target| self.fits(target) && self.sees_goal(target, goal))?;
            let (start, end) = self.snap_pair(from, target)?;
            Some(Ends {
                start,
                cells: smallvec![end],
                point: Some(target),
            })
        })
    }

    /// A cell for `from`, and those of some free cells that it connects to, if there are any.
    pub fn connected(&self, from: DVec2, cells: &[IVec2]) -> Option<(IVec2, Vec<IVec2>)> {
        let from_cell = |start: IVec2| {
            let reachable: Vec<IVec2> = cells
                .iter()
                .copied()
                .filter(|&cell| self.connects(start, cell))
                .collect();
            (!reachable.is_empty()).then_some((start, reachable))
        };
        from_cell(self.snap(from)?).or_else(|| self.snaps(from).into_iter().find_map(from_cell))
    }

    /// Whether a path with no links would be complete.
    pub(super) fn is_connected(&self, start: DVec2, goal: &Goal) -> bool {
        self.footing(start)
            .is_ok_and(|from| self.has_way(from, goal))
    }

    /// Whether there is a way to a goal from a point at which the agent fits. It takes no search.
    pub fn has_way(&self, from: DVec2, goal: &Goal) -> bool {
        // The first two are cheap, and between them settle most cases.
        match goal.needs_sight() {
            true if self.has_any_way(from, &goal.up_close()) => true,
            true if !self.has_any_way(from, &goal.through_walls()) => false,
            _ => self.has_any_way(from, goal),
        }
    }

    fn has_any_way(&self, from: DVec2, goal: &Goal) -> bool {
        let leads_on =
            |at: DVec2| self.ends(at, goal).is_some() || self.in_sight(at, goal).is_some();
        leads_on(from) || self.ways_out(from).into_iter().any(leads_on)
    }

    /// The number of the goal that is cheapest to reach, and the way there.
    /// If the target is hidden from where that ends, the way is towards the target itself, to be cut
    /// short where it comes into sight. Only if there is none is every cell in range looked from.
    pub fn way(&self, from: DVec2, goals: &[Goal]) -> Option<(usize, Vec<DVec2>)> {
        if !goals.iter().any(Goal::needs_sight) {
            return self.any_way(from, goals);
        }
        let way_to = |change: fn(&Goal) -> Goal| {
            self.any_way(from, &Vec::from_iter(goals.iter().map(change)))
        };
        let (number, way) = way_to(Goal::through_walls)?;
        match self.sees_goal(way[way.len() - 1], &goals[number]) {
            true => Some((number, way)),
            false => way_to(Goal::up_close).or_else(|| self.any_way(from, goals)),
        }
    }

    fn any_way(&self, from: DVec2, goals: &[Goal]) -> Option<(usize, Vec<DVec2>)> {
        self.way_from(from, goals).or_else(|| {
            let onwards = self
                .ways_out(from)
                .into_iter()
                .filter_map(|exit| self.way_from(exit, goals));
            self.cheapest(onwards.map(|(number, way)| (number, [&[from], &way[..]].concat())))
        })
    }

    fn way_from(&self, from: DVec2, goals: &[Goal]) -> Option<(usize, Vec<DVec2>)> {
        let numbered = || goals.iter().enumerate();
        let straight = numbered()
            .filter_map(|(number, goal)| Some((number, vec![from, self.in_sight(from, goal)?])));
        let straight = self.cheapest(straight);
        if let Some((_, line)) = &straight {
            let nearest = goals
                .iter()
                .map(|goal| self.least_cost(from, self.target(from, goal)));
            if self.cost(line) <= nearest.fold(f64::INFINITY, f64::min) + 1e-9 {
                return straight;
            }
        }

        let ends: SmallVec<[_; 1]> = numbered()
            .filter_map(|(number, goal)| Some((number, self.ends(from, goal)?)))
            .collect();
        let by_cells = ends.first().and_then(|(_, first)| {
            let sharing_start = ends.iter().filter(|(_, ends)| ends.start == first.start);
            let cells: SmallVec<[IVec2; 2]> = sharing_start
                .flat_map(|(_, ends)| ends.cells.iter().copied())
                .collect();
            let path = self.search(first.start, &cells)?;
            let sharing = ends
                .iter()
                .filter(|(_, ends)| ends.cells.contains(&path.end()));
            self.cheapest(sharing.map(|(number, ends)| {
                let end = ends
                    .point
                    .unwrap_or_else(|| self.target(center(path.end()), &goals[*number]));
                (*number, self.join(from, &path, end))
            }))
        });
        self.cheapest(by_cells.into_iter().chain(straight))
    }

    /// Costs are worked out only if there is a choice.
    fn cheapest(
        &self,
        ways: impl Iterator<Item = (usize, Vec<DVec2>)>,
    ) -> Option<(usize, Vec<DVec2>)> {
        ways.min_by(|a, b| self.cost(&a.1).total_cmp(&self.cost(&b.1)))
    }

    /// The way to the reachable cell centre that is closest to `point`.
    pub(super) fn approach(&self, from: DVec2, point: DVec2) -> Vec<DVec2> {
        let ends = self.ways_onto_cells(from).map(|(at, start)| {
            let region = self.layer.region(start);
            let closest = self.layer.closest(|it| it == region, point);
            let gaps = closest.iter().map(|&cell| center(cell).distance(point));
            (gaps.fold(f64::INFINITY, f64::min), at, start, closest)
        });
        let way = ends
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .and_then(|(_, at, start, closest)| {
                let path = self.search(start, &closest)?;
                let way = self.join(at, &path, center(path.end()));
                Some(
                    (at != from)
                        .then_some(from)
                        .into_iter()
                        .chain(way)
                        .collect(),
                )
            });
        way.unwrap_or(vec![from, from])
    }

    /// Each cell that an agent can start a search from, with the point that it gets there by.
    pub(super) fn ways_onto_cells(&self, from: DVec2) -> impl Iterator<Item = (DVec2, IVec2)> {
        let points = [from].into_iter().chain(self.ways_out(from));
        points.flat_map(|at| self.snaps(at).into_iter().map(move |cell| (at, cell)))
    }
}
