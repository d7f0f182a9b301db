//! A small copy of the picture, so that searching costs the same whatever the camera.

use glam::{UVec2, Vec2};

use crate::imaging::Picture;

// The numbers here were set by hand, for speed.

/// About how many pixels are kept: 320x240, where the fingers of a far hand are still several pixels wide.
const PIXELS: f32 = 76_800.0;
/// At most this many rows of each block are averaged.
const MOST_ROWS: usize = 4;

pub(super) struct Downscaled {
    pub(super) picture: Picture,
    /// Pixels of the whole picture to one of these.
    factor: f32,
    /// Where its corner lies in the whole picture.
    origin: Vec2,
}

impl Downscaled {
    pub(super) fn of(whole: &Picture) -> Downscaled {
        let factor = (whole.width() as f32 * whole.height() as f32 / PIXELS).sqrt() + 0.3;
        Downscaled::part(whole, UVec2::ZERO, whole.dimensions().into(), factor as u32)
    }

    /// What lies within `reach` of `centre`, and at least one pixel. `whole` must not be empty.
    pub(super) fn around(whole: &Picture, centre: Vec2, reach: f32, factor: u32) -> Downscaled {
        let size = UVec2::from(whole.dimensions());
        let low = (centre - reach).as_uvec2().min(size - 1);
        Downscaled::part(whole, low, (centre + reach).as_uvec2().clamp(low + 1, size) - low, factor)
    }

    fn part(whole: &Picture, corner: UVec2, size: UVec2, factor: u32) -> Downscaled {
        let factor = factor.min(size.min_element()).max(1);
        let mut picture = Picture::new(size.x / factor, size.y / factor);
        let (width, factor) = (picture.width() as usize, factor as usize);
        let rows = factor.min(MOST_ROWS);
        let weight = (1 << 16) / (rows * factor) as u32;
        let mut sums = vec![0u16; width * factor * 3];
        for (y, out) in picture.as_chunks_mut::<3>().0.chunks_exact_mut(width.max(1)).enumerate() {
            sums.fill(0);
            for row in (0..rows).map(|row| corner.y as usize + y * factor + (2 * row + 1) * factor / (2 * rows)) {
                let start = (row * whole.width() as usize + corner.x as usize) * 3;
                for (sum, &value) in sums.iter_mut().zip(&whole.as_raw()[start..]) {
                    *sum += u16::from(value);
                }
            }
            for (out, block) in out.iter_mut().zip(sums.as_chunks::<3>().0.chunks_exact(factor)) {
                let total = block.iter().fold([0; 3], |total, sum| [0, 1, 2].map(|c| total[c] + u32::from(sum[c])));
                *out = total.map(|total| ((total * weight + (1 << 15)) >> 16) as u8);
            }
        }
        Downscaled { picture, factor: factor as f32, origin: corner.as_vec2() }
    }

    pub(super) fn in_whole(&self, point: Vec2) -> Vec2 {
        self.origin + point * self.factor
    }

    pub(super) fn in_downscaled(&self, point: Vec2) -> Vec2 {
        (point - self.origin) / self.factor
    }
}
