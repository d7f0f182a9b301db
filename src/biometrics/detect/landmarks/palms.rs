//! Reads the first network's output: for each of 2,016 fixed places, a score and the box of a palm near it.
//!
//! The places and the crop's proportions are those that MediaPipe's hand graph gives the networks.

use glam::Vec2;

use super::graph::{Shape, logistic};
use super::window::Window;

/// Pixels a side of the network's input.
pub(super) const SIDE: usize = 192;
/// Cells a side of each grid of places, and places a cell.
const GRIDS: [(usize, usize); 2] = [(24, 2), (12, 6)];
const PLACES: usize = 2016;
/// A box's centre and size and seven points, each as x and y; then the scores.
pub(super) const OUTPUTS: [Shape; 2] = [Shape::list(PLACES, 18), Shape::list(PLACES, 1)];

/// Set by hand below MediaPipe's 0.5, since the second network checks each palm.
const LEAST_SCORE: f32 = 0.3;
/// Boxes this close, in box sides, show one palm. Set by hand.
const SAME_PALM: f32 = 0.55;
const HAND_IN_PALMS: f32 = 2.6;

/// A possible palm, in picture pixels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Palm {
    score: f32,
    pub(super) centre: Vec2,
    side: f32,
    /// From the wrist to the middle finger's knuckle.
    up: Vec2,
}

impl Palm {
    /// Where the second network should look for the whole hand.
    pub(super) fn window(&self) -> Window {
        let centre = self.centre + self.up.normalize_or_zero() * self.side / 2.0;
        Window::facing(centre, self.up, self.side * HAND_IN_PALMS)
    }
}

/// The palms that the network saw in `window`, likeliest first.
pub(super) fn read(boxes: &[f32], scores: &[f32], window: &Window) -> Vec<Palm> {
    let scored = places().enumerate().map(|(index, place)| (index, place, logistic(scores[index])));
    let mut palms: Vec<Palm> = scored
        .filter(|&(.., score)| score >= LEAST_SCORE)
        .map(|(index, place, score)| {
            let pair = |nth: usize| Vec2::from([2 * nth, 2 * nth + 1].map(|f| boxes[f * PLACES + index])) / SIDE as f32;
            let (centre, side) = (window.place(place + pair(0)), pair(1).max_element() * window.side());
            Palm { score, centre, side, up: window.across.rotate(pair(4) - pair(2)) }
        })
        .filter(|palm| palm.side > 0.0 && palm.window().centre.is_finite())
        .collect();
    palms.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut merged = Vec::new();
    while let Some(&best) = palms.first() {
        let same = palms.extract_if(.., |palm| palm.centre.distance(best.centre) <= SAME_PALM * best.side);
        merged.push(mean(best, same));
    }
    merged
}

fn places() -> impl Iterator<Item = Vec2> {
    GRIDS.into_iter().flat_map(|(cells, each)| {
        let centre = move |cell: usize| (Vec2::new((cell % cells) as f32, (cell / cells) as f32) + 0.5) / cells as f32;
        (0..cells * cells * each).map(move |place| centre(place / each))
    })
}

/// Moves `best` to the mean of `palms`, weighted by their scores.
fn mean(mut best: Palm, palms: impl Iterator<Item = Palm>) -> Palm {
    let mut weight = 0.0;
    for palm in palms {
        weight += palm.score;
        let share = palm.score / weight;
        best.centre = best.centre.lerp(palm.centre, share);
        best.up = best.up.lerp(palm.up, share);
        best.side += (palm.side - best.side) * share;
    }
    best
}
