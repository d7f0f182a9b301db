//! Measures what stored records give away, ours beside the hand paper's, in throw-away stores.

mod geometry;
mod guessing;
mod impostors;
mod linking;
mod pairing;
mod population;
mod report;
mod stores;
mod subjects;

use anyhow::Result;

use super::dataset::LabelledHand;
use crate::biometrics::palm::Reader;
use report::Report;
use subjects::Subjects;

/// How many times [`run`] reports progress.
pub(super) const STEPS: usize = 8;

pub(super) struct Plan {
    pub(super) hands: Vec<LabelledHand>,
    pub(super) reader: Reader,
    /// The most pairs of a picture and someone else's record to try.
    pub(super) impostor_pairs: usize,
}

/// Calls `step` after each of its [`STEPS`].
pub(super) fn run(plan: &Plan, step: impl Fn()) -> Result<Report> {
    let subjects = Subjects::read(plan)?;
    step();
    let mut report = Report::new(subjects.all.len(), plan.hands.len());
    let measures: [fn(&Subjects, &mut Report) -> Result<()>; STEPS - 1] = [
        guessing::measure,
        population::measure,
        impostors::measure,
        linking::measure,
        pairing::measure,
        stores::measure,
        geometry::measure,
    ];
    for measure in measures {
        measure(&subjects, &mut report)?;
        step();
    }
    Ok(report)
}
