//! A map that changes between queries, in the format of the Grid-based Path Planning Competition's dynamic track.

use std::{fs, path::Path};

use anyhow::{Context, Result, bail};
use bevy::math::IVec2;

use crate::{check::Scenario, map::Map};

/// Some edits, and the queries that follow them.
#[derive(Default)]
pub struct Round {
    /// Each cell of each patch, and whether it is a wall. Many are as they were.
    pub edits: Vec<(IVec2, bool)>,
    /// The length of one that has no path is negative.
    pub queries: Vec<Scenario>,
}

/// The map starts wholly free.
pub struct ChangingMap {
    pub size: IVec2,
    pub rounds: Vec<Round>,
}

fn text_of(file: &Path) -> Result<String> {
    fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}

fn patches(text: &str) -> Result<Vec<Map>> {
    let patch = |text: &str| {
        let rows: Vec<&[u8]> = text.lines().skip(4).map(str::as_bytes).collect();
        let size = IVec2::new(
            rows.first().context("a patch is empty")?.len() as i32,
            rows.len() as i32,
        );
        Ok(Map::new(size, |cell| {
            rows[cell.y as usize].get(cell.x as usize) != Some(&b'.')
        }))
    };
    text.split("\npatch ").skip(1).map(patch).collect()
}

impl ChangingMap {
    /// Reads a `.scen` file and the file of patches that it names.
    pub fn read(file: &Path) -> Result<Self> {
        let (mut size, mut all, mut rounds) = (IVec2::ZERO, Vec::new(), vec![Round::default()]);
        let cell = |x: &str, y: &str| anyhow::Ok(IVec2::new(x.parse()?, y.parse()?));
        for line in text_of(file)?.lines() {
            let words = Vec::from_iter(line.split_whitespace());
            if words.first() == Some(&"P") && !rounds[rounds.len() - 1].queries.is_empty() {
                rounds.push(Round::default());
            }
            let last = rounds.len() - 1;
            match words[..] {
                ["width", width] => size.x = width.parse()?,
                ["height", height] => size.y = height.parse()?,
                ["patch", name] => all = patches(&text_of(&file.with_file_name(name))?)?,
                ["P", _, number, x, y] => {
                    let patch = all.get(number.parse::<usize>()?).context("no such patch")?;
                    let corner = cell(x, y)?;
                    (rounds[last].edits)
                        .extend(patch.cells().map(|it| (corner + it, patch.is_wall(it))));
                }
                ["Q", _, x0, y0, x1, y1, optimal] => rounds[last].queries.push(Scenario {
                    start: cell(x0, y0)?,
                    goal: cell(x1, y1)?,
                    optimal: optimal.parse()?,
                }),
                [] | ["version" | "cost" | "commands", ..] => {}
                _ => bail!(
                    "{} has a line that is not understood: {line}",
                    file.display()
                ),
            }
        }
        Ok(Self { size, rounds })
    }
}
