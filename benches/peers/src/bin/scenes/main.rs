//! Times `bevy_navgrid` in changing scenes and through the plugin, each beside a baseline from the same run.

mod field;
mod motion;
mod plain;
mod sections;
mod sizes;
mod stage;
mod verdicts;

use anyhow::{Context as _, Result};
use peers::{
    course::Source,
    measure::{duration, timed},
};
use pico_args::Arguments;

use crate::{
    sections::{Context, SECTIONS, Section},
    verdicts::Verdicts,
};

const USAGE: &str = "\
Usage: scenes [OPTIONS] [SECTION]...

Runs the named sections, or all of them.

  --dir DIR       Where sections that use tile maps find Moving AI maps. Without it, maps are generated.
  --map NAME      Use only this one of those maps. May be repeated.
  --terrain DIR   Where to find Moving AI maps with swamp and water.
  --dynamic FILE  The .scen file of a changing map from the Grid-based Path Planning Competition.
  --world DIR     Where to find the outlines and warps of a game's maps.

Sections:";

fn main() -> Result<()> {
    let mut arguments = Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
        SECTIONS
            .iter()
            .for_each(|section| println!("  {:<12} {}", section.name, section.about));
        return Ok(());
    }
    if let Some(workers) = arguments.opt_value_from_str(sections::threads::CHILD_OPTION)? {
        return sections::threads::child(workers);
    }
    let source = Source {
        dir: arguments.opt_value_from_str("--dir")?,
        names: arguments.values_from_str("--map")?,
    };
    let terrain = arguments.opt_value_from_str("--terrain")?;
    let dynamic = arguments.opt_value_from_str("--dynamic")?;
    let world = arguments.opt_value_from_str("--world")?;
    let find = |name: std::ffi::OsString| {
        let section = SECTIONS.iter().find(|section| name == section.name);
        section
            .with_context(|| format!("no section is called {}; --help lists them", name.display()))
    };
    let mut chosen: Vec<&Section> = arguments
        .finish()
        .into_iter()
        .map(find)
        .collect::<Result<_>>()?;
    if chosen.is_empty() {
        chosen.extend(SECTIONS);
    }

    let mut context = Context {
        source,
        terrain,
        dynamic,
        world,
        verdicts: Verdicts::default(),
    };
    for section in chosen {
        println!("{}: {}", section.name, section.about);
        let (outcome, seconds) = timed(|| (section.run)(&mut context));
        outcome.with_context(|| format!("section {}", section.name))?;
        println!("  (took {})\n", duration(seconds));
    }
    context.verdicts.print_summary();
    Ok(())
}
