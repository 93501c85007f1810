use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::{Physics, sound_transform};
use crate::model::changes::{Changes, Model};
use crate::support::backend::nav_shape::{Hulls, NoPhysics, every_shape};
use crate::support::judge::Wall;

impl Physics for NoPhysics {
    type Outfit = (NavShape, Hulls);
    const CHANGES: Changes<Self> = &[("a faulty pose", 1, Model::spoil)];
    const SLACK: f32 = 0.06;

    fn every_shape(size: f32) -> Vec<(&'static str, Self::Outfit)> {
        every_shape(size)
    }

    fn walls(line: &[EntityRef]) -> Option<Vec<Wall>> {
        Some(line[0].get::<Hulls>()?.walls(sound_transform(line[0])?))
    }
}
