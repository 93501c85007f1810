//! Reads levels from RON files, in the format that `docs/demo.md` describes.
//!
//! Values are checked while they are parsed, so that an absurd one is reported with its line.

use std::{fs, path::Path};

use bevy::prelude::*;
use bevy_rapier2d::prelude::Collider;
use serde::Deserialize;

use super::{
    arena::ARENA,
    level::{Level, Piece, Shape},
};

const MIN_LENGTH: f32 = 0.1;
const MAX_LENGTH: f32 = 10_000.;

/// Why a level file could not be used.
#[derive(Debug, thiserror::Error)]
pub enum LevelError {
    #[error("{file}: {cause}")]
    Unreadable { file: String, cause: std::io::Error },
    #[error("{file}: line {}, column {}: {}", .cause.span.start.line, .cause.span.start.col, .cause.code)]
    Invalid {
        file: String,
        cause: Box<ron::de::SpannedError>,
    },
}

/// Reads a level saved as UTF-8, or as UTF-16 with a byte order mark.
pub fn read(path: &Path) -> Result<Level, LevelError> {
    let file = path.display().to_string();
    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(cause) => return Err(LevelError::Unreadable { file, cause }),
    };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    ron::from_str::<LevelEntry>(&text)
        .map(Level::from)
        .map_err(|cause| LevelError::Invalid {
            file,
            cause: cause.into(),
        })
}

#[derive(Deserialize)]
#[serde(rename = "Level", deny_unknown_fields)]
struct LevelEntry {
    start: ArenaPoint,
    end: ArenaPoint,
    #[serde(default)]
    obstacles: Vec<PieceEntry>,
}

#[derive(Deserialize)]
#[serde(rename = "Obstacle", deny_unknown_fields)]
struct PieceEntry {
    #[serde(default)]
    at: Point,
    #[serde(default)]
    angle: Number,
    shape: ShapeEntry,
}

#[derive(Deserialize)]
#[serde(rename = "Shape", deny_unknown_fields)]
enum ShapeEntry {
    Box { width: Length, height: Length },
    Circle { radius: Length },
    Wall { points: Line, thickness: Length },
    Hull { points: Area },
}

impl From<LevelEntry> for Level {
    fn from(entry: LevelEntry) -> Self {
        Self {
            start: entry.start.0,
            end: entry.end.0,
            obstacles: entry.obstacles.into_iter().map(Piece::from).collect(),
        }
    }
}

impl From<PieceEntry> for Piece {
    fn from(entry: PieceEntry) -> Self {
        let shape = match entry.shape {
            ShapeEntry::Box { width, height } => Shape::Box {
                size: Vec2::new(width.0, height.0),
            },
            ShapeEntry::Circle { radius } => Shape::Circle { radius: radius.0 },
            ShapeEntry::Wall { points, thickness } => Shape::Wall {
                points: points.0,
                thickness: thickness.0,
            },
            ShapeEntry::Hull { points } => Shape::Hull { points: points.0 },
        };
        Self {
            angle: entry.angle.0,
            ..Self::new(entry.at.0, shape)
        }
    }
}

fn within(what: &str, value: f32, min: f32, max: f32) -> Result<f32, String> {
    if (min..=max).contains(&value) {
        Ok(value)
    } else {
        Err(format!("{what} must be from {min} to {max}, not {value:?}"))
    }
}

#[derive(Deserialize, Default)]
#[serde(try_from = "f32")]
struct Number(f32);

impl TryFrom<f32> for Number {
    type Error = String;

    fn try_from(value: f32) -> Result<Self, String> {
        within("a number", value, -MAX_LENGTH, MAX_LENGTH).map(Self)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "f32")]
struct Length(f32);

impl TryFrom<f32> for Length {
    type Error = String;

    fn try_from(value: f32) -> Result<Self, String> {
        within("a size", value, MIN_LENGTH, MAX_LENGTH).map(Self)
    }
}

#[derive(Deserialize, Default)]
#[serde(from = "(Number, Number)")]
struct Point(Vec2);

impl From<(Number, Number)> for Point {
    fn from((x, y): (Number, Number)) -> Self {
        Self(Vec2::new(x.0, y.0))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "(f32, f32)")]
struct ArenaPoint(Vec2);

impl TryFrom<(f32, f32)> for ArenaPoint {
    type Error = String;

    fn try_from((x, y): (f32, f32)) -> Result<Self, String> {
        Ok(Self(Vec2::new(
            within("to be in the arena, x", x, ARENA.min.x, ARENA.max.x)?,
            within("to be in the arena, y", y, ARENA.min.y, ARENA.max.y)?,
        )))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Vec<Point>")]
struct Line(Vec<Vec2>);

impl TryFrom<Vec<Point>> for Line {
    type Error = &'static str;

    fn try_from(points: Vec<Point>) -> Result<Self, Self::Error> {
        let mut points: Vec<Vec2> = points.into_iter().map(|point| point.0).collect();
        points.dedup();
        if points.len() < 2 {
            return Err("at least two different points are needed");
        }
        Ok(Self(points))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Line")]
struct Area(Vec<Vec2>);

impl TryFrom<Line> for Area {
    type Error = &'static str;

    fn try_from(Line(points): Line) -> Result<Self, Self::Error> {
        let heading = (points[1] - points[0]).normalize_or_zero();
        let is_aside = |point: &Vec2| heading.perp_dot(point - points[0]).abs() >= MIN_LENGTH;
        if points.iter().any(is_aside) && Collider::convex_hull(&points).is_some() {
            Ok(Self(points))
        } else {
            Err("a hull needs three points that are not in line; use a Wall for a line")
        }
    }
}
