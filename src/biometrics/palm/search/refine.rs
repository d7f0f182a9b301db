//! Refines the records that screened well: aligns the probe to each, decodes, and applies the test after decoding.

use super::score::Score;
use crate::biometrics::palm::features::{FLAT_TERMS, Sample, WARP_TERMS, Warp};
use crate::biometrics::palm::record::{HandRecord, PalmTemplate};
use crate::crypto::ldpc::{self, Combined};

/// A record that the probe belongs to.
pub struct Match {
    /// Its place in the gallery.
    pub(crate) record: usize,
    pub(crate) score: Score,
    /// The enrolled bits, which a reissue needs. They are wiped when the match is dropped.
    pub template: PalmTemplate,
}

/// A record, and the warp under which it has looked most like the probe.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) record: usize,
    pub(super) warp: Warp,
    /// Higher is better; comparable among the candidates of one round.
    pub(super) strength: f32,
}

/// Each round keeps a share of the candidates and climbs further: one in how many, on how many terms, by which steps.
/// Set by hand, as are the counts below. A step of 0.8 is half the spacing of the tried warps.
const ROUNDS: [(usize, usize, &[f32]); 3] =
    [(1, FLAT_TERMS, &[0.8]), (4, WARP_TERMS, &[0.8]), (2, WARP_TERMS, &[0.8, 0.5])];
/// Rounds never cut the candidates below this.
const FEWEST_CANDIDATES: usize = 3;
/// A candidate that can decode is far stronger than any impostor's, so only this many are tried after each round.
const DECODED_CANDIDATES: usize = 8;
/// One in this many of the candidates that are left goes on to guessing, which takes a whole batch of lanes each.
const GUESSED_SHARE: usize = 4;

pub(super) struct Refiner<'a> {
    pub(super) records: &'a [HandRecord],
    pub(super) sample: &'a Sample,
    pub(super) threshold: f32,
}

impl Refiner<'_> {
    /// Alignment needs no secret: the better the probe is aligned to the genuine record, the more its groups agree.
    pub(super) fn run(&self, mut candidates: Vec<Candidate>) -> Option<Match> {
        if let Some(found) = self.decode(&mut candidates) {
            return Some(found);
        }
        let found = ROUNDS.into_iter().find_map(|(share, terms, steps)| {
            keep_best(&mut candidates, share);
            for candidate in &mut candidates {
                (candidate.warp, candidate.strength) =
                    candidate.warp.climb(terms, steps, |warp| self.combine(candidate.record, warp).energy());
            }
            self.decode(&mut candidates)
        });
        keep_best(&mut candidates, GUESSED_SHARE);
        found.or_else(|| candidates.iter().find_map(|candidate| self.decode_by_guessing(candidate)))
    }

    fn decode_by_guessing(&self, candidate: &Candidate) -> Option<Match> {
        let guesses = self.combine(candidate.record, &candidate.warp).guesses();
        ldpc::decode(&guesses).into_iter().find_map(|information| self.confirm(candidate, information?))
    }

    /// Decodes the strongest candidates as they stand, and gives the best that passes the test.
    fn decode(&self, candidates: &mut [Candidate]) -> Option<Match> {
        sort(candidates);
        let candidates = &candidates[..candidates.len().min(DECODED_CANDIDATES)];
        let words: Vec<Combined> =
            candidates.iter().map(|candidate| self.combine(candidate.record, &candidate.warp)).collect();
        let decoded = candidates
            .iter()
            .zip(ldpc::decode(&words))
            .filter_map(|(candidate, information)| self.confirm(candidate, information?));
        decoded.max_by(|a, b| a.score.fused().total_cmp(&b.score.fused()))
    }

    /// The hash, then the test after decoding.
    pub(super) fn confirm(&self, candidate: &Candidate, information: u128) -> Option<Match> {
        let template = self.records[candidate.record].sketch.open(information)?;
        let score = Score::near(&template, self.sample, candidate.warp);
        (score.fused() >= self.threshold).then_some(Match { record: candidate.record, score, template })
    }

    fn combine(&self, record: usize, warp: &Warp) -> Combined {
        self.records[record].sketch.syndrome.combine(&self.sample.palm.vector(warp).0)
    }
}

fn keep_best(candidates: &mut Vec<Candidate>, share: usize) {
    sort(candidates);
    candidates.truncate((candidates.len() / share).max(FEWEST_CANDIDATES));
}

/// Strongest first.
pub(super) fn sort(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| b.strength.total_cmp(&a.strength));
}
