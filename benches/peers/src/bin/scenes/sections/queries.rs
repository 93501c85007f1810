use anyhow::{Context as _, Result, ensure};
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use peers::measure::{duration, timed};

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field, STANDARD_SIDE, placed},
    sizes::{Site, compare, mean_time},
    verdicts::Verdicts,
};

pub const SECTION: Section = Section {
    name: "queries",
    about: "5,000 pursuers on one flow field, and each question on a small and a large map",
    run,
};

const PURSUERS: usize = 5000;
const TARGETS: usize = 3;
const CALLS: usize = 100;
/// For the questions that may cover the whole map.
const FEW_CALLS: usize = 5;
const RANGE: f32 = 20.;

fn run(context: &mut Context) -> Result<()> {
    let site = Site::new(STANDARD_SIDE)?;
    let mut plain = Field::standard().grid()?;
    plain.precompute(AGENT_RADIUS);
    println!("  {PURSUERS} pursuers on 512 x 512 cells, the mean of {TARGETS} targets");
    let points = site.points(TARGETS + PURSUERS);
    for (ground, grid) in [("no costs", &plain), ("a tenth mud", &site.grid)] {
        pursue(ground, grid, &points, &mut context.verdicts)?;
    }

    compare(&[
        ("find_nearest of 16", |site| {
            let points = site.points(16 + CALLS);
            let (goals, starts) = points.split_at(16);
            mean_time(starts, |&start| {
                Ok(site.grid.find_nearest(start, goals, AGENT_RADIUS)?)
            })
        }),
        ("reachable within 20", |site| {
            mean_time(site.points(CALLS), |start| {
                Ok(site.grid.reachable(start, RANGE, AGENT_RADIUS)?)
            })
        }),
        ("flow_field", |site| {
            mean_time(site.points(FEW_CALLS), |goal| {
                Ok(site.grid.flow_field(&[goal], AGENT_RADIUS)?)
            })
        }),
        ("next_point", |site| {
            let points = site.points(PURSUERS);
            let field = site.grid.flow_field(&points[..1], AGENT_RADIUS)?;
            // Agents on the move are seldom at the centre of a cell.
            mean_time(points, |point| {
                Ok(field.next_point(&site.grid, point + Vec2::new(0.3, -0.2)))
            })
        }),
        ("flee 20 from a threat close by", |site| {
            mean_time(site.points(CALLS), |start| {
                Ok(site.grid.flee(start, &[start + 5.], RANGE, AGENT_RADIUS)?)
            })
        }),
        ("flee 20 from a threat anywhere", |site| {
            mean_time(site.pairs(FEW_CALLS), |(start, threat)| {
                Ok(site.grid.flee(start, &[threat], RANGE, AGENT_RADIUS)?)
            })
        }),
        ("random_point within 20", |site| random_points(site, RANGE)),
        ("random_point anywhere", |site| {
            random_points(site, f32::INFINITY)
        }),
        ("would_cut, a 4 x 4 box and 4 starts", |site| {
            let (points, tower) = (site.points(5 + CALLS), Collider::cuboid(2., 2.));
            let (starts, goal, grid) = (&points[..4], points[4], &site.grid);
            mean_time(&points[5..], |&at| {
                Ok(grid.would_cut(&tower, placed(at), starts, goal, AGENT_RADIUS)?)
            })
        }),
        ("closest_walkable from inside a collider", |site| {
            mean_time(site.field.colliders.iter().take(CALLS), |(_, pose)| {
                let point = pose.translation.truncate();
                let closest = site.grid.closest_walkable(point, AGENT_RADIUS);
                closest.context("no point is walkable")
            })
        }),
        ("is_connected", |site| {
            mean_time(site.pairs(CALLS), |(start, goal)| {
                Ok(site.grid.is_connected(start, goal, AGENT_RADIUS)?)
            })
        }),
    ])
}

/// Gives every pursuer its next move towards each target, in three ways.
fn pursue(ground: &str, grid: &NavGrid, points: &[Vec2], verdicts: &mut Verdicts) -> Result<()> {
    let (targets, pursuers) = points.split_at(TARGETS);
    let cell = |point: Vec2| point.as_ivec2();
    let [mut building, mut steering, mut paths, mut cell_paths] = [0.; 4];
    for &target in targets {
        let (field, seconds) = timed(|| grid.flow_field(&[target], AGENT_RADIUS));
        let field = field?;
        building += seconds;
        steering += time_all(pursuers, |start| {
            field.next_point(grid, start).context("a pursuer is lost")
        })?;
        paths += time_all(pursuers, |start| {
            Ok(grid.find_path(start, target, AGENT_RADIUS)?)
        })?;
        cell_paths += time_all(pursuers, |start| {
            let path = grid.find_cell_path(cell(start), cell(target), AGENT_RADIUS)?;
            let shared = field.cost(cell(start));
            ensure!(
                shared.is_some_and(|cost| (cost - path.cost()).abs() <= 1e-4 * cost),
                "from {start} to {target} costs {}, but {shared:?} by the field",
                path.cost()
            );
            Ok(())
        })?;
    }
    let shown = [building, steering, paths, cell_paths].map(|sum| duration(sum / TARGETS as f64));
    println!(
        "  {ground}: flow_field {} and next_point {}, find_path {}, find_cell_path {}",
        shown[0], shown[1], shown[2], shown[3]
    );
    for (name, alone) in [("find_path", paths), ("find_cell_path", cell_paths)] {
        let what = format!("{ground}: {name} for each, times one shared field");
        verdicts.at_least(&what, alone / (building + steering), 5.);
    }
    Ok(())
}

fn time_all<T>(pursuers: &[Vec2], ask: impl Fn(Vec2) -> Result<T>) -> Result<f64> {
    Ok(mean_time(pursuers.iter().copied(), ask)? * pursuers.len() as f64)
}

fn random_points(site: &Site, max_cost: f32) -> Result<f64> {
    mean_time(site.points(CALLS).into_iter().zip(0..), |(start, seed)| {
        Ok(site
            .grid
            .random_point(start, max_cost, seed, AGENT_RADIUS)?)
    })
}
