//! The sources of shapes. Tests that hold for all are written once, against [`Backend`].

#[cfg(feature = "avian")]
pub mod avian;
pub mod nav_shape;
#[cfg(feature = "rapier")]
pub mod rapier;

use bevy::prelude::*;
use bevy_navgrid::AsShape;
use bevy_navgrid::prelude::*;
use bevy_rapier2d::parry::math::Pose;

use super::judge::{Wall, pieces};

pub trait Backend: Sized + 'static {
    type Shape: Component + Clone + AsShape<()>;

    /// An app that simulates this backend's physics, in the fixed schedule or in every frame.
    fn app(plugin: PathfindingPlugin, is_fixed: bool) -> App;

    /// Shapes that together are the same as a wall of one piece, each placed within it.
    fn convert(piece: &Wall) -> Vec<(Self::Shape, Transform)>;

    /// Shapes that together are the same as a wall.
    fn shapes(wall: &Wall) -> Vec<(Self::Shape, Transform)> {
        let pieces = pieces(&*wall.collider.raw, Pose::new(wall.position, wall.angle));
        let place = |piece: Wall| {
            let shapes = Self::convert(&piece).into_iter();
            shapes.map(move |(shape, local)| (shape, piece.transform() * local))
        };
        pieces.into_iter().flat_map(place).collect()
    }
}

/// Makes a test of each generic function for each backend that is compiled in.
macro_rules! for_each_backend {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use crate::support::backend;

            #[test]
            fn nav_shape() {
                super::$test::<backend::nav_shape::NoPhysics>();
            }

            #[cfg(feature = "rapier")]
            #[test]
            fn rapier() {
                super::$test::<backend::rapier::Rapier>();
            }

            #[cfg(feature = "avian")]
            #[test]
            fn avian() {
                super::$test::<backend::avian::Avian>();
            }
        }
    )*};
}

pub(crate) use for_each_backend;
