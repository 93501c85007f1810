//! What a world's grid should be, worked out from nothing each time.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::parry::math::Pose;
use bevy_rapier2d::prelude::*;

use super::run_on_this_thread;
use crate::support::app::TestApp;
use crate::support::judge::{Wall, cells, pieces, tile_walls};

/// An entity and its ancestors, nearest first.
fn lineage(world: &World, entity: Entity) -> Vec<EntityRef<'_>> {
    let parent = |child: &EntityRef| Some(world.entity(child.get::<ChildOf>()?.parent()));
    std::iter::successors(Some(world.entity(entity)), parent).collect()
}

/// An entity whose collider counts: as a cost area, or else as an obstacle.
pub type Role = (Entity, Option<CostArea>);

/// The entities whose colliders count, by the rules in docs/obstacles.md and docs/costs.md.
pub fn roles(world: &World, things: &[Entity]) -> Vec<Role> {
    let role = |&entity: &Entity| {
        let line = lineage(world, entity);
        let own = line[0];
        let marker = |holder: &EntityRef| {
            let blocks = holder.contains::<Obstacle>()
                && (holder.id() == entity || !own.contains::<Sensor>());
            blocks
                .then_some(None)
                .or(holder.get::<CostArea>().copied().map(Some))
        };
        let area = line.iter().find_map(marker)?;
        let body = line.iter().find(|entity| entity.contains::<RigidBody>());
        let affine = own.get::<GlobalTransform>().unwrap().affine();
        let counts = own.contains::<Collider>()
            && !own.contains::<ColliderDisabled>()
            && !body.is_some_and(EntityRef::contains::<RigidBodyDisabled>)
            && !line.iter().any(EntityRef::contains::<Disabled>)
            && affine.is_finite()
            && affine.matrix3.determinant() != 0.
            && physics_pose(world, entity).translation.is_finite();
        counts.then_some((entity, area))
    };
    things.iter().filter_map(role).collect()
}

/// Where Rapier puts a collider once it has caught up. Under a body it goes by local transforms.
fn physics_pose(world: &World, entity: Entity) -> Pose {
    let flat = |t: Transform| Pose::new(t.translation.xy(), t.rotation.to_scaled_axis().z);
    let local = |entity: &EntityRef| *entity.get::<Transform>().unwrap();
    let line = lineage(world, entity);
    let depth = (line.iter().position(EntityRef::contains::<RigidBody>)).unwrap_or(0);
    let below = line[..depth].iter().map(local);
    let offset = below.fold(Transform::IDENTITY, |offset, parent| parent * offset);
    let top = line[depth].get::<GlobalTransform>().unwrap();
    flat(top.compute_transform()) * flat(Transform::from_scale(local(&line[depth]).scale) * offset)
}

/// The blockers and the wall tiles, for parry to measure.
pub fn walls(world: &World, roles: &[Role]) -> Vec<Wall> {
    let mut walls = tile_walls(world.resource());
    let blockers = roles.iter().filter(|(_, area)| area.is_none());
    for entity in blockers.map(|&(entity, _)| world.entity(entity)) {
        let transform = entity.get::<GlobalTransform>().unwrap().compute_transform();
        let scale = match entity.get() {
            Some(&ColliderScale::Absolute(scale)) => scale,
            Some(&ColliderScale::Relative(scale)) => scale * transform.scale.xy(),
            None => transform.scale.xy(),
        };
        let mut collider = entity.get::<Collider>().unwrap().clone();
        collider.set_scale(scale, 10);
        walls.extend(pieces(&*collider.raw, physics_pose(world, entity.id())));
    }
    walls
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

    pub fn build(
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
        self.app.insert_resource(fresh);
        for &(entity, area) in roles {
            let mut copy = self.copy_with_ancestors(world, entity);
            let original = world.entity(entity);
            copy_component::<Collider>(original, &mut copy);
            match area {
                Some(area) => copy.insert(area),
                None => copy.insert(Obstacle),
            };
            copy_component::<ColliderScale>(original, &mut copy);
        }
        self.app.world_mut().run_schedule(PostUpdate);
        self.app.world_mut().clear_trackers();
        self.app.grid()
    }

    /// Copies what decides an entity's pose, so that it comes out the same to the last bit.
    fn copy_with_ancestors(&mut self, world: &World, entity: Entity) -> EntityWorldMut<'_> {
        let mut last = None;
        for original in lineage(world, entity).into_iter().rev() {
            let (&local, &global) = original.components::<(&Transform, &GlobalTransform)>();
            let mut copy = self.app.world_mut().spawn((local, global));
            copy_component::<RigidBody>(original, &mut copy);
            match last.replace(copy.id()) {
                Some(parent) => _ = copy.insert(ChildOf(parent)),
                None => self.roots.push(copy.id()),
            }
        }
        self.app.edit(last.unwrap())
    }
}

fn copy_component<C: Component + Clone>(from: EntityRef, to: &mut EntityWorldMut) {
    if let Some(component) = from.get::<C>() {
        to.insert(component.clone());
    }
}
