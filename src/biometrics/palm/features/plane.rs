//! A square of numbers round the palm, and the one filter kernel that every stage runs on it.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::simd;

/// Pixels along each side of a plane.
pub const SIDE: usize = 128;
/// How far a filter may reach, in pixels. A plane has a border this wide, so filters need no edge cases.
const APRON: usize = 16;
const STRIDE: usize = SIDE + 2 * APRON;

#[derive(Clone)]
pub struct Plane(Vec<f32>);

/// One weight of a filter, and where it looks.
#[derive(Clone, Copy, Debug)]
pub struct Tap {
    pub dx: isize,
    pub dy: isize,
    pub weight: f32,
}

impl Plane {
    pub fn zeros() -> Plane {
        Plane(vec![0.0; STRIDE * STRIDE])
    }

    pub fn row(&self, y: usize) -> &[f32] {
        &self.0[start(y)..][..SIDE]
    }

    pub fn row_mut(&mut self, y: usize) -> &mut [f32] {
        &mut self.0[start(y)..][..SIDE]
    }

    /// Repeats the outermost pixels across the border, which otherwise reads as zero.
    pub fn extend_edges(&mut self) {
        for row in self.0.chunks_exact_mut(STRIDE) {
            let (first, last) = (row[APRON], row[APRON + SIDE - 1]);
            row[..APRON].fill(first);
            row[APRON + SIDE..].fill(last);
        }
        for y in 0..APRON {
            self.0.copy_within(APRON * STRIDE..(APRON + 1) * STRIDE, y * STRIDE);
            self.0.copy_within((APRON + SIDE - 1) * STRIDE..(APRON + SIDE) * STRIDE, (APRON + SIDE + y) * STRIDE);
        }
    }

    /// Replaces each pixel by a function of it and the same pixel of `other`.
    pub fn combine(&mut self, other: &Plane, merge: impl Fn(f32, f32) -> f32) {
        for y in 0..SIDE {
            self.row_mut(y).iter_mut().zip(other.row(y)).for_each(|(own, &other)| *own = merge(*own, other));
        }
    }

    /// Adds `source`, filtered by `taps`.
    pub fn add_filtered(&mut self, source: &Plane, taps: &[Tap]) {
        dispatch!(simd::level(), simd => accumulate(simd, &mut self.0, &source.0, taps));
    }

    pub fn filtered(&self, taps: &[Tap]) -> Plane {
        let mut result = Plane::zeros();
        result.add_filtered(self, taps);
        result
    }

    /// A Gaussian blur; `sigma` is in pixels.
    pub fn blurred(&self, sigma: f32) -> Plane {
        let bell = bell(sigma);
        let across: Vec<Tap> = bell.iter().map(|&(dx, weight)| Tap { dx, dy: 0, weight }).collect();
        let down: Vec<Tap> = bell.iter().map(|&(dy, weight)| Tap { dx: 0, dy, weight }).collect();
        self.filtered(&across).filtered(&down)
    }

    /// The sum of squares over `planes`, pixel by pixel.
    pub fn energy(planes: &[Plane]) -> Plane {
        let mut sum = Plane::zeros();
        planes.iter().for_each(|plane| sum.combine(plane, |sum, value| sum + value * value));
        sum
    }
}

/// The offsets and weights of a Gaussian that sums to one.
pub fn bell(sigma: f32) -> Vec<(isize, f32)> {
    let reach = (2.5 * sigma).ceil() as isize;
    let height = |offset: isize| libm::expf(-((offset * offset) as f32) / (2.0 * sigma * sigma));
    let total: f32 = (-reach..=reach).map(height).sum();
    (-reach..=reach).map(|offset| (offset, height(offset) / total)).collect()
}

fn start(y: usize) -> usize {
    (y + APRON) * STRIDE + APRON
}

/// Holds a run of a row in registers while every tap is added to it.
#[simd]
fn accumulate<S: Simd>(simd: S, target: &mut [f32], source: &[f32], taps: &[Tap]) {
    const VECTORS: usize = 4;
    const RUN: usize = 16 * VECTORS;
    for at in (0..SIDE).flat_map(|y| (0..SIDE).step_by(RUN).map(move |x| start(y) + x)) {
        let (run, _) = target[at..at + RUN].as_chunks_mut::<16>();
        let mut sums = [f32x16::splat(simd, 0.0); VECTORS];
        for tap in taps {
            let from = at.wrapping_add_signed(tap.dy * STRIDE as isize + tap.dx);
            let (values, _) = source[from..from + RUN].as_chunks::<16>();
            for (sum, values) in sums.iter_mut().zip(values) {
                *sum += f32x16::load_array_ref(simd, values) * tap.weight;
            }
        }
        for (sum, run) in sums.into_iter().zip(run) {
            (sum + f32x16::load_array_ref(simd, run)).store_array(run);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crypto::draws::Draws;

    #[test]
    fn every_level_filters_as_the_plain_sum_does() {
        let mut draws = Draws::named("plane test", 0);
        let source = Plane(draws.normals().take(STRIDE * STRIDE).collect());
        let taps = [(-16, 3, 0.3), (0, 0, -1.7), (5, 16, 0.9)].map(|(dx, dy, weight)| Tap { dx, dy, weight });
        for (name, level) in simd::supported() {
            let mut fast = Plane::zeros();
            dispatch!(level, simd => accumulate(simd, &mut fast.0, &source.0, &taps));
            for (x, y) in (0..SIDE).flat_map(|x| (0..SIDE).map(move |y| (x, y))) {
                let at = |tap: &Tap| (start(y) + x).wrapping_add_signed(tap.dy * STRIDE as isize + tap.dx);
                let plain: f32 = taps.iter().map(|tap| source.0[at(tap)] * tap.weight).sum();
                assert_eq!(fast.row(y)[x], plain, "{name} at {x}, {y}");
            }
        }
    }
}
