//! How long each stage of recognition took.

use std::time::{Duration, Instant};

use strum::{EnumCount, IntoStaticStr, VariantArray};

/// A stage on the way from a picture to a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    /// Reading and decompressing the picture.
    Load,
    /// The landmark networks.
    Landmarks,
    /// Outline, key points, regions, geometry and quality.
    Segment,
    /// Line maps and feature vectors.
    Features,
    /// Ordering candidates by geometry.
    Sort,
    /// Scoring syndromes without decoding.
    Screen,
    /// Decoding, the hash and the test after it.
    Decode,
}

impl Stage {
    /// In pipeline order.
    pub(crate) const ALL: [Stage; Stage::COUNT] = *Stage::VARIANTS.as_array().expect("both come from the same enum");

    /// As the screen and the JSON show it.
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }
}

/// The time spent in each stage that ran for one picture.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timings([Option<Duration>; Stage::COUNT]);

impl Timings {
    /// Runs `work` and adds its time to `stage`.
    pub(crate) fn time<T>(&mut self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.add(stage, start.elapsed());
        result
    }

    pub(crate) fn add(&mut self, stage: Stage, spent: Duration) {
        *self.0[stage as usize].get_or_insert_default() += spent;
    }

    pub(crate) fn of(&self, stage: Stage) -> Duration {
        self.0[stage as usize].unwrap_or_default()
    }

    /// The stages that ran, in pipeline order.
    pub fn stages(&self) -> impl Iterator<Item = (Stage, Duration)> {
        Stage::ALL.into_iter().zip(self.0).filter_map(|(stage, spent)| Some((stage, spent?)))
    }

    pub(crate) fn total(&self) -> Duration {
        self.0.iter().flatten().sum()
    }
}

/// A duration in milliseconds, to the microsecond.
pub fn millis(spent: Duration) -> f64 {
    spent.as_micros() as f64 / 1000.0
}
