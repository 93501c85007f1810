//! A map together with the tables that speed up searches on it.
//!
//! Tables are built from the resting obstacles, a slice at a time, and are passed over while they
//! could mislead. A search is optimal without them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use bevy::math::{IVec2, Vec2};

use super::Guidebook;
use super::beacon::{Beacons, Tally};
use super::drift::Drift;
use super::sketch::sketch;
use super::table::{RestingMap, Table};
use crate::error::GridError;
use crate::map::{CachedLayer, LayerKey, Map, Profile, Weights};

/// The slices of building that are done in a frame, which take about two milliseconds, or half of them after a
/// frame in which requests took so many steps.
const SLICES_PER_FRAME: u64 = 56;
const BUSY: u64 = 5000;
/// The slices of repair that are done on the spot, as a frame's edits are made.
const SLICES_FOR_EDITS: u64 = 40;
const STEPS_PER_SLICE: u64 = 300;
/// The most tables that have hubs, and the most that are for agents' own costs.
const MOST_WITH_HUBS: usize = 8;
const MOST_OWN_COSTS: usize = 8;
/// The frames without a query after which a table for an agent's own costs goes.
const UNUSED_FRAMES: u64 = 3600;

/// The frames for which a table outlasts its layer.
const ORPHANED_FRAMES: u64 = 300;

/// A layer, with an agent's own weights if the table is by cost. With none of those it is by the listed costs.
type TableKey = (LayerKey, Option<Vec<u32>>);

/// A frame's share of building, which all of an app's maps draw on.
#[derive(Clone, Copy, Default)]
pub struct Slices {
    share: u64,
    pub left: u64,
}

impl Slices {
    /// Takes the steps that requests took in the last frame.
    pub fn after(solved: u64) -> Self {
        let share = SLICES_PER_FRAME >> u32::from(solved > BUSY);
        Self { share, left: share }
    }

    /// What has been taken, in the steps that searches count.
    pub fn steps_taken(self) -> u64 {
        (self.share - self.left) * STEPS_PER_SLICE
    }
}

struct Shelf {
    key: TableKey,
    table: Table,
    /// The [`Map::repriced`] that a table by cost goes with.
    priced: u64,
    /// The map's revision when the guide's cells were compared with the layer's, and whether they were the same.
    compared: (u64, bool),
    last_used: AtomicU64,
    /// The last frame in which its layer was there. Many edits at once take that away for a moment.
    last_seen: u64,
}

pub struct Atlas {
    pub map: Map,

    shelves: Vec<Shelf>,
    pub beacons: Beacons,
    tallies: Mutex<Vec<Tally>>,

    /// The tables for own costs that queries have missed since the last frame.
    missed: Mutex<Vec<TableKey>>,
    frame: u64,
    has_frames: bool,
    spare_slices: u64,
}

impl Shelf {
    fn new(key: TableKey, frame: u64) -> Self {
        Self {
            key,
            table: Table::default(),
            priced: 0,
            compared: (0, false),
            last_used: frame.into(),
            last_seen: frame,
        }
    }

    fn has_own_costs(&self) -> bool {
        self.key.1.as_ref().is_some_and(|costs| !costs.is_empty())
    }

    fn is_outpriced(&self, map: &Map) -> bool {
        self.key.1.is_some() && self.priced != map.repriced()
    }
}

fn weights_for<'a>(map: &'a Map, (layer, costs): &'a TableKey) -> Option<Weights<'a>> {
    map.weigh(layer.closed, costs.as_ref()?)
}

fn resting(map: &Map, layer: &CachedLayer, key: &TableKey) -> RestingMap {
    RestingMap {
        open: map.resting_cells(&layer.cells),
        prices: weights_for(map, key).map(|weights| weights.price_list()),
    }
}

impl Atlas {
    pub fn new(map: Map) -> Self {
        Self {
            map,
            shelves: Vec::new(),
            beacons: Beacons::default(),
            tallies: Mutex::default(),

            missed: Mutex::default(),
            frame: 0,
            has_frames: false,

            spare_slices: 0,
        }
    }

    fn shelf(&self, layer: LayerKey, costs: Option<&[u32]>) -> Option<&Shelf> {
        (self.shelves.iter()).find(|it| it.key.0 == layer && it.key.1.as_deref() == costs)
    }

    fn has_missed(&mut self) -> bool {
        !self.missed.get_mut().is_ok_and(|it| it.is_empty())
    }

    /// The best guide for an agent, and whether its map has just the cells that the layer has.
    pub fn guide<'a>(
        &'a self,
        layer: &CachedLayer,
        weights: Option<&Weights>,
    ) -> Option<(&'a Guidebook, bool)> {
        let key = layer.key.past_standers();
        let revision = (layer.key == key).then_some(self.map.changes.revision);
        let layer = if layer.key == key {
            layer
        } else {
            self.map.settled_layer(key)?
        };
        let guide = |shelf: &'a Shelf| {
            if !self.has_frames {
                shelf.table.timing.note_use();
            }
            let guide = shelf.table.guide(layer.version)?;
            Some((
                guide,
                revision == Some(shelf.compared.0) && shelf.compared.1,
            ))
        };
        let by_cost = weights.and_then(|weights| {
            let shelf = self.shelf(key, Some(weights.overrides));
            match shelf {
                // Reading first keeps threads from fighting over the cache line.
                Some(shelf) if shelf.last_used.load(Relaxed) == self.frame => {}
                Some(shelf) => shelf.last_used.store(self.frame, Relaxed),
                None => self.miss((key, Some(weights.overrides.into()))),
            }
            guide(shelf.filter(|it| !it.is_outpriced(&self.map))?)
        });
        by_cost.or_else(|| guide(self.shelf(key, None)?))
    }

    /// With no frames in which to build tables, a layer that is new gets a rough guide on the spot, which takes
    /// a few times as long as the layer did. It does not get another once ground has been freed.
    pub fn sketch<'a>(&self, layer: &'a CachedLayer) -> Option<&'a Guidebook> {
        if self.has_frames || layer.version.freed != layer.born {
            return None;
        }
        let sketch =
            || Box::new(sketch(self.map.resting_cells(&layer.cells), &layer.cells)) as Box<_>;
        layer
            .sketch
            .get_or_init(sketch)
            .downcast_ref::<Option<Guidebook>>()?
            .as_ref()
    }

    /// Counts as a use of all that an agent needs, and builds its cells if there are none.
    pub fn expect(&self, profile: &Profile) {
        let weights = self.map.weights(profile);
        self.guide(self.map.layer(&profile.clearance), weights.as_ref());
    }

    /// Whether it is in the frames in which its level is loaded.
    pub fn is_new(&self) -> bool {
        self.frame <= 2
    }

    /// Makes the map endless, and scrolls it if a point is far from its middle. Returns the cells that it has moved by.
    pub fn center_on(&mut self, point: Vec2) -> Result<IVec2, GridError> {
        let by = self.map.follow(point);
        if by != IVec2::ZERO {
            self.scroll(by)?;
        }
        Ok(by)
    }

    /// The tables go on serving for the cells that are kept.
    fn scroll(&mut self, by: IVec2) -> Result<(), GridError> {
        self.commit();
        let (size, priced) = (self.map.layout().size, self.map.repriced());
        self.map.scroll(by)?;
        (self.beacons, self.tallies) = Default::default();
        let map = &self.map;
        self.shelves.retain_mut(|shelf| {
            let Some(layer) = map.settled_layer(shelf.key.0) else {
                return false;
            };
            let margin = layer.cells.barriers.reach.ceil() as i32 + 1;
            shelf.table.scroll(shelf.key.1.is_some(), |earlier| {
                Drift::after(earlier, size, by, margin)
            });
            if shelf.priced == priced {
                shelf.priced = map.repriced();
            }
            true
        });
        Ok(())
    }

    /// Notes the steps that a request's searches have taken, so that those with one goal can come to share the work.
    pub fn note_effort(&self, profile: &Profile, goal: IVec2, searched: u64) {
        Tally::add(
            &mut self.tallies.lock().unwrap_or_else(PoisonError::into_inner),
            profile,
            goal,
            searched,
        );
    }

    /// Keeps the least few, so that it does not matter which thread comes first.
    fn miss(&self, key: TableKey) {
        let mut missed = self.missed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Err(place) = missed.binary_search(&key) {
            missed.insert(place, key);
            missed.truncate(MOST_OWN_COSTS);
        }
    }

    /// Brings the tables of one kind of agent, and of all in use, up to date.
    pub fn build_tables(&mut self, profile: &Profile) {
        self.frame += 1;
        self.map.layer(&profile.clearance);
        self.stock();
        let key = self.map.layer_key(&profile.clearance);
        if let Some(weights) = self.map.weights(profile)
            && self.shelf(key, Some(weights.overrides)).is_none()
        {
            self.miss((key, Some(weights.overrides.into())));
        }
        let is_wanted = self.has_missed();
        let own_costs = || (0..self.shelves.len()).filter(|&it| self.shelves[it].has_own_costs());
        if is_wanted && own_costs().count() == MOST_OWN_COSTS {
            let oldest = own_costs().min_by_key(|&it| self.shelves[it].last_used.load(Relaxed));
            self.shelves.remove(oldest.unwrap_or_default());
        }
        self.build(u64::MAX, true);
        if !self.has_frames {
            // There are no paths to check them against.
            self.map.changes.take_areas();
        }
    }

    /// Applies the edits so far. The tables follow a few small ones at once.
    pub fn commit(&mut self) {
        self.map.commit();
        self.spare_slices = self.mend(self.spare_slices);
    }

    /// Applies a frame's edits, and does its share of the building.
    pub fn end_frame(&mut self, slices: &mut Slices) {
        self.map.end_frame();
        self.has_frames = true;
        self.frame += 1;
        let tallies = self
            .tallies
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        if slices.left > 0 && self.beacons.tend(&self.map, tallies, self.frame) {
            slices.left = 0;
        }
        slices.left = self.build(slices.left, false);
    }

    /// Sees that there is a shelf for each table that is wanted, and no other.
    fn stock(&mut self) {
        self.map.settle_layers();
        let (map, frame, shelves) = (&self.map, self.frame, &mut self.shelves);
        let layers = map.layers().iter().map(|layer| layer.key);
        let usual = (layers.filter(|&key| key == key.past_standers()))
            .flat_map(|key| [(key, Some(Vec::new())), (key, None)]);
        let missed = std::mem::take(
            self.missed
                .get_mut()
                .unwrap_or_else(PoisonError::into_inner),
        );
        let has_ground = |key: &TableKey| key.1.is_some() == weights_for(map, key).is_some();
        shelves.retain_mut(|it| {
            if map.settled_layer(it.key.0).is_some() {
                it.last_seen = frame;
            }
            let is_unused =
                it.has_own_costs() && frame - it.last_used.load(Relaxed) > UNUSED_FRAMES;
            has_ground(&it.key) && !is_unused && frame - it.last_seen < ORPHANED_FRAMES
        });
        for key in usual.chain(missed).filter(has_ground) {
            if shelves.iter().all(|it| it.key != key) {
                let shelf = Shelf::new(key, frame);
                let own_costs = shelves.iter().filter(|it| it.has_own_costs()).count();
                if !shelf.has_own_costs() || own_costs < MOST_OWN_COSTS {
                    shelves.push(shelf);
                }
            }
        }
    }

    /// This and `build` return the slices that are left.
    fn mend(&mut self, mut slices: u64) -> u64 {
        for shelf in &mut self.shelves {
            if shelf.is_outpriced(&self.map) {
                shelf.table.clear();
                shelf.priced = self.map.repriced();
            }
            let Some(layer) = self.map.settled_layer(shelf.key.0) else {
                continue;
            };
            let resting = || resting(&self.map, layer, &shelf.key);
            shelf.table.mend(layer.version, &mut slices, resting);
        }
        slices
    }

    /// Whether a table is by length, and its layer has one by the listed costs.
    fn is_outdone(&self, shelf: &Shelf) -> bool {
        shelf.key.1.is_none()
            && self
                .shelf(shelf.key.0, Some(&[]))
                .is_some_and(|it| it.table.is_alive())
    }

    fn build(&mut self, slices: u64, is_urgent: bool) -> u64 {
        let has_missed = self.has_missed();
        self.stock();
        self.spare_slices = SLICES_FOR_EDITS;
        let mut slices = self.mend(slices);
        let mut with_hubs = 0;
        for number in 0..self.shelves.len() {
            let is_needless = !has_missed && self.is_outdone(&self.shelves[number]);
            let Shelf {
                key,
                table,
                compared,
                ..
            } = &mut self.shelves[number];
            let Some(layer) = self.map.settled_layer(key.0) else {
                continue;
            };
            // With terrain, a table by length only stands in where there is none by cost.
            let is_stand_in = key.1.is_none() && self.map.terrain().is_some();
            let (version, resting) = (layer.version, || resting(&self.map, layer, key));
            let is_due = match is_urgent {
                true => table.is_worth_waiting_for(version, self.has_frames),
                false => table.is_due(version) && slices > 0,
            };
            if is_due && !is_needless {
                table.renew(version, &mut slices, resting);
            }
            with_hubs += usize::from(!is_stand_in);
            table.advance(&mut slices, !is_stand_in && with_hubs <= MOST_WITH_HUBS);
            table.mend(version, &mut slices, resting);

            let revision = self.map.changes.revision;
            if table.take_news() || compared.0 != revision {
                let guide = table.guide(version).filter(|_| table.has_hubs());
                *compared = (
                    revision,
                    guide.is_some_and(|it| it.has_cells(&layer.cells.rows.open)),
                );
            }
        }
        slices
    }
}
