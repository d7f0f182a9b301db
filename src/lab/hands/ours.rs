//! The product's own enrolment and search.

use std::path::Path;

use rayon::prelude::*;

use super::{Enrolled, Evaluation, Plan, Probe};
use crate::biometrics::palm::Purpose;
use crate::biometrics::palm::features::Sample;
use crate::biometrics::palm::search::{Alignments, Enrolment, Gallery, MOST_PICTURES, Score};
use crate::crypto::draws::Draws;
use crate::lab::dataset::LabelledHand;
use crate::timing::Timings;

/// Hands whose pictures are read at once, to keep every core busy and memory small.
const HANDS_AT_ONCE: usize = 32;

struct Store {
    gallery: Gallery,
    /// For each record, its hand.
    owners: Vec<usize>,
    /// For each hand, its record and what went into it. The curves need the template in the clear.
    enrolments: Vec<Option<(usize, Enrolment)>>,
}

/// Calls `step` after each hand and each probe.
pub(crate) fn evaluate(plan: &Plan, step: impl Fn() + Sync) -> Evaluation {
    let gallery = Gallery::new(&Draws::named("hand evaluation", 0).bytes());
    let mut store = Store { gallery, owners: Vec::new(), enrolments: Vec::new() };
    let mut hands = Vec::new();
    for chunk in plan.hands.chunks(HANDS_AT_ONCE) {
        let read: Vec<_> = chunk.par_iter().map(|hand| read_hand(plan, hand)).inspect(|_| step()).collect();
        for (made, lightness) in read {
            let stored = made.and_then(|(samples, enrolment)| store.add(plan, &samples, enrolment));
            hands.push(Enrolled { refusal: stored.as_ref().err().cloned(), lightness });
            store.enrolments.push(stored.ok());
        }
    }
    let probes = plan.probes().into_par_iter().enumerate();
    let probes = probes.map(|(number, (hand, path))| store.probe(plan, number, hand, path)).inspect(|_| step());
    Evaluation { scheme: "palmclock", parts: vec!["palm", "fingers", "fused"], hands, probes: probes.collect() }
}

type Made = Result<(Vec<Sample>, Enrolment), String>;

fn read_hand(plan: &Plan, hand: &LabelledHand) -> (Made, Option<f32>) {
    let (mut samples, mut faults, mut lightness) = (Vec::new(), Vec::new(), None);
    for path in hand.enroll.iter().take(MOST_PICTURES) {
        let sample = plan.enrolling.see(path, Purpose::Enrol).and_then(|seen| {
            lightness = lightness.or_else(|| seen.lightness());
            seen.reading.sample.map_err(|hint| hint.words().into())
        });
        sample.map_or_else(|fault| faults.push(fault), |sample| samples.push(sample));
    }
    let left_out = if faults.is_empty() { String::new() } else { format!(" (left out: {})", faults.join("; ")) };
    let enrolment = Enrolment::of(&samples).map_err(|unfit| format!("{unfit}{left_out}"));
    (enrolment.map(|enrolment| (samples, enrolment)), lightness)
}

impl Store {
    /// As at a desk, a hand that is found in the store already is refused.
    fn add(&mut self, plan: &Plan, samples: &[Sample], enrolment: Enrolment) -> Result<(usize, Enrolment), String> {
        if let Some(owner) = samples.par_iter().find_map_first(|sample| self.search(None, sample)) {
            return Err(format!("already enrolled as {}", plan.hands[owner].label));
        }
        self.gallery.push(self.gallery.protect(&enrolment));
        self.owners.push(self.enrolments.len());
        Ok((self.owners.len() - 1, enrolment))
    }

    fn search(&self, without: Option<usize>, sample: &Sample) -> Option<usize> {
        let found = self.gallery.identify_without(without, sample, &mut Timings::default()).found?;
        Some(self.owners[found.record])
    }

    fn probe(&self, plan: &Plan, number: usize, hand: usize, path: &Path) -> Probe {
        let seen = plan.probing.see(path, Purpose::Identify);
        let sample = match seen.and_then(|seen| seen.reading.sample.map_err(|hint| hint.words().into())) {
            Ok(sample) => sample,
            Err(fault) => return Probe::new(hand, path, Some(fault)),
        };
        let mate = self.enrolments[hand].as_ref().map(|(record, _)| *record);
        let alignments = Alignments::of(&sample);
        let score = |hand: usize| Some(parts(alignments.score(&self.enrolments[hand].as_ref()?.1.template)));
        let rank = mate.zip(sample.geometry.as_ref()).map(|(mate, geometry)| {
            let closeness = self.gallery.closeness(geometry);
            closeness.iter().filter(|&&other| other >= closeness[mate]).count()
        });
        Probe {
            found: self.search(None, &sample),
            false_match: self.search(mate, &sample),
            genuine: score(hand),
            impostors: plan.impostors(number, hand).filter_map(score).collect(),
            geometry_rank: rank,
            ..Probe::new(hand, path, None)
        }
    }
}

fn parts(score: Score) -> Vec<Option<f32>> {
    let fingers = score.fingers.iter().any(Option::is_some).then(|| score.finger_evidence());
    vec![Some(score.palm), fingers, Some(score.fused())]
}
