//! A small, steady copy of the camera's picture. It also tells when the scene has changed.
//!
//! That falls out of counting the pixels to redraw. The finder's own test of stillness is too dull for it: it misses
//! more than half of the frames in which a hand sways or opens.

use glam::Vec2;
use image::Rgb;

use crate::imaging::Picture;

// The numbers here were set by hand.

/// Pixels along the longer side: more than half of a 300-column terminal can show.
const LONG_SIDE: u32 = 160;
/// Levels of 255 by which a pixel must change to be redrawn. Above a webcam's noise after averaging four pixels, so a
/// still room sends nothing to the terminal.
const NOISE_LEVELS: u8 = 12;
/// The share of pixels that must change for the scene to count as changed. A usable hand covers over a twentieth.
const CHANGED_SHARE: f32 = 0.005;

#[derive(Clone, Default)]
pub struct Preview {
    pub picture: Picture,
    /// The size of the whole frame, in whose pixels a sighting is given.
    pub frame: Vec2,
}

impl Preview {
    /// Takes over what has visibly changed in `frame`, and says whether that was enough to be someone moving.
    pub fn update(&mut self, frame: &Picture) -> bool {
        let (width, height) = frame.dimensions();
        let size = Vec2::new(width as f32, height as f32);
        if size != self.frame {
            let small = (size * (LONG_SIDE as f32 / size.max_element()).min(1.0)).ceil();
            *self = Preview { picture: Picture::new(small.x as u32, small.y as u32), frame: size };
        }
        let (columns, rows) = self.picture.dimensions();
        let mut changed = 0;
        for (x, y, shown) in self.picture.enumerate_pixels_mut() {
            let mut sum = [0u16; 3];
            for (across, down) in [(1, 1), (3, 1), (1, 3), (3, 3)] {
                let pixel =
                    frame.get_pixel((4 * x + across) * width / (4 * columns), (4 * y + down) * height / (4 * rows));
                sum.iter_mut().zip(pixel.0).for_each(|(sum, level)| *sum += u16::from(level));
            }
            let mean = sum.map(|sum| (sum / 4) as u8);
            if mean.iter().zip(shown.0).any(|(new, old)| new.abs_diff(old) > NOISE_LEVELS) {
                *shown = Rgb(mean);
                changed += 1;
            }
        }
        changed as f32 > CHANGED_SHARE * (columns * rows) as f32
    }
}
