//! Walls that fork like lightning, grown by an L-system from the top and bottom in turn.

use bevy::prelude::*;
use fastrand::Rng;

use crate::common::{
    arena::ARENA,
    level::{Level, Piece},
};

const BOLTS: u8 = 5;
/// What a growing tip `X` may become. `F` is a step, `+` and `-` turn, and brackets hold a fork.
const RULES: [&str; 3] = ["F[+X]FX", "F[-X]FX", "F[+X]F[-X]X"];
const GENERATIONS: usize = 9;
/// How many times a fork may fork again.
const MAX_DEPTH: i32 = 2;
const STEP: f32 = 30.;
const FORK_ANGLE: f32 = 0.75;
/// The most that a step strays from its branch's heading, in radians.
const JAG: f32 = 0.6;
const TRUNK_THICKNESS: f32 = 9.;
/// A branch stops this far from other bolts, the two ends and the far sides of the arena.
const GAP: f32 = 66.;
const START: Vec2 = Vec2::new(ARENA.min.x + 40., 0.);
const END: Vec2 = Vec2::new(ARENA.max.x - 40., 0.);

/// The pen that draws one branch.
struct Turtle {
    trail: Vec<Vec2>,
    position: Vec2,
    heading: f32,
    depth: i32,
    stopped: bool,
}

pub fn generate(seed: u64) -> Level {
    let mut rng = Rng::with_seed(seed);
    let roots: Vec<Vec2> = (0..BOLTS).map(root).collect();
    let mut taken = vec![START, END];
    let mut obstacles = Vec::new();
    for (bolt, &root) in roots.iter().enumerate() {
        let room = ARENA.inflate(-GAP).union_point(root);
        let is_free = |point: Vec2| {
            room.contains(point)
                && taken.iter().all(|other| other.distance(point) >= GAP)
                && roots[bolt + 1..]
                    .iter()
                    .all(|later| (later.x - point.x).abs() >= 1.6 * GAP)
        };
        let branches = draw(&grow(&mut rng), root, is_free, &mut rng);
        for branch in branches.into_iter().filter(|it| it.trail.len() > 1) {
            taken.extend(&branch.trail);
            let thickness = TRUNK_THICKNESS * 0.55_f32.powi(branch.depth);
            obstacles.push(Piece::wall(branch.trail, thickness.max(1.)));
        }
    }
    Level {
        start: START,
        end: END,
        obstacles,
    }
}

fn root(bolt: u8) -> Vec2 {
    let across = (f32::from(bolt) + 0.8) / (f32::from(BOLTS) + 0.6);
    let y = [ARENA.max.y, ARENA.min.y][usize::from(bolt % 2)];
    Vec2::new(ARENA.min.x.lerp(ARENA.max.x, across), y)
}

/// Rewrites a single tip into a whole bolt.
fn grow(rng: &mut Rng) -> String {
    (0..GENERATIONS).fold("X".to_owned(), |word, _| {
        word.split_inclusive('X')
            .map(|part| part.replace('X', RULES[rng.usize(..RULES.len())]))
            .collect()
    })
}

/// Follows a word from the root toward the middle of the arena, and returns the finished branches.
fn draw(word: &str, root: Vec2, is_free: impl Fn(Vec2) -> bool, rng: &mut Rng) -> Vec<Turtle> {
    let mut turtle = Turtle {
        trail: vec![root],
        position: root,
        heading: Vec2::new(0., -root.y).to_angle(),
        depth: 0,
        stopped: false,
    };
    let mut parents = Vec::new();
    let mut finished = Vec::new();
    for symbol in word.chars() {
        match symbol {
            'F' if !turtle.stopped => turtle.step(&is_free, rng),
            '+' => turtle.heading += FORK_ANGLE,
            '-' => turtle.heading -= FORK_ANGLE,
            '[' => {
                let fork = turtle.fork();
                parents.push(std::mem::replace(&mut turtle, fork));
            }
            ']' => {
                let parent = parents.pop().expect("the rules' brackets are balanced");
                finished.push(std::mem::replace(&mut turtle, parent));
            }
            _ => {}
        }
    }
    finished.push(turtle);
    finished
}

impl Turtle {
    fn step(&mut self, is_free: impl Fn(Vec2) -> bool, rng: &mut Rng) {
        let heading = self.heading + JAG * (2. * rng.f32() - 1.);
        self.position += Vec2::from_angle(heading) * STEP * 0.6_f32.powi(self.depth);
        self.stopped = !is_free(self.position);
        if !self.stopped {
            self.trail.push(self.position);
        }
    }

    fn fork(&self) -> Self {
        let depth = self.depth + 1;
        Self {
            trail: vec![self.position],
            depth,
            stopped: self.stopped || depth > MAX_DEPTH,
            ..*self
        }
    }
}
