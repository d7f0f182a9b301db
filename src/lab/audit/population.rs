//! What the bits of many hands have in common: the statistics that are reported, and those that a thief would use.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::json;

use super::report::{Figure, Report};
use super::subjects::Subjects;
use crate::biometrics::palm::features::{CHANNELS, grid_points};
use crate::crypto::ldpc::{BITS, SoftBits, Word};
use crate::lab::page::Plot;
use crate::lab::stats::Spread;

/// How many points of the grid apart two bits may be for their correlation to be learnt. The line filters and the
/// whitening together reach about as far.
const REACH: i32 = 4;

pub(super) fn measure(subjects: &Subjects, report: &mut Report) -> Result<()> {
    let ours: Vec<_> = subjects.all.iter().map(|subject| bits_of(&subject.enrolment.template.palm)).collect();
    let paper: Option<Vec<_>> =
        subjects.paper.as_ref().map(|(_, subjects)| subjects.iter().map(|subject| subject.template.bits()).collect());
    let bias = |words: &Vec<Vec<bool>>| Figure::new(format_args!("{:.3}", bias(words)), bias(words));
    report.row("bias", "Bias of a bit (0 to 0.5)", bias(&ours)).paper(paper.as_ref().map(bias)).method(
        "The root mean square distance of each bit's frequency from one half, less what sampling alone would give.",
    );

    let (agreements, paper_agreements) = (agreements(&ours), paper.as_deref().map(agreements));
    let freedom = |agreements: &[f32], bits: usize| {
        let Spread { mean, deviation } = Spread::of(agreements);
        let degrees = mean * (1.0 - mean) / (deviation * deviation);
        Figure::new(format_args!("{degrees:.0} of {bits} bits"), json!({ "degrees": degrees, "bits": bits }))
    };
    report
        .row("freedom", "Degrees of freedom", freedom(&agreements, BITS))
        .paper(paper.zip(paper_agreements.as_ref()).map(|(words, agreements)| freedom(agreements, words[0].len())))
        .method(
            "Daugman's estimate: the number of coin tosses that would spread as the share of equal bits between \
             different hands does. It describes the template, and is no security level: the syndrome leaves 64 bits.",
        );
    let samples = [("palmclock", &agreements[..]), ("the paper", paper_agreements.as_deref().unwrap_or_default())];
    report.plot(Plot::distributions("Templates of different hands", "share of equal bits", &samples));
    Ok(())
}

fn bits_of(word: &Word) -> Vec<bool> {
    (0..BITS).map(|index| word.bit(index)).collect()
}

fn bias(words: &[Vec<bool>]) -> f64 {
    let (count, bits) = (words.len() as f64, words[0].len());
    let squared = |bit: usize| {
        let share = words.iter().filter(|word| word[bit]).count() as f64 / count;
        (share - 0.5).powi(2) - share * (1.0 - share) / (count - 1.0)
    };
    ((0..bits).map(squared).sum::<f64>() / bits as f64).max(0.0).sqrt()
}

fn agreements(words: &[Vec<bool>]) -> Vec<f32> {
    let with_earlier = |at: usize| words[..at].iter().map(move |earlier| agreement(&words[at], earlier));
    (0..words.len()).flat_map(with_earlier).collect()
}

/// The share of equal bits.
pub(super) fn agreement(a: &[bool], b: &[bool]) -> f32 {
    a.iter().zip(b).filter(|(a, b)| a == b).count() as f32 / a.len() as f32
}

/// What a thief can learn from other people's templates. Bits count as +1 and -1.
pub(super) struct Prior {
    pub(super) templates: Vec<SoftBits>,
    pub(super) means: Vec<f32>,
    /// Pairs of nearby bits, and their correlation.
    pub(super) pairs: Vec<(usize, usize, f32)>,
}

impl Prior {
    pub(super) fn learn(templates: Vec<SoftBits>) -> Prior {
        let count = templates.len() as f32;
        let by_bit: Vec<Vec<f32>> =
            (0..BITS).map(|bit| templates.iter().map(|signs| f32::from(signs[bit])).collect()).collect();
        let means: Vec<f32> = by_bit.iter().map(|signs| signs.iter().sum::<f32>() / count).collect();
        let mut pairs = Vec::new();
        // Few hands say little of one pair, so pairs that lie alike anywhere on the palm are pooled.
        for alike in neighbours() {
            let product = |&(a, b): &(usize, usize)| by_bit[a].iter().zip(&by_bit[b]).map(|(a, b)| a * b).sum::<f32>();
            let samples = count * alike.len() as f32;
            let seen = alike.iter().map(product).sum::<f32>() / samples;
            // The James-Stein estimate, which drops what is within sampling noise.
            let correlation = seen * (1.0 - 1.0 / (samples * seen * seen)).max(0.0);
            pairs.extend(alike.into_iter().filter(|_| correlation != 0.0).map(|(a, b)| (a, b, correlation)));
        }
        Prior { templates, means, pairs }
    }
}

/// The pairs of bits within [`REACH`], grouped by their two channels and the step between their points.
fn neighbours() -> Vec<Vec<(usize, usize)>> {
    let points = grid_points();
    let mut alike = HashMap::<_, Vec<_>>::new();
    for (a, b) in (0..BITS).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let (from, to) = (points[a / CHANNELS], points[b / CHANNELS]);
        let step = (to.0 - from.0, to.1 - from.1);
        if step.0.abs().max(step.1.abs()) <= REACH {
            alike.entry((step, a % CHANNELS, b % CHANNELS)).or_default().push((a, b));
        }
    }
    alike.into_values().collect()
}
