//! Chooses which walls between regions get a door.

use fastrand::Rng;
use pathfinding::undirected::kruskal::kruskal_indices;

/// Takes the two regions on either side of each wall, and says for each whether it has a door.
///
/// The doors form a random spanning tree, so every region that can be reached is. Each other wall
/// gets one with `loop_chance`, which gives a choice of routes.
pub fn choose(walls: &[(usize, usize)], loop_chance: f32, rng: &mut Rng) -> Vec<bool> {
    let regions = walls.iter().map(|&(a, b)| a.max(b) + 1).max().unwrap_or(0);
    let weighted: Vec<_> = walls
        .iter()
        .enumerate()
        .map(|(wall, &(a, b))| (a, b, (rng.u32(..), wall)))
        .collect();
    let mut doors: Vec<bool> = walls.iter().map(|_| rng.f32() < loop_chance).collect();
    for (_, _, (_, wall)) in kruskal_indices(regions, weighted) {
        doors[wall] = true;
    }
    doors
}
