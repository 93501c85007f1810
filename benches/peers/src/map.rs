//! A tile map. A cell is one world unit wide, and cell (0, 0) starts at the origin.

use bevy::math::{IRect, IVec2, Vec2};
use pathfinding::prelude::bfs_reach;

/// The four straight steps, anticlockwise from +x.
pub const SIDES: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// The world position of a cell's centre.
pub fn center(cell: IVec2) -> Vec2 {
    cell.as_vec2() + 0.5
}

/// Every cell from `rect.min` up to but not including `rect.max`, row by row.
pub fn cells_in(rect: IRect) -> impl Iterator<Item = IVec2> {
    (rect.min.y..rect.max.y)
        .flat_map(move |y| (rect.min.x..rect.max.x).map(move |x| IVec2::new(x, y)))
}

/// A rectangle of cells, each a wall or free.
#[derive(Clone)]
pub struct Map {
    size: IVec2,
    walls: Vec<bool>,
}

impl Map {
    pub fn new(size: IVec2, is_wall: impl FnMut(IVec2) -> bool) -> Self {
        let walls = cells_in(IRect::from_corners(IVec2::ZERO, size))
            .map(is_wall)
            .collect();
        Self { size, walls }
    }

    pub fn size(&self) -> IVec2 {
        self.size
    }

    pub fn cell_count(&self) -> usize {
        self.walls.len()
    }

    pub fn cells(&self) -> impl Iterator<Item = IVec2> + use<> {
        cells_in(IRect::from_corners(IVec2::ZERO, self.size))
    }

    pub fn free_cells(&self) -> impl Iterator<Item = IVec2> {
        self.cells().filter(|&cell| !self.is_wall(cell))
    }

    /// Everything outside the map counts as wall.
    pub fn is_wall(&self, cell: IVec2) -> bool {
        self.index(cell).is_none_or(|index| self.walls[index])
    }

    /// Does nothing outside the map.
    pub fn set_wall(&mut self, cell: IVec2, wall: bool) {
        if let Some(index) = self.index(cell) {
            self.walls[index] = wall;
        }
    }

    pub fn fill(&mut self, rect: IRect, wall: bool) {
        cells_in(rect).for_each(|cell| self.set_wall(cell, wall));
    }

    fn index(&self, cell: IVec2) -> Option<usize> {
        (cell.cmpge(IVec2::ZERO).all() && cell.cmplt(self.size).all())
            .then(|| (cell.y * self.size.x + cell.x) as usize)
    }

    /// This map with everything but its largest connected region walled up.
    pub fn largest_region(&self) -> Map {
        let mut unvisited = self.clone();
        let mut largest = Vec::new();
        for seed in self.cells() {
            if unvisited.is_wall(seed) {
                continue;
            }
            let region: Vec<IVec2> = bfs_reach(seed, |&cell| {
                SIDES
                    .map(|side| cell + side)
                    .into_iter()
                    .filter(|&next| !self.is_wall(next))
            })
            .collect();
            region
                .iter()
                .for_each(|&cell| unvisited.set_wall(cell, true));
            if region.len() > largest.len() {
                largest = region;
            }
        }
        let mut map = Map::new(self.size, |_| true);
        largest
            .into_iter()
            .for_each(|cell| map.set_wall(cell, false));
        map
    }

    /// Covers the walls with rectangles that do not overlap, each grown along x and then along y.
    pub fn wall_rectangles(&self) -> Vec<IRect> {
        let mut uncovered = self.clone();
        let mut rectangles = Vec::new();
        for min in self.cells() {
            if !uncovered.is_wall(min) {
                continue;
            }
            let is_wall = |x: i32, y: i32| uncovered.is_wall(IVec2::new(x, y));
            let right = (min.x..self.size.x)
                .find(|&x| !is_wall(x, min.y))
                .unwrap_or(self.size.x);
            let top = (min.y..self.size.y)
                .find(|&y| !(min.x..right).all(|x| is_wall(x, y)))
                .unwrap_or(self.size.y);
            let rectangle = IRect::new(min.x, min.y, right, top);
            uncovered.fill(rectangle, false);
            rectangles.push(rectangle);
        }
        rectangles
    }
}
