//! Generalised index-of-max hashing (gIoM): a real vector becomes a short, keyed code.
//!
//! The vector is projected on `m` groups of `q` random directions, and only the index of the largest value in each
//! group is kept. Vectors at a small angle share many indices, and codes under different keys agree only by chance.
//! Whoever has the key can still estimate the vector's direction from its code, so codes are stored sealed.
//!
//! Every sum runs in a fixed order with no fused multiply-add, so a code is the same on every machine.

mod compare;
mod gaussian;
mod hadamard;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::draws::Draws;
use crate::simd;
pub(crate) use compare::equal_indices_each;
use gaussian::Gaussian;
use hadamard::Hadamard;

/// The sizes of a projection, under the paper's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    /// Length of the vectors that are hashed.
    pub(crate) dimension: usize,
    /// Number of groups, and so of indices in a code.
    pub(crate) m: usize,
    /// Directions in a group. Codes of plain bytes need at most 256.
    pub(crate) q: usize,
}

/// The keyed directions.
pub(crate) struct Projection {
    shape: Shape,
    directions: Directions,
}

enum Directions {
    Gaussian(Gaussian),
    Hadamard(Hadamard),
}

impl Projection {
    /// Independent normal directions, as in the paper. Making and using them costs `dimension * m * q`.
    pub(crate) fn gaussian(seed: &[u8; 32], shape: Shape) -> Projection {
        let directions = Gaussian::new(&mut Draws::from_seed(seed), shape.dimension, shape.m * shape.q);
        Projection { shape, directions: Directions::Gaussian(directions) }
    }

    /// Directions from random rotations that need no matrix. Costs `m * q * log(dimension)`: for long vectors.
    pub(crate) fn hadamard(seed: &[u8; 32], shape: Shape) -> Projection {
        let directions = Hadamard::new(&mut Draws::from_seed(seed), shape.dimension, shape.m * shape.q);
        Projection { shape, directions: Directions::Hadamard(directions) }
    }

    pub(crate) fn shape(&self) -> Shape {
        self.shape
    }

    /// The `m * q` projected values of each vector, group after group. For a unit vector they are standard normal.
    /// `vectors` holds one vector, or several end to end.
    pub(crate) fn project(&self, vectors: &[f32]) -> Vec<f32> {
        assert!(vectors.len().is_multiple_of(self.shape.dimension), "vectors have the projection's dimension");
        match &self.directions {
            Directions::Gaussian(directions) => directions.project(vectors),
            Directions::Hadamard(directions) => directions.project(vectors),
        }
    }

    /// The `m` indices of each vector. `vectors` holds one vector, or several end to end.
    pub(crate) fn hash(&self, vectors: &[f32]) -> Vec<u8> {
        assert!(self.shape.q <= 256, "an index fits a byte");
        indices_of_max(&self.project(vectors), self.shape.q).into_iter().map(|index| index as u8).collect()
    }
}

/// The position of the first largest value in each run of `q`.
pub(crate) fn indices_of_max(values: &[f32], q: usize) -> Vec<usize> {
    dispatch!(simd::level(), simd => largest(simd, values, q))
}

#[simd]
fn largest<S: Simd>(_: S, values: &[f32], q: usize) -> Vec<usize> {
    // Integers in the order of the floats: unlike theirs, an integer maximum vectorises.
    let ordered = |value: &f32| {
        let bits = value.to_bits() as i32;
        bits ^ ((bits >> 31) & i32::MAX)
    };
    let mut indices = Vec::with_capacity(values.len() / q);
    for group in values.chunks_exact(q) {
        let top = group.iter().map(ordered).fold(i32::MIN, i32::max);
        let places = group.iter().zip(0..).map(|(value, place)| if ordered(value) == top { place } else { u32::MAX });
        indices.push(places.fold(u32::MAX, u32::min) as usize);
    }
    indices
}

#[cfg(test)]
mod tests;
