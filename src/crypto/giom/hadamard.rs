//! A structured projection: three rounds of random signs and a Walsh-Hadamard transform stand in for a random
//! rotation, as in cross-polytope hashing. A fresh key costs three bits a direction, not a row of normals.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use zeroize::ZeroizeOnDrop;

use crate::crypto::draws::Draws;
use crate::simd;

const ROUNDS: usize = 3;
/// Vectors that are transformed side by side.
const BATCH: usize = 16;

#[derive(ZeroizeOnDrop)]
pub(super) struct Hadamard {
    dimension: usize,
    directions: usize,
    /// For each rotation and round, one sign a value.
    signs: Vec<f32>,
}

impl Hadamard {
    pub(super) fn new(draws: &mut Draws, dimension: usize, directions: usize) -> Hadamard {
        let signs = draws.signs(directions.next_multiple_of(dimension.next_power_of_two()) * ROUNDS);
        Hadamard { dimension, directions, signs }
    }

    pub(super) fn project(&self, vectors: &[f32]) -> Vec<f32> {
        dispatch!(simd::level(), simd => rotate(simd, self, vectors))
    }
}

#[simd]
fn rotate<S: Simd>(_: S, rotations: &Hadamard, vectors: &[f32]) -> Vec<f32> {
    let &Hadamard { dimension, directions, .. } = rotations;
    let size = dimension.next_power_of_two();
    let mut projected = vec![0.0; vectors.len() / dimension * directions];
    for (batch, outputs) in vectors.chunks(BATCH * dimension).zip(projected.chunks_mut(BATCH * directions)) {
        let mut input = vec![[0.0; BATCH]; size];
        for (lane, vector) in batch.chunks_exact(dimension).enumerate() {
            for (row, value) in input.iter_mut().zip(vector) {
                // Each round stretches by the root of the size, and one such stretch is wanted.
                row[lane] = value / size as f32;
            }
        }
        let mut rows = input.clone();
        for (rotation, start) in rotations.signs.chunks_exact(ROUNDS * size).zip((0..).step_by(size)) {
            rows.copy_from_slice(&input);
            for signs in rotation.chunks_exact(size) {
                for (row, sign) in rows.iter_mut().zip(signs) {
                    row.iter_mut().for_each(|value| *value *= sign);
                }
                transform(rows.as_flattened_mut());
            }
            for (lane, output) in outputs.chunks_exact_mut(directions).enumerate() {
                for (value, row) in output[start..].iter_mut().zip(&rows) {
                    *value = row[lane];
                }
            }
        }
    }
    projected
}

/// The fast Walsh-Hadamard transform of every lane.
#[inline(always)]
fn transform(values: &mut [f32]) {
    let mut half = BATCH;
    while half < values.len() {
        for block in values.chunks_exact_mut(2 * half) {
            let (low, high) = block.split_at_mut(half);
            for (low, high) in low.as_chunks_mut::<BATCH>().0.iter_mut().zip(high.as_chunks_mut::<BATCH>().0) {
                let (a, b) = (*low, *high);
                *low = std::array::from_fn(|lane| a[lane] + b[lane]);
                *high = std::array::from_fn(|lane| a[lane] - b[lane]);
            }
        }
        half *= 2;
    }
}
