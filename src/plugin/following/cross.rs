//! Lines up the followers at each link, and gives those who are on one their steps.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bevy::ecs::query::QueryData;
use bevy::math::Affine3A;
use bevy::prelude::*;

use super::crossing::{Crossing, Stage, Transit};
use super::drive::Drive;
use super::{Avoidance, FollowerState, PathFollower};
use crate::movement::State;
use crate::movement::crossing::{Bystander, Queuers, Shore, Traverse};
use crate::plugin::grids::{GridId, GridPoint, NavGrids};
use crate::plugin::requests::Agents;
use crate::route::LinkKey;

/// Whether any follower is at a link or on one in this step.
#[derive(Resource, Default)]
pub struct Traffic(pub AtomicBool);

pub fn has_traffic(traffic: Res<Traffic>) -> bool {
    traffic.0.load(Relaxed)
}

#[derive(QueryData)]
#[query_data(mutable)]
pub struct Traveller {
    entity: Entity,
    follower: Option<(&'static PathFollower, &'static mut FollowerState)>,
    avoidance: Option<&'static Avoidance>,
}

type Travellers<'w, 's> = Query<'w, 's, Traveller, Or<(With<PathFollower>, With<Avoidance>)>>;

/// One direction of a link, and the avoidance group that lines up for it.
type File = (Option<LinkKey>, bool, Option<u8>);

/// The exit of a link at which someone needs a place, with all who are near it.
struct Exit {
    file: File,
    entry: GridPoint,
    at: GridPoint,
    sight: f32,
    avoidance: Avoidance,
    others: Vec<Bystander>,
}

/// Sorted along x.
#[derive(Default)]
struct Exits {
    list: Vec<Exit>,
    widest: f32,
}

impl Exits {
    /// The agent may be on a link, or in its queue. The file sees to those ahead on that, and two
    /// that are to change places must not wait for each other.
    fn tell(
        &mut self,
        grid: GridId,
        other: Bystander,
        avoidance: &Avoidance,
        transit: Option<&Transit>,
    ) {
        let (x, reach) = (other.position.x, self.widest + other.radius);
        let first = self.list.partition_point(|it| it.at.point.x < x - reach);
        for exit in self.list[first..]
            .iter_mut()
            .take_while(|it| it.at.point.x <= x + reach)
        {
            let is_near = exit.at.grid == grid
                && exit.at.point.distance(other.position) < exit.sight + other.radius;
            let own = transit.filter(|it| it.link.key() == exit.file.0);
            let leads_back = |it: &Transit| {
                !it.has_entered()
                    && it.link.to.grid == exit.entry.grid
                    && it.link.to.point.distance(exit.entry.point) < exit.sight
            };
            if is_near && exit.avoidance.avoids(avoidance) && !own.is_some_and(Transit::has_entered)
            {
                exit.others.push(Bystander {
                    velocity: other.velocity.filter(|_| !transit.is_some_and(leads_back)),
                    ..other
                });
            }
        }
    }
}

pub fn cross_links(
    mut travellers: Travellers,
    crossings: Query<&Crossing>,
    grids: NavGrids,
    agents: Agents,
) {
    let (mut line, mut exits) = (Vec::new(), Exits::default());
    for TravellerItem {
        entity,
        follower,
        avoidance,
    } in &mut travellers
    {
        if let Some((_, state)) = follower.filter(|it| it.1.memory.transit.is_some())
            && let FollowerState {
                memory,
                walker,
                step,
                ..
            } = state.into_inner()
            && let Some(transit) = &mut memory.transit
        {
            transit.heed(crossings.get(entity).ok(), walker.position);
            transit.traverse.queued += step.seconds;
            let (file, traverse) = (transit.file(avoidance), &transit.traverse);
            let gap =
                (!transit.has_entered()).then(|| walker.position.distance(transit.link.from.point));
            line.push((file, traverse.rank(gap), entity));
            if let Some(&avoidance) = avoidance.filter(|_| {
                transit.stage == Stage::Finishing
                    || transit.stage != Stage::Nearing && traverse.has_to_look(step.stride())
            }) {
                let sight = Traverse::sight(traverse.radius);
                exits.list.push(Exit {
                    file,
                    entry: transit.link.from,
                    at: transit.link.to,
                    sight,
                    avoidance,
                    others: Vec::new(),
                });
                exits.widest = exits.widest.max(sight);
            }
        }
    }
    line.sort_unstable_by(|a, b| {
        a.0.cmp(&b.0)
            .then(a.1.total_cmp(&b.1))
            .then(a.2.index_u32().cmp(&b.2.index_u32()))
    });
    exits.list.sort_by(|a, b| {
        a.at.point
            .x
            .total_cmp(&b.at.point.x)
            .then(a.file.cmp(&b.file))
            .then(b.sight.total_cmp(&a.sight))
    });
    exits.list.dedup_by_key(|it| it.file);
    let onlookers = (!exits.list.is_empty()).then(|| travellers.iter());
    for it in onlookers.into_iter().flatten() {
        if let Some((avoidance, (grid, other))) = it.avoidance.zip(it.bystander(&grids, &agents)) {
            let transit = it.follower.and_then(|it| it.1.memory.transit.as_ref());
            exits.tell(grid, other, avoidance, transit.map(|it| &**it));
        }
    }

    for file in line.chunk_by(|a, b| a.0 == b.0) {
        let (mut ahead, mut queuers, mut is_flowing) = (None, Queuers::default(), false);
        let exit = exits.list.iter().position(|it| it.file == file[0].0);
        for &(.., entity) in file {
            if let Ok(TravellerItem {
                follower: Some((_, state)),
                avoidance,
                ..
            }) = travellers.get_mut(entity)
            {
                let others = exit.map_or(&[][..], |it| &exits.list[it].others);
                let state = state.into_inner();
                if let Some(((grid, claim), avoidance)) =
                    take_step(state, &mut ahead, others, &grids).zip(avoidance)
                {
                    exits.tell(grid, claim, avoidance, None);
                }
                is_flowing |=
                    state.memory.is_crossing() && state.walker.target != state.walker.position;
                line_up(state, &mut queuers);
                if is_flowing {
                    state.walker.take_heart();
                }
            }
        }
    }
}

impl TravellerReadOnlyItem<'_, '_> {
    /// The room that it takes up, or on a link has claimed at the far end.
    fn bystander(&self, grids: &NavGrids, agents: &Agents) -> Option<(GridId, Bystander)> {
        let given = self.avoidance?.radius;
        let Some((
            _,
            FollowerState {
                walker,
                step,
                memory,
                ..
            },
        )) = self.follower
        else {
            let GridPoint {
                grid,
                point: position,
            } = agents.hierarchy.position(self.entity).ok()?;
            let radius = given
                .or_else(|| Some(agents.path_radius(self.entity, grids.get(grid)?.layout())))?;
            return Some((
                grid,
                Bystander {
                    position,
                    radius,
                    velocity: None,
                },
            ));
        };
        if let Some(transit) = memory.crossing() {
            return transit.claim(Vec2::ZERO);
        }
        let is_on_its_way =
            walker.state != State::Idle && !walker.has_arrived() && step.seconds > 0.;
        let velocity = is_on_its_way.then(|| (walker.target - walker.position) / step.seconds);
        Some((
            step.plane.grid,
            Bystander {
                position: walker.position,
                radius: step.room(self.avoidance?),
                velocity,
            },
        ))
    }
}

/// Keeps one who has yet to enter behind those before it.
fn line_up(FollowerState { memory, walker, .. }: &mut FollowerState, queuers: &mut Queuers) {
    let Some(transit) = memory
        .transit
        .as_ref()
        .filter(|it| it.is_in_the_way() && it.traverse.radius > 0.)
    else {
        return;
    };
    let (gap, has_entered) = (
        walker.position.distance(transit.link.from.point),
        transit.has_entered(),
    );
    let is_first = queuers.is_empty() && transit.stage == Stage::Queuing;
    let share = queuers.join(
        (walker.position, transit.traverse.radius, gap),
        walker.target - walker.position,
    );
    if !has_entered {
        walker.queue(if is_first { 0. } else { share });
    }
}

/// `ahead` is how far across the one before it in the file is. Returns the place that it has just claimed or taken.
fn take_step(
    FollowerState {
        memory,
        walker,
        step,
        ..
    }: &mut FollowerState,
    ahead: &mut Option<f32>,
    others: &[Bystander],
    grids: &NavGrids,
) -> Option<(GridId, Bystander)> {
    let (transit, position) = (memory.transit.as_deref_mut()?, walker.position);
    if transit.stage == Stage::Nearing {
        // Nobody behind it goes first.
        ahead.get_or_insert(0.);
        return None;
    }
    let (exit, had_place) = (transit.link.to, transit.traverse.landing.is_some());
    let Some(((far, into), own)) = grids
        .get(exit.grid)
        .zip(grids.frame(exit.grid))
        .zip(grids.frame(step.plane.grid))
    else {
        transit.stage = if transit.has_entered() {
            Stage::Cancelled
        } else {
            Stage::Queuing
        };
        return None;
    };
    let (share, traverse) = (transit.traverse.share, &mut transit.traverse);
    let shore = Shore {
        exit: exit.point,
        others,
        clearance: &step.gait.clearance,
        world: far.map(),
    };
    match transit.stage {
        Stage::Queuing | Stage::Going => {
            if traverse.advance((step.stride(), step.seconds), *ahead, &shore)
                && transit.stage == Stage::Queuing
            {
                // One step is all that it takes, even as it enters.
                let is_there = walker.target.distance(position) < step.stride() / 8.;
                transit.start = walker.target;
                transit.stage = if transit.link.manual {
                    Stage::Handed
                } else {
                    Stage::Going
                };
                traverse.share *= f32::from(is_there && !transit.link.manual);
            }
        }
        Stage::Finishing => traverse.finish(&shore),
        Stage::Nearing | Stage::Handed | Stage::Landed | Stage::Cancelled => {}
    }
    if traverse.share >= 1. && transit.stage != Stage::Cancelled {
        transit.stage = Stage::Landed;
    }
    *ahead = (!matches!(transit.stage, Stage::Landed | Stage::Cancelled)).then_some(traverse.share);

    let view = if exit.grid == step.plane.grid {
        Affine3A::IDENTITY
    } else {
        own.inverse() * into
    };
    let [end, swerve] = [
        view.transform_point3(exit.point.extend(0.)),
        view.transform_vector3(traverse.swerve().extend(0.)),
    ];
    let target = match transit.stage {
        Stage::Nearing | Stage::Queuing => return None,
        Stage::Handed if !transit.is_announced => transit.start,
        Stage::Handed | Stage::Cancelled => position,
        Stage::Finishing | Stage::Landed => (end + swerve).xy(),
        Stage::Going => transit.start.lerp(end.xy(), traverse.share) + swerve.xy(),
    };
    let is_held = transit.stage == Stage::Going && traverse.share == share && step.stride() > 0.;
    walker.cross(
        position,
        target,
        (step.stride(), step.seconds * f32::from(is_held)),
        &step.gait,
    );
    (step.drive, transit.rise) = (
        Drive::Transform,
        end.z * traverse.share * f32::from(transit.stage != Stage::Cancelled),
    );
    let velocity = ((target - position) / step.seconds).clamp_length_max(step.gait.speed);
    let has_landed = transit.stage == Stage::Landed;
    transit
        .claim(if has_landed && velocity.is_finite() {
            velocity
        } else {
            Vec2::ZERO
        })
        .filter(|_| has_landed || !had_place)
}

impl Transit {
    fn file(&self, avoidance: Option<&Avoidance>) -> File {
        (
            self.link.key(),
            self.link.reversed,
            avoidance.map(|it| it.group),
        )
    }

    fn claim(&self, velocity: Vec2) -> Option<(GridId, Bystander)> {
        let (position, radius) = (
            self.link.to.point + self.traverse.landing?,
            self.traverse.radius,
        );
        Some((
            self.link.to.grid,
            Bystander {
                position,
                radius,
                velocity: Some(velocity),
            },
        ))
    }

    /// Takes the game's orders.
    fn heed(&mut self, crossing: Option<&Crossing>, position: Vec2) {
        match (self.stage, crossing.map_or(Stage::Finishing, |it| it.stage)) {
            (Stage::Nearing | Stage::Queuing | Stage::Cancelled, _) => {}
            (Stage::Handed, Stage::Going) => {
                (self.stage, self.start) = (Stage::Going, position);
                self.traverse.look_again();
            }
            (_, order @ (Stage::Finishing | Stage::Cancelled)) => self.stage = order,
            _ => {}
        }
    }
}
