//! Depthwise convolution in vector lanes. `rten`'s works a value at a time, which is most of both networks' run.
//!
//! Each channel is copied inside a border of zeros, so the sums have no edge cases. At stride 2 a padded row
//! holds its even columns and then its odd ones, so that neighbouring results still read neighbouring values. A vector
//! that runs past the end of a row writes rubbish there, which the next row overwrites.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;
use rten::BufferPool;

use super::graph::{Filters, Shape};

/// Vectors summed side by side, so that no multiplication waits for the one before it. Set by hand: the sums
/// and a weight fit AVX2's sixteen registers.
const TOGETHER: usize = 7;

pub(super) fn convolve(filters: &Filters, input: &[f32], from: Shape, pool: &BufferPool) -> Vec<f32> {
    dispatch!(Level::new(), simd => convolve_in_lanes(simd, filters, input, from, pool))
}

#[simd]
fn convolve_in_lanes<S: Simd>(simd: S, filters: &Filters, input: &[f32], from: Shape, pool: &BufferPool) -> Vec<f32> {
    let lanes = S::f32s::LEN;
    let to = from.strided(filters.stride);
    let mut padded = PaddedChannel::new(filters, from, lanes);
    let taps = padded.taps(filters.side);
    let reach = taps.iter().max().map_or(0, |last| last + lanes);
    let groups = padded.vectors(to, lanes);
    let (low, high) = filters.bounds();

    let mut output = pool.alloc(to.len() + lanes);
    let channels = input.chunks_exact(from.area()).zip(filters.weights.chunks_exact(taps.len())).zip(&filters.biases);
    for (index, ((channel, weights), &bias)) in channels.enumerate() {
        padded.fill(channel, from.width);
        output.resize((index + 1) * to.area() + lanes, 0.0);
        let results = &mut output[index * to.area()..];
        for group in &groups {
            let sources: [&[f32]; TOGETHER] = std::array::from_fn(|nth| &padded.values[group[nth].0..][..reach]);
            let mut sums = [S::f32s::splat(simd, bias); TOGETHER];
            for (&tap, &weight) in taps.iter().zip(weights) {
                for (sum, source) in sums.iter_mut().zip(sources) {
                    *sum = S::f32s::from_slice(simd, &source[tap..][..lanes]).mul_add(weight, *sum);
                }
            }
            for (sum, &(_, target)) in sums.iter().zip(group) {
                sum.max(low).min(high).store_slice(&mut results[target..][..lanes]);
            }
        }
    }
    output.truncate(to.len());
    output
}

/// One channel inside its border.
struct PaddedChannel {
    values: Vec<f32>,
    stride: usize,
    /// The length of a row's even columns, or of the whole row at stride 1.
    run: usize,
    top: usize,
    left: usize,
}

impl PaddedChannel {
    fn new(filters: &Filters, from: Shape, lanes: usize) -> PaddedChannel {
        let Filters { side, stride, .. } = *filters;
        let to = from.strided(stride);
        // TensorFlow puts the odd pixel of a border at the far side.
        let border = |from: usize, to: usize| ((to - 1) * stride + side).saturating_sub(from) / 2;
        let (top, left) = (border(from.height, to.height), border(from.width, to.width));
        let run = (to.width + side).next_multiple_of(lanes);
        PaddedChannel { values: vec![0.0; (to.height * stride + side) * run * stride + lanes], stride, run, top, left }
    }

    #[inline(always)]
    fn position(&self, row: usize, column: usize) -> usize {
        (row * self.stride + column % self.stride) * self.run + column / self.stride
    }

    /// Where each weight's value lies, from the value of the first.
    fn taps(&self, side: usize) -> Vec<usize> {
        (0..side * side).map(|tap| self.position(tap / side, tap % side)).collect()
    }

    /// Where each vector of results reads and writes. The last is repeated to fill its group.
    fn vectors(&self, to: Shape, lanes: usize) -> Vec<[(usize, usize); TOGETHER]> {
        let row =
            |y| (0..to.width).step_by(lanes).map(move |x| (self.position(y * self.stride, 0) + x, y * to.width + x));
        let all: Vec<_> = (0..to.height).flat_map(row).collect();
        all.chunks(TOGETHER).map(|group| std::array::from_fn(|nth| group[nth.min(group.len() - 1)])).collect()
    }

    #[inline(always)]
    fn fill(&mut self, channel: &[f32], width: usize) {
        let starts = [self.left, self.left + 1].map(|column| self.position(0, column));
        let rows = self.values.chunks_exact_mut(self.run * self.stride).skip(self.top);
        for (source, row) in channel.chunks_exact(width).zip(rows) {
            if self.stride == 1 {
                row[self.left..][..width].copy_from_slice(source);
                continue;
            }
            let (pairs, odd_one) = source.as_chunks::<2>();
            row[starts[0]..].iter_mut().zip(pairs).for_each(|(value, pair)| *value = pair[0]);
            row[starts[1]..].iter_mut().zip(pairs).for_each(|(value, pair)| *value = pair[1]);
            if let [last] = odd_one {
                row[starts[0] + pairs.len()] = *last;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::biometrics::detect::landmarks::graph;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn agrees_with_the_library_at_every_vector_width(
            (channels, height, width) in (2..5_usize, 1..20_usize, 1..40_usize),
            side in prop::sample::select(&[3_usize, 5][..]),
            stride in 1..=2_usize,
            clamped: bool,
            phase in 0.0..100_f32,
        ) {
            let noise = |count: usize| (0..count).map(|i| 2.0 * (phase + (i * i % 101) as f32).sin()).collect::<Vec<_>>();
            let from = Shape { channels, height, width };
            let filters = Filters { weights: noise(channels * side * side), biases: noise(channels), side, stride, clamped };
            let (input, pool) = (noise(from.len()), BufferPool::new());
            let expected = graph::convolve(&filters, &input, from, channels, &pool).unwrap();
            for level in [Level::baseline(), Level::new()] {
                let found = dispatch!(level, simd => convolve_in_lanes(simd, &filters, &input, from, &pool));
                prop_assert_eq!(found.len(), expected.len());
                prop_assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-3));
            }
        }
    }
}
