//! How well a probe agrees with a template in the clear: the test after decoding, and the measure behind `eval`.

use crate::biometrics::palm::features::{CreaseVector, FINGER_VALUES, FeatureVector, Sample, WARP_TERMS, Warp};
use crate::biometrics::palm::record::PalmTemplate;

/// The median of [`FeatureVector::redundancy`] over pairs of impostors.
const USUAL_REDUNDANCY: f32 = 1.08;
/// The most that the deepest creases may add to what the rest of the palm scores. Two people's main lines can
/// coincide; the impostors who came closest, among real and drawn hands, all did so by those lines. Its size
/// was set by hand.
const MAIN_LINES_CREDIT: f32 = 0.02;
/// The finger score that says nothing either way. Impostors average 0.32, since all fingers have their creases in
/// about the same places; this much more keeps their tail with fingers no higher than without.
const NEUTRAL_FINGER: f32 = 0.45;
/// The weight of one finger beside the palm: set by hand, a little under the best weight for normal scores.
const FINGER_WEIGHT: f32 = 0.05;

/// Gloves, plasters or misplaced fingers cost no more evidence than this. Set by hand: it takes 0.025 from a score.
const WORST_FINGERS: f32 = -0.5;
/// In units of a warp's terms. Set by hand, from a little over half the spacing of the tried warps downward.
const CLIMB_STEPS: [f32; 3] = [1.0, 0.7, 0.5];

/// Correlations between a probe and a template's bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Score {
    pub(crate) palm: f32,
    /// `None` where the probe or the template lacks that finger.
    pub(crate) fingers: [Option<f32>; 4],
}

impl Score {
    /// Scores `sample` at the best warp near `start`.
    pub(super) fn near(template: &PalmTemplate, sample: &Sample, start: Warp) -> Score {
        let finger = |index: usize| Some(sample.fingers[index].as_ref()?.aligned(&signs(template.fingers[index]?)).1);
        Score {
            palm: palm_score(FeatureVector(template.palm.signs()), sample, start),
            fingers: std::array::from_fn(finger),
        }
    }

    /// The fingers' evidence together: above zero speaks for a match. A finger that was not seen says nothing.
    pub(crate) fn finger_evidence(&self) -> f32 {
        self.fingers.iter().flatten().map(|finger| finger - NEUTRAL_FINGER).sum()
    }

    /// What the threshold is applied to.
    pub(crate) fn fused(&self) -> f32 {
        self.palm + FINGER_WEIGHT * self.finger_evidence().max(WORST_FINGERS)
    }
}

/// A sample with its feature vector under every tried warp, to be compared with many templates in the clear.
pub(crate) struct Alignments<'a> {
    sample: &'a Sample,
    pub(crate) vectors: Vec<FeatureVector>,
}

impl<'a> Alignments<'a> {
    pub(crate) fn of(sample: &'a Sample) -> Alignments<'a> {
        Alignments { sample, vectors: Warp::tried().iter().map(|warp| sample.palm.vector(warp)).collect() }
    }

    /// The score that the test after decoding would give, had the record decoded under the best warp.
    pub(crate) fn score(&self, template: &PalmTemplate) -> Score {
        Score::near(template, self.sample, self.best_warp(&FeatureVector(template.palm.signs())))
    }

    /// The warp under which the sample agrees best with `reference`, and their correlation.
    pub(super) fn align(&self, reference: &FeatureVector) -> (Warp, f32) {
        refine(reference, self.sample, self.best_warp(reference))
    }

    fn best_warp(&self, reference: &FeatureVector) -> Warp {
        let agreements = self.vectors.iter().map(|vector| vector.dot(reference));
        Warp::tried()
            .iter()
            .zip(agreements)
            .max_by_key(|&(_, agreement)| agreement)
            .map_or_else(Warp::default, |best| *best.0)
    }
}

fn palm_score(mut bits: FeatureVector, sample: &Sample, start: Warp) -> f32 {
    let (warp, whole) = refine(&bits, sample, start);
    let mut vector = sample.palm.vector(&warp);
    // Impostors score higher on a blurry camera. This brings their spread back to the one the threshold assumes.
    let excess = (bits.redundancy(&vector) / USUAL_REDUNDANCY).max(1.0);
    for point in sample.palm.deepest_points(&warp) {
        bits.erase(point);
        vector.erase(point);
    }
    whole.min(vector.correlation(&bits) + MAIN_LINES_CREDIT) / excess.sqrt()
}

fn refine(reference: &FeatureVector, sample: &Sample, start: Warp) -> (Warp, f32) {
    start.climb(WARP_TERMS, &CLIMB_STEPS, |warp| sample.palm.vector(warp).correlation(reference))
}

fn signs(bits: u128) -> CreaseVector {
    const { assert!(FINGER_VALUES < 128) };
    std::array::from_fn(|index| if bits >> index & 1 == 1 { -1.0 } else { 1.0 })
}
