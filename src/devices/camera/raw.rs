//! A camera's buffer, and its conversion to RGB.

use std::io::Cursor;

use nokhwa::utils::FrameFormat;

use super::Mode;
use crate::imaging::{Detail, Picture, jpeg};

impl Mode {
    /// Converts a buffer captured in this mode, unless it is damaged or too short.
    pub fn decode(self, buffer: &[u8]) -> Option<Picture> {
        let (width, height) = (self.0.width() as usize, self.0.height() as usize);
        if width == 0 || height == 0 {
            return None;
        }
        let pairs = width.div_ceil(2);
        let paint = |row_at: &dyn Fn(usize, &mut [u8])| {
            let mut picture = Picture::new(width as u32, height as u32);
            picture.chunks_exact_mut(width * 3).enumerate().for_each(|(y, row)| row_at(y, row));
            Some(picture)
        };
        match self.0.format() {
            FrameFormat::MJPEG => Some(jpeg::decode(Cursor::new(buffer), Detail::Enough).ok()?.picture),
            // macOS can report NV12 and deliver YUYV, which only the length gives away.
            FrameFormat::NV12 if buffer.len() != pairs * 4 * height => {
                let rows = rows(buffer, pairs * 2, height + height.div_ceil(2))?;
                paint(&|y, row| {
                    let (luma, chroma) = (rows[y].as_chunks().0, rows[height + y / 2].as_chunks().0);
                    convert(luma.iter().zip(chroma).map(|(&[left, right], &[u, v])| [left, u, right, v]), row);
                })
            }
            FrameFormat::YUYV | FrameFormat::NV12 => {
                let rows = rows(buffer, pairs * 4, height)?;
                paint(&|y, row| convert(rows[y].as_chunks().0.iter().copied(), row))
            }
            FrameFormat::RAWRGB | FrameFormat::RAWBGR => {
                let rows = rows(buffer, width * 3, height)?;
                paint(&|y, row| {
                    row.copy_from_slice(rows[y]);
                    if self.0.format() == FrameFormat::RAWBGR {
                        row.chunks_exact_mut(3).for_each(<[u8]>::reverse);
                    }
                })
            }
            FrameFormat::GRAY => None,
        }
    }
}

/// Cuts a buffer into `count` rows of `length` bytes. nokhwa does not tell the stride, so a buffer that divides evenly
/// is taken to have padded rows, and any other to be padded at its end.
fn rows(buffer: &[u8], length: usize, count: usize) -> Option<Vec<&[u8]>> {
    let stride = if buffer.len().is_multiple_of(count) { buffer.len() / count } else { length };
    (buffer.len() >= length * count).then(|| buffer.chunks(stride).take(count).map(|row| &row[..length]).collect())
}

/// Converts pairs of pixels, each given as Y, U, Y, V in the limited range of BT.601, which is UVC's default.
fn convert(pairs: impl Iterator<Item = [u8; 4]>, row: &mut [u8]) {
    for (pair, pixels) in pairs.zip(row.as_chunks_mut::<6>().0) {
        let [left, u, right, v] = pair.map(i32::from);
        let (u, v) = (u - 128, v - 128);
        let tints = [409 * v, -100 * u - 208 * v, 516 * u];
        let lumas = [left, right].map(|luma| 298 * (luma - 16) + 128);
        *pixels = std::array::from_fn(|n| ((lumas[n / 3] + tints[n % 3]) >> 8).clamp(0, 255) as u8);
    }
}
