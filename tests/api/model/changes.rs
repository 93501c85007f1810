//! A small world, and the changes that a game could make to it.

use std::f32::consts::TAU;
use std::time::Duration;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::physics::Physics;
use crate::support::app::{TestApp, at};
use crate::support::random::{between, cell_in, cost_area, point_in};

const MAX_THINGS: usize = 9;
const AGENTS: usize = 4;

/// A change that has nothing to work on returns `None`.
type Change<P> = fn(&mut Model<P>) -> Option<()>;
/// Changes, each with its name and how often it is picked.
pub type Changes<P> = &'static [(&'static str, u32, Change<P>)];

pub struct Model<P: Physics> {
    pub app: App,
    pub rng: Rng,
    /// The entities that have, or had, a collider.
    pub things: Vec<Entity>,
    /// Each agent, with its radius and the kinds that it ignores.
    pub agents: Vec<(Entity, PathOptions)>,
    /// The terrain given to tiles in this level, in order.
    pub tiles: Vec<(IVec2, CostArea)>,
    shapes: Vec<(&'static str, P::Outfit)>,
}

impl<P: Physics> Model<P> {
    const CHANGES: Changes<P> = &[
        ("nothing", 30, |_| Some(())),
        ("a spawn", 16, Self::spawn),
        ("a despawn", 4, Self::despawn),
        ("a move", 8, Self::teleport),
        ("a nudge", 12, Self::nudge),
        ("a turn", 6, Self::turn),
        ("a rescale", 6, Self::rescale),
        ("a new shape", 5, |m| m.reshape(1.)),
        ("a lost shape", 1, |m| m.reshape(0.)),
        ("a new parent", 6, Self::reparent),
        ("a tag", 5, |m| m.toggle(Obstacle, 0.7)),
        ("a kind", 6, Self::set_kind),
        ("a disabled entity", 3, Self::disable),
        ("a tile", 8, Self::toggle_tile),
        ("a cost area", 6, Self::price_thing),
        ("a tile's cost", 4, Self::price_tile),
        ("a new level", 1, Self::new_level),
        ("a scope", 1, |m| {
            m.app
                .world_mut()
                .try_resource_scope(|_, _: Mut<NavGrid>| {})
        }),
        ("a pause", 2, Self::pause),
        ("new settings", 1, Self::change_settings),
        ("a new agent", 5, Self::replace_agent),
        ("a moved agent", 5, Self::move_agent),
        ("a new goal", 5, Self::redirect_agent),
    ];

    pub fn new(mut app: App, mut rng: Rng) -> Self {
        app.update();
        P::prepare(&mut app);
        let shapes = [2., 15., 30.].map(|size| P::every_shape(size * between(&mut rng, 0.8, 1.2)));
        let mut model = Self {
            app,
            rng,
            things: Vec::new(),
            agents: Vec::new(),
            tiles: Vec::new(),
            shapes: shapes.concat(),
        };
        model.new_level();
        for _ in 0..AGENTS {
            model.spawn();
            model.replace_agent();
        }
        model
    }

    /// Makes one change, and returns its name.
    pub fn change(&mut self) -> &'static str {
        let tickets = || {
            (Self::CHANGES.iter().chain(P::CHANGES))
                .flat_map(|c| std::iter::repeat_n(c, c.1 as usize))
        };
        let (name, _, change) = tickets().nth(self.rng.usize(..tickets().count())).unwrap();
        change(self).map_or("nothing", |()| name)
    }

    pub fn thing(&mut self) -> Option<Entity> {
        self.rng.choice(&self.things).copied()
    }

    /// A point that is now and then a little outside the bounds.
    pub fn point(&mut self) -> Vec2 {
        point_in(&mut self.rng, self.app.grid().bounds().inflate(4.))
    }

    fn shape(&mut self) -> P::Outfit {
        let (name, shape) = self.rng.choice(&self.shapes).unwrap().clone();
        // A half-space leaves so little of the world that it is kept rare.
        match name == "halfspace" && self.rng.u32(..4) > 0 {
            true => self.shape(),
            false => shape,
        }
    }

    pub fn scale(&mut self) -> Vec2 {
        let mut factor = || between(&mut self.rng, 0.5, 1.6) * [1., 1., -1.][self.rng.usize(..3)];
        Vec2::new(factor(), factor())
    }

    fn spawn(&mut self) -> Option<()> {
        (self.things.len() < MAX_THINGS).then_some(())?;
        let bundle = (Obstacle, self.shape(), at(self.point()));
        let entity = self.app.spawn(bundle);
        self.things.push(entity);
        P::equip(self.app.edit(entity), &mut self.rng);
        Some(())
    }

    fn despawn(&mut self) -> Option<()> {
        let entity = self.thing()?;
        self.app.edit(entity).despawn();
        (self.things).retain(|&thing| self.app.world().get_entity(thing).is_ok());
        Some(())
    }

    fn teleport(&mut self) -> Option<()> {
        let (entity, point) = (self.thing()?, self.point());
        let is_child = self.app.edit(entity).contains::<ChildOf>();
        *self.app.transform_mut(entity) = at(if is_child { point / 4. } else { point });
        Some(())
    }

    /// Always takes the same thing, so that it counts as moving.
    fn nudge(&mut self) -> Option<()> {
        let step = point_in(&mut self.rng, Rect::new(-3., -3., 3., 3.));
        self.app.transform_mut(*self.things.first()?).translation += step.extend(0.);
        Some(())
    }

    fn turn(&mut self) -> Option<()> {
        let entity = self.thing()?;
        self.app
            .transform_mut(entity)
            .rotate_z(self.rng.f32() * TAU);
        Some(())
    }

    fn rescale(&mut self) -> Option<()> {
        let (entity, scale) = (self.thing()?, self.scale());
        self.app.transform_mut(entity).scale = scale.extend(1.);
        Some(())
    }

    fn reshape(&mut self, chance: f32) -> Option<()> {
        let shape = self.shape();
        self.toggle(shape, chance)
    }

    /// A parent is always older than its child, so there are no loops.
    fn reparent(&mut self) -> Option<()> {
        let (child, parent) = (self.thing()?, self.thing()?);
        let age = |entity: Entity| self.things.iter().position(|&thing| thing == entity);
        if age(parent) < age(child) {
            self.app.edit(child).insert(ChildOf(parent));
            self.app.transform_mut(child).translation /= 4.;
        } else {
            self.app.edit(child).remove::<ChildOf>();
        }
        Some(())
    }

    /// A linear and an angular velocity.
    pub fn push(&mut self) -> (Vec2, f32) {
        let linear = point_in(&mut self.rng, Rect::new(-40., -40., 40., 40.));
        (linear, between(&mut self.rng, -2., 2.))
    }

    fn set_kind(&mut self) -> Option<()> {
        let kind = ObstacleKind(self.rng.u8(..3));
        self.toggle(kind, 0.8)
    }

    pub fn spoil(&mut self) -> Option<()> {
        let entity = self.thing()?;
        let mut transform = self.app.transform_mut(entity);
        match self.rng.bool() {
            true => transform.translation.x = f32::NAN,
            false => transform.scale = Vec3::ZERO,
        }
        Some(())
    }

    /// Leaves bodies alone: Rapier panics if one is disabled just after its mass has changed.
    fn disable(&mut self) -> Option<()> {
        let entity = self.thing()?;
        let mut entity = self.app.edit(entity);
        match self.rng.u32(..3) == 0 && !P::is_body(entity.as_readonly()) {
            true => entity.insert(Disabled),
            false => entity.remove::<Disabled>(),
        };
        Some(())
    }

    /// Inserts a component with the given chance, and otherwise removes it.
    pub fn toggle<C: Bundle>(&mut self, component: C, chance: f32) -> Option<()> {
        let entity = self.thing()?;
        match self.rng.f32() < chance {
            true => self.app.edit(entity).insert(component),
            false => self.app.edit(entity).remove::<C>(),
        };
        Some(())
    }

    /// Keeps to a few rows, so that walls are taken away as well as put up.
    fn toggle_tile(&mut self) -> Option<()> {
        let cell = cell_in(&mut self.rng, self.app.grid()) / 3 * 3;
        let is_wall = self.app.grid().is_wall(cell);
        self.app.grid_mut().set_wall(cell, !is_wall).ok()
    }

    /// Mostly takes the tag off too, since a tagged collider is an obstacle whatever it costs.
    fn price_thing(&mut self) -> Option<()> {
        let (entity, area) = (self.thing()?, cost_area(&mut self.rng));
        let mut entity = self.app.edit(entity);
        match self.rng.u32(..6) {
            0 | 1 => entity.remove::<CostArea>(),
            2 => entity.insert(area),
            _ => entity.insert(area).remove::<Obstacle>(),
        };
        Some(())
    }

    fn price_tile(&mut self) -> Option<()> {
        let cell = cell_in(&mut self.rng, self.app.grid()) / 3 * 3;
        let area = [cost_area(&mut self.rng), CostArea::new(1.)][self.rng.usize(..2)];
        self.tiles.push((cell, area));
        self.app.grid_mut().set_cost(cell, area).ok()
    }

    /// Some levels are more than a word of 64 cells wide or tall.
    fn new_level(&mut self) -> Option<()> {
        self.tiles.clear();
        let rng = &mut self.rng;
        let cell = between(rng, 7., 13.);
        let cells = Vec2::from([(20., 16.), (14., 18.), (67., 7.), (7., 67.)][rng.usize(..6) % 4]);
        let center = point_in(rng, Rect::new(-30., -30., 30., 30.));
        let bounds = Rect::from_center_size(center, (cells + rng.f32()) * cell);
        let grid = NavGrid::new(bounds, cell).unwrap();
        match rng.u32(..3) {
            0 => self.app.grid_mut().set_layout(bounds, cell).unwrap(),
            1 => *self.app.grid_mut() = grid,
            _ => _ = self.app.insert_resource(grid),
        }
        Some(())
    }

    fn pause(&mut self) -> Option<()> {
        P::set_paused(&mut self.app, self.rng.u32(..4) == 0);
        let mut time = self.app.world_mut().resource_mut::<Time<Virtual>>();
        match self.rng.u32(..4) {
            0 => time.pause(),
            _ => time.unpause(),
        }
        Some(())
    }

    fn change_settings(&mut self) -> Option<()> {
        let mut settings = self.app.settings_mut();
        settings.repath_interval = Duration::from_millis(self.rng.choice([0, 100, 1000, 60_000])?);
        settings.steps_per_frame = self.rng.choice([1, 100_000, 100_000])?;
        Some(())
    }

    fn target(&mut self) -> PathTarget {
        match self.thing().filter(|_| self.rng.u32(..4) == 0) {
            Some(thing) => PathTarget::Entity(thing),
            None => PathTarget::Point(self.point()),
        }
    }

    fn replace_agent(&mut self) -> Option<()> {
        if self.agents.len() == AGENTS {
            let (oldest, _) = self.agents.remove(0);
            self.app.edit(oldest).despawn();
        }
        let radius = between(&mut self.rng, -3., 9.).max(0.);
        let mut request = PathRequest::to(Vec2::ZERO).with_radius(radius);
        request.target = self.target();
        request.range = (self.rng.u32(..4) == 0).then(|| between(&mut self.rng, 0., 30.));
        request.smooth = self.rng.u32(..4) > 0;
        request.neighbors = self.rng.choice([Neighbors::Four, Neighbors::Eight])?;
        let start = at(self.point());
        let ignored = (0..3).filter(|_| self.rng.u32(..4) == 0).map(ObstacleKind);
        let options = ignored.fold(PathOptions::from(radius), PathOptions::ignoring);
        request.ignored.clone_from(&options.ignored);
        self.agents
            .push((self.app.spawn((start, request)), options));
        Some(())
    }

    /// Moves an agent along its path, or else anywhere.
    fn move_agent(&mut self) -> Option<()> {
        let &(agent, _) = self.rng.choice(&self.agents)?;
        let point = match *self.app.path(agent).points() {
            [from, to, ..] if self.rng.bool() => from.lerp(to, self.rng.f32()),
            _ => self.point(),
        };
        *self.app.transform_mut(agent) = at(point);
        Some(())
    }

    fn redirect_agent(&mut self) -> Option<()> {
        let &(agent, _) = self.rng.choice(&self.agents)?;
        let target = self.target();
        self.app.edit(agent).get_mut::<PathRequest>()?.target = target;
        Some(())
    }
}
