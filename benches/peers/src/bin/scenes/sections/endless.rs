use anyhow::Result;
use bevy::{platform::collections::HashSet, prelude::*};
use bevy_navgrid::prelude::*;

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field, placed},
    motion::SPEED,
    stage::{Frames, SECOND, Stage},
};

pub const SECTION: Section = Section {
    name: "endless",
    about: "1,000 followers after a player whose grid scrolls, while chunks of colliders stream in and out",
    run,
};

const CHUNK: i32 = 64;
/// In cells a frame.
const STEP: Vec2 = vec2(0.4, 0.15);

#[derive(Component)]
struct Chunk(IVec2);

type Player<'w, 's> = Single<'w, 's, &'static mut Transform, With<GridAnchor>>;

/// Keeps the chunks within `reach` of the player, and spawns at most two in a frame.
fn stream(reach: i32) -> impl FnMut(Player, Query<(Entity, &Chunk)>, Commands) {
    let (pattern, mut loaded) = (Field::scattered(CHUNK), HashSet::new());
    move |mut player, chunks, mut commands| {
        player.translation += STEP.extend(0.);
        let around = IRect::from_center_half_size(
            player
                .translation
                .xy()
                .as_ivec2()
                .div_euclid(IVec2::splat(CHUNK)),
            IVec2::splat(reach),
        );
        for (entity, chunk) in chunks.iter().filter(|it| !around.contains(it.1.0)).take(2) {
            loaded.remove(&chunk.0);
            commands.entity(entity).despawn();
        }
        let most = if loaded.is_empty() { usize::MAX } else { 2 };
        for place in peers::map::cells_in(IRect {
            max: around.max + 1,
            ..around
        })
        .filter(|&it| loaded.insert(it))
        .take(most)
        {
            let chunk = commands
                .spawn((Chunk(place), Obstacle, placed((place * CHUNK).as_vec2())))
                .id();
            pattern
                .colliders
                .iter()
                .for_each(|parts| _ = commands.spawn((parts.clone(), ChildOf(chunk))));
        }
    }
}

fn run(context: &mut Context) -> Result<()> {
    for side in [256, 1024, 2048] {
        let ground = Field {
            size: IVec2::splat(side),
            colliders: Vec::new(),
        };
        let mut stage = Stage::new(&ground, 0);
        let player = stage
            .0
            .world_mut()
            .spawn((GridAnchor, placed(ground.bounds().center())))
            .id();
        let mut rng = fastrand::Rng::with_seed(2);
        stage
            .0
            .add_systems(Update, stream(side / CHUNK / 2 + 2))
            .world_mut()
            .spawn_batch((0..1000).map(|_| {
                let start = ground.bounds().center() + (vec2(rng.f32(), rng.f32()) - 0.5) * 240.;
                (
                    placed(start),
                    PathRequest::to_entity(player)
                        .with_radius(AGENT_RADIUS)
                        .within(2.),
                    PathFollower::new(SPEED),
                )
            }));
        stage.run(2 * SECOND);
        let (mut scrolling, mut others) = (Frames(Vec::new()), Frames(Vec::new()));
        for _ in 0..30 * SECOND {
            let (before, frame) = (stage.grid().bounds(), stage.frame());
            if stage.grid().bounds() == before {
                &mut others
            } else {
                &mut scrolling
            }
            .0
            .push(frame);
        }
        println!("  {side} x {side} cells:");
        scrolling.print("frames that scroll");
        others.print("the rest");
        let worst = scrolling.times().max().max(others.times().p99());
        context.verdicts.at_most(
            &format!("worst scroll or p99 of the rest on {side}, in milliseconds"),
            worst * 1e3,
            10.,
        );
    }
    Ok(())
}
