//! The finder's fitted constants, and their file.
//!
//! They decide where the palm square lies and what a geometry means, so they shape stored templates: new constants
//! need a new record format.

use anyhow::{Result, ensure};
use glam::Vec4;
use nalgebra::{DMatrix, DVector};

use super::GEOMETRY_MEASURES as MEASURES;
use super::geometry::Population;
use super::palm::{Aligner, FEATURES, Regression};

/// Opens the file and names its layout: little-endian `f32`s, in the order of [`Fitted::to_bytes`].
const HEADER: &[u8] = b"palmclock finder 1\n";
const VALUES: usize = 3 * 4 * FEATURES + MEASURES + 2 * MEASURES * MEASURES;

/// Population statistics only: regression weights, a mean, a covariance and a transform.
#[derive(Clone)]
pub struct Fitted {
    pub(super) aligner: Aligner,
    pub(super) population: Population,
}

impl Fitted {
    pub fn shipped() -> Fitted {
        Fitted::from_bytes(include_bytes!("fitted.bin")).expect("the constants that ship are of this version")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Fitted> {
        ensure!(
            bytes.starts_with(HEADER) && bytes.len() == HEADER.len() + 4 * VALUES,
            "these are not finder constants of this version"
        );
        let mut values = bytes[HEADER.len()..].as_chunks().0.iter().map(|&value| f32::from_le_bytes(value));
        let mut take = |count| values.by_ref().take(count).collect::<Vec<_>>();
        let [coarse, fine, verdicts] =
            [(); 3].map(|()| Regression(take(4 * FEATURES).chunks(4).map(Vec4::from_slice).collect()));
        let mean = DVector::from_vec(take(MEASURES));
        let [covariance, transform] =
            [(); 2].map(|()| DMatrix::from_vec(MEASURES, MEASURES, take(MEASURES * MEASURES)));
        Ok(Fitted {
            aligner: Aligner { coarse, fine, verdicts },
            population: Population { mean, covariance, transform },
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let Aligner { coarse, fine, verdicts } = &self.aligner;
        let Population { mean, covariance, transform } = &self.population;
        let weights =
            [coarse, fine, verdicts].into_iter().flat_map(|regression| &regression.0).flat_map(Vec4::to_array);
        let values = weights.chain(mean.iter().chain(covariance).chain(transform).copied());
        HEADER.iter().copied().chain(values.flat_map(f32::to_le_bytes)).collect()
    }
}
