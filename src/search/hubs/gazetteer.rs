//! The labels of some places, listed by hub, so that the distances to all of them can be read off in one pass.

use bevy::math::{IVec2, Vec4};

/// The groups of four places of which some have a hub, and their costs to it.
#[derive(Clone, Default)]
struct Roster {
    groups: Vec<u16>,
    costs: Vec<Vec4>,
}

#[derive(Clone)]
pub struct Gazetteer {
    pub cells: Vec<IVec2>,
    /// How many of those have been listed.
    pub listed: usize,
    /// For each hub the number of its roster, of which the first is empty.
    numbers: Vec<u16>,
    rosters: Vec<Roster>,
}

impl Gazetteer {
    /// It is quickest if cells that are near each other in the list are so on the map.
    pub fn new(cells: Vec<IVec2>) -> Self {
        Self {
            cells,
            listed: 0,
            numbers: Vec::new(),
            rosters: vec![Roster::default()],
        }
    }

    /// Takes the hubs of the next place, with the cost to each.
    pub(super) fn add(&mut self, label: impl Iterator<Item = (u16, u32)>) {
        for (hub, cost) in label.map(|(hub, cost)| (usize::from(hub), cost as f32)) {
            self.numbers.resize(self.numbers.len().max(hub + 1), 0);
            if self.numbers[hub] == 0 {
                self.numbers[hub] = self.rosters.len() as u16;
                self.rosters.push(Roster::default());
            }
            let (Roster { groups, costs }, group) = (
                &mut self.rosters[usize::from(self.numbers[hub])],
                (self.listed / 4) as u16,
            );
            if groups.last() != Some(&group) {
                groups.push(group);
                costs.push(Vec4::INFINITY);
            }
            costs[groups.len() - 1][self.listed % 4] = cost;
        }
        self.listed += 1;
    }

    /// Lowers the distances to the places, in groups of four, to those by way of a hub that costs so much to get to.
    #[inline(always)]
    pub(super) fn lower(&self, distances: &mut [Vec4], hub: u16, cost: u32) {
        let (number, cost) = (
            self.numbers.get(usize::from(hub)).map_or(0, |&it| it),
            Vec4::splat(cost as f32),
        );
        let Roster { groups, costs } = &self.rosters[usize::from(number)];
        for (&group, &rest) in groups.iter().zip(costs) {
            let least = &mut distances[usize::from(group)];
            *least = least.min(rest + cost);
        }
    }
}
