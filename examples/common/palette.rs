//! Colors and drawing order. The scenery is muted so that blue, red and green stand out.

#![allow(dead_code, reason = "each example picks the colors that it needs")]

use bevy::prelude::*;

pub const BLUE: Color = Color::srgb_u8(0x2F, 0x6B, 0xFF);
pub const RED: Color = Color::srgb_u8(0xF0, 0x38, 0x38);

pub const BACKDROP: Color = Color::srgb_u8(0x12, 0x15, 0x1C);
pub const FLOOR: Color = Color::srgb_u8(0x21, 0x26, 0x31);
pub const FLOOR_TILE: Color = Color::srgb_u8(0x23, 0x29, 0x35);
pub const SHADOW: Color = Color::srgb_u8(0x17, 0x1B, 0x23);
pub const SWATH: Color = Color::srgb_u8(0x26, 0x3B, 0x3B);

pub const SLATE: Color = Color::srgb_u8(0x5B, 0x67, 0x7E);
pub const STEEL: Color = Color::srgb_u8(0x7F, 0x8B, 0xA1);
pub const SAND: Color = Color::srgb_u8(0x94, 0x88, 0x74);
pub const HEATHER: Color = Color::srgb_u8(0x78, 0x6F, 0x8C);

pub const TEXT: Color = Color::srgb_u8(0xE4, 0xE8, 0xF0);
pub const FAINT_TEXT: Color = Color::srgb_u8(0x8C, 0x96, 0xA9);
pub const KEY_CAP: Color = Color::srgb_u8(0x2C, 0x33, 0x42);

/// Heights on the z axis, from back to front.
pub mod layer {
    pub const FLOOR: f32 = -10.;
    pub const MARKINGS: f32 = -5.;
    pub const OBSTACLES: f32 = 0.;
    pub const AGENTS: f32 = 5.;
}
