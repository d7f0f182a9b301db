//! Fingerprint accuracy on labelled folders, with one key for everyone, as if it had been stolen.

pub(super) mod report;
pub(super) mod sets;
pub mod speed;
pub(super) mod studies;

use rayon::prelude::*;

use crate::biometrics::finger::{self, Codes, Hasher, Layout, Setting, greedy};
use crate::crypto::draws::Draws;
use crate::lab::stats::Rate;
use sets::{Set, Trial};

/// What is compared, in the order of [`Accuracy::trials`]: a name for JSON and one for people.
pub(super) const MATCHERS: [(&str, &str); 4] = [
    ("giom", "gIoM, default"),
    ("mcc", "plain MCC"),
    ("giom_paper", "gIoM, paper"),
    ("giom_paper_euclidean", "paper, Euclidean"),
];
/// How many impressions the manual asks for.
const ENROLLED_IMPRESSIONS: usize = 3;

/// The two settings under the key that everyone shares.
pub(super) struct Hashers {
    pub(super) default: Hasher,
    pub(super) paper: Hasher,
}

impl Hashers {
    pub(super) fn new(key_number: u64) -> Hashers {
        Hashers { default: Setting::DEFAULT.keyed(&key(key_number)), paper: Setting::PAPER.keyed(&key(key_number)) }
    }
}

pub(super) struct Accuracy {
    pub(super) trials: [Trial; 4],
    /// Prints that the product would ask for again. They still count in every other figure.
    poor: Rate,
    /// At the product's threshold, with one impression enrolled and with each finger's first three.
    decisions: [Decisions; 2],
}

#[derive(Clone, Copy, Default, serde::Serialize)]
struct Decisions {
    missed: Rate,
    admitted: Rate,
}

impl Accuracy {
    pub(super) fn of(set: &Set, hashers: &Hashers) -> Accuracy {
        let hash = |hasher: &Hasher| set.prints.par_iter().map(|print| hasher.hash(print)).collect::<Vec<_>>();
        let (default, paper) = (hash(&hashers.default), hash(&hashers.paper));
        let cylinders: Vec<_> = set.prints.par_iter().map(|print| Layout::PAPER.cylinders(print)).collect();
        let trials = [
            set.trial(&default, |a, b| Setting::DEFAULT.similarity(a, b)),
            set.trial(&cylinders, |a, b| a.similarity(b)),
            set.trial(&paper, |a, b| Setting::PAPER.similarity(a, b)),
            set.trial(&paper, euclidean),
        ];
        let (scores, threshold) = (&trials[0].all, finger::threshold(1));
        let single = Decisions { missed: scores.missed_at(threshold), admitted: scores.admitted_at(threshold) };
        let poor = set.prints.iter().map(|print| !finger::is_usable(print)).collect();
        Accuracy { decisions: [single, after_enrolment(set, &default)], trials, poor }
    }
}

/// Enrols the first impressions of each finger, and tries every other print against them.
fn after_enrolment(set: &Set, codes: &[Codes]) -> Decisions {
    let mut tries = Vec::new();
    for first in (0..codes.len()).filter(|&print| set.is_first(print)) {
        let genuine = |print: &usize| set.fingers[*print] == set.fingers[first];
        let enrolled: Vec<usize> = (first..codes.len()).take(ENROLLED_IMPRESSIONS).filter(genuine).collect();
        for probe in (0..codes.len()).filter(|probe| !enrolled.contains(probe)) {
            let mut scores = enrolled.iter().map(|&print| Setting::DEFAULT.similarity(&codes[probe], &codes[print]));
            tries.push((genuine(&probe), scores.any(|score| score >= finger::threshold(enrolled.len()))));
        }
    }
    Decisions {
        missed: tries.iter().filter(|(genuine, _)| *genuine).map(|(_, accepted)| !accepted).collect(),
        admitted: tries.iter().filter(|(genuine, _)| !genuine).map(|(_, accepted)| *accepted).collect(),
    }
}

/// The paper's own measure, the distance between codes as numbers, turned into a similarity from 0 to 1.
fn euclidean(a: &Codes, b: &Codes) -> f32 {
    let Setting { m, q, pairs, .. } = Setting::PAPER;
    let square = |(a, b): (&u8, &u8)| (i32::from(*a) - i32::from(*b)).pow(2);
    let near =
        |a: &[u8], b: &[u8]| 1.0 - (a.iter().zip(b).map(square).sum::<i32>() as f32 / m as f32).sqrt() / q as f32;
    let table: Vec<f32> = a.0.chunks(m).flat_map(|a| b.0.chunks(m).map(move |b| near(a, b))).collect();
    greedy::similarity(&table, b.0.len() / m, pairs)
}

fn key(number: u64) -> [u8; 32] {
    Draws::named("fingerprint evaluation", number).bytes()
}

/// Each pair of different numbers below `count`, once.
fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|second| (0..second).map(move |first| (first, second)))
}

/// The mean over sets, each counting alike.
fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}
