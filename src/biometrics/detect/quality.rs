//! Says what is wrong with a picture, if anything.

use glam::Vec3A;

use super::Hint;
use super::pose::Pose;
use super::trace::{Tracing, shows};
use crate::imaging::{Picture, colour_at};

// These and the limits below were set by hand, with all the labelled pictures in view.

/// Points a side at which the palm's light is read.
const GRID: usize = 12;
/// A channel at this level or above has lost its detail.
const CLIPPED: f32 = 253.0;
/// Where the fingers end, in palm sides from the palm's centre.
const FINGERTIPS: (f32, f32) = (-0.3, -1.7);
/// With no hand in view, a scene is too dark if nearly all of it is below this level.
const DARK_SCENE: u8 = 24;

/// What a picture must reach.
pub(super) struct Limits {
    /// Straight fingers.
    least_fingers: usize,
    /// Whether the fingers must be told apart.
    needs_fingers: bool,
    /// The share of the palm square that is in the picture.
    least_in_view: f32,
    /// The palm square's side, in pixels.
    least_size: f32,
    /// The mean level of the palm's brightest channel.
    least_light: f32,
    /// The share of the palm that is clipped in every channel.
    most_clipped: f32,
    /// The width of the fingers' edges, in palm sides.
    most_blur: f32,
    least_palmness: f32,
}

/// Only what leaves no chance: the matcher is the better judge of the rest.
pub(super) const CHECK_IN: Limits = Limits {
    least_fingers: 2,
    needs_fingers: false,
    least_in_view: 0.5,
    least_size: 40.0,
    least_light: 12.0,
    most_clipped: 0.999,
    most_blur: 0.1,
    least_palmness: -0.5,
};
/// Stricter, yet met by every picture of the labelled sets.
pub(super) const ENROLMENT: Limits = Limits {
    least_fingers: 3,
    needs_fingers: true,
    least_in_view: 0.6,
    least_size: 60.0,
    least_light: 16.0,
    most_clipped: 0.97,
    most_blur: 0.08,
    least_palmness: 0.0,
};

/// The measured counterpart of [`Limits`].
#[derive(Debug)]
pub(super) struct Quality {
    /// `None` if they could not be told apart.
    fingers: Option<usize>,
    has_room_for_fingers: bool,
    in_view: f32,
    size: f32,
    light: f32,
    clipped: f32,
    blur: f32,
    palmness: f32,
}

impl Quality {
    pub(super) fn of(picture: &Picture, pose: &Pose, tracing: &Tracing, palmness: f32) -> Quality {
        let place = |index: usize| (index as f32 + 0.5) / GRID as f32 - 0.5;
        let points = (0..GRID * GRID).map(|index| tracing.palm.at(place(index % GRID), place(index / GRID)));
        let colours: Vec<_> =
            points.filter(|&point| shows(picture, point, 0.0)).map(|point| colour_at(picture, point)).collect();
        let mean = |value: fn(&Vec3A) -> f32| colours.iter().map(value).sum::<f32>() / colours.len().max(1) as f32;
        Quality {
            fingers: pose.fingers.map(|_| tracing.straight_fingers()),
            has_room_for_fingers: shows(picture, tracing.palm.at(FINGERTIPS.0, FINGERTIPS.1), 0.0),
            in_view: colours.len() as f32 / (GRID * GRID) as f32,
            size: tracing.palm.size(),
            light: mean(|colour| colour.max_element()),
            clipped: mean(|colour| f32::from(colour.min_element() >= CLIPPED)),
            blur: edge_width(tracing) / tracing.palm.size(),
            palmness,
        }
    }

    /// The first thing to put right.
    pub(super) fn hint(&self, limits: &Limits) -> Option<Hint> {
        let lacks_fingers = self.fingers.map_or(limits.needs_fingers, |count| count < limits.least_fingers);
        let faults = [
            (self.in_view < limits.least_in_view, Hint::MoveBack),
            (self.light < limits.least_light, Hint::TooDark),
            (self.clipped > limits.most_clipped, Hint::TooBright),
            (lacks_fingers && !self.has_room_for_fingers, Hint::MoveBack),
            (lacks_fingers, Hint::SpreadFingers),
            (self.size < limits.least_size, Hint::ComeCloser),
            (self.blur > limits.most_blur, Hint::Blurred),
            (self.palmness < limits.least_palmness, Hint::ShowPalm),
        ];
        faults.into_iter().find_map(|(is_at_fault, hint)| is_at_fault.then_some(hint))
    }
}

/// The median width of the stronger half of the fingers' edges. Weak ones are shadows, or lie between closed fingers.
fn edge_width(tracing: &Tracing) -> f32 {
    let mut edges: Vec<_> = tracing.finger_edges().collect();
    edges.sort_by(|a, b| b.contrast.total_cmp(&a.contrast));
    edges.truncate(edges.len() / 2);
    edges.sort_by(|a, b| a.width.total_cmp(&b.width));
    edges.get(edges.len() / 2).map_or(0.0, |edge| edge.width)
}

/// Why no hand is seen: the light, or just that there is none.
pub(super) fn of_empty_scene(picture: &Picture) -> Hint {
    let pixels = picture.as_chunks::<3>().0;
    let nearly_all =
        |is: fn(&u8) -> bool| pixels.iter().filter(|pixel| !pixel.iter().all(is)).count() * 100 < pixels.len();
    if nearly_all(|&level| level < DARK_SCENE) {
        Hint::TooDark
    } else if nearly_all(|&level| f32::from(level) >= CLIPPED) {
        Hint::TooBright
    } else {
        Hint::NoHand
    }
}
