//! Times `bevy_navgrid` beside other pathfinders on tile maps.

mod chart;
mod report;
mod row;

use std::{num::NonZeroUsize, path::PathBuf};

use anyhow::{Context, Result, ensure};
use peers::course::{Scope, Source};
use pico_args::Arguments;

use crate::{report::Trials, row::Row};

const USAGE: &str = "\
Usage: peers [OPTIONS] [DIR]

Runs every Moving AI map in DIR (NAME.map with NAME.map.scen), or generated maps without one.

  --map NAME     Run only this map. May be repeated.
  --ours         Run only bevy_navgrid: the search and path rows.
  --row NAME     Run only this row. May be repeated.
  --queries N    Time up to N scenarios a map [default: 200]. The slow northstar_any gets 15.
  --chart FILE   Write a bar chart of the geometric means as SVG.";

struct Options {
    source: Source,
    rows: Vec<Row>,
    queries: usize,
    chart: Option<PathBuf>,
}

impl Options {
    fn parse(mut arguments: Arguments) -> Result<Self> {
        let ours = arguments.contains("--ours");
        let named = arguments.values_from_fn("--row", Row::parse)?;
        let everything = !ours && named.is_empty();
        let wanted = |row: &Row| everything || named.contains(row) || (ours && row.is_ours());
        let options = Self {
            rows: Row::ALL.into_iter().filter(wanted).collect(),
            queries: arguments
                .opt_value_from_str("--queries")?
                .map_or(200, NonZeroUsize::get),
            chart: arguments.opt_value_from_str("--chart")?,
            source: Source {
                names: arguments.values_from_str("--map")?,
                dir: arguments.opt_free_from_str()?,
            },
        };
        let unused = arguments.finish();
        ensure!(
            unused.is_empty(),
            "unexpected arguments {unused:?}\n\n{USAGE}"
        );
        Ok(options)
    }
}

fn main() -> Result<()> {
    let mut arguments = Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return Ok(());
    }
    let options = Options::parse(arguments)?;
    let courses = options.source.courses(options.queries)?;
    let scope = Scope::of(&courses);

    report::print_legend();
    let mut summarized = Vec::new();
    let mut our_faults = 0;
    for (index, course) in courses.iter().enumerate() {
        report::print_heading(course, index + 1, courses.len());
        let mut trials = Trials::new();
        for &row in &options.rows {
            let trial = row
                .run(course)
                .with_context(|| format!("{} on {}", row.name(), course.name))?;
            report::print_trial(course, row, &trial);
            if row.is_ours() {
                our_faults += trial.answers.faults().count();
            }
            trials.insert(row, trial);
        }
        if let Some((total, worst)) = report::length_vs_polyanya(&trials) {
            println!(
                "  path is {total:.4} times as long as polyanya's in total, and {worst:.4} at worst"
            );
        }
        if scope.covers(course) {
            summarized.push(trials);
        }
    }

    let means = report::mean_times(&options.rows, &summarized);
    report::print_summary(scope.description(), &means, &summarized);
    if let Some(file) = &options.chart {
        svg::save(file, &chart::chart(scope.description(), &means))
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    ensure!(
        our_faults == 0,
        "{our_faults} of bevy_navgrid's paths failed their check, so its figures do not count"
    );
    Ok(())
}
