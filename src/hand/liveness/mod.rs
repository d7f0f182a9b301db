//! Tells a living hand from a picture of one, by a movement that paper cannot make.
//!
//! However a picture is moved, tilted or lit, it shows one shape of the hand, and two pictures show two. Fingers that
//! move pass through many. So a movement is several shapes in a short time, each different from all the others, on a
//! palm whose lines stay the same.

mod paper;
mod patch;
mod shape;
mod sheet;

use std::time::Duration;

use super::Hand;
use crate::picture::Picture;
use shape::{Shape, View};

/// What to ask of someone whose hand has not moved yet.
pub const REQUEST: &str = "Close and spread your fingers";

/// Shapes that make a movement.
const SHAPES: usize = 4;
/// The time in which they must all be seen.
const WITHIN: Duration = Duration::from_secs(2);
/// A hand that was out of view for longer starts again.
const LONGEST_GAP: Duration = Duration::from_millis(700);
/// Two shapes differ when fingers are this far from where paper would have them, in palm sides.
const LEAST_MOVEMENT: f32 = 0.008;
/// Palms that correlate less are not the same.
const SAME_PALM: f32 = 0.6;

/// What the frames so far have shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// This frame starts a new run: it is the first, follows a gap, or shows another palm.
    Began,
    /// The same palm, which has not moved yet.
    Waiting,
    /// The palm in this frame is the one that made a movement.
    Moved,
}

/// Watches one visit. It holds small patches of the hand, in memory only.
#[derive(Default)]
pub struct Liveness {
    /// The different shapes seen lately, oldest first, and when each appeared.
    shapes: Vec<(Duration, Shape)>,
    last_seen: Duration,
}

impl Liveness {
    /// Takes each frame in which a hand was located. `at` is from any clock that never goes back.
    pub fn observe(&mut self, frame: &Picture, hand: &Hand, at: Duration) -> Progress {
        let view = View::of(frame, hand);
        let unbroken = at.abs_diff(std::mem::replace(&mut self.last_seen, at)) <= LONGEST_GAP;
        if !(unbroken && self.shapes.iter().rev().any(|(_, shape)| shape.palm_likeness(&view) >= SAME_PALM)) {
            self.shapes = vec![(at, view.shape())];
            return Progress::Began;
        }
        if self.shapes.len() < SHAPES {
            self.shapes.retain(|&(since, _)| at.saturating_sub(since) <= WITHIN);
            if self.shapes.iter().rev().all(|(_, shape)| shape.movement(&view) >= LEAST_MOVEMENT) {
                self.shapes.push((at, view.shape()));
            }
        }
        if self.shapes.len() < SHAPES { Progress::Waiting } else { Progress::Moved }
    }
}
