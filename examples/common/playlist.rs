//! The levels that an example cycles through.

use std::{fs, path::PathBuf};

use bevy::prelude::*;

use super::{
    generators::{GENERATORS, Generator},
    level::Level,
    level_file::{self, LevelError},
};

const LEVEL_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/levels");

/// A ring of levels, one of which is current.
#[derive(Resource)]
pub struct Playlist {
    entries: Vec<(String, Source)>,
    current: usize,
    seed: u64,
}

enum Source {
    File(Level),
    Generated(Generator),
}

impl Playlist {
    /// Lists the given files, then those in `assets/levels` by name, then the generated kinds.
    pub fn load(files: impl IntoIterator<Item = PathBuf>) -> Result<Self, LevelError> {
        let mut entries = Vec::new();
        for path in files.into_iter().chain(bundled_files()?) {
            let name = path.file_stem().unwrap_or_default().display().to_string();
            entries.push((name, Source::File(level_file::read(&path)?)));
        }
        entries.extend(GENERATORS.map(|(name, make)| (name.into(), Source::Generated(make))));
        Ok(Self {
            entries,
            current: 0,
            seed: 1,
        })
    }

    /// Moves on to the next level.
    pub fn advance(&mut self) {
        self.current = (self.current + 1) % self.entries.len();
    }

    /// Gives the generated levels a new layout.
    pub fn reseed(&mut self) {
        self.seed += 1;
    }

    /// The current level's name, with its seed if it has one.
    pub fn name(&self) -> String {
        match &self.entries[self.current] {
            (name, Source::File(_)) => name.clone(),
            (name, Source::Generated(_)) => format!("{name} #{}", self.seed),
        }
    }

    /// The current level.
    pub fn level(&self) -> Level {
        match &self.entries[self.current].1 {
            Source::File(level) => level.clone(),
            Source::Generated(make) => make(self.seed),
        }
    }
}

fn bundled_files() -> Result<Vec<PathBuf>, LevelError> {
    let mut paths: Vec<PathBuf> = fs::read_dir(LEVEL_FOLDER)
        .and_then(|folder| folder.map(|entry| Ok(entry?.path())).collect())
        .map_err(|cause| LevelError::Unreadable {
            file: LEVEL_FOLDER.into(),
            cause,
        })?;
    paths.retain(|path| path.extension().is_some_and(|it| it == "ron"));
    paths.sort();
    Ok(paths)
}
