//! Sends a group to one point.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::courses::Guide;
use super::{FollowerState, PathFollower};
use crate::map::Clearance;
use crate::movement::formation::{Tempo, places};
use crate::plugin::grids::{GridId, GridPoint, NavGrids};
use crate::plugin::requests::{Agents, PathRequest, PathTarget};

/// Adds [`move_group`](Self::move_group) to `Commands`.
pub trait GroupCommands {
    /// Sends followers to places round `goal`, in the arrangement that they stand in, and paces them
    /// to arrive together. A group that is scattered is drawn in.
    ///
    /// Each gets a [`PathRequest`] for its place. One that has a request keeps its options, but for
    /// the range. An entity that is gone, or has no position, is left out.
    /// The goal is on the grid of the first of them.
    fn move_group(&mut self, group: impl IntoIterator<Item = Entity>, goal: Vec2);

    /// The same for a goal on any grid.
    fn move_group_to(
        &mut self,
        group: impl IntoIterator<Item = Entity>,
        goal: impl Into<GridPoint>,
    );
}

impl GroupCommands for Commands<'_, '_> {
    fn move_group(&mut self, group: impl IntoIterator<Item = Entity>, goal: Vec2) {
        let group: Vec<Entity> = group.into_iter().collect();
        self.run_system_cached_with(send, (group, goal, None));
    }

    fn move_group_to(
        &mut self,
        group: impl IntoIterator<Item = Entity>,
        goal: impl Into<GridPoint>,
    ) {
        let GridPoint { grid, point } = goal.into();
        self.run_system_cached_with(send, (Vec::from_iter(group), point, Some(grid)));
    }
}

/// On a follower that keeps pace with a group, until it arrives or is sent elsewhere.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub struct March {
    /// The group's first member and its goal, which tell it from other groups.
    group: (Entity, [u32; 2]),
    place: Vec2,
    pub pace: f32,
}

fn send(
    In((group, goal, given)): In<(Vec<Entity>, Vec2, Option<GridId>)>,
    grids: NavGrids,
    agents: Agents,
    requests: Query<&PathRequest>,
    mut commands: Commands,
) {
    let (mut orders, mut standing) = (Vec::new(), Vec::new());
    let position = |entity: Entity| {
        Some((
            entity,
            agents
                .hierarchy
                .position(entity)
                .ok()
                .filter(|it| it.point.is_finite())?,
        ))
    };
    let group = Vec::from_iter(group.into_iter().filter_map(position));
    let id = given
        .or(group.first().map(|it| it.1.grid))
        .unwrap_or_default();
    let grid = grids.get(id);
    for (entity, at) in group {
        let seen = || grids.to_local(id, grids.to_world(at)?);
        let position = (at.grid != id).then(seen).flatten().unwrap_or(at).point;
        let mut request = requests
            .get(entity)
            .cloned()
            .unwrap_or_else(|_| PathRequest::to(goal));
        request.grid = given.or((at.grid != id).then_some(id));
        let clearance = grid.map(|grid| {
            // On a grid that is yet to be built they still need room.
            let radius = agents.path_radius(entity, grid.layout());
            let plain = || Clearance {
                radius: if radius.is_finite() {
                    radius.max(0.)
                } else {
                    0.
                },
                ..default()
            };
            request
                .profile_with(radius, grid)
                .map_or_else(|_| plain(), |it| it.clearance)
        });
        standing.push((position, clearance.unwrap_or_default()));
        orders.push((entity, request));
    }
    let places = grid.map_or(vec![goal; orders.len()], |grid| {
        let widest = standing.iter().map(|it| it.1.radius).fold(0., f32::max);
        places(
            &standing,
            grid.closest_walkable(goal, widest).unwrap_or(goal),
            grid.map(),
        )
    });
    let Some(group) = orders
        .first()
        .map(|&(first, _)| (first, goal.to_array().map(f32::to_bits)))
    else {
        return;
    };
    for ((entity, mut request), place) in orders.into_iter().zip(places) {
        (request.target, request.range) = (PathTarget::Point(place), None);
        commands.entity(entity).try_insert((
            request,
            March {
                group,
                place,
                pace: f32::INFINITY,
            },
        ));
    }
}

pub fn keep_pace(
    mut marchers: Query<(
        Entity,
        &mut March,
        &PathFollower,
        &FollowerState,
        Option<&PathRequest>,
    )>,
    mut commands: Commands,
) {
    let mut tempos: HashMap<_, Tempo> = HashMap::new();
    for (entity, march, follower, state, request) in &marchers {
        let (walker, order) = (&state.walker, PathTarget::Point(march.place));
        let is_walked = state
            .memory
            .order
            .is_some_and(|(target, ..)| target == order);
        let is_elsewhere = matches!(state.memory.guide, Guide::Waypoints | Guide::Field);
        if is_elsewhere
            || request.is_none_or(|it| it.target != order)
            || is_walked && walker.has_arrived()
        {
            commands.entity(entity).try_remove::<March>();
        } else if is_walked && walker.is_moving() && follower.speed > 0. {
            tempos
                .entry(march.group)
                .or_default()
                .include(walker.remaining, follower.speed);
        }
    }
    for (_, mut march, _, state, _) in &mut marchers {
        let tempo = tempos.get(&march.group);
        march.pace = tempo.map_or(f32::INFINITY, |it| it.pace(state.walker.remaining));
    }
}
