//! Reads ways and distances to some goals off the labels.

use std::cell::RefCell;

use bevy::math::{IVec2, Vec4};
use bevy::platform::collections::HashMap;
use smallvec::SmallVec;

use super::ramps::{Fan, turn};
use super::{Gazetteer, Hubs, Signpost};
use crate::search::corner_graph::{FAR, Measure};
use crate::search::subgoals::Subgoals;
use crate::search::{Neighbors, StepCosts};

/// For each hub, from the high bits down: a stamp that falls with each use, the cost to the nearest goal,
/// and the number of the last corner's ramp. So taking the least also passes over what is out of date.
#[derive(Default)]
struct ToGoals {
    hubs: Vec<u64>,
    stamp: u64,
}

thread_local! {
    /// Those that are not in use.
    static TO_GOALS: RefCell<Vec<ToGoals>> = RefCell::default();
}

/// The corner at the end of a ramp, its label, and the cost of the ramp.
type Ramp<'a> = (u16, &'a [Signpost], u32);

/// A cell's ramps, with their labels made into one.
pub struct HubMark {
    fan: Fan,
    rate: u32,
    ramps: Box<[(IVec2, u32)]>,
    label: Box<[Signpost]>,
}

pub struct HubBearing<'a> {
    hubs: &'a Hubs,
    corners: &'a Subgoals,
    measure: Measure,
    /// From a cell of the ground to the same cell of the table.
    drift: IVec2,
    to_goals: ToGoals,
    /// Each goal, with what a length costs there and the number of the first ramp that is not its own.
    goals: SmallVec<[(Fan, u32, usize); 2]>,
    exits: SmallVec<[u16; 64]>,
    pub steps: u64,
}

impl Drop for HubBearing<'_> {
    fn drop(&mut self) {
        TO_GOALS.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.to_goals)));
    }
}

impl<'a> HubBearing<'a> {
    pub fn new(hubs: &'a Hubs, corners: &'a Subgoals, measure: Measure, drift: IVec2) -> Self {
        let mut to_goals = TO_GOALS.with_borrow_mut(Vec::pop).unwrap_or_default();
        if to_goals.stamp == 0 || to_goals.hubs.len() < hubs.labels.corners() {
            to_goals.stamp = 1 << 63;
            to_goals.hubs = vec![to_goals.stamp; hubs.labels.corners()];
        }
        to_goals.stamp -= 1 << 48;
        Self {
            hubs,
            corners,
            measure,
            drift,
            to_goals,
            goals: SmallVec::new(),
            exits: SmallVec::new(),
            steps: 0,
        }
    }

    /// Listing the labels first lets them be fetched from memory side by side.
    #[inline(always)]
    fn ramps<'b>(
        &self,
        cell: IVec2,
        ground: impl StepCosts<'b>,
        ramps: &mut SmallVec<[Ramp<'a>; 64]>,
    ) -> (Fan, u32) {
        let mut seen = Vec::with_capacity(64);
        let fan = self.hubs.ramps.from(self.corners, cell, &mut seen);
        // All that is in plain sight of a cell that is no corner has the same ground.
        let weight = ground.weight(self.corners.index(cell - self.drift));
        let rate = self.measure.cost(1, || ground.pair(weight, weight));
        for &(there, length) in &seen {
            if let Some(corner) = self.corners.number(there) {
                ramps.push((
                    corner as u16,
                    &self.hubs.labels[corner],
                    priced(length, rate),
                ));
            }
        }
        // Touching each cache line has them all fetched at once.
        let lines = ramps.iter().flat_map(|ramp| ramp.1.iter().step_by(8));
        std::hint::black_box(lines.fold(0, |all, post| all | post.hub));
        (fan, rate)
    }

    pub fn add_goal<'b>(&mut self, goal: IVec2, ground: impl StepCosts<'b>) {
        let mut ramps = SmallVec::new();
        let (fan, rate) = self.ramps(goal, ground, &mut ramps);
        let hubs = &mut self.to_goals.hubs[..];
        for &(corner, label, cost) in &ramps {
            let base = self.to_goals.stamp | u64::from(cost) << 16 | self.exits.len() as u64;
            for post in label {
                let known = &mut hubs[usize::from(post.hub)];
                *known = (*known).min(base + (u64::from(post.cost) << 16));
            }
            self.exits.push(corner);
        }
        self.goals.push((fan, rate, self.exits.len()));
        self.steps += 8 + 2 * ramps.len() as u64;
    }

    #[inline(always)]
    fn by(&self, post: &Signpost) -> u64 {
        self.to_goals.hubs[usize::from(post.hub)] + (u64::from(post.cost) << 16)
    }

    #[inline(always)]
    fn best(&self, label: &[Signpost]) -> u64 {
        label
            .iter()
            .map(|post| self.by(post))
            .fold(u64::MAX, u64::min)
    }

    #[inline(always)]
    fn cost_of(&self, key: u64) -> u32 {
        ((key - self.to_goals.stamp) >> 16).min(FAR.into()) as u32
    }

    /// The nearest goal that leads straight to a corner, if that costs less than `below`. No ramp is on such a way.
    #[inline(always)]
    fn in_sight(&self, corner: IVec2, mut below: u32) -> Option<(u32, IVec2)> {
        let mut nearest = None;
        for (fan, rate, _) in &self.goals {
            let cost = priced(Neighbors::Eight.distance(corner - fan.cell), *rate);
            if cost < below && !self.corners.is_stop(fan.cell) && self.hubs.ramps.leads(fan, corner)
            {
                (below, nearest) = (cost, Some((cost, fan.cell)));
            }
        }
        nearest
    }

    #[inline(always)]
    pub fn distance(&self, corner: usize, cell: IVec2) -> u32 {
        let cost = self.cost_of(self.best(&self.hubs.labels[corner]));
        self.in_sight(cell, cost).map_or(cost, |it| it.0)
    }

    pub fn mark<'b>(&self, cell: IVec2, ground: impl StepCosts<'b>) -> HubMark {
        let mut ramps = SmallVec::new();
        let (fan, rate) = self.ramps(cell, ground, &mut ramps);
        let posts = ramps.iter().flat_map(|&(_, label, ramp)| {
            label.iter().map(move |&post| Signpost {
                cost: post.cost + ramp,
                ..post
            })
        });
        let mut label = Vec::from_iter(posts);
        label.sort_by_key(|post| (post.hub, post.cost));
        label.dedup_by_key(|post| post.hub);
        HubMark {
            fan,
            rate,
            ramps: ramps
                .iter()
                .map(|&(corner, _, cost)| (self.corners.cell(corner.into()), cost))
                .collect(),
            label: label.into(),
        }
    }

    #[inline]
    pub fn distance_to(&self, mark: &HubMark) -> u32 {
        let mut cost = self.cost_of(self.best(&mark.label));
        self.short_way(&mark.fan, mark.rate, mark.ramps.iter().copied(), &mut cost);
        cost
    }

    /// Lists its one goal as the next place of a gazetteer, and returns the signposts that it has looked at. All the corners
    /// in sight are taken, and not just the ramps, so that no way that turns at one is missed.
    pub fn list_in(&self, gazetteer: &mut Gazetteer) -> usize {
        let (fan, rate, _) = self.goals[0];
        let (mut costs, mut looks) = (HashMap::new(), 0);
        for (there, length) in self.corners.entrances(fan.cell) {
            for post in self
                .corners
                .number(there)
                .into_iter()
                .flat_map(|it| &self.hubs.labels[it])
            {
                let cost = costs.entry(post.hub).or_insert(FAR);
                (*cost, looks) = ((*cost).min(post.cost + priced(length, rate)), looks + 4);
            }
        }
        gazetteer.add(costs.into_iter().filter(|&(hub, cost)| {
            let corner = usize::from(self.hubs.ranked[usize::from(hub)]);
            looks += self.hubs.labels[corner].len();
            cost <= self.distance(corner, self.corners.cell(corner))
        }));
        looks
    }

    /// The cost from the nearest goal to each place of a gazetteer.
    pub fn distances(&self, gazetteer: &Gazetteer) -> Vec<f32> {
        let mut groups = vec![Vec4::INFINITY; gazetteer.cells.len().div_ceil(4)];
        for (exit, &corner) in self.exits.iter().enumerate() {
            for post in &self.hubs.labels[usize::from(corner)] {
                let key = self.to_goals.hubs[usize::from(post.hub)];
                if key as u16 == exit as u16 {
                    gazetteer.lower(&mut groups, post.hub, self.cost_of(key));
                }
            }
        }
        let mut distances = Vec::from_iter(groups.iter().map(Vec4::to_array)).into_flattened();
        for (fan, rate, _) in self
            .goals
            .iter()
            .filter(|it| !self.corners.is_stop(it.0.cell))
        {
            for (&cell, least) in gazetteer
                .cells
                .iter()
                .zip(&mut distances)
                .filter(|it| self.hubs.ramps.leads(fan, *it.0))
            {
                *least =
                    least.min(priced(Neighbors::Eight.distance(cell - fan.cell), *rate) as f32);
            }
        }
        distances
    }

    /// The corner and the goal of a way that takes no ramp at its end, if that beats a cost, which it then lowers.
    #[inline(always)]
    fn short_way(
        &self,
        fan: &Fan,
        rate: u32,
        ramps: impl Iterator<Item = (IVec2, u32)>,
        cost: &mut u32,
    ) -> Option<(IVec2, IVec2)> {
        let mut short = None;
        for (cell, ramp) in ramps {
            if let Some((rest, goal)) = self.in_sight(cell, cost.saturating_sub(ramp)) {
                (*cost, short) = (ramp + rest, Some((cell, goal)));
            }
        }
        for goal in self.goals.iter().map(|it| it.0.cell) {
            let direct = priced(Neighbors::Eight.distance(goal - fan.cell), rate);
            if direct <= (*cost).min(FAR - 1)
                && !self.corners.is_stop(fan.cell)
                && self.hubs.ramps.leads(fan, goal)
            {
                (*cost, short) = (direct, Some((goal, goal)));
            }
        }
        short
    }

    /// The cost of the cheapest way to a goal. Its cells are put in `way`, each in line with the one before.
    pub fn way<'b>(
        &self,
        start: IVec2,
        ground: impl StepCosts<'b>,
        way: &mut Vec<IVec2>,
    ) -> Option<u32> {
        let (mut ramps, corners) = (SmallVec::new(), self.corners);
        let (fan, rate) = self.ramps(start, ground, &mut ramps);
        let (mut cost, mut best) = (FAR, None);
        for &(corner, label, ramp) in &ramps {
            let key = self.best(label);
            if ramp + self.cost_of(key) < cost {
                (cost, best) = (ramp + self.cost_of(key), Some((corner, key)));
            }
        }
        let ends = ramps
            .iter()
            .map(|&(corner, _, ramp)| (corners.cell(corner.into()), ramp));
        let short = self.short_way(&fan, rate, ends, &mut cost);

        way.push(start);
        let mut go = |to: IVec2| {
            let from = way[way.len() - 1];
            way.push(turn(from, to));
            way.push(to);
        };
        let (last, goal) = match short {
            Some((corner, goal)) => {
                go(corner);
                (corner, goal)
            }
            None => {
                let (first, key) = best?;
                let exit = usize::from(key as u16);
                let hub = self.hubs.labels[usize::from(first)]
                    .iter()
                    .find(|post| self.by(post) == key)?
                    .hub;
                self.hubs.follow(first, self.exits[exit], hub, |corner| {
                    go(corners.cell(corner.into()))
                });
                (
                    corners.cell(self.exits[exit].into()),
                    self.goals.iter().find(|it| exit < it.2)?.0.cell,
                )
            }
        };
        way.push(turn(goal, last));
        way.push(goal);
        Some(cost)
    }
}

#[inline(always)]
fn priced(length: u64, rate: u32) -> u32 {
    (length * u64::from(rate)).min(FAR.into()) as u32
}

impl Hubs {
    /// Visits the corners from one to another by way of a hub that both have.
    #[inline(always)]
    fn follow(&self, mut a: u16, mut b: u16, hub: u16, mut visit: impl FnMut(u16)) {
        // Neighbours have much the same hubs, so the last place is a good guess at the next.
        let next = |corner: u16, place: &mut usize| {
            let label = &self.labels[usize::from(corner)];
            if label.get(*place).is_none_or(|post| post.hub != hub) {
                *place = label.iter().take_while(|post| post.hub < hub).count();
            }
            label[*place].next
        };
        let (mut in_a, mut in_b) = (0, 0);
        // Both halves are followed at once, as each step waits for memory.
        let mut back = SmallVec::<[u16; 128]>::new();
        loop {
            let (after_a, after_b) = (next(a, &mut in_a), next(b, &mut in_b));
            if (after_a, after_b) == (a, b) {
                break;
            }
            if after_a != a {
                visit(a);
            }
            if after_b != b {
                back.push(b);
            }
            (a, b) = (after_a, after_b);
        }
        visit(a);
        back.into_iter().rev().for_each(visit);
    }
}
