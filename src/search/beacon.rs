//! The cost from every cell to one place that many dear searches have been heading for.
//!
//! A search to that place then goes straight there, and one to anywhere near it strays little. So an army
//! shares one flood, where the tables are not there yet or say too little.

use bevy::math::IVec2;

use super::flood::{self, Lease};
use super::{Goals, Neighbors, Plain, Priced};
use crate::geometry::bits::Bits;
use crate::geometry::center;
use crate::map::{CachedLayer, LayerKey, Map, Profile, Weights};

/// Searches count towards a beacon from this many steps, and together if their goals are in one square of this side.
const DEAR: u64 = 2000;
const SQUARE: i32 = 64;
/// The steps that a beacon takes in a frame, and the most cells that its map may have.
const STEPS_PER_FRAME: usize = 20_000;
const MOST_CELLS: i32 = 1 << 22;
/// How many beacons and tallies there may be, and the frames for which each is kept.
const MOST: usize = 2;
const MOST_TALLIES: usize = 64;
const LIFE: u64 = 1800;

/// The steps that one kind of agent has lately spent on getting to one square.
pub struct Tally {
    profile: Profile,
    goal: IVec2,
    steps: u64,
}

impl Tally {
    pub fn add(tallies: &mut Vec<Self>, profile: &Profile, goal: IVec2, steps: u64) {
        if steps < DEAR {
            return;
        }
        let is_same = |it: &&mut Self| it.goal / SQUARE == goal / SQUARE && it.profile == *profile;
        if let Some(tally) = tallies.iter_mut().find(is_same) {
            (tally.goal, tally.steps) = (goal, tally.steps + steps);
        } else {
            tallies.drain(..usize::from(tallies.len() == MOST_TALLIES));
            tallies.push(Self {
                profile: profile.clone(),
                goal,
                steps,
            });
        }
    }
}

struct Beacon {
    profile: Profile,
    key: LayerKey,
    at: IVec2,
    /// The [`Version::changed`](crate::map::Version::changed) and the frame that it was begun at.
    dated: u64,
    born: u64,
    /// The free cells with only the resting obstacles.
    open: Bits,
    flood: Lease,
    is_lit: bool,
}

impl Beacon {
    fn holds_for(&self, map: &Map, layer: &CachedLayer) -> bool {
        self.key == layer.key.past_standers()
            && self.dated >= layer.version.freed.max(map.repriced())
    }

    fn spread(&mut self, map: &Map, source: Option<IVec2>) {
        let (flood, open, neighbors) = (&mut self.flood, &self.open, self.profile.neighbors);
        self.is_lit = match &map.weights(&self.profile) {
            None => flood::go_on(flood, open, Plain::<1>, neighbors, source, STEPS_PER_FRAME),
            Some(weights) => {
                let ground = Priced::new(weights, None, neighbors);
                flood::go_on(flood, open, ground, neighbors, source, STEPS_PER_FRAME)
            }
        };
    }
}

/// A beacon that has been told the goals, with the least and the greatest of their costs.
#[derive(Clone, Copy)]
pub struct BeaconBearing<'a> {
    open: &'a Bits,
    flood: &'a Lease,
    goals: (u64, u64),
}

impl BeaconBearing<'_> {
    /// A lower bound on the cost from a cell to the nearest goal.
    #[inline(always)]
    pub fn distance(&self, cell: IVec2) -> Option<u64> {
        let cost = self.flood.cost(self.open.index(cell))?;
        Some(cost.saturating_sub(self.goals.1) | self.goals.0.saturating_sub(cost))
    }
}

#[derive(Default)]
pub struct Beacons(Vec<Beacon>);

impl Beacons {
    /// The beacon that is nearest to the goals, if it is so many times nearer to them than to the start.
    pub fn bearing(
        &self,
        map: &Map,
        layer: &CachedLayer,
        weights: Option<&Weights>,
        neighbors: Neighbors,
        (start, goals): (IVec2, &Goals),
        times: u64,
    ) -> Option<BeaconBearing<'_>> {
        let serves = |it: &&Beacon| {
            it.is_lit
                && it.holds_for(map, layer)
                && it.profile.neighbors == neighbors
                && weights.map_or(
                    it.profile.costs().first().is_none_or(|&own| own == 0),
                    |own| own.overrides == it.profile.costs(),
                )
        };
        let bearings = self
            .0
            .iter()
            .filter(serves)
            .filter_map(|Beacon { open, flood, .. }| {
                let cost = |cell: IVec2| flood.cost(open.index(cell));
                let widen = |(low, high): (u64, u64), &goal: &IVec2| {
                    cost(goal).map(|it| (low.min(it), high.max(it)))
                };
                let goals = goals.cells().iter().try_fold((u64::MAX, 0), widen)?;
                (goals.1 < cost(start)? / times).then_some(BeaconBearing { open, flood, goals })
            });
        bearings.min_by_key(|it| it.goals.1)
    }

    /// Does a frame's work, and returns whether there was any. A beacon is begun once it would have paid.
    pub fn tend(&mut self, map: &Map, tallies: &mut Vec<Tally>, frame: u64) -> bool {
        let holds = |it: &Beacon| {
            map.settled_layer(it.key)
                .is_some_and(|layer| it.holds_for(map, layer))
        };
        self.0.retain(|it| frame - it.born < LIFE && holds(it));
        if let Some(unlit) = self.0.iter_mut().find(|it| !it.is_lit) {
            unlit.spread(map, None);
            return true;
        }
        let cells = map.layout().size.element_product();
        let is_due = |it: &mut Tally| cells <= MOST_CELLS && it.steps > cells as u64;
        let Some(Tally { profile, goal, .. }) = tallies.extract_if(.., is_due).next() else {
            return false;
        };
        let is_close = |it: &Beacon| {
            it.profile == profile
                && it.at.chebyshev_distance(goal) < 2 * SQUARE as u32
                && frame - it.born < LIFE / 4
        };
        if self.0.iter().any(is_close) {
            return false;
        }
        let key = map.layer_key(&profile.clearance).past_standers();
        let Some(layer) = map.settled_layer(key) else {
            return false;
        };
        let open = map.resting_cells(&layer.cells);
        let mut beacon = Beacon {
            profile,
            key,
            at: goal,
            dated: layer.version.changed,
            born: frame,
            flood: Lease::fresh(&open),
            open,
            is_lit: false,
        };
        beacon.spread(
            map,
            layer.cells.closest(|_| true, center(goal)).first().copied(),
        );
        self.0.drain(..usize::from(self.0.len() == MOST));
        self.0.push(beacon);
        true
    }
}
