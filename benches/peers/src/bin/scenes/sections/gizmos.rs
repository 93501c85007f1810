use anyhow::Result;
use bevy::{gizmos::GizmoPlugin, mesh::MeshPlugin, prelude::*};
use bevy_navgrid::prelude::*;
use peers::measure::duration;

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field},
    stage::{SECOND, Stage, bare_app},
};

pub const SECTION: Section = Section {
    name: "gizmos",
    about: "debug drawing on 2048 x 2048 cells with 200 paths, against none",
    run,
};

/// Each view's name, and whether it shows paths, grid lines and blocked cells.
const VIEWS: [(&str, [bool; 3]); 5] = [
    ("nothing", [false, false, false]),
    ("paths", [true, false, false]),
    ("grid lines", [false, true, false]),
    ("blocked cells", [false, false, true]),
    ("all three", [true, true, true]),
];

fn run(_: &mut Context) -> Result<()> {
    println!("  The CPU's share only: there is no camera and nothing is rendered.");
    let field = Field::scattered(2048);
    let pairs = Field::standard().places(AGENT_RADIUS)?.pairs(200);
    for moving in [0, 1] {
        let mut app = bare_app(&field, moving);
        app.add_plugins((AssetPlugin::default(), MeshPlugin, GizmoPlugin));
        let mut stage = Stage::from_app(app, &field).settle(AGENT_RADIUS);
        stage.spawn_agents(&pairs);
        stage.drain()?;
        let mut hidden = None;
        for (name, shown) in VIEWS {
            show(&mut stage, shown);
            let first = stage.frame().seconds;
            let mean = stage.run(SECOND / 2).times().mean();
            let ratio = mean / *hidden.get_or_insert(mean);
            let [first, mean] = [first, mean].map(duration);
            println!(
                "  {moving} moving, {name:<14}first frame {first:>9}, then {mean:>9}, {ratio:.1} times nothing"
            );
        }
    }
    Ok(())
}

fn show(stage: &mut Stage, shown: [bool; 3]) {
    let mut store = stage.0.world_mut().resource_mut::<GizmoConfigStore>();
    let (_, gizmos) = store.config_mut::<PathGizmos>();
    [gizmos.path, gizmos.grid, gizmos.blocked] = shown.map(|shown| shown.then_some(Color::WHITE));
    gizmos.radius = AGENT_RADIUS;
}
