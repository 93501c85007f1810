//! Many convex parts as one shape.

use std::ops::Range;

use bevy::math::DVec2;

use super::{Aabb, Convex, Ray};

/// The parts that are looked at one by one.
const LEAF: usize = 4;

/// The parts keep their order, in which neighbours mostly follow each other. So halving the list, and
/// each half again, makes a tree of small boxes.
pub struct Cluster {
    parts: Vec<Convex>,
    /// The bounds of node `n`, whose halves are `2n + 1` and `2n + 2`.
    bounds: Vec<Aabb>,
}

type Node = (usize, Range<usize>);

fn halves((node, Range { start, end }): Node) -> Option<[Node; 2]> {
    let middle = start.midpoint(end);
    (end - start > LEAF).then(|| [(2 * node + 1, start..middle), (2 * node + 2, middle..end)])
}

impl Cluster {
    pub fn new(parts: Vec<Convex>) -> Self {
        let nodes = 2 * parts.len().div_ceil(LEAF).next_power_of_two() - 1;
        let mut cluster = Self {
            bounds: vec![Aabb::EMPTY; nodes],
            parts,
        };
        cluster.measure(cluster.root());
        cluster
    }

    fn root(&self) -> Node {
        (0, 0..self.parts.len())
    }

    fn measure(&mut self, node: Node) -> Aabb {
        self.bounds[node.0] = match halves(node.clone()) {
            Some([first, second]) => self.measure(first).union(self.measure(second)),
            None => (self.parts[node.1].iter().map(Convex::bounds)).fold(Aabb::EMPTY, Aabb::union),
        };
        self.bounds[node.0]
    }

    pub fn parts(&self) -> &[Convex] {
        &self.parts
    }

    /// How far a point is from the nearest part, and the direction that leads away.
    pub fn separation(&self, point: DVec2) -> (f64, DVec2) {
        let mut best = (f64::INFINITY, DVec2::X);
        self.close_in(self.root(), point, &mut best);
        best
    }

    fn close_in(&self, node: Node, point: DVec2, best: &mut (f64, DVec2)) {
        let Some(halves) = halves(node.clone()) else {
            let each = self.parts[node.1].iter().map(|part| part.separation(point));
            return *best = each.fold(*best, |best, it| if it.0 < best.0 { it } else { best });
        };
        let mut halves = halves.map(|half| (self.bounds[half.0].distance(point), half));
        halves.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (distance, half) in halves {
            if distance <= best.0.max(0.) {
                self.close_in(half, point, best);
            }
        }
    }

    /// The stretches of a ray that are within `reach` of each part.
    pub fn spans(&self, ray: &Ray, reach: f64) -> impl Iterator<Item = (f64, f64)> {
        let near = self
            .parts
            .iter()
            .filter(move |part| part.bounds().grow(reach).overlaps(ray.bounds()));
        let spans = near.filter_map(move |part| part.span(ray, reach));
        spans
            .map(|(enter, exit)| (enter.max(0.), exit.min(ray.length)))
            .filter(|(enter, exit)| enter <= exit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_part_is_found() {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut point = || DVec2::new(rng.f64(), rng.f64()) * 40.;
        for count in 1..70 {
            let part = |_| {
                let corner = point();
                Convex::new([corner, corner + point() / 8.], point().x / 20.)
            };
            let cluster = Cluster::new((0..count).map(part).collect());
            for at in [(); 20].map(|()| point()) {
                let each = cluster.parts().iter().map(|part| part.distance(at));
                assert_eq!(cluster.separation(at).0, each.fold(f64::INFINITY, f64::min));
            }
        }
    }
}
