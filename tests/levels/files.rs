//! Level files as editors save them, and as people get them wrong.

use std::{fs, path::Path};

use bevy::prelude::*;

use crate::common::{
    level::{Level, Piece, Shape},
    level_file,
};

const SAMPLE: &str = "// Café
(
    start: (-100, 0),
    end: (100.5, 20),
    obstacles: [
        (at: (0, 10), angle: 30, shape: Box(width: 40, height: 20)),
        (shape: Wall(points: [(0, 0), (50, 50)], thickness: 2)),
    ],
)
";

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Level, String> {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, bytes).unwrap();
    level_file::read(&path).map_err(|error| error.to_string())
}

#[test]
fn every_way_of_saving_gives_the_same_level() {
    let size = vec2(40., 20.);
    let expected = Level {
        start: vec2(-100., 0.),
        end: vec2(100.5, 20.),
        obstacles: vec![
            Piece {
                angle: 30.,
                ..Piece::new(vec2(0., 10.), Shape::Box { size })
            },
            Piece::wall(vec![Vec2::ZERO, vec2(50., 50.)], 2.),
        ],
    };
    let windows = format!("\u{FEFF}{}", SAMPLE.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect();
    let files: [(&str, Vec<u8>); 5] = [
        ("plain.ron", SAMPLE.into()),
        ("bom crlf.ron", windows.clone().into()),
        ("utf16le.ron", utf16(u16::to_le_bytes)),
        ("utf16be.ron", utf16(u16::to_be_bytes)),
        ("latin1.ron", SAMPLE.chars().map(|it| it as u8).collect()),
    ];
    for (name, bytes) in files {
        assert_eq!(read(name, bytes).as_ref(), Ok(&expected), "{name}");
    }
}

#[test]
fn a_mistake_is_reported_with_its_file_line_and_cause() {
    let wall = "Wall(points: [(0, 0), (50, 50)], thickness: 2)";
    let flat_hull = "Hull(points: [(0, 0), (1, 1), (2, 2)])";
    let mistakes = [
        ("(-100, 0)", "(-9000, 0)", 3, "arena"),
        ("(100.5, 20)", "(100.5, NaN)", 4, "NaN"),
        ("(100.5, 20)", "(100.5 20)", 4, "comma"),
        ("obstacles", "obstacle", 5, "obstacle"),
        ("(0, 10)", "(1e30, 10)", 6, "1e30"),
        ("angle: 30", "angle: inf", 6, "inf"),
        ("Box", "Square", 6, "Square"),
        ("width: 40", "width: -40", 6, "a size must be"),
        ("width: 40, ", "", 6, "width"),
        ("thickness: 2", "thickness: 0", 7, "a size must be"),
        ("(50, 50)", "(0, 0)", 7, "two different points"),
        (wall, flat_hull, 7, "not in line"),
    ];
    for (right, wrong, line, cause) in mistakes {
        let message = read("mistake.ron", SAMPLE.replace(right, wrong)).unwrap_err();
        let (_, rest) = message
            .split_once(&format!("mistake.ron: line {line},"))
            .unwrap_or_else(|| panic!("{wrong} is on line {line}: {message}"));
        assert!(rest.contains(cause), "{wrong}: {message}");
    }
}

#[test]
fn a_file_cut_short_anywhere_is_an_error() {
    for length in 0..SAMPLE.trim_end().len() {
        let message = read("cut.ron", &SAMPLE.as_bytes()[..length]).unwrap_err();
        assert!(message.contains("cut.ron: line "), "{message}");
    }
}

#[test]
fn a_missing_file_is_named() {
    let error = level_file::read(Path::new("nowhere.ron")).unwrap_err();
    assert!(error.to_string().starts_with("nowhere.ron: "), "{error}");
}
