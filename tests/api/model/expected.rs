//! What a world's grid should be, worked out from nothing each time.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::physics::{Physics, copy_component};
use super::run_on_this_thread;
use crate::support::app::TestApp;
use crate::support::judge::{Wall, cells, tile_walls};

/// An entity and its ancestors, nearest first.
fn lineage(world: &World, entity: Entity) -> Vec<EntityRef<'_>> {
    let parent = |child: &EntityRef| Some(world.entity(child.get::<ChildOf>()?.parent()));
    std::iter::successors(Some(world.entity(entity)), parent).collect()
}

/// An entity whose shape counts: as a cost area, or else as an obstacle.
pub struct Role {
    entity: Entity,
    area: Option<CostArea>,
    kind: ObstacleKind,
    walls: Vec<Wall>,
}

/// The entities whose shapes count, by the rules in docs/obstacles.md and docs/costs.md.
pub fn roles<P: Physics>(world: &World, things: &[Entity]) -> Vec<Role> {
    let role = |&entity: &Entity| {
        let line = lineage(world, entity);
        let marker = |holder: &EntityRef| {
            let blocks =
                holder.contains::<Obstacle>() && (holder.id() == entity || !P::is_sensor(line[0]));
            blocks
                .then_some(None)
                .or(holder.get::<CostArea>().copied().map(Some))
        };
        let is_enabled = !line.iter().any(EntityRef::contains::<Disabled>);
        Some(Role {
            entity,
            area: line.iter().find_map(marker).filter(|_| is_enabled)?,
            kind: (line.iter().find_map(|it| it.get().copied())).unwrap_or_default(),
            walls: P::walls(&line)?,
        })
    };
    things.iter().filter_map(role).collect()
}

/// The obstacles and the wall tiles that an agent heeds, for parry to measure.
pub fn walls(grid: &NavGrid, roles: &[Role], agent: &PathOptions) -> Vec<Wall> {
    let heeds = |kind: ObstacleKind| !agent.ignored.contains(&kind);
    let blockers = roles
        .iter()
        .filter(|role| role.area.is_none() && heeds(role.kind));
    let tiles = heeds(ObstacleKind(0)).then(|| tile_walls(grid));
    let shapes = blockers.flat_map(|role| role.walls.clone());
    shapes.chain(tiles.into_iter().flatten()).collect()
}

/// Makes new grids, in an app that gets a copy of each collider that counts.
pub struct Builder {
    app: App,
    roots: Vec<Entity>,
}

impl Builder {
    pub fn new() -> Self {
        let mut app = App::new();
        app.add_plugins(PathfindingPlugin::default().in_schedule(Update));
        run_on_this_thread(&mut app);
        let roots = Vec::new();
        Self { app, roots }
    }

    pub fn build<P: Physics>(
        &mut self,
        world: &World,
        roles: &[Role],
        tiles: &[(IVec2, CostArea)],
    ) -> &NavGrid {
        for root in self.roots.drain(..) {
            self.app.edit(root).despawn();
        }
        let grid: &NavGrid = world.resource();
        let mut fresh = NavGrid::new(grid.bounds(), grid.cell_size()).unwrap();
        for cell in cells(grid).filter(|&cell| grid.is_wall(cell)) {
            fresh.set_wall(cell, true).unwrap();
        }
        for &(cell, area) in tiles {
            fresh.set_cost(cell, area).unwrap();
        }
        for role in roles {
            let mut copy = self.copy_with_ancestors::<P>(world, role.entity);
            copy_component::<P::Shape>(world.entity(role.entity), &mut copy);
            match role.area {
                Some(area) => copy.insert(area),
                None => copy.insert((Obstacle, role.kind)),
            };
        }
        self.app.insert_resource(fresh);
        self.app.world_mut().run_schedule(PostUpdate);
        self.app.world_mut().clear_trackers();
        self.app.grid()
    }

    /// Copies what decides an entity's pose, so that it comes out the same to the last bit.
    fn copy_with_ancestors<P: Physics>(
        &mut self,
        world: &World,
        entity: Entity,
    ) -> EntityWorldMut<'_> {
        let mut last = None;
        for original in lineage(world, entity).into_iter().rev() {
            let (&local, &global) = original.components::<(&Transform, &GlobalTransform)>();
            let mut copy = self.app.world_mut().spawn(local);
            P::copy_pose(original, &mut copy);
            copy.insert(global);
            match last.replace(copy.id()) {
                Some(parent) => _ = copy.insert(ChildOf(parent)),
                None => self.roots.push(copy.id()),
            }
        }
        self.app.edit(last.unwrap())
    }
}
