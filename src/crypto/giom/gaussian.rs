//! The paper's projection: a dense matrix of normal weights.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use zeroize::ZeroizeOnDrop;

use crate::crypto::draws::Draws;
use crate::simd;

/// Weights are whole numbers of 1/32 standard deviation, so that the paper's 87 million take a byte each,
/// which spans four standard deviations.
const STEPS_PER_SIGMA: f32 = 32.0;
/// Directions that are stored, and summed, side by side.
const TILE: usize = 16;
/// Vectors that share one pass over a tile.
const BATCH: usize = 8;

#[derive(ZeroizeOnDrop)]
pub(super) struct Gaussian {
    dimension: usize,
    directions: usize,
    /// Tile after tile; within a tile, one row for each input value.
    weights: Vec<[i8; TILE]>,
}

impl Gaussian {
    pub(super) fn new(draws: &mut Draws, dimension: usize, directions: usize) -> Gaussian {
        let mut weights = vec![[0; TILE]; directions.div_ceil(TILE) * dimension];
        for (weight, normal) in weights.as_flattened_mut().iter_mut().zip(draws.normals()) {
            *weight = (normal * STEPS_PER_SIGMA + 0.5f32.copysign(normal)) as i8;
        }
        Gaussian { dimension, directions, weights }
    }

    pub(super) fn project(&self, vectors: &[f32]) -> Vec<f32> {
        dispatch!(simd::level(), simd => multiply(simd, self, vectors))
    }
}

#[simd]
fn multiply<S: Simd>(simd: S, matrix: &Gaussian, vectors: &[f32]) -> Vec<f32> {
    let &Gaussian { dimension, directions, .. } = matrix;
    let count = vectors.len() / dimension;
    let mut batches = vec![[0.0; BATCH]; count.div_ceil(BATCH) * dimension];
    for (place, value) in vectors.iter().enumerate() {
        let vector = place / dimension;
        batches[vector / BATCH * dimension + place % dimension][vector % BATCH] = value / STEPS_PER_SIGMA;
    }
    let mut projected = vec![0.0; count * directions];
    let mut rows = vec![[0.0; TILE]; dimension];
    for (tile, start) in matrix.weights.chunks_exact(dimension).zip((0..).step_by(TILE)) {
        for (wide, &weight) in rows.as_flattened_mut().iter_mut().zip(tile.as_flattened()) {
            *wide = f32::from(weight);
        }
        let width = TILE.min(directions - start);
        for (batch, outputs) in batches.chunks_exact(dimension).zip(projected.chunks_mut(BATCH * directions)) {
            let mut sums = [f32x16::splat(simd, 0.0); BATCH];
            for (row, values) in rows.iter().zip(batch) {
                let row = f32x16::from_slice(simd, row);
                for (sum, &value) in sums.iter_mut().zip(values) {
                    *sum += row * value;
                }
            }
            for (sum, output) in sums.iter().zip(outputs.chunks_exact_mut(directions)) {
                output[start..][..width].copy_from_slice(&sum.as_slice()[..width]);
            }
        }
    }
    projected
}
