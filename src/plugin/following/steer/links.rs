//! Notes the link that a follower is at or on.

use bevy::prelude::*;

use super::AgentItem;
use crate::movement::crossing::Traverse;
use crate::plugin::following::FollowerState;
use crate::plugin::following::crossing::{Stage, Transit};
use crate::plugin::grids::{NavGrid, NavGrids, PathLink};

/// One that is this many times its slack from where its last step left it has been moved off its link.
const MOVED_OFF: f32 = 4.;

impl AgentItem<'_, '_> {
    /// Hands its position on to the system that takes it across.
    pub(super) fn stay_on_link(
        &self,
        FollowerState {
            walker,
            memory,
            step,
            ..
        }: &mut FollowerState,
        position: Vec2,
        has_moved: bool,
        grid: &NavGrid,
    ) {
        let is_near = step.gait.is_solid
            || position.distance(walker.target) <= MOVED_OFF * step.gait.slack(grid.map());
        if let Some(transit) = &mut memory.transit {
            transit.stage = match transit.stage {
                _ if !position.is_finite() => Stage::Cancelled,
                _ if has_moved && step.plane.grid == transit.link.to.grid => Stage::Finishing,
                Stage::Going if has_moved || !is_near => Stage::Cancelled,
                stage => stage,
            };
        }
        if self.follower.paused || self.follower.fault().is_some() {
            step.gait.speed = 0.;
        }
        (walker.position, walker.target) = (position, position);
    }

    /// Has it keep its place in the queue for a link, take one, or give that up.
    pub(super) fn queue_for(
        &self,
        link: Option<PathLink>,
        FollowerState {
            memory,
            step,
            walker,
            ..
        }: &mut FollowerState,
        grids: &NavGrids,
        grid: &NavGrid,
    ) {
        let kept = memory.transit.take().filter(|it| {
            link.is_some_and(|new| (new.key(), new.reversed) == (it.link.key(), it.link.reversed))
        });
        let Some(link) = link else {
            return;
        };
        let radius = self.avoidance.map(|it| step.room(it));
        let (radius, entry) = (
            radius
                .filter(|it| it.is_finite())
                .map_or(0., |it| it.max(0.)),
            link.from.point,
        );
        // Round a corner the nearest to the entry need not be the first.
        let is_last_stretch = walker.toward == entry
            && Traverse::is_in_queue(radius, walker.position.distance(entry));
        let stage = match walker.is_at_entry(entry, &step.gait, grid.map()) {
            true if grids.has_link(&link) => Stage::Queuing,
            _ if is_last_stretch => Stage::Nearing,
            _ => return,
        };
        let mut transit = Transit::new(link, radius);
        kept.iter()
            .for_each(|it| transit.traverse.take_over(&it.traverse));
        memory.transit = Some(Box::new(Transit { stage, ..transit }));
    }
}
