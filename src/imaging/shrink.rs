//! Makes very large pictures smaller.

use glam::UVec2;

use super::Picture;

/// At this size a hand a tenth as long as the picture still has a palm of about 50 pixels.
const ENOUGH_LONG_SIDE_PIXELS: u32 = 1600;

/// How much of a picture's resolution to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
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

/// Averages blocks of `divisor` pixels a side. `imageops::thumbnail` does the same, at the cost of decoding a PNG.
pub(super) fn by(divisor: u32, picture: Picture) -> Picture {
    if divisor == 1 {
        return picture;
    }
    let mut small = Picture::new(picture.width().div_ceil(divisor), picture.height().div_ceil(divisor));
    let (divisor, row_bytes) = (divisor as usize, picture.width() as usize * 3);
    let mut columns = vec![0_u16; row_bytes];
    for (band, row) in picture.chunks(row_bytes * divisor).zip(small.rows_mut()) {
        columns.fill(0);
        for line in band.chunks_exact(row_bytes) {
            columns.iter_mut().zip(line).for_each(|(sum, &level)| *sum += u16::from(level));
        }
        for (block, pixel) in columns.as_chunks::<3>().0.chunks(divisor).zip(row) {
            let count = (block.len() * band.len() / row_bytes) as u16;
            let sum = |channel: usize| block.iter().map(|column| column[channel]).sum::<u16>();
            pixel.0 = [0, 1, 2].map(|channel| ((sum(channel) + count / 2) / count) as u8);
        }
    }
    small
}
