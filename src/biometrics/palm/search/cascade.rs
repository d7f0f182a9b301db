//! The order of work in one search: likely records before all, likely warps before all, strong candidates at once.

use std::ops::Range;

use super::refine::{self, Candidate, Match, Refiner};
use super::screen::{MOST_VECTORS, RepetitionChecks, Screen};
use crate::biometrics::palm::features::{TRIED_WARPS, Warp};
use crate::timing::{Stage, Timings};

// These trade time against misses, and never decide a match. All were set by hand; `bench --pruning` counts the hands
// that they lose. A strength is in standard deviations above an impostor's mean, and the impostors' rates below are
// those of a sum of 128 half-normal values.

/// A candidate this strong is refined at once. One impostor's score in 80 million reaches it: less than one a search
/// among 100,000 hands.
const STRONG: f32 = 6.0;
/// The least strength of a candidate among one record, and what it gains with each tenfold of records. About three to
/// six times as many impostors pass as are refined: 190 among 1,000 hands, and 1,750 among 100,000.
const WEAKEST: f32 = 2.6;
const WEAKEST_A_DECADE: f32 = 0.33;
/// Hands whose screening takes about as long as reading the feature vectors, by the stage times of `bench`.
const SMALL_STORE: usize = 600;
/// The weak candidates that a small store has time to refine.
const REFINED_IN_A_SMALL_STORE: usize = 48;
/// A larger store refines this many, which take about a millisecond, and one more for every so many hands, since the
/// impostors that outrank a weak genuine candidate grow with the store.
const FEWEST_REFINED: usize = 26;
const HANDS_A_REFINEMENT: usize = 200;
/// The warps of the first pass: a quarter of a batch, since most known hands are found under the likeliest few.
const FIRST_WARPS: usize = 16;
/// The warps that the geometry shortlist is given before everyone else has a turn. In a large store they cost 0.3% of
/// screening everyone.
pub(super) const SHORTLIST_WARPS: usize = 2 * MOST_VECTORS;

/// Some of a gallery's records.
#[derive(Clone, Copy)]
pub(super) struct Subset<'a> {
    pub(super) repetition: &'a RepetitionChecks,
    /// Where each is in the gallery; `None` if they are the whole gallery.
    pub(super) places: Option<&'a [usize]>,
}

pub(super) struct Cascade<'a> {
    refiner: Refiner<'a>,
    /// A record to treat as absent.
    without: Option<usize>,
    screen: Screen,
    weak: Vec<Candidate>,
    /// The records that were refined.
    tried: Vec<usize>,
}

impl<'a> Cascade<'a> {
    pub(super) fn new(refiner: Refiner<'a>, without: Option<usize>) -> Cascade<'a> {
        Cascade { refiner, without, screen: Screen::new(), weak: Vec::new(), tried: Vec::new() }
    }

    /// Screens `subset` under the likeliest `warps`, and stops at the first match.
    pub(super) fn sweep(&mut self, subset: Subset, warps: usize, timings: &mut Timings) -> Option<Match> {
        batches().take_while(|batch| batch.end <= warps).find_map(|batch| {
            let candidates = self.candidates(subset, &Warp::tried()[batch], timings);
            let (strong, weak): (Vec<Candidate>, _) =
                candidates.into_iter().partition(|candidate| candidate.strength >= STRONG);
            self.weak.extend(weak);
            self.refine(strong, timings)
        })
    }

    /// Refines the best of the weak candidates that the sweeps left.
    pub(super) fn refine_weak(&mut self, timings: &mut Timings) -> Option<Match> {
        let mut candidates = std::mem::take(&mut self.weak);
        refine::sort(&mut candidates);
        candidates.dedup_by(|a, b| a.record == b.record && a.warp == b.warp);
        let hands = self.refiner.records.len();
        let most =
            if hands <= SMALL_STORE { REFINED_IN_A_SMALL_STORE } else { FEWEST_REFINED + hands / HANDS_A_REFINEMENT };
        candidates.truncate(most);
        self.refine(candidates, timings)
    }

    /// How many different records were refined.
    pub(super) fn tried(mut self) -> usize {
        self.tried.sort_unstable();
        self.tried.dedup();
        self.tried.len()
    }

    fn candidates(&mut self, subset: Subset, warps: &[Warp], timings: &mut Timings) -> Vec<Candidate> {
        let palm = &self.refiner.sample.palm;
        let vectors: Vec<_> = timings.time(Stage::Features, || warps.iter().map(|warp| palm.vector(warp)).collect());
        let floor = WEAKEST + WEAKEST_A_DECADE * libm::log10f(subset.repetition.len().max(1) as f32);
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
