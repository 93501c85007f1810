//! The links of some maps, and what is kept about them for each kind of agent.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

use bevy::math::Vec2;
use smallvec::SmallVec;

use super::chart::{Chart, ChartKey};
use super::closure::{Closure, MOST_LANES};
use super::{Floor, Link, LinkKey, Router};
use crate::error::MAX_RADIUS;
use crate::map::{Profile, Serial};
use crate::route::Planner;
use crate::search::Atlas;

/// The most kinds of agent that have a chart, and that have a closure.
const MOST_CHARTS: usize = 64;
const MOST_CLOSURES: usize = 8;
/// The frames without a query after which a chart goes.
const UNUSED_FRAMES: u64 = 3600;
/// The frames for which a chart must stay as it is before its closure is begun.
const QUIET_FRAMES: u64 = 4;

struct Drawer {
    key: ChartKey,
    profile: Profile,
    chart: Arc<Chart>,
    /// The last that was finished, which may come to fit again, and one that is not yet.
    closure: Option<Arc<Closure>>,
    draft: Option<(u64, Closure)>,
    last_used: AtomicU64,
}

pub struct Network {
    /// In the order of their keys.
    links: Vec<Link>,
    /// Those that the links have ends on, in order.
    floors: Vec<Floor>,
    /// The widest radius of each link that has one, in order.
    widths: Vec<f32>,
    /// The last change, and the last that may have made a better way.
    pub revision: Serial,
    eased: Serial,
    drawers: RwLock<Vec<Drawer>>,
    frame: u64,
}

/// Differs from an earlier one if a better way may have opened since, by a link or on ground that links lead to.
#[derive(Clone, Copy, PartialEq)]
pub struct Openings(Serial, u64);

/// A network with its maps, and the one of them that a question starts on.
#[derive(Clone)]
pub struct Realm<'a> {
    pub network: &'a Network,
    /// In the order of their floors.
    pub atlases: SmallVec<[(Floor, &'a Atlas); 1]>,
    pub home: (Floor, &'a Atlas),
}

impl Default for Network {
    fn default() -> Self {
        let revision = Serial::new();
        Self {
            links: Vec::new(),
            floors: Vec::new(),
            widths: Vec::new(),
            revision,
            eased: revision,
            drawers: RwLock::default(),
            frame: 0,
        }
    }
}

impl Network {
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    pub fn floors(&self) -> &[Floor] {
        &self.floors
    }

    pub fn get(&self, key: LinkKey) -> Option<&Link> {
        Some(&self.links[self.links.binary_search_by_key(&key, |it| it.key).ok()?])
    }

    /// Makes these the only links.
    pub fn set(&mut self, mut links: Vec<Link>) {
        links.sort_by_key(|it| it.key);
        if links == self.links {
            return;
        }
        let is_no_better = |new: &Link| {
            self.get(new.key).is_some_and(|old| {
                new.cost >= old.cost
                    && *new
                        == Link {
                            cost: new.cost,
                            ..*old
                        }
            })
        };
        let is_eased = !links.iter().all(is_no_better);
        (self.links, self.floors, self.widths) = Default::default();
        links.into_iter().for_each(|link| self.list(link));
        self.revision = Serial::new();
        self.eased = if is_eased { self.revision } else { self.eased };
    }

    /// Adds a link whose key is the greatest yet.
    pub fn add(&mut self, link: Link) {
        self.list(link);
        self.revision = Serial::new();
        self.eased = self.revision;
    }

    fn list(&mut self, link: Link) {
        for (floor, _) in link.ends {
            if let Err(place) = self.floors.binary_search(&floor) {
                self.floors.insert(place, floor);
            }
        }
        if link.widest.is_finite() {
            self.widths
                .insert(self.narrower_than(link.widest), link.widest);
        }
        self.links.push(link);
    }

    pub(super) fn narrower_than(&self, radius: f32) -> usize {
        self.widths.partition_point(|&width| width < radius)
    }

    /// Whether a link can be got to and taken for less than `cost`, as the crow flies over ground of this rate.
    pub fn has_link_within(&self, (floor, point): (Floor, Vec2), cost: f32, rate: f32) -> bool {
        self.links.iter().any(|link| {
            let left = cost - link.cost * f32::from(link.ground.is_none());
            link.ends
                .iter()
                .any(|end| end.0 == floor && end.1.distance(point) * rate < left)
        })
    }

    /// The chart for some planners, which is made or brought up to date if it has to be.
    pub(super) fn chart(&self, planners: &[Planner], profile: &Profile) -> Arc<Chart> {
        let key = ChartKey::new(self, planners, profile);
        let find = |drawers: &[Drawer]| drawers.binary_search_by(|it| it.key.cmp(&key));
        let drawers = self.drawers.read().unwrap_or_else(PoisonError::into_inner);
        if let Ok(drawer) = find(&drawers).map(|place| &drawers[place]) {
            drawer.last_used.store(self.frame, Relaxed);
            if drawer.chart.is_current(self, planners) {
                return drawer.chart.clone();
            }
        }
        drop(drawers);

        let mut drawers = self.drawers.write().unwrap_or_else(PoisonError::into_inner);
        let old = find(&drawers).ok().map(|place| &mut drawers[place]);
        if let Some(Drawer { chart, closure, .. }) = old {
            if !chart.is_current(self, planners) {
                *chart = Arc::new(
                    Chart::new(self, planners, profile, Some(chart)).with(closure.as_ref()),
                );
            }
            return chart.clone();
        }
        if drawers.len() == MOST_CHARTS {
            let spare = (0..drawers.len())
                .filter(|&it| drawers[it].closure.is_none() && drawers[it].draft.is_none());
            let oldest = spare.min_by_key(|&it| drawers[it].last_used.load(Relaxed));
            drawers.remove(oldest.unwrap_or_default());
        }
        let (chart, Ok(place) | Err(place)) = (
            Arc::new(Chart::new(self, planners, profile, None)),
            find(&drawers),
        );
        let drawer = Drawer {
            key,
            profile: profile.clone(),
            chart: chart.clone(),
            closure: None,
            draft: None,
            last_used: self.frame.into(),
        };
        drawers.insert(place, drawer);
        chart
    }

    pub fn end_frame(&mut self) {
        self.frame += 1;
        let (frame, drawers) = (
            self.frame,
            self.drawers
                .get_mut()
                .unwrap_or_else(PoisonError::into_inner),
        );
        drawers.retain_mut(|it| frame - *it.last_used.get_mut() < UNUSED_FRAMES);
    }

    /// Whether a kind of agent in use could do with a closure.
    pub fn has_work(&self) -> bool {
        let drawers = self.drawers.read().unwrap_or_else(PoisonError::into_inner);
        drawers.iter().any(|it| {
            it.chart.closure.is_none() && (1..=MOST_LANES).contains(&it.chart.lanes.len())
        })
    }
}

impl<'a> Realm<'a> {
    pub fn atlas(&self, floor: Floor) -> Option<&'a Atlas> {
        let place = self.atlases.binary_search_by_key(&floor, |it| it.0).ok()?;
        Some(self.atlases[place].1)
    }

    /// The maps on which an agent is not past the limit on its radius.
    pub fn open_to(&self, profile: &Profile) -> impl Iterator<Item = (Floor, &'a Atlas)> {
        let is_open = |it: &(Floor, &Atlas)| {
            profile.clearance.radius_in(it.1.map.layout()) <= MAX_RADIUS.into()
        };
        self.atlases.iter().copied().filter(is_open)
    }

    pub fn openings(&self) -> Openings {
        let linked = self
            .atlases
            .iter()
            .filter(|_| !self.network.links.is_empty());
        Openings(
            self.network.eased,
            linked.map(|it| it.1.map.changes.last_freed).sum(),
        )
    }

    /// Works on the closures that are missing, as far as the slices go. With `is_urgent` it waits for no quiet.
    pub fn build_closures(&self, slices: &mut u64, is_urgent: bool) {
        let network = self.network;
        let write = || {
            network
                .drawers
                .write()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let wanting: Vec<(Profile, u64)> = (write().iter())
            .filter(|it| it.chart.closure.is_none() || is_urgent)
            .map(|it| (it.profile.clone(), it.last_used.load(Relaxed)))
            .collect();
        for &(ref profile, last_used) in &wanting {
            let has_cells = |it: (Floor, &Atlas)| it.1.map.prepare(&profile.clearance, 0).0;
            if *slices == 0 || !self.open_to(profile).all(has_cells) {
                continue;
            }
            let router = Router::new(self, profile, true);
            let (key, mut drawers) = (ChartKey::new(network, &router.planners, profile), write());
            // One whose key has changed is in another drawer now.
            drawers.retain(|it| it.key == key || it.profile != *profile);
            let taken = drawers
                .iter()
                .filter(|it| it.key != key && (it.closure.is_some() || it.draft.is_some()))
                .count();
            let Some(drawer) = drawers.iter_mut().find(|it| it.key == key) else {
                continue;
            };
            drawer.last_used.store(last_used, Relaxed);
            if drawer.chart.closure.is_none()
                && taken < MOST_CLOSURES
                && drawer.chart.lanes.len() <= MOST_LANES
            {
                drawer.build(&router.planners, network.frame, slices, is_urgent);
            }
        }
    }
}

impl Drawer {
    fn build(&mut self, planners: &[Planner], frame: u64, slices: &mut u64, is_urgent: bool) {
        self.draft.take_if(|it| !it.1.fits(&self.chart));
        let (since, draft) = self
            .draft
            .get_or_insert_with(|| (frame, Closure::new(&self.chart)));
        if (is_urgent || frame - *since >= QUIET_FRAMES)
            && draft.advance(&self.chart, planners, slices)
        {
            self.closure = self.draft.take().map(|it| Arc::new(it.1));
            self.chart = Arc::new(Chart::clone(&self.chart).with(self.closure.as_ref()));
        }
    }
}
