//! The order of work in one search: likely records before all, likely warps before all, strong candidates at once.

use std::ops::Range;

use super::refine::{self, Candidate, Match, Refiner};
use super::screen::{MOST_VECTORS, RepetitionChecks, Screen};
use crate::biometrics::palm::features::{TRIED_WARPS, Warp};
use crate::timing::{Stage, Timings};

/// A candidate this strong is followed at once. An impostor's vector reaches it about once in 50 million.
const STRONG: f32 = 6.0;
/// Hands whose screening takes no longer than reading the vectors.
const SMALL_STORE: usize = 600;
/// The vectors of the first pass, which is enough for most known hands.
const FIRST_WARPS: usize = 16;
/// The vectors that the geometry shortlist is given before everyone else has a turn.
pub const SHORTLIST_WARPS: usize = 2 * MOST_VECTORS;

/// Some of a gallery's records.
#[derive(Clone, Copy)]
pub struct Subset<'a> {
    pub repetition: &'a RepetitionChecks,
    /// Where each is in the gallery; `None` if they are the whole gallery.
    pub places: Option<&'a [usize]>,
}

pub struct Cascade<'a> {
    refiner: Refiner<'a>,
    /// A record to treat as absent.
    without: Option<usize>,
    screen: Screen,
    weak: Vec<Candidate>,
    /// The records that were refined.
    tried: Vec<usize>,
}

impl<'a> Cascade<'a> {
    pub fn new(refiner: Refiner<'a>, without: Option<usize>) -> Cascade<'a> {
        Cascade { refiner, without, screen: Screen::new(), weak: Vec::new(), tried: Vec::new() }
    }

    /// Screens `subset` in the likeliest `warps`, and stops at the first match.
    pub fn sweep(&mut self, subset: Subset, warps: usize, timings: &mut Timings) -> Option<Match> {
        batches().take_while(|batch| batch.end <= warps).find_map(|batch| {
            let candidates = self.candidates(subset, &Warp::tried()[batch], timings);
            let (strong, weak): (Vec<Candidate>, _) =
                candidates.into_iter().partition(|candidate| candidate.strength >= STRONG);
            self.weak.extend(weak);
            self.refine(strong, timings)
        })
    }

    /// Refines the best of the weak candidates that the sweeps left: more where a large store has more impostors to
    /// outrank, and where a small one leaves time.
    pub fn refine_weak(&mut self, timings: &mut Timings) -> Option<Match> {
        let mut candidates = std::mem::take(&mut self.weak);
        refine::sort(&mut candidates);
        candidates.dedup_by(|a, b| a.record == b.record && a.warp == b.warp);
        let hands = self.refiner.records.len();
        candidates.truncate(if hands <= SMALL_STORE { 48 } else { 26 + hands / 200 });
        self.refine(candidates, timings)
    }

    /// How many different records were refined.
    pub fn tried(mut self) -> usize {
        self.tried.sort_unstable();
        self.tried.dedup();
        self.tried.len()
    }

    fn candidates(&mut self, subset: Subset, warps: &[Warp], timings: &mut Timings) -> Vec<Candidate> {
        let palm = &self.refiner.sample.palm;
        let vectors: Vec<_> = timings.time(Stage::Features, || warps.iter().map(|warp| palm.vector(warp)).collect());
        // Several times more candidates pass this than are followed.
        let floor = 2.6 + 0.33 * libm::log10f(subset.repetition.len().max(1) as f32);
        let hits = timings.time(Stage::Screen, || {
            self.screen.load(&vectors);
            self.screen.hits(subset.repetition, floor)
        });
        let candidates = hits.into_iter().map(|hit| Candidate {
            record: subset.places.map_or(hit.record, |places| places[hit.record]),
            warp: warps[hit.vector],
            strength: hit.strength,
        });
        candidates.filter(|candidate| Some(candidate.record) != self.without).collect()
    }

    fn refine(&mut self, candidates: Vec<Candidate>, timings: &mut Timings) -> Option<Match> {
        self.tried.extend(candidates.iter().map(|candidate| candidate.record));
        timings.time(Stage::Decode, || self.refiner.run(candidates))
    }
}

fn batches() -> impl Iterator<Item = Range<usize>> {
    let later = (MOST_VECTORS..TRIED_WARPS).step_by(MOST_VECTORS).map(|start| start..start + MOST_VECTORS);
    [0..FIRST_WARPS, FIRST_WARPS..MOST_VECTORS].into_iter().chain(later)
}
