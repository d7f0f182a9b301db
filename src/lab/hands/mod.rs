//! Accuracy on a labelled folder of hands, all enrolled into one store in memory.

mod figures;
pub mod ours;
pub mod paper;
mod pictures;
pub mod report;

use std::path::PathBuf;

use serde::Serialize;

pub use figures::Figures;
pub use pictures::{Alteration, Source};

use super::dataset::LabelledHand;

/// What is measured, and on which pictures.
pub struct Plan {
    pub hands: Vec<LabelledHand>,
    pub enrolling: Source,
    pub probing: Source,
    /// About how many pairs of impostors are scored for the curves. Searches always meet everyone.
    pub impostor_pairs: usize,
}

impl Plan {
    /// Each probe picture, with the place of its hand.
    fn probes(&self) -> Vec<(usize, &PathBuf)> {
        let hands = self.hands.iter().enumerate();
        hands.flat_map(|(place, hand)| hand.probe.iter().map(move |path| (place, path))).collect()
    }

    /// How many hands and probes a scheme reports progress on.
    pub fn steps(&self) -> usize {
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
pub struct Evaluation {
    pub scheme: &'static str,
    /// The names of the scores of a comparison. The last is the one that decides.
    pub parts: Vec<&'static str>,
    /// In the order of the plan.
    pub hands: Vec<Enrolled>,
    pub probes: Vec<Probe>,
}

#[derive(Clone)]
pub struct Enrolled {
    pub refusal: Option<String>,
    /// CIE L* of the palm as pictured, from 0 to 100.
    pub lightness: Option<f32>,
}

/// One picture, as one attempt. Hands are known by their place in the plan.
pub struct Probe {
    pub hand: usize,
    pub path: PathBuf,
    /// Why the picture could not be used.
    pub unusable: Option<String>,
    pub found: Option<usize>,
    /// Who was found with its own hand left out of the store.
    pub false_match: Option<usize>,
    /// By part; `None` where a part was not seen.
    pub genuine: Option<Vec<Option<f32>>>,
    pub impostors: Vec<Vec<Option<f32>>>,
    /// The place of its own hand in the order of geometry, from 1.
    pub geometry_rank: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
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
    pub fn score(&self) -> Option<f32> {
        *self.genuine.as_ref()?.last()?
    }
}

impl Evaluation {
    pub fn outcome(&self, probe: &Probe) -> Outcome {
        match probe.found {
            Some(hand) if hand == probe.hand => Outcome::Right,
            Some(_) => Outcome::WrongPerson,
            None if self.hands[probe.hand].refusal.is_some() => Outcome::NotEnrolled,
            None if probe.unusable.is_some() => Outcome::Retry,
            None => Outcome::Unknown,
        }
    }

    pub fn stored(&self) -> usize {
        self.hands.iter().filter(|hand| hand.refusal.is_none()).count()
    }
}
