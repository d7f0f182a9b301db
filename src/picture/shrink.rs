//! Makes very large pictures smaller.

use glam::UVec2;

use super::Picture;

/// At this size a hand a tenth as long as the picture still has a palm of about 50 pixels.
const ENOUGH_LONG_SIDE_PIXELS: u32 = 1600;

/// How much of a picture's resolution to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Full,
    /// As much as a hand needs.
    Enough,
}

impl Detail {
    /// What to divide the sides by: one of the ratios at which JPEG decodes quickly.
    pub(super) fn divisor(self, size: UVec2) -> u32 {
        let fits = |divisor: &u32| self == Detail::Enough && size.max_element() / divisor >= ENOUGH_LONG_SIDE_PIXELS;
        [8, 4, 2].into_iter().find(fits).unwrap_or(1)
    }
}

/// Averages blocks of `divisor` pixels a side.
pub fn by(divisor: u32, picture: Picture) -> Picture {
    if divisor == 1 {
        return picture;
    }
    image::imageops::thumbnail(&picture, picture.width().div_ceil(divisor), picture.height().div_ceil(divisor))
}
