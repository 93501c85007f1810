use anyhow::Result;
use bevy::math::IVec2;
use peers::measure::{Samples, duration, timed};

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field},
    plain::RapierField,
};

pub const SECTION: Section = Section {
    name: "build",
    about: "the first grid from 1,000 colliders, against one Rapier query a cell",
    run,
};

const ROUNDS: usize = 15;

fn run(context: &mut Context) -> Result<()> {
    println!(
        "  Medians of {ROUNDS}. Our time includes indexing the colliders; Rapier's index is built beforehand."
    );
    let field = Field::standard();
    let mut rapier = RapierField::new(&field, 0);
    for radius in [0., AGENT_RADIUS, 2.] {
        let (mut ours, mut theirs, mut their_free) = (Vec::new(), Vec::new(), 0);
        for _ in 0..ROUNDS {
            // A radius's cells are worked out when one of them is first asked for.
            let (grid, seconds) = timed(|| {
                field
                    .grid()
                    .map(|grid| (grid.is_walkable(IVec2::ZERO, radius), grid))
            });
            grid?;
            ours.push(seconds);
            let (map, seconds) = rapier.scan(radius)?;
            their_free = map.free_cells().count();
            theirs.push(seconds);
        }
        let [ours, theirs] = [ours, theirs].map(|times| Samples::from_iter(times).median());
        let our_free = field.map(radius)?.free_cells().count();
        println!(
            "  radius {radius}: ours {} for {our_free} free cells, Rapier {} for {their_free}",
            duration(ours),
            duration(theirs),
        );
        context.verdicts.at_least(
            &format!("first grid at radius {radius}, times Rapier's speed"),
            theirs / ours,
            2.,
        );
    }
    Ok(())
}
