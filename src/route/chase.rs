//! A pursuit from cell to cell: along the Bresenham line if that is open, or else by search.

use bevy::math::{DVec2, IVec2};

use super::{Goal, Leg, LegKind, NoWay, PartialReason, Path, Planner, Route};
use crate::geometry::{Spot, bresenham, center};

impl Planner<'_> {
    /// Whether each cell is free, and so are both of the cells beside each diagonal step. The cells
    /// must be in the grid.
    pub fn can_step(&self, cells: impl IntoIterator<Item = IVec2>) -> bool {
        let mut previous = None;
        cells.into_iter().all(|cell| {
            let from = previous.replace(cell).unwrap_or(cell);
            let touched = [cell, cell.with_x(from.x), cell.with_y(from.y)];
            touched.into_iter().all(|cell| self.layer.is_open(cell))
        })
    }

    /// Whether the line of cells between two points can be walked.
    pub fn has_line(&self, from: DVec2, to: DVec2) -> bool {
        let layout = self.caster.layout;
        let ends = layout.cell_within(from).zip(layout.cell_within(to));
        ends.is_some_and(|(from, to)| self.can_step(bresenham(from, to)))
    }

    /// A path with a waypoint in every cell, and whether that is the straight line to the target.
    /// `bound_for` is the waypoint that the pursuer is in mid-step to, or else its position.
    pub fn pursue(
        &self,
        start: Spot,
        bound_for: DVec2,
        target: Spot,
    ) -> Result<(Path, bool), NoWay> {
        let goal_cell = self.caster.layout.cell_within(target.at);
        let Some((mut points, first)) = self.lead_in(start.at, bound_for, goal_cell)? else {
            let goal = Goal {
                floor: self.floor,
                spot: target,
                zone: None,
            };
            return Ok((self.find(start, &goal, None)?, false));
        };
        let is_in_sight = self.has_line(center(first), target.at);
        let cells: Vec<IVec2> = match goal_cell.filter(|_| is_in_sight) {
            Some(goal) => bresenham(first, goal).collect(),
            None => {
                let closest = || {
                    self.layer
                        .closest(|it| it == self.layer.region(first), target.at)
                };
                let end = goal_cell.filter(|&goal| self.leads_to(first, goal));
                let end = end.or_else(|| closest().first().copied()).unwrap_or(first);
                self.search(first, &[end])
                    .ok_or(NoWay::Unreachable)?
                    .cells()
                    .collect()
            }
        };
        let shortfall = match goal_cell {
            None => Some(PartialReason::GoalOutside),
            Some(goal) if cells.last() == Some(&goal) => None,
            Some(goal) if self.layer.is_open(goal) => Some(PartialReason::SealedOff),
            Some(_) => Some(PartialReason::GoalBlocked),
        };
        self.spend(cells.len() as u64 / 4, 0);
        let lead_in = points.len();
        points.extend(cells.iter().copied().map(center));
        let route = Route {
            // The first segment may start on the edge of closed ground, which has no cost.
            cost: points[0].distance(points[1]) + self.cost(&points[1..]),
            grid_points: points.clone(),
            points,
            shortfall,
        };
        let mut path = self.publish(&route, start, target);
        path.legs.push(Leg {
            kind: LegKind::Steps,
            first: lead_in + usize::from(path.escapes()),
        });
        Ok((path, is_in_sight))
    }

    /// The points from free ground up to the cell that the steps start from, and that cell.
    fn lead_in(
        &self,
        start: DVec2,
        bound_for: DVec2,
        goal: Option<IVec2>,
    ) -> Result<Option<(Vec<DVec2>, IVec2)>, NoWay> {
        let layout = self.caster.layout;
        let in_reach = |point: DVec2| {
            let cell = layout
                .cell_within(point)
                .filter(|&cell| self.layer.is_open(cell))?;
            let reach = self.radius + layout.margins.cut;
            self.caster
                .is_clear(start, center(cell), reach)
                .then_some(cell)
        };
        if let Some(cell) = in_reach(bound_for).or_else(|| in_reach(start)) {
            return Ok(Some((vec![start], cell)));
        }
        let from = self.footing(start)?;
        let is_astray =
            |&(_, cell): &(DVec2, IVec2)| !goal.is_some_and(|goal| self.leads_to(cell, goal));
        Ok(self
            .ways_onto_cells(from)
            .min_by_key(is_astray)
            .map(|(by, cell)| {
                let mut points = vec![from, by];
                points.dedup();
                (points, cell)
            }))
    }
}
