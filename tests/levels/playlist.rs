//! The ring of levels that the demo shows.

use bevy_navgrid::prelude::*;

use crate::{
    common::{generators::GENERATORS, playlist::Playlist},
    promises::grid_of,
};

fn assert_solvable(playlist: &Playlist) {
    let level = playlist.level();
    let path = grid_of(&level).find_path(level.start, level.end, 12.);
    let status = path.map(|path| path.status());
    assert_eq!(status, Ok(PathStatus::Complete), "{}", playlist.name());
}

#[test]
fn files_come_before_generated_levels_and_all_can_be_solved() {
    let mut playlist = Playlist::load([]).unwrap();
    let mut names = Vec::new();
    while !names.contains(&playlist.name()) {
        assert_solvable(&playlist);
        names.push(playlist.name());
        playlist.advance();
    }
    let (files, generated) = names.split_at(names.len() - GENERATORS.len());
    assert!(files.contains(&"courtyard".to_owned()), "{files:?}");
    assert_eq!(generated, ["dungeon #1", "voronoi #1", "lightning #1"]);
}

#[test]
fn a_given_file_comes_first() {
    let playlist = Playlist::load(["assets/levels/warehouse.ron".into()]).unwrap();
    assert_eq!(playlist.name(), "warehouse");
}

#[test]
fn each_seed_gives_its_own_solvable_level_every_time() {
    for (kind, _) in GENERATORS {
        let mut playlist = Playlist::load([]).unwrap();
        while !playlist.name().starts_with(kind) {
            playlist.advance();
        }
        for _ in 0..25 {
            let level = playlist.level();
            assert_eq!(playlist.level(), level);
            assert_solvable(&playlist);
            playlist.reseed();
            assert_ne!(playlist.level(), level);
        }
    }
}
