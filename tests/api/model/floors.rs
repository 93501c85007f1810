//! The same for a world of several grids and links, with agents that walk. After each change, every path that is
//! not pending must be clear and take only links that are there, and a route must cost what a plain Dijkstra says.

use std::f32::consts::TAU;
use std::time::Duration;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;
use fastrand::Rng;

use super::physics::Physics;
use super::{STEPS_PER_WORLD, app_for};
use crate::support::app::{TestApp, at};
use crate::support::backend::for_each_backend;
use crate::support::judge::{Wall, assert_clear, cells, clearance};
use crate::support::linked::{Reference, walks};
use crate::support::process::number_from_env;
use crate::support::random::{between, cell_in, point_in};
use crate::support::reference::assert_near;

const BOUNDS: Rect = Rect {
    min: Vec2::splat(-80.),
    max: Vec2::splat(80.),
};
const RADIUS: f32 = 3.;

for_each_backend!(paths_follow_any_sequence_of_changes_to_links_and_grids);

#[derive(Clone, Copy)]
struct Span {
    entity: Entity,
    ends: [GridPoint; 2],
    cost: f32,
    is_two_way: bool,
}

struct Estate {
    app: App,
    rng: Rng,
    grids: Vec<GridId>,
    /// Each in the space of its grid.
    walls: Vec<(Entity, GridId, Wall)>,
    links: Vec<Span>,
    agents: Vec<Entity>,
    anchor: Entity,
}

/// Changes, each with its name and how often it is picked.
type Changes = &'static [(&'static str, usize, fn(&mut Estate) -> Option<()>)];

const CHANGES: Changes = &[
    ("nothing", 40, |_| Some(())),
    ("a lost wall", 4, |it| {
        it.rng
            .choice(0..it.walls.len())
            .map(|wall| it.walls.remove(wall).0)
            .map(|wall| _ = it.app.world_mut().try_despawn(wall))
    }),
    ("a new link", 12, Estate::add_link),
    ("a lost link", 3, |it| {
        it.rng
            .choice(0..it.links.len())
            .map(|link| it.links.remove(link).entity)
            .map(|link| it.app.edit(link).despawn())
    }),
    ("a changed link", 6, Estate::change_link),
    ("a link turned on or off", 4, |it| {
        it.rng
            .choice(&it.links)
            .map(|link| link.entity)
            .map(|link| it.toggle(link))
    }),
    ("a new grid", 3, Estate::add_grid),
    ("a replaced grid", 1, Estate::replace_grid),
    ("a lost grid", 1, Estate::lose_grid),
    ("a moved grid", 12, Estate::move_grid),
    ("a scroll", 2, Estate::scroll),
    ("a new agent", 6, Estate::replace_agent),
    ("a new goal", 8, Estate::redirect_agent),
    ("new settings", 1, Estate::change_settings),
];

impl Estate {
    fn grid(&self, id: GridId) -> &NavGrid {
        id.entity().map_or(self.app.grid(), |it| self.app.local(it))
    }

    /// The centre of a cell.
    fn point(&mut self) -> GridPoint {
        let (id, mut rng) = (*self.rng.choice(&self.grids).unwrap(), self.rng.fork());
        let grid = self.grid(id);
        (id, grid.cell_to_world(cell_in(&mut rng, grid)).unwrap()).into()
    }

    fn spawn_at(&mut self, GridPoint { grid, point }: GridPoint, bundle: impl Bundle) -> Entity {
        let entity = self.app.spawn((at(point), bundle));
        grid.entity()
            .map(|it| self.app.edit(entity).insert(ChildOf(it)).id());
        entity
    }

    fn toggle(&mut self, entity: Entity) {
        let mut entity = self.app.edit(entity);
        if entity.take::<Disabled>().is_none() {
            entity.insert(Disabled);
        }
    }

    fn add_wall<P: Physics>(&mut self) -> Option<()> {
        (self.walls.len() < 10).then_some(())?;
        let (place, collider) = (
            self.point(),
            Collider::cuboid(between(&mut self.rng, 10., 120.), 2.),
        );
        let wall = Wall {
            collider,
            position: place.point,
            angle: self.rng.f32() * TAU,
        };
        let [(shape, transform)] = P::shapes(&wall).try_into().ok()?;
        let entity = self.spawn_at(place, (Obstacle, shape));
        self.app.edit(entity).insert(transform);
        self.walls.push((entity, place.grid, wall));
        Some(())
    }

    fn add_link(&mut self) -> Option<()> {
        (self.links.len() < 12).then_some(())?;
        let entity = self.app.spawn(());
        self.set_link(entity)
    }

    fn change_link(&mut self) -> Option<()> {
        let link = self.rng.choice(0..self.links.len())?;
        let entity = self.links.remove(link).entity;
        self.set_link(entity)
    }

    fn set_link(&mut self, entity: Entity) -> Option<()> {
        let (ends, cost, is_two_way) = (
            [self.point(), self.point()],
            self.rng.choice([0., 5., 40., 150.])?,
            self.rng.bool(),
        );
        let mut link = NavLink::one_way(ends[0], ends[1]).with_cost(cost);
        link.two_way = is_two_way;
        self.app.edit(entity).insert(link);
        self.links.push(Span {
            entity,
            ends,
            cost,
            is_two_way,
        });
        Some(())
    }

    fn add_grid(&mut self) -> Option<()> {
        (self.grids.len() < 4).then_some(())?;
        let grid = LocalGrid::new(BOUNDS, self.rng.choice([5., 8., 16.])?);
        self.grids.push(self.app.spawn(grid).into());
        Some(())
    }

    fn replace_grid(&mut self) -> Option<()> {
        let id = *self.rng.choice(&self.grids)?;
        let grid = NavGrid::new(self.grid(id).bounds(), self.grid(id).cell_size()).unwrap();
        match id {
            GridId::Main => _ = self.app.insert_resource(grid),
            GridId::Local(entity) => _ = self.app.edit(entity).insert(LocalGrid::from(grid)),
        }
        Some(())
    }

    /// Its links stay, and are faulty.
    fn lose_grid(&mut self) -> Option<()> {
        let lost = *self.rng.choice(&self.grids)?;
        self.app.edit(lost.entity()?).despawn();
        self.grids.retain(|&it| it != lost);
        self.walls.retain(|it| it.1 != lost);
        self.agents
            .retain(|&it| self.app.world().get_entity(it).is_ok());
        Some(())
    }

    fn move_grid(&mut self) -> Option<()> {
        let (entity, point) = (
            self.rng.choice(&self.grids)?.entity()?,
            point_in(&mut self.rng, BOUNDS),
        );
        *self.app.transform_mut(entity) =
            at(point * 5.).with_rotation(Quat::from_rotation_z(self.rng.f32() * TAU));
        Some(())
    }

    fn scroll(&mut self) -> Option<()> {
        let point = point_in(&mut self.rng, BOUNDS) / 2.;
        self.app.edit(self.anchor).insert((GridAnchor, at(point)));
        Some(())
    }

    fn request(&mut self) -> PathRequest {
        let goal = self.point();
        let target = self
            .rng
            .choice(&self.agents)
            .copied()
            .filter(|_| self.rng.u32(..4) == 0);
        target
            .map_or(
                PathRequest::to(goal.point).on_grid(goal.grid),
                PathRequest::to_entity,
            )
            .with_radius(RADIUS)
    }

    fn replace_agent(&mut self) -> Option<()> {
        if self.agents.len() == 5 {
            let oldest = self.agents.remove(0);
            self.app.edit(oldest).despawn();
        }
        let (start, request) = (self.point(), self.request());
        let agent = self.spawn_at(start, (request, PathFollower::new(300.)));
        if self.rng.bool() {
            self.app.edit(agent).insert(Avoidance::default());
        }
        self.agents.push(agent);
        Some(())
    }

    fn redirect_agent(&mut self) -> Option<()> {
        let (agent, request) = (*self.rng.choice(&self.agents)?, self.request());
        self.app.edit(agent).insert(request);
        Some(())
    }

    fn change_settings(&mut self) -> Option<()> {
        let mut settings = self.app.settings_mut();
        settings.repath_interval = Duration::from_millis(self.rng.choice([0, 100, 60_000])?);
        settings.steps_per_frame = self.rng.choice([1, 100_000, 100_000])?;
        Some(())
    }

    fn walls_on(&self, grid: GridId) -> Vec<Wall> {
        self.walls
            .iter()
            .filter(|it| it.1 == grid)
            .map(|it| it.2.clone())
            .collect()
    }

    /// Each direction of each link that is on, and whose grids are there.
    fn ways(&self) -> impl Iterator<Item = Span> {
        let is_on = |it: &&Span| {
            !self.app.world().entity(it.entity).contains::<Disabled>()
                && it.ends.iter().all(|end| self.grids.contains(&end.grid))
        };
        let back = |it: Span| {
            it.is_two_way.then_some(Span {
                ends: [it.ends[1], it.ends[0]],
                ..it
            })
        };
        self.links
            .iter()
            .filter(is_on)
            .flat_map(move |&it| [Some(it), back(it)])
            .flatten()
    }

    fn check_cells(&self, slack: f32, context: &str) {
        for (id, grid) in self.grids.iter().map(|&it| (it, self.grid(it))) {
            let walls = self.walls_on(id);
            for (cell, point) in cells(grid)
                .step_by(7)
                .map(|it| (it, grid.cell_to_world(it).unwrap()))
            {
                let spare = clearance(&walls, point, point) - RADIUS;
                assert!(
                    if grid.is_walkable(cell, RADIUS) {
                        spare > 0.
                    } else {
                        spare < (slack + 0.75) * grid.cell_size()
                    },
                    "{context}: {id:?} {cell}"
                );
            }
        }
    }

    fn check_path(&self, path: &NavPath, context: &str) {
        for link in path.links() {
            let is_it = |it: Span| {
                Some(it.entity) == link.entity
                    && it.ends.map(|end| end.grid) == [link.from.grid, link.to.grid]
            };
            assert!(self.ways().any(is_it), "{context}: {link:?} is not there");
        }
        for (number, (grid, points)) in walks(path).enumerate() {
            let walls = self.walls_on(grid);
            let steps_out = number == 0
                && !(self.grid(grid).bounds().contains(points[0])
                    && clearance(&walls, points[0], points[0]) > RADIUS + 1.);
            assert_clear(&walls, &points[usize::from(steps_out)..], RADIUS, context);
        }
    }

    /// Only while each link's ends are on free cells does the reference know where they meet the grid.
    fn check_route(&mut self, context: &str) -> Option<usize> {
        let (ends, options) = (
            [self.point(), self.point()],
            PathOptions::from(RADIUS).with_smoothing(false),
        );
        let node = |at: GridPoint| {
            Some((
                self.grids.iter().position(|&it| it == at.grid)?,
                self.grid(at.grid).world_to_cell(at.point)?,
            ))
        };
        let free =
            |at: GridPoint| node(at).filter(|it| self.grid(at.grid).is_walkable(it.1, RADIUS));
        let ways = self
            .ways()
            .map(|it| Some((free(it.ends[0])?, free(it.ends[1])?, it.cost)))
            .collect::<Option<_>>()?;
        let reference = Reference::new(
            &Vec::from_iter(self.grids.iter().map(|&it| self.grid(it))),
            ways,
            &options,
        );
        let cost = *reference
            .costs_from(&[free(ends[0])?])
            .get(&free(ends[1])?)?;
        let path = self
            .app
            .ask(|all| all.find_path(ends[0], ends[1], options))
            .unwrap();
        assert_eq!(path.status(), PathStatus::Complete, "{context}");
        assert_near(path.cost(), cost, context);
        Some(path.links().len())
    }
}

fn paths_follow_any_sequence_of_changes_to_links_and_grids<P: Physics>() {
    let worlds = number_from_env("NAVGRID_STEPS")
        .unwrap_or(2000)
        .div_ceil(STEPS_PER_WORLD);
    let (first, mut routed, mut crossed) = (number_from_env("NAVGRID_SEED").unwrap_or(0), 0, 0);
    for seed in first..first + worlds {
        let mut app = app_for::<P>(seed);
        app.insert_resource(NavGrid::new(BOUNDS, 8.).unwrap());
        let (exits, anchor) = (
            crate::support::app::watch::<LinkExited>(&mut app),
            app.spawn(()),
        );
        let mut estate = Estate {
            app,
            rng: Rng::with_seed(seed),
            grids: vec![GridId::Main],
            walls: default(),
            links: default(),
            agents: default(),
            anchor,
        };
        let walls: Changes = const { &[("a new wall", 6, Estate::add_wall::<P>)] };
        let tickets = Vec::from_iter(
            CHANGES
                .iter()
                .chain(walls)
                .flat_map(|it| std::iter::repeat_n(it, it.1)),
        );
        for step in 0..STEPS_PER_WORLD {
            let (name, _, change) = estate.rng.choice(&tickets).unwrap();
            let context = format!(
                "seed {seed}, step {step}, after {}",
                change(&mut estate).map_or("nothing", |()| name)
            );
            estate.app.update();
            estate.check_cells(P::SLACK, &context);
            routed += estate.check_route(&context).unwrap_or(0);
            let paths = estate.agents.iter().map(|&it| estate.app.path(it));
            paths
                .filter(|it| it.status() != PathStatus::Pending)
                .for_each(|it| estate.check_path(it, &context));
        }
        crossed += exits().len();
    }
    println!("{routed} links in routes that were checked, {crossed} crossed");
    assert!(routed as u64 > 10 * worlds && crossed as u64 > 10 * worlds);
}
