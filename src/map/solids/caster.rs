//! Casts against the obstacles that one agent heeds. Every cast goes through here.

use std::ops::ControlFlow;

use bevy::math::DVec2;

use super::{Part, Solids, TILES};
use crate::geometry::{Aabb, Convex, Entry, Layout, Ray};
use crate::map::Kinds;

#[derive(Clone, Copy)]
pub struct Caster<'a> {
    pub layout: &'a Layout,
    solids: &'a Solids,
    ignored: Kinds,
}

impl Solids {
    pub fn caster(&self, ignored: Kinds) -> Caster<'_> {
        Caster {
            layout: &self.layout,
            solids: self,
            ignored,
        }
    }
}

impl Caster<'_> {
    pub fn past_standers(mut self) -> Self {
        self.ignored |= Kinds::STANDERS;
        self
    }

    pub fn has_moving_parts(&self) -> bool {
        self.solids.moving > 0
    }

    /// Visits the parts that may be within `reach`, plus their room, of a ray. Some come twice.
    #[inline(always)]
    pub fn along<B>(
        &self,
        ray: &Ray,
        reach: f64,
        mut visit: impl FnMut(&Part) -> ControlFlow<B>,
    ) -> Option<B> {
        let mut previous = TILES;
        let flow = self.solids.buckets.along(ray, reach, |entry| {
            match entry.id != TILES && std::mem::replace(&mut previous, entry.id) == entry.id {
                true => ControlFlow::Continue(()),
                false => self
                    .with_part(entry, &mut visit)
                    .unwrap_or(ControlFlow::Continue(())),
            }
        });
        flow.break_value()
    }

    /// The same for a point.
    #[inline(always)]
    pub fn near(&self, point: DVec2, reach: f64, mut visit: impl FnMut(&Part)) {
        let entries = self.solids.buckets.over(Aabb::point(point).grow(reach));
        entries.for_each(|entry| _ = self.with_part(entry, &mut visit));
    }

    /// Visits an entry's part, if it is heeded.
    #[inline(always)]
    fn with_part<R>(&self, entry: &Entry, visit: impl FnOnce(&Part) -> R) -> Option<R> {
        let tiles;
        let part = match entry.id {
            TILES => {
                let shape = Convex::rectangle(entry.bounds());
                tiles = Part {
                    shape,
                    room: 0.,
                    is_resting: true,
                    kind: 0,
                };
                &tiles
            }
            id => self.solids.part(id),
        };
        (!self.ignored.covers(Kinds::of(part.kind))).then(|| visit(part))
    }

    /// Visits every part that is nearer than `reach` to a ray. Some come twice.
    pub fn each_hit(&self, ray: &Ray, reach: f64, mut visit: impl FnMut(&Part)) {
        self.along::<()>(ray, reach, |part| {
            if part.shape.hits(ray, reach) {
                visit(part);
            }
            ControlFlow::Continue(())
        });
    }

    /// Whether the segment from `a` to `b` keeps `reach` from every obstacle.
    pub fn is_clear(&self, a: DVec2, b: DVec2, reach: f64) -> bool {
        let ray = Ray::new(a, b);
        let stop_at_hit = |part: &Part| match part.shape.hits(&ray, reach) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        self.along(&ray, reach, stop_at_hit).is_none()
    }

    /// Whether a point is within the bounds and keeps `reach` from every obstacle.
    pub fn fits(&self, point: DVec2, reach: f64) -> bool {
        self.layout.contains(point) && self.is_clear(point, point, reach)
    }

    /// How far along a ray one can go before coming within `reach` of an obstacle.
    pub fn clear_length(&self, ray: &Ray, reach: f64) -> f64 {
        let mut length = ray.length;
        self.each_hit(ray, reach, |part| {
            let enter = part.shape.span(ray, reach).map_or(0., |(enter, _)| enter);
            length = length.min(enter.max(0.));
        });
        length
    }
}
