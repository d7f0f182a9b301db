//! Cuts the palm, with a margin, out of a picture.

use glam::Vec2;

use crate::biometrics::detect::Region;
use crate::imaging::{Blur, Border, Picture, Plane, luma_at};

// The numbers here were set by hand. A palm of 92 pixels has a point every 4, and leaves a fifth of its side as margin
// all round.

/// Pixels along each side of the planes that hold a palm.
pub(crate) const SIDE: usize = 128;
/// The side of the palm square within a plane, in pixels. The rest is margin for warps to move into.
pub(super) const PALM_PIXELS: f32 = 92.0;
/// Added to grey levels before the logarithm, so that noise in black areas is not magnified.
const BLACK_LEVEL: f32 = 4.0;
/// The most samples along each side of one pixel. Beyond it, samples are spaced out and cost stays flat.
const MOST_SAMPLES: f32 = 6.0;

/// The palm at a standard size.
pub(crate) struct Patch {
    /// The logarithm of brightness, which turns a change of light into an offset that the line filters ignore.
    pub(crate) shade: Plane,
    /// One where the picture reaches, zero elsewhere.
    pub(crate) seen: Plane,
}

impl Patch {
    pub(crate) fn cut(picture: &Picture, palm: &Region) -> Patch {
        let (across, down) = (palm.across / PALM_PIXELS, palm.along / PALM_PIXELS);
        let footprint = Footprint::new(across, down);
        let size = Vec2::new(picture.width() as f32, picture.height() as f32);
        let middle = (SIDE - 1) as f32 / 2.0;
        let (mut shade, mut seen) = (Plane::zeros(SIDE, SIDE), Plane::zeros(SIDE, SIDE));
        for y in 0..SIDE {
            for (x, (shade, seen)) in shade.row_mut(y).iter_mut().zip(seen.row_mut(y)).enumerate() {
                let at = palm.centre + across * (x as f32 - middle) + down * (y as f32 - middle);
                *shade = footprint.shade(picture, at);
                *seen = f32::from(at.cmpge(Vec2::ZERO).all() && at.cmple(size).all());
            }
        }
        Patch { shade, seen }
    }
}

/// The points of a picture that are averaged into one pixel of a region.
pub(super) struct Footprint(Vec<Vec2>);

impl Footprint {
    /// For a pixel whose edges span `across` and `down` in the picture.
    pub(super) fn new(across: Vec2, down: Vec2) -> Footprint {
        // An interpolated sample already averages about a pixel and a half.
        let spread = |edge: Vec2| {
            let count = (edge.length() / 1.5).ceil().clamp(1.0, MOST_SAMPLES);
            (0..count as usize).map(move |i| edge * ((i as f32 + 0.5) / count - 0.5))
        };
        Footprint(spread(down).flat_map(|y| spread(across).map(move |x| x + y)).collect())
    }

    /// The logarithm of the mean brightness round `centre`.
    pub(super) fn shade(&self, picture: &Picture, centre: Vec2) -> f32 {
        let sum: f32 = self.0.iter().map(|&offset| luma_at(picture, centre + offset)).sum();
        libm::logf(sum / self.0.len() as f32 + BLACK_LEVEL)
    }
}

/// Every blur of the features is a Gaussian that reaches two and a half times its `sigma`.
pub(super) fn blur(sigma: f32) -> Blur {
    Blur::gaussian(sigma, 2.5)
}

/// Across and then down, unlike [`Plane::blurred`]: templates depend on how this rounds.
pub(super) fn blurred(plane: &Plane, sigma: f32) -> Plane {
    let blur = blur(sigma);
    plane.blurred_across(&blur, Border::Zero).blurred_down(&blur, Border::Zero)
}
