//! One layer of cells for each class of radius in use, built on demand and kept up to date.

use std::pin::Pin;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

use crate::error::MAX_RADIUS;
use crate::geometry::Aabb;
use crate::layer::Layer;
use crate::scene::Scene;
use crate::search::Landmarks;

/// Classes are a quarter of a cell apart up to this one, and half a cell apart after it.
const FINE_CLASSES: usize = 8;
const CLASSES: usize = FINE_CLASSES + 2 * MAX_RADIUS as usize;
/// Each class stops just short of its round figure, so that it fits a corridor of whole cells.
const SHORT_BY: f64 = 0.02;
/// Past this many layers, the ones that have gone unused the longest are dropped.
const MAX_LAYERS: usize = 32;
/// The frames without a change that rebuilding landmarks waits for.
const QUIET_FRAMES: u64 = 4;

/// The class of a radius, which is in cells.
pub fn class_of(radius: f64) -> usize {
    let quarters = (radius + SHORT_BY) * 4.;
    match radius {
        0. => 0,
        _ if quarters <= FINE_CLASSES as f64 => quarters.ceil() as usize,
        _ => FINE_CLASSES + ((quarters - FINE_CLASSES as f64) / 2.).ceil() as usize,
    }
}

/// The largest radius in a class.
fn radius_of(class: usize) -> f64 {
    let quarters = class + class.saturating_sub(FINE_CLASSES);
    (quarters as f64 / 4. - SHORT_BY).max(0.)
}

type Build = Pin<Box<dyn Future<Output = Option<Landmarks>> + Send + Sync>>;

pub struct Class {
    pub layer: Layer,
    /// Built from the resting obstacles, and dropped as soon as one of those moves or goes.
    pub landmarks: Option<Landmarks>,
    build: Option<Build>,
    /// The frame from which new landmarks are wanted.
    rebuild_at: Option<u64>,
    last_used: AtomicU64,
    /// The blocks repaired since the last query or frame.
    wear: AtomicU64,
}

pub struct Layers {
    classes: Vec<OnceLock<Box<Class>>>,
    /// The classes that were built when `retain` last ran, the most recently used first.
    built: Vec<usize>,
    /// How many classes are built now.
    count: AtomicU64,
    frame: u64,
}

impl Layers {
    pub fn new() -> Self {
        Self {
            classes: (0..CLASSES).map(|_| OnceLock::new()).collect(),
            built: Vec::new(),
            count: AtomicU64::new(0),
            frame: 0,
        }
    }

    pub fn has(&self, class: usize) -> bool {
        self.classes[class].get().is_some()
    }

    pub fn get(&self, scene: &Scene, class: usize) -> &Class {
        let class = self.classes[class].get_or_init(|| {
            self.count.fetch_add(1, Relaxed);
            Box::new(Class {
                layer: Layer::new(scene, radius_of(class) + 2. * scene.layout.skin),
                landmarks: None,
                build: None,
                rebuild_at: Some(0),
                last_used: AtomicU64::new(self.frame),
                wear: AtomicU64::new(0),
            })
        });
        // Reading first keeps threads from fighting over the cache line.
        for (value, now) in [(&class.last_used, self.frame), (&class.wear, 0)] {
            if value.load(Relaxed) != now {
                value.store(now, Relaxed);
            }
        }
        class
    }

    /// Visits each layer that is built, and drops those for which `keep` is false.
    fn retain(&mut self, mut keep: impl FnMut(&mut Class) -> bool) {
        if self.built.len() as u64 != *self.count.get_mut() {
            self.built = (0..CLASSES).filter(|&class| self.has(class)).collect();
            let last_used =
                |&class: &usize| self.classes[class].get().map(|c| c.last_used.load(Relaxed));
            self.built
                .sort_by_key(|class| std::cmp::Reverse(last_used(class)));
        }
        let mut kept = 0;
        self.built.retain(|&class| {
            let slot = &mut self.classes[class];
            let stays = kept < MAX_LAYERS && slot.get_mut().is_some_and(|class| keep(class));
            if !stays {
                slot.take();
            }
            kept += usize::from(stays);
            stays
        });
        *self.count.get_mut() = kept as u64;
    }

    /// Redoes the cells near the areas in which the scene has changed.
    pub fn repair(&mut self, scene: &Scene, areas: &[Aabb]) {
        // In a long run of edits with no query, building afresh afterwards is cheaper.
        let limit = 64 + u64::from(scene.layout.size.as_uvec2().element_product()) / 1024;
        self.retain(|class| {
            *class.wear.get_mut() += class.layer.repair(scene, areas) as u64;
            *class.wear.get_mut() <= limit
        });
    }

    /// Notes that the resting obstacles have changed, and whether that has freed any ground.
    pub fn outdate(&mut self, freed: bool) {
        let rebuild_at = Some(self.frame + QUIET_FRAMES);
        self.retain(|class| {
            if freed {
                (class.landmarks, class.build) = (None, None);
            }
            class.rebuild_at = rebuild_at;
            true
        });
    }

    pub fn frame(&self) -> u64 {
        self.frame
    }

    pub fn next_frame(&mut self) {
        self.frame += 1;
        self.retain(|class| {
            *class.wear.get_mut() = 0;
            true
        });
    }

    /// Does up to `slices` of the landmark building that is due by `frame`. `restless` gives the
    /// bounds of the obstacles to leave out.
    pub fn precompute(
        &mut self,
        scene: &Scene,
        restless: impl Fn() -> Vec<Aabb>,
        frame: u64,
        mut slices: u64,
    ) {
        self.retain(|class| {
            while slices > 0 {
                if class.build.is_none() && class.rebuild_at.take_if(|at| *at <= frame).is_some() {
                    let open = class.layer.resting_cells(scene, &restless());
                    class.build = Some(Box::pin(Landmarks::build(open)));
                }
                let Some(build) = &mut class.build else {
                    break;
                };
                slices -= 1;
                if let Poll::Ready(landmarks) =
                    build.as_mut().poll(&mut Context::from_waker(Waker::noop()))
                {
                    (class.landmarks, class.build) = (landmarks, None);
                }
            }
            true
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_radius_gets_the_tightest_class_that_holds_it() {
        for hundredths in 0..=MAX_RADIUS as u32 * 100 {
            let radius = f64::from(hundredths) / 100.;
            let class = class_of(radius);
            assert!(class < CLASSES);
            assert!(radius_of(class) >= radius - 1e-9, "{radius}");
            assert!(
                class == 0 || radius_of(class - 1) < radius + 1e-9,
                "{radius}"
            );
        }
    }
}
