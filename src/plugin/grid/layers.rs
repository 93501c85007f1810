//! One layer of cells for each class of radius in use, built on demand and kept up to date.

use std::cmp::Reverse;
use std::pin::Pin;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

use crate::geometry::Aabb;
use crate::map::layer::{Barriers, Layer};
use crate::map::solids::Scene;
use crate::map::terrain::{Marks, Weights};
use crate::search::Landmarks;

/// Classes are a quarter of a cell apart up to this one, and half a cell apart after it.
const FINE_CLASSES: usize = 8;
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

/// Agents with the same key have the same cells free: a class of radius, and the closed terrain.
pub type Key = (usize, Marks);

type Build = Pin<Box<dyn Future<Output = Option<Landmarks>> + Send + Sync>>;

/// Landmarks that are built from the resting obstacles, and dropped as soon as they could mislead.
struct Guide {
    landmarks: Option<Landmarks>,
    build: Option<Build>,
    /// The frame from which new landmarks are wanted.
    rebuild_at: Option<u64>,
}

impl Default for Guide {
    fn default() -> Self {
        Self {
            landmarks: None,
            build: None,
            rebuild_at: Some(0),
        }
    }
}

impl Guide {
    fn outdate(&mut self, misleads: bool, frame: u64) {
        if misleads {
            (self.landmarks, self.build) = (None, None);
        }
        self.rebuild_at = Some(frame + QUIET_FRAMES);
    }
}

pub struct Class {
    key: Key,
    pub layer: Layer,
    /// Landmarks by length, which any agent can use, and by the listed cost of the terrain.
    guides: [Guide; 2],
    last_used: AtomicU64,
    /// The blocks repaired since the last query or frame.
    wear: AtomicU64,
    /// The next in the chain of new classes.
    next: OnceLock<Box<Class>>,
}

#[derive(Default)]
pub struct Layers {
    built: Vec<Class>,
    /// The classes that queries have built since the last edit or frame. Queries share the grid, and
    /// a chain can grow while it is shared.
    new: OnceLock<Box<Class>>,
    frame: u64,
}

impl Layers {
    fn find(&self, key: Key) -> Option<&Class> {
        let new = std::iter::successors(self.new.get(), |class| class.next.get());
        (self.built.iter().chain(new.map(Box::as_ref))).find(|class| class.key == key)
    }

    /// Whether a layer was there at the last edit or frame. Unlike the new ones, that does not depend
    /// on which systems have run since.
    pub fn has(&self, key: Key) -> bool {
        self.built.iter().any(|class| class.key == key)
    }

    pub fn get(&self, scene: &Scene, key: Key) -> &Class {
        let class = self.find(key).unwrap_or_else(|| {
            let mut tail = &self.new;
            loop {
                let class = tail.get_or_init(|| Box::new(Class::new(scene, key)));
                if class.key == key {
                    break class;
                }
                tail = &class.next;
            }
        });
        // Reading first keeps threads from fighting over the cache line.
        for (value, now) in [(&class.last_used, self.frame), (&class.wear, 0)] {
            if value.load(Relaxed) != now {
                value.store(now, Relaxed);
            }
        }
        class
    }

    fn all(&mut self) -> &mut Vec<Class> {
        if self.new.get().is_some() {
            while let Some(mut class) = self.new.take() {
                self.new = std::mem::take(&mut class.next);
                self.built.push(*class);
            }
            // The order must not depend on which thread came first.
            self.built
                .sort_by_key(|class| (Reverse(class.last_used.load(Relaxed)), class.key));
            self.built.truncate(MAX_LAYERS);
        }
        &mut self.built
    }

    /// Redoes the cells near the areas in which the scene has changed, in the layers that close any
    /// of `marks`, or in all.
    pub fn repair(&mut self, scene: &Scene, areas: &[Aabb], marks: Option<Marks>) {
        // In a long run of edits with no query, building afresh afterwards is cheaper.
        let limit = 64 + u64::from(scene.layout.size.as_uvec2().element_product()) / 1024;
        self.all().retain_mut(|class| {
            if class.minds(marks) {
                *class.wear.get_mut() += class.layer.repair(scene, areas) as u64;
            }
            *class.wear.get_mut() <= limit
        });
    }

    /// Notes that the resting obstacles, or the terrain with some `marks`, have changed, and whether
    /// that may have freed any ground.
    pub fn outdate(&mut self, freed: bool, marks: Option<Marks>) {
        let frame = self.frame;
        let classes = self.all().iter_mut().filter(|class| class.minds(marks));
        for guide in classes.flat_map(|class| &mut class.guides) {
            guide.outdate(freed, frame);
        }
    }

    /// Notes that the terrain has changed.
    pub fn outdate_costs(&mut self) {
        let frame = self.frame;
        for class in self.all() {
            class.guides[1].outdate(true, frame);
        }
    }

    pub fn frame(&self) -> u64 {
        self.frame
    }

    pub fn next_frame(&mut self) {
        self.frame += 1;
        for class in self.all() {
            *class.wear.get_mut() = 0;
        }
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
        let context = &mut Context::from_waker(Waker::noop());
        for Class { layer, guides, .. } in self.all() {
            let terrain = scene.terrain().filter(|map| !map.is_plain());
            for (guide, terrain) in guides
                .iter_mut()
                .zip([None].into_iter().chain(terrain.map(Some)))
            {
                while slices > 0 {
                    if guide.build.is_none()
                        && guide.rebuild_at.take_if(|at| *at <= frame).is_some()
                    {
                        let open = layer.resting_cells(scene, &restless());
                        guide.build = Some(Box::pin(Landmarks::build(open, terrain)));
                    }
                    let Some(build) = &mut guide.build else {
                        break;
                    };
                    slices -= 1;
                    if let Poll::Ready(landmarks) = build.as_mut().poll(context) {
                        (guide.landmarks, guide.build) = (landmarks, None);
                    }
                }
            }
        }
    }
}

impl Class {
    fn new(scene: &Scene, key: Key) -> Self {
        let (reach, closed) = (radius_of(key.0) + 2. * scene.layout.skin, key.1);
        Self {
            key,
            layer: Layer::new(scene, Barriers { reach, closed }),
            guides: Default::default(),
            last_used: AtomicU64::new(0),
            wear: AtomicU64::new(0),
            next: OnceLock::new(),
        }
    }

    /// The best landmarks for an agent.
    pub fn landmarks(&self, weights: Option<&Weights>) -> Option<&Landmarks> {
        let [by_length, by_cost] = self.guides.each_ref().map(|guide| guide.landmarks.as_ref());
        by_cost
            .filter(|_| weights.is_some_and(Weights::are_standard))
            .or(by_length)
    }

    fn minds(&self, marks: Option<Marks>) -> bool {
        marks.is_none_or(|marks| self.key.1.meets(marks))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::MAX_RADIUS;

    #[test]
    fn every_radius_gets_the_tightest_class_that_holds_it() {
        for hundredths in 0..=MAX_RADIUS as u32 * 100 {
            let radius = f64::from(hundredths) / 100.;
            let class = class_of(radius);
            assert!(radius_of(class) >= radius - 1e-9, "{radius}");
            assert!(
                class == 0 || radius_of(class - 1) < radius + 1e-9,
                "{radius}"
            );
        }
    }
}
