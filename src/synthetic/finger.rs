//! Fingerprints drawn from a seed, with known minutiae, for tests and benchmarks. They say nothing about accuracy.

use std::f32::consts::TAU;

use glam::{DVec2, Vec2};
use image::{GrayImage, Luma};

use crate::biometrics::finger::{Minutia, Print};
use crate::crypto::draws::Draws;

// The numbers here were chosen by eye, for an adult finger at 500 dpi.

pub const SIZE_PX: (u32, u32) = (300, 380);
const RADII_PX: Vec2 = Vec2::new(125.0, 165.0);
const PERIOD_PX: f32 = 9.0;
const MINUTIAE: usize = 40;
const SPACING_PX: f32 = 24.0;
/// The middle of the whorl, which has no minutiae.
const CORE_PX: f32 = 30.0;

/// A whorl of ridges, into which each minutia puts one turn of phase.
pub struct DrawnFinger {
    seed: u64,
    /// What the ridges curve round, from the finger's middle.
    centre: Vec2,
    /// Where the phase turns, and which way.
    spirals: Vec<(Vec2, f32)>,
}

impl DrawnFinger {
    pub fn new(seed: u64) -> DrawnFinger {
        let mut draws = Draws::named("drawn finger", seed);
        let centre = Vec2::new(draws.between(-40.0, 40.0), draws.between(-60.0, 60.0));
        let mut spirals: Vec<(Vec2, f32)> = Vec::new();
        while spirals.len() < MINUTIAE {
            let at = Vec2::new(draws.between(-1.0, 1.0), draws.between(-1.0, 1.0)) * RADII_PX;
            let on_ridges = (at / RADII_PX).length() < 0.88 && at.distance(centre) > CORE_PX;
            if on_ridges && spirals.iter().all(|other| other.0.distance(at) > SPACING_PX) {
                spirals.push((at, if spirals.len().is_multiple_of(2) { 1.0 } else { -1.0 }));
            }
        }
        DrawnFinger { seed, centre, spirals }
    }

    /// The true minutiae of an impression.
    pub fn print(&self, impression: u64) -> Print {
        let (turn, middle, _) = self.pose(impression);
        let minutiae = self.spirals.iter().map(|&(at, way)| {
            let direction = turn.rotate(-way * (at - self.centre).perp());
            Minutia { at: middle + turn.rotate(at), angle: libm::atan2f(-direction.y, direction.x), quality: 1.0 }
        });
        Print::new(minutiae.collect())
    }

    /// An impression at 500 dpi, with its own turn, place and noise.
    pub fn picture(&self, impression: u64) -> GrayImage {
        let (turn, middle, mut draws) = self.pose(impression);
        GrayImage::from_fn(SIZE_PX.0, SIZE_PX.1, |x, y| {
            let at = Vec2::new(turn.x, -turn.y).rotate(Vec2::new(x as f32, y as f32) - middle);
            let contact = (12.0 * (1.0 - (at / RADII_PX).length())).clamp(0.0, 1.0);
            let ink = if contact > 0.0 { contact * (0.5 + 0.5 * self.wave(at)) } else { 0.0 };
            Luma([(230.0 - 190.0 * ink + draws.between(-20.0, 20.0)) as u8])
        })
    }

    fn wave(&self, at: Vec2) -> f32 {
        let (sin, cos) = libm::sincosf(TAU * at.distance(self.centre) / PERIOD_PX);
        // Multiplying complex numbers adds their phases.
        let factors = self.spirals.iter().map(|&(spiral, way)| ((at - spiral) * Vec2::new(1.0, way)).as_dvec2());
        factors.fold(Vec2::new(cos, sin).as_dvec2(), DVec2::rotate).normalize_or_zero().x as f32
    }

    /// The turn as a unit vector, where the finger's middle lies, and the stream for what else varies.
    fn pose(&self, impression: u64) -> (Vec2, Vec2, Draws) {
        let mut draws = Draws::named(&format!("impression of finger {}", self.seed), impression);
        let (sin, cos) = libm::sincosf(draws.between(-0.5, 0.5));
        let shift = Vec2::new(draws.between(-12.0, 12.0), draws.between(-12.0, 12.0));
        (Vec2::new(cos, sin), Vec2::new(SIZE_PX.0 as f32, SIZE_PX.1 as f32) / 2.0 + shift, draws)
    }
}
