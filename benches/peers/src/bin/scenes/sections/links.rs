use anyhow::{Context as _, Result};
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;
use peers::{
    map::{Map, center},
    measure::{Samples, duration, geometric_mean},
    solvers::collider_grid,
};

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field},
    motion::{SPEED, send_on},
    sizes::mean_time,
    stage::{Frames, SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "links",
    about: "paths, fields and frames with 200 links, against none",
    run,
};

const LINKS: usize = 200;
const QUERIES: usize = 200;
/// Each with how many of its links lead anywhere, and what those cost if not their length. The rest are jumps of up to twelve cells.
type Mix = (&'static str, usize, Option<f32>);
const MIXES: [Mix; 4] = [
    ("jumps", 0, None),
    ("a tenth teleporters", LINKS / 10, Some(0.)),
    ("teleporters", LINKS, Some(0.)),
    ("long flights", LINKS, None),
];

/// Half of them lead both ways.
fn links(region: &Map, (_, far, cost): Mix) -> Result<Vec<NavLink>> {
    let (free, mut rng) = (Vec::from_iter(region.free_cells()), Rng::with_seed(5));
    let link = |number: usize| {
        let from = *rng.choice(&free)?;
        let mut link = match number < far {
            true => NavLink::one_way(center(from), center(*rng.choice(&free)?)),
            false => {
                let mut near = std::iter::repeat_with(|| {
                    from + IVec2::new(rng.i32(-12..=12), rng.i32(-12..=12))
                });
                NavLink::one_way(center(from), center(near.find(|&it| !region.is_wall(it))?))
            }
        };
        (link.two_way, link.cost) = (number.is_multiple_of(2), cost.filter(|_| number < far));
        Some(link)
    };
    (0..LINKS)
        .map(link)
        .collect::<Option<_>>()
        .context("the map has no free cell")
}

fn run(context: &mut Context) -> Result<()> {
    let mut ratios = MIXES.map(|_| Vec::new());
    println!(
        "  find_path with no links, then with {}",
        MIXES.map(|it| it.0).join("; ")
    );
    for course in context.courses(QUERIES)? {
        let pairs = Vec::from_iter(
            course
                .timed
                .iter()
                .map(|it| [it.start, it.goal].map(center)),
        );
        let warm_up = Vec::from_iter(
            course
                .warm_up
                .iter()
                .map(|it| [it.start, it.goal].map(center)),
        );
        let mut grid = collider_grid(&course.map)?;
        let time = |grid: &NavGrid| {
            let find = |&[start, goal]: &[Vec2; 2]| Ok(grid.find_path(start, goal, 0.)?);
            mean_time(&warm_up, find).and_then(|_| mean_time(&pairs, find))
        };
        let plain = time(&grid)?;
        print!("  {:<16}{:>10}", course.name, duration(plain));
        for (&mix, ratios) in MIXES.iter().zip(&mut ratios) {
            let added: Vec<LinkId> = links(&course.region, mix)?
                .iter()
                .map(|it| grid.add_link(it))
                .collect::<Result<_, _>>()?;
            grid.precompute(0.);
            let linked = time(&grid)?;
            print!("{:>10} ({:.1})", duration(linked), linked / plain);
            ratios.push(linked / plain);
            added.into_iter().for_each(|it| _ = grid.remove_link(it));
        }
        println!();
    }
    for ((name, ..), ratios) in MIXES.iter().zip(ratios) {
        context.verdicts.at_most(
            &format!("a path with {name}, times one with no links"),
            geometric_mean(ratios),
            2.,
        );
    }
    through_the_plugin(context)
}

fn through_the_plugin(context: &mut Context) -> Result<()> {
    let field = Field::standard();
    let (region, mut places) = (
        field.map(AGENT_RADIUS)?.largest_region(),
        field.places(AGENT_RADIUS)?,
    );
    let pairs = places.pairs(2000);
    let stage = |links: Vec<NavLink>| -> Result<(Stage, f64)> {
        let mut stage = Stage::new(&field, 0);
        stage
            .0
            .insert_resource(places.clone())
            .add_observer(send_on)
            .world_mut()
            .spawn_batch(links);
        let mut stage = stage.settle(AGENT_RADIUS);
        let agents = stage.spawn_agents(&pairs);
        let frames = stage.drain()?;
        agents.into_iter().for_each(|it| {
            _ = stage
                .0
                .world_mut()
                .entity_mut(it)
                .insert(PathFollower::new(SPEED))
        });
        let flow = mean_time(&pairs[..5], |&(goal, _)| {
            Ok(stage.grid().flow_field(&[goal], AGENT_RADIUS)?)
        })?;
        let solving = frames.of(|it| it.solve_seconds).sum() / pairs.len() as f64;
        println!(
            "  a request {}, worst frame {}; a flow field {}",
            duration(solving),
            duration(frames.times().max()),
            duration(flow)
        );
        Ok((stage, solving))
    };
    println!("  2,000 agents on the field: with no links, then with a tenth teleporters");
    let ((mut plain, alone), (mut linked, with_links)) =
        (stage(Vec::new())?, stage(links(&region, MIXES[1])?)?);
    context.verdicts.at_most(
        "a request with links, times one with none",
        with_links / alone,
        2.,
    );
    let [without, with] = Frames::in_turns([&mut plain, &mut linked], 5);
    without.print("walking, no links");
    with.print("walking, links");

    let shift = |mut links: Query<&mut NavLink>, mut frame: Local<u8>| {
        *frame = frame.wrapping_add(1);
        links
            .iter_mut()
            .take(1)
            .for_each(|mut it| it.from = vec2(frame.abs_diff(128).into(), 0.5).into());
    };
    linked.0.add_systems(Update, shift);
    let moving = linked.run(3 * SECOND);
    moving.print("and one link moves in every frame");
    let worst = Samples::from_iter([with.times().p99(), moving.times().p99()]).max();
    context
        .verdicts
        .at_most("p99 frame with links, in milliseconds", worst * 1e3, 10.);
    Ok(())
}
