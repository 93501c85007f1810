//! Headless apps whose clock advances a sixtieth of a second a frame.

use std::time::Duration;

use anyhow::{Result, bail};
use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_navgrid::prelude::*;
use peers::measure::{Samples, duration, timed};

use crate::{
    field::{AGENT_RADIUS, Field, placed},
    motion::{Orbit, orbit},
};

/// Frames a second, and so frames between two ticks of the default timer.
pub const SECOND: usize = 60;

/// An app that holds the field's colliders, of which the first `moving` never rest.
pub fn bare_app(field: &Field, moving: usize) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f64(
            1. / SECOND as f64,
        )))
        .add_systems(Update, orbit);
    for (index, (collider, transform)) in field.colliders.iter().enumerate() {
        let mut entity = app
            .world_mut()
            .spawn((Obstacle, collider.clone(), *transform));
        if index < moving {
            entity.insert(Orbit::through(
                transform.translation.truncate(),
                index as f32,
            ));
        }
    }
    app
}

/// Finishes an app's plugins, as its runner would.
pub fn finished(mut app: App) -> App {
    app.finish();
    app.cleanup();
    app
}

/// An app with the plugin at its default settings.
pub struct Stage(pub App);

impl Stage {
    /// Has not run a frame yet.
    pub fn new(field: &Field, moving: usize) -> Self {
        Self::from_app(bare_app(field, moving), field)
    }

    pub fn from_app(mut app: App, field: &Field) -> Self {
        app.add_plugins(PathfindingPlugin::new(field.bounds(), 1.));
        Self(finished(app))
    }

    pub fn settled(field: &Field, moving: usize, radius: f32) -> Self {
        Self::new(field, moving).settle(radius)
    }

    /// Runs for two seconds, then precomputes everything for `radius`.
    pub fn settle(mut self, radius: f32) -> Self {
        self.run(2 * SECOND);
        self.0
            .world_mut()
            .resource_mut::<NavGrid>()
            .precompute(radius);
        self
    }

    pub fn grid(&self) -> &NavGrid {
        self.0.world().resource()
    }

    /// Spawns one agent of the usual radius for each start and goal.
    pub fn spawn_agents(&mut self, pairs: &[(Vec2, Vec2)]) -> Vec<Entity> {
        let agent = |&(start, goal): &(Vec2, Vec2)| {
            (
                placed(start),
                PathRequest::to(goal).with_radius(AGENT_RADIUS),
            )
        };
        self.0
            .world_mut()
            .spawn_batch(pairs.iter().map(agent))
            .collect()
    }

    pub fn paths(&mut self) -> Vec<&NavPath> {
        let world = self.0.world_mut();
        world.query::<&NavPath>().iter(world).collect()
    }

    pub fn frame(&mut self) -> Frame {
        let ((), seconds) = timed(|| self.0.update());
        let stats = self.0.world().resource::<PathfindingStats>();
        Frame {
            seconds,
            solves: stats.solves.into(),
            searches: stats.searches.into(),
            queued: stats.queued.into(),
            solve_seconds: stats.solve_time.as_secs_f64(),
            repair_seconds: stats.repair_time.as_secs_f64(),
        }
    }

    pub fn run(&mut self, frames: usize) -> Frames {
        Frames((0..frames).map(|_| self.frame()).collect())
    }

    /// Runs until no path is pending.
    pub fn drain(&mut self) -> Result<Frames> {
        let mut frames = Vec::new();
        while frames.len() < 100 * SECOND {
            frames.push(self.frame());
            if self
                .paths()
                .iter()
                .all(|path| !matches!(path.status(), PathStatus::Pending))
            {
                return Ok(Frames(frames));
            }
        }
        bail!("requests are still pending after {} frames", frames.len())
    }
}

/// One frame's time, and what the plugin says it did.
pub struct Frame {
    pub seconds: f64,
    pub solves: f64,
    pub searches: f64,
    pub queued: f64,
    pub solve_seconds: f64,
    pub repair_seconds: f64,
}

pub struct Frames(pub Vec<Frame>);

impl Frames {
    /// Runs the stages in turns of a second each, so that a busy spell on the machine falls on them all.
    pub fn in_turns<const N: usize>(mut stages: [&mut Stage; N], seconds: usize) -> [Frames; N] {
        let mut all = [(); N].map(|()| Frames(Vec::new()));
        for _ in 0..seconds {
            for (stage, frames) in stages.iter_mut().zip(&mut all) {
                frames.0.extend(stage.run(SECOND).0);
            }
        }
        all
    }

    pub fn of(&self, figure: impl Fn(&Frame) -> f64) -> Samples {
        self.0.iter().map(figure).collect()
    }

    pub fn times(&self) -> Samples {
        self.of(|frame| frame.seconds)
    }

    pub fn print(&self, label: &str) {
        let times = self.times();
        println!(
            "  {label}: {} frames, mean {}, median {}, p99 {}, worst {}",
            self.0.len(),
            duration(times.mean()),
            duration(times.median()),
            duration(times.p99()),
            duration(times.max()),
        );
        println!(
            "    a frame: {:.1} solves and {:.1} searches in {}, repair {}, {:.1} left queued",
            self.of(|frame| frame.solves).mean(),
            self.of(|frame| frame.searches).mean(),
            duration(self.of(|frame| frame.solve_seconds).mean()),
            duration(self.of(|frame| frame.repair_seconds).mean()),
            self.of(|frame| frame.queued).mean(),
        );
    }
}
