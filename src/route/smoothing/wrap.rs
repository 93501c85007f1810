//! Lays a path round the real shapes at the places that the cells hint at. If the hints are good, that takes
//! one cast for each segment.

use std::ops::ControlFlow;

use bevy::math::DVec2;

use super::funnel::{Hint, hints};
use super::{Bend, Rounding, Smoother, overshoot};
use crate::geometry::{Ray, Tangent, center};
use crate::map::Layer;

/// How far, in cells, a shape's outline may be from the corner that stands for it.
const NEAR: f64 = 2.;
/// The casts in a row that may hit something, and the bends that each hint may take.
const MAX_MISSES: u32 = 6;
const MAX_BENDS: usize = 64;

impl Smoother<'_> {
    /// A clear path that is nearly taut, in place of one from cell to cell. `None` if the cells mislead.
    pub(super) fn wrap(&mut self, layer: &Layer, points: &[DVec2]) -> Option<Vec<Bend>> {
        let (start, goal) = (points[0], points[points.len() - 1]);
        let hints = hints(&layer.rows.open, points);
        self.casts += hints.len() as u64 + points.len() as u64 / 2;
        let mut path = Vec::with_capacity(hints.len() + 8);
        path.push(Bend::loose(start));
        for (number, hint) in hints.iter().enumerate() {
            let before = number.checked_sub(1).map_or(start, |it| hints[it].at);
            let after = hints.get(number + 1).map_or(goal, |it| it.at);
            let arc = self.arc_at(
                hint,
                (hint.at - before, after - hint.at),
                layer.barriers.reach,
            );
            if let Some(arc) = arc.filter(|&arc| Some(arc) != path[path.len() - 1].around) {
                self.head_for(&mut path, Some(arc), goal)?;
            }
        }
        self.head_for(&mut path, None, goal)?;
        Some(path)
    }

    /// The arc that sticks out furthest into a turn, of those that block the hint's cell.
    fn arc_at(&self, hint: &Hint, (into, out): (DVec2, DVec2), blocking: f64) -> Option<Rounding> {
        let outwards =
            ((into * out.length() + out * into.length()).perp() * hint.side).try_normalize()?;
        let (cell, mut best) = (center(hint.cell), (f64::NEG_INFINITY, None));
        let radius = self.reach + self.caster.layout.margins.overshoot();
        self.caster.near(cell, blocking + 0.4, |part| {
            let (shape, radius) = (&part.shape, radius + part.shape.rounding);
            let height = |vertex: DVec2| (vertex - hint.at).dot(outwards) + radius;
            let higher = |a: DVec2, b: DVec2| if height(b) > height(a) { b } else { a };
            if let Some(tip) = shape.vertices.iter().copied().reduce(higher)
                && (best.0..NEAR / 2.).contains(&height(tip))
                && tip.distance_squared(hint.at) < (radius + NEAR).powi(2)
            {
                best = (height(tip), Some((tip, radius * hint.side)));
            }
        });
        best.1
    }

    /// Takes a path on to where it touches an arc, or with none to the goal.
    fn head_for(&mut self, path: &mut Vec<Bend>, arc: Option<Rounding>, goal: DVec2) -> Option<()> {
        for _ in 0..MAX_BENDS {
            let last = path[path.len() - 1];
            let aim = |arc: Rounding| {
                let tangent = Tangent::new(last.at, arc.0, arc.1.abs(), arc.1.signum());
                overshoot(tangent, 1., goal)
            };
            let (mut ray, mut around) = (arc.map_or_else(|| Ray::new(last.at, goal), aim), arc);
            let is_in_the_way = |&(pivot, radius): &Rounding| {
                let (at, needed) = (
                    ray.local(pivot),
                    radius.abs() - self.caster.layout.margins.overshoot(),
                );
                at.x > 0. && at.x < ray.length && at.y * radius.signum() > -needed
            };
            let mut obstacle = last.around.filter(is_in_the_way);
            for misses in 0.. {
                if let Some(arc) = obstacle {
                    (ray, around) = (aim(arc), obstacle);
                }
                match self.first_hit(&ray) {
                    None => break,
                    Some(hit) if misses < MAX_MISSES => obstacle = Some(hit?),
                    Some(_) => return None,
                }
            }
            let at = if around.is_some() { ray.end() } else { goal };
            path.push(
                self.caster
                    .layout
                    .contains(at)
                    .then_some(Bend { at, around })?,
            );
            if around == arc {
                return Some(());
            }
        }
        None
    }

    /// If a ray hits something, the arc of the nearest that takes the least turn to pass, if there is one.
    fn first_hit(&mut self, ray: &Ray) -> Option<Option<Rounding>> {
        self.casts += 1;
        let wide = self.reach + self.caster.layout.margins.overshoot();
        self.caster.along(ray, self.reach, |part| {
            if !part.shape.hits(ray, self.reach) {
                return ControlFlow::Continue(());
            }
            let past = |side: f64| Some((part.shape.tangent(ray, side, wide)?, side));
            let turn = |(tangent, _): &(Tangent, f64)| -tangent.ray.direction.dot(ray.direction);
            let least = past(1.)
                .into_iter()
                .chain(past(-1.))
                .min_by(|a, b| turn(a).total_cmp(&turn(b)));
            ControlFlow::Break(least.map(|(tangent, side)| (tangent.pivot, tangent.radius * side)))
        })
    }
}
