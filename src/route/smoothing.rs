//! String pulling: pulls a path taut round the obstacles' real shapes.
//!
//! Each bend in turn is replaced by the shortest way between its neighbours, found by casting a ray
//! as wide as the agent and swinging it past whatever it hits. Only segments that a cast has found
//! clear are ever put in, so a bend that can't be improved is simply kept. So is one whose
//! shortcut would cross dearer ground.

mod dodge;
mod funnel;
mod wrap;

use std::ops::ControlFlow;

use bevy::math::DVec2;

use crate::geometry::{Ray, Tangent, length};
use crate::map::{Caster, Layer, Part, Weights};

/// The most that a bend stands off from the arc that it goes round, in cells.
const MAX_SLACK: f64 = 0.12;
/// The most casts spent on replacing one bend.
const MAX_CASTS: u64 = 4096;
/// The most casts spent on giving room, and the parts looked at that count as a cast.
const COURTEOUS_CASTS: u64 = 1500;
const PARTS_PER_CAST: u64 = 4;
/// A replacement that is longer by less than this many cells shows that a bend is already taut.
const NEARLY: f64 = 0.1;

/// Pricing a stretch of this many cells counts as a cast.
const CELLS_PER_CAST: f64 = 16.;

/// The centre of an arc, and its radius: positive if the path passes to the left.
type Rounding = (DVec2, f64);

#[derive(Clone, Copy)]
struct Bend {
    at: DVec2,
    /// The arc that it was made to go round.
    around: Option<Rounding>,
}

impl Bend {
    fn loose(at: DVec2) -> Self {
        Self { at, around: None }
    }
}

impl From<Bend> for DVec2 {
    fn from(bend: Bend) -> Self {
        bend.at
    }
}

/// A tangent taken on past its touching point, so that the bends make a polygon that is outside the arc.
/// It stops well short of `end`.
fn overshoot(
    Tangent {
        mut ray, radius, ..
    }: Tangent,
    slack: f64,
    end: DVec2,
) -> Ray {
    let slack = (0.02 + 0.06 * radius).min(MAX_SLACK) * slack;
    ray.length += (slack * (2. * radius + slack))
        .min(0.36 * ray.end().distance_squared(end))
        .sqrt();
    ray
}

pub struct Smoother<'a> {
    caster: Caster<'a>,
    weights: Option<&'a Weights<'a>>,
    reach: f64,
    /// The share of the room that moving obstacles ask for which they get.
    courtesy: f64,
    /// The count of casts from which they get none. That is no need, and among many parts it could take very long.
    courteous_until: u64,
    /// The bends of the latest way round.
    found: Vec<Bend>,
    pub casts: u64,
}

impl<'a> Smoother<'a> {
    pub fn new(caster: Caster<'a>, weights: Option<&'a Weights<'a>>, reach: f64) -> Self {
        Self {
            caster,
            weights,
            reach,
            courtesy: 0.,
            courteous_until: u64::MAX,
            found: Vec::new(),
            casts: 0,
        }
    }

    /// Smooths a clear path. Its ends stay as they are.
    pub fn smooth(&mut self, layer: &Layer, points: &[DVec2]) -> Vec<DVec2> {
        self.courtesy = 0.;
        let wrapped =
            (self.weights.is_none() && points.len() > 4).then(|| self.wrap(layer, points));
        let is_shorter = |path: &Vec<Bend>| length(path) <= length(points);
        let wrapped = wrapped
            .flatten()
            .map(|path| self.tighten(path))
            .filter(is_shorter);
        let mut path = wrapped
            .unwrap_or_else(|| self.tighten(points.iter().copied().map(Bend::loose).collect()));
        self.limit_courtesy(&path);
        if self.caster.has_moving_parts() && self.dodge(&mut path).changed {
            self.courtesy = 1.;
            path = self.tighten(path);
        }
        path.into_iter().map(|bend| bend.at).collect()
    }

    /// Brings a smoothed path up to date with the obstacles, if that takes only local detours.
    pub fn mend(
        &mut self,
        points: impl Iterator<Item = DVec2>,
        is_known_clear: bool,
    ) -> Option<Vec<DVec2>> {
        let mut path: Vec<Bend> = points.map(Bend::loose).collect();
        self.limit_courtesy(&path);
        if !is_known_clear && self.dodge(&mut path).is_cut {
            return None;
        }
        for index in 1..path.len() - 1 {
            if path[index].around.is_none() {
                path[index].around =
                    self.pivot(path[index - 1].at, path[index].at, path[index + 1].at);
            }
        }
        self.courtesy = 1.;
        Some(self.tighten(path).into_iter().map(|bend| bend.at).collect())
    }

    fn limit_courtesy(&mut self, path: &[Bend]) {
        self.courteous_until = self.casts + COURTEOUS_CASTS + 8 * path.len() as u64;
    }

    /// What a bend goes round, if something is still there.
    fn pivot(&mut self, before: DVec2, at: DVec2, after: DVec2) -> Option<Rounding> {
        let side = 1_f64.copysign((after - before).perp_dot(at - before));
        let near = self.reach + MAX_SLACK + self.caster.layout.margins.path;
        self.casts += 1;
        self.caster.along(&Ray::new(at, at), near, |part| {
            let (distance, away) = part.shape.separation(at);
            let is_inside_the_turn = (after - before).perp_dot(away) * side > 0.;
            if !is_inside_the_turn || distance > near + f64::from(part.room) {
                return ControlFlow::Continue(());
            }
            let radius = distance.min(self.reach + f64::from(part.room)) + part.shape.rounding;
            ControlFlow::Break((at - away * (distance + part.shape.rounding), radius * side))
        })
    }

    fn tighten(&mut self, mut ahead: Vec<Bend>) -> Vec<Bend> {
        let mut patience = 64 + 32 * ahead.len();
        let mut path: Vec<Bend> = Vec::with_capacity(ahead.len());
        ahead.reverse();
        while let Some(&next) = ahead.last() {
            match path[..] {
                [.., before, bend] if patience > 0 && self.shorten(before.at, bend, next.at) => {
                    patience -= 1;
                    path.pop();
                    ahead.extend(self.found.iter().rev());
                }
                _ => path.extend(ahead.pop()),
            }
        }
        path
    }

    /// Looks for a shorter way from `from` to `to` than by `bend`, and leaves it in `found`.
    fn shorten(&mut self, from: DVec2, bend: Bend, to: DVec2) -> bool {
        let chord = Ray::new(from, to);
        let side = 1_f64.copysign(chord.local(bend.at).y);
        if let Some((pivot, radius)) = bend.around
            && radius * side > 0.
            && chord.local(pivot).y * side + radius.abs() > self.caster.layout.margins.drift()
        {
            return false;
        }
        let old = from.distance(bend.at) + bend.at.distance(to);
        // In a tight spot, bends must keep closer to their arcs.
        for slack in [1., 0.25, 0.025] {
            if let Some(new) = self.go_round(chord, side, slack, old + NEARLY) {
                let is_shorter = self.found.is_empty() || new < old - 1e-6;
                return is_shorter && self.is_no_dearer(&[from, bend.at, to], 1.);
            }
        }
        false
    }

    /// Whether the way in `found` costs at most `factor` times the stretch that it would replace.
    fn is_no_dearer(&mut self, stretch: &[DVec2], factor: f64) -> bool {
        self.weights.is_none_or(|weights| {
            self.casts += (length(stretch) / CELLS_PER_CAST) as u64;
            let old: f64 = stretch
                .windows(2)
                .map(|segment| weights.along(segment[0], segment[1]))
                .sum();
            let (mut at, mut new) = (stretch[0], 0.);
            for next in self
                .found
                .iter()
                .map(|bend| bend.at)
                .chain(stretch.last().copied())
            {
                new += weights.along_safely(std::mem::replace(&mut at, next), next);
            }
            new.is_finite() && new <= old * factor + 1e-9
        })
    }

    /// Finds a clear way along `chord` that passes what is in the way on one side, and is no longer
    /// than `limit`. Leaves its bends in `found` and returns its length.
    fn go_round(&mut self, chord: Ray, side: f64, slack: f64, limit: f64) -> Option<f64> {
        let to = chord.end();
        let (mut ray, mut aim, mut spent) = (chord, None::<Bend>, 0.);
        self.found.clear();
        let last_cast = self.casts + MAX_CASTS;
        while self.casts < last_cast && (self.courtesy == 0. || self.casts < self.courteous_until) {
            self.casts += 1;
            match (self.widest_hit(&ray, side, &chord), aim) {
                (ControlFlow::Break(()), _) => return None,
                (ControlFlow::Continue(None), None) => return Some(spent + ray.length),
                (ControlFlow::Continue(None), Some(bend)) => {
                    self.found.push(bend);
                    (spent, aim) = (spent + ray.length, None);
                    ray = Ray::new(bend.at, to);
                }
                (ControlFlow::Continue(Some(mut tangent)), _) => {
                    // Having to turn outwards means that an earlier segment cut inside this obstacle.
                    while let Some(last) = self.found.last() {
                        let before = self.found.iter().nth_back(1).map_or(chord.from, |b| b.at);
                        if (last.at - before).perp_dot(tangent.ray.direction) * side <= 0. {
                            break;
                        }
                        spent -= before.distance(last.at);
                        self.found.pop();
                        tangent = Tangent::new(before, tangent.pivot, tangent.radius, side);
                    }
                    ray = overshoot(tangent, slack, to);
                    let at = ray.end();
                    if spent + ray.length + at.distance(to) > limit
                        || !self.caster.layout.contains(at)
                    {
                        return None;
                    }
                    let around = Some((tangent.pivot, tangent.radius * side));
                    aim = Some(Bend { at, around });
                }
            }
        }
        None
    }

    /// Of the tangents to all that a ray hits, the one that turns furthest to one side. Breaks if
    /// there is no way past on that side.
    fn widest_hit(&mut self, ray: &Ray, side: f64, ends: &Ray) -> ControlFlow<(), Option<Tangent>> {
        let margin = self.caster.layout.margins.overshoot();
        let (mut widest, mut least_cosine, mut parts) = (None, f64::INFINITY, 0);
        let stuck = self.caster.along(ray, self.reach, |part| {
            parts += 1;
            let reach = self.reach + self.room(part, ends.from, ends.end());
            if part.shape.hits(ray, reach) {
                let Some(tangent) = part.shape.tangent(ray, side, reach + margin) else {
                    return ControlFlow::Break(());
                };
                let cosine = tangent.ray.direction.dot(ray.direction);
                if cosine < least_cosine {
                    (widest, least_cosine) = (Some(tangent), cosine);
                }
            }
            ControlFlow::Continue(())
        });
        self.casts += parts / PARTS_PER_CAST;
        stuck.map_or(ControlFlow::Continue(widest), ControlFlow::Break)
    }

    /// The room that a part gets on a stretch of path: no more than the stretch's ends leave it.
    #[inline(always)]
    fn room(&self, part: &Part, from: DVec2, to: DVec2) -> f64 {
        let wanted = f64::from(part.room) * self.courtesy;
        if wanted == 0. {
            return 0.;
        }
        let gap = part.shape.distance(from).min(part.shape.distance(to));
        wanted
            .min(gap - self.reach - self.caster.layout.margins.path)
            .max(0.)
    }
}
