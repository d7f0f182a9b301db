//! The turned square of a picture that a network looks at.

use glam::{Vec2, Vec3A};

use crate::imaging::{Picture, colour_at};

// The numbers here were set by hand, between aliasing and time.

/// Picture pixels between the samples that are averaged into one input pixel, so that fine texture does not alias.
const SAMPLE_SPACING: f32 = 4.0;
const MOST_SAMPLES_A_SIDE: usize = 3;

#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    pub(super) centre: Vec2,
    /// The whole top edge, from left to right.
    pub(super) across: Vec2,
}

/// What a window shows beyond the picture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Beyond {
    Black,
    /// The nearest pixel of the picture.
    Edge,
}

impl Window {
    /// A window whose top lies in the direction `up`.
    pub(super) fn facing(centre: Vec2, up: Vec2, side: f32) -> Window {
        Window { centre, across: up.normalize_or(Vec2::NEG_Y).perp() * side }
    }

    pub(super) fn side(&self) -> f32 {
        self.across.length()
    }

    /// The picture's position of `point`, which runs from 0 to 1 across and down the window.
    pub(super) fn place(&self, point: Vec2) -> Vec2 {
        self.centre + self.across.rotate(point - 0.5)
    }

    /// Fills `planes` with the window at `side` pixels a side: red, green and blue in turn, each from 0 to 1.
    pub(super) fn sample(&self, picture: &Picture, side: usize, beyond: Beyond, planes: &mut Vec<f32>) {
        planes.resize(3 * side * side, 0.0);
        if picture.is_empty() {
            return;
        }
        let samples = ((self.side() / side as f32 / SAMPLE_SPACING).ceil() as usize).clamp(1, MOST_SAMPLES_A_SIDE);
        let step = self.across / (side * samples) as f32;
        let first = self.place(Vec2::ZERO) + step.rotate(Vec2::splat(0.5));
        let size = Vec2::new(picture.width() as f32, picture.height() as f32);
        let share = 1.0 / (255 * samples * samples) as f32;
        for row in 0..side * samples {
            let start = first + step.perp() * row as f32;
            for column in 0..side {
                let mut sum = Vec3A::ZERO;
                for sample in column * samples..(column + 1) * samples {
                    let at = start + step * sample as f32;
                    if beyond == Beyond::Edge || (at.cmpge(Vec2::ZERO) & at.cmple(size)).all() {
                        sum += colour_at(picture, at);
                    }
                }
                for (channel, value) in (sum * share).to_array().into_iter().enumerate() {
                    planes[(channel * side + row / samples) * side + column] += value;
                }
            }
        }
    }
}
