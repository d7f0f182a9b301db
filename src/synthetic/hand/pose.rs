//! How a drawn hand is held, lit and photographed.

use glam::{UVec2, Vec2, uvec2, vec2};

use super::anatomy::HAND_LENGTH_MM;
use super::field::ramp;
use super::jitter::Jitter;
use crate::crypto::draws::Draws;

// These and the ranges of poses below were chosen by eye.

/// How much of the picture's shorter side the hand spans at distance 1.
const USUAL_SPAN: f32 = 0.78;
/// The palm square of a typical hand.
const PALM_SQUARE_MM: f32 = 54.0;

/// What is behind the hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Background {
    /// Cloth darker than any hand.
    Dark,
    /// A wall lighter than any hand.
    Light,
    /// Furniture and a face, placed by this seed.
    Room(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// The picture's width and height in pixels.
    pub size: UVec2,
    /// Where the palm's centre is, as fractions of the width and height.
    pub centre: Vec2,
    /// 1 fills the picture comfortably; at 2 the hand looks half as large.
    pub distance: f32,
    /// Radians clockwise from fingers up.
    pub turn: f32,
    /// From 0, fingers together, to 1, wide apart.
    pub spread: f32,
    /// Exposure; 1 is right.
    pub light: f32,
    /// How much the light changes from one side of the picture to the other, along each axis.
    pub slant: Vec2,
    /// The sigma of a Gaussian blur, in pixels.
    pub blur: f32,
    /// The standard deviation of the sensor's noise, in grey levels.
    pub noise: f32,
    /// Seeds the noise.
    pub grain: u64,
    pub background: Background,
    pub sleeve: bool,
    pub ring: bool,
}

impl Default for Pose {
    /// A hand held just right, at 640x480.
    fn default() -> Pose {
        Pose {
            size: uvec2(640, 480),
            centre: vec2(0.5, 0.62),
            distance: 1.0,
            turn: 0.0,
            spread: 0.85,
            light: 1.0,
            slant: Vec2::ZERO,
            blur: 0.0,
            noise: 1.5,
            grain: 0,
            background: Background::Dark,
            sleeve: false,
            ring: false,
        }
    }
}

impl Pose {
    /// A usable pose, differing from others as one visit does from the next.
    pub(super) fn varied(seed: u64, n: u64) -> Pose {
        let mut draws = Draws::named(&format!("drawn pose {n}"), seed);
        let usual = Pose::default();
        Pose {
            centre: usual.centre + draws.offset(1.0) * vec2(0.06, 0.025),
            distance: draws.between(0.98, 1.15),
            turn: draws.within(0.22),
            spread: draws.between(0.7, 1.0),
            light: draws.between(0.82, 1.05),
            slant: draws.offset(0.25),
            noise: draws.between(1.0, 2.5),
            grain: draws.word().into(),
            sleeve: draws.chance(0.4),
            ..usual
        }
    }

    /// Where the palm's centre is, in pixels.
    pub fn palm_centre(&self) -> Vec2 {
        self.centre * self.size.as_vec2()
    }

    /// This pose `frame` frames later, for a hand held in the air: it sways a little, and the noise is fresh.
    pub(crate) fn swayed(self, frame: u64) -> Pose {
        let wave = |period: f64| (frame as f64 / period * std::f64::consts::TAU).sin() as f32;
        Pose {
            centre: self.centre + vec2(wave(47.0), wave(31.0)) * 0.006,
            distance: self.distance * (1.0 + 0.015 * wave(59.0)),
            turn: self.turn + 0.03 * wave(41.0),
            grain: self.grain.wrapping_add(frame),
            ..self
        }
    }

    /// The fingers on their way from nearly together, at `progress` 0, to wide apart at 1.
    pub(crate) fn opening(self, progress: f32) -> Pose {
        Pose { spread: 0.3 + 0.7 * ramp(progress, 0.0, 1.0), ..self }
    }

    /// The whole of [`Pose::opening`] in `frames` frames.
    pub fn spreading(self, frames: usize) -> impl Iterator<Item = Pose> {
        (0..frames).map(move |frame| self.swayed(frame as u64).opening(frame as f32 / (frames.max(2) - 1) as f32))
    }

    /// Only the palm square, at 128x128, with as much of this pose's variation as a scanner's alignment leaves.
    pub(super) fn cropped(self) -> Pose {
        Pose {
            size: uvec2(128, 128),
            centre: (self.centre - Pose::default().centre) * 0.4 + 0.5,
            distance: self.distance.powf(0.25) * USUAL_SPAN * PALM_SQUARE_MM / HAND_LENGTH_MM,
            turn: self.turn * 0.15,
            ..self
        }
    }

    pub(super) fn pixels_per_mm(&self) -> f32 {
        self.size.min_element() as f32 * USUAL_SPAN / (HAND_LENGTH_MM * self.distance)
    }
}
