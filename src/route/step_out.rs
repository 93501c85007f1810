//! Gets a start that is in or against an obstacle, or outside the bounds, onto free ground.

use std::f64::consts::TAU;

use bevy::math::DVec2;

use crate::geometry::{Aabb, Convex, Ray};
use crate::map::solids::Scene;

/// Directions tried all round the start. As many again are then tried close to the best.
const DIRECTIONS: u32 = 32;
/// How thick, in cells, the agent's centre is taken to be when asking if it crosses a wall.
const HAIR: f64 = 1e-7;
/// A start further than this many cells outside is treated as if it were this far.
pub const FAR_OUTSIDE: f64 = 1e6;

/// The nearest point with `reach` to spare that a straight line from `start` gets to without
/// passing through to the far side of a wall.
pub fn step_out(scene: &Scene, start: DVec2, reach: f64) -> Option<DVec2> {
    let layout = &scene.layout;
    let inside = start.clamp(DVec2::ZERO, layout.extent);
    let (mut depth, mut away) = (start.distance(inside), (inside - start).normalize_or_zero());
    let (mut room, mut along_walls) = (0_f32, Vec::new());
    scene.each_hit(&Ray::new(start, start), reach, |part| {
        let (distance, direction) = part.shape.separation(start);
        room = room.max(part.room);
        along_walls.extend([direction.perp(), -direction.perp()]);
        if reach - distance > depth {
            (depth, away) = (reach - distance, direction);
        }
    });

    // No way out is shorter than the deepest overlap, so if that one works it is the best.
    let exit =
        |directions: Vec<DVec2>, limit: f64| nearest_exit(scene, start, reach, directions, limit);
    let ray = exit(vec![away], depth + 2. * layout.skin).or_else(|| {
        let fan = |around: DVec2, width: f64| {
            let angles =
                (0..DIRECTIONS).map(|i| (f64::from(i) / f64::from(DIRECTIONS) - 0.5) * width);
            let turned = angles.map(|angle| DVec2::from_angle(angle).rotate(around));
            // The one way out of a long, narrow alley is along it, which a fan would miss.
            let along = along_walls.iter().copied().take(DIRECTIONS as usize);
            turned.chain([away]).chain(along).collect()
        };
        let rough = exit(fan(DVec2::X, TAU), f64::INFINITY)?;
        let width = 2. * TAU / f64::from(DIRECTIONS);
        exit(fan(rough.direction, width), rough.length).or(Some(rough))
    })?;

    // Stopping right beside a moving obstacle would have it cut the path again in the next frame.
    let roomy = ray.at(ray.length + f64::from(room));
    let end = ray.end().clamp(DVec2::ZERO, layout.extent);
    Some(
        match room > 0. && layout.contains(roomy) && scene.is_clear(end, roomy, reach) {
            true => roomy,
            false => end,
        },
    )
}

/// Marches along all the directions, always the one that is least far, until one comes free.
fn nearest_exit(
    scene: &Scene,
    from: DVec2,
    reach: f64,
    directions: Vec<DVec2>,
    limit: f64,
) -> Option<Ray> {
    let (extent, skin) = (scene.layout.extent, scene.layout.skin);
    let bounds = Convex::rectangle(Aabb {
        min: DVec2::ZERO,
        max: extent,
    });
    let within_bounds = |direction: DVec2| {
        let mut ray = Ray::new(from, from + direction);
        let (enter, exit) = bounds.span(&ray, HAIR)?;
        ray.length = enter.max(0.);
        Some((ray, exit.min(limit)))
    };
    let mut rays: Vec<(Ray, f64)> = directions.into_iter().filter_map(within_bounds).collect();
    loop {
        let next =
            (0..rays.len()).min_by(|&a, &b| rays[a].0.length.total_cmp(&rays[b].0.length))?;
        let (ray, limit) = rays[next];
        if ray.length <= limit {
            let mut exit = ray.length;
            scene.each_hit(&Ray::new(ray.end(), ray.end()), reach, |part| {
                let beyond = part.shape.span(&ray, reach + skin / 2.);
                exit = exit.max(
                    beyond
                        .map_or(0., |(_, exit)| exit)
                        .max(ray.length + skin / 2.),
                );
            });
            if exit > ray.length {
                rays[next].0.length = exit;
                continue;
            }
            if !crosses_wall(scene, &ray) {
                return Some(ray);
            }
        }
        rays.remove(next);
    }
}

/// Whether a ray enters an obstacle after it has been in the open.
pub fn crosses_wall(scene: &Scene, ray: &Ray) -> bool {
    let mut spans = Vec::new();
    scene.each_hit(ray, HAIR, |part| spans.extend(part.shape.span(ray, HAIR)));
    spans.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut solid_until = 0.;
    for (enter, exit) in spans {
        if enter > solid_until {
            return true;
        }
        // Tiles that are meant to touch may miss each other by a rounding error.
        solid_until = f64::max(solid_until, exit + scene.layout.skin);
    }
    false
}
