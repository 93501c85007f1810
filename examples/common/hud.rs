//! On-screen text: readings above the arena and controls below it.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::palette;

const BAR_HEIGHT: f32 = 52.;
const VALUE_SIZE: f32 = 16.;
/// The width of a character of Bevy's monospaced font, as a share of the font size.
const CHARACTER_WIDTH: f32 = 0.6;

/// Lays out the two bars of text.
#[derive(Clone, Copy)]
pub struct HudPlugin {
    /// Each reading's label, and the number of characters to leave for its value.
    pub readings: &'static [(&'static str, u8)],
    /// Each control's keys, and what they do.
    pub controls: &'static [(&'static str, &'static str)],
}

impl Plugin for HudPlugin {
    fn build(&self, app: &mut App) {
        let Self { readings, controls } = *self;
        app.world_mut().spawn((
            bar(AlignSelf::Start, JustifyContent::Start),
            Children::spawn(SpawnIter(readings.iter().copied().map(reading))),
        ));
        app.world_mut().spawn((
            bar(AlignSelf::End, JustifyContent::SpaceBetween),
            Children::spawn(SpawnIter(controls.iter().copied().map(control))),
        ));
    }
}

/// Fills in the readings.
#[derive(SystemParam)]
pub struct Hud<'w, 's> {
    readings: Query<'w, 's, (&'static Reading, &'static mut Text)>,
}

impl Hud<'_, '_> {
    /// Shows a value under one of the labels given to [`HudPlugin`].
    pub fn show(&mut self, label: &str, value: impl ToString) {
        if let Some((_, mut text)) = self.readings.iter_mut().find(|(it, _)| it.0 == label) {
            text.set_if_neq(Text(value.to_string()));
        }
    }
}

#[derive(Component)]
struct Reading(&'static str);

fn bar(align_self: AlignSelf, justify_content: JustifyContent) -> impl Bundle {
    let node = Node {
        align_self,
        width: percent(100),
        height: px(BAR_HEIGHT),
        padding: UiRect::horizontal(px(24)),
        column_gap: px(12),
        align_items: AlignItems::Center,
        justify_content,
        ..default()
    };
    (node, BackgroundColor(palette::BACKDROP))
}

fn reading((label, characters): (&'static str, u8)) -> impl Bundle {
    (
        Node {
            flex_direction: FlexDirection::Column,
            width: px(f32::from(characters) * CHARACTER_WIDTH * VALUE_SIZE),
            flex_shrink: 0.,
            ..default()
        },
        children![
            text(&label.to_uppercase(), 11., palette::FAINT_TEXT),
            (Reading(label), text("-", VALUE_SIZE, palette::TEXT)),
        ],
    )
}

fn control((keys, effect): (&'static str, &'static str)) -> impl Bundle {
    let key_cap = Node {
        padding: UiRect::axes(px(6), px(3)),
        border_radius: BorderRadius::all(px(4)),
        ..default()
    };
    (
        Node {
            align_items: AlignItems::Center,
            column_gap: px(6),
            ..default()
        },
        children![
            (
                key_cap,
                BackgroundColor(palette::KEY_CAP),
                children![text(keys, 13., palette::TEXT)],
            ),
            text(effect, 13., palette::FAINT_TEXT),
        ],
    )
}

fn text(words: &str, size: f32, color: Color) -> impl Bundle + use<> {
    (
        Text::new(words),
        TextFont::from_font_size(size),
        TextColor(color),
    )
}
