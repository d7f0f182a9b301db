//! Tells a living hand from a picture of one, by a movement that paper cannot make.
//!
//! However a picture is moved, tilted or lit, it shows one shape of the hand, and two pictures show two. Fingers that
//! move pass through many. So a movement is several shapes in a short time, each different from all the others, on a
//! palm whose lines stay the same.

mod paper;
mod patch;
mod shape;
mod sheet;
mod spots;

use std::time::Duration;

use super::detect::Hand;
use crate::imaging::Picture;
use shape::Shape;

/// What to ask of someone whose hand has not moved yet.
pub const REQUEST: &str = "Close and spread your fingers";

// Set by hand, from the measurements given, on warped stills and on the webcam frames of the labelled sets.
/// What makes a movement: so many shapes, of which any two differ by so many palm sides. Two shapes of one photo
/// differ by 0.001 as a rule and by 0.004 once in a hundred; opening the fingers makes about 0.03.
const MOVEMENTS: [(usize, f32); 2] = [(4, 0.0045), (3, 0.008)];
/// The time in which the shapes must all appear.
const WITHIN: Duration = Duration::from_secs(2);
/// A hand that was out of view for longer starts again.
const LONGEST_GAP: Duration = Duration::from_millis(500);
/// Palms that correlate less are not the same. One real palm gave 0.78 or more between closed and open fingers;
/// the closest of 2,600 pairs of different palms gave 0.74.
const SAME_PALM: f32 = 0.76;
/// The same once the movement has been made, when a photo would be slipped in and the hand need not change any more.
const SAME_PALM_AFTERWARDS: f32 = 0.85;

/// What the frames so far have shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    /// This frame starts a new run: it is the first, follows a gap, or shows another palm.
    Began,
    /// The same palm, which has not moved yet.
    Waiting,
    /// The palm in this frame is the one that made a movement.
    Moved,
}

/// Watches one visit. It holds a few small grey copies of the hand, in memory only.
#[derive(Default)]
pub(crate) struct Liveness {
    /// The different shapes seen lately, oldest first.
    seen: Vec<Seen>,
    last_frame: Duration,
}

struct Seen {
    shape: Shape,
    since: Duration,
    /// How much it differs from the nearest of the shapes before it.
    novelty: f32,
}

impl Liveness {
    /// Takes each frame in which a hand was located. `at` is from any clock that never goes back.
    pub(crate) fn observe(&mut self, frame: &Picture, hand: &Hand, at: Duration) -> Progress {
        let shape = Shape::of(frame, hand);
        let unbroken = at.abs_diff(std::mem::replace(&mut self.last_frame, at)) <= LONGEST_GAP;
        let same = if self.has_moved() { SAME_PALM_AFTERWARDS } else { SAME_PALM };
        if !(unbroken && self.seen.iter().rev().any(|seen| seen.shape.palm_likeness(&shape) >= same)) {
            self.seen = vec![Seen { shape, since: at, novelty: f32::INFINITY }];
            return Progress::Began;
        }
        if !self.has_moved() {
            self.seen.retain(|seen| at.saturating_sub(seen.since) <= WITHIN);
            if let Some(novelty) = self.novelty(&shape) {
                self.seen.push(Seen { shape, since: at, novelty });
            }
        }
        if self.has_moved() { Progress::Moved } else { Progress::Waiting }
    }

    /// `None` for a shape that has been seen. A difference must show in both directions, which a wrong match seldom does.
    fn novelty(&self, shape: &Shape) -> Option<f32> {
        let mut comparisons = self.seen.iter().rev().flat_map(|seen| [(&seen.shape, shape), (shape, &seen.shape)]);
        comparisons.try_fold(f32::INFINITY, |least, (from, to)| {
            Some(from.movement(to).min(least)).filter(|&movement| movement >= MOVEMENTS[0].1)
        })
    }

    fn has_moved(&self) -> bool {
        let differing = |least: f32| self.seen.iter().filter(|seen| seen.novelty >= least).count();
        MOVEMENTS.iter().any(|&(shapes, least)| differing(least) >= shapes)
    }
}
