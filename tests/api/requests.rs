//! What a request can ask for, and the statuses that it gets.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy::reflect::ReflectFromReflect;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::*;

use crate::support::app::*;
use crate::support::judge::{Wall, assert_clear, assert_within};

/// The first answer to a request among some walls.
fn answer(walls: &[Wall], start: Vec2, request: PathRequest) -> NavPath {
    let mut app = app();
    for wall in walls {
        app.spawn((Obstacle, wall.collider.clone(), wall.transform()));
    }
    let agent = app.spawn((at(start), request));
    app.update();
    app.path(agent).clone()
}

fn block(half_width: f32, half_height: f32, x: f32, y: f32) -> Wall {
    Wall::new(Collider::cuboid(half_width, half_height), x, y)
}

/// A closed, hollow square round the origin.
fn pen(half: f32) -> Wall {
    let corners = [(-1., -1.), (1., -1.), (1., 1.), (-1., 1.), (-1., -1.)];
    let corners = corners.map(|corner| Vec2::from(corner) * half);
    Wall::new(Collider::polyline(corners.to_vec(), None), 0., 0.)
}

#[test]
fn without_smoothing_a_path_keeps_to_the_steps_of_the_grid() {
    let walls = [block(10., 50., 0., 0.)];
    let (start, goal) = (Vec2::new(-101., 1.), Vec2::new(99., 33.));
    let smooth = answer(&walls, start, PathRequest::to(goal));
    let [eight, four] = [Neighbors::Eight, Neighbors::Four].map(|neighbors| {
        let request = PathRequest::to(goal).with_neighbors(neighbors);
        let path = answer(&walls, start, request.with_smoothing(false));
        assert_eq!(path.points(), path.grid_points());
        assert_eq!((path.points()[0], end_of(&path)), (start, goal));
        for leg in path.points()[1..path.points().len() - 1].windows(2) {
            let step = (leg[1] - leg[0]).abs();
            assert_eq!(leg[0].rem_euclid(Vec2::splat(5.)), Vec2::splat(2.5));
            assert!(step.min_element() == 0. || neighbors == Neighbors::Eight && step.x == step.y);
        }
        path.length()
    });
    assert!(smooth.length() < eight && eight < four);
}

#[test]
fn the_radius_is_that_of_the_agents_collider_unless_one_is_given() {
    let mut app = app();
    app.spawn(barrier(-300., 0.));
    let (start, request) = crossing();
    let agents = [
        app.spawn(crossing()),
        app.spawn((crossing(), Collider::cuboid(12., 16.))),
        app.spawn((
            start.with_scale(Vec3::splat(3.)),
            request.clone(),
            Collider::ball(5.),
        )),
        app.spawn((start, request.with_radius(4.), Collider::ball(30.))),
    ];
    let height = |path: &NavPath| path.points().iter().map(|p| p.y).fold(0., f32::max);
    app.update();
    for (agent, radius) in agents.into_iter().zip([0., 20., 15., 4.]) {
        assert_within(height(app.path(agent)), radius + 0.6, 0.6);
    }
    app.edit(agents[1]).insert(Collider::ball(40.));
    app.update();
    assert_within(height(app.path(agents[1])), 40.6, 0.6);
}

#[test]
fn the_start_and_the_target_are_in_world_space() {
    let mut app = app();
    let [left, right] = [-100., 100.].map(|x| app.spawn(xy(x, 0.).with_scale(Vec3::splat(2.))));
    let target = app.spawn((xy(0., 20.), ChildOf(right)));
    let agent = app.spawn((xy(0., 10.), ChildOf(left), PathRequest::to_entity(target)));
    app.update();
    assert_eq!(
        app.path(agent).points(),
        [Vec2::new(-100., 20.), Vec2::new(100., 40.)]
    );
}

#[test]
fn a_target_that_vanishes_fails_the_request_at_once() {
    let ways: [fn(EntityWorldMut); 2] = [|e| e.despawn(), |mut e| _ = e.insert(Disabled)];
    for vanish in ways {
        let mut app = app();
        let target = app.spawn(xy(100., 0.));
        let agent = app.spawn(PathRequest::to_entity(target));
        app.update();
        assert_eq!(app.path(agent).status(), PathStatus::Complete);
        vanish(app.edit(target));
        app.update();
        assert_eq!(
            app.path(agent).status(),
            PathStatus::Failed(PathError::TargetMissing(target))
        );
        assert_eq!(app.path(agent).points(), []);
    }
}

#[test]
fn an_invalid_request_fails_once_with_its_cause() {
    let (start, good) = crossing();
    let missing = PathRequest::to_entity(Entity::PLACEHOLDER);
    for (from, request, cause) in [
        (xy(f32::NAN, 0.), good.clone(), "the start [NaN, "),
        (
            start,
            PathRequest::to(Vec2::INFINITY),
            "the goal [inf, inf] is not finite",
        ),
        (
            start,
            PathRequest::to(Vec2::NAN),
            "the goal [NaN, NaN] is not finite",
        ),
        (
            start,
            good.clone().with_radius(-1.),
            "from 0 to 256 cells, but is -1",
        ),
        (start, good.clone().with_radius(f32::NAN), "radius must be"),
        (start, good.clone().with_radius(1e9), "but is 1000000000"),
        (
            start,
            good.clone().within(-3.),
            "range must be zero or more, but is -3",
        ),
        (start, good.clone().within(f32::NAN), "range must be"),
        (start, missing, "does not exist"),
    ] {
        let mut app = app();
        let events = watch::<PathStatusChanged>(&mut app);
        let [bad, other] = [app.spawn((from, request)), app.spawn(crossing())];
        app.run_frames(70);
        let status = app.path(bad).status();
        assert!(
            matches!(status, PathStatus::Failed(_)) && status.to_string().contains(cause),
            "{status}"
        );
        assert_eq!(
            events().iter().filter(|event| event.entity == bad).count(),
            1,
            "{status}"
        );
        assert_eq!(app.path(other).status(), PathStatus::Complete);

        app.edit(bad).insert(crossing());
        app.run_frames(60);
        assert_eq!(app.path(bad), app.path(other), "{status}");
    }
}

#[test]
fn a_goal_that_cannot_be_reached_gives_a_partial_path_with_the_reason() {
    use PartialReason::*;
    let start = Vec2::new(-200., 2.5);
    for (wall, goal, reason, end) in [
        (
            block(50., 50., 0., 0.),
            (40., 2.5),
            GoalBlocked,
            (52.5, 2.5),
        ),
        (block(50., 50., 0., 0.), (0., 2.5), GoalBlocked, (2.5, 52.5)),
        (pen(51.), (40., 2.5), SealedOff, (57.5, 2.5)),
        (pen(51.), (900., 102.5), GoalOutside, (247.5, 102.5)),
    ] {
        let (walls, goal) = ([wall], Vec2::from(goal));
        let path = answer(&walls, start, PathRequest::to(goal));
        assert_eq!(path.status(), PathStatus::Partial(reason));
        assert_within(end_of(&path).distance(goal), goal.distance(end.into()), 2.5);
        assert_clear(&walls, path.points(), 0., &format!("to {goal}"));
    }
}

#[test]
fn among_equally_close_ends_a_partial_path_takes_the_near_side() {
    for side in [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y] {
        let path = answer(
            &[block(50., 50., 0., 0.)],
            side * 200.,
            PathRequest::to(Vec2::ZERO),
        );
        assert_within(path.length(), 147.5, 0.1);
    }
}

#[test]
fn a_goal_in_a_blocked_cell_is_reached_if_the_agent_fits_there() {
    let goal = Vec2::new(54.5, 1.);
    let path = answer(
        &[block(54., 54., 0., 0.)],
        Vec2::new(-200., 0.),
        PathRequest::to(goal),
    );
    assert_eq!((path.status(), end_of(&path)), (PathStatus::Complete, goal));
}

#[test]
fn a_bad_start_steps_out_by_the_shortest_way() {
    let walls = [block(50., 50., 0., 0.)];
    for (start, radius, footing) in [
        ((40., 10.), 0., (50., 10.)),
        ((10., -40.), 8., (10., -58.)),
        ((53., 10.), 8., (58., 10.)),
        ((400., 100.), 0., (250., 100.)),
    ] {
        let request = PathRequest::to(Vec2::new(-200., 0.)).with_radius(radius);
        let path = answer(&walls, start.into(), request);
        assert_eq!(
            (path.status(), path.points()[0]),
            (PathStatus::Complete, start.into())
        );
        assert_within(path.points()[1].distance(footing.into()), 0., 0.1);
        assert_clear(
            &walls,
            &path.points()[1..],
            radius,
            &format!("from {start:?}"),
        );
    }
}

#[test]
fn stepping_out_never_crosses_a_wall() {
    // The nearest free ground is just over the fence, but the way out is along the alley.
    let walls = [block(0.5, 60., 0., 0.), block(50., 60., -60., 0.)];
    let request = PathRequest::to(Vec2::new(100., 0.)).with_radius(8.);
    let path = answer(&walls, Vec2::new(-2., 10.), request.clone());
    assert_eq!(path.status(), PathStatus::Complete);
    assert_clear(&walls, path.points(), 0., "out of the alley");

    let path = answer(&[pen(6.)], Vec2::ZERO, request);
    assert_eq!(path.status(), PathStatus::Failed(PathError::StartEnclosed));
}

#[test]
fn a_long_narrow_alley_is_left_along_its_length() {
    for angle in [0., 0.1, 0.45, 1.3, 2.] {
        let across = Vec2::from_angle(angle) * 6.;
        let walls = [across, -across].map(|side| Wall {
            angle,
            ..block(1., 150., side.x, side.y)
        });
        let path = answer(
            &walls,
            Vec2::ZERO,
            PathRequest::to(Vec2::splat(200.)).with_radius(8.),
        );
        assert_eq!(path.status(), PathStatus::Complete, "angle {angle}");
        assert_clear(&walls, path.points(), 0., "out of the alley");
    }
}

#[test]
fn a_range_ends_the_path_where_it_first_comes_near_enough() {
    let (start, goal) = (Vec2::new(-200., 0.), Vec2::new(30., 0.));
    for walls in [
        vec![],
        vec![block(10., 80., -100., 0.)],
        vec![block(20., 20., 30., 0.)],
    ] {
        for smooth in [true, false] {
            let path = answer(
                &walls,
                start,
                PathRequest::to(goal).within(40.).with_smoothing(smooth),
            );
            assert_eq!(path.status(), PathStatus::Complete);
            assert_within(end_of(&path).distance(goal), 39.95, 0.05);
            assert_clear(&walls, path.points(), 0., "within range");
        }
    }
    let there = answer(&[], start, PathRequest::to(goal).within(f32::INFINITY));
    assert_eq!((there.status(), there.length()), (PathStatus::Complete, 0.));
    let short = answer(
        &[block(60., 60., 30., 0.)],
        start,
        PathRequest::to(goal).within(40.),
    );
    assert_eq!(
        short.status(),
        PathStatus::Partial(PartialReason::GoalBlocked)
    );
}

#[test]
fn a_range_to_a_building_is_measured_to_its_collider() {
    let building = Wall {
        angle: 0.5,
        ..block(70., 30., 100., 20.)
    };
    for (range, radius, gap) in [(25., 6., 25.), (0., 6., 6.), (0., 0., 0.)] {
        for is_hidden in [false, true] {
            let mut app = app();
            if is_hidden {
                app.spawn(barrier(-120., 120.));
            }
            let target = app.spawn((Obstacle, building.collider.clone(), building.transform()));
            let request = PathRequest::to_entity(target).with_radius(radius);
            let near = app.spawn((xy(-200., 0.), request.clone().within(range)));
            let exact = app.spawn((xy(-200., 0.), request));
            app.update();
            let path = app.path(near);
            assert_eq!(path.status(), PathStatus::Complete);
            assert_within(building.distance(end_of(path), end_of(path)), gap, 0.1);
            assert_clear(
                std::slice::from_ref(&building),
                path.points(),
                radius,
                "to the building",
            );
            assert_eq!(
                app.path(exact).status(),
                PathStatus::Partial(PartialReason::GoalBlocked)
            );
        }
    }
}

#[test]
fn each_change_of_status_is_announced_once() {
    use PathStatus::*;
    let mut app = app();
    let events = watch::<PathStatusChanged>(&mut app);
    let target = app.spawn(xy(100., 0.));
    let agent = app.spawn((xy(-100., 0.), PathRequest::to_entity(target)));
    app.update();
    app.spawn(barrier(-50., 50.));
    app.run_frames(70);
    let seal = app.spawn(barrier(-300., 300.));
    app.run_frames(70);
    app.edit(seal).despawn();
    app.run_frames(70);
    app.edit(target).despawn();
    app.run_frames(70);

    let (sealed, lost) = (
        Partial(PartialReason::SealedOff),
        Failed(PathError::TargetMissing(target)),
    );
    let seen: Vec<_> = events()
        .iter()
        .map(|e| (e.entity, [e.previous, e.status]))
        .collect();
    let changes = [
        [Pending, Complete],
        [Complete, sealed],
        [sealed, Complete],
        [Complete, lost],
    ];
    assert_eq!(seen, changes.map(|change| (agent, change)));
}

#[test]
fn an_observer_may_despawn_the_agents_that_are_being_announced() {
    let mut app = app();
    let agents = [(); 2].map(|()| app.spawn(crossing()));
    app.add_observer(move |_: On<PathStatusChanged>, mut commands: Commands| {
        agents
            .iter()
            .for_each(|&agent| commands.entity(agent).try_despawn());
    });
    app.run_frames(2);
    assert!(
        agents
            .iter()
            .all(|&agent| app.world().get_entity(agent).is_err())
    );
}

#[test]
fn removing_a_request_leaves_nothing_behind() {
    let mut app = app();
    let events = watch::<PathStatusChanged>(&mut app);
    let (start, request) = crossing();
    let (agent, plain) = (app.spawn(start), app.spawn(start));
    for _ in 0..2 {
        app.edit(agent).insert(request.clone());
        assert_eq!(app.path(agent), &NavPath::default());
        app.update();
        assert_eq!((app.path(agent).length(), events().len()), (200., 1));
        app.edit(agent).remove::<PathRequest>();
        let [left, expected] = [agent, plain].map(|entity| app.edit(entity).archetype().id());
        assert_eq!(left, expected);
    }
}

#[test]
fn public_components_and_resources_can_be_read_and_edited_by_reflection() {
    let mut app = app();
    let (agent, wall) = (app.spawn(crossing()), app.spawn(barrier(-50., 50.)));
    app.update();
    let registry = app.world().resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let named = |name: &str| registry.get_with_short_type_path(name).expect(name);
    for name in ["NavGrid", "PathfindingSettings", "PathfindingStats"] {
        assert!(named(name).data::<ReflectResource>().is_some(), "{name}");
    }
    for (name, entity) in [
        ("Obstacle", wall),
        ("NavPath", agent),
        ("PathRequest", agent),
    ] {
        let component = named(name).data::<ReflectComponent>().unwrap();
        let value = component
            .reflect(app.world().entity(entity))
            .unwrap()
            .to_dynamic();
        #[cfg(bevy_0_20)]
        let value = value.unwrap();
        let copier = named(name).data::<ReflectFromReflect>().unwrap();
        assert!(copier.from_reflect(&*value).is_some(), "{name}");
    }

    let component = named("PathRequest").data::<ReflectComponent>().unwrap();
    component.apply(app.edit(agent), &PathRequest::to(Vec2::new(-100., 70.)));
    app.update();
    assert_eq!(app.path(agent).length(), 70.);
}

#[test]
fn a_request_edited_while_disabled_is_solved_once_enabled() {
    let mut app = crate::support::app::app_with(PathfindingPlugin::default());
    let agent = app.spawn(PathRequest::to(Vec2::X * 50.));
    app.update();
    let edited = (
        bevy::ecs::entity_disabling::Disabled,
        PathRequest::to(Vec2::Y * 70.),
    );
    app.edit(agent).insert(edited);
    (0..3).for_each(|_| app.update());
    app.edit(agent)
        .remove::<bevy::ecs::entity_disabling::Disabled>();
    app.update();
    assert_eq!(app.path(agent).points().last(), Some(&(Vec2::Y * 70.)));
}

#[test]
fn targets_are_mapped_when_entities_are() {
    let [old, new] = [1, 2].map(|index| Entity::from_raw_u32(index).unwrap());
    let (mut request, mut chase) = (PathRequest::to_entity(old), Chase::new(old));
    Component::map_entities(&mut request, &mut (old, new));
    Component::map_entities(&mut chase, &mut (old, new));
    assert_eq!(
        (request.target, chase.target),
        (PathTarget::Entity(new), new)
    );
}
