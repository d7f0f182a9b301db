//! Finds hands on any background with MediaPipe's two networks: one proposes palms, the other places 21 points on each.

mod depthwise;
mod flatbuffer;
mod graph;
mod palms;
mod points;
mod tflite;
mod window;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::Vec2;
use rten::BufferPool;

use crate::imaging::Picture;
use graph::{Graph, Shape};
pub use points::Landmarks;
use window::{Beyond, Window};

// The numbers here were set by hand, apart from MediaPipe's threshold.

/// MediaPipe's threshold for the second network.
const LEAST_PRESENCE: f32 = 0.5;
/// Palms tried in one window, which bounds the time that a crowd costs.
const MOST_PALMS: usize = 3;
/// A hand has settled once its own window is this close to the one it was seen in, in window sides.
const SETTLED: f32 = 0.04;
const MOST_RERUNS: usize = 2;

/// Where the first network looks, in turn: the window's side in longer sides of the picture, and its top.
const SEARCH: [(f32, Vec2); 3] = [(1.25, Vec2::NEG_Y), (2.0, Vec2::Y), (0.75, Vec2::NEG_Y)];

/// The two networks, ready to run from any thread. Clones share them.
#[derive(Clone)]
pub struct Networks(Arc<Loaded>);

struct Loaded {
    palms: Graph,
    points: Graph,
    /// Memory that runs hand on to each other.
    pool: BufferPool,
}

impl Networks {
    /// Reads the contents of the two `.tflite` files.
    pub fn read(detector: &[u8], landmarks: &[u8]) -> Result<Networks> {
        let read = |file, side, outputs| {
            let graph = tflite::read(file)?;
            ensure!(graph.maps(Shape::picture(side), outputs), "it is a network for something else");
            Ok(graph)
        };
        let (palms, points) = rayon::join(
            || read(detector, palms::SIDE, &palms::OUTPUTS).context("cannot use the palm detector"),
            || read(landmarks, points::SIDE, &points::OUTPUTS).context("cannot use the landmark network"),
        );
        Ok(Networks(Arc::new(Loaded { palms: palms?, points: points?, pool: BufferPool::new() })))
    }

    /// Runs both networks once, which shows damage to their weights that reading cannot.
    pub fn verify(&self) -> Result<()> {
        let grey = Picture::from_pixel(1, 1, [128; 3].into());
        let window = Window::facing(Vec2::ZERO, Vec2::NEG_Y, 1.0);
        let Loaded { palms, points, .. } = &*self.0;
        for (graph, side, name) in [(palms, palms::SIDE, "palm detector"), (points, points::SIDE, "landmark network")] {
            let outputs = self.run(graph, &grey, &window, side, Beyond::Edge)?;
            ensure!(outputs.iter().flatten().all(|value| value.is_finite()), "the {name} has damaged weights");
        }
        Ok(())
    }

    /// The hands in a picture alone, largest first. Looks at several scales until one shows a hand.
    pub fn detect(&self, picture: &Picture) -> Vec<Landmarks> {
        (0..SEARCH.len()).map(|turn| self.glance(picture, turn)).find(|hands| !hands.is_empty()).unwrap_or_default()
    }

    /// The hands at one scale, largest first. A camera's frames take the scales in turn, by counting `turn` up.
    pub(super) fn glance(&self, picture: &Picture, turn: usize) -> Vec<Landmarks> {
        let size = Vec2::new(picture.width() as f32, picture.height() as f32);
        let (scale, up) = SEARCH[turn % SEARCH.len()];
        let window = Window::facing(size / 2.0, up, size.max_element() * scale);
        let Ok(outputs) = self.run(&self.0.palms, picture, &window, palms::SIDE, Beyond::Black) else {
            return Vec::new();
        };
        let mut hands: Vec<Landmarks> = Vec::new();
        for palm in palms::read(&outputs[0], &outputs[1], &window).iter().take(MOST_PALMS) {
            let known = |point| hands.iter().any(|hand| hand.covers(point));
            if !known(palm.centre) {
                let hand = self.settle(picture, palm.window(), SETTLED).filter(|hand| !known(hand.middle()));
                hands.extend(hand);
            }
        }
        hands.sort_by(|a, b| b.size().total_cmp(&a.size()));
        hands
    }

    /// The hand that was at `before` in the last frame, by the second network alone. `None` when it is lost.
    pub fn follow(&self, picture: &Picture, before: &Landmarks) -> Option<Landmarks> {
        self.settle(picture, before.window(), 2.5 * SETTLED)
    }

    /// Places the points, and again on their own window for as long as that moves by more than `slack` of its side.
    fn settle(&self, picture: &Picture, mut window: Window, slack: f32) -> Option<Landmarks> {
        let mut found = None;
        for _ in 0..=MOST_RERUNS {
            let outputs = self.run(&self.0.points, picture, &window, points::SIDE, Beyond::Edge).ok()?;
            let hand = Landmarks::read(&outputs, &window);
            if !(hand.presence >= LEAST_PRESENCE && hand.points.iter().all(|point| point.is_finite())) {
                break;
            }
            let seen_in = std::mem::replace(&mut window, hand.window());
            found = Some(hand);
            let moved = window.centre.distance(seen_in.centre).max(window.across.distance(seen_in.across) / 2.0);
            if moved <= slack * window.side() {
                break;
            }
        }
        found
    }

    fn run(
        &self,
        graph: &Graph,
        picture: &Picture,
        window: &Window,
        side: usize,
        beyond: Beyond,
    ) -> Result<Vec<Vec<f32>>> {
        let mut input = self.0.pool.alloc(Shape::picture(side).len());
        window.sample(picture, side, beyond, &mut input);
        graph.run(input, &self.0.pool)
    }
}
