//! Hand geometry as a short gIoM code.

use crate::crypto::giom::{Projection, Shape};

/// The paper's `q`. An index then fits half a byte, and a table lookup in a vector register.
pub(crate) const GEOMETRY_DIRECTIONS: usize = 16;
pub(crate) const GEOMETRY_CODE_BYTES: usize = 64;

/// gIoM sees only direction. One more coordinate, about as large as a typical hand's distance from the mean, turns
/// distance into direction. Set by hand.
const LIFT: f32 = 12.0;

/// Two indices a byte, the earlier in the low half.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct GeometryCode(pub [u8; GEOMETRY_CODE_BYTES]);

impl GeometryCode {
    pub(crate) fn indices(&self) -> impl Iterator<Item = u8> {
        self.0.iter().flat_map(|byte| [byte & 15, byte >> 4])
    }
}

/// One site's projection of geometry measures.
pub(crate) struct GeometryHasher(Projection);

impl GeometryHasher {
    pub(crate) fn new(seed: &[u8; 32], measures: usize) -> GeometryHasher {
        let shape = Shape { dimension: measures + 1, m: 2 * GEOMETRY_CODE_BYTES, q: GEOMETRY_DIRECTIONS };
        GeometryHasher(Projection::gaussian(seed, shape))
    }

    pub(crate) fn hash(&self, measures: &[f32]) -> GeometryCode {
        let indices = self.0.hash(&lifted(measures));
        GeometryCode(std::array::from_fn(|byte| indices[2 * byte] | indices[2 * byte + 1] << 4))
    }

    /// Standard normal values, [`GEOMETRY_DIRECTIONS`] for each index of a code. A probe is never stored, so it keeps
    /// them all: their sum at a code's indices ranks hands much better than a count of equal indices.
    pub(crate) fn project(&self, measures: &[f32]) -> Vec<f32> {
        self.0.project(&lifted(measures))
    }
}

fn lifted(measures: &[f32]) -> Vec<f32> {
    let length = measures.iter().fold(LIFT * LIFT, |sum, value| sum + value * value).sqrt();
    measures.iter().chain(&[LIFT]).map(|value| value / length).collect()
}
