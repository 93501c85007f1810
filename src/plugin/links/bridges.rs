//! Shares the links out: each grid gets its own, and the grids that links join get one network between them.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use petgraph::unionfind::UnionFind;

use crate::map::Serial;
use crate::plugin::grids::{GridId, GridsMut, Phase, tend};
use crate::route::{Floor, Link, LinkKey, Network};

#[derive(Resource, Default)]
pub struct Bridges {
    pub networks: Vec<Network>,
    /// The number of each grid's network, if it has one.
    members: HashMap<Floor, usize>,
    /// What was last shared out, and the revision of each grid that then had links.
    named: Vec<Link>,
    revisions: Vec<Serial>,
    /// Goes up whenever any link has changed.
    pub changes: u64,
}

fn revisions(grids: &GridsMut) -> impl Iterator<Item = Serial> {
    grids
        .iter()
        .filter(|it| !it.1.links.links().is_empty())
        .map(|it| it.1.links.revision)
}

impl Bridges {
    #[inline]
    pub fn network(&self, grid: GridId) -> Option<&Network> {
        Some(&self.networks[*self.members.get(&grid.floor())?])
    }

    pub fn has_links(&self) -> bool {
        !(self.named.is_empty() && self.revisions.is_empty())
    }

    /// Takes the links of all entities.
    pub(super) fn share_out(&mut self, named: Vec<Link>, grids: &mut GridsMut) {
        let mut is_same =
            named == self.named && revisions(grids).eq(self.revisions.iter().copied());
        // A grid that has just replaced another has none of that one's links yet.
        is_same &= grids.iter().all(|it| it.1.binding.phase == Phase::Live) || named.is_empty();
        if is_same {
            return;
        }
        let (own, across): (Vec<Link>, Vec<Link>) =
            named.iter().partition(|it| it.ends[0].0 == it.ends[1].0);
        let mut by_floor: HashMap<Floor, Vec<Link>> = HashMap::new();
        own.into_iter()
            .for_each(|link| by_floor.entry(link.ends[0].0).or_default().push(link));
        for (id, mut grid) in grids.iter_mut() {
            let mut links = by_floor.remove(&id.floor()).unwrap_or_default();
            links.extend(
                grid.links
                    .links()
                    .iter()
                    .filter(|it| matches!(it.key, LinkKey::Added(_))),
            );
            tend(&mut grid, |grid| grid.links.set(links));
        }
        self.join(&across, grids);
        (self.named, self.revisions, self.changes) =
            (named, revisions(grids).collect(), self.changes + 1);
    }

    fn join(&mut self, across: &[Link], grids: &GridsMut) {
        let mut floors = Vec::from_iter(across.iter().flat_map(|it| it.ends.map(|end| end.0)));
        floors.sort_unstable();
        floors.dedup();
        let number = |floor: Floor| floors.partition_point(|&it| it < floor);
        let mut sets = UnionFind::new(floors.len());
        across
            .iter()
            .for_each(|it| _ = sets.union(number(it.ends[0].0), number(it.ends[1].0)));
        let own = floors
            .iter()
            .filter_map(|&it| grids.get(GridId::of(it)))
            .flat_map(|it| it.links.links());
        let mut groups = vec![Vec::new(); floors.len()];
        across
            .iter()
            .chain(own)
            .for_each(|link| groups[sets.find(number(link.ends[0].0))].push(*link));

        // A network that goes on keeps what it has worked out.
        let (mut old, before) = (
            Vec::from_iter(self.networks.drain(..).map(Some)),
            std::mem::take(&mut self.members),
        );
        for links in groups.into_iter().filter(|it| !it.is_empty()) {
            let mut network = before
                .get(&links[0].ends[0].0)
                .and_then(|&it| old[it].take())
                .unwrap_or_default();
            network.set(links);
            self.members.extend(
                network
                    .floors()
                    .iter()
                    .map(|&floor| (floor, self.networks.len())),
            );
            self.networks.push(network);
        }
    }

    /// Counts a frame, and gives a grid of each network that has building to do.
    pub(super) fn end_frame(&mut self) -> impl Iterator<Item = GridId> {
        self.networks.iter_mut().for_each(Network::end_frame);
        self.networks
            .iter()
            .filter(|it| it.has_work())
            .map(|it| GridId::of(it.floors()[0]))
    }
}
