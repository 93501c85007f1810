//! A bar chart of the mean query times.

use std::collections::BTreeMap;

use svg::{
    Document,
    node::element::{Rectangle, Text},
};

use crate::row::Row;

const WIDTH: f64 = 760.;
const MARGIN: f64 = 16.;
const BARS_LEFT: f64 = 240.;
const BARS_TOP: f64 = 64.;
const LONGEST_BAR: f64 = 430.;
const BAR_HEIGHT: f64 = 20.;
const PITCH: f64 = 30.;

/// Draws one bar a row on a linear scale, slowest first.
pub fn chart(scope: &str, means: &BTreeMap<Row, f64>) -> Document {
    let mut bars: Vec<(Row, f64)> = means
        .iter()
        .map(|(&row, seconds)| (row, seconds * 1e6))
        .collect();
    bars.sort_by(|a, b| b.1.total_cmp(&a.1));
    let height = BARS_TOP + PITCH * bars.len() as f64 + MARGIN / 2.;
    let subtitle = format!("Geometric mean over {scope}, one thread. Shorter is faster.");
    let mut document = Document::new()
        .set("viewBox", (0., 0., WIDTH, height))
        .set("width", WIDTH)
        .set("font-family", "sans-serif")
        .set("font-size", 14)
        .set("fill", "#1f2328")
        .add(rectangle(0., 0., WIDTH, height, "#ffffff"))
        .add(
            text("Time to find one path", MARGIN, 26.)
                .set("font-size", 17)
                .set("font-weight", "bold"),
        )
        .add(text(&subtitle, MARGIN, 46.).set("fill", "#59636e"));
    for (index, &(row, micros)) in bars.iter().enumerate() {
        let top = BARS_TOP + PITCH * index as f64;
        let width = (LONGEST_BAR * micros / bars[0].1).round().max(1.);
        let (color, weight) = if row.is_ours() {
            ("#1a7f37", "bold")
        } else {
            ("#8c959f", "normal")
        };
        let label = |words: &str, x: f64| text(words, x, top + 15.).set("font-weight", weight);
        let value = format!("{micros:.*} µs", usize::from(micros < 100.));
        document = document
            .add(label(row.description(), BARS_LEFT - 8.).set("text-anchor", "end"))
            .add(rectangle(BARS_LEFT, top, width, BAR_HEIGHT, color))
            .add(label(&value, BARS_LEFT + width + 8.));
    }
    document
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, color: &str) -> Rectangle {
    Rectangle::new()
        .set("x", x)
        .set("y", y)
        .set("width", width)
        .set("height", height)
        .set("fill", color)
}

fn text(words: &str, x: f64, y: f64) -> Text {
    Text::new(words).set("x", x).set("y", y)
}
