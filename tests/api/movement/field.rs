//! The default grid with many agents on it, whose every step is recorded.

use std::fmt::Write;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::stage::Stage;
use crate::support::app::{TestApp, app_with, at};

pub const RADIUS: f32 = 8.;
/// Beyond the bounds of the grid.
pub const EDGE: f32 = 1100.;

#[derive(Deref, DerefMut)]
pub struct Field {
    #[deref]
    stage: Stage,
    /// Each agent, with where it has been after each frame.
    trails: Vec<(Entity, Vec<Vec2>)>,
}

/// Points in columns of `rows`, round a centre.
pub fn ranks(count: u16, rows: u16, center: Vec2, spacing: f32) -> Vec<Vec2> {
    let middle = vec2((count.div_ceil(rows) - 1).into(), (rows - 1).into()) / 2.;
    let place = |index: u16| {
        center + (vec2((index / rows).into(), (index % rows).into()) - middle) * spacing
    };
    (0..count).map(place).collect()
}

pub fn to(goal: Vec2) -> PathRequest {
    PathRequest::to(goal).with_radius(RADIUS)
}

pub fn attack(target: Entity, range: f32) -> PathRequest {
    PathRequest::to_entity(target)
        .with_radius(RADIUS)
        .within(range)
}

impl Field {
    pub fn new() -> Self {
        Self::on(app_with(PathfindingPlugin::default()), 60.)
    }

    pub fn on(app: App, rate: f32) -> Self {
        Self {
            stage: Stage::on(app, rate),
            trails: Vec::new(),
        }
    }

    /// Spawns an entity whose trail is kept.
    pub fn track(&mut self, start: Vec2, parts: impl Bundle) -> Entity {
        let entity = self.app.spawn((at(start), parts));
        self.trails.push((entity, vec![start]));
        entity
    }

    /// Spawns an agent that avoids others, at speed 100.
    pub fn unit(&mut self, start: Vec2, orders: impl Bundle) -> Entity {
        let entity = self.track(start, (PathFollower::new(100.), Avoidance::default()));
        self.insert(entity, orders);
        entity
    }

    pub fn units<B: Bundle>(
        &mut self,
        starts: Vec<Vec2>,
        orders: impl Fn(Vec2) -> B,
    ) -> Vec<Entity> {
        starts
            .into_iter()
            .map(|start| self.unit(start, orders(start)))
            .collect()
    }

    pub fn stander(&mut self, place: Vec2, radius: f32) -> Entity {
        self.track(place, Avoidance::default().with_radius(radius))
    }

    /// A wall along x = 0 from edge to edge, but for some gaps, each from one y to another.
    pub fn wall_with_gaps(&mut self, gaps: &[[f32; 2]]) {
        let ends = [&[-EDGE], gaps.as_flattened(), &[EDGE]].concat();
        for ends in ends.chunks(2) {
            self.cuboid(
                vec2(0., ends[0].midpoint(ends[1])),
                5.,
                (ends[1] - ends[0]) / 2.,
            );
        }
    }

    pub fn frame(&mut self) {
        self.app.update();
        for (entity, trail) in &mut self.trails {
            trail.extend(
                self.stage
                    .app
                    .world()
                    .get::<Transform>(*entity)
                    .map(|it| it.translation.xy()),
            );
        }
    }

    pub fn play(&mut self, seconds: f32) {
        for _ in 0..(seconds * self.rate).round() as u32 {
            self.frame();
        }
    }

    /// Plays until something is so, and returns the seconds that took.
    #[track_caller]
    pub fn until(&mut self, limit: f32, is_done: impl Fn(&Self) -> bool) -> f32 {
        let mut seconds = 0.;
        while !is_done(self) {
            assert!(seconds < limit, "not done in {limit} s:{}", self.busy());
            self.frame();
            seconds += self.rate.recip();
        }
        println!("done in {seconds} s");
        seconds
    }

    /// Says what the first few are doing that have not come to rest at their goals.
    fn busy(&self) -> String {
        let describe = |(entity, trail): &(Entity, Vec<Vec2>)| {
            let (state, last) = (
                self.app.world().get::<FollowerState>(*entity)?,
                &trail[trail.len().saturating_sub(4)..],
            );
            let is_busy =
                state.status() != FollowerStatus::Arrived || last[0] != last[last.len() - 1];
            is_busy.then(|| format!("\n{entity} {last:.1?} {:?}", state.status()))
        };
        self.trails.iter().filter_map(describe).take(3).collect()
    }

    pub fn trail(&self, agent: Entity) -> &[Vec2] {
        &self.trails.iter().find(|it| it.0 == agent).unwrap().1
    }

    pub fn arrivals(&self, agent: Entity) -> Vec<Option<PartialReason>> {
        let own = self.log().arrivals.iter().filter(|it| it.entity == agent);
        own.map(|it| it.partial).collect()
    }

    pub fn have_arrived(&self, agents: &[Entity]) -> bool {
        agents
            .iter()
            .all(|&agent| self.status(agent) == FollowerStatus::Arrived)
    }

    /// Plays until nobody has moved for longer than the repath timer runs.
    #[track_caller]
    pub fn rest(&mut self, limit: f32) -> f32 {
        let frames = (1.2 * self.rate) as usize;
        let is_still = |trail: &[Vec2]| {
            trail.len() > frames
                && trail
                    .iter()
                    .rev()
                    .take(frames)
                    .all(|it| it.distance(trail[trail.len() - 1]) < 0.01)
        };
        self.play(0.1);
        self.until(limit + 1.2, |field| {
            field.trails.iter().all(|(_, trail)| is_still(trail))
        })
    }
}

/// With `NAVGRID_TRAILS` set to a folder, each test leaves a drawing of its last scene there.
impl Drop for Field {
    fn drop(&mut self) {
        let Some(folder) = std::env::var_os("NAVGRID_TRAILS") else {
            return;
        };
        let points = self.trails.iter().flat_map(|it| &it.1);
        let view = points
            .fold(Rect::EMPTY, |view, &point| view.union_point(point))
            .inflate(60.);
        let [x, y, width, height] = [view.min.x, view.min.y, view.width(), view.height()];
        let mut svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="{x} {y} {width} {height}">"#
        );
        for wall in &self.walls {
            let half = wall.collider.raw.compute_local_aabb().half_extents();
            let (
                Vec2 { x, y },
                Vec2 {
                    x: width,
                    y: height,
                },
            ) = (wall.position - half, 2. * half);
            _ = write!(
                svg,
                r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="gray"/>"#
            );
        }
        for (index, (entity, trail)) in self.trails.iter().enumerate() {
            let color = Srgba::from(Hsla::sequential_dispersed(index as u32).darker(0.1)).to_hex();
            let points: Vec<String> = trail
                .iter()
                .map(|it| format!("{},{}", it.x, it.y))
                .collect();
            let (points, Vec2 { x, y }, world) =
                (points.join(" "), trail[trail.len() - 1], self.app.world());
            let radius = world.get::<Avoidance>(*entity).and_then(|it| it.radius);
            let radius = radius
                .or_else(|| world.get::<PathRequest>(*entity)?.radius)
                .unwrap_or(RADIUS);
            _ = write!(
                svg,
                r#"<polyline points="{points}" fill="none" stroke="{color}" stroke-width="0.6"/>"#
            );
            _ = write!(
                svg,
                r#"<circle cx="{x}" cy="{y}" r="{radius}" fill="{color}" fill-opacity="0.5"/>"#
            );
        }
        let name = std::thread::current().name().unwrap().replace("::", "-");
        std::fs::write(
            std::path::Path::new(&folder).join(name + ".svg"),
            svg + "</svg>",
        )
        .unwrap();
    }
}
