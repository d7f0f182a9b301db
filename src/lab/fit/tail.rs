//! Fits the tail of the scores that impostors would get if every record decoded for them.

use std::fmt;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::Serialize;

use super::Set;
use crate::biometrics::palm::Purpose;
use crate::biometrics::palm::search::{Alignments, Enrolment};

// The numbers here were set by hand: a hundred scores fix the tail's scale to about 10%.

/// The share of impostors' scores that counts as the tail.
const RATE: f64 = 1e-2;
const FEWEST_IN_TAIL: usize = 100;

#[derive(Serialize)]
pub(crate) struct FittedTail {
    pairs: usize,
    rate: f64,
    start: f32,
    decade: f32,
    highest: f32,
    /// The mean score of an impostor's finger, if the pictures have fingers.
    finger: Option<f32>,
}

pub(crate) fn tail(set: &Set) -> Result<FittedTail> {
    let enrol = |hand: &super::LabelledHand| {
        let samples = hand.enroll.iter().filter_map(|path| set.reader.sample_file(path, Purpose::Enrol).transpose());
        Ok(Enrolment::of(&samples.collect::<Result<Vec<_>>>()?).ok())
    };
    let enrolled: Vec<_> = set.hands.par_iter().map(enrol).collect::<Result<_>>()?;
    let pictures: Vec<_> = set
        .hands
        .iter()
        .enumerate()
        .flat_map(|(mate, hand)| hand.enroll.iter().chain(&hand.probe).map(move |path| (mate, path)))
        .collect();
    let against_others = |&(mate, path): &(usize, &std::path::PathBuf)| {
        let Some(sample) = set.reader.sample_file(path, Purpose::Identify)? else { return Ok(Vec::new()) };
        let alignments = Alignments::of(&sample);
        let others =
            enrolled.iter().enumerate().filter(|&(hand, _)| hand != mate).filter_map(|(_, other)| other.as_ref());
        Ok(others.map(|other| alignments.score(&other.template)).collect())
    };
    let scores = pictures.par_iter().map(against_others).collect::<Result<Vec<_>>>()?.concat();

    // The tail must hold whether or not the fingers are seen.
    let mut fused: Vec<f32> = scores.iter().map(|score| score.fused().max(score.palm)).collect();
    fused.sort_by(|a, b| b.total_cmp(a));
    let count = (fused.len() as f64 * RATE) as usize;
    ensure!(count >= FEWEST_IN_TAIL, "{} pairs of strangers are too few to fit a tail", fused.len());
    // Squares of scores have an exponential tail, whose likeliest scale is its mean excess.
    let excess =
        fused[..count].iter().map(|score| score * score - fused[count] * fused[count]).sum::<f32>() / count as f32;
    let fingers: Vec<f32> = scores.iter().flat_map(|score| score.fingers).flatten().collect();
    Ok(FittedTail {
        pairs: fused.len(),
        rate: RATE,
        start: fused[count],
        decade: excess * std::f32::consts::LN_10,
        highest: fused[0],
        finger: (!fingers.is_empty()).then(|| fingers.iter().sum::<f32>() / fingers.len() as f32),
    })
}

impl fmt::Display for FittedTail {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let FittedTail { pairs, rate, start, decade, highest, finger } = self;
        write!(f, "{pairs} pairs: start {start:.4} at rate {rate}, decade {decade:.5}, highest {highest:.4}")?;
        finger.iter().try_for_each(|finger| write!(f, ", mean finger {finger:.3}"))
    }
}
