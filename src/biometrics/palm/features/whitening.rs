//! Removes from a palm's lines what all palms share, and what a point's neighbours already tell about it.
//!
//! It runs once for a picture and not once for a warp: the population's statistics are smooth enough that a feature
//! vector moved by a few pixels is still white.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use half::f16;

use super::lines::{CHANNELS, levelling};
use super::patch::{SIDE, blurred};
use crate::imaging::{Border, Plane, Tap};
use crate::simd;

// The sizes and floors here were set by hand, with all the labelled pictures in view. Only the patterns and the filter
// are fitted.

/// Pixels between neighbouring points of a vector, and the side of a cell of the coarse map.
pub(super) const CELL: usize = 4;
/// Cells along each side of the coarse map, which covers the palm square and a little more.
pub(crate) const CELLS: usize = 26;
pub(crate) const COARSE_VALUES: usize = CHANNELS * CELLS * CELLS;
/// How many shared patterns are removed. Half serve left hands and half right hands.
pub(crate) const PATTERNS: usize = 48;
/// How many points the decorrelating filter looks in each direction.
pub(crate) const FILTER_REACH: usize = 2;
pub(crate) const FILTER_SIDE: usize = 2 * FILTER_REACH + 1;
const FILTER_WEIGHTS: usize = CHANNELS * CHANNELS * FILTER_SIDE * FILTER_SIDE;

/// For [`levelling`] after the filter.
const TYPICAL_FLOOR: f32 = 0.5;
const NOISE_ENERGY: f32 = 1e-4;
/// The blur that turns cells back into a smooth plane, in cells.
const CELL_SIGMA: f32 = 0.3;

const MARGIN: usize = (SIDE - CELLS * CELL) / 2;
const MAGIC: &[u8] = b"palmclock whitening 1\n";

/// Population statistics, made by `palmclock fit`. They shape every template: new ones need a new record format.
pub(crate) struct Whitening {
    /// The leading principal components of coarse maps, of unit length, end to end.
    pub(crate) patterns: Vec<f32>,
    /// By output channel, input channel, row and column.
    pub(crate) filter: Vec<f32>,
}

impl Whitening {
    pub(crate) fn shipped() -> &'static Whitening {
        static SHIPPED: LazyLock<Whitening> = LazyLock::new(|| {
            Whitening::from_bytes(include_bytes!("whitening-1.bin")).expect("the shipped constants are well formed")
        });
        &SHIPPED
    }

    /// A header line, then the patterns and the filter as little-endian half-precision numbers.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let numbers = self.patterns.iter().chain(&self.filter).flat_map(|&value| f16::from_f32(value).to_le_bytes());
        MAGIC.iter().copied().chain(numbers).collect()
    }

    fn from_bytes(bytes: &[u8]) -> Result<Whitening> {
        let (numbers, _) = bytes.strip_prefix(MAGIC).unwrap_or_default().as_chunks();
        ensure!(numbers.len() == PATTERNS * COARSE_VALUES + FILTER_WEIGHTS, "not whitening constants of version 1");
        let mut patterns: Vec<f32> = numbers.iter().map(|&pair| f16::from_le_bytes(pair).to_f32()).collect();
        let filter = patterns.split_off(PATTERNS * COARSE_VALUES);
        Ok(Whitening { patterns, filter })
    }

    /// Whitens `channels` where the picture was `seen`.
    pub(crate) fn apply(&self, channels: &[Plane; CHANNELS], seen: &Plane) -> [Plane; CHANNELS] {
        let mut white: [Plane; CHANNELS] = std::array::from_fn(|_| Plane::zeros(SIDE, SIDE));
        let channels = channels.each_ref().map(|channel| channel.padded(FILTER_REACH * CELL, Border::Zero));
        let weights = self.filter.chunks_exact(FILTER_SIDE * FILTER_SIDE);
        for (pair, weights) in weights.enumerate() {
            let offset = |index: usize| (index as isize - FILTER_REACH as isize) * CELL as isize;
            let tap = |(i, &weight)| Tap { dx: offset(i % FILTER_SIDE), dy: offset(i / FILTER_SIDE), weight };
            let taps: Vec<Tap> = weights.iter().enumerate().map(tap).collect();
            white[pair / CHANNELS].add_filtered(&channels[pair % CHANNELS], &taps);
        }
        // Without this, a few deep creases would carry most of a score, and impostors share those.
        let (mut gain, _) = levelling(&white, TYPICAL_FLOOR, NOISE_ENERGY);
        gain.combine(seen, |gain, seen| gain * seen);
        white.iter_mut().for_each(|plane| plane.combine(&gain, |value, gain| value * gain));
        white
    }

    /// Subtracts the shared patterns, and returns the share of the coarse map's energy that they held.
    pub(crate) fn remove_shared(&self, channels: &mut [Plane; CHANNELS]) -> f32 {
        let coarse = coarse(channels);
        let mut shared = vec![0.0; COARSE_VALUES];
        for pattern in self.patterns.chunks_exact(COARSE_VALUES) {
            let amount = dot(pattern, &coarse);
            shared.iter_mut().zip(pattern).for_each(|(sum, value)| *sum += amount * value);
        }
        for (plane, cells) in channels.iter_mut().zip(shared.chunks_exact(CELLS * CELLS)) {
            plane.combine(&enlarged(cells), |value, shared| value - shared);
        }
        dot(&shared, &shared) / dot(&coarse, &coarse).max(f32::MIN_POSITIVE)
    }
}

/// The value at the middle of each cell, by channel, row and column.
pub(crate) fn coarse(channels: &[Plane; CHANNELS]) -> Vec<f32> {
    let middles = || (0..CELLS).map(|cell| MARGIN + cell * CELL + CELL / 2);
    let mut values = Vec::with_capacity(COARSE_VALUES);
    for plane in channels {
        for y in middles() {
            let (above, below) = (plane.row(y - 1), plane.row(y));
            values.extend(middles().map(|x| (above[x - 1] + above[x] + below[x - 1] + below[x]) / 4.0));
        }
    }
    values
}

/// Interpolates one channel of a coarse map back to pixels.
fn enlarged(cells: &[f32]) -> Plane {
    let mut blocks = Plane::zeros(SIDE, SIDE);
    for y in 0..CELLS * CELL {
        let (runs, _) = blocks.row_mut(MARGIN + y)[MARGIN..].as_chunks_mut::<CELL>();
        runs.iter_mut().zip(&cells[y / CELL * CELLS..][..CELLS]).for_each(|(run, &value)| run.fill(value));
    }
    blurred(&blocks, CELL as f32 * CELL_SIGMA)
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    simd::dot::<16>(a, b)
}
