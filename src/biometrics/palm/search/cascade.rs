//! The order of work in one search: likely records before all, likely views before all, strong leads at once.

use std::ops::Range;

use super::pursuit::{self, Lead, Match, Pursuit};
use super::screen::{MOST_VIEWS, RepetitionChecks, Screen};
use crate::biometrics::palm::features::{TRIED_WARPS, Warp};
use crate::timing::{Stage, Timings};

/// A lead this strong is followed at once. A stranger's view reaches it about once in 50 million.
const STRONG: f32 = 6.0;
/// Hands whose screening takes no longer than reading the views.
const SMALL_STORE: usize = 600;
/// The views of the first pass, which is enough for most known hands.
const FIRST_VIEWS: usize = 16;
/// The views that the geometry shortlist is given before everyone else has a turn.
pub const SHORTLIST_VIEWS: usize = 2 * MOST_VIEWS;

/// Some of a gallery's records.
#[derive(Clone, Copy)]
pub struct Candidates<'a> {
    pub repetition: &'a RepetitionChecks,
    /// Where each is in the gallery; `None` if they are the whole gallery.
    pub places: Option<&'a [usize]>,
}

pub struct Cascade<'a> {
    pursuit: Pursuit<'a>,
    /// A record to treat as absent.
    without: Option<usize>,
    screen: Screen,
    weak: Vec<Lead>,
    /// The records that were pursued.
    tried: Vec<usize>,
}

impl<'a> Cascade<'a> {
    pub fn new(pursuit: Pursuit<'a>, without: Option<usize>) -> Cascade<'a> {
        Cascade { pursuit, without, screen: Screen::new(), weak: Vec::new(), tried: Vec::new() }
    }

    /// Screens `candidates` in the `views` likeliest views, and stops at the first match.
    pub fn sweep(&mut self, candidates: Candidates, views: usize, timings: &mut Timings) -> Option<Match> {
        batches().take_while(|batch| batch.end <= views).find_map(|batch| {
            let leads = self.leads(candidates, &Warp::tried()[batch], timings);
            let (strong, weak): (Vec<Lead>, _) = leads.into_iter().partition(|lead| lead.strength >= STRONG);
            self.weak.extend(weak);
            self.pursue(strong, timings)
        })
    }

    /// Follows the best of the weak leads that the sweeps left: more where a large store has more strangers to
    /// outrank, and where a small one leaves time.
    pub fn follow_weak_leads(&mut self, timings: &mut Timings) -> Option<Match> {
        let mut leads = std::mem::take(&mut self.weak);
        pursuit::sort(&mut leads);
        leads.dedup_by(|a, b| a.record == b.record && a.warp == b.warp);
        let hands = self.pursuit.records.len();
        leads.truncate(if hands <= SMALL_STORE { 48 } else { 26 + hands / 200 });
        self.pursue(leads, timings)
    }

    /// How many different records were pursued.
    pub fn tried(mut self) -> usize {
        self.tried.sort_unstable();
        self.tried.dedup();
        self.tried.len()
    }

    fn leads(&mut self, candidates: Candidates, warps: &[Warp], timings: &mut Timings) -> Vec<Lead> {
        let palm = &self.pursuit.sample.palm;
        let views: Vec<_> = timings.time(Stage::Features, || warps.iter().map(|warp| palm.view(warp)).collect());
        // Several times more leads pass this than are followed.
        let floor = 2.6 + 0.33 * libm::log10f(candidates.repetition.len().max(1) as f32);
        let hits = timings.time(Stage::Screen, || {
            self.screen.load(&views);
            self.screen.hits(candidates.repetition, floor)
        });
        let leads = hits.into_iter().map(|hit| Lead {
            record: candidates.places.map_or(hit.record, |places| places[hit.record]),
            warp: warps[hit.view],
            strength: hit.strength,
        });
        leads.filter(|lead| Some(lead.record) != self.without).collect()
    }

    fn pursue(&mut self, leads: Vec<Lead>, timings: &mut Timings) -> Option<Match> {
        self.tried.extend(leads.iter().map(|lead| lead.record));
        timings.time(Stage::Decode, || self.pursuit.run(leads))
    }
}

fn batches() -> impl Iterator<Item = Range<usize>> {
    let later = (MOST_VIEWS..TRIED_WARPS).step_by(MOST_VIEWS).map(|start| start..start + MOST_VIEWS);
    [0..FIRST_VIEWS, FIRST_VIEWS..MOST_VIEWS].into_iter().chain(later)
}
