//! A layer that is drawn a band of rows at a time.

use bevy::math::IRect;

use super::{Layer, LayerKey, Level};
use crate::geometry::Aabb;
use crate::geometry::bits::{BLOCK, Bits};

/// The cells of one piece of a layer's memory that it takes a step to find pages for.
const CELLS_A_STEP: u64 = 480;

#[derive(Default)]
pub struct Draft {
    memory: Vec<Bits>,
    /// With how many of its rows have been drawn.
    layer: Option<(LayerKey, Layer, i32)>,
}

impl Draft {
    /// Goes on with a layer, or begins it, for about `allowance` steps. Returns it if it is done, and the steps.
    pub fn work(&mut self, level: &Level, key: LayerKey, allowance: u64) -> (Option<Layer>, u64) {
        let (layout, mut steps) = (&level.solids.layout, 0);
        self.layer.take_if(|it| it.0 != key);
        while steps < allowance {
            let Some((_, cells, drawn)) = &mut self.layer else {
                let blank = Layer::gather(&mut self.memory, layout.size, key.barriers(layout));
                self.layer = blank.map(|cells| (key, cells, 0));
                steps += layout.size.element_product() as u64 / CELLS_A_STEP;
                continue;
            };
            // All at once, a shape that spans bands is drawn only once.
            let (first, size) = (*drawn, layout.usable);
            *drawn = if allowance == u64::MAX {
                size.y
            } else {
                size.y.min(first + BLOCK)
            };
            steps += cells.draw(level, IRect::new(0, first, size.x, *drawn));
            if *drawn == size.y {
                return (self.layer.take().map(|it| it.1), steps);
            }
        }
        (None, steps)
    }

    /// Follows an edit. In the rows that are yet to be drawn that is needless, but harmless.
    pub fn repair(&mut self, level: &Level, areas: &[Aabb], heeds: impl Fn(&LayerKey) -> bool) {
        if let Some((_, cells, _)) = self.layer.as_mut().filter(|it| heeds(&it.0)) {
            cells.repair(level, areas);
        }
    }
}
