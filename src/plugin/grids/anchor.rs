//! Scrolls a grid to keep an entity near its middle.

use bevy::platform::collections::HashMap;
use bevy::platform::time::Instant;
use bevy::prelude::*;

use super::{GridId, GridsMut, PathfindingStats, tend};
use crate::geometry::bits::{all_but, overlap};
use crate::plugin::hierarchy::Hierarchy;

/// Has the grid that the entity is on scroll, to keep it near the middle. With several, that is the middle of them all.
///
/// The grid keeps its tiles, tables and paths where old and new bounds overlap, and triggers [`GridScrolled`]. From its
/// first anchor on it has no edge: agents walk in and out of the bounds, and outside them go round obstacles
/// without the help of cells.
///
/// An anchor that goes on to another grid, such as an interior, leaves that in place for as long as it is within the bounds.
/// Insert it again there to have that scroll at once.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[type_path = "bevy_navgrid"]
#[reflect(Component, Default)]
#[require(Transform, Mooring)]
pub struct GridAnchor;

/// The grid that an anchor was put on.
#[derive(Component, Default)]
pub struct Mooring(GridId);

/// Triggered when a [`GridAnchor`] has moved a grid's bounds, before any path is solved on the new ground.
/// This is the time to give that its tiles.
#[derive(Event, Clone, Copy, Debug, Reflect)]
#[type_path = "bevy_navgrid"]
#[non_exhaustive]
pub struct GridScrolled {
    /// The grid.
    pub grid: GridId,
    /// The cells that it has moved by. What was cell `c` is now cell `c - shift`.
    pub shift: IVec2,
    size: IVec2,
}

impl GridScrolled {
    /// The cells that are new, in up to two rectangles whose maxima are exclusive.
    pub fn new_cells(&self) -> impl Iterator<Item = IRect> + use<> {
        all_but(self.size, overlap(self.size, self.shift, 0))
    }
}

pub fn scroll_grids(
    mut anchors: Query<(Entity, Ref<GridAnchor>, &mut Mooring)>,
    hierarchy: Hierarchy,
    mut grids: GridsMut,
    mut stats: ResMut<PathfindingStats>,
    mut commands: Commands,
) {
    let mut spans: HashMap<GridId, Rect> = HashMap::new();
    for (entity, anchor, mut mooring) in &mut anchors {
        let Some(at) = hierarchy
            .position(entity)
            .ok()
            .filter(|it| it.point.is_finite())
        else {
            continue;
        };
        if anchor.is_changed() {
            mooring.0 = at.grid;
        }
        if mooring.0 != at.grid
            && grids
                .get(at.grid)
                .is_some_and(|it| !it.layout().is_endless && it.bounds().contains(at.point))
        {
            continue;
        }
        let span = spans.entry(at.grid).or_insert(Rect::EMPTY);
        *span = span.union_point(at.point);
    }
    let began = Instant::now();
    for (id, span) in spans {
        let Some(mut grid) = grids.get_mut(id) else {
            continue;
        };
        tend(&mut grid, |grid| {
            match grid.atlas.center_on(span.center()) {
                Ok(IVec2::ZERO) => {}
                Ok(shift) => commands.trigger(GridScrolled {
                    grid: id,
                    shift,
                    size: grid.layout().size,
                }),
                Err(error) => warn_once!(
                    "a GridAnchor at {} has been left behind: {error}",
                    span.center()
                ),
            }
        });
    }
    stats.repair_time += began.elapsed();
}
