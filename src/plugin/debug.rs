//! Draws the paths and, when asked, what the search sees.

use bevy::camera::Camera;
use bevy::gizmos::GizmoPlugin;
use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy_color::Color;

use super::following::FollowerState;
use super::grids::{
    GridId, GridPoint, NavGrid, NavGrids, NavPath, ObstacleKind, PathOptions, PathStatus,
};
use super::group::PathfindingSystems;
use crate::map::TerrainRules;

/// The most rows or columns drawn. A view that takes in more shows every second, every third and so on.
const MAX_LINES: i32 = 256;
/// How far, in world units, a camera that looks along the ground is taken to see.
const HORIZON: f32 = 1e7;

/// The gizmo config group for pathfinding. A colour of `None` hides its item.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn show_blocked_cells(mut store: ResMut<GizmoConfigStore>) {
///     let (config, gizmos) = store.config_mut::<PathGizmos>();
///     config.line.width = 3.;
///     gizmos.blocked = Some(Color::srgb(0.9, 0.3, 0.2));
///     gizmos.radius = 12.;
/// }
/// ```
#[derive(GizmoConfigGroup, Clone, Debug, Reflect)]
#[type_path = "bevy_navgrid::ecs::gizmos"]
#[reflect(Default)]
pub struct PathGizmos {
    /// Complete paths. Default green. `None` hides the paths of every status.
    pub path: Option<Color>,
    /// Partial paths. Default amber.
    pub partial: Option<Color>,
    /// What is left of a cut path while it waits to be solved. Default grey.
    pub pending: Option<Color>,
    /// A cross on each agent whose request has failed. Default magenta.
    pub failed: Option<Color>,
    /// The paths as they were before smoothing. Default hidden.
    pub grid_path: Option<Color>,
    /// The lines between cells. Default hidden.
    pub grid: Option<Color>,
    /// A stroke through the cells that are blocked for `radius`. Default hidden.
    pub blocked: Option<Color>,
    /// Whether to stroke the free cells, in a colour for each connected region. Default false.
    pub regions: bool,
    /// Whether to stroke dear cells in orange and cheap ones in blue, more strongly the further their
    /// cost is from 1. Default false.
    pub costs: bool,
    /// The radius of the agent that cells are shown for. Default 0.
    pub radius: f32,
    /// The terrain rules of that agent. Default none.
    pub terrain: TerrainRules,
    /// The kinds of obstacle that it passes through. Default none.
    #[reflect(default)]
    pub ignored: Vec<ObstacleKind>,
    /// Each link, with a ring at its ends and an arrowhead for each way that it leads. Default violet.
    pub links: Option<Color>,
    /// The edge of each grid. Default hidden.
    pub bounds: Option<Color>,
}

impl Default for PathGizmos {
    fn default() -> Self {
        Self {
            path: Some(Color::srgb_u8(0x30, 0xE0, 0x40)),
            partial: Some(Color::srgb_u8(0xF0, 0xB0, 0x30)),
            pending: Some(Color::srgb_u8(0xA0, 0xA0, 0xA0)),
            failed: Some(Color::srgb_u8(0xF0, 0x40, 0xD0)),
            grid_path: None,
            grid: None,
            blocked: None,
            regions: false,
            costs: false,
            radius: 0.,
            terrain: default(),
            ignored: Vec::new(),
            links: Some(Color::srgb_u8(0xB0, 0x80, 0xFF)),
            bounds: None,
        }
    }
}

/// The part of [`PathfindingPlugin`](crate::PathfindingPlugin) that draws [`PathGizmos`], in an app
/// that has Bevy's gizmos.
#[derive(Debug)]
#[non_exhaustive]
pub struct PathGizmosPlugin;

impl Plugin for PathGizmosPlugin {
    fn build(&self, app: &mut App) {
        register(app);
    }

    /// Bevy's gizmo plugin may have been added after this one.
    fn finish(&self, app: &mut App) {
        register(app);
    }
}

/// Sets up drawing, once, if the app has gizmos.
fn register(app: &mut App) {
    if app.is_plugin_added::<GizmoPlugin>() && !app.world().contains_resource::<Registered>() {
        let draw = (draw_grids, draw_links, draw_paths).chain();
        let draw = draw
            .after(PathfindingSystems::Obstacles)
            .after(PathfindingSystems::Solve);
        app.insert_resource(Registered)
            .init_gizmo_group::<PathGizmos>()
            .add_systems(PostUpdate, draw);
    }
}

#[derive(Resource)]
struct Registered;

/// Where to draw a point of a grid. In a 2D game that is at z = 0, whatever the grid's own z.
fn shown(frame: &Affine3A, point: Vec2) -> Vec3 {
    let point = frame.transform_point3(point.extend(0.));
    if frame.z_axis.xy() == Vec2::ZERO {
        point.with_z(0.)
    } else {
        point
    }
}

fn line_on<'a>(
    grids: &NavGrids,
    grid: GridId,
    points: &'a [Vec2],
) -> impl Iterator<Item = Vec3> + use<'a> {
    grids
        .frame(grid)
        .into_iter()
        .flat_map(move |frame| points.iter().map(move |&it| shown(&frame, it)))
}

fn draw_paths(
    mut gizmos: Gizmos<PathGizmos>,
    grids: NavGrids,
    paths: Query<(Entity, &NavPath, Option<&FollowerState>)>,
) {
    let style = gizmos.config_ext;
    if !gizmos.config.enabled || style.path.or(style.grid_path).is_none() {
        return;
    }
    for (entity, path, follower) in &paths {
        let line = |(grid, points)| line_on(&grids, grid, points);
        if let Some(color) = style.grid_path {
            gizmos.linestrip(path.walks(true).flat_map(line), color);
        }
        let color = style.path.and(match path.status() {
            PathStatus::Complete => style.path,
            PathStatus::Partial(_) => style.partial,
            PathStatus::Pending => style.pending,
            PathStatus::Failed(_) => style.failed,
        });
        let here = || {
            grids
                .locate(entity)
                .and_then(|it| Some(shown(&grids.frame(it.grid)?, it.point)))
        };
        match (color, path.status()) {
            (Some(color), PathStatus::Failed(_)) => {
                let turn = Quat::from_rotation_z(std::f32::consts::FRAC_PI_4);
                for axis in here()
                    .into_iter()
                    .flat_map(|at| [Vec3::X, Vec3::Y].map(|it| (at, turn * it * 12.)))
                {
                    gizmos.line(axis.0 + axis.1, axis.0 - axis.1, color);
                }
            }
            (Some(color), _) => {
                let progress = follower.and_then(|it| it.progress(path));
                let (walk, next) = progress.unwrap_or_default();
                let ahead = path
                    .walks(false)
                    .skip(walk)
                    .flat_map(line)
                    .skip(next.unwrap_or(0));
                gizmos.linestrip(
                    progress.and_then(|_| here()).into_iter().chain(ahead),
                    color,
                );
            }
            (None, _) => {}
        }
    }
}

fn draw_links(mut gizmos: Gizmos<PathGizmos>, grids: NavGrids) {
    let Some(color) = gizmos.config_ext.links.filter(|_| gizmos.config.enabled) else {
        return;
    };
    for link in grids.links() {
        let ends = link.ends.map(GridPoint::of).map(|end| {
            Some((
                end.point,
                grids.frame(end.grid)?,
                grids.get(end.grid)?.cell_size(),
            ))
        });
        let [Some(from), Some(to)] = ends else {
            continue;
        };
        gizmos.line(shown(&from.1, from.0), shown(&to.1, to.0), color);
        for ((point, frame, size), other, is_exit) in
            [(from, to, link.is_two_way), (to, from, true)]
        {
            let ring = (0..=12).map(|it| {
                point + Vec2::from_angle(it as f32 * std::f32::consts::TAU / 12.) * size / 2.
            });
            gizmos.linestrip(ring.map(|it| shown(&frame, it)), color);
            let back = ((frame.inverse() * other.1)
                .transform_point3(other.0.extend(0.))
                .xy()
                - point)
                .clamp_length_max(4. * size)
                / 8.;
            if is_exit {
                gizmos.linestrip(
                    [
                        2. * back + back.perp() / 2.,
                        back,
                        2. * back - back.perp() / 2.,
                    ]
                    .map(|it| shown(&frame, point + it)),
                    color,
                );
            }
        }
    }
}

fn draw_grids(
    mut gizmos: Gizmos<PathGizmos>,
    grids: NavGrids,
    cameras: Query<(&Camera, &GlobalTransform)>,
) {
    let style = gizmos.config_ext;
    let shows_cells = style.shades_cells() || style.grid.is_some();
    if !gizmos.config.enabled || !shows_cells && style.bounds.is_none() {
        return;
    }
    for (frame, grid) in grids
        .iter()
        .filter_map(|(id, grid)| Some((grids.frame(id)?, grid)))
    {
        let bounds @ Rect { min, max } = grid.bounds();
        if let Some(color) = style.bounds {
            gizmos.linestrip(
                [min, min.with_x(max.x), max, min.with_y(max.y), min].map(|it| shown(&frame, it)),
                color,
            );
        }
        let views = cameras.iter().filter_map(|it| view_of(it, frame.inverse()));
        let view = views.reduce(|a, b| a.union(b)).unwrap_or(bounds);
        if shows_cells && view.min.cmple(max).all() && view.max.cmpge(min).all() {
            draw_cells(&mut gizmos, grid, &frame, view);
        }
    }
}

impl PathGizmos {
    fn shades_cells(&self) -> bool {
        self.blocked.is_some() || self.regions || self.costs
    }
}

fn draw_cells(gizmos: &mut Gizmos<PathGizmos>, grid: &NavGrid, frame: &Affine3A, view: Rect) {
    let (style, layout) = (gizmos.config_ext, grid.layout());
    let [first, last] = [view.min, view.max].map(|corner| layout.cell_at(layout.to_grid(corner)));
    let step = (last - first).max_element() / MAX_LINES + 1;
    // Sticking to multiples of the step keeps the picture still while the camera pans.
    let (first, end) = (first / step * step, last + 1);
    let lines = |axis: usize| (first[axis]..end[axis]).step_by(step as usize);
    let at = |x: i32, y: f64| {
        shown(
            frame,
            layout.to_world((x.into(), y).into()).min(layout.bounds.max),
        )
    };

    if let Some(color) = style.grid {
        for x in lines(0).chain([end.x]) {
            gizmos.line(at(x, first.y.into()), at(x, end.y.into()), color);
        }
        for y in lines(1).chain([end.y]) {
            gizmos.line(at(first.x, y.into()), at(end.x, y.into()), color);
        }
    }
    let options = PathOptions {
        terrain: style.terrain.clone(),
        ignored: style.ignored.clone(),
        ..style.radius.into()
    };
    let Some(Ok(profile)) = style.shades_cells().then(|| options.profile(grid)) else {
        return;
    };
    let layer = &grid.map().layer(&profile.clearance).cells;
    let weights = grid.map().weights(&profile).filter(|_| style.costs);
    let rate = |cell: IVec2| weights.as_ref().map_or(1., |weights| weights.rate(cell)) as f32;
    let shade = |cell: IVec2| match layer.is_open(cell) {
        false => style.blocked,
        true if rate(cell) != 1. => Some(cost_color(rate(cell))),
        true => style.regions.then(|| region_color(layer.region(cell))),
    };
    for y in lines(1) {
        let (mut from, mut color) = (first.x, None);
        let shades = lines(0).map(|x| (x, shade(IVec2::new(x, y))));
        for (x, next) in shades.chain([(end.x, None)]) {
            if next != color {
                if let Some(color) = color {
                    gizmos.line(
                        at(from, f64::from(y) + 0.5),
                        at(x, f64::from(y) + 0.5),
                        color,
                    );
                }
                (from, color) = (x, next);
            }
        }
    }
}

/// Keeps to the hues from green to violet, since red would read as blocked.
fn region_color(region: u32) -> Color {
    Color::hsla(100. + (region % 180 * 67 % 180) as f32, 0.8, 0.5, 0.3)
}

fn cost_color(cost: f32) -> Color {
    let hue = if cost < 1. { 190. } else { 30. };
    Color::hsla(hue, 0.9, 0.55, (0.25 + 0.15 * cost.log2().abs()).min(0.9))
}

/// The part of a grid's plane that a camera shows. `into` leads from the world to that grid.
fn view_of((camera, transform): (&Camera, &GlobalTransform), into: Affine3A) -> Option<Rect> {
    let transform = into * transform.affine();
    let view_from_clip = camera.clip_from_view().inverse();
    let corners = [(-1., -1.), (-1., 1.), (1., -1.), (1., 1.)];
    corners.into_iter().try_fold(Rect::EMPTY, |view, (x, y)| {
        // Depth is reversed: 1 is the near plane.
        let [near, further] = [1., 0.5].map(|z| view_from_clip.project_point3(Vec3::new(x, y, z)));
        let from = transform.transform_point3(near);
        let direction = transform
            .transform_vector3(further - near)
            .try_normalize()?;
        // A ray that misses the plane passes above the horizon.
        let distance = Some(-from.z / direction.z)
            .filter(|&it| it >= 0.)
            .map_or(HORIZON, |it| it.min(HORIZON));
        camera
            .is_active
            .then(|| view.union_point((from + direction * distance).xy()))
    })
}
