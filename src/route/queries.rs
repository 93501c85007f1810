//! The questions that the regions or a single search answer.

use bevy::math::{DVec2, IVec2};
use fastrand::Rng;

use super::{Goal, NoWay, Path, Planner};
use crate::geometry::{Convex, Spot, center};
use crate::search::Goals;

/// The random cells tried before all the reachable ones are listed.
const RANDOM_TRIES: u32 = 64;

impl Planner<'_> {
    /// The number of the goal that is cheapest to reach, and the path to it.
    pub fn find_nearest(&self, start: Spot, goals: &[Goal]) -> Result<(usize, Path), NoWay> {
        let from = self.footing(start.at)?;
        let (number, way) = self.way(from, goals).ok_or(NoWay::Unreachable)?;
        let route = self.route(way, goals[number].zone.as_ref(), None);
        Ok((number, self.publish(&route, start, goals[number].spot)))
    }

    /// Whether a path would be complete. It takes no search.
    pub fn is_connected(&self, start: DVec2, goal: &Goal) -> bool {
        self.footing(start)
            .is_ok_and(|from| self.has_way(from, goal))
    }

    /// Whether, with more obstacles, one of the starts would not fit or have no way to the goal.
    pub fn would_cut(&self, supposed: &[Convex], starts: &[Spot], goal: &Goal) -> bool {
        let layer = &self.layer.with(self.caster.layout, supposed);
        let then = Planner {
            layer,
            supposed,
            ..self.clone()
        };
        let gets_there = |from: DVec2| then.fits(from) && then.has_way(from, goal);
        !(starts.iter()).all(|start| self.footing(start.at).is_ok_and(gets_there))
    }

    /// The closest place at which the agent fits: on the point's own side of a wall, if there is room.
    pub fn closest_walkable(&self, point: DVec2) -> Option<DVec2> {
        let footing = self.footing(point).ok();
        footing.or_else(|| self.closest_centers(point).next())
    }

    /// A path, of at most `limit`, to the cell that is dearest for the threats to reach, of those that
    /// the agent gets to first.
    pub fn flee(&self, start: Spot, threats: &[Spot], limit: f64) -> Result<Path, NoWay> {
        let from = self.footing(start.at)?;
        let threats = threats.iter().filter_map(|threat| self.source(threat.at));
        let threats: Vec<IVec2> = threats.map(|(cell, _)| cell).collect();
        let way = self.connected(from, &threats).and_then(|(own, reachable)| {
            let to_nearest = self.search(own, &reachable)?;
            let range = self.graph().field(&[own], limit, None);
            // No cell in range is further from the threats than by way of the agent.
            let furthest = f64::from(to_nearest.cost()) * 1.001 + limit + 1.;
            let towards = Goals::within(range.window(), self.neighbors);
            let theirs = self.graph().field(&threats, furthest, Some(&towards));
            let safe = range.cells().filter_map(|(cell, cost)| {
                let danger = theirs.cost(cell)?;
                // An agent that a threat has caught up with must still run somewhere.
                (cost < danger || to_nearest.cost() == 0.).then_some((danger, -cost, cell))
            });
            let (.., best) = safe.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
            Some(self.join(from, &range.path(best)?.reversed(), center(best)))
        });
        let route = self.route(way.unwrap_or(vec![from, from]), None, None);
        Ok(self.publish(&route, start, start))
    }

    /// One of the cells that can be reached for at most `limit`, each as likely as any other.
    pub fn random_cell(&self, start: DVec2, limit: f64, seed: u64) -> Result<IVec2, NoWay> {
        let own = self.snap(self.footing(start)?).ok_or(NoWay::Unreachable)?;
        let (rng, size) = (&mut Rng::with_seed(seed), self.caster.layout.size);
        // With no limit the regions tell what can be reached, and a lucky guess saves the flood.
        let tries = if limit.is_finite() { 0 } else { RANDOM_TRIES };
        let mut guesses = (0..tries).map(|_| IVec2::new(rng.i32(0..size.x), rng.i32(0..size.y)));
        let guess = guesses.find(|&cell| self.leads_to(own, cell));
        let cell = guess.or_else(|| {
            let field = self.graph().field(&[own], limit, None);
            let choice = rng.u32(..field.cells().count() as u32);
            field.cells().nth(choice as usize).map(|(cell, _)| cell)
        });
        Ok(cell.unwrap_or(own))
    }
}
