//! A small copy of the picture, so that searching costs the same whatever the camera.

use crate::picture::Picture;

/// About how many pixels are kept: 320x240, where the fingers of a far hand are still several pixels wide.
const PIXELS: f32 = 76_800.0;
/// At most this many rows of each block are averaged.
const MOST_ROWS: usize = 4;

pub struct Shrunk {
    pub picture: Picture,
    /// Pixels of the whole picture to one of these.
    pub factor: f32,
}

impl Shrunk {
    pub fn of(whole: &Picture) -> Shrunk {
        let (width, height) = (whole.width() as usize, whole.height() as usize);
        let factor = ((((width * height) as f32 / PIXELS).sqrt() + 0.3) as usize).min(width).min(height).max(1);
        let mut picture = Picture::new((width / factor) as u32, (height / factor) as u32);
        let rows = factor.min(MOST_ROWS);
        let weight = (1 << 16) / (rows * factor) as u32;
        let mut sums = vec![0u16; width * 3];
        for (y, out) in picture.chunks_exact_mut((width / factor * 3).max(1)).enumerate() {
            sums.fill(0);
            for row in (0..rows).map(|row| y * factor + (2 * row + 1) * factor / (2 * rows)) {
                for (sum, &value) in sums.iter_mut().zip(&whole.as_raw()[row * width * 3..]) {
                    *sum += u16::from(value);
                }
            }
            for (out, block) in out.as_chunks_mut::<3>().0.iter_mut().zip(sums.as_chunks::<3>().0.chunks_exact(factor))
            {
                let total = block.iter().fold([0; 3], |total, sum| [0, 1, 2].map(|c| total[c] + u32::from(sum[c])));
                *out = total.map(|total| ((total * weight + (1 << 15)) >> 16) as u8);
            }
        }
        Shrunk { picture, factor: factor as f32 }
    }
}
