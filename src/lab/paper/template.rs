//! Features as intervals, their thermometer bits, and what a probe says about an enrolled template's bits.

use super::Part;
use crate::crypto::draws::Draws;

pub(super) const INTERVALS: usize = 8;
pub(super) const BITS_PER_FEATURE: usize = INTERVALS - 1;
/// How many intervals either side of the probe's are thought possible.
const EPSILON: usize = 2;
/// The paper's stand-in for a probability of 0.
const LEAST_PROBABILITY: f32 = 0.05;
/// The bit error rate that fixed LLRs assume: the one that the paper's first code was designed for.
const ASSUMED_ERROR_RATE: f32 = 0.26;

/// The interval, from 0 to 7, that each feature fell in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ThermometerTemplate(pub(super) Vec<u8>);

/// How the decoder is told what the probe says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Llrs {
    /// From the neighbouring intervals, as in the paper's Table 1.
    Estimated,
    /// The same trust in every bit.
    Fixed,
}

/// Bit `n` of the code for `interval`, which ends in that many ones.
pub(super) fn bit(interval: usize, n: usize) -> bool {
    n + interval >= BITS_PER_FEATURE
}

impl ThermometerTemplate {
    /// A simulated hand with independent features, which is the best case for the paper's security.
    pub fn random(features: usize, draws: &mut Draws) -> ThermometerTemplate {
        ThermometerTemplate((0..features).map(|_| draws.below(INTERVALS) as u8).collect())
    }

    /// A simulated probe of this hand: each feature slips by Gaussian noise of `slip` intervals.
    pub(super) fn noisy(&self, slip: f32, draws: &mut Draws) -> ThermometerTemplate {
        let slipped = |&interval: &u8| (f32::from(interval) + slip * draws.normal()).round() as u8;
        ThermometerTemplate(self.0.iter().map(slipped).map(|interval| interval.min(BITS_PER_FEATURE as u8)).collect())
    }

    pub fn bits(&self) -> Vec<bool> {
        self.0.iter().flat_map(|&interval| (0..BITS_PER_FEATURE).map(move |n| bit(interval.into(), n))).collect()
    }

    /// The share of bits that differ in `part`; `None` for the fingers of a palm crop.
    pub fn distance(&self, other: &ThermometerTemplate, part: Part) -> Option<f32> {
        let wanted = part.features();
        let held = wanted.start..wanted.end.min(self.0.len()).min(other.0.len());
        let pairs = self.0.get(held.clone())?.iter().zip(&other.0[held.clone()]);
        let differing: u32 = pairs.map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
        (!held.is_empty()).then(|| differing as f32 / (held.len() * BITS_PER_FEATURE) as f32)
    }

    /// The share of all bits that differ.
    pub fn error_rate(&self, other: &ThermometerTemplate) -> f32 {
        self.distance(other, Part::Fused).unwrap_or(0.0)
    }

    /// Equation 4, for each bit. Positive favours 0.
    pub fn llrs(&self, kind: Llrs) -> Vec<f32> {
        let chance_of_one = |interval: usize, n: usize| match kind {
            Llrs::Fixed if bit(interval, n) => 1.0 - ASSUMED_ERROR_RATE,
            Llrs::Fixed => ASSUMED_ERROR_RATE,
            Llrs::Estimated => {
                let near = interval.saturating_sub(EPSILON)..(interval + EPSILON + 1).min(INTERVALS);
                let ones = near.clone().filter(|&interval| bit(interval, n)).count();
                (ones as f32 / near.len() as f32).clamp(LEAST_PROBABILITY, 1.0 - LEAST_PROBABILITY)
            }
        };
        let chances = self.0.iter().flat_map(|&at| (0..BITS_PER_FEATURE).map(move |n| chance_of_one(at.into(), n)));
        chances.map(|one| ((1.0 - one) / one).ln()).collect()
    }
}
