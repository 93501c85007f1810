use anyhow::Result;
use bevy::diagnostic::{DiagnosticsPlugin, DiagnosticsStore};

use super::{Context, Section};
use crate::{
    field::{AGENT_RADIUS, Field},
    stage::{Stage, bare_app},
};

pub const SECTION: Section = Section {
    name: "diagnostics",
    about: "what Bevy's diagnostics show during a burst of requests",
    run,
};

fn run(context: &mut Context) -> Result<()> {
    let field = Field::standard();
    let mut app = bare_app(&field, 50);
    app.add_plugins(DiagnosticsPlugin);
    let mut stage = Stage::from_app(app, &field);
    stage.spawn_agents(&field.places(AGENT_RADIUS)?.pairs(10_000));
    stage.run(3);
    let store = stage.0.world().resource::<DiagnosticsStore>();
    let mut lines: Vec<String> = store
        .iter()
        .filter_map(|diagnostic| {
            let value = diagnostic.value().filter(|&value| value > 0.)?;
            Some(format!(
                "  {:<32}{value:.3}{}",
                diagnostic.path().as_str(),
                diagnostic.suffix
            ))
        })
        .collect();
    lines.sort();
    println!("{}", lines.join("\n"));
    context.verdicts.at_least(
        "diagnostics with a reading above zero",
        lines.len() as f64,
        4.,
    );
    Ok(())
}
