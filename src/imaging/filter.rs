//! Linear filters and blurs of a plane, all on one vector kernel.
//!
//! Taps are added in their given order with no fused multiply-add, so a result is the same on every processor.

use std::iter::repeat_n;

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::Plane;
use crate::simd;

/// Vectors summed side by side, so that no addition waits for the one before it.
const VECTORS: usize = 4;
/// Pixels of a row that are filtered at once.
const RUN: usize = 16 * VECTORS;

/// What a filter reads beyond a plane's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Border {
    Zero,
    /// The nearest pixel.
    Replicate,
}

/// One weight of a filter, and where it looks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tap {
    pub(crate) dx: isize,
    pub(crate) dy: isize,
    pub(crate) weight: f32,
}

/// A blur along one axis: an odd number of weights that sum to one.
pub(crate) struct Blur(Vec<f32>);

impl Blur {
    /// A Gaussian of `sigma` pixels, cut off at `sigmas` times that from its middle.
    pub(crate) fn gaussian(sigma: f32, sigmas: f32) -> Blur {
        let reach = (sigmas * sigma).ceil() as isize;
        let heights: Vec<f32> = (-reach..=reach).map(|offset| gaussian((offset * offset) as f32, sigma)).collect();
        let total: f32 = heights.iter().sum();
        Blur(heights.into_iter().map(|height| height / total).collect())
    }

    /// The lightest blur: 1, 2, 1.
    pub(crate) fn binomial() -> Blur {
        Blur(vec![0.25, 0.5, 0.25])
    }

    /// Blurs along rows, or along columns, as `step` is (1, 0) or (0, 1).
    fn along(&self, step: (usize, usize), plane: &Plane, border: Border) -> Plane {
        let reach = self.0.len() / 2;
        let tap = |(offset, &weight)| Tap { dx: offset * step.0 as isize, dy: offset * step.1 as isize, weight };
        let taps: Vec<Tap> = (-(reach as isize)..).zip(&self.0).map(tap).collect();
        Padded::new(plane, (reach * step.0, reach * step.1), border).filtered(&taps)
    }
}

/// A Gaussian that peaks at 1. It uses `libm`, because the platform's exponential may round differently.
pub(crate) fn gaussian(distance_squared: f32, sigma: f32) -> f32 {
    libm::expf(-distance_squared / (2.0 * sigma * sigma))
}

impl Plane {
    /// Blurs down and then across.
    pub(crate) fn blurred(&self, blur: &Blur, border: Border) -> Plane {
        self.blurred_down(blur, border).blurred_across(blur, border)
    }

    pub(crate) fn blurred_across(&self, blur: &Blur, border: Border) -> Plane {
        blur.along((1, 0), self, border)
    }

    pub(crate) fn blurred_down(&self, blur: &Blur, border: Border) -> Plane {
        blur.along((0, 1), self, border)
    }

    /// A copy for filters that look up to `reach` pixels each way.
    pub(crate) fn padded(&self, reach: usize, border: Border) -> Padded {
        Padded::new(self, (reach, reach), border)
    }

    /// Adds `source`, which is of this size without its border, filtered by `taps`.
    pub(crate) fn add_filtered(&mut self, source: &Padded, taps: &[Tap]) {
        assert_eq!((self.width(), self.height()), source.size, "a filter keeps the size");
        let taps = source.offsets(taps);
        dispatch!(simd::level(), simd => accumulate(simd, self, source, &taps));
    }
}

/// A plane inside a border, so that filters need no edge cases.
pub(crate) struct Padded {
    /// Row after row, and then room for a run that starts at the very end.
    values: Vec<f32>,
    /// Without the border.
    size: (usize, usize),
    /// The border's width at the sides, and above and below.
    reach: (usize, usize),
}

impl Padded {
    fn new(plane: &Plane, reach: (usize, usize), border: Border) -> Padded {
        let (width, height) = (plane.width(), plane.height());
        let (stride, rows) = (width + 2 * reach.0, height + 2 * reach.1);
        let replicate = border == Border::Replicate && !plane.values().is_empty();
        let mut values = Vec::with_capacity(stride * rows + RUN);
        for y in 0..rows {
            if replicate || (reach.1..reach.1 + height).contains(&y) {
                let row = plane.row(y.saturating_sub(reach.1).min(height - 1));
                let (first, last) = if replicate { (row[0], row[width - 1]) } else { (0.0, 0.0) };
                values.extend(repeat_n(first, reach.0));
                values.extend_from_slice(row);
                values.extend(repeat_n(last, reach.0));
            } else {
                values.extend(repeat_n(0.0, stride));
            }
        }
        values.extend([0.0; RUN]);
        Padded { values, size: (width, height), reach }
    }

    /// How far apart the rows of a [`Padded::window`] lie.
    pub(crate) fn stride(&self) -> usize {
        self.size.0 + 2 * self.reach.0
    }

    /// The values from the top left corner of the square that reaches round a pixel.
    pub(crate) fn window(&self, x: usize, y: usize) -> &[f32] {
        &self.values[y * self.stride() + x..]
    }

    pub(crate) fn filtered(&self, taps: &[Tap]) -> Plane {
        let mut result = Plane::zeros(self.size.0, self.size.1);
        result.add_filtered(self, taps);
        result
    }

    /// Each tap's place in a window, and its weight.
    fn offsets(&self, taps: &[Tap]) -> Vec<(usize, f32)> {
        let offset = |&Tap { dx, dy, weight }| {
            assert!(dx.unsigned_abs() <= self.reach.0 && dy.unsigned_abs() <= self.reach.1, "taps stay in the border");
            (self.reach.1.wrapping_add_signed(dy) * self.stride() + self.reach.0.wrapping_add_signed(dx), weight)
        };
        taps.iter().map(offset).collect()
    }
}

/// Holds a run of a row in registers while every tap is added to it. What lies past the row's end is dropped.
#[simd]
fn accumulate<S: Simd>(simd: S, target: &mut Plane, source: &Padded, taps: &[(usize, f32)]) {
    for y in 0..target.height() {
        for (run, x) in target.row_mut(y).chunks_mut(RUN).zip((0..).step_by(RUN)) {
            let window = source.window(x, y);
            let mut sums = [f32x16::splat(simd, 0.0); VECTORS];
            for &(offset, weight) in taps {
                let (values, _) = window[offset..offset + RUN].as_chunks::<16>();
                for (sum, values) in sums.iter_mut().zip(values) {
                    *sum += f32x16::load_array_ref(simd, values) * weight;
                }
            }
            if let Ok(run) = <&mut [f32; RUN]>::try_from(&mut *run) {
                for (sum, run) in sums.into_iter().zip(run.as_chunks_mut::<16>().0) {
                    (sum + f32x16::load_array_ref(simd, run)).store_array(run);
                }
            } else {
                let mut spilled = [[0.0; 16]; VECTORS];
                for (sum, spilled) in sums.into_iter().zip(&mut spilled) {
                    sum.store_array(spilled);
                }
                run.iter_mut().zip(spilled.as_flattened()).for_each(|(value, sum)| *value += sum);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZES: [(usize, usize); 6] = [(0, 3), (3, 0), (1, 1), (5, 40), (128, 3), (151, 9)];

    fn uneven((width, height): (usize, usize)) -> Plane {
        Plane::from_fn(width, height, |x, y| libm::sinf((x * x + 31 * y + 1) as f32))
    }

    fn plainly(source: &Plane, taps: &[Tap], border: Border) -> Plane {
        Plane::from_fn(source.width(), source.height(), |x, y| {
            let read = |tap: &Tap| {
                let (x, y) = (x as isize + tap.dx, y as isize + tap.dy);
                let nearest = (x.clamp(0, source.width() as isize - 1), y.clamp(0, source.height() as isize - 1));
                let is_zero = border == Border::Zero && nearest != (x, y);
                if is_zero { 0.0 } else { source.at(nearest.0 as usize, nearest.1 as usize) }
            };
            taps.iter().map(|tap| read(tap) * tap.weight).sum()
        })
    }

    #[test]
    fn every_level_filters_as_the_plain_sum_does() {
        let taps = [(-16, 3, 0.3), (0, 0, -1.7), (16, 16, 0.9)].map(|(dx, dy, weight)| Tap { dx, dy, weight });
        for (source, border) in
            SIZES.into_iter().flat_map(|size| [Border::Zero, Border::Replicate].map(|b| (uneven(size), b)))
        {
            let padded = source.padded(16, border);
            for (name, level) in simd::supported() {
                let mut fast = source.clone();
                dispatch!(level, simd => accumulate(simd, &mut fast, &padded, &padded.offsets(&taps)));
                let plain = plainly(&source, &taps, border).zip(&source, |sum, before| sum + before);
                assert_eq!(fast.values(), plain.values(), "{name}, {border:?}");
            }
        }
    }

    #[test]
    fn a_blur_is_the_product_of_its_two_passes() {
        let blur = Blur::gaussian(1.3, 3.0);
        let weights = || (-4..).zip(&blur.0);
        let square = weights().flat_map(|(dy, a)| weights().map(move |(dx, b)| Tap { dx, dy, weight: a * b }));
        let taps: Vec<Tap> = square.collect();
        assert!((taps.iter().map(|tap| tap.weight).sum::<f32>() - 1.0).abs() < 1e-5);
        for source in SIZES.map(uneven) {
            for border in [Border::Zero, Border::Replicate] {
                let errors = source.blurred(&blur, border).zip(&plainly(&source, &taps, border), |a, b| a - b);
                assert!(errors.values().iter().all(|error| error.abs() < 1e-5), "{border:?}");
            }
        }
    }
}
