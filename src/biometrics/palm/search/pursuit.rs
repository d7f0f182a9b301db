//! Follows up the records that screened well: aligns the probe to each, decodes, and applies the test after decoding.

use super::score::Score;
use crate::biometrics::palm::features::{FLAT_TERMS, Sample, WARP_TERMS, Warp};
use crate::biometrics::palm::record::{HandRecord, PalmTemplate};
use crate::crypto::ldpc::{self, Combined};

/// A record that the probe belongs to.
pub struct Match {
    /// Its place in the gallery.
    pub record: usize,
    pub score: Score,
    /// The enrolled bits, which a reissue needs. They are wiped when the match is dropped.
    pub template: PalmTemplate,
}

/// A record, and the warp under which it has looked most like the probe.
#[derive(Clone, Copy)]
pub struct Lead {
    pub record: usize,
    pub warp: Warp,
    /// Higher is better; comparable among the leads of one round.
    pub strength: f32,
}

/// Each round keeps a share of the leads and climbs further: one in how many, on how many terms, by which steps.
const ROUNDS: [(usize, usize, &[f32]); 3] =
    [(1, FLAT_TERMS, &[0.8]), (4, WARP_TERMS, &[0.8]), (2, WARP_TERMS, &[0.8, 0.5])];
/// Rounds never cut the leads below this.
const FEWEST_LEADS: usize = 3;
/// A lead that can decode is far stronger than any stranger's, so only this many are tried after each round.
const DECODED_LEADS: usize = 8;

pub struct Pursuit<'a> {
    pub records: &'a [HandRecord],
    pub sample: &'a Sample,
    pub threshold: f32,
}

impl Pursuit<'_> {
    /// Alignment needs no secret: the better the probe is aligned to its own record, the more its groups agree.
    pub fn run(&self, mut leads: Vec<Lead>) -> Option<Match> {
        if let Some(found) = self.decode(&mut leads) {
            return Some(found);
        }
        let found = ROUNDS.into_iter().find_map(|(share, terms, steps)| {
            keep_best(&mut leads, share);
            for lead in &mut leads {
                (lead.warp, lead.strength) =
                    lead.warp.climb(terms, steps, |warp| self.combine(lead.record, warp).energy());
            }
            self.decode(&mut leads)
        });
        keep_best(&mut leads, 4);
        found.or_else(|| leads.iter().find_map(|lead| self.decode_by_guessing(lead)))
    }

    fn decode_by_guessing(&self, lead: &Lead) -> Option<Match> {
        let guesses = self.combine(lead.record, &lead.warp).guesses();
        ldpc::decode(&guesses).into_iter().find_map(|information| self.confirm(lead, information?))
    }

    /// Decodes the strongest leads as they stand, and gives the best that passes the test.
    fn decode(&self, leads: &mut [Lead]) -> Option<Match> {
        sort(leads);
        let leads = &leads[..leads.len().min(DECODED_LEADS)];
        let words: Vec<Combined> = leads.iter().map(|lead| self.combine(lead.record, &lead.warp)).collect();
        let decoded =
            leads.iter().zip(ldpc::decode(&words)).filter_map(|(lead, information)| self.confirm(lead, information?));
        decoded.max_by(|a, b| a.score.fused().total_cmp(&b.score.fused()))
    }

    /// The hash, then the test after decoding.
    pub fn confirm(&self, lead: &Lead, information: u128) -> Option<Match> {
        let template = self.records[lead.record].sketch.open(information)?;
        let score = Score::near(&template, self.sample, lead.warp);
        (score.fused() >= self.threshold).then_some(Match { record: lead.record, score, template })
    }

    fn combine(&self, record: usize, warp: &Warp) -> Combined {
        self.records[record].sketch.syndrome.combine(&self.sample.palm.view(warp).0)
    }
}

fn keep_best(leads: &mut Vec<Lead>, share: usize) {
    sort(leads);
    leads.truncate((leads.len() / share).max(FEWEST_LEADS));
}

/// Strongest first.
pub fn sort(leads: &mut [Lead]) {
    leads.sort_by(|a, b| b.strength.total_cmp(&a.strength));
}
