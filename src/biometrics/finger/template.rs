//! What is stored of a finger, and the score at which a print is taken to be it.

use anyhow::{Context, Result, ensure};
use zeroize::Zeroizing;

use super::code::{Codes, Setting};
use super::print::Print;
use crate::crypto::keys::Key;

/// Fewer cylinders than this cannot supply the pairs that a score needs: one more than [`Setting::DEFAULT`]
/// settles for.
const LEAST_CYLINDERS: usize = 8;
/// One impostor in 1,000 scored 0.21 on the FVC pictures, and 0.23 on NBIS minutiae that carry no quality.
const THRESHOLD: f32 = 0.24;
/// Impostor scores this much higher were e times rarer on the same pictures.
const TAIL_SCALE: f32 = 0.008;

/// The score needed when the best of so many comparisons counts, each being another chance for an impostor.
pub fn threshold(comparisons: usize) -> f32 {
    THRESHOLD + TAIL_SCALE * libm::logf(comparisons as f32)
}

/// Whether a print holds enough to be recognised.
pub fn is_usable(print: &Print) -> bool {
    Setting::DEFAULT.layout.cylinders(print).count() >= LEAST_CYLINDERS
}

/// The impressions of one enrolment, under a key of their own. Destroying the record destroys the key.
pub struct FingerTemplate {
    key: Key,
    impressions: Vec<Codes>,
}

impl FingerTemplate {
    /// The key; then for each impression, its number of codes as one byte, and the codes of [`Setting::DEFAULT`].
    pub(crate) const FORMAT: u32 = 1;

    pub fn new<'a>(key: Key, prints: impl IntoIterator<Item = &'a Print>) -> FingerTemplate {
        let hasher = Setting::DEFAULT.keyed(key.expose());
        FingerTemplate { key, impressions: prints.into_iter().map(|print| hasher.hash(print)).collect() }
    }

    pub(crate) fn impressions(&self) -> usize {
        self.impressions.len()
    }

    /// The best similarity between any of `prints` and any impression.
    pub fn score<'a>(&self, prints: impl IntoIterator<Item = &'a Print>) -> f32 {
        let probes = FingerTemplate::new(self.key.clone(), prints).impressions;
        let scores =
            probes.iter().flat_map(|a| self.impressions.iter().map(move |b| Setting::DEFAULT.similarity(a, b)));
        scores.fold(0.0, f32::max)
    }

    /// How many impressions match none of the others.
    pub(crate) fn loners(&self) -> usize {
        let all = || self.impressions.iter().enumerate();
        let alike = |a, b| Setting::DEFAULT.similarity(a, b) >= THRESHOLD;
        let is_alone = |&(index, a): &_| all().all(|(other, b)| other == index || !alike(a, b));
        if self.impressions.len() < 2 { 0 } else { all().filter(is_alone).count() }
    }

    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        let counts: Vec<u8> = self.impressions.iter().map(|codes| (codes.0.len() / Setting::DEFAULT.m) as u8).collect();
        let mut parts = vec![self.key.expose().as_slice()];
        parts.extend(counts.chunks(1).zip(&self.impressions).flat_map(|(count, codes)| [count, &codes.0]));
        parts.concat().into()
    }

    pub fn from_bytes(format: u32, bytes: &[u8]) -> Result<FingerTemplate> {
        ensure!(format == FingerTemplate::FORMAT, "this finger was enrolled by a later release of palmclock; upgrade");
        let damaged = "a finger record is damaged; revoke the person and enrol them again";
        let (key, mut rest) = bytes.split_first_chunk().context(damaged)?;
        let mut impressions = Vec::new();
        while let Some(&count) = rest.split_off_first() {
            let codes = rest.split_off(..usize::from(count) * Setting::DEFAULT.m).context(damaged)?;
            impressions.push(Codes(codes.to_vec().into()));
        }
        Ok(FingerTemplate { key: Key::from_bytes(key), impressions })
    }
}
