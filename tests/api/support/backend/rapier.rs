//! Rapier's colliders, which are also what the judge measures.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::prelude::Collider;

use super::Backend;
use crate::support::app::{app_of, physics};
use crate::support::judge::Wall;

pub struct Rapier;

impl Backend for Rapier {
    type Shape = Collider;

    fn app(plugin: PathfindingPlugin, is_fixed: bool) -> App {
        match is_fixed {
            true => app_of((plugin, physics().in_fixed_schedule())),
            false => app_of((plugin, physics())),
        }
    }

    fn convert(piece: &Wall) -> Vec<(Collider, Transform)> {
        vec![(piece.collider.clone(), Transform::IDENTITY)]
    }

    fn shapes(wall: &Wall) -> Vec<(Collider, Transform)> {
        vec![(wall.collider.clone(), wall.transform())]
    }
}
