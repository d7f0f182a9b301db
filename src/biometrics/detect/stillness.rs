//! Tells a scene that has not changed from one that has, for a few thousand pixel reads.
//!
//! It is dull on purpose, so that noise and flicker do not keep the finder searching an empty room. The kiosk's preview
//! answers another question, whether a hand in view has stirred at all, and must see movements that this misses.

use crate::imaging::Picture;

// The numbers here were set by hand. The cells are square in a 4:3 frame.

const COLUMNS: u32 = 24;
const ROWS: u32 = 18;
/// Pixels a side read in each cell. Their mean has a quarter of a pixel's noise.
const READS: u32 = 4;
/// A cell has changed once its mean R + G + B moves by this many levels, plus a share for flicker.
const CHANGE: u32 = 15;
const FLICKER_DIVISOR: u32 = 16;
/// The smallest hand that can be used covers more cells than this.
const MOST_STILL_CELLS: usize = 2;

/// The brightness of a frame on a coarse grid.
pub(super) struct Thumbnail(Vec<u32>);

impl Thumbnail {
    pub(super) fn of(frame: &Picture) -> Thumbnail {
        let read = |cell: u32, read: u32| {
            let x = u64::from(cell % COLUMNS * READS + read % READS) * u64::from(frame.width())
                / u64::from(COLUMNS * READS);
            let y =
                u64::from(cell / COLUMNS * READS + read / READS) * u64::from(frame.height()) / u64::from(ROWS * READS);
            frame.get_pixel_checked(x as u32, y as u32).map_or(0, |pixel| pixel.0.map(u32::from).iter().sum::<u32>())
        };
        let mean = |cell| (0..READS * READS).map(|number| read(cell, number)).sum::<u32>() / (READS * READS);
        Thumbnail((0..COLUMNS * ROWS).map(mean).collect())
    }

    pub(super) fn is_like(&self, other: &Thumbnail) -> bool {
        let changed =
            self.0.iter().zip(&other.0).filter(|&(&a, &b)| a.abs_diff(b) > CHANGE + a.min(b) / FLICKER_DIVISOR);
        changed.count() <= MOST_STILL_CELLS
    }
}
