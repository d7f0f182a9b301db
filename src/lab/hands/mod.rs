//! Accuracy on a labelled folder of hands, all enrolled into one store in memory.

mod figures;
pub(super) mod ours;
pub(super) mod paper;
mod pictures;
pub(super) mod report;

use std::path::PathBuf;

use serde::Serialize;

pub(super) use figures::Figures;
pub(super) use pictures::{Alteration, Source};

use super::dataset::LabelledHand;

/// What is measured, and on which pictures.
pub(super) struct Plan {
    pub(super) hands: Vec<LabelledHand>,
    pub(super) enrolling: Source,
    pub(super) probing: Source,
    /// About how many pairs of impostors are scored for the curves. Searches always meet everyone.
    pub(super) impostor_pairs: usize,
}

impl Plan {
    /// Each probe picture, with the place of its hand.
    fn probes(&self) -> Vec<(usize, &PathBuf)> {
        let hands = self.hands.iter().enumerate();
        hands.flat_map(|(place, hand)| hand.probe.iter().map(move |path| (place, path))).collect()
    }

    /// How many hands and probes a scheme reports progress on.
    pub(super) fn steps(&self) -> usize {
        self.hands.len() + self.probes().len()
    }

    /// The hands that the `number`th probe is scored against. Probes take turns, so that all hands are met evenly.
    fn impostors(&self, number: usize, mate: usize) -> impl Iterator<Item = usize> {
        let (hands, probes) = (self.hands.len(), self.hands.iter().map(|hand| hand.probe.len()).sum::<usize>());
        let count = self.impostor_pairs.div_ceil(probes).min(hands - 1);
        (0..count).map(move |step| (mate + 1 + (number * count + step) % (hands - 1)) % hands)
    }
}

/// How one scheme fared.
pub(super) struct Evaluation {
    scheme: &'static str,
    /// The names of the scores of a comparison. The last is the one that decides.
    parts: Vec<&'static str>,
    /// In the order of the plan.
    hands: Vec<Enrolled>,
    probes: Vec<Probe>,
}

#[derive(Clone)]
struct Enrolled {
    refusal: Option<String>,
    /// CIE L* of the palm as pictured, from 0 to 100.
    lightness: Option<f32>,
}

/// One picture, as one attempt. Hands are known by their place in the plan.
struct Probe {
    hand: usize,
    path: PathBuf,
    /// Why the picture could not be used.
    unusable: Option<String>,
    found: Option<usize>,
    /// Who was found with its own hand left out of the store.
    false_match: Option<usize>,
    /// By part; `None` where a part was not seen.
    genuine: Option<Vec<Option<f32>>>,
    impostors: Vec<Vec<Option<f32>>>,
    /// The place of its own hand in the order of geometry, from 1.
    geometry_rank: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Right,
    WrongPerson,
    NotEnrolled,
    Retry,
    Unknown,
}

impl Probe {
    fn new(hand: usize, path: &std::path::Path, unusable: Option<String>) -> Probe {
        let (path, impostors) = (path.into(), Vec::new());
        Probe { hand, path, unusable, found: None, false_match: None, genuine: None, impostors, geometry_rank: None }
    }

    /// The deciding score against its own hand.
    fn score(&self) -> Option<f32> {
        *self.genuine.as_ref()?.last()?
    }
}

impl Evaluation {
    fn outcome(&self, probe: &Probe) -> Outcome {
        match probe.found {
            Some(hand) if hand == probe.hand => Outcome::Right,
            Some(_) => Outcome::WrongPerson,
            None if self.hands[probe.hand].refusal.is_some() => Outcome::NotEnrolled,
            None if probe.unusable.is_some() => Outcome::Retry,
            None => Outcome::Unknown,
        }
    }

    fn stored(&self) -> usize {
        self.hands.iter().filter(|hand| hand.refusal.is_none()).count()
    }
}
