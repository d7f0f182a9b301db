//! The hand paper's scheme as written, for measuring only: its records give their templates away.
//!
//! Ramalho, Correia and Soares, "Hand-based multimodal identification system with secure biometric template storage",
//! IET Computer Vision 6 (3), 2012. [`Regions`] are cut from a hand, a [`Scheme`] fitted by LDA turns them into a
//! [`ThermometerTemplate`], and a [`Code`] protects that as a [`Record`].

mod code;
mod lda;
mod recovery;
mod regions;
mod template;

use std::ops::Range;

use anyhow::{Result, ensure};
use strum::{EnumIter, IntoStaticStr};

pub(super) use code::Record;
pub use code::{Code, ITERATIONS, Parity};
use lda::Lda;
pub use regions::Regions;
use template::{BITS_PER_FEATURE, INTERVALS};
pub use template::{Llrs, ThermometerTemplate};

const PALM_FEATURES: usize = 40;
/// The paper says 20, but also that four fingers give 100.
const FINGER_FEATURES: usize = 25;
/// Of a whole hand.
pub const FEATURES: usize = PALM_FEATURES + 4 * FINGER_FEATURES;

/// A stretch of a template, for the curves of the paper's Figure 6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Part {
    Palm,
    Index,
    Middle,
    Ring,
    Little,
    #[strum(serialize = "four fingers")]
    Fingers,
    /// All that the template holds.
    Fused,
}

impl Part {
    fn features(self) -> Range<usize> {
        match self {
            Part::Palm => 0..PALM_FEATURES,
            Part::Fingers => PALM_FEATURES..FEATURES,
            Part::Fused => 0..FEATURES,
            finger => {
                let end = PALM_FEATURES + finger as usize * FINGER_FEATURES;
                end - FINGER_FEATURES..end
            }
        }
    }
}

/// The projections and intervals learnt from a training set.
pub struct Scheme {
    /// One for each region.
    projections: Vec<Lda>,
    /// For each feature, the values that divide the training set into equally likely intervals.
    cuts: Vec<[f32; BITS_PER_FEATURE]>,
}

impl Scheme {
    /// Fits to the pictures of each of `hands`. The paper fits to the very pictures that it then enrols.
    pub fn fit(hands: &[Vec<Regions>]) -> Result<Scheme> {
        let pictures: Vec<&Regions> = hands.iter().flatten().collect();
        let classes = hands.iter().filter(|pictures| !pictures.is_empty());
        ensure!(classes.clone().count() >= 2, "the paper's scheme needs usable pictures of at least two hands");
        let regions = pictures[0].0.len();
        ensure!(pictures.iter().all(|picture| picture.0.len() == regions), "whole hands and palm crops are mixed");
        let project = |region: usize| {
            let pixels: Vec<Vec<&[f32]>> =
                classes.clone().map(|hand| hand.iter().map(|picture| &picture.0[region][..]).collect()).collect();
            Lda::fit(&pixels, if region == 0 { PALM_FEATURES } else { FINGER_FEATURES })
        };
        let mut scheme = Scheme { projections: (0..regions).map(project).collect::<Result<_>>()?, cuts: Vec::new() };
        let features: Vec<_> = pictures.iter().map(|picture| scheme.real_features(picture)).collect();
        scheme.cuts = (0..features[0].len()).map(|n| cuts(features.iter().map(|row| row[n]).collect())).collect();
        Ok(scheme)
    }

    /// How many features its templates have: [`FEATURES`], or only the palm's for crops.
    pub fn features(&self) -> usize {
        self.cuts.len()
    }

    pub fn template(&self, regions: &Regions) -> ThermometerTemplate {
        let features = self.real_features(regions).into_iter().zip(&self.cuts);
        ThermometerTemplate(features.map(|(value, cuts)| cuts.partition_point(|&cut| cut < value) as u8).collect())
    }

    fn real_features(&self, regions: &Regions) -> Vec<f32> {
        self.projections.iter().zip(&regions.0).flat_map(|(lda, pixels)| lda.project(pixels)).collect()
    }
}

fn cuts(mut values: Vec<f32>) -> [f32; BITS_PER_FEATURE] {
    values.sort_by(f32::total_cmp);
    std::array::from_fn(|n| {
        let above = (n + 1) * values.len() / INTERVALS;
        values[above.saturating_sub(1)].midpoint(values[above])
    })
}
