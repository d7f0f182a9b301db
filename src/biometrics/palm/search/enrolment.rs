//! Makes one template from the pictures of one hand.

use super::decorrelate::decorrelate;
use super::score::Alignments;
use crate::biometrics::detect::Geometry;
use crate::biometrics::palm::features::{
    CreaseVector, Creases, FEATURE_VALUES, FINGER_VALUES, FeatureVector, Sample, Warp,
};
use crate::biometrics::palm::record::PalmTemplate;
use crate::crypto::ldpc::Word;

/// Set by hand, far above the handful that enrolment asks for, to bound its time.
pub(crate) const MOST_PICTURES: usize = 64;
/// The least correlation between a picture and those before it that counts as the same hand. Set by hand, at
/// about the score that a match needs in a small store.
const SAME_HAND: f32 = 0.27;

/// A hand as enrolment sees it, before it is protected.
pub struct Enrolment {
    pub template: PalmTemplate,
    pub(crate) geometry: Option<Geometry>,
}

/// Why pictures cannot be enrolled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("no picture shows a usable hand")]
    NoPicture,
    #[error("the pictures are not all of one hand")]
    NotOneHand,
    #[error("the lines of the palm are too faint to be recognised later; use more light, or come closer")]
    Faint,
    #[error("this does not look like a palm")]
    NotAPalm,
}

impl Enrolment {
    pub fn of(samples: &[Sample]) -> Result<Enrolment, Unfit> {
        check_texture(samples)?;
        let warps = align(samples)?;
        let sums = add_vectors(samples.iter().zip(&warps));
        let flat = decorrelate(&sums);
        // A value of zero, as where the heel was cut off, must not become a bit that a thief could predict.
        let palm = Word::from_fn(|index| if sums[index] == 0 { rand::random() } else { flat[index] < 0.0 });
        let fingers =
            std::array::from_fn(|finger| finger_bits(samples.iter().filter_map(|s| s.fingers[finger].as_ref())));
        Ok(Enrolment { template: PalmTemplate { palm, fingers }, geometry: mean_geometry(samples) })
    }
}

fn check_texture(samples: &[Sample]) -> Result<(), Unfit> {
    if samples.is_empty() {
        Err(Unfit::NoPicture)
    } else if samples.iter().all(|sample| sample.texture.is_faint()) {
        Err(Unfit::Faint)
    } else if !samples.iter().any(|sample| sample.texture.is_like_a_palm()) {
        Err(Unfit::NotAPalm)
    } else {
        Ok(())
    }
}

/// A warp for each sample that brings it into line with the others, with no displacement on average.
///
/// Samples join one by one, each matched against the sum of those that have joined. So two hands in equal numbers
/// are refused too.
fn align(samples: &[Sample]) -> Result<Vec<Warp>, Unfit> {
    let mut warps: Vec<Option<Warp>> = vec![None; samples.len()];
    warps[0] = Some(Warp::default());
    while warps.contains(&None) {
        let before = warps.iter().flatten().count();
        for index in 0..samples.len() {
            if warps[index].is_none() {
                let joined = samples.iter().zip(&warps).filter_map(|(sample, warp)| Some((sample, warp.as_ref()?)));
                let (warp, agreement) =
                    Alignments::of(&samples[index]).align(&FeatureVector::of_sums(&add_vectors(joined)));
                warps[index] = (agreement >= SAME_HAND).then_some(warp);
            }
        }
        if warps.iter().flatten().count() == before {
            return Err(Unfit::NotOneHand);
        }
    }
    let mean = warps.iter().flatten().fold(Warp::default(), |sum, warp| sum.plus(warp, 1.0 / samples.len() as f32));
    Ok(warps.iter().flatten().map(|warp| warp.plus(&mean, -1.0)).collect())
}

fn add_vectors<'a>(aligned: impl Iterator<Item = (&'a Sample, &'a Warp)>) -> [i32; FEATURE_VALUES] {
    let mut sums = [0; FEATURE_VALUES];
    for (sample, warp) in aligned {
        sums.iter_mut().zip(sample.palm.vector(warp).0).for_each(|(sum, value)| *sum += i32::from(value));
    }
    sums
}

fn finger_bits<'a>(mut pictures: impl Iterator<Item = &'a Creases>) -> Option<u128> {
    let mut sum: CreaseVector = pictures.next()?.vector(0.0, 1.0);
    for creases in pictures {
        let (vector, _) = creases.aligned(&sum);
        sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value);
    }
    Some((0..FINGER_VALUES).map(|index| u128::from(sum[index] < 0.0) << index).sum())
}

/// Each measure is averaged over the pictures in which it could be taken.
fn mean_geometry(samples: &[Sample]) -> Option<Geometry> {
    let measured: Vec<&Geometry> = samples.iter().filter_map(|sample| sample.geometry.as_ref()).collect();
    let mean = |measure: usize| {
        let taken = measured.iter().map(|geometry| geometry.0[measure]).filter(|&value| value != 0.0);
        taken.clone().sum::<f32>() / taken.count().max(1) as f32
    };
    (!measured.is_empty()).then(|| Geometry(std::array::from_fn(mean)))
}
