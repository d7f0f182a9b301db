//! Times searches of one gallery, and checks them against decoding everything.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::Serialize;

use super::{Probe, percentile};
use crate::biometrics::palm::features::Sample;
use crate::biometrics::palm::search::Gallery;
use crate::lab::stats::Rate;
use crate::timing::{Stage, Timings, millis};

const STAGES: [Stage; 4] = [Stage::Features, Stage::Sort, Stage::Screen, Stage::Decode];
/// Impostors all take about as long, so a few are enough.
const IMPOSTORS: usize = 40;

/// The times of one kind of search, in milliseconds.
#[derive(Serialize)]
pub struct Times {
    searches: usize,
    pub median: f64,
    pub p95: f64,
    /// The median of each stage. `features` is the reading of feature vectors.
    stages: BTreeMap<&'static str, f64>,
}

/// Search alone, from a sample to a decision.
#[derive(Serialize)]
pub struct Searches {
    hands: usize,
    pub known: Times,
    /// The known probes that have geometry, with it withheld.
    known_unordered: Times,
    /// The same probes with their geometry.
    known_ordered: Times,
    /// Probes whose own hand is left out.
    #[serde(rename = "stranger")]
    pub impostor: Times,
    pub missed: Rate,
    /// Matches with another hand, among all these searches.
    pub wrong: usize,
    median_score: f32,
}

struct Run {
    spent: Duration,
    timings: Timings,
    found: Option<(usize, f32)>,
}

impl Run {
    fn of(gallery: &Gallery, without: Option<usize>, sample: &Sample) -> Run {
        let (start, mut timings) = (Instant::now(), Timings::default());
        let found = gallery.identify_without(without, sample, &mut timings).found;
        Run { spent: start.elapsed(), timings, found: found.map(|found| (found.record, found.score.fused())) }
    }
}

impl Times {
    fn of<'a>(runs: impl Iterator<Item = &'a Run> + Clone) -> Times {
        let at = |share| millis(percentile(runs.clone().map(|run| run.spent), share));
        let stage =
            |stage: Stage| (stage.name(), millis(percentile(runs.clone().map(|run| run.timings.of(stage)), 0.5)));
        Times { searches: runs.clone().count(), median: at(0.5), p95: at(0.95), stages: STAGES.map(stage).into() }
    }
}

impl Searches {
    /// One search at a time, of the probes whose hand is in the gallery.
    pub fn of(gallery: &Gallery, probes: &[Probe]) -> Searches {
        let probes: Vec<&Probe> = probes.iter().filter(|probe| probe.subject < gallery.records().len()).collect();
        let known: Vec<_> = probes.iter().map(|probe| (*probe, Run::of(gallery, None, &probe.sample))).collect();
        let ordered = known.iter().filter(|(probe, _)| probe.sample.geometry.is_some());
        let withheld = |probe: &Probe| Run::of(gallery, None, &Sample { geometry: None, ..probe.sample.clone() });
        let unordered: Vec<Run> = ordered.clone().map(|(probe, _)| withheld(probe)).collect();
        let visitors = probes.iter().step_by(probes.len().div_ceil(IMPOSTORS).max(1));
        let impostors: Vec<Run> = visitors.map(|probe| Run::of(gallery, Some(probe.subject), &probe.sample)).collect();

        let is_right = |(probe, run): &(&Probe, Run)| run.found.map(|(record, _)| record == probe.subject);
        let mut scores: Vec<f32> = known.iter().filter_map(|(_, run)| Some(run.found?.1)).collect();
        scores.sort_by(f32::total_cmp);
        Searches {
            hands: gallery.records().len(),
            known: Times::of(known.iter().map(|(_, run)| run)),
            known_unordered: Times::of(unordered.iter()),
            known_ordered: Times::of(ordered.map(|(_, run)| run)),
            impostor: Times::of(impostors.iter()),
            missed: known.iter().map(|run| is_right(run) != Some(true)).collect(),
            wrong: known.iter().filter(|run| is_right(run) == Some(false)).count()
                + impostors.iter().filter(|run| run.found.is_some()).count(),
            median_score: scores.get(scores.len() / 2).copied().unwrap_or_default(),
        }
    }
}

impl fmt::Display for Searches {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Searches { hands, missed, wrong, median_score, .. } = self;
        writeln!(f, "{hands} hands: missed {missed}, {wrong} wrong, median score {median_score:.2}")?;
        write!(
            f,
            "  {:<28}{:>9}{:>9}{:>9}{:>9}{:>9}{:>9}",
            "ms", "views", "sort", "screen", "decode", "median", "95%"
        )?;
        let rows = [
            ("known", &self.known),
            ("  in geometry order", &self.known_ordered),
            ("  the same, with no order", &self.known_unordered),
            ("stranger", &self.impostor),
        ];
        for (name, times) in rows.into_iter().filter(|(_, times)| times.searches > 0) {
            write!(f, "\n  {name:<28}")?;
            let stages = STAGES.map(|stage| times.stages[stage.name()]);
            stages.iter().chain(&[times.median, times.p95]).try_for_each(|ms| write!(f, "{ms:>9.2}"))?;
        }
        Ok(())
    }
}

/// How decisions differ from those of decoding every hand under every warp.
#[derive(Serialize)]
pub(crate) struct Pruning {
    /// Found by decoding everything, and not by the search.
    lost: Rate,
    /// Found only by the search, which also aligns between the tried warps.
    gained: Rate,
    /// How many probes were decoded against every record; the others, only against their own.
    in_full: usize,
}

impl Pruning {
    pub(crate) fn of(gallery: &Gallery, probes: &[Probe], in_full: usize) -> Pruning {
        let in_full = in_full.min(probes.len());
        let compare = |(number, probe): (usize, &Probe)| {
            let full = number * in_full / probes.len() != (number + 1) * in_full / probes.len();
            let places = if full { 0..gallery.records().len() } else { probe.subject..probe.subject + 1 };
            let everything = gallery.identify_exhaustively(places, &probe.sample).map(|found| found.record);
            (everything, Run::of(gallery, None, &probe.sample).found.map(|(record, _)| record))
        };
        let decisions: Vec<_> = probes.par_iter().enumerate().map(compare).collect();
        Pruning {
            lost: decisions.iter().map(|(everything, search)| everything.is_some() && everything != search).collect(),
            gained: decisions.iter().map(|(everything, search)| everything.is_none() && search.is_some()).collect(),
            in_full,
        }
    }
}

impl fmt::Display for Pruning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Pruning { lost, gained, in_full } = self;
        write!(f, "Against decoding every view: lost {lost}, gained {gained} ({in_full} probes met every record)")
    }
}
