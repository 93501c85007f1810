//! The printed tables and the closing lines.

use std::collections::BTreeMap;

use peers::{
    course::Course,
    measure::{Samples, geometric_mean},
    trial::Trial,
};

use crate::row::Row;

/// Every row's trial on one course.
pub type Trials = BTreeMap<Row, Trial>;

pub fn print_legend() {
    println!(
        "One thread. Length is the total over that of the optimal grid paths. Memory is the heap that a"
    );
    println!(
        "pathfinder keeps, scratch what each searching thread keeps besides. Faults are wrong or missing paths."
    );
}

pub fn print_heading(course: &Course, number: usize, total: usize) {
    let size = course.map.size();
    println!(
        "\n[{number}/{total}] {}: {} x {}, {} queries",
        course.name,
        size.x,
        size.y,
        course.timed.len()
    );
    println!(
        "                    mean µs    p99 µs  length  build ms  memory kB  B/cell  scratch kB  faults"
    );
}

pub fn print_trial(course: &Course, row: Row, trial: &Trial) {
    let answers = &trial.answers;
    println!(
        "  {:<16}{:>9.2}{:>10.1}{:>8.4}{:>10.1}{:>11}{:>8.2}{:>12}{:>8}",
        row.name(),
        answers.times.mean() * 1e6,
        answers.times.p99() * 1e6,
        answers.length_ratio(course.timed.iter().map(|scenario| Some(scenario.optimal))),
        trial.build_seconds * 1e3,
        trial.bytes / 1000,
        trial.bytes as f64 / course.map.cell_count() as f64,
        trial.scratch_bytes / 1000,
        answers.faults().count(),
    );
    if let Some(fault) = answers.faults().next() {
        println!("    first fault: {fault:#}");
    }
}

/// Our smoothed paths' length over polyanya's, when both ran: in total, and for the worst single path.
pub fn length_vs_polyanya(trials: &Trials) -> Option<(f64, f64)> {
    let (ours, optimal) = (
        &trials.get(&Row::Path)?.answers,
        &trials.get(&Row::Polyanya)?.answers,
    );
    Some((
        ours.length_ratio(optimal.sound_lengths()),
        ours.worst_ratio(optimal.sound_lengths()),
    ))
}

/// Each row's geometric mean, over the courses, of its mean seconds a query.
pub fn mean_times(rows: &[Row], courses: &[Trials]) -> BTreeMap<Row, f64> {
    let mean = |row: Row| {
        geometric_mean(
            courses
                .iter()
                .map(|trials| trials[&row].answers.times.mean()),
        )
    };
    rows.iter().map(|&row| (row, mean(row))).collect()
}

/// Prints the means, then each closing line whose two rows both ran.
pub fn print_summary(scope: &str, means: &BTreeMap<Row, f64>, courses: &[Trials]) {
    println!("\nOver {scope} (geometric means; length on the worst map):");
    for (row, seconds) in means {
        let faults: usize = courses
            .iter()
            .map(|trials| trials[row].answers.faults().count())
            .sum();
        println!(
            "  {:<16}{:>9.2} µs  {faults:>4} faults  {}",
            row.name(),
            seconds * 1e6,
            row.description()
        );
    }
    println!();
    for (ours, peer) in [
        (Row::Search, Row::Pathfinding),
        (Row::Path, Row::Polyanya),
        (Row::Path, Row::Northstar),
    ] {
        if let (Some(our_time), Some(peer_time)) = (means.get(&ours), means.get(&peer)) {
            println!(
                "{}_vs_{} {:.2}",
                ours.name(),
                peer.name(),
                peer_time / our_time
            );
        }
    }
    if let Some(ratios) = courses
        .iter()
        .map(|trials| Some(length_vs_polyanya(trials)?.0))
        .collect::<Option<Samples>>()
    {
        println!("length_vs_polyanya {:.4}", ratios.max());
    }
}
