//! Walks the same crowds with `bevy_navgrid` and `bevy_landmass`, and prints a Markdown table.

mod landmass;
mod navgrid;
mod scene;
mod trial;

use bevy::prelude::*;

use scene::Scene;
use trial::SetUp;

const USAGE: &str = "usage: crowd [--only LIBRARY] [doorway | AGENTS]...";
const DEFAULT_SCENES: [&str; 4] = ["doorway", "1000", "3000", "10000"];
const LIBRARIES: [(&str, SetUp); 3] = [
    ("bevy_navgrid", navgrid::set_up),
    ("bevy_landmass", |app, scene| {
        landmass::set_up(app, scene, None)
    }),
    // It looks no further for neighbours than bevy_navgrid does.
    ("bevy_landmass-near", |app, scene| {
        landmass::set_up(app, scene, Some(6.))
    }),
];

fn main() -> Result {
    let mut arguments = pico_args::Arguments::from_env();
    let only: Option<String> = arguments.opt_value_from_str("--only")?;
    let mut libraries = LIBRARIES.to_vec();
    libraries.retain(|(name, _)| only.as_ref().is_none_or(|only| only == name));
    if libraries.is_empty() {
        return Err(format!("the libraries are {:?}", LIBRARIES.map(|(name, _)| name)).into());
    }
    let mut scenes = Vec::new();
    while let Some(scene) = arguments.opt_free_from_fn(parse_scene)? {
        scenes.push(scene);
    }
    if scenes.is_empty() {
        scenes = DEFAULT_SCENES
            .into_iter()
            .map(parse_scene)
            .collect::<Result<_, _>>()?;
    }

    println!("| Scene | Agents | Library | Frame | Arrived | Worst overlap | Worst in a wall |");
    println!("|---|--:|---|--:|--:|--:|--:|");
    for scene in &scenes {
        for &(library, set_up) in &libraries {
            let figures = trial::run(scene, set_up)?;
            println!(
                "| {} | {} | {library} | {:.2} ms | {:.1}% | {:.0}% | {:.0}% |",
                scene.name,
                scene.trips.len(),
                figures.frame.as_secs_f64() * 1e3,
                figures.arrived * 100.,
                figures.overlap * 100.,
                figures.in_wall * 100.,
            );
        }
    }
    Ok(())
}

fn parse_scene(word: &str) -> Result<Scene, &'static str> {
    match word.parse() {
        Ok(agents @ 1..=100_000) => Ok(Scene::city(agents)),
        _ if word == "doorway" => Ok(Scene::doorway()),
        _ => Err(USAGE),
    }
}
