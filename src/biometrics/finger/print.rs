//! A fingerprint as its minutiae, in one frame whatever the file was.

use std::f32::consts::TAU;

use glam::Vec2;
use zeroize::Zeroize;

/// Every length in pixels in this module is at this resolution.
pub(crate) const STANDARD_DPI: u32 = 500;
/// A whole rolled finger has about this many. It bounds the work that one file can cause.
const MAX_MINUTIAE: usize = 150;
/// As a share of a file's best quality. Below it NBIS lists the edge of the print, where all fingers look alike.
/// Set by hand.
const LEAST_FOREIGN_QUALITY: f32 = 0.2;

/// A place where a ridge ends or forks, in the frame of ISO 19794-2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Minutia {
    /// Pixels, x to the right and y down.
    pub at: Vec2,
    /// Radians, counter-clockwise on the screen, towards the side that has one ridge more.
    pub angle: f32,
    /// How far it is trusted, above 0 and up to 1.
    pub quality: f32,
}

impl Minutia {
    /// The unit vector of `angle`, in picture coordinates.
    pub(super) fn direction(&self) -> Vec2 {
        direction(-self.angle)
    }
}

/// One impression of one finger. It is plain biometric data, so it is wiped when dropped and never prints.
#[derive(Clone)]
pub struct Print(Vec<Minutia>);

impl Print {
    /// Keeps the best minutiae, in an order that does not depend on the order they came in.
    pub fn new(mut minutiae: Vec<Minutia>) -> Print {
        let order = |minutia: &Minutia| [-minutia.quality, minutia.at.y, minutia.at.x, minutia.angle];
        minutiae.sort_by(|a, b| order(a).partial_cmp(&order(b)).unwrap_or(std::cmp::Ordering::Equal));
        minutiae.dedup();
        minutiae.truncate(MAX_MINUTIAE);
        Print(minutiae)
    }

    /// From another program's minutiae, whose qualities are on its own scale, with 0 for not reported.
    pub(super) fn rated_elsewhere(mut minutiae: Vec<Minutia>) -> Print {
        let best = minutiae.iter().map(|minutia| minutia.quality).fold(0.0, f32::max);
        for minutia in &mut minutiae {
            minutia.quality = if best > 0.0 { minutia.quality.max(1.0) / best } else { 1.0 };
        }
        minutiae.retain(|minutia| minutia.quality >= LEAST_FOREIGN_QUALITY);
        Print::new(minutiae)
    }

    pub fn minutiae(&self) -> &[Minutia] {
        &self.0
    }
}

impl Drop for Print {
    fn drop(&mut self) {
        self.0.clear();
        self.0.spare_capacity_mut().zeroize();
    }
}

/// The same angle between -pi and pi.
pub fn wrap(angle: f32) -> f32 {
    angle - TAU * (angle / TAU + 0.5).floor()
}

/// Cosine and sine. Here and throughout, `libm` stands in for the platform's functions, which round differently.
pub(super) fn direction(angle: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(angle);
    Vec2::new(cos, sin)
}

pub(super) fn sigmoid(value: f32, middle: f32, slope: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-slope * (value - middle)))
}
